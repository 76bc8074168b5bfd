"""The time trial's ghost, which drives the best lap again."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from engine import Mesh, Transform, World, maths

Array = NDArray[np.float64]
TICKS_PER_POSE = 6
"""How often a lap records the car's pose."""
MOST_POSES = 6000
"""Ten minutes' worth."""


@dataclass
class Ghost:
    lap: Array = field(default_factory=lambda: np.zeros((0, 7)))
    """This lap's poses. Each row is a position and then a rotation."""
    best: Array = field(default_factory=lambda: np.zeros((0, 7)))
    """The best lap's poses."""

    def end_lap(self, *, is_best: bool) -> None:
        if is_best:
            self.best = self.lap
        self.lap = self.lap[:0]


def forget_ghost(world: World) -> None:
    world.add_resource(Ghost())
    world.get(world.find("ghost"), Mesh).visible = False


def run_ghost(world: World, car: Transform, ticks: int) -> None:
    """Record the car, so many ticks into its lap, and show where it was then in the best."""
    poses = world.resource(Ghost)
    index, ticks_since = divmod(ticks, TICKS_PER_POSE)
    if ticks_since == 0 and index < MOST_POSES:
        poses.lap = np.vstack([poses.lap, (*car.position, *car.rotation)])

    ghost = world.find("ghost")
    mesh = world.get(ghost, Mesh)
    was_visible = mesh.visible
    mesh.visible = index + 1 < len(poses.best)
    if not mesh.visible:
        return

    before, after = poses.best[index : index + 2]
    share = ticks_since / TICKS_PER_POSE
    transform = world.get(ghost, Transform)
    transform.position = maths.lerp(before[:3], after[:3], share)
    transform.rotation = maths.slerp(before[3:], after[3:], share)
    alpha = min(maths.distance(transform.position, car.position) / 8, 1)  # It fades when it is near.
    mesh.color = (1, 1, 1, alpha)
    if not was_visible or ticks == 0:
        world.teleport(ghost)  # so that it doesn't glide in from where it last was
