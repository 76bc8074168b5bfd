"""The kernel for entities whose pose is corrected after the clips. The others never reach it."""

from typing import NamedTuple

from engine.kernels import FloatRows, Ints, affine, kernel

from .keyframes import PackedClips
from .node_tree import NodeTree, PoseScratch
from .override_kernel import OverrideInputs, apply_override
from .pose_kernel import PoseInputs, SkinOutputs, pose_entity, write_skin


class Corrections(NamedTuple):
    """What corrects the poses of some entities that share a rig."""

    overrides: OverrideInputs


class NodeOutputs(NamedTuple):
    """One node of each entity, and the array to fill. If a skin is wanted instead, both are empty."""

    nodes: Ints
    matrices: FloatRows


@kernel
def pose_corrected(
    first: int,
    end: int,
    inputs: PoseInputs,
    corrections: Corrections,
    tree: NodeTree,
    clips: PackedClips,
    skins: SkinOutputs,
    wanted: NodeOutputs,
    scratch: PoseScratch,
) -> int:
    """As `pose_skins`. The tree must pose every node."""
    posed_row = 0
    for position in range(first, end):
        i: int = inputs.indices[position]
        row = inputs.rows[i]
        if row != posed_row:
            if not pose_entity(inputs, row, tree, clips, scratch):
                return i
            if len(corrections.overrides.first):
                apply_override(corrections.overrides, position, inputs.alpha, tree, scratch)
        posed_row = row
        if not len(wanted.nodes):
            write_skin(inputs, i, tree, scratch, skins)
        elif wanted.nodes[i] >= 0:
            affine.store(wanted.matrices, i, affine.load(scratch.node_matrices, wanted.nodes[i]))
        else:
            return i
    return -1
