"""The ways in which a system makes arrays, beyond those of the general compiler.

A system's globals are read in each run, so to the compiler a length such as `SLOTS` or `len(KINDS)` is no
constant. A vector needs one. So the length is built into the code, which goes stale if it changes.
"""

import operator
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate
from typing import TYPE_CHECKING

import numpy as np

from engine.compiler import arithmetic, loops, numbers, vectors
from engine.compiler.array_functions import make_array
from engine.compiler.array_slices import RunTimeArray
from engine.compiler.code import Reg
from engine.compiler.inputs import InputOrigin
from engine.compiler.library import REPLACEMENTS
from engine.compiler.phi import as_number, for_each_option
from engine.compiler.reductions import known_items
from engine.compiler.sequences import RunTimeMapping
from engine.compiler.subscripts import array_index
from engine.compiler.translation import MAX_VECTOR_SIZE, Replacements, Translation, error
from engine.compiler.unification import is_numeric
from engine.compiler.values import CompileError, Const, Number, Tuple, Value, Vector

if TYPE_CHECKING:
    from engine.ecs.each.codegen.interpreter import SystemInterpreter

_LENGTH_VARIES = (
    "a vector's length can't vary in a compiled system; give just a number, a global or a table's len(), "
    f"up to {MAX_VECTOR_SIZE}, as in np.zeros(MOST), and use a part of it, as in values[:count]"
)
_YES = Const(True)


# Vectors whose length is a global's


def _len(builder: "SystemInterpreter", container: Value, /) -> Value:
    length = loops.length(builder, container)
    if isinstance(length, Number):
        builder.measured[length.reg] = container
    return length


def _zeros(builder: "SystemInterpreter", size: Value, /, dtype: Value | None = None) -> Value:
    return _full(builder, size, Const(0.0), dtype)


def _ones(builder: "SystemInterpreter", size: Value, /, dtype: Value | None = None) -> Value:
    return _full(builder, size, Const(1.0), dtype)


def _full(builder: "SystemInterpreter", size: Value, value: Value, /, dtype: Value | None = None) -> Value:
    if isinstance(size, Tuple) and len(size.items) == 1:
        size = size.items[0]
    if isinstance(size, Number) and numbers.kind_of(size.cls) == "i":
        size = Const(fixed_length(builder, size.reg))
    return REPLACEMENTS[np.full](builder, size, value, dtype)


def fixed_length(builder: "SystemInterpreter", length: Reg) -> int:
    """Build a length into the code, or raise if it may vary."""
    if length in builder.measured:
        container = builder.measured[length]
        if isinstance(container, RunTimeMapping):
            container = container.key_list(builder)
        items = known_items(builder, container)
        if items is not None:
            return len(items)
    for word in builder.inputs.words:
        # A resource's number may change in every tick, and each change would cost a compilation.
        if word.reg == length and word.source and _root_of(word.source) not in builder.sums.reads.resources:
            builder.inputs.assume_unchanged(word.source, ("vector length", length), word.read)
            return int(word.read(word.source.sample))
    raise CompileError(_LENGTH_VARIES)


def _root_of(origin: InputOrigin) -> InputOrigin:
    return _root_of(origin.parent) if origin.parent else origin


# Running totals and even steps


def _cumsum(builder: Translation, items: Value, /) -> Value:
    return for_each_option(builder, make_array(builder, items), partial(_running_totals, builder))


def _running_totals(builder: Translation, vector: Value) -> Value:
    if not isinstance(vector, Vector):
        raise CompileError(
            f"np.cumsum takes a vector or a short list here, not {vector}; keep a total in a loop"
        )
    cls = vector.cls if numbers.is_float(vector.cls) else np.int64
    terms = [numbers.convert(builder, number, cls) for number in vectors.read(builder, vector)]
    return vectors.make(builder, list(accumulate(terms, partial(arithmetic.binary, builder, operator.add))))


@dataclass(frozen=True, eq=False)
class _EvenSteps(RunTimeArray):
    """What `np.linspace` gives. Each number is worked out when it is read, so their count may vary."""

    start: Number
    stop: Number
    count: Number
    has_endpoint: Number
    shape: tuple[Value, ...]
    cls: type = np.float64

    def __str__(self) -> str:
        return "the result of np.linspace"

    def load(self, builder: Translation, indices: Sequence[Reg]) -> Number:
        index = Number(indices[-1], int)
        number = builder.run(_even_step, self.start, self.stop, self.count, self.has_endpoint, index)
        return numbers.convert(builder, as_number(builder, number), self.cls)

    def stretched(self, builder: Translation, shape: tuple[Value, ...]) -> RunTimeArray:
        return replace(self, shape=shape)

    def item(self, builder: Translation, index: Value) -> Value:
        if len(self.shape) > 1 or not is_numeric(index):
            raise CompileError(f"{self} takes only a whole number as an index, unless its count is a literal")
        return self.load(builder, [array_index(builder, index, self.shape[0])])


def _linspace(builder: Translation, start: Value, stop: Value, num: Value, endpoint: Value = _YES) -> Value:
    count = as_number(builder, num)
    if numbers.is_float(count.cls):
        raise CompileError("np.linspace takes a whole number of steps; put int() around it")
    count = numbers.convert(builder, count, int)
    builder.fail_if(
        builder.op("icmp slt", count.reg, 0), error(ValueError, "np.linspace can't give {} numbers", count)
    )
    ends = [as_number(builder, end) for end in (start, stop)]
    if any(end.cls is np.float32 for end in ends):
        raise CompileError("np.linspace takes no float32 in a compiled system; put float() around it")
    first, last = (numbers.convert(builder, end, float) for end in ends)
    steps = _EvenSteps(first, last, count, as_number(builder, endpoint), (count,))
    if isinstance(num, Const) and 0 < num.value <= MAX_VECTOR_SIZE:
        return steps.to_vector(builder, num.value)
    return steps


def _even_step(start: float, stop: float, count: int, has_endpoint: bool, index: int) -> float:
    """One number of `np.linspace`, rounded as numpy does it. This is compiled into the system."""
    if count == 1:  # Broadcasting may give any index.
        return 0.0 * (stop - start) + start
    if not has_endpoint:
        return index * ((stop - start) / count) + start
    if index == count - 1:
        return stop
    return index * ((stop - start) / (count - 1)) + start


def _arange(builder: Translation, *arguments: Value, **keywords: Value) -> Value:
    raise CompileError("a compiled system has no np.arange; use range, or for floats, np.linspace")


NUMPY_REPLACEMENTS: Replacements = {
    len: _len,
    np.zeros: _zeros,
    np.ones: _ones,
    np.full: _full,
    np.cumsum: _cumsum,
    np.linspace: _linspace,
    np.arange: _arange,
}
