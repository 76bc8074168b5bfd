"""For a plugin's array code: compiled kernels, the tables that they work on, and maths on tuples.

docs/kernels.md shows how. For a rule about one entity, `App.each` is simpler and as quick.
"""

from engine.compiler.runtime import int16_at, kernel, load_now, with_width
from engine.compiler.runtime.arrays import (
    Bytes,
    Flags,
    FloatPointer,
    FloatRows,
    Floats,
    IntPointer,
    IntRows,
    Ints,
    Longs,
    SingleRows,
    Singles,
    Vec3Rows,
    distinct,
)
from engine.compiler.runtime.signatures import ArrayType
from engine.compiler.runtime.threads import in_parallel
from engine.ecs.hierarchy.ancestors import Poses, local_affine, teleport_count, world_affine
from engine.ecs.hierarchy.poses import Teleports, poses_by_row, teleports_by_row
from engine.ecs.hierarchy.propagation import with_descendants
from engine.ecs.spatial.heightfield import height_on_grid
from engine.ecs.tables import (
    Members,
    Table,
    ValuePool,
    cached_columns,
    entities_by_row,
    members,
    parents_by_row,
    row_of,
    rows_of,
    table_of,
)
from engine.maths import affine, linear, quat, vec
from engine.maths.affine import Affine
from engine.maths.colors import to_linear, to_srgb
from engine.maths.quat import Q4
from engine.maths.vec import V3, Array, Vector

__all__ = [
    "Q4",
    "V3",
    "Affine",
    "Array",
    "ArrayType",
    "Bytes",
    "Flags",
    "FloatPointer",
    "FloatRows",
    "Floats",
    "IntPointer",
    "IntRows",
    "Ints",
    "Longs",
    "Members",
    "Poses",
    "SingleRows",
    "Singles",
    "Table",
    "Teleports",
    "ValuePool",
    "Vec3Rows",
    "Vector",
    "affine",
    "cached_columns",
    "distinct",
    "entities_by_row",
    "height_on_grid",
    "in_parallel",
    "int16_at",
    "kernel",
    "linear",
    "load_now",
    "local_affine",
    "members",
    "parents_by_row",
    "poses_by_row",
    "quat",
    "row_of",
    "rows_of",
    "table_of",
    "teleport_count",
    "teleports_by_row",
    "to_linear",
    "to_srgb",
    "vec",
    "with_descendants",
    "with_width",
    "world_affine",
]
