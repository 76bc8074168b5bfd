"""`ecliptic play --host` and `--join`, in two real windows on loopback."""

from types import SimpleNamespace

import pytest

from support import ecliptic

CODE = """
def prepare(app):
    app.hotkey("r", lambda: app.rewind(30))
    app.hotkey("l", lambda: app.restore(app.snapshot()))
    app.hotkey("p", lambda: setattr(app.clock, "paused", True))
def report(app):
    net = app.net
    cube = app.world.get(app.world.find("cube"), Transform).position
    return {
        "state": net.state, "code": net.code, "screen": app.screens.current, "repairs": net.stats.repairs,
        "copied": app.window.clipboard, "cube": cube,
    }
"""
OPTIONS = "--quality", "low"


@pytest.fixture(scope="module")
def match(new_window):
    """What the two windows report at each step of a match of a game with no online screen."""
    seen = SimpleNamespace()
    with new_window() as host, new_window() as guest:
        host.play("matrices", "--host", "--address", "127.0.0.1", *OPTIONS, code=CODE)
        seen.waiting = host.keys("Return")
        guest.play("matrices", "--join", seen.waiting["code"], *OPTIONS, code=CODE)
        seen.playing = [each.until(lambda state: state["tick"] > 10) for each in (host, guest)]

        tick = guest.keys("r", "l", "p")["tick"]
        guest.until(lambda state: state["tick"] > tick + 10)
        guest.keys("F3")
        guest.click(640, 580)  # the cube
        seen.guests_edit = guest.type_into(950, 86, "-1.5")
        seen.guests_errors = guest.errors
        guest.keys("F3")
        host.keys("F3")
        host.click(640, 580)
        host.type_into(950, 86, "2.5")
        seen.hosts_edit = guest.until(lambda state: state["cube"][0] != 0, 20)
        host.quit()
        seen.lost = guest.until(lambda state: state["screen"] == "online")
    return seen


@pytest.mark.long
class TestTwoWindows:
    def test_the_host_sees_the_code_and_copies_it(self, match):
        assert (match.waiting["screen"], match.waiting["copied"]) == ("online", match.waiting["code"])

    def test_the_lobby_closes_when_play_begins(self, match):
        assert [(each["state"], each["screen"]) for each in match.playing] == [("playing", None)] * 2

    def test_a_hotkey_that_is_refused_shows_why(self, match):
        assert "can't be rewound" in match.guests_errors
        assert "only the host" in match.guests_errors

    def test_only_the_hosts_inspector_edits_the_world(self, match):
        assert (match.guests_edit["cube"][0], match.hosts_edit["cube"][0]) == (0, 2.5)
        assert match.hosts_edit["repairs"] == 0

    def test_the_guest_is_told_when_the_host_quits(self, match):
        assert match.lost["state"] == "lost"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--host", "--join", "ABC"], "not both"),
        (["--port", 4000], "--port goes with --host"),
        (["--host", "--players", 5], "2 to 4 players"),
        (["--join", "ABC"], "typo"),
    ],
)
def test_wrong_options_are_refused_before_a_window_opens(options, message):
    assert message in ecliptic("play", "matrices", *options, status=2).stderr
