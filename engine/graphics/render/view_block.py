"""The uniform block of shaders/common.glsl, and what fills it apart from lights and shadows."""

import math
from typing import Any

import numpy as np

from engine.graphics.components.lights import MAX_DIRECTIONAL_LIGHTS
from engine.graphics.render.sources.culling import Volume, planes_of
from engine.graphics.view import View
from engine.maths.vec import Array

FEW_LAMPS = 16
"""Up to so many are in the block, and every pixel tries them all."""
LOG_DEPTH_RATIO = 20_000
"""Past this far / near, 24 bits of ordinary depth can't tell apart faces 0.1% of their distance apart."""


def _vectors(names: str, *rows: int) -> list[tuple[str, str, tuple[int, ...]]]:
    return [(name, "f4", (*rows, 4)) for name in names.split()]


def _triples(**numbers: str) -> list[tuple[str, str, tuple[int, ...]]]:
    """Each vec3 with the float that std140 packs after it."""
    return [field for name, number in numbers.items() for field in ((name, "f4", (3,)), (number, "f4", ()))]


LAYOUT = np.dtype(
    _vectors("view_projection", 4)
    + _triples(camera_right="view_half_width", camera_up="view_half_height", camera_back="is_orthographic")
    + _triples(camera_position="game_time", sky_zenith="skybox_levels", sky_horizon="near_plane")
    + _triples(sky_ground="log_depth_scale", ambient_up="picture_exposure", ambient_down="lamp_count")
    + _triples(fog_color="fog_start")
    + [("viewport_size", "f4", (2,)), ("fog_per_metre", "f4", ()), ("sky_light", "f4", ())]
    + [("view_shift", "f4", (2,)), ("viewport_corner", "f4", (2,))]
    + [("cell_scale", "f4", (2,)), ("shadows_begin", "f4", ()), ("parallel_size", "f4", ())]
    + _vectors("sky_turn")
    + _vectors("sun_toward sun_color", MAX_DIRECTIONAL_LIGHTS)
    + _vectors("shadow_rotation shadow_scale shadow_offset", 4)
    + _vectors("lamp_position lamp_color lamp_axis", FEW_LAMPS)
)


class ViewBlock:
    """All that the passes know of one view: the block's values, and the shader variant to use."""

    def __init__(self, view: View, time: float) -> None:
        self.view = view
        self.values: Any = np.zeros((), LAYOUT)
        self.defines: dict[str, object] = {}
        self.axes: Array = view.matrix[:3, :3].T
        """Right, up and back, in world space."""
        turn, p = np.eye(4), view.projection
        turn[:3, :3] = view.matrix[:3, :3]
        self.view_projection: Array = turn @ p
        self.parallel = p[2, 3] == 0
        self.defines |= {"PARALLEL": 1} if self.parallel else {}
        _, _, width, height = view.rect
        per_pixel = 2 / (p[1, 1] * height)
        zoom = float(-p[2, 3] * per_pixel), float(p[3, 3] * per_pixel)
        self.volume = Volume(tuple(view.position.tolist()), planes_of(self.view_projection), zoom)
        slope = 0.4 if p[3, 3] else 1 / p[1, 1] * -p[2, 3]  # a parallel view still gets some sky
        values = self.values
        values["view_projection"] = self.view_projection
        values["camera_right"], values["camera_up"], values["camera_back"] = self.axes
        values["view_half_width"], values["view_half_height"] = slope * p[1, 1] / p[0, 0], slope
        values["view_shift"] = p[2, :2] / p[(0, 1), (0, 1)]
        values["parallel_size"] = 1 / p[1, 1] / slope  # from a slope to metres, in a parallel view
        values["camera_position"], values["game_time"] = view.position, time
        values["is_orthographic"], values["viewport_size"] = self.parallel, (width, height)
        values["near_plane"], values["log_depth_scale"] = view.near, 1 / math.log2(view.far / view.near)
        if not p[3, 3] and view.far / view.near > LOG_DEPTH_RATIO:
            self.defines["LOG_DEPTH"] = 1
            values["view_projection"] = self.view_projection / -p[2, 3]  # so that w is the depth

    def only(self, *names: str) -> list[tuple[str, object]]:
        """Those of the view's defines that a pass cares about."""
        return [(name, value) for name, value in self.defines.items() if name in names]
