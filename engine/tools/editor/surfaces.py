"""Where a ray meets the scene, and standing things on it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np

from engine.assets.loading import resolve_model
from engine.ecs.base_world import column_table
from engine.ecs.hierarchy.transform import Transform
from engine.ecs.spatial.solids import FAR, Ray, solids_of
from engine.ecs.tables import rows_of
from engine.ecs.world import World
from engine.graphics.components.mesh import Mesh, box_corners, world_bounds
from engine.graphics.picking import pick_mesh
from engine.maths import vec
from engine.maths.vec import Array
from engine.tools.editor.edits import Edits

DOWN = np.array((0.0, -1.0, 0.0))


def first_hit(world: World, origin: Array, direction: Array) -> tuple[int, Array] | None:
    """The entity and the point. It goes by what is drawn, so it needs no colliders."""
    mesh = pick_mesh(world, origin, direction) if world.count(Mesh) else None
    hits = [(mesh.distance, mesh.entity)] if mesh else []
    ray = Ray(vec.of(origin), vec.of(direction), FAR)
    for solids in solids_of(world):
        if hit := solids.cast_drawn(world, ray):
            hits.append((hit.distance, hit.entity))
    distance, entity = min(hits, default=(0.0, 0))
    return (entity, origin + direction * distance) if entity else None


def spot_at(world: World, origin: Array, direction: Array, distance: float) -> Array:
    """On whatever is there, or else on the grid, or else in the air at about that distance."""
    if hit := first_hit(world, origin, direction):
        face = pick_mesh(world, origin, direction) if world.has(hit[0], Mesh) else None
        if not face or face.normal[1] > 0.5:
            return hit[1]
        clear = hit[1] + face.normal * 0.6  # of the wall, at whose foot it goes
        return below[1] if (below := first_hit(world, clear, DOWN)) else clear * (1, clear[1] < 0, 1)
    reaches_grid = origin[1] * direction[1] < 0 and -origin[1] / direction[1] < 10 * distance
    return np.asarray(origin + direction * (-origin[1] / direction[1] if reaches_grid else distance))


def mesh_corners(world: World, entities: Sequence[int] | Array) -> tuple[Array, Array]:
    """Those of the entities that have a Mesh, and the eight corners of each one's box in the world."""
    ids, table = np.asarray(entities, np.int64), column_table(world, Mesh)
    slots = table.slots_of(rows_of(world, ids))
    ids, (models, which) = ids[slots != 0], np.unique(table["model"][slots[slots != 0]], return_inverse=True)
    boxes = np.array([box_corners(resolve_model(table.pools["model"].values[m]).bounds) for m in models])
    matrices = world.world_matrices(ids)
    return ids, boxes.reshape(-1, 8, 3)[which] @ matrices[:, :3, :3] + matrices[:, None, 3, :3]


@contextmanager
def _hidden(world: World, entities: list[int]) -> Iterator[None]:
    table = column_table(world, Mesh)
    slots = table.slots_of(rows_of(world, np.array(entities, np.int64)))
    was, table["visible"][slots] = table["visible"][slots], False
    try:
        yield
    finally:
        table["visible"][slots] = was


def drop_to_floor(edits: Edits) -> None:
    """Each comes to rest on the highest thing under its box, or else on the grid."""
    world, stage, poses = edits.world, edits.stage, {}
    with _hidden(world, [stage.ids[key] for key in stage.family(edits.selection)]):
        for key in edits.placed():
            (low, high), pose = world_bounds(world, stage.ids[key]), world.get(stage.ids[key], Transform)
            middle, reach = (low + high) / 2, (high - low) * (0.49, 0, 0.49)
            starts = [
                middle + reach * (x, 0, z) + (0, 1e-3, 0)
                for x, z in ((0, 0), (1, 1), (1, -1), (-1, 1), (-1, -1))
            ]
            hits = [hit[1][1] for start in starts if (hit := first_hit(world, start, DOWN))]
            before = pose.position.copy()
            pose.world_position = pose.world_position + (0, max(hits, default=0.0) - low[1], 0)
            poses[key], pose.position = (pose.position.round(4), pose.rotation, pose.scale), before
    edits.set_poses("Drop to the floor", poses)
