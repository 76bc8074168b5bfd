"""Keeping a history of the ticks, and going back through it."""

import warnings
from typing import TYPE_CHECKING

from engine.ecs.base_world import internals
from engine.ecs.devices.bindings import Binding
from engine.errors import EngineError, EngineWarning
from engine.persistence.replay.tick_runner import TickRunner

if TYPE_CHECKING:
    from engine.persistence.replay.history import History


class Rewinder:
    """Fills a History as ticks run. It does nothing while `history` is None."""

    def __init__(self, runner: TickRunner) -> None:
        self.history: History | None = None
        self.was_edited = False
        """Whether the state has changed by some other way than a tick, so that it needs a keyframe."""
        self._runner = runner
        self._store = internals(runner.world).store
        self._structure: tuple[int, ...] = ()
        """What `Store.structure` gave when the last tick ended."""
        self._bindings: dict[str, Binding] | None = None
        """The bindings that the running tick began with, if there was a history then."""

    def before_tick(self) -> None:
        was_edited = self.was_edited
        self.was_edited = False
        if self.history:
            self._take_keyframe_if_due(self.history, was_edited)
        self._bindings = dict(self._runner.source.bindings) if self.history else None

    def after_tick(self) -> None:
        self._structure = ()
        if self.history and self._bindings is not None:
            self.history.add_input(self._runner.world.tick - 1, self._runner.source.frame, self._bindings)
            self._structure = self._store.structure()

    def forget(self) -> None:
        """Start a new history, since the world has jumped to a state that the old one doesn't lead to."""
        if self.history:
            self.history = self.history.emptied()

    def go_to(self, tick: int) -> bool:
        """Restore an earlier keyframe, and run on to the nearest remembered tick. False if there is none."""
        history = self.history
        if history is None or not history.ticks:
            return False
        goal = min(max(tick, history.ticks.start), history.end)
        world = self._runner.world
        source = self._runner.source
        # What the player is holding down, and where they are pointing, doesn't rewind.
        physical = source.devices.physical
        pointer = source.devices.pointer

        self._runner.restore(history.keyframe_for(goal))
        with internals(world).effects.rewinding():
            while world.tick < goal:
                tick_input = history.inputs[world.tick]
                source.next_frame = tick_input.frame
                source.bindings = dict(tick_input.bindings)
                self._runner.tick()

        source.devices.physical = physical
        source.devices.pointer = pointer
        source.devices.resync()
        return True

    def _take_keyframe_if_due(self, history: "History", was_edited: bool) -> None:
        """One is due now and then, after an edit, and if components came or went between ticks."""
        tick = self._runner.world.tick
        history.forget_after(tick)
        if not (was_edited or history.wants_keyframe(tick) or self._structure != self._store.structure()):
            return
        try:
            history.add_keyframe(self._runner.snapshot, tick)
        except EngineError as error:
            if not history.optional:
                raise
            warnings.warn(f"rewinding is off: {error}", EngineWarning, stacklevel=1)
            self.history = None
