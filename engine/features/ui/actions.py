"""The two forms that the player's input takes on its way to a control.

`MenuInput` turns a key into a MenuEvent for a screen. That screen's `Focus` either moves, or turns the event
into an Action for the focused control, which `Ui` applies to the control's value.
"""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from .widget import Point, Widget

DIRECTIONS = {"up": (0, -1), "down": (0, 1), "left": (-1, 0), "right": (1, 0)}
"""The verbs that move the focus, each with its step right and down."""
SCROLLS = {"scroll up": -1, "scroll down": 1}
"""The verbs that scroll a list, each with its step down."""
TAB_STEPS = {"tab left": -1, "tab right": 1}
"""The verbs that open another tab wherever the focus is, each with its step right."""


class MenuEvent(NamedTuple):
    """Something that the player did, in terms of what it means to a menu."""

    verb: str
    """One of DIRECTIONS, SCROLLS or TAB_STEPS; "next", "previous", "press", "right press" or "back";
    "click", "unclick", "right click" or "wheel"; "type", or the name of an editing key;
    or "key", for a control that means nothing but itself."""
    control: str = ""
    """The key or button that did it."""
    text: str = ""
    """What was typed."""
    pixel: Point = (0.0, 0.0)
    """Where the pointer was."""
    notches: float = 0.0
    """How far the wheel turned."""

    @property
    def is_from_pad(self) -> bool:
        return is_pad(self.control)


def is_pad(control: str) -> bool:
    return control.startswith("pad ")


class Action(NamedTuple):
    """A change for a control to make to its value."""

    verb: Literal[
        "press", "release", "right click", "step", "drag", "wheel", "select", "drop",
        "bind", "type", "erase", "spell",
    ]  # fmt: skip
    amount: float = 0
    """For a slider's "drag", how far along it, from 0 to 1. For a slot or a tab, its index.
    Otherwise a direction, or a count of places or notches."""
    text: str = ""
    """For "type", the text. For "bind", the name of the key."""
    point: Point | None = None
    """In an area, where it happened, or for "drag", how far the pointer moved."""


@dataclass
class PendingAction:
    """An Action that waits for the screen's function to make its control again."""

    action: Action
    control: Widget | None
    """The control as the player saw it. It is None before the first layout, and `number` is then a rank."""
    number: int | None
    is_retry: bool = False
    is_taken: bool = False

    def is_for(self, control: Widget, rank: int) -> bool:
        """`rank` is the control's place among the enabled ones."""
        if self.control is None:
            return rank == self.number
        if control.number != self.number:
            return False
        if self.is_retry:
            return control.kind == self.control.kind
        return control.name == self.control.name
