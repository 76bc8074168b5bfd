"""Filters, bulk calls, enum columns, and worlds that grow and shrink."""

import enum
import pickle
from dataclasses import dataclass

import numpy as np
import pytest

from engine import ColumnComponent, EngineError, Entity, Mesh, Orbit, Transform, Vec3
from support import close, place, turn_y

pytestmark = pytest.mark.usefixtures("either_way_of_gathering")


class Mood(enum.Enum):
    CALM = "calm"
    ANGRY = "angry"
    ASLEEP = "asleep"


class Guard(ColumnComponent):
    mood: Mood = Mood.ANGRY
    row: int = 0


class Velocity(ColumnComponent):
    linear: Vec3 = (0.0, 0.0, 0.0)
    boost: float = 1.0


@dataclass
class Dead:
    causes: list


@pytest.fixture
def barracks(world):
    """A living guard, a dead one and a crate."""
    world.spawn(Transform(), Guard(), name="living")
    world.spawn(Transform(), Guard(), Dead([]), name="dead")
    world.spawn(Transform(), name="crate")
    return world


def test_a_query_filters_by_any_class(barracks):
    matches = barracks.query(Transform, having=[Guard], without=[Dead])
    assert [entity for entity, _ in matches] == [barracks.find("living")]


def test_a_block_filters_as_a_query_does(barracks):
    with barracks.columns(Transform, without=[Guard]) as (transforms,):
        assert transforms.entities.tolist() == [barracks.find("crate")]


def test_a_filter_may_be_one_class(barracks):
    assert [entity for entity, _ in barracks.query(Guard, having=Dead)] == [barracks.find("dead")]


def test_count_filters_as_a_query_does(barracks):
    assert barracks.count() == 3
    assert barracks.count(Guard) == 2
    assert barracks.count(Guard, without=[Dead]) == 1
    assert barracks.count(without=[Dead]) == 2


def test_a_filter_refuses_a_component_for_its_class(world):
    with pytest.raises(EngineError, match="component's class"):
        world.query(Transform, without=[Dead([])])


@pytest.fixture
def equipped(world):
    """An entity that had a Transform and one that had nothing, after one `add_many`."""
    bare = world.spawn()
    placed = world.spawn(Transform((1, 2, 3)))
    world.add_many([placed, bare], Dead([]), Mesh("cone"), Velocity.many(linear=[(1, 0, 0), (2, 0, 0)]))
    return [placed, bare]


def test_add_many_gives_each_its_own_value(world, equipped):
    close([world.get(entity, Velocity).linear[0] for entity in equipped], (1, 2))


def test_add_many_adds_a_required_component_only_where_it_is_missing(world, equipped):
    close([place(world, entity) for entity in equipped], [(1, 2, 3), (0, 0, 0)])


def test_add_many_copies_a_plain_component(world, equipped):
    placed, bare = equipped
    assert world.get(bare, Dead).causes is not world.get(placed, Dead).causes


def test_remove_many_passes_over_what_is_not_there(world, equipped):
    placed, bare = equipped
    world.remove_many([bare, placed, 99], Transform, Mesh, Guard)
    assert [type(component) for component in world.components(bare)] == [Dead, Velocity]


def test_a_refused_bulk_call_changes_nothing(app, world):
    ids = world.spawn_many(3, Mesh())
    gone = world.spawn()
    world.despawn(gone)
    before = app.checksum()
    for call, words in [
        (lambda: world.add_many([*ids, gone], Guard()), "entity 4 was despawned"),
        (lambda: world.add_many([*ids, ids[0]], Guard()), "entity 1 is in the list twice"),
        (lambda: world.add_many(ids, Guard(), Velocity.many(boost=[1, 2])), "one value, or 3"),
        (lambda: world.remove_many(ids, Transform), "remove the Mesh first"),
        (lambda: world.despawn_many(np.array([True, False, True])), r"entities\[mask\]"),
        (lambda: world.despawn_many(["sun"]), "list of entities"),
        (lambda: world.despawn_many(ids[0]), "list of entities"),
    ]:
        with pytest.raises(EngineError, match=words):
            call()
    assert app.checksum() == before


def test_despawn_many_waits_for_its_system_and_takes_descendants(app, world):
    parents = world.spawn_many(100, Transform())
    children = world.spawn_many(100, parent=parents)

    @app.system
    def cull(world, dt):
        with world.columns(Transform) as (transforms,):
            world.despawn_many(transforms.entities[:100:2])
        assert len(world) == 200

    app.step()
    assert world.entities() == parents[1::2] + children[1::2]


@pytest.mark.parametrize("scattered", [False, True])
def test_an_enum_column_is_read_compared_and_edited_in_place(app, world, scattered):
    ids = world.spawn_many(5, Guard.many(mood=[Mood.CALM, Mood.ANGRY, Mood.CALM, Mood.ANGRY, Mood.CALM]))
    world.despawn(ids.pop(1 if scattered else 4))
    with world.columns(Guard) as (guards,):
        guards.mood[guards.mood == Mood.CALM] = Mood.ASLEEP
        assert world.get(ids[0], Guard).mood is Mood.ASLEEP
        world.get(ids[0], Guard).mood = Mood.CALM
        assert guards.mood[0] is Mood.CALM
    if scattered:
        wanted = [Mood.CALM, Mood.ASLEEP, Mood.ANGRY, Mood.ASLEEP]
    else:
        wanted = [Mood.CALM, Mood.ANGRY, Mood.ASLEEP, Mood.ANGRY]
    app.save_game("a.save")
    with world.columns(Guard) as (guards,):
        guards.mood = Mood.ASLEEP
        assert set(guards.mood) == {Mood.ASLEEP}
    app.load_game("a.save")
    with pytest.raises(EngineError, match=r"Guard\.mood.*'calm'"), world.columns(Guard) as (guards,):
        guards.mood[1] = "calm"
    assert [guard.mood for _, (guard,) in world.query(Guard)] == wanted


@pytest.mark.parametrize("annotation", [None | Entity, Entity | None])
def test_an_optional_entity_is_the_same_however_it_is_spelt(app, world, annotation):
    column = type(
        "Chaser",
        (ColumnComponent,),
        {"__annotations__": {"prey": annotation}, "prey": None, "__module__": "m"},
    )
    plain = dataclass(type("Fan", (), {"__annotations__": {"idol": annotation}, "idol": None}))
    hero = world.spawn(name="hero")
    world.spawn(column(hero), plain(hero), name="orc")
    app.save_scene("s.toml")
    app.load_scene("s.toml", replace=True)
    assert world.get(world.find("orc"), plain).idol == world.find("hero") != hero
    with world.columns(column) as (chasers,):
        assert chasers.prey.tolist() == [world.find("hero")]
        assert chasers.prey.dtype == np.int64


@pytest.mark.parametrize("scattered", [False, True])
def test_a_view_taken_before_a_block_and_the_block_both_keep_their_edits(world, scattered):
    ids = world.spawn_many(4, Velocity())
    world.despawn(ids.pop(1 if scattered else 3))
    view = world.get(ids[0], Velocity).linear
    with world.columns(Velocity) as (velocities,):
        velocities.linear[:, 1] = 2
        velocities.boost *= -0.0
        view[0] = 5
    close([world.get(entity, Velocity).linear for entity in ids], [(5, 2, 0), (0, 2, 0), (0, 2, 0)])
    assert all(np.signbit(world.get(entity, Velocity).boost) for entity in ids)


def test_an_array_kept_from_a_block_is_not_written_by_the_next(world):
    ids = world.spawn_many(4, Velocity.many(boost=[1, 2, 3, 4]))
    world.despawn(ids[1])
    with world.columns(Velocity) as (velocities,):
        kept = velocities.boost
    with world.columns(Velocity) as (velocities,):
        velocities.boost[:] = 0
    assert kept.tolist() == [1, 3, 4]


def test_negative_zero_is_kept_however_it_is_set(world):
    entities = [
        *world.spawn_many(1, Velocity.many(boost=[-0.0])),
        *world.spawn_many(1, Velocity.many(boost=-0.0)),
        world.spawn(Velocity(boost=-0.0)),
        world.spawn(Velocity()),
    ]
    world.get(entities[-1], Velocity).boost = -0.0
    assert all(np.signbit(world.get(entity, Velocity).boost) for entity in entities)


def test_survivors_keep_their_handles_parents_and_motion_as_the_world_shrinks_and_grows(app, world):
    crowd = world.spawn_many(30_000, Transform(), Velocity(boost=2))
    sun = world.spawn(pose := Transform((5, 0, 0)), name="sun")
    moon = world.spawn(Transform((1, 0, 0)), orbit := Orbit(), parent=sun)
    comet = world.spawn(Transform((5, 0, 2)), Orbit(center=sun))
    last = world.get(crowd[-1], Velocity)
    app.step(10)
    world.despawn_many(crowd[:-1])
    app.step(10)
    for _ in range(20):
        newcomers = world.spawn_many(1000, Transform(), Velocity(), Orbit(0))
        app.step()
    orbit.speed = 0
    pose.position[1] = 7
    app.step()
    close(place(world, moon), np.array([1, 0, 0]) @ turn_y(40 / 60) + (5, 7, 0))
    close(place(world, comet), np.array([0, 0, 2]) @ turn_y(41 / 60) + (5, 7, 0))
    assert (last.boost, world.get(newcomers[-1], Velocity).boost, world.find("sun")) == (2, 1, sun)


def test_a_new_component_starts_from_its_defaults_in_a_used_slot(app, world):
    for count in (5, 3000):
        ids = world.spawn_many(count, Velocity.many(linear=(1, 1, 1), boost=9))
        with world.columns(Velocity) as (velocities,):
            world.remove_many(ids[:2], Velocity)
            velocities.boost += 1
        world.despawn(ids[2])
        world.add(ids[0], Velocity())
        app.step()
        world.add_many(ids[1:2], Velocity())
        for entity in (*ids[:2], world.spawn(Velocity())):
            assert repr(world.get(entity, Velocity)) == repr(Velocity())


def test_counting_among_all_entities_keeps_up(world):
    counts = []
    for change in (world.spawn, world.spawn, lambda: world.spawn(Dead([])), lambda: world.despawn(1)):
        change()
        counts.append((world.count(), world.count(without=[Dead])))
    assert counts == [(1, 1), (2, 2), (3, 2), (2, 1)]


def test_add_many_may_be_given_a_view_of_what_it_replaces(world):
    world.spawn_many(3, Transform((1, 2, 3)), Velocity((4, 5, 6)))
    with world.columns(Transform, Velocity) as (transforms, velocities):
        world.add_many(
            transforms.entities,
            Transform.many(position=velocities.linear),
            Velocity.many(linear=transforms.position),
        )
    close([place(world, 2), world.get(2, Velocity).linear], [(4, 5, 6), (1, 2, 3)])


@pytest.mark.parametrize("count", [10, 5000])
@pytest.mark.parametrize("bulk", [False, True])
def test_a_component_taken_and_given_back_in_a_block_is_still_in_it(app, world, count, bulk):
    world.spawn_many(count, Velocity())
    with world.columns(Velocity) as (velocities,):
        velocities.linear += 5
        if bulk:
            world.remove_many([1], Velocity)
            world.add_many([1], Velocity((7, 7, 7)))
        else:
            world.remove(1, Velocity)
            world.add(1, Velocity((7, 7, 7)))
        velocities.linear += 1
    app.step()
    new = world.spawn(Velocity())
    assert [world.get(entity, Velocity).linear[0] for entity in (1, 2, new)] == [8, 6, 0]


def test_a_bad_member_is_reported_when_the_block_ends_and_spoils_no_other_edit(world):
    ids = world.spawn_many(3000, Guard(), Velocity())
    world.despawn(2)
    with pytest.raises(EngineError, match="Mood"), world.columns(Guard, Velocity) as (guards, velocities):
        world.despawn_many(ids[10:])
        guards.mood[1] = "furious"
        world.add(1, Guard())
        velocities.linear += 1
    assert (world.get(3, Guard).mood, world.get(3, Velocity).linear[0]) == (Guard().mood, 1)


@pytest.mark.parametrize("bases", [(str, enum.Enum), (int, enum.Enum)])
def test_enums_that_are_also_texts_or_numbers(world, bases):
    class Phase(*bases):
        FIRST, SECOND = ("first", "second") if str in bases else (5, 6)

    class Unit(ColumnComponent):
        phase: Phase = Phase.FIRST

    world.spawn_many(2, Unit.many(phase=[Phase.FIRST, Phase.SECOND]))
    with world.columns(Unit) as (units,):
        assert (units.phase != Phase.FIRST).tolist() == [False, True]
        units.phase[units.phase == Phase.FIRST] = Phase.SECOND
    assert world.get(1, Unit).phase is Phase.SECOND
    with world.columns(Unit) as (units,):
        units.phase = np.where(units.entities == 2, Phase.FIRST.value, Phase.SECOND.value)
    assert world.get(2, Unit).phase is Phase.FIRST


def test_a_handle_can_be_pickled(world):
    copy = pickle.loads(pickle.dumps(world.get(world.spawn(Transform((1, 2, 3))), Transform)))
    close(copy.position, (1, 2, 3))
