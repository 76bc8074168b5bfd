"""Where one entity is, for features that place things relative to it."""

from typing import TYPE_CHECKING

import numpy as np

from engine.ecs.base_world import BaseWorld, column_table, internals
from engine.ecs.hierarchy.ancestors import (
    PINNED,
    drawn_affine,
    drawn_origins,
    poses_of,
    teleport_count,
    world_affine,
)
from engine.ecs.hierarchy.transform import Transform
from engine.maths.affine import Affine
from engine.maths.vec import Array

if TYPE_CHECKING:
    from engine.ecs.hierarchy.corrections import Glides


def _row(world: BaseWorld, entity: int | None) -> int:
    """The row of an entity that has a Transform, or else 0."""
    store = world._store
    return store.column_table_of[Transform].slot_at[store.rows.directory.row_of(int(entity or 0))]


def world_affine_of(world: BaseWorld, entity: int | None) -> Affine | None:
    """An entity's world matrix, or None if it has gone or has no pose."""
    row = _row(world, entity)
    return world_affine(poses_of(world._store.column_table_of[Transform]), row) if row else None


def drawn_affine_of(world: BaseWorld, entity: int, alpha: float | None = None) -> Affine:
    """The world matrix `alpha` of the way through the last tick; by default, as this frame shows it."""
    transforms = column_table(world, Transform)
    if alpha is None:
        alpha = internals(world).alpha
    row = _row(world, entity)
    if world._internals.glides and (glides := _shown_glides(world)):
        return glides.affine_of(world, row, alpha)
    return drawn_affine(poses_of(transforms), transforms["previous"], transforms["interpolates"], row, alpha)


def drawn_positions(world: BaseWorld, rows: Array, alpha: float | None = None) -> Array:
    """As `drawn_affine_of`, for the origins of many rows. Row 0 is at the world's origin."""
    transforms = column_table(world, Transform)
    if alpha is None:
        alpha = internals(world).alpha
    positions = np.empty((len(rows), 3))
    if world._internals.glides and (glides := _shown_glides(world)):
        glides.origins_of(world, rows, alpha, positions)
        return positions
    drawn_origins(
        poses_of(transforms), transforms["previous"], transforms["interpolates"], rows, alpha, positions
    )
    return positions


def _shown_glides(world: BaseWorld) -> "Glides | None":
    """The glides that hide corrections, if there are any. A tick never sees them, nor does its settling."""
    core = internals(world)
    is_simulating = core.in_tick or (core.running is not None and core.running.phase != "frame")
    if core.glides and not is_simulating and core.glides.are_under_way(world):
        return core.glides
    return None


def pin_drawn_poses(world: BaseWorld, rows: Array, poses: Array) -> None:
    """Have this frame show these local poses, of ten numbers each, where it would blend two ticks'."""
    transforms = column_table(world, Transform)
    transforms["previous"][rows] = poses
    transforms["interpolates"][rows] = PINNED
    transforms["world_is_current"][rows] = False


def teleports_of(world: BaseWorld, entity: int) -> int:
    """A count that changes whenever the entity, or one of its ancestors, is teleported."""
    store = world._store
    jumps = store.column_table_of[Transform]["_jumps"]
    return teleport_count(store.rows.tree.parent, jumps, _row(world, entity))


def family_of(world: BaseWorld, entity: int) -> list[int]:
    """The entity and its descendants, in id order."""
    rows = internals(world).store.rows
    return sorted(rows.id_at[row] for row in rows.family(rows.directory.row_of(int(entity))))


def forget_motion(world: BaseWorld, moved_rows: Array | None) -> None:
    """After a restore, nothing is blended. The matrices of these rows, or of all, are composed afresh."""
    transforms = column_table(world, Transform)
    transforms["interpolates"][: transforms.end] = False
    transforms["world_is_current"][slice(transforms.end) if moved_rows is None else moved_rows] = False
