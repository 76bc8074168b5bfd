"""Light from the background, blurred for each roughness. The roughest is what a matte surface gets.

Each is a picture of latitudes and longitudes, half the size of the one before, as mipmaps are.
"""

from functools import cache

import numpy as np

from engine.maths.vec import Array

HEIGHT, LEVELS = 256, 6


def directions(height: int, width: int) -> Array:
    """Of each texel's middle, from the top down, with -Z in the middle and +X to its right."""
    down, around = (
        (np.arange(height)[:, None] + 0.5) * np.pi / height,
        ((np.arange(width) + 0.5) / width - 0.5) * 2 * np.pi,
    )
    return np.stack(
        np.broadcast_arrays(np.sin(down) * np.sin(around), np.cos(down), -np.sin(down) * np.cos(around)), 2
    )


def resized(light: Array, height: int, width: int) -> Array:
    """The mean of what each new texel covers."""
    from PIL import Image

    how = Image.Resampling.BOX if len(light) >= height else Image.Resampling.BILINEAR
    return np.dstack(
        [
            np.asarray(Image.fromarray(light[..., k].astype(np.float32)).resize((width, height), how))
            for k in range(3)
        ]
    )


def prefiltered(light: Array) -> list[Array]:
    """One that is a single column, as a gradient is, stays so."""
    levels = [resized(light, HEIGHT, 1 if light.shape[1] == 1 else 2 * HEIGHT)]
    for level in range(1, LEVELS):
        # The blur is the same at every longitude, so along a row it is a product of Fourier series.
        weights = _weights(level)
        width = 1 if light.shape[1] == 1 else 2 * weights.shape[1]
        series = np.fft.rfft(resized(levels[0], weights.shape[1], width), axis=1).swapaxes(0, 1)
        blurred = weights[: len(series)] @ series.real + 1j * (weights[: len(series)] @ series.imag)
        fine = (
            np.fft.irfft(blurred.swapaxes(0, 1), width, axis=1) if width > 1 else blurred.swapaxes(0, 1).real
        )
        levels.append(resized(fine.clip(0), HEIGHT >> level, max(levels[0].shape[1] >> level, 1)))
    return levels


@cache
def _weights(level: int) -> Array:
    """By frequency, row and source row: GGX about the reflection, times the cosine and the texel's area."""
    height, a = max(HEIGHT >> level, 32), (level / (LEVELS - 1)) ** 2
    down = ((np.arange(height) + 0.5) * np.pi / height).astype(np.float32)
    across = np.cos(np.arange(2 * height, dtype=np.float32) * np.pi / height)
    cos = (
        np.outer(np.cos(down), np.cos(down))[..., None]
        + np.outer(np.sin(down), np.sin(down))[..., None] * across
    )
    weights = cos.clip(0) * np.sin(down)[:, None] / ((1 + cos) / 2 * (a * a - 1) + 1) ** 2
    weights /= weights.sum(axis=(1, 2), keepdims=True)
    return np.ascontiguousarray(np.fft.rfft(weights).real.transpose(2, 0, 1), np.float32)
