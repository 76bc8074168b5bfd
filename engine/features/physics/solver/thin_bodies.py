"""Putting back a thin body that has gone through scenery made of triangles, as a tumbling tile may."""

import numpy as np

from engine import World
from engine.kernels import V3, Array, FloatRows, Ints, Longs, kernel, linear, table_of, vec

from ..components import RigidBody
from ..records import DYNAMIC, BodyStates
from .adapter import RayHit
from .columns import BodyMotions, PhysicsColumns
from .poses import shift
from .scene import RapierScene

_THIN = 3.0
"""A body is thin if its reach is more than this many times its half thickness."""
_LEAST_STEP = 0.25
"""One that moves by less than this share of its half thickness is held by its contacts."""


def dynamic_body_positions(columns: PhysicsColumns) -> tuple[Array, Array]:
    """The slots of the dynamic bodies, and a copy of their last synced positions."""
    table = columns.body_table
    slots = np.empty(table.count, np.int64)
    positions = np.empty((table.count, 3))
    count = _list_dynamic(columns.motions.states, table.row_of, table.end, slots, positions)
    return slots[:count], positions[:count]


@kernel
def _list_dynamic(states: BodyStates, row_of: Ints, end: int, slots: Longs, positions: FloatRows) -> int:
    count = 0
    for slot in range(end):
        if row_of[slot] and states[slot].kind == DYNAMIC:
            slots[count] = slot
            vec.store(positions, count, vec.of(states[slot].position))
            count += 1
    return count


def put_back(world: World, slot: int, offset: Array, normal: Array) -> None:
    """Move a body back through a surface by `offset`, and take away its speed into that surface."""
    table = table_of(world, RigidBody)
    shift(world, table.row_of[[slot]], offset[None])
    velocity = table["velocity"][slot]
    velocity -= normal * min(linear.matmul(velocity, normal), 0)


def catch_at_meshes(
    world: World, columns: PhysicsColumns, scene: RapierScene, slots: Array, starts: Array
) -> None:
    """Put back those of these dynamic bodies that crossed a mesh. `starts` are from before the step."""
    motions = columns.motions
    indices = np.empty(len(slots), np.int64)
    count = _list_thin_and_fast(slots, starts, motions, indices)
    for i in indices[:count].tolist():
        slot = slots[i]
        step = motions.states["position"][slot] - starts[i]
        body = columns.bodies.entities.item(columns.body_table.row_of[slot])
        hit = _mesh_crossing(scene, body, vec.of(step))
        if hit is None:
            continue
        normal = np.array(hit.normal)
        normal *= -np.sign(linear.matmul(normal, step))  # It now faces the side that the body came from.
        overshoot = step * (1 - hit.distance)
        put_back(world, slot, normal * motions.half_thickness[slot] - overshoot, normal)


@kernel
def _list_thin_and_fast(slots: Longs, starts: FloatRows, motions: BodyMotions, indices: Longs) -> int:
    """List their indices in `slots`, and return how many there are."""
    count = 0
    for i, slot in enumerate(slots):
        half_thickness = motions.half_thickness[slot]
        x, y, z = vec.sub(vec.of(motions.states[slot].position), vec.load(starts, i))
        is_thin = half_thickness > 0 and motions.reach[slot] > _THIN * half_thickness
        if is_thin and max(abs(x), abs(y), abs(z)) > _LEAST_STEP * half_thickness:
            indices[count] = i
            count += 1
    return count


def _mesh_crossing(scene: RapierScene, body: int, step: V3) -> RayHit | None:
    """Where its centre went through a mesh that stands still."""

    def is_still_mesh(collider: int) -> bool:
        return collider in scene.meshes and scene.colliders.is_scenery(collider)

    only = scene.queries.filter(met_by=scene.first_collider(body), accepts=is_still_mesh)
    return scene.queries.cast_ray(vec.sub(scene.bodies.center_of_mass(body), step), step, 1.0, only)
