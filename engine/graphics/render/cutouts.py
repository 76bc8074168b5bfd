"""Making a picture with transparent parts fit to be filtered."""

from collections.abc import Iterator

import numpy as np

from engine.maths.vec import Array


def _halved(values: Array) -> Array:
    """The mean of each 2x2, in the size that OpenGL gives the next mipmap."""
    for axis in (0, 1):
        if (side := values.shape[axis]) > 1:
            values = np.add.reduceat(values, np.arange(0, side - 1, 2), axis)
            values /= np.expand_dims(np.diff([*range(0, side - 1, 2), side]), (1 - axis, 2))
    return values


def without_fringe(pixels: Array) -> Array:
    """Texels that don't show take the colour of those nearby that do, so none of theirs seeps in."""
    hidden = pixels[..., 3] == 0
    if not hidden.any() or hidden.all():
        return pixels
    levels = [np.dstack([pixels[..., :3], np.ones_like(hidden)]).astype(np.float32) * ~hidden[..., None]]
    while not levels[-1][..., 3].all():
        levels.append(_halved(levels[-1]))
    filled = levels.pop()
    for level in reversed(levels):
        y, x = np.nonzero(level[..., 3] == 0)
        above = _spread(filled)
        level[y, x] = above[np.minimum(y // 2, len(above) - 1), np.minimum(x // 2, above.shape[1] - 1)] * 1e-3
        filled = level
    result = pixels.copy()
    result[hidden, :3] = (filled[hidden, :3] / filled[hidden, 3:]).round()
    return result


def _spread(level: Array) -> Array:
    """Each texel with its eight neighbours, so that one just outside a shape takes the colour of its edge."""
    wide = np.pad(level, ((1, 1), (1, 1), (0, 0)))
    rows = wide[:-2] + wide[1:-1] + wide[2:]
    total: Array = rows[:, :-2] + rows[:, 1:-1] + rows[:, 2:]
    return total


def coverage_mipmaps(alpha: Array, cutoff: float) -> Iterator[Array]:
    """The alpha of each mipmap, scaled so that as much of it passes the cutoff as of the whole picture."""
    level, coverage = alpha[..., None] / np.float32(255), float((alpha >= cutoff * 255).mean())
    while level.size > 1:
        level = _halved(level)
        edge = float(np.quantile(level, 1 - coverage))
        above, below = level[level > edge], level[level < edge]
        if abs(above.size / level.size - coverage) < abs(1 - below.size / level.size - coverage):
            edge = (edge + float(above.min(initial=1))) / 2
        else:
            edge = (edge + float(below.max(initial=0))) / 2
        # Sharpened too, or blending between texels would pull them all back to the mean.
        sharp = cutoff + (level - edge) / max(float(np.ptp(level)), 1e-3) * (4 if np.ptp(level) < 0.99 else 1)
        yield (
            (sharp[..., 0].clip(0, 1) * 255).round().astype(np.uint8)
            if 0 < coverage < 1
            else (level[..., 0] * 255).astype(np.uint8)
        )
