"""The text of the F1 help: a table of the bindings and the hotkeys, with tabs between its columns."""

from collections.abc import Callable, Iterable
from typing import TypeAlias

from engine.ecs.devices.bindings import Binding
from engine.ecs.devices.controls import label_of

_Sides: TypeAlias = list[tuple[str, ...]]
"""The controls of an action, or those of each side of an axis."""


def help_text(
    bindings: dict[str, Binding], hotkeys: Iterable[tuple[str, str]], printed_on: Callable[[str], str]
) -> str:
    """A line for each action, axis and labelled hotkey. `hotkeys` are pairs of a key and its label.

    `printed_on` gives what the player's keyboard has on a key.
    """
    lines = ["\tKeyboard and mouse\tGamepad"]
    for name, sides in _binding_rows(bindings) + _hotkey_rows(hotkeys):
        if any(sides):
            title = name.replace("_", " ").capitalize()
            keyboard = _cell(sides, printed_on, for_pad=False)
            pad = _cell(sides, printed_on, for_pad=True)
            lines.append(f"{title}\t{keyboard}\t{pad}".rstrip("\t"))
    return "\n".join(lines)


def _binding_rows(bindings: dict[str, Binding]) -> list[tuple[str, _Sides]]:
    return [(name, [side for side in binding if side is not None]) for name, binding in bindings.items()]


def _hotkey_rows(hotkeys: Iterable[tuple[str, str]]) -> list[tuple[str, _Sides]]:
    """Keys with the same label share a row."""
    keys_by_label: dict[str, list[str]] = {}
    for key, label in hotkeys:
        if label:
            keys_by_label.setdefault(label, []).append(key)
    return [(label, [tuple(keys)]) for label, keys in keys_by_label.items()]


def _cell(sides: _Sides, printed_on: Callable[[str], str], *, for_pad: bool) -> str:
    """One row's controls on the pad, or else those on the keyboard and the mouse."""
    texts = []
    for side in sides:
        labels = [label_of(printed_on(control)) for control in side if control.startswith("pad ") == for_pad]
        if labels:
            texts.append(", ".join(labels))
    if len(texts) == 2:
        # "Left stick up" and "Left stick down" are shown as just "Left stick".
        stick = texts[0].rpartition(" ")[0]
        if stick.endswith("stick") and texts[1].startswith(stick):
            return stick
    separator = "  or  " if "/" in texts else "  /  "
    return separator.join(texts)
