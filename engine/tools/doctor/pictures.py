"""Drawing the reference scenes, comparing them with the stored pictures, and timing their frames."""

import statistics
import time
import traceback
from dataclasses import dataclass

import numpy as np
from PIL import Image

from engine import App
from engine.maths.vec import Array
from engine.tools.doctor.scenes import FILES, SCENES

SIZE = (320, 180)
"""That of the stored pictures. A scene is drawn twice as large, which evens out drivers' edges."""
TIMED_SIZE = (1280, 720)
MOST_MEAN_DIFFERENCE = 3.0
MOST_TILE_DIFFERENCE = 14.0
"""Both are out of 255. The second catches one missing thing in a picture that is otherwise right."""
_TILE = 10
_TICKS = 20
_TIMED_SECONDS = 1.0
_MOST_TIMED_FRAMES = 60


@dataclass
class Outcome:
    scene: str
    picture: Array | None = None
    difference: Array | None = None
    frame_seconds: float = 0.0
    error: str = ""

    @property
    def mean_difference(self) -> float:
        return float(np.mean(self.difference)) if self.difference is not None else 255.0

    @property
    def tile_difference(self) -> float:
        if self.difference is None:
            return 255.0
        tiles = self.difference.reshape(SIZE[1] // _TILE, _TILE, SIZE[0] // _TILE, _TILE, 3)
        return float(tiles.mean(axis=(1, 3, 4)).max())

    @property
    def is_right(self) -> bool:
        is_close = self.mean_difference < MOST_MEAN_DIFFERENCE and self.tile_difference < MOST_TILE_DIFFERENCE
        return is_close and not self.error


def staged(scene: str) -> App:
    app = App(quality="high", size=(2 * SIZE[0], 2 * SIZE[1]))
    SCENES[scene](app)
    app.step(_TICKS)
    return app


def picture_of(app: App) -> Array:
    return np.array(Image.fromarray(app.screenshot()).reduce(2))


def examine(scene: str) -> Outcome:
    """A fault on the way is part of the outcome, so that the other scenes are still tried."""
    outcome = Outcome(scene)
    try:
        app = staged(scene)
        outcome.picture = picture_of(app)
        with Image.open(FILES / f"{scene}.png") as stored:
            outcome.difference = np.abs(outcome.picture.astype(int) - np.array(stored))
        outcome.frame_seconds = _time_frames(app)
    except Exception:
        outcome.error = traceback.format_exc()
    return outcome


def _time_frames(app: App) -> float:
    """The median of a tick and a picture, which includes reading that back from the GPU."""
    app.screenshot(TIMED_SIZE)
    times: list[float] = []
    while len(times) < 3 or (sum(times) < _TIMED_SECONDS and len(times) < _MOST_TIMED_FRAMES):
        began = time.perf_counter()
        app.step()
        app.screenshot(TIMED_SIZE)
        times.append(time.perf_counter() - began)
    return statistics.median(times)
