"""Holding a loop to a number of frames a second."""

import time


class Limiter:
    """pygame's Clock rounds a frame down to whole milliseconds, which turns 144 into 166."""

    def __init__(self) -> None:
        self._last = time.perf_counter()
        self._due = self._last

    def wait(self, frames_a_second: float) -> float:
        """Sleep until the next frame is due, and return the seconds since the last. 0 means no limit."""
        period = 1 / frames_a_second if frames_a_second > 0 else 0.0
        now = time.perf_counter()
        # Counting from the last deadline makes up for a sleep that ran over. A slow frame is not made up for.
        self._due = max(self._due + period, now)
        if self._due > now:
            time.sleep(self._due - now)
        before = self._last
        self._last = time.perf_counter()
        return self._last - before
