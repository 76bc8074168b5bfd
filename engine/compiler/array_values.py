"""What the operators need to know of an array whose lengths may be known only at run time."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import TypeAlias

from engine.compiler.code import Reg, whole
from engine.compiler.phi import as_number
from engine.compiler.translation import Translation
from engine.compiler.values import Number, Value, Vector

NumberAction: TypeAlias = Callable[..., Number]
"""It writes the code that works out one number from some others."""


class ArrayValue(Value, ABC):
    """A read-only numpy array: a grid, a slice of one, or the result of arithmetic on those."""

    shape: tuple[Value, ...]
    """The length of each axis, as an int that may be a constant."""
    cls: type
    """The class of its numbers."""

    @abstractmethod
    def load(self, builder: Translation, indices: Sequence[Reg]) -> Number:
        """One of its numbers. There is an index for each axis, and all are in range."""

    @abstractmethod
    def combine(self, builder: Translation, action: NumberAction, operands: Sequence[Value]) -> Value:
        """`operators.elementwise`, for operands of which this is one."""

    @abstractmethod
    def to_vector(self, builder: Translation, size: int) -> Vector:
        """A copy of its numbers. The code raises unless there are so many."""

    def strides_of(self, builder: Translation) -> tuple[Reg, ...]:
        """How many numbers apart numpy would keep the neighbours along each axis."""
        return tuple(item_count(builder, self.shape[axis + 1 :]) for axis in range(len(self.shape)))


def item_count(builder: Translation, shape: Sequence[Value]) -> Reg:
    count = whole(1)
    for size in shape:
        count = builder.op("mul", count, as_number(builder, size).reg)
    return count
