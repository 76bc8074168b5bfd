"""The argument types of a kernel, which come from its annotations."""

from collections.abc import Callable, Iterator
from functools import cache
from typing import Annotated, Any, ForwardRef, NamedTuple, TypeAlias, get_args, get_origin, get_type_hints

import numpy as np
from numpy.typing import DTypeLike

from engine.errors import EngineError

KernelFunction: TypeAlias = Callable[..., object]
_Annotation: TypeAlias = Any
"""Whatever was written after a colon."""


class ArrayType(NamedTuple):
    """The type of an array, for an annotation, as in `Annotated[NDArray, ArrayType(np.float64, 2)]`."""

    dtype: DTypeLike
    """The type of its items. A structured dtype must be made with `align=True`."""
    dimensions: int
    """0 is for a bare pointer, which only machine code can pass."""
    width: int = 0
    """The length of its rows, if that is fixed."""

    def __str__(self) -> str:
        rows = f", in rows of {self.width}" if self.width else ""
        return f"a contiguous array of {np.dtype(self.dtype)} with {self.dimensions} dimensions{rows}"

    @property
    def is_pointer(self) -> bool:
        """Whether it has no dimensions, and so is only an address."""
        return self.dimensions == 0


class TupleType(NamedTuple):
    """The type of a tuple, of a named tuple, or of all of a kernel's arguments together."""

    cls: type
    items: tuple["ArgumentType", ...]


ArgumentType: TypeAlias = type | ArrayType | TupleType
"""A `type` is bool, int or float."""

_NUMBER_CLASSES: tuple[type, ...] = (bool, int, float)
_MOST_SIGNATURES = 3
_ADVICE = "a kernel takes bool, int, float, arrays such as Floats, and tuples or NamedTuples of those"


@cache
def signatures_of(function: KernelFunction) -> list[TupleType]:
    """Most kernels have one. If annotations list several ArrayTypes, the first go together, and so on."""
    code = function.__code__
    names = code.co_varnames[: code.co_argcount]
    signatures: list[TupleType] = []
    try:
        annotations = _annotations_of(function)
        for variant in range(_MOST_SIGNATURES):
            types = [_type_of(name, annotations.get(name), variant) for name in names]
            signature = TupleType(tuple, tuple(types))
            if signature in signatures:
                break
            signatures.append(signature)
    except (EngineError, NameError) as fault:
        place = f"{code.co_filename}:{code.co_firstlineno}"
        raise EngineError(f"{place}: in {function.__name__}, {fault}") from None
    return signatures


def _annotations_of(owner: object) -> dict[str, _Annotation]:
    """Those of a function or a class. They are texts under `from __future__ import annotations`."""
    annotations: dict[str, _Annotation] = getattr(owner, "__annotations__", {})
    if any(isinstance(annotation, str | ForwardRef) for annotation in annotations.values()):
        return get_type_hints(owner, include_extras=True)
    return annotations


def _type_of(name: str, annotation: _Annotation, variant: int) -> ArgumentType:
    """`name` is for messages. `variant` says which ArrayType to take, where an annotation lists several."""
    if annotation is None:
        raise EngineError(f"{name!r} needs an annotation; {_ADVICE}")
    if isinstance(annotation, type) and annotation in _NUMBER_CLASSES:
        return annotation
    if hasattr(annotation, "_fields"):
        by_field = _annotations_of(annotation)
        items = [_type_of(f"{name}.{field}", by_field.get(field), variant) for field in annotation._fields]
        return TupleType(annotation, tuple(items))
    origin: object = get_origin(annotation)
    if origin is tuple and Ellipsis not in get_args(annotation):
        items = [_type_of(name, item, variant) for item in get_args(annotation)]
        return TupleType(tuple, tuple(items))
    array_types = [extra for extra in getattr(annotation, "__metadata__", ()) if isinstance(extra, ArrayType)]
    if origin is Annotated and array_types:
        chosen = array_types[min(variant, len(array_types) - 1)]
        return chosen._replace(dtype=np.dtype(chosen.dtype))
    raise EngineError(f"{name!r} can't be annotated with {annotation!r}; {_ADVICE}")


def arrays_in(argument_type: ArgumentType) -> Iterator[ArrayType]:
    """The types of all its arrays, in order."""
    if isinstance(argument_type, ArrayType):
        yield argument_type
    elif isinstance(argument_type, TupleType):
        for item in argument_type.items:
            yield from arrays_in(item)


def takes_pointers(signature: TupleType) -> bool:
    """Such a kernel is a C function, and Python can't call it."""
    return any(array.is_pointer for array in arrays_in(signature))


def mismatches(name: str, expected: ArgumentType, argument: object) -> Iterator[str]:
    """The reasons why an argument doesn't suit its type. An array that is read-only is not among them."""
    if isinstance(expected, TupleType):
        if not isinstance(argument, tuple) or len(argument) != len(expected.items):
            yield f"{name} must be a tuple of {len(expected.items)}, not {_summary(argument)}"
            return
        for index, item_type in enumerate(expected.items):
            yield from mismatches(f"{name}[{index}]", item_type, argument[index])
    elif isinstance(expected, ArrayType):
        if not _is_array_of(expected, argument):
            yield f"{name} must be {expected}, not {_summary(argument)}"
    elif not _is_number_of(expected, argument):
        yield f"{name} must be of type {expected.__name__}, not {_summary(argument)}"


def _is_array_of(expected: ArrayType, argument: object) -> bool:
    return (
        isinstance(argument, np.ndarray)
        and argument.dtype == expected.dtype
        and argument.ndim == expected.dimensions
        and expected.width in (0, argument.shape[-1])
        and argument.flags.c_contiguous
        and argument.flags.aligned
    )


def _is_number_of(expected: type, argument: object) -> bool:
    if expected is int:
        return isinstance(argument, int | np.integer) and -(1 << 63) <= int(argument) < 1 << 63
    return isinstance(argument, int | float | np.number | np.bool_)


def _summary(argument: object) -> str:
    if not isinstance(argument, np.ndarray):
        return repr(argument)[:60]
    layout = "" if argument.flags.c_contiguous else " that is not contiguous"
    return f"an array of {argument.dtype} in the shape {argument.shape}{layout}"
