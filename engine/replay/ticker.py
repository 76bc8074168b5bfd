"""Running one tick, and what has to wait until the world is at rest."""

from collections.abc import Callable
from pathlib import Path

from engine.core.schedule import Schedule
from engine.core.world import internals
from engine.errors import require
from engine.input.input import Input, feed_of
from engine.replay.checksum import checksums
from engine.replay.restore import restore_state
from engine.replay.savefile import SaveFormat
from engine.replay.snapshot import WorldState, take_state
from engine.transform.world import World


class Ticker:
    """A world with its schedule. Its state can be taken or put back only between ticks."""

    def __init__(self, world: World, schedule: Schedule, rate: int) -> None:
        self.world, self.schedule, self.rate = world, schedule, rate
        self.inside, self.feed = internals(world), feed_of(world.resource(Input))
        self.saves = SaveFormat(world, schedule, Path.cwd())
        self._waiting: list[Callable[[], object]] = []

    def tick(self) -> None:
        self.schedule.run_tick(1 / self.rate)

    def require_rest(self, message: str) -> None:
        require(not self.inside.entities.in_system, message)

    def when_at_rest(self, action: Callable[[], object]) -> None:
        """Do something now, or from a system, when the running tick or frame has ended."""
        if not self.inside.entities.in_system:
            action()
        elif not self.inside.repeating:
            self._waiting.append(action)

    def run_waiting(self) -> None:
        while self._waiting:
            self._waiting.pop(0)()

    def state(self) -> WorldState:
        self.require_rest("a snapshot is of the state between ticks; in a system, use save_game or rewind")
        self.schedule.settle()
        return take_state(self.world, self.schedule)

    def checksums(self) -> dict[str, str]:
        self.require_rest("a checksum is of the state between ticks, so a system can't take one")
        self.schedule.settle()
        return checksums(self.world, take_state(self.world, self.schedule, for_checksum=True))

    def restore(self, saved: WorldState) -> None:
        restore_state(self.world, self.schedule, saved)
