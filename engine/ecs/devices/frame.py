"""The input of one tick, and its form in recordings and saves."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, TypeAlias

THRESHOLD = 0.5
"""How far a stick or trigger must go to count as held."""
DEFAULT_SCREEN = (1280, 720)
"""The window's size unless a game chooses another. One unit of the HUD is one pixel at this size."""
HUD_MARGIN = 16
"""The gap between the picture's edge and what is anchored to it, in units of the HUD."""

JsonObject: TypeAlias = dict[str, Any]
"""An object of JSON. When it comes from a file, its values have yet to be checked."""


def hud_scale(size: tuple[int, int]) -> float:
    """Pixels of a picture for each unit of the HUD."""
    return min(size[0] / DEFAULT_SCREEN[0], size[1] / DEFAULT_SCREEN[1])


@dataclass(frozen=True)
class InputFrame:
    """Everything from outside that a tick may depend on."""

    values: Mapping[str, float] = field(default_factory=dict)
    """Each control that is down in this tick, however briefly: 1 for a key, up to 1 for a stick."""
    pressed: frozenset[str] = frozenset()
    """The controls that went down."""
    released: frozenset[str] = frozenset()
    """The controls that came up. A tap is both pressed and released."""
    motion: tuple[float, float] = (0.0, 0.0)
    """Pixels that the mouse moved right and down."""
    wheel: float = 0.0
    """Notches that the wheel turned away from the player."""
    pointer: tuple[float, float] = (0.0, 0.0)
    """In pixels from the window's top left corner."""
    screen: tuple[int, int] = DEFAULT_SCREEN
    """The window's size."""
    messages: tuple[object, ...] = ()
    """The events that `Input.send` has sent. `frame_to_json` leaves them out."""

    def still_down(self) -> dict[str, float]:
        """What is down when the tick ends, which leaves out the taps."""
        return {name: value for name, value in self.values.items() if name not in self.released}


EMPTY_FRAME = InputFrame()


def frame_to_json(frame: InputFrame) -> JsonObject:
    """Only the fields that differ from an empty frame's."""
    fields = {}
    for name, value in vars(frame).items():
        if name != "messages" and value != getattr(EMPTY_FRAME, name):
            fields[name] = sorted(value) if isinstance(value, frozenset) else value
    return fields


def frame_from_json(fields: JsonObject) -> InputFrame:
    """The reverse of `frame_to_json`."""
    fields = {**vars(EMPTY_FRAME), **fields}
    dx, dy = fields["motion"]
    x, y = fields["pointer"]
    width, height = fields["screen"]
    return InputFrame(
        values={str(name): float(value) for name, value in fields["values"].items()},
        pressed=frozenset(fields["pressed"]),
        released=frozenset(fields["released"]),
        motion=(float(dx), float(dy)),
        wheel=float(fields["wheel"]),
        pointer=(float(x), float(y)),
        screen=(max(1, int(width)), max(1, int(height))),
    )
