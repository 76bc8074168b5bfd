"""The arrays that hold the scenery."""

from typing import Annotated, Any, NamedTuple, TypeAlias

import numpy as np

from engine.compiler.runtime.arrays import Singles
from engine.compiler.runtime.signatures import ArrayType
from engine.maths.vec import Array

Record: TypeAlias = Any
"""An item of a structured array, whose fields a kernel reads as attributes. numpy's types can't say that."""

_WHOLE = np.dtype(np.int64)
_NUMBER = np.dtype(np.float64)
_VECTOR = np.dtype((np.float64, 3))
_AXES = np.dtype((np.float64, (3, 3)))


def _record(**fields: np.dtype[np.generic]) -> np.dtype[np.void]:
    return np.dtype(list(fields.items()), align=True)


# The kinds of solid. The last two are made of triangles.
ABSENT = 0
BOX = 1
SPHERE = 2
CAPSULE = 3
STRETCHED_CAPSULE = 4
CYLINDER = 5
CONE = 6
HOLLOW_MESH = 7
SOLID_MESH = 8

LANES = 4
NODE = _record(bounds=np.dtype((np.float64, (6, LANES))), children=np.dtype((np.int32, LANES)))
"""Several boxes of a tree, side by side. The rows of `bounds` are the low x, y and z, and then the high.

A child is the index of a node, or `~item` for an item.
"""

SHAPE = _record(kind=_WHOLE, first_node=_WHOLE, first_triangle=_WHOLE, center=_VECTOR, half_size=_VECTOR)
"""A shape that solids may share, with the box around it in its own space."""

SOLID = _record(
    kind=_WHOLE,
    origin=_VECTOR,
    to_local=_AXES,  # Each row is one of the world's axes, in the shape's space.
    half_straight=_NUMBER,  # Half of a capsule's straight part. In its space, its ends are round.
    first_node=_WHOLE,
    first_triangle=_WHOLE,
)
"""A shape that has been placed in the world."""

TRIANGLE = _record(corner=_VECTOR, first_edge=_VECTOR, second_edge=_VECTOR)

GRID = _record(
    origin=_VECTOR,
    to_local=_AXES,
    height_scale=_NUMBER,  # The world's Y for a height of 1.
    is_level=_WHOLE,
    columns=_WHOLE,  # These two count cells. There is one more height each way.
    rows=_WHOLE,
    edges=np.dtype((np.float64, 2)),  # The greatest x and z that are on it.
    lowest=_NUMBER,
    highest=_NUMBER,
    first_height=_WHOLE,
    first_range=_WHOLE,
)
"""A Heightfield that has been placed in the world. In its space, the height `[z, x]` is at that x and z."""

Nodes: TypeAlias = Annotated[Array, ArrayType(NODE, 1)]
ShapeRecords: TypeAlias = Annotated[Array, ArrayType(SHAPE, 1)]
SolidRecords: TypeAlias = Annotated[Array, ArrayType(SOLID, 1)]
TriangleRecords: TypeAlias = Annotated[Array, ArrayType(TRIANGLE, 1)]
GridRecords: TypeAlias = Annotated[Array, ArrayType(GRID, 1)]

NodePointer: TypeAlias = Annotated[Array, ArrayType(NODE, 0)]
SolidPointer: TypeAlias = Annotated[Array, ArrayType(SOLID, 0)]
TrianglePointer: TypeAlias = Annotated[Array, ArrayType(TRIANGLE, 0)]
GridPointer: TypeAlias = Annotated[Array, ArrayType(GRID, 0)]
SinglePointer: TypeAlias = Annotated[Array, ArrayType(np.float32, 0)]


class SceneryArrays(NamedTuple):
    """All that a question needs."""

    grids: GridRecords
    heights: Singles
    """Every grid's heights, end to end."""
    ranges: Singles
    """The lowest and the highest height in each block of cells, for every grid."""
    solids: SolidRecords
    nodes: Nodes
    """Two trees of the solids' boxes. The first has its root at 0."""
    mesh_nodes: Nodes
    """Every mesh's tree of triangles, end to end."""
    triangles: TriangleRecords
    grid_count: int
    recent_root: int
    """The root of the tree of solids that have come or moved since the first tree was built, or 0."""
