"""The `rally` sample, driven by a script that has only the keys."""

from types import SimpleNamespace

import numpy as np
import pytest

from driver import keys_for
from engine import App, Joint, Mesh, Transform, Vehicle
from game.rally import game
from game.rally.cars import Driver
from game.rally.props import Crate
from game.rally.track import CRATES, GATE, bridge_at, pose_at
from support import close, place

GHOST_TICK = 601
"""The tick of a lap at which the ghost is compared with the car of the lap before."""


def drive(app, until):
    """Follow the road until the Driver meets a condition, and return it. The car must never get stuck."""
    world = app.world
    car = world.find("car")
    while not until(driver := world.get(car, Driver)):
        pose = world.get(car, Transform)
        keys = keys_for(world, driver.metres, pose.position, pose.forward, world.get(car, Vehicle).speed)
        for key, is_down in keys.items():
            if is_down:
                app.input.press(key)
            else:
                app.input.release(key)
        app.step()
        assert app.tick < 4000
        assert driver.stuck_for < 1
    return driver


def scattered_crates(world):
    crates = world.query(Crate, Transform)
    return sum(np.linalg.norm(pose.position - crate.home) > 1 for _, (crate, pose) in crates)


def widest_gate_angle(world):
    leaves = [joint.b for _, (joint,) in world.query(Joint) if joint.stiffness]
    return max(abs(world.get(leaf, Transform).yaw) for leaf in leaves)


@pytest.fixture(scope="module")
def lap():
    """What was seen along one lap, and the start of the next."""
    seen = SimpleNamespace()
    with App() as app:
        world = app.world
        game.setup(app)
        car = world.find("car")

        drive(app, lambda driver: driver.metres >= GATE + 3)
        seen.gate_angle = widest_gate_angle(world)
        drive(app, lambda driver: driver.ticks == GHOST_TICK)
        seen.car_position = place(world, car)
        drive(app, lambda driver: driver.metres >= CRATES + 30)
        seen.scattered = scattered_crates(world)
        drive(app, lambda driver: driver.metres >= bridge_at(world))
        seen.height_over_bridge = place(world, car)[1] - pose_at(world, bridge_at(world)).position[1]

        seen.seconds = drive(app, lambda driver: driver.times and driver.ticks == 60).times[0]
        seen.scattered_on_next_lap = scattered_crates(world)
        drive(app, lambda driver: driver.ticks == GHOST_TICK)
        seen.is_ghost_visible = world.get(world.find("ghost"), Mesh).visible
        seen.ghost_position = place(world, world.find("ghost"))
    return seen


@pytest.mark.long
def test_the_car_pushes_the_gate_open(lap):
    assert lap.gate_angle > 0.5


@pytest.mark.long
def test_the_car_scatters_the_crates_until_the_next_lap(lap):
    assert lap.scattered > 4
    assert lap.scattered_on_next_lap == 0


@pytest.mark.long
def test_the_bridge_carries_the_car(lap):
    assert -1 < lap.height_over_bridge < 1


@pytest.mark.long
def test_a_lap_takes_about_half_a_minute(lap):
    assert 25 < lap.seconds < 40


@pytest.mark.long
def test_a_ghost_drives_the_last_lap_again(lap):
    assert lap.is_ghost_visible
    close(lap.ghost_position, lap.car_position)


def test_a_short_cut_or_a_swim_puts_the_car_back(app, world):
    game.setup(app)
    world.teleport(world.find("car"), pose_at(world, 312).position + (0, 1, 0))
    app.step(150)
    assert world.get(world.find("car"), Driver).metres == pytest.approx(-6, abs=0.1)
    close(place(world, world.find("car")), pose_at(world, -6).position + (0, 0.6, 0), 0.3)
