"""The passes that draw each pixel's depth or entity, and ambient occlusion, which comes from depth."""

from collections.abc import Sequence
from typing import NamedTuple

import moderngl
import numpy as np

from engine.graphics.render.camera_pass import CameraPass
from engine.graphics.render.commands import REPLACING, SOLID
from engine.graphics.render.draw_calls import DrawStyle
from engine.graphics.render.instances import ID_HALF
from engine.graphics.render.programs import UNITS, Defines
from engine.graphics.render.sources.draw_key import Draw
from engine.graphics.render.target import PixelRect, color_framebuffer, color_texture, distance_framebuffer
from engine.maths.vec import Array

EMPTY_DEPTH = 1e30
"""The depth of a pixel where nothing is drawn."""
_OCCLUDER_ROWS = 180
"""The picture of what hides HUD items has from this many rows to twice as many."""


def depth_texture(camera_pass: CameraPass) -> moderngl.Texture:
    """The depth of the solid things, in metres. The first call draws it, so `draw_into` must follow."""
    framebuffer = camera_pass.target.depth
    if not camera_pass.has_depth:
        _draw_distances(camera_pass, framebuffer, camera_pass.rect, camera_pass.batch.draw_list.solid)
        camera_pass.has_depth = True
    return color_texture(framebuffer)


def depth_and_layer_texture(camera_pass: CameraPass) -> moderngl.Texture:
    """As `depth_texture`, with each pixel's layer in the second channel. Each call draws it."""
    context = camera_pass.gpu.context
    size = camera_pass.target.size
    framebuffer = camera_pass.cache.get(("entities", size), lambda: distance_framebuffer(context, size, 4))
    camera_pass.batch.mark_layers()
    solids = camera_pass.batch.draw_list.solid
    _draw_distances(camera_pass, framebuffer, camera_pass.rect, solids, with_entities=True)
    return color_texture(framebuffer)


def read_depth_and_entities(camera_pass: CameraPass) -> dict[str, Array]:
    """The "depth" and "entity" channels of a capture. Blended things count, but additive ones don't."""
    context = camera_pass.gpu.context
    size = camera_pass.target.size
    framebuffer = camera_pass.cache.get(("entities", size), lambda: distance_framebuffer(context, size, 4))
    draw_list = camera_pass.batch.draw_list
    blended = [draw for draw in draw_list.see_through if draw.key.alpha == "blend"]
    camera_pass.batch.mark_entities()
    _draw_distances(camera_pass, framebuffer, camera_pass.rect, draw_list.solid + blended, with_entities=True)
    camera_pass.commands.run()

    width, height = size
    pixels = np.frombuffer(framebuffer.read(components=4, dtype="f4"), np.float32).reshape(height, width, 4)
    depth, id_low, id_high, _ = pixels[::-1].transpose(2, 0, 1)
    return {
        "depth": np.where(depth < EMPTY_DEPTH / 2, depth, np.float32(np.inf)),
        "entity": id_low.astype(np.int64) + id_high.astype(np.int64) * ID_HALF,
    }


def draw_occluders(camera_pass: CameraPass, owners: Array) -> moderngl.Texture:
    """A small picture of what may hide HUD items: each pixel's depth, and which owner it is part of."""
    context = camera_pass.gpu.context
    rect = camera_pass.rect
    shrinkage = max(rect.height // _OCCLUDER_ROWS, 1)
    size = max(rect.width // shrinkage, 1), max(rect.height // shrinkage, 1)
    framebuffer = camera_pass.cached(("occluders", size), lambda: distance_framebuffer(context, size, 4))
    camera_pass.batch.mark_entities(owners)
    solids = camera_pass.batch.draw_list.solid
    _draw_distances(camera_pass, framebuffer, PixelRect(0, 0, *size), solids, with_entities=True)
    return color_texture(framebuffer)


class _OcclusionBuffers(NamedTuple):
    """The output of each step of ambient occlusion."""

    depth: moderngl.Framebuffer
    noisy: moderngl.Framebuffer
    blurred: moderngl.Framebuffer


def draw_occlusion(camera_pass: CameraPass) -> None:
    """Work out ambient occlusion at half the viewport's size, and bind it for the surfaces to read."""
    radius = camera_pass.environment.occlusion
    if not (radius > 0 and camera_pass.quality.occlusion):
        return
    gpu = camera_pass.gpu
    size = (camera_pass.rect.width + 1) // 2, (camera_pass.rect.height + 1) // 2
    buffers = camera_pass.cache.get(("occlusion", size), lambda: _make_occlusion_buffers(gpu.context, size))

    commands = camera_pass.commands
    whole = PixelRect(0, 0, *size)

    def draw_step(into: moderngl.Framebuffer, defines: Defines) -> None:
        program = gpu.programs.named("occlusion", defines, vertex="fullscreen")
        commands.draw_into(into, whole, REPLACING)
        commands.set_uniforms(program, {"radius": radius})
        commands.draw_fullscreen(program)
        commands.bind_texture(UNITS["occlusion_picture"], color_texture(into))

    _draw_distances(camera_pass, buffers.depth, whole, camera_pass.batch.draw_list.solid)
    commands.bind_texture(UNITS["scene_depth"], color_texture(buffers.depth))
    draw_step(buffers.noisy, [])
    draw_step(buffers.blurred, [("BLUR", 1)])
    camera_pass.block.defines["OCCLUSION"] = 1


def _make_occlusion_buffers(context: moderngl.Context, size: tuple[int, int]) -> _OcclusionBuffers:
    return _OcclusionBuffers(
        depth=distance_framebuffer(context, size, channels=1),
        noisy=color_framebuffer(context, size, channels=1),
        blurred=color_framebuffer(context, size, channels=1),
    )


def _draw_distances(
    camera_pass: CameraPass,
    into: moderngl.Framebuffer,
    rect: PixelRect,
    draws: Sequence[Draw],
    with_entities: bool = False,
) -> None:
    """Clear a part of a `distance_framebuffer`, and draw depths into it."""
    defines = [*camera_pass.block.defines_among("LOG_DEPTH", "CUTAWAY"), ("DISTANCE", 1)]
    if with_entities:
        defines.append(("ENTITIES", 1))
    camera_pass.bind_block()
    camera_pass.commands.draw_into(into, rect, SOLID)
    camera_pass.commands.clear((EMPTY_DEPTH, 0.0, 0.0, 0.0), rect)
    camera_pass.batch.draw(draws, DrawStyle("depth", tuple(defines)))
