"""Making flush scenery, and a terrain's triangles, as smooth as one surface.

A body that nears the edge of a tile gets a contact with that edge, whose normal leans against it. Where
another tile hides the edge, the contact is given the normal of the face that the two share.
"""

import numpy as np
import rapier3d as rp

from engine import World
from engine.kernels import V3, row_of, rows_of, table_of, vec
from engine.plugin import Heightfield

from ..components import Collider
from ..records import SCENERY_BOX, as_records
from .scene import IDENTITY, RapierScene
from .terrains import SolidTerrains
from .tiles import FLUSH, PARALLEL, find_flush_pairs, smooth_normal

_CURVED_SHAPES = rp.ShapeType.BALL, rp.ShapeType.CAPSULE, rp.ShapeType.CONE
_SMOOTHED = rp.ActiveHooks.MODIFY_SOLVER_CONTACTS
"""Rapier calls `smooth_contact` for the colliders that have this flag."""
_RIM = 0.5 - 1e-6
"""A point is on a terrain's rim if it is over this share of the size from the middle."""
_FROM_BELOW = -0.5
"""A contact is with a terrain's underside if the dot product of their normals is under this."""


class InternalEdges:
    """Rapier's flag on a collider is the lasting record that it is a tile. The rest is derived."""

    def __init__(self, scene: RapierScene, terrains: SolidTerrains) -> None:
        self._scene = scene
        self._terrains = terrains

    def measure_new_scenery(self, world: World) -> list[int]:
        """Note the box of each newly placed collider that could be a tile, and return those entities."""
        scene = self._scene
        placed = sorted(scene.collider_handles.keys() & scene.newly_placed)
        scene.newly_placed = []
        entities = []
        boxes = []
        are_tiles = []
        for entity in placed:
            collider = scene.collider(entity)
            shape_type = collider.shape.shape_type
            if shape_type == rp.ShapeType.HEIGHTFIELD:
                if not collider.active_hooks.contains(_SMOOTHED):
                    collider.active_hooks |= _SMOOTHED
            elif scene.is_scenery(collider) and not collider.is_sensor and shape_type not in _CURVED_SHAPES:
                pose = scene.pose_of(collider)
                box = collider.shape.compute_aabb(IDENTITY)
                center = pose.transform_point(box.center).to_tuple()
                entities.append(entity)
                boxes.append((center, pose.rotation.quaternion, box.half_extents.to_tuple()))
                are_tiles.append(collider.active_hooks.contains(_SMOOTHED))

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
            smooth_normal(all_boxes, table["is_tile"][:0], table.row_of, 0, vec.ZERO, vec.Y)
        return entities

    def find_tiles(self, world: World) -> None:
        """Flag the scenery that was placed flush with other scenery, and that other."""
        scene = self._scene
        only_scenery = rp.QueryFilter.only_fixed()
        pairs = []
        for entity in self.measure_new_scenery(world):
            neighbours: list[rp.ColliderHandle] = []
            bounds = scene.collider(entity).compute_aabb()
            scene.queries().intersect_aabb_conservative(bounds, neighbours.append, only_scenery)
            pairs += [(entity, scene.space.colliders[handle].user_data) for handle in neighbours]

        table = table_of(world, Collider)
        entities = np.array(pairs, np.int64).ravel()
        slots = table.slot_of[rows_of(world, entities)]
        are_flush = np.empty(len(pairs), bool)
        find_flush_pairs(slots.reshape(-1, 2), as_records(table["scenery_box"], SCENERY_BOX), are_flush)
        is_new_tile = are_flush.repeat(2) & ~table["is_tile"][slots]
        table["is_tile"][slots[is_new_tile]] = True
        for entity in sorted(set(entities[is_new_tile].tolist())):
            scene.collider(entity).active_hooks |= _SMOOTHED

    def smooth_contact(self, world: World, contact: rp.ContactModificationContext) -> None:
        """Rapier calls for this during a step, for each touch of a flagged collider."""
        points = contact.solver_contacts
        if not points:
            return
        ground = contact.colliders[contact.collider1]
        visitor = contact.colliders[contact.collider2]
        normal = contact.normal.to_tuple()
        is_ground_first = ground.active_hooks.contains(_SMOOTHED) and not (
            contact.rigid_body1 and contact.bodies[contact.rigid_body1].is_dynamic
        )
        if not is_ground_first:
            ground, visitor = visitor, ground
            normal = vec.scale(normal, -1.0)

        shape = visitor.shape
        is_ball = shape.shape_type == rp.ShapeType.BALL
        if is_ball and len(points) > 1:
            points = [_keep_nearest(contact, points)]
        middle = vec.ZERO
        for point in points:
            on_ground = point.point if is_ground_first else point.point2
            middle = vec.add(middle, vec.scale(on_ground.to_tuple(), 1 / len(points)))

        heightfield = self._scene.heightfields.get(ground.user_data)
        if heightfield and ground.user_data in self._terrains.surfaces:
            new_normal = self._terrain_normal(ground, heightfield, middle, normal)
        else:
            new_normal = _tile_normal(world, ground.user_data, middle, normal)
        if heightfield and is_ball:
            _touch_at_foot(contact, visitor, middle, new_normal, is_ground_first)
        elif vec.dot(new_normal, normal) < PARALLEL:
            _turn_contact(contact, shape, normal, new_normal, is_ground_first)

    def _terrain_normal(self, ground: rp.Collider, heightfield: Heightfield, point: V3, normal: V3) -> V3:
        """The normal of its face, except from below, or at a rim where no other Terrain continues it."""
        width, height_scale, depth = self._terrains.surfaces[ground.user_data].size
        pose = ground.position
        x, _, z = pose.inverse().transform_point(point).to_tuple()
        x_slope, z_slope = heightfield.slopes(x / width + 0.5, z / depth + 0.5)
        local_normal = vec.normalize((-x_slope * height_scale / width, 1.0, -z_slope * height_scale / depth))
        face_normal = pose.transform_vector(local_normal).to_tuple()
        if vec.dot(face_normal, normal) < _FROM_BELOW:
            return normal
        is_on_rim = max(abs(x) / width, abs(z) / depth) > _RIM
        if is_on_rim and not self._is_continued(ground.user_data, point):
            return normal
        return face_normal

    def _is_continued(self, terrain: int, point: V3) -> bool:
        surfaces = self._terrains.surfaces
        return any(other != terrain and surfaces[other].touches(point, FLUSH) for other in surfaces)


def _tile_normal(world: World, tile: int, point: V3, normal: V3) -> V3:
    table = table_of(world, Collider)
    boxes = as_records(table["scenery_box"], SCENERY_BOX)
    slot = table.slot_of.item(row_of(world, tile))
    return smooth_normal(boxes, table["is_tile"][: table.end], table.row_of, slot, point, normal)


def _keep_nearest(contact: rp.ContactModificationContext, points: list[rp.SolverContact]) -> rp.SolverContact:
    """Rapier clusters the contacts with neighbouring triangles under one normal. A ball has only one."""
    nearest = min(range(len(points)), key=lambda i: points[i].dist)
    for i in reversed(range(len(points))):
        if i != nearest:
            contact.remove_solver_contact(i)
    return points[nearest]


def _touch_at_foot(
    contact: rp.ContactModificationContext,
    ball: rp.Collider,
    on_ground: V3,
    normal: V3,
    is_ground_first: bool,
) -> None:
    """Move a ball's one contact to its point that is nearest the plane through `on_ground`."""
    sphere = ball.shape.as_ball()
    assert sphere is not None
    foot = vec.sub(ball.position.translation.to_tuple(), vec.scale(normal, sphere.radius))
    gap = max(vec.dot(vec.sub(foot, on_ground), normal), min(contact.solver_contacts[0].dist, 0.0))
    contact.normal = rp.Vec3(*vec.scale(normal, 1.0 if is_ground_first else -1.0))
    _set_point(contact, 0, foot, normal, gap, is_ground_first)


def _turn_contact(
    contact: rp.ContactModificationContext,
    shape: rp.SharedShape,
    old_normal: V3,
    new_normal: V3,
    is_ground_first: bool,
) -> None:
    """Give a contact a new normal.

    A round body then touches at another point of its own. Were the old one kept, rolling would kick it.
    """
    rounded = shape.as_ball() or shape.as_capsule() or shape.as_cylinder()
    slide = vec.scale(vec.sub(old_normal, new_normal), rounded.radius if rounded else 0.0)
    contact.normal = rp.Vec3(*vec.scale(new_normal, 1.0 if is_ground_first else -1.0))
    for i, point in reversed(list(enumerate(contact.solver_contacts))):
        on_ground = point.point.to_tuple()
        on_visitor = point.point2.to_tuple()
        if not is_ground_first:
            on_ground, on_visitor = on_visitor, on_ground
        on_visitor = vec.add(on_visitor, slide)
        gap = max(vec.dot(vec.sub(on_visitor, on_ground), new_normal), min(point.dist, 0.0))
        _set_point(contact, i, on_visitor, new_normal, gap, is_ground_first)


def _set_point(
    contact: rp.ContactModificationContext,
    index: int,
    on_visitor: V3,
    normal: V3,
    gap: float,
    is_ground_first: bool,
) -> None:
    """Set one point of a contact. The ground's side of it lies `gap` back along the normal."""
    on_ground = vec.sub(on_visitor, vec.scale(normal, gap))
    if is_ground_first:
        contact.set_solver_contact(index, point=on_ground, point2=on_visitor, dist=gap)
    else:
        contact.set_solver_contact(index, point=on_visitor, point2=on_ground, dist=gap)
