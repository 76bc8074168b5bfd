"""Menus, keyboard shortcuts and the help, which are all made from one table of commands."""

from collections.abc import Callable, Iterator
from itertools import zip_longest
from typing import NamedTuple, TypeAlias

from slimgui import imgui

from engine.tools.editor import colors
from engine.tools.editor.actions import Defer, UserAction

_MOUSE_HELP = {
    "Select; add or take away": "click; Shift+click",
    "Select all that is in a box": "drag",
    "Select a part of a prefab": "double click",
    "Create something on a spot": "right click",
    "Orbit": "middle drag, Alt+drag",
    "Pan": "Shift+middle drag, Alt+Shift+drag",
    "Zoom": "wheel",
    "Fly": "right button + WASD, Q, E, Shift",
    "Snap, or don't, for one drag": "hold Ctrl",
    "Cancel a drag": "Esc",
    "Change the parent": "drag a row of the tree",
    "Open a folder of assets": "double click",
}


class MenuCommand(NamedTuple):
    """One item of a menu."""

    label: str
    action: UserAction
    shortcuts: str = ""
    """Such as "Ctrl+Y, Ctrl+Shift+Z"."""
    is_checked: Callable[[], bool] = lambda: False


Menus: TypeAlias = dict[str, list[MenuCommand]]
"""The commands of each menu, by its title."""


def toggle_command(label: str, target: object, attribute: str, shortcuts: str = "") -> MenuCommand:
    """A command that switches a boolean attribute, and is checked while that is true."""

    def is_on() -> bool:
        return bool(getattr(target, attribute))

    def toggle() -> None:
        setattr(target, attribute, not is_on())

    return MenuCommand(label, toggle, shortcuts, is_on)


def draw_menu_bar(menus: Menus, defer: Defer) -> None:
    if not imgui.begin_main_menu_bar():
        return
    for title, commands in menus.items():
        if imgui.begin_menu(title):
            draw_menu_items(commands, defer)
            imgui.end_menu()
    imgui.end_main_menu_bar()


def draw_menu_items(commands: list[MenuCommand], defer: Defer) -> None:
    """Call it inside an open menu or popup."""
    for command in commands:
        was_clicked, _ = imgui.menu_item(command.label, command.shortcuts, command.is_checked())
        if was_clicked:
            defer(command.action)
    if imgui.is_key_pressed(imgui.Key.KEY_ESCAPE):
        imgui.close_current_popup()


def run_shortcuts(menus: Menus, defer: Defer) -> None:
    """Queue each command whose shortcut has just been pressed. Of two with one shortcut, the later has it."""
    actions: dict[int, UserAction] = {}
    for command in _commands_with_shortcuts(menus):
        for shortcut in command.shortcuts.split(", "):
            actions[_key_chord(shortcut)] = command.action
    for chord, action in actions.items():
        if imgui.is_key_chord_pressed(chord):
            defer(action)


def draw_help(menus: Menus) -> None:
    """List the mouse's gestures and the shortcuts, in two columns."""
    entries = list(_MOUSE_HELP.items())
    entries += [(command.label, command.shortcuts) for command in _commands_with_shortcuts(menus)]
    if not imgui.begin_table("keys", 4, imgui.TableFlags.SIZING_FIXED_FIT | imgui.TableFlags.PAD_OUTER_X):
        return
    half = (len(entries) + 1) // 2
    for row in zip_longest(entries[:half], entries[half:], fillvalue=("", "")):
        for label, shortcuts in row:
            imgui.table_next_column()
            imgui.text(label)
            imgui.table_next_column()
            imgui.text_colored(colors.SHORTCUT_TEXT, f"{shortcuts}   ")
    imgui.end_table()


def _commands_with_shortcuts(menus: Menus) -> Iterator[MenuCommand]:
    for commands in menus.values():
        yield from (command for command in commands if command.shortcuts)


def _key_chord(shortcut: str) -> int:
    """ImGui's number for a shortcut such as "Ctrl+Page Down"."""
    *modifiers, key = shortcut.upper().replace(" ", "_").split("+")
    chord = int(imgui.Key[f"KEY_{key}"])
    for modifier in modifiers:
        chord |= int(imgui.Key[f"MOD_{modifier}"])
    return chord
