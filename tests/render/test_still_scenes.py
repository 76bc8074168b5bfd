"""A still scene keeps its list of draws, and any change to what is drawn renews it."""

import pytest

from engine import Mesh, Sprite, Transform
from engine.plugin import add_draws
from support import UNLIT, at, cases, stage

CENTER = (100, 100)
WHITE = [255, 255, 255]
BLACK = [0, 0, 0]
RED = [255, 0, 0]


def settle(app):
    for _ in range(3):
        app.advance(1 / 60)
        app.screenshot()


def shown(app):
    return at(app.screenshot(), CENTER).tolist()


@pytest.fixture
def scene():
    """An app that has drawn a white cube, with a second one out of sight, until nothing changes."""
    app = stage()
    cube = app.world.spawn(Mesh(material=UNLIT))
    app.world.spawn(Transform((50, 0, 0)), Mesh(material=UNLIT))
    settle(app)
    return app, cube


def test_a_steady_source_is_not_asked_again_while_nothing_changes(scene):
    app, _ = scene
    calls = []
    add_draws(app.world, calls.append, steady=True)
    app.screenshot()
    assert calls
    calls.clear()
    settle(app)
    assert calls == []


def tint_in_place(world, cube):
    world.get(cube, Mesh).color[1:3] = 0


@cases(
    "change, color",
    edit_through_a_view=(tint_in_place, RED),
    hide=(lambda world, cube: setattr(world.get(cube, Mesh), "visible", False), BLACK),
    remove=(lambda world, cube: world.remove(cube, Mesh), BLACK),
    despawn=(lambda world, cube: world.despawn(cube), BLACK),
)
def test_a_change_shows_in_the_next_picture(scene, change, color):
    app, cube = scene
    change(app.world, cube)
    assert shown(app) == color


def test_an_edit_to_the_first_sprite_shows(scene):
    app, _ = scene
    sprite = app.world.spawn(Transform((0, 0, 1)), Sprite(color="red", alpha="mask"))
    settle(app)
    app.world.get(sprite, Sprite).visible = False
    assert shown(app) == WHITE


def test_an_edit_that_is_undone_just_as_the_scene_stops_moving_shows(scene):
    app, cube = scene
    world = app.world
    mover = world.spawn(Transform((9, 0, 0)))
    settle(app)
    world.get(cube, Mesh).color = "red"
    world.get(mover, Transform).position[0] += 1
    app.step(2)
    assert shown(app) == RED
    world.get(cube, Mesh).color = "white"
    assert shown(app) == WHITE


def test_a_restore_shows(scene):
    app, cube = scene
    snapshot = app.snapshot()
    app.world.get(cube, Mesh).color = "red"
    settle(app)
    app.restore(snapshot)
    assert shown(app) == WHITE
