"""Running the turns on guesses, running them again where a guess was wrong, and confirming them."""

import math
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Protocol

from engine import App, Snapshot
from engine.plugin import (
    RawInput,
    TickControl,
    TickOutcome,
    confirm_ticks,
    smoothing_correction,
    speculating,
    tick_needing_final_run,
)

from .frame_events import FrameEvents
from .pacing import SNAPSHOT_SPACING, RollbackCosts
from .streams import SeatStreams, TurnInputs, is_same_input

SPACING_WITHOUT_GUESSES = 30
"""While all input is known, a snapshot serves only to undo a guest's edit, or to start a recording."""


@dataclass(frozen=True)
class StateCheck:
    """The checksums of the state with which a turn begins."""

    turn: int
    tick: int
    parts: dict[str, str]
    whole: str


@dataclass(frozen=True, slots=True)
class TurnRun:
    """The latest run of a turn that is not confirmed."""

    inputs: TurnInputs
    outcome: TickOutcome
    check: StateCheck | None


class RollbackOwner(Protocol):
    """The host or the guest."""

    @property
    def may_jump(self) -> bool: ...

    def on_check(self, check: StateCheck) -> bool:
        """A confirmed state has these checksums. Returns whether they are known to be the host's."""

    def on_jump(self) -> None:
        """The host's state has been changed by something other than a tick."""


class Rollback:
    """Keeps the world at the start of `turn`, as the best guesses at the input have it."""

    def __init__(self, app: App, streams: SeatStreams, owner: RollbackOwner, turn: int) -> None:
        self.turn = turn
        """The next turn to run."""
        self.confirmed = turn
        """The turns before this one are final, recorded, and have had their lasting effects."""
        self.limit = math.inf
        """No turn from this one on may be confirmed. A guest must wait for the host, which may yet jump."""
        self.is_edited = False
        """Whether something other than a tick has changed the state, and has yet to be dealt with."""
        self.costs = RollbackCosts()
        self._app = app
        self._world = app.world
        self._control = TickControl(app)
        self._raw_input = RawInput(app.world)
        self._streams = streams
        self._owner = owner
        self._turns_between_checks = app.clock.rate
        self._runs: dict[int, TurnRun] = {}
        self._snapshots: list[tuple[int, Snapshot]] = []
        """With their turns, oldest first. The first is of `confirmed`, or earlier."""
        self._events = FrameEvents()
        self._jumps = 0
        self._tick_reached = app.world.tick
        """The world's tick at the start of `turn`, before any edit."""
        self._begin_afresh()

    @property
    def oldest_needed(self) -> int:
        """The first turn whose input a rollback may ask for."""
        return self._snapshots[0][0] - 1

    @property
    def _confirmable(self) -> int:
        return int(min(self._streams.known, self.limit))

    def run_next(self) -> None:
        """Run a turn for the first time. If input for earlier ones has come, call `correct` first."""
        self._run(again=False)
        self._app.stats.tick_seconds = self.costs.tick.seconds

    def correct(self) -> bool:
        """Run again from the first wrong guess, and confirm what can be. Returns whether one was wrong."""
        wrong = self._first_wrong_turn()
        unfinished = tick_needing_final_run(self._world, self._confirmable - 1)
        starts = [turn for turn in (wrong, unfinished) if turn is not None and turn >= self.confirmed]
        if starts:
            self._revisit(min(starts))
        self._confirm(min(self._confirmable, self.turn))
        return wrong is not None

    def at_confirmed(self, action: Callable[[], object]) -> None:
        """Call `action` with the world at the start of the turn `confirmed`."""
        if self.turn == self.confirmed:
            action()
        else:
            self._revisit(self.confirmed, action)

    def undo_edit(self) -> None:
        """Make the present again from a snapshot."""
        self._revisit(self.turn)
        self.is_edited = False

    def keep_edit(self) -> None:
        """Go on from the edited present. The streams must hold what was guessed for the turns before it."""
        unfinished = tick_needing_final_run(self._world, self.turn - 1)
        if unfinished is not None:
            self._finish_beneath_edit(unfinished)
        self._go_on_from_jump()

    def replace_state(self, turn: int, load: Callable[[], object], *, smoothly: bool) -> None:
        """Have `load` give the world the host's state at the start of a turn, and run on to the present."""
        present = self.turn
        if not smoothly:
            self._control.forget_frame_edits()
        with self._control.correcting(), smoothing_correction(self._world) if smoothly else nullcontext():
            load()
            self._control.drop_effects(turn - 1)
            self._runs = {later: run for later, run in self._runs.items() if later >= turn}
            self._take_back(turn)
            self.turn = turn
            self.confirmed = turn
            self._begin_afresh()
            self._run_again(until=present)

    # Jumping

    def _finish_beneath_edit(self, unfinished: int) -> None:
        """Give the turns that asked to save or to load their final runs, and then put the edit back.

        A load among them replaces the edit, unless that was itself a load or a restore, and so is the later.
        """
        edited = self._app.snapshot()
        is_edit_a_load = self._world.tick != self._tick_reached
        jumps = self._jumps
        self.is_edited = False
        self._revisit(unfinished)
        if is_edit_a_load or self._jumps == jumps:
            self._control.restore(edited)

    def _go_on_from_jump(self) -> None:
        self._jumps += 1
        self._confirm(self.turn)
        self._begin_afresh()
        self._control.forget_frame_edits()
        self._owner.on_jump()

    # Running

    def _first_wrong_turn(self) -> int | None:
        for turn in range(self.confirmed, self.turn):
            if not all(map(is_same_input, self._runs[turn].inputs, self._streams.at(turn))):
                return turn
        return None

    def _revisit(self, turn: int, action: Callable[[], object] | None = None) -> None:
        """Go back to the start of a turn, call any `action` there, and run on to the present."""
        present = self.turn
        while self._snapshots[-1][0] > turn:
            self._snapshots.pop()
        start, snapshot = self._snapshots[-1]
        with self._control.correcting(), smoothing_correction(self._world):
            with self.costs.restore.measuring():
                self._control.restore(snapshot)
            self._take_back(start)
            self.turn = start
            self._run_again(until=turn)
            try:
                if action:
                    action()
            finally:
                self._run_again(until=present)

    def _take_back(self, start: int) -> None:
        for turn in sorted(self._runs):
            if turn >= start:
                self._events.take_back(turn, self._runs.pop(turn).outcome.events)

    def _run_again(self, until: int) -> None:
        while self.turn < until:
            self._run(again=True)

    def _run(self, *, again: bool) -> None:
        turn = self.turn
        is_final = turn < self._confirmable
        self._take_snapshot_if_due()
        inputs = self._streams.at(turn)
        outcome = self._tick(inputs, again=again, is_final=is_final)
        self.turn += 1
        self._control.finish_tick(again=again)
        self._tick_reached = self._world.tick
        if turn < self.confirmed:
            return
        has_jumped = is_final and self.is_edited and self._owner.may_jump
        self._runs[turn] = TurnRun(inputs, outcome, None if has_jumped else self._check_if_due())
        self._control.show_events(self._events.unseen(turn, outcome.events))
        if has_jumped:
            self._go_on_from_jump()
        elif is_final:
            self._confirm(self.turn)

    def _tick(self, inputs: TurnInputs, *, again: bool, is_final: bool) -> TickOutcome:
        self._raw_input.give_seats(inputs, self._streams.at(self.turn - 1))
        try:
            with self.costs.tick.measuring(), speculating(self._world, self.turn, again, is_final=is_final):
                return self._control.run_tick()
        except Exception:
            # The guesses that led here are recorded too, so that a replay fails in the same way.
            for turn in range(self.confirmed, self.turn):
                self._control.record_tick(self._runs[turn].outcome)
            self._control.record_tick(None)
            raise

    def _take_snapshot_if_due(self) -> None:
        is_guessed = self.turn >= self._streams.known
        spacing = SNAPSHOT_SPACING if is_guessed else SPACING_WITHOUT_GUESSES
        if self.turn - self._snapshots[-1][0] >= spacing:
            self._take_snapshot()

    def _take_snapshot(self) -> None:
        with self.costs.snapshot.measuring():
            self._snapshots.append((self.turn, self._app.snapshot()))

    def _check_if_due(self) -> StateCheck | None:
        if self.turn % self._turns_between_checks:
            return None
        parts = self._control.checksums()
        return StateCheck(self.turn, self._world.tick, parts, self._control.combined(parts))

    # Confirming

    def _confirm(self, end: int) -> None:
        """The latest runs of the turns before `end` were true."""
        if end <= self.confirmed:
            return
        while self.confirmed < end:
            run = self._runs.pop(self.confirmed)
            is_agreed = run.check is not None and self._owner.on_check(run.check)
            self._control.record_tick(run.outcome, run.check.parts if run.check and is_agreed else None)
            self.confirmed += 1
        while len(self._snapshots) > 1 and self._snapshots[1][0] <= end:
            del self._snapshots[0]
        self._events.forget_before(end)
        confirm_ticks(self._world, end - 1)

    def _begin_afresh(self) -> None:
        """No earlier turn leads to the present state."""
        self._take_snapshot()
        del self._snapshots[:-1]
        self._control.record_state()
        self._tick_reached = self._world.tick
        self.is_edited = False
