"""The resources behind `world.state` and `world.emit(after=...)`. `app/states.py` acts on them."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from engine.errors import require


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


class Transitions:
    """What `App.on_enter` and `App.on_exit` were given."""

    def __init__(self) -> None:
        self.hooks: dict[tuple[str, str], list[Callable[[Any], object]]] = defaultdict(list)
        self.named: set[str] = set()
        """The states that hooks, systems and screens have named."""

    def add(self, way: str, state: str, hook: Callable[[Any], object]) -> None:
        require(isinstance(state, str) and callable(hook), f"on_{way} takes a state's name and a function")
        self.hooks[way, state].append(hook)
        self.named.add(state)
