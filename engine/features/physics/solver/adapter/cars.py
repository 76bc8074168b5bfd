"""The bodies of cars, all at once: reading them, casting their wheels' rays, and pushing them."""

import math
import struct
from itertools import repeat
from typing import Annotated, TypeAlias

import numpy as np
import rapier3d as rp

from engine.kernels import V3, Array, ArrayType, vec

from .motions import DYNAMICS, pack_dynamics
from .objects import RapierObjects

WHEEL_HIT = np.dtype(
    [
        ("share", np.float32),  # Of the ray's length. It is infinite for a miss.
        ("normal", np.float32, 3),
        ("body", np.int32),  # Its index among the bodies that were hit. The first of those is none.
    ],
    align=True,
)
WheelHits: TypeAlias = Annotated[Array, ArrayType(WHEEL_HIT, 1)]

_pack_hit = struct.Struct("4fi").pack
_MISS = _pack_hit(math.inf, *vec.ZERO, 0)
_NO_BODY = bytes(DYNAMICS.itemsize)


class CarBodies:
    """Some bodies, each known by its index. It is good for as long as it `is_current`."""

    def __init__(self, objects: RapierObjects, entities: list[int]) -> None:
        self._objects = objects
        self._revision = objects.revision
        self._bodies = [objects.bodies[entity] for entity in entities]
        self._filters = [self._filter_of(entity) for entity in entities]

    @property
    def is_current(self) -> bool:
        return self._revision == self._objects.revision

    def _filter_of(self, entity: int) -> rp.QueryFilter:
        """The layers of its first collider stand for the whole body."""
        objects = self._objects
        handles = objects.bodies[entity].colliders
        groups = objects.collider_set[handles[0]].collision_groups if handles else None
        solid = rp.QueryFilterFlags.EXCLUDE_SENSORS
        return rp.QueryFilter(solid, groups, exclude_rigid_body=objects.body_handles[entity])

    def dynamics(self) -> Array:
        """A DYNAMICS for each."""
        return np.frombuffer(pack_dynamics(self._bodies), DYNAMICS)

    def cast_rays(self, cars: Array, origins: Array, spans: Array) -> tuple[Array, Array]:
        """Cast a ray for each of `cars`, at the solid colliders that it meets, other than its own.

        Returns a WHEEL_HIT for each ray, and a DYNAMICS for each body that they hit.
        """
        rays = list(map(rp.Ray, origins.tolist(), spans.tolist()))
        filters = map(self._filters.__getitem__, cars.tolist())
        results = map(
            self._objects.pipeline().cast_ray_and_get_normal, rays, repeat(1.0), repeat(True), filters
        )
        grounds = _Grounds(self._objects)
        hits = bytearray()
        for ray, result in zip(rays, results, strict=True):
            if result is None:
                hits += _MISS
                continue
            handle, hit = result
            share = hit.toi
            x, y, z = hit.normal.to_tuple() if share else self._normal_within(handle, ray)
            hits += _pack_hit(share, x, y, z, grounds[handle])
        bodies = _NO_BODY + pack_dynamics(grounds.bodies) if grounds.bodies else _NO_BODY
        return np.frombuffer(hits, WHEEL_HIT), np.frombuffer(bodies, DYNAMICS)

    def _normal_within(self, handle: rp.ColliderHandle, ray: rp.Ray) -> V3:
        """For a ray that starts inside a collider: that of the face which it meets when it is cast back."""
        back = rp.Ray(ray.point_at(1.0), -ray.dir)
        only_it = rp.QueryFilter(predicate=lambda other, _: other == handle)
        result = self._objects.pipeline().cast_ray_and_get_normal(back, 1.0, False, only_it)
        if result and result[1].normal.norm():
            return (-result[1].normal).to_tuple()
        return vec.normalize(back.dir.to_tuple())

    def push(self, cars: Array, forces: Array, spins: Array) -> None:
        """Wake these cars, set their spins, and push them during the next step."""
        bodies = list(map(self._bodies.__getitem__, cars.tolist()))
        for body, force, spin in zip(bodies, forces.tolist(), spins.tolist(), strict=True):
            body.add_force(force)
            body.angvel = spin
        self._objects.pushed += bodies


class _Grounds(dict[rp.ColliderHandle, int]):
    """For each collider that is hit, the number of its body: from 1 as they are met, or 0 if it has none."""

    def __init__(self, objects: RapierObjects) -> None:
        self._objects = objects
        self._numbers = {0: 0}
        """By the body's entity."""
        self.bodies: list[rp.RigidBody] = []

    def __missing__(self, handle: rp.ColliderHandle) -> int:
        objects = self._objects
        parent = objects.collider_set[handle].parent
        entity = objects.body_entities[parent.index] if parent else 0
        if entity not in self._numbers:
            self.bodies.append(objects.bodies[entity])
            self._numbers[entity] = len(self.bodies)
        self[handle] = self._numbers[entity]
        return self[handle]
