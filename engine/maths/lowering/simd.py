"""Vector instructions for the two loops where LLVM doesn't find them by itself.

`maths.simd` has the same functions in plain Python, and the bits are the same.
"""

from collections.abc import Sequence
from typing import Any

from engine.compiler.code import Reg, real
from engine.compiler.operators import elements, flag
from engine.compiler.phi import as_number, cases
from engine.compiler.translation import Replacements, Translation
from engine.compiler.values import Number, Tuple, Value
from engine.maths import affine, simd

_PAIR = "<2 x double>"
_EIGHT_FLOATS = "<8 x double>"
_EIGHT_INTS = "<8 x i32>"


def _shuffle(c: Translation, a: Reg, b: Reg, *order: int) -> Reg:
    element = a.type.split()[-1].rstrip(">")
    lanes = ", ".join(f"i32 {each}" for each in order)
    return c.value(f"<{len(order)} x {element}>", f"shufflevector {a}, {b}, <{len(order)} x i32> <{lanes}>")


def _vector_of(c: Translation, regs: Sequence[Reg]) -> Reg:
    vector = Reg(f"<{len(regs)} x {regs[0].type}>", "poison")
    for lane, reg in enumerate(regs):
        vector = c.value(vector.type, f"insertelement {vector}, {reg}, i32 {lane}")
    return vector


def _regs_of(c: Translation, numbers: Value) -> list[Reg]:
    return [as_number(c, each).reg for each in elements(c, numbers)]


class _FourRows:
    """Four rows of a column, moved two numbers at a time. Each Number here has a lane for each row."""

    def __init__(self, c: Translation, column: Any, rows: Sequence[Reg], width: int) -> None:
        self._c = c
        self._width = width
        self._starts = [c.offset(f"[{width} x double]", column.pointer, row) for row in rows]

    def load(self) -> tuple[Number, ...]:
        c = self._c
        lanes = {}
        for first in sorted({min(k, self._width - 2) for k in range(0, self._width, 2)}):
            pairs = [c.load(_PAIR, pointer, alignment=8) for pointer in self._pairs(first)]
            even = _shuffle(c, pairs[0], pairs[2], 0, 1, 2, 3)
            odd = _shuffle(c, pairs[1], pairs[3], 0, 1, 2, 3)
            for k in range(2):
                lanes[first + k] = _shuffle(c, even, odd, k, k + 4, k + 2, k + 6)
        return tuple(Number(lanes[k], float) for k in range(self._width))

    def store(self, regs: Sequence[Reg]) -> None:
        for first in range(0, self._width, 2):
            for lane, pointer in enumerate(self._pairs(first)):
                pair = _shuffle(self._c, regs[first], regs[first + 1], lane, lane + 4)
                self._c.store(pair, pointer, alignment=8)

    def _pairs(self, first: int) -> list[Reg]:
        return [self._c.offset("double", start, first) for start in self._starts]


def _compose_four(c: Translation, columns: Value, rows: Value, parents: Value) -> Value:
    position, rotation, scale, world = elements(c, columns)
    own = _regs_of(c, rows)
    above = _regs_of(c, parents)
    parts = ((position, 3), (rotation, 4), (scale, 3))
    local = c.run(
        affine.compose, *(Tuple(_FourRows(c, column, own, width).load()) for column, width in parts)
    )
    has_parent = _vector_of(c, [c.op("icmp ne", row, 0) for row in above])

    def flattened(matrix: Value) -> list[Reg]:
        return [reg for axis in elements(c, matrix) for reg in _regs_of(c, axis)]

    def as_it_is() -> Value:
        return Tuple(tuple(Number(reg, float) for reg in flattened(local)))

    def under_parents() -> Value:
        numbers = _FourRows(c, world, above, 12).load()
        product = c.run(
            affine.combine, local, Tuple(tuple(Tuple(numbers[k : k + 3]) for k in range(0, 12, 3)))
        )
        pairs = zip(flattened(product), flattened(local), strict=True)
        return Tuple(tuple(Number(c.select(has_parent, *pair), float) for pair in pairs))

    any_parent = c.op("or", c.op("or", above[0], above[1]), c.op("or", above[2], above[3]))
    choice = c.cast("zext", c.op("icmp ne", any_parent, 0), "i64")
    regs = _regs_of(c, cases(c, choice, [as_it_is, under_parents]))
    _FourRows(c, world, own, 12).store(regs)
    total = regs[0]
    for k in (4, 8, 9, 10, 11):  # as in `affine.is_finite`
        total = c.op("fadd", total, regs[k])
    gap = c.op("fsub", total, total)
    faults = c.value("<4 x i1>", f"fcmp uno {gap}, {gap.text}")
    return flag(c.op("icmp eq", c.cast("bitcast", faults, "i4"), 0))


def _push_near(c: Translation, nodes: Any, corners: Value, sphere: Value, queue: Any, ends: Value) -> Value:
    def larger(a: Reg, b: Reg) -> Reg:
        return c.select(c.value("<8 x i1>", f"fcmp ogt {a}, {b.text}"), a, b)

    *centre, reach = (_vector_of(c, [reg] * 8) for reg in _regs_of(c, sphere))
    zero = _vector_of(c, [real(0.0)] * 8)
    squares = []
    for axis, own in enumerate(centre):
        rows = (c.offset("double", nodes.pointer, c.op("add", at, 8 * axis)) for at in _regs_of(c, corners))
        low, high = (c.load(_EIGHT_FLOATS, row, alignment=8) for row in rows)
        gap = larger(zero, larger(c.op("fsub", low, own), c.op("fsub", own, high)))
        squares.append(c.op("fmul", gap, gap))
    total = c.op("fadd", c.op("fadd", squares[0], squares[1]), squares[2])
    mask = c.cast(
        "zext", c.cast("bitcast", c.value("<8 x i1>", f"fcmp ole {total}, {reach.text}"), "i8"), "i64"
    )
    chosen = c.load(_EIGHT_INTS, _lanes_by_mask(c), mask, alignment=4)
    first, tail = _regs_of(c, ends)
    numbers = c.op("add", chosen, _vector_of(c, [c.cast("trunc", first, "i32")] * 8))
    c.store(numbers, c.offset("i32", queue.pointer, tail), alignment=4)
    return Number(c.pure("llvm.ctpop.i64", "i64", mask), int)


def _lanes_by_mask(c: Translation) -> Reg:
    """For each byte, the places of its bits that are set, padded to eight."""
    table = bytearray()
    for mask in range(256):
        lanes = [lane for lane in range(8) if mask >> lane & 1]
        for lane in lanes + [0] * (8 - len(lanes)):
            table += lane.to_bytes(4, "little")
    return c.constant_bytes(bytes(table))


UNCHECKED_REPLACEMENTS: Replacements = {simd.compose_four: _compose_four, simd.push_near: _push_near}
