"""Menus, players and the window, with real keys and clicks and with SDL's virtual pads."""

from types import SimpleNamespace

import numpy as np
import pytest
from remote_control import BUTTONS, REMOTE_CONTROL, run_in_game, send, tap_buttons, tap_keys

FOCUS_COLOR = (255, 122, 184)
ROW_HEIGHT = 54


def change_settings_with_keys(window):
    tap_keys(window, "Return")
    window.until(lambda state: state["tick"] > 5)
    tap_keys(window, "Escape Down Return")
    is_focused = (window.picture()[:, 640] == FOCUS_COLOR).all(axis=1)
    first_row = np.flatnonzero(is_focused)[0] + 23
    window.click(640, first_row + 5 * ROW_HEIGHT)  # on the volume, just left of its bar
    window.click(645, first_row + ROW_HEIGHT)  # the window's size, on its left arrow
    tap_keys(window, "Down " * 8 + "Return Return i Escape Escape")


def quit_with_keys(window):
    tap_keys(window, "Down")
    window.xdo("key", "Return")


def change_settings_with_pad(window):
    run_in_game(window, "plug()")
    tap_buttons(window, "a")
    window.until(lambda state: state["tick"] > 5)
    tap_buttons(window, "start down a down left down down down down left down down down down a right a x b b")


def quit_with_pad(window):
    tap_buttons(window, "down")
    send(f"button({BUTTONS['a']}, 1)")


@pytest.mark.long
@pytest.mark.parametrize(
    ("change_settings", "choose_quit", "climb"),
    [
        (change_settings_with_keys, quit_with_keys, ["i", "up", "pad left stick down"]),
        (change_settings_with_pad, quit_with_pad, ["pad x", "w", "up"]),
    ],
    ids=["keys", "pad"],
)
def test_flight_keeps_its_changed_settings_for_the_next_launch(window, change_settings, choose_quit, climb):
    window.play("flight", "--quality", "low", code=REMOTE_CONTROL)
    assert window.state()["screen"] == "title"
    assert window.state()["tick"] == 0

    change_settings(window)
    changed = window.state()
    assert changed["screen"] == "pause"
    assert changed["size"] == [960, 540]
    assert changed["bound"]["climb"][0] == climb
    assert changed["volumes"]["master"] < 1
    choose_quit(window)
    assert window.process.wait(60) == 0, window.errors

    window.play("flight", code=REMOTE_CONTROL)
    relaunched = window.state()
    assert relaunched["size"] == changed["size"]
    assert relaunched["volumes"] == changed["volumes"]
    assert relaunched["bound"]["climb"][0] == climb
    assert "960x540" in window.xdo("getwindowgeometry", window.id)


def test_players_join_and_leave_with_their_pads(window):
    assign = """
def prepare(app):
    for player, device in enumerate(["keyboard", "pad", "pad"]):
        app.input.assign(player, device)
"""
    window.play("matrices", "--size", "320x180", code=REMOTE_CONTROL + assign)
    assert window.state()["present"] == [True, False, False]

    run_in_game(window, "plug(); plug()")
    run_in_game(window, "button(0, 1, pad=1); app.input.player(2).rumble()")
    window.xdo("keydown", "Menu")
    state = window.until(lambda state: state["held"] == [[0, "menu"], [2, "pad a"]])
    assert state["present"] == [True, True, True]

    run_in_game(window, "sdl.SDL_JoystickDetachVirtual(0)")
    window.until(lambda state: state["present"] == [True, False, True])


@pytest.fixture(scope="module")
def obedient(new_window):
    """A game changes its window, is asked to close, and then takes some typing."""
    setup = """
def prepare(app):
    app.window.on_close = lambda: notes.append("asked")
    @app.screen
    def name(ui, world):
        notes[1:] = [ui.text_field("Name", "".join(notes[1:]))]
"""
    change = (
        "app.window.title = 'Renamed'; app.window.size = 400, 300; app.window.cursor = Texture([[(9, 9, 9)]])"
    )
    seen = SimpleNamespace()
    with new_window() as window:
        window.play("matrices", "--size", "320x180", code=REMOTE_CONTROL + setup)
        run_in_game(window, change)
        seen.title = window.xdo("getwindowname", window.id)
        seen.geometry = window.xdo("getwindowgeometry", window.id)
        tap_keys(window, "Escape")
        run_in_game(window, "app.screens.open('name')")
        window.xdo("type", "--delay", "60", "Hi w!")
        seen.notes = window.until(lambda state: "".join(state["notes"]).endswith("!"))["notes"]
    return seen


def test_the_window_takes_a_new_title(obedient):
    assert "Renamed" in obedient.title


def test_the_window_takes_a_new_size(obedient):
    assert "400x300" in obedient.geometry


def test_escape_calls_on_close_in_place_of_quitting(obedient):
    assert obedient.notes[0] == "asked"


def test_a_text_field_takes_real_typing(obedient):
    assert obedient.notes[1:] == ["Hi w!"]
