"""Clustered lighting, for many lamps: the view is cut into cells, and each lists the lamps that reach it.

The cells are columns and rows of the screen, in slabs whose depth grows by a constant factor.
shaders/lamps.glsl reads one list of vec4s. That begins with an item for each cell: the index at which its
lamps start, and their count. Then come copies of each cell's lamps.
"""

import math
from typing import NamedTuple

import numpy as np

from engine.compiler.runtime import kernel
from engine.compiler.runtime.arrays import FloatRows, Floats, Ints, SingleRows
from engine.graphics.render.camera_pass import CameraPass
from engine.graphics.render.skins import ListTexture
from engine.graphics.render.view_block import ViewBlock
from engine.graphics.view import View
from engine.maths.vec import Array

COLUMNS = 24
ROWS = 14
SLABS = 24
MAX_LAMPS_IN_CELL = 64
_CELLS = COLUMNS * ROWS * SLABS
_MAX_DEPTH_RATIO = 60
"""The slabs cover at most this ratio of depths, to keep them thin. The first takes all that is nearer."""


class CellEdges(NamedTuple):
    """The boundaries between the cells. Each array has one more item than there are cells along it."""

    x_slopes: Floats
    y_slopes: Floats
    depths: Floats
    scales: Floats
    """At each of the depths, the metres for each unit of slope."""


def bind_lamp_grid(camera_pass: CameraPass, lamps: Array, ranges: Array) -> None:
    """Sort lamps into the cells, and bind the lists. A full cell keeps those that come first.

    Each lamp is two or three vec4s, and begins with its position relative to the camera.
    """
    block = camera_pass.block
    centers = lamps[:, 0, :3] @ np.array(block.axes).T * (1, 1, -1)  # right, up and depth
    first_depth, slabs_per_doubling = _fit_slabs(camera_pass.view, centers[:, 2], ranges)
    edges = _cell_edges(block, first_depth, slabs_per_doubling)
    cells, cell_lamps = _make_lists(edges, np.ascontiguousarray(centers), ranges, lamps)

    texture = camera_pass.cached("lamps", lambda: ListTexture(camera_pass.gpu))
    texture.fill([cells, cell_lamps])
    texture.bind("lamp_list")
    block.values["cell_scale"] = slabs_per_doubling, -slabs_per_doubling * math.log2(first_depth)
    block.defines["LAMP_TEXELS"] = lamps.shape[1]
    block.defines["CELLS"] = f"ivec3({COLUMNS}, {ROWS}, {SLABS})"


def _fit_slabs(view: View, depths: Array, ranges: Array) -> tuple[float, float]:
    """Spread the slabs over the depths that the lamps reach.

    Returns the depth at which they start, and how many slabs it takes for the depth to double.
    """
    nearest = float((depths - ranges).min())
    farthest = float((depths + ranges).max())
    first_depth = max(view.near, nearest, farthest / _MAX_DEPTH_RATIO)
    last_depth = min(view.far, farthest)
    return first_depth, SLABS / math.log2(max(last_depth / first_depth, 1.01))


def _cell_edges(block: ViewBlock, first_depth: float, slabs_per_doubling: float) -> CellEdges:
    values = block.values
    shift_x, shift_y = values["view_shift"]
    x_slopes = np.linspace(-1, 1, COLUMNS + 1) * values["view_half_width"] + shift_x
    y_slopes = np.linspace(-1, 1, ROWS + 1) * values["view_half_height"] + shift_y
    depths = np.append(0, first_depth * 2 ** (np.arange(1, SLABS + 1) / slabs_per_doubling))
    scales = np.full(SLABS + 1, float(values["orthographic_scale"])) if block.is_orthographic else depths
    return CellEdges(x_slopes, y_slopes, depths, scales)


def _make_lists(edges: CellEdges, centers: Array, ranges: Array, lamps: Array) -> tuple[Array, Array]:
    """The two parts of what the shader reads. The lamps are first counted, and then copied into place."""
    count, texels_per_lamp, _ = lamps.shape
    lamp_rows = np.ascontiguousarray(lamps, np.float32).reshape(count, -1)
    counts = np.zeros(_CELLS, np.int32)
    starts = np.zeros(_CELLS, np.int32)
    _assign_to_cells(edges, centers, ranges, lamp_rows, counts, starts, lamp_rows[:0])

    starts[1:] = counts.cumsum()[:-1]
    cell_lamps = np.empty((counts.sum(), lamp_rows.shape[1]), np.float32)
    _assign_to_cells(edges, centers, ranges, lamp_rows, np.zeros_like(counts), starts, cell_lamps)

    cells = np.zeros((_CELLS, 4), np.float32)
    cells[:, 0] = _CELLS + starts * texels_per_lamp
    cells[:, 1] = counts
    return cells, cell_lamps


@kernel
def _assign_to_cells(
    edges: CellEdges,
    centers: FloatRows,
    ranges: Floats,
    lamps: SingleRows,
    counts: Ints,
    starts: Ints,
    out: SingleRows,
) -> None:
    """Count the lamps whose spheres touch each cell's box. Unless `out` is empty, copy them there too.

    Each loop takes the squared gap along one axis from the squared range, and skips on if nothing is left.
    """
    numbers_to_copy = lamps.shape[1] if len(out) else 0
    for lamp in range(len(centers)):
        x = centers[lamp, 0]
        y = centers[lamp, 1]
        depth = centers[lamp, 2]
        range_squared = ranges[lamp] * ranges[lamp]
        for slab in range(SLABS):
            depth_gap = max(edges.depths[slab] - depth, depth - edges.depths[slab + 1], 0.0)
            left_in_slab = range_squared - depth_gap**2
            if not left_in_slab > 0.0:
                continue
            near_scale = edges.scales[slab]
            far_scale = edges.scales[slab + 1]
            for row in range(ROWS):
                left_in_row = left_in_slab - _gap(y, edges.y_slopes, row, near_scale, far_scale) ** 2
                if not left_in_row > 0.0:
                    continue
                for column in range(COLUMNS):
                    cell = (slab * ROWS + row) * COLUMNS + column
                    touches = _gap(x, edges.x_slopes, column, near_scale, far_scale) ** 2 < left_in_row
                    if touches and counts[cell] < MAX_LAMPS_IN_CELL:
                        for i in range(numbers_to_copy):
                            out[starts[cell] + counts[cell], i] = lamps[lamp, i]
                        counts[cell] += 1


def _gap(coordinate: float, slopes: Array, index: int, near_scale: float, far_scale: float) -> float:
    """The distance along one axis from a coordinate to the box around a cell, or 0 if it is within that."""
    low: float = min(slopes[index] * near_scale, slopes[index] * far_scale)
    high: float = max(slopes[index + 1] * near_scale, slopes[index + 1] * far_scale)
    return max(low - coordinate, coordinate - high, 0.0)
