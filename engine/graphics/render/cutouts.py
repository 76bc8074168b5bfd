"""Preparing a texture that has transparent parts, so that it still looks right when it is filtered."""

from collections.abc import Iterator

import numpy as np

from engine.maths.colors import to_linear
from engine.maths.vec import Array

_FILLED_WEIGHT = 1e-3
"""How little a texel counts when it only has its colour from a coarser level."""
_SHARPENING = 4
_LINEAR_BY_HALF_BYTES = to_linear(np.arange(511.0)[:, None] / 510)[:, 0].astype(np.float32)
_BYTE_TO_LINEAR = _LINEAR_BY_HALF_BYTES[::2]
_LINEAR_BETWEEN_BYTES = _LINEAR_BY_HALF_BYTES[1::2]


def without_fringe(pixels: Array) -> Array:
    """Give invisible texels the colour of the visible ones nearby, so that filtering leaves no dark edge."""
    hidden = pixels[..., 3] == 0
    if not hidden.any() or hidden.all():
        return pixels
    # In each level, the last channel is a texel's weight, and its colour is multiplied by that.
    weighted = np.dstack([pixels[..., :3], np.ones_like(hidden)]).astype(np.float32) * ~hidden[..., None]
    levels = [weighted]
    while not levels[-1][..., 3].all():
        levels.append(_halved(levels[-1]))

    # The coarsest level has no gaps. Each finer one fills its own from the level before.
    filled = levels.pop()
    for level in reversed(levels):
        coarser = _summed_with_neighbours(filled)
        height, width, _ = coarser.shape
        y, x = np.nonzero(level[..., 3] == 0)
        level[y, x] = coarser[np.minimum(y // 2, height - 1), np.minimum(x // 2, width - 1)] * _FILLED_WEIGHT
        filled = level
    result = pixels.copy()
    result[hidden, :3] = (filled[hidden, :3] / filled[hidden, 3:]).round()
    return result


def mask_mipmaps(pixels: Array, cutoff: float, srgb: bool) -> Iterator[Array]:
    """The mipmaps of a mask, from the first that is smaller than `pixels`.

    Their colours are as a driver would make them. Reading those back would wait for the GPU.
    """
    rgb = pixels[..., :3]
    for alpha in _coverage_mipmaps(pixels[..., 3], cutoff):
        light = _BYTE_TO_LINEAR[rgb] if srgb else rgb / np.float32(255)
        light = _sampled_between(_sampled_between(light, axis=0), axis=1)
        if srgb:
            rgb = _LINEAR_BETWEEN_BYTES.searchsorted(light).astype(np.uint8)
        else:
            rgb = (light * 255).round().astype(np.uint8)
        yield np.ascontiguousarray(np.dstack([rgb, alpha]))


def _sampled_between(level: Array, axis: int) -> Array:
    """Half as many texels along an axis, each a linear blend of the two that are nearest to its middle."""
    side = level.shape[axis]
    if side == 1:
        return level
    middles = (np.arange(side // 2) + 0.5) * side / (side // 2) - 0.5
    before = middles.astype(int)
    share = np.expand_dims((middles - before).astype(np.float32), (1 - axis, 2))
    blended: Array = level.take(before, axis) * (1 - share) + level.take(before + 1, axis) * share
    return blended


def _coverage_mipmaps(alpha: Array, cutoff: float) -> Iterator[Array]:
    """The alpha of each mipmap, adjusted so that the same share passes the cutoff as in the full texture.

    With plain means, leaves and fences would thin out or fill in with distance.
    """
    coverage = float((alpha >= cutoff * 255).mean())
    level = alpha[..., None] / np.float32(255)
    while level.size > 1:
        level = _halved(level)
        if not 0 < coverage < 1:
            yield (level[..., 0] * 255).astype(np.uint8)
            continue
        # Move the threshold to the cutoff. Sharpen too, or blending would pull all texels back to the mean.
        contrast = np.ptp(level)
        gain = _SHARPENING if contrast < 0.99 else 1
        adjusted = cutoff + (level - _threshold(level, coverage)) / max(float(contrast), 1e-3) * gain
        yield (adjusted[..., 0].clip(0, 1) * 255).round().astype(np.uint8)


def _threshold(level: Array, coverage: float) -> float:
    """An alpha that about the share `coverage` of the texels are above."""
    quantile = float(np.quantile(level, 1 - coverage))
    above = level[level > quantile]
    below = level[level < quantile]
    # Many texels may be exactly at the quantile. Put them all on the side that comes nearer the coverage.
    error_if_cut = abs(above.size / level.size - coverage)
    error_if_shown = abs(1 - below.size / level.size - coverage)
    if error_if_cut < error_if_shown:
        return (quantile + float(above.min(initial=1))) / 2
    return (quantile + float(below.max(initial=0))) / 2


def _halved(level: Array) -> Array:
    """The mean of each 2x2 block. An odd row or column joins the last block, as in OpenGL's next mipmap."""
    for axis, other_axis in ((0, 1), (1, 0)):
        side = level.shape[axis]
        if side > 1:
            starts = np.arange(0, side - 1, 2)
            block_sizes = np.diff(starts, append=side)
            level = np.add.reduceat(level, starts, axis)
            level /= np.expand_dims(block_sizes, (other_axis, 2))
    return level


def _summed_with_neighbours(level: Array) -> Array:
    """The sum of each 3x3 block, so that a texel just outside a shape takes the colour of its edge."""
    padded = np.pad(level, ((1, 1), (1, 1), (0, 0)))
    rows = padded[:-2] + padded[1:-1] + padded[2:]
    total: Array = rows[:, :-2] + rows[:, 1:-1] + rows[:, 2:]
    return total
