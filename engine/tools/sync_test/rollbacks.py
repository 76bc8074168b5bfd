"""Running each tick, rolling it back, running it again, and comparing."""

from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from engine.app.app import App
from engine.ecs.base_world import internals
from engine.ecs.devices.bindings import Binding
from engine.ecs.devices.frame import InputFrame
from engine.persistence.replay.checksum import Checksums
from engine.persistence.replay.kept_state import KeptState
from engine.tools.sync_test.diagnosis import Diagnosis, differing_parts, first_difference
from engine.tools.sync_test.random_input import RandomInput
from engine.tools.sync_test.watching import SystemWatcher, Trace

_LONG_ROLLBACK = 8
"""Once in so many ticks, the test goes back by as many, and first tries a wrong guess at their input."""
_WRONG_TICKS = 2
_FRAME_SECONDS = 0.011
_FRAME_ALPHA = 0.4
"""How far each frame lies between two ticks."""
_FURTHER_RUNS = 6
"""How often a tick that has differed is run with a checksum after every system."""


@dataclass
class _FirstRun:
    """A tick as it first came out, with all that it takes to run it again."""

    tick: int
    start: KeptState
    start_sums: Checksums
    frame_events: list[object]
    """What the frame before it heard of."""
    bindings: dict[str, Binding]
    input: InputFrame
    trace: Trace
    sums: Checksums


class SyncTest:
    """Does to a game what online play would, with no network. No tick has a lasting effect."""

    def __init__(self, app: App, seed: int) -> None:
        self._app = app
        self._internals = internals(app.world)
        self._timeline = app.runtime.timeline
        self._runner = app.runtime.runner
        self._source = app.runtime.input
        self._watcher = SystemWatcher(app)
        self._random_input = RandomInput(self._source, seed)
        self._wrong_input = RandomInput(self._source, seed + 1)
        self._recent: deque[_FirstRun] = deque(maxlen=_LONG_ROLLBACK)
        self._last_events: list[object] = []
        """Those of the last tick, for the next frame."""

    def run(self, ticks: int) -> str | None:
        """Returns a report on the first difference, if there is one."""
        for done in range(1, ticks + 1):
            tick = self._app.tick
            self._run_first_time()
            if spawner := next(iter(self._watcher.frame_spawns.items()), None):
                return Diagnosis(self._watcher, tick).of_frame_spawn(*spawner)
            if not self._recent:
                continue
            is_long = done % _LONG_ROLLBACK == 0 or done == ticks
            report = self._roll_back(list(self._recent) if is_long else [self._recent[-1]])
            if report:
                return report
        return None

    def _run_first_time(self) -> None:
        """A frame comes first, and after the snapshot, so the repeats lack whatever it does to the state."""
        tick = self._app.tick
        start = self._runner.snapshot()
        start_sums = self._recent[-1].sums if self._recent else self._runner.checksums(cosmetic=False)
        heard = self._last_events
        with self._watcher.tracing():
            self._run_frame(heard)
        bindings = dict(self._source.bindings)
        if not (self._source.script or self._timeline.is_replaying):
            self._source.next_frame = self._random_input.next_frame()
        with self._internals.effects.replaying(), self._watcher.tracing() as trace:
            self._last_events = self._tick_for_frame()
        has_jumped = self._timeline.rewinder.was_edited or self._app.tick != tick + 1
        if has_jumped:  # Online, the host would send its state.
            self._recent.clear()
            return
        sums = self._runner.checksums(cosmetic=False)
        first = _FirstRun(tick, start, start_sums, heard, bindings, self._source.frame, trace, sums)
        self._recent.append(first)

    def _tick_for_frame(self) -> list[object]:
        """Run a tick, and return the events that frame systems would hear of."""
        events: list[object] = []
        self._internals.journal.for_frame = events
        try:
            self._timeline.tick()
        finally:
            self._internals.journal.end_frame()
        return events

    def _run_frame(self, events: list[object]) -> None:
        self._internals.alpha = _FRAME_ALPHA
        self._internals.journal.for_frame = list(events)
        try:
            with self._internals.effects.rewinding():
                self._app.schedule.run_frame(_FRAME_SECONDS)
        finally:
            self._internals.journal.end_frame()
            self._internals.alpha = 1.0

    def _roll_back(self, runs: list[_FirstRun]) -> str | None:
        if len(runs) > 1:
            self._guess_wrong(runs[0])
        self._runner.restore(runs[0].start)
        for first in runs:
            with self._repeating(first), self._watcher.tracing() as trace:
                self._runner.tick()
            sums = self._runner.checksums(cosmetic=False)
            if sums != first.sums:
                return self._diagnose(first, trace, differing_parts(first.sums, sums))
        return None

    def _guess_wrong(self, first: _FirstRun) -> None:
        """A cache that outlives a rollback would keep something of these ticks."""
        self._runner.restore(first.start)
        for _ in range(_WRONG_TICKS):
            with self._repeating(first), self._watcher.tracing():
                self._source.next_frame = self._wrong_input.next_frame()
                self._runner.tick()

    @contextmanager
    def _repeating(self, first: _FirstRun, *, shifts_clocks: bool = True) -> Iterator[None]:
        namespaces = self._watcher.namespaces() if shifts_clocks else []
        with self._internals.effects.rewinding(), self._watcher.clocks.shown_to(namespaces):
            self._source.next_frame = first.input
            self._source.bindings = dict(first.bindings)
            yield

    def _diagnose(self, first: _FirstRun, second: Trace, parts: list[str]) -> str:
        diagnosis = Diagnosis(self._watcher, first.tick)
        self._runner.restore(first.start)
        restored = self._runner.checksums(cosmetic=False)
        if restored != first.start_sums:
            return diagnosis.of_restore(differing_parts(first.start_sums, restored))

        with self._watcher.tracing(every_system=True) as frame:
            self._run_frame(first.frame_events)
        if found := first_difference(dict.fromkeys(frame, restored), frame):
            return diagnosis.of_frame_system(*found)

        # Fuller traces are better evidence, but a difference that comes only once shows in none of them.
        traces = [self._trace_again(first, shifts_clocks=bool(run % 2)) for run in range(_FURTHER_RUNS)]
        pairs = [(traces[0], other) for other in traces[1:]] + [(first.trace, second)]
        for one, other in pairs:
            if found := first_difference(one, other):
                return diagnosis.of_system(*found)
        return diagnosis.of_unknown(parts)

    def _trace_again(self, first: _FirstRun, *, shifts_clocks: bool) -> Trace:
        self._run_frame(first.frame_events)
        self._runner.restore(first.start)
        with (
            self._repeating(first, shifts_clocks=shifts_clocks),
            self._watcher.tracing(every_system=True) as trace,
        ):
            self._runner.tick()
        return trace
