"""Which controls drive which actions and axes."""

from collections.abc import Iterable
from typing import Any, TypeAlias

from engine.ecs.input.controls import control
from engine.ecs.input.tables import keyed
from engine.errors import EngineError, require

Controls: TypeAlias = str | Iterable[str]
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


def controls(given: Any) -> tuple[str, ...]:
    is_many = isinstance(given, Iterable) and not isinstance(given, str | dict)
    return tuple(map(control, given if is_many else [given]))


def parse_bindings(document: dict[str, Any]) -> dict[str, Binding]:
    """Bindings from the `actions` and `axes` tables of a file."""
    found: dict[str, Binding] = {}
    for section in ("actions", "axes"):
        table = document.get(section, {})
        require(isinstance(table, dict), f"{section} must be a table: [{section}]")
        for name, value in table.items():
            try:
                require(name.lower() not in found, "it is bound twice")
                if section == "actions":
                    found[name.lower()] = controls(value), None
                else:
                    sides = keyed(value, ("positive", "negative"), "an axis")
                    found[name.lower()] = (
                        controls(sides.get("positive", ())),
                        controls(sides.get("negative", ())),
                    )
            except EngineError as error:
                raise EngineError(f"{section}.{name}: {error}") from None
    return found


def bindings_document(bindings: dict[str, Binding]) -> dict[str, Any]:
    """The reverse of `parse_bindings`."""
    return {
        "actions": {name: list(on) for name, (on, off) in bindings.items() if off is None},
        "axes": {
            name: {"positive": list(on), "negative": list(off)}
            for name, (on, off) in bindings.items()
            if off is not None
        },
    }
