"""A model's triangles as skins over one list of bones. A rigid part is a skin with one bone."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from engine.assets.geometry import Geometry
from engine.assets.nodes import ModelNode
from engine.assets.skinning import INFLUENCES, Skin, SkinnedPart, merge_skinned_parts
from engine.compiler.runtime.arrays import distinct
from engine.maths import linear
from engine.maths.vec import Array


class Body(NamedTuple):
    skins: list[SkinnedPart]
    """One for each material. Their morph targets are numbered through the whole model."""
    bones: Skin


def body_of(nodes: Sequence[ModelNode], rest: Array) -> Body:
    numbers: dict[tuple[int, bytes], int] = {}
    by_material, morphs = defaultdict(list), 0
    for index, node in enumerate(nodes):
        for skin, own, mirrored in _skins_of(node, index, rest[index]):
            assert skin.joints is not None
            renumbered = np.zeros(len(own.joints), np.int32)
            for bone in distinct(skin.joints).tolist():
                key = own.joints.item(bone), own.inverse_bind_matrices[bone].tobytes()
                renumbered[bone] = numbers.setdefault(key, len(numbers))
            g, offsets = skin.geometry, skin.morph_deltas._replace(target=skin.morph_deltas.target + morphs)
            g = Geometry(g.positions, g.indices[:, ::-1], g.normals, g.uvs, g.colors) if mirrored else g
            by_material[skin.material].append(
                SkinnedPart(g, skin.material, renumbered[skin.joints], skin.weights, offsets)
            )
        morphs += len(node.morph_weights)
    binds = np.frombuffer(b"".join(bind for _, bind in numbers), float).reshape(-1, 4, 4)
    bones = Skin(np.array([node for node, _ in numbers], np.int32), binds)
    return Body([*map(merge_skinned_parts, by_material.values())], bones)


def _skins_of(node: ModelNode, index: int, rest: Array) -> Iterator[tuple[SkinnedPart, Skin, bool]]:
    for skin in node.skinned_parts or [SkinnedPart(*part) for part in node.parts]:
        if node.skin and skin.joints is not None:
            yield skin, node.skin, linear.determinant(rest) < 0
            continue
        count = len(skin.geometry.positions)
        weights = np.tile(np.eye(1, INFLUENCES, dtype=np.float32), (count, 1))
        rigid = replace(skin, joints=np.zeros((count, INFLUENCES), np.int32), weights=weights)
        for copy in [np.eye(4)] if node.instances is None else node.instances:
            is_mirrored = linear.determinant(linear.matmul(copy, rest)) < 0
            yield rigid, Skin(np.array([index]), copy[None]), is_mirrored
