"""How a Tiles is drawn and picked. It is compared with an entity for each piece."""

import math

import numpy as np
import pytest

from engine import (
    Camera,
    Cutaway,
    DirectionalLight,
    Mesh,
    PointLight,
    TilePiece,
    Tiles,
    Transform,
    load_model,
    pick,
    world_bounds,
)
from game import ASSETS
from support import UNLIT, calls_in_a_picture, stage

KIT = [ASSETS / "crypt/kit/floor.glb", ASSETS / "crypt/kit/wall.glb"]
ROOM = [(x, 0, z, 0, 90 * x) for x in range(-2, 3) for z in range(-2, 3)]
ROOM += [(0, 0, 0, 1, 0), (0, 0, 0, 1, 90), (1, 0, -1, 1, 30)]
SIZE = (160, 120)


def lit():
    app = stage(position=(0, 14, 12), rotation={"pitch": -0.85})
    app.world.spawn(Transform(rotation={"yaw": 2.5, "pitch": -0.7}), DirectionalLight(intensity=0.6))
    app.world.spawn(Transform((1, 2, 1)), PointLight(intensity=8, range=12, shadows=True))
    return app


def differs(app, other):
    return (abs(app.screenshot(SIZE).astype(int) - other.screenshot(SIZE)).max(axis=2) > 12).mean()


@pytest.mark.parametrize("scale", [(1, 1, 1), (-1, 0.8, 1.2)])
def test_it_looks_as_a_mesh_for_each_piece_does_with_its_shadows(scale):
    tiled = lit()
    by_hand = lit()
    parents = [app.world.spawn(Transform((1, 0, 0), {"yaw": 0.4}, scale)) for app in (tiled, by_hand)]
    tiled.world.spawn(Tiles(4, KIT, ROOM), parent=parents[0])
    for x, y, z, piece, degrees in ROOM:
        pose = Transform((4 * x, 4 * y, 4 * z), {"yaw": math.radians(degrees)})
        by_hand.world.spawn(pose, Mesh(KIT[piece]), parent=parents[1])
    assert tiled.screenshot(SIZE).std() > 10
    assert differs(tiled, by_hand) < 0.001
    for app, parent in zip((tiled, by_hand), parents, strict=True):
        app.world.get(parent, Transform).position[0] -= 5
    assert differs(tiled, by_hand) < 0.001


def test_a_piece_may_cast_no_shadow():
    some = lit()
    some.world.spawn(Tiles(4, [KIT[0], TilePiece(KIT[1], shadows=False)], ROOM))
    none = lit()
    tiles = none.world.get(none.world.spawn(Tiles(4, KIT, ROOM)), Tiles)
    assert differs(some, none) > 0.01
    tiles.shadows = False
    assert differs(some, none) < 0.005


def test_an_edit_shows_in_the_next_picture_and_a_restore_takes_it_back():
    app = lit()
    level = app.world.spawn(Tiles(4, KIT, ROOM))
    before = app.screenshot(SIZE)
    snapshot = app.snapshot()
    app.world.get(level, Tiles).erase(0, 0, 0, piece=1)
    fresh = lit()
    fresh.world.spawn(Tiles(4, KIT, [row for row in ROOM if row[:4] != (0, 0, 0, 1)]))
    assert differs(app, fresh) == 0
    app.restore(snapshot)
    assert np.array_equal(app.screenshot(SIZE), before)


def test_only_the_cells_in_view_are_drawn_and_the_rest_cost_no_calls():
    calls = []
    for side in 20, 100:
        app = stage(position=(0, 8, 0), rotation={"pitch": -math.pi / 2})
        app.world.spawn(Tiles(1, ["cube"], [(x, 0, z, 0) for x in range(-side, side) for z in range(-9, 9)]))
        calls.append(calls_in_a_picture(app))
        app.screenshot()
        assert 25 < app.stats.drawn < 250
    assert calls[1] <= calls[0]


def test_a_camera_sees_and_picks_it_only_on_its_layers():
    app = stage()
    level = app.world.spawn(Tiles(1, ["cube"], [(0, 0, 0, 0), (0, 0, 2, 0)], layer=3))
    middle = np.divide(app.screenshot().shape[1::-1], 2)
    hit = pick(app.world, middle, meshes=True)
    assert (hit.entity, hit.point[2]) == (level, pytest.approx(2.5))
    app.world.get(app.world.find("camera"), Camera).layers = [0]
    assert pick(app.world, middle, meshes=True) is None
    assert not app.screenshot()[..., :3].any()


@pytest.mark.parametrize(("layer", "fades"), [(2, True), (0, False)])
def test_a_cutaway_goes_by_its_layer(layer, fades):
    app = stage()
    hero = app.world.spawn(Mesh("cube", "lime", UNLIT))
    app.world.spawn(Tiles(1, ["cube"], [(0, 0, 3, 0)], layer=layer))
    app.world.add(app.world.find("camera"), Cutaway(hero, opacity=0, layers=[2]))
    assert (app.screenshot()[100, 100, :3].tolist() == [0, 255, 0]) == fades


def test_its_bounds_take_in_every_piece(world):
    level = world.spawn(Transform((0, 1, 0)), Tiles(2, ["cube"], [(-1, 0, 0, 0), (3, 1, 2, 0)]))
    assert world_bounds(world, level).tolist() == [[-2.5, 0.5, -0.5], [6.5, 3.5, 4.5]]


def test_it_follows_a_model_that_is_edited(tmp_path):
    model = tmp_path / "slab.obj"
    model.write_text("v -1 -1 0\nv 1 -1 0\nv 0 1 0\nf 1 2 3\n")
    app = stage()
    level = app.world.spawn(Tiles(1, [model], [(0, 0, 0, 0)]))
    before = app.screenshot().any(axis=2).sum()
    model.write_text("v -0.5 -0.5 0\nv 0.5 -0.5 0\nv 0 0.5 0\nf 1 2 3\n")
    load_model(model)
    assert app.screenshot().any(axis=2).sum() == pytest.approx(before / 4, rel=0.1)
    assert world_bounds(app.world, level)[1, 0] == 0.5
