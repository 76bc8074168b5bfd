"""The recent past, as snapshots now and then and the input of every tick between them."""

from collections.abc import Callable

from engine.ecs.input.bindings import Binding
from engine.ecs.input.frame import InputFrame
from engine.persistence.replay.snapshot import WorldState

KEYFRAME_EVERY = 30
_BYTES_PER_INPUT = 700


class History:
    """The oldest part goes when the whole is over `budget` bytes.

    The newest snapshot always stays. If that alone is over the budget, the others may add a fifth of it.
    """

    def __init__(self, budget: float, optional: bool = False) -> None:
        self.budget = budget
        self.optional = optional
        """Whether the game would rather lose it than stop, if a snapshot fails."""
        self.inputs: dict[int, tuple[InputFrame, dict[str, Binding]]] = {}
        self.end = 0
        self._keyframes: dict[int, tuple[WorldState, int]] = {}
        """Each with the bytes that it holds beyond what the next one does. The newest has 0."""
        self._older_bytes = 0

    @property
    def newest(self) -> WorldState | None:
        return self._keyframes[next(reversed(self._keyframes))][0] if self._keyframes else None

    @property
    def ticks(self) -> range:
        return range(next(iter(self._keyframes)), self.end + 1) if self._keyframes else range(0)

    def wants_keyframe(self, tick: int) -> bool:
        return not self._keyframes or tick - next(reversed(self._keyframes)) >= KEYFRAME_EVERY

    def keyframe_for(self, tick: int) -> WorldState:
        return next(self._keyframes[at][0] for at in reversed(self._keyframes) if at <= tick)

    def add_keyframe(self, take: Callable[[WorldState | None], WorldState], tick: int) -> None:
        """`take` gives the state at `tick`, sharing what it can with an earlier one."""
        self.forget_after(tick)
        replaced = self.newest if tick in self._keyframes else None
        self.forget_after(tick, inclusive=True)
        before = self.newest
        saved = take(before or replaced)
        if before:
            self._charge(before, before.weight.beyond(saved.weight))
        self._keyframes[tick], self.end = (saved, 0), tick
        room = self.budget - saved.weight.total if saved.weight.total < self.budget else self.budget / 5
        while self._older_bytes + _BYTES_PER_INPUT * len(self.inputs) > room and len(self._keyframes) > 1:
            oldest = self.ticks.start
            self._older_bytes -= self._keyframes.pop(oldest)[1]
            for gone in range(oldest, self.ticks.start):
                self.inputs.pop(gone, None)

    def add_input(self, tick: int, frame: InputFrame, bindings: dict[str, Binding]) -> None:
        before = self.inputs[tick - 1][1] if tick - 1 in self.inputs else None
        self.inputs[tick], self.end = (frame, before if before and before == bindings else bindings), tick + 1

    def forget_after(self, tick: int, *, inclusive: bool = False) -> None:
        """Drop the future that a rewind left behind."""
        while self._keyframes and next(reversed(self._keyframes)) > tick - inclusive:
            self._keyframes.popitem()
            if self.newest:
                self._charge(self.newest, 0)
        for later in range(tick, self.end):
            self.inputs.pop(later, None)
        self.end = min(self.end, tick)

    def _charge(self, saved: WorldState, size: int) -> None:
        self._older_bytes += size - self._keyframes[saved.tick][1]
        self._keyframes[saved.tick] = saved, size
