"""A Python list of numbers, or of rows of numbers, that a system reads from a global or a resource.

It is packed into an array before each run, so its length and its numbers may change freely.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine.compiler import numbers
from engine.compiler.code import Reg, whole
from engine.compiler.inputs import InputOrigin, axis_length
from engine.compiler.packing import SHORT_LENGTH
from engine.compiler.phi import cases, look_up
from engine.compiler.sequences import RunTimeSequence
from engine.compiler.translation import Translation
from engine.compiler.values import Number, PythonObject, Tuple, Value

_CLASSES = (bool, int, float, np.int64, np.float32, np.float64)
"""The classes of number that such a list may hold."""


class _ListLayout(NamedTuple):
    """What the code assumes about a list."""

    containers: tuple[type, ...]
    """The class of the list, of its rows, of their rows, and so on."""
    short_row_length: int
    """The length of the innermost rows if they are short, and otherwise 0."""
    classes: tuple[tuple[type, ...], ...]
    """The classes of the numbers in each column of the short rows. With none, one entry covers them all."""


class _PackedList(NamedTuple):
    """A list as one run sees it."""

    layout: _ListLayout
    shape: tuple[int, ...]
    numbers: NDArray[np.float64 | np.int64]
    class_codes: NDArray[np.int8]
    """The index in _CLASSES of each number's class. It is empty unless some column has several."""


def _pack(items: object) -> _PackedList | None:
    """Returns None unless it holds only numbers, in rows that are alike in class and length."""
    containers = []
    shape = []
    level: list[PythonObject] = [items]
    classes = {type(items)}
    while classes in ({list}, {tuple}):
        lengths = set(map(len, level))
        if len(lengths) > 1:
            return None
        containers.append(classes.pop())
        shape.append(lengths.pop())
        level = list(chain.from_iterable(level))
        classes = set(map(type, level))
    if not classes or not classes.issubset(_CLASSES):
        return None

    has_floats = any(map(numbers.is_float, classes))
    if classes & {int, np.int64}:
        largest = max(abs(number) for number in level if type(number) in (int, np.int64))
        if largest >= (numbers.EXACT_INT_LIMIT if has_floats else numbers.INT64_MAX + 1):
            return None

    short_row_length = shape[-1] if len(shape) > 1 and shape[-1] <= SHORT_LENGTH else 0
    by_column = _classes_by_column(level, short_row_length, classes)
    is_mixed = max(map(len, by_column)) > 1
    class_codes = [_CLASSES.index(type(number)) for number in level] if is_mixed else []
    return _PackedList(
        _ListLayout(tuple(containers), short_row_length, by_column),
        tuple(shape),
        np.array(level, float if has_floats else int),
        np.array(class_codes, np.int8),
    )


def _classes_by_column(
    flat: Sequence[object], column_count: int, all_classes: set[type]
) -> tuple[tuple[type, ...], ...]:
    """See `_ListLayout.classes`. Each column's are in the order of _CLASSES."""
    columns = [all_classes]
    if column_count:
        columns = [set(map(type, flat[column::column_count])) for column in range(column_count)]
    return tuple(tuple(filter(column.__contains__, _CLASSES)) for column in columns)


def number_list_of(builder: Translation, source: InputOrigin) -> "NumberList | None":
    """Returns None if the source's object is not such a list."""
    if _pack(source.sample) is None:
        return None
    packed = builder.inputs.source(source.name, source, "packed", _pack)
    packed.look = lambda packed_list: packed_list.layout if packed_list else None
    axes = range(len(packed.sample.shape))
    shape = [builder.inputs.word(axis, "i64", axis_length(axis), packed) for axis in axes]
    return NumberList(packed, tuple(shape), whole(0))


@dataclass(frozen=True, eq=False)
class NumberList(RunTimeSequence):
    """The whole list, or one of its rows that is too long to read as a tuple."""

    source: InputOrigin
    """The origin of the packed list."""
    shape: tuple[Reg, ...]
    flat_index: Reg
    """Its position among all the rows at its depth."""

    def __str__(self) -> str:
        return f"the list {self.source.name}"

    def length(self, builder: Translation) -> Value:
        return Number(self.shape[0], int)

    @property
    def _axis(self) -> int:
        return len(self.source.sample.shape) - len(self.shape)

    def known_class(self, builder: Translation) -> type | None:
        packed: _PackedList = self.source.sample
        return packed.layout.containers[self._axis] if packed.shape[self._axis] <= SHORT_LENGTH else None

    def elements(self, builder: Translation) -> list[Value]:
        """A short one can be used whole. Its length is then built into the code."""
        if self.known_class(builder) is None:
            return super().elements(builder)
        axis = self._axis
        builder.inputs.assume_unchanged(self.source, ("length", axis), axis_length(axis))
        return [self.item_at(builder, whole(index)) for index in range(self.source.sample.shape[axis])]

    def item_at(self, builder: Translation, position: Reg) -> Value:
        layout: _ListLayout = self.source.sample.layout
        start = builder.op("mul", self.flat_index, self.shape[0])
        flat_index = builder.op("add", start, position)
        if len(self.shape) == 1:
            return self._load(builder, flat_index, layout.classes[0])
        if len(self.shape) > 2 or not layout.short_row_length:
            return replace(self, shape=self.shape[1:], flat_index=flat_index)
        row_start = builder.op("mul", flat_index, layout.short_row_length)
        row = []
        for column, classes in enumerate(layout.classes):
            row.append(self._load(builder, builder.op("add", row_start, column), classes))
        short_row = Tuple(tuple(row), layout.containers[-1])
        builder.addresses[short_row] = builder.addresses[row[0]]
        return short_row

    def _load(self, builder: Translation, flat_index: Reg, classes: tuple[type, ...]) -> Value:
        """One number, in the class that it had in the list. That is one of `classes`."""
        data = builder.inputs.word("numbers", "ptr", lambda packed: packed.numbers, self.source)
        number = numbers.load(builder, self.source.sample.numbers.dtype.type, data, flat_index)
        value = self._in_own_class(builder, number, flat_index, classes)
        builder.addresses[value] = builder.addresses[number]
        return value

    def _in_own_class(
        self, builder: Translation, number: Number, flat_index: Reg, classes: tuple[type, ...]
    ) -> Value:
        if len(classes) == 1:
            return numbers.convert(builder, number, classes[0])
        codes = builder.inputs.word("codes", "ptr", lambda packed: packed.class_codes, self.source)
        code = numbers.load(builder, np.int8, codes, flat_index).reg
        case_by_code = [whole(classes.index(cls) if cls in classes else 0) for cls in _CLASSES]
        branches = [partial(numbers.convert, builder, number, cls) for cls in classes]
        return cases(builder, look_up(builder, code, case_by_code), branches)
