"""Splines, the questions asked of them, and what travels along them."""

import math
from pathlib import Path

import numpy as np
import pytest

from engine import (
    Collider,
    EngineError,
    FollowSpline,
    Orbit,
    RigidBody,
    Spline,
    Transform,
    spline_direction,
    spline_length,
    spline_nearest,
    spline_point,
    tween,
)
from support import close, place, write

LINE = [(0, 0, 0), (1, 0, 0), (10, 0, 0)]
CIRCLE = [(10 * math.cos(angle), 0, 10 * math.sin(angle)) for angle in np.arange(24) * math.tau / 24]


def uneven_points(seed):
    """Neighbours are from 10 cm to 100 m apart, and it never turns by more than about 140 degrees."""
    random = np.random.default_rng(seed)
    headings = random.uniform(-2.4, 2.4, 8).cumsum()
    steps = np.column_stack([np.cos(headings), random.uniform(-0.3, 0.3, 8), np.sin(headings)])
    return (steps * 10 ** random.uniform(-1, 2, (8, 1))).cumsum(axis=0)


@pytest.mark.parametrize("seed", range(4))
def test_it_passes_through_its_points_under_any_parent(world, seed):
    points = uneven_points(seed)
    parent = world.spawn(Transform((3, 4, 5), {"yaw": 1, "pitch": 0.3}, (2, 1, 0.5)))
    spline = world.spawn(Transform(rotation={"yaw": 0.5}), Spline(points, seed % 2 == 0), parent=parent)
    in_world = (np.column_stack([points, np.ones(8)]) @ world.world_matrix(spline))[:, :3]
    close(spline_point(world, spline, spline_nearest(world, spline, in_world)), in_world, 1e-5)


@pytest.mark.parametrize("seed", range(4))
def test_equal_metres_are_equal_steps_with_no_cusp(world, seed):
    spline = world.spawn(Transform(scale=(2, 1, 3)), Spline(uneven_points(seed)))
    metres, step = np.linspace(0, spline_length(world, spline), 60_000, retstep=True)
    steps = np.diff(spline_point(world, spline, metres), axis=0) / step
    close(np.linalg.norm(steps, axis=1), np.ones(len(steps)), 0.02)
    assert (steps[1:] * steps[:-1]).sum(axis=1).min() > 0.5


def test_uneven_points_on_a_line_are_not_overshot(world):
    spline = world.spawn(Spline([(0, 0, 0), (100, 0, 0), (100.1, 0, 0), (130, 0, 0)]))
    close(spline_length(world, spline), 130)


def test_a_level_stretch_does_not_dip_before_a_climb(world):
    spline = world.spawn(Spline([(0, 0, 0), (20, 0, -10), (40, 8, 0), (60, 8, 0)]))
    heights = spline_point(world, spline, np.arange(70))[:, 1]
    assert np.diff(heights).min() > -1e-9


def test_a_circle_has_its_length_and_its_tangents(world):
    spline = world.spawn(Transform(scale=2), Spline(CIRCLE, closed=True))
    close(spline_length(world, spline), 20 * math.tau, 0.02)
    close(spline_direction(world, spline, 5 * math.tau), (-1, 0, 0), 1e-3)


def test_an_open_spline_stops_at_its_ends_and_a_closed_one_goes_round(world):
    line = world.spawn(Spline(LINE))
    ring = world.spawn(Spline(CIRCLE, closed=True))
    close(spline_point(world, line, [-5, 50]), [LINE[0], LINE[-1]])
    close(spline_point(world, ring, 3 - spline_length(world, ring)), spline_point(world, ring, 3))


def test_the_nearest_place_may_be_counted_past_the_finish(world):
    ring = world.spawn(Spline(CIRCLE, closed=True))
    lap = spline_length(world, ring)
    outside = spline_point(world, ring, 2.0) * 1.2
    close(spline_nearest(world, ring, outside, between=(lap - 5, lap + 9)), lap + 2, 0.02)
    close(spline_nearest(world, ring, outside, between=(-9, -4)), -4)


@pytest.mark.parametrize("points", [[], [(1, 2, 3)], [(1, 2, 3)] * 3])
def test_too_few_points_have_no_length(world, points):
    spline = world.spawn(Spline(points, closed=True))
    assert spline_length(world, spline) == 0
    close(spline_point(world, spline, 4), points[0] if points else (0, 0, 0))


def test_it_follows_an_edit_and_a_restore(app, world):
    spline = world.spawn(Spline(LINE))
    before = app.snapshot()
    world.get(spline, Spline).points = [(0, 0, 0), (0, 0, 4)]
    close(spline_length(world, spline), 4)
    app.restore(before)
    close(spline_length(world, spline), 10)


@pytest.mark.parametrize(("at_end", "x", "speed"), [("loop", 2, 6), ("stop", 10, 6), ("reverse", 8, -6)])
def test_what_a_follower_does_at_the_end(app, world, at_end, x, speed):
    follower = world.spawn(FollowSpline(world.spawn(Spline(LINE)), 6, at_end=at_end))
    app.step(120)
    close(place(world, follower), (x, 0, 0))
    close(world.get(follower, Transform).forward, (speed / 6, 0, 0))


def test_a_follower_keeps_to_a_moving_spline_whatever_its_own_parent(app, world):
    spline = world.spawn(Transform((5, 0, 0), scale=2), Spline(CIRCLE, True), Orbit())
    parent = world.spawn(Transform((1, 2, 3), {"yaw": 2}, 3))
    follower = world.spawn(FollowSpline(spline, 4), parent=parent)
    app.step(30)
    close(place(world, follower), spline_point(world, spline, 2))


def test_an_offset_is_to_the_right_and_up(app, world):
    follower = world.spawn(FollowSpline(world.spawn(Spline(LINE)), 0, 3, offset=(2, 1, 0)))
    app.step()
    close(place(world, follower), (3, 1, 2))


def test_a_tween_may_move_a_follower(app, world):
    follower = world.spawn(FollowSpline(world.spawn(Spline(LINE)), speed=0))
    tween(world, follower, FollowSpline, distance=10, seconds=0.5)
    app.step(31)
    close(place(world, follower), (10, 0, 0))


def test_a_kinematic_follower_carries_its_load(app, world):
    rail = world.spawn(Spline([(20, 0, 0), (30, 0, 0)]))
    world.spawn(Collider("box", (4, 0.2, 4)), RigidBody("kinematic"), FollowSpline(rail, 1, facing="off"))
    crate = world.spawn(Transform((20, 0.6, 0)), Collider(), RigidBody())
    app.step(120)
    close(place(world, crate), (22, 0.6, 0), 0.15)


def test_a_follower_stays_when_its_spline_has_gone(app, world):
    spline = world.spawn(Spline(LINE))
    follower = world.spawn(FollowSpline(spline, 6))
    app.step(10)
    world.despawn(spline)
    app.step(10)
    close(place(world, follower), (1, 0, 0))


def test_a_follower_may_not_carry_its_own_spline(app, world):
    cart = world.spawn(Spline(LINE), name="cart")
    world.add(cart, FollowSpline(cart))
    with pytest.raises(EngineError, match=r"'cart'.* carries the Spline"):
        app.step()


def test_following_what_has_no_spline_is_an_error(app, world):
    world.spawn(FollowSpline(world.spawn(Transform(), name="rock")))
    with pytest.raises(EngineError, match=r"'rock'.* has no Spline"):
        app.step()


def test_a_saved_scene_leaves_out_a_followers_pose(app, world):
    text = "[entities.rail]\nSpline = {}\n[entities.cart]\n"
    text += 'FollowSpline = { spline = "rail", speed = 0, distance = 4 }\n'
    app.load_scene(write("level.toml", text))
    app.step()
    close(place(world, world.find("cart")), (0, 0, -4))
    app.save_scene("level.toml")
    assert "Transform" not in Path("level.toml").read_text()


@pytest.mark.parametrize(
    "line",
    [
        "Spline = { points = [[0, 0], [1, 0]] }",
        "Spline = { points = [0, 0, 0] }",
        "Spline = { points = [[0, nan, 0]] }",
        'Spline = { points = "0 0 0" }',
        "Road = { width = 0 }",
        'Road = { ground = "flat" }',
        "Road = { gaps = [[30, 20]] }",
        "Road = { gaps = [20, 30] }",
        "Road = { shoulder = -1 }",
        "Fence = { spacing = -2 }",
        'FollowSpline = { at_end = "bounce" }',
    ],
)
def test_a_mistake_is_refused_by_its_line(app, line):
    with pytest.raises(EngineError, match=r"level\.toml(:|, line )3"):
        app.load_scene(write("level.toml", f"format = 1\n[entities.road]\n{line}\n"))
