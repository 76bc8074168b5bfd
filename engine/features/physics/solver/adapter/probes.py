"""The queries that move a character."""

import rapier3d as rp

from engine.kernels import V3, vec

from .objects import RapierObjects, as_box, offset_of
from .queries import as_shape_hit
from .values import ShapeHit


class CharacterProbe:
    """A character's shape, to be cast from where its body is going. Make another if its collider changes.

    It keeps `skin` metres from what it meets. A `place` is an offset from its start.
    """

    def __init__(self, objects: RapierObjects, entity: int, skin: float) -> None:
        collider = objects.collider(entity)
        self._objects = objects
        self._body = objects.bodies[entity]
        self._offset = offset_of(collider)
        self._shape = collider.shape
        self._skin = skin
        self._start = rp.Isometry3()
        self.obstacles = rp.QueryFilter(
            rp.QueryFilterFlags.EXCLUDE_SENSORS,
            collider.collision_groups,
            exclude_rigid_body=objects.body_handles[entity],
        )
        """The solid colliders that the character meets, other than its own."""
        self._capsule_half_size: V3 | None = None
        if capsule := self._shape.as_capsule():
            self._capsule_half_size = capsule.radius, capsule.radius + capsule.half_height, capsule.radius

    def begin(self) -> None:
        """Start from where the body is going."""
        self._start = self._body.next_position * self._offset

    def vertical_span(self) -> tuple[float, float]:
        """The Y of the shape's lowest and highest points, at its start."""
        bounds = self._shape.compute_aabb(self._start)
        return bounds.mins.y, bounds.maxs.y

    def is_clear(self, margins: V3, *, rise: float) -> bool:
        """Whether no obstacle is in the box around the shape, when that is grown each way and raised."""
        start = self._start
        rotation = start.rotation
        if self._capsule_half_size and rotation.i == rotation.k == 0:  # An upright capsule's box is known.
            x, y, z = start.translation.to_tuple()
            half_size = self._capsule_half_size
        else:
            (x, y, z), half_size = as_box(self._shape.compute_aabb(start))
        room = rp.SharedShape.cuboid(*vec.add(half_size, margins))
        pose = rp.Isometry3.from_translation(x, y + rise, z)
        intruders: list[rp.ColliderHandle] = []
        self._objects.pipeline().intersect_shape(pose, room, intruders.append, self.obstacles)
        return not intruders

    def depenetrate(self) -> V3:
        """Move the start out of whatever has moved into it, and return how far that is.

        Rapier's controller finds that, when it is asked to move the character nowhere in no time.
        """
        objects = self._objects
        controller = rp.KinematicCharacterController(
            offset=rp.CharacterLength.absolute(self._skin / 2), autostep=None, snap_to_ground=None
        )
        sets = objects.space.rigid_bodies, objects.collider_set, objects.pipeline()
        movement = controller.move_shape(1e-9, *sets, self._shape, self._start, vec.ZERO, self.obstacles)
        offset = movement.translation.to_tuple()
        if offset != vec.ZERO:
            self._start = rp.Isometry3(offset) * self._start
        return offset

    def cast(self, place: V3, direction: V3, distance: float) -> ShapeHit | None:
        pose = rp.Isometry3.from_translation(*place) * self._start
        options = rp.ShapeCastOptions(distance, self._skin, False)
        result = self._objects.pipeline().cast_shape(pose, direction, self._shape, options, self.obstacles)
        return as_shape_hit(self._objects.collider_set, *result) if result else None

    def ride(self, platform: int) -> V3:
        """How far a kinematic body is about to carry the start."""
        body = self._objects.bodies[platform]
        on_platform = body.position.inverse().transform_point(self._start.translation)
        start = body.position.transform_point(on_platform)
        end = body.next_position.transform_point(on_platform)
        return vec.sub(end.to_tuple(), start.to_tuple())
