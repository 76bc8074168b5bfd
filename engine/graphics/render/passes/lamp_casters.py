"""Telling apart, among the instances that cast lamps' shadows, those of each row of the atlas."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from engine.compiler.runtime import kernel, with_width
from engine.compiler.runtime.arrays import Flags, FloatRows, Longs
from engine.graphics.components.lights import MAX_SHADOWED_LAMPS
from engine.graphics.render.instances import (
    EXTRA_WIDTH,
    HIDDEN_TEXEL,
    JOINTS_TEXEL,
    MATERIAL_ALPHA,
    PLACED_WIDTH,
    TILE,
    UV_WINDOW,
)
from engine.graphics.render.sources.draw_key import Draw, DrawKey
from engine.graphics.render.sources.draw_list import DrawList
from engine.graphics.render.sources.packing import InstanceRows
from engine.graphics.render.sources.volumes import FACES, FIRST_LAMP_TILE, LAMPS
from engine.maths.vec import Array

# What a draw reads besides its placed rows.
_POSED = 1
_VARIED = 2
_UNSTEADY = 4
_HIDING = 8

# An instance is described by its placed row, and then by these.
_SERIAL = PLACED_WIDTH
_FIRST_JOINT = _SERIAL + 1
_ALPHA = _SERIAL + 2
_FIRST_BIT = _SERIAL + 3
_TILING = _SERIAL + 4
_DESCRIPTION_WIDTH = _TILING + 2
_UV_SCALE = UV_WINDOW.start


class RowCasters(NamedTuple):
    """What casts one row's shadows. Two that are equal give the same picture, unless `is_unsteady`."""

    instances: bytes
    poses: bytes
    """If any of the instances is posed, every pose in the picture. If any hides nodes, the hidden bits."""
    is_unsteady: bool
    """Whether any of their keys `may_change_by_itself`."""


class _DrawArrays(NamedTuple):
    """An item in each for each draw."""

    starts: Longs
    counts: Longs
    serials: Longs
    reads: Longs


_NOTHING = RowCasters(b"", b"", is_unsteady=False)


def casters_by_row(draw_list: DrawList) -> list[RowCasters]:
    draws = draw_list.draws[LAMPS]
    casters = [_NOTHING] * MAX_SHADOWED_LAMPS
    if not draws:
        return casters
    arrays = _arrays_of(draws)
    descriptions = np.zeros((arrays.counts.sum(), _DESCRIPTION_WIDTH))
    edges = np.zeros(MAX_SHADOWED_LAMPS + 1, np.int64)
    reads = np.zeros(MAX_SHADOWED_LAMPS, np.int64)
    _describe_by_row(arrays, draw_list.arrays, edges, reads, descriptions)

    poses = b"".join([pose.tobytes() for pose in draw_list.poses]) if (reads & _POSED).any() else b""
    reads_by_row = reads.tolist()
    for row, (start, end) in enumerate(pairwise(edges.tolist())):
        if end > start:
            its_poses = b""
            if reads_by_row[row] & _POSED:
                its_poses = poses
            elif reads_by_row[row] & _HIDING:
                its_poses = draw_list.hidden_bits.tobytes()
            is_unsteady = bool(reads_by_row[row] & _UNSTEADY)
            casters[row] = RowCasters(descriptions[start:end].tobytes(), its_poses, is_unsteady)
    return casters


def draws_in_rows(draw_list: DrawList, rows: list[int]) -> tuple[list[Draw], bool]:
    """The lamps' draws, cut down to some rows. Their instances are moved to the front of each run.

    It also returns whether any had to be moved.
    """
    draws = draw_list.draws[LAMPS]
    is_wanted = np.zeros(MAX_SHADOWED_LAMPS, np.bool_)
    is_wanted[rows] = True
    starts = np.array([draw.start for draw in draws], np.int64)
    counts = np.array([draw.instance_count for draw in draws], np.int64)
    has_moved = _move_to_front(starts, counts, is_wanted, draw_list.arrays)
    shortened = zip(draws, counts.tolist(), strict=True)
    return [Draw(draw.key, draw.start, count, draw.volume) for draw, count in shortened if count], has_moved


def _arrays_of(draws: list[Draw]) -> _DrawArrays:
    return _DrawArrays(
        np.array([draw.start for draw in draws], np.int64),
        np.array([draw.instance_count for draw in draws], np.int64),
        np.array([draw.key.serial for draw in draws], np.int64),
        np.array([_reads(draw.key) for draw in draws], np.int64),
    )


def _reads(key: DrawKey) -> int:
    bits = _UNSTEADY if key.may_change_by_itself else 0
    if "POSED" in key.defines:
        bits |= _POSED
    if "VARIED" in key.defines:
        bits |= _VARIED
    if key.sections:
        bits |= _HIDING
    return bits


@kernel
def _describe_by_row(
    draws: _DrawArrays, instances: InstanceRows, edges: Longs, reads: Longs, out: FloatRows
) -> None:
    """Describe each instance of each draw in `out`. A row's are from its item of `edges` up to the next."""
    placed = with_width(instances.placed, PLACED_WIDTH)
    extra = with_width(instances.extra, EXTRA_WIDTH)
    out = with_width(out, _DESCRIPTION_WIDTH)
    # Each row's count is added to the starts of those after it. These are kept one place on, and as each
    # advances it becomes the row's end.
    for draw in range(len(draws.starts)):
        for instance in range(draws.starts[draw], draws.starts[draw] + draws.counts[draw]):
            row = _atlas_row(placed, instance)
            reads[row] |= draws.reads[draw]
            if row + 2 < len(edges):
                edges[row + 2] += 1
    for index in range(1, len(edges)):
        edges[index] += edges[index - 1]

    for draw in range(len(draws.starts)):
        for instance in range(draws.starts[draw], draws.starts[draw] + draws.counts[draw]):
            row = _atlas_row(placed, instance)
            place = edges[row + 1]
            edges[row + 1] += 1
            for k in range(PLACED_WIDTH):
                out[place, k] = placed[instance, k]
            out[place, _SERIAL] = draws.serials[draw]
            if draws.reads[draw] & _POSED:
                out[place, _FIRST_JOINT] = extra[instance, JOINTS_TEXEL]
            if draws.reads[draw] & _HIDING:
                out[place, _FIRST_BIT] = extra[instance, HIDDEN_TEXEL]
            if draws.reads[draw] & _VARIED:
                out[place, _ALPHA] = extra[instance, MATERIAL_ALPHA]
                out[place, _TILING] = extra[instance, _UV_SCALE]
                out[place, _TILING + 1] = extra[instance, _UV_SCALE + 1]


@kernel
def _move_to_front(starts: Longs, counts: Longs, is_wanted: Flags, instances: InstanceRows) -> bool:
    """In each run, put the instances of the wanted rows first, and leave in `counts` how many those are."""
    has_moved = False
    for draw in range(len(starts)):
        front = starts[draw]
        for instance in range(starts[draw], starts[draw] + counts[draw]):
            if not is_wanted[_atlas_row(instances.placed, instance)]:
                continue
            if instance != front:
                _swap(instances.placed, instance, front)
                _swap(instances.extra, instance, front)
                has_moved = True
            front += 1
        counts[draw] = front - starts[draw]
    return has_moved


def _atlas_row(placed: Array, instance: int) -> int:
    return (int(placed[instance, TILE]) - FIRST_LAMP_TILE) // FACES


def _swap(rows: Array, first: int, second: int) -> None:
    for k in range(rows.shape[1]):
        rows[first, k], rows[second, k] = rows[second, k], rows[first, k]
