"""Working out where the joints of some entities are. Nothing is posed until it is drawn or asked about."""

from typing import NamedTuple

import numpy as np

from engine import Model, World
from engine.kernels import Array, in_parallel, linear, table_of
from engine.plugin import MeshPose, rest_matrices, skinned_mesh

from .animator import Animator
from .batches import RigBatch, model_batches
from .corrected_kernel import NodeOutputs, pose_corrected
from .corrections import are_corrected, corrected_reach, corrections_of, has_corrections
from .errors import errors_naming, raise_unposable
from .layout import AFFINE_WIDTH
from .lookups import NamedJoints
from .pose_kernel import SkinOutputs, pose_named_joints, pose_skins
from .pose_tables import pose_inputs
from .rig import level_of_detail_rig

_ROWS_PER_NODE = 3
"""For sharing work among threads: posing one node costs about as much as this many ordinary rows."""
_NO_INDICES = np.zeros(0, np.int32)
_NO_MATRICES = np.zeros((0, AFFINE_WIDTH))
_NO_NODES = NodeOutputs(_NO_INDICES, _NO_MATRICES)
_NO_SKINS = SkinOutputs(_NO_INDICES, _NO_MATRICES, _NO_MATRICES, _NO_MATRICES)


def reach_of(world: World, rows: Array) -> float:
    """See `animated_reach`."""
    animators = table_of(world, Animator)
    pooled_morphs = animators.pools["morphs"].values
    morph_weight = 0.0
    if len(pooled_morphs) > 1:
        for index in set(animators["morphs"][animators.slots(rows)].tolist()):
            for _, weight in pooled_morphs[index]:
                morph_weight = max(morph_weight, abs(weight))
    reach = max([batch.rig.reach.distance(morph_weight) for batch in model_batches(world, rows)])
    return corrected_reach(world, rows, reach) if has_corrections(world) else reach


def pose_meshes(world: World, rows: Array, model: Model, alpha: float) -> MeshPose | None:
    """See `animated_pose`."""
    batches = []
    for batch in model_batches(world, rows):
        if batch.rig.model is model:
            batches.append(batch)
        elif rig := level_of_detail_rig(model, batch.rig):
            batches.append(RigBatch(rig, batch.indices))
    if not batches:
        return None

    mesh = skinned_mesh(model)
    joint_count = mesh.skin.joints.size
    joint_columns = np.empty((rows.size, AFFINE_WIDTH * joint_count))
    morph_weights = np.empty((rows.size, mesh.morph_weights.size))
    pose = MeshPose(joint_columns.reshape(rows.size, joint_count, 3, 4).swapaxes(2, 3), morph_weights)
    if sum([batch.indices.size for batch in batches]) < rows.size:
        at_rest = linear.matmul(mesh.skin.inverse_bind_matrices, rest_matrices(model.nodes)[mesh.skin.joints])
        pose.joint_matrices[:] = at_rest[..., :3]
        morph_weights[:] = mesh.morph_weights
    outputs = SkinOutputs(mesh.skin.joints, batches[0].rig.inverse_binds, joint_columns, morph_weights)
    for batch in batches:
        _pose_skins(world, rows, batch, alpha, outputs)
    return pose


def _pose_skins(world: World, rows: Array, batch: RigBatch, alpha: float, outputs: SkinOutputs) -> None:
    rig = batch.rig
    batch, corrected = _split_off_corrected(world, rows, batch)
    if corrected:
        failed = _pose_corrected(world, rows, corrected, alpha, outputs, _NO_NODES, with_turns=True)
        if failed >= 0:
            raise_unposable(world, rig, rows[failed], with_turns=True)
        if not batch.indices.size:
            return
    inputs = pose_inputs(world, rows, batch, alpha, with_turns=True)

    def pose_range(first: int, end: int) -> int:
        return pose_skins(first, end, inputs, rig.tree, rig.packed_clips, outputs, rig.scratch.arrays)

    weight = _ROWS_PER_NODE * rig.tree.posed_nodes.size
    failed = max(in_parallel(pose_range, 0, batch.indices.size, weight=weight))
    if failed >= 0:
        raise_unposable(world, rig, rows[failed], with_turns=True)


def _split_off_corrected(world: World, rows: Array, batch: RigBatch) -> tuple[RigBatch, RigBatch | None]:
    """The entities that only clips and JointTurns pose, and the others, if there are any."""
    if not has_corrections(world):
        return batch, None
    is_corrected = are_corrected(world, rows[batch.indices])
    count = np.count_nonzero(is_corrected)
    if not count:
        return batch, None
    if count == is_corrected.size:
        return RigBatch(batch.rig, _NO_INDICES), batch
    return RigBatch(batch.rig, batch.indices[~is_corrected]), RigBatch(batch.rig, batch.indices[is_corrected])


def _pose_corrected(
    world: World,
    rows: Array,
    batch: RigBatch,
    alpha: float,
    skins: SkinOutputs,
    nodes: NodeOutputs,
    *,
    with_turns: bool,
) -> int:
    """Returns the index of a row that can't be posed, or -1."""
    rig = batch.rig
    inputs = pose_inputs(world, rows, batch, alpha, with_turns=with_turns)
    corrections = corrections_of(world, rows, batch, alpha)
    tree = rig.whole_tree

    def pose_range(first: int, end: int) -> int:
        scratch = rig.scratch.arrays
        return pose_corrected(first, end, inputs, corrections, tree, rig.packed_clips, skins, nodes, scratch)

    return max(in_parallel(pose_range, 0, batch.indices.size, weight=_ROWS_PER_NODE * len(tree.parent)))


class WantedJoints(NamedTuple):
    """One joint of each of some entities, which may repeat."""

    rows: Array
    names: Array
    """Each one's joint, as an index into `all_names`."""
    all_names: tuple[str | int | None, ...]
    asking_rows: Array
    """The entity that is at fault if each one's model has no such joint."""


def pose_joints(
    world: World,
    wanted: WantedJoints,
    batch: RigBatch,
    alpha: float,
    matrices: Array,
    *,
    with_turns: bool = True,
    with_corrections: bool = True,
) -> NamedJoints:
    """Fill a batch's rows of `matrices`, from its joints' spaces to the model's. Returns the rig's joints.

    They are as they are `alpha` of the way through the last tick. Without `with_turns`, no JointTurn counts.
    Without `with_corrections`, no inverse kinematics or PoseOverride does.
    """
    rig = batch.rig
    joints = rig.named_joints(wanted.all_names)
    failed = -1
    if with_corrections:
        batch, corrected = _split_off_corrected(world, wanted.rows, batch)
        if corrected:
            nodes = NodeOutputs(joints.nodes[wanted.names], matrices)
            failed = _pose_corrected(
                world, wanted.rows, corrected, alpha, _NO_SKINS, nodes, with_turns=with_turns
            )
    inputs = pose_inputs(world, wanted.rows, batch, alpha, with_turns=with_turns)

    def pose_range(first: int, end: int) -> int:
        return pose_named_joints(first, end, inputs, joints, wanted.names, matrices, rig.scratch.arrays)

    weight = _ROWS_PER_NODE * joints.tree.posed_nodes.size
    if batch.indices.size:
        failed = max(failed, *in_parallel(pose_range, 0, batch.indices.size, weight=weight))
    if failed >= 0:
        if name := wanted.all_names[wanted.names[failed]]:
            with errors_naming(world, wanted.asking_rows[failed]):
                rig.require_node(name)
        raise_unposable(world, rig, wanted.rows[failed], with_turns=with_turns)
    return joints
