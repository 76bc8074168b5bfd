"""Finding which bodies and colliders were edited, without per-entity Python.

Each row is described by a few numbers, which are compared with those that Rapier last heard.
"""

import numpy as np

from engine.core.world import column_table, internals
from engine.maths import affine, quat, vec
from engine.maths.affine import Affine
from engine.maths.arrays import FloatRows, Ints, Longs
from engine.maths.jit import inline, kernel_for
from engine.maths.quat import Q4
from engine.maths.vec import V3, Array
from engine.physics.components import Character, Collider, RigidBody
from engine.transform.chain import Poses, jumps_of, local_map, poses_of, world_map
from engine.transform.transform import Transform
from engine.transform.world import World
from engine.visuals.mesh import Mesh

POSE = slice(0, 7)
VELOCITIES, JUMPS, SETTINGS = slice(7, 13), 13, slice(14, 22)
SCALE, OWNER, FORM = slice(7, 10), 10, slice(7, 21)
KINDS = ("dynamic", "kinematic", "fixed")


def describe_bodies(world: World, rows: Array) -> Array:
    """World pose, velocities, teleports, then settings, which start with 1 + the place in KINDS."""
    table, t = column_table(world, RigidBody), column_table(world, Transform)
    out, slots = np.empty((len(rows), 22)), table.slots(rows)
    _body_poses(rows, poses_of(t), t["_jumps"], out)
    out[:, 7:10], out[:, 10:13] = table["velocity"][slots], table["angular_velocity"][slots]
    out[:, 14] = np.array([1 + KINDS.index(kind) for kind in table.pools["kind"].values])[
        table["kind"][slots]
    ]
    names = "mass", "friction", "bounce", "gravity_scale", "drag", "angular_drag", "lock_rotation"
    for column, name in enumerate(names, 15):
        out[:, column] = table[name][slots]
    out[column_table(world, Character).slots_of(rows) != 0, 14] = 1 + KINDS.index("kinematic")
    return out


def describe_colliders(world: World, rows: Array) -> Array:
    """Pose on its body or in the world, scale, its body's id, what makes its shape, then its rules."""
    table, meshes = column_table(world, Collider), column_table(world, Mesh)
    out, slots, mesh = np.empty((len(rows), 24)), table.slots(rows), meshes.slots_of(rows)
    poses, ids = poses_of(column_table(world, Transform)), internals(world).store.rows.ids
    _collider_poses(rows, poses, column_table(world, RigidBody).slot_of, ids, out)
    out[:, 11:14], out[:, 14:17] = table["size"][slots], table["center"][slots]
    out[:, 17], out[:, 18] = 1 + table["shape"][slots], table["model"][slots]
    out[:, 19], out[:, 20] = meshes["model"][mesh], mesh != 0
    out[:, 21], out[:, 22], out[:, 23] = (
        table["sensor"][slots],
        table["layer"][slots],
        table["ignores"][slots],
    )
    return out


@inline
def _split(m: Affine) -> tuple[Q4, V3]:
    """Rotation and scale. A mirror goes into X; shear is dropped."""
    turn = quat.looking(vec.mul(m[2], -1.0), m[1], quat.IDENTITY)
    handed = -1.0 if affine.determinant(m) < 0 else 1.0
    return turn, (handed * vec.length(m[0]), vec.length(m[1]), vec.length(m[2]))


@inline
def _put_pose(out: Array, i: int, position: V3, turn: Q4) -> None:
    vec.store(out, i, position)
    out[i, 3], out[i, 4], out[i, 5], out[i, 6] = turn


@kernel_for("Collider", "RigidBody", "Character")
def _body_poses(rows: Ints, poses: Poses, jumps: Longs, out: FloatRows) -> None:
    for i, row in enumerate(rows):
        m = world_map(poses, row)
        _put_pose(out, i, m[3], _split(m)[0])
        out[i, JUMPS] = jumps_of(poses.parent, jumps, row)


@kernel_for("Collider", "RigidBody", "Character")
def _collider_poses(rows: Ints, poses: Poses, has_body: Ints, ids: Longs, out: FloatRows) -> None:
    """Scales are rounded to float32, so that the rounding errors of a turning body are no change."""
    for i, row in enumerate(rows):
        m, owner = affine.IDENTITY, row
        while owner and not has_body[owner]:
            m = affine.then(m, local_map(poses, owner))
            owner = poses.parent[owner]
        x, y, z = _split(world_map(poses, owner))[1]
        size = (np.float64(np.float32(x)), np.float64(np.float32(y)), np.float64(np.float32(z)))
        m = affine.then(m, affine.compose(vec.ZERO, quat.IDENTITY, size))
        turn, scale = _split(m)
        _put_pose(out, i, m[3], turn)
        for k in range(3):
            out[i, 7 + k] = np.float32(scale[k])
        out[i, OWNER] = ids[owner]
