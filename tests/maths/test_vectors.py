import numpy as np
import pytest

from engine import EngineError, maths
from support import close

A, B = np.random.default_rng(0).normal(size=(2, 50, 3))
P, Q = np.random.default_rng(1).normal(size=(2, 50, 4))
T = np.linspace(0, 1, 50)


def test_vectors_match_numpy():
    close(maths.dot(A, B), np.einsum("ij,ij->i", A, B))
    close(maths.length(A), np.linalg.norm(A, axis=1))
    close(maths.distance(A, B[0]), np.linalg.norm(A - B[0], axis=1))
    close(maths.cross(A, B), np.cross(A, B))
    close(maths.normalize([(3, 0, 4), (0, 0, 0)]), [(0.6, 0, 0.8), (0, 0, 0)])
    close(maths.normalize((0, 0)), (0, 0))
    close(maths.lerp((0, 2, 4), (4, 2, 0), 0.25), (1, 2, 3))
    assert maths.lerp(2, 4, 0.5) == 3
    assert maths.lerp(0, np.arange(5), np.arange(5) / 2).tolist() == [0, 0.5, 2, 4.5, 8]


@pytest.mark.parametrize(
    ("name", "given"),
    {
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
    }.items(),
)
def test_an_array_gives_what_each_of_its_rows_does(name, given):
    function = getattr(maths, name)
    assert np.array_equal(function(*given), [function(*row) for row in zip(*given, strict=True)])
    first, *rest = given
    if rest:
        assert np.array_equal(
            function(first[0], *rest), [function(first[0], *row) for row in zip(*rest, strict=True)]
        )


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
