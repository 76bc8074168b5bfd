"""The uniform block of shaders/common.glsl, and what fills it apart from lights and shadows."""

import math
from typing import Any

import numpy as np

from engine.camera.view import View
from engine.maths.vec import Array
from engine.render.culling import Volume, planes_of
from engine.visuals.lights import MAX_DIRECTIONAL_LIGHTS, MAX_LOCAL_LIGHTS

LOG_DEPTH_RATIO = 20_000
"""Past this far / near, 24 bits of ordinary depth can't tell apart faces 0.1% of their distance apart."""


def _vectors(names: str, *rows: int) -> list[tuple[str, str, tuple[int, ...]]]:
    return [(name, "f4", (*rows, 4)) for name in names.split()]


LAYOUT = np.dtype(
    _vectors("view_projection", 4)
    + _vectors("camera_right camera_up camera_back camera_position lens")
    + _vectors("sky_zenith sky_horizon sky_ground ambient_up ambient_down fog_color air")
    + _vectors("sun_toward sun_color", MAX_DIRECTIONAL_LIGHTS)
    + _vectors("shadow_rotation shadow_scale shadow_offset", 4)
    + _vectors("lamp_position lamp_color lamp_axis", MAX_LOCAL_LIGHTS)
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
        values["camera_right"] = *self.axes[0], slope * width / height
        values["camera_up"] = *self.axes[1], slope
        values["camera_back"] = *self.axes[2], self.parallel
        values["camera_position"] = *view.position, time
        values["lens"] = view.near, 1 / math.log2(view.far / view.near), width, height
        if not p[3, 3] and view.far / view.near > LOG_DEPTH_RATIO:
            self.defines["LOG_DEPTH"] = 1
            values["view_projection"] = self.view_projection / -p[2, 3]  # so that w is the depth

    def only(self, *names: str) -> list[tuple[str, object]]:
        """Those of the view's defines that a pass cares about."""
        return [(name, value) for name, value in self.defines.items() if name in names]
