"""Keeping bodies on top of Terrains. To Rapier one is only a sheet, with nothing to push a body back out."""

import math
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from engine import World
from engine.kernels import (
    Q4,
    V3,
    Array,
    FloatRows,
    Floats,
    Longs,
    SingleRows,
    height_on_grid,
    kernel,
    members,
    quat,
    rows_of,
    vec,
)
from engine.maths import rotate
from engine.plugin import Heightfield

from ..components import Collider, Contacts, RigidBody
from ..records import BodyStates, Clearances
from ..simulated import is_dynamic_or_character
from .columns import PhysicsColumns, physics_columns
from .poses import shift
from .scene import RapierScene
from .thin_bodies import put_back

_TOLERANCE = 1e-3
"""A body that is no more metres than this under the ground is still on it."""


class TerrainPlacement(NamedTuple):
    position: V3
    rotation: Q4
    size: V3
    """Its width, what its heights are multiplied by, and its depth."""


class TerrainSurface(NamedTuple):
    """A solid Terrain as it stands in the world."""

    heightfield: Heightfield
    placement: TerrainPlacement

    @property
    def up(self) -> Array:
        return rotate(vec.Y, self.placement.rotation)

    def touches(self, point: V3, margin: float) -> bool:
        """Whether a point is within `margin` of its edges, and within four times that of its height."""
        return abs(_clearance(self.heightfield.heights, self.placement, point, margin)) < 4 * margin

    def clearance(self, points: Array) -> Array:
        """How far each point is above it. It is NaN for one that is beyond its edges."""
        clearances = np.empty(len(points))
        _find_clearances(self.heightfield.heights, self.placement, points, clearances)
        return clearances


class SolidTerrains:
    """The Terrains that have a solid Collider."""

    def __init__(self, scene: RapierScene) -> None:
        self._scene = scene
        self.surfaces: dict[int, TerrainSurface] = {}
        """By entity, as of the last `refresh`."""
        self.saved_clearances: Clearances = {}
        """From a save that has no shapes, and whose ground has been edited since. The next sync uses them."""

    def refresh(self) -> None:
        """Take the Terrains as Rapier has them."""
        scene = self._scene
        self.surfaces = {}
        for entity in sorted(scene.heightfields.keys() & scene.colliders.entities):
            size = scene.colliders.heightfield_size(entity)
            if size and not scene.colliders.is_sensor(entity):
                position, rotation = scene.colliders.pose(entity)
                placement = TerrainPlacement(position, quat.of(rotation), size)
                self.surfaces[entity] = TerrainSurface(scene.heightfields[entity], placement)

    # Ground that rises

    def lift_buried_bodies(self, world: World, moved_bodies: set[int]) -> list[int]:
        """Raise what stood on ground that has risen, with what stands on that. Returns the raised rows.

        `moved_bodies` were put somewhere at the same time, as by the ground's own parent, and so are
        where they should be.
        """
        scene = self._scene
        if not ((self.surfaces or scene.heightfields) and self._may_have_changed()):
            return []
        old_surfaces = self.surfaces
        self.refresh()
        lifted_rows = self._lift_as_saved(world)
        for terrain in sorted(old_surfaces.keys() & self.surfaces.keys()):
            old = old_surfaces[terrain]
            new = self.surfaces[terrain]
            is_platform = scene.colliders.owner(terrain) in scene.platforms  # Rapier carries its load.
            is_reshaped = old.heightfield is not new.heightfield
            if old == new or (is_platform and not is_reshaped):
                continue
            if lifts := self._lifts_needed(world, terrain, old.clearance(_positions(world)), moved_bodies):
                self._add_riders(lifts, world.resource(Contacts).touching)
                lifted_rows += _lift_bodies(world, lifts, new.up)
        return lifted_rows

    def clearances(self, world: World) -> Clearances:
        """Those of the bodies that are on or above a Terrain."""
        entities = members(world, RigidBody).entities
        found = {}
        for terrain, surface in self.surfaces.items():
            heights = surface.clearance(_positions(world))
            is_above = heights > -_TOLERANCE
            found[terrain] = dict(zip(entities[is_above].tolist(), heights[is_above].tolist(), strict=True))
        return found

    def _lift_as_saved(self, world: World) -> list[int]:
        saved = self.saved_clearances
        self.saved_clearances = {}
        lifted_rows = []
        for terrain in sorted(saved.keys() & self.surfaces.keys()):
            entities = members(world, RigidBody).entities.tolist()
            old_clearance = np.array([saved[terrain].get(entity, math.nan) for entity in entities])
            if lifts := self._lifts_needed(world, terrain, old_clearance, set()):
                self._add_riders(lifts, world.resource(Contacts).parted)  # The load has parted every pair.
                lifted_rows += _lift_bodies(world, lifts, self.surfaces[terrain].up)
        return lifted_rows

    def _may_have_changed(self) -> bool:
        scene = self._scene
        if self.surfaces.keys() != scene.heightfields.keys() & scene.colliders.entities:
            return True
        for terrain, surface in self.surfaces.items():
            is_moved = terrain in scene.platforms or terrain in scene.newly_placed
            if is_moved or surface.heightfield is not scene.heightfields[terrain]:
                return True
        return False

    def _lifts_needed(
        self, world: World, terrain: int, old_clearance: Array, moved_bodies: set[int]
    ) -> dict[int, float]:
        """How far to raise each body that was above the old surface, and is too near the new one."""
        table, entities, rows, slots = members(world, RigidBody)
        wanted_clearance = np.minimum(old_clearance, table["reach"][slots])
        rises = wanted_clearance - self.surfaces[terrain].clearance(_positions(world))
        is_buried = (
            (old_clearance > -_TOLERANCE) & (rises > _TOLERANCE) & is_dynamic_or_character(world, rows)
        )
        lifts = {}
        for entity, rise in zip(entities[is_buried].tolist(), rises[is_buried].tolist(), strict=True):
            if entity not in moved_bodies and self._collides_with(world, entity, terrain):
                lifts[entity] = rise
        return lifts

    def _add_riders(self, lifts: dict[int, float], touching: Iterable[tuple[int, int]]) -> None:
        """Whatever lies on a lifted body goes up with it."""
        scene = self._scene
        neighbours: defaultdict[int, list[int]] = defaultdict(list)
        for pair in sorted(touching):
            if all(entity in scene.colliders.entities for entity in pair):
                first, second = map(scene.colliders.owner, pair)
                neighbours[first].append(second)
                neighbours[second].append(first)
        queue = sorted(lifts)
        for below in queue:
            for above in neighbours[below]:
                is_free = above and above not in lifts and scene.bodies.is_dynamic(above)
                if is_free and scene.bodies.position(above)[1] > scene.bodies.position(below)[1]:
                    lifts[above] = lifts[below]
                    queue.append(above)

    # Bodies that fall through

    def catch_fallen_bodies(self, world: World, columns: PhysicsColumns, slots: Array, starts: Array) -> None:
        """Put back the dynamic bodies that went through the ground, as thin ones may.

        `starts` are their positions from before the step.
        """
        table = columns.body_table
        states = columns.motions.states
        for terrain, surface in self.surfaces.items():
            fallen = np.empty(len(slots), np.int64)
            count = _find_fallen(
                surface.heightfield.heights, surface.placement, slots, starts, states, fallen
            )
            for slot in fallen[:count].tolist():
                entity = columns.bodies.entities.item(table.row_of[slot])
                if self._collides_with(world, entity, terrain) and self._is_center_under(entity, surface):
                    rise = table["half_thickness"][slot] - surface.clearance(states["position"][[slot]])[0]
                    put_back(world, slot, surface.up * rise, surface.up)

    def _is_center_under(self, entity: int, surface: TerrainSurface) -> bool:
        """A body's origin may be at its foot, and dip below the ground while the rest stays above."""
        center = self._scene.bodies.center_of_mass(entity)
        return bool(surface.clearance(np.array([center]))[0] < 0)

    def _collides_with(self, world: World, entity: int, terrain: int) -> bool:
        """Whether the body has a solid collider that the Terrain's layers let it touch."""
        ground = world.get(terrain, Collider)
        for collider in self._scene.bodies.colliders(entity):
            part = world.get(collider, Collider)
            if not (part.sensor or part.layer in ground.ignores or ground.layer in part.ignores):
                return True
        return False


def replace_heights(
    scene: RapierScene, entity: int, old: Heightfield | None, new: Heightfield | None
) -> bool:
    """If only its heights have changed, give those to a Terrain's collider. Returns whether it did.

    A new collider would have Rapier go through all the others.
    """
    if not (old and new and entity in scene.colliders.entities):
        return False
    size = scene.colliders.heightfield_size(entity)
    if size is None or old.size != new.size or old.heights.shape != new.heights.shape:
        return False
    scene.colliders.set_heights(entity, new.heights, size)
    return True


def _positions(world: World) -> Array:
    """Those of all the bodies, in the order of `members`."""
    positions: Array = physics_columns(world).motions.states["position"][members(world, RigidBody).slots]
    return positions


def _lift_bodies(world: World, lifts: dict[int, float], up: Array) -> list[int]:
    """Raise each entity by its lift, and return their rows."""
    entities = sorted(lifts)
    offsets = np.outer([lifts[entity] for entity in entities], up)
    offsets -= np.outer([_inherited_lift(world, entity, lifts) for entity in entities], up)
    rows = rows_of(world, np.array(entities))
    shift(world, rows, offsets)
    return list(rows.tolist())


def _inherited_lift(world: World, entity: int, lifts: dict[int, float]) -> float:
    """The lift that an entity gets from its nearest lifted ancestor."""
    ancestor = world.parent_of(entity)
    while ancestor and ancestor not in lifts:
        ancestor = world.parent_of(ancestor)
    return lifts[ancestor] if ancestor else 0.0


def _clearance(heights: Array, placement: TerrainPlacement, point: V3, margin: float) -> float:
    """How far a point is above a Terrain. It is NaN if the point is more than `margin` beyond its edges."""
    width, height_scale, depth = placement.size
    x, y, z = vec.sub(point, placement.position)
    rotation = placement.rotation
    if rotation[0] or rotation[1] or rotation[2]:
        x, y, z = quat.rotate((x, y, z), quat.inverse(rotation))
    if not (abs(x) <= width / 2 + margin and abs(z) <= depth / 2 + margin):
        return math.nan
    return y - height_on_grid(heights, x / width + 0.5, z / depth + 0.5) * height_scale


@kernel
def _find_clearances(
    heights: SingleRows, placement: TerrainPlacement, points: FloatRows, clearances: Floats
) -> None:
    for i in range(len(points)):
        clearances[i] = _clearance(heights, placement, vec.load(points, i), 0.0)


@kernel
def _find_fallen(
    heights: SingleRows,
    placement: TerrainPlacement,
    slots: Longs,
    starts: FloatRows,
    states: BodyStates,
    fallen: Longs,
) -> int:
    """Gather the slots of the bodies that started above the ground and are now under it. Returns how many."""
    count = 0
    for i, slot in enumerate(slots):
        start = vec.load(starts, i)
        end = vec.of(states[slot].position)
        is_under = end != start and _clearance(heights, placement, end, 0.0) < -_TOLERANCE
        if is_under and _clearance(heights, placement, start, 0.0) >= -_TOLERANCE:
            fallen[count] = slot
            count += 1
    return count
