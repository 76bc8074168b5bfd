"""Hosting, joining, leaving and coming back."""

import pytest

from engine import App, EngineError
from matches import FRAME, Table, tally, walkers

SLOW = (0.1, 0.01, 0.05)


def test_an_app_is_offline_at_first():
    net = App().net
    assert (net.state, net.reason, net.player, net.players) == ("offline", "", 0, [])


def test_no_tick_runs_until_the_seats_are_full():
    table = Table(3, guests=1)
    table.run(0.5)
    assert [(app.net.state, app.tick, app.net.players) for app in table.apps] == [("waiting", 0, [0, 1])] * 2


def test_seats_go_in_order_of_joining():
    assert [app.net.player for app in Table(4).apps] == [0, 1, 2, 3]


def test_everyone_joins_in_the_first_tick():
    seen = []

    def make():
        app = walkers()
        app.add_system(lambda world, dt: seen.append(len(world)))
        return app

    table = Table(2, make=make)
    table.run(0.2)
    assert set(seen) == {2}


def test_play_begins_from_the_hosts_state():
    table = Table(2, guests=0)
    tally(table.host).said.append(7)
    table.add_guest()
    table.run(0.3)
    assert tally(table.guest).said == [7]


def test_a_player_who_was_playing_offline_does_not_join_again():
    def make():
        app = walkers()
        app.input.assign(0, "keyboard")
        app.step(3)
        return app

    table = Table(2, make=make)
    table.run(0.2)
    assert tally(table.guest).arrivals == [0, 1]


def test_the_host_can_start_early_and_a_friend_join_late():
    table = Table(3, guests=1, line=SLOW)
    table.run(0.5)
    table.host.net.start()
    table.run(1, restless=True)
    late = table.add_guest()
    table.run(2, restless=True)
    assert (late.net.player, tally(late).arrivals) == (2, [0, 1, 2])
    assert len(table.agreed()) == 1


def test_a_full_game_says_so():
    table = Table(2)
    third = table.add_guest()
    table.run(0.2)
    assert (third.net.state, third.net.reason) == ("lost", "The game is full: all of its 2 seats are taken.")


def test_another_version_is_refused_in_plain_words():
    table = Table(2, guests=0)
    guest = table.add_guest(walkers(version=2))
    table.run(0.2)
    assert "version 1 of the game, and the other has 2" in guest.net.reason
    assert (guest.net.state, table.host.net.state) == ("lost", "waiting")


def test_a_guest_who_leaves_departs_and_the_others_play_on():
    table = Table(3, line=SLOW)
    table.run(0.5)
    table.guest.net.leave()
    table.run(1)
    assert (tally(table.apps[2]).departures, table.host.net.players) == ([1], [0, 2])


def test_a_guest_comes_back_to_the_same_seat():
    table = Table(4)
    for app in table.apps[1:]:
        app.net.leave()
    table.run(0.2)
    table.apps[2].net.join(table.code)
    table.run(1.2)
    assert (table.apps[2].net.player, tally(table.host).arrivals[-1]) == (2, 2)


def test_a_player_whose_game_crashed_can_have_the_seat_again():
    table = Table(2)
    table.run(0.2)
    table.apps.pop()
    table.run(3.2)
    again = table.add_guest()
    table.run(0.5)
    assert (again.net.state, tally(again).arrivals, tally(again).departures) == ("playing", [0, 1, 1], [1])


@pytest.mark.parametrize("go", [App.close, lambda app: app.net.leave()])
def test_when_the_host_goes_the_others_are_told(go):
    table = Table(2)
    go(table.host)
    table.run(0.1)
    assert (table.guest.net.state, table.guest.net.reason) == ("lost", "The host has left.")


def test_a_host_that_vanishes_is_given_up():
    table = Table(2)
    for _ in range(24):
        table.guest.advance(0.5)
    assert (table.guest.net.state, "nothing came" in table.guest.net.reason) == ("lost", True)


def test_after_leaving_the_game_plays_on_offline():
    table = Table(2)
    table.run(0.2)
    table.guest.net.leave()
    tick = table.guest.tick
    table.guest.step(5)
    assert (table.guest.net.state, table.guest.tick) == ("offline", tick + 5)


def test_a_tick_cannot_read_the_seat():
    app = App()
    app.add_system(lambda world, dt: app.net.player)
    with pytest.raises(EngineError, match=r"a tick can't read app\.net\.player"):
        app.step()


def test_step_is_refused_online():
    with pytest.raises(EngineError, match=r"call app\.advance"):
        Table(2).host.step()


def test_a_second_match_is_refused_and_the_first_goes_on():
    table = Table(2)
    with pytest.raises(EngineError, match="during a match"):
        table.host.net.host()
    assert len(table.agreed()) == 1


@pytest.mark.parametrize("players", [1, 5, 2.5, "2"])
def test_a_match_has_two_to_four_players(players):
    with pytest.raises(EngineError, match="2 to 4 players"):
        App().net.host(players)


@pytest.mark.parametrize("line", [{"latency": -1}, {"jitter": float("nan")}, {"loss": 5}])
def test_an_impossible_line_is_refused(line):
    with pytest.raises(EngineError, match=next(iter(line))):
        App().net.simulate(**line)


def test_two_apps_play_over_real_sockets():
    with walkers() as host, walkers() as guest:
        guest.net.join(host.net.host(address="127.0.0.1", port=0))
        for frame in range(200):
            if frame == 100:
                guest.input.press("space")
            host.advance(FRAME)
            guest.advance(FRAME)
        assert tally(host).jumps == tally(guest).jumps == [0, 1, 0, 0]


def walkers_for(players):
    def make():
        app = walkers()
        for player in range(players):
            app.input.assign(player, "keyboard")
        return app

    return make


@pytest.mark.parametrize(("assigned", "departures"), [(0, [1]), (1, [1]), (2, [])])
def test_when_a_match_ends_the_seats_that_no_local_player_has_depart(assigned, departures):
    table = Table(make=walkers_for(assigned))
    table.run(0.2)
    table.host.net.leave()
    table.run(0.2)
    assert [tally(app).departures for app in table.apps] == [departures] * 2
    assert [tally(app).arrivals for app in table.apps] == [[0, 1]] * 2


def test_a_local_player_whom_a_match_left_out_joins_when_it_ends():
    table = Table(make=walkers_for(3))
    table.run(0.2)
    table.host.net.leave()
    table.run(0.2)
    assert tally(table.host).arrivals == [0, 1, 2]


@pytest.mark.parametrize("assigned", [0, 1])
def test_a_second_match_follows_some_play_alone(assigned):
    table = Table(make=walkers_for(assigned))
    table.run(0.2)
    table.host.net.leave()
    table.run(0.2)
    table.guest.net.join(table.host.net.host(2))
    table.run(0.5)
    assert [(tally(app).arrivals, tally(app).departures) for app in table.apps] == [([0, 1, 1], [1])] * 2
