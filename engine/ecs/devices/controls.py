"""The names of keys, mouse buttons and gamepad controls."""

import string

from engine.errors import EngineError, suggest


def _numbered_from(first: int, names: str) -> dict[str, int]:
    """Keys with consecutive scancodes. An underscore in a name stands for a space."""
    return {name.replace("_", " "): code for code, name in enumerate(names.split(), first)}


SCANCODES = {
    **_numbered_from(4, " ".join(string.ascii_lowercase + "1234567890")),
    **_numbered_from(40, "return escape backspace tab space - = [ ] \\"),
    **_numbered_from(51, "; ' ` , . / caps_lock f1 f2 f3 f4 f5 f6 f7 f8 f9 f10 f11 f12"),
    **_numbered_from(70, "print_screen scroll_lock break insert home page_up delete end page_down"),
    **_numbered_from(79, "right left down up numlock [/] [*] [-] [+] enter"),
    **_numbered_from(89, "[1] [2] [3] [4] [5] [6] [7] [8] [9] [0] [.] <"),
    **_numbered_from(103, "equals f13 f14 f15"),
    **_numbered_from(118, "menu"),
    **_numbered_from(224, "left_ctrl left_shift left_alt left_meta"),
    **_numbered_from(228, "right_ctrl right_shift right_alt right_meta"),
}
"""pygame's name for each key of a US keyboard, and the USB scancode of its place."""

MOUSE_BUTTONS = {1: "mouse left", 2: "mouse middle", 3: "mouse right", 6: "mouse back", 7: "mouse forward"}
"""By pygame's number for each."""
PAD_BUTTONS = tuple(
    f"pad {name}"
    for name in (
        *("a", "b", "x", "y", "back", "guide", "start", "left stick", "right stick"),
        *("left shoulder", "right shoulder", "up", "down", "left", "right"),
    )
)
"""In the order of SDL's controller buttons."""
PAD_ANALOG = (
    *(f"pad left stick {way}" for way in ("up", "down", "left", "right")),
    *(f"pad right stick {way}" for way in ("up", "down", "left", "right")),
    "pad left trigger",
    "pad right trigger",
)
"""The controls that can be partly down."""
CONTROLS = dict.fromkeys(
    (*SCANCODES, *MOUSE_BUTTONS.values(), "wheel up", "wheel down", *PAD_BUTTONS, *PAD_ANALOG)
)
"""Every control's name, as an ordered set."""


def label_of(name: str) -> str:
    """A control's name as a player is shown it, such as "W", "F1" or "Left shift"."""
    name = name.removeprefix("pad ")
    if len(name) < 2 or name[1:].isdigit():
        return name.upper()
    return name.capitalize()


def checked_control(name: object) -> str:
    """The control that `name` means, in any letter case. It raises if there is none."""
    folded = " ".join(str(name).lower().split())
    if folded not in CONTROLS:
        raise EngineError(f"no key or button is named {name!r}{suggest(name, CONTROLS, always=True)}")
    if not isinstance(name, str):
        raise EngineError(f'write the key {name} in quotes: "{name}"')
    return folded
