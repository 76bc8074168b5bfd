"""Products and inverses of small matrices in numpy arrays, with the same bits on every machine.

numpy's `@` and `linalg` round differently on each processor, so nothing that a tick depends on uses them.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from engine.compiler.runtime import kernel
from engine.compiler.runtime.arrays import FloatStacks
from engine.maths.vec import Array, FloatOrArray

_SINGULAR_RATIO = 1e-15
"""A pivot counts as zero if it is no more than this share of the largest number in its matrix."""


def matmul(first: ArrayLike, second: ArrayLike) -> FloatOrArray:
    """The product `first @ second` in float64, for vectors, matrices and stacks of matrices."""
    a = np.asarray(first, np.float64)
    b = np.asarray(second, np.float64)
    if b.ndim == 1:
        product = matmul(a, b[:, None])[..., 0]
        return product[()]  # a number, if no dimension is left
    if a.ndim == 1:
        return matmul(a[None], b)[..., 0, :]
    if a.shape[-1] != b.shape[-2]:
        raise ValueError(f"can't multiply matrices of the shapes {a.shape} and {b.shape}")
    if b.ndim == 2:  # every row of `a` meets the same matrix, so this is a single product
        all_rows = a.reshape(1, math.prod(a.shape[:-1]), a.shape[-1])
        return _products(all_rows, b[None]).reshape(*a.shape[:-1], b.shape[-1])
    stack_shape = np.broadcast_shapes(a.shape[:-2], b.shape[:-2])
    products = _products(_flat_stack(a, stack_shape), _flat_stack(b, stack_shape))
    return products.reshape(*stack_shape, a.shape[-2], b.shape[-1])


def inverse(matrices: ArrayLike) -> Array:
    """The inverse of a square matrix or of each in a stack, or numpy's pseudo-inverses if any has none."""
    array = np.asarray(matrices, np.float64)
    work = array.reshape(-1, *array.shape[-2:]).copy()
    out = np.zeros(work.shape)
    if _invert(work, out):
        return out.reshape(array.shape)
    return np.linalg.pinv(array)


def determinant(matrices: Array) -> FloatOrArray:
    """The determinant of the upper left 3x3 of a matrix, or of each in a stack."""
    x = matrices[..., 0, :3]
    y = matrices[..., 1, :3]
    z = matrices[..., 2, :3]
    return (x * np.cross(y, z)).sum(axis=-1)


def _flat_stack(matrices: Array, stack_shape: tuple[int, ...]) -> Array:
    """Matrices broadcast to a stack of some shape, which is then flattened to one dimension."""
    matrix_shape = matrices.shape[-2:]
    return np.broadcast_to(matrices, stack_shape + matrix_shape).reshape(-1, *matrix_shape)


def _products(a: Array, b: Array) -> Array:
    """The product of each pair of matrices in two stacks of one length."""
    out = np.empty((len(a), a.shape[1], b.shape[2]))
    _multiply(np.ascontiguousarray(a), np.ascontiguousarray(b), out)
    return out


@kernel
def _multiply(a: FloatStacks, b: FloatStacks, out: FloatStacks) -> None:
    """Write the product of each pair of matrices to `out`."""
    for n in range(len(out)):
        for row in range(out.shape[1]):
            for column in range(out.shape[2]):
                total = 0.0
                for k in range(a.shape[2]):
                    total += a[n, row, k] * b[n, k, column]
                out[n, row, column] = total


@kernel
def _invert(work: FloatStacks, out: FloatStacks) -> bool:
    """Invert by Gauss-Jordan elimination, or return False if any matrix is singular.

    It overwrites `work`, and `out` must start as zeros.
    """
    size = work.shape[1]
    for n in range(len(work)):
        largest = 0.0
        for row in range(size):
            out[n, row, row] = 1.0
            for column in range(size):
                largest = max(largest, abs(work[n, row, column]))
        for column in range(size):
            pivot_row = column
            for row in range(column + 1, size):
                if abs(work[n, row, column]) > abs(work[n, pivot_row, column]):
                    pivot_row = row
            if not abs(work[n, pivot_row, column]) > _SINGULAR_RATIO * largest:  # true of NaN too
                return False
            _eliminate(work[n], out[n], column, pivot_row)
    return True


def _eliminate(work: Array, out: Array, column: int, pivot_row: int) -> None:
    """Make a column of `work` that of the identity by row operations, and do the same ones to `out`."""
    pivot = work[pivot_row, column]
    for matrix in (work, out):  # scale the pivot's row, and swap it onto the diagonal
        for k in range(len(work)):
            scaled = matrix[pivot_row, k] / pivot
            matrix[pivot_row, k] = matrix[column, k]
            matrix[column, k] = scaled
    for row in range(len(work)):
        factor = work[row, column]
        if row != column:
            for k in range(len(work)):
                work[row, k] -= factor * work[column, k]
                out[row, k] -= factor * out[column, k]
