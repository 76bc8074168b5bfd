"""The recent past, as a snapshot now and then and the input of every tick between them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from engine.ecs.devices.bindings import Binding
from engine.ecs.devices.frame import InputFrame
from engine.persistence.replay.kept_state import KeptState
from engine.persistence.replay.memory import MemoryUse, weigh, weigh_pair

TICKS_BETWEEN_KEYFRAMES = 30
_INPUT_BYTES = 700
_OVERDRAFT_PARTS = 5
"""If the newest snapshot alone is over the budget, the rest may still take one such part of the budget."""


class TickInput(NamedTuple):
    """What one tick was given."""

    frame: InputFrame
    bindings: dict[str, Binding]


@dataclass
class _Keyframe:
    """A snapshot in the history."""

    state: KeptState
    memory: MemoryUse
    own_bytes: int = 0
    """What it holds beyond what the next keyframe does. The newest has 0."""


class History:
    """The oldest part goes when the whole is over `budget` bytes. The newest snapshot always stays."""

    def __init__(self, budget: float, optional: bool = False) -> None:
        self.budget = budget
        self.optional = optional
        """Whether the game would rather lose its history than stop, if a snapshot fails."""
        self.inputs: dict[int, TickInput] = {}
        self.end = 0
        """The last tick that it can reach."""
        self._keyframes: dict[int, _Keyframe] = {}
        """By tick, the oldest first."""
        self._older_bytes = 0
        """The sum of their `own_bytes`."""

    @property
    def ticks(self) -> range:
        """The ticks that it can reach."""
        if not self._keyframes:
            return range(0)
        return range(next(iter(self._keyframes)), self.end + 1)

    def emptied(self) -> "History":
        """A new one with the same settings."""
        return History(self.budget, self.optional)

    def wants_keyframe(self, tick: int) -> bool:
        newest = self._newest()
        return newest is None or tick - newest.state.rest.tick >= TICKS_BETWEEN_KEYFRAMES

    def keyframe_for(self, tick: int) -> KeptState:
        """The last snapshot that is no later than a tick, which must be one of `ticks`."""
        latest = max(at for at in self._keyframes if at <= tick)
        return self._keyframes[latest].state

    def add_keyframe(self, take_snapshot: Callable[[KeptState | None], KeptState], tick: int) -> None:
        """`take_snapshot` gives the state at `tick`, sharing what it can with an earlier one."""
        self.forget_after(tick)
        replaced = self._drop_newest() if tick in self._keyframes else None
        previous = self._newest()
        to_share_with = previous or replaced
        state = take_snapshot(to_share_with.state if to_share_with else None)
        if previous:
            own_bytes, memory = weigh_pair(previous.state, previous.memory, state)
            self._set_own_bytes(previous, own_bytes)
        else:
            memory = weigh(state)
        self._keyframes[tick] = _Keyframe(state, memory)
        self.end = tick
        self._keep_to_budget(memory.total)

    def add_input(self, tick: int, frame: InputFrame, bindings: dict[str, Binding]) -> None:
        previous = self.inputs.get(tick - 1)
        if previous and previous.bindings == bindings:
            bindings = previous.bindings  # ticks share one dict, to save memory
        self.inputs[tick] = TickInput(frame, bindings)
        self.end = tick + 1

    def forget_after(self, tick: int) -> None:
        """Drop the future that a rewind left behind."""
        while self._keyframes and next(reversed(self._keyframes)) > tick:
            self._drop_newest()
        for later in range(tick, self.end):
            self.inputs.pop(later, None)
        self.end = min(self.end, tick)

    def _newest(self) -> _Keyframe | None:
        return next(reversed(self._keyframes.values()), None)

    def _drop_newest(self) -> _Keyframe:
        _, dropped = self._keyframes.popitem()
        if newest := self._newest():
            self._set_own_bytes(newest, 0)
        return dropped

    def _set_own_bytes(self, keyframe: _Keyframe, own_bytes: int) -> None:
        self._older_bytes += own_bytes - keyframe.own_bytes
        keyframe.own_bytes = own_bytes

    def _keep_to_budget(self, newest_bytes: int) -> None:
        """Drop the oldest keyframes, and the inputs that only they could replay."""
        room = self.budget - newest_bytes
        if room <= 0:
            room = self.budget / _OVERDRAFT_PARTS
        while self._older_bytes + _INPUT_BYTES * len(self.inputs) > room and len(self._keyframes) > 1:
            oldest = self.ticks.start
            self._older_bytes -= self._keyframes.pop(oldest).own_bytes
            for tick in range(oldest, self.ticks.start):
                self.inputs.pop(tick, None)
