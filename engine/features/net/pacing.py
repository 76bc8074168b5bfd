"""Keeping the machines' clocks together, and choosing the input delay."""

import math
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from time import perf_counter

PATIENCE_SECONDS = 0.75
"""When a guest's input is this late, the host goes on without it."""
MAX_PREDICTION_SECONDS = 1.5
"""A guest that has run this far on guesses waits for the host."""
MAX_DELAY_SECONDS = 0.25
LONGEST_COUNTED_FRAME = 1.0
"""A machine hears nothing during its own frame, so no more seconds of one count as the others' silence."""
SNAPSHOT_SPACING = 4
"""A snapshot costs about as much as a tick or two, so it is quickest to run up to three ticks more."""
_ROLLBACK_SECONDS = 0.75 / 60
"""What a rollback may take before input delay is added. The rest of the frame is for drawing."""
_CATCH_UP_SECONDS = 0.1
"""What a frame may spend on ticks, while a machine is behind."""
_FEWEST_TICKS_ALLOWED = 8
_MOST_TICKS_ALLOWED = 30
_SLACK = 1e-4
"""A turn may be this early, so that rounding doesn't put it off by a frame."""
_MOST_SPEED_CHANGE = 0.04
"""A guest runs at most this much faster or slower, which nobody sees."""
_SETTLING_SECONDS = 1.0
"""A guest aims to make up a small difference within this time."""
_LARGE_GAP_SECONDS = 0.15
"""A guest that is further behind catches up at once, and one that is further ahead runs at half speed."""
_SMOOTHING = 0.1
"""The weight of each new reading of the host's clock."""
_DELAY_STEP_SECONDS = 0.1


class TypicalTime:
    """How long something takes. It is one of the quicker of the latest runs, since others get interrupted."""

    _RUNS_KEPT = 32
    _FEWEST_RUNS = 4
    """The first runs import and compile, so they say nothing."""

    def __init__(self, quantile: float) -> None:
        self._quantile = quantile
        self._times: deque[float] = deque(maxlen=self._RUNS_KEPT)

    @contextmanager
    def measuring(self) -> Iterator[None]:
        started = perf_counter()
        yield
        self._times.append(perf_counter() - started)

    @property
    def seconds(self) -> float:
        if len(self._times) < self._FEWEST_RUNS:
            return 0.0
        return sorted(self._times)[int(len(self._times) * self._quantile)]


class RollbackCosts:
    """What the parts of a rollback take on this machine."""

    def __init__(self) -> None:
        self.tick = TypicalTime(0.25)
        # These are few, and much alike.
        self.snapshot = TypicalTime(0.0)
        self.restore = TypicalTime(0.0)

    def affordable_ticks(self, most: int) -> int:
        """How many ticks ago a guess may have gone wrong, for its rollback to fit in a frame."""
        if not self.tick.seconds:
            return most
        seconds_each = self.tick.seconds + self.snapshot.seconds / SNAPSHOT_SPACING
        ticks = (_ROLLBACK_SECONDS - self.restore.seconds) / seconds_each
        back_to_snapshot = (SNAPSHOT_SPACING - 1) / 2  # on average
        return min(max(round(ticks - back_to_snapshot), 0), most)

    def most_ticks_in_frame(self, seconds: float, rate: int) -> int:
        """A slow frame may run more, or a machine that draws slowly would fall ever further behind."""
        seconds = min(seconds, LONGEST_COUNTED_FRAME)
        most = max(_MOST_TICKS_ALLOWED, int(2 * seconds * rate))
        if not self.tick.seconds:
            return most
        ticks = int(max(_CATCH_UP_SECONDS, seconds / 2) / self.tick.seconds)
        return min(max(ticks, _FEWEST_TICKS_ALLOWED), most)


class MatchClock:
    """The present, in turns. The host's is the one that counts, and each guest's follows it."""

    def __init__(self, rate: int, turn: int = 0) -> None:
        self._rate = rate
        self.position = float(turn)
        self._host_lead: float | None = None
        """How far the host's clock is ahead of this one."""

    def advance_as_host(self, seconds: float, turn: int) -> None:
        """The time of a long frame is made up, as far as the guests may have run on in the meantime."""
        self.position = min(self.position + seconds * self._rate, turn + MAX_PREDICTION_SECONDS * self._rate)

    def advance_as_guest(self, seconds: float) -> None:
        if self._host_lead is None:
            return
        lead_seconds = self._host_lead / self._rate
        if lead_seconds > _LARGE_GAP_SECONDS:
            gain = self._host_lead
        elif lead_seconds < -MAX_PREDICTION_SECONDS:
            gain = self._host_lead  # The host has stood still for longer than it will make up.
        elif lead_seconds < -_LARGE_GAP_SECONDS:
            gain = max(self._host_lead, -seconds * self._rate / 2)
        else:
            change = min(max(lead_seconds / _SETTLING_SECONDS, -_MOST_SPEED_CHANGE), _MOST_SPEED_CHANGE)
            gain = change * min(seconds, _SETTLING_SECONDS) * self._rate
        self.position += seconds * self._rate + gain
        self._host_lead -= gain

    def note_host(self, position: float) -> None:
        """Take a reading of where the host's clock is at this moment."""
        lead = position - self.position
        if self._host_lead is None:
            self.position = position
            self._host_lead = 0.0
        elif abs(lead - self._host_lead) > MAX_PREDICTION_SECONDS * self._rate / 2:
            self._host_lead = lead
        else:
            self._host_lead += (lead - self._host_lead) * _SMOOTHING

    def turns_due(self, turn: int) -> int:
        return max(math.floor(self.position + _SLACK) - turn, 0)

    def alpha(self, turn: int) -> float:
        """How far the present lies beyond the start of a turn, from 0 to 1."""
        return min(max(self.position - turn, 0.0), 1.0)


class InputDelay:
    """The host's choice of the input delay for everyone. It changes by one turn at a time."""

    def __init__(self, rate: int) -> None:
        self.turns = 0
        self._rate = rate
        self._changed_at = -math.inf

    def follow(self, pings: list[float], affordable: int, now: float) -> None:
        """`affordable` is how many ticks the slowest machine can run again within a frame."""
        if now < self._changed_at + _DELAY_STEP_SECONDS:
            return
        # The longest way is from one guest, through the host, to another.
        transit = math.ceil(sum(sorted(pings)[-2:]) / 2 * self._rate)
        wanted = min(max(transit - affordable, 0), int(MAX_DELAY_SECONDS * self._rate))
        if wanted > self.turns:
            self.turns += 1
        elif wanted < self.turns - 1 or (self.turns and not wanted):
            self.turns -= 1
        self._changed_at = now
