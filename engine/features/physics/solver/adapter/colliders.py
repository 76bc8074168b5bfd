"""Rapier's colliders."""

from collections.abc import KeysView
from functools import cache

import numpy as np
import rapier3d as rp

from engine.kernels import V3, Array
from engine.plugin import LAYERS

from .large_shapes import LargeShapes
from .objects import EDITS_CONTACTS, IDENTITY, RapierObjects, as_box, as_pose, offset_of
from .shapes import Shape, heightfield
from .values import Box, Pose, ShapeKind

_ALL_PAIRS = rp.ActiveCollisionTypes.all()
_ALL_PAIRS_BUT_SCENERY = _ALL_PAIRS - rp.ActiveCollisionTypes.FIXED_FIXED
_SHAPE_TYPES: dict[ShapeKind, rp.ShapeType] = {
    "box": rp.ShapeType.CUBOID,
    "ball": rp.ShapeType.BALL,
    "capsule": rp.ShapeType.CAPSULE,
    "cylinder": rp.ShapeType.CYLINDER,
    "cone": rp.ShapeType.CONE,
    "hull": rp.ShapeType.CONVEX_POLYHEDRON,
    "mesh": rp.ShapeType.TRIMESH,
    "heightfield": rp.ShapeType.HEIGHTFIELD,
}
_KINDS = list(_SHAPE_TYPES)
_TYPES_OF_KINDS = list(_SHAPE_TYPES.values())
"""A ShapeType has no hash, so it is looked up in this list."""
_FILTERS_PAIRS = rp.ActiveHooks.FILTER_CONTACT_PAIRS


class RapierColliders:
    """Each method takes a collider's entity."""

    def __init__(self, objects: RapierObjects, large_shapes: LargeShapes) -> None:
        self._objects = objects
        self._large_shapes = large_shapes
        self._collider_to_edit = objects.collider_to_edit
        self._collider = objects.collider
        self.entities: KeysView[int] = objects.collider_handles.keys()
        """A live view."""
        self._heightfield_sizes: dict[int, V3 | None] = {}
        """They are kept, since Rapier copies all the heights to tell one."""

    # Adding, setting up and removing

    def add(self, entity: int, body: int, shape: Shape, pose: Pose) -> None:
        """`pose` is on the body, or in the world if `body` is 0."""
        objects = self._objects
        builder = rp.Collider.new(shape).position(rp.Isometry3(*pose)).user_data(entity)
        builder = builder.active_events(rp.ActiveEvents.COLLISION_EVENTS)
        builder = builder.restitution_combine_rule(rp.CoefficientCombineRule.MAX)
        parent = objects.body_handles[body] if body else None
        objects.collider_handles[entity] = objects.space.add_collider(builder, parent)
        objects.has_collider_edits = True
        if shape.shape_type in (rp.ShapeType.TRIMESH, rp.ShapeType.HEIGHTFIELD):
            self._large_shapes.note_shape(entity)

    def remove(self, entity: int) -> None:
        self._objects.space.remove_collider(self._objects.collider_handles.pop(entity))
        self._objects.has_collider_edits = True
        self._large_shapes.forget(entity)
        self._heightfield_sizes.pop(entity, None)
        self._objects.editing_contacts.discard(entity)
        self._objects.revision += 1

    def set_skin(self, entity: int, metres: float) -> None:
        """Have bodies rest this far from its surface."""
        self._collider_to_edit(entity).contact_skin = metres

    def disable(self, entity: int) -> None:
        """From now on, no body and no query meets it."""
        self._collider_to_edit(entity).is_enabled = False

    def put(self, entity: int, pose: Pose) -> None:
        """`pose` is on its body, or in the world if it has none."""
        collider = self._collider_to_edit(entity)
        if collider.parent:
            collider.position_wrt_parent = rp.Isometry3(*pose)
        else:
            collider.position = rp.Isometry3(*pose)
        self._objects.are_queries_stale = True

    def set_heights(self, entity: int, heights: Array, size: V3) -> None:
        """Give a heightfield other heights. Rapier wakes the bodies on it, and finds their contacts anew."""
        collider = self._collider_to_edit(entity)
        old_box = as_box(collider.shape.compute_aabb(IDENTITY))
        collider.shape = heightfield(heights, size)
        # Snapshots share the unchanged parts of Rapier's bytes, but would hold a whole shape for each edit.
        self._large_shapes.forget(entity)
        if as_box(collider.shape.compute_aabb(IDENTITY)) != old_box:
            self._objects.are_queries_stale = True

    def set_meetings(self, entity: int, *, is_sensor: bool, layer: int, ignores: tuple[int, ...]) -> None:
        """Say what it meets, and whether it stops that."""
        collider = self._collider_to_edit(entity)
        collider.is_sensor = is_sensor
        collider.active_collision_types = _ALL_PAIRS if is_sensor else _ALL_PAIRS_BUT_SCENERY
        collider.collision_groups = _collision_groups(layer, ignores)
        self._objects.revision += 1

    def set_material(self, entity: int, *, mass: float, friction: float, bounce: float) -> None:
        collider = self._collider_to_edit(entity)
        collider.mass = mass
        collider.friction = friction
        collider.restitution = bounce

    def edit_contacts(self, entity: int) -> None:
        """From now on, pass each of its contacts to the step's hooks. Snapshots keep this flag."""
        self._add_hook(entity, EDITS_CONTACTS)
        self._objects.editing_contacts.add(entity)

    def filter_pairs(self, entity: int) -> None:
        """From now on, ask the step's hooks before making a contact with it. Snapshots keep this flag."""
        self._add_hook(entity, _FILTERS_PAIRS)

    def _add_hook(self, entity: int, hook: rp.ActiveHooks) -> None:
        if not self._collider(entity).active_hooks.contains(hook):
            self._collider_to_edit(entity).active_hooks |= hook

    # Reading

    def not_shared_with(self, other: "RapierColliders") -> set[int]:
        """The colliders that only one of two worlds has, or that one of them has made anew."""
        own = self._objects.collider_handles
        others = other._objects.collider_handles
        if own == others:
            return set()
        return {entity for entity, _ in own.items() ^ others.items()}

    def owner(self, entity: int) -> int:
        """The entity of its body, or 0 if it has none."""
        parent = self._collider(entity).parent
        return self._objects.body_entities[parent.index] if parent else 0

    def is_scenery(self, entity: int) -> bool:
        """Whether it has no body, or a fixed one."""
        body = self._objects.body_of(self._collider(entity))
        return body is None or body.is_fixed

    def is_enabled(self, entity: int) -> bool:
        return self._collider(entity).is_enabled

    def is_sensor(self, entity: int) -> bool:
        return self._collider(entity).is_sensor

    def edits_contacts(self, entity: int) -> bool:
        return entity in self._objects.editing_contacts

    def editing_contacts(self) -> set[int]:
        """All the colliders that have that flag."""
        return self._objects.editing_contacts.copy()

    def layer(self, entity: int) -> int:
        return self._collider(entity).collision_groups.memberships.bits.bit_length() - 1

    def pose(self, entity: int) -> Pose:
        """In the world."""
        return as_pose(self._objects.pose_of(self._collider(entity)))

    def offset(self, entity: int) -> V3:
        """Its position on its body."""
        return offset_of(self._collider(entity)).translation.to_tuple()

    def point_in_world(self, entity: int, point: V3) -> V3:
        return self._objects.pose_of(self._collider(entity)).transform_point(point).to_tuple()

    def stepped_point_in_world(self, entity: int, point: V3) -> V3:
        """The same, by the pose that the last step gave it."""
        return self._collider(entity).position.transform_point(point).to_tuple()

    # Reading its shape

    def kind(self, entity: int) -> ShapeKind:
        return _KINDS[_TYPES_OF_KINDS.index(self._collider(entity).shape.shape_type)]

    def volume(self, entity: int) -> float:
        return self._collider(entity).volume

    def own_box(self, entity: int) -> Box:
        """The box around it, in its own space."""
        return as_box(self._collider(entity).shape.compute_aabb(IDENTITY))

    def next_box(self, entity: int) -> tuple[Box, float]:
        """The box around it in the world, where its body is going, and the Y of that box's bottom."""
        collider = self._collider(entity)
        body = self._objects.body_of(collider)
        pose = body.next_position * offset_of(collider) if body else collider.position
        bounds = collider.shape.compute_aabb(pose)
        return as_box(bounds), bounds.mins.y

    def heights(self, entity: int) -> Array | None:
        """The `heights` that its heightfield was built with, or None if it has another shape."""
        grid = self._collider(entity).shape.as_heightfield()
        return np.asarray(grid.heights) if grid else None

    def heightfield_size(self, entity: int) -> V3 | None:
        """The `size` that its heightfield was built with, or None if it has another shape."""
        if entity not in self._heightfield_sizes:
            grid = self._collider(entity).shape.as_heightfield()
            self._heightfield_sizes[entity] = grid.scale.to_tuple() if grid else None
        return self._heightfield_sizes[entity]

    def triangles(self, entity: int, segments: int) -> tuple[Array, Array]:
        """The points and indices of any shape but a box, in its own space. Some are wound inward."""
        shape = self._collider(entity).shape
        if mesh := shape.as_trimesh():
            return np.asarray(mesh.vertices), np.asarray(mesh.indices, int)
        if rounded := shape.as_ball() or shape.as_capsule():
            points, indices = rounded.to_trimesh(segments, segments // 2)
        elif upright := shape.as_cylinder() or shape.as_cone():
            points, indices = upright.to_trimesh(segments)
        else:
            faceted = shape.as_heightfield() or shape.as_convex_polyhedron()
            assert faceted is not None
            points, indices = faceted.to_trimesh()
        return np.asarray(points), np.asarray(indices, int)


@cache
def _collision_groups(layer: int, ignores: tuple[int, ...]) -> rp.InteractionGroups:
    met_layers = sum(1 << other for other in range(LAYERS) if other not in ignores)
    return rp.InteractionGroups(rp.Group(1 << layer), rp.Group(met_layers))
