"""Writing motion into Transforms: Rapier's, and that of kinematic bodies with a velocity."""

import numpy as np

from engine import World
from engine.kernels import (
    Q4,
    Array,
    FloatRows,
    Ints,
    Longs,
    Poses,
    affine,
    entities_by_row,
    kernel,
    poses_by_row,
    quat,
    rows_of,
    table_of,
    vec,
    world_affine,
)

from ..components import RigidBody
from ..records import DYNAMIC
from .edits import EditFinder
from .scene import RapierScene
from .states import mark_bodies_synced, synced_bodies

_POSITION = 4
"""Where the position starts among an isometry's floats, after the rotation."""


def advance_kinematic_bodies(world: World, edits: EditFinder, dt: float) -> None:
    """Move the kinematic bodies that have a velocity."""
    table = table_of(world, RigidBody)
    slots = np.flatnonzero(table.pools["kind"].where(table["kind"][: table.end], "kinematic"))
    if not len(slots):
        return
    rows = table.row_of[slots]
    order = entities_by_row(world)[rows].argsort()  # A parent's move matters to its child's.
    rows = rows[order]
    count = _advance(
        rows, slots[order], table["velocity"], table["angular_velocity"], dt, poses_by_row(world)
    )
    if count:
        edits.mark_families(world, rows[:count])


def shift(world: World, rows: Array, offsets: Array) -> None:
    """Move rows by offsets in world space."""
    _shift(rows.astype(np.int32), np.ascontiguousarray(offsets, float), poses_by_row(world))


class PoseReader:
    """Copies Rapier's results into the components.

    Rapier gives them one body at a time, so only the bodies that a step may have moved are read.
    """

    def __init__(self, scene: RapierScene, edits: EditFinder) -> None:
        self._scene = scene
        self._edits = edits
        self._bodies: list[int] = []
        """The dynamic bodies that were awake after the last step, or before it."""
        self._entities: Array = np.zeros(0, np.int64)
        self._awake = scene.bodies.awake()
        self._awake_before = self._awake
        self._body_revision = -1

    def read_back(self, world: World) -> None:
        """Call it after each step."""
        self._find_moved_bodies()
        if not self._bodies:
            return
        table = table_of(world, RigidBody)
        bodies = self._bodies
        rows = rows_of(world, self._entities)
        family = self._edits.mark_families(world, rows)
        if len(family) > len(rows):
            # A sleeping body stays where it is when its parent moves, so its local pose must change too.
            sleepers = np.setdiff1d(family[table.slot_of[family] != 0], rows)
            sleepers = sleepers[synced_bodies(table)["kind"][table.slot_of[sleepers]] == DYNAMIC]
            bodies = [*bodies, *entities_by_row(world)[sleepers].tolist()]
            rows = np.concatenate([rows, sleepers])

        slots = table.slots(rows)
        motions = self._scene.bodies.motions(bodies)
        table["velocity"][slots] = motions.velocities.reshape(len(rows), -1)[:, -3:]
        table["angular_velocity"][slots] = motions.spins.reshape(len(rows), -1)[:, -3:]
        poses = poses_by_row(world)
        depths = np.empty(len(rows), np.int64)
        _count_ancestors(rows, poses.parent, depths)
        parents_first = depths.argsort(kind="stable")
        _set_world_poses(
            parents_first, rows, motions.poses.reshape(len(rows), -1)[:, -7:].astype(float), poses
        )
        mark_bodies_synced(world, rows)

    def _find_moved_bodies(self) -> None:
        """One that has just fallen asleep has still moved. From step to step, they are often the same."""
        scene = self._scene
        awake = scene.bodies.awake()
        is_same = awake == self._awake == self._awake_before and self._body_revision == scene.body_revision
        if not is_same:
            candidates = scene.bodies.entities & {*awake, *self._awake}
            self._bodies = list(filter(scene.bodies.is_dynamic, candidates))
            self._entities = np.array(self._bodies, np.int64)
        self._awake_before = self._awake
        self._awake = awake
        self._body_revision = scene.body_revision


def _as_unit(rotation: Q4) -> Q4:
    """Normalise a rotation only if it has drifted, as assigning it to a Transform does."""
    return rotation if abs(quat.dot(rotation, rotation) - 1) < 1e-12 else quat.normalize(rotation)


@kernel
def _count_ancestors(rows: Ints, parent: Ints, depths: Longs) -> None:
    for i, row in enumerate(rows):
        depths[i] = 0
        ancestor = parent[row]
        while ancestor:
            depths[i] += 1
            ancestor = parent[ancestor]


@kernel
def _set_world_poses(order: Longs, rows: Ints, isometries: FloatRows, poses: Poses) -> None:
    """Give each row the local pose that puts it at an isometry, which is a rotation and then a position."""
    for i in order:
        row = rows[i]
        rotation = quat.load(isometries, i)
        position = isometries[i, _POSITION], isometries[i, _POSITION + 1], isometries[i, _POSITION + 2]
        parent = poses.parent[row]
        y_sign = np.sign(poses.scale[row, 1])
        z_sign = np.sign(poses.scale[row, 2])
        if parent or y_sign <= 0 or z_sign <= 0:
            parent_matrix = world_affine(poses, parent)
            rotation = _as_unit(rotation)
            position = affine.inverse_transform_point(parent_matrix, position)
            if parent:
                forward = affine.inverse_transform_vector(parent_matrix, quat.rotate(vec.FORWARD, rotation))
                up = affine.inverse_transform_vector(parent_matrix, quat.rotate(vec.Y, rotation))
                rotation = _as_unit(quat.facing(forward, up, _as_unit(quat.load(poses.rotation, row))))
            # Rapier was given a negative Y or Z scale as a half turn, which this takes out again.
            half_turn = quat.facing((0.0, 0.0, -z_sign), (0.0, y_sign, 0.0), quat.IDENTITY)
            rotation = _as_unit(quat.combine(half_turn, rotation))
        vec.store(poses.position, row, position)
        quat.store(poses.rotation, row, rotation)


@kernel
def _shift(rows: Ints, offsets: FloatRows, poses: Poses) -> None:
    for i, row in enumerate(rows):
        parent_matrix = world_affine(poses, poses.parent[row])
        offset = affine.inverse_transform_vector(parent_matrix, vec.load(offsets, i))
        vec.store(poses.position, row, vec.add(vec.load(poses.position, row), offset))


@kernel
def _advance(
    rows: Ints, slots: Longs, velocities: FloatRows, spins: FloatRows, dt: float, poses: Poses
) -> int:
    """Move and turn each row. Those that do move are gathered at the start of `rows`, and counted."""
    count = 0
    for i, slot in enumerate(slots):
        row = rows[i]
        step = vec.scale(vec.load(velocities, slot), dt)
        spin = vec.load(spins, slot)
        if not row or (step == vec.ZERO and spin == vec.ZERO):
            continue
        rows[count] = row
        count += 1
        parent_matrix = world_affine(poses, poses.parent[row])
        local_step = affine.inverse_transform_vector(parent_matrix, step)
        vec.store(poses.position, row, vec.add(vec.load(poses.position, row), local_step))
        if spin != vec.ZERO:
            axis = vec.normalize(affine.inverse_transform_vector(parent_matrix, vec.normalize(spin)))
            angle = vec.length(spin) * dt
            if affine.determinant(parent_matrix) < 0:  # A mirror reverses the turn.
                angle = -angle
            rotation = _as_unit(quat.load(poses.rotation, row))
            quat.store(poses.rotation, row, _as_unit(quat.combine(rotation, quat.axis_angle(axis, angle))))
    return count
