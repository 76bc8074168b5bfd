"""Which controls drive which actions and axes."""

from collections.abc import Iterable
from typing import TypeAlias

from engine.ecs.devices.controls import checked_control
from engine.ecs.devices.tables import TomlTable, checked_table
from engine.errors import EngineError, require

Controls: TypeAlias = str | Iterable[str]
"""The name of one control, or the names of several."""
Binding: TypeAlias = tuple[tuple[str, ...], tuple[str, ...] | None]
"""An axis's positive and negative controls, or an action's controls and None."""

STANDARD: dict[str, Binding] = {
    "move": (("w", "pad left stick up"), ("s", "pad left stick down")),
    "turn": (("a", "pad left stick left"), ("d", "pad left stick right")),
    "strafe": (("d", "pad left stick right"), ("a", "pad left stick left")),
    "rise": (("e", "pad right shoulder"), ("q", "pad left shoulder")),
    "look_sideways": (("left", "pad right stick left"), ("right", "pad right stick right")),
    "look_up": (("up", "pad right stick up"), ("down", "pad right stick down")),
    "zoom": (("=", "pad up"), ("-", "pad down")),
    "boost": (("left shift", "pad left trigger"), None),
    "jump": (("space", "pad a"), None),
    "crouch": (("c", "left ctrl", "pad b"), None),
    "drag_to_look": (("mouse left",), None),
    "drag_to_pan": (("mouse right", "mouse middle"), None),
    "reframe": (("f",), None),
}
"""What the built-in components read unless told otherwise."""


def checked_controls(names: object) -> tuple[str, ...]:
    """One control's name, or several, as a tuple. It raises if any is unknown."""
    if isinstance(names, Iterable) and not isinstance(names, str | dict):
        return tuple(checked_control(name) for name in names)
    return (checked_control(names),)


def parse_bindings(document: TomlTable) -> dict[str, Binding]:
    """Bindings from the `actions` and `axes` tables of a file."""
    bindings: dict[str, Binding] = {}
    for section, parse in (("actions", _parse_action), ("axes", _parse_axis)):
        table = document.get(section, {})
        require(isinstance(table, dict), f"{section} must be a table: [{section}]")
        for name, value in table.items():
            try:
                require(name.lower() not in bindings, "it is bound twice")
                bindings[name.lower()] = parse(value)
            except EngineError as error:
                raise EngineError(f"{section}.{name}: {error}") from None
    return bindings


def _parse_action(value: object) -> Binding:
    return checked_controls(value), None


def _parse_axis(value: object) -> Binding:
    sides = checked_table(value, ("positive", "negative"), "an axis")
    return checked_controls(sides.get("positive", ())), checked_controls(sides.get("negative", ()))


def bindings_document(bindings: dict[str, Binding]) -> TomlTable:
    """The reverse of `parse_bindings`."""
    actions = {}
    axes = {}
    for name, (positive, negative) in bindings.items():
        if negative is None:
            actions[name] = list(positive)
        else:
            axes[name] = {"positive": list(positive), "negative": list(negative)}
    return {"actions": actions, "axes": axes}
