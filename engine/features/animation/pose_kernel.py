"""The kernel that turns clips, times and weights into joint matrices.

For each entity, it blends the Animator's tracks into one pose, lays the AnimationLayer's over that, and
composes the nodes' matrices from the roots down. `layout.py` says how a pose is laid out.
"""

import math
from typing import NamedTuple

import numpy as np

from engine.kernels import (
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
from .rig import NodeTree
from .tracks import MAX_TRACKS, TRACK, PlaybackColumns, Tracks, clip_of, find_tracks, time_within


class PoseInputs(NamedTuple):
    """What decides the poses of some entities. From `animator_slot` on, the arrays are by entity."""

    alpha: float
    """How far through the last tick they are wanted."""
    animators: PlaybackColumns
    layers: PlaybackColumns
    morph_overrides: FloatRows
    """Rows of morph weights that the game has set, with NaN for each that it leaves to the clip."""
    animator_slot: Ints
    """0 for an entity with no Animator. That slot holds the defaults, which give the default pose."""
    has_root_motion: Flags
    override_row: Ints
    """Its row of `morph_overrides`."""
    layer_slot: Ints
    """0 for an entity with no AnimationLayer."""
    layer_root: Ints
    """The topmost node that the layer covers, or -1 for the whole body."""
    layer_weight: Floats
    turned_node: Ints
    """The node of its JointTurn, or -1."""
    turn: FloatRows
    """That JointTurn's rotation. It is read only where there is one."""


class PoseOutputs(NamedTuple):
    """The joints that are wanted, and the arrays to fill, which have a row for each entity."""

    joint_nodes: Ints
    inverse_binds: FloatRows
    joint_columns: FloatRows
    """The three columns of each joint's matrix. The GPU takes them so, which saves transposing them later."""
    morph_weights: FloatRows


class PoseScratch(NamedTuple):
    """Working space for one entity at a time. Each thread needs its own."""

    tracks: Tracks
    pose: Floats
    layer_pose: Floats
    track_pose: Floats
    """The pose of a single track, before it is blended in."""
    node_matrices: FloatRows
    """From each node's space to the model's."""
    is_covered: Flags
    """Whether the layer covers each node."""


def pose_scratch(tree: NodeTree) -> PoseScratch:
    return PoseScratch(
        tracks=np.empty(MAX_TRACKS, TRACK),
        pose=np.empty_like(tree.default_pose),
        layer_pose=np.empty_like(tree.default_pose),
        track_pose=np.empty_like(tree.default_pose),
        node_matrices=np.empty_like(tree.local_matrices),
        is_covered=np.empty_like(tree.is_driven),
    )


@kernel
def pose_entities(
    first: int,
    end: int,
    inputs: PoseInputs,
    tree: NodeTree,
    clips: PackedClips,
    scratch: PoseScratch,
    outputs: PoseOutputs,
) -> int:
    """Pose the entities from `first` to `end`. Returns the first that can't play, or -1."""
    nodes = len(tree.parent)
    for i in range(first, end):
        if not _find_playable_tracks(inputs.animators, inputs.animator_slot[i], clips, scratch.tracks):
            return i
        _blend_tracks(clips, inputs.alpha, nodes, scratch, tree.default_pose, scratch.pose)
        if inputs.layer_slot[i]:
            if math.isnan(inputs.layer_weight[i]):
                return i
            if not _find_playable_tracks(inputs.layers, inputs.layer_slot[i], clips, scratch.tracks):
                return i
            _blend_tracks(clips, inputs.alpha, nodes, scratch, scratch.pose, scratch.layer_pose)
            _apply_layer(tree, inputs.layer_root[i], min(max(inputs.layer_weight[i], 0.0), 1.0), scratch)
        _compose_nodes(tree, inputs, i, scratch)
        _write_joints(outputs, i, scratch.node_matrices)
        overrides = inputs.morph_overrides[inputs.override_row[i]]
        for k in range(len(overrides)):
            from_clips = scratch.pose[NODE_WIDTH * nodes + k]
            outputs.morph_weights[i, k] = from_clips if math.isnan(overrides[k]) else overrides[k]
    return -1


def _find_playable_tracks(playback: PlaybackColumns, slot: int, clips: PackedClips, tracks: Array) -> bool:
    """Fill `tracks` for one Playback. Returns False if the rig lacks a clip, or the time is not finite."""
    playhead = find_tracks(playback, slot, clips, tracks, False)
    return not playhead.length < 0.0 and math.isfinite(playhead.time)


def _blend_tracks(
    clips: PackedClips, alpha: float, nodes: int, scratch: PoseScratch, default: Array, out: Array
) -> None:
    """Make `out` the weighted mean of the tracks' poses. What a clip doesn't drive, it has from `default`."""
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
            for node in range(nodes):
                _blend_node(out, track_pose, node, share)
            _blend_numbers(out, track_pose, NODE_WIDTH * nodes, len(out) - NODE_WIDTH * nodes, share)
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
        if is_covered[node]:
            _blend_node(pose, scratch.layer_pose, node, weight)
    first_morph = NODE_WIDTH * len(tree.parent)
    for k, node in enumerate(tree.morph_nodes):
        if is_covered[node]:
            _blend_numbers(pose, scratch.layer_pose, first_morph + k, 1, weight)
    if covers_all:
        _blend_numbers(pose, scratch.layer_pose, len(pose) - TRAVEL_WIDTH, TRAVEL_WIDTH, weight)


def _compose_nodes(tree: NodeTree, inputs: PoseInputs, i: int, scratch: PoseScratch) -> None:
    """Fill in `node_matrices`. Each is the node's own matrix, then its ancestors', and last the basis."""
    pose = scratch.pose
    node_matrices = with_width(scratch.node_matrices, AFFINE_WIDTH)
    local_matrices = with_width(tree.local_matrices, AFFINE_WIDTH)
    basis = affine.load(tree.basis, 0)
    has_root_motion = inputs.has_root_motion[i]
    turned_node = inputs.turned_node[i]
    for node, parent in enumerate(tree.parent):
        matrix = (
            affine_at(pose, NODE_WIDTH * node) if tree.is_driven[node] else affine.load(local_matrices, node)
        )
        if tree.ignores_scale_of[node] >= 0:
            matrix = _without_scale(matrix, vector_at(pose, NODE_WIDTH * tree.ignores_scale_of[node] + SCALE))
        x, y, z, origin = affine.combine(matrix, affine.load(node_matrices, parent) if parent >= 0 else basis)
        if has_root_motion and tree.loses_travel[node]:
            origin = vec.sub(origin, vector_at(pose, len(pose) - TRAVEL_WIDTH))
        if node == turned_node:
            turn = quat.normalize(quat.load(inputs.turn, i))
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


def _write_joints(outputs: PoseOutputs, i: int, node_matrices: Array) -> None:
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
