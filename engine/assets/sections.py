"""Which of a model's triangles go when some of its nodes are hidden.

A *section* is the triangles that are always hidden together. The first sections are the nodes' own. A skin
has one more for each joint, with the triangles that follow that joint most, so that they go with it.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from engine.assets.geometry import Geometry
from engine.assets.model import Model, merged_and_instanced
from engine.assets.nodes import ModelNode
from engine.assets.skinned_mesh import sources_of_parts
from engine.assets.skinning import SkinnedPart, reindexed
from engine.errors import EngineError, suggest
from engine.maths.vec import Array


class ModelSections:
    """The sections of one model. Get it from `sections_of`."""

    def __init__(self, nodes: Sequence[ModelNode]) -> None:
        self._nodes = nodes
        self._first_of_skin: dict[int, int] = {}
        """By node: the section of its skin's first joint."""
        owners = list(range(len(nodes)))
        joints = list(range(len(nodes)))
        for index, node in enumerate(nodes):
            if node.skin:
                self._first_of_skin[index] = len(owners)
                owners += [index] * len(node.skin.joints)
                joints += node.skin.joints.tolist()
        # A section is hidden if either of its two nodes is.
        self._owners = np.array(owners, np.int64)
        self._joints = np.array(joints, np.int64)

    def hidden(self, names: Sequence[str]) -> Array:
        """For each section, whether these names hide it. A name that no node has hides nothing."""
        is_hidden = np.zeros(len(self._nodes), bool)
        for index, node in enumerate(self._nodes):
            is_hidden[index] = node.name in names or (node.parent >= 0 and is_hidden[node.parent])
        by_section: Array = is_hidden[self._owners] | is_hidden[self._joints]
        return by_section

    @cached_property
    def of_pieces(self) -> list[Array]:
        """For each of `Model.pieces`: the section of each triangle, or of each copy if it has instances."""
        to_merge, instanced = merged_and_instanced(self._nodes)
        by_material = defaultdict(list)
        for copies in to_merge:
            for index in copies.nodes.tolist():
                by_material[copies.material].append(self._of_default_pose(index, copies.geometry))
        merged = [np.concatenate(sections) for sections in by_material.values()]
        return merged + [copies.nodes for copies in instanced]

    @cached_property
    def of_skinned_parts(self) -> list[Array]:
        """For each part of the model's `skinned_mesh`, the section of each triangle."""
        return [
            np.concatenate([self._of_triangles(index, part) for index, part in sources])
            for sources in sources_of_parts(self._nodes)
        ]

    def _of_default_pose(self, index: int, geometry: Geometry) -> Array:
        """As `_of_triangles`, for a geometry among a node's `parts`."""
        node = self._nodes[index]
        for (posed, _), part in zip(node.parts, node.skinned_parts, strict=False):
            if posed is geometry:
                return self._of_triangles(index, part)
        return np.full(len(geometry.indices), index)

    def _of_triangles(self, index: int, part: SkinnedPart) -> Array:
        """A skinned triangle goes with the joint that has the greatest weight at any of its corners."""
        corners = part.geometry.indices
        if index not in self._first_of_skin or part.joints is None or part.weights is None:
            return np.full(len(corners), index)
        firmest_corners = corners[np.arange(len(corners)), part.weights[corners, 0].argmax(axis=1)]
        sections: Array = self._first_of_skin[index] + part.joints[firmest_corners, 0]
        return sections


def sections_of(model: Model) -> ModelSections:
    """It is made once, and goes with the model."""
    if ModelSections not in model.cache:
        model.cache[ModelSections] = ModelSections(model.nodes)
    sections: ModelSections = model.cache[ModelSections]
    return sections


def require_nodes(model: Model, names: Iterable[str]) -> None:
    """Raise EngineError unless each name is that of a node."""
    known = dict.fromkeys(node.name for node in model.nodes if node.name)
    for name in names:
        if name not in known:
            hint = suggest(name, known, always=True) or ", nor any other with a name"
            raise EngineError(f"{_label_of(model)} has no node {name!r}{hint}")


def _label_of(model: Model) -> str:
    return str(getattr(model.source, "file", model.source) or "a Geometry")


def only_triangles(geometry: Geometry, is_kept: Array) -> Geometry:
    """The same vertices, with some of the triangles."""
    indices = geometry.indices[is_kept]
    return Geometry(geometry.positions, indices, geometry.normals, geometry.uvs, geometry.colors)


class SplitPart(NamedTuple):
    """A part in which no two sections share a vertex."""

    part: SkinnedPart
    sections: Array
    """That of each vertex."""


def split_by_section(part: SkinnedPart, triangle_sections: Array) -> SplitPart:
    """The same triangles, with a copy of each vertex for each section that uses it."""
    old = part.geometry
    vertex_count = len(old.positions)
    corners = triangle_sections[:, None].astype(np.int64) * vertex_count + old.indices
    pairs, indices = np.unique(corners, return_inverse=True)
    sections, sources = np.divmod(pairs, vertex_count)
    geometry = Geometry(
        old.positions[sources],
        indices.reshape(-1, 3),
        old.normals[sources],
        None if old.uvs is None else old.uvs[sources],
        None if old.colors is None else old.colors[sources],
    )
    return SplitPart(reindexed(part, geometry, sources), sections)
