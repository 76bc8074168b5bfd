import math

import numpy as np
import pytest

from engine import Controllable, Orbit, Transform
from support import close, place, turn_y


def test_an_orbit_is_in_its_parents_space_and_keeps_its_radius(app, world):
    sun = world.spawn(Transform((0, 5, 0), {"roll": math.pi / 2}))
    planet = world.spawn(Transform((2, 0, 0)), Orbit(speed=0.6, axis=(0, 3, 0)), parent=sun)
    app.step(6000)
    close(place(world, planet), (0, 5 + 2 * math.cos(60), -2 * math.sin(60)))
    close(world.get(planet, Transform).matrix[:3, :3], turn_y(60))


def test_a_moon_never_lags_a_planet_that_was_spawned_after_it(app, world):
    sun, moon = world.spawn(Transform(rotation={"pitch": 1})), world.spawn(Transform((11, 0, 0)))
    planet = world.spawn(Transform((10, 0, 0)), Orbit(1, center=sun))
    world.add(moon, Orbit(3, center=planet))
    app.add_system(lambda world, dt: world.get(sun, Transform).move((0, dt, 0), "world"))
    app.step(60)
    close(place(world, moon), (0, 1, 0) + np.array([10, 0, 0]) @ turn_y(1) + np.array([1, 0, 0]) @ turn_y(3))


def test_an_orbiter_holds_its_pose_when_its_centre_goes(app, world):
    centre = world.spawn(Transform((5, 0, 0)))
    moon = world.spawn(Transform((6, 0, 0)), Orbit(center=centre))
    app.step(10)
    before = world.world_matrix(moon)
    world.despawn(centre)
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
