"""Spawning, delayed events and sounds from an `each` system, compiled and not."""

import enum
from dataclasses import dataclass

import numpy as np
import pytest

from engine import (
    App,
    ColumnComponent,
    Commands,
    EngineError,
    Entity,
    Mesh,
    Orbit,
    Others,
    Random,
    Transform,
    Vec3,
)
from engine.plugin import on_add

both_ways = pytest.mark.parametrize("compiled", [True, False], ids=["compiled", "plain"])
few_and_many = pytest.mark.parametrize("count", [2, 40])


class Kind(enum.Enum):
    ARROW = 1
    STONE = 2


class Gun(ColumnComponent):
    number: int = 0
    holder: Entity | None = None


class Shot(ColumnComponent):
    source: Entity | None = None
    velocity: Vec3 = (0.0, 0.0, 0.0)
    damage: float = 1.0
    kind: Kind = Kind.ARROW
    is_hot: bool = False


class Hostile: ...


@dataclass
class Label:
    number: int


@dataclass
class Fired:
    number: int
    power: float = 0.0


def spawn_guns(world, count):
    positions = [(number, 1, 0) for number in range(count)]
    return world.spawn_many(count, Transform.many(position=positions), Gun.many(number=np.arange(count)))


def fire(entity: Entity, transform: Transform, gun: Gun, random: Random, commands: Commands):
    pose = Transform(transform.position, random.direction().tolist() + [2.0], scale=2)
    transform.position[1] = 50
    if gun.number % 2:
        shot = Shot(
            entity, (0, gun.number, 0), kind=Kind.STONE if gun.number % 3 else Kind.ARROW, is_hot=True
        )
        commands.spawn(pose, shot, Mesh("sphere", "gold"), Hostile)
    else:
        commands.spawn(Shot(entity, damage=gun.number), Label(gun.number), Hostile(), parent=entity)


@both_ways
@few_and_many
def test_spawns_get_their_values_and_ids_in_the_order_of_those_that_asked(app, world, compiled, count):
    guns = spawn_guns(world, count)
    app.each(fire, compiled=compiled)
    app.step()

    shots = world.query(Shot, Transform, having=[Hostile])
    assert [shot.source for _, (shot, _) in shots] == guns
    for number, (entity, (shot, transform)) in enumerate(shots):
        if number % 2:
            assert transform.position.tolist() == [number, 1, 0]
            assert transform.scale.tolist() == [2, 2, 2]
            assert np.linalg.norm(transform.rotation) == pytest.approx(1)
            assert (shot.velocity[1], shot.is_hot) == (number, True)
            assert shot.kind is (Kind.STONE if number % 3 else Kind.ARROW)
            assert world.get(entity, Mesh).model == "sphere"
            assert world.get(entity, Mesh).color == pytest.approx((1, 215 / 255, 0, 1))
            assert world.parent_of(entity) is None
        else:
            assert (shot.damage, world.get(entity, Label).number) == (number, number)
            assert world.world_matrix(entity)[3, :3].tolist() == [number, 50, 0]
            assert not world.has(entity, Mesh)


@few_and_many
def test_spawns_are_the_same_bits_compiled_or_not(count):
    checksums = set()
    for compiled in (True, False):
        app = App()
        spawn_guns(app.world, count)
        app.each(fire, compiled=compiled)
        app.step(2)
        checksums.add(app.checksum())
    assert len(checksums) == 1


@both_ways
@few_and_many
def test_a_component_can_be_passed_on_and_brings_those_that_it_needs(app, world, compiled, count):
    guns = spawn_guns(world, count)
    heard = []
    on_add(world, Orbit, lambda world, entities: heard.extend(entities.tolist()))

    @app.each(compiled=compiled, without=[Orbit])
    def split(gun: Gun, commands: Commands):
        commands.spawn(gun, Orbit(speed=gun.number + 1))
        gun.number = -1

    app.step()
    copies = world.query(Gun, Transform, Orbit)
    assert [gun.number for _, (gun, _, _) in copies] == list(range(count))
    assert heard == [guns[-1] + 1 + number for number in range(count)]


@both_ways
@few_and_many
def test_a_parent_that_does_not_exist_refuses_every_spawn(app, world, compiled, count):
    spawn_guns(world, count)

    @app.each(compiled=compiled)
    def orphan(gun: Gun, commands: Commands):
        commands.spawn(Shot(), parent=9999 if gun.number else None)

    with pytest.raises(EngineError, match=r"entity 9999 does not exist.*orphan"):
        app.step()
    assert world.count(Shot) == 0


@both_ways
def test_a_wrong_value_names_the_field_and_the_entity(app, world, compiled):
    spawn_guns(world, 40)

    @app.each(compiled=compiled)
    def paint(gun: Gun, commands: Commands):
        commands.spawn(Mesh(color=(gun.number / 30, 0, 0)))

    with pytest.raises(EngineError, match=r"from 0 to 1.*for entity 32"):
        app.step()


@both_ways
def test_an_event_can_wait(app, world, compiled):
    spawn_guns(world, 3)
    heard = []

    @app.each(compiled=compiled)
    def fuse(gun: Gun, tick: int, dt: float, commands: Commands):
        if tick == 0:
            commands.emit(Fired(gun.number, 2), after=gun.number * 2 * dt)
            commands.emit(Fired(-1, gun.number))

    @app.system
    def listen(world, dt):
        heard.extend(f"{world.tick} {each.number} {each.power}" for each in world.events(Fired))

    app.step(6)
    assert heard == ["0 0 2.0", "0 -1 0.0", "0 -1 1.0", "0 -1 2.0", "2 1 2.0", "4 2 2.0"]


@both_ways
@few_and_many
def test_the_last_component_that_is_added_to_an_entity_replaces_the_others_whole(app, compiled, count):
    def load(entity: Entity, gun: Gun, commands: Commands):
        commands.add(entity, Shot(is_hot=True, damage=9))
        if gun.number % 2:
            commands.add(entity, Shot(entity, (gun.number, 0, 0), kind=Kind.STONE))
        else:
            commands.add(entity, Shot(damage=gun.number))

    guns = spawn_guns(app.world, count)
    app.each(load, compiled=compiled)
    app.step(2)
    for number, gun in enumerate(guns):
        shot = app.world.get(gun, Shot)
        expected = (gun, number, 1, Kind.STONE) if number % 2 else (None, 0, number, Kind.ARROW)
        assert (shot.source, shot.velocity[0], shot.damage, shot.kind) == expected
        assert not shot.is_hot


def test_many_components_with_values_are_added_in_one_call(app):
    def load(entity: Entity, gun: Gun, commands: Commands):
        commands.add(entity, Shot(damage=gun.number))

    calls = []
    on_add(app.world, Shot, lambda world, entities: calls.append(len(entities)))
    spawn_guns(app.world, 40)
    app.each(load)
    app.step()
    assert calls == [40]


@dataclass
class Trace:
    at: Vec3
    more: tuple = ()


@both_ways
def test_a_command_keeps_its_vectors_as_they_were_when_it_was_given(app, world, compiled):
    (gun,) = spawn_guns(world, 1)

    @app.each(compiled=compiled)
    def trace(entity: Entity, transform: Transform, gun: Gun, commands: Commands):
        doubled = transform.position * 2
        commands.spawn(Trace(transform.position, (doubled,)))
        commands.add(entity, Trace(transform.position, (doubled,)))
        commands.emit(Trace(doubled / 2, (doubled,)))
        transform.position[1] = 50
        doubled[1] = 50

    app.step()
    traces = [world.get(gun, Trace), world.get(gun + 1, Trace), *world.events(Trace)]
    assert [(each.at[1], each.more[0][1]) for each in traces] == [(1, 2)] * 3


@both_ways
def test_an_entity_can_be_given_a_copy_of_anothers_component(app, world, compiled):
    shot = world.spawn(Shot(damage=7))
    (gun,) = spawn_guns(world, 1)

    @app.each(compiled=compiled)
    def load(entity: Entity, gun: Gun, shots: Others[Shot], commands: Commands):
        commands.add(entity, shots[shot])

    app.step()
    assert world.get(gun, Shot).damage == 7


@dataclass
class Templates:
    first: Label
    second: Label


def with_two_shots(gun: Gun, commands: Commands):
    commands.spawn(Shot(), Shot(damage=2))


def with_two_templates(gun: Gun, templates: Templates, commands: Commands):
    commands.spawn(templates.first, templates.second)


@both_ways
@few_and_many
@pytest.mark.parametrize(("rule", "name"), [(with_two_shots, "Shot"), (with_two_templates, "Label")])
def test_two_components_of_one_class_refuse_every_spawn(app, world, compiled, count, rule, name):
    world.add_resource(Templates(Label(1), Label(2)))
    spawn_guns(world, count)
    app.each(rule, compiled=compiled)
    with pytest.raises(EngineError, match=name):
        app.step()
    assert world.count() == count


@both_ways
def test_a_rotation_from_single_precision_numbers_is_normalised_in_double(app, world, compiled):
    (gun,) = spawn_guns(world, 1)
    singles = np.array([3, 4], np.float32)

    @app.each(compiled=compiled)
    def turn(gun: Gun, commands: Commands):
        commands.spawn(Transform(rotation=(singles[0], 0, 0, singles[1])))

    app.step()
    assert world.get(gun + 1, Transform).rotation.tolist() == pytest.approx([0.6, 0, 0, 0.8], abs=1e-15)
