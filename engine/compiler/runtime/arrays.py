"""The types of the arrays that kernels take.

Each gives a dtype and a count of dimensions, so that a kernel can be compiled before it is first called.
A plain plural has one dimension, "Rows" have two, and "Stacks" have three. Every array must be contiguous.
"""

from typing import Annotated, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from engine.compiler.runtime.signatures import ArrayType

AnyArray: TypeAlias = NDArray[Any]
"""In a kernel, an item is a plain bool, int or float whatever the dtype. numpy's types can't say that."""
_Pointer: TypeAlias = Any
"""A bare address, which a kernel indexes as an array. Only machine code can pass one."""

Floats: TypeAlias = Annotated[AnyArray, ArrayType(np.float64, 1)]
"""A one-dimensional array of float64."""
FloatRows: TypeAlias = Annotated[AnyArray, ArrayType(np.float64, 2)]
"""A two-dimensional array of float64."""
FloatStacks: TypeAlias = Annotated[AnyArray, ArrayType(np.float64, 3)]
"""A three-dimensional array of float64."""
Vec3Rows: TypeAlias = Annotated[AnyArray, ArrayType(np.float64, 2, width=3)]
"""Rows of three float64s. Each row is a vector, as in `position[row] += velocity[row] * dt`."""
Singles: TypeAlias = Annotated[AnyArray, ArrayType(np.float32, 1)]
"""A one-dimensional array of float32."""
SingleRows: TypeAlias = Annotated[AnyArray, ArrayType(np.float32, 2)]
"""A two-dimensional array of float32."""
FloatsOrSingles: TypeAlias = Annotated[AnyArray, ArrayType(np.float64, 1), ArrayType(np.float32, 1)]
"""A one-dimensional array of float64 or float32. A kernel that takes it is compiled once for each."""
Ints: TypeAlias = Annotated[AnyArray, ArrayType(np.int32, 1)]
"""A one-dimensional array of int32."""
IntRows: TypeAlias = Annotated[AnyArray, ArrayType(np.int32, 2)]
"""A two-dimensional array of int32."""
Longs: TypeAlias = Annotated[AnyArray, ArrayType(np.int64, 1)]
"""A one-dimensional array of int64."""
Flags: TypeAlias = Annotated[AnyArray, ArrayType(np.bool_, 1)]
"""A one-dimensional array of bool."""
Bytes: TypeAlias = Annotated[AnyArray, ArrayType(np.uint8, 1)]
"""A one-dimensional array of uint8."""
BitRows: TypeAlias = Annotated[
    AnyArray, ArrayType(np.uint64, 2), ArrayType(np.uint32, 2), ArrayType(np.uint8, 2)
]
"""A two-dimensional array of uint64, uint32 or uint8. A kernel that takes it is compiled once for each."""
FloatPointer: TypeAlias = Annotated[_Pointer, ArrayType(np.float64, 0)]
"""The address of some float64s."""
IntPointer: TypeAlias = Annotated[_Pointer, ArrayType(np.int32, 0)]
"""The address of some int32s."""


def distinct(numbers: AnyArray) -> AnyArray:
    """The different whole numbers in an array, in order. np.unique is slower, and imports numpy.ma."""
    ordered = np.sort(numbers, axis=None)
    is_new = np.ones(len(ordered), np.bool_)
    is_new[1:] = ordered[1:] != ordered[:-1]
    return ordered[is_new]
