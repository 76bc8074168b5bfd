"""The shape of a Terrain."""

import os
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from engine.assets.library import LIBRARY, MAX_ASSET_BYTES
from engine.assets.paths import locate
from engine.assets.texture import open_image
from engine.ecs.files import read_bytes
from engine.ecs.spatial.heightfield import Heightfield
from engine.ecs.watching import Sources
from engine.ecs.world import World
from engine.errors import EngineError, require
from engine.features.terrain.terrain import MAX_SAMPLES, Terrain, checked_heights
from engine.maths import linear
from engine.maths.vec import Array
from engine.plugin import describe, service


class _TerrainHeightfield(Heightfield):
    """A Heightfield that remembers what it was made from, so that an edit to its Terrain is noticed."""

    def __init__(self, source: Array, height: float, size: tuple[float, float]) -> None:
        super().__init__(source if height == 1 else checked_heights(source * height), size)
        self.source = source
        self.height = height


class _Heightfields(dict[int, _TerrainHeightfield]):
    """A service."""


def heightfields(world: World) -> Mapping[int, Heightfield]:
    """Each Terrain's. It is the same object until that ground changes, also through a restore."""
    kept, now = service(world, _Heightfields), {}
    for entity, (terrain,) in world.query(Terrain):
        try:
            now[entity] = _renewed(kept.get(entity), terrain)
        except EngineError as error:
            raise EngineError(f"the Terrain of {describe(world, entity)}: {error}") from None
    kept.clear()
    kept.update(now)
    return now


def _renewed(old: _TerrainHeightfield | None, terrain: Terrain) -> _TerrainHeightfield:
    source = terrain.heights if isinstance(terrain.heights, np.ndarray) else _from_picture(terrain.heights)
    source.flags.writeable = False
    is_alike = old and (old.height, old.size) == (terrain.height, tuple(terrain.size))
    if old and is_alike and (source is old.source or np.array_equal(source, old.source)):
        old.source = source
        return old
    return _TerrainHeightfield(source, terrain.height, tuple(terrain.size))


def _from_picture(file: Any) -> Array:
    path = os.path.abspath(str(file))

    def read(sources: Sources) -> Array:
        sources.add(found := locate(path))
        with open_image(read_bytes(found, MAX_ASSET_BYTES), found, MAX_SAMPLES) as image:
            is_deep = image.mode.startswith("I")
            return checked_heights(
                np.asarray(image) / 65535 if is_deep else np.asarray(image.convert("L")) / 255
            )

    return LIBRARY.get(("heights", path), read, owner=file)


def terrain_height(world: World, terrain: int, points: ArrayLike) -> Any:
    """The height in the world of a Terrain's surface, at one point or an array of them.

    A point is (x, z), or (x, y, z). Past the edge, it is the edge's height. The Terrain must not be tilted.
    """
    world.get(terrain, Terrain)
    places, heightfield, m = (
        np.asarray(points, float),
        heightfields(world)[terrain],
        world.world_matrix(terrain),
    )
    require(
        places.shape[-1:] in ((2,), (3,)) and np.isfinite(places).all(),
        "points need 2 or 3 finite numbers each",
    )
    is_level = abs(m[0, 1]) + abs(m[2, 1]) + abs(m[1, 0]) + abs(m[1, 2]) < 1e-6 and linear.determinant(m) != 0
    require(is_level, f"{describe(world, terrain)} is tilted or flattened, so use raycast_many")
    own = (
        linear.matmul(places[..., [0, -1]] - m[3, ::2], linear.inverse(m[:3:2, :3:2])) / heightfield.size
        + 0.5
    )
    heights = heightfield.heights_at(*own.reshape(-1, 2).T).reshape(own.shape[:-1]) * m[1, 1] + m[3, 1]
    return heights if heights.ndim else float(heights)
