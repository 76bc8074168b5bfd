"""Entities that ride on a joint of their parent."""

from typing import Annotated, Any, TypeAlias

import numpy as np

from engine.compiler.runtime import kernel
from engine.compiler.runtime.arrays import Flags, FloatRows, Ints
from engine.ecs.base_world import column_table, internals
from engine.ecs.component import ColumnComponent
from engine.ecs.hierarchy.ancestors import Poses, local_affine, poses_of
from engine.ecs.hierarchy.placement import pin_drawn_poses
from engine.ecs.hierarchy.transform import Spatial, Transform
from engine.ecs.reflect.kinds import numbers_kind
from engine.ecs.tables import members
from engine.ecs.world import World
from engine.errors import EngineError
from engine.graphics.components.mesh import Mesh
from engine.maths import affine, functions, linear, quat, vec
from engine.maths.vec import Array
from engine.plugin import service

Pose: TypeAlias = Annotated[Any, numbers_kind(10)]
Map: TypeAlias = Annotated[Any, numbers_kind(12)]


class Socket(Spatial, ColumnComponent):
    """Carries the entity on a joint of its parent's Mesh. It keeps its size, whatever the joint's unit.

    The Transform that it starts with is its offset from the joint. From then on the Transform is in the
    parent's space, as any is, and whatever moves it changes the offset.
    """

    joint: str
    _seated: bool = False
    _offset: Pose = (0.0,) * 10
    # The pose that it was last given, and the joint's map at that time.
    _placed: Pose = (0.0,) * 10
    _carrier: Map = (0.0,) * 12


def seat_sockets(world: World, dt: float) -> None:
    """Put each Socket's entity at its joint."""
    if column_table(world, Socket).count:
        table, rows, slots, carriers = _carriers(world, 1.0)
        columns = table["_seated"], table["_offset"], table["_placed"], table["_carrier"]
        _seat(rows, slots, carriers, *columns, poses_of(column_table(world, Transform)))


def draw_sockets(world: World, dt: float) -> None:
    """Between ticks a joint moves along an arc, and a blend of two poses would cut across it."""
    if column_table(world, Socket).count:
        table, rows, slots, carriers = _carriers(world, internals(world).alpha)
        shown = np.empty((len(rows), 10))
        _carry(slots, carriers, table["_offset"], shown)
        pin_drawn_poses(world, rows, shown)


def as_offset(world: World, entity: int, transform: Transform) -> Transform:
    """The Transform that a scene should hold."""
    if not (world.has(entity, Socket) and world.parent_of(entity)):
        return transform
    socket = world.get(entity, Socket)
    pose = np.concatenate([transform.position, transform.rotation, transform.scale])
    if not socket._seated:
        return transform
    offset = socket._offset.tolist()
    if (pose != socket._placed).any():
        offset = _offset_from(affine.of(transform.matrix), affine.load(socket._carrier[None], 0))
    return Transform(offset[:3], offset[3:7], offset[7:])


class _Handover:
    """A Socket that replaces another keeps its offset, unless the Transform is new too."""

    def __init__(self) -> None:
        self.moment, self.entities, self.columns = (-1, 0), np.zeros(0, np.int64), dict[str, Array]()


def leave(world: World, entities: Array) -> None:
    table, kept = column_table(world, Socket), service(world, _Handover)
    slots = table.slots(internals(world).store.rows.directory.rows_of(entities))
    kept.moment, kept.entities = (world.tick, internals(world).journal.now), entities
    kept.columns = {name: table[name][slots] for name in ("_seated", "_offset", "_placed", "_carrier")}


def take_over(world: World, entities: Array) -> None:
    table, kept, t = column_table(world, Socket), service(world, _Handover), column_table(world, Transform)
    if kept.moment == (world.tick, internals(world).journal.now):
        ids, _, old = np.intersect1d(entities, kept.entities, return_indices=True)
        rows = internals(world).store.rows.directory.rows_of(ids)
        poses = np.hstack([t[name][rows] for name in ("position", "rotation", "scale")])
        same = (poses == kept.columns["_placed"][old]).all(axis=1)
        for name, values in kept.columns.items():
            table[name][table.slots(rows[same])] = values[old[same]]


def _carriers(world: World, alpha: float) -> tuple[Any, Array, Array, Array]:
    """The Sockets that have a parent, with the map of each one's joint."""
    from engine.features.animation.batches import blaming, rig_batches
    from engine.features.animation.posing import joints, nodes_named, pose

    table, _, rows, slots = members(world, Socket)
    parents = internals(world).store.rows.tree.parent[rows]
    rows, slots, parents = (each[parents != 0] for each in (rows, slots, parents))
    for row in rows[column_table(world, Mesh).slots_of(parents) == 0][:1]:
        with blaming(world, row):
            raise EngineError("a Socket's parent needs the Mesh that has the joint")
    carriers = np.empty((len(rows), 4, 3))
    for batch in rig_batches(world, parents):
        named = nodes_named(world, batch._replace(rows=rows[batch.among]), table, slots[batch.among])
        nodes, which = np.unique(named.clip(0), return_inverse=True)
        holders, whose = np.unique(batch.rows, return_inverse=True)
        maps = pose(world, batch._replace(rows=holders), joints(nodes), alpha).maps[whose, which]
        units = functions.cbrt(np.abs(linear.determinant(batch.rig.skeleton.rest[nodes])))
        maps[:, :3] /= np.where(units > 0, units, 1)[which, None, None]
        carriers[batch.among] = maps
    return table, rows, slots, carriers.reshape(-1, 12)


@kernel
def _seat(
    rows: Ints,
    slots: Ints,
    carriers: FloatRows,
    seated: Flags,
    offset: FloatRows,
    placed: FloatRows,
    carrier: FloatRows,
    poses: Poses,
) -> None:
    """pose = offset @ joint"""
    for i, row in enumerate(rows):
        slot = slots[i]
        own = vec.load(poses.position, row) + quat.load(poses.rotation, row) + vec.load(poses.scale, row)
        moved = False
        for k in range(10):
            moved |= own[k] != placed[slot, k]
        if moved or not seated[slot]:
            own = _offset_from(local_affine(poses, row), affine.load(carrier, slot)) if seated[slot] else own
            for k in range(10):
                offset[slot, k] = own[k]
        position, rotation, scale = _carried(offset[slot], affine.load(carriers, i))
        vec.store(poses.position, row, position)
        quat.store(poses.rotation, row, rotation)
        vec.store(poses.scale, row, scale)
        for k, value in enumerate(position + rotation + scale):
            placed[slot, k] = value
        affine.store(carrier, slot, affine.load(carriers, i))
        seated[slot] = True


@kernel
def _carry(slots: Ints, carriers: FloatRows, offset: FloatRows, out: FloatRows) -> None:
    for i, slot in enumerate(slots):
        position, rotation, scale = _carried(offset[slot], affine.load(carriers, i))
        for k, value in enumerate(position + rotation + scale):
            out[i, k] = value


def _carried(v: Array, joint: affine.Affine) -> tuple[vec.V3, quat.Q4, vec.V3]:
    own = affine.compose((v[0], v[1], v[2]), (v[3], v[4], v[5], v[6]), (v[7], v[8], v[9]))
    return affine.nearest_pose(affine.combine(own, joint))


def _offset_from(own: affine.Affine, joint: affine.Affine) -> Any:
    x, y, z = (
        affine.inverse_transform_vector(joint, own[0]),
        affine.inverse_transform_vector(joint, own[1]),
        affine.inverse_transform_vector(joint, own[2]),
    )
    position, rotation, scale = affine.nearest_pose((x, y, z, affine.inverse_transform_point(joint, own[3])))
    return position + rotation + scale
