"""One player's controls and bindings."""

import copy
import math
from typing import Self, TypeVar, cast

from engine.ecs.devices.bindings import STANDARD, Binding, Controls, checked_controls
from engine.ecs.devices.controls import CONTROLS
from engine.ecs.devices.frame import (
    HUD_MARGIN,
    InputFrame,
    action_state,
    hud_scale,
    strength_of,
    viewport_in_pixels,
)
from engine.ecs.devices.measures import THRESHOLD
from engine.ecs.devices.players import PRESENCES, PRESENT, names_a_player, with_player, without_player
from engine.ecs.devices.seat import AT_REST, ActionState, SeatInput, short_name
from engine.ecs.devices.source import InputSource, Rumble
from engine.ecs.reflect.kinds import VEC2
from engine.errors import EngineError, require, suggest
from engine.maths.vec import Vector

A = TypeVar("A")
_NOBODY = SeatInput()


class PlayerInput:
    """What one player is doing in this tick, from `Input.player`. What is bound here is theirs alone.

    A name is an action or an axis that was bound, or a control such as "space" or "mouse left".
    """

    __transient__ = True  # bindings are the player's settings, so a restore leaves them alone

    def __init__(self, source: InputSource, player: int, *, binds_for_all: bool = False) -> None:
        self.capture_mouse = False
        """Hide the pointer and keep it in the window, for endless motion."""
        self._source = source
        self._is_everyones = binds_for_all
        self._player = player
        self._player_prefix = f"{player}:"
        self._bind_prefix = "" if binds_for_all else self._player_prefix
        self._known: dict[str, Binding] = {}
        """What each name that has been read stands for, while the bindings equal `_bindings_seen`."""
        self._bindings_seen: dict[str, Binding] = {}

    def __deepcopy__(self, memo: dict[int, object]) -> Self:
        return self

    def held(self, name: str) -> bool:
        """Whether it is down in this tick. The shortest tap is down for one tick."""
        frame = self._source.shown
        if frame.seats or self._source.dealer:
            return self._state_in_match(frame, name).held
        return strength_of(frame.values, self._controls(name)) >= THRESHOLD

    def pressed(self, name: str) -> bool:
        """Whether it went down in this tick."""
        frame = self._source.shown
        if frame.seats or self._source.dealer:
            return self._state_in_match(frame, name).pressed
        return not frame.pressed.isdisjoint(self._controls(name))

    def released(self, name: str) -> bool:
        """Whether its last control came up in this tick."""
        frame = self._source.shown
        if frame.seats or self._source.dealer:
            return self._state_in_match(frame, name).released
        return frame.releases(self._controls(name))

    def axis(self, name: str) -> float:
        """From -1 to 1 for an axis, and from 0 to 1 for anything else. The name "" gives 0."""
        if not name:
            return 0.0
        frame = self._source.shown
        if frame.seats or self._source.dealer:
            return self._state_in_match(frame, name).axis
        positive, negative = self._binding(name)
        values = frame.values
        return strength_of(values, positive) - strength_of(values, negative or ()) if values else 0.0

    @property
    def mouse_motion(self) -> tuple[float, float]:
        """Pixels that this player's mouse moved right and down in this tick."""
        return self._mouse().motion

    @property
    def mouse_position(self) -> tuple[float, float]:
        """The pointer, in pixels from the window's top left corner. With no mouse, it is in the middle."""
        return self._mouse().pointer

    @property
    def wheel(self) -> float:
        """Notches that the wheel turned away from the player in this tick."""
        return self._mouse().wheel

    @property
    def screen_size(self) -> tuple[int, int]:
        """The width and height of this player's window. A replayed tick sees the size that it first saw."""
        source = self._source
        if source.shown.seats and (source.phase.in_tick or not self._is_at_this_machine()):
            return self._mouse().screen
        return source.screen_size

    def to_hud(self, pixel: Vector) -> tuple[float, float]:
        """A place such as `mouse_position`, as the `offset` that puts a top left HUD item's corner there.

        From `Input.player`, it is for an item that has that `player`. From `Input`, for one that has none.
        """
        x, y = VEC2.check(pixel)
        left, top, scale = self._hud_corner_and_scale()
        return (x - left) / scale - HUD_MARGIN, (y - top) / scale - HUD_MARGIN

    def from_hud(self, offset: Vector) -> tuple[float, float]:
        """The reverse of `to_hud`."""
        x, y = VEC2.check(offset)
        left, top, scale = self._hud_corner_and_scale()
        return left + (x + HUD_MARGIN) * scale, top + (y + HUD_MARGIN) * scale

    def _hud_corner_and_scale(self) -> tuple[int, int, float]:
        source = self._source
        has_own_screen = source.frame.seats if source.phase.in_tick else source.dealer
        area = None if self._is_everyones or has_own_screen else source.split_area(self._player)
        if area is None:
            return 0, 0, hud_scale(self.screen_size)
        left, top, width, height = viewport_in_pixels(area, self.screen_size)
        return left, top, hud_scale((width, height))

    def capture_mouse_for_tick(self) -> None:
        """As `capture_mouse`, but only until the next tick. A camera rig calls it while it steers."""
        if self._has_this_mouse():
            self._source.tick_captures_mouse = True

    def send(self, event: object) -> None:
        """Send an event to the next tick, from this player. Recordings and rewinds repeat it, as input.

        `Input.send` sends it from whoever is working a menu. Online, a machine sends only as its own player.
        """
        require(not isinstance(event, type), "give send an event, not its class")
        source = self._source
        is_from_menu = self._is_everyones and not source.phase.in_tick
        source.send(source.devices.menu_player if is_from_menu else self._player, copy.deepcopy(event))

    def sent(self, cls: type[A]) -> list[A]:
        """The events of this type that this player sent to this tick. `world.events` has everyone's."""
        return [
            cast(A, copy.deepcopy(message))
            for sender, message in self._source.shown.sent()
            if sender == self._player and _is_same_class(type(message), cls)
        ]

    def bind(self, action: str, *keys: str) -> None:
        """Make these keys or buttons drive an action, in place of any that did."""
        name = self._bind_prefix + _checked_name(action)
        self._source.bind({name: (checked_controls(keys), None)})

    def bind_axis(self, axis: str, positive: Controls, negative: Controls) -> None:
        """Make these controls push an axis each way, in place of any that did."""
        name = self._bind_prefix + _checked_name(axis)
        self._source.bind({name: (checked_controls(positive), checked_controls(negative))})

    @property
    def bindings(self) -> dict[str, tuple[tuple[str, ...], tuple[str, ...] | None]]:
        """Each action's controls with None, and each axis's positive and negative ones.

        The standard ones are listed if a built-in component in the world reads them, or once a system has.
        """
        shared = {}
        personal = {}
        for name, binding in self._source.bindings_in_use().items():
            if not names_a_player(name):
                shared[name] = binding
            elif name.startswith(self._player_prefix):
                personal[without_player(name)] = binding
        return shared | personal

    @property
    def present(self) -> bool:
        """Whether this player has a device, or a seat online. With no players assigned, only player 0 has."""
        frame = self._source.shown
        # A replay has the players of its recording, though no menu has assigned them here.
        if not (self._source.seats.wanted or frame.seats) and PRESENCES.isdisjoint(frame.values):
            return self._player == 0
        return with_player(self._player, PRESENT) in frame.still_down()

    @property
    def joined(self) -> bool:
        """Whether this player got a device, or took their seat, in this tick."""
        return with_player(self._player, PRESENT) in self._source.shown.pressed

    @property
    def departed(self) -> bool:
        """Whether this player lost their last device, or left their seat, in this tick."""
        return with_player(self._player, PRESENT) in self._source.shown.released

    def rumble(self, strength: float = 1.0, seconds: float = 0.2) -> None:
        """Shake this player's pad, if they have one that can."""
        require(
            0 <= strength <= 1 and 0 <= seconds < math.inf, "strength runs from 0 to 1, and seconds from 0"
        )
        is_online = self._source.dealer is not None
        if is_online and not self._is_at_this_machine():
            return
        rumble = Rumble(0 if is_online else self._player, strength, seconds)
        self._source.effects.passing(lambda: self._source.rumbles.append(rumble))

    def _is_at_this_machine(self) -> bool:
        """Whether this is the seat that the machine plays online. In a frame, `Input` itself is that one."""
        source = self._source
        if source.dealer is None:
            return False
        return self._player == source.dealer.seat or (self._is_everyones and source.phase.in_frame)

    def _reads_devices(self, frame: InputFrame) -> bool:
        """Whether, online, this player's input is the frame's own controls and mouse, and not a seat's."""
        if not frame.seats:  # play has yet to begin
            return self._is_everyones or self._is_at_this_machine()
        return self._source.phase.in_frame and self._is_at_this_machine()

    def _has_this_mouse(self) -> bool:
        if self._source.dealer:
            return self._is_at_this_machine()
        # Of several who share the keyboard, the first has the mouse, or else it would turn all their views.
        return self._is_everyones or self._player == min(self._source.seats.keyboard())

    def _mouse(self) -> InputFrame | SeatInput:
        """Whichever has this player's motion, wheel, pointer and screen."""
        frame = self._source.shown
        if frame.seats:
            return frame if self._reads_devices(frame) else frame.seats[self._player] or _NOBODY
        if self._is_everyones or self._has_this_mouse():
            return frame
        width, height = frame.screen
        return SeatInput(pointer=(width / 2, height / 2), screen=frame.screen)

    def _state_in_match(self, frame: InputFrame, name: str) -> ActionState:
        self._binding(name)  # this raises if the name is unknown
        name = str(name).lower()
        source = self._source
        if source.phase.in_tick:
            source.read_in_ticks.setdefault(name, source.seated_tick)
        if source.dealer and self._reads_devices(frame):
            return action_state(frame, source.dealer.binding(name))
        seat = frame.seats[self._player] if frame.seats else None
        return seat.actions.get(short_name(name), AT_REST) if seat else AT_REST

    def _controls(self, name: str) -> tuple[str, ...]:
        positive, negative = self._binding(name)
        return positive + (negative or ())

    def _binding(self, name: str) -> Binding:
        """The binding of a name, with its controls named as a frame of input names this player's."""
        if self._bindings_seen != self._source.bindings:
            self._bindings_seen = dict(self._source.bindings)
            self._known = {}
        text = str(name)
        if text not in self._known:
            self._known[text] = self._for_this_player(self._look_up(text.lower()))
        return self._known[text]

    def _for_this_player(self, binding: Binding) -> Binding:
        if self._player == 0:
            return binding
        positive, negative = binding
        return self._as_in_frames(positive), self._as_in_frames(negative) if negative else negative

    def _as_in_frames(self, controls: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(with_player(self._player, control) for control in controls)

    def _look_up(self, name: str) -> Binding:
        """This player's own binding, or else the shared one, or else the standard one, or else a control."""
        bindings = self._source.bindings
        binding = bindings.get(self._player_prefix + name) or bindings.get(name) or STANDARD.get(name)
        if binding:
            self._source.bindings_read[name] = None
            return binding
        if name in CONTROLS:
            return (name,), None
        if any(without_player(bound) == name for bound in bindings):  # only another player has it
            return (), None
        hint = suggest(name, [*bindings, *STANDARD, *CONTROLS]) or "; bind it first"
        raise EngineError(f"no action, axis or key is named {name!r}{hint}")


def _is_same_class(first: type, second: type) -> bool:
    """A class that a hot reload has defined again counts as the same."""
    return (first.__module__, first.__qualname__) == (second.__module__, second.__qualname__)


def _checked_name(name: str) -> str:
    require(isinstance(name, str) and name, f"an action or axis needs a name, not {name!r}")
    return name.lower()
