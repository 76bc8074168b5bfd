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
MOST_TILE_PIXELS_DIFFERENCE = 14.0
"""Both are out of 255. The second catches one missing thing in a picture that is otherwise right."""
_TILE_PIXELS = 10
_TICKS_BEFORE_PICTURE = 20
_TIMED_SECONDS = 1.0
_FEWEST_TIMED_FRAMES = 3
_MOST_TIMED_FRAMES = 60
_WORST_DIFFERENCE = 255.0


@dataclass
class Outcome:
    """How one reference scene was drawn on this machine."""

    scene: str
    picture: Array | None = None
    difference: Array | None = None
    """How far each channel of each pixel is from the stored picture."""
    frame_seconds: float = 0.0
    error: str = ""
    """A traceback, if drawing failed."""

    @property
    def mean_difference(self) -> float:
        if self.difference is None:
            return _WORST_DIFFERENCE
        return float(np.mean(self.difference))

    @property
    def tile_difference(self) -> float:
        """The mean difference in the worst of the small squares that the picture is cut into."""
        if self.difference is None:
            return _WORST_DIFFERENCE
        columns = SIZE[0] // _TILE_PIXELS
        rows = SIZE[1] // _TILE_PIXELS
        tiles = self.difference.reshape(rows, _TILE_PIXELS, columns, _TILE_PIXELS, 3)
        return float(tiles.mean(axis=(1, 3, 4)).max())

    @property
    def is_right(self) -> bool:
        is_close = (
            self.mean_difference < MOST_MEAN_DIFFERENCE and self.tile_difference < MOST_TILE_PIXELS_DIFFERENCE
        )
        return is_close and not self.error


def staged(scene: str) -> App:
    """An app with a reference scene in it, at the tick when its picture is taken."""
    app = App(quality="high", size=(2 * SIZE[0], 2 * SIZE[1]))
    SCENES[scene](app)
    app.step(_TICKS_BEFORE_PICTURE)
    return app


def picture_of(app: App) -> Array:
    """A screenshot, reduced to the size of the stored pictures."""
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
    while len(times) < _MOST_TIMED_FRAMES:
        began = time.perf_counter()
        app.step()
        app.screenshot(TIMED_SIZE)
        times.append(time.perf_counter() - began)
        if len(times) >= _FEWEST_TIMED_FRAMES and sum(times) >= _TIMED_SECONDS:
            break
    return statistics.median(times)
