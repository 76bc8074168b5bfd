"""The kernel that finds which components each volume takes in, and at which level of detail."""

import math
from typing import Annotated, NamedTuple, TypeAlias

import numpy as np

from engine.compiler.runtime import kernel, with_width
from engine.compiler.runtime.arrays import Flags, FloatRows, Floats, Ints, Longs, SingleRows
from engine.compiler.runtime.signatures import ArrayType
from engine.graphics.render.sources.volumes import (
    CAMERA,
    FACES,
    FIRST_CASCADE,
    FIRST_LAMP,
    LAMPS,
    MAX_TILES,
    SUN,
    KernelRecord,
    VolumeRecords,
    eye_of,
    misses,
    misses_face,
)
from engine.maths import affine, vec
from engine.maths.vec import V3, Array

# A sort key packs the fields of a SortKey into one integer. Each starts at one of these bits.
_VIEWER_BIT = 61
_MODEL_BIT = 42
_MATERIAL_BIT = 22
_LODS_BIT = 5
_LEVEL_BIT = 2
_MIRRORED_BIT = 1

NO_ROOM = -1


class SortKey(NamedTuple):
    """What decides an instance's draw calls. `model`, `material` and `lods` are from the KeyColumns."""

    viewer: int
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
        viewer=packed >> _VIEWER_BIT,
        model=bits(_MODEL_BIT, _VIEWER_BIT),
        material=bits(_MATERIAL_BIT, _MODEL_BIT),
        lods=bits(_LODS_BIT, _MATERIAL_BIT),
        level=bits(_LEVEL_BIT, _LODS_BIT),
        mirrored=bool(bits(_MIRRORED_BIT, _LEVEL_BIT)),
        translucent=bool(bits(0, _MIRRORED_BIT)),
    )


SIGHTING = np.dtype(
    [
        ("key", "i8"),
        ("slot", "i4"),
        ("run", "i4"),  # `runs.py` finds this from the key, and counts out the places in each run.
        ("place_in_run", "i4"),
        ("volume", "i2"),
        ("tile", "i2"),
    ],
    align=True,
)
"""One component, as the camera or one tile of a shadow map sees it. It will become an instance."""
Sightings: TypeAlias = Annotated[Array, ArrayType(SIGHTING, 1)]


class Candidates(NamedTuple):
    """The columns of a table whose components might be drawn."""

    row: Ints
    visible: Flags
    shadows: Flags
    layer: Longs
    color: SingleRows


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
    first_in_family: Ints
    """For each material, if there are families, the one whose draw call it joins."""
    deformed_models: Ints
    """For each slot up to the last that has a deformer: the model that replaces its own, or 0."""


class Viewers(NamedTuple):
    """Who is looking."""

    volumes: VolumeRecords
    cascade_count: int
    lamp_count: int
    layers: Longs
    """The only layers that the camera sees, if `limits_camera`, and that the sun does, if `limits_sun`."""
    limits_camera: bool
    limits_sun: bool


class _Sphere(NamedTuple):
    """A component's bounding sphere in world space, and what it takes to choose its level of detail."""

    center: V3
    radius: float
    diameter: float
    """In its default pose."""
    lod_row: int


@kernel
def cull(
    first_slot: int,
    end_slot: int,
    slot_count: int,
    candidates: Candidates,
    world_matrices: FloatRows,
    columns: KeyColumns,
    bounds: ModelBounds,
    viewers: Viewers,
    found: Sightings,
) -> tuple[int, int, int, int]:
    """List a sighting for each volume, or each face of a lamp, that a slot's bounding sphere touches.

    These slots have the same part of `found` as they are of all the slots, so threads can share the work.
    Returns where their sightings start and where they end, or NO_ROOM for that, and then how many slots the
    camera sees and how many it culls.
    """
    color = with_width(candidates.color, 4)
    world_matrices = with_width(world_matrices, 12)
    centers = with_width(bounds.centers, 3)
    volumes = viewers.volumes
    start = len(found) * first_slot // slot_count
    limit = len(found) * end_slot // slot_count
    count = start
    drawn = 0
    culled = 0
    for slot in range(first_slot, end_slot):
        row = candidates.row[slot]
        if not (row and candidates.visible[slot]):
            continue
        if count + MAX_TILES >= limit:
            return start, NO_ROOM, 0, 0
        matrix = affine.load(world_matrices, row)
        model = _model_of(columns, bounds, slot)
        material = columns.material[slot]
        if len(bounds.first_in_family):
            material = bounds.first_in_family[material]
        lods = columns.lods[slot]
        # The root of the summed squares bounds any scale, with or without shear.
        x, y, z, _ = matrix
        scale = math.sqrt(vec.dot(x, x) + vec.dot(y, y) + vec.dot(z, z))
        may_be_anywhere = material < len(bounds.has_vertex_shader) and bounds.has_vertex_shader[material]
        sphere = _Sphere(
            affine.transform_point(matrix, vec.load(centers, model)),
            math.inf if may_be_anywhere else bounds.radii[model] * scale,
            bounds.rest_radii[model] * scale * (2 / math.sqrt(3)),  # An even scale of 1 measures root 3.
            len(bounds.radii) + lods if lods else model,
        )

        first = count
        is_on_layer = not viewers.limits_camera or _contains(viewers.layers, candidates.layer[slot])
        if is_on_layer:
            if _touches(volumes[CAMERA], sphere):
                _note(found[count], CAMERA, CAMERA, 0, _level(bounds, volumes[CAMERA], sphere))
                count += 1
                drawn += 1
            else:
                culled += 1
        if viewers.cascade_count and candidates.shadows[slot] and (is_on_layer or not viewers.limits_sun):
            count = _note_cascades(viewers, bounds, sphere, found, count)
        if viewers.lamp_count and candidates.shadows[slot]:
            count = _note_lamps(viewers, bounds, sphere, row, found, count)
        if count > first:
            is_mirrored = affine.determinant(matrix) < 0
            is_translucent = color[slot, 3] < 1
            key = model << _MODEL_BIT | material << _MATERIAL_BIT | lods << _LODS_BIT
            for index in range(first, count):
                found[index].key |= key | is_mirrored << _MIRRORED_BIT | is_translucent
                found[index].slot = slot
    return start, count, drawn, culled


def _note_cascades(viewers: Viewers, bounds: ModelBounds, sphere: _Sphere, found: Array, count: int) -> int:
    """Returns the new count of sightings."""
    if not _touches(viewers.volumes[SUN], sphere):
        return count
    for index in range(FIRST_CASCADE, FIRST_CASCADE + viewers.cascade_count):
        volume = viewers.volumes[index]
        if _touches(volume, sphere):
            _note(found[count], SUN, index, volume.first_tile, _level(bounds, volume, sphere))
            count += 1
    return count


def _note_lamps(
    viewers: Viewers, bounds: ModelBounds, sphere: _Sphere, row: int, found: Array, count: int
) -> int:
    """Returns the new count of sightings."""
    if not _touches(viewers.volumes[LAMPS], sphere):
        return count
    for index in range(FIRST_LAMP, FIRST_LAMP + viewers.lamp_count):
        volume = viewers.volumes[index]
        if row == volume.lamp_row or not _touches(volume, sphere):
            continue
        level = _level(bounds, volume, sphere)
        offset = vec.sub(sphere.center, eye_of(volume))
        for face in range(FACES):
            if volume.faces >> face & 1 and not misses_face(face, offset, sphere.radius):
                _note(found[count], LAMPS, index, volume.first_tile + face, level)
                count += 1
    return count


def _note(sighting: KernelRecord, viewer: int, volume: int, tile: int, level: int) -> None:
    sighting.key = viewer << _VIEWER_BIT | level << _LEVEL_BIT
    sighting.volume = volume
    sighting.tile = tile


def _model_of(columns: KeyColumns, bounds: ModelBounds, slot: int) -> int:
    model: int = columns.model[slot]
    if slot < len(bounds.deformed_models) and bounds.deformed_models[slot]:
        model = bounds.deformed_models[slot]
    return model


def _contains(values: Array, value: int) -> bool:
    is_found = False
    for each in values:
        is_found |= each == value
    return is_found


def _touches(volume: KernelRecord, sphere: _Sphere) -> bool:
    return not misses(volume, vec.sub(sphere.center, eye_of(volume)), sphere.radius)


def _level(bounds: ModelBounds, volume: KernelRecord, sphere: _Sphere) -> int:
    """The level of detail."""
    level = 0
    if bounds.lod_pixels[sphere.lod_row, 0]:
        distance = vec.length(vec.sub(sphere.center, eye_of(volume)))
        pixel_width = volume.pixel_growth * distance + volume.pixel_width + 1e-300
        while sphere.diameter / pixel_width < bounds.lod_pixels[sphere.lod_row, level]:
            level += 1
    return level
