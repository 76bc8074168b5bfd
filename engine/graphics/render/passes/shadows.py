"""The shadows of the main directional light.

The view is cut into slices by depth. Each slice has a shadow map of its own, a cascade, so that near things
get small texels. The cascades lie side by side in one depth texture, and one call draws a mesh into them all.
"""

import math
from typing import NamedTuple

import moderngl

from engine.compiler.runtime import kernel
from engine.compiler.runtime.arrays import FloatRows, SingleRows
from engine.graphics.render.camera_pass import CameraPass
from engine.graphics.render.commands import TRANSPARENT, DrawState
from engine.graphics.render.draw_calls import DrawStyle
from engine.graphics.render.gpu import clamp_to_edges
from engine.graphics.render.instances import matrix_row
from engine.graphics.render.programs import UNITS
from engine.graphics.render.sources.volumes import (
    CAMERA,
    FIRST_CASCADE,
    SUN,
    KernelRecord,
    VolumeRecords,
    enclose,
    eye_of,
    set_planes,
)
from engine.graphics.render.target import PixelRect, depth_only_framebuffer
from engine.graphics.render.view_block import BlockArray
from engine.maths import affine, quat, vec
from engine.maths.vec import V3, Array

CASTING = DrawStyle("depth", (("CASTING", 1),))
INTO_TILES = DrawState(tests_depth=True, writes_depth=True, clips_to_tiles=True, depth_bias=(1.0, 4.0))
_INTO_CASCADES = INTO_TILES._replace(clamps_depth=True)
"""Whatever lies toward the sun casts too, flattened onto the near plane."""

_SPLIT_POWER = 2.2
"""In a perspective view, the cascades' ends are spaced by this power, so that the near ones are short."""
_FILTER_MARGIN = 12
"""The texels of a cascade's width that are left around its slice, for the filter to reach into."""
_NEAR_PLANE = 2
"""Its index among those of `set_planes`."""


class ShadowMap(NamedTuple):
    """A depth texture, and the framebuffer that draws into it."""

    texture: moderngl.Texture
    framebuffer: moderngl.Framebuffer
    whole: PixelRect


class _Slices(NamedTuple):
    """The part of a view that has shadows, and how it is to be cut."""

    camera_axes: tuple[V3, V3, V3]
    projection: FloatRows
    """`graphics/view.py` explains its entries."""
    begin: float
    end: float
    split_power: float
    cascade_count: int
    side: int
    """That of a cascade, in texels."""


class _Cascade(NamedTuple):
    """A cube around one slice of the view. It is along the sun's axes, and relative to the camera."""

    center: V3
    scale: V3
    """Takes an offset from the center to the range -1 to 1, with z growing away from the sun."""
    texel: float
    """The width of a texel, in metres."""
    end_depth: float


def make_shadow_map(context: moderngl.Context, size: tuple[int, int]) -> ShadowMap:
    texture = context.depth_texture(size)
    texture.filter = moderngl.LINEAR, moderngl.LINEAR
    clamp_to_edges(texture)
    return ShadowMap(texture, depth_only_framebuffer(context, texture), PixelRect(0, 0, *size))


def fit_cascades(camera_pass: CameraPass) -> None:
    """Write the cascades into the block, and add their volumes to those that are culled against."""
    quality = camera_pass.quality
    if not quality.shadow_cascades or not camera_pass.shadow_distance:
        return
    block = camera_pass.block
    begin, end = _shadowed_depths(camera_pass)
    count = quality.shadow_cascades if end > begin else 0
    camera_pass.volumes.cascade_count = count
    if count:
        power = 1.0 if block.is_orthographic else _SPLIT_POWER
        slices = _Slices(block.axes, block.projection, begin, end, power, count, quality.shadow_size)
        _fit(slices, block.array, camera_pass.volumes.records)


def refit_cascades(camera_pass: CameraPass) -> bool:
    """An orthographic view's shadows begin at the nearest thing, which is known only once that is gathered.

    So they are first fitted as in the last picture. Returns whether that was wrong, and they have moved.
    """
    if not camera_pass.quality.shadow_cascades or not camera_pass.shadow_distance:
        return False
    begin = _depth_of_nearest_thing(camera_pass)
    if begin == camera_pass.kept.shadows_begin:
        return False
    camera_pass.kept.shadows_begin = begin
    fit_cascades(camera_pass)
    return True


def choose_cascades(camera_pass: CameraPass) -> None:
    """If nothing casts a shadow from the sun, the shaders leave those out."""
    if camera_pass.batch.draw_list.draws[SUN]:
        camera_pass.block.defines["CASCADES"] = camera_pass.quality.shadow_cascades
        camera_pass.block.defines["SOFTNESS"] = camera_pass.quality.shadow_softness


def draw_cascades(camera_pass: CameraPass) -> None:
    """Draw the first sun's shadows and bind them."""
    casters = camera_pass.batch.draw_list.draws[SUN]
    if not casters:
        return
    quality = camera_pass.quality
    size = quality.shadow_cascades * quality.shadow_size, quality.shadow_size
    context = camera_pass.gpu.context
    shadow_map = camera_pass.cache.get(("cascades", size), lambda: make_shadow_map(context, size))
    commands = camera_pass.commands
    commands.draw_into(shadow_map.framebuffer, shadow_map.whole, _INTO_CASCADES)
    commands.clear(TRANSPARENT)
    camera_pass.batch.draw(casters, CASTING)
    commands.bind_texture(UNITS["shadow_map"], shadow_map.texture)


def _shadowed_depths(camera_pass: CameraPass) -> tuple[float, float]:
    """The depths at which the shadows begin and end."""
    view = camera_pass.view
    begin = view.near
    if camera_pass.block.is_orthographic and camera_pass.kept.shadows_begin is not None:
        begin = camera_pass.kept.shadows_begin
    end = camera_pass.shadow_distance
    if begin > view.near or camera_pass.camera.mirror:  # the distance then doesn't count from the camera
        end += begin
    return begin, min(end, view.far)


def _depth_of_nearest_thing(camera_pass: CameraPass) -> float:
    """Where an orthographic view's shadows begin. Such a view is the same from any distance.

    Large things, such as the ground, don't count. The depth is rounded, so that the shadows hold still.
    """
    draw_list = camera_pass.batch.draw_list
    back = camera_pass.volumes.camera_back
    step = camera_pass.shadow_distance / 4
    depths = [
        _nearest_front(draw_list.placed[draw.run], draw.key.extent, back, 2 * step)
        for draw in draw_list.solid
    ]
    nearest = min(depths, default=math.inf)
    if 2 * step < nearest < math.inf:
        return nearest // step * step
    return camera_pass.view.near


@kernel
def _nearest_front(placed: SingleRows, extent: float, camera_back: V3, size_limit: float) -> float:
    """The least depth of the front of an instance that is smaller than the limit."""
    nearest = math.inf
    for instance in range(len(placed)):
        scale = 0.0
        for axis in range(3):
            for coordinate in matrix_row(placed, instance, axis):
                scale = max(scale, abs(coordinate))
        origin = matrix_row(placed, instance, 3)
        if scale * extent < size_limit:
            nearest = min(nearest, -vec.dot(origin, camera_back) - scale * extent)
    return nearest


@kernel
def _fit(slices: _Slices, blocks: BlockArray, volumes: VolumeRecords) -> None:
    block = blocks[0]
    # These are the axes of a camera that looks along the sunlight.
    sunlight = -block.sun_toward[0, 0], -block.sun_toward[0, 1], -block.sun_toward[0, 2]
    x, y, z, _ = affine.compose(vec.ZERO, quat.facing(sunlight, vec.Y, quat.IDENTITY), (1.0, 1.0, 1.0))
    sun_axes = x, y, z
    for k in range(3):
        for axis in range(3):
            block.shadow_rotation[k, axis] = sun_axes[axis][k]
    block.shadow_rotation[3, 3] = 1.0
    block.shadows_begin = slices.begin
    block.cascade_count = slices.cascade_count

    eye = eye_of(volumes[CAMERA])
    for index in range(slices.cascade_count):
        cascade = _fit_cascade(slices, index, block, eye, sun_axes)
        _write_lookup(block, index, slices.cascade_count, cascade)
        _write_volume(block, volumes[FIRST_CASCADE + index], index, cascade, sun_axes)
        volumes[FIRST_CASCADE + index].eye = eye
    enclose(volumes, SUN, FIRST_CASCADE, slices.cascade_count)


def _fit_cascade(
    slices: _Slices, index: int, block: KernelRecord, eye: V3, sun_axes: tuple[V3, V3, V3]
) -> _Cascade:
    """The cascade for one slice.

    It is fitted to a sphere, which keeps its size as the camera turns, and its center moves by whole texels
    of the world. So the edges of shadows hold still.
    """
    near = _split_depth(slices, index)
    far = _split_depth(slices, index + 1)
    center_depth, radius = _bounding_sphere(slices.projection, near, far)
    radius *= slices.side / (slices.side - _FILTER_MARGIN)
    texel = 2 * radius / slices.side

    right, up, back = slices.camera_axes
    shift = vec.add(vec.scale(right, block.view_shift[0]), vec.scale(up, block.view_shift[1]))
    to_center = vec.scale(vec.sub(shift, back), center_depth)
    center = (
        _snapped(eye, to_center, sun_axes[0], texel),
        _snapped(eye, to_center, sun_axes[1], texel),
        _snapped(eye, to_center, sun_axes[2], texel),
    )
    return _Cascade(center, (1 / radius, 1 / radius, -1 / radius), texel, far)


def _split_depth(slices: _Slices, index: int) -> float:
    share: float = (index / slices.cascade_count) ** slices.split_power
    return slices.begin + (slices.end - slices.begin) * share


def _snapped(eye: V3, offset: V3, axis: V3, texel: float) -> float:
    """An offset from the eye along one axis, moved to the nearest whole texel of the world."""
    eye_along = vec.dot(eye, axis)
    return round((eye_along + vec.dot(offset, axis)) / texel, 0) * texel - eye_along


def _bounding_sphere(projection: Array, near: float, far: float) -> tuple[float, float]:
    """The depth and radius of a sphere around a slice of the frustum: the smallest, unless that leans."""
    p = projection
    # The squared distance from the view's axis to a corner, at each end.
    corner_squared = 1 / p[0, 0] ** 2 + 1 / p[1, 1] ** 2
    near_squared = (p[3, 3] - p[2, 3] * near) ** 2 * corner_squared
    far_squared = (p[3, 3] - p[2, 3] * far) ** 2 * corner_squared
    equally_far_from_corners = (near + far) / 2 + (far_squared - near_squared) / (2 * (far - near))
    depth = min(equally_far_from_corners, far)
    room_for_lean = math.hypot(p[2, 0] / p[0, 0], p[2, 1] / p[1, 1]) * (depth - near)
    return depth, math.sqrt(far_squared + (far - depth) ** 2) + room_for_lean


def _write_lookup(block: KernelRecord, index: int, count: int, cascade: _Cascade) -> None:
    """Tell the shaders how to get from the sun's axes to a cascade's tile of the texture."""
    half_tile = 0.5 / count, 0.5, 0.5
    corner = index / count, 0.0, 0.0
    for k in range(3):
        block.shadow_scale[index, k] = cascade.scale[k] * half_tile[k]
        block.shadow_offset[index, k] = (1 - cascade.center[k] * cascade.scale[k]) * half_tile[k] + corner[k]
    block.shadow_scale[index, 3] = cascade.texel
    block.shadow_offset[index, 3] = cascade.end_depth


def _write_volume(
    block: KernelRecord, volume: KernelRecord, index: int, cascade: _Cascade, sun_axes: tuple[V3, V3, V3]
) -> None:
    """Write the projection that draws a cascade, and the volume that it takes in."""
    x = vec.scale(sun_axes[0], cascade.scale[0])
    y = vec.scale(sun_axes[1], cascade.scale[1])
    z = vec.scale(sun_axes[2], cascade.scale[2])
    center = cascade.center
    scale = cascade.scale
    projection = (
        (x[0], y[0], z[0], 0.0),
        (x[1], y[1], z[1], 0.0),
        (x[2], y[2], z[2], 0.0),
        (-center[0] * scale[0], -center[1] * scale[1], -center[2] * scale[2], 1.0),
    )
    for row in range(4):
        for column in range(4):
            block.cascade_projections[index, row, column] = projection[row][column]
    set_planes(volume, projection)
    for k in range(3):  # Everything is inside the near plane, since what lies toward the sun casts too.
        volume.planes[_NEAR_PLANE, k] = 0.0
    volume.planes[_NEAR_PLANE, 3] = 1.0
    volume.pixel_width = cascade.texel
    volume.first_tile = index
    volume.faces = 1
