"""The overlay pass: the HUD, fades, menus and notes, drawn flat over the finished picture."""

from typing import TYPE_CHECKING

import moderngl
import numpy as np

from engine.ecs.base_world import internals
from engine.ecs.devices.frame import hud_scale
from engine.ecs.extensions import service
from engine.ecs.world import World
from engine.graphics.canvas import Canvas, CanvasRun
from engine.graphics.components.camera import WHOLE, Camera
from engine.graphics.components.gizmos import GizmoMarker, ImmediateDrawings
from engine.graphics.components.hud import Bar, Picture, Text
from engine.graphics.render.camera_pass import CameraPass
from engine.graphics.render.commands import BLENDING
from engine.graphics.render.gpu import Gpu
from engine.graphics.render.job import RenderJob
from engine.graphics.render.passes.depth import draw_occluders
from engine.graphics.render.programs import UNITS, PackedUniforms, ShaderProgram
from engine.graphics.render.target import PixelRect
from engine.graphics.render.texture_ring import TextureRing
from engine.graphics.text.atlas import Atlas
from engine.graphics.view import View

if TYPE_CHECKING:
    from engine.graphics.render.passes.hud import HudLayer

_ATTRIBUTES = "box", "source", "color", "shape", "clip"
"""The vec4s in a canvas's row, as shaders/hud.vert names them."""
_SIZE_TOLERANCE = 2
"""The pixels by which rounding may make a canvas differ from the picture that it was made for."""
_MARKER_OUTLINE = 2.5
_DIVIDER_WIDTH = 4
_DIVIDER_COLOR = (0.0, 0.0, 0.0, 1.0)


class _HudLayers:
    """A service that keeps a world's HUD, and the engine's notes, once there have been any."""

    items: "HudLayer | None" = None
    notes: "HudLayer | None" = None


def _new_layer(*, has_entities: bool) -> "HudLayer":
    from engine.graphics.render.passes.hud import HudLayer

    return HudLayer(has_entities=has_entities)


def _has_hud_entities(world: World) -> bool:
    table = internals(world).entities.table
    return bool(table(Text).count or table(Picture).count or table(Bar).count)


def draw_overlays(
    camera_passes: list[CameraPass],
    job: RenderJob,
    views: list[View],
    into: moderngl.Framebuffer,
    rect: PixelRect,
) -> None:
    """Draw over a finished picture. `camera_passes` drew it, and begin with one for each of `views`."""
    gpu = camera_passes[0].gpu
    size = job.size
    canvases = _canvases(job.world, views, size, job.density)
    hud = service(job.world, _HudLayers).items
    owners = hud.hiding_owners() if hud else None
    occluders = []
    if owners is not None:
        occluders = [draw_occluders(camera_pass, owners) for camera_pass in camera_passes[: len(views)]]
    gpu.commands.draw_into(into, rect, BLENDING)
    for canvas in canvases:
        # A menu was laid out for one size, and so stays out of a saved game's thumbnail.
        if abs(canvas.size[0] - size[0]) + abs(canvas.size[1] - size[1]) <= _SIZE_TOLERANCE:
            _draw_canvas(gpu, canvas, occluders)


def _canvases(world: World, views: list[View], size: tuple[int, int], density: float) -> list[Canvas]:
    """Every canvas of this frame, from the bottom up."""
    sketches = service(world, ImmediateDrawings)
    tick = sketches.tick
    frame = sketches.frame
    layers = service(world, _HudLayers)

    canvases = []
    if len(views) > 1:
        canvases.append(_dividers(world, views, size))
    if tick.markers or frame.markers:
        markers = Canvas(size)
        for marker in tick.markers + frame.markers:
            _add_marker(markers, marker, density)
        canvases.append(markers)
    if layers.items or tick.hud or frame.hud or _has_hud_entities(world):
        layers.items = layers.items or _new_layer(has_entities=True)
        canvases.append(layers.items.canvas(world, tick.hud + frame.hud, views, size, frame.fonts))
    canvases += frame.hud_canvases
    for color in frame.veils:
        veil = Canvas(size)
        veil.cover(color)
        canvases.append(veil)
    canvases += frame.menu_canvases
    if frame.notes:
        layers.notes = layers.notes or _new_layer(has_entities=False)
        canvases.append(layers.notes.canvas(world, frame.notes, views, size))
    return canvases


def _dividers(world: World, views: list[View], size: tuple[int, int]) -> Canvas:
    """Lines between the parts of a screen that the players' cameras have split by themselves."""
    canvas = Canvas(size)
    half = max(1, round(_DIVIDER_WIDTH / 2 * hud_scale(size)))
    for view in views:
        if view.camera and world.get(view.camera, Camera).viewport == WHOLE:
            left, top, width, height = view.rect
            if left:
                canvas.shape((left - half, top, 2 * half, height), _DIVIDER_COLOR)
            if top:
                canvas.shape((left, top - half, width, 2 * half), _DIVIDER_COLOR)
    return canvas


def _add_marker(canvas: Canvas, marker: GizmoMarker, density: float) -> None:
    scale = hud_scale(canvas.size)
    x = marker.pixel[0] * density
    y = marker.pixel[1] * density
    radius = marker.radius * scale
    box = x - radius, y - radius, 2 * radius, 2 * radius
    canvas.shape(box, marker.color, radius, outline=max(1.0, _MARKER_OUTLINE * scale))


def _draw_canvas(gpu: Gpu, canvas: Canvas, occluders: list[moderngl.Texture]) -> None:
    """Make a draw call for each run of rectangles that share a texture."""
    commands = gpu.commands
    for run in canvas.runs:
        if not run.parts or not len(rows := run.rows()):
            continue
        defines = [(_bind_image(gpu, run), 1)]
        if run.is_shrunk and run.atlas:
            defines.append(("SHRUNK", 1))
        if run.probed_view is not None:
            defines.append(("PROBED", 1))
            commands.bind_texture(UNITS["scene_depth"], occluders[run.probed_view])
        program = gpu.programs.named("hud", defines)
        inputs: _ProgramInputs | None = gpu.made_from.get(program)
        if inputs is None:
            inputs = _ProgramInputs(gpu, program, is_probed=run.probed_view is not None)
            gpu.made_from[program] = inputs
        if inputs.size != canvas.size:
            inputs.size = canvas.size
            inputs.uniforms = program.packed({"size": canvas.size})
        commands.set_packed_uniforms(program, inputs.uniforms)
        commands.fill_buffer(inputs.buffer, rows)
        commands.draw(inputs.vertex_array, 4, len(rows), moderngl.TRIANGLE_STRIP)


def _bind_image(gpu: Gpu, run: CanvasRun) -> str:
    """Bind whatever a run reads, and return the define of the shader's variant for that."""
    if run.texture:
        gpu.commands.bind_texture(0, gpu.texture(run.texture, srgb=False, cutoff=0.0))
        return "TEXTURE"
    if run.atlas:
        copies: _AtlasCopies | None = gpu.made_from.get(run.atlas)
        if copies is None:
            copies = _AtlasCopies()
            gpu.made_from[run.atlas] = copies
        gpu.commands.bind_texture(0, copies.newest(gpu, run.atlas))
        return "GLYPHS"
    return "SHAPES"


class _ProgramInputs:
    """What one variant of the shader is fed with."""

    def __init__(self, gpu: Gpu, program: ShaderProgram, *, is_probed: bool) -> None:
        self.size = (0, 0)
        """That of the canvas which `uniforms` are for."""
        self.uniforms: PackedUniforms = ()
        self.buffer = gpu.dynamic_buffer()
        # moderngl refuses an input that the compiler has dropped, so such a one is skipped as padding.
        names = [name for name in _ATTRIBUTES if program.gl.get(name, None)]
        layout = " ".join("4f" if name in names else "16x" for name in _ATTRIBUTES)
        if is_probed:
            names += ["probe", "owner"]
            layout += " 4f 2f"
        self.vertex_array = gpu.context.vertex_array(program.gl, [(self.buffer, f"{layout}/i", *names)])


class _AtlasCopies:
    """The GPU's copies of an atlas. They take turns, so that new glyphs never go into one that is in use."""

    def __init__(self) -> None:
        self._ring = TextureRing()
        self._newest: moderngl.Texture | None = None
        self._change_counts: dict[int, int] = {}
        """How many of the atlas's changes each has, by OpenGL's number for it."""

    def newest(self, gpu: Gpu, atlas: Atlas) -> moderngl.Texture:
        """A copy with every glyph. Unless the atlas has grown, only the rows with new glyphs are sent."""
        change_count = len(atlas.changes)
        if self._newest and self._change_counts[self._newest.glo] == change_count:
            return self._newest
        alpha = atlas.alpha
        height, width = alpha.shape
        texture = self._ring.take_turn((width, height))
        if texture is None:
            texture = self._ring.add(gpu.context.texture((width, height), 1, alpha))
        else:
            changed_spans = atlas.changes[self._change_counts[texture.glo] : change_count]
            top = int(np.min(changed_spans))
            bottom = int(np.max(changed_spans))
            gpu.commands.write_texture(texture, alpha[top:bottom], (0, top, width, bottom - top))
        self._change_counts[texture.glo] = change_count
        self._newest = texture
        return texture
