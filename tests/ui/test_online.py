"""The screen "online", and what the other screens do during a match."""

import pytest

from engine import Camera, EngineError, Ui, shown_players
from engine.features.net import transport
from engine.features.net.transport.memory import MemoryNetwork
from engine.plugin import shown_text
from matches import FRAME, Jumped, Table, Tally, tally, walkers


def game():
    app = walkers()
    app.screens.add_title("Walkers", state="play")
    app.screens.add_pause()
    app.screens.add_saves()
    app.screens.add_online()
    return app


class Players:
    """Works the menus of a table's machines by what they say."""

    def __init__(self, table, monkeypatch):
        self.table = table
        self._texts = []
        self._focused = None
        for kind in ("label", "button", "choice", "text_field"):
            monkeypatch.setattr(Ui, kind, self._noting(getattr(Ui, kind)))

    def _noting(self, widget):
        def show(ui, text, *arguments, **keywords):
            result = widget(ui, text, *arguments, **keywords)
            self._texts.append(str(shown_text(text)))
            if ui.last.focused:
                self._focused = self._texts[-1]
            return result

        return show

    def texts(self, app):
        """What a machine's screens and HUD show in its next frame."""
        self.table.run(FRAME, without=[app])
        self._texts = []
        self._focused = None
        app.advance(FRAME)
        return self._texts

    def tap(self, app, key):
        app.input.press(key)
        self.table.run(FRAME)
        app.input.release(key)
        self.table.run(FRAME)

    def choose(self, app, *texts, down="down", press="return"):
        for text in texts:
            self.table.run(FRAME)
            for _ in range(8):
                shown = self.texts(app)
                if self._focused == text:
                    break
                self.tap(app, down)
            assert self._focused == text, shown
            self.tap(app, press)


class Lobby(Table):
    """Two machines at their titles, neither of them online yet."""

    def __init__(self):
        self.network = MemoryNetwork(0)
        self.apps = []
        self._line = ()
        for _ in range(2):
            self.add_machine(game()).screens.open("title")
        self.host = self.apps[0]

    def wait_for_play(self):
        self.run_until(lambda: all(app.net.state == "playing" for app in self.apps))


@pytest.fixture
def lobby(monkeypatch):
    return Players(Lobby(), monkeypatch)


@pytest.fixture
def match(monkeypatch):
    return Players(Table(make=game, line=(0.05, 0, 0)), monkeypatch)


def meet(players, **keys):
    host, guest = players.table.apps
    players.choose(host, "Online", "Host a match", "Host", "Copy the code", **keys)
    guest.window.clipboard = f" {host.window.clipboard}\r\n"
    players.choose(guest, "Online", "Join a match", "Paste", "Join", **keys)
    players.table.wait_for_play()
    players.table.run(0.2)


@pytest.mark.parametrize("keys", [{}, {"down": "pad down", "press": "pad a"}], ids=["keys", "pad"])
def test_two_players_get_from_their_titles_into_play(lobby, keys):
    meet(lobby, **keys)
    assert [(app.screens.current, app.world.state) for app in lobby.table.apps] == [(None, "play")] * 2
    assert len(lobby.table.agreed()) == 1


def test_the_host_may_start_without_the_others(lobby):
    host, guest = lobby.table.apps
    lobby.choose(host, "Online", "Host a match", "Players", "Host")
    guest.net.join(host.net.code)
    lobby.table.run(0.2)
    assert "Players: 2 of 3" in lobby.texts(guest)
    lobby.choose(host, "Start without the others")
    lobby.table.wait_for_play()


def test_escape_in_the_lobby_goes_back_to_the_title(lobby):
    host = lobby.table.host
    lobby.choose(host, "Online", "Host a match", "Host")
    lobby.tap(host, "escape")
    assert (host.net.state, host.screens.current, host.clock.paused) == ("offline", "title", True)


def test_a_join_that_fails_is_explained(lobby):
    guest = lobby.table.guest
    guest.window.clipboard = "nobody"
    lobby.choose(guest, "Online", "Join a match", "Paste", "Join")
    lobby.table.run(0.2)
    assert "The host doesn't answer." in lobby.texts(guest)


def test_a_mistyped_code_is_explained_in_the_players_language(lobby):
    guest = lobby.table.guest
    guest.net._network = transport
    guest.window.clipboard = "hello"
    lobby.choose(guest, "Online", "Join a match", "Paste", "Join")
    guest.languages.current = "de"
    assert any("Tippfehler" in text for text in lobby.texts(guest))


def test_a_guest_is_told_that_the_host_has_gone_and_gets_the_title(match):
    host, guest = match.table.apps
    match.tap(host, "escape")
    match.choose(host, "Online", "End the match")
    match.table.run(0.3)
    assert "The host has left." in match.texts(guest)
    match.choose(guest, "Back")
    assert [(app.screens.current, app.net.state) for app in (host, guest)] == [("title", "offline")] * 2


def test_a_hosts_reason_is_shown_as_it_is(match):
    reason = "No {room} for [b]you</b> {."
    match.table.host.net._peer._guests[0].connection.link.close(reason)
    match.table.run(0.3)
    assert reason in match.texts(match.table.guest)


def test_the_host_is_told_who_has_left(match):
    match.table.guest.net.leave()
    match.table.run(0.3)
    assert "Player 2 has left." in match.texts(match.table.host)


def test_a_sign_shows_only_while_the_line_is_down(match):
    guest = match.table.guest
    match.table.cut(guest, 3)
    match.table.run(2.8)
    assert match.texts(guest) == ["Waiting for the connection…"]
    match.table.run(2)
    assert match.texts(guest) == []


@pytest.mark.parametrize("seat", [0, 1])
def test_a_pause_menu_stops_nobody(match, seat):
    match.tap(match.table.apps[seat], "escape")
    ticks = [app.tick for app in match.table.apps]
    match.table.run(1)
    assert [app.tick - tick for app, tick in zip(match.table.apps, ticks, strict=True)] == pytest.approx(
        [60, 60], abs=3
    )
    assert [app.screens.current == "pause" for app in match.table.apps] == [seat == 0, seat == 1]


def test_a_pause_menu_lets_go_of_held_keys_and_takes_new_ones(match):
    host, guest = match.table.apps
    guest.input.press("d")
    match.table.run(0.3)
    assert host.input.player(1).held("right")
    match.tap(guest, "escape")
    match.table.run(0.3)
    assert not host.input.player(1).held("right")
    guest.input.release("d")
    guest.input.press("d")
    match.table.run(0.3)
    assert not host.input.player(1).held("right")


def test_an_open_pause_menu_pauses_once_the_match_is_over():
    def make():
        app = walkers()
        app.screens.add_pause()
        return app

    table = Table(make=make)
    table.guest.screens.open("pause")
    table.host.net.leave()
    table.run(0.2)
    assert table.guest.clock.paused


def test_only_the_host_is_offered_load_and_it_loads_for_all(match):
    host, guest = match.table.apps
    match.table.run(0.3)
    host.saves.save("Slot 1", thumbnail=False)
    match.tap(guest, "space")
    match.table.run(0.3)
    assert tally(host).jumps[1] == 1
    for app in (host, guest):
        match.tap(app, "escape")
    assert "Load" not in match.texts(guest)
    match.choose(host, "Load")
    match.tap(host, "return")
    match.table.run(1)
    assert tally(guest).jumps[1] == 0


def test_quitting_to_the_title_leaves_the_match(match):
    match.table.guest.screens.open("title")
    match.table.run(0.3)
    assert match.table.host.net.players == [0]
    assert match.table.guest.screens.current == "title"


@pytest.mark.parametrize(
    "act",
    [lambda app: setattr(app.world, "state", "won"), lambda app: app.restore(app.snapshot())],
    ids=["state", "restore"],
)
def test_a_guests_button_that_would_split_the_game_shows_a_notice(match, act):
    guest = match.table.guest

    @guest.screen
    def cheats(ui, world):
        if ui.button("Win"):
            act(guest)

    guest.screens.open("cheats")
    match.choose(guest, "Win")
    assert len(match.texts(guest)) == 2
    assert guest.world.state == ""
    assert len(match.table.agreed()) == 1


def game_with_a_deadline():
    """It is over after tick 100, unless player 1 has just jumped."""
    app = game()
    app.shown_at = []

    @app.system
    def judge(world, dt):
        if world.tick == 100 and not world.resource(Tally).jumps[1]:
            world.state = "over"

    @app.screen(during="over", pauses=True)
    def over(ui, world):
        app.shown_at.append(world.tick)

    return app


def test_a_state_that_is_only_guessed_opens_no_screen():
    table = Table(make=game_with_a_deadline, line=(0.1, 0, 0))
    table.run_until(lambda: table.guest.tick >= 98)
    table.guest.input.press("space")
    table.run_until(lambda: table.host.world.state == "over")
    table.run(1)
    assert (table.host.world.state, table.host.shown_at) == ("", [])


def test_a_states_screen_opens_everywhere_but_under_a_players_own():
    table = Table(make=game_with_a_deadline, line=(0.1, 0, 0))
    table.guest.screens.open("pause")
    table.run(3)
    assert [app.screens.current for app in table.apps] == ["over", "pause"]
    table.guest.screens.close()
    assert table.guest.screens.current == "over"


@pytest.mark.parametrize("options", [{"players": 1}, {"players": 5}, {"relay": 4433}])
def test_wrong_options_are_refused(app, options):
    with pytest.raises(EngineError):
        app.screens.add_online(**options)
    assert "online" not in app.screens


def test_the_screen_does_not_split_behind_the_news_that_the_host_has_gone():
    def make():
        app = walkers()
        app.screens.add_online()
        for seat in range(2):
            app.world.spawn(Camera(player=seat))
        return app

    table = Table(make=make)
    table.run(0.2)
    table.host.net.leave()
    table.run_until(lambda: table.guest.screens.current == "online")
    table.run(0.1)
    assert shown_players(table.guest.world) == [1]
    table.guest.screens.close()
    table.run(0.1)
    assert shown_players(table.guest.world) == [0, 1]


def table_with_system(system):
    """`system(app)` runs in every tick of a game that has a pause menu and a screen "talk"."""

    def talk(ui, world):
        ui.label("Hello")

    def make():
        app = walkers()
        app.screens.add_pause()
        app.screen(talk)
        app.add_system(lambda world, dt: system(app))
        return app

    return Table(make=make)


def host_jumps(table):
    table.host.input.press("space")
    table.run(0.1)
    table.host.input.release("space")
    table.run(0.1)


def test_a_system_that_rests_while_a_menu_is_open_makes_no_drift():
    def count_unless_in_menu(app):
        if not app.screens.current:
            tally(app).digest += 1

    table = table_with_system(count_unless_in_menu)
    table.guest.screens.open("pause")
    assert len(table.agreed()) == 1
    assert table.guest.net.stats.repairs == 0


def test_a_tick_opens_its_screen_beneath_the_pause_menu():
    table = table_with_system(lambda app: app.world.events(Jumped) and app.screens.open("talk"))
    table.guest.screens.open("pause")
    host_jumps(table)
    assert [app.screens.current for app in table.apps] == ["talk", "pause"]
    table.guest.screens.close()
    assert table.guest.screens.current == "talk"


@pytest.mark.parametrize("method", ["close", "close_all"])
def test_a_tick_closes_its_screen_and_not_the_pause_menu(method):
    table = table_with_system(lambda app: app.world.events(Jumped) and getattr(app.screens, method)())
    table.guest.screens.open("talk")
    table.guest.screens.open("pause")
    host_jumps(table)
    assert table.guest.screens.current == "pause"
    table.guest.screens.close()
    assert table.guest.screens.current is None


def test_a_frame_system_opens_a_screen_for_one_player():
    table = table_with_system(lambda app: None)
    for app in table.apps:

        def open_for_jumper(world, dt, app=app):
            if any(jumped.seat == app.net.player for jumped in world.events(Jumped)):
                app.screens.open("talk")

        app.add_system(open_for_jumper, "frame")
    host_jumps(table)
    assert [app.screens.current for app in table.apps] == ["talk", None]
