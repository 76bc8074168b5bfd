"""Tweens: their easings, the fields that they can move, their timing, and saving them."""

import math
from copy import copy
from dataclasses import dataclass

import pytest

from engine import App, Bar, ColumnComponent, EngineError, Environment, Mesh, Text, Transform, fade_to, tween
from support import cases, close, place, write


@dataclass
class Ring:
    number: int = 0


class Stock(ColumnComponent):
    count: int = 0
    delay: float = 0.0


def listen_for_rings(app):
    """Returns the list in which the tick and the number of each Ring will be noted."""
    heard = []
    app.add_system(lambda world, dt: heard.extend((world.tick, ring.number) for ring in world.events(Ring)))
    return heard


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


@cases(
    ("component", "goals", "after_a_quarter"),
    rotation=(Transform(), {"rotation": {"yaw": 2.0}}, {"yaw": 0.5}),
    one_number_for_a_scale=(Transform(), {"scale": 5}, {"scale": (2, 2, 2)}),
    color_in_a_column=(Mesh(color="black"), {"color": "white"}, {"color": (0.25, 0.25, 0.25, 1)}),
    color_in_an_object=(Text(color="red"), {"color": "blue"}, {"color": (0.75, 0, 0.25, 1)}),
    two_fields_of_an_object=(Bar(0.0), {"value": 1, "size": (0, 14)}, {"value": 0.25, "size": (150, 14)}),
)
def test_a_tween_moves_any_numeric_field(app, world, component, goals, after_a_quarter):
    entity = world.spawn(copy(component))
    tween(world, entity, type(component), seconds=1, **goals)
    app.step(15)
    for name, expected in after_a_quarter.items():
        close(getattr(world.get(entity, type(component)), name), expected)


def test_a_tween_rounds_a_whole_number(app, world):
    entity = world.spawn(Stock())
    tween(world, entity, Stock, count=9, seconds=1)
    app.step(15)
    assert world.get(entity, Stock).count == 2


def test_a_field_may_have_the_name_of_a_keyword(app, world):
    entity = world.spawn(Stock())
    tween(world, entity, Stock, {"delay": 8}, count=9, seconds=1)
    app.step(15)
    close(world.get(entity, Stock).delay, 2)


def test_a_tween_moves_a_field_of_a_resource(app, world):
    tween(world, None, Environment, exposure=5, seconds=1)
    app.step(15)
    assert world.resource(Environment).exposure == 2


@cases(
    ("goals", "words"),
    not_a_number=({"model": "sphere"}, "can't tween"),
    misspelt=({"colour": "red"}, "'color'"),
    a_flag=({"visible": 0}, "can't"),
)
def test_a_field_that_cannot_be_tweened_is_refused(world, goals, words):
    entity = world.spawn(Mesh())
    with pytest.raises(EngineError, match=words):
        tween(world, entity, Mesh, goals, seconds=1)


def test_a_mask_is_not_taken_for_a_list_of_entities(world):
    world.spawn(Transform())
    with pytest.raises(EngineError, match="for a mask"):
        tween(world, [True], Transform, scale=2, seconds=1)


def counts_each_quarter_second(app, entity, quarters):
    counts = []
    for _ in range(quarters):
        app.step(15)
        counts.append(app.world.get(entity, Stock).count)
    return counts


def test_a_delayed_tween_goes_there_and_back_twice(app, world):
    """Its event is sent once, at the end, though one of its entities has gone."""
    heard = listen_for_rings(app)
    staying, going = world.spawn_many(2, Stock())
    tween(world, [staying, going], Stock, count=30, seconds=0.5, delay=0.5, repeat=1, back=True, then=Ring(1))
    counts = counts_each_quarter_second(app, staying, 1)
    world.despawn(going)
    counts += counts_each_quarter_second(app, staying, 11)
    assert counts == [0, 0, 15, 30, 15, 0, 15, 30, 15, 0, 0, 0]
    assert heard == [(150, 1)]


def test_a_tween_takes_over_from_where_another_has_got_to(app, world):
    """The other's event is not sent, and the tweens of other entities go on."""
    heard = listen_for_rings(app)
    entity, bystander = world.spawn_many(2, Stock())
    tween(world, bystander, Stock, count=30, seconds=3)
    tween(world, entity, Stock, count=600, seconds=10, then=Ring(2))
    tween(world, entity, Stock, count=0, seconds=1, delay=1)
    assert counts_each_quarter_second(app, entity, 12) == [15, 30, 45, 60, 45, 30, 15, 0, 0, 0, 0, 0]
    assert heard == []
    assert world.get(bystander, Stock).count == 30


def start_a_tween_a_timer_and_a_fade(app):
    entity = app.world.spawn(Transform())
    tween(app.world, entity, Transform, scale=3, seconds=1, ease="elastic_out", then=Ring(1))
    app.world.emit(Ring(2), after=0.75)
    fade_to(app.world, "next", 1.2)


def test_tweens_timers_and_fades_go_on_through_a_save(app):
    heard = listen_for_rings(app)
    start_a_tween_a_timer_and_a_fade(app)
    app.step(20)
    app.save_game("a.save")
    app.step(50)
    with App() as later:
        heard_later = listen_for_rings(later)
        later.load_game("a.save")
        later.step(50)
        assert heard == heard_later == [(45, 2), (60, 1)]
        assert later.checksum() == app.checksum()
        assert later.world.state == "next"


def test_tweens_timers_and_fades_rewind(app):
    listen_for_rings(app)
    app.keep_history()
    start_a_tween_a_timer_and_a_fade(app)
    app.step(20)
    app.step(50)
    checksum = app.checksum()
    app.rewind(45)
    assert app.world.state == ""
    app.step(45)
    assert app.checksum() == checksum


def test_a_tween_loaded_at_a_higher_rate_is_not_ended_by_one_of_another_entity():
    """Counted at the new rate, it began before tick 0."""
    with App(rate=30) as slow:
        door = slow.world.spawn(Transform())
        tween(slow.world, door, Transform, position=(0, 3, 0), seconds=1)
        slow.step(10)
        slow.save_game("slow.save")
    with App(rate=120) as fast:
        fast.load_game("slow.save")
        tween(fast.world, fast.world.spawn(Transform()), Transform, position=(1, 0, 0), seconds=1)
        fast.step(80)
        close(place(fast.world, door), (0, 3, 0))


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
