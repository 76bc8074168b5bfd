"""The argument types of a kernel, from its annotations."""

from collections.abc import Callable, Iterator
from functools import cache
from typing import Annotated, Any, NamedTuple, TypeAlias, get_args, get_origin

import numpy as np


class ArrayType(NamedTuple):
    """It goes in an annotation, as in `Annotated[NDArray, ArrayType(np.float64, 2)]`."""

    dtype: Any
    dimensions: int
    """0 is for a bare pointer, which only machine code can pass."""
    width: int = 0
    """The length of its rows, if that is fixed."""

    def __str__(self) -> str:
        rows = f", in rows of {self.width}" if self.width else ""
        return f"a contiguous array of {np.dtype(self.dtype)} with {self.dimensions} dimensions{rows}"


class TupleType(NamedTuple):
    cls: type
    items: tuple["Type", ...]


Type: TypeAlias = type | ArrayType | TupleType
"""A `type` is bool, int or float."""
_MOST_SIGNATURES = 3


@cache
def signatures_of(function: Callable[..., Any]) -> list[TupleType]:
    """One for most kernels. If annotations list several ArrayTypes, the first ones go together, and so on."""
    names = function.__code__.co_varnames[: function.__code__.co_argcount]
    hints = [function.__annotations__.get(name) for name in names]
    found: list[TupleType] = []
    for choice in range(_MOST_SIGNATURES):
        signature = TupleType(tuple, tuple(_type_of(hint, choice) for hint in hints))
        if signature in found:
            break
        found.append(signature)
    return found


def _type_of(hint: Any, choice: int) -> Type:
    if hint in (bool, int, float):
        return hint  # type: ignore[no-any-return]
    if hasattr(hint, "_fields"):
        return TupleType(hint, tuple(_type_of(hint.__annotations__[name], choice) for name in hint._fields))
    if get_origin(hint) is tuple:
        return TupleType(tuple, tuple(_type_of(each, choice) for each in get_args(hint)))
    if get_origin(hint) is Annotated:
        options = hint.__metadata__
        chosen: ArrayType = options[min(choice, len(options) - 1)]
        return chosen._replace(dtype=np.dtype(chosen.dtype))
    raise TypeError(f"a kernel takes numbers, tuples and the arrays of maths.arrays, not {hint!r}")


def arrays_in(expected: Type) -> Iterator[ArrayType]:
    if isinstance(expected, ArrayType):
        yield expected
    elif isinstance(expected, TupleType):
        for each in expected.items:
            yield from arrays_in(each)


def takes_pointers(signature: TupleType) -> bool:
    """Such a kernel is a C function, and Python can't call it."""
    return any(not each.dimensions for each in arrays_in(signature))


def mismatches(name: str, expected: Type, given: Any) -> Iterator[str]:
    """Why a kernel refused its arguments, but for a read-only array."""
    if isinstance(expected, TupleType):
        if not isinstance(given, tuple) or len(given) != len(expected.items):
            yield f"{name} must be a tuple of {len(expected.items)}, not {_summary(given)}"
            return
        for index, (item, value) in enumerate(zip(expected.items, given, strict=True)):
            yield from mismatches(f"{name}[{index}]", item, value)
    elif isinstance(expected, ArrayType):
        if not _is_array_of(expected, given):
            yield f"{name} must be {expected}, not {_summary(given)}"
    elif not _is_number_of(expected, given):
        yield f"{name} must be of type {expected.__name__}, not {_summary(given)}"


def _is_array_of(expected: ArrayType, given: Any) -> bool:
    return (
        isinstance(given, np.ndarray)
        and (given.dtype, given.ndim) == (expected.dtype, expected.dimensions)
        and expected.width in (0, given.shape[-1])
        and given.flags.c_contiguous
        and given.flags.aligned
    )


def _is_number_of(expected: type, given: Any) -> bool:
    if expected is int:
        return isinstance(given, int | np.integer) and -(1 << 63) <= int(given) < 1 << 63
    return isinstance(given, int | float | np.number | np.bool_)


def _summary(value: Any) -> str:
    if not isinstance(value, np.ndarray):
        return repr(value)[:60]
    gaps = "" if value.flags.c_contiguous else " that is not contiguous"
    return f"an array of {value.dtype} in the shape {value.shape}{gaps}"
