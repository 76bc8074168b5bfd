"""The bloom pass: blur what is brighter than white, and lay it over the picture."""

from itertools import pairwise

import moderngl

from engine.render.gpu import Gpu
from engine.render.target import Target, picture_buffer

LEVELS = 5


class BloomPass:
    def __init__(self, gpu: Gpu) -> None:
        self._gpu = gpu
        self._chain: list[moderngl.Framebuffer] = []

    def draw(self, target: Target, strength: float) -> None:
        if not target.glow:
            self._chain = []
            return
        context, (width, height) = self._gpu.context, target.glow.size
        sizes = [(max(1, width >> level), max(1, height >> level)) for level in range(1, LEVELS + 1)]
        if [buffer.size for buffer in self._chain] != sizes:
            self._chain = [picture_buffer(context, size, "f2") for size in sizes]
        context.enable_only(moderngl.NOTHING)
        for source, smaller in pairwise([target.glow, *self._chain]):
            self._blur(source, smaller, 1.0, 1.0)
        context.enable_only(moderngl.BLEND)  # with an alpha of 0, blending adds
        for source, larger in pairwise(reversed(self._chain)):
            self._blur(source, larger, 0.75, 1.0)
        self._blur(self._chain[0], target.picture, 0.5, strength / LEVELS)

    def _blur(
        self, source: moderngl.Framebuffer, into: moderngl.Framebuffer, spread: float, gain: float
    ) -> None:
        into.use()
        source.color_attachments[0].use(0)  # type: ignore[union-attr]
        self._gpu.programs.named("bloom", vertex="fullscreen").cover(spread=spread, gain=gain)
        self._gpu.draw_calls += 1
