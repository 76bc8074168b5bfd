"""What a `for` loop can go over."""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from engine.compiler import numbers
from engine.compiler.code import Reg, whole
from engine.compiler.operators import binary, flag, truth, unary
from engine.compiler.phi import as_number, for_each_option, present
from engine.compiler.subscripts import item
from engine.compiler.translation import Translation, error
from engine.compiler.values import CompileError, Const, Either, Loop, Number, Tuple, Value, Vector, lift


@dataclass(frozen=True, eq=False)
class Range(Value):
    start: Reg
    stop: Reg
    step: Reg

    def __str__(self) -> str:
        return "a range"

    def iterate(self, c: Translation) -> Loop:
        cell = c.cell("i64")
        c.store(self.start, cell)

        def advance() -> tuple[Value, Callable[[], Value]]:
            at, rising = c.load("i64", cell), c.op("icmp sgt", self.step, 0)
            more = c.select(rising, c.op("icmp slt", at, self.stop), c.op("icmp sgt", at, self.stop))
            c.store(
                numbers.intrinsic(c, "sadd.sat", at, self.step)
                if self.step.text != "1"
                else c.op("add", at, 1),
                cell,
            )
            return flag(more), lambda: Number(at, int)

        return Loop(advance)


@dataclass(frozen=True, eq=False)
class Zip(Value):
    loops: tuple[Loop, ...]

    def __str__(self) -> str:
        return "an iterator"

    def iterate(self, c: Translation) -> Loop:
        def advance() -> tuple[Value, Callable[[], Value]]:
            steps = [loop.advance() for loop in self.loops]
            more: Value = Const(bool(steps))
            for each, _ in steps:
                ended = any(isinstance(one, Const) and not one.value for one in (more, each))
                more = Const(False) if ended else binary(c, operator.and_, more, each)
            return more, lambda: Tuple(tuple(get() for _, get in steps))

        return Loop(advance)


def make_range(
    c: Translation, first: Value, stop: Value | None = None, step: Value | None = None, /
) -> Value:
    given = (first, stop, step or Const(1)) if stop else (Const(0), first, Const(1))
    limits = [as_number(c, each) for each in given]
    if any(numbers.kind_of(each.cls) == "f" for each in limits):
        raise CompileError("range takes whole numbers, and was given a float; put int() around it")
    c.fail_if(c.negated(truth(c, given[2])), error(ValueError, "a range's step can't be zero"))
    return Range(*(numbers.convert(c, each, int).reg for each in limits))


def make_zip(c: Translation, *values: Value, strict: Value | None = None) -> Value:
    if strict and len(values) > 1:
        for other in values[1:]:
            differ = binary(c, operator.ne, length(c, values[0]), length(c, other))
            unequal = binary(c, operator.and_, flag(truth(c, strict)), differ)
            c.fail_if(truth(c, unequal), error(ValueError, "zip's arguments differ in length"))
    return Zip(tuple(iterate(c, each) for each in values))


def make_reversed(c: Translation, value: Value, /) -> Value:
    if not isinstance(value, Range):
        return by_index(c, value, backward=True)
    start, stop, step = (Number(reg, int) for reg in (value.start, value.stop, value.step))
    return c.run(_backward, start, stop, step)


def _backward(start: int, stop: int, step: int) -> range:
    return range(start + (-((start - stop) // step) - 1) * step, start - step, -step)


def make_enumerate(c: Translation, value: Value, start: Value | None = None) -> Value:
    return make_zip(c, make_range(c, start or Const(0), Const((1 << 63) - 1)), value)


def length(c: Translation, value: Value, /) -> Value:
    value = present(c, value)
    if isinstance(value, Either):
        return for_each_option(c, value, lambda each: length(c, each))
    if isinstance(value, Vector | Tuple):
        return Const(value.size if isinstance(value, Vector) else len(value.items))
    return value.length(c)


def by_index(c: Translation, value: Value, *, backward: bool = False) -> Loop:
    """For whatever has a length and items. Each item is read when its turn comes."""
    size = length(c, value)
    if isinstance(size, Const) and not size.value:
        return Loop(lambda: (Const(False), lambda: value))
    counter = Range(whole(0), as_number(c, size).reg, whole(1)).iterate(c)

    def advance() -> tuple[Value, Callable[[], Value]]:
        more, index = counter.advance()
        return more, lambda: item(c, value, unary(c, operator.invert, index()) if backward else index())

    return Loop(advance)


def iterate(c: Translation, value: Value) -> Loop:
    value = present(c, value)
    if isinstance(value, Tuple) and value.cls in (set, frozenset):
        value = Tuple(value.items)
    members: Any = value.value if isinstance(value, Const) else None
    if hasattr(members, "__members__"):
        value = lift(tuple(members))
    return by_index(c, value) if isinstance(value, Vector | Tuple | Either) else value.iterate(c)
