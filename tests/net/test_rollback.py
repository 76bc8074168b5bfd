"""Guessing, correcting, and keeping time."""

import itertools

import pytest

from engine import Transform
from engine.features.net import pacing
from engine.plugin import effects
from matches import FRAME, Jumped, Said, Table, tally, walkers

FAR = (0.1, 0.0, 0.0)
BAD = (0.1, 0.02, 0.05)


@pytest.fixture
def tick_seconds(monkeypatch):
    """Sets how long each tick, snapshot and restore seems to take."""

    def take(seconds):
        monkeypatch.setattr(pacing, "perf_counter", itertools.count(0, seconds).__next__)

    take(0.0005)
    return take


def x_of(app, seat):
    return app.world.get(app.world.find(f"walker {seat}"), Transform).position[0]


def test_own_input_acts_at_once(tick_seconds):
    table = Table(line=FAR)
    table.run(1)
    table.guest.input.press("d")
    tick = table.guest.tick
    table.run(3 * FRAME)
    assert (x_of(table.guest, 1), x_of(table.host, 1)) == (table.guest.tick - tick, 0)


def test_a_wrong_guess_is_corrected_as_of_its_tick(tick_seconds):
    table = Table(line=FAR)
    table.run(1)
    table.guest.input.press("d")
    tick = table.guest.tick
    table.run(0.3)
    assert (x_of(table.host, 1), table.host.net.stats.corrections) == (table.host.tick - tick, 1)


def test_held_input_needs_no_rollback():
    table = Table(line=BAD)
    table.guest.input.press("d")
    table.run(1)
    corrections = [app.net.stats.corrections for app in table.apps]
    table.run(1)
    assert [app.net.stats.corrections for app in table.apps] == corrections


def test_frame_systems_see_each_event_once():
    seen = {}

    def make():
        app = walkers()
        seen[app] = []
        app.add_system(lambda world, dt: seen[app].extend(world.events(Jumped)), "frame")
        return app

    table = Table(3, line=BAD, make=make)
    table.run(2, restless=True)
    table.run(1)
    for app in table.apps:
        assert [seen[app].count(Jumped(seat)) for seat in range(4)] == tally(app).jumps
    assert sum(tally(table.host).jumps) > 10


def test_frame_systems_hear_once_of_each_entity_that_is_added():
    seen = {}

    def spawn_for_jumps(world, dt):
        for jumped in world.events(Jumped):
            world.spawn(Said(jumped.seat))

    def make():
        app = walkers()
        seen[app] = []
        app.add_system(spawn_for_jumps)
        app.add_system(lambda world, dt: seen[app].extend(world.added(Said)), "frame")
        return app

    table = Table(line=BAD, make=make)
    table.run(2, restless=True)
    table.run(0.7)
    for app in table.apps:
        assert sorted(seen[app]) == [entity for entity, _ in app.world.query(Said)] != []


def test_lasting_effects_happen_once_for_each_tick():
    done = {}

    def make():
        app = walkers()
        done[app] = []
        app.add_system(
            lambda world, dt: effects(world).lasting(lambda tick=world.tick: done[app].append(tick))
        )
        return app

    table = Table(line=BAD, make=make)
    table.run(1.5, restless=True)
    for ticks in done.values():
        assert ticks == list(range(max(len(ticks), 50)))


def test_the_ping_is_the_round_trip_with_its_waits_for_frames():
    table = Table(line=FAR)
    table.run(1)
    assert all(0.2 <= app.net.stats.ping < 0.2 + 4 * FRAME for app in table.apps)


def test_a_guest_whose_clock_is_fast_keeps_time_without_jumps():
    table = Table(line=BAD)
    table.run(1)
    steps = set()
    for _ in range(500):
        tick = table.guest.tick
        table.host.advance(FRAME)
        table.guest.advance(FRAME * 1.02)
        steps.add(table.guest.tick - tick)
    assert abs(table.guest.tick - table.host.tick) <= 3
    assert steps <= {0, 1, 2}


@pytest.mark.parametrize("machine", [0, 1])
def test_a_long_frame_is_made_up(machine):
    table = Table(line=FAR)
    table.run(0.5)
    stalled = table.apps[machine]
    table.run(2.5, without=[stalled])
    stalled.advance(2.5)
    table.run(1.5, restless=True)
    assert abs(table.guest.tick - table.host.tick) <= 3
    assert (len(table.agreed()), table.host.net.stats.repairs) == (1, 0)


def test_one_player_cannot_pause_or_slow_the_clock():
    table = Table()
    table.host.clock.paused = True
    table.host.clock.scale = 0
    tick = table.host.tick
    table.run(0.5)
    assert table.host.tick == tick + 30


def test_the_others_play_on_through_a_cut_and_the_player_lets_go():
    table = Table(3, line=FAR)
    table.guest.input.press("d")
    table.run(0.5)
    table.cut(table.guest, 5)
    table.run(1.5)
    other = table.apps[2]
    x = x_of(other, 1)
    tick = other.tick
    table.run(1)
    assert (x_of(other, 1), other.tick) == (x, pytest.approx(tick + 60, abs=1))


def test_a_player_is_back_soon_after_a_cut_and_their_messages_come_once():
    table = Table(line=BAD)
    table.run(0.5)
    table.cut(table.guest, 5)
    for number in range(5):
        table.guest.input.send(Said(number))
        table.run(1)
    table.run(2)
    table.guest.input.press("space")
    table.run(0.5)
    assert (sorted(tally(table.host).said), tally(table.host).jumps[1]) == ([0, 1, 2, 3, 4], 1)
    assert (len(table.agreed()), table.host.net.stats.repairs) == (1, 0)


def test_slow_ticks_add_input_delay_until_they_are_quick_again(tick_seconds):
    tick_seconds(0.005)
    table = Table(line=FAR)
    table.run(1.5, restless=True)
    assert 4 <= table.guest.net.stats.delay == table.host.net.stats.delay <= 8
    tick_seconds(0.0005)
    table.run(2, restless=True)
    assert (table.guest.net.stats.delay, len(table.agreed())) == (0, 1)


def test_slow_ticks_on_a_quick_line_add_no_delay(tick_seconds):
    tick_seconds(0.004)
    table = Table()
    table.run(1)
    assert table.host.net.stats.delay == 0


def test_an_error_in_a_tick_ends_the_match_for_the_others():
    table = Table()
    table.host.add_system(lambda world, dt: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        table.host.advance(FRAME)
    table.guest.advance(FRAME)
    assert [app.net.state for app in table.apps] == ["lost", "lost"]
