"""The argument types of a kernel, from its annotations."""

import inspect
from collections.abc import Callable
from typing import Any, get_args

import numba

_NUMBERS = {int: numba.int64, float: numba.float64, bool: numba.boolean}


def signatures_of(function: Callable[..., Any]) -> list[tuple[Any, ...]]:
    """One for most kernels, and more where an annotation lists several dtypes."""
    hints = _hints(function)
    return list(dict.fromkeys(tuple(_type(hint, choice) for hint in hints) for choice in range(3)))


def _hints(function: Callable[..., Any]) -> list[Any]:
    return [parameter.annotation for parameter in inspect.signature(function).parameters.values()]


def _type(hint: Any, choice: int) -> Any:
    if hint in _NUMBERS:
        return _NUMBERS[hint]
    if hasattr(hint, "_fields"):
        return numba.types.BaseTuple.from_types([_type(each, choice) for each in _hints(hint)], hint)
    first, *rest = get_args(hint)
    if not rest or type(rest[0]) is not tuple:
        return numba.types.BaseTuple.from_types([_type(each, choice) for each in (first, *rest)])
    dtype, dimensions = rest[min(choice, len(rest) - 1)]
    element = numba.from_dtype(dtype)
    return numba.types.Array(element, dimensions, "C") if dimensions else numba.types.CPointer(element)
