"""The walkable surface: what was baked, with the obstacles, areas and links of the moment.

It follows from those alone, so snapshots and saves need not hold it. A change bakes only its own tiles again.
"""

import itertools
import math
from typing import Any

import numpy as np

from engine.assets import primitives
from engine.compiler.runtime.arrays import distinct
from engine.errors import require
from engine.features.navigation.bake_input import Bake, Extras, digest
from engine.features.navigation.solver.floors import (
    BARRIER,
    CROSSING,
    EARTH,
    FLOOR,
    SHEET,
    SOLID,
    TRIANGLE,
    Columns,
)
from engine.features.navigation.solver.ground import LINK, PATCH, PORTAL, SIDE, Grid, Ground, nearest
from engine.features.navigation.solver.patching import (
    AREA,
    HEIGHTS,
    PATCHES,
    bake_tiles,
    find_islands,
    join_tiles,
    margin,
)
from engine.features.navigation.solver.search import Search, room_to_search
from engine.maths import functions, linear
from engine.maths.vec import V3, Array

MAX_TILES, MAX_FINE_TILES = 500_000, 20_000
_FEW_TILES, _EASY_TILES = 250, 3000
"""The most tiles that need every column looked at: with the finest cells, and before cells double again."""
_CUBE = primitives.cube()
_revisions = itertools.count(1)
_FURTHER = 2.0
"""A place snaps to the surface from this much more than the radius."""


class Surface:
    def __init__(self, bake: Bake, extras: Extras) -> None:
        self.bake = bake
        self.extras = extras._replace(obstacles=extras.obstacles[:0])
        self._bare: Ground | None = None
        self.snap = bake.radius + _FURTHER
        self._scenery = _triangles(bake.points[bake.triangles], np.choose(bake.solid, (SHEET, SOLID, EARTH)))
        self._grid = grid = _fitting_grid(bake, self._scenery)
        self._tiles, self._listed = _listing(grid, *_bounds(self._scenery))
        self._searches: dict[str, Search] = {}
        self._start_afresh()
        self.update(extras)

    @property
    def bare(self) -> Ground:
        """The ground as it would be with no obstacles."""
        return self._bare or self.ground

    def nearest(self, point: V3, within: float | None = None) -> tuple[int, V3]:
        return nearest(self.ground, point, self.snap if within is None else within, -1)

    def search(self, user: str) -> Search:
        """Room for one search. It is the same until the surface changes."""
        kept, edges = self._searches.get(user), len(self.ground.portals) + len(self.links)
        if not kept or len(kept.labels) < self.size or len(kept.heap) <= edges:
            self._searches[user] = room_to_search(self.ground, self.links)
        return self._searches[user]

    def living(self) -> Array:
        """The patches in use, in an order that doesn't depend on what has come and gone."""
        return _ranges(*self.ground.tiles.T)

    def update(self, extras: Extras) -> None:
        old, self.extras = self.extras, extras
        if all(map(np.array_equal, old, extras)):
            return
        if self._bare is None and len(extras.obstacles):
            own = self.ground
            patches = own.patches[: self._used[PATCHES]].copy()
            heights = own.heights[: self._used[HEIGHTS]].copy()
            self._bare = Ground(patches, own.portals.copy(), heights, own.tiles.copy(), own.grid)
        boxes = [_differing(before, now)[:, :12] for before, now in zip(old[:2], extras[:2], strict=True)]
        self._bake(distinct(_listing(self._grid, *_box_bounds(np.concatenate(boxes)))[0]))
        if self._used[PATCHES] > 3 * len(self.living()) + 10_000 or self._used[HEIGHTS] > self._most_heights:
            self._compact()
        self._finish()

    def _start_afresh(self) -> None:
        grid, self._used = self._grid, np.zeros(3, np.int64)
        arrays = np.zeros(1 << 14, PATCH), np.zeros(1 << 16, PORTAL), np.zeros(1 << 16, np.float32)
        self.ground = Ground(*arrays, np.zeros((grid.count_x * grid.count_z, 2), np.int32), grid)
        self._room = _room(grid, 1 << 16)
        self._bake(distinct(self._tiles))
        self._most_heights = 2 * self._used[HEIGHTS] + 1_000_000
        self._finish()

    def _bake(self, tiles: Array) -> None:
        grid, obstacles = self._grid, self.extras.obstacles
        theirs, boxes = _listing(grid, *_box_bounds(obstacles))
        theirs, boxes = theirs[is_near := np.isin(theirs, tiles)], boxes[is_near]
        fixed = _ranges(self._tiles.searchsorted(tiles), self._tiles.searchsorted(tiles, "right"))
        owners = np.concatenate([self._tiles[fixed], theirs.repeat(12)])
        order = owners.argsort(kind="stable")
        triangles = np.concatenate(
            [self._scenery[self._listed[fixed]], _barriers(obstacles[boxes])], dtype=TRIANGLE
        )[order]
        ends, areas = np.append(owners[order].searchsorted(tiles), len(owners)), _areas(self.extras.areas)
        self.ground.patches["island"][_ranges(*self.ground.tiles[tiles].T)] = -1
        done, pad, used = 0, margin(grid.radius, grid.cell), self._used
        while (
            done := done
            + bake_tiles(tiles[done:], ends[done:], triangles, areas, pad, self._room, self.ground, used)
        ) < len(tiles):
            spare = len(self._room.floors)
            if not any(
                [self._grow("patches", used[PATCHES] + spare), self._grow("heights", used[HEIGHTS] + spare)]
            ):
                self._room = _room(grid, 2 * spare)
        around = (tiles[:, None] + (0, 1, -1, grid.count_x, -grid.count_x)).clip(
            0, len(self.ground.tiles) - 1
        )
        self._join(distinct(around))

    def _join(self, tiles: Array) -> None:
        while len(tiles := tiles[join_tiles(tiles, self.ground, self._used) :]):
            self._grow("portals", len(self.ground.portals) + 1)

    def _grow(self, name: str, needed: int) -> bool:
        old = getattr(self.ground, name)
        if len(old) < needed:
            new = np.zeros(2 * needed, old.dtype)
            new[: len(old)] = old
            self.ground = self.ground._replace(**{name: new})  # type: ignore[arg-type]
        return bool(len(old) < needed)

    def _compact(self) -> None:
        """Drop the patches that were replaced."""
        ground, cell = self.ground, self._grid.cell
        kept, counts = ground.patches[self.living()], np.diff(ground.tiles).ravel()
        sizes = np.rint((kept["x1"] - kept["x0"]) * (kept["z1"] - kept["z0"]) / cell**2).astype(int)
        sizes *= kept["heights"] >= 0
        ground.heights[: sizes.sum()] = ground.heights[_ranges(kept["heights"], kept["heights"] + sizes)]
        kept["heights"] = np.where(sizes, sizes.cumsum() - sizes, -1)
        ground.patches[: len(kept)], ground.patches["island"][len(kept) :] = kept, -1
        ground.tiles[:, 0], ground.tiles[:, 1] = counts.cumsum() - counts, counts.cumsum()
        self._used[:], self._most_heights = (len(kept), sizes.sum(), 0), 2 * sizes.sum() + 1_000_000
        self._join(np.flatnonzero(counts))

    def _finish(self) -> None:
        """A link with an end that is far from the surface leads nowhere."""
        paired: list[tuple[Any, ...]] = []
        single: list[tuple[Any, ...]] = []
        for x, y, z, *end, arc, cost, both_ways in self.extras.links.tolist():
            (source, start), (sink, stop) = self.nearest((x, y, z)), self.nearest(tuple(end))
            if min(source, sink) >= 0:
                (paired if both_ways else single).append((start, stop, arc, cost, source, sink, -1))
                paired += [(stop, start, arc, cost, sink, source, -1)] * bool(both_ways)
        self.links, self.has_one_way = np.array(paired + single, LINK), bool(single)
        self.size, self.stamp = int(self._used[PATCHES]), self.bake.stamp ^ digest(*self.extras)
        self.revision = next(_revisions)
        find_islands(self.ground, self.links, len(paired), np.empty(self.size, np.int32))


def _room(grid: Grid, crossings: int) -> Columns:
    top, first = np.zeros((2, (SIDE + 2 * margin(grid.radius, grid.cell)) ** 2 + 1), np.int32)
    return Columns(top, np.zeros(crossings, CROSSING), first, np.zeros(crossings, FLOOR), np.zeros((6, 2)))


def _fitting_grid(bake: Bake, scenery: Array) -> Grid:
    """Cells are of a round width, so that walls at round numbers lose nothing."""
    finest = bake.radius / 8
    power = functions.pow(10.0, math.floor(functions.log10(finest) + 1e-9))
    cell = bake.cell or max(k * power for k in (1, 1.25, 2, 2.5, 5) if k * power <= finest + 1e-12)
    (low, high), slope = _bounds(scenery), functions.tan(bake.max_slope)
    is_fine = (scenery["kind"] != SOLID) | (low[:, 1] != high[:, 1])
    while True:
        first, last = (np.floor(each[::2] / (SIDE * cell)) for each in (low.min(axis=0), high.max(axis=0)))
        numbers = (
            bake.radius,
            bake.height,
            bake.step_height,
            slope,
            max(bake.step_height, cell * slope) + 1e-3,
        )
        grid = Grid(*map(float, (cell, *numbers)), *map(int, (*first, *(last - first + 1))))  # type: ignore[arg-type]
        tiles = grid.count_x * grid.count_z
        fine = len(distinct(_listing(grid, low[is_fine], high[is_fine])[0])) if tiles <= MAX_TILES else tiles
        is_easy = (
            fine <= _EASY_TILES if cell > finest + 1e-12 else fine <= _FEW_TILES and tiles <= 4 * _FEW_TILES
        )
        if is_easy or bake.cell or 2 * cell > bake.radius + 1e-9:
            wide, deep = (high.max(axis=0) - low.min(axis=0))[::2]
            require(
                fine <= MAX_FINE_TILES,
                f"scenery of {wide:,.0f} by {deep:,.0f} m is too large to bake in cells of {cell:g} m; "
                "make the ground smaller, or leave far scenery out with `layers`",
            )
            return grid
        cell *= 2


def _ranges(starts: Array, ends: Array) -> Array:
    counts = ends - starts
    return np.arange(counts.sum()) + (starts - counts.cumsum() + counts).repeat(counts)  # type: ignore[no-any-return]


def _listing(grid: Grid, low: Array, high: Array) -> tuple[Array, Array]:
    """Pairs of a tile and a box that bears on it, in order of tiles."""
    reach, first = margin(grid.radius, grid.cell) * grid.cell, (grid.first_x, grid.first_z)
    start, end = (
        (np.floor(each[:, ::2] / (SIDE * grid.cell)) - first + more)
        .clip(0, (grid.count_x, grid.count_z))
        .astype(int)
        for each, more in ((low - reach, 0), (high + reach, 1))
    )
    counts = (end - start).prod(axis=1)
    boxes = np.arange(len(low)).repeat(counts)
    z, x = np.divmod(_ranges(0 * counts, counts), (end - start)[boxes, 0])
    tiles = (start[boxes, 1] + z) * grid.count_x + start[boxes, 0] + x
    order = tiles.argsort(kind="stable")
    return tiles[order], boxes[order]


def _triangles(corners: Array, kinds: Array | int) -> Array:
    made = np.empty(len(corners), TRIANGLE)
    (made["a"], made["b"], made["c"]), made["kind"] = corners.transpose(1, 0, 2), kinds
    return made


def _bounds(triangles: Array) -> tuple[Array, Array]:
    corners = [triangles[name] for name in "abc"]
    return np.min(corners, axis=0), np.max(corners, axis=0)


def _box_bounds(boxes: Array) -> tuple[Array, Array]:
    half = abs(boxes[:, :9]).reshape(-1, 3, 3).sum(axis=1) / 2
    return boxes[:, 9:12] - half, boxes[:, 9:12] + half


def _barriers(boxes: Array) -> Array:
    cube, axes = _CUBE, boxes[:, :9].reshape(-1, 3, 3)
    axes = (
        axes * np.where(linear.determinant(axes) < 0, -1, 1)[:, None, None]
    )  # a mirror would turn it inside out
    corners = (cube.positions[cube.indices].reshape(1, -1, 3, 1) * axes[:, None]).sum(axis=2) + boxes[
        :, None, 9:
    ]
    return _triangles(corners.reshape(-1, 3, 3), BARRIER)


def _areas(numbers: Array) -> Array:
    made = np.empty(len(numbers), AREA)
    made["axes"], made["cost"] = numbers[:, :12].reshape(-1, 4, 3), numbers[:, 12]
    made["low"], made["high"] = _box_bounds(numbers)
    return made


def _differing(before: Array, now: Array) -> Array:
    """The rows that only one of the two has."""
    rows = {*map(bytes, before)} ^ {*map(bytes, now)}
    return np.frombuffer(b"".join(rows)).reshape(-1, now.shape[1])
