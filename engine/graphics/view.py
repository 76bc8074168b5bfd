"""What a camera sees: its matrices, and the way between the world and the screen."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from engine.ecs.base_world import internals
from engine.ecs.extensions import describe, service
from engine.ecs.hierarchy.placement import drawn_affine_of
from engine.ecs.reflect.kinds import VEC2
from engine.ecs.world import World
from engine.errors import require
from engine.graphics.components.camera import Camera, CameraBlend, shown_cameras
from engine.maths import affine, linear, quat, vec
from engine.maths.matrices import orthographic_matrix, perspective_matrix, view_matrix
from engine.maths.vec import Array, Vector

_STAND_IN_POSITION = (0.0, 3.0, 8.0)
_BLEND_FOCUS = 10.0  # metres ahead, where a blend of the two kinds of projection holds its framing


@dataclass(frozen=True, eq=False)
class View:
    """A camera at one moment, from `camera_view`. `rect` is its (left, top, width, height) in pixels."""

    camera: int | None
    position: Array
    rotation: Array
    projection: Array
    near: float
    far: float
    rect: tuple[float, float, float, float]

    @cached_property
    def matrix(self) -> Array:
        """The view matrix, from world space to the camera's."""
        return view_matrix(self.position, self.rotation)

    def world_to_screen(self, point: Vector) -> Array | None:
        """The pixel where a point shows, from the picture's top left; None if it is behind the camera."""
        seen = np.append(
            linear.matmul(np.subtract(vec.of(point, "point"), self.position), self.matrix[:3, :3]), 1.0
        )
        if seen[2] >= 0:
            return None
        x, y, _, w = linear.matmul(seen, self.projection)
        left, top, width, height = self.rect
        return np.array([left + (1 + x / w) / 2 * width, top + (1 - y / w) / 2 * height])

    def screen_to_ray(self, pixel: Vector) -> tuple[Array, Array]:
        """The origin and unit direction, in world space, of the line of sight through a pixel."""
        (px, py), (left, top, width, height) = VEC2.check(pixel), self.rect
        start, ahead = self._unproject(2 * (px - left) / width - 1, 1 - 2 * (py - top) / height, (0.0, 1.0))
        return self.position + start, (ahead - start) / vec.distance(ahead, start)

    def _unproject(self, x: float, y: float, depths: tuple[float, ...]) -> Array:
        """The points at these depths that show at normalised (x, y), relative to the camera."""
        p, depth = self.projection, np.array(depths)
        w = p[3, 3] - p[2, 3] * depth
        points: Array = linear.matmul(
            np.column_stack(
                [(x * w + p[2, 0] * depth) / p[0, 0], (y * w + p[2, 1] * depth) / p[1, 1], -depth]
            ),
            self.matrix[:3, :3].T,
        )
        return points


def frustum_corners(view: View, near: float, far: float) -> Array:
    """The eight corners of a slice of the frustum, relative to the camera."""
    return np.concatenate([view._unproject(x, y, (near, far)) for x in (-1, 1) for y in (-1, 1)])


class Screen:
    """The size of the picture being drawn, which only frames may know."""

    size: tuple[int, int] | None = None


def camera_view(world: World, camera: int | None = None, size: tuple[int, int] | None = None) -> View:
    """The view of a camera, by default the main one, in a picture of `size`, by default the window's.

    In a tick, it has that tick's pose. Elsewhere it has the pose that the present frame shows.
    A world with no camera is seen from (0, 3, 8), looking at the origin.
    """
    in_tick = internals(world).in_tick
    if not (size or in_tick):
        size = service(world, Screen).size
    size = size or internals(world).input.screen_size
    require(min(size) > 0, f"a picture needs a width and a height, not {size}")
    camera = next(iter(shown_cameras(world)), None) if camera is None else camera
    alpha = 1.0 if in_tick else internals(world).alpha
    view = _own_view(world, camera, size, alpha)
    if camera is not None and world.has(camera, CameraBlend):
        weights = [
            (e, w) for e, w in world.get(camera, CameraBlend).weights(alpha) if w and world.has(e, Camera)
        ]
        total = max(0.0, 1 - math.fsum(weight for _, weight in weights))
        for source, weight in weights:
            total += weight
            view = _mix(view, _own_view(world, source, size, alpha), weight / total)
    return view


def whole_view(world: World, camera: int | None, size: tuple[int, int]) -> View:
    """As if the camera's viewport were the whole picture."""
    view = camera_view(world, camera, size)
    projection = view.projection.copy()
    projection[0, 0] = projection[1, 1] * size[1] / size[0]
    return replace(view, projection=projection, rect=(0, 0, *size))


def mirrored_view(world: World, mirror: int, seen_from: View, size: tuple[int, int]) -> View | None:
    """From the viewer's reflection, through the mirror as through a window. None from behind the mirror."""
    pose = drawn_affine_of(world, mirror)
    right, up, out = (np.array(quat.rotate(axis, affine.rotation(pose))) for axis in (vec.X, vec.Y, vec.Z))
    offset = seen_from.position - pose[3]
    if seen_from.projection[2, 3] == 0:  # a parallel view is from very far away
        offset = seen_from.matrix[:3, 2] * 1e3 * vec.length(pose[0])
    near, halves = float(linear.matmul(offset, out)), np.array([vec.length(pose[0]), vec.length(pose[1])]) / 2
    if near < 1e-3 or not halves.all():
        return None
    far = near + world.get(mirror, Camera).far
    projection = perspective_matrix(math.pi / 2, 1.0, near, far)
    projection[(0, 1), (0, 1)], projection[2, :2] = (
        near / halves,
        (linear.matmul(offset, right), linear.matmul(-offset, up)) / halves,
    )
    rotation = np.array(quat.facing(vec.of(out), vec.of(up), quat.IDENTITY))
    return View(mirror, pose[3] + offset - 2 * near * out, rotation, projection, near, far, (0, 0, *size))


def _own_view(world: World, entity: int | None, size: tuple[int, int], alpha: float) -> View:
    if entity is None:
        lens, position = Camera(), _STAND_IN_POSITION
        rotation = quat.facing(vec.scale(position, -1.0), vec.Y, quat.IDENTITY)
    else:
        lens, pose = world.get(entity, Camera), drawn_affine_of(world, entity, alpha)
        lens.__post_init__()
        finite = math.isfinite(sum(map(sum, pose)))
        require(finite, f"the pose of the camera, {describe(world, entity)}, is not finite")
        position, rotation = pose[3], affine.rotation(pose)
    left, top, width, height = lens.viewport
    x, y = round(left * size[0]), round(top * size[1])
    rect = x, y, max(1, round((left + width) * size[0]) - x), max(1, round((top + height) * size[1]) - y)
    if lens.height is None:
        projection = perspective_matrix(lens.fov, rect[2] / rect[3], lens.near, lens.far)
    else:
        projection = orthographic_matrix(lens.height, rect[2] / rect[3], lens.near, lens.far)
    return View(entity, np.array(position), np.array(rotation), projection, lens.near, lens.far, rect)


def _mix(a: View, b: View, t: float) -> View:
    """Between two views. Depth is set afresh, so that the blended near and far planes hold."""
    near, far = a.near + (b.near - a.near) * t, a.far + (b.far - a.far) * t
    first, second = (v.projection / (v.projection[3, 3] - v.projection[2, 3] * _BLEND_FOCUS) for v in (a, b))
    projection = first + (second - first) * t
    w_near, w_far = projection[3, 3] - projection[2, 3] * np.array([near, far])
    projection[2, 2] = -(w_far + w_near) / (far - near)
    projection[3, 2] = w_far + projection[2, 2] * far
    rotation = np.array(quat.normalize(quat.slerp(quat.of(a.rotation), quat.of(b.rotation), t)))
    position = a.position + (b.position - a.position) * t
    return replace(a, position=position, rotation=rotation, projection=projection, near=near, far=far)
