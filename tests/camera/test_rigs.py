"""The rigs that move and aim a camera."""

import math
from itertools import product

import numpy as np
import pytest

from engine import (
    App,
    Boom,
    Camera,
    Follow,
    FreeLook,
    LookAt,
    Mesh,
    Orbit,
    Shake,
    Transform,
    Turntable,
    camera_view,
)
from support import close, place

SCREEN_CENTER = (640, 360)
CUBE_CENTER = (100, 0, 0)


@pytest.mark.parametrize("rate", [30, 60, 144])
def test_damping_halves_the_distance_in_one_half_life(rate):
    app = App(rate=rate)
    target = app.world.spawn(Transform())
    camera = app.world.spawn(Camera(), Follow(target, (0, 0, 5), half_life=0.5))
    app.step()
    app.world.get(target, Transform).position[0] = 8
    app.step(rate // 2)
    close(place(app.world, camera), (4, 0, 5))


@pytest.mark.parametrize("rate", [10, 60])
@pytest.mark.parametrize("rig", [Boom, Follow])
def test_a_steady_target_stays_still_on_screen_with_uneven_frames(rate, rig):
    app = App(rate=rate)
    target = app.world.spawn(Transform())
    app.world.spawn(Camera(), rig(target))
    app.add_system(lambda world, dt: world.get(target, Transform).move((7 * dt, 0, 0)))
    app.step(5 * rate)
    for seconds in np.random.default_rng(0).uniform(0.001, 0.05, 100):
        app.advance(seconds)
        drawn_position = app.world.drawn_matrix(target)[3, :3]
        close(camera_view(app.world).world_to_screen(drawn_position), SCREEN_CENTER, 1e-3)


def test_a_damped_camera_aims_after_smoothing(app, world):
    target = world.spawn(Transform())
    world.spawn(Camera(), Follow(target, half_life=0.5))
    app.add_system(lambda world, dt: world.get(target, Transform).move((7 * dt, 0, 0)))
    app.step(20)
    close(camera_view(world).world_to_screen(place(world, target)), SCREEN_CENTER, 1e-6)


def spawn_boom_and_follow(world):
    """A target at x = 10, and two cameras on it."""
    target = world.spawn(Transform((10, 0, 0)))
    boom = world.spawn(Boom(target, (0, 1, 0), 4, shoulder=0.5))
    follow = world.spawn(Follow(target, (0, 2, 6)))
    return target, boom, follow


def test_rigs_snap_before_the_first_tick(app, world):
    _, boom, follow = spawn_boom_and_follow(world)
    app.step(0)
    close(place(world, boom), (10.5, 1, 4))
    close(place(world, follow), (10, 2, 6))


def test_rigs_hold_still_when_their_target_goes(app, world):
    target, boom, follow = spawn_boom_and_follow(world)
    app.step(0)
    world.despawn(target)
    app.step(5)
    close(place(world, boom), (10.5, 1, 4))
    close(place(world, follow), (10, 2, 6))


def test_dragging_swings_a_boom(app, world):
    camera = world.spawn(Boom(world.spawn(Transform()), length=2, sensitivity=math.pi / 200))
    app.input.press("mouse left")
    app.input.move_mouse(100, 0)
    app.step()
    close(place(world, camera), (-2, 0, 0))


def test_a_boom_zooms_only_within_its_limits(app, world):
    camera = world.spawn(Boom(world.spawn(Transform()), zoom=(2, 10)))
    app.input.move_mouse(0, 0, wheel=30)
    app.step()
    close(place(world, camera), (0, 0, 2))


def test_no_roll_builds_up_under_a_target_that_circles_overhead(app, world):
    bird = world.spawn(Transform((0.5, 10, 0)), Orbit(math.tau))
    pose = Transform()
    world.spawn(pose, LookAt(bird))
    for _ in range(60):
        app.step()
        close(pose.right[1], 0)
        close(pose.forward * math.hypot(0.5, 10), place(world, bird))


def test_look_at_a_point_straight_below(app, world):
    pose = Transform((1, 5, 1))
    world.spawn(pose, LookAt(point=(1, 0, 1)))
    app.step()
    close([pose.forward, pose.right], [(0, -1, 0), (1, 0, 0)])


@pytest.mark.parametrize(
    ("limit", "forward"), [(1.0, (0, math.sin(1), -math.cos(1))), (None, (0, math.sin(3), -math.cos(3)))]
)
def test_free_look_stops_at_its_pitch_limit_or_loops_without_one(app, world, limit, forward):
    pose = Transform()
    world.spawn(pose, FreeLook(mouse="captured", sensitivity=0.01, pitch_limit=limit))
    for _ in range(3):
        app.input.move_mouse(0, -100)
        app.step()
    close(pose.forward, forward)


def test_free_look_rolls_only_when_asked(app, world):
    pose = Transform()
    world.spawn(pose, FreeLook(turn_speed=1, roll_axis="z"))
    app.input.press("z")
    app.step(30)
    close(pose.roll, 0.5)


def spawn_turntable(app):
    """A camera that has framed a cube, 40 m across, at CUBE_CENTER."""
    cube = app.world.spawn(Transform(CUBE_CENTER, scale=40), Mesh("cube"))
    camera = app.world.spawn(Camera(), Turntable(cube))
    app.step()
    return camera


def test_a_turntable_frames_its_target(app, world):
    spawn_turntable(app)
    view = camera_view(world)
    corners = np.add(CUBE_CENTER, list(product((-20, 20), repeat=3)))
    pixels = np.array([view.world_to_screen(corner) for corner in corners])
    assert (pixels > 0).all()
    assert (pixels < (1280, 720)).all()
    assert np.ptp(pixels[:, 1]) > 400


def test_the_wheel_zooms_a_turntable(app, world):
    camera = spawn_turntable(app)
    distance = math.dist(place(world, camera), CUBE_CENTER)
    app.input.move_mouse(0, 0, wheel=1)
    app.step()
    close(math.dist(place(world, camera), CUBE_CENTER), 0.88 * distance)


def test_a_turntable_pans_with_the_pointer(app, world):
    spawn_turntable(app)
    app.input.press("mouse right")
    app.input.move_mouse(50, 20)
    app.step()
    close(camera_view(world).world_to_screen(CUBE_CENTER), (690, 380), 1e-6)


def test_a_shake_moves_its_entity_a_little(app, world):
    pose = Transform((1, 2, 3))
    world.spawn(pose, Shake(1))
    app.step(3)
    assert 0 < math.dist(pose.position, (1, 2, 3)) < 0.09


def test_a_shake_dies_away_with_no_drift(app, world):
    pose = Transform((1, 2, 3))
    world.spawn(pose, Shake(1))
    app.step(203)
    assert pose.position.tolist() == [1, 2, 3]
    assert pose.rotation.tolist() == [0, 0, 0, 1]


def test_a_users_rig_stacks_under_look_at(app, world):
    pose = Transform()
    world.spawn(pose, LookAt())
    app.add_system(lambda world, dt: setattr(pose, "position", (5, 0, 0)), "camera")
    app.step()
    close(pose.forward, (-1, 0, 0))


@pytest.mark.parametrize(("roll", "wanted"), [(math.pi / 3, math.atan2(0.75**0.5, 1.5)), (3, 3)])
def test_a_levelled_chase_camera_banks_less_but_still_turns_over(app, world, roll, wanted):
    aircraft = world.spawn(Transform(rotation={"roll": roll}))
    pose = Transform()
    world.spawn(pose, Follow(aircraft, (0, 0, 5), level=4))
    app.step()
    close(pose.roll, wanted)
