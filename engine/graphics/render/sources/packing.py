"""The kernels that write rows of instance data."""

from typing import NamedTuple

import numpy as np

from engine.compiler.runtime import kernel, with_width
from engine.compiler.runtime.arrays import Flags, FloatRows, Ints, Longs, SingleRows, Singles
from engine.graphics.components.particles import AGE, COLOR, END_COLOR, LIFE, POSITION, SIZE, VELOCITY
from engine.graphics.render.instances import EXTRA_WIDTH, MATERIAL_NUMBERS, PLACED_WIDTH, TILE, TINT
from engine.graphics.render.sources.culling import Candidates, Sightings
from engine.graphics.render.sources.volumes import CAMERA, VolumeRecords
from engine.maths.colors import to_linear
from engine.maths.vec import V3, Array

SRGB_TO_LINEAR = to_linear(np.arange(257.0).repeat(3).reshape(-1, 3) / 255)[:, 0].astype(np.float32)
"""The linear value of each sRGB byte, with one more at the end to interpolate toward."""
NO_RUN = -1
"""The run of a sighting that is not drawn, such as glass in a shadow."""
_TINT_START = TINT.start
_NUMBERS_START = MATERIAL_NUMBERS.start
_NUMBERS_WIDTH = MATERIAL_NUMBERS.stop - MATERIAL_NUMBERS.start


class InstanceRows(NamedTuple):
    """A DrawList's arrays, which have a row for each instance."""

    placed: SingleRows
    extra: SingleRows
    entity_rows: Ints


class Palette(NamedTuple):
    """What it takes to colour instances."""

    srgb_to_linear: Singles
    material: Ints
    """By slot."""
    material_numbers: SingleRows
    """By material: its `MaterialBinding.numbers`."""
    is_varied: Flags
    """By run: whether each of its instances carries those."""


@kernel
def pack(
    first: int,
    end: int,
    sightings: Sightings,
    run_starts: Longs,
    candidates: Candidates,
    world_matrices: FloatRows,
    volumes: VolumeRecords,
    palette: Palette,
    out: InstanceRows,
) -> None:
    """Write an instance for each of some sightings, at its place in its run."""
    color = with_width(candidates.color, 4)
    world_matrices = with_width(world_matrices, 12)
    placed = with_width(out.placed, PLACED_WIDTH)
    extra = with_width(out.extra, EXTRA_WIDTH)
    for index in range(first, end):
        sighting = sightings[index]
        run = sighting.run
        if run == NO_RUN:
            continue
        instance = run_starts[run] + sighting.place_in_run
        slot = sighting.slot
        row = candidates.row[slot]
        volume = volumes[sighting.volume]
        out.entity_rows[instance] = row
        for k in range(3):  # The matrix is transposed, since the shader takes its columns.
            placed[instance, 4 * k] = world_matrices[row, k]
            placed[instance, 4 * k + 1] = world_matrices[row, 3 + k]
            placed[instance, 4 * k + 2] = world_matrices[row, 6 + k]
            placed[instance, 4 * k + 3] = world_matrices[row, 9 + k] - volume.eye[k]
            placed[instance, _TINT_START + k] = _to_linear(palette.srgb_to_linear, color[slot, k])
        placed[instance, _TINT_START + 3] = color[slot, 3]
        if palette.is_varied[run]:
            material = palette.material[slot]
            for k in range(4):
                placed[instance, _TINT_START + k] *= palette.material_numbers[material, k]
            for k in range(_NUMBERS_WIDTH):
                extra[instance, _NUMBERS_START + k] = palette.material_numbers[material, 4 + k]
        if sighting.volume != CAMERA:
            placed[instance, TILE] = sighting.tile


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


def _to_linear(table: Array, srgb: float) -> float:
    """One channel of a colour, by interpolating in SRGB_TO_LINEAR."""
    position = min(srgb, 1.0) * 255.0 if srgb > 0.0 else 0.0
    below = int(position)
    linear: float = table[below] + (table[below + 1] - table[below]) * (position - below)
    return linear
