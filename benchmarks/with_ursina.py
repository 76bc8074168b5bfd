"""`orbits` and `script` in Ursina. It needs Python 3.12."""

import math

import forest as scenes
import numpy as np
from panda3d import core
from ursina import Entity, Ursina, Vec3, scene

TURNING = False


class Side:
    """One workload, set up. `iterate` does one round of it, and `positions` shows what that did."""

    def __init__(self, workload, count):
        core.loadPrcFileData("", "transform-cache false\naudio-library-name null\nnotify-level fatal")
        self.app = Ursina(window_type="none")
        self.time = 0.0
        self.iterate = getattr(self, workload)
        if workload == "orbits":
            forest = scenes.forest(count)
            self.entities = []
            self.moving = []
            for parent, (x, y, z), speed in zip(
                forest.parents.tolist(), forest.offsets.tolist(), forest.speeds.tolist(), strict=True
            ):
                self.entities.append(
                    Entity(parent=self.entities[parent] if parent >= 0 else scene, position=(x, y, z))
                )
                if speed:
                    self.moving.append((self.entities[-1], math.hypot(x, z), math.atan2(z, x), speed))
            return
        positions, velocities = scenes.scatter(count).tolist()
        self.velocities = [Vec3(*v) for v in velocities]
        self.entities = [Entity(position=place) for place in positions]

    def orbits(self):
        self.time += scenes.DT
        for entity, radius, start, speed in self.moving:
            angle = start - speed * self.time
            entity.position = (radius * math.cos(angle), 0, radius * math.sin(angle))
        self.finish()

    def script(self):
        for entity, velocity in zip(self.entities, self.velocities, strict=True):
            entity.position += velocity * scenes.DT
        self.finish()

    def finish(self):
        for entity in self.entities:
            entity.getNetTransform().getMat()

    def positions(self):
        return np.array([tuple(entity.getNetTransform().getPos()) for entity in self.entities])
