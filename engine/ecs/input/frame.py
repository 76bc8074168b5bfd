"""The input of one tick."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

THRESHOLD = 0.5
"""How far a stick or trigger must go to count as held."""
HUD_MARGIN = 16


def hud_scale(size: tuple[int, int]) -> float:
    """Pixels of a picture for each unit of the HUD."""
    return min(size[0] / 1280, size[1] / 720)


@dataclass(frozen=True)
class InputFrame:
    """Everything from outside that a tick may depend on."""

    values: Mapping[str, float] = field(default_factory=dict)
    """Each control that is down in this tick, however briefly: 1 for a key, up to 1 for a stick."""
    pressed: frozenset[str] = frozenset()
    released: frozenset[str] = frozenset()
    motion: tuple[float, float] = (0.0, 0.0)
    wheel: float = 0.0
    pointer: tuple[float, float] = (0.0, 0.0)
    screen: tuple[int, int] = (1280, 720)
    messages: tuple[Any, ...] = ()
    """The events that menus have sent. `frame_to_json` leaves them out."""

    def still_down(self) -> dict[str, float]:
        """What is down when the tick ends: not the taps."""
        return {name: value for name, value in self.values.items() if name not in self.released}


def frame_to_json(frame: InputFrame) -> dict[str, Any]:
    """Only the fields that differ from an empty frame's."""
    fields = {
        name: value
        for name, value in vars(frame).items()
        if name != "messages" and value != getattr(_EMPTY, name)
    }
    return {name: sorted(value) if isinstance(value, frozenset) else value for name, value in fields.items()}


def frame_from_json(fields: dict[str, Any]) -> InputFrame:
    given = {**vars(_EMPTY), **fields}
    (dx, dy), (x, y), (width, height) = given["motion"], given["pointer"], given["screen"]
    return InputFrame(
        {str(name): float(value) for name, value in given["values"].items()},
        frozenset(given["pressed"]),
        frozenset(given["released"]),
        (float(dx), float(dy)),
        float(given["wheel"]),
        (float(x), float(y)),
        (max(1, int(width)), max(1, int(height))),
    )


_EMPTY = InputFrame()
