"""The text of the F1 help: a table of the bindings and the hotkeys, with tabs between its columns."""

from collections.abc import Callable, Iterable
from typing import TypeAlias

from engine.ecs.devices.bindings import Binding
from engine.ecs.devices.controls import label_of
from engine.languages.phrases import Phrase, as_read, tr

_Sides: TypeAlias = list[tuple[str, ...]]
"""The controls of an action, or those of each side of an axis."""


def help_text(
    bindings: dict[str, Binding], hotkeys: Iterable[tuple[str, str]], printed_on: Callable[[str], str]
) -> str:
    """A line for each action, axis and labelled hotkey. `hotkeys` are pairs of a key and its label.

    `printed_on` gives what the player's keyboard has on a key. It is all in the player's language.
    """
    lines = [as_read("\t" + tr("Keyboard and mouse") + "\t" + tr("Gamepad"))]
    for name, sides in _binding_rows(bindings) + _hotkey_rows(hotkeys):
        if any(sides):
            keyboard = _cell(sides, printed_on, for_pad=False)
            pad = _cell(sides, printed_on, for_pad=True)
            lines.append(f"{_title(name)}\t{keyboard}\t{pad}".rstrip("\t"))
    return "\n".join(lines)


def help_hint() -> str:
    """What tells a player of the help, as a game starts."""
    return as_read("F1  " + tr("controls", context="hint"))


def _title(name: str) -> str:
    """A name is looked up as the screen "controls" does it. A label that `tr` made has its own message."""
    if isinstance(name, Phrase):
        words = as_read(name)
        return words[:1].upper() + words[1:]
    return as_read(tr(name.replace("_", " ").capitalize().strip(), context="action"))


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
    all_labels = []
    for side in sides:
        labels = [label_of(printed_on(control)) for control in side if control.startswith("pad ") == for_pad]
        if labels:
            all_labels.append(labels)
    if len(all_labels) == 2:
        # "Left stick up" and "Left stick down" are shown as just "Left stick".
        positive, negative = map(", ".join, all_labels)
        stick = positive.rpartition(" ")[0]
        if stick.endswith("stick") and negative.startswith(stick):
            sticks = {"Left stick": tr("Left stick", context="axis")}
            sticks["Right stick"] = tr("Right stick", context="axis")
            if stick in sticks:
                return as_read(sticks[stick])
    context = "pad" if for_pad else "key"
    texts = [", ".join(as_read(tr(label, context=context)) for label in labels) for labels in all_labels]
    separator = as_read("  " + tr("or", context="between keys") + "  ") if "/" in texts else "  /  "
    return separator.join(texts)
