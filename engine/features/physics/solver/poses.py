"""Writing motion into Transforms: Rapier's, and that of kinematic bodies with a velocity."""

from operator import attrgetter

import numpy as np
import rapier3d as rp

from engine.compiler.runtime import kernel
from engine.compiler.runtime.arrays import Flags, FloatRows, Ints, Longs
from engine.ecs.base_world import column_table
from engine.ecs.hierarchy.ancestors import Poses, poses_of, world_affine
from engine.ecs.hierarchy.propagation import stirred_rows
from engine.ecs.hierarchy.transform import Transform
from engine.ecs.tables import rows_of
from engine.ecs.world import World
from engine.features.physics.components import RigidBody
from engine.features.physics.solver.changes import DYNAMIC, changed_bodies, kinds_of
from engine.features.physics.solver.rapier_sync import RapierSync
from engine.maths import affine, quat, vec
from engine.maths.quat import Q4
from engine.maths.vec import Array

_HEADER = 2
"""Rapier's `to_bytes` gives so many words, then the float32s. That is the quickest way to read a body."""


def coast(world: World, dt: float) -> None:
    """Move the kinematic bodies that have a velocity."""
    table, t = column_table(world, RigidBody), column_table(world, Transform)
    slots = np.flatnonzero(table.pools["kind"].where(table["kind"][: table.end], "kinematic"))
    if len(slots):
        slots = slots[t.owner.rows.ids[table.row_of[slots]].argsort()]
        _coast(
            slots, table.row_of, table["velocity"], table["angular_velocity"], dt, poses_of(t), t["stirred"]
        )


def shift(world: World, rows: Array, offsets: Array) -> None:
    """Move rows in world space."""
    t = column_table(world, Transform)
    _shift(rows.astype(np.int32), np.ascontiguousarray(offsets, float), poses_of(t), t["stirred"])


class Awake:
    """The dynamic bodies that a step may have moved. From one step to the next, they are often the same."""

    def __init__(self, mirror: RapierSync) -> None:
        self._mirror, self._revision = mirror, -1
        self._after = self._before = self._active()
        self.bodies: list[rp.RigidBody] = []
        self.entities: Array = np.zeros(0, np.int64)

    def renew(self) -> None:
        """After a step. One that has just fallen asleep has still moved."""
        now, mirror = self._active(), self._mirror
        if not (now == self._after == self._before and self._revision == mirror.revision):
            views = map(mirror.views.get, {*now, *self._after})
            self.bodies = [body for body in views if body and body.is_dynamic]
            self.entities = np.fromiter(map(attrgetter("user_data"), self.bodies), np.int64, len(self.bodies))
        self._before, self._after, self._revision = self._after, now, mirror.revision

    def _active(self) -> list[int]:
        return [*map(attrgetter("index"), self._mirror.space.active_bodies())]


def read_back(world: World, mirror: RapierSync, awake: Awake) -> None:
    """Rapier gives poses one body at a time, so only those that are awake are read."""
    table, t = column_table(world, RigidBody), column_table(world, Transform)
    awake.renew()
    if not awake.bodies:
        return
    bodies, rows = awake.bodies, rows_of(world, awake.entities)
    t["stirred"][rows] = True
    below = stirred_rows(world)
    if len(below) > len(rows):  # a body stays put when its parent is a body that moves, even asleep
        below = np.setdiff1d(below[table.slot_of[below] != 0], rows)
        below = below[kinds_of(table, below) == DYNAMIC]
        bodies = [*bodies, *map(mirror.body, t.owner.rows.ids[below].tolist())]
        rows = np.concatenate([rows, below])
    places, slots = _floats(bodies, "position", rp.Isometry3), table.slots(rows)
    table["velocity"][slots] = _floats(bodies, "linvel", rp.Vec3)
    table["angular_velocity"][slots] = _floats(bodies, "angvel", rp.Vec3)
    poses, depths = poses_of(t), np.empty(len(rows), np.int64)
    _depths(rows, poses.parent, depths)
    _place(depths.argsort(kind="stable"), rows, places, poses)
    changed_bodies(world, rows, accept=True)


def _floats(bodies: list[rp.RigidBody], name: str, cls: type[rp.Isometry3 | rp.Vec3]) -> Array:
    data = b"".join(map(cls.to_bytes, map(attrgetter(name), bodies)))
    return np.frombuffer(data, "<f4").reshape(len(bodies), -1)[:, _HEADER:].astype(float)


def _tidy(q: Q4) -> Q4:
    """As assigning a rotation does."""
    return q if abs(quat.dot(q, q) - 1) < 1e-12 else quat.normalize(q)


@kernel
def _depths(rows: Ints, parent: Ints, out: Longs) -> None:
    for i, row in enumerate(rows):
        out[i], above = 0, parent[row]
        while above:
            out[i], above = out[i] + 1, parent[above]


@kernel
def _place(order: Longs, rows: Ints, places: FloatRows, poses: Poses) -> None:
    """Give each row the local pose that puts it at a rotation and a position in the world."""
    for i in order:
        row, turn, position = rows[i], quat.load(places, i), (places[i, 4], places[i, 5], places[i, 6])
        up, back = np.sign(poses.scale[row, 1]), np.sign(poses.scale[row, 2])
        if poses.parent[row] or up <= 0 or back <= 0:
            above, turn = world_affine(poses, poses.parent[row]), _tidy(turn)
            position = affine.inverse_transform_point(above, position)
            if poses.parent[row]:
                forward = affine.inverse_transform_vector(above, quat.rotate(vec.FORWARD, turn))
                top = affine.inverse_transform_vector(above, quat.rotate(vec.Y, turn))
                turn = _tidy(quat.facing(forward, top, _tidy(quat.load(poses.rotation, row))))
            # A negative Y or Z scale is a half turn to Rapier.
            turn = _tidy(quat.combine(quat.facing((0.0, 0.0, -back), (0.0, up, 0.0), quat.IDENTITY), turn))
        vec.store(poses.position, row, position)
        quat.store(poses.rotation, row, turn)


@kernel
def _shift(rows: Ints, offsets: FloatRows, poses: Poses, stirred: Flags) -> None:
    for i, row in enumerate(rows):
        offset = affine.inverse_transform_vector(world_affine(poses, poses.parent[row]), vec.load(offsets, i))
        vec.store(poses.position, row, vec.add(vec.load(poses.position, row), offset))
        stirred[row] = True


@kernel
def _coast(
    slots: Longs, row_of: Ints, velocity: FloatRows, spins: FloatRows, dt: float, poses: Poses, stirred: Flags
) -> None:
    for slot in slots:
        row, step, spin = row_of[slot], vec.scale(vec.load(velocity, slot), dt), vec.load(spins, slot)
        if row and (step != vec.ZERO or spin != vec.ZERO):
            above, stirred[row] = world_affine(poses, poses.parent[row]), True
            vec.store(
                poses.position,
                row,
                vec.add(vec.load(poses.position, row), affine.inverse_transform_vector(above, step)),
            )
            if spin != vec.ZERO:
                angle = vec.length(spin) * (-dt if affine.determinant(above) < 0 else dt)
                turn = quat.axis_angle(
                    vec.normalize(affine.inverse_transform_vector(above, vec.normalize(spin))), angle
                )
                quat.store(
                    poses.rotation, row, _tidy(quat.combine(_tidy(quat.load(poses.rotation, row)), turn))
                )
