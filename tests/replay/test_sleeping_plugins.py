"""Saves, snapshots and recordings, with plugins that are asleep, awake or left out."""

from dataclasses import dataclass, field

import pytest
from save_files import editing_save

from engine import App, Collider, EngineError, Listener, Mesh, RigidBody, Transform, tween
from engine.ecs.base_world import internals
from engine.plugin import Plugin, add_state


@dataclass
class Ping:
    tick: int


@dataclass
class Log:
    entries: list = field(default_factory=list)


def awake_plugins(app):
    return {slot.name for slot in internals(app.world).plugins.slots if slot.is_awake}


def wake_all(app):
    internals(app.world).plugins.wake_all()


def listener(name):
    """A system with this name, which logs every Ping and every new Mesh that it hears of."""

    def listen(world, dt):
        entries = world.resource(Log).entries
        entries += [(name, "ping", ping.tick) for ping in world.events(Ping)]
        entries += [(name, "mesh", int(entity)) for entity in world.added(Mesh)]

    listen.__name__ = name
    return listen


def send(world, dt):
    world.emit(Ping(world.tick))
    world.spawn(Transform(world.random.random(3)), Mesh())


def chatty_game(*, is_awake=False):
    """It uses no plugin. Some of its systems are named as those of plugins that run before them."""
    app = App()
    if is_awake:
        wake_all(app)
    app.add_system(listener("early"), "input")
    app.add_system(send)
    app.add_system(listener("late"), "late")
    app.add_system(listener("animate"), "late", when=lambda world: world.tick % 4 == 0)
    app.add_system(listener("steady"), "end")
    return app


def falling_crate(app):
    app.world.spawn(Transform((0, -0.5, 0), scale=(9, 1, 9)), Collider())
    app.world.spawn(Transform((0, 0.6, 0)), Collider(), RigidBody())
    app.step(20)


def moving_door(app):
    tween(app.world, app.world.spawn(Transform()), Transform, scale=2, seconds=1)
    app.step(20)


def as_before_plugins_were_noted(path):
    with editing_save(path) as (document, _):
        del document["plugins"]
        del document["asleep"]


def record_a_little(app):
    app.record("run.rec")
    app.input.send(Ping(0))
    app.step(3)
    app.record(None)


def rewind_a_little(app):
    app.keep_history()
    app.step(3)
    app.rewind(2)


ACTIONS = {
    "save": lambda app: app.save_game("slot.save"),
    "slot": lambda app: app.saves.save("Slot 1", thumbnail=False),
    "snapshot": lambda app: app.restore(app.snapshot()),
    "checksum": App.checksum,
    "recording": record_a_little,
    "rewind": rewind_a_little,
}


@pytest.mark.parametrize("action", ACTIONS)
def test_taking_the_state_wakes_no_plugin(action):
    app = chatty_game()
    app.step(6)
    ACTIONS[action](app)
    assert awake_plugins(app) == set()


def test_a_save_of_a_game_with_every_plugin_awake_wakes_none_that_it_does_not_use(app):
    wake_all(app)
    app.world.spawn(Mesh())
    app.step(3)
    app.save_game("slot.save")
    other = App()
    other.load_game("slot.save")
    assert awake_plugins(other) == set()


@pytest.mark.parametrize(("set_up", "plugin"), [(falling_crate, "physics"), (moving_door, "tween")])
def test_a_load_wakes_just_the_plugins_that_the_save_holds(app, set_up, plugin):
    set_up(app)
    app.save_game("slot.save")
    other = App()
    other.load_game("slot.save")
    assert awake_plugins(other) == {plugin}


def test_a_replay_wakes_just_the_plugins_that_its_first_state_holds(app):
    moving_door(app)
    record_a_little(app)
    viewer = App()
    viewer.world.register(Ping)
    viewer.step(viewer.replay("run.rec"))
    assert awake_plugins(viewer) == {"tween"}


@pytest.mark.parametrize("set_up", [falling_crate, moving_door])
def test_a_save_that_does_not_name_its_plugins_goes_on_the_same(app, set_up):
    set_up(app)
    app.save_game("slot.save")
    as_before_plugins_were_noted("slot.save")
    other = App()
    other.load_game("slot.save")
    app.step(10)
    other.step(10)
    assert other.checksum() == app.checksum()


def test_an_object_of_a_sleeping_plugins_class_can_be_saved(app, world):
    world.add_resource(Log([Listener()]))
    app.save_game("slot.save")
    other = App()
    other.world.register(Log)
    other.load_game("slot.save")
    assert other.world.resource(Log).entries == [Listener()]


@pytest.mark.parametrize("is_old", [False, True])
@pytest.mark.parametrize(("set_up", "plugin"), [(falling_crate, "physics"), (moving_door, "tween")])
def test_a_save_that_needs_a_plugin_which_was_left_out_is_refused(app, set_up, plugin, is_old):
    set_up(app)
    app.save_game("slot.save")
    if is_old:
        as_before_plugins_were_noted("slot.save")
    other = App(plugins=["states"])
    other.world.spawn(Mesh())
    before = other.checksum()
    with pytest.raises(EngineError, match=f'slot.save: .*needs .*"{plugin}"'):
        other.load_game("slot.save")
    assert other.checksum() == before


def test_a_state_of_a_plugin_that_was_left_out_is_refused():
    def install(app):
        add_state(app.world, "clouds", save=lambda world: 3, restore=lambda world, data: None)

    App(plugins=[Plugin("weather", install)]).save_game("slot.save")
    with pytest.raises(EngineError, match="""the state 'clouds' needs the plugin "weather\""""):
        App().load_game("slot.save")


def test_a_recording_that_is_refused_plays_none_of_its_input(app):
    moving_door(app)
    app.input.press("w")
    record_a_little(app)
    viewer = App(plugins=[])
    viewer.world.register(Ping)
    with pytest.raises(EngineError, match='needs the plugin "tween"'):
        viewer.replay("run.rec")
    viewer.step()
    assert (viewer.tick, viewer.input.held("w")) == (1, False)


@pytest.mark.parametrize("ticks", [5, 7])
@pytest.mark.parametrize("was_awake", [False, True], ids=["saved asleep", "saved awake"])
def test_a_save_goes_on_bit_for_bit_whichever_plugins_are_awake(was_awake, ticks):
    first = chatty_game(is_awake=was_awake)
    first.step(ticks)
    first.save_game("slot.save")
    first.step(10)
    second = chatty_game(is_awake=not was_awake)
    second.load_game("slot.save")
    second.step(10)
    assert second.world.resource(Log) == first.world.resource(Log)
    assert second.checksum() == first.checksum()


@pytest.mark.parametrize("ticks", [5, 7])
def test_a_snapshot_goes_on_bit_for_bit_after_plugins_have_woken(ticks):
    app = chatty_game()
    app.step(ticks)
    snapshot = app.snapshot()
    app.step(10)
    expected = app.checksum()
    wake_all(app)
    app.restore(snapshot)
    app.step(10)
    assert app.checksum() == expected
