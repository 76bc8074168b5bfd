"""A Scatter's copies, in square patches. Each is placed when wanted, and kept until its ground changes."""

import math
import os
import zlib
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple, TypeAlias

import numpy as np

from engine import EngineError, ModelFile, Transform, World
from engine.kernels import Q4, V3, Affine, Array, affine, linear, quat, vec
from engine.plugin import Clearing, Heightfield, Image, all_clearings, require, resolve_texture

from .heading import axes_without_heading, heading_of, is_turned, without_heading
from .placing import (
    COAT,
    COPY,
    NO_CHANNEL,
    CellRange,
    GroundPaints,
    MaskPixels,
    ScatterCells,
    ScatterGround,
    ScatterRules,
    place_copies,
    write_matrices,
)
from .scatter import Scatter, scatter_error, terrain_of
from .terrain import MASK_CHANNELS, Terrain, TerrainPaint

PatchKey: TypeAlias = tuple[int, int]
"""A patch's column and row, counted from the Terrain's middle."""

_PATCH_CELLS = 64
"""The cells along each side of a patch."""
_MAX_PATCHES = 1024
"""The most that may be wanted at once, which have four million cells."""
_FEW_PATCHES = 64
"""So many are kept even if they are no longer wanted."""
_CANDIDATES_IN_SPACING = 1.5
"""More candidates than this along the length of `spacing` would only crowd each other out."""
_WHITE_MASK = np.full((1, 1, 4), 255, np.uint8)


class Patch(NamedTuple):
    copies: Array
    """Records of COPY."""
    sphere: tuple[float, float, float, float]
    """The centre and the radius of a sphere around their positions."""


class _GroundArea(NamedTuple):
    """A rectangle in the Terrain's own space."""

    left: float
    back: float
    right: float
    front: float


class _Recipe(NamedTuple):
    """All that says where the copies stand, apart from the heights and the masks. It can be compared."""

    cells: ScatterCells
    rules: ScatterRules
    axes: Affine
    size: tuple[float, float]
    paints: tuple[TerrainPaint, ...]
    """Empty if any paint will do."""
    wanted_paints: tuple[int, ...]
    clearings: tuple[Clearing, ...]
    margin: float
    origin: V3
    heading: Q4
    """These two are the Terrain's, as far as they matter. So one that travels or turns keeps its patches."""


class Patches:
    """The copies of one Scatter."""

    def __init__(self) -> None:
        self.origin: V3 = vec.ZERO
        """Where the Terrain is in the world. The copies' positions are from there."""
        self.heading: Q4 = quat.IDENTITY
        """Its turn about the world's upright, which the copies don't have yet."""
        self.version = 0
        """It rises whenever any copy may have changed."""
        self._recipe: _Recipe | None = None
        self._heights: Array = np.zeros((0, 0), np.float32)
        self._masks: tuple[Array, ...] = (_WHITE_MASK, _WHITE_MASK)
        self._roads: Array = np.zeros((0, 5))
        self._placed: dict[PatchKey, Patch] = {}

    def update(
        self, world: World, scatter: Scatter, ground: int, heightfield: Heightfield, matrix: Affine
    ) -> None:
        """Drop the patches that are out of date. `ground` is the Terrain's entity, which has the matrix."""
        terrain = world.get(ground, Terrain)
        heading = heading_of(matrix, vec.of(world.get(ground, Transform).scale))
        recipe = _recipe_of(scatter, terrain, matrix, heading, tuple(all_clearings(world)))
        masks = (_WHITE_MASK, _WHITE_MASK)
        if scatter.paints:
            masks = _pixels_of(terrain.mask), _pixels_of(terrain.mask2)
        if recipe != self._recipe:
            self._roads = _roads_of(recipe) if recipe else self._roads
            self._placed = {}
            self.version += 1
        elif recipe:
            for old, new in zip((self._heights, *self._masks), (heightfield.heights, *masks), strict=True):
                if old is not new:
                    self._drop_edited(recipe, old, new)
        self._recipe = recipe
        self._heights = heightfield.heights
        self._masks = masks
        self.origin = matrix[3]
        self.heading = heading

    def all_matrices(self, origin: V3, heading: Q4) -> Array:
        """The matrix of each copy, for a Terrain with an origin and a heading."""
        patches = self._within(_GroundArea(-math.inf, -math.inf, math.inf, math.inf), "lower its density")
        copies = np.concatenate([np.zeros(0, COPY), *(patch.copies for patch in patches)], dtype=COPY)
        matrices = np.empty((len(copies), 16))
        write_matrices(copies, origin, heading, matrices)
        return matrices.reshape(-1, 4, 4)

    def near(self, point: V3, distance: float) -> list[Patch]:
        """At least those with a copy within a distance of a point in the world."""
        if self._recipe is None:
            return []
        axes = self._recipe.axes
        offset = without_heading(vec.sub(point, self.origin), self.heading)
        x, _, z = affine.inverse_transform_vector(axes, offset)
        reach = distance + abs(self._recipe.rules.lift) * self._recipe.rules.most_size
        across = reach / vec.length(axes[0])
        down = reach / vec.length(axes[2])
        return self._within(
            _GroundArea(x - across, z - down, x + across, z + down), "lower its density or distance"
        )

    def _within(self, area: _GroundArea, remedy: str) -> list[Patch]:
        recipe = self._recipe
        if recipe is None:
            return []
        columns, rows = _patches_over(recipe, area)
        require(len(columns) * len(rows) <= _MAX_PATCHES, f"it has millions of copies at once: {remedy}")
        patches = []
        for row in rows:
            for column in columns:
                patch = self._placed.pop((column, row), None) or self._place(recipe, column, row)
                self._placed[column, row] = patch  # So the first in the dict was wanted longest ago.
                if len(patch.copies):
                    patches.append(patch)
        # There is room for the four views of a split screen, of which each may span a patch more than this.
        most_kept = max(4 * (len(columns) + 1) * (len(rows) + 1), _FEW_PATCHES)
        while len(self._placed) > min(most_kept, _MAX_PATCHES):
            del self._placed[next(iter(self._placed))]
        return patches

    def _place(self, recipe: _Recipe, column: int, row: int) -> Patch:
        cells = recipe.cells
        part = CellRange(column * _PATCH_CELLS, row * _PATCH_CELLS, _PATCH_CELLS, _PATCH_CELLS)
        ground = ScatterGround(self._heights, *recipe.size, recipe.axes)
        first_mask, second_mask = (MaskPixels(mask.ravel(), *mask.shape[1::-1]) for mask in self._masks)
        paints = GroundPaints(_coats_of(recipe), first_mask, second_mask)
        roads = self._roads_near(recipe, part)
        room = np.empty(_PATCH_CELLS**2, COPY)
        count = place_copies(cells, part, recipe.rules, ground, paints, roads, room)
        copies = room[:count].copy()
        if not count:
            return Patch(copies, (0.0, 0.0, 0.0, 0.0))
        low = vec.of(copies["position"].min(axis=0))
        high = vec.of(copies["position"].max(axis=0))
        return Patch(copies, (*vec.lerp(low, high, 0.5), vec.distance(low, high) / 2))

    def _roads_near(self, recipe: _Recipe, part: CellRange) -> Array:
        """Those that may touch some cells. On a tilted Terrain that depends on the heights, so it is all."""
        roads = self._roads
        up = recipe.axes[1]
        if not len(roads) or up[0] or up[2]:
            return roads
        x = (part.first_column + part.columns / 2) * recipe.cells.width
        z = (part.first_row + part.rows / 2) * recipe.cells.depth
        middle = affine.transform_vector(recipe.axes, (x, 0.0, z))[::2]
        reach = _PATCH_CELLS * recipe.cells.metres + roads[:, 4:]
        low = np.minimum(roads[:, :2], roads[:, 2:4]) - reach
        high = np.maximum(roads[:, :2], roads[:, 2:4]) + reach
        near: Array = roads[((low <= middle) & (middle <= high)).all(axis=1)]
        return near

    def _drop_edited(self, recipe: _Recipe, old: Array, new: Array) -> None:
        """Drop the patches where two grids that lie over the Terrain differ."""
        if old.shape != new.shape:
            self._placed = {}
            self.version += 1
            return
        differs = old.view(np.uint32) != new.view(np.uint32)  # A height and a pixel both have four bytes.
        (edited_rows,) = differs.any(axis=1).ravel().nonzero()
        (edited_columns,) = differs.any(axis=0).ravel().nonzero()
        if not len(edited_rows):
            return
        left, right = _span_of(edited_columns, old.shape[1], recipe.size[0])
        back, front = _span_of(edited_rows, old.shape[0], recipe.size[1])
        columns, rows = _patches_over(recipe, _GroundArea(left, back, right, front))
        for column, row in list(self._placed):
            if column in columns and row in rows:
                del self._placed[column, row]
        self.version += 1


def updated_patches(
    world: World,
    kept: dict[int, Patches],
    shapes: Mapping[int, Heightfield],
    scatters: Mapping[int, Scatter],
    matrix_of: Callable[[World, int], Affine | None],
) -> Iterator[tuple[int, Patches]]:
    """Bring some Scatters' Patches up to date, and forget the rest. One that has no Terrain is left out."""
    for entity in kept.keys() - scatters.keys():
        del kept[entity]
    for entity, scatter in scatters.items():
        terrain = terrain_of(world, entity, scatter)
        matrix = matrix_of(world, terrain) if terrain else None
        if terrain and matrix:
            if entity not in kept:
                kept[entity] = Patches()
            try:
                kept[entity].update(world, scatter, terrain, shapes[terrain], matrix)
            except EngineError as error:
                raise scatter_error(world, entity, error) from None
            yield entity, kept[entity]


def _recipe_of(
    scatter: Scatter, terrain: Terrain, matrix: Affine, heading: Q4, clearings: tuple[Clearing, ...]
) -> _Recipe | None:
    """None if there can be no copies."""
    axes = axes_without_heading(matrix, heading)
    if not (scatter.density and affine.determinant(axes) and affine.is_finite(matrix)):
        return None
    for number in scatter.paints:
        if number >= len(terrain.paints):
            raise EngineError(
                f"its Terrain's paints are 0 to {len(terrain.paints) - 1}, so there is no {number}"
            )
    metres = max(1 / math.sqrt(scatter.density), scatter.spacing / _CANDIDATES_IN_SPACING)
    cells = ScatterCells(
        _seed_of(scatter),
        metres / vec.length(axes[0]),
        metres / vec.length(axes[2]),
        metres,
        scatter.spacing,
    )
    x, y, z = matrix[3]
    rules = ScatterRules(
        _or_else(scatter.steeper_than, -math.inf),
        _or_else(scatter.flatter_than, math.inf),
        _or_else(scatter.higher_than, -math.inf) - y,
        _or_else(scatter.lower_than, math.inf) - y,
        scatter.size[0],
        scatter.size[1],
        scatter.turn,
        scatter.lean,
        scatter.lift,
    )
    paints = tuple(terrain.paints) if scatter.paints else ()
    if not clearings:
        x = z = 0.0
        heading = quat.IDENTITY
    if all(paint.higher_than is None for paint in paints):
        y = 0.0
    wanted_paints = tuple(scatter.paints)
    return _Recipe(
        cells, rules, axes, terrain.size, paints, wanted_paints, clearings, scatter.margin, (x, y, z), heading
    )


def _or_else(limit: float | None, no_limit: float) -> float:
    return no_limit if limit is None else limit


def _seed_of(scatter: Scatter) -> int:
    """32 bits. Without a seed, Scatters of different models must still not stand in each other."""
    if scatter.seed is not None:
        return zlib.crc32((scatter.seed % 2**64).to_bytes(8, "little"))
    file = scatter.model.file if isinstance(scatter.model, ModelFile) else scatter.model
    return zlib.crc32(os.path.basename(file).lower().encode()) if isinstance(file, str) else 0


def _pixels_of(mask: Image | None) -> Array:
    return np.ascontiguousarray(resolve_texture(mask).pixels) if mask else _WHITE_MASK


def _coats_of(recipe: _Recipe) -> Array:
    coats = np.zeros(len(recipe.paints), COAT)
    for index, paint in enumerate(recipe.paints):
        coats[index] = (
            _or_else(paint.steeper_than, -math.inf),
            _or_else(paint.higher_than, -math.inf) - recipe.origin[1],
            paint.color[3],
            MASK_CHANNELS.index(paint.channel) if paint.channel else NO_CHANNEL,
            index in recipe.wanted_paints,
        )
    return coats


def _roads_of(recipe: _Recipe) -> Array:
    """The clearings' straight pieces, as `place_copies` takes them."""
    pieces = [np.zeros((0, 5))]
    for clearing in recipe.clearings:
        points = clearing.points - recipe.origin
        if is_turned(recipe.heading):
            axes = [without_heading(axis, recipe.heading) for axis in (vec.X, vec.Y, vec.Z)]
            points = linear.matmul(points, np.array(axes))
        points = points[:, ::2]
        starts = points[:-1] if len(points) > 1 else points
        ends = points[1:] if len(points) > 1 else points
        reach = max(clearing.width / 2 + recipe.margin, 0.0)
        pieces.append(np.column_stack([starts, ends, np.full(len(starts), reach)]))
    return np.concatenate(pieces)


def _patches_over(recipe: _Recipe, area: _GroundArea) -> tuple[range, range]:
    """The columns and the rows of the patches that touch both an area and the Terrain."""
    width, depth = recipe.size
    columns = _patches_between(area.left, area.right, width, recipe.cells.width)
    rows = _patches_between(area.back, area.front, depth, recipe.cells.depth)
    return columns, rows


def _patches_between(start: float, end: float, length: float, cell: float) -> range:
    start = max(start, -length / 2)
    end = min(end, length / 2)
    if not start <= end:
        return range(0)
    side = cell * _PATCH_CELLS
    return range(math.floor(start / side), math.floor(end / side) + 1)


def _span_of(edited: Array, samples: int, length: float) -> tuple[float, float]:
    """How far along one axis an edit to some samples reaches, through the slopes around them too."""
    step = length / max(samples - 1, 1)
    return (int(edited[0]) - 2) * step - length / 2, (int(edited[-1]) + 2) * step - length / 2
