"""What is under the pointer."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from engine import Hit
from engine.assets.geometry import Geometry
from engine.assets.loading import resolve_model
from engine.assets.model import Model
from engine.compiler.runtime import kernel
from engine.compiler.runtime.arrays import FloatRows, Floats, Ints
from engine.ecs.base_world import column_table
from engine.ecs.hierarchy.ancestors import Poses, poses_of, world_affine
from engine.ecs.hierarchy.transform import Transform
from engine.ecs.input.input import Input
from engine.ecs.reflect.kinds import VEC2
from engine.ecs.spatial.queries import first_seen
from engine.ecs.tables import members
from engine.ecs.world import World
from engine.graphics.components.camera import Camera, shown_cameras
from engine.graphics.components.mesh import Mesh, deformed_groups, posed_geometries
from engine.graphics.view import camera_view
from engine.maths import affine, linear, vec
from engine.maths.vec import V3, Array, Vector


def pick(
    world: World, pixel: Vector | None = None, *, camera: int | None = None, meshes: bool = False
) -> Hit | None:
    """The nearest collider at a pixel, by default the pointer's; with `meshes`, the nearest visible Mesh.

    It looks through `camera`, or else through the one that draws that pixel.
    """
    x, y = at = VEC2.check(world.resource(Input).mouse_position if pixel is None else pixel)
    views = [camera_view(world, each) for each in ([camera] if camera else shown_cameras(world)[::-1])]
    holding = (v for v in views if 0 <= x - v.rect[0] < v.rect[2] and 0 <= y - v.rect[1] < v.rect[3])
    view = next(holding, None) or camera_view(world, camera)
    origin, direction = view.screen_to_ray(at)
    cut = view.near / -vec.dot(
        vec.of(direction), vec.of(view.matrix[:3, 2])
    )  # what is nearer than that is not drawn
    layers = world.get(view.camera, Camera).layers if view.camera else None
    start = origin + direction * cut
    hit = (
        pick_mesh(world, start, direction, layers)
        if meshes
        else first_seen(world, vec.of(start), vec.of(direction))
    )
    return hit and replace(hit, distance=hit.distance + cut)


def pick_mesh(
    world: World, origin: Array, direction: Array, layers: Sequence[int] | None = None
) -> Hit | None:
    """Boxes first, nearest first; then triangles, until no box can hold a nearer one."""
    table, entities, rows, slots = members(world, Mesh)
    seen = table["visible"][slots] & (layers is None or np.isin(table["layer"][slots], layers))
    entities, rows, slots = (each[seen] for each in (entities, rows, slots))
    column_table(world, Mesh).prune_pools(always=True)
    model = table["model"][slots]
    models = [resolve_model(source) for source in table.pools["model"].values]
    entries = np.empty(len(rows))
    boxes, box = [each.bounds.ravel() for each in models], model.copy()
    for group in deformed_groups(world):
        box[np.isin(rows, group.rows)] = len(boxes)
        boxes.append(np.repeat([-group.reach, group.reach], 3))
    _enter_boxes(
        rows,
        box,
        np.array(boxes, float).reshape(-1, 6),
        poses_of(column_table(world, Transform)),
        vec.of(origin),
        vec.of(direction),
        entries,
    )
    best = None
    candidates = np.flatnonzero(np.isfinite(entries))
    for i in candidates[entries[candidates].argsort(kind="stable")]:
        if best and best.distance <= entries[i]:
            break
        entity = entities.item(i)
        matrix = world.world_matrix(entity)
        for geometry, place in _shapes(world, entity, models[model[i]]):
            m = linear.matmul(place, matrix)
            corners = (linear.matmul(geometry.positions, m[:3, :3]) + (m[3, :3] - origin))[geometry.indices]
            distance, normal = _nearest_triangle(corners, direction)
            if distance < (best.distance if best else math.inf):
                best = Hit(entity, origin + direction * distance, normal, distance)
    return best


def _shapes(world: World, entity: int, model: Model) -> list[tuple[Geometry, Array]]:
    if geometries := posed_geometries(world, entity):
        return [(geometry, np.eye(4)) for geometry in geometries]
    return [(piece.geometry, matrix) for piece in model.pieces for matrix in piece.matrices]


def _nearest_triangle(corners: Array, direction: Array) -> tuple[float, Array]:
    """A ray from the origin passes through a triangle if it lies on the same side of all three edges."""
    sides = linear.matmul(np.cross(corners, np.roll(corners, -1, axis=1)), direction)
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    with np.errstate(all="ignore"):
        distances = (normals * corners[:, 0]).sum(axis=1) / (linear.matmul(normals, direction))
        distances[~(((sides >= 0).all(axis=1) | (sides <= 0).all(axis=1)) & (distances > 0))] = math.inf
        i = distances.argmin()
        facing = -np.sign(vec.dot(normals[i], vec.of(direction)))
    return float(distances[i]), normals[i] / vec.length(normals[i]) * facing


@kernel
def _enter_boxes(
    rows: Ints, model: Ints, boxes: FloatRows, poses: Poses, origin: V3, direction: V3, out: Floats
) -> None:
    """out = the distance at which the ray enters each row's box, or infinity."""
    for i, row in enumerate(rows):
        m = world_affine(poses, row)
        start, way = affine.inverse_transform_point(m, origin), affine.inverse_transform_vector(m, direction)
        enter, leave = 0.0, math.inf
        for k in range(3):
            low, high = (
                (boxes[model[i], k] - 1e-9 - start[k]) / way[k],
                (boxes[model[i], 3 + k] + 1e-9 - start[k]) / way[k],
            )
            enter, leave = max(enter, min(low, high)), min(leave, max(low, high))
        out[i] = enter if enter <= leave else math.inf
