"""The source of draws for plugins' batches of copies."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from engine.compiler.runtime import kernel, with_width
from engine.compiler.runtime.arrays import FloatRows
from engine.ecs.base_world import column_table
from engine.ecs.hierarchy.transform import Transform
from engine.ecs.tables import row_of
from engine.graphics.components.batches import (
    BRANCHING,
    BatchBoxes,
    EntityBatches,
    ModelBatch,
    boxes_of,
)
from engine.graphics.render.instances import PLACED_WIDTH, TILE, TINT
from engine.graphics.render.sources.draw_key import Look, ModelPart, casting_parts, model_parts
from engine.graphics.render.sources.draw_list import DrawList
from engine.graphics.render.sources.packing import InstanceRows
from engine.graphics.render.sources.volumes import (
    CAMERA,
    FACES,
    FIRST_CASCADE,
    FIRST_LAMP,
    LAMPS,
    SUN,
    CullingVolumes,
    KernelRecord,
    VolumeRecords,
    eye_of,
    misses_face,
)
from engine.maths import affine, vec
from engine.maths.affine import Affine
from engine.maths.vec import Array

_TINT_START = TINT.start
_LEAST_ROOM = 16


@dataclass(slots=True)
class _BatchRun:
    """How one viewer draws one batch. It has room to spare, so that the runs after it seldom move."""

    parts: list[ModelPart]
    room: int = _LEAST_ROOM


class _BatchViewer(NamedTuple):
    """A viewer, and its range of volumes."""

    viewer: int
    first_volume: int
    end_volume: int


class BatchDrawer:
    """Lists the copies that one camera and its shadows see."""

    def __init__(self) -> None:
        self._runs: dict[tuple[int, ModelBatch, int, bool], _BatchRun] = {}
        """Those of the last list, by entity, batch, viewer and whether it is mirrored."""
        self._made_for: object = None
        self._planes = np.empty((6, 4))

    def draw(self, draw_list: DrawList, all_shown: list[EntityBatches], assets: object) -> None:
        """`assets` is another object whenever a file has been loaded again."""
        last_runs = self._runs if assets is self._made_for else {}
        self._runs = {}
        self._made_for = assets
        world = draw_list.world
        drawn_matrices = column_table(world, Transform)["drawn"]
        for shown in all_shown:
            row = row_of(world, shown.entity)
            draw_list.batch_layers[row] = shown.layer
            matrix = _as_affine(drawn_matrices[row].tolist())
            is_mirrored = affine.determinant(matrix) < 0
            for viewer in _viewers_of(shown, draw_list.volumes):
                for batch in shown.batches:
                    if viewer.viewer == CAMERA or batch.shadows:
                        key = shown.entity, batch, viewer.viewer, is_mirrored
                        run = last_runs.get(key) or _new_run(batch, viewer.viewer, is_mirrored)
                        self._runs[key] = run
                        start = draw_list.used
                        self._draw_run(draw_list, run, batch, viewer, matrix, row)
                        if draw_list.volumes.is_bake:
                            casts_shadows = shown.shadows and batch.shadows
                            draw_list.plugin_shadows.append((slice(start, draw_list.used), casts_shadows))

    def _draw_run(
        self,
        draw_list: DrawList,
        run: _BatchRun,
        batch: ModelBatch,
        viewer: _BatchViewer,
        matrix: Affine,
        row: int,
    ) -> None:
        copies = batch.matrices, boxes_of(batch), matrix, row
        volumes = draw_list.volumes.records
        while True:
            start = draw_list.reserve(run.room).start
            span = start, draw_list.used
            count = _write_visible(*copies, volumes, viewer, self._planes, span, draw_list.arrays)
            if count <= run.room:
                break
            draw_list.used = start
            run.room = count + count // 4
        if run.room > 4 * count + _LEAST_ROOM:
            run.room = 2 * count + _LEAST_ROOM
        if count:
            draw_list.append_draws(draw_list.draws[viewer.viewer], run.parts, start, count, viewer.viewer)
        if viewer.viewer == CAMERA:
            draw_list.drawn += count
            draw_list.culled += len(batch.matrices) - count


def _as_affine(numbers: list[float]) -> Affine:
    x, y, z, origin = ((numbers[k], numbers[k + 1], numbers[k + 2]) for k in range(0, 12, 3))
    return x, y, z, origin


def _viewers_of(shown: EntityBatches, volumes: CullingVolumes) -> list[_BatchViewer]:
    viewers = []
    if volumes.camera_sees(shown.layer):
        viewers.append(_BatchViewer(CAMERA, CAMERA, CAMERA + 1))
    is_in_sun = volumes.sun_layers is None or shown.layer in volumes.sun_layers
    if shown.shadows and volumes.cascade_count and is_in_sun:
        viewers.append(_BatchViewer(SUN, FIRST_CASCADE, FIRST_CASCADE + volumes.cascade_count))
    if shown.shadows and volumes.lamp_count:
        viewers.append(_BatchViewer(LAMPS, FIRST_LAMP, FIRST_LAMP + volumes.lamp_count))
    return viewers


def _new_run(batch: ModelBatch, viewer: int, is_mirrored: bool) -> _BatchRun:
    parts = model_parts(batch.model, Look(None, is_mirrored, is_translucent=False), posed=False)
    return _BatchRun(parts if viewer == CAMERA else casting_parts(parts))


@kernel
def _write_visible(
    matrices: FloatRows,
    boxes: BatchBoxes,
    to_world: Affine,
    row: int,
    volumes: VolumeRecords,
    viewer: _BatchViewer,
    planes: FloatRows,
    span: tuple[int, int],
    out: InstanceRows,
) -> int:
    """Write an instance for each copy in each tile that it touches, as far as the span has room.

    Returns how many there are, or would be. `planes` is room to work in.
    """
    start, end = span
    x, y, z, _ = to_world
    most_scale = math.sqrt(vec.dot(x, x) + vec.dot(y, y) + vec.dot(z, z))
    instance = start
    for index in range(viewer.first_volume, viewer.end_volume):
        volume = volumes[index]
        to_eye = x, y, z, vec.sub(to_world[3], eye_of(volume))
        _localize_planes(volume, to_eye, planes)
        for group in range(len(boxes.groups)):
            if _is_outside(planes, boxes.groups, group):
                continue
            for cluster in range(group * BRANCHING, min((group + 1) * BRANCHING, len(boxes.clusters))):
                if _is_outside(planes, boxes.clusters, cluster):
                    continue
                for copy in range(cluster * BRANCHING, min((cluster + 1) * BRANCHING, len(matrices))):
                    if _is_outside(planes, boxes.copies, copy):
                        continue
                    matrix = affine.combine(affine.load(matrices, copy), to_eye)
                    faces = 1
                    if viewer.viewer == LAMPS:
                        faces = volume.faces & _faces_touched(boxes.copies, copy, to_eye, most_scale)
                    for face in range(FACES):
                        if faces >> face & 1:
                            if instance < end:
                                alpha = 1 if viewer.viewer == CAMERA else volume.first_tile + face
                                _write(out, instance, matrix, alpha, row)
                            instance += 1
    return instance - start


def _localize_planes(volume: KernelRecord, to_eye: Affine, planes: Array) -> None:
    for plane in range(6):
        normal = volume.planes[plane, 0], volume.planes[plane, 1], volume.planes[plane, 2]
        for k in range(4):
            planes[plane, k] = vec.dot(normal, to_eye[k])
        planes[plane, 3] += volume.planes[plane, 3]


def _is_outside(planes: Array, boxes: Array, index: int) -> bool:
    """Whether a box's innermost corner is outside one of the planes."""
    for plane in range(6):
        depth = planes[plane, 3]
        for axis in range(3):
            slope = planes[plane, axis]
            depth += max(slope * boxes[index, axis], slope * boxes[index, 3 + axis])
        if depth < 0:
            return True
    return False


def _faces_touched(boxes: Array, index: int, to_eye: Affine, most_scale: float) -> int:
    """A bit for each face of a lamp that the sphere around a box touches."""
    low = boxes[index, 0], boxes[index, 1], boxes[index, 2]
    high = boxes[index, 3], boxes[index, 4], boxes[index, 5]
    offset = affine.transform_point(to_eye, vec.lerp(low, high, 0.5))
    radius = vec.length(vec.sub(high, low)) / 2 * most_scale
    faces = 0
    for face in range(FACES):
        if not misses_face(face, offset, radius):
            faces |= 1 << face
    return faces


def _write(out: InstanceRows, instance: int, matrix: Affine, alpha_or_tile: int, row: int) -> None:
    placed = with_width(out.placed, PLACED_WIDTH)
    for k in range(3):
        for axis in range(4):
            placed[instance, 4 * k + axis] = matrix[axis][k]
        placed[instance, _TINT_START + k] = 1.0
    placed[instance, TILE] = alpha_or_tile
    out.entity_rows[instance] = row
