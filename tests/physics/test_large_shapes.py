"""Snapshots share large still shapes, and that changes nothing in the game."""

import tracemalloc

import numpy as np
import pytest

from engine import App, Collider, RigidBody, Tiles, Transform, raycast


def rough_level():
    app = App(plugins=["physics", "tiles"])
    cells = [(x, (x * z) % 3 // 2, z, 0, 0) for x in range(-20, 20) for z in range(-20, 20)]
    level = app.world.spawn(Transform(), Tiles(1, ["cube"], cells), Collider())
    for i, shape in enumerate(["box", "sphere", "capsule", "box"]):
        app.world.spawn(Transform((2 * i, 2.5, 0.3)), Collider(shape), RigidBody(velocity=(i, 0, i)))
    return app, level


def play(app, level, ticks, after_tick):
    world = app.world
    checksums = []
    for _ in range(ticks):
        if world.tick == 30:
            world.spawn(Transform((0, 4, 3)), Collider("sphere"), RigidBody())
        if world.tick == 45:
            world.get(level, Tiles).place(0, 4, 9, 0)
        if world.tick == 55:
            world.despawn(max(entity for entity, _ in world.query(RigidBody)))
        after_tick(app)
        app.step()
        checksums.append(app.checksum())
    return checksums


@pytest.mark.parametrize("after_tick", [lambda app: app.snapshot(), lambda app: app.restore(app.snapshot())])
def test_snapshots_and_restores_change_no_bit(after_tick):
    assert play(*rough_level(), 120, after_tick) == play(*rough_level(), 120, lambda app: None)


def test_another_world_goes_on_alike_from_a_snapshot():
    app, level = rough_level()
    play(app, level, 25, lambda app: None)
    other, _ = rough_level()
    other.restore(app.snapshot())
    assert play(other, level, 40, lambda app: None) == play(app, level, 40, lambda app: None)


def test_a_ray_meets_the_level_after_a_restore():
    app, _ = rough_level()
    app.step(2)
    before = raycast(app.world, (-15, 9, -15), (0, -1, 0)).point
    app.restore(app.snapshot())
    assert np.array_equal(raycast(app.world, (-15, 9, -15), (0, -1, 0)).point, before)


def test_a_later_snapshot_holds_no_copy_of_the_triangles():
    app, _ = rough_level()
    app.step(2)
    sizes = []
    snapshots = []
    for _ in range(2):
        tracemalloc.start()
        snapshots.append(app.snapshot())
        sizes.append(tracemalloc.get_traced_memory()[0])
        tracemalloc.stop()
    assert sizes[1] < sizes[0] / 4


def test_a_loaded_game_goes_on_alike(tmp_path):
    app, level = rough_level()
    play(app, level, 25, lambda app: None)
    app.save_game(tmp_path / "rough.save")
    other, _ = rough_level()
    other.load_game(tmp_path / "rough.save")
    assert play(other, level, 40, lambda app: None) == play(app, level, 40, lambda app: None)
