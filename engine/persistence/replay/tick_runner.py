"""Running one tick, and all that can be done only between two: taking the state, and putting one back.

The modules for those are imported inside the methods, so that a launch doesn't wait for them.
"""

from collections import deque
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING
from weakref import ref

import numpy as np

from engine.ecs.base_world import internals
from engine.ecs.extensions import service
from engine.ecs.files import PathLike, replacing
from engine.ecs.guards import collection_paused
from engine.ecs.schedule import Schedule
from engine.ecs.transient import transient_entities
from engine.ecs.world import World
from engine.errors import EngineError
from engine.persistence.saves.save_context import SaveContext
from engine.persistence.saves.transient import without_entities, without_load_events
from engine.persistence.scenes.origins import OriginTracker
from engine.persistence.world_state import WorldState

if TYPE_CHECKING:
    from engine.persistence.replay.checksum import Checksums
    from engine.persistence.replay.kept_state import KeptState
    from engine.persistence.saves.save_format import LoadedSave, SaveFormat


class TickRunner:
    """A world with its schedule and its input. It knows nothing of recordings or of the history."""

    def __init__(self, world: World, schedule: Schedule, rate: int) -> None:
        self.world = world
        self.schedule = schedule
        self.rate = rate
        self.source = internals(world).input
        self.save_context = SaveContext()
        self._internals = internals(world)
        self._last_snapshot: ref[KeptState] | None = None
        self._waiting: deque[Callable[[], object]] = deque()

    @cached_property
    def saves(self) -> "SaveFormat":
        from engine.persistence.saves.save_format import SaveFormat

        return SaveFormat(self.world, self.schedule, self.save_context)

    def tick(self) -> None:
        self.schedule.run_tick(1 / self.rate)

    def require_between_ticks(self, message: str) -> None:
        """Raise if a system is running."""
        if self._internals.entities.in_system:
            raise EngineError(message)

    def run_between_ticks(self, action: Callable[[], object]) -> None:
        """Do something now, or if a system asks, when its tick or frame has ended.

        What a tick asks for while a rewind runs it again is ignored.
        """
        if not self._internals.entities.in_system:
            action()
        elif not self._internals.effects.is_rewinding:
            self._waiting.append(action)

    def run_waiting(self) -> None:
        """Do what systems have asked for with `run_between_ticks`."""
        while self._waiting:
            action = self._waiting.popleft()
            action()

    def snapshot(self, earlier: "KeptState | None" = None) -> "KeptState":
        """It shares what it can with `earlier`, or else with the last that was taken or restored."""
        from engine.persistence.replay.capture import keep_state

        if earlier is None and self._last_snapshot:
            earlier = self._last_snapshot()
        self._settle()
        state = keep_state(self.world, self.schedule, earlier)
        self._last_snapshot = ref(state)
        return state

    def state_to_write(self) -> WorldState:
        """The whole state, with its Transient entities. It is good only until the world changes."""
        from engine.persistence.replay.capture import copy_for_saving

        return copy_for_saving(self.world, self._live_state())

    def save_game(self, path: PathLike, attachments: dict[str, bytes]) -> None:
        """`attachments` are more members for the zip."""
        from engine.persistence.replay.capture import copy_for_saving

        state = without_load_events(self._live_state())
        left_out = transient_entities(self.world)
        state = copy_for_saving(self.world, without_entities(self.world, state, left_out))
        with replacing(path) as file:
            self.saves.write(file, state, Path(path), left_out, attachments)

    def checksums(self, *, cosmetic: bool = True) -> "Checksums":
        """Without `cosmetic`, they are the ones that the machines of an online match compare."""
        from engine.persistence.replay.capture import live_state
        from engine.persistence.replay.checksum import checksums, without_cosmetics

        self.require_between_ticks("a checksum is of the state between ticks, so a system can't take one")
        self.schedule.settle()
        state = live_state(self.world, self.schedule, lambda custom: custom.fingerprint(self.world))
        return checksums(self.world, state if cosmetic else without_cosmetics(self.world, state))

    def restore(self, state: "KeptState") -> None:
        from engine.persistence.replay.restore import restore_kept_state

        restore_kept_state(self.world, self.schedule, state)
        self._last_snapshot = ref(state)

    def load(self, save: "LoadedSave") -> None:
        """Restore a save, and add the components that its entities have come to require."""
        from engine.persistence.replay.restore import restore_state

        service(self.world, OriginTracker).note_foreign(save.state, save.is_games_file)
        restore_state(self.world, self.schedule, save.state)
        for entities, cls in save.missing:
            # Adding one class may have brought another with it.
            still_lacking = np.setdiff1d(entities, self._internals.select((cls,)).entities)
            self.world.add_many(still_lacking, cls())

    @collection_paused()
    def load_and_follow(self, save: "LoadedSave") -> list[str]:
        """Load a save, and give it the later edits to its assets and scenes. Returns what to warn of."""
        from engine.assets.library import LIBRARY
        from engine.persistence.saves.shape_files import is_any_edited

        has_new_shapes = is_any_edited(save.shape_files, save.is_games_file)
        if has_new_shapes:
            LIBRARY.refresh()
        self._load_with_shapes(save, has_new_shapes=has_new_shapes)
        edited = service(self.world, OriginTracker).edited_origins(self.world)
        if not edited:
            return []
        from engine.persistence.scenes.follow import SceneFollower, not_followed

        follower = SceneFollower(self.world, save.migration)
        try:
            if not has_new_shapes:  # physics that starts from the components must see the ground as it was
                self.schedule.settle()
            follower.follow(edited, self.schedule.settle)
        except EngineError as error:  # each file is sound, but it doesn't go with what play has made
            self._load_with_shapes(save, has_new_shapes=has_new_shapes)
            return [not_followed(edited, error)]
        return list(follower.warnings)

    def _load_with_shapes(self, save: "LoadedSave", *, has_new_shapes: bool) -> None:
        self.load(save)
        if has_new_shapes:
            for hook in self._internals.on_assets_patched:
                hook(self.world)

    def _live_state(self) -> WorldState:
        from engine.persistence.replay.capture import live_state

        self._settle()
        return live_state(self.world, self.schedule, lambda custom: custom.save(self.world))

    def _settle(self) -> None:
        self.require_between_ticks(
            "a snapshot is of the state between ticks; in a system, use save_game or rewind"
        )
        self.schedule.settle()
