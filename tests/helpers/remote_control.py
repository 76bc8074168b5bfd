"""Giving orders to a game in a real window, and working SDL's virtual pads in it."""

from support import write

REMOTE_CONTROL = """
import ctypes, pygame, os
sdl = ctypes.CDLL(pygame.base.__file__)
sdl.SDL_JoystickOpen.restype = ctypes.c_void_p
pads, notes, taps = [], [], []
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
        "notes": notes,
    }
"""
"""After each frame, this releases the pad's tapped buttons, and runs order.py if there is one."""
BUTTONS = {"a": 0, "b": 1, "x": 2, "start": 6, "up": 11, "down": 12, "left": 13, "right": 14}


def send(code):
    write("draft.py", code).replace("order.py")  # so that the game never reads half of it


def run_in_game(window, code):
    send(code)
    window.until(lambda _: not (window.folder / "order.py").exists())
    return window.frames(3)


def tap_buttons(window, names):
    for name in names.split():
        run_in_game(window, f"button({BUTTONS[name]}, 1); taps.append({BUTTONS[name]})")


def tap_keys(window, names):
    for name in names.split():
        window.act("key", name, frames=2)
