"""The vector and rotation functions, for single values and for arrays of them."""

import numpy as np
import pytest

from engine import EngineError, maths
from support import close

A, B = np.random.default_rng(0).normal(size=(2, 50, 3))  # vectors
P, Q = np.random.default_rng(1).normal(size=(2, 50, 4))  # quaternions
T = np.linspace(0, 1, 50)
ARRAY_ARGUMENTS = {
    "dot": (A, B),
    "length": (A,),
    "normalize": (A,),
    "cross": (A, B),
    "distance": (A, B),
    "lerp": (A, B, T),
    "rotate": (A, P),
    "facing": (A, B),
    "axis_angle": (A, T),
    "combine": (P, Q),
    "slerp": (P, Q, T),
}


def test_dot_matches_numpy():
    close(maths.dot(A, B), np.einsum("ij,ij->i", A, B))


def test_length_matches_numpy():
    close(maths.length(A), np.linalg.norm(A, axis=1))


def test_distance_matches_numpy():
    close(maths.distance(A, B[0]), np.linalg.norm(A - B[0], axis=1))


def test_cross_matches_numpy():
    close(maths.cross(A, B), np.cross(A, B))


def test_normalize_gives_length_one_except_to_zero():
    close(maths.normalize([(3, 0, 4), (0, 0, 0)]), [(0.6, 0, 0.8), (0, 0, 0)])
    close(maths.normalize((0, 0)), (0, 0))


def test_lerp_takes_vectors():
    close(maths.lerp((0, 2, 4), (4, 2, 0), 0.25), (1, 2, 3))


def test_lerp_takes_numbers():
    assert maths.lerp(2, 4, 0.5) == 3
    assert maths.lerp(0, np.arange(5), np.arange(5) / 2).tolist() == [0, 0.5, 2, 4.5, 8]


@pytest.mark.parametrize("name", ARRAY_ARGUMENTS)
def test_an_array_gives_what_each_of_its_rows_does(name):
    function = getattr(maths, name)
    arguments = ARRAY_ARGUMENTS[name]
    row_by_row = [function(*row) for row in zip(*arguments, strict=True)]
    assert np.array_equal(function(*arguments), row_by_row)


@pytest.mark.parametrize("name", [name for name, arguments in ARRAY_ARGUMENTS.items() if len(arguments) > 1])
def test_a_single_value_goes_with_every_row_of_an_array(name):
    function = getattr(maths, name)
    first, *rest = ARRAY_ARGUMENTS[name]
    single = first[0]
    row_by_row = [function(single, *row) for row in zip(*rest, strict=True)]
    assert np.array_equal(function(single, *rest), row_by_row)


@pytest.mark.parametrize(
    "call",
    [
        lambda: maths.dot(A, B[:7]),
        lambda: maths.dot((1, 2), (1, 2, 3)),
        lambda: maths.length("far"),
        lambda: maths.length(3),
        lambda: maths.rotate(A, P[:7]),
        lambda: maths.facing(A * 0),
    ],
)
def test_unfit_arguments_are_refused(call):
    with pytest.raises(EngineError):
        call()


@pytest.mark.parametrize("count", range(1, 6))
def test_lerp_with_a_share_for_each_number_gives_one_for_each(count):
    shares = np.linspace(0, 1, count)
    close(maths.lerp(np.zeros(count), np.full(count, 10.0), shares), 10 * shares)


@pytest.mark.parametrize("count", range(1, 6))
def test_lerp_with_a_share_for_each_row_gives_a_vector_for_each(count):
    shares = np.linspace(0, 1, count)
    expected = np.outer(shares, (1, 2, 3))
    close(maths.lerp(np.zeros((count, 3)), (1, 2, 3), shares), expected)
    close(maths.lerp((0, 0, 0), (1, 2, 3), shares[:, None]), expected)
