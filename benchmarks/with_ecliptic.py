"""The workloads in Ecliptic, through its public API."""

import math
from collections import deque

import forest as scenes

from engine import App, Camera, ColumnComponent, Mesh, Orbit, Quality, Transform, Vec3

TURNING = True


class Velocity(ColumnComponent):
    linear: Vec3 = (0.0, 0.0, 0.0)


class Side:
    def __init__(self, workload, count):
        self.app = App(background="black", quality=Quality(samples=1, shadow_cascades=0, bloom=False))
        self.world, self.picture = self.app.world, None
        self.iterate = self.draw if workload in ("frame", "static") else self.app.step
        if workload in ("orbits", "frame", "static"):
            self.plant(scenes.forest(count), moving=workload != "static", drawn=workload != "orbits")
            return
        positions, velocities = scenes.scatter(count)
        extra = Mesh("cube") if workload == "churn" else Velocity.many(linear=velocities)
        self.entities = deque(self.world.spawn_many(count, Transform.many(position=positions), extra))
        self.places = deque(map(tuple, positions.tolist())) if workload == "churn" else None
        self.app.add_system(getattr(self, workload))

    def plant(self, forest, moving, drawn):
        self.entities = []
        for depth, level in enumerate(forest.levels()):
            parts = [Transform.many(position=forest.offsets[level]), *[Mesh("cube")] * drawn]
            parts += [Orbit.many(speed=forest.speeds[level])] * (moving and depth > 0)
            parents = [self.entities[i] for i in forest.parents[level]] if depth else None
            self.entities += self.world.spawn_many(level.stop - level.start, *parts, parent=parents)
        lens = Camera(math.radians(scenes.FOV), near=1, far=2 * forest.height)
        self.world.spawn(Transform((0, forest.height, 0), {"pitch": -math.pi / 2}), lens)

    def draw(self):
        """Half a tick ahead, so that every pose is interpolated. Reading the pixels stands in for
        glFinish.
        """
        self.app.advance(scenes.DT * (1.5 if self.picture is None else 1))
        self.picture = self.app.screenshot(scenes.SIZE)

    def churn(self, world, dt):
        for _ in range(scenes.CHURN):
            world.despawn(self.entities.popleft())
            self.entities.append(world.spawn(Transform(position=self.places[0]), Mesh("cube")))
            self.places.rotate(-1)

    def script(self, world, dt):
        for _, (transform, velocity) in world.query(Transform, Velocity):
            transform.position += velocity.linear * dt

    def columns(self, world, dt):
        with world.columns(Transform, Velocity) as (transforms, velocities):
            transforms.position += velocities.linear * dt

    def positions(self):
        return self.world.world_matrices(list(self.entities))[:, 3, :3]

    def pixels(self):
        return self.picture
