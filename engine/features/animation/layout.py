"""How poses are laid out as numbers.

A node's pose is ten numbers: its position, rotation and scale. A model's pose is one flat array: the pose of
each node, then the morph weights, then three numbers for how far the clip has travelled over the ground.
"""

from typing import Any, TypeAlias

from engine.kernels import Q4, V3, Affine, Array, affine
from engine.plugin import ChannelPath

# Where each part of a node's pose starts.
POSITION = 0
ROTATION = 3
SCALE = 7
NODE_WIDTH = 10
NODE_PARTS: dict[ChannelPath, slice] = {
    "translation": slice(POSITION, ROTATION),
    "rotation": slice(ROTATION, SCALE),
    "scale": slice(SCALE, NODE_WIDTH),
}
"""The part of a node's pose that each kind of channel drives."""
TRAVEL_WIDTH = 3
MAX_CHAIN = 32
"""The most joints that one Reach bends."""
MAX_FEET = 8
AFFINE_WIDTH = 12
"""The numbers in a row that `affine.load` reads."""

NumbersField: TypeAlias = Any
"""A component's field of many numbers, which is assigned any sequence, and read as an array."""
KernelRecord: TypeAlias = Any
"""An item of a structured array inside a kernel, where its fields are attributes."""


def vector_at(numbers: Array, start: int) -> V3:
    return numbers[start], numbers[start + 1], numbers[start + 2]


def rotation_at(numbers: Array, start: int) -> Q4:
    return numbers[start], numbers[start + 1], numbers[start + 2], numbers[start + 3]


def affine_at(numbers: Array, start: int) -> Affine:
    """The matrix of the node's pose that starts there."""
    position = vector_at(numbers, start + POSITION)
    rotation = rotation_at(numbers, start + ROTATION)
    return affine.compose(position, rotation, vector_at(numbers, start + SCALE))


def affine_rows(matrices: Array) -> Array:
    """4x4 matrices as the rows that `affine.load` reads."""
    return matrices[..., :3].reshape(-1, AFFINE_WIDTH).astype(float, order="C")
