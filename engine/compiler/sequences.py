"""Lists and dicts whose length is known only at run time, and slices of any list or tuple."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

from engine.compiler.code import Reg
from engine.compiler.comparisons import is_among
from engine.compiler.loops import iterate_by_index, length
from engine.compiler.operators import elements
from engine.compiler.slices import RunTimeSlice, as_slice, span_of
from engine.compiler.subscripts import constant_slice, item, sequence_index
from engine.compiler.translation import Translation
from engine.compiler.values import CompileError, IteratorValue, Method, Number, PythonObject, Tuple, Value


class RunTimeSequence(Value, ABC):
    """A read-only list or tuple. A subclass gives its `length`, and the item at each position."""

    is_object: ClassVar[bool] = True

    @abstractmethod
    def item_at(self, builder: Translation, position: Reg) -> Value:
        """The position is in range."""

    def known_class(self, builder: Translation) -> type | None:
        """`list` or `tuple`, if it is short enough for `elements`. Otherwise None."""
        return None

    def attribute(self, builder: Translation, name: str) -> Value:
        if name == "__bool__":
            return self.length(builder)
        if name in SEQUENCE_METHODS:
            return Method(SEQUENCE_METHODS[name], self)
        raise CompileError(
            f"{self} has no .{name} in a compiled system, where it is read-only; change it in a plain system"
        )

    def iterate(self, builder: Translation) -> IteratorValue:
        return iterate_by_index(builder, self)

    def contains(self, builder: Translation, value: Value) -> Value:
        return builder.run(is_among, value, self)

    def elements(self, builder: Translation) -> list[Value]:
        raise CompileError(f"{self} has a length that is known only at run time; index it, or loop over it")

    def item(self, builder: Translation, index: Value) -> Value:
        limits = as_slice(index)
        if limits is None:
            return self.item_at(builder, sequence_index(builder, index, self.length(builder)))
        span = constant_slice(index)
        cls = self.known_class(builder)
        if span and cls:
            return Tuple(tuple(elements(builder, self))[span], cls)
        return slice_of_sequence(builder, self, limits)


class RunTimeMapping(Value, ABC):
    """A read-only dict whose length is known only at run time."""

    @abstractmethod
    def key_list(self, builder: Translation) -> RunTimeSequence:
        """`list(self)`."""

    def length(self, builder: Translation) -> Value:
        return self.key_list(builder).length(builder)

    def iterate(self, builder: Translation) -> IteratorValue:
        return self.key_list(builder).iterate(builder)


@dataclass(frozen=True, eq=False)
class SequenceSlice(RunTimeSequence):
    """Some of the items of a list or a tuple."""

    whole: Value
    first: Reg
    step: Reg
    size: Reg

    def __str__(self) -> str:
        return f"a slice of {self.whole}"

    def length(self, builder: Translation) -> Value:
        return Number(self.size, int)

    def item_at(self, builder: Translation, position: Reg) -> Value:
        index = builder.op("add", self.first, builder.op("mul", position, self.step))
        return item(builder, self.whole, Number(index, int))


def slice_of_sequence(builder: Translation, sequence: Value, limits: RunTimeSlice) -> Value:
    span = span_of(builder, limits, length(builder, sequence))
    if not isinstance(sequence, SequenceSlice):
        return SequenceSlice(sequence, span.first, span.step, span.length.reg)
    first = builder.op("add", sequence.first, builder.op("mul", span.first, sequence.step))
    return SequenceSlice(sequence.whole, first, builder.op("mul", span.step, sequence.step), span.length.reg)


def _index(items: list[PythonObject], wanted: object) -> int:
    """This is compiled."""
    for position, candidate in enumerate(items):
        if candidate == wanted:
            return position
    raise ValueError(f"{wanted!r} is not in the list")


def _count(items: list[PythonObject], wanted: object) -> int:
    """This is compiled."""
    count = 0
    for candidate in items:
        if candidate == wanted:
            count += 1
    return count


SEQUENCE_METHODS = {"index": _index, "count": _count}
