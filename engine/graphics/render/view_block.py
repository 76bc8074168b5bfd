"""The uniform block that the 3D shaders share. shaders/common.glsl says what each of its fields means."""

import math
from typing import Annotated, NamedTuple, TypeAlias

import numpy as np

from engine.compiler.runtime import kernel
from engine.compiler.runtime.arrays import FloatRows
from engine.compiler.runtime.signatures import ArrayType
from engine.graphics.components.lights import MAX_DIRECTIONAL_LIGHTS, MAX_SHADOWED_LAMPS
from engine.graphics.render.programs import Defines
from engine.graphics.render.sources.volumes import (
    CAMERA,
    MAX_CASCADES,
    V4,
    CullingVolumes,
    KernelRecord,
    Matrix,
    VolumeRecords,
    set_planes,
)
from engine.graphics.view import View
from engine.maths import affine, quat, vec
from engine.maths.quat import Q4
from engine.maths.vec import V3, Array

MAX_LAMPS_IN_BLOCK = 16
"""Up to this many lamps go in the block, and every pixel tries them all."""
LOG_DEPTH_RATIO = 20_000
"""Past this far / near, 24 bits of ordinary depth can't tell apart faces 0.1% of their distance apart."""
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
        ("shadow_scale", "f4", (MAX_CASCADES, 4)),
        ("shadow_offset", "f4", (MAX_CASCADES, 4)),
        ("lamp_position", "f4", (MAX_LAMPS_IN_BLOCK, 4)),
        ("lamp_color", "f4", (MAX_LAMPS_IN_BLOCK, 4)),
        ("lamp_axis", "f4", (MAX_LAMPS_IN_BLOCK, 4)),
        ("cascade_projections", "f4", (MAX_CASCADES, 4, 4)),
        ("lamp_row_ranges", "f4", MAX_SHADOWED_LAMPS),
        ("cascade_count", "f4"),
        ("lamp_row_count", "f4"),
        ("cutaway_half_height", "f4"),
        ("cutaway_strength", "f4"),
        ("cutaway_center", "f4", 3),
        ("cutaway_radius", "f4"),
        ("probe_origin", "f4", 3),
        ("probes_per_metre", "f4"),
        ("probe_daylight", "f4", 3),
        ("probe_intensity", "f4"),
    ],
    align=True,
)
BlockArray: TypeAlias = Annotated[Array, ArrayType(LAYOUT, 1)]
"""An array of one block, as a kernel takes it."""


class _Lens(NamedTuple):
    """A View, as a kernel takes it. `graphics/view.py` explains the entries of its projection."""

    position: V3
    rotation: Q4
    projection: FloatRows
    near: float
    far: float
    corner: tuple[float, float]
    """The bottom left of its viewport, in pixels."""
    width: float
    height: float


class ViewBlock:
    """What the shaders are told of one view. It starts with the camera, and the passes add the lights."""

    def __init__(self, view: View, time: float, corner: tuple[int, int] = (0, 0)) -> None:
        self.array = np.frombuffer(bytearray(LAYOUT.itemsize), LAYOUT)  # np.zeros would visit each field
        self.values: np.void = self.array[0]
        """The block's fields, by name."""
        self.defines: dict[str, int | str] = {}
        """The defines that choose the variant of this view's shaders."""
        self.volumes = CullingVolumes()
        """What the view takes in, for culling. The passes add those of the shadows."""
        self.projection = np.ascontiguousarray(view.projection, float)

        eye = tuple(view.position.tolist())
        _, _, width, height = view.rect
        rotation = tuple(view.rotation.tolist())
        lens = _Lens(eye, rotation, self.projection, view.near, view.far, corner, width, height)
        axes, is_orthographic, is_parallel, has_log_depth = _write_view(
            lens, time, self.array, self.volumes.records
        )
        self.axes = axes
        """The camera's right, up and back, in world space."""
        self.is_orthographic = is_orthographic
        if self.is_orthographic:
            self.defines["ORTHOGRAPHIC"] = 1
        if has_log_depth:
            self.defines["LOG_DEPTH"] = 1
        self.volumes.eye = eye
        self.volumes.camera_back = self.axes[2]
        self.volumes.is_parallel = is_parallel
        self.volumes.camera = view.camera

    def defines_among(self, *names: str) -> Defines:
        """Those of the view's defines that a shader cares about. Any others would make needless variants."""
        return [(name, self.defines[name]) for name in names if name in self.defines]


@kernel
def _write_view(
    lens: _Lens, time: float, blocks: BlockArray, volumes: VolumeRecords
) -> tuple[tuple[V3, V3, V3], bool, bool, bool]:
    """Fill in the camera's part of the block, and its volume.

    Returns its axes, and whether it is orthographic, is at least partly so, and needs LOG_DEPTH.
    """
    block = blocks[0]
    _write_defaults(block)
    p = lens.projection
    # Positions are relative to the camera, so the view matrix only turns them.
    x, y, z, _ = affine.compose(vec.ZERO, quat.inverse(lens.rotation), (1.0, 1.0, 1.0))
    axes = (x[0], y[0], z[0]), (x[1], y[1], z[1]), (x[2], y[2], z[2])
    view_projection = _times(x, p), _times(y, p), _times(z, p), (p[3, 0], p[3, 1], p[3, 2], p[3, 3])
    block.camera_right = axes[0]
    block.camera_up = axes[1]
    block.camera_back = axes[2]
    block.camera_position = lens.position
    block.game_time = time
    block.viewport_corner = lens.corner
    block.viewport_size = lens.width, lens.height
    has_log_depth = _write_projection(block, lens, view_projection)

    volume = volumes[CAMERA]
    volume.eye = lens.position
    set_planes(volume, view_projection)
    metres_per_pixel = 2 / (p[1, 1] * lens.height)  # where w is 1
    volume.pixel_growth = -p[2, 3] * metres_per_pixel
    volume.pixel_width = p[3, 3] * metres_per_pixel
    volume.faces = 1
    return axes, p[2, 3] == 0, p[3, 3] != 0, has_log_depth


def _write_defaults(block: KernelRecord) -> None:
    """The fields that are not 0 when no pass sets them."""
    block.picture_exposure = 1.0
    block.panorama_turn = 1.0, 0.0
    block.panorama_intensity = 1.0


def _write_projection(block: KernelRecord, lens: _Lens, view_projection: Matrix) -> bool:
    p = lens.projection
    is_pure_perspective = p[3, 3] == 0  # a blend with an orthographic view is neither kind
    slope = 1 / p[1, 1] * -p[2, 3] if is_pure_perspective else _ORTHOGRAPHIC_SLOPE
    block.view_half_width = slope * p[1, 1] / p[0, 0]
    block.view_half_height = slope
    block.view_shift = p[2, 0] / p[0, 0], p[2, 1] / p[1, 1]
    block.is_orthographic = 1.0 if p[2, 3] == 0 else 0.0
    block.orthographic_scale = 1 / p[1, 1] / slope
    block.near_plane = lens.near
    block.log_depth_scale = 1 / math.log2(lens.far / lens.near)
    has_log_depth: bool = is_pure_perspective and lens.far / lens.near > LOG_DEPTH_RATIO
    divisor = -p[2, 3] if has_log_depth else 1.0  # so that w is the depth
    for row in range(4):
        for column in range(4):
            block.view_projection[row, column] = view_projection[row][column] / divisor
    return has_log_depth


def _times(direction: V3, matrix: Array) -> V4:
    """A direction, as a row, times a 4x4 matrix."""
    return (
        vec.dot(direction, (matrix[0, 0], matrix[1, 0], matrix[2, 0])),
        vec.dot(direction, (matrix[0, 1], matrix[1, 1], matrix[2, 1])),
        vec.dot(direction, (matrix[0, 2], matrix[1, 2], matrix[2, 2])),
        vec.dot(direction, (matrix[0, 3], matrix[1, 3], matrix[2, 3])),
    )
