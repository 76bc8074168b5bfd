"""Making flush scenery, and a terrain's triangles, as smooth as one surface.

A body that nears the edge of a tile gets a contact with that edge, whose normal leans against it. Where
another tile hides the edge, the contact is given the normal of the face that the two share.
"""

import numpy as np

from engine import World
from engine.kernels import V3, row_of, rows_of, table_of, vec

from ..components import Collider
from ..records import SCENERY_BOX, as_records
from .adapter import ContactEdit, ContactPoint
from .scene import RapierScene
from .terrains import SolidTerrains, TerrainSurface
from .tiles import FLUSH, PARALLEL, find_flush_pairs, smooth_normal, tile_columns

_CURVED_SHAPES = "ball", "capsule", "cone"
_RIM = 0.5 - 1e-6
"""A point is on a terrain's rim if it is over this share of the size from the middle."""
_FROM_BELOW = -0.5
"""A contact is with a terrain's underside if the dot product of their normals is under this."""


class InternalEdges:
    """Rapier's flag on a collider is the lasting record that it is a tile. The rest is derived."""

    def __init__(self, scene: RapierScene, terrains: SolidTerrains) -> None:
        self._scene = scene
        self._terrains = terrains
        self._unmeasured: set[int] = set()
        """The colliders of a restored world whose boxes have not been needed yet."""

    def adopt(self, world: World, earlier: "InternalEdges | None") -> None:
        """Measure the tiles that a restore has changed. Other scenery waits until something is put beside it.

        `earlier` served the world until it was restored, and its boxes are still in the columns.
        """
        scene = self._scene
        tiles = scene.colliders.editing_contacts()
        changed = set(scene.newly_placed)
        scene.newly_placed = []
        if earlier:
            changed.update(earlier._scene.newly_placed, tiles ^ earlier._scene.colliders.editing_contacts())
            self._unmeasured = earlier._unmeasured
        changed = scene.colliders.entities & changed
        if not changed:
            return
        self._unmeasured |= changed
        table = table_of(world, Collider)
        table["is_tile"][table.slot_of[rows_of(world, np.fromiter(changed, np.int64))]] = False
        self._measure(world, sorted(changed & tiles))

    def _measure(self, world: World, placed: list[int]) -> list[int]:
        """Note the box of each of these colliders that could be a tile, and return those entities."""
        scene = self._scene
        self._unmeasured.difference_update(placed)
        entities = []
        boxes = []
        are_tiles = []
        colliders = scene.colliders
        for entity in placed:
            kind = colliders.kind(entity)
            if kind == "heightfield":
                colliders.edit_contacts(entity)
            elif (
                kind not in _CURVED_SHAPES
                and colliders.is_scenery(entity)
                and not colliders.is_sensor(entity)
            ):
                box = colliders.own_box(entity)
                center = colliders.point_in_world(entity, box.center)
                entities.append(entity)
                boxes.append((center, colliders.pose(entity).rotation, box.half_size))
                are_tiles.append(colliders.edits_contacts(entity))

        table = table_of(world, Collider)
        placed_slots = table.slot_of[rows_of(world, np.array(placed, np.int64))]
        table["scenery_box"][placed_slots] = np.nan
        table["is_tile"][placed_slots] = False
        if entities:
            slots = table.slot_of[rows_of(world, np.array(entities, np.int64))]
            all_boxes = as_records(table["scenery_box"], SCENERY_BOX)
            all_boxes[slots] = np.array(boxes, SCENERY_BOX)
            table["is_tile"][slots] = are_tiles
            # A kernel's first call loads it. During a step, that could keep one of Rapier's contacts
            # alive, to be freed on the wrong thread. So it is called now, with no tiles.
            smooth_normal(table.cached(tile_columns), 0, 0, vec.ZERO, vec.Y)
        return entities

    def find_tiles(self, world: World) -> None:
        """Flag the scenery that was placed flush with other scenery, and that other."""
        scene = self._scene
        placed = sorted(scene.colliders.entities & scene.newly_placed)
        scene.newly_placed = []
        pairs = []
        for entity in self._measure(world, placed):
            pairs += [(entity, neighbour) for neighbour in scene.queries.scenery_near(entity)]
        if not pairs:
            return
        if unmeasured := self._unmeasured.intersection(neighbour for _, neighbour in pairs):
            self._measure(world, sorted(unmeasured))

        table = table_of(world, Collider)
        entities = np.array(pairs, np.int64).ravel()
        slots = table.slot_of[rows_of(world, entities)]
        are_flush = np.empty(len(pairs), bool)
        find_flush_pairs(slots.reshape(-1, 2), as_records(table["scenery_box"], SCENERY_BOX), are_flush)
        is_new_tile = are_flush.repeat(2) & ~table["is_tile"][slots]
        table["is_tile"][slots[is_new_tile]] = True
        for entity in sorted(set(entities[is_new_tile].tolist())):
            scene.colliders.edit_contacts(entity)

    def smooth_contact(self, world: World, contact: ContactEdit) -> None:
        """Rapier calls for this during a step, for each touch of a flagged collider."""
        ball = contact.visiting_ball()
        if ball:
            # Rapier clusters the contacts with neighbouring triangles under one normal. A ball has only one.
            contact.keep_only_nearest()
        surface = self._terrains.surfaces.get(contact.ground)
        if surface:
            new_normal = self._terrain_normal(contact, surface, contact.middle())
        else:
            table = table_of(world, Collider)
            slot = table.slot_of.item(row_of(world, contact.ground))
            new_normal = smooth_normal(
                table.cached(tile_columns), table.end, slot, contact.middle(), contact.normal
            )
        if ball and contact.ground in self._scene.heightfields:
            _touch_at_foot(contact, ball, new_normal)
        elif vec.dot(new_normal, contact.normal) < PARALLEL:
            _turn_contact(contact, new_normal)

    def _terrain_normal(self, contact: ContactEdit, surface: TerrainSurface, point: V3) -> V3:
        """The normal of its face, except from below, or at a rim where no other Terrain continues it."""
        width, height_scale, depth = surface.placement.size
        x, _, z = contact.point_on_ground(point)
        x_slope, z_slope = surface.heightfield.slopes(x / width + 0.5, z / depth + 0.5)
        local_normal = vec.normalize((-x_slope * height_scale / width, 1.0, -z_slope * height_scale / depth))
        face_normal = contact.direction_in_world(local_normal)
        if vec.dot(face_normal, contact.normal) < _FROM_BELOW:
            return contact.normal
        is_on_rim = max(abs(x) / width, abs(z) / depth) > _RIM
        if is_on_rim and not self._is_continued(contact.ground, point):
            return contact.normal
        return face_normal

    def _is_continued(self, terrain: int, point: V3) -> bool:
        surfaces = self._terrains.surfaces
        return any(other != terrain and surfaces[other].touches(point, FLUSH) for other in surfaces)


def _touch_at_foot(contact: ContactEdit, ball: tuple[V3, float], normal: V3) -> None:
    """Move a ball's one contact to its point that is nearest the ground's plane there."""
    center, radius = ball
    foot = vec.sub(center, vec.scale(normal, radius))
    contact.set_normal(normal)
    _set_point(contact, 0, contact.points()[0], foot, normal)


def _turn_contact(contact: ContactEdit, normal: V3) -> None:
    """Give a contact a new normal.

    A round body then touches at another point of its own. Were the old one kept, rolling would kick it.
    """
    slide = vec.scale(vec.sub(contact.normal, normal), contact.visitor_radius())
    contact.set_normal(normal)
    for i, point in enumerate(contact.points()):
        _set_point(contact, i, point, vec.add(point.on_second, slide), normal)


def _set_point(contact: ContactEdit, index: int, old: ContactPoint, on_visitor: V3, normal: V3) -> None:
    """Move the visitor's side of one point, no deeper than it was. The ground's side follows it."""
    gap = max(vec.dot(vec.sub(on_visitor, old.on_first), normal), min(old.gap, 0.0))
    contact.set_point(index, vec.sub(on_visitor, vec.scale(normal, gap)), on_visitor, gap)
