"""A world's walkable surface: a navmesh of the baked scenery, with the current obstacles, areas and links.

It follows from those alone, so snapshots and saves need not hold it. A change bakes only its own tiles again.
"""

import itertools
from dataclasses import replace

import numpy as np

from engine.kernels import V3, Array, distinct, vec

from ..bake_input import AgentSize, Bake, SurfaceModifiers, digest
from .navmesh import (
    END_PATCH,
    FIRST_PATCH,
    FLAT,
    LINK,
    NO_ISLAND,
    NO_LINK,
    PATCH,
    PORTAL,
    USAGE,
    NavMesh,
    TileGrid,
)
from .nearest import ANY_ISLAND, nearest_place, snap_place
from .patches import bake_tiles
from .portals import find_islands, make_portals
from .search import Search, new_search
from .shapes import (
    TRIANGLE,
    TRIANGLES_PER_BOX,
    areas_of,
    barriers_of,
    box_bounds,
    scenery_of,
    triangle_bounds,
)
from .spans import new_workspace
from .tiling import choose_grid, choose_grid_beside, concatenated_ranges, tile_hashes, tile_overlaps

_SNAP_MARGIN = 2.0
"""A place snaps to the surface from this many metres more than the agents' radius."""

# The sizes at which arrays start. They grow when a bake runs out of room.
_FIRST_PATCH_CAPACITY = 1 << 14
_FIRST_CAPACITY = 1 << 16

# Baking a tile again leaves its old patches and heights behind, until they pass these limits.
_PATCH_GROWTH = 3
_SPARE_PATCHES = 10_000
_HEIGHT_GROWTH = 2
_SPARE_HEIGHTS = 1_000_000

_revisions = itertools.count(1)


class Surface:
    """The navmesh for one Bake, which `update` keeps true to the obstacles, areas and links."""

    links: Array
    """The LINKs whose ends are both on the navmesh. Those that have a way back come first."""
    has_one_way_links: bool
    """If so, there may be a path from one island to another."""
    stamp: int
    """A hash of all that the surface was made from. It is the same in every run, so it can be saved."""
    revision: int
    """It is new after each change, even one back to an old stamp, since patches are numbered differently."""

    def __init__(self, bake: Bake, modifiers: SurfaceModifiers, usual: "Surface | None" = None) -> None:
        """`usual` is the surface for the Navigation's own size, if this one is for another."""
        self.bake = bake
        self.size = AgentSize(float(bake.radius), float(bake.height))
        self._usual = usual
        self.snap_distance = bake.radius + _SNAP_MARGIN
        self._scenery, grid = self._scenery_and_grid(bake)
        self.navmesh: NavMesh = NavMesh(
            patches=np.zeros(_FIRST_PATCH_CAPACITY, PATCH),
            portals=np.zeros(_FIRST_CAPACITY, PORTAL),
            heights=np.zeros(_FIRST_CAPACITY, np.float32),
            tiles=np.zeros((grid.count_x * grid.count_z, 2), np.int32),
            grid=grid,
        )
        self._usage = np.zeros(1, USAGE)
        self._scenery_overlaps = tile_overlaps(grid, triangle_bounds(self._scenery))
        self._workspace = new_workspace(grid, _FIRST_CAPACITY)
        self._searches: dict[str, Search] = {}
        self._before_obstacles: NavMesh | None = None

        # The first bake leaves the obstacles out, so that `update` can keep a copy of that navmesh.
        self.modifiers = modifiers._replace(obstacles=modifiers.obstacles[:0])
        self._bake_tiles(distinct(self._scenery_overlaps.tiles))
        self._height_limit = _HEIGHT_GROWTH * self._used("heights") + _SPARE_HEIGHTS
        self._finish_change()
        self.update(modifiers)

    def _scenery_and_grid(self, bake: Bake) -> tuple[Array, TileGrid]:
        if self._usual:
            scenery = self._usual._scenery
            return scenery, choose_grid_beside(self._usual.navmesh.grid, bake, scenery)
        scenery = scenery_of(bake)
        return scenery, choose_grid(bake, scenery)

    def take_scenery(self, bake: Bake) -> bool:
        """Bake again the tiles whose triangles differ in `bake`. It ends as a new Surface would be.

        Returns False, with nothing changed, if `bake` needs another grid. Otherwise call `update` next,
        since the obstacles are taken off.
        """
        scenery, grid = self._scenery_and_grid(bake)
        if grid != self.navmesh.grid:
            return False
        overlaps = tile_overlaps(grid, triangle_bounds(scenery))
        old_hashes = tile_hashes(grid, self._scenery, self._scenery_overlaps)
        changed_tiles = np.flatnonzero(old_hashes != tile_hashes(grid, scenery, overlaps))
        self.bake = bake
        self._scenery = scenery
        self._scenery_overlaps = overlaps

        obstacles = self.modifiers.obstacles
        self.modifiers = self.modifiers._replace(obstacles=obstacles[:0])
        self._before_obstacles = None
        self._change_tiles(changed_tiles, self._tiles_under_changes(obstacles, obstacles[:0]))
        return True

    def follow_usual(self) -> bool:
        """Take the scenery of the surface for the Navigation's own size, as `take_scenery` does."""
        usual = self._usual
        if usual is None or usual._scenery is self._scenery:
            return True
        return self.take_scenery(replace(usual.bake, radius=self.size.radius, height=self.size.height))

    @property
    def without_obstacles(self) -> NavMesh:
        """The navmesh as it would be with no obstacles."""
        return self._before_obstacles or self.navmesh

    def resized(self, size: AgentSize) -> "Surface":
        """A surface of the same scenery for another size. This one must always be updated before it."""
        return Surface(replace(self.bake, radius=size.radius, height=size.height), self.modifiers, self)

    def nearest(self, point: V3, within: float | None = None) -> tuple[int, V3]:
        """The patch and the point of the nearest place, or NO_PATCH. By default, as `snap_place` has it."""
        if within is None:
            return snap_place(self.navmesh, (self._usual or self).navmesh, point, self.snap_distance)
        return nearest_place(self.navmesh, point, within, ANY_ISLAND)

    def search_for(self, name: str) -> Search:
        """The Search that is kept under a name. It is replaced only if the surface outgrows it."""
        search = self._searches.get(name)
        edge_count = len(self.navmesh.portals) + len(self.links)
        if search is None or len(search.labels) < self._used("patches") or len(search.heap) <= edge_count:
            search = new_search(self.navmesh, self.links)
            self._searches[name] = search
        return search

    def patches_in_use(self) -> Array:
        """Their indices, tile by tile, so the order doesn't depend on which obstacles have come and gone."""
        return concatenated_ranges(*self.navmesh.tiles.T)

    def update(self, modifiers: SurfaceModifiers) -> None:
        """Bake again the tiles under any obstacle or area that has come, gone or changed."""
        previous = self.modifiers
        self.modifiers = modifiers
        if [array.tobytes() for array in previous] == [array.tobytes() for array in modifiers]:
            return
        if self._before_obstacles is None and len(modifiers.obstacles):
            self._before_obstacles = self._copy_navmesh()
        obstacle_tiles = self._tiles_under_changes(previous.obstacles, modifiers.obstacles)
        area_tiles = self._tiles_under_changes(previous.areas, modifiers.areas)
        self._change_tiles(obstacle_tiles, area_tiles)

    def _change_tiles(self, *tiles: Array) -> None:
        self._bake_tiles(distinct(np.concatenate(tiles)))
        patch_limit = _PATCH_GROWTH * len(self.patches_in_use()) + _SPARE_PATCHES
        if self._used("patches") > patch_limit or self._used("heights") > self._height_limit:
            self._compact()
        self._finish_change()

    def _used(self, array_name: str) -> int:
        return int(self._usage[array_name][0])

    def _copy_navmesh(self) -> NavMesh:
        return self.navmesh._replace(
            patches=self.navmesh.patches[: self._used("patches")].copy(),
            portals=self.navmesh.portals.copy(),
            heights=self.navmesh.heights[: self._used("heights")].copy(),
            tiles=self.navmesh.tiles.copy(),
        )

    def _tiles_under_changes(self, old_boxes: Array, new_boxes: Array) -> Array:
        """The tiles that are affected by the boxes that only one of two arrays has."""
        changed = {box.tobytes() for box in old_boxes} ^ {box.tobytes() for box in new_boxes}
        if not changed:
            return np.zeros(0, np.int64)
        boxes = np.frombuffer(b"".join(changed), new_boxes.dtype)
        return tile_overlaps(self.navmesh.grid, box_bounds(boxes)).tiles

    def _bake_tiles(self, tiles: Array) -> None:
        """Replace the patches of these tiles, which are in order, and the portals that lead to them."""
        old_patches = concatenated_ranges(*self.navmesh.tiles[tiles].T)
        self.navmesh.patches["island"][old_patches] = NO_ISLAND
        triangles, first_triangles = self._triangles_of(tiles)
        areas = areas_of(self.modifiers.areas)
        done = 0
        while True:
            done += bake_tiles(
                tiles[done:],
                first_triangles[done:],
                triangles,
                areas,
                self._workspace,
                self.navmesh,
                self._usage,
            )
            if done == len(tiles):
                break
            self._make_room_for_a_tile()

        row_length = self.navmesh.grid.count_x
        with_neighbours = tiles[:, None] + (0, 1, -1, row_length, -row_length)
        self._make_portals(distinct(with_neighbours.clip(0, len(self.navmesh.tiles) - 1)))

    def _triangles_of(self, tiles: Array) -> tuple[Array, Array]:
        """The triangles of the scenery and the obstacles, tile by tile, and each tile's first index."""
        scenery = self._scenery_overlaps
        pairs = concatenated_ranges(
            scenery.tiles.searchsorted(tiles), scenery.tiles.searchsorted(tiles, "right")
        )
        obstacles = tile_overlaps(self.navmesh.grid, box_bounds(self.modifiers.obstacles))
        is_wanted = np.isin(obstacles.tiles, tiles)
        barriers = barriers_of(self.modifiers.obstacles[obstacles.shapes[is_wanted]])

        triangles = np.concatenate([self._scenery[scenery.shapes[pairs]], barriers], dtype=TRIANGLE)
        owners = np.concatenate([scenery.tiles[pairs], obstacles.tiles[is_wanted].repeat(TRIANGLES_PER_BOX)])
        order = owners.argsort(kind="stable")
        return triangles[order], np.append(owners[order].searchsorted(tiles), len(owners))

    def _make_room_for_a_tile(self) -> None:
        """Grow the navmesh to take a whole workspace of spans. If it could, the workspace was full."""
        navmesh = self.navmesh
        most_spans = len(self._workspace.spans)
        patches = _with_room(navmesh.patches, self._used("patches") + most_spans)
        heights = _with_room(navmesh.heights, self._used("heights") + most_spans)
        if patches is navmesh.patches and heights is navmesh.heights:
            self._workspace = new_workspace(navmesh.grid, 2 * most_spans)
        else:
            self.navmesh = navmesh._replace(patches=patches, heights=heights)

    def _make_portals(self, tiles: Array) -> None:
        done = make_portals(tiles, self.navmesh, self._usage)
        while done < len(tiles):
            portals = self.navmesh.portals
            self.navmesh = self.navmesh._replace(portals=_with_room(portals, len(portals) + 1))
            done += make_portals(tiles[done:], self.navmesh, self._usage)

    def _compact(self) -> None:
        """Drop the patches that were replaced, with their heights, and make all the portals again."""
        navmesh = self.navmesh
        patches = navmesh.patches[self.patches_in_use()]

        areas = (patches["x1"] - patches["x0"]) * (patches["z1"] - patches["z0"])
        height_counts = np.rint(areas / navmesh.grid.cell_width**2).astype(int)
        height_counts[patches["first_height"] == FLAT] = 0
        old_heights = concatenated_ranges(patches["first_height"], patches["first_height"] + height_counts)
        navmesh.heights[: len(old_heights)] = navmesh.heights[old_heights]
        patches["first_height"] = np.where(height_counts, height_counts.cumsum() - height_counts, FLAT)

        navmesh.patches[: len(patches)] = patches
        navmesh.patches["island"][len(patches) :] = NO_ISLAND
        patch_counts = navmesh.tiles[:, END_PATCH] - navmesh.tiles[:, FIRST_PATCH]
        navmesh.tiles[:, END_PATCH] = patch_counts.cumsum()
        navmesh.tiles[:, FIRST_PATCH] = navmesh.tiles[:, END_PATCH] - patch_counts

        self._usage["patches"] = len(patches)
        self._usage["heights"] = len(old_heights)
        self._usage["portals"] = 0
        self._height_limit = _HEIGHT_GROWTH * len(old_heights) + _SPARE_HEIGHTS
        self._make_portals(np.flatnonzero(patch_counts))

    def _finish_change(self) -> None:
        """Redo what any change can affect: the links, the islands, the stamp and the revision."""
        two_way, one_way = self._snap_links()
        self.links = np.array(two_way + one_way, LINK)
        self.has_one_way_links = bool(one_way)
        find_islands(self.navmesh, self.links, len(two_way), np.empty(self._used("patches"), np.int32))
        self.stamp = self.bake.stamp ^ digest(*self.modifiers)
        self.revision = next(_revisions)

    def _snap_links(self) -> tuple[list[tuple[object, ...]], list[tuple[object, ...]]]:
        """The fields of the LINKs that have a way back, and of those that don't.

        A link with an end that is far from the surface leads nowhere, and is left out.
        """
        two_way: list[tuple[object, ...]] = []
        one_way: list[tuple[object, ...]] = []
        for given_start, given_end, arc, cost, both_ways in self.modifiers.links.tolist():
            start_patch, start = self.nearest(vec.of(given_start))
            end_patch, end = self.nearest(vec.of(given_end))
            if start_patch < 0 or end_patch < 0:
                continue
            forward = (start, end, arc, cost, start_patch, end_patch, NO_LINK)
            backward = (end, start, arc, cost, end_patch, start_patch, NO_LINK)
            if both_ways:
                two_way += [forward, backward]
            else:
                one_way.append(forward)
        return two_way, one_way


def _with_room(array: Array, length: int) -> Array:
    """The array itself if it is this long, and otherwise a copy of twice this length."""
    if len(array) >= length:
        return array
    longer = np.zeros(2 * length, array.dtype)
    longer[: len(array)] = array
    return longer
