"""Commands, and the menus, the shortcuts and the help that are made from them."""

from collections.abc import Callable
from typing import NamedTuple

from slimgui import imgui

from engine.tools.editor.outline import DeferredCall

MOUSE = {
    "Select; add or take away": "click; Shift+click",
    "Select all that is in a box": "drag",
    "Select a part of a prefab": "double click",
    "Orbit": "middle drag, Alt+drag",
    "Pan": "Shift+middle drag, Alt+Shift+drag",
    "Zoom": "wheel",
    "Fly": "right button + WASD, Q, E, Shift",
    "Snap, or don't, for one drag": "hold Ctrl",
    "Cancel a drag": "Esc",
    "Change the parent": "drag a row of the tree",
}


class Command(NamedTuple):
    label: str
    action: Callable[[], object]
    keys: str = ""
    """Such as "Ctrl+Y, Ctrl+Shift+Z"."""
    is_on: Callable[[], bool] = bool


Menus = dict[str, list[Command]]


def show_menus(menus: Menus, later: DeferredCall) -> None:
    for title, commands in menus.items():
        if imgui.begin_menu(title):
            for command in commands:
                if imgui.menu_item(command.label, command.keys, command.is_on())[0]:
                    later(command.action)
            if imgui.is_key_pressed(imgui.Key.KEY_ESCAPE):
                imgui.close_current_popup()
            imgui.end_menu()


def take_shortcuts(menus: Menus, later: DeferredCall) -> None:
    for command in (each for commands in menus.values() for each in commands if each.keys):
        if any(imgui.is_key_chord_pressed(_chord(keys)) for keys in command.keys.split(", ")):
            later(command.action)


def _chord(keys: str) -> int:
    *modifiers, key = keys.upper().replace(" ", "_").split("+")
    return int(imgui.Key[f"KEY_{key}"]) | sum(int(imgui.Key[f"MOD_{each}"]) for each in modifiers)


def show_help(menus: Menus) -> None:
    keys = {each.label: each.keys for commands in menus.values() for each in commands if each.keys}
    rows = [*MOUSE.items(), *keys.items()]
    if imgui.begin_table("keys", 4, imgui.TableFlags.SIZING_FIXED_FIT | imgui.TableFlags.PAD_OUTER_X):
        half = (len(rows) + 1) // 2
        for left, right in zip(rows[:half], [*rows[half:], ("", "")], strict=False):
            for label, text in (left, right):
                imgui.table_next_column()
                imgui.text(label)
                imgui.table_next_column()
                imgui.text_colored((1.0, 0.8, 0.4, 1.0), f"{text}   ")
        imgui.end_table()
