"""The fixed timestep."""

import math
import time
from collections.abc import Callable

from engine.errors import require

SECOND = 1_000_000_000
MAX_TICKS_PER_FRAME = 8
_SLACK = 1_000  # nanoseconds, so that 1/30 s, which has no exact count, is still two whole ticks


class Clock:
    """Turns the time between frames into whole ticks. `now` gives the time in nanoseconds."""

    def __init__(self, rate: int = 60, now: Callable[[], int] = time.perf_counter_ns) -> None:
        require(
            isinstance(rate, int) and 0 < rate <= 10_000, f"rate is 1 to 10000 ticks a second, not {rate!r}"
        )
        self._rate = rate
        self._now = now
        self._last: int | None = None
        self._owed = 0  # nanoseconds times the rate, so that a tick is exactly SECOND of them
        self._fraction = 0.0
        self._scale = 1.0
        self._steps = 0
        self.paused = False
        """While true, frames run no ticks but those asked for with `step`."""

    @property
    def rate(self) -> int:
        """Ticks a second."""
        return self._rate

    @property
    def dt(self) -> float:
        """Seconds a tick."""
        return 1 / self._rate

    @property
    def scale(self) -> float:
        """Game seconds for each real second. It changes how often ticks run, never `dt`."""
        return self._scale

    @scale.setter
    def scale(self, scale: float) -> None:
        require(0 <= scale < math.inf, f"the time scale must be 0 or more, not {scale!r}")
        self._scale = scale

    def step(self) -> None:
        """Pause, and run one tick in the next frame."""
        self.paused = True
        self._steps += 1


def frame_seconds(clock: Clock) -> float:
    """Seconds since the last lap."""
    last, clock._last = clock._last, clock._now()
    return 0.0 if last is None else max(0, clock._last - last) / SECOND


def start_timing_frames(clock: Clock) -> None:
    """Make the next lap the first, which takes no time."""
    clock._last = None


def ticks_due(clock: Clock, seconds: float) -> int:
    """The ticks due after a frame of `seconds`. Time beyond the cap is dropped."""
    require(0 <= seconds < math.inf, f"a frame lasts 0 seconds or more, not {seconds!r}")
    steps, clock._steps = clock._steps, 0
    if clock.paused:
        return min(steps, MAX_TICKS_PER_FRAME)
    exact = min(seconds * clock.scale, 1e6) * SECOND + clock._fraction
    clock._fraction = exact - round(exact)
    clock._owed += round(exact) * clock.rate
    ticks = (clock._owed + _SLACK * clock.rate) // SECOND
    clock._owed -= ticks * SECOND
    return min(ticks, MAX_TICKS_PER_FRAME)


def share_of_tick(clock: Clock) -> float:
    """How far the present lies between the last two ticks."""
    return max(0, clock._owed) / SECOND


def drop_owed_time(clock: Clock) -> None:
    clock._owed = 0
