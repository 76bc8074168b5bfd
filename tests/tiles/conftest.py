"""A small kit of blocks, for cells of 2 metres."""

import numpy as np
import pytest

from engine import Geometry
from engine.plugin import merge_geometries, primitives


def block(low, high):
    cube = primitives.cube()
    return Geometry(low + (cube.positions + 0.5) * np.subtract(high, low), cube.indices, normals=cube.normals)


@pytest.fixture(scope="session")
def kit():
    """A floor, a wall on the cell's -Z edge, a doorway there, a ramp up to -Z, and a floor of four stones."""
    floor = block((-1, -0.2, -1), (1, 0, 1))
    wall = block((-1, 0, -1.1), (1, 3, -0.9))
    posts = [block((x, 0, -1.1), (x + 0.3, 2.2, -0.9)) for x in (-1, 0.7)]
    doorway = merge_geometries([*posts, block((-1, 2.2, -1.1), (1, 3, -0.9))])
    points = [(-1, 0, 1), (1, 0, 1), (1, 0, -1), (-1, 0, -1), (1, 1, -1), (-1, 1, -1)]
    ramp = Geometry(points, [(0, 1, 4), (0, 4, 5), (1, 2, 4), (0, 5, 3), (2, 3, 5), (2, 5, 4)])
    cube = block((-0.49, -0.2, -0.49), (0.49, 0, 0.49))
    tapered = cube.positions * np.where(cube.positions[:, 1:2] == 0, (0.92, 1, 0.92), 1)
    stones = [Geometry(tapered + np.array([x, 0, z]), cube.indices) for x in (-0.5, 0.5) for z in (-0.5, 0.5)]
    paving = merge_geometries([block((-1, -0.25, -1), (1, -0.04, 1)), *stones])
    return [floor, wall, doorway, ramp, paving]
