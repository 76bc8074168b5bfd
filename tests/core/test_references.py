"""An Entity field of a column component reads as None once its entity has gone."""

import copy
from pathlib import Path

import numpy as np
import pytest

from engine import (
    Collider,
    ColumnComponent,
    Entity,
    Joint,
    LookAt,
    Orbit,
    Others,
    RigidBody,
    Transform,
)
from support import close


class Hunter(ColumnComponent):
    prey: Entity | None = None
    seen: int = -1
    seen_by_all: int = -1


def look(hunter: Hunter, hunters: Others[Hunter]) -> None:
    hunter.seen = hunter.prey or 0
    hunter.seen_by_all = 0
    for _, _, other in hunters:
        if other.prey is not None:
            hunter.seen_by_all += other.prey


def glance(hunter: Hunter) -> None:
    hunter.seen = hunter.prey or 0


@pytest.fixture
def prey(world):
    return world.spawn(Transform(), name="prey")


@pytest.fixture
def hunter(world, prey):
    return world.get(world.spawn(Hunter(prey), name="hunter"), Hunter)


def test_a_handle_reads_none(world, hunter, prey):
    assert hunter.prey == prey
    world.despawn(prey)
    assert hunter.prey is None
    assert "prey=None" in repr(hunter)


def test_it_holds_until_the_system_that_despawns_it_returns(app, world, hunter, prey):
    seen = []
    app.add_system(lambda world, dt: (world.despawn(prey), seen.append(hunter.prey)))
    app.add_system(lambda world, dt: seen.append(hunter.prey), "late")
    app.step()
    assert seen == [prey, None]


def test_a_restore_brings_the_reference_back(app, world, hunter, prey):
    snapshot = app.snapshot()
    world.despawn(prey)
    app.step()
    app.restore(snapshot)
    assert hunter.prey == prey


def test_a_copy_reads_none_too(world, hunter, prey):
    world.despawn(prey)
    assert copy.copy(hunter).prey is None


def test_a_removed_component_reads_none_too(world, hunter, prey):
    world.despawn(prey)
    world.remove(world.find("hunter"), Hunter)
    assert hunter.prey is None


def test_it_reads_none_after_a_load(app, world, hunter, prey):
    world.despawn(prey)
    app.saves.save("slot")
    app.saves.load("slot")
    assert world.get(world.find("hunter"), Hunter).prey is None


@pytest.mark.parametrize("compiled", [True, False])
def test_a_system_reads_none_from_its_own_field_and_from_others(app, world, hunter, prey, compiled):
    survivor = world.spawn(Transform())
    second = world.get(world.spawn(Hunter(survivor)), Hunter)
    app.each(look, compiled=compiled)
    app.step()
    assert (hunter.seen, second.seen_by_all) == (prey, prey)
    world.despawn(prey)
    app.step()
    assert (hunter.seen, second.seen_by_all) == (0, 0)
    assert (second.seen, hunter.seen_by_all) == (survivor, survivor)


def test_compiled_code_knows_the_old_and_the_new_in_a_world_with_much_turnover(app, world):
    random = np.random.default_rng(1)
    app.each(glance)
    hunters = world.spawn_many(4000, Hunter())
    living = set(hunters)
    for _ in range(3):
        crowd = world.spawn_many(30_000, Transform())
        living.update(crowd)
        for share in (0.98, 0.01):  # the second lot goes after the world has been compacted
            doomed = [entity for entity in sorted(living) if entity > hunters[-1] and random.random() < share]
            world.despawn_many(doomed)
            living.difference_update(doomed)
            targets = np.append(random.choice(sorted(living), 2000), random.integers(0, crowd[-1] + 99, 2000))
            world.add_many(hunters, Hunter.many(prey=targets))
            app.step()
            with world.columns(Hunter) as (columns,):
                assert columns.seen.tolist() == [each if each in living else 0 for each in targets.tolist()]


def test_its_array_has_zero(world, hunter, prey):
    survivor = world.spawn(Transform())
    world.spawn(Hunter(survivor))
    world.despawn(prey)
    with world.columns(Hunter) as (hunters,):
        assert hunters.prey.tolist() == [0, survivor]


def test_an_edit_to_such_an_array_sticks(world, hunter, prey):
    survivor = world.spawn(Transform())
    world.despawn(prey)
    with world.columns(Hunter) as (hunters,):
        hunters.prey[hunters.prey == 0] = survivor
        assert hunter.prey == survivor
    assert hunter.prey == survivor


def test_reading_its_array_changes_no_state(app, world, hunter, prey):
    world.despawn(prey)
    before = app.checksum()
    with world.columns(Hunter) as (hunters,):
        assert not hunters.prey.any()
    assert app.checksum() == before


# The built-ins, for which None means something else than a target that has gone.


@pytest.fixture
def watcher(app, world, prey):
    """It faced its target, which has gone. With no target, it would turn to the origin."""
    world.get(prey, Transform).position = (5, 0, -9)
    entity = world.spawn(Transform((5, 0, 0)), LookAt(prey), name="watcher")
    app.step()
    world.despawn(prey)
    return entity


def faces(world, entity):
    return world.get(entity, Transform).forward


def test_a_look_at_holds_still(app, world, watcher):
    app.step()
    assert world.get(watcher, LookAt).target is None
    close(faces(world, watcher), (0, 0, -1))


def test_a_copy_of_that_look_at_holds_still(app, world, watcher):
    twin = world.spawn(Transform((5, 0, 0)), world.get(watcher, LookAt))
    app.step()
    close(faces(world, twin), (0, 0, -1))


def clear_by_handle(world, entity):
    world.get(entity, LookAt).target = None


def clear_by_handle_in_a_block(world, entity):
    with world.columns(LookAt) as (looks,):
        assert not looks.target.any()
        clear_by_handle(world, entity)


def clear_by_columns(world, entity):
    with world.columns(LookAt) as (looks,):
        looks.target = None


@pytest.mark.parametrize("clear", [clear_by_handle, clear_by_handle_in_a_block, clear_by_columns])
def test_a_look_at_that_is_then_given_none_faces_its_point(app, world, watcher, clear):
    clear(world, watcher)
    app.step()
    close(faces(world, watcher), (-1, 0, 0))


def test_a_scene_keeps_the_look_at_still(app, world, watcher):
    world.get(watcher, Transform).look_at((5, 0, 9))
    app.save_scene("watch.toml")
    assert 'target = "#gone"' in Path("watch.toml").read_text()
    world.despawn(watcher)
    app.load_scene("watch.toml")
    app.step()
    close(faces(world, world.find("watcher")), (0, 0, 1))


def test_an_orbit_stops(app, world, prey):
    moon = world.spawn(Transform((3, 0, 0)), Orbit(center=prey))
    world.despawn(prey)
    app.step(5)
    close(world.get(moon, Transform).position, (3, 0, 0))


def test_a_joint_and_its_copy_do_not_take_hold_of_the_world(app, world):
    body = world.spawn(Transform(), Collider(), RigidBody())
    anchor = world.spawn(Transform((0, 3, 0)), Collider())
    joint = world.get(world.spawn(Joint("fixed", body, anchor)), Joint)
    app.step()
    world.despawn(anchor)
    world.spawn(joint)
    app.step(30)
    assert joint.b is None
    assert world.get(body, Transform).position[1] < -1
