"""Repairs, the host's jumps, and recordings of a match."""

import re

import pytest

from engine import App, EngineError, Input, Transform
from engine.plugin import player_changes
from matches import FRAME, Said, Table, tally, walkers

BAD = (0.1, 0.02, 0.05)


def replayed(path, make=walkers):
    """An offline App that has played a recording to its end, with its checksums."""
    app = make()
    app.step(app.replay(path))
    return app


def drifting_table():
    """Its guest's machine gets one sum wrong, in tick 70."""
    table = Table(line=BAD)

    def slip(world, dt):
        if world.tick == 70:
            tally(table.guest).digest += 1

    table.guest.add_system(slip)
    return table


def test_drift_heals_itself():
    table = drifting_table()
    table.run(3.5, restless=True)
    assert (len(table.agreed()), [app.net.stats.repairs for app in table.apps]) == (1, [1, 1])


def test_a_repair_names_the_tick_and_the_components(capsys):
    table = drifting_table()
    table.run(3.5)
    report = "Player 1 had drifted from the host by tick 120, in resource Tally, and gets the host's state."
    assert [app.net.stats.last_repair for app in table.apps] == [report] * 2
    assert report in capsys.readouterr().err


def test_what_the_host_edits_reaches_the_guests():
    table = Table(3, line=BAD)
    table.run(0.5, restless=True)
    with player_changes(table.host):
        tally(table.host).said.append(5)
    table.run(1, restless=True)
    assert [tally(app).said for app in table.apps] == [[5]] * 3
    assert (len(table.agreed()), table.host.net.stats.repairs) == (1, 0)


def test_what_the_hosts_program_spawns_between_frames_reaches_the_guests():
    table = Table(line=BAD)
    table.run(0.5, restless=True)
    table.host.world.spawn(Transform(), name="crate")
    table.run(1, restless=True)
    assert [app.world.count(Transform) for app in table.apps] == [3, 3]


def test_what_a_guest_edits_is_undone_at_once():
    table = Table(line=BAD)
    table.run(0.5)
    with player_changes(table.guest):
        tally(table.guest).said.append(5)
    table.run(FRAME)
    assert tally(table.guest).said == []


def test_the_hosts_load_takes_everyone_back(tmp_path):
    table = Table(line=BAD)
    table.run(0.5)
    table.host.save_game(tmp_path / "match.save")
    table.guest.input.send(Said(1))
    table.run(1.5, restless=True)
    table.host.load_game(tmp_path / "match.save")
    table.run(1, restless=True)
    assert (tally(table.guest).said, table.guest.tick < 110) == ([], True)
    assert (len(table.agreed()), table.host.net.stats.repairs) == (1, 0)


@pytest.mark.parametrize(
    "jump", [lambda app: app.restore(app.snapshot()), lambda app: app.load_game("match.save")]
)
def test_a_guest_cannot_jump(jump):
    with pytest.raises(EngineError, match="only the host can"):
        jump(Table().guest)


def test_nobody_can_rewind():
    table = Table()
    table.host.keep_history()
    with pytest.raises(EngineError, match="can't be rewound"):
        table.host.rewind(5)


def test_a_load_that_a_tick_asks_for_is_made_once_by_the_host(tmp_path):
    """Only the host has the file. Player 1's jump loads it, in a tick that the host first guesses wrong."""
    folders = iter([tmp_path / "host", tmp_path / "guest", tmp_path / "replay", tmp_path / "other replay"])

    def make():
        app = walkers()
        path = next(folders) / "level.save"

        def load_on_jump(world, dt):
            if world.resource(Input).player(1).pressed("jump"):
                world.resource(App).load_game(path)

        app.add_system(load_on_jump)
        return app

    (tmp_path / "host").mkdir()
    table = Table(line=BAD, make=make)
    for seat, app in enumerate(table.apps):
        app.record(tmp_path / f"{seat}.rec")
    table.run(0.5)
    table.host.save_game(tmp_path / "host/level.save")
    table.host.input.send(Said(1))
    table.run(1)
    table.guest.input.press("space")
    table.run(1.5)
    assert [(tally(app).said, tally(app).jumps[1]) for app in table.apps] == [([], 0)] * 2
    assert (len(table.agreed()), table.host.net.stats.repairs) == (1, 0)
    for seat, app in enumerate(table.apps):
        app.record(None)
        assert tally(replayed(tmp_path / f"{seat}.rec", make)).said == []


@pytest.mark.parametrize("seat", [0, 1])
def test_a_recording_begun_in_mid_match_has_only_confirmed_ticks(seat, tmp_path):
    table = Table(line=BAD)
    table.run(0.5, restless=True)
    app = table.apps[seat]
    app.record(tmp_path / "match.rec")
    table.run(2, restless=True)
    app.record(None)
    assert app.tick - 30 < replayed(tmp_path / "match.rec").tick < app.tick
    assert len(re.findall('"check"', (tmp_path / "match.rec").read_text())) >= 3


def test_a_recording_goes_on_through_joining_and_leaving(tmp_path):
    table = Table(guests=0, line=BAD)
    guest = walkers()
    guest.record(tmp_path / "all.rec")
    guest.step(10)
    table.add_guest(guest)
    table.run(2, restless=True)
    guest.net.leave()
    guest.step(10)
    guest.record(None)
    assert replayed(tmp_path / "all.rec").checksum() == guest.checksum()


def test_the_recording_of_a_guest_that_drifted_replays(tmp_path):
    table = drifting_table()
    table.guest.record(tmp_path / "match.rec")
    table.run(4.5, restless=True)
    table.guest.record(None)
    assert (replayed(tmp_path / "match.rec").tick > 240, table.guest.net.stats.repairs) == (True, 1)


@pytest.mark.parametrize("seed", range(4))
def test_whatever_befalls_the_lines_all_end_as_a_replay_of_the_hosts_input_does(seed, tmp_path):
    table = Table(4, line=BAD, seed=seed)
    table.host.record(tmp_path / "match.rec")
    random = table.random
    for _ in range(8):
        app = random.choice(table.apps)
        mishap = random.choice(["cut", "line", "stall", "come or go", "come or go", "speak"])
        if mishap == "speak":
            app.input.send(Said(random.randrange(100)))
        elif mishap == "line":
            app.net.simulate(random.uniform(0, 0.2), random.uniform(0, 0.05), random.uniform(0, 0.3))
        elif mishap == "stall":
            table.run(seconds := random.uniform(0.1, 1), without=[app])
            app.advance(seconds)
        elif app.net.state in ("offline", "lost"):
            app.net.join(table.code)
        elif mishap == "cut":
            table.cut(app, random.uniform(0.1, 2))
        elif app is not table.host:
            app.net.leave()
        table.run(random.uniform(0.1, 0.6), restless=True)
    checksums = table.agreed()
    table.host.record(None)

    offline = walkers()
    offline.replay(tmp_path / "match.rec")
    offline.step(table.host.net.stats.checked_tick - offline.tick)
    assert checksums == {offline.checksum()}
    assert table.host.net.stats.repairs == 0
    assert [app.net.reason for app in table.apps] == [""] * 4
