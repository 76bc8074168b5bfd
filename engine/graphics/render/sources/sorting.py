"""Putting a camera's draws into the order in which they are drawn."""

from typing import NamedTuple

import numpy as np

from engine.compiler.runtime import kernel, with_width
from engine.compiler.runtime.arrays import FloatRows, Longs, SingleRows, Singles
from engine.graphics.render.instances import EXTRA_WIDTH, PLACED_WIDTH, UV_WINDOW, matrix_row
from engine.graphics.render.sources.crowds import MIN_CROWD, simplify_crowd
from engine.graphics.render.sources.draw_key import Draw, DrawKey
from engine.graphics.render.sources.draw_list import DrawList
from engine.graphics.render.sources.packing import InstanceRows
from engine.graphics.render.sources.sprites import billboard_key
from engine.graphics.render.sources.volumes import CAMERA
from engine.maths.vec import V3, Array

_MAX_RUNS_WITHOUT_SHEET = 24
"""If blended things would take more draw calls than this, sprites are given one texture to share."""
_WHOLE_TEXTURE = (1.0, 1.0, 0.0, 0.0)


class _Blended(NamedTuple):
    """An item in each array for each blended instance."""

    instances: Longs
    draws: Longs
    """The index of its draw."""
    depths: Singles
    """Where its centre is along the camera's +Z."""


def sort_draws(draw_list: DrawList) -> None:
    """Fill `solid`, `decals` and `see_through`. Blended things go from far to near, then additive ones."""
    draws = draw_list.draws[CAMERA]
    by_alpha: dict[str, list[Draw]] = {"opaque": [], "mask": [], "decal": [], "blend": [], "add": []}
    for draw in draws:
        by_alpha[draw.key.alpha].append(draw)
    draw_list.solid = _small_to_large(draw_list, by_alpha["opaque"] + by_alpha["mask"])
    draw_list.decals = by_alpha["decal"]
    draw_list.see_through = _far_to_near(draw_list, by_alpha["blend"]) + by_alpha["add"]


def _small_to_large(draw_list: DrawList, draws: list[Draw]) -> list[Draw]:
    """A ground or a backdrop goes last, when most of it is hidden."""
    placed = draw_list.placed
    # In a parallel view, far things are too coarse to find normals from, so they can't be simplified.
    if not draw_list.volumes.is_parallel:
        draws = [simplify_crowd(draw, placed) if draw.instance_count >= MIN_CROWD else draw for draw in draws]
    starts = np.array([draw.start for draw in draws], np.int64)
    sizes = np.array([draw.key.extent for draw in draws], np.float32)
    _scale_as_instances(sizes, starts, placed)
    return [draws[index] for index in sizes.argsort(kind="stable").tolist()]


@kernel
def _scale_as_instances(sizes: Singles, instances: Longs, placed: SingleRows) -> None:
    """Multiply each size by about the scale of an instance's X axis."""
    for index, instance in enumerate(instances):
        x, y, z = matrix_row(placed, instance, 0)
        sizes[index] *= max(abs(x), abs(y), abs(z))


def _far_to_near(draw_list: DrawList, draws: list[Draw]) -> list[Draw]:
    """Copy the draws' instances into order of depth. Returns a draw for each run that shares a key."""
    if not draws:
        return []
    counts = [draw.instance_count for draw in draws]
    total = sum(counts)
    if total == 1:
        return draws
    blended = _Blended(np.empty(total, np.int64), np.empty(total, np.int64), np.empty(total, np.float32))
    starts = np.array([draw.start for draw in draws], np.int64)
    centers = np.array([draw.key.center for draw in draws], float)
    camera_back = draw_list.volumes.camera_back
    _measure_depths(starts, np.array(counts, np.int64), centers, camera_back, draw_list.placed, blended)
    order = blended.depths.argsort(kind="stable")
    key_indices = blended.draws[order]
    keys = [draw.key for draw in draws]
    run_ends = _run_ends(key_indices)
    if len(run_ends) > _MAX_RUNS_WITHOUT_SHEET:
        keys, new_indices = _share_one_sheet(draw_list, draws)
        key_indices = new_indices[key_indices]
        run_ends = _run_ends(key_indices)

    first = draw_list.reserve(total).start
    with_extra = any(key.defines for key in keys)
    _copy_instances(blended.instances[order], first, with_extra, draw_list.arrays)
    runs = zip([0, *run_ends], run_ends, strict=False)
    return [Draw(keys[key_indices[start]], first + start, end - start) for start, end in runs]


def _run_ends(values: Array) -> list[int]:
    """The index just past each run of equal values."""
    (last_of_runs,) = (values[1:] != values[:-1]).nonzero()
    return [*(last_of_runs + 1).tolist(), len(values)]


@kernel
def _measure_depths(
    starts: Longs, counts: Longs, centers: FloatRows, camera_back: V3, placed: SingleRows, out: _Blended
) -> None:
    """`starts`, `counts` and `centers` are by draw."""
    placed = with_width(placed, PLACED_WIDTH)
    index = 0
    for draw in range(len(starts)):
        for instance in range(starts[draw], starts[draw] + counts[draw]):
            depth = 0.0
            for k in range(3):
                coordinate = placed[instance, 4 * k + 3]
                for axis in range(3):
                    coordinate += placed[instance, 4 * k + axis] * centers[draw, axis]
                depth += coordinate * camera_back[k]
            out.instances[index] = instance
            out.draws[index] = draw
            out.depths[index] = depth
            index += 1


@kernel
def _copy_instances(sources: Longs, first: int, with_extra: bool, rows: InstanceRows) -> None:
    placed = with_width(rows.placed, PLACED_WIDTH)
    extra = with_width(rows.extra, EXTRA_WIDTH)
    for index, source in enumerate(sources):
        placed[first + index] = placed[source]
        rows.entity_rows[first + index] = rows.entity_rows[source]
        if with_extra:
            extra[first + index] = extra[source]


def _share_one_sheet(draw_list: DrawList, draws: list[Draw]) -> tuple[list[DrawKey], Array]:
    """Put the sprites' textures on one sheet, since mingled sprites would take a draw call for each run.

    Returns the keys, and for each draw the index of the one that it now uses.
    """
    from engine.graphics.render.sources.sheets import sheet_of

    keys = [draw.key for draw in draws]
    key_indices = np.arange(len(draws))
    sprites = [index for index, key in enumerate(keys) if key.billboard]
    sheet, windows = sheet_of([keys[index].material.texture for index in sprites])
    for index, window in zip(sprites, windows, strict=True):
        if sheet is None or window is None:
            continue
        if len(keys) == len(draws):
            keys.append(billboard_key(sheet, "blend", is_windowed=True))
        key_indices[index] = len(draws)
        extra = draw_list.extra[draws[index].run]
        if not keys[index].defines:
            extra[:] = 0
            extra[:, UV_WINDOW] = _WHOLE_TEXTURE
        scale = window[:2]
        offset = window[2:]
        extra[:, UV_WINDOW] = extra[:, UV_WINDOW] * np.tile(scale, 2) + (0, 0, *offset)
    return keys, key_indices
