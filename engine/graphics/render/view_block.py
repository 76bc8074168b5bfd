"""The uniform block that the 3D shaders share. shaders/common.glsl says what each of its fields means."""

import math

import numpy as np

from engine.graphics.components.lights import MAX_DIRECTIONAL_LIGHTS
from engine.graphics.render.programs import Defines
from engine.graphics.render.sources.culling import Volume, planes_of
from engine.graphics.view import View
from engine.maths.vec import Array

MAX_LAMPS_IN_BLOCK = 16
"""Up to this many lamps go in the block, and every pixel tries them all."""
LOG_DEPTH_RATIO = 20_000
"""Past this far / near, 24 bits of ordinary depth can't tell apart faces 0.1% of their distance apart."""
_MAX_CASCADES = 4
_ORTHOGRAPHIC_SLOPE = 0.4
"""An orthographic view would see just one direction of the sky, so it shows that of a view this wide."""

LAYOUT = np.dtype(
    [
        ("view_projection", "f4", (4, 4)),
        ("camera_right", "f4", 3),
        ("view_half_width", "f4"),
        ("camera_up", "f4", 3),
        ("view_half_height", "f4"),
        ("camera_back", "f4", 3),
        ("is_orthographic", "f4"),
        ("camera_position", "f4", 3),
        ("game_time", "f4"),
        ("sky_zenith", "f4", 3),
        ("skybox_levels", "f4"),
        ("sky_horizon", "f4", 3),
        ("near_plane", "f4"),
        ("sky_ground", "f4", 3),
        ("log_depth_scale", "f4"),
        ("ambient_up", "f4", 3),
        ("picture_exposure", "f4"),
        ("ambient_down", "f4", 3),
        ("lamp_count", "f4"),
        ("fog_color", "f4", 3),
        ("fog_start", "f4"),
        ("viewport_size", "f4", 2),
        ("fog_per_metre", "f4"),
        ("sky_light", "f4"),
        ("view_shift", "f4", 2),
        ("viewport_corner", "f4", 2),
        ("cell_scale", "f4", 2),
        ("shadows_begin", "f4"),
        ("orthographic_scale", "f4"),
        ("panorama_turn", "f4", 2),
        ("panorama_intensity", "f4"),
        ("padding", "f4"),  # std140 starts an array on a multiple of 16 bytes
        ("sun_toward", "f4", (MAX_DIRECTIONAL_LIGHTS, 4)),
        ("sun_color", "f4", (MAX_DIRECTIONAL_LIGHTS, 4)),
        ("shadow_rotation", "f4", (4, 4)),
        ("shadow_scale", "f4", (_MAX_CASCADES, 4)),
        ("shadow_offset", "f4", (_MAX_CASCADES, 4)),
        ("lamp_position", "f4", (MAX_LAMPS_IN_BLOCK, 4)),
        ("lamp_color", "f4", (MAX_LAMPS_IN_BLOCK, 4)),
        ("lamp_axis", "f4", (MAX_LAMPS_IN_BLOCK, 4)),
    ]
)


class ViewBlock:
    """What the shaders are told of one view. It starts with the camera, and the passes add the lights.

    `graphics/view.py` explains the entries of a projection that are read here.
    """

    def __init__(self, view: View, time: float) -> None:
        self.values: Array = np.zeros((), LAYOUT)
        """The block's fields, by name."""
        self.defines: dict[str, int | str] = {}
        """The defines that choose the variant of this view's shaders."""
        self.axes: Array = view.matrix[:3, :3].T
        """The camera's right, up and back, in world space."""
        self.is_orthographic = bool(view.projection[2, 3] == 0)
        if self.is_orthographic:
            self.defines["ORTHOGRAPHIC"] = 1

        rotation = np.eye(4)  # positions are relative to the camera, so the view matrix only turns them
        rotation[:3, :3] = view.matrix[:3, :3]
        view_projection = rotation @ view.projection
        self.volume = _volume_of(view, view_projection)
        """What the view takes in, for culling."""
        self._set_camera(view, time)
        self._set_projection(view, view_projection)

    def defines_among(self, *names: str) -> Defines:
        """Those of the view's defines that a shader cares about. Any others would make needless variants."""
        return [(name, value) for name, value in self.defines.items() if name in names]

    def _set_camera(self, view: View, time: float) -> None:
        values = self.values
        values["camera_right"], values["camera_up"], values["camera_back"] = self.axes
        values["camera_position"] = view.position
        values["game_time"] = time
        _, _, width, height = view.rect
        values["viewport_size"] = width, height

    def _set_projection(self, view: View, view_projection: Array) -> None:
        values = self.values
        p = view.projection
        is_pure_perspective = p[3, 3] == 0  # a blend with an orthographic view is neither kind
        slope = 1 / p[1, 1] * -p[2, 3] if is_pure_perspective else _ORTHOGRAPHIC_SLOPE
        values["view_half_width"] = slope * p[1, 1] / p[0, 0]
        values["view_half_height"] = slope
        values["view_shift"] = p[2, 0] / p[0, 0], p[2, 1] / p[1, 1]
        values["is_orthographic"] = self.is_orthographic
        values["orthographic_scale"] = 1 / p[1, 1] / slope
        values["near_plane"] = view.near
        values["log_depth_scale"] = 1 / math.log2(view.far / view.near)
        if is_pure_perspective and view.far / view.near > LOG_DEPTH_RATIO:
            self.defines["LOG_DEPTH"] = 1
            view_projection = view_projection / -p[2, 3]  # so that w is the depth
        values["view_projection"] = view_projection


def _volume_of(view: View, view_projection: Array) -> Volume:
    p = view.projection
    _, _, _, height = view.rect
    metres_per_pixel = 2 / (p[1, 1] * height)  # where w is 1
    pixel_size = float(-p[2, 3] * metres_per_pixel), float(p[3, 3] * metres_per_pixel)
    return Volume(tuple(view.position.tolist()), planes_of(view_projection), pixel_size)
