"""The bloom pass: blur what is brighter than white, and lay it over the picture."""

from itertools import pairwise

import moderngl

from engine.graphics.render.shot import CameraPass
from engine.graphics.render.target import picture_buffer

LEVELS = 5


def draw_bloom(shot: CameraPass) -> None:
    gpu, target = shot.gpu, shot.target
    if not target.glow:
        return
    sizes = [
        (max(1, target.size[0] >> level), max(1, target.size[1] >> level)) for level in range(1, LEVELS + 1)
    ]
    chain = shot.store.get(
        ("bloom", target.size), lambda: [picture_buffer(gpu.context, size, "f2") for size in sizes]
    )

    def blur(source: moderngl.Framebuffer, into: moderngl.Framebuffer, spread: float, gain: float) -> None:
        into.use()
        source.color_attachments[0].use(0)  # type: ignore[union-attr]
        gpu.programs.named("bloom", vertex="fullscreen").cover(spread=spread, gain=gain)
        gpu.draw_calls += 1

    gpu.context.enable_only(moderngl.NOTHING)
    for source, smaller in pairwise([target.glow, *chain]):
        blur(source, smaller, 1.0, 1.0)
    gpu.context.enable_only(moderngl.BLEND)  # with an alpha of 0, blending adds
    for source, larger in pairwise(reversed(chain)):
        blur(source, larger, 0.75, 1.0)
    blur(chain[0], target.picture, 0.5, shot.environment.bloom / LEVELS)
