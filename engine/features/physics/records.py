"""The records that physics keeps in its components' columns.

Every field is made of float64s, so a column holds a record as a plain row of numbers. A field that has a
pool is held as its index there.
"""

from typing import Annotated, TypeAlias

import numpy as np

from engine.kernels import Array, ArrayType

RecordType: TypeAlias = np.dtype[np.void]

_NUMBER = np.dtype(np.float64)
_VECTOR = np.dtype((np.float64, 3))
_QUATERNION = np.dtype((np.float64, 4))


def _record(**fields: np.dtype[np.generic]) -> RecordType:
    return np.dtype(list(fields.items()), align=True)


DYNAMIC = 1
KINEMATIC = 2
FIXED = 3
"""The values of a body state's `kind`. It is 0 for a body that Rapier doesn't have yet."""

BODY_STATE = _record(
    position=_VECTOR,
    rotation=_QUATERNION,
    velocity=_VECTOR,
    angular_velocity=_VECTOR,
    teleport_count=_NUMBER,
    kind=_NUMBER,
    mass=_NUMBER,
    friction=_NUMBER,
    bounce=_NUMBER,
    gravity_scale=_NUMBER,
    drag=_NUMBER,
    angular_drag=_NUMBER,
    no_move=_NUMBER,
    no_turn=_NUMBER,
)
"""All that Rapier is told of a RigidBody. Its pose is in world space."""

COLLIDER_STATE = _record(
    position=_VECTOR,
    rotation=_QUATERNION,
    scale=_VECTOR,
    shear=_VECTOR,
    body=_NUMBER,  # The entity whose RigidBody it belongs to, or 0.
    size=_VECTOR,
    center=_VECTOR,
    shape=_NUMBER,  # This is 1 more than the pool's index, so that 0 means that the shape must be built.
    model=_NUMBER,
    mesh_model=_NUMBER,
    has_mesh=_NUMBER,
    sensor=_NUMBER,
    layer=_NUMBER,
    ignores=_NUMBER,
)
"""All that Rapier is told of a Collider. Its pose is on its body, or in world space if it has none."""

SCENERY_BOX = _record(center=_VECTOR, rotation=_QUATERNION, half_size=_VECTOR)
"""A box around a collider of the scenery, in world space."""

JOINT_ENDS = _record(kind=_NUMBER, first_body=_NUMBER, second_body=_NUMBER, axis=_VECTOR, end=_VECTOR)
"""What a Joint joins, and how. If this changes, it is attached afresh. A body of 0 is the world."""

JOINT_SETTINGS = (
    "limits",
    "twist_limits",
    "stiffness",
    "damping",
    "target",
    "motor_speed",
    "motor_force",
    "length",
)
JOINT_STATE = _record(
    ends=JOINT_ENDS, holds=_NUMBER, a=_NUMBER, b=_NUMBER, **dict.fromkeys(JOINT_SETTINGS, _NUMBER)
)
"""All that Rapier is told of a Joint. It `holds` unless it is broken or has lost an entity."""

JOINT_FRAME = _record(position=_VECTOR, rotation=_QUATERNION)
"""The pose of one end of a joint, in its body's space. Its X axis is the joint's axis."""

JOINT_ATTACHMENT = _record(
    ends=JOINT_ENDS, first_frame=JOINT_FRAME, second_frame=JOINT_FRAME, distance=_NUMBER
)
"""Where a joint was attached to its bodies, and how far apart its ends were. Saves hold this layout."""

JOINT_CARRIER = _record(entity=_NUMBER, position=_VECTOR, rotation=_QUATERNION)
"""The entity that carries a joint's end which is on no body, and its pose in the world."""

LongRows: TypeAlias = Annotated[Array, ArrayType(np.int64, 2)]
BodyStates: TypeAlias = Annotated[Array, ArrayType(BODY_STATE, 1)]
ColliderStates: TypeAlias = Annotated[Array, ArrayType(COLLIDER_STATE, 1)]
SceneryBoxes: TypeAlias = Annotated[Array, ArrayType(SCENERY_BOX, 1)]
JointStates: TypeAlias = Annotated[Array, ArrayType(JOINT_STATE, 1)]
JointCarriers: TypeAlias = Annotated[Array, ArrayType(JOINT_CARRIER, 1)]


def width_of(record: RecordType) -> int:
    """How many numbers a record has."""
    return record.itemsize // _NUMBER.itemsize


def as_records(numbers: Array, record: RecordType) -> Array:
    """A view of rows of numbers as records."""
    return numbers.view(record).reshape(-1)


def as_numbers(records: Array) -> Array:
    """A view of records as rows of numbers, which numpy copies and compares much more quickly."""
    return records.view(_NUMBER).reshape(len(records), width_of(records.dtype))


Clearances: TypeAlias = dict[int, dict[int, float]]
"""For each Terrain's entity, how many metres each body's entity is above it."""
