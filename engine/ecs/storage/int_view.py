"""What a handle gives for an IntArray field."""

from typing import Any, SupportsIndex

import numpy as np

from engine.errors import EngineError
from engine.maths.vec import Array

NO_FLOATS = "an IntArray can't hold a float; put int() around this, or declare the field as a FloatArray"


class IntArrayView(np.ndarray[Any, Any]):
    """A live view of whole numbers. It refuses a float, which a plain array would cut to a whole number.

    Its slices do so too. Its copies, and the results of arithmetic on it, are plain arrays.
    """

    def __setitem__(self, index: Any, value: Any) -> None:
        if type(value) is not int and self.dtype.kind == "i" and np.asarray(value).dtype.kind == "f":
            raise EngineError(NO_FLOATS)
        super().__setitem__(index, value)

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False, /) -> Any:
        return array[()] if return_scalar else array

    def copy(self, order: Any = "C") -> Any:
        return np.array(self, order=order)

    def astype(self, *arguments: Any, **keywords: Any) -> Any:
        return np.asarray(self).astype(*arguments, **keywords)

    def __copy__(self) -> Any:
        return self.copy()

    def __deepcopy__(self, memo: object, /) -> Any:
        return self.copy()

    def __reduce_ex__(self, protocol: SupportsIndex, /) -> Any:
        return self.copy().__reduce_ex__(protocol)

    def __repr__(self) -> str:
        return repr(np.asarray(self))


def memory_owner(array: Array) -> object:
    """The array of which this one is a view, or None. `base` alone stops at a view of another class."""
    base = array.base
    while isinstance(base, np.ndarray) and isinstance(base.base, np.ndarray):
        base = base.base
    return base
