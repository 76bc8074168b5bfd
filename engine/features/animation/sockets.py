"""Entities that ride on a joint of their parent, as a sword does in a hand."""

from dataclasses import dataclass, field
from typing import Annotated, NamedTuple

import numpy as np

from engine import ColumnComponent, Transform, World
from engine.kernels import (
    Q4,
    V3,
    Affine,
    Array,
    Flags,
    FloatRows,
    Ints,
    Poses,
    affine,
    kernel,
    local_affine,
    poses_by_row,
    quat,
    rows_of,
    table_of,
    vec,
)
from engine.plugin import Spatial, numbers_kind, pin_drawn_poses, service

from .layout import AFFINE_WIDTH, NODE_PARTS, NODE_WIDTH, NumbersField, affine_at

_STATE_FIELDS = ("_seated", "_offset", "_placed", "_carrier")


class Socket(Spatial, ColumnComponent):
    """Carries the entity on a joint of its parent's Mesh. It keeps its size, whatever the joint's unit.

    The Transform that it starts with is its offset from the joint. From then on the Transform is in the
    parent's space, as any is, and whatever moves it changes the offset.
    """

    joint: str
    """The joint's name."""
    # _SocketColumns says what each of these is for.
    _seated: bool = False
    _offset: Annotated[NumbersField, numbers_kind(NODE_WIDTH)] = (0.0,) * NODE_WIDTH
    _placed: Annotated[NumbersField, numbers_kind(NODE_WIDTH)] = (0.0,) * NODE_WIDTH
    _carrier: Annotated[NumbersField, numbers_kind(AFFINE_WIDTH)] = (0.0,) * AFFINE_WIDTH


class _SocketColumns(NamedTuple):
    """A Socket's private columns, by slot. Each pose is laid out as a node's is."""

    seated: Flags
    """Whether it has been put at its joint yet. Until then, the others mean nothing."""
    offset: FloatRows
    """Its pose in the joint's space."""
    placed: FloatRows
    """The pose that its Transform was last given. If they differ, something else has moved it."""
    carrier: FloatRows
    """The joint's matrix at that time."""


class CarriedSockets(NamedTuple):
    """The Sockets that have a parent."""

    rows: Ints
    slots: Ints
    joint_matrices: FloatRows
    """From each one's joint to its parent's space, without the joint's unit."""


def seat(world: World, carried: CarriedSockets) -> None:
    """Write the Transforms that put these Sockets' entities at their joints."""
    _seat(carried, table_of(world, Socket).columns_as(_SocketColumns), poses_by_row(world))


def pin(world: World, carried: CarriedSockets) -> None:
    """As `seat`, for this frame's picture only."""
    poses = np.empty((carried.rows.size, NODE_WIDTH))
    _poses_on_joints(carried, table_of(world, Socket)["_offset"], poses)
    pin_drawn_poses(world, carried.rows, poses)


@kernel
def _seat(carried: CarriedSockets, sockets: _SocketColumns, poses: Poses) -> None:
    for i, row in enumerate(carried.rows):
        slot = carried.slots[i]
        current = vec.load(poses.position, row), quat.load(poses.rotation, row), vec.load(poses.scale, row)
        if not sockets.seated[slot]:
            _store_pose(sockets.offset[slot], current)
        elif not _is_pose(sockets.placed[slot], current):
            offset = _offset_from(local_affine(poses, row), affine.load(sockets.carrier, slot))
            _store_pose(sockets.offset[slot], offset)

        joint = affine.load(carried.joint_matrices, i)
        position, rotation, scale = _pose_on_joint(sockets.offset[slot], joint)
        vec.store(poses.position, row, position)
        quat.store(poses.rotation, row, rotation)
        vec.store(poses.scale, row, scale)
        _store_pose(sockets.placed[slot], (position, rotation, scale))
        affine.store(sockets.carrier, slot, joint)
        sockets.seated[slot] = True


@kernel
def _poses_on_joints(carried: CarriedSockets, offsets: FloatRows, out: FloatRows) -> None:
    for i, slot in enumerate(carried.slots):
        _store_pose(out[i], _pose_on_joint(offsets[slot], affine.load(carried.joint_matrices, i)))


def _pose_on_joint(offset: Array, joint: Affine) -> tuple[V3, Q4, V3]:
    return affine.nearest_pose(affine.combine(affine_at(offset, 0), joint))


def _offset_from(local: Affine, joint: Affine) -> tuple[V3, Q4, V3]:
    """The offset from a joint that gives an entity this local matrix."""
    x = affine.inverse_transform_vector(joint, local[0])
    y = affine.inverse_transform_vector(joint, local[1])
    z = affine.inverse_transform_vector(joint, local[2])
    return affine.nearest_pose((x, y, z, affine.inverse_transform_point(joint, local[3])))


def _store_pose(numbers: Array, pose: tuple[V3, Q4, V3]) -> None:
    position, rotation, scale = pose
    for k, number in enumerate(position + rotation + scale):
        numbers[k] = number


def _is_pose(numbers: Array, pose: tuple[V3, Q4, V3]) -> bool:
    position, rotation, scale = pose
    is_equal = True
    for k, number in enumerate(position + rotation + scale):
        is_equal &= numbers[k] == number
    return is_equal


def transform_for_scene(world: World, entity: int, transform: Transform) -> Transform:
    """The Transform that a scene should hold, which for a Socket's entity is its offset from the joint."""
    if not (world.has(entity, Socket) and world.parent_of(entity)):
        return transform
    socket = world.get(entity, Socket)
    if not socket._seated:
        return transform
    current = np.concatenate([transform.position, transform.rotation, transform.scale])
    if (current != socket._placed).any():
        return Transform(*_offset_from(affine.of(transform.matrix), affine.load(socket._carrier[None], 0)))
    offset = socket._offset.tolist()
    return Transform(*(offset[part] for part in NODE_PARTS.values()))


@dataclass
class _RemovedSockets:
    """A service that holds the state of the Sockets last removed, in case they are being replaced."""

    moment: tuple[int, int] | None = None
    entities: Array = field(default_factory=lambda: np.zeros(0, np.int64))
    state: dict[str, Array] = field(default_factory=dict)


def _moment(world: World) -> tuple[int, int]:
    """A stamp that tells a replaced Socket from one that was removed and later added.

    Both hooks of a replacement get the same stamp. After a plain removal, the next query or the end of the
    system changes it.
    """
    return world.tick, table_of(world, Socket).version


def remember_offsets(world: World, entities: Array) -> None:
    """The hook for Sockets that are removed."""
    sockets = table_of(world, Socket)
    slots = sockets.slots(rows_of(world, entities))
    removed = service(world, _RemovedSockets)
    removed.moment = _moment(world)
    removed.entities = entities
    removed.state = {name: sockets[name][slots] for name in _STATE_FIELDS}


def inherit_offsets(world: World, entities: Array) -> None:
    """The hook for Sockets that are added. One that replaces another keeps its offset.

    If the Transform is new too, that is the new offset.
    """
    removed = service(world, _RemovedSockets)
    if removed.moment != _moment(world):
        return
    replaced, _, indices = np.intersect1d(entities, removed.entities, return_indices=True)
    rows = rows_of(world, replaced)
    poses = poses_by_row(world)
    current = np.hstack([poses.position[rows], poses.rotation[rows], poses.scale[rows]])
    is_unmoved = (current == removed.state["_placed"][indices]).all(axis=1)
    sockets = table_of(world, Socket)
    slots = sockets.slots(rows[is_unmoved])
    for name, values in removed.state.items():
        sockets[name][slots] = values[indices[is_unmoved]]
