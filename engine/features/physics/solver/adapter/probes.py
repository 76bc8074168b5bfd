"""The queries that move a character."""

import math
import struct
from typing import Annotated, TypeAlias

import numpy as np
import rapier3d as rp

from engine.kernels import V3, Array, ArrayType, vec

from .objects import RapierObjects, as_box, offset_of
from .queries import as_shape_hit
from .values import ShapeHit

LOOK = np.dtype(
    [
        ("wants_room", bool),  # Whether to look for obstacles in the box around the shape,
        ("x_margin", float),  # when that is grown by so much on each side,
        ("y_margin", float),
        ("z_margin", float),
        ("rise", float),  # and raised by so much.
        ("wants_floor", bool),  # Whether, if there are none, to cast the shape down
        ("x", float),  # from this place,
        ("y", float),
        ("z", float),
        ("depth", float),  # by so far.
    ],
    align=True,
)
"""What a character wants to know before it moves."""
SIGHT = np.dtype([("floor_distance", float), ("floor_normal_y", float), ("has_room", bool)], align=True)
"""The answer. Its numbers are NaN if no floor was found."""
Looks: TypeAlias = Annotated[Array, ArrayType(LOOK, 1)]
Sights: TypeAlias = Annotated[Array, ArrayType(SIGHT, 1)]

_pack_sight = struct.Struct("dd?7x").pack
_NO_ROOM = _pack_sight(math.nan, math.nan, False)
_NO_FLOOR = _pack_sight(math.nan, math.nan, True)
_DOWN = (0.0, -1.0, 0.0)


def look_around(probes: list["CharacterProbe"], looks: Looks) -> Sights:
    """Put each probe's start where its body is going, and answer its LOOK."""
    return np.frombuffer(b"".join(map(CharacterProbe._look, probes, looks.tolist())), SIGHT)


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

    def _look(self, look: tuple[float, ...]) -> bytes:
        wants_room, x_margin, y_margin, z_margin, rise, wants_floor, *place, depth = look
        start = self._body.next_position * self._offset
        self._start = start
        if not wants_room:
            return _NO_ROOM

        rotation = start.rotation
        if self._capsule_half_size and rotation.i == rotation.k == 0:  # An upright capsule's box is known.
            x, y, z = start.translation.to_tuple()
            half_width, half_height, half_depth = self._capsule_half_size
        else:
            (x, y, z), (half_width, half_height, half_depth) = as_box(self._shape.compute_aabb(start))
        room = rp.SharedShape.cuboid(half_width + x_margin, half_height + y_margin, half_depth + z_margin)
        pipeline = self._objects.pipeline()
        intruders: list[rp.ColliderHandle] = []
        pipeline.intersect_shape(
            rp.Isometry3.from_translation(x, y + rise, z), room, intruders.append, self.obstacles
        )
        if intruders:
            return _NO_ROOM
        if not wants_floor:
            return _NO_FLOOR

        lifted = rp.Isometry3.from_translation(*place) * start
        options = rp.ShapeCastOptions(depth, self._skin, False)
        result = pipeline.cast_shape(lifted, _DOWN, self._shape, options, self.obstacles)
        if result is None:
            return _NO_FLOOR
        _, floor = result
        return _pack_sight(floor.time_of_impact, floor.normal1.y, True)

    def vertical_span(self) -> tuple[float, float]:
        """The Y of the shape's lowest and highest points, at its start."""
        bounds = self._shape.compute_aabb(self._start)
        return bounds.mins.y, bounds.maxs.y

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
