"""How a plugin takes over the App's ticks, as online play does in order to roll them back."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

from engine.ecs.base_world import internals
from engine.ecs.devices.frame import InputFrame
from engine.errors import require
from engine.persistence.replay.snapshot import Snapshot

if TYPE_CHECKING:
    from engine.app.app import App


class TickDriver(Protocol):
    """Decides which ticks each frame runs, in place of the App's clock. Give it to `TickControl.take`.

    Meanwhile the clock can't be paused or scaled, there is no history, and `App.step` is refused.
    """

    @property
    def may_jump(self) -> bool:
        """Whether this machine may load a game or restore a snapshot."""

    def run_frame(self, seconds: float) -> float | None:
        """Run a frame's ticks. Returns how far it lies between the last two, or None if time stands still."""

    def on_edit(self) -> None:
        """The state has been changed by something other than a tick, such as a load or a menu."""

    def at_confirmed(self, action: Callable[[], object]) -> None:
        """Call `action` with the world as the last recorded tick left it, and then return to the present."""

    def stop(self) -> None:
        """The App is closing, so give up the ticks."""


@dataclass(frozen=True, slots=True)
class TickOutcome:
    """What one run of a tick had, and what it gave."""

    input: InputFrame
    """Its input, for `TickControl.record_tick`."""
    events: list[object]
    """The events that it sent, for `TickControl.show_events`."""


class TickControl:
    """What a TickDriver does to its App: `TickControl(app)`. Nothing is recorded or shown unless it asks."""

    def __init__(self, app: "App") -> None:
        self._app = app
        self._runtime = app.runtime
        self._timeline = app.runtime.timeline
        self._runner = app.runtime.runner
        self._internals = internals(app.world)

    @property
    def driver(self) -> TickDriver | None:
        """What has taken the ticks, if anything has."""
        return self._runtime.driver

    @property
    def unconfirmed_ticks(self) -> int:
        """How many of the latest ticks a rollback may yet take back."""
        speculation = self._internals.effects.speculation
        return speculation.unconfirmed_ticks if speculation and self._runtime.driver else 0

    @property
    def is_in_tick(self) -> bool:
        """Whether a tick is running."""
        return self._internals.in_tick

    def require_free(self, what: str) -> None:
        """Raise if `take` would be refused now. `what` names the caller's call, for the message."""
        require(not self._internals.in_tick, f"{what} is for a menu or a hotkey; a tick can't call it")
        require(not self._timeline.is_replaying, f"{what} can't be called while a recording is replaying")

    def take(self, driver: TickDriver) -> None:
        """From the next frame on, the driver runs the ticks."""
        from engine.app.frame_spawns import FrameSpawnWatch

        self.require_free("TickControl.take")
        require(self._runtime.driver is None, "the app's ticks have a driver already")
        self._runtime.driver = driver
        self._runtime.frame_spawns = FrameSpawnWatch(self._app.world, self._app.schedule)
        self._timeline.driver = driver
        self._timeline.rewinder.forget()
        self._internals.effects.begin_speculation()
        self.forget_frame_edits()

    def release(self) -> None:
        """Give the ticks back to the App's clock. Any recording goes on from the present state."""
        self._runtime.driver = None
        self._runtime.frame_edits = None
        self._runtime.frame_spawns = None
        self._timeline.driver = None
        self._internals.effects.end_speculation()
        self._timeline.edited()

    def run_tick(self) -> TickOutcome:
        """Run one tick. Call `finish_tick` next."""
        self._runner.require_between_ticks("a system can't step its own app")
        journal = self._internals.journal
        for_frame = journal.for_frame
        events: list[object] = []
        journal.for_frame = events
        try:
            self._runner.tick()
        finally:
            journal.for_frame = for_frame
        return TickOutcome(self._runner.source.frame, events)

    def finish_tick(self, *, again: bool = False) -> None:
        """Carry out the saves and loads that a tick asked for. `AppHooks` don't hear of one run `again`."""
        self._runner.run_waiting()
        if not again:
            for hooks in self._runtime.hooks.items:
                hooks.after_tick()
        elif self._runtime.frame_edits:
            self._runtime.frame_edits.repeat()

    def show_events(self, events: Iterable[object]) -> None:
        """Have this frame's systems see some events."""
        for_frame = self._internals.journal.for_frame
        if for_frame is not None:
            for_frame += events

    def restore(self, snapshot: Snapshot) -> None:
        """Go back to an `App.snapshot` at once. Unlike `App.restore`, this doesn't count as an edit."""
        self._timeline.roll_back(snapshot)
        self._runtime.driven_structure = None
        if self._runtime.frame_edits:
            self._runtime.frame_edits.repeat()

    def correcting(self) -> AbstractContextManager[None]:
        """For the block of a rollback. In frame systems, `added` and `removed` give its net result."""
        from engine.ecs.net_changes import showing_net_changes

        return showing_net_changes(self._app.world, self._app.schedule)

    def forget_frame_edits(self) -> None:
        """A rollback repeats what frame systems wrote to cosmetic components. Call this after a jump."""
        from engine.persistence.replay.frame_edits import FrameEdits

        self._runtime.frame_edits = FrameEdits(self._app.world)

    def drop_effects(self, up_to: int) -> None:
        """The unconfirmed ticks up to and including this one will never be proved. Nothing of them lasts."""
        if speculation := self._internals.effects.speculation:
            speculation.drop(up_to)
        self._internals.effects.confirm(up_to)

    def checksums(self) -> dict[str, str]:
        """A checksum for each part of the present state, by a name such as "Transform". None is cosmetic."""
        return self._runner.checksums(cosmetic=False)

    def combined(self, checksums: dict[str, str]) -> str:
        """One checksum that stands for all of these."""
        from engine.persistence.replay.checksum import combined

        return combined(checksums)

    def record_tick(self, outcome: TickOutcome | None, checksums: Mapping[str, str] | None = None) -> None:
        """Add a tick to any recording, with the checksums of its end. None is a tick that has just raised."""
        if recorder := self._timeline.recorder:
            recorder.write_confirmed(outcome.input if outcome else self._runner.source.frame, checksums)

    def record_state(self) -> None:
        """Add the present state to any recording, since the recorded ticks don't lead to it."""
        if recorder := self._timeline.recorder:
            recorder.needs_state = True
            recorder.before_tick()
