"""The overlay pass: the HUD, menus and notes, over the finished picture."""

from collections.abc import Iterator

import moderngl
import numpy as np

from engine.ecs.extensions import service
from engine.ecs.input.frame import hud_scale
from engine.ecs.world import World
from engine.graphics.canvas import IS_GLYPH, Canvas
from engine.graphics.components.gizmos import Sketches
from engine.graphics.render.gpu import Gpu, refill
from engine.graphics.render.passes.hud import Hud
from engine.graphics.text.atlas import Atlas
from engine.graphics.view import View

_ATTRIBUTES = "box", "source", "color", "shape", "clip"


def draw_overlays(gpu: Gpu, world: World, views: list[View], size: tuple[int, int], density: float) -> None:
    for canvas in _canvases(world, views, size, density):
        # A menu was laid out for one size, and so stays out of a saved game's thumbnail.
        if abs(canvas.size[0] - size[0]) + abs(canvas.size[1] - size[1]) <= 2:
            _draw(gpu, canvas)


def _canvases(world: World, views: list[View], size: tuple[int, int], density: float) -> Iterator[Canvas]:
    sketches, canvas, scale = service(world, Sketches), Canvas(size), hud_scale(size)
    tick, frame = sketches.tick, sketches.frame
    for pixel, radius, color in tick.markers + frame.markers:
        x, y, r = pixel[0] * density, pixel[1] * density, radius * scale
        canvas.shape((x - r, y - r, 2 * r, 2 * r), color, r, max(1.0, 2.5 * scale))
    Hud(canvas, world, views).add(tick.hud + frame.hud, owned=True)
    yield canvas
    yield from frame.hud_canvases
    for color in frame.veils:
        veil = Canvas(size)
        veil.cover(color)
        yield veil
    yield from frame.menu_canvases
    if frame.notes:
        Hud(canvas := Canvas(size), world, views).add(frame.notes)
        yield canvas


def _draw(gpu: Gpu, canvas: Canvas) -> None:
    for texture, parts in canvas.runs:
        if not sum(map(len, parts)):
            continue
        rows = np.concatenate(parts) if parts[1:] else np.ascontiguousarray(parts[0])
        kind = "TEXTURE" if texture else "GLYPHS" if rows[:, IS_GLYPH].any() else "SHAPES"
        refill(gpu.scratch_buffer, rows)
        program = gpu.programs.named("hud", [(kind, 1)])
        program.set({"size": canvas.size})
        if kind != "SHAPES":
            (gpu.texture(texture, False, 0.0) if texture else _atlas_on(gpu, canvas.atlas)).use(0)
        layout = " ".join("4f" if program.gl.get(name, None) else "16x" for name in _ATTRIBUTES)
        content = (
            gpu.scratch_buffer,
            f"{layout}/i",
            *(name for name in _ATTRIBUTES if program.gl.get(name, None)),
        )
        gpu.context.vertex_array(program.gl, [content]).render(
            moderngl.TRIANGLE_STRIP, 4, instances=len(rows)
        )
        gpu.draw_calls += 1


def _atlas_on(gpu: Gpu, atlas: Atlas) -> moderngl.Texture:
    """Only the rows with new glyphs are sent."""
    texture, sent = gpu.made_from.get(atlas, (None, 0))
    count, alpha = len(atlas.changes), atlas.alpha
    if texture is None or texture.size != alpha.shape[::-1]:
        texture = gpu.context.texture(alpha.shape[::-1], 1, alpha)
    elif sent < count:
        top, bottom = np.min(atlas.changes[sent:count]), np.max(atlas.changes[sent:count])
        texture.write(alpha[top:bottom], (0, int(top), alpha.shape[1], int(bottom - top)))
    gpu.made_from[atlas] = texture, count
    return texture  # type: ignore[no-any-return]
