"""A model's triangles as skins over one list of bones. A rigid part is a skin with one bone."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from engine.assets.geometry import Geometry
from engine.assets.nodes import Node
from engine.assets.skinning import INFLUENCES, Bones, Skin, joined
from engine.compiler.runtime.arrays import distinct
from engine.maths import linear
from engine.maths.vec import Array


class Body(NamedTuple):
    skins: list[Skin]
    """One for each material. Their morph targets are numbered through the whole model."""
    bones: Bones


def body_of(nodes: list[Node], rest: Array) -> Body:
    numbers: dict[tuple[int, bytes], int] = {}
    by_material, morphs = defaultdict(list), 0
    for index, node in enumerate(nodes):
        for skin, own, mirrored in _skins_of(node, index, rest[index]):
            assert skin.bones is not None
            renumbered = np.zeros(len(own.nodes), np.int32)
            for bone in distinct(skin.bones).tolist():
                key = own.nodes.item(bone), own.inverse_binds[bone].tobytes()
                renumbered[bone] = numbers.setdefault(key, len(numbers))
            g, offsets = skin.geometry, skin.offsets._replace(target=skin.offsets.target + morphs)
            g = Geometry(g.positions, g.indices[:, ::-1], g.normals, g.uvs, g.colors) if mirrored else g
            by_material[skin.material].append(
                Skin(g, skin.material, renumbered[skin.bones], skin.weights, offsets)
            )
        morphs += len(node.morphs)
    binds = np.frombuffer(b"".join(bind for _, bind in numbers), float).reshape(-1, 4, 4)
    bones = Bones(np.array([node for node, _ in numbers], np.int32), binds)
    return Body([*map(joined, by_material.values())], bones)


def _skins_of(node: Node, index: int, rest: Array) -> Iterator[tuple[Skin, Bones, bool]]:
    for skin in node.skins or [Skin(*part) for part in node.parts]:
        if node.bones and skin.bones is not None:
            yield skin, node.bones, linear.determinant(rest) < 0
            continue
        count = len(skin.geometry.positions)
        weights = np.tile(np.eye(1, INFLUENCES, dtype=np.float32), (count, 1))
        rigid = replace(skin, bones=np.zeros((count, INFLUENCES), np.int32), weights=weights)
        for copy in [np.eye(4)] if node.copies is None else node.copies:
            is_mirrored = linear.determinant(linear.matmul(copy, rest)) < 0
            yield rigid, Bones(np.array([index]), copy[None]), is_mirrored
