"""Agents and Characters as other agents see them, in a spatial hash so that neighbours are quick to find.

`maths.nearest` and `maths.pairs_within` can't serve in its place. The first gives only one neighbour. The
second takes 1 ms to list the pairs of 5,000 agents, which is a fifth of their whole tick, while this hash is
built in 0.03 ms. Its list also grows as the square of a heap of agents, where the hash can give a sample.
"""

import math
from typing import Annotated, NamedTuple, TypeAlias

import numpy as np

from engine.kernels import Array, ArrayType, FloatRows, Floats, Ints, kernel, vec

from .avoidance_weights import WEIGHTS
from .records import Record, record

NO_WALKER = -1
_FEWEST_BUCKETS = 256
_EXTRA_STARTS = 2
"""The counting sort needs this many more items in `bucket_starts` than there are buckets."""

BODY = record(  # Its numbers are float32, so that more neighbours fit in the cache.
    x="f4",
    z="f4",
    y="f4",
    radius="f4",
    height="f4",
    bulk="f4",  # the radius of the navmesh that it walks on
    velocity_x="f4",
    velocity_z="f4",
    speed="f4",  # the speed that it would like, which is 0 if it wants to stand
    way_x="f4",  # the direction that it would like
    way_z="f4",
    stalled_seconds="f4",
    patience="f4",  # the seconds stalled after which it settles against those who have arrived
    is_joining_huddle="?",  # It is just outside a large huddle around its goal.
    to_corner="f4",  # the distance to its next corner
    goal_x="f4",
    goal_z="f4",
    stage="i4",
    walker="i4",  # the index of its WALKER, or NO_WALKER for a Character
)
CrowdBodies: TypeAlias = Annotated[Array, ArrayType(BODY, 1)]


class OtherCharacters(NamedTuple):
    """The Characters that aren't Agents. Agents see them as upright cylinders."""

    rows: Ints
    bodies: CrowdBodies


class SpatialHash(NamedTuple):
    """Bodies in order of their buckets. Each square cell of the world has a bucket, which it may share."""

    bodies: CrowdBodies
    bucket_starts: Ints
    """Each bucket's first body. Its bodies end where those of the next start."""
    cell_width: float
    """It is so wide that all whom an agent notices are in the three by three cells around it."""


def is_character(body: Record) -> bool:
    walker: int = body.walker
    return walker < 0


def new_buckets(body_count: int) -> Array:
    """An array with an item for each bucket. Their number is a power of two."""
    bucket_count = max(_FEWEST_BUCKETS, 2 << body_count.bit_length())
    return np.empty(bucket_count + _EXTRA_STARTS, np.int32)


@kernel
def describe_characters(
    feet: FloatRows, radii: Floats, heights: Floats, velocities: FloatRows, bodies: CrowdBodies
) -> None:
    """Fill in bodies that start as zeros."""
    for index in range(len(bodies)):
        body = bodies[index]
        body.x, body.y, body.z = vec.load(feet, index)
        body.radius = radii[index]
        body.height = heights[index]
        body.velocity_x = velocities[index, 0]
        body.velocity_z = velocities[index, 2]
        body.walker = NO_WALKER


def hash_bodies(bodies: Array, characters: Array, buckets: Array) -> SpatialHash:
    """`bodies` ends with room for `characters`. `buckets` comes from `new_buckets`, and is overwritten."""
    ordered = np.empty(bodies.size, BODY)
    cell_width = _sort_into_buckets(bodies, characters, buckets, np.empty(bodies.size, np.int32), ordered)
    return SpatialHash(ordered, buckets, cell_width)


def bucket_at(buckets: Array, x: float, z: float, cells_per_metre: float) -> int:
    """The bucket of the cell at a point. Cells that follow each other along X have buckets that do too."""
    column = math.floor(x * cells_per_metre)
    row = math.floor(z * cells_per_metre)
    return (column + row * _row_stride(buckets)) & _bucket_mask(buckets)


def runs_around(crowd: SpatialHash, bucket: int, row: int) -> tuple[tuple[int, int], tuple[int, int]]:
    """The bodies of three cells along X, in the row that is -1, 0 or 1 from that of a bucket's cell.

    They are two ranges of indices. The second is empty unless the buckets wrap around the table's end.
    """
    starts = crowd.bucket_starts
    mask = _bucket_mask(starts)
    first = (bucket + row * _row_stride(starts) - 1) & mask
    end = first + 3
    bucket_count = mask + 1
    return (starts[first], starts[min(end, bucket_count)]), (starts[0], starts[max(end - bucket_count, 0)])


def _bucket_mask(buckets: Array) -> int:
    return len(buckets) - _EXTRA_STARTS - 1


def _row_stride(buckets: Array) -> int:
    """How far apart the buckets of two rows of cells are. It is odd, so that all buckets get used."""
    return int(math.sqrt(_bucket_mask(buckets))) | 3


@kernel
def _sort_into_buckets(
    bodies: CrowdBodies, characters: CrowdBodies, starts: Ints, keys: Ints, ordered: CrowdBodies
) -> float:
    """A counting sort. Returns the width of a cell."""
    for index in range(len(characters)):
        bodies[len(bodies) - len(characters) + index] = characters[index]
    largest_radius = 0.0
    for index in range(len(bodies)):
        largest_radius = max(largest_radius, bodies[index].radius)
    cell_width = 2 * largest_radius + WEIGHTS.sight

    # Each count is kept two places on. Summing makes that a start one place on, and filling moves it home.
    starts[:] = 0
    for index in range(len(bodies)):
        keys[index] = bucket_at(starts, bodies[index].x, bodies[index].z, 1 / cell_width)
        starts[keys[index] + 2] += 1
    for bucket in range(2, len(starts)):
        starts[bucket] += starts[bucket - 1]
    for index in range(len(bodies)):
        ordered[starts[keys[index] + 1]] = bodies[index]
        starts[keys[index] + 1] += 1
    return cell_width
