"""The kernels that turn clips, times and weights into joint matrices.

For each entity, they blend the Animator's tracks into one pose, lay the AnimationLayer's over that, and
compose the nodes' matrices from the roots down. `layout.py` says how a pose is laid out.
"""

import math
from typing import NamedTuple

from engine.kernels import (
    Q4,
    Affine,
    Array,
    Flags,
    FloatRows,
    Floats,
    Ints,
    affine,
    kernel,
    quat,
    vec,
    with_width,
)

from .keyframes import PackedClips, sample_channels
from .layout import (
    AFFINE_WIDTH,
    NODE_WIDTH,
    POSITION,
    ROTATION,
    SCALE,
    TRAVEL_WIDTH,
    affine_at,
    rotation_at,
    vector_at,
)
from .lookups import NO_JOINT, UNKNOWN_JOINT, MorphOverrides, NamedJoints
from .node_tree import NodeTree, PoseScratch
from .tracks import MAX_TRACKS, PlaybackColumns, clip_of, find_tracks, time_within
from .turning import TurnColumns, drawn_turn


class AnimatorInputs(NamedTuple):
    """The Animators. An entity with none has slot 0, whose defaults give the default pose."""

    slot_of: Ints
    playback: PlaybackColumns
    root_motion: Flags
    morphs: Ints
    overrides: MorphOverrides


class LayerInputs(NamedTuple):
    """The AnimationLayers. If there are none, `slot_of` is empty."""

    slot_of: Ints
    playback: PlaybackColumns
    weight: Floats
    joint: Ints
    nodes: Ints
    """The node of each name in the pool of `joint`."""


class TurnInputs(NamedTuple):
    """The JointTurns. If none are to count, `slot_of` is empty."""

    slot_of: Ints
    columns: TurnColumns
    nodes: Ints
    """The node of each name in the pool of `joint`."""


class PoseInputs(NamedTuple):
    """What decides the poses of some entities that share a rig."""

    rows: Ints
    indices: Ints
    """Those of `rows` that are to be posed. The outputs have the same indices as `rows`."""
    alpha: float
    """How far through the last tick they are wanted."""
    animators: AnimatorInputs
    layers: LayerInputs
    turns: TurnInputs


class SkinOutputs(NamedTuple):
    """The joints that are wanted, and the arrays to fill, which have a row for each entity."""

    joint_nodes: Ints
    inverse_binds: FloatRows
    joint_columns: FloatRows
    """The three columns of each joint's matrix. The GPU takes them so, which saves transposing them later."""
    morph_weights: FloatRows


@kernel
def pose_skins(
    first: int,
    end: int,
    inputs: PoseInputs,
    tree: NodeTree,
    clips: PackedClips,
    outputs: SkinOutputs,
    scratch: PoseScratch,
) -> int:
    """Pose a range of `inputs.indices`. Returns the first of them that can't be posed, or -1."""
    for position in range(first, end):
        i: int = inputs.indices[position]
        if not pose_entity(inputs, inputs.rows[i], tree, clips, scratch):
            return i
        write_skin(inputs, i, tree, scratch, outputs)
    return -1


def write_skin(
    inputs: PoseInputs, i: int, tree: NodeTree, scratch: PoseScratch, outputs: SkinOutputs
) -> None:
    """Copy the joints and morph weights of the entity that has just been posed."""
    _write_joints(outputs, i, scratch.node_matrices)
    animators = inputs.animators
    first_morph = NODE_WIDTH * len(tree.parent)
    overrides = animators.overrides.weights[animators.morphs[animators.slot_of[inputs.rows[i]]]]
    for k in range(len(overrides)):
        from_clips = scratch.pose[first_morph + k]
        outputs.morph_weights[i, k] = from_clips if math.isnan(overrides[k]) else overrides[k]


@kernel
def pose_named_joints(
    first: int,
    end: int,
    inputs: PoseInputs,
    joints: NamedJoints,
    names: Ints,
    matrices: FloatRows,
    scratch: PoseScratch,
) -> int:
    """As `pose_skins`, for the matrix from one joint of each entity to the model's space."""
    posed_row = 0
    for position in range(first, end):
        i: int = inputs.indices[position]
        row = inputs.rows[i]
        node = joints.nodes[names[i]]
        if node == UNKNOWN_JOINT:
            return i
        if row != posed_row and not pose_entity(inputs, row, joints.tree, joints.clips, scratch):
            return i
        posed_row = row
        affine.store(matrices, i, affine.load(scratch.node_matrices, node))
    return -1


def pose_entity(
    inputs: PoseInputs, row: int, tree: NodeTree, clips: PackedClips, scratch: PoseScratch
) -> bool:
    """Fill in `scratch.pose` and `scratch.node_matrices`. Returns False if a field makes no sense."""
    animators = inputs.animators
    slot = animators.slot_of[row]
    if not animators.overrides.is_known[animators.morphs[slot]]:
        return False
    if not _find_playable_tracks(animators.playback, slot, clips, scratch.tracks):
        return False
    _blend_tracks(clips, inputs.alpha, tree, scratch, tree.default_pose, scratch.pose)

    layers = inputs.layers
    layer_slot = _slot_if_any(layers.slot_of, row)
    if layer_slot:
        root = layers.nodes[layers.joint[layer_slot]]
        weight = layers.weight[layer_slot]
        if root == UNKNOWN_JOINT or math.isnan(weight):
            return False
        if not _find_playable_tracks(layers.playback, layer_slot, clips, scratch.tracks):
            return False
        _blend_tracks(clips, inputs.alpha, tree, scratch, scratch.pose, scratch.layer_pose)
        _apply_layer(tree, root, min(max(weight, 0.0), 1.0), scratch)

    turns = inputs.turns
    turn_slot = _slot_if_any(turns.slot_of, row)
    turned_node = turns.nodes[turns.columns.joint[turn_slot]] if turn_slot else NO_JOINT
    if turned_node == UNKNOWN_JOINT:
        return False
    turn = quat.normalize(drawn_turn(turns.columns, turn_slot, inputs.alpha)) if turn_slot else quat.IDENTITY
    _compose_nodes(tree, animators.root_motion[slot], turned_node, turn, scratch)
    return True


def _slot_if_any(slot_of: Array, row: int) -> int:
    slot: int = slot_of[row] if len(slot_of) else 0
    return slot


def _find_playable_tracks(playback: PlaybackColumns, slot: int, clips: PackedClips, tracks: Array) -> bool:
    """Fill `tracks` for one Playback. Returns False if the rig lacks a clip, or the time is not finite."""
    playhead = find_tracks(playback, slot, clips, tracks, False)
    return not playhead.length < 0.0 and math.isfinite(playhead.time)


def _blend_tracks(
    clips: PackedClips, alpha: float, tree: NodeTree, scratch: PoseScratch, default: Array, out: Array
) -> None:
    """Make `out` the weighted mean of the tracks' poses. What a clip doesn't drive, it has from `default`."""
    first_morph = NODE_WIDTH * len(tree.parent)
    total_weight = 0.0
    for k in range(MAX_TRACKS):
        track = scratch.tracks[k]
        if not track.clip_id:
            continue
        weight = track.previous_weight + (track.weight - track.previous_weight) * alpha
        if not (weight > 0.0 or k == 0):  # The first always counts, so that `out` is always written.
            continue
        clip = clip_of(clips, track)
        time = time_within(
            track.time - track.last_step * (1.0 - alpha), clips.seconds[clip], track.loops != 0
        )
        is_blended_in = total_weight > 0.0
        track_pose = scratch.track_pose if is_blended_in else out
        track_pose[:] = default
        sample_channels(clips, clips.first_channel[clip], clips.first_channel[clip + 1], time, track_pose, 0)
        if is_blended_in:
            share = weight / (total_weight + weight)
            for node in tree.posed_nodes:
                _blend_node(out, track_pose, node, share)
            _blend_numbers(out, track_pose, first_morph, len(out) - first_morph, share)
        total_weight += weight


def _blend_node(pose: Array, other: Array, node: int, share: float) -> None:
    """Move one node part of the way to where another pose has it, by the shortest arc."""
    start = NODE_WIDTH * node
    _blend_numbers(pose, other, start + POSITION, 3, share)
    _blend_numbers(pose, other, start + SCALE, 3, share)
    rotation = quat.normalize(rotation_at(pose, start + ROTATION))
    other_rotation = quat.normalize(rotation_at(other, start + ROTATION))
    for k, number in enumerate(quat.slerp(rotation, other_rotation, share)):
        pose[start + ROTATION + k] = number


def _blend_numbers(pose: Array, other: Array, start: int, count: int, share: float) -> None:
    for k in range(count):
        pose[start + k] += (other[start + k] - pose[start + k]) * share


def _apply_layer(tree: NodeTree, root: int, weight: float, scratch: PoseScratch) -> None:
    """Blend the layer's pose into the Animator's, for the nodes that it covers and their morph targets."""
    pose = scratch.pose
    is_covered = scratch.is_covered
    covers_all = root < 0
    for node, parent in enumerate(tree.parent):
        is_covered[node] = covers_all or node == root or (parent >= 0 and is_covered[parent])
    for node in tree.posed_nodes:
        if is_covered[node]:
            _blend_node(pose, scratch.layer_pose, node, weight)
    first_morph = NODE_WIDTH * len(tree.parent)
    for k, node in enumerate(tree.morph_nodes):
        if is_covered[node]:
            _blend_numbers(pose, scratch.layer_pose, first_morph + k, 1, weight)
    if covers_all:
        _blend_numbers(pose, scratch.layer_pose, len(pose) - TRAVEL_WIDTH, TRAVEL_WIDTH, weight)


def _compose_nodes(
    tree: NodeTree, has_root_motion: bool, turned_node: int, turn: Q4, scratch: PoseScratch
) -> None:
    """Fill in `node_matrices`. Each is the node's own matrix, then its ancestors', and last the basis."""
    pose = scratch.pose
    node_matrices = with_width(scratch.node_matrices, AFFINE_WIDTH)
    local_matrices = with_width(tree.local_matrices, AFFINE_WIDTH)
    basis = affine.load(tree.basis, 0)
    for node in tree.posed_nodes:
        parent = tree.parent[node]
        matrix = (
            affine_at(pose, NODE_WIDTH * node) if tree.is_driven[node] else affine.load(local_matrices, node)
        )
        if tree.ignores_scale_of[node] >= 0:
            matrix = _without_scale(matrix, vector_at(pose, NODE_WIDTH * tree.ignores_scale_of[node] + SCALE))
        x, y, z, origin = affine.combine(matrix, affine.load(node_matrices, parent) if parent >= 0 else basis)
        if has_root_motion and tree.loses_travel[node]:
            origin = vec.sub(origin, vector_at(pose, len(pose) - TRAVEL_WIDTH))
        if node == turned_node:
            x = quat.rotate(x, turn)
            y = quat.rotate(y, turn)
            z = quat.rotate(z, turn)
        affine.store(node_matrices, node, (x, y, z, origin))


def _without_scale(matrix: Affine, scale: vec.V3) -> Affine:
    """Divide a parent's scale out of a node's axes. Its position is still scaled."""
    inverse = (
        vec.scale(vec.X, _reciprocal(scale[0])),
        vec.scale(vec.Y, _reciprocal(scale[1])),
        vec.scale(vec.Z, _reciprocal(scale[2])),
        vec.ZERO,
    )
    x, y, z, _ = affine.combine(matrix, inverse)
    return x, y, z, matrix[3]


def _reciprocal(scale: float) -> float:
    """A scale of 0 can't be undone, and is left."""
    return 1.0 / scale if scale else 1.0


def _write_joints(outputs: SkinOutputs, i: int, node_matrices: Array) -> None:
    inverse_binds = with_width(outputs.inverse_binds, AFFINE_WIDTH)
    node_matrices = with_width(node_matrices, AFFINE_WIDTH)
    columns = outputs.joint_columns[i]
    for joint, node in enumerate(outputs.joint_nodes):
        x, y, z, origin = affine.combine(affine.load(inverse_binds, joint), affine.load(node_matrices, node))
        for k in range(3):
            start = AFFINE_WIDTH * joint + 4 * k
            columns[start] = x[k]
            columns[start + 1] = y[k]
            columns[start + 2] = z[k]
            columns[start + 3] = origin[k]
