"""The shadows of point and spot lights.

They share one depth texture, the atlas. Each lamp has a row of it, with the six faces of a cube around the
lamp side by side. A row is drawn again only when what it shows has changed, and one call draws a mesh into
every face of every such row.
"""

import math
from typing import TYPE_CHECKING, NamedTuple

import moderngl
import numpy as np

from engine.assets.library import LIBRARY
from engine.compiler.runtime import kernel
from engine.compiler.runtime.arrays import Longs
from engine.graphics.components.lights import MAX_SHADOWED_LAMPS
from engine.graphics.render.camera_pass import CameraPass
from engine.graphics.render.commands import TRANSPARENT
from engine.graphics.render.passes.lamp_records import AXIS, LampRecords
from engine.graphics.render.passes.shadows import CASTING, INTO_TILES, make_shadow_map
from engine.graphics.render.programs import UNITS
from engine.graphics.render.sources.volumes import (
    FACES,
    FIRST_LAMP,
    FIRST_LAMP_TILE,
    LAMPS,
    KernelRecord,
    VolumeRecords,
    enclose,
)
from engine.graphics.render.target import PixelRect
from engine.graphics.render.view_block import BlockArray
from engine.maths import vec
from engine.maths.vec import Array

if TYPE_CHECKING:
    from engine.graphics.render.passes.lamp_casters import RowCasters

_FACE_REACH = math.radians(57)
"""A little more than the 55 degrees from a face's middle to its corners."""
_FEW_ROWS = 4
"""The atlas has this many rows, or MAX_SHADOWED_LAMPS in a world with more lamps that have shadows."""
_MAX_TAPS = 2


class _LampAtlas:
    """The texture, and what each row of it shows."""

    def __init__(self, context: moderngl.Context, side: int, row_count: int) -> None:
        self.side = side
        """That of a face, in texels."""
        self.map = make_shadow_map(context, (FACES * side, row_count * side))
        self.contents: list[object] = [None] * row_count
        """For each row, all that decided how it was last drawn."""


class LampShadows(NamedTuple):
    """The lamps that cast shadows in one camera's picture, in the order of their volumes."""

    atlas: _LampAtlas
    rows: list[int]
    ranges: list[float]


def plan_lamp_shadows(camera_pass: CameraPass, lamps: Array, shadowed_in_world: int) -> list[int]:
    """Add some lamps' volumes to those that are culled against. Returns the index of each one's row."""
    quality = camera_pass.quality
    side = min(max(quality.shadow_size * 3 // 8, 64), 512)
    row_count = _FEW_ROWS if shadowed_in_world <= _FEW_ROWS else MAX_SHADOWED_LAMPS
    atlas = camera_pass.cache.get(
        ("lamp atlas", side, row_count), lambda: _LampAtlas(camera_pass.gpu.context, side, row_count)
    )
    rows = _rows_for(lamps["rank"].tolist(), row_count)
    camera_pass.lamp_shadows = LampShadows(atlas, rows, lamps["range"].tolist())

    block = camera_pass.block
    _add_volumes(lamps, np.array(rows, np.int64), side, block.array, camera_pass.volumes.records)
    camera_pass.volumes.lamp_count = len(rows)
    block.values["lamp_row_count"] = row_count
    block.defines["LAMP_ROWS"] = row_count
    block.defines["LAMP_SIDE"] = side
    block.defines["LAMP_TAPS"] = min(quality.shadow_softness, _MAX_TAPS)
    return rows


def _rows_for(ranks: list[int], row_count: int) -> list[int]:
    """Each lamp has the row of its rank. With more lamps than rows, it may have to take the next free one.

    A shadow's rounding depends on its row, so rows must follow from the world, and not from earlier pictures.
    """
    if max(ranks) < row_count:
        return ranks
    row_by_rank: dict[int, int] = {}
    for rank in sorted(ranks):
        row = rank % row_count
        while row in row_by_rank.values():
            row = (row + 1) % row_count
        row_by_rank[rank] = row
    return [row_by_rank[rank] for rank in ranks]


def draw_lamp_shadows(camera_pass: CameraPass) -> None:
    """Bring the rows up to date, and bind the atlas."""
    if not camera_pass.lamp_shadows:
        return
    atlas, rows, ranges = camera_pass.lamp_shadows
    casters = _casters(camera_pass)
    faces = camera_pass.volumes.records["faces"][FIRST_LAMP:].tolist()
    files = LIBRARY.version, camera_pass.gpu.programs.library.version
    changed = {}
    for row, reach, its_faces in zip(rows, ranges, faces, strict=False):
        contents = reach, its_faces, files, casters[row]
        if casters[row].is_unsteady or contents != atlas.contents[row]:
            atlas.contents[row] = None  # It stays so if a shader is wrong.
            changed[row] = contents
    if changed:
        _draw_rows(camera_pass, atlas, sorted(changed))
        for row, contents in changed.items():
            atlas.contents[row] = contents
    camera_pass.commands.bind_texture(UNITS["lamp_shadow_map"], atlas.map.texture)


def _casters(camera_pass: CameraPass) -> list["RowCasters"]:
    """What each row shows. In a still scene, it is not worked out again."""
    kept = camera_pass.kept
    batch = camera_pass.batch
    if kept.lamp_casters is None or kept.lamp_casters[0] != batch.version:
        from engine.graphics.render.passes.lamp_casters import casters_by_row

        kept.lamp_casters = batch.version, casters_by_row(batch.draw_list)
    return kept.lamp_casters[1]


def _draw_rows(camera_pass: CameraPass, atlas: _LampAtlas, rows: list[int]) -> None:
    """`rows` is in order. Neighbours are cleared together."""
    commands = camera_pass.commands
    commands.draw_into(atlas.map.framebuffer, atlas.map.whole, INTO_TILES)
    firsts = [row for row in rows if row - 1 not in rows]
    lasts = [row for row in rows if row + 1 not in rows]
    for first, last in zip(firsts, lasts, strict=True):
        height = (last + 1 - first) * atlas.side
        commands.clear(TRANSPARENT, PixelRect(0, first * atlas.side, FACES * atlas.side, height))

    batch = camera_pass.batch
    draws = batch.draw_list.draws[LAMPS]
    if draws and len(rows) < camera_pass.volumes.lamp_count:
        from engine.graphics.render.passes.lamp_casters import draws_in_rows

        draws, has_moved_instances = draws_in_rows(batch.draw_list, rows)
        if has_moved_instances:
            batch.note_edit()
    batch.draw(draws, CASTING)


@kernel
def _add_volumes(
    lamps: LampRecords, rows: Longs, side: int, blocks: BlockArray, volumes: VolumeRecords
) -> None:
    """Each lamp's volume is the cube around its range."""
    for index in range(len(lamps)):
        lamp = lamps[index]
        volume = volumes[FIRST_LAMP + index]
        volume.eye = lamp.position
        volume.pixel_growth = 2 / side
        volume.first_tile = FIRST_LAMP_TILE + FACES * rows[index]
        volume.lamp_row = lamp.entity_row
        for face in range(FACES):
            volume.planes[face, face % 3] = 1.0 if face < 3 else -1.0
            volume.planes[face, 3] = lamp.range
            if _cone_reaches(lamp, face):
                volume.faces |= 1 << face
        blocks[0].lamp_row_ranges[rows[index]] = lamp.range
    enclose(volumes, LAMPS, FIRST_LAMP, len(lamps))


def _cone_reaches(lamp: KernelRecord, face: int) -> bool:
    """Whether any of a lamp's light may fall on a face of its cube."""
    axis = vec.normalize((lamp.vectors[AXIS, 0], lamp.vectors[AXIS, 1], lamp.vectors[AXIS, 2]))
    cosine = axis[face % 3] if face < 3 else -axis[face % 3]
    is_reached: bool = math.acos(min(max(cosine, -1.0), 1.0)) < lamp.angle + _FACE_REACH
    return is_reached
