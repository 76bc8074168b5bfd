"""Working out where the joints of some entities are. Nothing is posed until it is drawn or asked about."""

import math

import numpy as np

from engine import World
from engine.kernels import Array, Table, in_parallel, table_of
from engine.plugin import Skin

from .animator import AnimationLayer, Animator
from .batches import RigBatch, errors_naming, groups_by_value, playback_columns, raise_unplayable
from .layout import AFFINE_WIDTH, affine_rows
from .pose_kernel import PoseInputs, PoseOutputs, pose_entities, pose_scratch
from .turning import JointTurn, drawn_turns

_ROWS_PER_NODE = 3
"""For sharing work among threads: posing one node costs about as much as this many ordinary rows."""


def pose_skin(
    world: World, batch: RigBatch, skin: Skin, alpha: float, *, with_turns: bool = True
) -> tuple[Array, Array]:
    """The joint matrices and morph weights of a MeshPose, `alpha` of the way through the last tick.

    The matrices are shaped (entities, joints, 4, 3). Without `with_turns`, no JointTurn counts.
    """
    rig = batch.rig
    count = len(batch.rows)
    joints = len(skin.joints)
    inputs = _pose_inputs(world, batch, alpha, with_turns)
    outputs = PoseOutputs(
        joint_nodes=skin.joints,
        inverse_binds=affine_rows(skin.inverse_bind_matrices),
        joint_columns=np.empty((count, AFFINE_WIDTH * joints)),
        morph_weights=np.empty((count, len(rig.tree.morph_nodes))),
    )

    def pose_range(first: int, end: int) -> int:
        return pose_entities(first, end, inputs, rig.tree, rig.packed_clips, pose_scratch(rig.tree), outputs)

    unplayable = max(in_parallel(pose_range, 0, count, weight=_ROWS_PER_NODE * len(rig.tree.parent)))
    if unplayable >= 0:
        raise_unplayable(world, rig, batch.rows[unplayable])
    return outputs.joint_columns.reshape(count, joints, 3, 4).swapaxes(2, 3), outputs.morph_weights


def pose_nodes(
    world: World, batch: RigBatch, nodes: Array, alpha: float, *, with_turns: bool = True
) -> Array:
    """As `pose_skin`, for the matrices from some nodes' own spaces to the model's."""
    skin = Skin(nodes.astype(np.int32), np.broadcast_to(np.eye(4), (len(nodes), 4, 4)))
    matrices, _ = pose_skin(world, batch, skin, alpha, with_turns=with_turns)
    return matrices


def named_joints(world: World, batch: RigBatch, table: Table, slots: Array) -> Array:
    """The node that the `joint` field names, or -1, for the slot of each of the batch's rows."""
    nodes = np.full(len(slots), -1, np.int32)
    for name, indices in groups_by_value(table, "joint", slots):
        if name:
            with errors_naming(world, batch.rows[indices[0]]):
                nodes[indices] = batch.rig.node_index(name)
    return nodes


def _pose_inputs(world: World, batch: RigBatch, alpha: float, with_turns: bool) -> PoseInputs:
    animators = table_of(world, Animator)
    layers = table_of(world, AnimationLayer)
    turns = table_of(world, JointTurn)
    animator_slots = animators.slot_of.take(batch.rows)
    layer_slots = layers.slot_of.take(batch.rows)
    animator_columns = playback_columns(animators)
    morph_overrides, override_rows = _morph_overrides(world, batch, animators, animator_slots)
    layer_roots = named_joints(world, batch, layers, layer_slots)
    if with_turns and turns.count:
        turn_slots = turns.slot_of.take(batch.rows)
        turned_nodes = named_joints(world, batch, turns, turn_slots)
        rotations = drawn_turns(turns, turn_slots, alpha)
    else:
        turned_nodes = np.full(len(batch.rows), -1, np.int32)
        rotations = np.empty((0, 4))
    return PoseInputs(
        alpha=alpha,
        animators=animator_columns,
        layers=playback_columns(layers) if layers.count else animator_columns,  # With none, it isn't read.
        morph_overrides=morph_overrides,
        animator_slot=animator_slots,
        has_root_motion=animators["root_motion"][animator_slots],
        override_row=override_rows,
        layer_slot=layer_slots,
        layer_root=layer_roots,
        layer_weight=layers["weight"][layer_slots],
        turned_node=turned_nodes,
        turn=rotations,
    )


def _morph_overrides(world: World, batch: RigBatch, animators: Table, slots: Array) -> tuple[Array, Array]:
    """A row of weights for each value of `Animator.morphs`, and the index of each entity's."""
    no_overrides = np.full(len(batch.rig.tree.morph_nodes), math.nan)
    overrides = [no_overrides]
    override_rows = np.zeros(len(slots), np.int32)
    for morphs, indices in groups_by_value(animators, "morphs", slots):
        weights = no_overrides.copy()
        with errors_naming(world, batch.rows[indices[0]]):
            for name, weight in morphs:
                weights[batch.rig.morph_targets_named(name)] = weight
        override_rows[indices] = len(overrides)
        overrides.append(weights)
    return np.array(overrides), override_rows
