"""The arrays that kernels take. Each says its dtype and dimensions, so a kernel can be compiled ahead."""

from typing import Annotated, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = Annotated[NDArray[Any], (np.float64, 1)]
FloatRows: TypeAlias = Annotated[NDArray[Any], (np.float64, 2)]
Singles: TypeAlias = Annotated[NDArray[Any], (np.float32, 1)]
SingleRows: TypeAlias = Annotated[NDArray[Any], (np.float32, 2)]
Ints: TypeAlias = Annotated[NDArray[Any], (np.int32, 1)]
IntRows: TypeAlias = Annotated[NDArray[Any], (np.int32, 2)]
Longs: TypeAlias = Annotated[NDArray[Any], (np.int64, 1)]
Flags: TypeAlias = Annotated[NDArray[Any], (np.bool_, 1)]
Bytes: TypeAlias = Annotated[NDArray[Any], (np.uint8, 1)]
BitRows: TypeAlias = Annotated[NDArray[Any], (np.uint64, 2), (np.uint32, 2), (np.uint8, 2)]
"""A kernel that takes these is compiled once for each width."""
FloatPointer: TypeAlias = Annotated[Any, (np.float64, None)]
IntPointer: TypeAlias = Annotated[Any, (np.int32, None)]
