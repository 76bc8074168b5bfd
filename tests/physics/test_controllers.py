"""FirstPerson and ThirdPerson."""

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
    """Spawn a player and let it land. Returns the entity and its Character."""
    hero = app.world.spawn(Transform(at), cls(**fields))
    app.step(10)
    return hero, app.world.get(hero, Character)


def tap(app, key):
    app.input.press(key)
    app.step()
    app.input.release(key)


def sample_each_tick(app, ticks, measure):
    samples = []
    for _ in range(ticks):
        app.step()
        samples.append(measure())
    return samples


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
def test_keys_choose_the_velocity(app, world, floor, cls, keys, velocity):
    hero, _ = arrive(app, cls, speed=4)
    for key in keys:
        app.input.press(key)
    app.step(30)
    before = place(world, hero)
    app.step(30)
    close((place(world, hero) - before)[::2] * 2, velocity, 0.02)


def test_the_eyes_are_a_little_below_the_top_of_the_head(app, world, floor):
    arrive(app)
    close(camera_view(world).position, (0, 1.66, 0), 0.02)


def look_right_and_up_then_walk(app):
    """It turns by 1 radian, and tilts by 0.5."""
    hero, _ = arrive(app, sensitivity=0.005)
    app.input.move_mouse(200, -100)
    app.input.press("w")
    app.step(60)
    return hero


def test_the_mouse_aims_the_eyes(app, world, floor):
    look_right_and_up_then_walk(app)
    backward = np.multiply((-math.sin(1), -math.tan(0.5), math.cos(1)), math.cos(0.5))
    close(camera_view(world).matrix[:3, 2], backward, 1e-3)


def test_the_mouse_turns_the_body_without_tilting_it(app, world, floor):
    hero = look_right_and_up_then_walk(app)
    x, y, z = place(world, hero)
    close(math.atan2(x, -z), 1, 0.01)
    close(y, 0.01, 0.01)


@pytest.fixture
def walking_right(app, world, floor):
    """A ThirdPerson, 2 m tall and with its origin at its middle, that has walked to the right."""
    hero = world.spawn(Transform((0, 1.02, 0)), Mesh("capsule"), ThirdPerson(height=2))
    app.input.press("d")
    app.step(60)
    return hero


def test_a_third_person_faces_the_way_that_it_walks(world, walking_right):
    close(world.get(walking_right, Transform).forward, (1, 0, 0), 0.01)


def test_a_player_stands_on_the_foot_of_its_mesh(world, walking_right):
    close(place(world, walking_right)[1], 1.01, 0.01)


def test_a_third_persons_camera_does_not_turn_with_it(world, walking_right):
    offset = camera_view(world).position - place(world, walking_right)
    close(offset, (0, 0.7 + 5 * math.sin(0.3), 5 * math.cos(0.3)), 0.1)


def test_a_jump_reaches_its_height_once(app, world, floor):
    hero, _ = arrive(app, jump_height=1.5)
    tap(app, "space")
    tap(app, "w")
    tap(app, "space")
    heights = sample_each_tick(app, 90, lambda: place(world, hero)[1])
    close(max(heights), 1.51, 0.02)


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


def walk_into_a_beam(app):
    app.world.spawn(Transform((0, 1.8, -3)), Collider("box", (9, 1, 2)))
    hero, _ = arrive(app)
    app.input.press("w")
    app.step(60)
    return hero


def creep_under_a_beam(app):
    """It lets go of the key while it is still underneath."""
    hero = walk_into_a_beam(app)
    app.input.press("c")
    app.step(30)
    app.input.release("c")
    app.step(15)
    return hero


def test_a_beam_stops_a_player_who_stands(app, world, floor):
    hero = walk_into_a_beam(app)
    close(place(world, hero)[2], -1.65, 0.05)


def test_a_player_stays_down_with_no_room_to_stand(app, world, floor):
    hero = creep_under_a_beam(app)
    assert world.get(hero, FirstPerson).crouching
    assert camera_view(world).position[1] < 1.1


def test_a_player_stands_up_once_there_is_room(app, world, floor):
    hero = creep_under_a_beam(app)
    app.step(70)
    assert place(world, hero)[2] < -5
    close(camera_view(world).position[1], 1.66, 0.02)


def walk_into_a_crate(app, mass):
    """The crate starts at z = -2. Returns where it ends."""
    crate = app.world.spawn(Transform((0, 0.5, -2)), Collider(), RigidBody(mass=mass))
    arrive(app)
    app.input.press("w")
    app.step(90)
    return place(app.world, crate)[2]


def test_it_pushes_a_light_body(app, floor):
    assert walk_into_a_crate(app, mass=10) < -4


def test_it_cannot_push_a_heavy_body(app, floor):
    assert walk_into_a_crate(app, mass=500) > -2.05


def test_stairs_at_full_speed_with_a_steady_eye(app, world, floor):
    riser = 0.18
    for i in range(12):
        world.spawn(Transform((0, riser / 2 + riser * i, -6 - 0.3 * i)), Collider("box", (3, riser, 8)))
    hero, body = arrive(app, speed=3)
    app.input.press("w")
    eye_rises = np.diff(sample_each_tick(app, 150, lambda: camera_view(world).position[1]))
    close(place(world, hero), (0, 2.17, -7.3), 0.15)
    assert body.grounded
    assert eye_rises.min() > -0.001
    assert eye_rises.max() < riser / 2


@pytest.fixture
def two_players(app, floor):
    """A scene with one line for each player, after the second has pushed the stick for a second."""
    text = """
        [entities]
        one = { FirstPerson = {} }
        two = { Transform = { position = [3, 0, 0] }, ThirdPerson = { player = 1 } }
        """
    app.load_scene(write("two.toml", text))
    app.input.press("pad left stick up", player=1)
    app.step(60)


def test_each_controller_obeys_only_its_own_player(world, two_players):
    assert abs(place(world, world.find("one"))[2]) < 0.01
    assert place(world, world.find("two"))[2] < -3


def test_players_go_through_a_save_unchanged(app, two_players):
    before = app.checksum()
    app.save_game("two.save")
    app.load_game("two.save")
    assert app.checksum() == before


def test_players_gain_no_cameras_from_a_saved_scene(app, world, two_players):
    before = world.count(Transform)
    app.save_scene("again.toml")
    app.load_scene("again.toml", replace=True)
    app.step(30)
    assert world.count(Transform) == before
