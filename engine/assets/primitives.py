"""The built-in shapes. Each is centred on its origin and 1 m across."""

import math
from collections.abc import Callable

import numpy as np

from engine.assets.geometry import Geometry, merge
from engine.maths import functions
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
    sin, cos = -functions.sin(u % 1 * 2 * np.pi), -functions.cos(u % 1 * 2 * np.pi)
    along = np.cumsum(np.append(0, functions.hypot(np.diff(radius[:, 0]), np.diff(y[:, 0]))))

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
    sin, cos = functions.sin(angles), functions.cos(angles)
    return np.column_stack([x + radius * sin, y + radius * cos, sin, cos])


def sphere(segments: int = 48) -> Geometry:
    return _lathe(_arc(0.5, 0, np.pi, segments // 2), segments)


def gem() -> Geometry:
    """An octahedron with a sphere's normals and outline area: a sphere at a few pixels."""
    corners = np.array([(1, 0, 0), (0, 0, -1), (-1, 0, 0), (0, 0, 1), (0, 1, 0), (0, -1, 0)])
    indices = [face for i in range(4) for face in ((i, (i + 1) % 4, 4), ((i + 1) % 4, i, 5))]
    uvs = [(0.75, 0.5), (0, 0.5), (0.25, 0.5), (0.5, 0.5), (0.5, 0), (0.5, 1)]
    return Geometry(corners * 0.65, indices, corners, uvs)


def _base(segments: int) -> Geometry:
    return _lathe([(0.5, -0.5, 0, -1), (0, -0.5, 0, -1)], segments)


def cylinder(segments: int = 48) -> Geometry:
    top = _lathe([(0, 0.5, 0, 1), (0.5, 0.5, 0, 1)], segments)
    return merge([top, _lathe([(0.5, 0.5, 1, 0), (0.5, -0.5, 1, 0)], segments), _base(segments)])


def cone(segments: int = 48) -> Geometry:
    slope = (2 / math.sqrt(5), 1 / math.sqrt(5))
    return merge([_lathe([(t / 2, 0.5 - t, *slope) for t in (0, 0.1, 0.35, 1)], segments), _base(segments)])


def capsule(segments: int = 48) -> Geometry:
    """2 m tall, like a person's collider."""
    top, bottom = (
        _arc(0.5, 0, np.pi / 2, segments // 4, y=0.5),
        _arc(0.5, np.pi / 2, np.pi, segments // 4, y=-0.5),
    )
    return _lathe(np.vstack([top, bottom]), segments)


def torus(segments: int = 48) -> Geometry:
    """Lying flat, 0.25 m thick."""
    return _lathe(_arc(0.125, 0, 2 * np.pi, max(4, segments * 5 // 12), x=0.375), segments)


def stand_ins(name: str) -> tuple[tuple[float, Geometry], ...]:
    """Coarser versions of a round shape, each for sizes at which its outline is within half a pixel."""
    make = {"sphere": sphere, "cylinder": cylinder, "cone": cone, "capsule": capsule, "torus": torus}.get(
        name
    )
    levels = ((110, make(24)), (20, make(10))) if make else ()
    return (*levels, (4, gem())) if name == "sphere" else levels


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
