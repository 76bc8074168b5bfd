"""Searches for neighbours, in compiled systems and on arrays, against brute force."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine import App, ColumnComponent, EngineError, Entity, Others, Transform, maths


class Eye(ColumnComponent):
    sight: float = 1.0
    count: int = 0
    total: int = 0
    nearest: Entity | None = None


def look(transform: Transform, eye: Eye, eyes: Others[Eye]):
    for other, _, _ in eyes.within(transform.position, eye.sight):
        eye.count += 1
        eye.total += other * other
    eye.nearest = eyes.nearest(transform.position, eye.sight)


@st.composite
def clouds(draw):
    """Some points, arranged in ways that are hard on a spatial index, and a radius for each."""
    random = np.random.default_rng(draw(st.integers(0, 99)))
    count = draw(st.sampled_from([1, 2, 8, 9, 65, 600, 1300]))
    points = random.uniform(-6, 6, (count, 3))
    changes = st.sampled_from(["lattice", "clump", "coincident", "stray", "flat", "far"])
    for change in draw(st.lists(changes, unique=True)):
        half = random.random(count) < 0.5
        match change:
            case "lattice":
                points = np.round(points)
            case "clump":
                points[half] *= 1e-5
            case "coincident":
                points[half] = 0
            case "stray":
                points[0] += 1e7
            case "flat":
                points[half, 1] = 0
            case "far":
                points += 1e6
    return points, random.choice([0, 1e-5, 1, math.sqrt(2), 3, 1e8, math.inf], count)


def squared_distances(points, targets):
    """These tell apart some distances whose roots round to the same number."""
    gaps = points[:, None] - targets[None]
    return gaps[..., 0] ** 2 + gaps[..., 1] ** 2 + gaps[..., 2] ** 2


@settings(max_examples=40)
@given(clouds())
def test_a_compiled_search_equals_brute_force(cloud):
    points, radii = cloud
    app = App()
    ids = np.array(app.world.spawn_many(len(points), Transform.many(position=points), Eye.many(sight=radii)))
    app.each(look)
    app.step()

    squares = squared_distances(points, points)
    is_near = np.sqrt(squares) <= radii[:, None]
    np.fill_diagonal(is_near, False)
    nearest_index = np.where(is_near, squares, np.inf).argmin(axis=1)
    nearest = np.where(is_near.any(axis=1), ids[nearest_index], 0)
    with app.world.columns(Eye) as (eyes,):
        assert eyes.count.tolist() == is_near.sum(axis=1).tolist()
        assert eyes.total.tolist() == (is_near @ ids**2).tolist()
        assert eyes.nearest.tolist() == nearest.tolist()


@settings(max_examples=40)
@given(clouds())
def test_pairs_within_equals_brute_force(cloud):
    points, radii = cloud
    is_near = np.sqrt(squared_distances(points, points)) <= radii[0]
    assert np.array_equal(maths.pairs_within(points, radii[0]), np.argwhere(np.triu(is_near, 1)))


@settings(max_examples=40)
@given(clouds())
def test_nearest_equals_brute_force(cloud):
    targets, radii = cloud
    points = np.round(targets[::-1] * 2) / 2
    squares = squared_distances(points, targets)
    has_one_in_reach = np.sqrt(squares.min(axis=1)) <= radii
    expected = np.where(has_one_in_reach, squares.argmin(axis=1), -1)
    assert np.array_equal(maths.nearest(points, targets, radii), expected)


def test_no_points_make_no_pairs():
    assert maths.pairs_within([], 1).shape == (0, 2)


def test_a_point_that_is_not_finite_is_near_nothing():
    assert maths.pairs_within([(0, 0), (np.nan, 0), (0, 1), (np.inf, 0)], math.inf).tolist() == [[0, 2]]


def test_with_no_targets_none_is_nearest():
    assert maths.nearest([(0, 0, 0)], [], 5).tolist() == [-1]


def test_a_single_point_gets_a_single_index():
    assert maths.nearest((0, 0, 0), [(3, 0, 0), (0, 2, 0)], 5) == 1


def test_a_huge_tie_goes_to_the_lowest_index():
    assert maths.nearest(np.zeros((200_000, 3)), np.zeros((200_000, 3)), 1).max() == 0


def test_points_of_the_wrong_shape_are_refused():
    with pytest.raises(EngineError, match=r"\(N, 3\)"):
        maths.pairs_within(np.zeros((3, 5)), 1)


def test_the_order_of_a_search_survives_a_restore_into_other_rows():
    def mix(transform: Transform, eye: Eye, eyes: Others[Eye]):
        for other, _, _ in eyes.within(transform.position, 3):
            eye.total = (eye.total * 31 + other) % 1_000_003

    played = App()
    fresh = App()
    for app in (played, fresh):
        app.each(mix)
    for _ in range(3):
        positions = np.round(played.world.random.uniform(0, 6, (200, 3)))
        entities = played.world.spawn_many(200, Transform.many(position=positions), Eye())
        played.world.despawn_many(entities[::3])
        played.step()
    fresh.restore(played.snapshot())
    played.step()
    fresh.step()
    assert played.checksum() == fresh.checksum()
