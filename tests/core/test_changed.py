"""`world.changed`, and the detector behind it."""

import copy
import random

import numpy as np
import pytest

from engine import App, ColumnComponent, EngineError, Transform, Transient, Vec3
from engine.plugin import ChangeDetector


class Health(ColumnComponent):
    value: float = 10.0
    poisoned: bool = False
    title: str = "none"
    push: Vec3 = (0.0, 0.0, 0.0)


def listener(app, *fields, **options):
    """Adds a system that notes what has changed in each of its runs."""
    heard = []
    app.add_system(lambda world, dt: heard.append(world.changed(Health, *fields)), **options)
    return heard


@pytest.fixture
def units(world):
    return world.spawn_many(5, Health())


@pytest.fixture
def heard(app, units):
    heard = listener(app)
    app.step()
    return heard


def test_the_first_run_hears_of_all(heard, units):
    assert heard == [units]


def test_nothing_is_reported_without_an_edit(app, heard):
    app.step()
    assert heard[-1] == []


@pytest.mark.parametrize(
    ("field", "value"), [("value", 1.0), ("poisoned", True), ("title", "king"), ("push", (0, 1, 0))]
)
def test_an_edit_through_a_handle_is_reported_once(app, world, heard, units, field, value):
    setattr(world.get(units[2], Health), field, value)
    app.step(2)
    assert heard[1:] == [[units[2]], []]


def test_an_edit_through_columns_is_reported(app, world, heard, units):
    with world.columns(Health) as (health,):
        health.value[[3, 1]] = 0
    app.step()
    assert heard[-1] == [units[1], units[3]]


def test_an_edit_by_a_compiled_system_is_reported(app, world, heard, units):
    world.get(units[4], Health).poisoned = True

    @app.each(phase="input")
    def suffer(health: Health) -> None:
        if health.poisoned:
            health.value -= 1

    app.step(2)
    assert heard[1:] == [[units[4]], [units[4]]]


def test_an_edit_that_was_undone_is_no_change(app, world, heard, units):
    world.get(units[0], Health).value = 1
    world.get(units[0], Health).value = 10
    app.step()
    assert heard[-1] == []


def test_a_nan_is_reported_only_when_it_comes(app, world, heard, units):
    with world.columns(Health) as (health,):
        health.value[0] = np.nan
    app.step(2)
    assert heard[1:] == [[units[0]], []]


def test_a_gain_is_a_change_and_a_loss_is_none(app, world, heard, units):
    world.remove(units[0], Health)
    world.despawn(units[1])
    newcomer = world.spawn(Health())
    app.step()
    assert heard[-1] == [newcomer]


def test_losing_and_regaining_the_same_values_is_a_change(app, world, heard, units):
    world.add(units[0], world.remove(units[0], Health))
    app.step()
    assert heard[-1] == [units[0]]


def test_fields_narrow_what_counts(app, world, units):
    heard = listener(app, "title")
    app.step()
    world.get(units[0], Health).value = 1
    world.get(units[1], Health).title = "king"
    app.step()
    assert heard[-1] == [units[1]]


def test_a_skipped_system_hears_of_all_that_it_missed(app, world, units):
    heard = listener(app, when=lambda world: world.tick % 4 == 0)
    for unit in units[:4]:
        app.step()
        world.get(unit, Health).value = 0
    app.step()
    assert heard == [units, units[:4]]


def test_asking_twice_in_one_run_gives_the_same(app, units):
    answers = []
    app.add_system(lambda world, dt: answers.extend([world.changed(Health), world.changed(Health)]))
    app.step(2)
    assert answers == [units, units, [], []]


def test_outside_systems_it_counts_from_the_last_call(world, units):
    assert world.changed(Health) == units
    world.get(units[3], Health).value = 0
    assert world.changed(Health) == [units[3]]


@pytest.mark.parametrize(
    ("arguments", "words"), [((str,), "not a ColumnComponent"), ((Health, "valu"), "did you mean 'value'")]
)
def test_a_mistake_is_named(world, arguments, words):
    with pytest.raises(EngineError, match=words):
        world.changed(*arguments)


def test_a_save_keeps_what_a_system_has_yet_to_hear(app, world, heard, units):
    world.get(units[1], Health).title = "king"
    world.get(units[2], Health).value = 3
    newcomer = world.spawn(Health())
    app.save_game("game.save")
    with App() as other:
        other.world.register(Health)
        heard_there = listener(other)
        other.load_game("game.save")
        other.world.get(units[2], Health).value = 10
        other.step()
    assert heard_there == [[units[1], newcomer]]


def test_a_save_leaves_out_what_was_unheard_of_transient_entities(app, world, heard, units):
    world.add(units[0], Transient())
    world.get(units[0], Health).title = "ghost"
    world.get(units[1], Health).title = "king"
    world.spawn(Health(), Transient())
    app.save_game("game.save")
    app.load_game("game.save")
    app.step()
    assert heard[-1] == [units[1]]


def test_a_rewind_repeats_what_a_skipped_system_heard(app, world, units):
    def hurt(world, dt):
        world.get(units[world.tick % 5], Health).value -= 1

    app.add_system(hurt)
    heard = listener(app, when=lambda world: world.tick % 3 == 0)
    app.keep_history()
    app.step(7)
    app.rewind(2)
    heard.clear()
    app.step(2)
    assert heard == [[units[0], units[1], units[4]]]


@pytest.mark.parametrize("restores", [False, True])
def test_a_condition_that_asks_and_says_no_uses_up_no_change(app, world, units, restores):
    heard = listener(app, when=lambda world: len(world.changed(Health)) >= 2)
    app.step()
    for unit in units[:2]:
        world.get(unit, Health).value = 0
        app.step()
        if restores:
            app.restore(app.snapshot())
    app.step()
    assert heard == [units, units[:2]]


class Badge(ColumnComponent):
    text: str | None = None


@pytest.mark.parametrize(("text", "is_change"), [(None, True), ("king", False)])
def test_a_snapshot_keeps_an_old_text_that_no_entity_has_any_more(app, world, text, is_change):
    entity = world.spawn(Badge("king"))
    heard = []
    app.add_system(lambda world, dt: heard.append(world.changed(Badge)), when=lambda world: world.tick != 1)
    app.step()
    world.get(entity, Badge).text = None
    world.despawn_many(world.spawn_many(40, Badge.many(text=[str(number) for number in range(40)])))
    app.step()  # this prunes the pool of texts
    world.spawn(Badge("pawn"))
    app.restore(app.snapshot())
    world.get(entity, Badge).text = text
    app.step()
    assert (entity in heard[-1]) == is_change


def values_of(world):
    return {e: (h.value, h.poisoned, h.title, tuple(h.push)) for e, (h,) in world.query(Health)}


def edit_at_random(world, chance):
    living = world.entities()
    some = chance.sample(living, min(len(living), chance.choice([1, 3, 2000])))
    match chance.randrange(6):
        case 0:
            world.spawn_many(chance.choice([1, 40, 1500]), Health(title=f"born {chance.randrange(40)}"))
        case 1:
            world.despawn_many(some)
        case 2:
            world.spawn_many(chance.choice([1, 3000]), Transform())
        case 3:
            world.add_many(some, Health(title=f"title {chance.randrange(60)}"))
        case _:
            for entity in some[:20]:
                world.add(entity, Health(chance.randrange(2), chance.random() < 0.5))


@pytest.mark.parametrize("seed", range(3))
def test_it_agrees_with_comparing_every_value_through_churn_and_restores(app, world, seed):
    chance = random.Random(seed)
    heard = listener(app)
    last_seen = {}
    saved = app.snapshot(), {}
    for _ in range(40):
        edit_at_random(world, chance)
        if chance.random() < 0.15:
            saved = app.snapshot(), last_seen
        if chance.random() < 0.1:
            app.restore(saved[0])
            last_seen = copy.copy(saved[1])
        now = values_of(world)
        app.step()
        assert heard[-1] == [entity for entity in now if now[entity] != last_seen.get(entity)]
        last_seen = now


def test_each_detector_hears_of_a_move_and_of_the_children_that_it_carries(app, world):
    parent = world.spawn(Transform())
    world.spawn(Transform(), parent=parent)
    world.spawn(Transform())
    app.step(3)
    detectors = [ChangeDetector(world), ChangeDetector(world)]
    for detector in detectors:
        detector.watch_poses()
    assert [len(detector.changed_rows()) for detector in detectors] == [3, 3]
    world.get(parent, Transform).position[0] = 1
    assert [len(detector.changed_rows()) for detector in detectors] == [2, 2]
