"""Composing matrices with vector instructions, which the compiler doesn't find by itself.

The formulas are those of `affine`, run on objects that emit instructions, so the bits are the same.
"""

from collections.abc import Sequence
from typing import Any

import numba
from llvmlite import ir
from numba.extending import intrinsic

from engine.maths import affine

_TWO, _FOUR = ir.VectorType(ir.DoubleType(), 2), ir.VectorType(ir.DoubleType(), 4)
_INT = ir.IntType(32)


def _order(*indices: int) -> Any:
    return ir.Constant(ir.VectorType(_INT, len(indices)), indices)


def _operator(name: str, *, swapped: bool = False) -> Any:
    def emit(self: "_Lanes", other: Any) -> "_Lanes":
        pair = self.value, other.value if isinstance(other, _Lanes) else ir.Constant(_FOUR, [other] * 4)
        return _Lanes(self.builder, getattr(self.builder, name)(*(pair[::-1] if swapped else pair)))

    return emit


class _Lanes:
    """One number for each of four rows."""

    def __init__(self, builder: Any, value: Any) -> None:
        self.builder, self.value = builder, value

    __add__, __sub__, __mul__ = _operator("fadd"), _operator("fsub"), _operator("fmul")
    __rsub__, __rtruediv__ = _operator("fsub", swapped=True), _operator("fdiv", swapped=True)


class _FourRows:
    """Four rows of a column, moved two numbers at a time."""

    def __init__(self, builder: Any, data: Any, rows: Sequence[Any], width: int) -> None:
        self._builder, self._width = builder, width
        self._starts = [builder.gep(data, [builder.mul(row, row.type(width))]) for row in rows]

    def load(self) -> list[_Lanes]:
        builder, numbers = self._builder, {}
        for k in sorted({min(k, self._width - 2) for k in range(0, self._width, 2)}):
            a, b, c, d = (builder.load(pointer, align=8) for pointer in self._pairs(k))
            even, odd = (builder.shuffle_vector(x, y, _order(0, 1, 2, 3)) for x, y in ((a, c), (b, d)))
            for j in range(2):
                numbers[k + j] = builder.shuffle_vector(even, odd, _order(j, j + 4, j + 2, j + 6))
        return [_Lanes(builder, numbers[k]) for k in range(self._width)]

    def store(self, numbers: Sequence[Any]) -> None:
        for k in range(0, self._width, 2):
            for lane, pointer in enumerate(self._pairs(k)):
                pair = self._builder.shuffle_vector(numbers[k], numbers[k + 1], _order(lane, lane + 4))
                self._builder.store(pair, pointer, align=8)

    def _pairs(self, k: int) -> list[Any]:
        builder = self._builder
        return [builder.bitcast(builder.gep(start, [_INT(k)]), _TWO.as_pointer()) for start in self._starts]


@intrinsic  # type: ignore[untyped-decorator]
def compose_four(typing_context: Any, columns: Any, rows: Any, parents: Any) -> Any:
    """For four rows at once: world[row] = compose(position, rotation, scale) @ world[parent].

    `columns` are those four arrays. A parent of 0 is none. Returns whether all four results are finite.
    """

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        own, above = ([builder.extract_value(each, i) for i in range(4)] for each in arguments[1:])
        position, rotation, scale, world = (
            context.make_array(columns[i])(context, builder, builder.extract_value(arguments[0], i)).data
            for i in range(4)
        )
        pose: Any = [
            _FourRows(builder, *each).load()
            for each in ((position, own, 3), (rotation, own, 4), (scale, own, 3))
        ]
        local: Any = affine.compose(*pose)
        numbers, start = [number.value for axis in local for number in axis], builder.block
        any_parent = builder.or_(builder.or_(above[0], above[1]), builder.or_(above[2], above[3]))
        with builder.if_then(builder.icmp_unsigned("!=", any_parent, any_parent.type(0))):
            parent: Any = _FourRows(builder, world, above, 12).load()
            product: Any = affine.then(local, [parent[k : k + 3] for k in range(0, 12, 3)])  # type: ignore[arg-type]
            has_parent = ir.VectorType(ir.IntType(1), 4)(ir.Undefined)
            for lane, row in enumerate(above):
                has_parent = builder.insert_element(
                    has_parent, builder.icmp_unsigned("!=", row, row.type(0)), _INT(lane)
                )
            chosen = [builder.select(has_parent, product[k // 3][k % 3].value, numbers[k]) for k in range(12)]
            inside = builder.block
        for k in range(12):
            number, numbers[k] = numbers[k], builder.phi(_FOUR)
            numbers[k].add_incoming(number, start)
            numbers[k].add_incoming(chosen[k], inside)
        _FourRows(builder, world, own, 12).store(numbers)
        total = numbers[0]
        for k in (4, 8, 9, 10, 11):  # as in `is_finite`
            total = builder.fadd(total, numbers[k])
        faults = builder.fcmp_unordered("uno", *[builder.fsub(total, total)] * 2)
        return builder.icmp_unsigned("==", builder.bitcast(faults, ir.IntType(4)), ir.IntType(4)(0))

    return numba.boolean(columns, *[numba.types.UniTuple(numba.int64, 4)] * 2), build
