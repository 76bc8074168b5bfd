"""A list of Python's numbers, or of rows of them. Its length and its numbers may change between runs."""

from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from typing import Any, ClassVar, NamedTuple

import numpy as np

from engine.compiler import numbers
from engine.compiler.code import Reg, whole
from engine.compiler.inputs import InputOrigin
from engine.compiler.loops import by_index
from engine.compiler.operators import is_among
from engine.compiler.phi import cases, look_up
from engine.compiler.subscripts import position_in
from engine.compiler.translation import Translation
from engine.compiler.values import CompileError, Const, Loop, Number, Tuple, Value, parts

_CLASSES = (bool, int, float, np.int64, np.float32, np.float64)
_FEW = 16
"""A list this short can be used whole, and a row this short reads as a tuple."""


class _Layout(NamedTuple):
    """What the code takes for granted about a list."""

    containers: tuple[type, ...]
    """The class of the list, of its rows, of theirs, and so on."""
    short_row: int
    """The length of the innermost rows, if they are short."""
    classes: tuple[tuple[type, ...], ...]
    """Those of the numbers: in each place of a short row, or else in all."""


class _Packed(NamedTuple):
    layout: _Layout
    shape: tuple[int, ...]
    numbers: Any
    codes: Any
    """Each number's place in _CLASSES, if they differ."""


def _packed(items: Any) -> _Packed | None:
    """None unless it holds only numbers, in rows of one class and length."""
    containers = []
    shape = []
    level = [items]
    while (found := set(map(type, level))) in ({list}, {tuple}):
        lengths = set(map(len, level))
        if len(lengths) > 1:
            return None
        containers.append(found.pop())
        shape.append(lengths.pop())
        level = [*chain.from_iterable(level)]
    if not found or not found.issubset(_CLASSES):
        return None
    has_floats = any(numbers.kind_of(cls) == "f" for cls in found)
    wholes = [each for each in level if type(each) in (int, np.int64)] if found & {int, np.int64} else []
    if max(map(abs, wholes), default=0) >= 1 << (53 if has_floats else 63):
        return None
    short_row = shape[-1] if len(shape) > 1 and shape[-1] <= _FEW else 0
    columns = [set(map(type, level[k::short_row])) for k in range(short_row)] or [found]
    classes = tuple(tuple(cls for cls in _CLASSES if cls in column) for column in columns)
    codes = [_CLASSES.index(type(each)) for each in level] if max(map(len, classes)) > 1 else []
    layout = _Layout(tuple(containers), short_row, classes)
    return _Packed(
        layout, tuple(shape), np.array(level, float if has_floats else int), np.array(codes, np.int8)
    )


def listing_of(c: Translation, source: InputOrigin) -> "Listing | None":
    if _packed(source.sample) is None:
        return None
    table = c.inputs.source(source.name, source, "packed", _packed)
    table.look = lambda packed: packed and packed.layout
    shape = [
        c.inputs.word(k, "i64", lambda packed, k=k: packed.shape[k], table)  # type: ignore[misc]
        for k in range(len(table.sample.shape))
    ]
    return Listing(table, tuple(shape), whole(0))


@dataclass(frozen=True, eq=False)
class Listing(Value):
    """The list, or one of its long rows."""

    source: InputOrigin
    shape: tuple[Reg, ...]
    place: Reg
    """Which of the rows at its depth it is."""
    is_object: ClassVar[bool] = True

    def __str__(self) -> str:
        return f"the list {self.source.name}"

    def attribute(self, c: Translation, name: str) -> Value:
        if name != "__bool__":
            raise CompileError(f"{self} has only indices, len() and `in` here; do the rest in a plain system")
        return Const(True)  # an empty one is no Listing

    def length(self, c: Translation) -> Value:
        return Number(self.shape[0], int)

    def iterate(self, c: Translation) -> Loop:
        return by_index(c, self)

    def elements(self, c: Translation) -> list[Value]:
        """A short one can be used whole. Its length is then built into the code."""
        depth = len(self.source.sample.shape) - len(self.shape)
        size = self.source.sample.shape[depth]
        if size > _FEW:
            return super().elements(c)
        c.inputs.source("", self.source, ("length", depth), lambda packed: packed.shape[depth]).look = int
        return [self.item(c, Const(k)) for k in range(size)]

    def contains(self, c: Translation, value: Value) -> Value:
        return c.run(is_among, value, self)

    def item(self, c: Translation, index: Value) -> Value:
        if any(isinstance(each.value, slice) for each in parts(index, Const)):
            raise CompileError(f"{self} can't be sliced in a compiled system; loop over the indices")
        layout: _Layout = self.source.sample.layout
        place = c.op("add", c.op("mul", self.place, self.shape[0]), position_in(c, index, self.length(c)))
        if len(self.shape) == 1:
            return self._number(c, place, layout.classes[0])
        if len(self.shape) > 2 or not layout.short_row:
            return replace(self, shape=self.shape[1:], place=place)
        first = c.op("mul", place, layout.short_row)
        items = (self._number(c, c.op("add", first, k), own) for k, own in enumerate(layout.classes))
        return Tuple(tuple(items), layout.containers[-1])

    def _number(self, c: Translation, place: Reg, classes: tuple[type, ...]) -> Value:
        pointer = c.inputs.word("numbers", "ptr", lambda packed: packed.numbers, self.source)
        number = numbers.load(c, self.source.sample.numbers.dtype.type, pointer, place)
        if len(classes) == 1:
            return numbers.convert(c, number, classes[0])
        codes = c.inputs.word("codes", "ptr", lambda packed: packed.codes, self.source)
        code = numbers.load(c, np.int8, codes, place).reg
        index = look_up(c, code, [whole(classes.index(cls) if cls in classes else 0) for cls in _CLASSES])
        return cases(c, index, [partial(numbers.convert, c, number, cls) for cls in classes])
