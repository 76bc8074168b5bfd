"""The bloom pass: it blurs what is brighter than white, and adds that to the picture."""

from itertools import pairwise

import moderngl

from engine.graphics.render.camera_pass import CameraPass
from engine.graphics.render.commands import BLENDING, REPLACING, DrawState
from engine.graphics.render.target import color_framebuffer, color_texture

LEVELS = 5
"""How many times the glow is halved in size. Each level adds a blur twice as wide as the last."""


def draw_bloom(camera_pass: CameraPass) -> None:
    """Add the bloom to the whole picture, once every camera is drawn."""
    gpu = camera_pass.gpu
    target = camera_pass.target
    if not target.glow:
        return
    levels = camera_pass.cache.get(("bloom", target.size), lambda: _make_levels(gpu.context, target.size))

    commands = camera_pass.commands
    program = gpu.programs.named("bloom", vertex="fullscreen")

    def blur(source: moderngl.Framebuffer, into: moderngl.Framebuffer, state: DrawState) -> None:
        commands.draw_into(into, (0, 0, *into.size), state)
        commands.bind_texture(0, color_texture(source))
        commands.draw_fullscreen(program)

    commands.set_uniforms(program, {"spread": 1.0, "gain": 1.0})
    for larger, smaller in pairwise([target.glow, *levels]):
        blur(larger, smaller, REPLACING)
    # The shader writes an alpha of 0, so blending adds.
    commands.set_uniforms(program, {"spread": 0.75})
    for smaller, larger in pairwise(reversed(levels)):
        blur(smaller, larger, BLENDING)
    commands.set_uniforms(program, {"spread": 0.5, "gain": camera_pass.environment.bloom / LEVELS})
    blur(levels[0], target.picture, BLENDING)


def _make_levels(context: moderngl.Context, full_size: tuple[int, int]) -> list[moderngl.Framebuffer]:
    width, height = full_size
    levels = []
    for level in range(1, LEVELS + 1):
        size = max(1, width >> level), max(1, height >> level)
        levels.append(color_framebuffer(context, size, dtype="f2"))
    return levels
