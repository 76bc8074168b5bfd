"""The shadows of point and spot lights.

They share one depth texture, the atlas. Each lamp has a row of it, with the six faces of a cube around the
lamp side by side. A row is drawn again only when what it shows has changed.
"""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from engine.graphics.components.lights import MAX_SHADOWED_LAMPS
from engine.graphics.render.camera_pass import CameraPass
from engine.graphics.render.instance_batch import InstanceBatch
from engine.graphics.render.passes.shadows import ShadowMap, casting_into, make_shadow_map
from engine.graphics.render.programs import UNITS
from engine.graphics.render.sources.culling import Volume
from engine.graphics.render.sources.draw_list import DrawRequest
from engine.graphics.render.target import PixelRect
from engine.maths.vec import Array

_FACES = 6
_FACE_DIRECTIONS = np.concatenate([np.eye(3), -np.eye(3)])
"""+X, +Y, +Z, -X, -Y and -Z."""
_FACE_REACH = math.radians(57)
"""A little more than the 55 degrees from a face's middle to its corners."""
_FIRST_ROW_COUNT = 4
"""The atlas starts with this many rows. When more are needed, it grows once, to MAX_SHADOWED_LAMPS."""
_MAX_TAPS = 2

# shaders/lamps.glsl has these two as well.
_NEAR_SHARE = 0.002
"""The near plane, as a share of the lamp's range."""
_INSET = 0.96
"""The share of a face that its 90 degrees fill, which leaves room for the filter."""


class ShadowedLamp(NamedTuple):
    """A lamp that casts shadows in this picture."""

    key: int
    """The same for this lamp in every picture."""
    entity_row: int
    position: Array
    range: float
    axis: Array
    """The direction of its cone, of any length. It is zero for a point light."""
    angle: float
    """From the cone's axis to its edge. It is pi for a point light."""


class _AtlasRowContents(NamedTuple):
    """All that decides what a row of the atlas looks like."""

    range: float
    faces: list[int]
    casters_fingerprint: object


@dataclass
class _AtlasRow:
    """One lamp's row of the atlas."""

    index: int
    casters: InstanceBatch
    contents: _AtlasRowContents | None = None
    """What was last drawn there for this lamp."""


@dataclass
class _AtlasLayout:
    """Which lamp has each row. A lamp keeps its row, even out of view, until another needs it."""

    row_count: int = _FIRST_ROW_COUNT
    rows: dict[int, _AtlasRow] = field(default_factory=dict)
    """By the lamp's key."""


def draw_lamp_shadows(camera_pass: CameraPass, lamps: list[ShadowedLamp]) -> list[int]:
    """Bring the lamps' shadows up to date and bind them. Returns the index of each lamp's row."""
    quality = camera_pass.quality
    side = min(max(quality.shadow_size * 3 // 8, 64), 512)  # of a face, in texels
    layout = camera_pass.cache.get(("lamp rows", side), _AtlasLayout)
    if layout.row_count < len(lamps):
        layout.row_count = MAX_SHADOWED_LAMPS
        layout.rows = {}
    size = _FACES * side, layout.row_count * side
    atlas = camera_pass.cache.get(
        ("lamp atlas", size), lambda: make_shadow_map(camera_pass.gpu.context, size)
    )

    for lamp in lamps:
        if lamp.key not in layout.rows:
            layout.rows[lamp.key] = _claim_row(camera_pass, layout, lamps)
        _update_row(camera_pass, atlas, side, layout.rows[lamp.key], lamp)

    atlas.texture.use(UNITS["lamp_shadow_map"])
    defines = camera_pass.block.defines
    defines["LAMP_ROWS"] = layout.row_count
    defines["LAMP_SIDE"] = side
    defines["LAMP_TAPS"] = min(quality.shadow_softness, _MAX_TAPS)
    return [layout.rows[lamp.key].index for lamp in lamps]


def _claim_row(camera_pass: CameraPass, layout: _AtlasLayout, lamps: list[ShadowedLamp]) -> _AtlasRow:
    """A row that was never used, or else one that is taken from a lamp that isn't among `lamps`."""
    if len(layout.rows) < layout.row_count:
        return _AtlasRow(len(layout.rows), InstanceBatch(camera_pass.gpu))
    needed = {lamp.key for lamp in lamps}
    idle_key = next(key for key in layout.rows if key not in needed)
    row = layout.rows.pop(idle_key)
    row.contents = None
    return row


def _update_row(
    camera_pass: CameraPass, atlas: ShadowMap, side: int, row: _AtlasRow, lamp: ShadowedLamp
) -> None:
    """Gather what is within a lamp's range, and draw its row if that has changed."""
    cube_planes = np.column_stack([_FACE_DIRECTIONS, np.full(_FACES, lamp.range)])
    volume = Volume(tuple(lamp.position.tolist()), cube_planes, pixel_size=(2 / side, 0.0))
    was_gathered_afresh = row.casters.gather(camera_pass.world, DrawRequest(volume, lamp_row=lamp.entity_row))
    draw_list = row.casters.draw_list
    has_user_shader = any("VALUES" in draw.key.defines for draw in draw_list.solid)  # which may read the time
    if row.contents is None or was_gathered_afresh or has_user_shader:
        fingerprint = draw_list.fingerprint()
    else:
        fingerprint = row.contents.casters_fingerprint

    faces = [face for face in range(_FACES) if _cone_reaches(lamp, face)]
    contents = _AtlasRowContents(lamp.range, faces, fingerprint)
    if contents != row.contents:
        _draw_row(camera_pass, atlas, side, row, contents)
        row.contents = contents


def _draw_row(
    camera_pass: CameraPass, atlas: ShadowMap, side: int, row: _AtlasRow, contents: _AtlasRowContents
) -> None:
    bottom = row.index * side
    casters = row.casters.draw_list.solid
    with casting_into(camera_pass, atlas, clamp_depth=False):
        atlas.framebuffer.clear(viewport=PixelRect(0, bottom, _FACES * side, side))
        if not casters:
            return
        for face in contents.faces:
            atlas.framebuffer.viewport = PixelRect(face * side, bottom, side, side)
            to_light = _face_projection(face, contents.range)
            row.casters.draw_depth(casters, [("CASTING", 1)], {"to_light": to_light})


def _cone_reaches(lamp: ShadowedLamp, face: int) -> bool:
    """Whether any of a lamp's light may fall on a face of its cube."""
    length = np.linalg.norm(lamp.axis)
    cosine = lamp.axis @ _FACE_DIRECTIONS[face] / length if length else 0.0
    angle_to_face = math.acos(min(max(cosine, -1), 1))
    return angle_to_face < lamp.angle + _FACE_REACH


def _face_projection(face: int, far: float) -> tuple[float, ...]:
    """The matrix from a position relative to the lamp to one face's clip space, as a uniform's 16 numbers."""
    axis = face % 3
    sign = 1 if face < 3 else -1
    matrix = np.zeros((4, 4))
    matrix[(axis + 1) % 3, 0] = _INSET
    matrix[(axis + 2) % 3, 1] = _INSET
    matrix[axis, 2] = sign * (1 + _NEAR_SHARE) / (1 - _NEAR_SHARE)
    matrix[axis, 3] = sign
    matrix[3, 2] = -2 * _NEAR_SHARE * far / (1 - _NEAR_SHARE)
    return tuple(matrix.ravel().tolist())
