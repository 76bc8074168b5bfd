"""Finding the scene's surfaces along a ray, and standing entities on them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from engine import Mesh, Spline, Terrain, Transform, World, world_bounds
from engine.assets.loading import resolve_model
from engine.ecs.spatial.solids import FAR, Ray, solids_of
from engine.ecs.tables import rows_of, table_of
from engine.graphics.components.batches import bounds_of, shown_batches
from engine.graphics.components.mesh import box_corners, outline_of
from engine.graphics.picking import pick_mesh
from engine.maths import vec
from engine.maths.vec import Array
from engine.tools.editor.formatting import POSE_DIGITS
from engine.tools.editor.marks import unseen
from engine.tools.editor.session import EditSession
from engine.tools.editor.transaction import Pose

_DOWN = np.array((0.0, -1.0, 0.0))
_MIN_FLOOR_NORMAL_Y = 0.5
_WALL_CLEARANCE = 0.6
_MAX_GRID_DISTANCES = 10
"""A ray that meets the grid further off than this many times the camera's distance is taken to miss it."""
_PROBES = ((0, 0), (1, 1), (1, -1), (-1, 1), (-1, -1))
"""Where rays go down from a box: its middle and its corners, in X and Z."""
_PROBE_SPREAD = (0.49, 0, 0.49)
"""As a share of the box's size. It is under a half so that the rays miss what only touches its sides."""


class SurfaceHit(NamedTuple):
    """Where a ray meets something that is drawn."""

    entity: int
    point: Array


class MeshBoxes(NamedTuple):
    """Some entities that have a Mesh, and the box of each."""

    entities: Array
    corners: Array
    """In world space, with the shape (entities, 8, 3)."""


def first_hit(world: World, origin: Array, direction: Array) -> SurfaceHit | None:
    """It goes by what is drawn, so it needs no colliders, and passes through what is hidden."""
    hits = []
    ray = Ray(vec.of(origin), vec.of(direction), FAR)
    with unseen(world):
        if mesh_hit := pick_mesh(world, origin, direction):
            hits.append((mesh_hit.distance, mesh_hit.entity))
        for solids in solids_of(world):
            if hit := solids.cast_drawn(world, ray):
                hits.append((hit.distance, hit.entity))
    if not hits:
        return None
    distance, entity = min(hits)
    return SurfaceHit(entity, origin + direction * distance)


def spot_along(world: World, origin: Array, direction: Array, distance: float) -> Array:
    """Where to put something new: on what the ray hits, or else on the grid, or else at that distance."""
    hit = first_hit(world, origin, direction)
    if hit is None:
        heads_for_grid = origin[1] * direction[1] < 0
        if heads_for_grid and -origin[1] / direction[1] < _MAX_GRID_DISTANCES * distance:
            distance = -origin[1] / direction[1]
        return np.asarray(origin + direction * distance)
    with unseen(world):
        face = pick_mesh(world, origin, direction)
    if face and face.entity == hit.entity and face.normal[1] <= _MIN_FLOOR_NORMAL_Y:
        return _ground_below(world, hit.point + face.normal * _WALL_CLEARANCE)
    return hit.point


def _ground_below(world: World, point: Array) -> Array:
    """With nothing below it, a point comes down to the grid, unless it is under that already."""
    hit = first_hit(world, point, _DOWN)
    if hit:
        return hit.point
    return np.array([point[0], min(point[1], 0.0), point[2]])


def mesh_boxes(world: World, entities: Sequence[int] | Array) -> MeshBoxes:
    """The boxes of those of the entities that have a Mesh, or show batches as a Tiles does."""
    meshes = table_of(world, Mesh)
    ids = np.asarray(entities, np.int64)
    slots = _mesh_slots(world, ids)
    batched = [shown for shown in shown_batches(world) if shown.batches and shown.entity in ids]
    has_mesh = slots != 0
    ids = ids[has_mesh]
    distinct_models, model_indices = np.unique(meshes["model"][slots[has_mesh]], return_inverse=True)
    sources = meshes.pools["model"].values
    model_boxes = np.array([box_corners(resolve_model(sources[index]).bounds) for index in distinct_models])
    local_corners = model_boxes.reshape(-1, 8, 3)[model_indices]
    for index in np.flatnonzero(meshes["hide"][slots[has_mesh]]).tolist():
        outline = outline_of(world, ids.item(index))
        local_corners[index] = box_corners(np.array([outline.min(axis=0), outline.max(axis=0)]))
    for shown in batched:
        bounds = np.vstack([bounds_of(batch) for batch in shown.batches])
        corners = box_corners(np.array([bounds.min(axis=0), bounds.max(axis=0)]))
        local_corners = np.vstack([local_corners, corners[None]])
        ids = np.append(ids, shown.entity)
    matrices = world.world_matrices(ids)
    return MeshBoxes(ids, local_corners @ matrices[:, :3, :3] + matrices[:, None, 3, :3])


def spline_outlines(world: World, entities: Sequence[int]) -> list[Array]:
    """The points of those of the entities that have a Spline, in world space."""
    outlines = []
    for entity in entities:
        if world.has(entity, Spline):
            matrix = world.world_matrix(entity)
            points = np.reshape(world.get(entity, Spline).points, (-1, 3))
            outlines.append(points @ matrix[:3, :3] + matrix[3, :3])
    return outlines


def _mesh_slots(world: World, entities: Array) -> Array:
    """An entity without a Mesh gets 0."""
    slots: Array = table_of(world, Mesh).slot_of[rows_of(world, entities)]
    return slots


def terrain_corners(world: World, entities: Sequence[int]) -> Array:
    """The corners of the base of each Terrain among the entities, with the shape (points, 3)."""
    corners = [np.zeros((0, 3))]
    for entity, (terrain, _) in world.query(Terrain, Transform):
        if entity in entities:
            half_size = np.array([terrain.size[0], 0, terrain.size[1]]) / 2
            matrix = world.world_matrix(entity)
            corners.append(box_corners(np.array([-half_size, half_size])) @ matrix[:3, :3] + matrix[3, :3])
    return np.vstack(corners)


def drop_to_floor(session: EditSession) -> None:
    """Each selected entity comes to rest on the highest thing under its box, or else on the grid."""
    preview = session.preview
    falling = preview.entities_of(preview.with_descendants(session.selection))
    with unseen(session.world, falling):
        keys = session.draggable_selection()
        poses = {key: _resting_pose(session.world, preview.ids[key]) for key in keys}
    session.set_poses("Drop to the floor", poses)


def _resting_pose(world: World, entity: int) -> Pose:
    low, high = world_bounds(world, entity)
    middle = (low + high) / 2
    spread = (high - low) * _PROBE_SPREAD
    heights = []
    for x, z in _PROBES:
        # It starts a little high, so that something flat still finds the floor that it lies on.
        start = middle + spread * (x, 0, z) + (0, 1e-3, 0)
        if hit := first_hit(world, start, _DOWN):
            heights.append(hit.point[1])
    # The Transform works out the position under its parent, and is then put back.
    transform = world.get(entity, Transform)
    old_position = transform.position.copy()
    transform.world_position = transform.world_position + (0, max(heights, default=0.0) - low[1], 0)
    new_position = transform.position.round(POSE_DIGITS)
    transform.position = old_position
    return new_position, transform.rotation, transform.scale
