import numpy as np
import pytest

from engine import Color, ColumnComponent, EngineError, Entity, Mesh, Transform, Vec3
from support import close


class Velocity(ColumnComponent):
    linear: Vec3 = (0.0, 0.0, 0.0)


class Unit(ColumnComponent):
    health: int
    alive: bool = True
    team: str = "red"
    tint: Color = "white"
    enemy: Entity | None = None


def test_every_kind_of_field(world):
    a = world.spawn(Unit(5))
    b = world.spawn(Unit(7, False, "blue", "#ff0000", a))
    first, second = world.get(a, Unit), world.get(b, Unit)
    assert (first.health, first.alive, first.team, first.enemy) == (5, True, "red", None)
    assert (second.health, second.alive, second.team, second.enemy) == (7, False, "blue", a)
    close(second.tint, (1, 0, 0, 1))
    with world.columns(Unit) as (units,):
        units.health -= 1
        units.team = ["green", "red"]
    assert (first.health, first.team, second.team) == (4, "green", "red")
    for bad in (lambda: Unit(), lambda: Unit(1.5), lambda: setattr(first, "team", 3)):
        with pytest.raises(EngineError, match="Unit"):
            bad()


@pytest.mark.parametrize("scattered", [False, True])
def test_rows_are_aligned_in_id_order_and_any_edit_sticks(app, world, scattered):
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
    points[:, 1], points[3, 2] = 7, 99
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
    assert world.spawn_many(0, Transform.many(position=np.zeros((0, 3)))) == []


def test_a_refused_spawn_many_changes_nothing(world):
    for bad in (np.zeros((4, 3)), np.zeros((5, 2)), "here"):
        with pytest.raises(EngineError, match=r"Transform.many\(position"):
            world.spawn_many(5, Velocity(), Transform.many(position=bad))
    assert len(world) == 0
    assert world.spawn() == 1


def test_columns_of_nothing_and_misuse(world):
    with world.columns(Transform, Velocity) as (transforms, velocities):
        transforms.position += velocities.linear
        assert transforms.position.shape == (0, 3)
    with pytest.raises(EngineError, match="block has ended"):
        transforms.position += 1
    with pytest.raises(EngineError, match="not a ColumnComponent"), world.columns(dict):
        pass
