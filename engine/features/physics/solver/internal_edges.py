"""Making flush scenery, and a terrain's triangles, as smooth as one surface.

A body that nears the edge of a tile gets a contact with that edge, whose normal leans against it. Where
another tile hides the edge, the contact is given the normal of the face that the two share.
"""

import numpy as np
import rapier3d as rp

from engine.compiler.runtime import kernel, load_now
from engine.compiler.runtime.arrays import Flags, FloatRows, Ints, distinct
from engine.ecs.base_world import column_table
from engine.ecs.spatial.heightfield import Heightfield
from engine.ecs.tables import rows_of
from engine.ecs.world import World
from engine.features.physics.components import Collider
from engine.features.physics.solver.grounds import Grounds
from engine.features.physics.solver.rapier_sync import NOWHERE, RapierSync
from engine.maths import quat, vec
from engine.maths.vec import V3, Array

FLUSH = 0.005
"""Faces that are this near to one plane, and to each other, count as one."""
_SUNK = 0.2
"""How far below a face a body that has just landed may touch the tile's side."""
_CURVED = rp.ShapeType.BALL, rp.ShapeType.CAPSULE, rp.ShapeType.CONE
_MEND = rp.ActiveHooks.MODIFY_SOLVER_CONTACTS


class InternalEdges:
    """Rapier's flag on a collider is the lasting record that it is a tile. The rest is derived."""

    def __init__(self, mirror: RapierSync, grounds: Grounds) -> None:
        self._mirror = mirror
        self._grounds = grounds

    def measure(self, world: World) -> list[int]:
        """Note the box of each piece of scenery that was placed, and return those."""
        mirror, table, entities, boxes, tiles = self._mirror, column_table(world, Collider), [], [], []
        placed, mirror.placed = sorted(mirror.colliders.keys() & mirror.placed), []
        for entity in placed:
            collider = mirror.space.colliders[mirror.colliders[entity]]
            body = mirror.views[collider.parent.index] if collider.parent else None
            if collider.shape.shape_type == rp.ShapeType.HEIGHTFIELD:
                if not collider.active_hooks.contains(_MEND):
                    collider.active_hooks |= _MEND
            elif (not body or body.is_fixed) and not (
                collider.is_sensor or collider.shape.shape_type in _CURVED
            ):
                pose = (
                    body.position * (collider.position_wrt_parent or NOWHERE) if body else collider.position
                )
                box = collider.shape.compute_aabb(NOWHERE)
                centre = pose.transform_point(box.center).to_tuple()
                boxes.append((*centre, *pose.rotation.quaternion, *box.half_extents.to_tuple()))
                entities.append(entity)
                tiles.append(collider.active_hooks.contains(_MEND))
        slots = table.slot_of[rows_of(world, np.array(placed, np.int64))]
        table["box"][slots], table["tile"][slots] = np.nan, False
        slots = table.slot_of[rows_of(world, np.array(entities, np.int64))]
        table["box"][slots], table["tile"][slots] = np.reshape(boxes, (-1, 10)), tiles
        if entities:
            # Loading it inside `mend` could keep a contact alive, to be freed on the wrong thread.
            load_now(_tile_normal)
        return entities

    def find(self, world: World) -> None:
        """Flag the scenery that was placed flush with other scenery, and that other."""
        mirror, table = self._mirror, column_table(world, Collider)
        colliders, pairs, fixed = mirror.space.colliders, [], rp.QueryFilter.only_fixed()
        for entity in self.measure(world):
            near: list[rp.ColliderHandle] = []
            mirror.queries().intersect_aabb_conservative(
                colliders[mirror.colliders[entity]].compute_aabb(), near.append, fixed
            )
            pairs += [(entity, colliders[handle].user_data) for handle in near]
        ids = np.array(pairs, np.int64).reshape(-1, 2)
        slots, flush = table.slot_of[rows_of(world, ids.ravel())], np.empty(len(ids), bool)
        _are_flush(slots, table["box"], flush)
        flush = flush.repeat(2) & ~table["tile"][slots]
        table["tile"][slots[flush]] = True
        for entity in distinct(ids.ravel()[flush]).tolist():
            colliders[mirror.colliders[entity]].active_hooks |= _MEND

    def mend(self, world: World, contact: rp.ContactModificationContext) -> None:
        """Rapier calls for this during a step, for each touch of a flagged collider."""
        points = contact.solver_contacts
        if not points:
            return
        first, second = contact.colliders[contact.collider1], contact.colliders[contact.collider2]
        is_first = first.active_hooks.contains(_MEND) and not (
            contact.rigid_body1 and contact.bodies[contact.rigid_body1].is_dynamic
        )
        ground, visitor, sign = (first, second, 1.0) if is_first else (second, first, -1.0)
        normal = vec.scale(contact.normal.to_tuple(), sign)
        shape = visitor.shape
        if len(points) > 1 and shape.shape_type == rp.ShapeType.BALL:
            points = [_keep_nearest(contact, points)]
        middle = vec.ZERO
        for each in points:
            middle = vec.add(
                middle, vec.scale((each.point if is_first else each.point2).to_tuple(), 1 / len(points))
            )
        heightfield = self._mirror.terrains.get(ground.user_data)
        if heightfield and ground.user_data in self._grounds.all:
            smooth = self._terrain_normal(ground, heightfield, middle, normal)
        else:
            table = column_table(world, Collider)
            slot = table.slot_at[table.owner.rows.directory.row_of(ground.user_data)]
            tiles = table["tile"][: table.end]
            smooth = _tile_normal(table["box"], tiles, table.row_of, slot, middle, normal)
        if heightfield and shape.shape_type == rp.ShapeType.BALL:
            _touch_at_foot(contact, visitor, middle, smooth, is_first)
        elif vec.dot(smooth, normal) < 0.99999:
            _turn(contact, shape, normal, smooth, is_first)

    def _terrain_normal(self, ground: rp.Collider, heightfield: Heightfield, point: V3, normal: V3) -> V3:
        """That of its face, except at an edge where no other Terrain goes on from it."""
        width, rise, depth = self._grounds.all[ground.user_data].size
        pose = ground.position
        x, _, z = pose.inverse().transform_point(point).to_tuple()
        across, along = heightfield.slopes(x / width + 0.5, z / depth + 0.5)
        face = pose.transform_vector(
            vec.normalize((-across * rise / width, 1.0, -along * rise / depth))
        ).to_tuple()
        is_on_rim = max(abs(x) / width, abs(z) / depth) > 0.5 - 1e-6
        if vec.dot(face, normal) < -0.5 or (is_on_rim and not self._goes_on(ground, point)):
            return normal
        return face

    def _goes_on(self, ground: rp.Collider, point: V3) -> bool:
        return any(
            entity != ground.user_data and other.touches(point, FLUSH)
            for entity, other in self._grounds.all.items()
        )


def _keep_nearest(contact: rp.ContactModificationContext, points: list[rp.SolverContact]) -> rp.SolverContact:
    """Rapier gathers the contacts with neighbouring triangles under one normal. A ball truly has only one."""
    nearest = min(range(len(points)), key=lambda i: points[i].dist)
    for i in reversed(range(len(points))):
        if i != nearest:
            contact.remove_solver_contact(i)
    return points[nearest]


def _touch_at_foot(
    contact: rp.ContactModificationContext, ball: rp.Collider, ground: V3, normal: V3, is_first: bool
) -> None:
    """Move a ball's one contact to its point that is nearest the plane through `ground`."""
    radius = ball.shape.as_ball().radius  # type: ignore[union-attr]
    foot = vec.sub(ball.position.translation.to_tuple(), vec.scale(normal, radius))
    gap = max(vec.dot(vec.sub(foot, ground), normal), min(contact.solver_contacts[0].dist, 0.0))
    ends = (vec.sub(foot, vec.scale(normal, gap)), foot)[:: 1 if is_first else -1]
    contact.normal = rp.Vec3(*vec.scale(normal, 1.0 if is_first else -1.0))
    contact.set_solver_contact(0, point=ends[0], point2=ends[1], dist=gap)


def _turn(
    contact: rp.ContactModificationContext, shape: rp.SharedShape, old: V3, new: V3, is_first: bool
) -> None:
    """A round body touches the face at another point of its own. Were that left, rolling would kick it."""
    rounded = shape.as_ball() or shape.as_capsule() or shape.as_cylinder()
    slide = vec.scale(vec.sub(old, new), rounded.radius if rounded else 0.0)
    contact.normal = rp.Vec3(*vec.scale(new, 1.0 if is_first else -1.0))
    for i, each in reversed([*enumerate(contact.solver_contacts)]):
        below, above = (each.point.to_tuple(), each.point2.to_tuple())[:: 1 if is_first else -1]
        above = vec.add(above, slide)
        gap = max(vec.dot(vec.sub(above, below), new), min(each.dist, 0.0))
        ends = (vec.sub(above, vec.scale(new, gap)), above)[:: 1 if is_first else -1]
        contact.set_solver_contact(i, point=ends[0], point2=ends[1], dist=gap)


def _axis(boxes: Array, slot: int, k: int) -> V3:
    turn = boxes[slot, 3], boxes[slot, 4], boxes[slot, 5], boxes[slot, 6]
    return quat.rotate((1.0 * (k == 0), 1.0 * (k == 1), 1.0 * (k == 2)), turn)


def _has_face(boxes: Array, slot: int, normal: V3, height: float) -> bool:
    """Whether a floor or a broad side of the box lies in this plane. The rim of a slab is neither."""
    least = min(boxes[slot, 7], boxes[slot, 8], boxes[slot, 9])
    for k in range(3):
        half = boxes[slot, 7 + k]
        if abs(vec.dot(_axis(boxes, slot, k), normal)) > 0.99999 and (
            normal[1] > 0.3 or half <= least * 1.001
        ):
            return abs(vec.dot(vec.load(boxes, slot), normal) + half - height) < FLUSH and normal[1] > -0.3
    return False


def _holds(boxes: Array, slot: int, point: V3) -> bool:
    gap, size = (
        vec.sub(point, vec.load(boxes, slot)),
        boxes[slot, 7] + boxes[slot, 8] + boxes[slot, 9] + FLUSH,
    )
    inside: bool = vec.dot(gap, gap) < size * size
    for k in range(3 if inside else 0):
        inside &= abs(vec.dot(gap, _axis(boxes, slot, k))) < boxes[slot, 7 + k] + FLUSH
    return inside


@kernel
def _are_flush(slots: Ints, boxes: FloatRows, out: Flags) -> None:
    for i in range(len(out)):
        a, b, out[i] = slots[2 * i], slots[2 * i + 1], False
        for face in range(6 if a != b else 0):
            normal = vec.scale(_axis(boxes, a, face // 2), 1.0 - face % 2 * 2)
            height = vec.dot(vec.load(boxes, a), normal) + boxes[a, 7 + face // 2]
            out[i] |= _has_face(boxes, a, normal, height) and _has_face(boxes, b, normal, height)


@kernel
def _tile_normal(boxes: FloatRows, tiles: Flags, row_of: Ints, slot: int, point: V3, normal: V3) -> V3:
    """That of a bare face of the tile, if `normal` leans from it into a tile that goes on with that face."""
    best, smooth = -0.1, normal
    for face in range(6):
        own = vec.scale(_axis(boxes, slot, face // 2), 1.0 - face % 2 * 2)
        height, along = vec.dot(vec.load(boxes, slot), own) + boxes[slot, 7 + face // 2], vec.dot(own, normal)
        if not (best < along < 0.99999 and height - vec.dot(point, own) < (_SUNK if along < 0.1 else FLUSH)):
            continue
        if _has_face(boxes, slot, own, height):
            beside = vec.add(
                point, vec.scale(vec.normalize(vec.sub(normal, vec.scale(own, along))), 2 * FLUSH)
            )
            over = vec.add(point, vec.scale(own, height - vec.dot(point, own) + 2 * FLUSH))
            goes_on = is_hidden = False
            for other in range(len(tiles)):
                if tiles[other] and row_of[other] and other != slot:
                    goes_on |= _holds(boxes, other, beside) and _has_face(boxes, other, own, height)
                    is_hidden |= _holds(boxes, other, over)
            if goes_on and not is_hidden:
                best, smooth = along, own
    return smooth
