"""Characters on steps, slopes and platforms."""

from types import SimpleNamespace

import pytest

from engine import (
    App,
    Character,
    Collider,
    Mesh,
    RigidBody,
    Transform,
)
from support import close, place


def walker(app, velocity, start=(0, 1.02, 0)):
    app.world.spawn(Transform(scale=100), Mesh("plane"), Collider())
    hero = app.world.spawn(Transform(start), Mesh("capsule"), Character(velocity))
    return hero, app.world.get(hero, Character)


@pytest.mark.parametrize(("height", "climbs"), [(0.25, True), (0.7, False)])
def test_a_character_takes_low_steps_only(app, world, height, climbs):
    hero, character = walker(app, (3, 0, 0))
    world.spawn(Transform((12, height / 2, 0), scale=(20, height, 9)), Collider())
    app.step(120)
    x, y, _ = place(world, hero)
    if climbs:
        close(y, 1 + height, 0.02)
        assert x > 5
    else:
        close((x, y), (1.5, 1), 0.02)
    assert character.grounded


@pytest.mark.parametrize(("angle", "climbs"), [(0.4, True), (1.1, False)])
def test_a_character_takes_gentle_slopes_only(app, world, angle, climbs):
    hero, _ = walker(app, (3, 0, 0))
    world.spawn(Transform((2, 0, 0), {"roll": angle}, 40), Mesh("plane"), Collider())
    app.step(180)
    height = place(world, hero)[1]
    if climbs:
        assert height > 3
    else:
        assert height < 1.2


def test_a_character_walks_at_its_speed(app, world):
    hero, _ = walker(app, (3, 0, -1))
    app.step(300)
    close(place(world, hero), (15, 1, -5), 0.02)


@pytest.fixture(scope="module")
def descent():
    """A character walks down a raised ramp, and off its end."""
    with App() as app:
        hero, character = walker(app, (0, 0, 0), (0, 6.2, 0))
        app.world.spawn(Transform((0, 5, 0), {"roll": -0.4}, 10), Mesh("plane"), Collider())
        app.step(30)
        character.walk((3, 0, 0))
        grounded = []
        for _ in range(70):
            app.step()
            grounded.append(character.grounded)
        app.step(120)
        return SimpleNamespace(grounded_on_ramp=grounded, end=place(app.world, hero))


def test_a_character_keeps_its_feet_downhill(descent):
    assert all(descent.grounded_on_ramp)


def test_a_character_falls_off_an_edge(descent):
    close(descent.end[1], 1, 0.02)


def test_a_character_jumps_as_high_as_it_should(app, world):
    hero, character = walker(app, (0, 0, 0))
    heights = []
    app.step(10)

    @app.system
    def jump_once(world, dt):
        if world.tick < 20:
            character.jump(5)
        heights.append(place(world, hero)[1])

    app.step(80)
    close(max(heights), 1 + 25 / 19.62, 0.05)
    close(heights[-1], 1, 0.05)


@pytest.mark.parametrize("velocity", [(2, 0, 0), (0, 1, 0), (0, -1, 0), (1, 0.5, -1)])
def test_a_platform_carries_a_character(app, world, velocity):
    hero, character = walker(app, (0, 0, 0), (0, 6.52, 0))
    platform = world.spawn(Transform((0, 5, 0), scale=(3, 1, 3)), Collider(), RigidBody("kinematic"))
    app.step(10)
    world.get(platform, RigidBody).velocity = velocity
    for _ in range(12):
        app.step(10)
        close(place(world, hero) - place(world, platform), (0, 1.5, 0), 0.05)
        assert character.grounded


@pytest.mark.parametrize("velocity", [(0, 0, 0), (3, 0, -1), (0, 1, 0)])
def test_a_character_walks_at_its_speed_on_a_platform_without_slipping(app, world, velocity):
    hero, character = walker(app, (0, 0, 0), (0, 6.3, 0))
    platform = world.spawn(Transform((0, 5, 0), scale=(20, 0.5, 20)), Collider(), RigidBody("kinematic"))
    app.step(10)
    world.get(platform, RigidBody).velocity = velocity
    app.step(180)
    character.walk((0, 0, -5))
    app.step(60)
    close(place(world, hero) - place(world, platform), (0, 1.26, -5), 0.01)


def test_a_character_does_not_hang_on_a_ledge(app, world):
    hero, _ = walker(app, (0, 0, -3), (0, 3.7, 5.5))
    world.spawn(Transform((0, 2.9, 0), scale=(10, 0.5, 10)), Collider())
    app.step(120)
    close(place(world, hero)[1], 1, 0.02)


@pytest.fixture(scope="module")
def along_a_wall():
    """Where a character that walks slantwise into a wall ends up, and a crate that lay in its way."""
    with App() as app:
        world = app.world
        hero, _ = walker(app, (2, 0, -2))
        world.spawn(Transform((2, 2, 0), scale=(1, 4, 50)), Collider())
        crate = world.spawn(Transform((0.9, 0.5, -4)), Collider(), RigidBody(mass=0.2))
        app.step(180)
        return SimpleNamespace(hero=place(world, hero), crate=place(world, crate))


def test_a_character_slides_along_a_wall(along_a_wall):
    close(along_a_wall.hero[:2], (1, 1), 0.03)
    assert along_a_wall.hero[2] < -4.5


def test_a_character_pushes_a_crate(along_a_wall):
    assert along_a_wall.crate[2] < -5


def test_a_moving_wall_pushes_a_character(app, world):
    hero, _ = walker(app, (0, 0, 0))
    world.spawn(
        Transform((-2, 2, 0), scale=(1, 4, 9)), Collider(), RigidBody("kinematic", velocity=(2, 0, 0))
    )
    app.step(120)
    close(place(world, hero), (3, 1, 0), 0.08)
