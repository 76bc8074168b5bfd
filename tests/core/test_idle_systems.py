"""Systems that are added with `while_any`, and the times of systems."""

import sys
import time
from dataclasses import dataclass
from types import ModuleType

import pytest

from engine import App, ColumnComponent, EngineError
from engine.plugin import service


class Burning(ColumnComponent):
    heat: float = 1.0


@dataclass
class Wet:
    pass


@dataclass
class Weather:
    rain: bool = False


@dataclass
class Spark:
    tick: int


class Solver:
    pass


def ticks_run(app, *classes, phase="update"):
    ticks = []
    app.add_system(lambda world, dt: ticks.append(world.tick), phase, while_any=classes)
    return ticks


@pytest.mark.parametrize("component", [Burning, Wet])
def test_it_runs_only_while_an_entity_has_one_of_the_components(app, component):
    ticks = ticks_run(app, Burning, Wet)
    app.step(2)
    entity = app.world.spawn(component())
    app.step(2)
    app.world.despawn(entity)
    app.step(2)
    assert ticks == [2, 3]


def test_a_resource_gives_it_work(app):
    ticks = ticks_run(app, Weather)
    app.step()
    app.world.add_resource(Weather())
    app.step()
    assert ticks == [1]


def test_a_service_gives_it_work(app):
    ticks = ticks_run(app, Solver)
    app.step()
    service(app.world, Solver)
    app.step()
    assert ticks == [1]


def test_it_runs_in_the_tick_in_which_an_earlier_system_gives_it_work(app):
    app.add_system(lambda world, dt: world.spawn(Wet()), when=lambda world: world.tick == 3)
    ticks = ticks_run(app, Wet)
    app.step(4)
    assert ticks == [3]


def test_a_frame_system_may_be_idle_too(app):
    ticks = ticks_run(app, Wet, phase="frame")
    app.advance(0)
    app.world.spawn(Wet())
    app.advance(0)
    assert ticks == [0]


def test_it_follows_a_class_that_is_defined_again(app, monkeypatch):
    monkeypatch.setitem(sys.modules, "cell", ModuleType("cell"))
    namespace = vars(sys.modules["cell"])
    namespace["ColumnComponent"] = ColumnComponent

    def define():
        exec("class Ember(ColumnComponent):\n    heat: float = 1.0", namespace)
        return namespace["Ember"]

    first = define()
    app.world.register(first)
    ticks = ticks_run(app, first)
    app.world.spawn(define()())
    app.step()
    assert ticks == [0]


def test_it_takes_only_classes(app):
    with pytest.raises(EngineError, match="class"):
        app.add_system(lambda world, dt: None, while_any=["Burning"])


def sparking_app():
    """One system sends an event in every tick, and a later one notes those that it gets."""
    app = App()
    heard = []

    @app.system
    def spark(world, dt):
        world.emit(Spark(world.tick))

    @app.system(while_any=[Burning])
    def listen(world, dt):
        heard.extend(event.tick for event in world.events(Spark))

    return app, heard


def test_it_misses_the_events_of_the_ticks_in_which_it_had_no_work():
    app, heard = sparking_app()
    app.step(5)
    app.world.spawn(Burning())
    app.step(2)
    assert heard == [5, 6]


@pytest.mark.parametrize("ticks_before_save", [0, 1, 5])
def test_it_hears_the_same_after_a_load(ticks_before_save):
    app, heard = sparking_app()
    entity = app.world.spawn(Burning())
    app.step(2)
    app.world.remove(entity, Burning)
    app.step(ticks_before_save)
    app.save_game("idle.save")
    loaded, heard_after_load = sparking_app()
    loaded.world.register(Burning)
    loaded.world.events(Spark)
    loaded.load_game("idle.save")
    heard.clear()
    for each in (app, loaded):
        each.world.add(entity, Burning())
        each.step(2)
    assert heard_after_load == heard == [2 + ticks_before_save, 3 + ticks_before_save]


def test_timings_give_each_systems_last_run(app):
    @app.system
    def doze(world, dt):
        time.sleep(0.002)

    app.step()
    assert app.timings["doze"] >= 0.002


def test_an_idle_system_takes_no_time(app):
    @app.system(while_any=[Wet])
    def dry(world, dt):
        world.clear()

    app.world.spawn(Wet())
    app.step(2)
    assert app.timings["dry"] == 0
