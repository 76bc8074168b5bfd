"""Finding what is under the pointer."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from engine.assets.geometry import Geometry
from engine.assets.loading import resolve_model
from engine.assets.model import Model
from engine.compiler.runtime import kernel
from engine.compiler.runtime.arrays import FloatRows, Floats, Ints
from engine.ecs.base_world import column_table
from engine.ecs.hierarchy.ancestors import Poses, world_affine
from engine.ecs.hierarchy.poses import poses_by_row
from engine.ecs.input.input import Input
from engine.ecs.reflect.kinds import VEC2
from engine.ecs.spatial.queries import first_seen
from engine.ecs.spatial.solids import Hit
from engine.ecs.tables import members
from engine.ecs.world import World
from engine.graphics.components.batches import ModelBatch, boxes_of, shown_batches
from engine.graphics.components.camera import Camera
from engine.graphics.components.camera_layout import camera_layout
from engine.graphics.components.mesh import Mesh, deformed_groups, shown_pieces
from engine.graphics.view import View, camera_view, screen_size_of, seat_of, view_in
from engine.maths import affine, linear, vec
from engine.maths.affine import Affine
from engine.maths.vec import V3, Array, Vector

_BOX_MARGIN = 1e-9
"""Boxes are grown by this, so that a flat one can be hit."""


def pick(
    world: World,
    pixel: Vector | None = None,
    *,
    camera: int | None = None,
    meshes: bool = False,
    player: int | None = None,
) -> Hit | None:
    """The nearest collider at a pixel, by default the pointer's; with `meshes`, the nearest visible Mesh.

    A Tiles counts as a Mesh. It looks through `camera`, or else through the one that draws that pixel.
    With a `player`, the pointer, the window and the cameras are theirs. The default is as in `camera_view`.
    """
    if player is None and camera:
        player = world.get(camera, Camera).player
    seat = seat_of(world, player)
    if pixel is None:
        controls = world.resource(Input)
        pixel = controls.mouse_position if seat is None else controls.player(seat).mouse_position
    x, y = VEC2.check(pixel)
    view = camera_view(world, camera, player=player) if camera else _view_at(world, x, y, player)
    origin, direction = view.screen_to_ray((x, y))

    # Nothing is drawn in front of the near plane, so the ray starts there.
    forward_share = -vec.dot(vec.of(direction), vec.of(view.matrix[:3, 2]))
    near_distance = view.near / forward_share
    start = origin + direction * near_distance
    if meshes:
        layers = world.get(view.camera, Camera).layers if view.camera else None
        hit = pick_mesh(world, start, direction, layers)
    else:
        hit = first_seen(world, vec.of(start), vec.of(direction))
    if hit is None:
        return None
    return replace(hit, distance=hit.distance + near_distance)


def _view_at(world: World, x: float, y: float, player: int | None) -> View:
    """The topmost view that has a pixel, or else the main one. For a player, no other player's counts."""
    seat = seat_of(world, player)
    layout = camera_layout(world, seat)
    size = screen_size_of(world, seat)
    for camera in reversed(layout.shown):
        if player in layout.mains and world.get(camera, Camera).player not in (None, player):
            continue
        view = view_in(world, layout, camera, size)
        left, top, width, height = view.rect
        if 0 <= x - left < width and 0 <= y - top < height:
            return view
    return camera_view(world, player=player)


def pick_mesh(
    world: World, origin: Array, direction: Array, layers: Sequence[int] | None = None
) -> Hit | None:
    """The nearest visible Mesh or batch along a ray, among those on `layers` if that is given."""
    hits = [_pick_entity_mesh(world, origin, direction, layers)] if world.count(Mesh) else []
    for shown in shown_batches(world):
        if layers is None or shown.layer in layers:
            hits += [_pick_copy(world, shown.entity, batch, origin, direction) for batch in shown.batches]
    return min(filter(None, hits), key=lambda hit: hit.distance, default=None)


def _pick_copy(world: World, entity: int, batch: ModelBatch, origin: Array, direction: Array) -> Hit | None:
    to_world = world.world_matrix(entity)
    boxes = boxes_of(batch).copies
    box_distances = np.empty(len(boxes))
    _enter_copies(boxes, affine.of(to_world), vec.of(origin), vec.of(direction), box_distances)

    def geometries_of(index: int) -> Iterator[_WorldGeometry]:
        matrix = linear.matmul(affine.to_matrix(affine.load(batch.matrices, index)), to_world)
        for geometry, _ in batch.model.parts:
            yield _WorldGeometry(entity, geometry, matrix)

    return _nearest_hit(box_distances, geometries_of, origin, direction)


def _pick_entity_mesh(
    world: World, origin: Array, direction: Array, layers: Sequence[int] | None
) -> Hit | None:
    meshes, entities, rows, slots = members(world, Mesh)
    is_shown = meshes["visible"][slots]
    if layers is not None:
        is_shown = is_shown & np.isin(meshes["layer"][slots], layers)
    entities = entities[is_shown]
    rows = rows[is_shown]
    column_table(world, Mesh).prune_pools(always=True)  # A model that no entity has now must not be loaded.
    model_indices = meshes["model"][slots[is_shown]]
    models = [resolve_model(source) for source in meshes.pools["model"].values]

    boxes, box_indices = _bounding_boxes(world, rows, models, model_indices)
    box_distances = np.empty(len(rows))
    poses = poses_by_row(world)
    _enter_boxes(rows, box_indices, boxes, poses, vec.of(origin), vec.of(direction), box_distances)

    def geometries_of(index: int) -> Iterator[_WorldGeometry]:
        entity = entities.item(index)
        entity_to_world = world.world_matrix(entity)
        for geometry, geometry_to_entity in _placed_geometries(world, entity):
            yield _WorldGeometry(entity, geometry, linear.matmul(geometry_to_entity, entity_to_world))

    return _nearest_hit(box_distances, geometries_of, origin, direction)


class _WorldGeometry(NamedTuple):
    """An entity's geometry, with the matrix that puts it in the world."""

    entity: int
    geometry: Geometry
    matrix: Array


def _nearest_hit(
    box_distances: Array,
    geometries_of: Callable[[int], Iterator[_WorldGeometry]],
    origin: Array,
    direction: Array,
) -> Hit | None:
    """Each box's contents are tested in the order in which the ray enters them, until none can be nearer."""
    candidates = np.flatnonzero(np.isfinite(box_distances))
    nearest_hit = None
    nearest_distance = math.inf
    for i in candidates[box_distances[candidates].argsort(kind="stable")]:
        if nearest_distance <= box_distances[i]:
            break
        for entity, geometry, matrix in geometries_of(i):
            from_origin = linear.matmul(geometry.positions, matrix[:3, :3]) + (matrix[3, :3] - origin)
            distance, normal = _nearest_triangle(from_origin[geometry.indices], direction)
            if distance < nearest_distance:
                nearest_hit = Hit(entity, origin + direction * distance, normal, distance)
                nearest_distance = distance
    return nearest_hit


def _bounding_boxes(
    world: World, rows: Array, models: list[Model], model_indices: Array
) -> tuple[Array, Array]:
    """The boxes, each as its lowest corner and then its highest, and the index of each row's box.

    A deformed Mesh gets one that holds any pose.
    """
    boxes = [model.bounds.ravel() for model in models]
    box_indices = model_indices.copy()
    for group in deformed_groups(world):
        box_indices[np.isin(rows, group.rows)] = len(boxes)
        reach = group.deformer.reach(world, group.rows, models[group.model_index])
        boxes.append(np.repeat([-reach, reach], 3))
    return np.array(boxes, float).reshape(-1, 6), box_indices


def _placed_geometries(world: World, entity: int) -> list[tuple[Geometry, Array]]:
    """Each geometry of an entity's Mesh as it is posed now, with the matrix into the entity's space."""
    return [(piece.geometry, matrix) for piece in shown_pieces(world, entity) for matrix in piece.matrices]


def _nearest_triangle(corners: Array, direction: Array) -> tuple[float, Array]:
    """The distance at which a ray from (0, 0, 0) first hits a triangle, and the normal that faces the ray.

    The distance is infinite if it hits none. It passes through a triangle if it lies on the same side of all
    three edges.
    """
    sides = linear.matmul(np.cross(corners, np.roll(corners, -1, axis=1)), direction)
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    with np.errstate(all="ignore"):
        distances = (normals * corners[:, 0]).sum(axis=1) / linear.matmul(normals, direction)
        passes_through = (sides >= 0).all(axis=1) | (sides <= 0).all(axis=1)
        distances[~(passes_through & (distances > 0))] = math.inf
        nearest = distances.argmin()
        normal = normals[nearest]
        facing = -np.sign(vec.dot(normal, vec.of(direction)))
    return float(distances[nearest]), normal / vec.length(normal) * facing


@kernel
def _enter_boxes(
    rows: Ints, box_indices: Ints, boxes: FloatRows, poses: Poses, origin: V3, direction: V3, out: Floats
) -> None:
    """Set `out` to the distance at which the ray enters each row's box, or to infinity if it misses."""
    for i, row in enumerate(rows):
        to_world = world_affine(poses, row)
        local_origin = affine.inverse_transform_point(to_world, origin)
        local_direction = affine.inverse_transform_vector(to_world, direction)
        out[i] = _distance_to_box(boxes, box_indices[i], local_origin, local_direction)


@kernel
def _enter_copies(boxes: FloatRows, to_world: Affine, origin: V3, direction: V3, out: Floats) -> None:
    """The same, for boxes that are all in one entity's space."""
    local_origin = affine.inverse_transform_point(to_world, origin)
    local_direction = affine.inverse_transform_vector(to_world, direction)
    for box in range(len(boxes)):
        out[box] = _distance_to_box(boxes, box, local_origin, local_direction)


def _distance_to_box(boxes: Array, box: int, origin: V3, direction: V3) -> float:
    enter = 0.0
    leave = math.inf
    for axis in range(3):
        at_low_side = (boxes[box, axis] - _BOX_MARGIN - origin[axis]) / direction[axis]
        at_high_side = (boxes[box, 3 + axis] + _BOX_MARGIN - origin[axis]) / direction[axis]
        enter = max(enter, min(at_low_side, at_high_side))
        leave = min(leave, max(at_low_side, at_high_side))
    return enter if enter <= leave else math.inf
