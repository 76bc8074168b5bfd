"""A match through edits at awkward moments, long frames and slow ones."""

from contextlib import closing
from itertools import count
from pathlib import Path

import pytest
from wires import Wires

from engine.features.net import edit_watch
from engine.plugin import effects, player_changes
from matches import FRAME, Table, tally, walkers

SLOW = (0.1, 0.0, 0.0)


def table_that_acts(tick, act):
    """That tick calls `act` with its App and the number of its machine."""
    numbers = count()

    def make():
        app = walkers()
        number = next(numbers)

        def act_once(world, dt):
            if world.tick == tick:
                act(app, number)

        app.add_system(act_once)
        return app

    return Table(line=SLOW, make=make)


def edit(app, number):
    with player_changes(app):
        tally(app).said.append(number)


def saved(path):
    app = walkers()
    app.load_game(path)
    return app.tick, tally(app).said


def test_a_ticks_save_outlasts_an_edit_before_it_is_confirmed():
    table = table_that_acts(30, lambda app, number: app.save_game(f"{number}.save"))
    table.run_until(lambda: table.host.tick == 32)
    assert not Path("0.save").exists()
    edit(table.host, 5)
    table.run(0.6)
    assert saved("0.save") == (31, [])
    assert [tally(app).said for app in table.apps] == [[5]] * 2


def test_a_guest_that_is_behind_has_a_ticks_lasting_effect_before_it_takes_the_hosts_edit():
    done = []
    table = table_that_acts(30, lambda app, number: effects(app.world).lasting(lambda: done.append(number)))
    table.run_until(lambda: table.host.tick == 25)
    table.run(0.2, without=[table.guest])
    edit(table.host, 5)
    table.run(0.5, without=[table.guest])
    table.run(0.6)
    assert (done, tally(table.guest).said) == ([0, 1], [5])


@pytest.mark.parametrize(("interrupt", "said"), [("edit", [7]), ("load", [8])])
def test_a_ticks_load_outlasts_an_edit_but_not_a_later_load(interrupt, said):
    for number in (7, 8):
        other = walkers()
        other.step(40)
        tally(other).said.append(number)
        other.save_game(f"{number}.save")
    table = table_that_acts(30, lambda app, number: app.load_game("7.save"))
    table.run_until(lambda: table.host.tick == 32)
    if interrupt == "edit":
        edit(table.host, 5)
    else:
        table.host.load_game("8.save")
    table.run(0.6)
    assert [tally(app).said for app in table.apps] == [said] * 2


@pytest.fixture
def quick_machine(monkeypatch):
    """However busy this one is, the host has time to look at every frame."""
    monkeypatch.setattr(edit_watch, "_SECONDS_A_FRAME", 1.0)


@pytest.mark.usefixtures("quick_machine")
@pytest.mark.parametrize("editor", ["loop", "frame system"])
def test_a_plain_edit_on_the_host_holds_for_all_through_a_rollback(editor):
    table = Table(line=SLOW)
    table.run(0.5)
    table.guest.input.press("space")
    table.run(3 * FRAME)
    waiting = [5]

    def say(world, dt):
        if waiting:
            tally(table.host).said.append(waiting.pop())

    if editor == "loop":
        say(table.host.world, 0)
    else:
        table.host.add_system(say, phase="frame")
    table.run(0.6)
    assert [tally(app).said for app in table.apps] == [[5]] * 2


@pytest.mark.usefixtures("quick_machine")
def test_an_edit_in_every_frame_is_reported_once_and_shuts_no_guest_out(capsys):
    table = Table(line=SLOW)
    for frame in range(50):
        tally(table.host).digest += 1
        if frame == 30:
            table.guest.input.press("space")
        table.run(FRAME)
    assert capsys.readouterr().err.count("keeps changing resource Tally outside the ticks") == 1
    assert tally(table.host).jumps[1] == 1


def test_a_long_frame_on_both_machines_drops_nobody():
    table = Table(line=SLOW)
    table.run(0.3)
    table.cut(table.guest, FRAME)  # so that no packet lies waiting
    table.run(FRAME)
    for app in table.apps:
        app.advance(15)
    table.run(0.5)
    assert [(app.net.state, app.net.players) for app in table.apps] == [("playing", [0, 1])] * 2
    assert len(table.agreed()) == 1


def test_a_guest_that_stood_still_is_told_that_it_was_dropped_and_can_come_back():
    table = Table()
    for _ in range(12):
        table.host.advance(1)
    table.guest.advance(12)
    assert table.guest.net.reason.startswith("The host dropped this player, because nothing came")
    table.guest.net.join(table.code)
    table.run_until(lambda: table.guest.net.state == "playing")
    assert (table.guest.net.player, len(table.agreed())) == (1, 1)


def test_a_link_that_closes_on_a_silent_peer_tells_it_so():
    with closing(Wires()) as wires:
        host, guest = wires.pair()
        wires.transports.remove(guest)
        wires.run(12, frame=0.5)
        wires.transports.append(guest)
        wires.frame()
        assert wires.reasons(guest) == wires.reasons(host) != []
        assert "connection to the player was lost" in wires.reason(guest)


def test_a_guest_with_slow_frames_keeps_up():
    table = Table()
    table.run(0.2)
    for _ in range(5):
        table.run(0.7, without=[table.guest])
        table.guest.advance(0.7)
    assert table.host.tick - table.guest.tick < 10


@pytest.mark.parametrize("slow", ["host", "guest", "both"])
def test_slow_frames_do_not_throttle_a_state(slow):
    with closing(Wires()) as wires:
        host, guest = wires.pair()
        wires.run(1, frame=0.05)
        wires.link(host).send_message(bytes(1_000_000))
        starved = {"host": [host], "guest": [guest], "both": [host, guest]}[slow]
        began = wires.now
        while not wires.messages(guest) and wires.now - began < 60:
            wires.transports = [each for each in (host, guest) if each not in starved]
            wires.run(0.35, frame=0.05)
            wires.transports = [host, guest]
            wires.frame(0.05)
        assert wires.now - began < 6
