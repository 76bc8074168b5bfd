"""The matrix arithmetic that ticks use, against numpy's."""

import numpy as np
import pytest

from engine.maths import linear
from support import close

RANDOM = np.random.default_rng(0)
MATRICES = np.random.default_rng(1).normal(size=(50, 4, 4))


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
    a = RANDOM.normal(size=first[::-1]).T  # not contiguous
    b = RANDOM.normal(size=second).astype(np.float32)
    assert np.shape(linear.matmul(a, b)) == np.shape(a @ b)
    close(linear.matmul(a, b), a @ b, 1e-14)


def test_an_inverse_undoes_its_matrix():
    close(linear.inverse(MATRICES) @ MATRICES, np.broadcast_to(np.eye(4), MATRICES.shape), 1e-11)


def test_zeros_on_the_diagonal_do_not_stop_an_inverse():
    close(linear.inverse([[0, 2], [4, 0]]), [[0, 0.25], [0.5, 0]])


def test_a_singular_matrix_gets_its_pseudo_inverse():
    close(linear.inverse(np.diag([2.0, 0.0, 4.0])), np.diag([0.5, 0, 0.25]))


def test_a_determinant_is_that_of_the_upper_left_3x3():
    close(linear.determinant(MATRICES), np.linalg.det(MATRICES[:, :3, :3]))
