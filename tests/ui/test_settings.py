"""Settings lose nothing: not to another copy of the game, a bad line, or another game."""

import enum
from pathlib import Path

import numpy as np
import pytest

from engine import App, Controllable, EngineError, EngineWarning, FirstPerson, FreeLook
from support import ecliptic, python, write


class Level(enum.IntEnum):
    HARD = 2


def settings():
    return App("Towers").settings


def test_one_run_of_a_game_keeps_and_sees_what_another_wrote():
    first, second = settings(), settings()
    assert second.get("unlocked", 0) == 0
    first["unlocked"] = 7
    second["name"] = "Bo"
    assert (second["unlocked"], first["name"], settings()["unlocked"]) == (7, "Bo", 7)


@pytest.mark.parametrize(
    "line",
    [
        b"frame_cap = 0",
        b"frame_cap =",
        b"quality = high",
        b"size = [1, 2",
        b'quality = "high',
        b"vsync = true",
        b"colour = 3",
        b"volumes.music = 11",
        b"actions.fire = 'nope'",
        b"# caf\xe9",
        b"\0\0\0\0",
    ],
)
def test_one_bad_line_costs_only_that_line(line):
    path = write(settings().path, "")
    path.write_bytes(text := b"vsync = false\n" + line + b"\nsensitivity = 2\n[game]\nunlocked = 7\n")
    with pytest.warns(EngineWarning, match="settings.toml"):
        settings()["name"] = "Bo"
        settings()["age"] = 9
        app = App("Towers")
        app.settings.keep()
        app.advance(0)
    assert (app.window.vsync, app.input.sensitivity) == (False, 2)
    assert [app.settings[name] for name in app.settings] == [7, "Bo", 9]
    assert [copy.read_bytes() for copy in path.parent.glob("*damaged*")] == [text]


def test_a_broken_heading_keeps_its_keys():
    write(settings().path, "[volumes]\nmusic = 1\n[game\nlevel = 1\n")
    with pytest.warns(EngineWarning, match="line 3"):
        assert settings()["level"] == 1


@pytest.mark.parametrize(("start", "newline"), [("", "\n"), ("\ufeff", "\r\n")])
def test_comments_and_spellings_outlast_a_change(start, newline):
    lines = ["Frame_Cap = 144  # my monitor", "", "[Game]", "# progress", "level = 1  # so far", ""]
    path = write(settings().path, "")
    path.write_bytes((start + newline.join(lines)).encode())
    settings()["level"] = 2
    assert path.read_bytes().decode() == newline.join(lines).replace("level = 1", "level = 2")


def test_the_file_of_a_newer_release_is_left_alone():
    path = write(settings().path, "format = 9\n")
    own = settings()
    with pytest.warns(EngineWarning, match="newer Ecliptic"):
        own["name"] = "Bo"
    assert (own["name"], path.read_text()) == ("Bo", "format = 9\n")


@pytest.mark.parametrize(
    ("given", "plain"),
    [(np.float64(12.5), 12.5), (np.float32(0.5), 0.5), (np.int32(3), 3), (np.True_, True), (Level.HARD, 2)],
)
def test_a_setting_reads_back_as_it_was_set(given, plain):
    own = settings()
    own["best"] = 1.0
    own["best"] = given
    for each in (own, settings()):
        assert repr(each.get("best", type(plain)())) == repr(each.get("best", given)) == repr(plain)


@pytest.mark.parametrize("value", [1 << 64, "\ud800", [1]], ids=["huge", "surrogate", "list"])
def test_what_could_not_be_read_back_is_refused(value):
    with pytest.raises(EngineError):
        settings()["odd"] = value


def test_two_new_games_keep_their_saves_apart_even_with_one_name():
    code = (
        "import main; saves = main.build().saves; saves.save({!r}, thumbnail=False); print(len(saves.list()))"
    )
    for maker in ("alice", "bob"):
        ecliptic("new", f"{maker}/cave_crawl")
        assert python(code.format(maker), PYTHONPATH=f"{maker}/cave_crawl") == "1\n"
    assert 'App("Cave crawl"' in Path("bob/cave_crawl/main.py").read_text()


def test_games_with_no_title_start_from_the_files_that_they_used_to_share():
    shared = App(identity="Ecliptic")
    shared.saves.save("Old", thumbnail=False)
    shared.settings["runs"] = 10
    code = """
        from engine import App
        app = App()
        app.settings["runs"] += 1
        print(app.settings["runs"], len(app.saves.list()))
        app.saves.save("New", thumbnail=False)
        """
    printed = [python(write(f"{game}/main.py", code)) for game in ("racer", "cave", "racer")]
    assert printed == ["11 1\n", "11 1\n", "12 2\n"]


@pytest.mark.parametrize("player", [Controllable, FirstPerson, FreeLook, None])
def test_the_controls_screen_lists_the_walking_keys_before_play_begins(app, player):
    if player:
        app.world.spawn(player())
    app.screens.add_title("Towers")
    app.screens.add_settings()
    for name in ("title", "controls"):
        app.screens.open(name)
        app.advance(1 / 60)
    for key in ("return", "i"):  # the first row is "Move forward"
        for change in (app.input.press, app.input.release):
            change(key)
            app.advance(1 / 60)
    assert app.input.bindings["move"][0] == ("i", "pad left stick up")
