"""The kernels that turn columns into instances: they cull, choose a level of detail, group, and pack."""

import math
from typing import NamedTuple

import numpy as np

from engine.compiler.runtime import kernel, with_width
from engine.compiler.runtime.arrays import Flags, FloatRows, Floats, Ints, Longs, SingleRows, Singles
from engine.graphics.components.particles import AGE, COLOR, END_COLOR, LIFE, POSITION, SIZE, VELOCITY
from engine.graphics.render.instances import PLACED_WIDTH, TINT
from engine.maths import affine, vec
from engine.maths.colors import to_linear
from engine.maths.vec import V3, Array

SRGB_TO_LINEAR = to_linear(np.arange(257.0).repeat(3).reshape(-1, 3) / 255)[:, 0].astype(np.float32)
"""The linear value of each sRGB byte, with one more at the end to interpolate toward."""
_TINT_START = TINT.start

# A sort key packs the fields of a SortKey into one integer. Each starts at one of these bits.
_MODEL_BIT = 42
_MATERIAL_BIT = 22
_LODS_BIT = 5
_LEVEL_BIT = 2
_MIRRORED_BIT = 1


class SortKey(NamedTuple):
    """What decides an instance's draw calls. The first three are from the KeyColumns."""

    model: int
    material: int
    lods: int
    level: int
    """0 for the model itself, and from 1 for its levels of detail."""
    mirrored: bool
    translucent: bool


def unpack_sort_key(packed: int) -> SortKey:
    def bits(low: int, high: int) -> int:
        return packed % (1 << high) >> low

    return SortKey(
        model=packed >> _MODEL_BIT,
        material=bits(_MATERIAL_BIT, _MODEL_BIT),
        lods=bits(_LODS_BIT, _MATERIAL_BIT),
        level=bits(_LEVEL_BIT, _LODS_BIT),
        mirrored=bool(bits(_MIRRORED_BIT, _LEVEL_BIT)),
        translucent=bool(bits(0, _MIRRORED_BIT)),
    )


class Volume(NamedTuple):
    """What a camera or a shadow takes in, relative to the camera or lamp at `eye`."""

    eye: V3
    planes: FloatRows
    """Six rows of (normal, offset), with unit normals that point inward."""
    pixel_size: tuple[float, float]
    """At distance d, a pixel is `pixel_size[0] * d + pixel_size[1]` metres wide."""


def planes_of(view_projection: Array) -> Array:
    """The planes of a Volume, from the matrix that maps it to the cube from -1 to 1."""
    columns = view_projection.T
    planes = np.concatenate([columns[3] + columns[:3], columns[3] - columns[:3]])
    normal_lengths = np.linalg.norm(planes[:, :3], axis=1, keepdims=True).clip(1e-300)
    return np.ascontiguousarray(planes / normal_lengths)


class Candidates(NamedTuple):
    """The components of one table that might be drawn. All but `world_matrices` are by slot."""

    row_of: Ints
    is_visible: Flags
    is_wanted: Flags
    """A second flag that must be set, such as `Mesh.shadows`."""
    color: SingleRows
    world_matrices: FloatRows
    """By row, as this frame shows them."""


class KeyColumns(NamedTuple):
    """For each slot, the indices that go into its sort key, and that index the ModelBounds."""

    model: Ints
    material: Ints
    lods: Ints
    """0 means the model's own levels of detail."""


class ModelBounds(NamedTuple):
    """What culling knows of each model, material and list of levels of detail."""

    centers: FloatRows
    """The centre of each model's bounding sphere."""
    radii: Floats
    rest_radii: Floats
    """Each model's radius in its default pose, by which a level of detail is chosen."""
    lod_pixels: FloatRows
    """The sizes at which levels of detail change, and then zeros: a row for each model, then each `lods`."""
    has_vertex_shader: Flags
    """For each material, if there are any. A vertex shader may put a mesh anywhere, so it is never culled."""


@kernel
def cull(
    candidates: Candidates,
    columns: KeyColumns,
    bounds: ModelBounds,
    volume: Volume,
    slots: Longs,
    keys: Longs,
) -> tuple[int, int]:
    """List the slots whose bounding spheres touch the volume in `slots`, and their sort keys in `keys`.

    It looks at as many slots as `slots` is long. Returns how many passed, and how many were culled.
    """
    color = with_width(candidates.color, 4)
    world_matrices = with_width(candidates.world_matrices, 12)
    centers = with_width(bounds.centers, 3)
    planes = with_width(volume.planes, 4)
    passed = 0
    culled = 0
    for slot in range(len(slots)):
        row = candidates.row_of[slot]
        if not (row and candidates.is_visible[slot] and candidates.is_wanted[slot]):
            continue
        matrix = affine.load(world_matrices, row)
        model = columns.model[slot]
        material = columns.material[slot]
        center = vec.sub(affine.transform_point(matrix, vec.load(centers, model)), volume.eye)
        # The root of the summed squares bounds any scale, with or without shear.
        x, y, z, _ = matrix
        scale = math.sqrt(vec.dot(x, x) + vec.dot(y, y) + vec.dot(z, z))
        if _is_outside(planes, center, bounds.radii[model] * scale) and not _may_be_anywhere(
            bounds, material
        ):
            culled += 1
            continue
        lods = columns.lods[slot]
        level = _level_of_detail(bounds, volume, model, lods, center, scale)
        key = model << _MODEL_BIT | material << _MATERIAL_BIT | lods << _LODS_BIT | level << _LEVEL_BIT
        is_mirrored = affine.determinant(matrix) < 0
        is_translucent = color[slot, 3] < 1
        keys[passed] = key | is_mirrored << _MIRRORED_BIT | is_translucent
        slots[passed] = slot
        passed += 1
    return passed, culled


def _is_outside(planes: Array, center: V3, radius: float) -> bool:
    least_depth = 0.0
    for k in range(6):
        least_depth = min(least_depth, vec.dot(vec.load(planes, k), center) + planes[k, 3])
    return least_depth < -radius


def _may_be_anywhere(bounds: ModelBounds, material: int) -> bool:
    return material < len(bounds.has_vertex_shader) and bounds.has_vertex_shader[material]


def _level_of_detail(
    bounds: ModelBounds, volume: Volume, model: int, lods: int, center: V3, scale: float
) -> int:
    row = len(bounds.radii) + lods if lods else model
    level = 0
    if bounds.lod_pixels[row, 0]:
        diameter = (
            bounds.rest_radii[model] * scale * (2 / math.sqrt(3))
        )  # An even scale of 1 measures root 3.
        pixel_width = volume.pixel_size[0] * vec.length(center) + volume.pixel_size[1] + 1e-300
        while diameter / pixel_width < bounds.lod_pixels[row, level]:
            level += 1
    return level


class KeyGroups(NamedTuple):
    """Where the instances of each sort key go."""

    keys: Longs
    """The distinct sort keys, in order."""
    next_instance: Longs
    """For each, the index of its next instance. Packing advances it."""


@kernel
def pack(
    candidates: Candidates,
    slots: Longs,
    keys: Longs,
    groups: KeyGroups,
    eye: V3,
    srgb_to_linear: Singles,
    placed: SingleRows,
    rows: Ints,
) -> None:
    """Write each slot's placed row, and its entity's row, among those of the same key."""
    color = with_width(candidates.color, 4)
    world_matrices = with_width(candidates.world_matrices, 12)
    placed = with_width(placed, PLACED_WIDTH)
    group = 0
    for i in range(len(slots)):
        if groups.keys[group] != keys[i]:
            group = _index_in_sorted(groups.keys, keys[i])
        instance = groups.next_instance[group]
        groups.next_instance[group] += 1
        slot = slots[i]
        row = candidates.row_of[slot]
        rows[instance] = row
        for k in range(3):  # The matrix is transposed, since the shader takes its columns.
            placed[instance, 4 * k] = world_matrices[row, k]
            placed[instance, 4 * k + 1] = world_matrices[row, 3 + k]
            placed[instance, 4 * k + 2] = world_matrices[row, 6 + k]
            placed[instance, 4 * k + 3] = world_matrices[row, 9 + k] - eye[k]
            placed[instance, _TINT_START + k] = _to_linear(srgb_to_linear, color[slot, k])
        placed[instance, _TINT_START + 3] = color[slot, 3]


@kernel
def pack_particles(
    particles: FloatRows, chosen: Longs, lag: float, eye: V3, srgb_to_linear: Singles, placed: SingleRows
) -> None:
    """Write the placed rows of some particles, as they were `lag` seconds before the last tick ended."""
    for instance, index in enumerate(chosen):
        particle = particles[index]
        seconds_back = min(lag, particle[AGE])
        share_of_life = (particle[AGE] - seconds_back) / particle[LIFE]
        size = particle[SIZE] + (particle[SIZE + 1] - particle[SIZE]) * share_of_life
        for k in range(_TINT_START):
            placed[instance, k] = 0.0
        for k in range(3):
            placed[instance, 4 * k + k] = size
            position = particle[POSITION + k] - particle[VELOCITY + k] * seconds_back
            placed[instance, 4 * k + 3] = position - eye[k]
        for k in range(4):
            channel = particle[COLOR + k] + (particle[END_COLOR + k] - particle[COLOR + k]) * share_of_life
            placed[instance, _TINT_START + k] = _to_linear(srgb_to_linear, channel) if k < 3 else channel


def _index_in_sorted(values: Array, value: int) -> int:
    low = 0
    high = len(values) - 1
    while low < high:
        middle = (low + high) >> 1
        if values[middle] < value:
            low = middle + 1
        else:
            high = middle
    return low


def _to_linear(table: Array, srgb: float) -> float:
    """One channel of a colour, by interpolating in SRGB_TO_LINEAR."""
    position = min(srgb, 1.0) * 255.0 if srgb > 0.0 else 0.0
    below = int(position)
    linear: float = table[below] + (table[below + 1] - table[below]) * (position - below)
    return linear
