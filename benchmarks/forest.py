"""The scenes of the benchmarks, as plain arrays that every engine builds from."""

import math
from typing import NamedTuple

import numpy as np

DT = 1 / 60
SIZE = (1280, 720)
FOV = 60
CHURN = 1000


class Forest(NamedTuple):
    """Roots first, then their children, then theirs. Y is up. A root's parent is -1."""

    parents: np.ndarray
    offsets: np.ndarray
    speeds: np.ndarray
    height: float
    """How far up a camera must be to see it all."""

    def levels(self):
        """The slices that hold the roots, their children and their grandchildren."""
        roots = len(self.parents) // 100
        return slice(0, roots), slice(roots, 10 * roots), slice(10 * roots, 100 * roots)


def forest(count):
    """A grid of roots, each with nine children that have ten of their own."""
    random = np.random.default_rng(0)
    roots = count // 100
    side = math.ceil(roots**0.5)
    x, z = np.divmod(np.arange(roots), side)
    radii = np.concatenate([random.uniform(5, 10, 9 * roots), random.uniform(1.5, 3, 90 * roots)])
    angles = random.uniform(0, math.tau, 99 * roots)
    grid = np.column_stack([x - (side - 1) / 2, 0 * x, z - (side - 1) / 2]) * 30
    arms = np.column_stack([np.cos(angles), 0 * angles, np.sin(angles)]) * radii[:, None]
    parents = np.concatenate(
        [np.full(roots, -1), np.arange(roots).repeat(9), np.arange(roots, 10 * roots).repeat(10)]
    )
    speeds = np.concatenate([np.zeros(roots), random.uniform(0.5, 2, 99 * roots)])
    return Forest(parents, np.vstack([grid, arms]), speeds, side * 15 / math.tan(math.radians(FOV / 2)) + 2)


def scatter(count):
    """Positions and velocities."""
    return np.random.default_rng(0).uniform(-100, 100, (2, count, 3))


def forest_after(count, ticks, turning):
    """Where everything must be. With `turning`, a body turns as it orbits, and carries its children round."""
    scene = forest(count)
    angles = scene.speeds * ticks * DT
    places = np.zeros((count, 3))
    for level in scene.levels():
        above = scene.parents[level]
        angles[level] += angles[above] * turning * (above >= 0)
        x, _, z = scene.offsets[level].T
        cos = np.cos(angles[level])
        sin = np.sin(angles[level])
        places[level] = (
            np.column_stack([x * cos + z * sin, 0 * x, z * cos - x * sin])
            + places[above] * (above >= 0)[:, None]
        )
    return places


def expected(workload, count, ticks, turning):
    """The positions that a side must end with, in order of spawning."""
    workload = workload.partition(", ")[0]
    if workload in ("orbits", "frame", "static"):
        return forest_after(count, ticks * (workload != "static"), turning)
    positions, velocities = scatter(count)
    if workload == "churn":
        return np.roll(positions, -ticks * CHURN, axis=0)
    return positions + velocities * DT * ticks
