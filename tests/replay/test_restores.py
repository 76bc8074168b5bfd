"""A restore changes only what differs, keeps the caches that still hold, and reaches all the others."""

import gc
import math
import tracemalloc
import weakref
from dataclasses import dataclass, field

import numpy as np
import pytest

from engine import App, ColumnComponent, Geometry, Mesh, Terrain, Transform, Vec3
from engine.kernels import members, rows_of, table_of
from engine.plugin import ChangeDetector


class Cargo(ColumnComponent):
    weight: float = 1.0
    drift: Vec3 = (0, 0, 0)
    is_wet: bool = False
    label: str = "crate"


@dataclass
class Purse:
    coins: int = 0
    home: tuple = (0, 0)
    items: list = field(default_factory=list)


@dataclass
class Score:
    points: float = 0


@dataclass(frozen=True)
class Badge:
    rank: int


@dataclass(eq=False)
class Holder:
    held: object


def test_members_stay_the_same_object_if_only_values_differ(app, world):
    crate = world.spawn(Transform(), Cargo(), Purse(), Badge(1))
    snapshot = app.snapshot()
    before = members(world, Cargo)
    world.get(crate, Cargo).weight = 5
    world.get(crate, Cargo).label = "barrel"
    world.get(crate, Purse).coins = 3
    app.step()
    app.restore(snapshot)
    assert members(world, Cargo) is before


def test_a_tables_version_rises_if_a_restore_changes_who_is_in_it(app, world):
    crate = world.spawn(Cargo())
    snapshot = app.snapshot()
    world.remove(crate, Cargo)
    app.step()
    version = table_of(world, Cargo).version
    app.restore(snapshot)
    assert table_of(world, Cargo).version > version


def test_a_detector_hears_of_just_the_values_and_poses_that_a_restore_changed(app, world):
    _, heavy, moved, teleported = (world.spawn(Transform(), Cargo()) for _ in range(4))
    rider = world.spawn(Transform(), parent=moved)
    detector = ChangeDetector(world)
    detector.watch(Cargo)
    detector.watch_poses()
    snapshot = app.snapshot()
    world.get(heavy, Cargo).weight = 9
    world.get(moved, Transform).position = (1, 2, 3)
    world.teleport(teleported)
    app.step(3)
    detector.changed_rows()
    assert not len(detector.changed_rows())

    app.restore(snapshot)
    expected = rows_of(world, np.array([heavy, moved, teleported, rider]))
    assert detector.changed_rows().tolist() == sorted(expected)


def test_a_restore_brings_back_the_sign_of_a_zero(app, world):
    entity = world.spawn(Transform(), Score(0.0))
    snapshot = app.snapshot()
    world.get(entity, Transform).position = (-0.0, 0, 0)
    world.get(entity, Score).points = -0.0
    later = app.snapshot()
    for saved, sign in ((snapshot, 1), (later, -1)):
        app.restore(saved)
        assert math.copysign(1, world.get(entity, Transform).position[0]) == sign
        assert math.copysign(1, world.get(entity, Score).points) == sign


@pytest.mark.parametrize("has_stepped", [False, True])
@pytest.mark.parametrize(
    "change",
    [
        lambda world: world.spawn(Cargo(), Badge(3)),
        lambda world: world.spawn(),
        lambda world: world.despawn(world.spawn(Cargo())),
        lambda world: world.despawn(2),
        lambda world: world.remove(2, Cargo),
        lambda world: world.remove(1, Badge),
        lambda world: world.add(3, Cargo()),
        lambda world: world.add(2, Badge(7)),
        lambda world: world.add(1, Badge(2)),
        lambda world: world.add(1, Cargo(weight=4)),
        lambda world: (world.remove(2, Cargo), world.add(3, Cargo())),
        lambda world: world.set_parent(2, 3),
        lambda world: world.spawn(name="other"),
    ],
)
def test_queries_follow_a_restore_that_undoes_a_change(app, world, change, has_stepped):
    def seen():
        app.step(0)
        return (
            repr(world.query(Cargo)),
            repr(world.query(Badge)),
            repr(world.query(Transform, without=Cargo)),
            members(world, Cargo).entities.tolist(),
            world.world_matrix(2).tolist(),
            world.find("first"),
            app.checksum(),
        )

    world.spawn(Transform(), Cargo(), Badge(1), name="first")
    world.spawn(Transform(), Cargo(weight=2))
    world.spawn(Transform((5, 0, 0)))
    app.step()
    before = repr(seen())
    snapshot = app.snapshot()
    change(world)
    if has_stepped:
        app.step(2)
        for cls in (Cargo, Badge):
            world.query(cls)
        world.query(Transform, without=Cargo)
    app.restore(snapshot)
    assert repr(seen()) == before
    newcomer = world.spawn(Cargo())
    assert members(world, Cargo).entities.tolist() == [1, 2, newcomer]


@pytest.mark.parametrize("count", [5, 1024, 2500])
@pytest.mark.parametrize("is_scattered", [False, True])
def test_each_of_a_run_of_snapshots_keeps_its_own_columns(app, world, count, is_scattered):
    entities = world.spawn_many(count, Cargo.many(weight=np.arange(count)))
    if is_scattered:
        world.despawn_many(entities[1:-1:3])
        app.step()
        world.spawn(Cargo())
    first, last = entities[0], entities[-1]
    changes = [
        lambda: setattr(world.get(last, Cargo), "drift", (1, 2, 3)),
        lambda: setattr(world.get(first, Cargo), "label", "barrel"),
        lambda: world.spawn(Cargo(is_wet=True)),
        lambda: world.despawn(world.entities()[-1]),
        lambda: world.despawn(last),
        lambda: setattr(world.get(first, Cargo), "is_wet", True),
    ]
    kept = [(app.snapshot(), app.checksum())]
    for change in changes:
        change()
        kept.append((app.snapshot(), app.checksum()))
    for snapshot, checksum in [*reversed(kept), *kept]:
        app.restore(snapshot)
        assert app.checksum() == checksum


def test_a_pooled_value_comes_back_after_another_has_taken_its_index(app, world):
    crate = world.spawn(Cargo(label="first"))
    snapshot = app.snapshot()
    for number in range(100):
        world.get(crate, Cargo).label = f"label {number}"
        app.step()
    app.restore(snapshot)
    assert world.get(crate, Cargo).label == "first"


def test_a_snapshot_follows_a_table_that_has_grown_or_been_packed(app, world):
    crate = world.spawn(Cargo())
    app.snapshot()
    world.despawn_many(world.spawn_many(5000, Cargo()))
    app.step(2)
    world.get(crate, Cargo).weight = 7
    snapshot = app.snapshot()
    world.get(crate, Cargo).weight = 8
    app.restore(snapshot)
    assert world.get(crate, Cargo).weight == 7


def test_a_snapshot_has_the_edits_of_an_open_columns_block(app, world):
    crates = world.spawn_many(4, Cargo())
    world.despawn(crates[1])
    app.snapshot()
    with world.columns(Cargo) as columns:
        columns[0].weight[:] = 6
        snapshot = app.snapshot()
    world.get(crates[2], Cargo).weight = 0
    app.restore(snapshot)
    assert world.get(crates[2], Cargo).weight == 6


def test_a_list_that_was_edited_in_place_is_not_taken_for_unchanged(app, world):
    purse = Purse(items=[(1, 2), ([],)])
    world.spawn(purse)
    first = app.snapshot()
    purse.items[1][0].append("key")
    second = app.snapshot()
    for snapshot, keys in ((first, []), (second, ["key"]), (first, [])):
        app.restore(snapshot)
        assert purse.items == [(1, 2), (keys,)]
        purse.items[1][0].append("stray")


def test_a_number_that_became_an_equal_one_of_another_type_has_changed(app, world):
    score = Score(1)
    world.add_resource(score)
    first = app.snapshot()
    score.points = True
    second = app.snapshot()
    for snapshot, cls in ((first, int), (second, bool)):
        app.restore(snapshot)
        assert type(score.points) is cls


def test_a_terrain_keeps_its_very_heights_through_a_restore(app, world):
    terrain = Terrain(np.zeros((200, 200)))
    world.spawn(terrain)
    heights = terrain.heights
    app.restore(app.snapshot())
    assert terrain.heights is heights


@pytest.mark.parametrize("side", [2, 200])
def test_a_terrains_old_heights_come_back_read_only(app, world, side):
    terrain = Terrain(np.zeros((side, side)))
    world.spawn(terrain)
    snapshot = app.snapshot()
    terrain.heights = np.ones((side, side))
    app.restore(snapshot)
    assert not terrain.heights.any()
    assert not terrain.heights.flags.writeable


def test_a_read_only_array_that_was_unlocked_and_edited_is_restored(app, world):
    array = np.zeros(3)
    array.flags.writeable = False
    holder = Holder(array)
    world.add_resource(holder)
    snapshot = app.snapshot()
    array.flags.writeable = True
    array[0] = 1
    array.flags.writeable = False
    app.restore(snapshot)
    assert holder.held.tolist() == [0, 0, 0]


def test_a_dropped_snapshot_keeps_no_model_alive(app, world):
    geometry = Geometry(np.eye(3), [[0, 1, 2]])
    entity = world.spawn(Mesh(geometry))
    assert app.snapshot().nbytes
    alive = weakref.ref(geometry)
    del geometry
    world.despawn(entity)
    app.step(2)
    gc.collect()
    assert alive() is None


@pytest.mark.parametrize(
    "fill",
    [
        lambda world: world.spawn_many(20_000, Cargo()),
        lambda world: [world.spawn(Score(number / 7)) for number in range(3000)],
        lambda world: [world.spawn(Purse(items=[number / 7, [number]])) for number in range(3000)],
        lambda world: world.add_resource(Holder({"grid": np.ones((400, 400))})),
        lambda world: world.add_resource(Holder(bytearray(1_000_000))),
    ],
)
def test_nbytes_is_about_what_a_snapshot_allocates(app, world, fill):
    fill(world)
    app.snapshot()
    tracemalloc.start()
    snapshot = app.snapshot()
    allocated, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    # It counts the numbers that it still shares with the world, which took no allocation.
    assert 0.9 * allocated < snapshot.nbytes < 2 * allocated


def test_nbytes_counts_a_shared_array_once_and_whatever_an_earlier_snapshot_holds_too(app, world):
    shared = np.ones(100_000)
    for _ in range(20):
        world.get(world.spawn(Holder(None)), Holder).held = shared
    first = app.snapshot()
    assert shared.nbytes < first.nbytes < 1.1 * shared.nbytes
    assert app.snapshot().nbytes == first.nbytes


def test_the_history_counts_the_models_that_only_it_keeps_alive():
    def ticks_kept(is_replaced):
        app = App()
        holder = Holder(Geometry(np.ones((30_000, 3)), [[0, 1, 2]]))
        app.world.add_resource(holder)
        app.keep_history(megabytes=2)
        for _ in range(20):
            if is_replaced:
                holder.held = Geometry(np.ones((30_000, 3)), [[0, 1, 2]])
            app.step()
        return len(app.history)

    assert ticks_kept(is_replaced=False) == 21
    assert ticks_kept(is_replaced=True) < 8


@pytest.mark.parametrize(
    "change",
    [
        lambda world: world.set_parent(2, 1),
        lambda world: world.set_parent(3, None),
        lambda world: world.despawn(2),
        lambda world: (world.despawn(2), world.spawn()),
        lambda world: world.spawn_many(2, Transform(), parent=2),
    ],
)
def test_a_snapshot_has_the_hierarchy_as_it_has_become_since_the_last(app, world, change):
    world.spawn_many(2, Transform())
    world.spawn(Transform(), parent=1)
    earlier = app.snapshot()
    change(world)
    expected = app.checksum()
    snapshot = app.snapshot()
    app.restore(earlier)
    app.restore(snapshot)
    assert app.checksum() == expected


def test_a_snapshot_moves_between_two_apps_whose_counts_agree():
    apps = [App(), App()]
    for app, parent in zip(apps, (1, 2), strict=True):
        app.world.spawn_many(2, Transform())
        app.world.spawn(Transform(), parent=parent)
    first, second = apps
    snapshot = first.snapshot()
    second.restore(snapshot)
    second.restore(second.snapshot())
    assert second.world.parent_of(3) == 1
    assert second.checksum() == first.checksum()
