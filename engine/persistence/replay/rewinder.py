"""Keeping a history of the ticks, and going back through it."""

import warnings

from engine.ecs.input.bindings import Binding
from engine.errors import EngineError, EngineWarning
from engine.persistence.replay.history import History
from engine.persistence.replay.ticker import Ticker


class Rewinder:
    def __init__(self, ticker: Ticker) -> None:
        self.history: History | None = None
        self.stale = False
        """Whether the state has changed by some other way than a tick."""
        self._ticker = ticker
        self._structure: tuple[int, ...] = ()
        self._bindings: dict[str, Binding] | None = None

    def before_tick(self) -> None:
        """Take a keyframe if one is due, or if entities or components have come or gone between ticks."""
        history, tick, stale, self.stale = self.history, self._ticker.world.tick, self.stale, False
        if history:
            history.forget_after(tick)
            try:
                if (
                    stale
                    or history.wants_keyframe(tick)
                    or self._structure != self._ticker.inside.store.structure()
                ):
                    history.add_keyframe(self._ticker.snapshot, tick)
            except EngineError as error:
                if not history.optional:
                    raise
                warnings.warn(f"rewinding is off: {error}", EngineWarning, stacklevel=1)
                self.history = None
        self._bindings = dict(self._ticker.feed.bindings) if self.history else None

    def after_tick(self) -> None:
        ticker, self._structure = self._ticker, ()
        if self.history and self._bindings is not None:
            self.history.add_input(ticker.world.tick - 1, ticker.feed.frame, self._bindings)
            self._structure = ticker.inside.store.structure()

    def forget(self) -> None:
        """The world has left the course that the history tells of."""
        self.history = self.history and History(self.history.budget, self.history.optional)

    def go_to(self, tick: int) -> bool:
        """Restore an earlier keyframe, and run on to the nearest remembered tick. False if there is none."""
        history, ticker, feed = self.history, self._ticker, self._ticker.feed
        if history is None or not history.ticks:
            return False
        goal = min(max(tick, history.ticks.start), history.end)
        held = feed.devices.physical, feed.devices.pointer
        ticker.restore(history.keyframe_for(goal))
        with ticker.inside.effects.rewinding():
            while ticker.world.tick < goal:
                feed.next_frame, then = history.inputs[ticker.world.tick]
                feed.bindings = dict(then)
                ticker.tick()
        feed.devices.physical, feed.devices.pointer = held  # the player's hands don't rewind
        feed.devices.resync()
        return True
