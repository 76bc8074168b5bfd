"""One player's controls and bindings."""

import math
from collections.abc import Mapping
from typing import Self

from engine.ecs.devices.bindings import STANDARD, Binding, Controls, checked_controls
from engine.ecs.devices.controls import CONTROLS
from engine.ecs.devices.frame import THRESHOLD
from engine.ecs.devices.players import PRESENT, names_a_player, with_player, without_player
from engine.ecs.devices.source import InputSource, Rumble
from engine.errors import EngineError, require, suggest


class PlayerInput:
    """What one player is doing in this tick, from `Input.player`. What is bound here is theirs alone.

    A name is an action or an axis that was bound, or a control such as "space" or "mouse left".
    """

    __transient__ = True  # bindings are the player's settings, so a restore leaves them alone

    def __init__(self, source: InputSource, player: int, *, binds_for_all: bool = False) -> None:
        self._source = source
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
        return _strength(self._source.shown.values, self._controls(name)) >= THRESHOLD

    def pressed(self, name: str) -> bool:
        """Whether it went down in this tick."""
        return not self._source.shown.pressed.isdisjoint(self._controls(name))

    def released(self, name: str) -> bool:
        """Whether its last control came up in this tick."""
        controls = self._controls(name)
        released = self._source.shown.released
        others = tuple(control for control in controls if control not in released)
        return len(others) < len(controls) and _strength(self._source.shown.values, others) < THRESHOLD

    def axis(self, name: str) -> float:
        """From -1 to 1 for an axis, and from 0 to 1 for anything else. The name "" gives 0."""
        if not name:
            return 0.0
        positive, negative = self._binding(name)
        values = self._source.shown.values
        return _strength(values, positive) - _strength(values, negative or ()) if values else 0.0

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
        """Whether this player has a device. With no players assigned, only player 0 has."""
        if not self._source.seats.wanted:
            return self._player == 0
        return with_player(self._player, PRESENT) in self._source.shown.still_down()

    @property
    def joined(self) -> bool:
        """Whether this player got a device in this tick."""
        return with_player(self._player, PRESENT) in self._source.shown.pressed

    @property
    def departed(self) -> bool:
        """Whether this player lost their last device in this tick."""
        return with_player(self._player, PRESENT) in self._source.shown.released

    def rumble(self, strength: float = 1.0, seconds: float = 0.2) -> None:
        """Shake this player's pad, if they have one that can."""
        require(
            0 <= strength <= 1 and 0 <= seconds < math.inf, "strength runs from 0 to 1, and seconds from 0"
        )
        rumble = Rumble(self._player, strength, seconds)
        self._source.effects.passing(lambda: self._source.rumbles.append(rumble))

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


def _strength(values: Mapping[str, float], controls: tuple[str, ...]) -> float:
    """That of the control which is furthest down."""
    strength = 0.0
    for control in controls:
        if control in values and values[control] > strength:
            strength = values[control]
    return strength


def _checked_name(name: str) -> str:
    require(isinstance(name, str) and name, f"an action or axis needs a name, not {name!r}")
    return name.lower()
