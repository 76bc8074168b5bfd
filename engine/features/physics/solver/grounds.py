"""Keeping bodies on top of Terrains. To Rapier one is only a sheet, with nothing to push a body back out."""

from typing import NamedTuple

import numpy as np
import rapier3d as rp

from engine.ecs.base_world import column_table, internals
from engine.ecs.spatial.heightfield import Heightfield
from engine.ecs.tables import members, rows_of
from engine.ecs.world import World
from engine.features.physics.bodies import is_dynamic_or_character
from engine.features.physics.components import Collider, Contacts, RigidBody
from engine.features.physics.solver.changes import DYNAMIC, KIND
from engine.features.physics.solver.poses import shift
from engine.features.physics.solver.rapier_sync import RapierSync
from engine.maths import linear
from engine.maths.rotations import rotate
from engine.maths.vec import Array

_SLACK = 1e-3


class _Ground(NamedTuple):
    """A solid Terrain as it stands."""

    heightfield: Heightfield
    position: tuple[float, ...]
    rotation: tuple[float, ...]
    size: tuple[float, ...]
    """Its width, what its heights are multiplied by, and its depth."""

    @property
    def up(self) -> Array:
        return rotate((0.0, 1.0, 0.0), self.rotation)

    def touches(self, point: tuple[float, ...], slack: float) -> bool:
        return bool(abs(self.clearance(np.array([point]), slack)[0]) < 4 * slack)

    def clearance(self, points: Array, margin: float = 0.0) -> Array:
        """How far each point is above it. NaN for one that is more than `margin` beyond its edges."""
        local = points - self.position
        if any(self.rotation[:3]):
            local = rotate(local, np.multiply(self.rotation, (-1, -1, -1, 1)))
        u = local[:, 0] / self.size[0] + 0.5
        v = local[:, 2] / self.size[2] + 0.5
        heights = self.heightfield.heights_at(u, v) * self.size[1]
        is_over = (abs(local[:, 0]) <= self.size[0] / 2 + margin) & (
            abs(local[:, 2]) <= self.size[2] / 2 + margin
        )
        return np.where(is_over, local[:, 1] - heights, np.nan)


class Grounds:
    def __init__(self, mirror: RapierSync) -> None:
        self._mirror = mirror
        self.all: dict[int, _Ground] = {}

    def note(self) -> None:
        """Take the Terrains as Rapier has them."""
        mirror = self._mirror
        self.all = {}
        for entity in sorted(mirror.terrains.keys() & mirror.colliders.keys()):
            collider = mirror.space.colliders[mirror.colliders[entity]]
            if collider.shape.shape_type == rp.ShapeType.HEIGHTFIELD and not collider.is_sensor:
                pose = mirror.pose_of(collider)
                size = collider.shape.as_heightfield().scale.to_tuple()  # type: ignore[union-attr]
                place = pose.translation.to_tuple(), tuple(pose.rotation.quaternion)
                self.all[entity] = _Ground(mirror.terrains[entity], *place, size)

    def lift_bodies(self, world: World) -> bool:
        """Raise what stood on ground that has risen, with what stands on that. Returns whether any did."""
        mirror = self._mirror
        if not (self.all or mirror.terrains):
            return False
        before = self.all
        is_same = before.keys() == mirror.terrains.keys() & mirror.colliders.keys()
        if is_same and before.keys().isdisjoint([*mirror.placed, *mirror.platforms]):
            return False
        self.note()
        has_lifted = False
        for entity in sorted(before.keys() & self.all.keys()):
            is_carrying = mirror.owner(mirror.space.colliders[mirror.colliders[entity]]) in mirror.platforms
            is_reshaped = before[entity].heightfield is not self.all[entity].heightfield
            if before[entity] != self.all[entity] and (is_reshaped or not is_carrying):
                has_lifted |= self._lift(world, entity, before[entity], self.all[entity])
        return has_lifted

    def _lift(self, world: World, terrain: int, old: _Ground, new: _Ground) -> bool:
        table, entities, rows, slots = members(world, RigidBody)
        places = table["known"][slots, :3]
        was = old.clearance(places)
        rises = np.minimum(was, table["reach"][slots]) - new.clearance(places)
        is_buried = (was > -_SLACK) & (rises > _SLACK) & is_dynamic_or_character(world, rows)
        # One that was put somewhere in the same breath, as by the ground's own parent, is where it should be.
        lifts = {
            entity: rise
            for entity, rise in zip(entities[is_buried].tolist(), rises[is_buried].tolist(), strict=True)
            if entity not in self._mirror.edited and self._meets(world, entity, terrain)
        }
        if not lifts:
            return False
        self._add_riders(world, lifts)
        lifted = np.array(sorted(lifts))
        offsets = np.outer([lifts[entity] for entity in lifted.tolist()], new.up)
        for entity, offset in zip(lifted.tolist(), offsets, strict=True):
            offset -= _lift_above(world, entity, lifts) * new.up
        shift(world, rows_of(world, lifted), offsets)
        return True

    def _add_riders(self, world: World, lifts: dict[int, float]) -> None:
        """Whatever lies on a lifted body goes up with it."""
        mirror = self._mirror
        neighbours: dict[int, list[int]] = {}
        for pair in sorted(world.resource(Contacts).touching):
            if all(part in mirror.colliders for part in pair):
                a, b = (mirror.owner(mirror.space.colliders[mirror.colliders[part]]) for part in pair)
                neighbours.setdefault(a, []).append(b)
                neighbours.setdefault(b, []).append(a)
        waiting = sorted(lifts)
        for below in waiting:
            for above in neighbours.get(below, ()):
                is_free = above and above not in lifts and mirror.body(above).is_dynamic
                if is_free and mirror.body(above).translation.y > mirror.body(below).translation.y:
                    lifts[above] = lifts[below]
                    waiting.append(above)

    def places(self, world: World) -> tuple[Array, Array]:
        """The slots of the dynamic bodies, and where they are before a step is read back."""
        table = column_table(world, RigidBody)
        slots = ((table["known"][: table.end, KIND] == DYNAMIC) & (table.row_of[: table.end] != 0)).nonzero()[
            0
        ]
        return slots, table["known"][slots, :3]

    def catch_fallers(self, world: World, before: tuple[Array, Array]) -> None:
        """Put back a body that has gone through the ground, as a thin one may. It loses its speed into it."""
        table = column_table(world, RigidBody)
        slots, starts = before
        ends = table["known"][slots, :3]
        has_moved = (ends != starts).any(axis=1)
        if not has_moved.any():
            return
        slots = slots[has_moved]
        for terrain, ground in self.all.items():
            now = ground.clearance(ends[has_moved])
            under = (now < -_SLACK).nonzero()[0]
            for i in (
                under[ground.clearance(starts[has_moved][under]) >= -_SLACK].tolist() if len(under) else ()
            ):
                row = table.row_of[slots[i]]
                entity = int(internals(world).store.rows.ids[row])
                if self._meets(world, entity, terrain) and self._is_centre_under(entity, ground):
                    shift(world, np.array([row]), ground.up[None] * (table["core"][slots[i]] - now[i]))
                    velocity = table["velocity"][slots[i]]
                    velocity -= ground.up * min(linear.matmul(velocity, ground.up), 0)

    def _is_centre_under(self, entity: int, ground: _Ground) -> bool:
        """A body's origin may be at its foot, and dip below the ground while the rest stays above."""
        centre = self._mirror.body(entity).center_of_mass.to_tuple()
        return bool(ground.clearance(np.array([centre]))[0] < 0)

    def _meets(self, world: World, entity: int, terrain: int) -> bool:
        """Whether the body has a solid collider that the Terrain's layers let it touch."""
        colliders = self._mirror.space.colliders
        ground = world.get(terrain, Collider)
        parts = (
            world.get(colliders[each].user_data, Collider) for each in self._mirror.body(entity).colliders
        )
        return any(
            not (part.sensor or part.layer in ground.ignores or ground.layer in part.ignores)
            for part in parts
        )


def _lift_above(world: World, entity: int, lifts: dict[int, float]) -> float:
    """The lift that an entity gets from its nearest lifted ancestor."""
    above = world.parent_of(entity)
    while above and above not in lifts:
        above = world.parent_of(above)
    return lifts[above] if above else 0.0
