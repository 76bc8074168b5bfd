"""The shape of a Terrain."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from engine import EngineError, World
from engine.kernels import Array, linear
from engine.plugin import (
    Heightfield,
    describe,
    load_array,
    not_compiled,
    open_image,
    require,
    reshaped_ground,
    service,
)

from .terrain import MAX_SAMPLES, Terrain, checked_heights

_FloatOrArray: TypeAlias = Any
"""It depends on the shape of an argument, which no static type can say."""
_MAX_TILT = 1e-6


class _TerrainHeightfield(Heightfield):
    """A Heightfield that remembers what it was made from, so that an edit to its Terrain is noticed."""

    def __init__(self, source: Array, height: float, size: tuple[float, float]) -> None:
        super().__init__(source if height == 1 else checked_heights(source * height), size)
        self.source = source
        self.height = height

    def is_made_from(self, source: Array, terrain: Terrain) -> bool:
        if self.height != terrain.height or self.size != tuple(terrain.size):
            return False
        return source is self.source or np.array_equal(source, self.source)


class _HeightfieldCache(dict[int, _TerrainHeightfield]):
    """A service that holds each Terrain's latest Heightfield, by entity."""


def heightfields(world: World) -> Mapping[int, Heightfield]:
    """Each Terrain's Heightfield, as roads leave it. It is the same object until that ground changes."""
    cache = service(world, _HeightfieldCache)
    current = {}
    for entity, (terrain,) in world.query(Terrain):
        try:
            current[entity] = _up_to_date(cache.get(entity), terrain)
        except EngineError as error:
            raise EngineError(f"the Terrain of {describe(world, entity)}: {error}") from None
    cache.clear()
    cache.update(current)
    return {entity: reshaped_ground(world, entity, own) for entity, own in current.items()}


def _up_to_date(cached: _TerrainHeightfield | None, terrain: Terrain) -> _TerrainHeightfield:
    source = terrain.heights
    if cached and source is cached.source and terrain.height == cached.height and terrain.size == cached.size:
        return cached
    source = unscaled_heights(terrain)
    source.flags.writeable = False  # A restore or a load may have put a writable copy there.
    if cached and cached.is_made_from(source, terrain):
        cached.source = source  # Next time, this is the same object, and need not be compared.
        return cached
    return _TerrainHeightfield(source, terrain.height, tuple(terrain.size))


def unscaled_heights(terrain: Terrain) -> Array:
    """Its array, or that of its picture, before `height` multiplies it."""
    source = terrain.heights
    return source if isinstance(source, np.ndarray) else load_array(source, _decode_heights)


def _decode_heights(contents: bytes, path: Path) -> Array:
    """A picture's shades of grey, from 0 for black to 1 for white."""
    with open_image(contents, path, MAX_SAMPLES) as image:
        has_16_bits = image.mode.startswith("I")
        if has_16_bits:
            return checked_heights(np.asarray(image) / 65535)
        return checked_heights(np.asarray(image.convert("L")) / 255)


@not_compiled("take a parameter `scenery: Scenery`, and use scenery.height(point)")
def terrain_height(world: World, terrain: int, points: ArrayLike) -> _FloatOrArray:
    """The height in the world of a Terrain's surface, at one point or an array of them.

    A point is (x, z), or (x, y, z). Past the edge, it is the edge's height. The Terrain must not be tilted.
    """
    world.get(terrain, Terrain)  # This raises if the entity has none.
    points = np.asarray(points, float)
    heightfield = heightfields(world)[terrain]
    matrix = world.world_matrix(terrain)
    are_points = points.shape[-1:] in ((2,), (3,)) and np.isfinite(points).all()
    require(are_points, "points need 2 or 3 finite numbers each")
    require(_is_level(matrix), f"{describe(world, terrain)} is tilted or flattened, so use raycast_many")

    world_xz = points[..., [0, -1]]
    origin_xz = matrix[3, ::2]
    axes_xz = matrix[:3:2, :3:2]
    local_xz = linear.matmul(world_xz - origin_xz, linear.inverse(axes_xz))
    u, v = (local_xz / heightfield.size + 0.5).reshape(-1, 2).T
    local_heights = heightfield.heights_at(u, v).reshape(points.shape[:-1])
    heights = local_heights * matrix[1, 1] + matrix[3, 1]
    return heights if heights.ndim else float(heights)


def _is_level(matrix: Array) -> bool:
    """Whether a matrix keeps Y vertical and the other two axes horizontal, and flattens none of them."""
    tilt = abs(matrix[0, 1]) + abs(matrix[2, 1]) + abs(matrix[1, 0]) + abs(matrix[1, 2])
    return bool(tilt < _MAX_TILT and linear.determinant(matrix) != 0)
