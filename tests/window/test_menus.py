"""Menus, players and the window, with real keys and clicks and with SDL's virtual pads."""

import numpy as np
import pytest

from support import write

PADS = """
import ctypes, pygame, os
sdl = ctypes.CDLL(pygame.base.__file__)
sdl.SDL_JoystickOpen.restype = ctypes.c_void_p
pads, orders, taps = [], [], []
def plug():
    pads.append(ctypes.c_void_p(sdl.SDL_JoystickOpen(sdl.SDL_JoystickAttachVirtual(1, 6, 15, 0))))
def button(number, down, pad=0):
    sdl.SDL_JoystickSetVirtualButton(pads[pad], number, down)
def obey(app):
    while taps:
        button(taps.pop(), 0)
    if os.path.exists("order.py"):
        text = open("order.py").read()
        os.remove("order.py")
        exec(text, globals() | {"app": app})
def report(app):
    obey(app)
    return {
        "screen": app.screens.current, "size": app.window.size,
        "bound": app.input.bindings,
        "volumes": app.world.resource(Audio).volumes,
        "present": [app.input.player(n).present for n in range(3)],
        "held": [[n, k] for n in range(3) for k in ("pad a", "menu") if app.input.player(n).held(k)],
        "notes": orders,
    }
"""
BUTTONS = {"a": 0, "b": 1, "x": 2, "start": 6, "up": 11, "down": 12, "left": 13, "right": 14}


def order(window, code):
    write("draft.py", code).replace("order.py")
    window.until(lambda _: not (window.folder / "order.py").exists())
    return window.frames(3)


def pad(window, names):
    for name in names.split():
        order(window, f"button({BUTTONS[name]}, 1); taps.append({BUTTONS[name]})")


def keys(window, names):
    for name in names.split():
        window.xdo("key", name)
        window.frames(2)


@pytest.mark.parametrize("device", ["keys", "pad"])
@pytest.mark.long
def test_flight_keeps_a_new_key_the_volume_and_the_size(window, device):
    window.play("flight", "--quality", "low", code=PADS)
    assert (window.state()["screen"], window.state()["tick"]) == ("title", 0)
    if device == "keys":
        keys(window, "Return")
        window.until(lambda state: state["tick"] > 5)
        keys(window, "Escape Down Return")
        rows = np.flatnonzero((window.picture()[:, 640] == (255, 122, 184)).all(axis=1))
        top = rows[0] + 23
        window.click(640, top + 54 * 5)  # on the volume, just left of its bar
        window.click(645, top + 54)  # the window's size, on its left arrow
        keys(window, "Down " * 8 + "Return Return i Escape Escape")
        wanted = ["i", "up", "pad left stick down"]
    else:
        order(window, "plug()")
        pad(window, "a")
        window.until(lambda state: state["tick"] > 5)
        pad(window, "start down a down left down down down down left down down down down a right a x b b")
        wanted = ["pad x", "w", "up"]
    state = window.state()
    assert (state["screen"], state["size"], state["bound"]["climb"][0]) == ("pause", [960, 540], wanted)
    assert state["volumes"]["master"] < 1
    keys(window, "Down") if device == "keys" else pad(window, "down")
    window.xdo("key", "Return") if device == "keys" else write("draft.py", "button(0, 1)").replace("order.py")
    assert window.process.wait(60) == 0, window.errors
    window.play("flight", code=PADS)
    assert [window.state()[key] for key in ("size", "volumes")] == [state["size"], state["volumes"]]
    assert window.state()["bound"]["climb"][0] == wanted and "960x540" in window.xdo(
        "getwindowgeometry", window.id
    )


def test_players_join_and_leave_with_their_pads_and_the_window_obeys(window):
    setup = """
def prepare(app):
    app.input.assign(0, "keyboard"), app.input.assign(1, "pad"), app.input.assign(2, "pad")
    app.window.on_close = lambda: orders.append("asked")
    @app.screen
    def name(ui, world):
        orders[1:] = [ui.text_field("Name", "".join(orders[1:]))]
"""
    window.play("matrices", "--size", "320x180", code=PADS + setup)
    assert window.state()["present"] == [True, False, False]
    order(window, "plug(); plug()")
    order(window, "button(0, 1, 1); app.input.player(2).rumble()")
    window.xdo("keydown", "Menu")
    window.until(lambda state: (state["present"], state["held"]) == ([True] * 3, [[0, "menu"], [2, "pad a"]]))
    order(window, "sdl.SDL_JoystickDetachVirtual(0)")
    window.until(lambda state: state["present"] == [True, False, True])
    order(
        window,
        "app.window.title = 'Renamed'",
        "app.window.size, app.window.cursor = (400, 300), Texture([[(9, 9, 9)]])",
    )
    assert "Renamed" in window.xdo("getwindowname", window.id) and "400x300" in window.xdo(
        "getwindowgeometry", window.id
    )
    keys(window, "Escape")
    order(window, "app.screens.open('name')")
    window.xdo("type", "--delay", "60", "Hi w!")
    window.until(lambda state: state["notes"] == ["asked", "Hi w!"])
