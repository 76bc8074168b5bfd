"""The solid form of one piece: boxes wherever those fit it, and triangles for the rest.

Boxes are better than a model's own triangles, since neighbours merge into one smooth surface. They also
pass over the grooves and bevels with which an artist marks a floor's joins.
"""

from collections import Counter
from typing import NamedTuple

import numpy as np

from engine import Model
from engine.kernels import V3, Array, distinct, linear
from engine.plugin import merge_geometries

_DECIMALS = 3
"""Corners are rounded to millimetres."""
_RELIEF_SHARE = 0.04
_MOST_RELIEF = 0.12
"""A side is flat if it strays from its plane by no more than that share of the piece's size, or this."""
_LEVEL_SHARE = 0.25
"""At least half of a flat side must also be within this share of that relief."""
_SLAB_SHARE = 0.25
"""A piece is a slab if it is no thicker than this share of its width."""
_SNAP_SHARE = 0.01
"""A box that ends within this share of a cell from the cell's edge ends at that edge."""
_SHEET_THICKNESS = 0.1
"""What a model with no thickness is given."""
_SAMPLES = 12
"""The rays along each side of a grid that measures a piece."""
_OFF_CENTRE = np.array([0.4871, 0.5213])
"""Where rays pass through the squares of a grid, so that they miss the diagonals."""
_MOST_COLUMNS = 256
"""A blocky piece that would take more columns of boxes is not worth it."""
_LEAST_VOLUME = 1e-9
_NO_BOXES = np.zeros((0, 2, 3))
_NO_TRIANGLES = np.zeros((0, 3, 3))


class PieceForm(NamedTuple):
    """In the piece's own space."""

    boxes: Array = _NO_BOXES
    """The lowest and the highest corner of each."""
    triangles: Array = _NO_TRIANGLES
    """The three corners of each."""
    is_closed: bool = True
    """Whether the triangles enclose a volume, with no gap through which their backs could be reached."""


def form_of(model: Model, solid: str, cell: V3) -> PieceForm:
    """`solid` is as a TilePiece has it."""
    key = PieceForm, solid
    if key not in model.cache:
        model.cache[key] = _new_form(model, solid)
    form: PieceForm = model.cache[key]
    return form._replace(boxes=_snapped(form.boxes, cell))


def _new_form(model: Model, solid: str) -> PieceForm:
    if solid == "none" or not model.parts:
        return PieceForm()
    geometry = merge_geometries([part for part, _ in model.parts])
    triangles = geometry.positions.astype(float).round(_DECIMALS)[geometry.indices]
    if solid == "mesh":
        return _with_triangles(_NO_BOXES, triangles)
    bounds = np.array([triangles.min(axis=(0, 1)), triangles.max(axis=(0, 1))])
    if solid == "box":
        return PieceForm(_thick_enough(bounds))
    for fit in (_as_blocks, _as_box, _as_floor):
        if form := fit(triangles, bounds):
            return form
    return _with_triangles(_NO_BOXES, triangles)


def _with_triangles(boxes: Array, triangles: Array) -> PieceForm:
    edges: Counter[tuple[object, object]] = Counter()
    for first, second, third in (map(tuple, corners) for corners in triangles.tolist()):
        edges.update([(first, second), (second, third), (third, first)])
    has_gaps = any(count != edges[end, start] for (start, end), count in edges.items())
    if len(triangles) and (has_gaps or linear.determinant(triangles).sum() < _LEAST_VOLUME):
        return PieceForm(boxes, _once_each(triangles), is_closed=False)
    return PieceForm(boxes, triangles)


def _once_each(triangles: Array) -> Array:
    """A sheet may have a triangle for each side, which would be taken for a join between two pieces."""
    firsts: dict[frozenset[tuple[float, ...]], int] = {}
    for index, corners in enumerate(triangles.tolist()):
        firsts.setdefault(frozenset(map(tuple, corners)), index)
    return triangles[list(firsts.values())]


def _as_blocks(triangles: Array, bounds: Array) -> PieceForm | None:
    """The exact boxes of a closed model whose faces all lie along the axes, such as a doorway or stairs."""
    if not (np.ptp(triangles, axis=1) == 0).any(axis=1).all():
        return None
    xs = distinct(triangles[..., 0])
    zs = distinct(triangles[..., 2])
    if not 0 < (len(xs) - 1) * (len(zs) - 1) <= _MOST_COLUMNS:
        return None
    if (bounds[1] - bounds[0]).min() == 0:
        return None
    lows = _grid(xs[:-1], zs[:-1])
    highs = _grid(xs[1:], zs[1:])
    heights, facings = _crossings(triangles, lows + (highs - lows) * _OFF_CENTRE, axis=1)
    boxes = []
    for (x0, z0), (x1, z1), column in zip(lows.tolist(), highs.tolist(), heights, strict=True):
        (crossed,) = np.isfinite(column).nonzero()
        tops = np.sort(column[crossed[facings[crossed] > 0]])
        bottoms = np.sort(column[crossed[facings[crossed] < 0]])
        if len(tops) != len(bottoms) or (tops <= bottoms).any():
            return None
        boxes += [[(x0, y0, z0), (x1, y1, z1)] for y0, y1 in zip(bottoms, tops, strict=True)]
    return PieceForm(np.array(boxes).round(_DECIMALS)) if boxes else None


def _as_box(triangles: Array, bounds: Array) -> PieceForm | None:
    """One box, if each broad side of the model is flat."""
    size = bounds[1] - bounds[0]
    relief = _relief_of(size)
    box = bounds.copy()
    for axis in range(3):
        is_rim = np.delete(size, axis).min() <= _SLAB_SHARE * size.max()
        if is_rim and size[axis] > size.min():
            continue
        nearest, farthest = _outer_surfaces(triangles, bounds, axis)
        for side, depths in enumerate((nearest, farthest)):
            plane = _plane_of(depths, relief)
            if plane is None or max(abs(depths - plane).max(), abs(bounds[side, axis] - plane)) > relief:
                return None
            box[side, axis] = plane
    return PieceForm(_thick_enough(box))


def _as_floor(triangles: Array, bounds: Array) -> PieceForm | None:
    """A slab, with the triangles of whatever stands on it, such as rubble or a wall."""
    size = bounds[1] - bounds[0]
    relief = _relief_of(size)
    _, heights = _outer_surfaces(triangles, bounds, axis=1)
    level = _plane_of(heights, relief)
    if level is None or heights.min() < level - relief:
        return None
    if level - bounds[0, 1] > _SLAB_SHARE * min(size[0], size[2]):
        return None
    slab = bounds.copy()
    slab[1, 1] = level
    return _with_triangles(_thick_enough(slab), triangles[triangles[..., 1].max(axis=1) > level + relief])


def _relief_of(size: Array) -> float:
    return min(_RELIEF_SHARE * float(size.max()), _MOST_RELIEF)


def _plane_of(depths: Array, relief: float) -> float | None:
    """Where most of a side lies. None if it has a hole, or slopes."""
    if not np.isfinite(depths).all():
        return None
    plane = float(np.sort(depths)[len(depths) // 2])
    level_count = np.count_nonzero(abs(depths - plane) <= _LEVEL_SHARE * relief)
    return round(plane, _DECIMALS) if 2 * level_count > len(depths) else None


def _outer_surfaces(triangles: Array, bounds: Array, axis: int) -> tuple[Array, Array]:
    """For a grid of lines along an axis, the least and the greatest coordinates at which each meets it."""
    low, high = np.delete(bounds, axis, axis=1)
    steps = np.arange(_SAMPLES)
    points = low + (high - low) * (_grid(steps, steps) + _OFF_CENTRE) / _SAMPLES
    depths, _ = _crossings(triangles, points, axis)
    return np.fmin.reduce(depths, axis=1), np.fmax.reduce(depths, axis=1)


def _grid(first: Array, second: Array) -> Array:
    return np.column_stack([first.repeat(len(second)), np.tile(second, len(first))])


def _crossings(triangles: Array, points: Array, axis: int) -> tuple[Array, Array]:
    """Where lines along an axis cross each triangle, or NaN. Also, which way each triangle faces along Y."""
    across = np.delete(triangles, axis, axis=2)
    first_edge = across[:, 1] - across[:, 0]
    second_edge = across[:, 2] - across[:, 0]
    areas = _cross(first_edge, second_edge)
    offsets = points[:, None] - across[:, 0]
    along = triangles[..., axis]
    with np.errstate(all="ignore"):
        u = _cross(offsets, second_edge) / areas
        v = _cross(first_edge, offsets) / areas
        depths = along[:, 0] + u * (along[:, 1] - along[:, 0]) + v * (along[:, 2] - along[:, 0])
        is_inside = (u >= 0) & (v >= 0) & (u + v <= 1)
    return np.where(is_inside, depths, np.nan), -np.sign(areas)


def _cross(first: Array, second: Array) -> Array:
    area: Array = first[..., 0] * second[..., 1] - first[..., 1] * second[..., 0]
    return area


def _thick_enough(box: Array) -> Array:
    """As an array of one box. A sheet that lies flat grows downward, and one that stands grows both ways."""
    is_flat = box[1] <= box[0]
    growth = _SHEET_THICKNESS * np.array([[-0.5, -1, -0.5], [0.5, 0, 0.5]])
    boxes: Array = (box + growth * is_flat)[None]
    return boxes


def _snapped(boxes: Array, cell: V3) -> Array:
    """Close the hairline gaps that a piece a little smaller than its cell would leave."""
    half_cell = np.array(cell) / 2
    edges = (boxes / half_cell).round() * half_cell
    is_near = abs(boxes - edges) <= 2 * _SNAP_SHARE * half_cell
    is_near &= edges != 0  # A cell's edges are on either side of the origin.
    is_near[..., 1] = False
    snapped = np.where(is_near, edges, boxes)
    return np.where(snapped[:, :1] < snapped[:, 1:], snapped, boxes)
