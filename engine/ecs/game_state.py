"""The resources behind `world.state` and `world.emit(after=...)`. The `flow` package acts on them."""

from dataclasses import dataclass, field
from typing import Any


@dataclass
class GameState:
    name: str = ""
    wanted: str | None = None
    """The state to go to when the tick ends."""


@dataclass
class Timers:
    waiting: list[tuple[int, Any]] = field(default_factory=list)
    """Each event with the tick that it is due in, the soonest first."""

    def change_rate(self, tick: int, ratio: float) -> None:
        """From this tick on, there are `ratio` times as many ticks in a second."""
        self.waiting = [(tick + round((due - tick) * ratio), event) for due, event in self.waiting]
