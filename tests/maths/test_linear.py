"""The matrix arithmetic that ticks use, against numpy's."""

import numpy as np
import pytest

from engine.maths import linear
from support import close

CHANCE = np.random.default_rng(0)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ((3,), (3,)),
        ((3,), (3, 4)),
        ((5, 3), (3,)),
        ((0, 3), (3, 3)),
        ((0,), (0, 2)),
        ((2, 5, 3), (3,)),
        ((4, 4), (6, 4, 4)),
        ((2, 1, 3, 4), (5, 4, 2)),
        ((0, 4, 4), (0, 4, 4)),
    ],
)
def test_a_product_has_the_shape_and_values_of_numpys(first, second):
    a = CHANCE.normal(size=first[::-1]).T
    b = CHANCE.normal(size=second).astype(np.float32)
    assert np.shape(linear.matmul(a, b)) == np.shape(a @ b)
    close(linear.matmul(a, b), a @ b, 1e-14)


def test_an_inverse_undoes_its_matrix_and_a_flat_one_gets_its_pseudo_inverse():
    matrices = CHANCE.normal(size=(50, 4, 4))
    close(linear.inverse(matrices) @ matrices, np.broadcast_to(np.eye(4), matrices.shape), 1e-11)
    close(linear.inverse([[0, 2], [4, 0]]), [[0, 0.25], [0.5, 0]])
    close(linear.inverse(np.diag([2.0, 0.0, 4.0])), np.diag([0.5, 0, 0.25]))
    close(linear.determinant(matrices), np.linalg.det(matrices[:, :3, :3]))
