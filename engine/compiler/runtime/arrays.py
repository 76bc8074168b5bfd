"""The arrays that kernels take. Each says its dtype and dimensions, so a kernel can be compiled ahead."""

from typing import Annotated, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from engine.compiler.runtime.signatures import ArrayType

Floats: TypeAlias = Annotated[NDArray[Any], ArrayType(np.float64, 1)]
FloatRows: TypeAlias = Annotated[NDArray[Any], ArrayType(np.float64, 2)]
FloatStacks: TypeAlias = Annotated[NDArray[Any], ArrayType(np.float64, 3)]
Vec3Rows: TypeAlias = Annotated[NDArray[Any], ArrayType(np.float64, 2, width=3)]
"""Each row is a vector, as in `position[row] += velocity[row] * dt`."""
Singles: TypeAlias = Annotated[NDArray[Any], ArrayType(np.float32, 1)]
SingleRows: TypeAlias = Annotated[NDArray[Any], ArrayType(np.float32, 2)]
Ints: TypeAlias = Annotated[NDArray[Any], ArrayType(np.int32, 1)]
IntRows: TypeAlias = Annotated[NDArray[Any], ArrayType(np.int32, 2)]
Longs: TypeAlias = Annotated[NDArray[Any], ArrayType(np.int64, 1)]
Flags: TypeAlias = Annotated[NDArray[Any], ArrayType(np.bool_, 1)]
Bytes: TypeAlias = Annotated[NDArray[Any], ArrayType(np.uint8, 1)]
BitRows: TypeAlias = Annotated[
    NDArray[Any], ArrayType(np.uint64, 2), ArrayType(np.uint32, 2), ArrayType(np.uint8, 2)
]
"""A kernel that takes these is compiled once for each width."""
FloatPointer: TypeAlias = Annotated[Any, ArrayType(np.float64, 0)]
IntPointer: TypeAlias = Annotated[Any, ArrayType(np.int32, 0)]


def distinct(numbers: NDArray[Any]) -> NDArray[Any]:
    """The different whole numbers in an array, in order. np.unique is slower, and imports numpy.ma."""
    ordered = np.sort(numbers, axis=None)
    is_new = np.ones(len(ordered), np.bool_)
    is_new[1:] = ordered[1:] != ordered[:-1]
    return ordered[is_new]
