"""A Terrain that has been edited looks, and is met, as one that was made that way."""

import gc
import weakref

import numpy as np
import pytest

from engine import (
    App,
    Collider,
    DirectionalLight,
    Geometry,
    Mesh,
    RigidBody,
    Terrain,
    TerrainPaint,
    Texture,
    Transform,
    raycast,
    raycast_many,
)
from engine.features.terrain import chunks
from engine.kernels import row_of, table_of
from support import cases, close, place, stage

SAMPLES = (130, 201)
SIZE = (200, 129)
PICTURE = (96, 64)


def slopes():
    z, x = np.indices(SAMPLES)
    return (2 * np.sin(x / 30) * np.cos(z / 40)).astype(np.float32)


def landscape(heights, **fields):
    """An app that looks along a Terrain, so that it sees chunks of several levels."""
    app = stage("magenta", (-95, 25, 0), {"yaw": -np.pi / 2, "pitch": -0.5})
    app.world.spawn(Transform(rotation={"pitch": -0.5}), DirectionalLight())
    land = app.world.spawn(Terrain(heights, **({"size": SIZE} | fields)), Collider())
    return app, land


def assert_as_fresh(app, land):
    terrain = app.world.get(land, Terrain)
    fields = {name: getattr(terrain, name) for name in ("size", "height", "paints", "mask")}
    origins = np.random.default_rng(0).uniform((-90, 50, -60), (90, 50, 60), (200, 3))
    fresh, _ = landscape(terrain.heights, **fields)
    with fresh:
        assert np.array_equal(app.screenshot(PICTURE), fresh.screenshot(PICTURE))
        assert app.stats.draw_calls == fresh.stats.draw_calls
        hits, fresh_hits = (raycast_many(each.world, origins, (0.1, -1, 0)) for each in (app, fresh))
        assert np.array_equal(hits.distance, fresh_hits.distance)


def raised(heights, where, rise):
    heights = heights.copy()
    heights[where] += rise
    return heights


@cases(
    "where, rise",
    inside_a_chunk=(np.s_[70:74, 40:44], 3),
    at_a_corner_of_four_chunks=(np.s_[64, 32], 6),
    beside_an_edge=(np.s_[40:90, 33], 2),
    far_away=(np.s_[50:80, 150], 30),
    at_the_rim=(np.s_[:, -1], 20),
    everywhere=(np.s_[:], -4),
)
def test_new_heights_are_drawn_and_hit(where, rise):
    app, land = landscape(slopes())
    app.step()
    before = app.screenshot(PICTURE)
    terrain = app.world.get(land, Terrain)
    terrain.heights = raised(terrain.heights, where, rise)
    app.step()
    assert_as_fresh(app, land)
    assert not np.array_equal(app.screenshot(PICTURE), before)


@cases(
    "field, value",
    another_grid=("heights", np.eye(40)),
    size=("size", (150, 150)),
    height=("height", 3),
    paints=("paints", [TerrainPaint("red")]),
    mask=("mask", Texture(np.full((2, 2, 3), 255))),
)
def test_an_edit_to_any_other_field_is_drawn(field, value):
    app, land = landscape(slopes(), paints=[TerrainPaint("green"), TerrainPaint("blue", channel="red")])
    app.world.get(land, Terrain).mask = Texture(np.full((2, 2, 3), 0))
    app.screenshot(PICTURE)
    setattr(app.world.get(land, Terrain), field, value)
    app.step()
    assert_as_fresh(app, land)


def test_its_shadow_follows_it_and_goes_when_it_is_hidden():
    def roof_at(x):
        app = stage(position=(0, 4, 12), rotation={"pitch": -0.4})
        app.world.spawn(Transform(rotation={"pitch": -1.2}), DirectionalLight())
        app.world.spawn(Transform(scale=40), Mesh("plane"))
        return app, app.world.spawn(Transform((x, 5, 0)), Terrain(np.zeros((2, 2)), (4, 4)))

    app, roof = roof_at(-3)
    before = app.screenshot(PICTURE)
    app.world.teleport(roof, (3, 5, 0))
    moved = app.screenshot(PICTURE)
    app.world.get(roof, Terrain).visible = False
    assert np.array_equal(moved, roof_at(3)[0].screenshot(PICTURE))
    assert np.array_equal(app.screenshot(PICTURE), roof_at(500)[0].screenshot(PICTURE))
    assert not np.array_equal(moved, before)


def test_a_restore_takes_an_edit_out_of_the_picture():
    app, land = landscape(slopes())
    app.step()
    before = app.screenshot(PICTURE)
    moment = app.snapshot()
    app.world.get(land, Terrain).heights = raised(slopes(), np.s_[60:70, 120:130], 30)
    app.step()
    app.screenshot(PICTURE)
    app.restore(moment)
    assert np.array_equal(app.screenshot(PICTURE), before)


def test_a_loaded_terrain_is_drawn_and_can_be_edited():
    app, land = landscape(slopes())
    app.save_game("land")
    app.load_game("land")
    app.screenshot(PICTURE)
    app.world.get(land, Terrain).heights = raised(slopes(), np.s_[60:70, 40:50], 3)
    app.step()
    assert_as_fresh(app, land)


@pytest.fixture
def made_meshes(monkeypatch):
    """A weak reference to each mesh that is made for a chunk."""
    made = []

    def noted(*arrays):
        geometry = Geometry(*arrays)
        made.append(weakref.ref(geometry))
        return geometry

    monkeypatch.setattr(chunks, "Geometry", noted)
    return made


def test_an_edit_to_one_cell_makes_one_mesh(made_meshes):
    app, land = landscape(np.zeros(SAMPLES))
    app.world.get(land, Terrain).heights = raised(np.zeros(SAMPLES), np.s_[71, 21], 2)
    app.screenshot(PICTURE)
    assert len(made_meshes) > 10
    made_meshes.clear()
    terrain = app.world.get(land, Terrain)
    terrain.heights = raised(terrain.heights, np.s_[75, 25], 1)
    app.screenshot(PICTURE)
    assert len(made_meshes) == 1


def test_meshes_that_were_dropped_for_room_are_made_again(monkeypatch):
    monkeypatch.setattr(chunks, "_MAX_MESHES", 2)
    app, land = landscape(slopes())
    before = app.screenshot(PICTURE)
    for x in (-170, 0):
        app.world.teleport(land, (x, 0, 0))
        picture = app.screenshot(PICTURE)
    assert np.array_equal(picture, before)


def test_the_meshes_of_a_despawned_terrain_are_freed(made_meshes):
    app, land = landscape(slopes())
    app.screenshot(PICTURE)
    app.world.despawn(land)
    app.step()
    app.screenshot(PICTURE)
    gc.collect()
    assert not any(mesh() for mesh in made_meshes)


def box_on_flat_ground(app):
    """Far peaks and pits keep the ground's bounds the same through an edit."""
    heights = np.zeros((17, 17))
    heights[0, :2] = -5, 5
    land = app.world.spawn(Terrain(heights, (32, 32)), Collider())
    box = app.world.spawn(Transform((1.2, 0.5, 2.3)), Collider(), RigidBody())
    app.step(200)
    return app.world.get(land, Terrain), box


@pytest.mark.parametrize("rise", [-8, -0.004, 0.3, 8])
def test_a_sleeping_box_comes_to_rest_on_new_heights(app, world, rise):
    terrain, box = box_on_flat_ground(app)
    terrain.heights = raised(terrain.heights, np.s_[3:], rise)
    app.step(150)
    close(place(world, box)[1], 0.5 + rise, 1e-3)


def test_a_ray_meets_ground_that_has_just_risen_out_of_its_old_bounds(app, world):
    terrain, _ = box_on_flat_ground(app)
    terrain.heights = raised(terrain.heights, np.s_[3:6], 50)
    app.step(0)
    close(raycast(world, (0, 51, -8), (0, -1, 0), 2).point[1], 50, 1e-3)


def test_a_snapshot_from_just_after_an_edit_goes_on_alike(app):
    terrain, _ = box_on_flat_ground(app)
    terrain.heights = raised(terrain.heights, np.s_[3:], -0.01)
    moment = app.snapshot()
    app.step(20)
    checksum = app.checksum()
    app.restore(moment)
    app.step(20)
    assert app.checksum() == checksum


def test_an_edit_follows_a_change_of_scale(app, world):
    land = world.spawn(Terrain(np.zeros((5, 5))), Collider())
    app.step()
    for scale, height in ((1, 1), (3, 2), (3, 4)):
        world.get(land, Transform).scale = scale
        world.get(land, Terrain).heights = np.full((5, 5), height)
        app.step()
        close(raycast(world, (1, 99, 2), (0, -1, 0)).point[1], scale * height, 1e-3)


def reach_of(app, body):
    """How far physics takes a body to extend. It decides which fast bodies are swept against it."""
    table = table_of(app.world, RigidBody)
    return table["reach"][table.slot_of[row_of(app.world, body)]]


def moving_land(height):
    app = App()
    land = app.world.spawn(Terrain(height * np.eye(4), size=(4, 4)), Collider(), RigidBody("kinematic"))
    app.step()
    return app, land


def test_a_moving_terrain_is_measured_again_when_it_is_reshaped():
    app, land = moving_land(1)
    app.world.get(land, Terrain).heights = 30 * np.eye(4)
    app.step()
    assert reach_of(app, land) == reach_of(*moving_land(30))


def test_a_moving_terrain_is_measured_again_when_a_restore_reshapes_it():
    app, land = moving_land(1)
    snapshot = app.snapshot()
    app.world.get(land, Terrain).heights = 30 * np.eye(4)
    app.step()
    app.restore(snapshot)
    assert reach_of(app, land) == reach_of(*moving_land(1))
