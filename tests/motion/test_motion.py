"""Orbit and Controllable."""

import math

import numpy as np
import pytest

from engine import App, Controllable, Orbit, Transform, maths
from support import cases, close, place, turn_y


@cases("bystanders", most_entities_orbit=0, few_entities_orbit=20_000)
def test_orbits_follow_the_plain_formula(bystanders):
    """Only where most entities orbit do the small steps take the fast path. Large ones never do."""
    count = 3000
    random = np.random.default_rng(0)
    positions = random.uniform(-9, 9, (count, 3))
    rotations = np.tile([0.0, 0.0, 0.0, 1.0], (count, 1))
    axes = random.normal(size=(count, 3))
    speeds = random.uniform(-1, 1, count) * random.choice([2, 200], count)
    with App() as app:
        app.world.spawn_many(bystanders, Transform())
        app.world.spawn_many(count, Transform.many(position=positions), Orbit.many(speed=speeds, axis=axes))
        step = maths.axis_angle(axes, speeds / 60)
        for _ in range(10):
            app.step()
            positions = maths.rotate(positions, step)
            rotations = maths.combine(rotations, step)
        with app.world.columns(Transform, having=[Orbit]) as (transforms,):
            close(transforms.position, positions, 1e-12)
            close(transforms.rotation, rotations, 1e-12)


def test_an_orbit_keeps_its_radius_in_its_parents_space(app, world):
    sun = world.spawn(Transform((0, 5, 0), {"roll": math.pi / 2}))
    planet = world.spawn(Transform((2, 0, 0)), Orbit(speed=0.6, axis=(0, 3, 0)), parent=sun)
    app.step(6000)
    close(place(world, planet), (0, 5 + 2 * math.cos(60), -2 * math.sin(60)))
    close(world.get(planet, Transform).matrix[:3, :3], turn_y(60))


def test_a_moon_never_lags_a_planet_that_was_spawned_after_it(app, world):
    sun = world.spawn(Transform(rotation={"pitch": 1}))
    moon = world.spawn(Transform((11, 0, 0)))
    planet = world.spawn(Transform((10, 0, 0)), Orbit(1, center=sun))
    world.add(moon, Orbit(3, center=planet))
    app.add_system(lambda world, dt: world.get(sun, Transform).move((0, dt, 0), "world"))
    app.step(60)
    planet_position = (0, 1, 0) + np.array([10, 0, 0]) @ turn_y(1)
    close(place(world, moon), planet_position + np.array([1, 0, 0]) @ turn_y(3))


def test_an_orbiter_holds_its_pose_when_its_center_goes(app, world):
    center = world.spawn(Transform((5, 0, 0)))
    moon = world.spawn(Transform((6, 0, 0)), Orbit(center=center))
    app.step(10)
    before = world.world_matrix(moon)
    world.despawn(center)
    app.step(2)
    world.spawn(Transform((9, 9, 9)))
    app.step(2)
    close(world.world_matrix(moon), before)


@pytest.mark.parametrize(("space", "up"), [("local", (1, 0, 0)), ("world", (0, 0, 1))])
def test_controllable_turns_about_local_or_world_axes(app, world, space, up):
    pose = Transform((1, 2, 3), {"yaw": math.pi / 2})
    world.spawn(pose, Controllable(turn_speed=math.pi / 2, space=space, pitch_axis="e"))
    app.input.press("e")
    app.step(60)
    close([pose.up, pose.position], [up, (1, 2, 3)])


def test_controllable_moves_before_it_turns(app, world):
    pose = Transform()
    world.spawn(pose, Controllable())
    app.input.press("w")
    app.input.press("a")
    app.step()
    close([*pose.position, pose.yaw], (0, 0, -0.1, 0.05))
