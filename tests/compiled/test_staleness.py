"""An `each` system keeps what it can from tick to tick. None of that may go stale."""

import gc
import sys
from dataclasses import dataclass

import numpy as np
import pytest

from engine import ColumnComponent, EngineError, Entity, Others, Transform
from engine.plugin import remove_resource


class Walker(ColumnComponent):
    steps: float = 0.0
    label: str = ""
    badge: str = ""
    is_match: bool = False


class Watcher(ColumnComponent):
    nearest: Entity | None = None
    count: int = 0
    friend: Entity | None = None
    friends_x: float = 0.0


class Marker: ...


@dataclass
class Pace:
    speed: float = 1.0


def walk(walker: Walker, pace: Pace):
    walker.steps += pace.speed


def relabel(walker: Walker):
    walker.is_match = walker.label == "north" or walker.label == walker.badge
    if walker.steps > 0:
        walker.label = "moving"


def watch(transform: Transform, watcher: Watcher, markers: Others[Marker]):
    watcher.nearest = markers.nearest(transform.position)
    watcher.count = len(markers)


def follow(watcher: Watcher, markers: Others[Marker]):
    if watcher.friend in markers:
        watcher.friends_x = markers.position(watcher.friend)[0]


def count_calls(action):
    """How many Python functions it calls."""
    gc.collect()  # or a collection might come meanwhile, and call the finalizers of other tests' objects
    events = []
    sys.setprofile(lambda frame, event, argument: events.append(event))
    try:
        action()
    finally:
        sys.setprofile(None)
    return events.count("call")


@pytest.fixture
def walker(app, world):
    """An entity that has walked for three ticks."""
    world.add_resource(Pace())
    entity = world.spawn(Walker())
    app.each(walk)
    app.step(3)
    return entity


def test_a_system_with_few_entities_makes_few_calls(app, walker):
    with_system = count_calls(app.step)
    app.remove_system(walk)
    app.step()
    assert with_system - count_calls(app.step) <= 16


def test_a_system_with_no_entities_makes_no_calls(app, world, walker):
    world.despawn(walker)
    app.step(3)
    with_system = count_calls(app.step)
    app.remove_system(walk)
    app.step()
    assert with_system == count_calls(app.step)


def test_an_idle_system_runs_for_an_entity_that_was_spawned_earlier_in_the_tick(app, world, walker):
    world.despawn(walker)
    app.step(3)
    app.add_system(lambda world, dt: world.spawn(Walker(), name="late"), before=walk)
    app.step()
    assert world.get(world.find("late"), Walker).steps == 1


def test_an_idle_system_runs_again_after_a_restore(app, world, walker):
    saved = app.snapshot()
    world.despawn(walker)
    app.step(3)
    app.restore(saved)
    app.step()
    assert world.get(walker, Walker).steps == 4


def test_a_condition_is_asked_in_every_tick_even_with_no_entities(app, world):
    asked = []
    app.each(relabel, when=lambda world: asked.append(world.tick) or True)
    app.step(5)
    assert asked == [0, 1, 2, 3, 4]


def test_its_own_while_any_still_holds_after_it_has_had_no_entities(app, world):
    marker = world.spawn(Marker())
    world.add_resource(Pace())
    app.each(walk, while_any=[Marker])
    app.step(3)
    world.despawn(marker)
    entity = world.spawn(Walker())
    app.step(3)
    assert world.get(entity, Walker).steps == 0


def test_it_reads_the_resource_that_a_restore_brings_back(app, world, walker):
    saved = app.snapshot()
    world.resource(Pace).speed = 100.0
    app.step()
    app.restore(saved)
    app.step()
    world.resource(Pace).speed = 10.0
    app.step()
    assert world.get(walker, Walker).steps == 14


def test_it_notices_that_its_resource_has_gone(app, world, walker):
    remove_resource(world, Pace)
    with pytest.raises(EngineError, match="the world has no Pace"):
        app.step()


def test_it_sees_a_text_that_is_new_to_the_field(app, world):
    entity = world.spawn(Walker(label="south", badge="none"))
    app.each(relabel)
    app.step(2)
    world.get(entity, Walker).label = "north"
    app.step()
    assert world.get(entity, Walker).is_match


def test_it_sees_a_text_that_is_new_to_the_field_that_it_compares_with(app, world):
    entity = world.spawn(Walker(label="south", badge="none"))
    world.spawn(Walker(label="west", badge="east"))
    app.each(relabel)
    app.step(2)
    world.get(entity, Walker).label = "east"
    app.step()
    world.get(entity, Walker).badge = "east"
    app.step()
    assert world.get(entity, Walker).is_match


def test_it_assigns_a_text_that_no_entity_has_had_for_a_long_time(app, world):
    entity = world.spawn(Walker())
    app.each(relabel)
    for number in range(100):  # texts that are not in use are dropped, and their places taken
        world.get(entity, Walker).label = f"label {number}"
        app.step()
    world.get(entity, Walker).steps = 1.0
    app.step()
    assert world.get(entity, Walker).label == "moving"


@pytest.mark.parametrize("compiled", [True, False])
def test_others_follow_random_edits(app, world, compiled):
    """One system searches the markers, and one that doesn't shares their snapshot. They move in between."""
    random = np.random.default_rng(0)
    base = world.spawn(Transform((3, 0, 0)))
    eye = world.spawn(Transform(), Watcher())
    markers = [world.spawn(Transform(random.uniform(-9, 9, 3)), Marker()) for _ in range(12)]
    saved = app.snapshot()

    def position(entity):
        return world.get(entity, Transform).world_position

    def edit(world, dt):
        chosen = markers[random.integers(len(markers))]
        match random.integers(7):
            case 0:
                world.get(chosen, Transform).position[:] = random.uniform(-9, 9, 3)
            case 1:
                markers.append(world.spawn(Transform(random.uniform(-9, 9, 3)), Marker()))
            case 2 if len(markers) > 1:
                markers.remove(chosen)
                world.remove(chosen, Marker)
            case 3:
                world.set_parent(chosen, base)
            case 4:
                world.get(base, Transform).position[0] += 1
        world.get(eye, Watcher).friend = markers[random.integers(len(markers))]

    def check_watch(world, dt):
        nearest = min(markers, key=lambda marker: np.linalg.norm(position(marker)))
        assert (world.get(eye, Watcher).nearest, world.get(eye, Watcher).count) == (nearest, len(markers))

    app.add_system(edit)
    app.each(watch, compiled=compiled)
    app.add_system(check_watch)
    app.add_system(lambda world, dt: edit(world, dt))
    app.each(follow, compiled=compiled)
    for tick in range(150):
        if tick == 100:
            app.restore(saved)
            markers[:] = [entity for entity, _ in world.query(Marker)]
        app.step()
        watcher = world.get(eye, Watcher)
        assert watcher.friends_x == position(watcher.friend)[0]


def test_others_notice_a_transform_that_is_added_later(app, world):
    eye = world.spawn(Transform(), Watcher())
    marker = world.spawn(Marker())
    app.each(watch)
    app.step(2)
    assert world.get(eye, Watcher).nearest is None
    world.add(marker, Transform((1, 0, 0)))
    app.step()
    assert world.get(eye, Watcher).nearest == marker
