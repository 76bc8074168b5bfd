"""The bloom pass: it blurs what is brighter than white, and adds that to the picture."""

from itertools import pairwise

import moderngl

from engine.graphics.render.camera_pass import CameraPass
from engine.graphics.render.gpu import Gpu
from engine.graphics.render.target import color_framebuffer, color_texture

LEVELS = 5
"""How many times the glow is halved in size. Each level adds a blur twice as wide as the last."""


def draw_bloom(camera_pass: CameraPass) -> None:
    """Add the bloom to the whole picture, once every camera is drawn. It leaves the picture bound."""
    gpu = camera_pass.gpu
    target = camera_pass.target
    if not target.glow:
        return
    levels = camera_pass.cache.get(("bloom", target.size), lambda: _make_levels(gpu.context, target.size))

    gpu.context.enable_only(moderngl.NOTHING)
    for larger, smaller in pairwise([target.glow, *levels]):
        _blur(gpu, larger, into=smaller, spread=1.0)
    gpu.context.enable_only(moderngl.BLEND)  # the shader writes an alpha of 0, so blending adds
    for smaller, larger in pairwise(reversed(levels)):
        _blur(gpu, smaller, into=larger, spread=0.75)
    _blur(gpu, levels[0], into=target.picture, spread=0.5, gain=camera_pass.environment.bloom / LEVELS)


def _make_levels(context: moderngl.Context, full_size: tuple[int, int]) -> list[moderngl.Framebuffer]:
    width, height = full_size
    levels = []
    for level in range(1, LEVELS + 1):
        size = max(1, width >> level), max(1, height >> level)
        levels.append(color_framebuffer(context, size, dtype="f2"))
    return levels


def _blur(
    gpu: Gpu, source: moderngl.Framebuffer, into: moderngl.Framebuffer, spread: float, gain: float = 1.0
) -> None:
    into.use()
    color_texture(source).use(0)
    gpu.programs.named("bloom", vertex="fullscreen").draw_fullscreen(spread=spread, gain=gain)
    gpu.draw_calls += 1
