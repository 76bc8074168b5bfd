"""The built-in shapes. Each is centered on its origin and 1 m across."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from engine.assets.geometry import Geometry, merge_geometries
from engine.maths import functions
from engine.maths.vec import Array, Vector

_SEGMENTS = 48
"""The number of sides of a round shape at full detail."""


def plane() -> Geometry:
    """A square that faces +Y."""
    return _square(normal=(0, 1, 0), up=(0, 0, -1))


def quad() -> Geometry:
    """A square that faces +Z."""
    return _square(normal=(0, 0, 1), up=(0, 1, 0))


def cube() -> Geometry:
    """A cube of 1 m around the origin."""
    wall_normals = ((0, 0, 1), (0, 0, -1), (1, 0, 0), (-1, 0, 0))
    walls = [_square(normal, up=(0, 1, 0), distance=0.5) for normal in wall_normals]
    top = _square(normal=(0, 1, 0), up=(0, 0, -1), distance=0.5)
    bottom = _square(normal=(0, -1, 0), up=(0, 0, 1), distance=0.5)
    return merge_geometries([*walls, top, bottom])


def sphere(segments: int = _SEGMENTS) -> Geometry:
    """A ball 1 m across, with so many segments around it."""
    return _lathe(_arc(0.5, 0, np.pi, segments // 2), segments)


def cylinder(segments: int = _SEGMENTS) -> Geometry:
    """An upright cylinder, 1 m tall and 1 m across."""
    top = _lathe([(0, 0.5, 0, 1), (0.5, 0.5, 0, 1)], segments)
    wall = _lathe([(0.5, 0.5, 1, 0), (0.5, -0.5, 1, 0)], segments)
    return merge_geometries([top, wall, _bottom_disc(segments)])


def cone(segments: int = _SEGMENTS) -> Geometry:
    """An upright cone, 1 m tall and 1 m across its base."""
    normal = (2 / math.sqrt(5), 1 / math.sqrt(5))
    # The rings are closer near the tip, where the normals turn fastest.
    profile = [(depth / 2, 0.5 - depth, *normal) for depth in (0, 0.1, 0.35, 1)]
    return merge_geometries([_lathe(profile, segments), _bottom_disc(segments)])


def capsule(segments: int = _SEGMENTS) -> Geometry:
    """It is 2 m tall, like a person's collider."""
    top = _arc(0.5, 0, np.pi / 2, segments // 4, y=0.5)
    bottom = _arc(0.5, np.pi / 2, np.pi, segments // 4, y=-0.5)
    return _lathe(np.vstack([top, bottom]), segments)


def torus(segments: int = _SEGMENTS) -> Geometry:
    """It lies flat, and is 0.25 m thick."""
    tube_segments = max(4, segments * 5 // 12)
    return _lathe(_arc(0.125, 0, 2 * np.pi, tube_segments, x=0.375), segments)


_ROUND_SHAPES: dict[str, Callable[[int], Geometry]] = {
    "sphere": sphere,
    "cylinder": cylinder,
    "cone": cone,
    "capsule": capsule,
    "torus": torus,
}
PRIMITIVES: dict[str, Callable[[], Geometry]] = {
    "cube": cube,
    "sphere": sphere,
    "plane": plane,
    "quad": quad,
    "cylinder": cylinder,
    "cone": cone,
    "capsule": capsule,
    "torus": torus,
}


def levels_of_detail(name: str) -> tuple[tuple[float, Geometry], ...]:
    """Coarser versions of a round primitive, as (pixels, geometry).

    When the shape is fewer than `pixels` across, that geometry's outline is right to within half a pixel.
    """
    if name not in _ROUND_SHAPES:
        return ()
    with_segments = _ROUND_SHAPES[name]
    levels = [(110, with_segments(24)), (20, with_segments(10))]
    if name == "sphere":
        levels.append((4, _octahedron()))
    return tuple(levels)


def _octahedron() -> Geometry:
    """It has a sphere's normals and the same area of outline, so at a few pixels it looks like one."""
    directions = np.array([(1, 0, 0), (0, 0, -1), (-1, 0, 0), (0, 0, 1), (0, 1, 0), (0, -1, 0)])
    uvs = [(0.75, 0.5), (0, 0.5), (0.25, 0.5), (0.5, 0.5), (0.5, 0), (0.5, 1)]
    top = 4
    bottom = 5
    indices = []
    for corner in range(4):
        next_corner = (corner + 1) % 4
        indices.append((corner, next_corner, top))
        indices.append((next_corner, corner, bottom))
    return Geometry(directions * 0.65, indices, directions, uvs)


def _square(normal: Vector, up: Vector, distance: float = 0.0) -> Geometry:
    """A square that is `distance` from the origin along its normal. Its texture's top is toward `up`."""
    normal = np.array(normal, float)
    up = np.array(up, float)
    right = np.cross(up, normal)
    uvs = np.array([(0, 1), (1, 1), (1, 0), (0, 0)])
    positions = normal * distance + (uvs[:, :1] - 0.5) * right + (0.5 - uvs[:, 1:]) * up
    return Geometry(positions, [(0, 1, 2), (0, 2, 3)], [normal] * 4, uvs)


def _bottom_disc(segments: int) -> Geometry:
    return _lathe([(0.5, -0.5, 0, -1), (0, -0.5, 0, -1)], segments)


def _arc(radius: float, start: float, end: float, steps: int, x: float = 0, y: float = 0) -> Array:
    """A profile for `_lathe`: part of a circle about (x, y), between two angles from straight up."""
    angles = np.linspace(start, end, steps + 1)
    sin = functions.sin(angles)
    cos = functions.cos(angles)
    return np.column_stack([x + radius * sin, y + radius * cos, sin, cos])


def _lathe(profile: Array | Sequence[tuple[float, ...]], segments: int) -> Geometry:
    """The surface that a profile sweeps out as it turns about Y.

    The profile has a row for each ring, from top to bottom: radius, y, and the normal's outward and
    upward parts.
    """
    # Each of these is a column, which broadcasts against the row of angles to a grid of vertices.
    radius, y, outward, upward = np.array(profile, float).T[:, :, None]
    radius = np.where(radius < 1e-9, 0, radius)
    u = np.linspace(0, 1, segments + 1)
    angles = u % 1 * 2 * np.pi  # The last is 0 again, so that the seam closes exactly.
    x = -functions.sin(angles)
    z = -functions.cos(angles)
    step_lengths = functions.hypot(np.diff(radius[:, 0]), np.diff(y[:, 0]))
    distances = np.cumsum(np.append(0, step_lengths))
    v = distances[:, None] / distances[-1]

    positions = _vertex_rows(radius * x, y, radius * z)
    normals = _vertex_rows(outward * x, upward, outward * z)
    return Geometry(positions, _ring_indices(radius[:, 0], segments), normals, _vertex_rows(u, v))


def _vertex_rows(*components: Array) -> Array:
    """A row for each vertex, from components that broadcast to (rings, vertices in a ring)."""
    return np.stack(np.broadcast_arrays(*components), axis=-1).reshape(-1, len(components))


def _ring_indices(radii: Array, segments: int) -> Array:
    """The triangles that join each ring to the next, but for those that a ring of no radius collapses."""
    grid = np.arange(len(radii) * (segments + 1)).reshape(len(radii), -1)
    top_left = grid[:-1, :-1]
    top_right = grid[:-1, 1:]
    bottom_left = grid[1:, :-1]
    bottom_right = grid[1:, 1:]
    lower = np.stack([top_left, bottom_left, bottom_right], axis=-1)[radii[1:] > 0]
    upper = np.stack([top_left, bottom_right, top_right], axis=-1)[radii[:-1] > 0]
    return np.concatenate([lower, upper], axis=None)
