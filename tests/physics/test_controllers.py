import math

import numpy as np
import pytest

from engine import Character, Collider, FirstPerson, Mesh, RigidBody, ThirdPerson, Transform, camera_view
from support import close, place, write


@pytest.fixture
def floor(world):
    """It ends at z = -10."""
    return world.spawn(Transform((0, -0.5, 20)), Collider("box", (60, 1, 60)))


def arrive(app, cls=FirstPerson, at=(0, 0.02, 0), **fields):
    hero = app.world.spawn(Transform(at), cls(**fields))
    app.step(10)
    return hero, app.world.get(hero, Character)


def tap(app, key):
    app.input.press(key)
    app.step()
    app.input.release(key)


@pytest.mark.parametrize("cls", [FirstPerson, ThirdPerson])
@pytest.mark.parametrize(
    ("keys", "velocity"),
    [
        (["w"], (0, -4)),
        (["s", "d"], (8**0.5, 8**0.5)),
        (["a", "left shift"], (-6.8, 0)),
        (["w", "c"], (0, -1.8)),
        (["pad left stick up"], (0, -4)),
    ],
)
def test_walking_sprinting_and_creeping(app, world, floor, cls, keys, velocity):
    hero, _ = arrive(app, cls, speed=4)
    for key in keys:
        app.input.press(key)
    app.step(30)
    before = place(world, hero)
    app.step(30)
    close((place(world, hero) - before)[::2] * 2, velocity, 0.02)


def test_the_mouse_turns_the_body_and_tilts_the_eyes(app, world, floor):
    hero, _ = arrive(app, sensitivity=0.005)
    close(camera_view(world).position, (0, 1.66, 0), 0.02)
    app.input.move_mouse(200, -100)
    app.input.press("w")
    app.step(60)
    close(
        camera_view(world).matrix[:3, 2],
        np.multiply((-math.sin(1), -math.tan(0.5), math.cos(1)), math.cos(0.5)),
        1e-3,
    )
    x, y, z = place(world, hero)
    close((math.atan2(x, -z), y), (1, 0.01), 0.01)


def test_a_third_person_faces_its_way_while_the_camera_stays_behind(app, world, floor):
    hero = world.spawn(Transform((0, 1.02, 0)), Mesh("capsule"), ThirdPerson(height=2))
    app.input.press("d")
    app.step(60)
    close(world.get(hero, Transform).forward, (1, 0, 0), 0.01)
    close(place(world, hero)[1], 1.01, 0.01)
    close(
        camera_view(world).position - place(world, hero), (0, 0.7 + 5 * math.sin(0.3), 5 * math.cos(0.3)), 0.1
    )


def test_a_jump_reaches_its_height_once(app, world, floor):
    hero, _ = arrive(app, jump_height=1.5)
    tap(app, "space")
    tap(app, "w")
    tap(app, "space")
    close(max((app.step(), place(world, hero)[1])[1] for _ in range(90)), 1.51, 0.02)


@pytest.mark.parametrize(("late", "jumps"), [(5, True), (12, False)])
def test_a_late_jump_is_forgiven(app, world, floor, late, jumps):
    _, body = arrive(app, at=(0, 0.02, -8))
    app.input.press("w")
    while body.grounded:
        app.step()
    app.step(late)
    tap(app, "space")
    assert (body.velocity[1] > 4) == jumps


@pytest.mark.parametrize(("height", "jumps"), [(0.4, True), (1.5, False)])
def test_an_early_jump_is_forgiven(app, world, floor, height, jumps):
    hero, body = arrive(app, at=(0, 3, 0))
    while place(world, hero)[1] > height:
        app.step()
    tap(app, "space")
    app.step(20)
    assert body.grounded != jumps


def test_crouching_goes_under_a_beam_and_waits_for_room(app, world, floor):
    world.spawn(Transform((0, 1.8, -3)), Collider("box", (9, 1, 2)))
    hero, _ = arrive(app)
    app.input.press("w")
    app.step(60)
    close(place(world, hero)[2], -1.65, 0.05)
    app.input.press("c")
    app.step(30)
    app.input.release("c")
    app.step(15)
    assert world.get(hero, FirstPerson).crouching and camera_view(world).position[1] < 1.1
    app.step(70)
    assert place(world, hero)[2] < -5
    close(camera_view(world).position[1], 1.66, 0.02)


@pytest.mark.parametrize(("mass", "moves"), [(10, True), (500, False)])
def test_it_pushes_light_bodies_only(app, world, floor, mass, moves):
    crate = world.spawn(Transform((0, 0.5, -2)), Collider(), RigidBody(mass=mass))
    arrive(app)
    app.input.press("w")
    app.step(90)
    assert place(world, crate)[2] < -4 if moves else place(world, crate)[2] > -2.05


def test_stairs_at_full_speed_with_a_steady_eye(app, world, floor):
    for i in range(12):
        world.spawn(Transform((0, 0.09 + 0.18 * i, -6 - 0.3 * i)), Collider("box", (3, 0.18, 8)))
    hero, body = arrive(app, speed=3)
    app.input.press("w")
    eyes = [(app.step(), camera_view(world).position[1])[1] for _ in range(150)]
    close(place(world, hero), (0, 2.17, -7.3), 0.15)
    assert body.grounded and np.diff(eyes).min() > -0.001 and np.diff(eyes).max() < 0.18 / 2


def test_one_line_of_a_scene_for_each_player(app, world, floor):
    text = """
        [entities]
        one = { FirstPerson = {} }
        two = { Transform = { position = [3, 0, 0] }, ThirdPerson = { player = 1 } }
        """
    app.load_scene(write("two.toml", text))
    app.input.press("pad left stick up", player=1)
    app.step(60)
    assert abs(place(world, world.find("one"))[2]) < 0.01 and place(world, world.find("two"))[2] < -3
    before, cameras = app.checksum(), world.count(Transform)
    app.save_game("two.save")
    app.load_game("two.save")
    assert app.checksum() == before
    app.save_scene("again.toml")
    app.load_scene("again.toml", replace=True)
    app.step(30)
    assert world.count(Transform) == cameras
