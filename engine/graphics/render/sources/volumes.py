"""The volumes that one camera's picture is culled against: its own, its cascades' and its lamps'.

Each belongs to a *viewer*: the camera, the sun or the lamps. A viewer's volumes share their draw calls.
So an instance that casts a shadow names its *tile*, the square of a shadow map that it is drawn into.
"""

import math
from typing import Annotated, Any, TypeAlias

import numpy as np

from engine.compiler.runtime.signatures import ArrayType
from engine.graphics.components.lights import MAX_SHADOWED_LAMPS
from engine.maths import vec
from engine.maths.vec import V3, Array

KernelRecord: TypeAlias = Any
"""An item of a structured array, in a kernel, where its fields are attributes."""
V4: TypeAlias = tuple[float, float, float, float]
Matrix: TypeAlias = tuple[V4, V4, V4, V4]

# The viewers.
CAMERA = 0
SUN = 1
LAMPS = 2

MAX_CASCADES = 4
FACES = 6
"""A lamp has a tile for each face of a cube: +X, +Y, +Z, -X, -Y and -Z."""
FIRST_LAMP_TILE = MAX_CASCADES
"""The cascades' tiles come first, and then each row of the lamps' atlas. shaders/tiles.glsl reads them."""
MAX_TILES = FIRST_LAMP_TILE + FACES * MAX_SHADOWED_LAMPS
_INSET = 0.96
"""The share of a face that its 90 degrees fill. shaders/tiles.glsl has it too."""
_EDGE_NORMAL_LENGTH = math.hypot(1, _INSET)

# The volumes have fixed places. The first three are by viewer: the camera's own, one that encloses all the
# cascades, and one that encloses all the lamps.
FIRST_CASCADE = 3
FIRST_LAMP = FIRST_CASCADE + MAX_CASCADES
_COUNT = FIRST_LAMP + MAX_SHADOWED_LAMPS

VOLUME = np.dtype(
    [
        ("eye", "f8", 3),  # The planes and the instances are relative to this.
        ("planes", "f8", (6, 4)),  # Each is a unit normal that points inward, and an offset.
        ("pixel_growth", "f8"),  # At distance d, a pixel is `pixel_growth * d + pixel_width` metres wide.
        ("pixel_width", "f8"),
        ("first_tile", "i8"),
        ("faces", "i8"),  # A bit for each tile, from the first, that it draws into.
        ("lamp_row", "i8"),  # A lamp's own Mesh casts no shadow from it.
    ],
    align=True,
)
VolumeRecords: TypeAlias = Annotated[Array, ArrayType(VOLUME, 1)]


class CullingVolumes:
    """What a DrawList is to be made for. The passes fill it in."""

    def __init__(self) -> None:
        self.records = np.zeros(_COUNT, VOLUME)
        self.cascade_count = 0
        self.lamp_count = 0
        self.eye: V3 = vec.ZERO
        """Where the camera is."""
        self.camera_back: V3 = vec.Z
        self.is_parallel = False
        """Whether the camera's view is orthographic, or partly so."""
        self.is_bake = False
        """Whether the draws are for a bake of light, and no picture."""
        self.camera: int | None = None
        """The camera's entity."""
        self.layers: tuple[int, ...] | None = None
        """The layers that the camera sees, or None for all."""
        self.sun_layers: tuple[int, ...] | None = None
        """The layers that cast the sun's shadows. All of them cast the lamps'."""

    def state(self) -> object:
        """It is equal for two that would see the same."""
        return self.records.tobytes(), self.cascade_count, self.camera, self.layers, self.sun_layers

    def camera_sees(self, layer: int) -> bool:
        return self.layers is None or layer in self.layers


# For kernels


def set_planes(volume: KernelRecord, to_clip: Matrix) -> None:
    """From the matrix that maps a volume to the cube from -1 to 1. The near plane is the third."""
    for plane in range(6):
        axis = plane % 3
        sign = 1.0 if plane < 3 else -1.0
        for k in range(4):
            volume.planes[plane, k] = to_clip[k][3] + sign * to_clip[k][axis]
        normal_length = max(vec.length(_normal(volume, plane)), 1e-300)
        for k in range(4):
            volume.planes[plane, k] /= normal_length


def enclose(volumes: Array, viewer: int, first: int, count: int) -> None:
    """Fit a viewer's enclosing volume around its others, whose planes must be parallel to each other's."""
    volumes[viewer] = volumes[first]
    outer = volumes[viewer]
    for index in range(first + 1, first + count):
        inner = volumes[index]
        between_eyes = vec.sub(eye_of(outer), eye_of(inner))
        for plane in range(6):
            offset = inner.planes[plane, 3] + vec.dot(_normal(inner, plane), between_eyes)
            outer.planes[plane, 3] = max(outer.planes[plane, 3], offset)


def eye_of(volume: KernelRecord) -> V3:
    return volume.eye[0], volume.eye[1], volume.eye[2]


def misses(volume: KernelRecord, offset: V3, radius: float) -> bool:
    """Whether a sphere, relative to the eye, is wholly outside one of the planes."""
    # In a wide world, the two sides rule out most. Within each lot, `|` needs no branch.
    if _is_outside(volume, 0, offset, radius) | _is_outside(volume, 3, offset, radius):
        return True
    is_outside = False
    for plane in (1, 2, 4, 5):
        is_outside |= _is_outside(volume, plane, offset, radius)
    return is_outside


def _is_outside(volume: KernelRecord, plane: int, offset: V3, radius: float) -> bool:
    depth: float = vec.dot(_normal(volume, plane), offset) + volume.planes[plane, 3]
    return depth < -radius


def misses_face(face: int, offset: V3, radius: float) -> bool:
    """Whether a sphere, relative to a lamp, is clear of the pyramid that one of its faces shows."""
    axis = face % 3
    ahead = offset[axis] if face < 3 else -offset[axis]
    aside = max(abs(offset[(axis + 1) % 3]), abs(offset[(axis + 2) % 3]))
    return ahead - aside * _INSET < -radius * _EDGE_NORMAL_LENGTH


def _normal(volume: KernelRecord, plane: int) -> V3:
    return volume.planes[plane, 0], volume.planes[plane, 1], volume.planes[plane, 2]
