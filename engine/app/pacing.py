"""Holding the frame rate by drawing the scene with fewer pixels."""

from statistics import median

SLOW, FAST = 1 / 32, 1 / 42
STEP, WINDOW = 0.125, 12


class Pacer:
    """Lowers the resolution while frames are slow, and raises it again when they are quick."""

    def __init__(self) -> None:
        self._resolution = 1.0
        self._times: list[float] = []

    def resolution(self, frame_seconds: float, tick_seconds: float, lowest: float) -> float:
        self._times.append(frame_seconds)
        if len(self._times) == WINDOW:
            typical, self._times = median(self._times), []
            if typical > SLOW and tick_seconds < typical / 2:  # fewer pixels can't help slow ticks
                self._resolution -= STEP
            elif typical < FAST:
                self._resolution += STEP
        self._resolution = min(max(self._resolution, lowest), 1.0)
        return self._resolution
