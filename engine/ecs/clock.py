"""The fixed timestep: turning the time between frames into whole ticks."""

import math
from collections.abc import Callable

from engine.errors import require

SECOND = 1_000_000_000
"""In nanoseconds."""
MAX_TICKS_PER_FRAME = 8
_MAX_RATE = 10_000
_LONGEST_FRAME_SECONDS = 1e6
_SLACK_NANOSECONDS = 1_000
"""A tick may be this early, so that 1/30 s, which has no exact count of nanoseconds, is two whole ticks."""


class Timestep:
    """Times the frames, and counts the ticks that are due in each. `now` gives the time in nanoseconds."""

    def __init__(self, rate: int, now: Callable[[], int]) -> None:
        require(
            isinstance(rate, int) and 0 < rate <= _MAX_RATE,
            f"rate is 1 to {_MAX_RATE} ticks a second, not {rate!r}",
        )
        self.rate = rate
        self.requested_steps = 0
        """The ticks that `Clock.step` has asked the next frame to run."""
        self._now = now
        self._last_frame_time: int | None = None
        self._owed = 0
        """Time that no tick has covered yet, in nanoseconds times the rate, so that a tick is one SECOND."""
        self._rounding_error = 0.0
        """The part of a nanosecond that the last frame left over."""

    def measure_frame(self) -> float:
        """Seconds since the last call. The first call gives 0."""
        previous = self._last_frame_time
        self._last_frame_time = self._now()
        if previous is None:
            return 0.0
        return max(0, self._last_frame_time - previous) / SECOND

    def restart_measuring(self) -> None:
        """Make the next frame count as the first, which takes no time."""
        self._last_frame_time = None

    def ticks_due(self, seconds: float, *, scale: float, paused: bool) -> int:
        """The ticks to run after a frame of `seconds`. Time beyond MAX_TICKS_PER_FRAME is dropped."""
        require(0 <= seconds < math.inf, f"a frame lasts 0 seconds or more, not {seconds!r}")
        steps = self.requested_steps
        self.requested_steps = 0
        if paused:
            return min(steps, MAX_TICKS_PER_FRAME)
        nanoseconds = min(seconds * scale, _LONGEST_FRAME_SECONDS) * SECOND + self._rounding_error
        self._rounding_error = nanoseconds - round(nanoseconds)
        self._owed += round(nanoseconds) * self.rate
        ticks = (self._owed + _SLACK_NANOSECONDS * self.rate) // SECOND
        self._owed -= ticks * SECOND
        return min(ticks, MAX_TICKS_PER_FRAME)

    @property
    def alpha(self) -> float:
        """How far the present lies between the last two ticks, from 0 to 1."""
        return max(0, self._owed) / SECOND

    def drop_owed_time(self) -> None:
        """Put the present exactly on the last tick."""
        self._owed = 0


class Clock:
    """`app.clock`: the rate of ticks, and pausing, stepping and slowing them."""

    def __init__(self, timestep: Timestep) -> None:
        self._timestep = timestep
        self._scale = 1.0
        self.paused = False
        """While true, frames run no ticks but those asked for with `step`."""

    @property
    def rate(self) -> int:
        """Ticks a second."""
        return self._timestep.rate

    @property
    def dt(self) -> float:
        """Seconds a tick."""
        return 1 / self._timestep.rate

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
        self._timestep.requested_steps += 1
