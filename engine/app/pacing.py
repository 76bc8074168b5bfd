"""Holding the frame rate by drawing with fewer pixels, or at a lower quality."""

from engine.graphics.quality import MOST_STEPS_DOWN

SLOW_SECONDS = 1 / 32
QUICK_SECONDS = 1 / 40
SLOW_OVER_LIMIT = 1.2
QUICK_OVER_LIMIT = 1.1
"""Where the frame limit or the display makes all frames long, they are slow or quick relative to that."""
VERY_SLOW = 1.3
"""Frames this many times longer than slow ones lower the resolution by two steps at once."""
RESOLUTION_STEP = 0.125
FRAMES_A_SAMPLE = 12
HITCHES_A_SAMPLE = 2
"""A sample ignores this many of its longest frames, since a hitch or two is no reason to change."""
SLOW_SAMPLES_TO_LOWER_QUALITY = 3
QUICK_SAMPLES_TO_RAISE_RESOLUTION = 3
QUICK_SAMPLES_TO_RAISE_QUALITY = 25
SAMPLES_TO_PROVE_A_RAISE = 20
"""A raise that is followed by a slow sample within this many has failed."""
MOST_BACKOFF = 64


class Pacer:
    """Lowers the resolution and the quality while frames are slow, and raises them when they are quick.

    A raise that has to be undone at once makes the wait for the next one longer, or the picture would pump.
    """

    def __init__(self) -> None:
        self.resolution = 1.0
        """The share of the window's width at which to draw the scene."""
        self.steps_down = 0
        """How many steps below its best "auto" should be."""
        self._frame_times: list[float] = []
        self._quick_samples = 0
        self._slow_samples = 0
        self._samples_since_raise: int | None = None
        self._backoff = 1
        """What the wait for a raise is multiplied by. It doubles with each raise that fails."""

    def note_frame(
        self, seconds: float, *, in_ticks: float, shortest: float, lowest_resolution: float, is_auto: bool
    ) -> None:
        """Count a frame of `seconds`, of which `in_ticks` went on ticks.

        `shortest` is the least time that the frame limit and the display's refresh allow a frame.
        The quality is lowered only if it `is_auto`, and only once the resolution is at its lowest.
        """
        self.resolution = max(self.resolution, lowest_resolution)
        self._frame_times.append(seconds)
        if len(self._frame_times) < FRAMES_A_SAMPLE:
            return
        sample = sorted(self._frame_times)[-1 - HITCHES_A_SAMPLE]
        self._frame_times = []
        slow = max(SLOW_SECONDS, SLOW_OVER_LIMIT * shortest)
        is_slow = sample > slow and in_ticks < sample / 2  # fewer pixels can't help slow ticks
        is_quick = sample < max(QUICK_SECONDS, QUICK_OVER_LIMIT * shortest)
        self._quick_samples = self._quick_samples + 1 if is_quick else 0
        self._judge_last_raise(is_slow)
        if is_slow:
            steps = 2 if sample > VERY_SLOW * slow else 1
            self._lower(steps, lowest_resolution, is_auto)
        else:
            self._slow_samples = 0
            self._raise()

    def _lower(self, steps: int, lowest_resolution: float, is_auto: bool) -> None:
        if self.resolution > lowest_resolution:
            self.resolution = max(self.resolution - steps * RESOLUTION_STEP, lowest_resolution)
            return
        self._slow_samples += 1
        if is_auto and self._slow_samples >= SLOW_SAMPLES_TO_LOWER_QUALITY:
            self.steps_down = min(self.steps_down + 1, MOST_STEPS_DOWN)
            self._slow_samples = 0

    def _raise(self) -> None:
        """After enough quick samples, raise the resolution, or once that is full, the quality."""
        if self.resolution < 1:
            if self._quick_samples < QUICK_SAMPLES_TO_RAISE_RESOLUTION * self._backoff:
                return
            self.resolution = min(self.resolution + RESOLUTION_STEP, 1.0)
        elif self.steps_down and self._quick_samples >= QUICK_SAMPLES_TO_RAISE_QUALITY * self._backoff:
            self.steps_down -= 1
        else:
            return
        self._quick_samples = 0
        self._samples_since_raise = 0

    def _judge_last_raise(self, is_slow: bool) -> None:
        if self._samples_since_raise is None:
            return
        self._samples_since_raise += 1
        if is_slow:
            self._backoff = min(2 * self._backoff, MOST_BACKOFF)
            self._samples_since_raise = None
        elif self._samples_since_raise >= SAMPLES_TO_PROVE_A_RAISE:
            self._backoff = 1
            self._samples_since_raise = None
