"""Vectors for users. Each function takes one vector or an array of them, and works in a compiled system.

Each splits its vectors into components, which are floats for one vector and arrays for many, so that one
formula serves both. Sums run from the first component to the last, so that all three ways give the same bits.
"""

import math
from collections.abc import Sequence
from functools import reduce
from operator import add, mul, sub

import numpy as np
from numpy.typing import ArrayLike

from engine.errors import EngineError
from engine.maths import vec
from engine.maths.vec import Array, FloatOrArray, Vector


def dot(a: Vector, b: Vector) -> FloatOrArray:
    """The sum of the products: for unit vectors, the cosine of the angle between them."""
    first, second = _split_pair(a, b)
    return reduce(add, map(mul, first, second))


def length(vector: Vector) -> FloatOrArray:
    """How long a vector is."""
    return _length_of(split(vector))


def distance(a: Vector, b: Vector) -> FloatOrArray:
    """How far apart two points are."""
    first, second = _split_pair(a, b)
    return _length_of([*map(sub, first, second)])


def normalize(vector: Vector) -> Array:
    """The same direction at length one. Zero stays zero."""
    components = split(vector)
    size = _length_of(components)
    if isinstance(size, float):
        return np.array([component / size if size else 0.0 for component in components])
    vectors = join(components)
    divisors = size[..., None]
    units: Array = np.divide(vectors, divisors, out=np.zeros(vectors.shape), where=divisors != 0)
    return units


def cross(a: Vector, b: Vector) -> Array:
    """The vector at right angles to both, by the right-hand rule."""
    (ax, ay, az), (bx, by, bz) = _split_pair(a, b, width=3)
    return join(vec.cross((ax, ay, az), (bx, by, bz)))


def lerp(a: ArrayLike, b: ArrayLike, t: ArrayLike) -> FloatOrArray:
    """`t` of the way from `a` to `b`, which are numbers, vectors or arrays of either.

    An array may have a `t` for each row. For many points between two vectors, give a column: `t[:, None]`.
    """
    start = _as_floats(a)
    end = _as_floats(b)
    fraction = _as_floats(t)
    has_one_for_each_row = 0 < fraction.ndim < max(start.ndim, end.ndim)
    factor = fraction[..., None] if has_one_for_each_row else fraction
    try:
        result = start + (end - start) * factor
    except ValueError:
        raise _shape_mismatch(start, end, fraction) from None
    return result if result.ndim else float(result)


def split(vector: ArrayLike, width: int = 0) -> list[FloatOrArray]:
    """The components of one vector, or the columns of an array of them. There must be `width`, if given."""
    array = _as_floats(vector)
    if not array.ndim or not array.shape[-1] or width not in (0, array.shape[-1]):
        expected = f"a vector of {width}" if width else "a vector"
        raise EngineError(f"expected {expected}, or an array of them, not {vector!r:.80}")
    components: list[FloatOrArray] = array.tolist() if array.ndim == 1 else list(np.moveaxis(array, -1, 0))
    return components


def join(components: Sequence[FloatOrArray]) -> Array:
    """The opposite of `split`."""
    if all(type(component) is float for component in components):
        return np.array(components)
    return np.stack(np.broadcast_arrays(*components), axis=-1)


def _as_floats(value: ArrayLike) -> Array:
    try:
        return np.asarray(value).astype(np.float64, casting="same_kind", copy=False)
    except (TypeError, ValueError):
        raise EngineError(f"expected numbers, not {value!r:.80}") from None


def _split_pair(a: Vector, b: Vector, width: int = 0) -> tuple[list[FloatOrArray], list[FloatOrArray]]:
    """`split` for two arguments, whose widths and numbers of rows must go together."""
    first = split(a, width)
    second = split(b, len(first))
    if type(first[0]) is not float and type(second[0]) is not float:
        try:
            np.broadcast_shapes(first[0].shape, second[0].shape)
        except ValueError:
            raise _shape_mismatch(a, b) from None
    return first, second


def _shape_mismatch(*arguments: ArrayLike) -> EngineError:
    shapes = " and ".join(str(np.shape(argument)) for argument in arguments)
    return EngineError(f"arrays of shapes {shapes} don't go together")


def _length_of(components: Sequence[FloatOrArray]) -> FloatOrArray:
    square = reduce(add, map(mul, components, components))
    return math.sqrt(square) if type(square) is float else np.sqrt(square)
