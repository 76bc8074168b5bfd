"""Holding the frame rate by drawing the scene with fewer pixels."""

SLOW, FAST = 1 / 32, 1 / 40
STEP, WINDOW = 0.125, 12
PATIENCE = 3
"""Quick windows in a row before the resolution rises. Without the wait, the picture pumps."""


class Pacer:
    """Lowers the resolution while frames are slow, and raises it again when they are quick."""

    def __init__(self) -> None:
        self._resolution = 1.0
        self._times: list[float] = []
        self._quick = self._stuck = 0

    def is_stuck(self) -> bool:
        """Whether frames have stayed slow at the lowest resolution, since this last said so."""
        stuck = self._stuck >= PATIENCE
        self._stuck *= not stuck
        return stuck

    def resolution(self, frame_seconds: float, tick_seconds: float, lowest: float) -> float:
        self._times.append(frame_seconds)
        if len(self._times) == WINDOW:
            slow, self._times = sorted(self._times)[-3], []  # a hitch or two is no reason to change
            self._quick = self._quick + 1 if slow < FAST else 0
            self._stuck = (self._stuck + 1) * (
                slow > SLOW and tick_seconds < slow / 2 and self._resolution <= lowest
            )
            if slow > SLOW and tick_seconds < slow / 2:  # fewer pixels can't help slow ticks
                self._resolution -= STEP * (2 if slow > 1.3 * SLOW else 1)
            elif self._quick >= PATIENCE:
                self._resolution, self._quick = self._resolution + STEP, 0
        self._resolution = min(max(self._resolution, lowest), 1.0)
        return self._resolution
