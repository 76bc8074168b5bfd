"""What a reader finds in a model file: a tree of nodes, and the clips that move them."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from engine.assets.geometry import Geometry
from engine.assets.material import Material
from engine.assets.skinning import Bones, Skin
from engine.errors import require
from engine.maths import linear
from engine.maths.vec import Array

Part = tuple[Geometry, Material]
PROP = "ecliptic-prop"
"""The name of a node with a triangle that is added for Assimp's sake, and taken out again."""
PIVOT = "_$AssimpFbx$_"
"""In the name of a node that Assimp adds above an FBX node, for one step of its transform."""


@dataclass
class Node:
    """`parent` is an earlier node's index, or -1."""

    name: str
    parent: int
    matrix: Array
    parts: list[Part] = field(default_factory=list)
    """In its own space, as they are in the file's default pose."""
    copies: Array | None = None
    """The matrices of its instances, if it shows its parts more than once."""
    pose: Array | None = None
    """Position, rotation and scale as ten numbers, where the file gives them."""
    number: int | None = None
    """Its index in the file, if that has its own."""
    skins: list[Skin] = field(default_factory=list)
    """Its parts as they are stored, if bones or morph targets move any of them."""
    bones: Bones | None = None
    morphs: dict[str, float] = field(default_factory=dict)
    """The default weight of each morph target."""
    undone_scale: Array | None = None
    """Its parent's scale, if it doesn't inherit that, as Maya's joints don't. `matrix` is divided by it."""


@dataclass
class Channel:
    """The keys of one value of a node. A cubic key has three rows: the tangent in, the value, and out."""

    node: int
    path: Literal["translation", "rotation", "scale", "weights"]
    times: Array
    values: Array
    interpolation: Literal["step", "linear", "cubic"] = "linear"

    def __post_init__(self) -> None:
        self.times = np.asarray(self.times, float).ravel()
        rows = 3 if self.interpolation == "cubic" else 1
        self.values = np.asarray(self.values, float).reshape(len(self.times), rows, -1)
        width = {"rotation": 4, "weights": self.values.shape[2]}.get(self.path, 3)
        sound = np.isfinite(self.times).all() and np.isfinite(self.values).all()
        require(
            sound and self.values.shape[2] == width and (np.diff(self.times) >= 0).all(),
            "a clip has keys that are out of order, of the wrong size or not finite",
        )


class Clip(NamedTuple):
    seconds: float
    channels: list[Channel]


@dataclass
class Contents:
    nodes: list[Node]
    clips: dict[str, Clip] = field(default_factory=dict)
    unread: str = ""
    """Why its skins and clips could not be read, if it has some."""
    basis: Array = field(default_factory=lambda: np.eye(4))
    """From the file's axes and unit to ours. The matrices of the topmost nodes include it."""


def rest_matrices(nodes: list[Node]) -> Array:
    """From each node's space to the model's."""
    matrices = np.empty((len(nodes), 4, 4))
    for index, node in enumerate(nodes):
        matrices[index] = (
            linear.matmul(node.matrix, matrices[node.parent]) if node.parent >= 0 else node.matrix
        )
    return matrices


def pose_at_rest(nodes: list[Node], basis: Array) -> None:
    """Give the nodes with skins their parts. Bones alone place a skin, so its node's matrix is undone."""
    parents = {node.parent for node in nodes}
    for index, (node, matrix) in enumerate(zip(nodes, rest_matrices(nodes), strict=True)):
        # A flat matrix can't be undone. It places nothing else, so the node can do without it.
        if node.bones and index not in parents and np.linalg.matrix_rank(np.nan_to_num(matrix[:3, :3])) < 3:
            node.parent = -1
            node.matrix = basis
            node.pose = None
    rest = rest_matrices(nodes)
    for node, matrix in zip(nodes, rest, strict=True):
        morphs, bones = np.array([*node.morphs.values()], float), np.zeros((0, 4, 4))
        if node.bones:
            bones = linear.matmul(
                linear.matmul(node.bones.inverse_binds, rest[node.bones.nodes]), linear.inverse(matrix)
            )
        if node.skins:
            node.parts = [
                (each.posed(bones, morphs) if node.bones or morphs.any() else each.geometry, each.material)
                for each in node.skins
            ]


def distinct(names: Iterable[str], stem: str) -> list[str]:
    """One with no name goes by its index, as in "animation_0". A name that is taken gets its index too."""
    found: dict[str, None] = {}
    for index, given in enumerate(names):
        name = str(given) or f"{stem}{index}"
        while name in found:
            name += f"_{index}"
        found[name] = None
    return [*found]
