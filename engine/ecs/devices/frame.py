"""The input of one tick, and its form in recordings and saves."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from engine.ecs.devices.bindings import Binding
from engine.ecs.devices.measures import DEFAULT_SCREEN, THRESHOLD
from engine.ecs.devices.players import PLAYERS, checked_player
from engine.ecs.devices.seat import (
    AT_REST,
    ActionState,
    JsonObject,
    SeatInput,
    rounded_axis,
    seat_from_json,
    seat_to_json,
)

HUD_MARGIN = 16
"""The gap between the picture's edge and what is anchored to it, in units of the HUD."""


def hud_scale(size: tuple[int, int]) -> float:
    """Pixels of a picture for each unit of the HUD."""
    return min(size[0] / DEFAULT_SCREEN[0], size[1] / DEFAULT_SCREEN[1])


def viewport_in_pixels(viewport: tuple[float, ...], size: tuple[int, int]) -> tuple[int, int, int, int]:
    """A share of a picture, in pixels. Its edges are rounded, so that neighbours leave no gap."""
    x, y, width, height = viewport
    picture_width, picture_height = size
    left = round(x * picture_width)
    top = round(y * picture_height)
    right = round((x + width) * picture_width)
    bottom = round((y + height) * picture_height)
    return left, top, max(1, right - left), max(1, bottom - top)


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
    senders: tuple[int, ...] = ()
    """The player who sent each of the messages. It is empty if player 0 sent them all."""
    seats: tuple[SeatInput | None, ...] = ()
    """In a tick of an online match, each player's input. The controls then say only who is present."""

    def sent(self) -> list[tuple[int, object]]:
        """Each message, after its sender."""
        return list(zip(self.senders or [0] * len(self.messages), self.messages, strict=False))

    def still_down(self) -> dict[str, float]:
        """What is down when the tick ends, which leaves out the taps."""
        return {name: value for name, value in self.values.items() if name not in self.released}

    def releases(self, controls: tuple[str, ...]) -> bool:
        """Whether the last of some controls comes up in this tick."""
        others = tuple(control for control in controls if control not in self.released)
        return len(others) < len(controls) and strength_of(self.values, others) < THRESHOLD


EMPTY_FRAME = InputFrame()


def strength_of(values: Mapping[str, float], controls: tuple[str, ...]) -> float:
    """That of the control which is furthest down."""
    strength = 0.0
    for control in controls:
        if control in values and values[control] > strength:
            strength = values[control]
    return strength


def action_state(frame: InputFrame, binding: Binding) -> ActionState:
    """What a frame's controls make of a binding."""
    positive = binding[0]
    negative = binding[1] or ()
    controls = positive + negative
    if frame.values.keys().isdisjoint(controls) and frame.released.isdisjoint(controls):
        return AT_REST
    return ActionState(
        axis=rounded_axis(strength_of(frame.values, positive) - strength_of(frame.values, negative)),
        held=strength_of(frame.values, controls) >= THRESHOLD,
        pressed=not frame.pressed.isdisjoint(controls),
        released=frame.releases(controls),
    )


def frame_to_json(frame: InputFrame) -> JsonObject:
    """Only the fields that differ from an empty frame's."""
    fields = {}
    for name, value in vars(frame).items():
        if name != "messages" and value != getattr(EMPTY_FRAME, name):
            fields[name] = sorted(value) if isinstance(value, frozenset) else value
    if frame.seats:
        fields["seats"] = [seat and seat_to_json(seat) for seat in frame.seats]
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
        senders=tuple(map(checked_player, fields["senders"])),
        seats=_seats_from_json(fields["seats"]) if fields["seats"] else (),
    )


def _seats_from_json(seats: list[JsonObject | None]) -> tuple[SeatInput | None, ...]:
    if len(seats) != PLAYERS:
        raise ValueError(f"a tick's input has {len(seats)} seats")
    return tuple(None if seat is None else seat_from_json(seat) for seat in seats)
