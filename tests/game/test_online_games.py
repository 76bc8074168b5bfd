"""`rally` and the sumo example over a slow network in memory, and what online play costs a game offline."""

import cProfile
import pstats
import runpy
from unittest import mock

import pytest

from engine import App, Transform, shown_players
from engine.plugin import player_changes
from game.rally import game
from game.rally.cars import Driver
from game.rally.race import Race, Restart, standings
from matches import FRAME, Table
from support import ROOT

LINE = (0.1, 0.01, 0.05)


def rally():
    app = App("Rally")
    game.setup(app)
    return app


def players_in_race(app):
    return sorted(driver.player for driver in standings(app.world))


def test_a_guest_shoves_the_host_off_the_ring():
    examples = []

    def sumo():
        with mock.patch.object(App, "run"):
            examples.append(runpy.run_path(str(ROOT / "examples/sumo.py")))
        return examples[-1]["app"]

    def falls(example):
        return [wrestler.falls for _, (wrestler,) in example["world"].query(example["Wrestler"])]

    table = Table(line=LINE, make=sumo)
    table.run(0.5)
    table.guest.input.press("a")
    table.run(35 * FRAME)
    table.guest.input.press("space")
    table.run(12 * FRAME)
    table.guest.input.release("a")
    table.guest.input.press("d")
    table.run_until(lambda: any(falls(examples[0])), seconds=3)
    table.guest.input.release("d")
    assert len(table.agreed()) == 1
    assert falls(examples[0]) == falls(examples[1]) == [1, 0]
    assert table.host.net.stats.repairs == 0


@pytest.fixture
def race():
    """Two of three seats are taken, and the countdown has begun."""
    table = Table(3, guests=1, line=LINE, make=rally)
    table.run_until(lambda: len(table.host.net.players) == 2)
    table.host.net.start()
    table.run_until(lambda: table.guest.net.state == "playing" and players_in_race(table.guest) == [0, 1])
    return table


def test_each_machine_drives_and_shows_its_own_car(race):
    race.guest.input.press("up")
    race.run(4.5)
    assert [shown_players(app.world) for app in race.apps] == [[0], [1]]
    for app in race.apps:
        metres = {driver.player: driver.metres for driver in standings(app.world)}
        assert metres[0] == pytest.approx(-6, abs=0.2)
        assert metres[1] > -3
    assert len(race.agreed()) == 1
    assert race.host.net.stats.repairs == 0


@pytest.mark.long
def test_players_join_leave_and_return_in_a_race(race):
    for app in race.apps:
        app.input.press("w")
    race.run(4.5)
    race.add_guest()
    race.run_until(lambda: all(players_in_race(app) == [0, 1, 2] for app in race.apps))
    race.guest.net.leave()
    race.run_until(lambda: players_in_race(race.host) == [0, 2])
    left_at = race.host.world.resource(Race).absent[1].metres
    assert left_at > 0
    race.guest.net.join(race.code)
    race.run_until(lambda: players_in_race(race.host) == [0, 1, 2])
    assert race.host.world.get(race.host.world.find("car 2"), Driver).metres == pytest.approx(left_at, abs=1)
    assert len(race.agreed()) == 1
    assert race.host.net.stats.repairs == 0


def test_a_repair_leaves_out_the_level_though_the_guest_joined_before_its_first_tick(race):
    stats = race.guest.net.stats
    before = stats.bytes_received
    for _ in range(30):  # a rollback may undo any one of these
        race.guest.world.resource(Race).ends_at = 1000.0
        race.run(FRAME)
    race.run_until(lambda: stats.repairs)
    assert stats.bytes_received - before < 100_000  # with the level, it is 150,000


def test_a_guests_menu_restarts_the_race_for_all(race):
    race.run(1)
    race.guest.input.send(Restart())
    race.run(0.5)
    assert all(app.world.resource(Race).seconds < -2.2 for app in race.apps)


def begin_racing(race):
    with player_changes(race.host):
        race.host.world.resource(Race).seconds = 1.0
    race.run_until(lambda: race.guest.world.resource(Race).seconds > 1)


@pytest.mark.parametrize("leaver", [0, 1])
def test_a_guest_whose_match_ends_starts_a_time_trial(race, leaver):
    begin_racing(race)
    race.apps[leaver].net.leave()
    race.run_until(lambda: race.guest.net.state != "playing")
    race.guest.screens.close_all()
    race.run(4 * FRAME)
    assert race.guest.world.resource(Race).is_trial
    assert players_in_race(race.guest) == [0]


def test_a_host_whose_guest_leaves_races_on(race):
    begin_racing(race)
    race.guest.net.leave()
    race.run_until(lambda: players_in_race(race.host) == [0])
    assert list(race.host.world.resource(Race).absent) == [1]


def calls_in_frames(app):
    """The count of calls to each function, in ten frames with their ticks."""
    app.world.spawn(Transform())
    app.screens.add_pause()
    for _ in range(3):
        app.advance(FRAME)
    with cProfile.Profile() as profile:
        for _ in range(10):
            app.advance(FRAME)
    return {function: figures[1] for function, figures in pstats.Stats(profile).stats.items()}


def test_a_game_that_could_go_online_makes_the_same_calls_until_it_does():
    able = App()
    able.screens.add_online()
    assert able.net.state == "offline"
    assert calls_in_frames(able) == calls_in_frames(App())
