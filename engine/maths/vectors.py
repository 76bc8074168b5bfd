"""Vectors for users. Each function takes one vector or an array of them, and works in a compiled system.

Sums run from the first number to the last, so that all three ways give the same bits.
"""

import math
from functools import reduce
from operator import add, mul
from typing import Any

import numpy as np

from engine.errors import EngineError
from engine.maths import vec
from engine.maths.vec import Array, Vector


def dot(a: Vector, b: Vector) -> Any:
    """The sum of the products: for unit vectors, the cosine of the angle between them."""
    return reduce(add, map(mul, *_alike(a, b)))


def length(vector: Vector) -> Any:
    """How long a vector is."""
    return _root(parts(vector))


def distance(a: Vector, b: Vector) -> Any:
    """How far apart two points are."""
    return _root([p - q for p, q in zip(*_alike(a, b), strict=True)])


def normalize(vector: Vector) -> Array:
    """The same direction at length one. Zero stays zero."""
    own = parts(vector)
    size = _root(own)
    if isinstance(size, float):
        return np.array([each / size if size else 0.0 for each in own])
    unit: Array = np.divide(
        whole(own), size[..., None], out=np.zeros((*size.shape, len(own))), where=size[..., None] != 0
    )
    return unit


def cross(a: Vector, b: Vector) -> Array:
    """The vector at right angles to both, by the right-hand rule."""
    return whole(vec.cross(*_alike(a, b, 3)))


def lerp(a: Any, b: Any, t: Any) -> Any:
    """`t` of the way from `a` to `b`, which are numbers, vectors or arrays of either.

    An array may have a `t` for each row. For many points between two vectors, give a column: `t[:, None]`.
    """
    start, end, share = (_floats(each) for each in (a, b, t))
    rows = 0 < share.ndim < max(start.ndim, end.ndim)
    try:
        found = start + (end - start) * (share[..., None] if rows else share)
    except ValueError:
        raise _unlike(start, end, share) from None
    return found if found.ndim else float(found)


def parts(vector: Any, width: int = 0) -> Any:
    """The numbers of one vector, or the columns of an array of them."""
    array = _floats(vector)
    if not array.ndim or not array.shape[-1] or width not in (0, array.shape[-1]):
        raise EngineError(
            f"expected a vector{f' of {width}' * bool(width)}, or an array of them, not {vector!r:.80}"
        )
    return array.tolist() if array.ndim == 1 else list(np.moveaxis(array, -1, 0))


def whole(columns: Any) -> Array:
    """The opposite of `parts`."""
    if all(type(each) is float for each in columns):
        return np.array(columns)
    return np.stack(np.broadcast_arrays(*columns), -1)


def _floats(value: Any) -> Array:
    try:
        return np.asarray(value).astype(np.float64, casting="same_kind", copy=False)
    except (TypeError, ValueError):
        raise EngineError(f"expected numbers, not {value!r:.80}") from None


def _alike(a: Any, b: Any, width: int = 0) -> tuple[Any, Any]:
    first = parts(a, width)
    second = parts(b, len(first))
    if type(first[0]) is not float and type(second[0]) is not float:
        try:
            np.broadcast_shapes(first[0].shape, second[0].shape)
        except ValueError:
            raise _unlike(a, b) from None
    return first, second


def _unlike(*given: Any) -> EngineError:
    return EngineError(
        f"arrays of shapes {' and '.join(str(np.shape(each)) for each in given)} don't go together"
    )


def _root(own: Any) -> Any:
    square = reduce(add, map(mul, own, own))
    return math.sqrt(square) if type(square) is float else np.sqrt(square)
