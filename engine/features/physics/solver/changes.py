"""Finding which bodies and colliders were edited, at a cost that follows the edits.

Rows that may have changed are flagged as stirred. Each of those is described by a few numbers, which are
compared with those that Rapier last heard.
"""

import math
from typing import NamedTuple

import numpy as np

from engine.compiler.runtime import kernel, with_width
from engine.compiler.runtime.arrays import Flags, FloatRows, Floats, Ints, Longs
from engine.ecs.base_world import column_table, internals
from engine.ecs.hierarchy.ancestors import Poses, local_affine, poses_of, teleport_count, world_affine
from engine.ecs.hierarchy.transform import Transform
from engine.ecs.storage.column_table import ColumnTable
from engine.ecs.world import World
from engine.features.physics.components import Character, Collider, RigidBody
from engine.graphics.components.mesh import Mesh
from engine.maths import affine, quat, vec
from engine.maths.affine import Affine
from engine.maths.quat import Q4
from engine.maths.vec import V3, Array

POSE = slice(0, 7)
BODY_WIDTH, VELOCITIES, JUMPS, KIND, SETTINGS = 23, slice(7, 13), 13, 14, slice(14, 23)
COLLIDER_WIDTH, SCALE, SHEAR, OWNER, FORM = 27, slice(7, 10), slice(10, 13), 13, slice(7, 24)
KINDS = ("dynamic", "kinematic", "fixed")
DYNAMIC, KINEMATIC = 1, 2
"""At KIND: 1 more than the place in KINDS, so that 0 is a body that Rapier has never heard of."""
_BLOCK = 32
"""Words that are compared at a time. A table's `end` is a multiple of 256."""


class _BodyColumns(NamedTuple):
    velocity: FloatRows
    angular_velocity: FloatRows
    kind: Ints
    mass: Floats
    friction: Floats
    bounce: Floats
    gravity_scale: Floats
    drag: Floats
    angular_drag: Floats
    no_move: Ints
    no_turn: Ints


class _ColliderColumns(NamedTuple):
    size: FloatRows
    center: FloatRows
    shape: Ints
    model: Ints
    sensor: Flags
    layer: Longs
    ignores: Ints


_WATCHED = (RigidBody, _BodyColumns._fields), (Collider, _ColliderColumns._fields), (Mesh, ("model",))
_FEW = 64
"""So many are described sooner than their columns are compared."""


class _Kept(NamedTuple):
    """The slots of a column up to `end`, seen as words, and what those were when last compared."""

    column: Array
    end: int
    words: Array
    copy: Array
    width: int


class Watch:
    """Copies of the columns that matter, since users edit those through raw views."""

    def __init__(self) -> None:
        self._copies: dict[tuple[type, str], _Kept] = {}
        self._packings: dict[type, int] = {}

    def stir_edited(self, world: World) -> None:
        stirred = column_table(world, Transform)["stirred"]
        is_small = column_table(world, Collider).count <= _FEW
        for cls, names in _WATCHED[: 2 if is_small else 3]:
            table = column_table(world, cls)
            if cls is not Mesh and table.count <= _FEW:
                self._packings[cls], stirred[table.row_of[: table.end]] = -1, True
                continue
            if self._packings.get(cls) != table.packings:  # the copies are old, or of other entities
                self._packings[cls], stirred[table.row_of[: table.end]] = table.packings, True
            for name in names if table.count else ():
                self._compare((cls, name), table[name], table.end, table.row_of, stirred)
        if not is_small:
            poses = column_table(world, Transform)
            self._compare((Mesh, ""), table.slot_of, poses.end, poses.row_of, stirred)
        stirred[0] = False

    def _compare(self, key: tuple[type, str], column: Array, end: int, row_of: Array, stirred: Array) -> None:
        kept = self._copies.get(key)
        if kept is None or kept.column is not column or kept.end != end:
            words = column[:end].reshape(-1).view(np.int64)
            if kept and len(kept.words) == len(words):
                copy = kept.copy
            else:
                copy = np.zeros(len(words), np.int64)
                stirred[row_of[:end]] = True
            kept = self._copies[key] = _Kept(column, end, words, copy, column.strides[0])
        _stir_different(kept.words, kept.copy, kept.width, row_of, stirred)


@kernel
def _stir_different(now: Longs, copy: Longs, width: int, row_of: Ints, stirred: Flags) -> None:
    """Flag the rows of the slots, each `width` bytes, that differ from the copy. Then it is a true copy."""
    for start in range(0, len(now) - _BLOCK + 1, _BLOCK):
        bits = 0
        for k in range(_BLOCK):
            bits |= now[start + k] ^ copy[start + k]
        for word in range(start, start + _BLOCK if bits else start):
            if now[word] != copy[word]:
                copy[word] = now[word]
                for slot in range(word * 8 // width, (word * 8 + 7) // width + 1):
                    stirred[row_of[slot]] = True


def changed_bodies(world: World, rows: Array, *, accept: bool = False) -> tuple[Array, Array]:
    """Those of the rows whose RigidBody is not as it is "known", and what each is now.

    That is its world pose, velocities, teleports and settings. With `accept`, it just becomes known.
    """
    table, t = column_table(world, RigidBody), column_table(world, Transform)
    rows = rows[table.slot_of[rows] != 0]
    out = np.empty((1 if accept else len(rows), BODY_WIDTH))
    if not len(rows):
        return rows, out
    kinds = np.array([1 + KINDS.index(kind) for kind in table.pools["kind"].values])
    columns = _BodyColumns(*map(table.__getitem__, _BodyColumns._fields))
    slots = table.slot_of, column_table(world, Character).slot_of
    count = _describe_bodies(
        rows, slots, poses_of(t), t["_jumps"], columns, kinds, table["known"], accept, out
    )
    return rows[:count], out[:count]


def changed_colliders(world: World, rows: Array, *, accept: bool = False) -> tuple[Array, Array]:
    """As `changed_bodies`: pose on its body or in the world, scale, shear, body, shape, then its rules."""
    table, meshes = column_table(world, Collider), column_table(world, Mesh)
    rows = rows[table.slot_of[rows] != 0]
    out = np.empty((1 if accept else len(rows), COLLIDER_WIDTH))
    if not len(rows):
        return rows, out
    poses, ids = poses_of(column_table(world, Transform)), internals(world).store.rows.ids
    columns = _ColliderColumns(*map(table.__getitem__, _ColliderColumns._fields))
    slots = table.slot_of, column_table(world, RigidBody).slot_of, meshes.slot_of
    count = _describe_colliders(
        rows, slots, poses, ids, columns, meshes["model"], table["known"], accept, out
    )
    return rows[:count], out[:count]


def owners_of(world: World, rows: Array) -> Array:
    """The row of the nearest RigidBody on or above each row, or 0."""
    has_body, parent = column_table(world, RigidBody).slot_of, internals(world).store.rows.tree.parent
    while (loose := (rows != 0) & (has_body[rows] == 0)).any():
        rows = np.where(loose, parent[rows], rows)
    return rows


def kinds_of(table: ColumnTable, rows: Array) -> Array:
    kinds: Array = table["known"][table.slot_of[rows], KIND]
    return kinds


def stretch(scale: V3, shear: V3) -> Affine:
    """The map that leans X toward Y and Z, and Y toward Z, by the sines in `shear`, after scaling."""
    a, b, c = shear
    x, y = (math.sqrt(max(1.0 - a * a - b * b, 0.0)), a, b), (0.0, math.sqrt(max(1.0 - c * c, 0.0)), c)
    return vec.scale(x, scale[0]), vec.scale(y, scale[1]), (0.0, 0.0, scale[2]), vec.ZERO


def _split(m: Affine) -> tuple[Q4, V3, V3]:
    """Rotation, scale and shear. A mirror goes into X. They are rounded, so that turning changes neither."""
    turn = quat.facing(vec.scale(m[2], -1.0), m[1], quat.IDENTITY)
    x, y, z = vec.length(m[0]), vec.length(m[1]), vec.length(m[2])
    x = -x if affine.determinant(m) < 0 else x
    scale, shear = (float(np.float32(x)), float(np.float32(y)), float(np.float32(z))), vec.ZERO
    if (
        abs(vec.dot(m[0], m[1]) * z) + abs(vec.dot(m[0], m[2]) * y) + abs(vec.dot(m[1], m[2]) * x)
        > abs(1e-4 * x * y * z)
        > 0
    ):
        up, back = quat.rotate(vec.Y, turn), quat.rotate(vec.Z, turn)
        a, b, c = vec.dot(m[0], up) / x, vec.dot(m[0], back) / x, vec.dot(m[1], back) / y
        shear = np.rint(a * 1024) / 1024, np.rint(b * 1024) / 1024, np.rint(c * 1024) / 1024
    return turn, scale, shear


def _keep(out: Array, count: int, known: Array, slot: int, accept: bool) -> bool:
    """Whether `out[count]` is to be reported."""
    differs = False
    for k in range(out.shape[1]):
        differs |= out[count, k] != known[slot, k]
        if accept:
            known[slot, k] = out[count, k]
    return differs and not accept


@kernel
def _describe_bodies(
    rows: Ints,
    slots: tuple[Ints, Ints],
    poses: Poses,
    jumps: Longs,
    own: _BodyColumns,
    kinds: Longs,
    known: FloatRows,
    accept: bool,
    out: FloatRows,
) -> int:
    out, known, n = with_width(out, 23), with_width(known, 23), 0
    for row in rows:
        m, s = world_affine(poses, row) if poses.parent[row] else local_affine(poses, row), slots[0][row]
        vec.store(out, n, m[3])
        out[n, 3], out[n, 4], out[n, 5], out[n, 6] = quat.facing(vec.scale(m[2], -1.0), m[1], quat.IDENTITY)
        out[n, 7], out[n, 8], out[n, 9] = vec.load(own.velocity, s)
        out[n, 10], out[n, 11], out[n, 12] = vec.load(own.angular_velocity, s)
        out[n, JUMPS] = teleport_count(poses.parent, jumps, row)
        out[n, KIND] = KINEMATIC if slots[1][row] else kinds[own.kind[s]]
        out[n, 15], out[n, 16], out[n, 17] = own.mass[s], own.friction[s], own.bounce[s]
        out[n, 18], out[n, 19], out[n, 20] = own.gravity_scale[s], own.drag[s], own.angular_drag[s]
        out[n, 21], out[n, 22] = own.no_move[s], own.no_turn[s]
        if _keep(out, n, known, s, accept):
            rows[n] = row
            n += 1
    return n


@kernel
def _describe_colliders(
    rows: Ints,
    slots: tuple[Ints, Ints, Ints],
    poses: Poses,
    ids: Longs,
    own: _ColliderColumns,
    models: Ints,
    known: FloatRows,
    accept: bool,
    out: FloatRows,
) -> int:
    out, known, n = with_width(out, 27), with_width(known, 27), 0
    for row in rows:
        m, owner, s, mesh = affine.IDENTITY, row, slots[0][row], slots[2][row]
        while owner and not slots[1][owner]:
            m = affine.combine(m, local_affine(poses, owner))
            owner = poses.parent[owner]
        scale = vec.load(poses.scale, row)
        if owner == row and not poses.parent[row] and min(scale) > 0:  # the usual case, which needs no matrix
            turn, shear = quat.IDENTITY, vec.ZERO
            scale = (
                float(np.float32(scale[0])),
                float(np.float32(scale[1])),
                float(np.float32(scale[2])),
            )
        else:
            _, scale, shear = _split(world_affine(poses, owner))
            m = affine.combine(m, stretch(scale, shear))
            turn, scale, shear = _split(m)
        vec.store(out, n, m[3])
        out[n, 3], out[n, 4], out[n, 5], out[n, 6] = turn
        out[n, 7], out[n, 8], out[n, 9] = scale
        out[n, 10], out[n, 11], out[n, 12] = shear
        out[n, OWNER] = ids[owner]
        out[n, 14], out[n, 15], out[n, 16] = vec.load(own.size, s)
        out[n, 17], out[n, 18], out[n, 19] = vec.load(own.center, s)
        out[n, 20], out[n, 21], out[n, 22], out[n, 23] = (
            1 + own.shape[s],
            own.model[s],
            models[mesh],
            mesh != 0,
        )
        out[n, 24], out[n, 25], out[n, 26] = own.sensor[s], own.layer[s], own.ignores[s]
        if _keep(out, n, known, s, accept):
            rows[n] = row
            n += 1
    return n
