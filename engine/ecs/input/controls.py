"""The names of keys, mouse buttons and gamepad controls."""

import string

from engine.errors import EngineError, suggest


def _run(first: int, names: str) -> dict[str, int]:
    return {name.replace("_", " "): code for code, name in enumerate(names.split(), first)}


SCANCODES = {
    **_run(4, " ".join(string.ascii_lowercase + "1234567890")),
    **_run(40, "return escape backspace tab space - = [ ] \\"),
    **_run(51, "; ' ` , . / caps_lock f1 f2 f3 f4 f5 f6 f7 f8 f9 f10 f11 f12"),
    **_run(70, "print_screen scroll_lock break insert home page_up delete end page_down"),
    **_run(79, "right left down up numlock [/] [*] [-] [+] enter"),
    **_run(89, "[1] [2] [3] [4] [5] [6] [7] [8] [9] [0] [.] <"),
    **_run(103, "equals f13 f14 f15"),
    **_run(118, "menu"),
    **_run(224, "left_ctrl left_shift left_alt left_meta right_ctrl right_shift right_alt right_meta"),
}
"""pygame's name for each key of a US keyboard, and the USB scancode of its place."""

MOUSE_BUTTONS = {1: "mouse left", 2: "mouse middle", 3: "mouse right", 6: "mouse back", 7: "mouse forward"}
PAD_BUTTONS = tuple(
    f"pad {name}"
    for name in (
        *("a", "b", "x", "y", "back", "guide", "start", "left stick", "right stick"),
        *("left shoulder", "right shoulder", "up", "down", "left", "right"),
    )
)
"""In the order of SDL's controller buttons."""
PAD_ANALOG = (
    *(f"pad {side} stick {way}" for side in ("left", "right") for way in ("up", "down", "left", "right")),
    *("pad left trigger", "pad right trigger"),
)
CONTROLS = dict.fromkeys(
    (*SCANCODES, *MOUSE_BUTTONS.values(), "wheel up", "wheel down", *PAD_BUTTONS, *PAD_ANALOG)
)


def label_of(name: str) -> str:
    """A control as a player is shown it."""
    name = name.removeprefix("pad ")
    return name.upper() if len(name) < 2 or name[1:].isdigit() else name.capitalize()


def control(name: object) -> str:
    """The control that `name` means, in any letter case."""
    folded = " ".join(str(name).lower().split())
    if not isinstance(name, str) or folded not in CONTROLS:
        if folded in CONTROLS:
            raise EngineError(f'write the key {name} in quotes: "{name}"')
        raise EngineError(f"no key or button is named {name!r}{suggest(name, CONTROLS, always=True)}")
    return folded
