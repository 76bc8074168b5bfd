"""Column components, `World.columns` and `World.spawn_many`."""

import weakref

import numpy as np
import pytest

from engine import Color, ColumnComponent, EngineError, Entity, Mesh, Transform, Vec3
from engine.ecs.base_world import column_table
from support import cases, close

pytestmark = pytest.mark.usefixtures("either_way_of_gathering")


class Velocity(ColumnComponent):
    linear: Vec3 = (0.0, 0.0, 0.0)


class Unit(ColumnComponent):
    health: int
    alive: bool = True
    team: str = "red"
    tint: Color = "white"
    enemy: Entity | None = None


def test_fields_of_every_kind_start_from_their_defaults(world):
    unit = world.get(world.spawn(Unit(5)), Unit)
    assert (unit.health, unit.alive, unit.team, unit.enemy) == (5, True, "red", None)


def test_fields_of_every_kind_hold_what_they_were_given(world):
    enemy = world.spawn(Unit(5))
    unit = world.get(world.spawn(Unit(7, False, "blue", "#ff0000", enemy)), Unit)
    assert (unit.health, unit.alive, unit.team, unit.enemy) == (7, False, "blue", enemy)
    close(unit.tint, (1, 0, 0, 1))


def test_handles_see_what_a_block_assigned(world):
    first = world.get(world.spawn(Unit(5)), Unit)
    second = world.get(world.spawn(Unit(7, team="blue")), Unit)
    with world.columns(Unit) as (units,):
        units.health -= 1
        units.team = ["green", "red"]
    assert (first.health, first.team, second.team) == (4, "green", "red")


@cases("arguments", missing=(), wrong_type=(1.5,))
def test_bad_arguments_are_refused(arguments):
    with pytest.raises(EngineError, match="Unit"):
        Unit(*arguments)


def test_a_handle_refuses_a_value_of_the_wrong_type(world):
    unit = world.get(world.spawn(Unit(5)), Unit)
    with pytest.raises(EngineError, match="Unit"):
        unit.team = 3


@pytest.mark.parametrize("scattered", [False, True])
def test_any_edit_in_a_block_reaches_the_right_entity(app, world, scattered):
    if scattered:
        for entity in world.spawn_many(8, Transform())[::2]:
            world.despawn(entity)
        app.step()
    points = np.arange(30.0).reshape(10, 3)
    ids = world.spawn_many(10, Transform.many(position=points), Velocity.many(linear=-points), Mesh("cube"))
    with world.columns(Transform, Velocity) as (transforms, velocities):
        assert transforms.entities.tolist() == ids
        transforms.position += velocities.linear * 0.5
        transforms.position[:, 1] = 7
        np.multiply(transforms.scale, 2, out=transforms.scale)
        velocities.linear = (1, 2, 3)
        world.get(ids[3], Transform).position[2] = 99
        assert transforms.position[3, 2] == 99
        assert world.world_matrix(ids[5])[3, 1] == 7
    points = points / 2
    points[:, 1] = 7
    points[3, 2] = 99
    close([world.get(e, Transform).position for e in ids], points)
    close([world.get(e, Transform).scale for e in ids], 2)
    close(world.get(ids[9], Velocity).linear, (1, 2, 3))


def test_spawning_never_disturbs_a_block_or_a_view(app, world):
    ids = world.spawn_many(3, Transform(), Velocity())

    @app.system
    def crowd(world, dt):
        view = world.get(ids[0], Velocity).linear
        with world.columns(Transform) as (transforms,):
            transforms.position[:, 0] = 1
            world.spawn_many(5000, Transform((9, 9, 9)))
            transforms.position[:, 1] = 2
            world.spawn_many(20_000, Transform((9, 9, 9)))
            close(world.get(ids[1], Transform).position, (1, 2, 0))
            assert len(transforms) == 3
        view[2] = 5

    app.step()
    close([world.get(e, Transform).position for e in ids], [(1, 2, 0)] * 3)
    close(world.get(ids[0], Velocity).linear, (0, 0, 5))


def test_spawn_many_takes_one_value_or_one_each(world):
    class Tag:
        def __init__(self):
            self.items = []

    parents = world.spawn_many(3)
    ids = world.spawn_many(
        3,
        Transform.many(scale=np.array([1, 2, 3]), position=(4, 5, 6)),
        Mesh.many(color=["red", "lime", "blue"]),
        Tag(),
        parent=parents,
    )
    close([world.get(e, Transform).scale for e in ids], [[1] * 3, [2] * 3, [3] * 3])
    close([world.get(e, Mesh).color[:3] for e in ids], np.eye(3))
    assert [world.parent_of(e) for e in ids] == parents
    assert world.get(ids[0], Tag).items is not world.get(ids[1], Tag).items


def test_spawn_many_may_make_none(world):
    assert world.spawn_many(0, Transform.many(position=np.zeros((0, 3)))) == []


def test_a_refused_spawn_many_changes_nothing(world):
    for bad in (np.zeros((4, 3)), np.zeros((5, 2)), "here"):
        with pytest.raises(EngineError, match=r"Transform.many\(position"):
            world.spawn_many(5, Velocity(), Transform.many(position=bad))
    assert len(world) == 0
    assert world.spawn() == 1


def test_a_block_may_have_no_entities(world):
    with world.columns(Transform, Velocity) as (transforms, velocities):
        transforms.position += velocities.linear
        assert transforms.position.shape == (0, 3)


def test_the_columns_of_a_block_that_has_ended_are_refused(world):
    with world.columns(Transform) as (transforms,):
        transforms.position += 1
    with pytest.raises(EngineError, match="block has ended"):
        transforms.position += 1


def test_a_plain_class_has_no_columns(world):
    with pytest.raises(EngineError, match="not a ColumnComponent"), world.columns(dict):
        pass


def scattered_velocities(world, count=4):
    """Entities whose slots have a gap, so that a block must gather them."""
    entities = world.spawn_many(count, Velocity())
    world.despawn(entities.pop(1))
    return entities


def keeps_an_original(world):
    """Whether a block pays for a second copy, in case a view writes to the column meanwhile."""
    with world.columns(Velocity) as (velocities,):
        velocities.linear += 1
        (copy,) = column_table(world, Velocity).gathered
        return copy.original is not None


@cases("count", first_array=4, enlarged_array=5000)
@pytest.mark.parametrize("holds_a_view", [False, True])
@pytest.mark.parametrize("either_way_of_gathering", ["as many"], indirect=True)
def test_a_block_keeps_an_original_only_while_a_view_is_held(world, count, holds_a_view):
    entities = scattered_velocities(world, count)
    views = [world.get(entities[0], Velocity).linear]
    if not holds_a_view:
        views.clear()
    assert keeps_an_original(world) == holds_a_view


@pytest.mark.parametrize("either_way_of_gathering", ["as many"], indirect=True)
def test_a_block_reuses_the_memory_of_the_last_one(world):
    scattered_velocities(world)
    buffers = []
    for _ in range(2):
        with world.columns(Velocity) as (velocities,):
            buffers.append(weakref.ref(velocities.linear.base))
    assert buffers[0]() is buffers[1]() is not None
