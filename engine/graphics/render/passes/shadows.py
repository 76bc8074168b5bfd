"""The sun's shadows: cascades of the main directional light, side by side in one depth texture."""

from collections.abc import Iterator
from contextlib import contextmanager

import moderngl
import numpy as np

from engine.assets.geometry import measures_of
from engine.graphics.render.batch import Batch
from engine.graphics.render.instances import MATRIX
from engine.graphics.render.passes.surfaces import GL_DEPTH_CLAMP
from engine.graphics.render.programs import UNITS
from engine.graphics.render.shot import CameraPass
from engine.graphics.render.sources.culling import Volume, planes_of
from engine.graphics.render.sources.draw_list import DrawRequest
from engine.graphics.render.target import depth_only
from engine.maths import affine, quat, vec

_SPLIT_POWER = 2.2


def shadow_map(context: moderngl.Context, size: tuple[int, int]) -> moderngl.Framebuffer:
    depth = context.depth_texture(size)
    depth.filter, depth.repeat_x, depth.repeat_y = (moderngl.LINEAR, moderngl.LINEAR), False, False
    return depth_only(context, depth)


@contextmanager
def casting(shot: CameraPass, into: moderngl.Framebuffer, *, clamped: bool) -> Iterator[None]:
    context = shot.gpu.context
    shot.send_block()  # a user's vertex shader needs the time
    shot.gpu.state(into, moderngl.DEPTH_TEST, write_depth=True)
    (context.enable_direct if clamped else context.disable_direct)(GL_DEPTH_CLAMP)
    context.polygon_offset = 1.0, 4.0
    try:
        yield
    finally:
        context.polygon_offset = 0.0, 0.0
        context.disable_direct(GL_DEPTH_CLAMP)


def draw_cascades(shot: CameraPass) -> None:
    """Tells the block of them if anything casts a shadow."""
    block, view, count, size = shot.block, shot.view, shot.quality.shadow_cascades, shot.quality.shadow_size
    begins = view.near if not (block.parallel and shot.shadow_reach) else _nearest_in_sight(shot)
    reach = min(shot.shadow_reach + (begins if begins > view.near or shot.camera.mirror else 0), view.far)
    if not count or not shot.shadow_reach or reach <= begins:
        return
    toward = vec.of(block.values["sun_toward"][0, :3])
    facing = quat.facing(vec.scale(toward, -1.0), vec.Y, quat.IDENTITY)
    rotation = affine.to_matrix(affine.compose(vec.ZERO, facing, (1.0, 1.0, 1.0))).T
    block.values["shadow_rotation"], block.values["shadows_begin"] = rotation, begins
    ends = begins + (reach - begins) * np.linspace(0, 1, count + 1) ** (1 if block.parallel else _SPLIT_POWER)
    eye, into = view.position @ rotation[:3, :3], None
    for i in range(count):
        # A sphere keeps its size as the camera turns, and its centre moves by whole texels
        # of the world, so the edges of shadows hold still.
        middle, radius = _enclose(view.projection, ends[i], ends[i + 1])
        radius *= size / (size - 12)  # room for the filter
        texel, ahead = 2 * radius / size, (*block.values["view_shift"], -1) @ block.axes * middle
        centre = np.round((eye + ahead @ rotation[:3, :3]) / texel) * texel - eye
        scale = np.array([1, 1, -1]) / radius
        to_cascade = rotation * (*scale, 1)
        to_cascade[3, :3] = -centre * scale
        tile = np.array([0.5 / count, 0.5, 0.5])
        block.values["shadow_scale"][i] = *(scale * tile), texel
        block.values["shadow_offset"][i] = *((1 - centre * scale) * tile + (i / count, 0, 0)), ends[i + 1]
        planes = planes_of(to_cascade)
        planes[2] = 0, 0, 0, 1  # whatever lies toward the light casts too, flattened by the depth clamp
        casters, layers = (
            shot.keep(i, lambda: Batch(shot.gpu)),
            None if shot.is_overlay else shot.request.layers,
        )
        casters.gather(
            shot.world, DrawRequest(Volume(block.volume.eye, planes, (0.0, float(texel))), None, layers)
        )
        if casters.list.solid:
            is_first, into = into is None, _map_of(shot)
            with casting(shot, into, clamped=True):
                if is_first:
                    into.clear()
                into.viewport = i * size, 0, size, size
                casters.measure(casters.list.solid, [("CASTING", 1)], {"to_light": tuple(to_cascade.ravel())})
    if into:
        into.depth_attachment.use(UNITS["shadow_map"])  # type: ignore[union-attr]
        block.defines |= {"CASCADES": count, "SOFTNESS": shot.quality.shadow_softness}


def _map_of(shot: CameraPass) -> moderngl.Framebuffer:
    size = shot.quality.shadow_cascades * shot.quality.shadow_size, shot.quality.shadow_size
    return shot.store.get(("cascades", size), lambda: shadow_map(shot.gpu.context, size))


def _nearest_in_sight(shot: CameraPass) -> float:
    """A parallel view is the same from any distance, so its shadows count from the nearest small thing.

    That is rounded, so that they hold still.
    """
    own, step, nearest = shot.batch.list, shot.shadow_reach / 4, np.inf
    for draw in own.solid:
        rows = own.placed[draw.run, MATRIX].reshape(-1, 3, 4)
        sizes = np.abs(rows[..., :3]).max(axis=(1, 2)) * measures_of(draw.key.geometry).extent
        nearest = min(
            nearest, (-rows[..., 3] @ shot.block.axes[2] - sizes)[sizes < 2 * step].min(initial=np.inf)
        )
    return float(nearest // step * step) if 2 * step < nearest < np.inf else shot.view.near


def _enclose(projection: vec.Array, near: float, far: float) -> tuple[float, float]:
    """The depth and radius of a sphere around a slice of the frustum: the smallest, if that is upright."""
    p = projection
    a, b = ((p[3, 3] - p[2, 3] * depth) ** 2 * (p[0, 0] ** -2 + p[1, 1] ** -2) for depth in (near, far))
    middle = min((near + far) / 2 + (b - a) / (2 * (far - near)), far)
    lean = np.hypot(p[2, 0] / p[0, 0], p[2, 1] / p[1, 1]) * (middle - near)
    return middle, float(np.sqrt(b + (far - middle) ** 2) + lean)
