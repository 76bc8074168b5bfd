"""`orbits` and `script` in plain esper with pyrr, as one would write them without an engine."""

from dataclasses import dataclass

import esper
import forest as scenes
import numpy as np
from pyrr import matrix44

TURNING = True
UP = np.array([0.0, 1.0, 0.0])


@dataclass
class Pose:
    local: np.ndarray
    parent: "Pose | None" = None
    world: np.ndarray = None


@dataclass
class Motion:
    rate: object


class Side:
    """One workload, set up. `iterate` does one round of it, and `positions` shows what that did."""

    def __init__(self, workload, count):
        self.poses = []
        self.orbiting = workload == "orbits"
        places, rates = scenes.scatter(count)
        parents = [-1] * count
        if self.orbiting:
            parents, places, rates, _ = scenes.forest(count)
        for place, rate, parent in zip(places, rates, parents, strict=True):
            self.poses.append(
                Pose(matrix44.create_from_translation(place), self.poses[parent] if parent >= 0 else None)
            )
            step = matrix44.create_from_axis_rotation(UP, rate * scenes.DT) if self.orbiting else rate
            esper.create_entity(self.poses[-1], Motion(step))

    def iterate(self):
        for _, (pose, motion) in esper.get_components(Pose, Motion):
            if self.orbiting:
                pose.local = matrix44.multiply(pose.local, motion.rate)
            else:
                pose.local[3, :3] += motion.rate * scenes.DT
        for pose in self.poses:
            pose.world = matrix44.multiply(pose.local, pose.parent.world) if pose.parent else pose.local

    def positions(self):
        return np.array([pose.world[3, :3] for pose in self.poses])
