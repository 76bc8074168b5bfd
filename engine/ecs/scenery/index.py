"""Packing every plugin's StillShapes into arrays, and packing again only what has changed."""

from collections.abc import Sequence

import numpy as np

from engine.compiler.runtime import kernel
from engine.compiler.runtime.arrays import Flags, FloatRows, Ints
from engine.ecs.scenery import records
from engine.ecs.scenery.box_tree import EMPTY_BOX, build_tree, node_count
from engine.ecs.scenery.grids import OVERLAP, PackedHeights, pack_heights
from engine.ecs.scenery.meshes import PackedMesh, pack_mesh
from engine.ecs.scenery.questions import PackedScenery
from engine.ecs.scenery.records import (
    ABSENT,
    CAPSULE,
    GRID,
    NODE,
    SHAPE,
    SOLID,
    STRETCHED_CAPSULE,
    TRIANGLE,
    Record,
    SceneryArrays,
    ShapeRecords,
    SolidRecords,
)
from engine.ecs.spatial.heightfield import Heightfield
from engine.ecs.spatial.solids import StillShapes, Triangles, solids_of
from engine.ecs.world import World
from engine.errors import require, require_choice
from engine.maths import affine, vec
from engine.maths.affine import Affine
from engine.maths.vec import V3, Array

_KINDS = {
    "box": records.BOX,
    "sphere": records.SPHERE,
    "capsule": records.CAPSULE,
    "stretched capsule": records.STRETCHED_CAPSULE,
    "cylinder": records.CYLINDER,
    "cone": records.CONE,
}
_BOX_WIDTH = len(EMPTY_BOX)
_MOST_RECENT_SHARE = 8
"""The whole tree is built again once one solid in so many has come or moved since the last time."""


class SceneryIndex:
    """One world's packed scenery."""

    def __init__(self) -> None:
        self._packed: PackedScenery | None = None
        self._sources: list[StillShapes] = []
        self._grids = _GridIndex()
        self._solids = _SolidIndex()

    def current(self, world: World) -> PackedScenery:
        sources = [source for solids in solids_of(world) if (source := solids.still_shapes(world))]
        if self._packed is None or sources != self._sources:
            for source in sources:
                if source not in self._sources:
                    _check(source)
            self._packed = None
            try:
                self._packed = self._pack(sources)
            except BaseException:  # The arrays may be half written.
                self._grids = _GridIndex()
                self._solids = _SolidIndex()
                raise
            self._sources = sources
        return self._packed

    def _pack(self, sources: list[StillShapes]) -> PackedScenery:
        grids = self._grids
        solids = self._solids
        grids.update(sources)
        solids.update([each for each in sources if not all(isinstance(s, Heightfield) for s in each.shapes)])
        arrays = SceneryArrays(
            grids.grids,
            grids.heights.whole,
            grids.ranges.whole,
            solids.solids,
            solids.nodes,
            solids.mesh_nodes.whole,
            solids.triangles.whole,
            len(grids.grids),
            solids.recent_root,
        )
        return PackedScenery(arrays, has_solids=solids.has_any)


def _check(source: StillShapes) -> None:
    indices = np.asarray(source.indices)
    is_one_each = indices.ndim == 1 and np.shape(source.matrices) == (len(indices), 4, 3)
    require(is_one_each, "StillShapes needs N indices, and matrices of the shape (N, 4, 3)")
    require(indices.max(initial=-1) < len(source.shapes), "an index of StillShapes is beyond its shapes")
    for shape in source.shapes:
        if not isinstance(shape, Heightfield | Triangles):
            require_choice("a shape of StillShapes", shape, _KINDS)


class _JoinedArrays:
    """Several arrays end to end. One that is replaced by another of its length costs only its own copying."""

    def __init__(self, dtype: np.dtype[np.generic]) -> None:
        self.whole: Array = np.zeros(0, dtype)
        self._parts: list[Array] = []

    def update(self, parts: list[Array]) -> list[int]:
        """Returns where each part starts."""
        lengths = [len(part) for part in parts]
        starts: list[int] = np.cumsum([0, *lengths])[:-1].tolist()
        if len(parts) == 1:
            self.whole = parts[0]
        elif lengths != [len(part) for part in self._parts]:
            self.whole = np.concatenate(parts, dtype=self.whole.dtype) if parts else self.whole[:0].copy()
        else:
            for start, part, old_part in zip(starts, parts, self._parts, strict=True):
                if part is not old_part:
                    self.whole[start : start + len(part)] = part
        self._parts = parts
        return starts


class _GridIndex:
    """The heightfields. There are few, so they need no tree."""

    def __init__(self) -> None:
        self.grids = np.zeros(0, GRID)
        self.heights = _JoinedArrays(np.dtype(np.float32))
        self.ranges = _JoinedArrays(np.dtype(np.float32))
        self._packed: dict[Heightfield, PackedHeights] = {}

    def update(self, sources: Sequence[StillShapes]) -> None:
        placed: list[tuple[Heightfield, Affine]] = []
        for source in sources:
            for index, shape in enumerate(source.shapes):
                if isinstance(shape, Heightfield):
                    matrices = np.asarray(source.matrices, float)[np.equal(source.indices, index)]
                    placed += [(shape, affine.of(matrix)) for matrix in matrices]
        placed = [(shape, matrix) for shape, matrix in placed if _has_inverse(matrix)]
        self._packed = {shape: self._packed.get(shape) or pack_heights(shape) for shape, _ in placed}
        height_starts = self.heights.update([packed.heights for packed in self._packed.values()])
        range_starts = self.ranges.update([packed.ranges for packed in self._packed.values()])
        numbers = {shape: number for number, shape in enumerate(self._packed)}

        self.grids = np.zeros(len(placed), GRID)
        for grid, (shape, matrix) in zip(self.grids, placed, strict=True):
            _place_grid(grid, shape, matrix)
            grid["lowest"] = self._packed[shape].lowest
            grid["highest"] = self._packed[shape].highest
            grid["first_height"] = height_starts[numbers[shape]]
            grid["first_range"] = range_starts[numbers[shape]]


def _place_grid(grid: Record, heightfield: Heightfield, matrix: Affine) -> None:
    rows = heightfield.heights.shape[0] - 1
    columns = heightfield.heights.shape[1] - 1
    width, depth = heightfield.size
    x_axis, y_axis, z_axis, _ = matrix
    corner = affine.transform_point(matrix, (-width / 2, 0.0, -depth / 2))
    grid["origin"] = vec.add(corner, vec.ZERO)  # Adding 0 turns -0 into 0.
    grid["to_local"] = np.multiply(_inverse_axes(matrix), (columns / width, 1.0, rows / depth))
    grid["height_scale"] = y_axis[1]
    grid["is_level"] = not (x_axis[1] or z_axis[1] or y_axis[0] or y_axis[2])
    grid["columns"] = columns
    grid["rows"] = rows
    grid["edges"] = columns + OVERLAP, rows + OVERLAP


class _SolidIndex:
    """Every other shape. Solids that come or move go into a small tree, and the large one stays as it is."""

    def __init__(self) -> None:
        self.solids = np.zeros(0, SOLID)
        self.mesh_nodes = _JoinedArrays(NODE)
        self.triangles = _JoinedArrays(TRIANGLE)
        self.has_any = False
        self.recent_root = 0
        self._sources: list[StillShapes] = []
        self._meshes: dict[Triangles, PackedMesh] = {}
        self._boxes = np.zeros((0, _BOX_WIDTH))
        self._build_whole_tree(np.zeros(0, np.int64))

    def update(self, sources: list[StillShapes]) -> None:
        if sources == self._sources:
            return
        count = sum(len(source.indices) for source in sources)
        is_resized = count != len(self.solids)
        if is_resized:
            self.solids = np.zeros(count, SOLID)
            self._boxes = np.zeros((count, _BOX_WIDTH))
        is_present = np.zeros(count, np.bool_)
        start = 0
        for source, shapes in zip(sources, self._shape_records(sources), strict=True):
            span = slice(start, start + len(source.indices))
            indices = np.ascontiguousarray(source.indices, np.int32)
            matrices = np.ascontiguousarray(source.matrices, float).reshape(len(indices), 12)
            _place_solids(shapes, indices, matrices, self.solids[span], self._boxes[span], is_present[span])
            start = span.stop
        self._sources = sources
        self.has_any = bool(is_present.any())

        if is_resized:
            self._build_whole_tree(is_present.nonzero()[0])
            return
        is_recent = is_present.copy()
        _unflag_same_boxes(self._boxes, self._boxes_in_tree, is_recent)
        (recent,) = is_recent.nonzero()
        if len(recent) > count // _MOST_RECENT_SHARE:
            self._build_whole_tree(is_present.nonzero()[0])
        elif len(recent):
            tree = build_tree(self._boxes[recent], recent, self._tree_size)
            self.nodes[self._tree_size : self._tree_size + len(tree)] = tree
            self.recent_root = self._tree_size
        else:
            self.recent_root = 0

    def _build_whole_tree(self, present: Array) -> None:
        tree = build_tree(self._boxes[present], present)
        room_for_recent = node_count(len(self._boxes) // _MOST_RECENT_SHARE)
        self.nodes: Array = np.zeros(len(tree) + room_for_recent, NODE)
        self.nodes[: len(tree)] = tree
        self.recent_root = 0
        self._tree_size: int = len(tree)
        self._boxes_in_tree: Array = self._boxes.copy()

    def _shape_records(self, sources: list[StillShapes]) -> list[Array]:
        """A SHAPE for each shape of each source. Only a mesh that is new has its tree built."""
        shapes = [shape for source in sources for shape in source.shapes]
        meshes = [shape for shape in shapes if isinstance(shape, Triangles) and len(shape.indices)]
        self._meshes = {mesh: self._meshes.get(mesh) or pack_mesh(mesh) for mesh in meshes}
        node_starts = self.mesh_nodes.update([packed.nodes for packed in self._meshes.values()])
        triangle_starts = self.triangles.update([packed.triangles for packed in self._meshes.values()])

        described: dict[object, tuple[int, int, int, V3, V3]] = {}
        for name, kind in _KINDS.items():
            described[name] = (kind, 0, 0, vec.ZERO, (0.5, 0.5, 0.5))
        for number, (mesh, packed) in enumerate(self._meshes.items()):
            starts = node_starts[number], triangle_starts[number]
            described[mesh] = (packed.kind, *starts, packed.center, packed.half_size)
        absent = (ABSENT, 0, 0, vec.ZERO, vec.ZERO)
        return [np.array([described.get(shape, absent) for shape in each.shapes], SHAPE) for each in sources]


@kernel
def _place_solids(
    shapes: ShapeRecords,
    indices: Ints,
    matrices: FloatRows,
    solids: SolidRecords,
    boxes: FloatRows,
    is_present: Flags,
) -> None:
    for number, index in enumerate(indices):
        matrix = affine.load(matrices, number)
        is_present[number] = index >= 0 and shapes[index].kind != ABSENT and _has_inverse(matrix)
        if is_present[number]:
            _place_solid(solids[number], shapes[index], matrix)
            _store_box(boxes[number], shapes[index], matrix)
        else:
            solids[number].kind = ABSENT
            boxes[number][:] = EMPTY_BOX


def _place_solid(solid: Record, shape: Record, matrix: Affine) -> None:
    x_axis, y_axis, z_axis, origin = matrix
    round_share = 1.0  # How much of a capsule's height its two ends take up.
    if shape.kind == STRETCHED_CAPSULE:
        round_share = 0.5
    elif shape.kind == CAPSULE:
        round_share = min(max(vec.length(x_axis), vec.length(z_axis)) / vec.length(y_axis), 1.0)
    for row, axis in enumerate(_inverse_axes((x_axis, vec.scale(y_axis, round_share), z_axis, origin))):
        vec.store(solid.to_local, row, axis)
    solid.kind = shape.kind
    solid.origin = origin
    solid.half_straight = 0.5 / round_share - 0.5
    solid.first_node = shape.first_node
    solid.first_triangle = shape.first_triangle


def _store_box(box: Array, shape: Record, matrix: Affine) -> None:
    center = affine.transform_point(matrix, vec.of(shape.center))
    for axis in range(3):
        reach = 0.0
        for own_axis in range(3):
            reach += abs(matrix[own_axis][axis]) * shape.half_size[own_axis]
        box[axis] = center[axis] - reach
        box[axis + 3] = center[axis] + reach


def _has_inverse(matrix: Affine) -> bool:
    return affine.is_finite(matrix) and 0.0 < abs(affine.determinant(matrix)) < np.inf


def _inverse_axes(matrix: Affine) -> tuple[V3, V3, V3]:
    """The world's three axes, in the space of a matrix."""
    x_axis, y_axis, z_axis, _ = matrix
    volume = affine.determinant(matrix)
    x = vec.cross(y_axis, z_axis)
    y = vec.cross(z_axis, x_axis)
    z = vec.cross(x_axis, y_axis)
    return (
        (x[0] / volume, y[0] / volume, z[0] / volume),
        (x[1] / volume, y[1] / volume, z[1] / volume),
        (x[2] / volume, y[2] / volume, z[2] / volume),
    )


@kernel
def _unflag_same_boxes(boxes: FloatRows, old_boxes: FloatRows, flags: Flags) -> None:
    for number in range(len(flags)):
        differs = False
        for side in range(_BOX_WIDTH):
            differs |= boxes[number, side] != old_boxes[number, side]
        flags[number] &= differs
