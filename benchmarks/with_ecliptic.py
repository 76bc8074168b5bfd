"""The workloads in Ecliptic, through its public API."""

import math
from collections import deque
from itertools import cycle

import forest as scenes
import numpy as np

from engine import App, Camera, ColumnComponent, Mesh, Orbit, Quality, Transform, Vec3

TURNING = True


class Velocity(ColumnComponent):
    linear: Vec3 = (0.0, 0.0, 0.0)


class Glow(ColumnComponent):
    """Marks the entities of another kind, in a lived-in world."""

    strength: float = 1.0


def drift(transform: Transform, velocity: Velocity, dt: float):
    transform.position += velocity.linear * dt


class Side:
    """One workload, set up. `iterate` does one round of it, and `positions` shows what that did."""

    def __init__(self, workload, count, **options):
        workload, _, manner = workload.partition(", ")
        quality = Quality(samples=1, shadow_cascades=0, bloom=False)
        self.app = App(background="black", quality=quality, **options)
        self.world = self.app.world
        self.picture = None
        self.iterate = self.draw if workload in ("frame", "static") else self.app.step
        if workload == "none":
            return
        if workload in ("orbits", "frame", "static"):
            self.plant(scenes.forest(count), moving=workload != "static", drawn=workload != "orbits")
            if manner == "lived in":
                self.live_in(self.replant, lambda: Orbit(1.0), count // 100)
            return
        positions, velocities = scenes.scatter(count)
        extra = Mesh("cube") if workload == "churn" else Velocity.many(linear=velocities)
        self.entities = deque(self.world.spawn_many(count, Transform.many(position=positions), extra))
        self.places = deque(map(tuple, positions.tolist())) if workload == "churn" else None
        if manner == "through each":
            self.app.each(drift)
        else:
            self.app.add_system(self.bulk_churn if manner == "in bulk" else getattr(self, workload))
        if manner == "in bulk":
            self.entities = np.array(self.entities)
            self.places = positions
            self.turn = 0
        elif manner == "lived in":
            self.entities = list(self.entities)
            self.live_in(self.replace, lambda: Velocity((1.0, 0.0, 0.0)), 0)

    def live_in(self, replace, motion, roots):
        """Replace a tenth at random, among as many of another kind. Then 20 more come and go each tick."""
        world = self.world
        random = np.random.default_rng(1)
        count = len(self.entities)
        self.index_of = {entity: index for index, entity in enumerate(self.entities)}
        replaced = 0
        while replaced < count // 10:
            new = replace(int(random.integers(count)))
            for _ in range(new):
                world.spawn(Transform(), Glow())
            replaced += new
            if replaced % 200 < new:
                self.rest()
        parents = cycle(random.choice(self.entities[:roots] or [None], 9973).tolist())
        visitors = deque()

        @self.app.system
        def come_and_go(world, dt):
            for _ in range(20):
                visitors.append(world.spawn(Transform((1.0, 0.0, 0.0)), motion(), parent=next(parents)))
                if len(visitors) > 60:
                    world.despawn(visitors.popleft())

    def rest(self):
        """A tick in which nothing moves, so that the rows of the dead are used again as in play."""
        moving = [entry for entry in self.app.schedule if entry.name in ("orbit", "columns")]
        for entry in moving:
            self.app.remove_system(entry.system)
        self.app.step()
        for entry in moving:
            self.app.add_system(entry.system, entry.phase)

    def replace(self, index):
        world = self.world
        old = self.entities[index]
        self.entities[index] = world.spawn(*world.components(old))
        world.despawn(old)
        return 1

    def replant(self, index):
        """Put a copy of a body and its satellites in their place."""
        world = self.world
        old = self.entities[index]
        family = [(old, world.parent_of(old))]
        for member, parent in family:
            new = world.spawn(*world.components(member), parent=parent)
            self.index_of[new] = self.index_of.pop(member)
            self.entities[self.index_of[new]] = new
            family += [(child, new) for child in world.children_of(member)]
        world.despawn(old)
        return len(family)

    def plant(self, forest, moving, drawn):
        self.entities = []
        for depth, level in enumerate(forest.levels()):
            parts = [Transform.many(position=forest.offsets[level])]
            if drawn:
                parts.append(Mesh("cube"))
            if moving and depth > 0:
                parts.append(Orbit.many(speed=forest.speeds[level]))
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

    def bulk_churn(self, world, dt):
        oldest = slice(self.turn, self.turn + scenes.CHURN)
        world.despawn_many(self.entities[oldest])
        self.entities[oldest] = world.spawn_many(
            scenes.CHURN, Transform.many(position=self.places[oldest]), Mesh("cube")
        )
        self.turn = oldest.stop % len(self.entities)

    def script(self, world, dt):
        for _, (transform, velocity) in world.query(Transform, Velocity):
            transform.position += velocity.linear * dt

    def columns(self, world, dt):
        with world.columns(Transform, Velocity) as (transforms, velocities):
            transforms.position += velocities.linear * dt

    def positions(self):
        entities = np.sort(self.entities) if hasattr(self, "turn") else list(self.entities)
        return self.world.world_matrices(entities)[:, 3, :3]

    def pixels(self):
        return self.picture
