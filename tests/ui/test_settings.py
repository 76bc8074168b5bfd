"""Settings lose nothing: not to another copy of the game, a bad line, or another game."""

import enum
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from engine import App, Audio, Controllable, EngineError, EngineWarning, FirstPerson, FreeLook
from support import ecliptic, python, tap, write


class Level(enum.IntEnum):
    HARD = 2


def settings():
    return App("Towers").settings


def game_with_a_settings_screen():
    app = App("Kept")
    app.screens.add_settings()
    scene = 'actions = { fire = "space", jump = "j" }\nresources.Audio.volumes.music = 0.5'
    app.load_scene(write("s.toml", scene))
    return app


def shows_a_warning(app):
    return (app.screenshot() == (255, 122, 112)).all(axis=2).any()


def test_before_play_the_standard_controls_stay_listed_after_one_is_changed():
    app = App("Unplayed")
    app.screens.add_settings()
    app.screens.open("controls")
    app.advance(0)
    tap(app, "return", "space")  # Move forward gets the key of Jump, which is further down the list
    assert shows_a_warning(app)


@pytest.fixture(scope="module")
def two_runs(new_folder):
    """The player changes settings in one run. The next run starts, and then loads its scene again."""
    with new_folder():
        first = game_with_a_settings_screen()
        first.screens.open("settings")
        tap(first, "down", "left")  # Window size
        tap(first, "down", "return")  # Vertical sync
        tap(first, *["down"] * 4, "left")  # Music
        tap(first, "down", "down", "right")  # Mouse sensitivity
        tap(first, "down", "return")  # Controls
        facts = SimpleNamespace(screen=first.screens.current, warned_before=shows_a_warning(first))
        tap(first, "return", "j")  # Fire gets the key of Jump
        facts.warned_after = shows_a_warning(first)
        first.settings["hard"] = True

        facts.second = game_with_a_settings_screen()
        facts.second.advance(0)
        facts.second.load_scene("s.toml", replace=True)
        facts.second.advance(0)
    return facts


def test_the_settings_screen_leads_to_the_controls(two_runs):
    assert two_runs.screen == "controls"


def test_a_key_that_is_bound_twice_shows_a_warning(two_runs):
    assert not two_runs.warned_before
    assert two_runs.warned_after


def test_the_windows_settings_are_kept(two_runs):
    window = two_runs.second.window
    assert (window.size, window.vsync) == ((960, 540), False)


def test_the_sensitivity_is_kept(two_runs):
    assert two_runs.second.input.sensitivity == 1.1


def test_the_players_volumes_outlast_a_scenes(two_runs):
    assert two_runs.second.world.resource(Audio).volumes == {"music": 0.45}


def test_the_players_bindings_outlast_a_scenes(two_runs):
    assert two_runs.second.input.bindings["fire"] == (("j",), None)


def test_a_value_of_the_games_own_is_kept(two_runs):
    assert two_runs.second.settings.get("hard", False)


def test_a_value_of_another_type_gives_the_default(two_runs):
    assert two_runs.second.settings.get("hard", "text") == "text"


def test_settings_say_which_of_the_games_own_they_hold(app):
    app.settings["hard"] = True
    assert "hard" in app.settings
    assert "easy" not in app.settings
    assert list(app.settings) == ["hard"]


def test_stored_volumes_apply_to_sound_that_first_comes_later():
    write(settings().path, "volumes = { music = 0.25, effects = 0.5 }")
    app = App("Towers")
    app.settings.keep()
    app.advance(0)
    app.world.resource(Audio).volumes["effects"] = 0.75
    app.advance(0)
    assert app.world.resource(Audio).volumes == {"music": 0.25, "effects": 0.75}


def test_one_run_of_a_game_sees_what_another_wrote():
    first = settings()
    second = settings()
    assert second.get("unlocked", 0) == 0
    first["unlocked"] = 7
    assert second["unlocked"] == 7


def test_one_run_of_a_game_keeps_what_another_wrote():
    first = settings()
    second = settings()
    second.get("unlocked")  # so that it has read the file before the other writes
    first["unlocked"] = 7
    second["name"] = "Bo"
    assert (second["unlocked"], first["name"], settings()["unlocked"]) == (7, "Bo", 7)


@pytest.mark.parametrize("text", ["", "size = [", "size = [0, 1]", "volumes = 3", "actions.fire = 'nope'"])
def test_a_damaged_file_gives_the_defaults_without_being_lost(text):
    app = game_with_a_settings_screen()
    path = write(app.settings.path, text)
    with pytest.warns(EngineWarning, match=r"settings.toml.*default settings"):
        app.advance(0)
    assert app.window.size == (1280, 720)
    app.settings["a"] = 1
    assert path.with_suffix(".damaged.toml").read_text() == text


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
    text = b"vsync = false\n" + line + b"\nsensitivity = 2\n[game]\nunlocked = 7\n"
    path.write_bytes(text)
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
def test_a_change_rewrites_only_its_own_value(start, newline):
    lines = ["Frame_Cap = 144  # my monitor", "", "[Game]", "# progress", "level = 1  # so far", ""]
    path = write(settings().path, "")
    path.write_bytes((start + newline.join(lines)).encode())
    settings()["level"] = 2
    assert path.read_bytes().decode() == newline.join(lines).replace("level = 1", "level = 2")


def test_the_file_of_a_newer_release_is_left_alone():
    path = write(settings().path, "format = 9\n")
    this_run = settings()
    with pytest.warns(EngineWarning, match="newer Ecliptic"):
        this_run["name"] = "Bo"
    assert this_run["name"] == "Bo"
    assert path.read_text() == "format = 9\n"


@pytest.mark.parametrize(
    ("value", "plain"),
    [(np.float64(12.5), 12.5), (np.float32(0.5), 0.5), (np.int32(3), 3), (np.True_, True), (Level.HARD, 2)],
)
def test_a_setting_reads_back_as_it_was_set(value, plain):
    this_run = settings()
    this_run["best"] = 1.0
    this_run["best"] = value
    for run in (this_run, settings()):
        assert repr(run.get("best", type(plain)())) == repr(plain)
        assert repr(run.get("best", value)) == repr(plain)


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
    tap(app, "return", "i")  # the first row is "Move forward"
    assert app.input.bindings["move"][0] == ("i", "pad left stick up")


def test_a_prompt_names_an_actions_first_control_on_each_device(app):
    app.input.bind("use", "pad left shoulder", "left shift", "e")
    assert app.screens.control_name("use") == "Left shift"
    assert app.screens.control_name("use", pad=True) == "Left shoulder"


def test_a_prompt_is_empty_for_a_device_with_no_control(app):
    app.input.bind("use", "e")
    assert app.screens.control_name("use", pad=True) == ""


def test_a_prompt_follows_the_players_choice():
    app = game_with_a_settings_screen()
    app.screens.open("controls")
    app.advance(0)
    tap(app, "return", "k")
    assert app.screens.control_name("fire") == "K"


def test_a_prompt_is_in_the_players_language(app):
    write("locale/de.po", 'msgid "Door"\nmsgstr "Tor"\n')
    app.languages.add("locale")
    app.languages.current = "de"
    assert app.screens.control_name("jump") == "Leertaste"


def test_a_prompt_for_an_unknown_action_is_refused(app):
    with pytest.raises(EngineError, match="no action is named 'fly'"):
        app.screens.control_name("fly")
