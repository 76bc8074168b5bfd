"""The kernel for entities whose pose is corrected after the clips. The others never reach it."""

from typing import NamedTuple

from engine.kernels import FloatRows, Ints, affine, kernel

from .ik_kernel import FeetInputs, ReachInputs, apply_feet, apply_reaches
from .keyframes import PackedClips
from .limbs import Subtrees
from .node_tree import NodeTree, PoseScratch
from .override_kernel import OverrideInputs, apply_override
from .pose_kernel import PoseInputs, SkinOutputs, pose_entity, write_skin


class Corrections(NamedTuple):
    """What corrects the poses of some entities that share a rig, in the order in which it acts."""

    feet: FeetInputs
    reaches: ReachInputs
    overrides: OverrideInputs
    subtrees: Subtrees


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
            _correct(corrections, position, row, inputs.alpha, tree, scratch)
        posed_row = row
        if not len(wanted.nodes):
            write_skin(inputs, i, tree, scratch, skins)
        elif wanted.nodes[i] >= 0:
            affine.store(wanted.matrices, i, affine.load(scratch.node_matrices, wanted.nodes[i]))
        else:
            return i
    return -1


def _correct(
    corrections: Corrections, position: int, row: int, alpha: float, tree: NodeTree, scratch: PoseScratch
) -> None:
    feet, reaches, overrides, subtrees = corrections
    if len(feet.slot_of) and feet.slot_of[row]:
        apply_feet(feet, feet.slot_of[row], alpha, tree, subtrees, scratch)
    if len(reaches.first):
        apply_reaches(reaches, position, alpha, tree, subtrees, scratch.node_matrices)
    if len(overrides.first):
        apply_override(overrides, position, alpha, tree, scratch)
