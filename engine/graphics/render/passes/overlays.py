"""The overlay pass: the HUD, fades, menus and notes, drawn flat over the finished picture."""

from typing import NamedTuple

import moderngl
import numpy as np

from engine.ecs.devices.frame import hud_scale
from engine.ecs.extensions import service
from engine.ecs.world import World
from engine.graphics.canvas import Canvas, Run
from engine.graphics.components.gizmos import GizmoMarker, ImmediateDrawings
from engine.graphics.render.gpu import Gpu, refill
from engine.graphics.render.passes.hud import HudLayer
from engine.graphics.render.programs import ShaderProgram
from engine.graphics.text.atlas import Atlas
from engine.graphics.view import View

_ATTRIBUTES = "box", "source", "color", "shape", "clip"
"""The vec4s in a canvas's row, as shaders/hud.vert names them."""
_SIZE_TOLERANCE = 2
"""The pixels by which rounding may make a canvas differ from the picture that it was made for."""
_MARKER_OUTLINE = 2.5


class _UploadedAtlas(NamedTuple):
    """The GPU's copy of the atlas of glyphs."""

    texture: moderngl.Texture
    change_count: int
    """How many of the atlas's changes it has."""


class _HudLayers:
    """A service that keeps a world's HUD, and the engine's notes, from one picture to the next."""

    def __init__(self) -> None:
        self.items = HudLayer(has_entities=True)
        self.notes = HudLayer(has_entities=False)


def draw_overlays(gpu: Gpu, world: World, views: list[View], size: tuple[int, int], density: float) -> None:
    """Draw into the bound framebuffer. `density` is the picture's pixels for each of the window's."""
    for canvas in _canvases(world, views, size, density):
        # A menu was laid out for one size, and so stays out of a saved game's thumbnail.
        if abs(canvas.size[0] - size[0]) + abs(canvas.size[1] - size[1]) <= _SIZE_TOLERANCE:
            _draw_canvas(gpu, canvas)


def _canvases(world: World, views: list[View], size: tuple[int, int], density: float) -> list[Canvas]:
    """Every canvas of this frame, from the bottom up."""
    sketches = service(world, ImmediateDrawings)
    tick = sketches.tick
    frame = sketches.frame
    layers = service(world, _HudLayers)

    canvases = []
    if tick.markers or frame.markers:
        markers = Canvas(size)
        for marker in tick.markers + frame.markers:
            _add_marker(markers, marker, density)
        canvases.append(markers)
    canvases.append(layers.items.canvas(world, tick.hud + frame.hud, views, size))
    canvases += frame.hud_canvases
    for color in frame.veils:
        veil = Canvas(size)
        veil.cover(color)
        canvases.append(veil)
    canvases += frame.menu_canvases
    if frame.notes:
        canvases.append(layers.notes.canvas(world, frame.notes, views, size))
    return canvases


def _add_marker(canvas: Canvas, marker: GizmoMarker, density: float) -> None:
    scale = hud_scale(canvas.size)
    x = marker.pixel[0] * density
    y = marker.pixel[1] * density
    radius = marker.radius * scale
    box = x - radius, y - radius, 2 * radius, 2 * radius
    canvas.shape(box, marker.color, radius, outline=max(1.0, _MARKER_OUTLINE * scale))


def _draw_canvas(gpu: Gpu, canvas: Canvas) -> None:
    """Make a draw call for each run of rectangles that share a texture."""
    for run in canvas.runs:
        if not run.parts or not len(rows := run.rows()):
            continue
        refill(gpu.scratch_buffer, rows)
        variant = _bind_image(gpu, run)
        program = gpu.programs.named("hud", [(variant, 1)])
        program.set({"size": canvas.size})
        _vertex_array(gpu, program).render(moderngl.TRIANGLE_STRIP, vertices=4, instances=len(rows))
        gpu.draw_calls += 1


def _bind_image(gpu: Gpu, run: Run) -> str:
    """Bind whatever a run reads, and return the define of the shader's variant for that."""
    if run.texture:
        gpu.texture(run.texture, srgb=False, cutoff=0.0).use(0)
        return "TEXTURE"
    if run.atlas:
        _atlas_texture(gpu, run.atlas).use(0)
        return "GLYPHS"
    return "SHAPES"


def _vertex_array(gpu: Gpu, program: ShaderProgram) -> moderngl.VertexArray:
    """moderngl refuses an input that the compiler has dropped, so such a one is skipped as padding."""
    names = [name for name in _ATTRIBUTES if program.gl.get(name, None)]
    layout = " ".join("4f" if name in names else "16x" for name in _ATTRIBUTES)
    return gpu.context.vertex_array(program.gl, [(gpu.scratch_buffer, f"{layout}/i", *names)])


def _atlas_texture(gpu: Gpu, atlas: Atlas) -> moderngl.Texture:
    """The GPU's copy of the atlas. Unless that has grown, only the rows with new glyphs are sent."""
    uploaded: _UploadedAtlas | None = gpu.made_from.get(atlas)
    change_count = len(atlas.changes)
    alpha = atlas.alpha
    height, width = alpha.shape
    if uploaded is None or uploaded.texture.size != (width, height):
        texture = gpu.context.texture((width, height), 1, alpha)
    else:
        texture = uploaded.texture
        changed_spans = atlas.changes[uploaded.change_count : change_count]
        if changed_spans:
            top = int(np.min(changed_spans))
            bottom = int(np.max(changed_spans))
            texture.write(alpha[top:bottom], viewport=(0, top, width, bottom - top))
    gpu.made_from[atlas] = _UploadedAtlas(texture, change_count)
    return texture
