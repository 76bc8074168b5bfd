import math
from dataclasses import dataclass

import numpy as np
import pytest

from engine import (
    App,
    Bar,
    ColumnComponent,
    EngineError,
    Environment,
    Mesh,
    OnlyIn,
    Text,
    Transform,
    fade_to,
    tween,
)
from support import close, stage, write


@dataclass
class Ring:
    number: int = 0


class Stock(ColumnComponent):
    count: int = 0
    delay: float = 0.0


def rings(app):
    heard = []
    app.add_system(lambda world, dt: heard.extend((world.tick, e.number) for e in world.events(Ring)))
    return heard


def test_a_state_changes_when_the_tick_ends_with_its_hooks_and_entities(app, world):
    log = []
    app.on_enter("a", lambda world: world.spawn(Mesh(), parent=world.spawn(OnlyIn("a"), name="level")))
    app.on_exit("a", lambda world: log.append(("exit", world.state, len(world))))
    app.on_enter(
        "b", lambda world: (log.append(("enter", world.state, len(world))), world.spawn(name="level"))
    )
    app.add_system(lambda world, dt: setattr(world, "state", "b" if world.tick else "a"), when=["", "a"])
    app.add_system(lambda world, dt: log.append(world.state), "late")
    app.add_system(lambda world, dt: log.append("only b"), when="b")
    app.step()
    saved = app.snapshot()
    app.step(2)
    assert log == ["", "a", ("exit", "a", 2), ("enter", "b", 0), "only b", "b"]
    app.restore(saved)
    assert (world.state, len(world), len(log)) == ("a", 2, 6)


def test_states_that_enter_each_other_for_ever_are_named(app, world):
    app.on_enter("a", lambda world: setattr(world, "state", "b"))
    app.on_enter("b", lambda world: setattr(world, "state", "a"))
    world.state = "a"
    with pytest.raises(EngineError, match="keep entering"):
        app.step()


def test_timers_ring_in_order_and_can_be_cancelled():
    app = App(rate=30)
    heard, world = rings(app), app.world
    for number, after in ((1, 1.0), (2, 0.1), (3, 1.0), (4, 1e-9), (5, 9)):
        world.emit(Ring(number), after=after)
    app.step(40)
    world.cancel(Ring)
    app.step(300)
    assert heard == [(1, 4), (3, 2), (30, 1), (30, 3)]
    with pytest.raises(EngineError, match="after"):
        world.emit(Ring(), after=-1)


@pytest.mark.parametrize(
    ("ease", "quarter"),
    [
        ("linear", 0.25),
        ("in", 1 / 16),
        ("out", 7 / 16),
        ("in_out", 1 / 8),
        ("cubic_in", 1 / 64),
        ("sine_out", math.sin(math.pi / 8)),
        ("bounce_out", 7.5625 / 16),
        ("back_in", -0.0641366),
    ],
)
def test_easings(app, world, ease, quarter):
    door = world.spawn(Transform())
    tween(world, door, Transform, position=(0, 3, 0), seconds=1, ease=ease)
    app.step(15)
    close(world.get(door, Transform).position, (0, 3 * quarter, 0), 1e-6)
    app.step(45)
    assert world.get(door, Transform).position.tolist() == [0, 3, 0]


def test_any_numeric_field_of_any_component_or_resource(app, world):
    entity = world.spawn(Mesh(color="black"), Stock(), Bar(0.0), Text(color="red"))
    tween(world, entity, Transform, rotation={"yaw": 2.0}, scale=5, seconds=1)
    tween(world, entity, Mesh, color="white", seconds=1)
    tween(world, entity, Stock, {"delay": 8}, count=9, seconds=1)
    tween(world, entity, Bar, value=1, size=(0, 14), seconds=1)
    tween(world, entity, Text, color="blue", seconds=1)
    tween(world, None, Environment, exposure=5, seconds=1)
    app.step(15)
    pose, stock, bar = (world.get(entity, cls) for cls in (Transform, Stock, Bar))
    close(
        [pose.yaw, *pose.scale, stock.count, stock.delay, bar.value, *bar.size],
        [0.5, 2, 2, 2, 2, 2, 0.25, 150, 14],
    )
    close(
        [world.get(entity, Mesh).color, world.get(entity, Text).color],
        [(0.25, 0.25, 0.25, 1), (0.75, 0, 0.25, 1)],
    )
    assert world.resource(Environment).exposure == 2
    for bad, words in (
        ({"model": "sphere"}, "can't tween"),
        ({"colour": "red"}, "'color'"),
        ({"visible": 0}, "can't"),
    ):
        with pytest.raises(EngineError, match=words):
            tween(world, entity, Mesh, bad, seconds=1)


def test_delay_repeat_back_and_the_event_at_the_end(app, world):
    heard, (a, b, c) = rings(app), world.spawn_many(3, Stock())
    tween(world, [a, b], Stock, count=30, seconds=0.5, delay=0.5, repeat=1, back=True, then=Ring(1))
    tween(world, c, Stock, count=600, seconds=10, then=Ring(2))
    tween(world, c, Stock, count=0, seconds=1, delay=1)  # it takes over, from where the first has got to
    seen = []
    for _ in range(12):
        app.step(15)
        seen.append([world.get(each, Stock).count for each in (a, c)])
        world.despawn(b)
    assert np.transpose(seen).tolist() == [
        [0, 0, 15, 30, 15, 0, 15, 30, 15, 0, 0, 0],
        [15, 30, 45, 60, 45, 30, 15] + [0] * 5,
    ]
    assert heard == [(150, 1)]


def test_all_of_it_goes_through_a_file_and_a_rewind():
    def build():
        app = App()
        return app, rings(app)

    (app, heard), (other, also) = build(), build()
    app.keep_history()
    tween(
        app.world,
        app.world.spawn(Transform()),
        Transform,
        scale=3,
        seconds=1,
        ease="elastic_out",
        then=Ring(1),
    )
    app.world.emit(Ring(2), after=0.75)
    fade_to(app.world, "next", 1.2)
    app.step(20)
    app.save_game("a.save")
    other.load_game("a.save")
    for each in (app, other):
        each.step(50)
    wanted = app.checksum()
    assert heard == also == [(45, 2), (60, 1)] and other.checksum() == wanted and other.world.state == "next"
    app.rewind(45)
    assert app.world.state == ""
    app.step(45)
    assert app.checksum() == wanted


def test_a_fade_covers_the_change_of_state():
    app, seen = stage("white"), []
    fade_to(app.world, "two", 1.0, "black")
    for _ in range(4):
        app.step(15)
        seen.append((app.screenshot()[0, 0, 0], app.world.state == "two"))
    close(seen, [(127.5, 0), (0, 1), (127.5, 1), (255, 1)], 0.6)


def test_a_system_of_one_state_gets_no_stale_events_from_another(app, world):
    heard = []
    app.add_system(lambda world, dt: heard.extend(world.events(Ring)), when="playing")
    app.on_enter("playing", lambda world: world.emit(Ring(world.tick)))
    for state in ("playing", "title", "playing"):
        world.state = state
        app.step(5)
        world.emit(Ring(-1), after=2 / 60) if state == "playing" else None
    assert heard == [Ring(0), Ring(10)]


@pytest.mark.parametrize("way", ["scene", "resource"])
def test_a_tween_ends_when_its_resource_is_replaced(app, world, way):
    tween(world, None, Environment, exposure=0.1, seconds=1)
    app.step(10)
    if way == "scene":
        app.load_scene(write("next.toml", "format = 1"), replace=True)
    else:
        world.add_resource(Environment())
    app.step(60)
    assert world.resource(Environment).exposure == 1
