"""Pieces of levels to find ways through."""

import numpy as np

from engine import Collider, Mesh, Transform


def floor(world, size=40):
    """A square of solid ground at height 0."""
    return world.spawn(Transform(scale=size), Mesh("plane", "darkgrey"), Collider())


def box(world, at, size, *more):
    """A solid box, with any other components."""
    return world.spawn(Transform(at, scale=size), Mesh("cube"), Collider(), *more)


def wall_with_door(world, gap=2):
    """A wall along Z, with a gap of this width at the origin."""
    for side in (-1, 1):
        box(world, (0, 1.5, side * (25 + gap / 2)), (0.4, 3, 50))


def house(world):
    """A storey 3 m up, with stairs that come down toward +X."""
    floor(world)
    box(world, (0, 2.9, 0), (8, 0.2, 8))
    for step in range(15):
        height = 3 - 0.2 * step
        box(world, (4.15 + 0.3 * step, height / 2, 0), (0.3, height, 2))


def length(path):
    return np.linalg.norm(np.diff(path, axis=0), axis=1).sum()
