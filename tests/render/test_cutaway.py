"""Fading what stands between a camera and its target."""

import math

import numpy as np
import pytest

from engine import (
    App,
    Boom,
    Camera,
    Collider,
    Cutaway,
    EngineError,
    Material,
    Mesh,
    Sprite,
    Transform,
    switch_camera,
)
from support import UNLIT, cases, close, stage

MIDDLE = slice(92, 108), slice(92, 108)


def walled(wall=None, **lens):
    """An app whose camera is 5 m from a green cube, with a red wall halfway. It returns those three too."""
    app = stage(**lens)
    world = app.world
    hero = world.spawn(Mesh("cube", "lime", UNLIT))
    wall = world.spawn(Transform((0, 0, 2.5), scale=(20, 20, 0.1)), wall or Mesh("cube", "red", UNLIT))
    return app, world.find("camera"), hero, wall


def red_share(picture, part=MIDDLE):
    return picture[part][..., 0].mean() / 255


@cases("lens", perspective={}, orthographic={"height": 10})
@cases("wall", mesh=None, sprite=Sprite(color="red", alpha="mask"))
def test_a_wall_keeps_only_its_opacity_in_front_of_the_target(wall, lens):
    app, camera, hero, _ = walled(wall, **lens)
    app.world.add(camera, Cutaway(hero, opacity=0.25))
    close(red_share(app.screenshot(), (slice(96, 104), slice(96, 104))), 0.25, 0.01)


def test_the_rest_of_the_wall_is_whole():
    app, camera, hero, _ = walled()
    app.world.add(camera, Cutaway(hero, radius=1))
    assert red_share(app.screenshot(), (slice(None), slice(0, 48))) == 1


def test_a_wall_of_many_tiles_fades_with_no_more_draw_calls():
    app = stage()
    hero = app.world.spawn(Mesh("sphere", "lime", UNLIT))
    places = [(x / 2, y / 2, 2.5) for x in range(-5, 6) for y in range(-5, 6)]
    app.world.spawn_many(121, Transform.many(position=places, scale=0.5), Mesh("cube", "red", UNLIT))
    app.screenshot()
    calls = app.stats.draw_calls
    app.world.add(app.world.find("camera"), Cutaway(hero, opacity=0))
    assert (red_share(app.screenshot()), app.stats.draw_calls) == (0, calls)


def test_a_child_of_the_target_is_whole_for_as_long_as_it_is_one():
    app, camera, hero, wall = walled()
    app.world.despawn(wall)
    shield = app.world.spawn(Transform((0, 0, 2), scale=0.5), Mesh("cube", "red", UNLIT), parent=hero)
    app.world.add(camera, Cutaway(hero, opacity=0))
    assert red_share(app.screenshot()) == 1
    app.world.set_parent(shield, None)
    assert red_share(app.screenshot()) == 0


@cases("layers, share", listed=([0, 3], 0), not_listed=([0], 1))
def test_only_its_layers_fade(layers, share):
    app, camera, hero, _ = walled(Mesh("cube", "red", UNLIT, layer=3))
    app.world.add(camera, Cutaway(hero, opacity=0, layers=layers))
    assert red_share(app.screenshot()) == share


@cases("tilt", flat={}, uphill={"pitch": -0.4}, sideways={"roll": 0.4})
def test_the_floor_the_wall_behind_and_the_shadows_are_unchanged(tilt):
    app = stage("magenta", position=(0, 5.5, 5), rotation={"pitch": -math.pi / 4})
    world = app.world
    world.spawn(Transform(rotation=tilt, scale=30), Mesh("plane"))
    world.spawn(Transform((0, 0, -0.6), scale=(20, 20, 0.1)), Mesh("cube"))
    hero = world.spawn(Transform((0, 0.5, 0)), Mesh("sphere", "lime"))
    whole = app.screenshot()
    world.add(world.find("camera"), Cutaway(hero, opacity=0))
    close(app.screenshot(), whole, 1)


def test_a_faded_roof_still_casts_its_shadow():
    app = stage(position=(0, 9, 0), rotation={"pitch": -math.pi / 2})
    world = app.world
    hero = world.spawn(Mesh("cube", material=Material(roughness=1)))
    world.add(world.find("camera"), Cutaway(hero, opacity=0))
    in_the_sun = app.screenshot()[MIDDLE].mean()
    world.spawn(Transform((0, 2, 0), scale=(20, 0.1, 20)), Mesh("cube", "black", Material(roughness=1)))
    assert 40 < app.screenshot()[MIDDLE].mean() < in_the_sun - 20


def test_it_is_for_one_camera_of_a_split_screen():
    app, camera, hero, _ = walled(viewport=(0, 0, 0.5, 1))
    app.world.add(camera, Cutaway(hero, opacity=0))
    app.world.spawn(Transform((0, 0, 5)), Camera(viewport=(0.5, 0, 0.5, 1)))
    picture = app.screenshot()
    assert (picture[100, 50].tolist(), picture[100, 150].tolist()) == ([0, 255, 0], [255, 0, 0])


def test_a_capture_reports_what_shows_through():
    app, camera, hero, _ = walled()
    app.world.add(camera, Cutaway(hero))
    assert np.all(app.capture(camera, size=(200, 200), channels=("entity",))["entity"][MIDDLE] == hero)


def test_it_fades_in_with_a_blend_of_cameras():
    app, _, hero, _ = walled()
    other = app.world.spawn(Transform((0, 0, 5)), Camera(active=False), Cutaway(hero, opacity=0))
    switch_camera(app.world, other, seconds=1)
    app.step(30)
    close(red_share(app.screenshot()), 0.5, 0.07)


def test_nothing_fades_once_the_target_has_gone():
    app, camera, hero, _ = walled()
    app.world.add(camera, Cutaway(hero))
    app.screenshot()
    app.world.despawn(hero)
    assert red_share(app.screenshot()) == 1


def test_a_boom_with_no_clearance_keeps_its_distance_and_sees_through_a_collider():
    app, camera, hero, wall = walled()
    app.world.add(wall, Collider())
    app.world.add(camera, Boom(hero, length=5, clearance=0), Cutaway(hero, opacity=0))
    app.step(2)
    assert (app.world.get(camera, Transform).position[2], red_share(app.screenshot())) == (5, 0)


def test_a_scene_holds_it():
    app, camera, hero, _ = walled()
    app.world.add(camera, Cutaway(hero, opacity=0))
    app.save_scene("level.toml")
    again = App(size=(200, 200))
    again.load_scene("level.toml")
    assert red_share(again.screenshot()) == 0


def test_an_opacity_above_1_is_refused():
    with pytest.raises(EngineError, match="opacity is from 0 to 1"):
        Cutaway(1, opacity=2)
