"""One player's input for one tick of an online match, and its form in recordings and saves."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, TypeAlias

from engine.ecs.devices.measures import DEFAULT_SCREEN, THRESHOLD

JsonObject: TypeAlias = dict[str, Any]
"""An object of JSON. When it comes from a file, its values have yet to be checked."""


class ActionState(NamedTuple):
    """What `Input` answers in one tick about an action, an axis or a control."""

    axis: float = 0.0
    """From -1 to 1 for an axis, and from 0 to 1 for anything else."""
    held: bool = False
    """Whether it is down in this tick, however briefly."""
    pressed: bool = False
    """Whether it went down in this tick."""
    released: bool = False
    """Whether its last control came up in this tick."""

    @property
    def stays_held(self) -> bool:
        """Whether it is down when the tick ends, as a tap is not."""
        return self.held and not self.released


AT_REST = ActionState()
JUST_RELEASED = ActionState(released=True)


@dataclass(frozen=True)
class SeatInput:
    """One player's input for one tick, with their bindings already applied. The default holds nothing.

    Its constants say how finely its numbers are kept, and how large they may be.
    """

    AXIS_STEPS = 128
    PIXEL_STEPS = 4
    NOTCH_STEPS = 64
    MAX_PIXELS = 1 << 15
    MAX_NOTCHES = 256
    MAX_ACTIONS = 24
    MAX_NAME_BYTES = 20

    actions: Mapping[str, ActionState] = field(default_factory=dict)
    """The actions, axes and controls that are not at rest. A digest stands for a name that is too long."""
    motion: tuple[float, float] = (0.0, 0.0)
    """Pixels that the mouse moved right and down."""
    wheel: float = 0.0
    """Notches that the wheel turned away from the player."""
    pointer: tuple[float, float] = (0.0, 0.0)
    """In pixels from the top left corner of the player's window."""
    screen: tuple[int, int] = DEFAULT_SCREEN
    """The size of the player's window."""
    messages: tuple[object, ...] = ()
    """The events that the player has sent with `Input.send`."""

    def predicted(self) -> "SeatInput":
        """The guess for the next tick: what is held stays so, and nothing else happens."""
        actions = {}
        for name, state in self.actions.items():
            is_tap = state.held and state.released
            if (state.held or state.axis) and not is_tap:
                actions[name] = ActionState(state.axis, state.held)
        return SeatInput(actions, pointer=self.pointer, screen=self.screen)

    def let_go(self) -> "SeatInput":
        """The next tick, if the player releases everything."""
        actions = {name: JUST_RELEASED for name, state in self.actions.items() if state.stays_held}
        return SeatInput(actions, pointer=self.pointer, screen=self.screen)


def short_name(name: str) -> str:
    """What a SeatInput calls an action: its name, unless that is too long or can't be printed."""
    text = name.encode(errors="surrogatepass")
    if len(text) <= SeatInput.MAX_NAME_BYTES and name.isprintable():
        return name
    import hashlib

    return hashlib.sha256(text).hexdigest()[: SeatInput.MAX_NAME_BYTES].upper()


def rounded(value: float, steps: int, limit: float) -> float:
    """The nearest multiple of 1 / `steps` from `-limit` to `limit`. NaN gives 0."""
    if value != value:
        return 0.0
    return round(min(max(value, -limit), limit) * steps) / steps


def rounded_axis(value: float) -> float:
    """As `rounded`. What is just short of being held stays so."""
    axis = rounded(value, SeatInput.AXIS_STEPS, 1.0)
    if abs(value) < THRESHOLD <= abs(axis):
        return axis * (1 - 1 / (THRESHOLD * SeatInput.AXIS_STEPS))
    return axis


def rounded_pixels(pixels: tuple[float, float]) -> tuple[float, float]:
    x, y = pixels
    return (
        rounded(float(x), SeatInput.PIXEL_STEPS, SeatInput.MAX_PIXELS),
        rounded(float(y), SeatInput.PIXEL_STEPS, SeatInput.MAX_PIXELS),
    )


def rounded_notches(notches: float) -> float:
    return rounded(float(notches), SeatInput.NOTCH_STEPS, SeatInput.MAX_NOTCHES)


def limited_screen(size: tuple[int, int]) -> tuple[int, int]:
    width, height = (min(max(int(side), 1), SeatInput.MAX_PIXELS) for side in size)
    return width, height


def with_releases(now: SeatInput, before: SeatInput) -> SeatInput:
    """`now`, with a release of whatever was held and no longer is, as after a rebinding or a silence."""
    releases = {}
    for name, state in before.actions.items():
        if state.stays_held:
            present = now.actions.get(name, AT_REST)
            if not (present.held or present.released):
                releases[name] = present._replace(released=True)
    return replace(now, actions={**now.actions, **releases}) if releases else now


def summed_up(earlier: SeatInput, later: SeatInput) -> SeatInput:
    """`later`, with the presses, releases and motion of an earlier tick too, as a frame system sees them."""
    actions = dict(later.actions)
    for name, first in earlier.actions.items():
        if first.pressed or first.released:
            last = actions.get(name, AT_REST)
            down = first if first.pressed and not last.held else last
            actions[name] = down._replace(
                pressed=first.pressed or last.pressed, released=first.released or last.released
            )
    motion = (earlier.motion[0] + later.motion[0], earlier.motion[1] + later.motion[1])
    return replace(later, actions=actions, motion=motion, wheel=earlier.wheel + later.wheel)


_EMPTY_SEAT = SeatInput()


def seat_to_json(seat: SeatInput) -> JsonObject:
    """Only the fields that differ from the default, and not the messages."""
    fields = {}
    for name, value in vars(seat).items():
        if name != "messages" and value != getattr(_EMPTY_SEAT, name):
            fields[name] = dict(sorted(value.items())) if name == "actions" else value
    return fields


def seat_from_json(fields: JsonObject) -> SeatInput:
    """The reverse of `seat_to_json`. Whatever it is given, the numbers come out within their limits."""
    fields = {**vars(_EMPTY_SEAT), **fields}
    actions = {}
    for name, (axis, held, pressed, released) in dict(fields["actions"]).items():
        actions[str(name)] = ActionState(rounded_axis(float(axis)), bool(held), bool(pressed), bool(released))
    return SeatInput(
        actions,
        motion=rounded_pixels(fields["motion"]),
        wheel=rounded_notches(fields["wheel"]),
        pointer=rounded_pixels(fields["pointer"]),
        screen=limited_screen(fields["screen"]),
    )
