"""`before`, `after`, `when`, and what each system is told has changed."""

import re
from dataclasses import dataclass

import pytest

from engine import App, EngineError, Orbit, Transform, systems
from support import cases, close, place, turn_y


@dataclass
class Health:
    points: int = 3


@dataclass
class Ping:
    tick: int


def loggers(log, names):
    def logger(name):
        def system(world, dt):
            log.append(name)

        system.__name__ = name
        return system

    return map(logger, names)


def test_only_systems_that_ask_for_an_order_are_moved(app):
    log = []
    a, b, c, d, e = loggers(log, "abcde")
    app.add_system(a, after="e")  # which is still to come
    app.add_system(b)
    app.add_system(c)
    app.system(before=c, after=[a, b])(d)
    app.add_system(e)
    app.step()
    assert "".join(log) == "eabdc"
    app.remove_system(e)
    app.step()
    assert "".join(log[5:]) == "abdc"


def test_built_in_systems_can_be_ordered_against(app, world):
    moon = world.spawn(Transform((1, 0, 0)), Orbit(60))
    seen = []
    app.add_system(lambda world, dt: seen.append(place(world, moon)), "motion", after=systems.orbit)
    app.add_system(lambda world, dt: seen.append(place(world, moon)), "motion", before=systems.orbit)
    app.step()
    close(seen, [(1, 0, 0), (1, 0, 0) @ turn_y(1)])


def test_the_built_in_systems_are_listed_in_the_order_that_they_run(app):
    names = re.findall(r" (\w+)", str(app.schedule))
    assert [name for name in names if name in systems.__all__] == systems.__all__


sense, think, act = loggers([], ("sense", "think", "act"))


@cases(
    ("options", "words"),
    circle=({"after": think}, "circle: sense -> think -> act -> sense"),
    later_phase=(
        {"after": systems.step_physics},
        'step_physics must run before act, but its phase, "physics"',
    ),
    itself=({"before": act}, "act -> act"),
    no_system=({"before": 3}, "take a system"),
    no_condition=({"when": True}, "function of the world"),
)
def test_an_impossible_order_is_refused_by_name(app, options, words):
    app.add_system(sense, after=act)
    app.add_system(think, after=sense)
    before = str(app.schedule)
    with pytest.raises(EngineError, match=words):
        app.add_system(act, **options)
    assert str(app.schedule) == before


def test_a_misspelt_name_of_the_games_own_system_gets_a_suggestion(app):
    app.add_system(sense, after=act)
    app.add_system(act, before="sence")
    with pytest.raises(EngineError, match="did you mean 'sense'"):
        app.step()


@pytest.mark.parametrize("every", [1, 10, 400])
def test_a_system_that_is_skipped_misses_nothing(app, world, every):
    seen = {"events": [], "added": [], "removed": []}

    @app.system(when=lambda world: world.tick % every == 0)
    def watch(world, dt):
        seen["events"] += [ping.tick for ping in world.events(Ping)]
        seen["added"] += world.added(Health)
        seen["removed"] += world.removed(Health)

    @app.system
    def churn(world, dt):
        world.emit(Ping(world.tick))
        world.despawn(world.spawn(Health()))
        world.spawn(Health())

    app.step(801)
    assert seen == {"events": [*range(800)], "added": [*range(2, 1601, 2)], "removed": [*range(1, 1600, 2)]}


def test_what_a_sleeping_system_never_asked_for_is_not_kept_for_it(app, world):
    app.add_system(lambda world, dt: world.emit(Ping(world.tick)))
    app.add_system(lambda world, dt: None, when=lambda world: False)
    app.step(2)
    small = app.snapshot().nbytes
    app.step(1000)
    assert app.snapshot().nbytes <= small


def test_added_and_removed_in_detail(app, world):
    old = world.spawn(Health())
    log = []
    app.step(5)

    @app.system
    def watch(world, dt):
        if world.tick == 5:
            world.spawn(Health())  # it hears of its own next time, and once
        log.append((world.added(Health), world.removed(Health)))

    app.step(2)
    world.add(old, Health(9))
    app.step()
    world.remove(old, Health)
    world.add(old, Health())
    world.despawn(brief := world.spawn(Health()))
    app.step(2)
    assert log == [([old], []), ([2], []), ([], []), ([old], [old, brief]), ([], [])]


@pytest.mark.parametrize("frames", [20, 240])
def test_a_frame_system_hears_of_each_change_once(app, world, frames):
    seen = []
    app.add_system(lambda world, dt: world.spawn(Health()))
    app.add_system(lambda world, dt: seen.extend(world.added(Health)), "frame")
    for _ in range(frames):
        app.advance(1 / frames)
    assert seen == list(range(1, 61))


def test_news_that_is_pending_at_a_save_is_heard_once_by_a_changed_game():
    def listen(world, dt):
        heard.append((world.added(Health), world.removed(Health), world.events(Ping)))

    def speak(world, dt):
        if world.tick == 1:
            world.despawn(world.entities()[0])
            world.spawn(Health())
            world.emit(Ping(1))

    first = App()
    second = App()
    heard = []
    first.world.spawn(Health())
    for app, order in ((first, (listen, speak)), (second, (lambda world, dt: 0, speak, listen))):
        for system in order:
            app.add_system(system)
    first.step(2)
    first.save_game("a.save")
    second.load_game("a.save")
    second.step(2)
    assert heard == [([1], [], []), ([], [], []), ([2], [1], [Ping(1)]), ([], [], [])]


def test_a_frame_system_that_is_skipped_misses_no_event(app, world):
    heard = []
    app.add_system(lambda world, dt: world.emit(Ping(world.tick)))
    app.add_system(lambda world, dt: heard.extend(world.events(Ping)), "frame", when=lambda w: w.tick % 4 < 2)
    for _ in range(9):
        app.advance(1 / 60 + 1e-9)
    assert heard == [Ping(tick) for tick in range(9)]


def test_a_misspelt_name_is_refused_until_it_is_mended(app):
    app.add_system(lambda world, dt: None, before="orbitt")
    for _ in range(2):
        with pytest.raises(EngineError, match="did you mean 'orbit'"):
            app.step()


def test_a_system_is_removed_by_the_name_that_orders_it(app):
    def think(world, dt): ...

    app.add_system(think)
    with pytest.raises(EngineError, match="did you mean 'think'"):
        app.remove_system("thnk")
    app.remove_system("think")
    assert "think" not in str(app.schedule)
