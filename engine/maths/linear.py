"""Products and inverses of small matrices, with the same bits on every machine.

numpy's `@` and `linalg` round differently on each processor, so nothing that a tick depends on uses them.
"""

import math
from typing import Any

import numpy as np

from engine.compiler.runtime import kernel
from engine.compiler.runtime.arrays import FloatStacks
from engine.maths.vec import Array

_SINGULAR = 1e-15
"""A pivot that is so much smaller than a matrix's largest number counts as zero."""


def matmul(first: Any, second: Any) -> Any:
    """`first @ second`, in float64."""
    a = np.asarray(first, np.float64)
    b = np.asarray(second, np.float64)
    if b.ndim == 1:
        return matmul(a, b[:, None])[..., 0][()]
    if a.ndim == 1:
        return matmul(a[None], b)[..., 0, :]
    if a.shape[-1] != b.shape[-2]:
        raise ValueError(f"can't multiply matrices of the shapes {a.shape} and {b.shape}")
    if b.ndim == 2:
        rows = a.reshape(1, math.prod(a.shape[:-1]), a.shape[-1])
        return _products(rows, b[None]).reshape(*a.shape[:-1], b.shape[-1])
    stack = np.broadcast_shapes(a.shape[:-2], b.shape[:-2])
    a, b = (np.broadcast_to(each, stack + each.shape[-2:]).reshape(-1, *each.shape[-2:]) for each in (a, b))
    return _products(a, b).reshape(*stack, a.shape[-2], b.shape[-1])


def inverse(matrices: Any) -> Array:
    """Of a square matrix, or of each in a stack. One that has none gets its pseudo-inverse."""
    given = np.asarray(matrices, np.float64)
    work = given.reshape(-1, *given.shape[-2:]).copy()
    out = np.zeros(work.shape)
    return out.reshape(given.shape) if _invert(work, out) else np.linalg.pinv(given)


def determinant(matrices: Array) -> Any:
    """Of the upper left 3 x 3 of a matrix, or of each in a stack."""
    x, y, z = (matrices[..., row, :3] for row in range(3))
    return (x * np.cross(y, z)).sum(axis=-1)


def _products(a: Array, b: Array) -> Array:
    out = np.empty((len(a), a.shape[1], b.shape[2]))
    _multiply(np.ascontiguousarray(a), np.ascontiguousarray(b), out)
    return out


@kernel
def _multiply(a: FloatStacks, b: FloatStacks, out: FloatStacks) -> None:
    for n in range(len(out)):
        for row in range(out.shape[1]):
            for column in range(out.shape[2]):
                total = 0.0
                for k in range(a.shape[2]):
                    total += a[n, row, k] * b[n, k, column]
                out[n, row, column] = total


@kernel
def _invert(work: FloatStacks, out: FloatStacks) -> bool:
    """By Gauss-Jordan elimination, which uses up `work`. `out` starts as zeros. False if any is singular."""
    size = work.shape[1]
    for n in range(len(work)):
        largest = 0.0
        for row in range(size):
            out[n, row, row] = 1.0
            for column in range(size):
                largest = max(largest, abs(work[n, row, column]))
        for column in range(size):
            best = column
            for row in range(column + 1, size):
                if abs(work[n, row, column]) > abs(work[n, best, column]):
                    best = row
            if not abs(work[n, best, column]) > _SINGULAR * largest:
                return False
            _eliminate(work[n], out[n], column, best)
    return True


def _eliminate(work: Array, out: Array, column: int, pivot_row: int) -> None:
    """Make a column of `work` that of the identity, and do the same to the rows of `out`."""
    pivot = work[pivot_row, column]
    for matrix in (work, out):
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
