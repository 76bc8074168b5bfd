"""Holding a loop to a number of frames a second."""

import time


class Limiter:
    """A frame limiter. pygame's Clock won't do: it rounds down to milliseconds, which turns 144 into 166."""

    def __init__(self) -> None:
        self._last_frame = time.perf_counter()
        self._deadline = self._last_frame

    def wait(self, frames_a_second: float) -> float:
        """Sleep until the next frame is due, and return the seconds since the last. 0 means no limit."""
        period = 1 / frames_a_second if frames_a_second > 0 else 0.0
        now = time.perf_counter()
        # Counting from the last deadline makes up for a sleep that ran over. A slow frame is not made up for.
        self._deadline = max(self._deadline + period, now)
        if self._deadline > now:
            time.sleep(self._deadline - now)
        previous_frame = self._last_frame
        self._last_frame = time.perf_counter()
        return self._last_frame - previous_frame
