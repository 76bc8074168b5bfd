"""Writing motion into Transforms: Rapier's, and that of kinematic bodies with a velocity."""

from weakref import ref

import numpy as np

from engine import World
from engine.kernels import (
    Q4,
    V3,
    Array,
    FloatRows,
    Ints,
    Longs,
    Poses,
    affine,
    kernel,
    poses_by_row,
    quat,
    rows_of,
    vec,
    with_descendants,
    world_affine,
)

from ..records import DYNAMIC, KINEMATIC, LongRows
from .adapter import Motions
from .columns import BodyColumns, PhysicsColumns, declared_kind
from .edits import EditFinder
from .scene import RapierScene
from .states import body_row_of, mark_body_synced


def advance_kinematic_bodies(world: World, columns: PhysicsColumns, edits: EditFinder, dt: float) -> None:
    """Move the kinematic bodies that have a velocity."""
    bodies = columns.bodies
    if bodies.kinematic_index < 0:
        return
    if count := _list_moving_kinematic(bodies, columns.listed):
        entities, slots = columns.listed[:count].T
        rows = bodies.arrays.row_of[slots[entities.argsort()]]  # A parent's move matters to its child's.
        _advance(rows, bodies, dt)
        edits.mark_families(world, rows)


def shift(world: World, rows: Array, offsets: Array) -> None:
    """Move rows by offsets in world space."""
    _shift(rows.astype(np.int32), np.ascontiguousarray(offsets, float), poses_by_row(world))


def shift_row(poses: Poses, row: int, offset: V3) -> None:
    """The same for one row, in a kernel."""
    local_offset = affine.inverse_transform_vector(world_affine(poses, poses.parent[row]), offset)
    vec.store(poses.position, row, vec.add(vec.load(poses.position, row), local_offset))


class PoseReader:
    """Copies Rapier's results into the components.

    Rapier gives them one body at a time, so only the bodies that a step may have moved are read.
    """

    def __init__(self, scene: RapierScene, edits: EditFinder) -> None:
        self._scene = scene
        self._edits = edits
        self._moved: list[int] = []
        """The dynamic bodies that were awake after the last step, or before it."""
        self._moved_array: Array = np.zeros(0, np.int64)
        self._moved_rows: Array = np.zeros(0, np.int32)
        self._rows_found_for: ref[PhysicsColumns] | None = None
        """No row is renumbered while those columns last. The reference is weak, so as not to hold arrays."""
        self._awake = scene.bodies.awake()
        self._awake_before = self._awake
        self._body_revision = -1

    def read_back(self, world: World, columns: PhysicsColumns) -> None:
        """Call it after each step."""
        self._find_moved_bodies()
        moved = self._moved
        if not moved:
            return
        if not self._rows_found_for or self._rows_found_for() is not columns:
            self._moved_rows = rows_of(world, self._moved_array)
            self._rows_found_for = ref(columns)
        bodies = columns.bodies
        rows = self._moved_rows
        self._edits.mark_families(world, rows)
        if _is_any_nested(bodies):
            rows = _with_nested_bodies(world, bodies, rows)
            moved = bodies.entities[rows].tolist()
        _store_motions(rows, self._scene.bodies.motions(moved), bodies)

    def _find_moved_bodies(self) -> None:
        """One that has just fallen asleep has still moved. From step to step, they are often the same."""
        scene = self._scene
        awake = scene.bodies.awake()
        if scene.bodies.were_drowsy:  # One may have woken and fallen asleep within the step.
            self._awake = self._awake + scene.bodies.were_drowsy
        is_same = awake == self._awake == self._awake_before and self._body_revision == scene.body_revision
        if not is_same:
            candidates = scene.bodies.entities & {*awake, *self._awake}
            self._moved = list(filter(scene.bodies.is_dynamic, candidates))
            self._moved_array = np.array(self._moved, np.int64)
            self._rows_found_for = None
        self._awake_before = self._awake
        self._awake = awake
        self._body_revision = scene.body_revision


def _with_nested_bodies(world: World, bodies: BodyColumns, rows: Array) -> Array:
    """These rows and the dynamic bodies below them, parents first.

    A sleeping body stays where it is when its parent moves, so its local pose must change too.
    """
    family = with_descendants(world, rows)
    slots = bodies.slot_of[family]
    rows = family[(slots != 0) & (bodies.arrays.synced["kind"][slots] == DYNAMIC)]
    depths = np.empty(len(rows), np.int64)
    _count_ancestors(rows, bodies.poses.parent, depths)
    parents_first: Array = rows[depths.argsort(kind="stable")]
    return parents_first


@kernel
def _is_any_nested(bodies: BodyColumns) -> bool:
    """Whether any dynamic body is below another body."""
    for slot in range(bodies.end):
        parent = bodies.poses.parent[bodies.arrays.row_of[slot]]
        if parent and bodies.arrays.synced[slot].kind == DYNAMIC and body_row_of(bodies, parent):
            return True
    return False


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
def _store_motions(rows: Ints, motions: Motions, bodies: BodyColumns) -> None:
    """Give each row its velocities and its pose, and take those to be what Rapier has."""
    fields = bodies.arrays.fields
    for i, row in enumerate(rows):
        pose = motions.poses[i]
        slot = bodies.slot_of[row]
        vec.store(fields.velocity, slot, vec.of(motions.velocities[i].vector))
        vec.store(fields.angular_velocity, slot, vec.of(motions.spins[i].vector))
        x, y, z, w = pose.rotation
        _set_world_pose(bodies.poses, row, vec.of(pose.position), (x, y, z, w))
        mark_body_synced(bodies, row)


def _set_world_pose(poses: Poses, row: int, position: V3, rotation: Q4) -> None:
    """Give a row the local pose that puts it there."""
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
        shift_row(poses, row, vec.load(offsets, i))


@kernel
def _list_moving_kinematic(bodies: BodyColumns, listed: LongRows) -> int:
    """List the entity and the slot of each, and return how many there are."""
    fields = bodies.arrays.fields
    count = 0
    for slot in range(bodies.end):
        row = bodies.arrays.row_of[slot]
        if not row or declared_kind(bodies, slot) != KINEMATIC:
            continue
        if vec.load(fields.velocity, slot) != vec.ZERO or vec.load(fields.angular_velocity, slot) != vec.ZERO:
            listed[count, 0] = bodies.entities[row]
            listed[count, 1] = slot
            count += 1
    return count


@kernel
def _advance(rows: Ints, bodies: BodyColumns, dt: float) -> None:
    poses = bodies.poses
    fields = bodies.arrays.fields
    for row in rows:
        slot = bodies.slot_of[row]
        shift_row(poses, row, vec.scale(vec.load(fields.velocity, slot), dt))
        spin = vec.load(fields.angular_velocity, slot)
        if spin != vec.ZERO:
            parent_matrix = world_affine(poses, poses.parent[row])
            axis = vec.normalize(affine.inverse_transform_vector(parent_matrix, vec.normalize(spin)))
            angle = vec.length(spin) * dt
            if affine.determinant(parent_matrix) < 0:  # A mirror reverses the turn.
                angle = -angle
            rotation = _as_unit(quat.load(poses.rotation, row))
            quat.store(poses.rotation, row, _as_unit(quat.combine(rotation, quat.axis_angle(axis, angle))))
