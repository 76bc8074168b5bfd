"""The game's states, fades between them, and timers."""

from dataclasses import dataclass

import pytest

from engine import App, EngineError, EngineWarning, Mesh, OnlyIn, fade_to
from support import cases, close, stage


@dataclass
class Ring:
    number: int = 0


def go_to(state):
    """A hook that sets the state."""
    return lambda world: setattr(world, "state", state)


@pytest.fixture
def log(app):
    """A game that goes to the state "a" in its first tick, and to "b" in its second. Returns what it logs.

    Both states spawn an entity named "level". That of "a" is OnlyIn it, and has a child.
    """
    log = []

    def enter_a(world):
        level = world.spawn(OnlyIn("a"), name="level")
        world.spawn(Mesh(), parent=level)

    def enter_b(world):
        log.append(("enter", world.state, len(world)))
        world.spawn(name="level")

    def move_on(world, dt):
        world.state = "b" if world.tick else "a"

    app.on_enter("a", enter_a)
    app.on_exit("a", lambda world: log.append(("exit", world.state, len(world))))
    app.on_enter("b", enter_b)
    app.add_system(move_on, when=["", "a"])
    app.add_system(lambda world, dt: log.append(world.state), "late")
    app.add_system(lambda world, dt: log.append("only b"), when="b")
    return log


def test_a_state_changes_when_the_tick_ends_with_its_despawns_between_its_hooks(app, log):
    app.step(3)
    assert log == ["", "a", ("exit", "a", 2), ("enter", "b", 0), "only b", "b"]


def test_a_restore_brings_a_state_back_without_calling_hooks(app, world, log):
    app.step()
    saved = app.snapshot()
    app.step(2)
    app.restore(saved)
    assert world.state == "a"
    assert len(world) == 2
    assert len(log) == 6


def test_states_that_enter_each_other_for_ever_are_named(app, world):
    app.on_enter("a", go_to("b"))
    app.on_enter("b", go_to("a"))
    world.state = "a"
    with pytest.raises(EngineError, match="keep entering"):
        app.step()


def test_a_system_of_one_state_gets_no_stale_events_from_another(app, world):
    heard = []
    app.add_system(lambda world, dt: heard.extend(world.events(Ring)), when="playing")
    app.on_enter("playing", lambda world: world.emit(Ring(world.tick)))
    for state in ("playing", "title", "playing"):
        world.state = state
        app.step(5)
        if state == "playing":
            world.emit(Ring(-1), after=2 / 60)
    assert heard == [Ring(0), Ring(10)]


def test_a_fade_covers_the_change_of_state():
    app = stage("white")
    fade_to(app.world, "two", 1.0, "black")
    brightnesses = []
    states = []
    for _ in range(4):
        app.step(15)
        brightnesses.append(app.screenshot()[0, 0, 0])
        states.append(app.world.state)
    close(brightnesses, [127.5, 0, 127.5, 255], 0.6)
    assert states == ["", "two", "two", "two"]


def test_a_fade_changes_the_state_within_the_tick_that_covers_the_picture(app, world):
    entered_in = []
    app.on_enter("two", lambda world: entered_in.append(world.tick))
    fade_to(world, "two", 1.0)
    app.step(40)
    assert entered_in == [29]


@cases(
    "use",
    state=go_to("playing"),
    timer=lambda world: world.emit(Ring(), after=1),
    only_in=lambda world: world.spawn(OnlyIn("playing")),
    fade=lambda world: fade_to(world, "playing"),
)
def test_an_app_with_no_plugins_says_what_is_missing(use):
    with App(plugins=[]) as app, pytest.raises(EngineError, match="needs the plugin"):
        use(app.world)


def start_timers(app):
    """Five timers. Returns the list in which the tick and the number of each Ring will be noted."""
    heard = []
    app.add_system(lambda world, dt: heard.extend((world.tick, ring.number) for ring in world.events(Ring)))
    for number, after in ((1, 1.0), (2, 0.1), (3, 1.0), (4, 1e-9), (5, 9)):
        app.world.emit(Ring(number), after=after)
    return heard


def test_timers_ring_in_order():
    app = App(rate=30)
    heard = start_timers(app)
    app.step(40)
    assert heard == [(1, 4), (3, 2), (30, 1), (30, 3)]


def test_a_cancelled_timer_never_rings():
    app = App(rate=30)
    heard = start_timers(app)
    app.step(40)
    heard.clear()
    app.world.cancel(Ring)
    app.step(300)
    assert heard == []


def test_a_timer_cannot_be_set_in_the_past(world):
    with pytest.raises(EngineError, match="after"):
        world.emit(Ring(), after=-1)


@pytest.mark.parametrize("name", ["playng", "Playing"])
def test_a_mistyped_state_is_not_silent(app, name):
    app.add_system(lambda world, dt: None, when="playing")
    app.world.state = name
    with pytest.warns(EngineWarning, match="did you mean 'playing'"):
        app.step()


@pytest.mark.parametrize("name", ["level 2", "won"])
def test_a_state_needs_no_declaration(app, name):
    app.on_enter("level 1", lambda world: None)
    app.world.state = name
    app.step()
    assert app.world.state == name


@pytest.mark.parametrize("question", ["added", "removed"])
def test_a_system_of_a_state_that_was_left_misses_nothing_yet_piles_nothing_up(app, world, question):
    heard = []
    app.add_system(lambda world, dt: heard.extend(getattr(world, question)(Mesh)), when="menu")
    app.add_system(lambda world, dt: world.despawn(world.spawn(Mesh())), when="playing")
    old = world.spawn(Mesh())
    world.state = "menu"
    app.step(2)
    heard.clear()
    world.state = "playing"
    app.step(10)
    world.despawn(old)
    new = world.spawn(Mesh())
    app.step(400)
    early = app.snapshot().nbytes
    app.save_game("slot.save")
    app.load_game("slot.save")
    app.step(1200)
    assert app.snapshot().nbytes < 1.5 * early
    world.state = "menu"
    app.step()
    assert heard == {"added": [new], "removed": [old]}[question]
