"""Searches equal brute force."""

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
    random, count = (
        np.random.default_rng(draw(st.integers(0, 99))),
        draw(st.sampled_from([1, 2, 8, 9, 65, 600, 1300])),
    )
    points = random.uniform(-6, 6, (count, 3))
    changes = st.sampled_from(["lattice", "clump", "coincident", "stray", "flat", "far"])
    for change in draw(st.lists(changes, unique=True)):
        some = random.random(count) < 0.5
        points[some] *= {"clump": 1e-5, "coincident": 0, "flat": (1, 0, 1)}.get(change, 1)
        points = np.round(points) if change == "lattice" else points + 1e6 * (change == "far")
        points[0] += 1e7 * (change == "stray")
    return points, random.choice([0, 1e-5, 1, math.sqrt(2), 3, 1e8, math.inf], count)


def squares(points, targets):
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
    apart = squares(points, points)
    near = (np.sqrt(apart) <= radii[:, None]) & ~np.eye(len(points), dtype=bool)
    with app.world.columns(Eye) as (eyes,):
        assert eyes.count.tolist() == near.sum(1).tolist()
        assert eyes.total.tolist() == (near @ ids**2).tolist()
        assert eyes.nearest.tolist() == (ids[np.where(near, apart, np.inf).argmin(1)] * near.any(1)).tolist()


@settings(max_examples=40)
@given(clouds())
def test_the_array_searches_equal_brute_force(cloud):
    points, radii = cloud
    assert np.array_equal(
        maths.pairs_within(points, radii[0]),
        np.argwhere(np.triu(np.sqrt(squares(points, points)) <= radii[0], 1)),
    )
    askers = np.round(points[::-1] * 2) / 2
    apart = squares(askers, points)
    assert np.array_equal(
        maths.nearest(askers, points, radii), np.where(np.sqrt(apart.min(1)) <= radii, apart.argmin(1), -1)
    )


def test_edges_of_the_array_searches():
    assert maths.pairs_within([], 1).shape == (0, 2)
    assert maths.pairs_within([(0, 0), (np.nan, 0), (0, 1), (np.inf, 0)], math.inf).tolist() == [[0, 2]]
    assert maths.nearest([(0, 0, 0)], [], 5).tolist() == [-1]
    assert maths.nearest((0, 0, 0), [(3, 0, 0), (0, 2, 0)], 5) == 1
    assert maths.nearest(np.zeros((200_000, 3)), np.zeros((200_000, 3)), 1).max() == 0
    with pytest.raises(EngineError, match=r"\(N, 3\)"):
        maths.pairs_within(np.zeros((3, 5)), 1)


def test_the_order_of_a_search_survives_a_restore_into_other_rows():
    def mix(transform: Transform, eye: Eye, eyes: Others[Eye]):
        for other, _, _ in eyes.within(transform.position, 3):
            eye.total = (eye.total * 31 + other) % 1_000_003

    played, fresh = App(), App()
    for app in (played, fresh):
        app.each(mix)
    for _ in range(3):
        places = np.round(played.world.random.uniform(0, 6, (200, 3)))
        played.world.despawn_many(played.world.spawn_many(200, Transform.many(position=places), Eye())[::3])
        played.step()
    fresh.restore(played.snapshot())
    played.step()
    fresh.step()
    assert played.checksum() == fresh.checksum()
