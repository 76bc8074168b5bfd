"""Agents keeping apart: in passing, at doors and links, and around a shared goal."""

import math
from types import SimpleNamespace

import numpy as np
import pytest
from walking import have_all_arrived, nearest_others, positions, ranks, run_until_arrived

from engine import Agent, App, NavigationLink, Transform, bake_navigation, maths
from support import cases, close
from town import box, floor, wall_with_door


@pytest.fixture
def head_on(app, world):
    """The track of two who have swapped places along X. The first went toward +X."""
    floor(world)
    bake_navigation(world)
    starts = np.array([(-5.0, 0, 0), (5, 0, 0)])
    world.spawn_many(2, Transform.many(position=starts), Agent.many(destination=-starts))
    return run_until_arrived(app, 240)


def test_two_who_meet_head_on_barely_touch(head_on):
    assert maths.distance(head_on[:, 0], head_on[:, 1]).min() > 0.76


def test_two_who_meet_head_on_keep_right(head_on):
    assert head_on[:, 0, 2].min() >= 0


@pytest.fixture(scope="module", params=["separate_goals", "shared_goals"])
def doorway(request):
    """Two hundred who have gone through a door of 2 m, half of them from each side."""
    with App() as app:
        floor(app.world, 60)
        wall_with_door(app.world, 2)
        bake_navigation(app.world)
        starts = np.vstack([ranks(100, -4), ranks(100, 4)])
        if request.param == "shared_goals":
            goals = np.sign(starts) * (-14.0, 0, 0)
            tolerance = 8  # which is the width of a huddle of 100
        else:
            goals = starts * (-1, 1, 1)
            tolerance = 2
        app.world.spawn_many(200, Transform.many(position=starts), Agent.many(destination=goals))
        return SimpleNamespace(track=run_until_arrived(app, 75 * 60), goals=goals, tolerance=tolerance)


def test_crowds_from_both_sides_get_through_a_door(doorway):
    assert maths.distance(doorway.track[-1], doorway.goals).max() < doorway.tolerance


def test_a_crowd_at_a_door_keeps_its_radius_from_the_wall(doorway):
    across = (abs(doorway.track[..., 0]) - 0.2).clip(0)
    along = (1 - abs(doorway.track[..., 2])).clip(0)
    assert np.hypot(across, along).min() > 0.398


def test_crowds_that_meet_at_a_door_seldom_overlap_by_half(doorway):
    gaps = [nearest_others(points) for points in doorway.track[::30]]
    assert np.percentile(gaps, 1) > 0.4


@cases("count", control=4, crush=60)
def test_agents_at_a_door_stay_out_of_each_other(app, world, count):
    """They are 0.8 m wide. A squeeze to half of that is let pass."""
    floor(world)
    for side in (-1, 1):
        box(world, (0, 1, side * 10.8), (1, 2, 20))
    bake_navigation(world)
    for index in range(count):
        rank, file = divmod(index, 8)
        world.spawn(Transform((-5 - rank, 0, file - 4)), Agent(destination=(10 + rank, 0, file - 4)))
    least_gap = math.inf
    for _ in range(600):
        app.step()
        least_gap = min(least_gap, nearest_others(positions(world)).min())
    assert least_gap > 0.4


@pytest.fixture(scope="module")
def huddle():
    """150 with one goal, three seconds after the last has arrived, and a second after that."""
    with App() as app:
        floor(app.world)
        bake_navigation(app.world)
        app.world.spawn_many(150, Transform.many(position=ranks(150, -3)), Agent(destination=(10, 0, 0)))
        run_until_arrived(app, 1200)
        app.step(180)
        settled = positions(app.world)
        all_arrived = have_all_arrived(app.world)
        app.step(60)
        return SimpleNamespace(settled=settled, all_arrived=all_arrived, later=positions(app.world))


def test_a_huddle_stands_still(huddle):
    close(huddle.later, huddle.settled, 1e-3)


def test_all_in_a_huddle_stay_arrived(huddle):
    assert huddle.all_arrived


def test_those_in_a_huddle_keep_apart(huddle):
    assert nearest_others(huddle.settled).min() > 0.7


def test_a_huddle_gathers_around_its_goal(huddle):
    assert maths.distance(huddle.settled, (10, 0, 0)).max() < 9


@cases(("count", "ticks", "least_gap"), a_few=(30, 240, 0.65), a_heap=(200, 400, 0.4))
def test_agents_that_are_spawned_on_one_point_spread_out(app, world, count, ticks, least_gap):
    floor(world)
    bake_navigation(world)
    world.spawn_many(count, Agent())
    app.step(ticks)
    assert nearest_others(positions(world)).min() > least_gap


def test_a_crowd_does_not_jam_at_the_start_of_a_link(app, world):
    for x in (-9, 9):
        box(world, (x, -0.5, 0), (15, 1, 15))
    world.spawn(Transform((-3, 0, 0)), NavigationLink((6, 0, 0), both_ways=False, arc=1.5))
    bake_navigation(world)
    starts = [(-14 + x, 0, z - 5) for x in range(8) for z in range(10)]
    world.spawn_many(80, Transform.many(position=starts), Agent(destination=(12, 0, 0)))
    app.step(1500)
    assert positions(world)[:, 0].min() > 0
