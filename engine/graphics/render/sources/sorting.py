"""Putting the draws of a list into the order in which they are drawn."""

from dataclasses import replace

import numpy as np

from engine.assets.geometry import measures_of
from engine.graphics.render.instances import MATRIX, UV_WINDOW
from engine.graphics.render.sources.crowds import simplify_crowd
from engine.graphics.render.sources.draw_key import Draw, DrawKey
from engine.graphics.render.sources.draw_list import DrawList, run_starts
from engine.graphics.render.sources.sheets import sheet_of
from engine.maths.vec import Array

_MAX_RUNS_WITHOUT_SHEET = 24
"""If blended things would take more draw calls than this, sprites are given one texture to share."""
_WHOLE_TEXTURE = (1.0, 1.0, 0.0, 0.0)


def sort_draws(draw_list: DrawList) -> None:
    """Fill `solid`, `decals` and `see_through`. Blended things go from far to near, then additive ones."""
    by_alpha: dict[str, list[Draw]] = {"opaque": [], "mask": [], "decal": [], "blend": [], "add": []}
    for draw in draw_list.draws:
        by_alpha[draw.key.alpha].append(draw)
    solid = by_alpha["opaque"] + by_alpha["mask"]
    request = draw_list.request
    if request.camera_back is None:
        draw_list.solid = [draw for draw in solid if not draw.key.material.unlit]
        return

    # In a parallel view, far things are too coarse to find normals from, so they can't be simplified.
    is_parallel = request.volume.pixel_size[1] != 0
    if not is_parallel:
        solid = [simplify_crowd(draw, draw_list.placed) for draw in solid]
    # A ground or a backdrop goes last, when most of it is hidden.
    draw_list.solid = sorted(solid, key=lambda draw: _rough_size(draw, draw_list.placed))
    draw_list.decals = by_alpha["decal"]
    draw_list.see_through = _far_to_near(draw_list, by_alpha["blend"], request.camera_back) + by_alpha["add"]


def _rough_size(draw: Draw, placed: Array) -> float:
    """About how many metres across the first instance is."""
    x_axis = placed[draw.start, 0 : MATRIX.stop : 4]
    return float(np.abs(x_axis).max() * measures_of(draw.key.geometry).extent)


def _far_to_near(draw_list: DrawList, draws: list[Draw], camera_back: tuple[float, ...]) -> list[Draw]:
    """Copy the draws' instances into order of depth. Returns a draw for each run that shares a key."""
    if not draws:
        return []
    depths = np.concatenate([_depths(draw, draw_list.placed, camera_back) for draw in draws])
    order = depths.argsort(kind="stable")
    instances = np.concatenate([np.arange(draw.start, draw.start + draw.instance_count) for draw in draws])[
        order
    ]
    key_indices = np.arange(len(draws)).repeat([draw.instance_count for draw in draws])[order]
    keys = [draw.key for draw in draws]
    if len(run_starts(key_indices)) > _MAX_RUNS_WITHOUT_SHEET:
        keys, new_indices = _share_one_sheet(draw_list, draws)
        key_indices = new_indices[key_indices]

    run = draw_list.reserve(len(order))
    draw_list.placed[run] = draw_list.placed.take(instances, 0)
    draw_list.rows[run] = draw_list.rows.take(instances)
    if any(key.defines for key in keys):
        draw_list.extra[run] = draw_list.extra.take(instances, 0)
    starts = run_starts(key_indices)
    counts = np.diff(starts, append=len(order))
    runs = zip(key_indices[starts].tolist(), starts.tolist(), counts.tolist(), strict=True)
    return [Draw(keys[index], run.start + start, count) for index, start, count in runs]


def _depths(draw: Draw, placed: Array, camera_back: tuple[float, ...]) -> Array:
    """Where each instance's centre is along the camera's +Z."""
    # That is a weighted sum of the twelve numbers of its matrix, so a whole draw takes one product.
    center, _ = measures_of(draw.key.geometry)
    weights = np.outer(camera_back, (*center, 1)).ravel().astype(np.float32)
    depths: Array = placed[draw.run, MATRIX] @ weights
    return depths


def _share_one_sheet(draw_list: DrawList, draws: list[Draw]) -> tuple[list[DrawKey], Array]:
    """Put the sprites' textures on one sheet, since mingled sprites would take a draw call for each run.

    Returns the keys, and for each draw the index of the one that it now uses.
    """
    keys = [draw.key for draw in draws]
    key_indices = np.arange(len(draws))
    sprites = [index for index, key in enumerate(keys) if key.billboard]
    sheet, windows = sheet_of([keys[index].material.texture for index in sprites])
    for index, window in zip(sprites, windows, strict=True):
        if window is None:
            continue
        key = keys[index]
        if len(keys) == len(draws):
            keys.append(key._replace(material=replace(key.material, texture=sheet), defines=("WINDOWED",)))
        key_indices[index] = len(draws)
        extra = draw_list.extra[draws[index].run]
        if not key.defines:
            extra[:] = 0
            extra[:, UV_WINDOW] = _WHOLE_TEXTURE
        scale = window[:2]
        offset = window[2:]
        extra[:, UV_WINDOW] = extra[:, UV_WINDOW] * np.tile(scale, 2) + (0, 0, *offset)
    return keys, key_indices
