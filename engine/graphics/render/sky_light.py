"""Image-based lighting: the background, blurred once for each roughness. All of this runs on the CPU.

A "panorama" here is an array of linear colours by latitude and longitude. One that is the same all the way
round, as a gradient is, has a single column.
"""

from functools import cache

import numpy as np

from engine.maths.colors import to_linear
from engine.maths.vec import Array

HEIGHT = 256
"""The rows of the sharpest level."""
LEVELS = 6
"""The mipmaps, from a roughness of 0 to one of 1. The last is the light that a matte surface gets."""
_MIN_BLUR_HEIGHT = 32


def gradient_panorama(srgb_colors: Array) -> Array:
    """The gradient of shaders/sky.frag, from its colours at the zenith, the horizon and the ground."""
    zenith, horizon, ground = srgb_colors
    up = _directions(HEIGHT, 1)[..., 1:2]
    lowness = (1 - np.abs(up)) ** 4
    above = zenith + (horizon - zenith) * lowness
    below = ground + (horizon - ground) * lowness * lowness
    return to_linear(np.where(up > 0, above, below))


def cube_panorama(faces: Array) -> Array:
    """The panorama of a cube map, from the pixels of its six faces in OpenGL's order."""
    directions = _directions(HEIGHT, 2 * HEIGHT) * (1, 1, -1)  # a cube map is left-handed
    x, y, z = directions.transpose(2, 0, 1)
    major_axis = np.abs(directions).argmax(axis=2)
    major_length = np.abs(directions).max(axis=2)
    is_negative = np.choose(major_axis, (x, y, z)) < 0
    face = 2 * major_axis + is_negative
    # These are the axes of each face, from the OpenGL specification.
    u = np.choose(face, (-z, z, x, x, x, -x)) / major_length
    v = np.choose(face, (-y, -y, z, -z, -y, -y)) / major_length
    side = faces.shape[1] - 1e-6  # so that the far edge falls in the last texel
    column = ((u + 1) / 2 * side).astype(int)
    row = ((v + 1) / 2 * side).astype(int)
    return to_linear(faces[face, row, column, :3] / 255)


def prefiltered(panorama: Array) -> list[Array]:
    """A panorama's mipmaps. Each is half the size of the last, and blurred for a rougher surface."""
    width = 1 if panorama.shape[1] == 1 else 2 * HEIGHT
    sharp = resized(panorama, HEIGHT, width)
    levels = [sharp]
    for level in range(1, LEVELS):
        blurred = _blurred(sharp, _blur_weights(level))
        levels.append(resized(blurred.clip(0), HEIGHT >> level, max(width >> level, 1)))
    return levels


def _blurred(panorama: Array, weights: Array) -> Array:
    """The blur is the same at every longitude, so along a row it is a product of Fourier series."""
    height = weights.shape[1]
    width = 1 if panorama.shape[1] == 1 else 2 * height
    series = np.fft.rfft(resized(panorama, height, width), axis=1).swapaxes(0, 1)  # by frequency, then row
    weights = weights[: len(series)]
    blurred_series = (weights @ series.real + 1j * (weights @ series.imag)).swapaxes(0, 1)
    blurred: Array = np.fft.irfft(blurred_series, width, axis=1) if width > 1 else blurred_series.real
    return blurred


@cache
def _blur_weights(level: int) -> Array:
    """How much of each row goes into each blurred row, by frequency, blurred row and source row.

    A texel's weight is GGX about the reflection, times the cosine of the angle to it, times the texel's area.
    """
    height = max(HEIGHT >> level, _MIN_BLUR_HEIGHT)
    roughness = level / (LEVELS - 1)
    alpha = roughness**2
    from_zenith = ((np.arange(height) + 0.5) * np.pi / height).astype(np.float32)
    longitudes_apart = np.arange(2 * height, dtype=np.float32) * np.pi / height
    cosines = np.cos(from_zenith)
    sines = np.sin(from_zenith)
    # The spherical law of cosines gives the angle between two texels.
    cosine_between = np.outer(cosines, cosines)[..., None] + np.outer(sines, sines)[..., None] * np.cos(
        longitudes_apart
    )
    ggx_divisor = ((1 + cosine_between) / 2 * (alpha * alpha - 1) + 1) ** 2
    weights = cosine_between.clip(0) * sines[:, None] / ggx_divisor
    weights /= weights.sum(axis=(1, 2), keepdims=True)
    return np.ascontiguousarray(np.fft.rfft(weights).real.transpose(2, 0, 1), np.float32)


def _directions(height: int, width: int) -> Array:
    """The direction of each texel of a panorama, from the top. -Z is in the middle, and +X to its right."""
    from_zenith = (np.arange(height)[:, None] + 0.5) * np.pi / height
    longitude = ((np.arange(width) + 0.5) / width - 0.5) * 2 * np.pi
    x = np.sin(from_zenith) * np.sin(longitude)
    y = np.cos(from_zenith)
    z = -np.sin(from_zenith) * np.cos(longitude)
    return np.stack(np.broadcast_arrays(x, y, z), axis=2)


def resized(panorama: Array, height: int, width: int) -> Array:
    """When it shrinks, each new texel is the mean of those that it covers."""
    from PIL import Image

    resampling = Image.Resampling.BOX if len(panorama) >= height else Image.Resampling.BILINEAR
    channels = []
    for channel in range(3):  # Pillow's pictures of floats have only one channel
        image = Image.fromarray(panorama[..., channel].astype(np.float32))
        channels.append(np.asarray(image.resize((width, height), resampling)))
    return np.dstack(channels)
