"""What a camera sees: its matrices, and conversions between the world and the screen.

Matrices multiply row vectors. So in a projection `p`, a point at `depth` metres in front of the camera gets
`w = p[3, 3] - p[2, 3] * depth`. That is its depth in a perspective view, and 1 in an orthographic one.
`p[0, 0]` and `p[1, 1]` scale x and y, and `p[2, :2]` shifts the view off its axis, as a mirror's is.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np

from engine.compiler.runtime import kernel
from engine.ecs.base_world import internals
from engine.ecs.devices.frame import viewport_in_pixels
from engine.ecs.devices.players import checked_player
from engine.ecs.extensions import describe, service
from engine.ecs.hierarchy.placement import drawn_affine_of
from engine.ecs.input.input import Input
from engine.ecs.reflect.kinds import VEC2
from engine.ecs.world import World
from engine.errors import EngineError
from engine.graphics.components.camera import Camera, CameraBlend
from engine.graphics.components.camera_layout import CameraLayout, camera_layout
from engine.maths import affine, linear, quat, vec
from engine.maths.affine import Affine
from engine.maths.matrices import orthographic_matrix, perspective_matrix, view_matrix
from engine.maths.quat import Q4
from engine.maths.vec import Array, Vector

_DEFAULT_POSITION = (0.0, 3.0, 8.0)
"""Where a world with no camera is seen from."""
_BLEND_FOCUS = 10.0
"""The depth in metres at which a blend of a perspective and an orthographic view holds its framing."""
_MIN_MIRROR_DISTANCE = 1e-3
_ORTHOGRAPHIC_MIRROR_DISTANCE = 1e3
"""To a mirror, an orthographic camera is a viewer who stands this many of the mirror's widths away."""


@dataclass(frozen=True, eq=False)
class View:
    """A camera at one moment, from `camera_view`."""

    camera: int | None
    """The camera's entity, or None if the view belongs to no camera."""
    position: Array
    """Where the camera is, in world space."""
    rotation: Array
    """How it is turned in world space, as (x, y, z, w)."""
    projection: Array
    """The 4x4 matrix from the camera's space to OpenGL's clip space."""
    near: float
    """The distance to the near plane, in metres."""
    far: float
    """The distance to the far plane, in metres."""
    rect: tuple[float, float, float, float]
    """The part of the picture that it fills, as (left, top, width, height) in pixels."""

    @cached_property
    def matrix(self) -> Array:
        """The view matrix, from world space to the camera's."""
        return view_matrix(self.position, self.rotation)

    def world_to_screen(self, point: Vector) -> Array | None:
        """The pixel where a point shows, from the picture's top left; None if it is behind the camera."""
        offset = np.subtract(vec.of(point, "point"), self.position)
        in_camera_space = np.append(linear.matmul(offset, self.matrix[:3, :3]), 1.0)
        if in_camera_space[2] >= 0:
            return None
        x, y, _, w = linear.matmul(in_camera_space, self.projection)
        left, top, width, height = self.rect
        return np.array([left + (1 + x / w) / 2 * width, top + (1 - y / w) / 2 * height])

    def screen_to_ray(self, pixel: Vector) -> tuple[Array, Array]:
        """The origin and unit direction, in world space, of the line of sight through a pixel."""
        column, row = VEC2.check(pixel)
        left, top, width, height = self.rect
        x = 2 * (column - left) / width - 1
        y = 1 - 2 * (row - top) / height
        start, ahead = _unproject(self, x, y, depths=(0.0, 1.0))
        return self.position + start, (ahead - start) / vec.distance(ahead, start)


def _unproject(view: View, x: float, y: float, depths: tuple[float, ...]) -> Array:
    """The points at these depths that show at (x, y), each from -1 to 1. They are relative to the camera."""
    p = view.projection
    depth = np.array(depths)
    w = p[3, 3] - p[2, 3] * depth
    right = (x * w + p[2, 0] * depth) / p[0, 0]
    up = (y * w + p[2, 1] * depth) / p[1, 1]
    points: Array = linear.matmul(np.column_stack([right, up, -depth]), view.matrix[:3, :3].T)
    return points


def frustum_corners(view: View, near: float, far: float) -> Array:
    """The eight corners of a slice of the frustum, relative to the camera."""
    edges = [_unproject(view, x, y, (near, far)) for x in (-1, 1) for y in (-1, 1)]
    return np.concatenate(edges)


class PictureSize:
    """A service with the size of the picture being drawn. Ticks may not read it, since it isn't recorded."""

    size: tuple[int, int] | None = None


def camera_view(
    world: World, camera: int | None = None, size: tuple[int, int] | None = None, *, player: int | None = None
) -> View:
    """The view of a camera, by default the main one, in a picture of `size`, by default the window's.

    In a tick, it has that tick's pose. Elsewhere it has the pose that the present frame shows.
    A world with no camera is seen from (0, 3, 8), looking at the origin.
    With a `player`, it is their main camera and their window. Online, the default is the camera's player,
    or else player 0 in a tick and this machine's in a frame.
    """
    if player is None and camera is not None:
        player = world.get(camera, Camera).player
    seat = seat_of(world, player)
    size = size or screen_size_of(world, seat)
    if not min(size) > 0:
        raise EngineError(f"a picture needs a width and a height, not {size}")
    if camera is not None and world.get(camera, Camera).player is None:
        layout = CameraLayout(seat, [], [], [], {}, {})  # A shared camera's place depends on no other.
    else:
        layout = camera_layout(world, seat)
    if camera is None and player in layout.mains:
        camera, _ = layout.mains[player]
    elif camera is None and layout.shown:
        camera = layout.shown[0]
    return view_in(world, layout, camera, size)


def view_in(world: World, layout: CameraLayout, camera: int | None, size: tuple[int, int]) -> View:
    """The view of a camera, in its place on a screen."""
    inner = internals(world)
    alpha = 1.0 if inner.in_tick else inner.alpha
    if camera is None:
        return _unblended_view(world, None, Camera(), (0, 0, *size), alpha)
    settings = world.get(camera, Camera)
    viewport = settings.viewport if settings.player is None else layout.viewport_of(settings)
    view = _unblended_view(world, camera, settings, viewport_in_pixels(viewport, size), alpha)
    if world.has(camera, CameraBlend):
        return _blended_view(world, view, world.get(camera, CameraBlend).weights(alpha, layout.seat), alpha)
    return view


def seat_of(world: World, player: int | None) -> int | None:
    """The seat whose screen a question about a player is answered for: None if all share one screen."""
    inner = internals(world)
    if player is not None:
        checked_player(player)
    if inner.in_tick:  # It goes by the tick's input, so that a replay of a match answers as the match did.
        return (player or 0) if inner.input.frame.seats else None
    seat = inner.input.shown_seat
    return seat if seat is None or player is None else player


def screen_size_of(world: World, seat: int | None) -> tuple[int, int]:
    """A tick may know only the size in its input, which a replay and every other machine have too."""
    inner = internals(world)
    if seat is not None and (inner.in_tick or seat != inner.input.shown_seat):
        return world.resource(Input).player(seat).screen_size
    picture_size = None if inner.in_tick else service(world, PictureSize).size
    return picture_size or inner.input.screen_size


def whole_view(world: World, camera: int | None, size: tuple[int, int]) -> View:
    """A camera's view as if its viewport were the whole picture."""
    view = camera_view(world, camera, size)
    width, height = size
    projection = view.projection.copy()
    projection[0, 0] = projection[1, 1] * height / width
    return replace(view, projection=projection, rect=(0, 0, width, height))


def mirrored_view(world: World, mirror: int, viewer: View, size: tuple[int, int]) -> View | None:
    """The view from the viewer's reflection, which looks out through the mirror as through a window.

    It is None if the viewer is behind the mirror, or the mirror has no area.
    """
    pose = drawn_affine_of(world, mirror)
    x_axis, y_axis, _, center = pose
    mirror_rotation = affine.rotation(pose)
    right, up, normal = (np.array(quat.rotate(axis, mirror_rotation)) for axis in (vec.X, vec.Y, vec.Z))
    half_size = np.array([vec.length(x_axis), vec.length(y_axis)]) / 2

    to_viewer = viewer.position - center
    is_orthographic = viewer.projection[2, 3] == 0
    if is_orthographic:
        to_viewer = viewer.matrix[:3, 2] * _ORTHOGRAPHIC_MIRROR_DISTANCE * vec.length(x_axis)
    near = float(linear.matmul(to_viewer, normal))
    if near < _MIN_MIRROR_DISTANCE or not half_size.all():
        return None
    far = near + world.get(mirror, Camera).far

    # Scale and shift the frustum until its near plane is exactly the mirror.
    projection = perspective_matrix(math.pi / 2, 1.0, near, far)
    projection[0, 0], projection[1, 1] = near / half_size
    projection[2, :2] = (linear.matmul(to_viewer, right), linear.matmul(-to_viewer, up)) / half_size
    position = center + to_viewer - 2 * near * normal
    rotation = np.array(quat.facing(vec.of(normal), vec.of(up), quat.IDENTITY))
    return View(mirror, position, rotation, projection, near, far, (0, 0, *size))


def _unblended_view(
    world: World, entity: int | None, camera: Camera, rect: tuple[float, float, float, float], alpha: float
) -> View:
    """One camera's view at the share `alpha` of the last tick, ignoring any CameraBlend."""
    if entity is None:
        position = _DEFAULT_POSITION
        rotation = quat.facing(vec.scale(position, -1.0), vec.Y, quat.IDENTITY)
    else:
        pose = drawn_affine_of(world, entity, alpha)
        camera.__post_init__()  # checks the fields against each other, since they may have been set
        is_finite, rotation = _rotation_if_finite(pose)
        if not is_finite:
            raise EngineError(f"the pose of the camera, {describe(world, entity)}, is not finite")
        _, _, _, position = pose
    _, _, width, height = rect
    projection = _projection(camera.fov, camera.height, width / height, camera.near, camera.far).copy()
    return View(entity, np.array(position), np.array(rotation), projection, camera.near, camera.far, rect)


@kernel
def _rotation_if_finite(pose: Affine) -> tuple[bool, Q4]:
    return affine.is_finite(pose), affine.rotation(pose)


@lru_cache(maxsize=16)
def _projection(fov: float, height: float | None, aspect: float, near: float, far: float) -> Array:
    if height is None:
        return perspective_matrix(fov, aspect, near, far)
    return orthographic_matrix(height, aspect, near, far)


def _blended_view(world: World, view: View, weights: list[tuple[int, float]], alpha: float) -> View:
    """The weighted mean of a camera's view and those of the cameras that it is taking over from."""
    sources = []
    for source, weight in weights:
        if weight and world.has(source, Camera):
            sources.append((source, weight))
    weight_so_far = max(0.0, 1 - math.fsum(weight for _, weight in sources))
    for source, weight in sources:
        weight_so_far += weight
        other = _unblended_view(world, source, world.get(source, Camera), view.rect, alpha)
        view = _mix(view, other, weight / weight_so_far)
    return view


def _mix(a: View, b: View, t: float) -> View:
    """The view at the share `t` of the way from `a` to `b`. It keeps the camera and the rect of `a`."""
    near = a.near + (b.near - a.near) * t
    far = a.far + (b.far - a.far) * t
    first = _scaled_for_blending(a.projection)
    second = _scaled_for_blending(b.projection)
    projection = first + (second - first) * t
    # Work out the mapping of depth afresh, so that it clips at the blended near and far planes.
    w_near, w_far = projection[3, 3] - projection[2, 3] * np.array([near, far])
    projection[2, 2] = -(w_far + w_near) / (far - near)
    projection[3, 2] = w_far + projection[2, 2] * far
    rotation = np.array(quat.normalize(quat.slerp(quat.of(a.rotation), quat.of(b.rotation), t)))
    position = a.position + (b.position - a.position) * t
    return replace(a, position=position, rotation=rotation, projection=projection, near=near, far=far)


def _scaled_for_blending(projection: Array) -> Array:
    """The same projection, scaled so that w is 1 at the depth `_BLEND_FOCUS`."""
    scaled: Array = projection / (projection[3, 3] - projection[2, 3] * _BLEND_FOCUS)
    return scaled
