"""Laying a PoseOverride over a pose. All of the functions here run inside kernels.

Each node gets a turn about the model's axes and a new origin, so its scale is never taken apart.
"""

from typing import NamedTuple

from engine.kernels import Q4, V3, Array, FloatRows, Floats, Ints, affine, quat, vec

from .layout import ROTATION, rotation_at
from .node_tree import NodeTree, PoseScratch


class OverrideInputs(NamedTuple):
    """The PoseOverrides of some entities, one after another. If there are none, `first` is empty."""

    first: Ints
    """By the entity's place in the batch, where its joints start. It has one more entry, for the end."""
    weights: Floats
    """By the entity's place in the batch."""
    nodes: Ints
    places: FloatRows
    places_before: FloatRows


def apply_override(
    overrides: OverrideInputs, position: int, alpha: float, tree: NodeTree, scratch: PoseScratch
) -> None:
    """Change `scratch.node_matrices` for the entity at this place in the batch."""
    weight = overrides.weights[position]
    if not weight > 0.0:
        return
    matrices = scratch.node_matrices
    whole = scratch.overridden_places
    blended = scratch.blended_places
    is_given = scratch.is_covered
    for node in range(len(is_given)):
        is_given[node] = False
    for k in range(overrides.first[position], overrides.first[position + 1]):
        node = overrides.nodes[k]
        if node < len(is_given):  # A level of detail may lack it.
            origin_before, rotation_before = _load_place(overrides.places_before, k)
            origin, rotation = _load_place(overrides.places, k)
            rotation = quat.normalize(quat.slerp(rotation_before, rotation, alpha))
            turn = quat.combine(quat.inverse(affine.rotation(affine.load(matrices, node))), rotation)
            _store_place(whole, node, vec.lerp(origin_before, origin, alpha), turn)
            is_given[node] = True

    for node, parent in enumerate(tree.parent):
        offset = affine.load(matrices, node)[3]
        whole_origin = vec.ZERO
        whole_turn = quat.IDENTITY
        blended_origin = vec.ZERO
        blended_turn = quat.IDENTITY
        if parent >= 0:
            offset = vec.sub(offset, affine.load(matrices, parent)[3])
            whole_origin, whole_turn = _load_place(whole, parent)
            blended_origin, blended_turn = _load_place(blended, parent)
        own_turn = quat.IDENTITY
        if is_given[node]:
            origin, turn = _load_place(whole, node)
            undo_parent = quat.inverse(whole_turn)
            offset = vec.lerp(offset, quat.rotate(vec.sub(origin, whole_origin), undo_parent), weight)
            own_turn = quat.normalize(quat.slerp(quat.IDENTITY, quat.combine(turn, undo_parent), weight))
        else:
            _store_place(whole, node, vec.add(whole_origin, quat.rotate(offset, whole_turn)), whole_turn)
        origin = vec.add(blended_origin, quat.rotate(offset, blended_turn))
        _store_place(blended, node, origin, quat.combine(own_turn, blended_turn))

    for node in range(len(tree.parent)):
        x, y, z, _ = affine.load(matrices, node)
        origin, turn = _load_place(blended, node)
        affine.store(
            matrices, node, (quat.rotate(x, turn), quat.rotate(y, turn), quat.rotate(z, turn), origin)
        )


def _load_place(places: Array, index: int) -> tuple[V3, Q4]:
    return vec.load(places, index), rotation_at(places[index], ROTATION)


def _store_place(places: Array, index: int, origin: V3, rotation: Q4) -> None:
    vec.store(places, index, origin)
    for k, number in enumerate(rotation):
        places[index, ROTATION + k] = number
