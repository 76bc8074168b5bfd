"""Point and spot lights. When there are many, each cell of the view lists those that reach it."""

import math

import numpy as np

from engine.compiler.runtime import kernel
from engine.compiler.runtime.arrays import FloatRows, Ints, SingleRows
from engine.ecs.base_world import column_table
from engine.ecs.hierarchy.transform import Transform
from engine.graphics.components.lights import MAX_SHADOWED_LAMPS, PointLight, SpotLight
from engine.graphics.render.passes.lamp_shadows import Lamp, draw_lamp_shadows
from engine.graphics.render.passes.lighting import LUMA, backs, radiance
from engine.graphics.render.shot import CameraPass
from engine.graphics.render.skins import ListTexture
from engine.graphics.render.view_block import FEW_LAMPS
from engine.maths.vec import Array

ACROSS, UP, DEEP = 24, 14, 24
MOST_IN_A_CELL = 64
_CELLS = ACROSS * UP * DEEP


def set_lamps(shot: CameraPass) -> None:
    """A lamp is three vec4s, which common.glsl explains."""
    world, block = shot.world, shot.block
    if shot.job.expects_lamps:
        block.defines["LAMPS"] = 1
    if not (column_table(world, PointLight).count or column_table(world, SpotLight).count):
        return
    ((points, point_ids, point_rows, p), point_colors), ((spots, spot_ids, spot_rows, s), spot_colors) = (
        radiance(world, cls) for cls in (PointLight, SpotLight)
    )
    rows, colors = np.concatenate([point_rows, spot_rows]), np.concatenate([point_colors, spot_colors])
    places = column_table(world, Transform)["drawn"][rows, 9:]
    ranges, offsets = (
        np.concatenate([points["range"][p], spots["range"][s]]).clip(1e-6),
        places - shot.view.position,
    )
    # The shader's cone is clamp(bias + cos(angle off the axis) * sharpness), which is 1 for a point.
    outer = np.cos(spots["angle"][s])
    sharpness = 1 / (np.cos(spots["angle"][s] * (1 - spots["softness"][s])) - outer).clip(1e-4)
    biases = np.concatenate([np.ones(len(p)), -outer * sharpness])
    axes = np.concatenate([np.zeros((len(p), 3)), -backs(world, spot_rows) * sharpness[:, None]])
    lamps = np.column_stack([offsets, ranges**-2, colors, biases, axes, np.full(len(rows), -1)])
    planes = block.volume.planes
    near = np.flatnonzero((offsets @ planes[:, :3].T + planes[:, 3]).min(axis=1) > -ranges)
    chosen = near[
        np.argsort(-np.abs(colors[near] @ LUMA) / (1 + (offsets[near] ** 2).sum(axis=1)), kind="stable")
    ]
    shadowed = chosen[np.concatenate([points["shadows"][p], spots["shadows"][s]])[chosen]][
        :MAX_SHADOWED_LAMPS
    ]
    if len(shadowed) and shot.quality.shadow_cascades:
        ids, angles = (
            np.concatenate([point_ids, -spot_ids]),
            np.concatenate([np.full(len(p), math.pi), spots["angle"][s]]),
        )
        casting = [
            Lamp(ids.item(i), rows.item(i), places[i], ranges.item(i), axes[i], angles.item(i))
            for i in shadowed
        ]
        lamps[shadowed, 11] = draw_lamp_shadows(shot, casting)
    if len(chosen) > FEW_LAMPS:
        return _sort_into_cells(shot, lamps[chosen], ranges[chosen], 3 if len(s) or len(shadowed) else 2)
    for k, name in enumerate(("lamp_position", "lamp_color", "lamp_axis")):
        block.values[name][: len(chosen)] = lamps[chosen, 4 * k : 4 * k + 4]
    block.values["lamp_count"], block.defines["LAMPS"] = len(chosen), 1


def _sort_into_cells(shot: CameraPass, lamps: Array, ranges: Array, texels: int) -> None:
    """On the shelf, each cell has its first texel and its count, and then come copies of its lamps."""
    block, view, values = shot.block, shot.view, shot.block.values
    spheres = np.column_stack([lamps[:, :3] @ block.axes.T * (1, 1, -1), ranges])
    first = max(view.near, float((spheres[:, 2] - ranges).min()), float((spheres[:, 2] + ranges).max()) / 60)
    scale = DEEP / math.log2(max(min(view.far, (spheres[:, 2] + ranges).max()) / first, 1.01))
    depths = np.append(0, first * 2 ** (np.arange(1, DEEP + 1) / scale))
    widths = values["parallel_size"] + 0 * depths if block.parallel else depths
    edges = np.zeros((3, max(ACROSS, UP, DEEP) + 1))
    for row, count, half, shift in zip(
        edges, (ACROSS, UP), ("view_half_width", "view_half_height"), values["view_shift"], strict=False
    ):
        row[: count + 1] = np.linspace(-1, 1, count + 1) * values[half] + shift
    slabs, counts = np.column_stack([depths, widths]), np.zeros(_CELLS, np.int32)
    own, cursor = lamps[:, : 4 * texels].astype(np.float32), np.zeros(_CELLS, np.int32)
    _fill(spheres, edges, slabs, own, counts, cursor, own[:0])
    cursor[1:] = counts.cumsum()[:-1]
    cells, lists = np.zeros((_CELLS, 4), np.float32), np.empty((counts.sum(), 4 * texels), np.float32)
    cells[:, 0], cells[:, 1] = _CELLS + cursor * texels, counts
    _fill(spheres, edges, slabs, own, 0 * counts, cursor, lists)
    shelf = shot.keep("lamps", lambda: ListTexture(shot.gpu.context))
    shelf.fill([cells, lists])
    shelf.use("lamp_shelf")
    values["cell_scale"] = scale, -scale * math.log2(first)
    block.defines |= {"LAMPS": 1, "LAMP_TEXELS": texels, "CELLS": f"ivec3({ACROSS}, {UP}, {DEEP})"}


def _gap(centre: float, low: float, high: float, near: float, far: float) -> float:
    """From a coordinate to a cell that lies between two slopes, and two scales of those."""
    return max(min(low * near, low * far) - centre, centre - max(high * near, high * far), 0.0)


@kernel
def _fill(
    spheres: FloatRows,
    edges: FloatRows,
    slabs: FloatRows,
    lamps: SingleRows,
    counts: Ints,
    starts: Ints,
    out: SingleRows,
) -> None:
    """Count the lamps whose spheres touch each cell's box. Given room for them, copy them there too."""
    for lamp in range(len(spheres)):
        x, y, depth, reach = spheres[lamp, 0], spheres[lamp, 1], spheres[lamp, 2], spheres[lamp, 3]
        for k in range(DEEP):
            near, far = slabs[k, 1], slabs[k + 1, 1]
            in_slab = reach * reach - max(slabs[k, 0] - depth, depth - slabs[k + 1, 0], 0.0) ** 2
            for j in range(UP if in_slab > 0.0 else 0):
                in_row = in_slab - _gap(y, edges[1, j], edges[1, j + 1], near, far) ** 2
                for i in range(ACROSS if in_row > 0.0 else 0):
                    cell = (k * UP + j) * ACROSS + i
                    if (
                        _gap(x, edges[0, i], edges[0, i + 1], near, far) ** 2 < in_row
                        and counts[cell] < MOST_IN_A_CELL
                    ):
                        for lane in range(lamps.shape[1] if len(out) else 0):
                            out[starts[cell] + counts[cell], lane] = lamps[lamp, lane]
                        counts[cell] += 1
