"""All that a level's baked light follows from, and whether a bake still matches it."""

import hashlib
import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.lib.recfunctions import structured_to_unstructured

from engine.assets.probe_grid import MAX_PROBES, load_grid
from engine.ecs.extensions import describe
from engine.ecs.world import World
from engine.errors import require
from engine.graphics.components.probes import LightProbes
from engine.maths import vec
from engine.maths.vec import V3, Array
from engine.tools.baking.lights import StillLights, still_lights
from engine.tools.baking.surfaces import StillSurfaces, moving_rows, still_surfaces

_USUAL_SPACING = 1.0
_USUAL_PROBES = 16_000
"""A grid that would have more at the usual spacing gets a wider one."""
_FEWEST_ALONG_LONGEST_SIDE = 8
_GROUND_WIDTH = 32.0
_GROUND_FLATNESS = 16
"""Something that is wider than _GROUND_WIDTH, and this many times wider than it is tall, is ground."""
_NEARBY = 20
"""A thing bears on a grid if it is within so many times its own size."""
_MAX_TRIANGLES = 1_500_000
"""Past this, the smallest and farthest things are left out."""
_LANTERN_SIZE = 1.5
"""Something smaller than this, in metres, doesn't shade a lamp that is inside it."""
_PRECISION = 1e-3
_ROUNDING_POINT = 0.4871
"""It is not a half, so that the round numbers that people type lie far from where rounding tips over."""


class GridShape(NamedTuple):
    """Where the probes go."""

    origin: V3
    spacing: float
    counts: tuple[int, int, int]


@dataclass(frozen=True, eq=False)
class LitLevel:
    """It holds nothing of its world, so another thread may bake it."""

    shape: GridShape
    surfaces: list[StillSurfaces]
    lights: StillLights

    @cached_property
    def fingerprint(self) -> bytes:
        """It doesn't depend on the order of entities, on their names, or on how they are grouped in draws."""
        digests = [_row_digests(structured_to_unstructured(self.lights.lamps), b"")]
        for surfaces in self.surfaces:
            numbers = surfaces.matrices.reshape(-1, 12), surfaces.colors, surfaces.emissives
            digests.append(_row_digests(np.column_stack([*numbers, surfaces.casts_shadows]), _look(surfaces)))
        origin, spacing, counts = self.shape
        lights = self.lights
        digest = hashlib.blake2b(np.sort(np.concatenate(digests)).tobytes(), digest_size=16)
        for values in ((*origin, spacing, *counts), lights.toward_suns, lights.sun_colors, lights.sky):
            digest.update(_rounded(np.array(values)).tobytes())
        return digest.digest()


def probes_entity(world: World) -> int | None:
    """The entity that has the world's LightProbes."""
    entities = [entity for entity, _ in world.query(LightProbes)]
    names = " and ".join(describe(world, entity) for entity in entities)
    require(len(entities) < 2, f"a scene has one LightProbes, but {names} each have one; remove the others")
    return entities[0] if entities else None


def is_baked_from(probes: LightProbes, level: LitLevel) -> bool:
    """Whether its file is up to date."""
    return probes.file is not None and load_grid(probes.file).fingerprint == level.fingerprint


def level_of(world: World) -> LitLevel:
    """The world as it stands. If it has no LightProbes, they have their defaults."""
    entity = probes_entity(world)
    probes = world.get(entity, LightProbes) if entity else LightProbes()
    layers = None if probes.layers is None else tuple(probes.layers)
    moves = moving_rows(world)
    if entity and probes.size is not None:
        center = world.world_matrix(entity)[3, :3]
        size = np.array(probes.size)
    else:
        center, size = _fitted_box(still_surfaces(world, moves, vec.ZERO, layers))
    shape = _grid_shape(center, size, probes.spacing)
    surfaces = _nearby(still_surfaces(world, moves, vec.of(center.round()), layers), center, size)
    lights = still_lights(world, moves)
    return LitLevel(shape, [_with_lanterns_open(each, lights) for each in surfaces], lights)


def _fitted_box(all_surfaces: list[StillSurfaces]) -> tuple[Array, Array]:
    """The centre and the size of a box around all but the open ground, or else around that."""
    require(all_surfaces, "there is nothing to bake: the scene has no solid surface that stands still")
    lows = np.vstack([surfaces.boxes[0] for surfaces in all_surfaces])
    highs = np.vstack([surfaces.boxes[1] for surfaces in all_surfaces])
    width, height, depth = (highs - lows).T
    is_ground = np.minimum(width, depth) > np.maximum(_GROUND_WIDTH, _GROUND_FLATNESS * height)
    is_ground |= np.concatenate([surfaces.is_ground for surfaces in all_surfaces])
    is_fitted = is_ground if is_ground.all() else ~is_ground
    low = _rounded(lows[is_fitted].min(axis=0)) * _PRECISION
    high = _rounded(highs[is_fitted].max(axis=0)) * _PRECISION
    return (low + high) / 2, np.maximum(high - low, _PRECISION)


def _grid_shape(center: Array, size: Array, spacing: float | None) -> GridShape:
    """The outermost probes stand outside the box, by a quarter of a cell or more."""

    def counts_at(metres: float) -> list[int]:
        return [math.ceil(side / metres + _ROUNDING_POINT) + 1 for side in size.tolist()]

    if spacing is None:
        spacing = max(min(_USUAL_SPACING, float(size.max()) / _FEWEST_ALONG_LONGEST_SIDE), 0.05)
        while math.prod(counts_at(spacing)) > _USUAL_PROBES:
            spacing *= 1.05
    x, y, z = counts_at(spacing)
    message = f"that would be {x * y * z:,} light probes, and {MAX_PROBES:,} is the most"
    require(x * y * z <= MAX_PROBES, f"{message}; widen LightProbes.spacing, or give it a smaller size")
    return GridShape(vec.of(center - (np.array([x, y, z]) - 1) * spacing / 2), spacing, (x, y, z))


def _nearby(all_surfaces: list[StillSurfaces], center: Array, size: Array) -> list[StillSurfaces]:
    """Those that look large enough from a box to change its light."""
    if not all_surfaces:
        return []
    importances = []
    for surfaces in all_surfaces:
        low, high = surfaces.boxes
        gaps = np.maximum(np.maximum(low - center, center - high) - size / 2, 0)
        importances.append(np.linalg.norm(high - low, axis=1) / (np.linalg.norm(gaps, axis=1) + _PRECISION))
    importance = np.concatenate(importances)
    counts = np.concatenate([np.full(len(each.matrices), len(each.triangles)) for each in all_surfaces])
    order = np.argsort(-importance)
    left_out = order[np.cumsum(counts[order]) > _MAX_TRIANGLES]
    least = max(1 / _NEARBY, importance[left_out].max(initial=0) * (1 + _PRECISION))
    kept = [each.only(values > least) for each, values in zip(all_surfaces, importances, strict=True)]
    return [surfaces for surfaces in kept if len(surfaces.matrices)]


def _with_lanterns_open(surfaces: StillSurfaces, lights: StillLights) -> StillSurfaces:
    low, high = surfaces.boxes
    is_small = (high - low).max(axis=1) < _LANTERN_SIZE
    casts_shadows = surfaces.casts_shadows.copy()
    for position in lights.lamps["position"] if is_small.any() else ():
        casts_shadows &= ~(is_small & ((low <= position) & (position <= high)).all(axis=1))
    return replace(surfaces, casts_shadows=casts_shadows)


def _look(surfaces: StillSurfaces) -> bytes:
    """A digest of what its copies share."""
    geometry = surfaces.geometry
    material = surfaces.material
    digest = hashlib.blake2b(bytes([material.unlit, material.double_sided]), digest_size=16)
    for values in (geometry.positions, geometry.indices[surfaces.triangles], *surfaces.triangle_colors()):
        digest.update(_rounded(values).tobytes())
    return digest.digest()


def _rounded(values: Array) -> Array:
    """Whole numbers of _PRECISION, which the last bits of another machine's arithmetic don't change."""
    rounded: Array = np.floor(np.nan_to_num(values) / _PRECISION + _ROUNDING_POINT).astype("<i8")
    return rounded


def _row_digests(rows: Array, salt: bytes) -> Array:
    """A 64-bit hash of each row of numbers, by FNV's method with a shift to mix the high bits down."""
    digests = np.full(len(rows), int.from_bytes(salt[:8], "little"), "<u8")
    for column in _rounded(rows).view("<u8").T:
        digests = (digests ^ column) * np.uint64(0x100000001B3)
        digests ^= digests >> np.uint64(29)
    return digests
