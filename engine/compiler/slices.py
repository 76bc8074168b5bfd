"""Slices whose ends are known only at run time."""

from dataclasses import dataclass
from typing import NamedTuple

from engine.compiler import numbers
from engine.compiler.code import Reg
from engine.compiler.operators import elements
from engine.compiler.phi import as_number
from engine.compiler.translation import Translation
from engine.compiler.unification import is_numeric, when_present
from engine.compiler.values import NONE, CompileError, Const, Number, Value, lift


@dataclass(frozen=True, eq=False)
class RunTimeSlice(Value):
    """A `slice`. Each of its parts is a whole number or None."""

    start: Value
    stop: Value
    step: Value = NONE

    def __str__(self) -> str:
        return "a slice whose ends are not constants"


class SliceSpan(NamedTuple):
    """The indices that a slice picks."""

    first: Reg
    step: Reg
    length: Number


def make_slice(builder: Translation, first: Value, *others: Value) -> Value:
    """The replacement for `slice`."""
    limits = [first, *others] if others else [NONE, first]
    for limit in limits:
        number = when_present(limit, NONE)
        if number is None:
            continue
        if not is_numeric(number) or numbers.is_float(as_number(builder, number).cls):
            raise CompileError(f"a slice takes whole numbers, and was given {number}; put int() around it")
    constants = [limit.value for limit in limits if isinstance(limit, Const)]
    if len(constants) == len(limits):
        return Const(slice(*constants))
    return RunTimeSlice(*limits)


def as_slice(index: Value) -> RunTimeSlice | None:
    """The index, if it is a slice of either kind."""
    if isinstance(index, Const) and isinstance(index.value, slice):
        return RunTimeSlice(lift(index.value.start), lift(index.value.stop), lift(index.value.step))
    return index if isinstance(index, RunTimeSlice) else None


def span_of(builder: Translation, index: RunTimeSlice, length: Value) -> SliceSpan:
    """Write what `slice.indices` does."""
    span = builder.run(_span, index.start, index.stop, index.step, length)
    first, step, count = (as_number(builder, part) for part in elements(builder, span))
    return SliceSpan(first.reg, step.reg, count)


def _span(start: int | None, stop: int | None, step: int | None, length: int) -> tuple[int, int, int]:
    """This is compiled. It gives the first index, the step and the count."""
    step = 1 if step is None else int(step)
    if step == 0:
        raise ValueError("slice step cannot be zero")
    if step > 0:
        first = 0 if start is None else _clamped(int(start), length, 0)
        end = length if stop is None else _clamped(int(stop), length, 0)
        return first, step, max(0, (end - first - 1) // step + 1)
    first = length - 1 if start is None else _clamped(int(start), length, -1)
    end = -1 if stop is None else _clamped(int(stop), length, -1)
    return first, step, max(0, (end - first + 1) // step + 1)


def _clamped(index: int, length: int, lowest: int) -> int:
    """This is compiled."""
    if index < 0:
        return max(index + length, lowest)
    return min(index, length + lowest)
