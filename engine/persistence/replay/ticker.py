"""Running one tick, and what has to wait until the world is at rest."""

from collections.abc import Callable
from pathlib import Path
from weakref import ref

import numpy as np

from engine.ecs.base_world import internals
from engine.ecs.files import PathLike, replacing
from engine.ecs.schedule import Schedule
from engine.ecs.transient import transient_entities
from engine.ecs.world import World
from engine.errors import require
from engine.persistence.replay.checksum import checksums
from engine.persistence.replay.restore import restore_state
from engine.persistence.replay.snapshot import WorldState, detached, frozen, present_state
from engine.persistence.saves.savefile import Loaded, SaveFormat
from engine.persistence.saves.transient import trimmed


class Ticker:
    """A world with its schedule. Its state can be taken or put back only between ticks."""

    def __init__(self, world: World, schedule: Schedule, rate: int) -> None:
        self.world, self.schedule, self.rate = world, schedule, rate
        self.inside, self.feed = internals(world), internals(world).input
        self.saves = SaveFormat(world, schedule)
        self._latest: Callable[[], WorldState | None] = lambda: None
        self._waiting: list[Callable[[], object]] = []

    def tick(self) -> None:
        self.schedule.run_tick(1 / self.rate)

    def require_rest(self, message: str) -> None:
        require(not self.inside.entities.in_system, message)

    def when_at_rest(self, action: Callable[[], object]) -> None:
        """Do something now, or from a system, when the running tick or frame has ended."""
        if not self.inside.entities.in_system:
            action()
        elif not self.inside.effects.is_rewinding:
            self._waiting.append(action)

    def run_waiting(self) -> None:
        while self._waiting:
            self._waiting.pop(0)()

    def snapshot(self, earlier: WorldState | None = None) -> WorldState:
        """It shares what it can with `earlier`, or else with the last one, if that is still kept."""
        saved = frozen(self.world, self._present(), earlier or self._latest())
        self._latest = ref(saved)
        return saved

    def state_to_write(self) -> WorldState:
        """It is good only until the world changes."""
        return detached(self.world, self._present())

    def save_game(self, path: PathLike, extras: dict[str, bytes]) -> None:
        now = self._present()
        left_out = transient_entities(self.world)
        saved = detached(self.world, trimmed(self.world, now, left_out))
        with replacing(path) as file:
            self.saves.write(file, saved, Path(path), left_out, extras)

    def checksums(self) -> dict[str, str]:
        self.require_rest("a checksum is of the state between ticks, so a system can't take one")
        self.schedule.settle()
        now = present_state(self.world, self.schedule, lambda state: state.fingerprint(self.world))
        return checksums(self.world, now)

    def restore(self, saved: WorldState) -> None:
        restore_state(self.world, self.schedule, saved)

    def load(self, loaded: Loaded) -> None:
        self.restore(loaded.state)
        for entities, cls in loaded.unmet:
            self.world.add_many(np.setdiff1d(entities, self.inside.select((cls,)).entities), cls())

    def _present(self) -> WorldState:
        self.require_rest("a snapshot is of the state between ticks; in a system, use save_game or rewind")
        self.schedule.settle()
        return present_state(self.world, self.schedule, lambda state: state.save(self.world))
