"""Lamps' shadows. Each has a row of one depth texture, with the six faces of a cube around it."""

import math
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from engine.graphics.components.lights import MAX_SHADOWED_LAMPS
from engine.graphics.render.batch import Batch
from engine.graphics.render.passes.shadows import casting, shadow_map
from engine.graphics.render.programs import UNITS
from engine.graphics.render.shot import CameraPass
from engine.graphics.render.sources.culling import Volume
from engine.graphics.render.sources.draw_list import DrawRequest
from engine.maths.vec import Array

_WAYS = np.concatenate([np.eye(3), -np.eye(3)])
_NEAR, _INSET = 0.002, 0.96
"""As shares of the range and of a face. shaders/lamps.glsl has the same."""


class Lamp(NamedTuple):
    name: int
    row: int
    place: Array
    range: float
    axis: Array
    angle: float


@dataclass
class _Row:
    casters: Batch
    shows: Any = None


@dataclass
class _Rows:
    """Which lamp's shadows each row of the texture holds."""

    of: dict[int, tuple[int, _Row]] = field(default_factory=dict)
    count: int = 4


def draw_lamp_shadows(shot: CameraPass, lamps: list[Lamp]) -> list[int]:
    """Returns each one's row. A row is drawn again only when what it shows has changed."""
    side = min(max(shot.quality.shadow_size * 3 // 8, 64), 512)
    rows = shot.store.get(("lamp rows", side), _Rows)
    if rows.count < len(lamps):
        rows.count, rows.of = MAX_SHADOWED_LAMPS, {}
    into = shot.store.get(
        ("lamp map", side, rows.count), lambda: shadow_map(shot.gpu.context, (6 * side, rows.count * side))
    )
    for lamp in lamps:
        number, row = rows.of[lamp.name] = rows.of.get(lamp.name) or _free_row(shot, rows, lamps)
        planes = np.column_stack([_WAYS, np.full(6, lamp.range)])
        volume = Volume(tuple(lamp.place.tolist()), planes, (2 / side, 0.0))
        changed = row.casters.gather(shot.world, DrawRequest(volume, lamp_row=lamp.row))
        own, faces = row.casters.list, [face for face in range(6) if _lights(lamp, _WAYS[face])]
        is_lively = any("VALUES" in draw.key.defines for draw in own.solid)
        shows = (
            lamp.range,
            faces,
            own.fingerprint() if changed or is_lively or not row.shows else row.shows[2],
        )
        if shows != row.shows:
            with casting(shot, into, clamped=False):
                into.clear(viewport=(0, number * side, 6 * side, side))
                for face in faces if own.solid else ():
                    into.viewport = face * side, number * side, side, side
                    row.casters.measure(own.solid, [("CASTING", 1)], {"to_light": _to_face(face, lamp.range)})
            row.shows = shows
    into.depth_attachment.use(UNITS["lamp_shadow_map"])  # type: ignore[union-attr]
    shot.block.defines |= {
        "LAMP_ROWS": rows.count,
        "LAMP_SIDE": side,
        "LAMP_TAPS": min(shot.quality.shadow_softness, 2),
    }
    return [rows.of[lamp.name][0] for lamp in lamps]


def _free_row(shot: CameraPass, rows: _Rows, lamps: list[Lamp]) -> tuple[int, _Row]:
    if len(rows.of) < rows.count:
        return len(rows.of), _Row(Batch(shot.gpu))
    number, row = rows.of.pop(next(name for name in rows.of if all(lamp.name != name for lamp in lamps)))
    return number, _Row(row.casters)


def _lights(lamp: Lamp, way: Array) -> bool:
    """Whether its cone reaches a face, whose corners are 55 degrees from its middle."""
    off = math.acos(min(max(lamp.axis @ way / (np.linalg.norm(lamp.axis) or 1), -1), 1))
    return off < lamp.angle + math.radians(57)


def _to_face(face: int, reach: float) -> tuple[float, ...]:
    axis, sign, matrix = face % 3, 1 - 2 * (face // 3), np.zeros((4, 4))
    matrix[(axis + 1) % 3, 0] = matrix[(axis + 2) % 3, 1] = _INSET
    matrix[axis, 2:], matrix[3, 2] = (
        (sign * (1 + _NEAR) / (1 - _NEAR), sign),
        -2 * _NEAR * reach / (1 - _NEAR),
    )
    return tuple(matrix.ravel().tolist())
