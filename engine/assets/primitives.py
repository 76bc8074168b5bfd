"""The built-in shapes. Each is centred on its origin and 1 m across."""

from collections.abc import Callable

import numpy as np

from engine.assets.geometry import Geometry, merge
from engine.maths.vec import Array, Vector


def square(normal: Vector, up: Vector, lift: float = 0.0) -> Geometry:
    n, v = np.array(normal, float), np.array(up, float)
    uvs = np.array([(0, 1), (1, 1), (1, 0), (0, 0)])
    positions = n * lift + (uvs[:, :1] - 0.5) * np.cross(v, n) + (0.5 - uvs[:, 1:]) * v
    return Geometry(positions, [(0, 1, 2), (0, 2, 3)], [n] * 4, uvs)


def cube() -> Geometry:
    sides = [square(n, (0, 1, 0), 0.5) for n in ((0, 0, 1), (0, 0, -1), (1, 0, 0), (-1, 0, 0))]
    return merge([*sides, square((0, 1, 0), (0, 0, -1), 0.5), square((0, -1, 0), (0, 0, 1), 0.5)])


def _lathe(profile: Array | list[tuple[float, ...]], segments: int) -> Geometry:
    """Spin a profile about Y. Its rows run from top to bottom: radius, y, and the normal's two."""
    radius, y, outward, upward = np.array(profile, float).T[:, :, None]
    radius = np.where(radius < 1e-9, 0, radius)
    u = np.linspace(0, 1, segments + 1)
    sin, cos = -np.sin(u % 1 * 2 * np.pi), -np.cos(u % 1 * 2 * np.pi)
    along = np.cumsum(np.append(0, np.hypot(np.diff(radius[:, 0]), np.diff(y[:, 0]))))

    def grid(*parts: Array) -> Array:
        return np.stack(np.broadcast_arrays(*parts), axis=-1).reshape(-1, len(parts))

    at = np.arange(len(y) * (segments + 1)).reshape(len(y), -1)
    a, b, c, d = at[:-1, :-1], at[1:, :-1], at[1:, 1:], at[:-1, 1:]
    lower, upper = np.stack([a, b, c], -1)[radius[1:, 0] > 0], np.stack([a, c, d], -1)[radius[:-1, 0] > 0]
    return Geometry(
        grid(radius * sin, y, radius * cos),
        np.concatenate([lower, upper], axis=None),
        grid(outward * sin, upward, outward * cos),
        grid(u, along[:, None] / along[-1]),
    )


def _arc(radius: float, start: float, end: float, steps: int, x: float = 0, y: float = 0) -> Array:
    angles = np.linspace(start, end, steps + 1)
    sin, cos = np.sin(angles), np.cos(angles)
    return np.column_stack([x + radius * sin, y + radius * cos, sin, cos])


def sphere(segments: int = 48) -> Geometry:
    return _lathe(_arc(0.5, 0, np.pi, segments // 2), segments)


def gem() -> Geometry:
    """An octahedron with a sphere's normals and outline area: a sphere at a few pixels."""
    corners = np.array([(1, 0, 0), (0, 0, -1), (-1, 0, 0), (0, 0, 1), (0, 1, 0), (0, -1, 0)])
    indices = [face for i in range(4) for face in ((i, (i + 1) % 4, 4), ((i + 1) % 4, i, 5))]
    uvs = [(0.75, 0.5), (0, 0.5), (0.25, 0.5), (0.5, 0.5), (0.5, 0), (0.5, 1)]
    return Geometry(corners * 0.65, indices, corners, uvs)


def _base() -> Geometry:
    return _lathe([(0.5, -0.5, 0, -1), (0, -0.5, 0, -1)], 40)


def cylinder() -> Geometry:
    top = _lathe([(0, 0.5, 0, 1), (0.5, 0.5, 0, 1)], 40)
    return merge([top, _lathe([(0.5, 0.5, 1, 0), (0.5, -0.5, 1, 0)], 40), _base()])


def cone() -> Geometry:
    slope = (2 / 5**0.5, 1 / 5**0.5)
    return merge([_lathe([(t / 2, 0.5 - t, *slope) for t in (0, 0.1, 0.35, 1)], 40), _base()])


def capsule() -> Geometry:
    """2 m tall, like a person's collider."""
    return _lathe(
        np.vstack([_arc(0.5, 0, np.pi / 2, 10, y=0.5), _arc(0.5, np.pi / 2, np.pi, 10, y=-0.5)]), 40
    )


def torus() -> Geometry:
    """Lying flat, 0.25 m thick."""
    return _lathe(_arc(0.125, 0, 2 * np.pi, 20, x=0.375), 48)


PRIMITIVES: dict[str, Callable[[], Geometry]] = {
    "cube": cube,
    "sphere": sphere,
    "plane": lambda: square((0, 1, 0), (0, 0, -1)),
    "quad": lambda: square((0, 0, 1), (0, 1, 0)),
    "cylinder": cylinder,
    "cone": cone,
    "capsule": capsule,
    "torus": torus,
}
