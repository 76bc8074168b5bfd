"""The Transform component."""

from typing import ClassVar, Literal, TypeAlias

import numpy as np

from engine.compiler.runtime import kernel
from engine.ecs.component import ColumnComponent
from engine.ecs.hierarchy.ancestors import AFFINE_WIDTH, POSE_WIDTH, poses_of, world_affine
from engine.ecs.reflect.kinds import Quat, Scale, Vec3
from engine.ecs.storage.arrays import Layout
from engine.errors import require_choice
from engine.maths import affine, quat, vec
from engine.maths.affine import Affine
from engine.maths.quat import Q4
from engine.maths.vec import V3, Array, Vector

Space: TypeAlias = Literal["local", "parent", "world"]


class Transform(ColumnComponent):
    """An entity's pose in its parent's space, or in the world's if it has no parent.

    `rotation` takes a quaternion, `{"yaw": a, "pitch": b, "roll": c}` or `{"axis": v, "angle": a}`.
    `scale` takes one number or three.
    """

    position: Vec3 = (0.0, 0.0, 0.0)
    """Where its origin is, in its parent's space."""
    rotation: Quat = (0.0, 0.0, 0.0, 1.0)
    """How it is turned in its parent's space. It reads as a quaternion (x, y, z, w)."""
    scale: Scale = 1.0
    """Its size along each of its own axes. It reads as three numbers."""
    _jumps: int = 0  # how often it has been teleported; saves hold it under this name

    __aligned__: ClassVar[bool] = True
    __scratch__: ClassVar[Layout] = {
        # The local pose when the tick began.
        "previous": (np.float64, (POSE_WIDTH,)),
        # The world matrix as of the last `update_hierarchy`, and as the present frame shows it.
        "world": (np.float64, (AFFINE_WIDTH,)),
        "drawn": (np.float64, (AFFINE_WIDTH,)),
        # `sweep.PoseFlags` explains these.
        "interpolates": (np.uint8, ()),
        "world_is_current": (np.bool_, ()),
        "moved_last_tick": (np.bool_, ()),
        "is_unreported": (np.bool_, ()),
        "drawn_is_world": (np.bool_, ()),
        # Room for one sweep's own use. `sweep.SweepColumns` explains these.
        "outcome": (np.uint8, ()),
        "listed": (np.int32, ()),
    }

    @property
    def forward(self) -> Array:
        """The direction of the entity's -Z, in the same space as `position`."""
        return self._direction(vec.FORWARD)

    @property
    def right(self) -> Array:
        """The direction of the entity's +X, in the same space as `position`."""
        return self._direction(vec.X)

    @property
    def up(self) -> Array:
        """The direction of the entity's +Y, in the same space as `position`."""
        return self._direction(vec.Y)

    @property
    def yaw(self) -> float:
        """Radians to the left, about Y. Setting it keeps pitch and roll."""
        return _angles_of(quat.of(self.rotation))[0]

    @yaw.setter
    def yaw(self, angle: float) -> None:
        _, pitch, roll = _angles_of(quat.of(self.rotation))
        self.rotation = _from_angles(angle, pitch, roll)

    @property
    def pitch(self) -> float:
        """Radians of nose up, from -pi/2 to pi/2. Setting it keeps yaw and roll."""
        return _angles_of(quat.of(self.rotation))[1]

    @pitch.setter
    def pitch(self, angle: float) -> None:
        yaw, _, roll = _angles_of(quat.of(self.rotation))
        self.rotation = _from_angles(yaw, angle, roll)

    @property
    def roll(self) -> float:
        """Radians of left side down. Setting it keeps yaw and pitch."""
        return _angles_of(quat.of(self.rotation))[2]

    @roll.setter
    def roll(self, angle: float) -> None:
        yaw, pitch, _ = _angles_of(quat.of(self.rotation))
        self.rotation = _from_angles(yaw, pitch, angle)

    @property
    def matrix(self) -> Array:
        """The 4x4 matrix from the entity's space to its parent's."""
        return vec.read_only(affine.to_matrix(self._local_affine()))

    @property
    def world_position(self) -> Array:
        """The position in world space. Assign to it to move there."""
        return vec.read_only(entity_affine(self)[3])

    @world_position.setter
    def world_position(self, point: Vector) -> None:
        self.position = _point_within(parent_affine(self), vec.of(point, "world_position"))

    @property
    def world_rotation(self) -> Array:
        """The rotation in world space. Assign to it to face that way."""
        return vec.read_only(_rotation_of(entity_affine(self)))

    @world_rotation.setter
    def world_rotation(self, rotation: Vector) -> None:
        quaternion = quat.of(rotation)
        if parent_row(self):
            self._face(_rotated(vec.FORWARD, quaternion), _rotated(vec.Y, quaternion))
        else:
            self.rotation = quaternion

    def move(self, offset: Vector, space: Space = "local") -> None:
        """Move by `offset`, along the entity's own axes (whatever its scale) or another space's."""
        self.position += self._in_parent_space(vec.of(offset, "offset"), space)

    def turn(self, axis: Vector, angle: float, space: Space = "local") -> None:
        """Turn by `angle` radians about `axis`, through the entity's own centre."""
        line = self._in_parent_space(vec.direction(axis), space)
        if space == "world" and affine.determinant(parent_affine(self)) < 0:
            angle = -angle
        self.rotation = _turned(quat.of(self.rotation), line, angle)

    def turn_around(self, point: Vector, axis: Vector, angle: float) -> None:
        """Swing about a line through `point`, turning too. Both are in world space."""
        pivot = vec.of(point, "point")
        arm = quat.rotate(vec.sub(entity_affine(self)[3], pivot), quat.axis_angle(vec.direction(axis), angle))
        self.world_position = vec.add(pivot, arm)
        self.turn(axis, angle, "world")

    def look_at(self, point: Vector, up: Vector = vec.Y) -> None:
        """Face a point in world space. Looking at one's own position changes nothing."""
        self._face(vec.sub(vec.of(point, "point"), entity_affine(self)[3]), vec.of(up, "up"))

    def to_world(self, point: Vector) -> Array:
        """A point in the entity's own space, in world space."""
        return np.array(affine.transform_point(entity_affine(self), vec.of(point, "point")))

    def to_local(self, point: Vector) -> Array:
        """A point in world space, in the entity's own space."""
        return np.array(_point_within(entity_affine(self), vec.of(point, "point")))

    def _direction(self, axis: V3) -> Array:
        return np.array(_rotated(axis, quat.of(self.rotation)))

    def _face(self, forward: V3, up: V3) -> None:
        """Set the rotation from two directions in world space."""
        if parent_row(self):
            parent = parent_affine(self)
            forward = _vector_within(parent, forward)
            up = _vector_within(parent, up)
        self.rotation = _facing(forward, up, quat.of(self.rotation))

    def _in_parent_space(self, vector: V3, space: Space) -> V3:
        require_choice("space", space, ("local", "parent", "world"))
        if space == "local":
            return _rotated(vector, quat.of(self.rotation))
        if space == "world":
            return _vector_within(parent_affine(self), vector)
        return vector

    def _local_affine(self) -> Affine:
        return affine.compose(vec.of(self.position), quat.of(self.rotation), vec.of(self.scale))


# The next three functions are all that a Transform knows of the hierarchy. A compiled system replaces them.
# Its table is always aligned, so its slot is its row.


def parent_row(transform: Transform) -> int:
    """The row of its entity's parent, or 0."""
    table, row = transform._home()
    return table.owner.rows.links.parent[row] if table else 0


def parent_affine(transform: Transform) -> Affine:
    """The world matrix of its entity's parent, or the identity."""
    table, _ = transform._home()
    row = parent_row(transform)
    return world_affine(poses_of(table), row) if table and row else affine.IDENTITY


def entity_affine(transform: Transform) -> Affine:
    """Its world matrix. On no entity, that is its local one."""
    table, row = transform._home()
    return world_affine(poses_of(table), row) if table else transform._local_affine()


class Spatial:
    """A base for components that need a Transform."""

    __slots__ = ()
    __requires__: ClassVar[tuple[type, ...]] = (Transform,)


# A Transform's arithmetic. One call of a kernel is several times as quick as the same sums in Python.


@kernel
def _angles_of(rotation: Q4) -> V3:
    return quat.to_yaw_pitch_roll(rotation)


@kernel
def _from_angles(yaw: float, pitch: float, roll: float) -> Q4:
    return quat.yaw_pitch_roll(yaw, pitch, roll)


@kernel
def _rotated(vector: V3, rotation: Q4) -> V3:
    return quat.rotate(vector, rotation)


@kernel
def _turned(rotation: Q4, axis: V3, angle: float) -> Q4:
    return quat.combine(rotation, quat.axis_angle(vec.normalize(axis), angle))


@kernel
def _facing(forward: V3, up: V3, previous: Q4) -> Q4:
    return quat.facing(forward, up, previous)


@kernel
def _rotation_of(matrix: Affine) -> Q4:
    return affine.rotation(matrix)


@kernel
def _vector_within(space: Affine, vector: V3) -> V3:
    return affine.inverse_transform_vector(space, vector)


@kernel
def _point_within(space: Affine, point: V3) -> V3:
    return affine.inverse_transform_point(space, point)
