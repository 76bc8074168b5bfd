"""The shadows of the main directional light.

The view is cut into slices by depth. Each slice has a shadow map of its own, a cascade, so that near things
get small texels. The cascades lie side by side in one depth texture.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import moderngl
import numpy as np

from engine.assets.geometry import measures_of
from engine.graphics.render.camera_pass import CameraPass
from engine.graphics.render.gpu import GL_DEPTH_CLAMP, clamp_to_edges
from engine.graphics.render.instance_batch import InstanceBatch
from engine.graphics.render.instances import MATRIX
from engine.graphics.render.programs import UNITS
from engine.graphics.render.sources.culling import Volume, planes_of
from engine.graphics.render.sources.draw_list import DrawRequest
from engine.graphics.render.target import PixelRect, depth_only_framebuffer
from engine.maths import affine, quat, vec
from engine.maths.vec import Array

_SPLIT_POWER = 2.2
"""In a perspective view, the cascades' ends are spaced by this power, so that the near ones are short."""
_FILTER_MARGIN = 12
"""The texels of a cascade's width that are left around its slice, for the filter to reach into."""
_DEPTH_BIAS = (1.0, 4.0)
"""For glPolygonOffset: the factor of a caster's slope, and the constant steps."""
_NEAR_PLANE = 2
"""Its index among those of `planes_of`."""
_NO_PLANE = (0, 0, 0, 1)
"""A plane that everything is inside."""


class ShadowMap(NamedTuple):
    """A depth texture, and the framebuffer that draws into it."""

    texture: moderngl.Texture
    framebuffer: moderngl.Framebuffer


class _Cascade(NamedTuple):
    """A cube around one slice of the view. It is along the sun's axes, and relative to the camera."""

    center: Array
    scale: Array
    """Takes an offset from the center to the range -1 to 1, with z growing away from the sun."""
    texel: float
    """The width of a texel, in metres."""
    end_depth: float


def make_shadow_map(context: moderngl.Context, size: tuple[int, int]) -> ShadowMap:
    texture = context.depth_texture(size)
    texture.filter = moderngl.LINEAR, moderngl.LINEAR
    clamp_to_edges(texture)
    return ShadowMap(texture, depth_only_framebuffer(context, texture))


@contextmanager
def casting_into(camera_pass: CameraPass, shadow_map: ShadowMap, *, clamp_depth: bool) -> Iterator[None]:
    """Get ready to draw casters. With `clamp_depth`, those before the near plane are flattened onto it."""
    context = camera_pass.gpu.context
    camera_pass.upload_block()  # a game's vertex shader may read the time
    camera_pass.gpu.state(shadow_map.framebuffer, moderngl.DEPTH_TEST, write_depth=True)
    if clamp_depth:
        context.enable_direct(GL_DEPTH_CLAMP)
    else:
        context.disable_direct(GL_DEPTH_CLAMP)
    context.polygon_offset = _DEPTH_BIAS
    try:
        yield
    finally:
        context.polygon_offset = 0.0, 0.0
        context.disable_direct(GL_DEPTH_CLAMP)


def draw_cascades(camera_pass: CameraPass) -> None:
    """Draw the first sun's shadows and bind them. If nothing casts one, the shaders leave shadows out."""
    block = camera_pass.block
    count = camera_pass.quality.shadow_cascades
    if not count or not camera_pass.shadow_distance:
        return
    begin, end = _shadowed_depths(camera_pass)
    if end <= begin:
        return
    power = 1 if block.is_orthographic else _SPLIT_POWER
    depths = begin + (end - begin) * np.linspace(0, 1, count + 1) ** power
    to_sun_axes = _rotation_to_sun_axes(block.values["sun_toward"][0, :3])
    block.values["shadow_rotation"] = to_sun_axes
    block.values["shadows_begin"] = begin

    side = camera_pass.quality.shadow_size
    shadow_map = None
    for index in range(count):
        cascade = _fit_cascade(camera_pass, to_sun_axes[:3, :3], depths[index], depths[index + 1])
        _write_cascade(camera_pass, index, cascade)
        to_light = to_sun_axes * (*cascade.scale, 1)
        to_light[3, :3] = -cascade.center * cascade.scale
        casters = _gather_casters(camera_pass, index, to_light, cascade.texel)
        if not casters.draw_list.solid:
            continue
        is_first_drawn = shadow_map is None
        shadow_map = _cached_shadow_map(camera_pass)
        with casting_into(camera_pass, shadow_map, clamp_depth=True):
            if is_first_drawn:
                shadow_map.framebuffer.clear()
            shadow_map.framebuffer.viewport = PixelRect(index * side, 0, side, side)
            casters.draw_depth(
                casters.draw_list.solid, [("CASTING", 1)], {"to_light": tuple(to_light.ravel())}
            )

    if shadow_map is not None:
        shadow_map.texture.use(UNITS["shadow_map"])
        block.defines["CASCADES"] = count
        block.defines["SOFTNESS"] = camera_pass.quality.shadow_softness


def _cached_shadow_map(camera_pass: CameraPass) -> ShadowMap:
    quality = camera_pass.quality
    size = quality.shadow_cascades * quality.shadow_size, quality.shadow_size
    return camera_pass.cache.get(("cascades", size), lambda: make_shadow_map(camera_pass.gpu.context, size))


def _shadowed_depths(camera_pass: CameraPass) -> tuple[float, float]:
    """The depths at which the shadows begin and end."""
    view = camera_pass.view
    begin = _depth_of_nearest_thing(camera_pass) if camera_pass.block.is_orthographic else view.near
    end = camera_pass.shadow_distance
    if begin > view.near or camera_pass.camera.mirror:  # the distance then doesn't count from the camera
        end += begin
    return begin, min(end, view.far)


def _depth_of_nearest_thing(camera_pass: CameraPass) -> float:
    """Where an orthographic view's shadows begin. Such a view is the same from any distance.

    Large things, such as the ground, don't count. The depth is rounded, so that the shadows hold still.
    """
    draw_list = camera_pass.batch.draw_list
    _, _, back = camera_pass.block.axes
    step = camera_pass.shadow_distance / 4
    nearest = np.inf
    for draw in draw_list.solid:
        matrices = draw_list.placed[draw.run, MATRIX].reshape(
            -1, 3, 4
        )  # the origin is each one's last column
        sizes = np.abs(matrices[..., :3]).max(axis=(1, 2)) * measures_of(draw.key.geometry).extent
        front_depths = -matrices[..., 3] @ back - sizes
        nearest = min(nearest, front_depths[sizes < 2 * step].min(initial=np.inf))
    if 2 * step < nearest < np.inf:
        return float(nearest // step * step)
    return camera_pass.view.near


def _rotation_to_sun_axes(toward_sun: Array) -> Array:
    """The 4x4 matrix from the world's axes to those of a camera that looks along the sunlight."""
    rotation = quat.facing(vec.scale(vec.of(toward_sun), -1.0), vec.Y, quat.IDENTITY)
    return affine.to_matrix(affine.compose(vec.ZERO, rotation, (1.0, 1.0, 1.0))).T


def _fit_cascade(camera_pass: CameraPass, to_sun_axes: Array, near: float, far: float) -> _Cascade:
    """The cascade for the slice between two depths.

    It is fitted to a sphere, which keeps its size as the camera turns, and its center moves by whole texels
    of the world. So the edges of shadows hold still.
    """
    block = camera_pass.block
    side = camera_pass.quality.shadow_size
    center_depth, radius = _bounding_sphere(camera_pass.view.projection, near, far)
    radius *= side / (side - _FILTER_MARGIN)
    texel = 2 * radius / side

    eye = camera_pass.view.position @ to_sun_axes
    to_center = (*block.values["view_shift"], -1) @ block.axes * center_depth
    center = np.round((eye + to_center @ to_sun_axes) / texel) * texel - eye
    return _Cascade(center, np.array([1, 1, -1]) / radius, texel, far)


def _bounding_sphere(projection: Array, near: float, far: float) -> tuple[float, float]:
    """The depth and radius of a sphere around a slice of the frustum. It is the smallest, unless that leans.

    `graphics/view.py` explains the entries of the projection.
    """
    p = projection
    # The squared distance from the view's axis to a corner, at each end.
    corner_squared = p[0, 0] ** -2 + p[1, 1] ** -2
    near_squared = (p[3, 3] - p[2, 3] * near) ** 2 * corner_squared
    far_squared = (p[3, 3] - p[2, 3] * far) ** 2 * corner_squared
    equally_far_from_corners = (near + far) / 2 + (far_squared - near_squared) / (2 * (far - near))
    depth = min(equally_far_from_corners, far)
    room_for_lean = np.hypot(p[2, 0] / p[0, 0], p[2, 1] / p[1, 1]) * (depth - near)
    return depth, float(np.sqrt(far_squared + (far - depth) ** 2) + room_for_lean)


def _write_cascade(camera_pass: CameraPass, index: int, cascade: _Cascade) -> None:
    """Tell the shaders how to get from the sun's axes to a cascade's tile of the texture."""
    count = camera_pass.quality.shadow_cascades
    half_tile = np.array([0.5 / count, 0.5, 0.5])
    offset = (1 - cascade.center * cascade.scale) * half_tile + (index / count, 0, 0)
    values = camera_pass.block.values
    values["shadow_scale"][index] = *(cascade.scale * half_tile), cascade.texel
    values["shadow_offset"][index] = *offset, cascade.end_depth


def _gather_casters(camera_pass: CameraPass, index: int, to_light: Array, texel: float) -> InstanceBatch:
    planes = planes_of(to_light)
    planes[_NEAR_PLANE] = _NO_PLANE  # whatever lies toward the sun casts too, flattened by the depth clamp
    volume = Volume(camera_pass.block.volume.eye, planes, pixel_size=(0.0, float(texel)))
    # The whole world casts onto what an overlay shows, such as a weapon in the hand.
    layers = None if camera_pass.is_overlay else camera_pass.request.layers
    casters = camera_pass.cached(("cascade", index), lambda: InstanceBatch(camera_pass.gpu))
    casters.gather(camera_pass.world, DrawRequest(volume, layers=layers))
    return casters
