"""The instances that plugins ask for. They wait in a queue until the list is known to be made afresh."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from engine.compiler.runtime import kernel, with_width
from engine.compiler.runtime.arrays import FloatRows, FloatStacks
from engine.graphics.render.instances import (
    JOINTS_TEXEL,
    MORPHS_TEXEL,
    PLACED_WIDTH,
    SHADER_VALUES,
    TILE,
    TINT,
)
from engine.graphics.render.sources.draw_key import Draw, DrawKey, ModelPart
from engine.graphics.render.sources.draw_list import DrawList
from engine.graphics.render.sources.packing import InstanceRows
from engine.graphics.render.sources.volumes import CAMERA, FACES, LAMPS, SUN, VolumeRecords
from engine.maths.vec import Array

_TINT_START = TINT.start


class QueuedInstances(NamedTuple):
    """Instances of one model, for one volume."""

    viewer: int
    volume: int
    parts: Sequence[ModelPart]
    matrices: Array
    """4x4 world matrices."""
    tints: Array
    """Linear colours: one row for all, or a row for each. So are `shader_values`."""
    row: int
    """That of the entity which a capture reports, or 0."""
    shader_values: Array | None = None
    """None for the chunks of `Draws.geometries`, which share one matrix."""
    pose: tuple[Array, Array] | None = None
    """Joint matrices and morph weights."""
    layer: int = 0
    shadows: bool = True


def place_queued(draw_list: DrawList, queue: list[QueuedInstances]) -> list[Draw]:
    """Turn what is queued into instances. It adds the shadows' draws, and returns the camera's."""
    volumes = draw_list.volumes.records
    tile_counts = [*map(int.bit_count, volumes["faces"].tolist())]
    draws: tuple[list[Draw], list[Draw], list[Draw]] = [], [], []
    # Chunks take many draw calls and seldom change in number. They get the first instances, so that
    # those calls needn't be pointed anew whenever the number of some other thing changes.
    chunk_count = sum([tile_counts[each.volume] for each in queue if each.shader_values is None])
    next_chunk = draw_list.reserve(chunk_count).start
    for viewer, volume, parts, matrices, tints, row, shader_values, pose, layer, shadows in queue:
        tile_count = tile_counts[volume]
        count_in_tile = len(matrices)
        count = tile_count * count_in_tile
        is_chunks = shader_values is None
        if is_chunks:
            run = slice(next_chunk, next_chunk + count)
            next_chunk = run.stop
        else:
            run = draw_list.reserve(count)
        _place(matrices, tints, row, volumes, volume, run.start, draw_list.arrays)
        if shader_values is not None:
            extra = draw_list.extra[run].reshape(tile_count, count_in_tile, -1)
            extra[..., SHADER_VALUES] = shader_values
            if pose:
                _add_pose(draw_list, extra, *pose)
        draw_list.append_draws(draws[viewer], parts, run.start, count, volume)
        if viewer == CAMERA:
            with_copies = run if is_chunks else slice(run.start, draw_list.used)
            draw_list.queued_layers.append((with_copies, layer))
            if draw_list.volumes.is_bake:
                draw_list.plugin_shadows.append((with_copies, shadows))
    draw_list.draws[SUN].extend(_joined(draws[SUN]))
    draw_list.draws[LAMPS].extend(draws[LAMPS])
    return draws[CAMERA]


def _joined(draws: list[Draw]) -> list[Draw]:
    """Join draws of one key whose instances are adjacent, as a chunk's are in neighbouring cascades."""
    joined = []
    latest: dict[DrawKey, Draw] = {}
    for draw in draws:
        earlier = latest.get(draw.key)
        if earlier and earlier.start + earlier.instance_count == draw.start:
            earlier.instance_count += draw.instance_count
        else:
            latest[draw.key] = draw
            joined.append(draw)
    return joined


def _add_pose(draw_list: DrawList, extra: Array, joint_matrices: Array, morph_weights: Array) -> None:
    count, joints, _, _ = joint_matrices.shape
    places = np.arange(count)
    first_weight = draw_list.pose_texels + count * 3 * joints
    extra[..., JOINTS_TEXEL] = draw_list.pose_texels + places * 3 * joints
    extra[..., MORPHS_TEXEL] = first_weight + places * math.ceil(morph_weights.shape[1] / 4)
    draw_list.add_poses(joint_matrices, morph_weights)


@kernel
def _place(
    matrices: FloatStacks,
    tints: FloatRows,
    row: int,
    volumes: VolumeRecords,
    volume_index: int,
    start: int,
    out: InstanceRows,
) -> None:
    """Write an instance for each matrix, for each of the volume's tiles."""
    volume = volumes[volume_index]
    placed = with_width(out.placed, PLACED_WIDTH)
    instance = start
    for face in range(FACES):
        if not volume.faces >> face & 1:
            continue
        for index in range(len(matrices)):
            for k in range(3):
                for axis in range(3):
                    placed[instance, 4 * k + axis] = matrices[index, axis, k]
                placed[instance, 4 * k + 3] = matrices[index, 3, k] - volume.eye[k]
            for k in range(4):
                placed[instance, _TINT_START + k] = tints[min(index, len(tints) - 1), k]
            if volume_index != CAMERA:
                placed[instance, TILE] = volume.first_tile + face
            out.entity_rows[instance] = row
            instance += 1
