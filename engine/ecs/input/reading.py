"""One player's controls and bindings."""

import math
from typing import Any

from engine.ecs.input.bindings import STANDARD, Binding, Controls, controls
from engine.ecs.input.controls import CONTROLS
from engine.ecs.input.feed import InputSource
from engine.ecs.input.frame import THRESHOLD
from engine.ecs.input.players import PRESENT, own
from engine.errors import EngineError, require, suggest


class PlayerInput:
    """What one player is doing in this tick, from `Input.player`. What is bound here is theirs alone.

    A name is an action or an axis that was bound, or a control such as "space" or "mouse left".
    """

    __transient__ = True  # bindings are the player's settings, so a restore leaves them alone

    def __init__(self, feed: InputSource, number: int, prefix: str) -> None:
        self._feed, self._number, self._prefix = feed, number, prefix

    def __deepcopy__(self, memo: dict[int, Any]) -> "PlayerInput":
        return self

    def held(self, name: str) -> bool:
        """Whether it is down in this tick. The shortest tap is down for one tick."""
        return self._strength(self._controls(name)) >= THRESHOLD

    def pressed(self, name: str) -> bool:
        """Whether it went down in this tick."""
        return not self._feed.shown.pressed.isdisjoint(self._controls(name))

    def released(self, name: str) -> bool:
        """Whether its last control came up in this tick."""
        own, frame = self._controls(name), self._feed.shown
        others = tuple(c for c in own if c not in frame.released)
        return len(others) < len(own) and self._strength(others) < THRESHOLD

    def axis(self, name: str) -> float:
        """From -1 to 1 for an axis, and from 0 to 1 for anything else. The name "" gives 0."""
        if not name:
            return 0.0
        positive, negative = self._binding(name)
        return self._strength(positive) - self._strength(negative or ())

    def bind(self, action: str, *keys: str) -> None:
        """Make these keys or buttons drive an action, in place of any that did."""
        self._feed.bind({self._prefix + _name(action): (controls(keys), None)})

    def bind_axis(self, axis: str, positive: Controls, negative: Controls) -> None:
        """Make these controls push an axis each way, in place of any that did."""
        self._feed.bind({self._prefix + _name(axis): (controls(positive), controls(negative))})

    @property
    def bindings(self) -> dict[str, tuple[tuple[str, ...], tuple[str, ...] | None]]:
        """Each action's controls with None, and each axis's positive and negative ones.

        The standard ones are listed if a built-in component in the world reads them, or once a system has.
        """
        every, mine = self._feed.bindings_in_use(), f"{self._number}:"
        shared = {name: each for name, each in every.items() if name[1:2] != ":"}
        return shared | {name[2:]: each for name, each in every.items() if name.startswith(mine)}

    @property
    def present(self) -> bool:
        """Whether this player has a device. With no players assigned, only player 0 has."""
        frame = self._feed.shown
        return (
            own(self._number, PRESENT) in frame.still_down() if self._feed.seats.wanted else not self._number
        )

    @property
    def joined(self) -> bool:
        """Whether this player got a device in this tick."""
        return own(self._number, PRESENT) in self._feed.shown.pressed

    @property
    def departed(self) -> bool:
        """Whether this player lost their last device in this tick."""
        return own(self._number, PRESENT) in self._feed.shown.released

    def rumble(self, strength: float = 1.0, seconds: float = 0.2) -> None:
        """Shake this player's pad, if they have one that can."""
        require(
            0 <= strength <= 1 and 0 <= seconds < math.inf, "strength runs from 0 to 1, and seconds from 0"
        )
        self._feed.effects.passing(lambda: self._feed.rumbles.append((self._number, strength, seconds)))

    def _strength(self, names: tuple[str, ...]) -> float:
        values = self._feed.shown.values
        return max([values.get(name, 0.0) for name in names], default=0.0) if values else 0.0

    def _controls(self, name: str) -> tuple[str, ...]:
        positive, negative = self._binding(name)
        return positive + (negative or ())

    def _binding(self, name: str) -> Binding:
        """With the controls as a frame names this player's."""
        on, off = binding = self._bound(str(name).lower())
        if not (number := self._number):
            return binding
        return tuple(own(number, each) for each in on), off and tuple(own(number, each) for each in off)

    def _bound(self, name: str) -> Binding:
        bound = self._feed.bound
        binding = bound.get(f"{self._number}:{name}") or bound.get(name) or STANDARD.get(name)
        if binding:
            self._feed.asked[name] = None
            return binding
        if name not in CONTROLS:
            if any(key[1:] == f":{name}" for key in bound):
                return (), None
            hint = suggest(name, [*self._feed.bound, *STANDARD, *CONTROLS]) or "; bind it first"
            raise EngineError(f"no action, axis or key is named {name!r}{hint}")
        return (name,), None


def _name(name: str) -> str:
    require(isinstance(name, str) and name, f"an action or axis needs a name, not {name!r}")
    return name.lower()
