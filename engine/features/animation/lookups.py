"""What the names in a component's fields mean for one rig, as arrays that kernels index.

A field that isn't a number holds an index into its pool of values. Each function here takes those values,
and gives arrays with the same indices. A pool holds the values of all entities, so a name that this rig lacks
is no error until an entity of this rig has it.
"""

import math
from typing import TYPE_CHECKING, Annotated, NamedTuple, TypeAlias

import numpy as np

from engine import maths
from engine.kernels import Array, ArrayType, Flags, FloatRows, Floats, Ints, linear

from .keyframes import PackedClips, keep_channels
from .layout import NODE_WIDTH, affine_rows
from .node_tree import NodeTree

if TYPE_CHECKING:
    from .rig import AnimationRig

NO_JOINT = -1
"""The node of an empty name."""
UNKNOWN_JOINT = -2
"""The node of a name that the rig lacks."""

Morphs: TypeAlias = tuple[tuple[str, float], ...]
Markers: TypeAlias = tuple[tuple[str, float, str], ...]

_ONE_FRAME = 1 / 24
"""A marker that is no more than this past the end of its clip counts as at the end."""
_MARKER = np.dtype(
    [
        ("clip", np.int64),  # its index in the PackedClips
        ("time", float),
        ("seconds", float),  # the clip's length
    ],
    align=True,
)
_MarkerRecords: TypeAlias = Annotated[Array, ArrayType(_MARKER, 1)]


def joint_nodes(rig: "AnimationRig", names: tuple[str | int | None, ...]) -> Array:
    """The node of each name, or NO_JOINT or UNKNOWN_JOINT."""
    nodes = np.full(len(names), NO_JOINT, np.int32)
    for index, name in enumerate(names):
        if name is not None and name != "":
            node = rig.find_node(name)
            nodes[index] = UNKNOWN_JOINT if node is None else node
    return nodes


class NamedJoints(NamedTuple):
    """Some joints that are posed one at a time. The first three arrays are by name."""

    nodes: Ints
    """An empty name stands for the first node."""
    units: Floats
    """Its scale at rest, such as 0.01 in a file that is in centimetres."""
    from_model_at_rest: FloatRows
    """The matrix from directions in the model's space to the joint's, in the default pose."""
    tree: NodeTree
    """It poses only these joints and their ancestors."""
    clips: PackedClips
    """They have no channels for other nodes."""


def named_joints(rig: "AnimationRig", names: tuple[str | int | None, ...]) -> NamedJoints:
    nodes = joint_nodes(rig, names)
    nodes[nodes == NO_JOINT] = 0
    rest = rig.skeleton.rest[nodes.clip(0)]
    units = maths.cbrt(np.abs(linear.determinant(rest)))
    from_model_at_rest = np.zeros_like(rest)
    for inverse, matrix in zip(from_model_at_rest, rest, strict=True):
        inverse[:3, :3] = linear.inverse(matrix[:3, :3])

    posed_nodes = rig.skeleton.with_ancestors(nodes[nodes >= 0])
    # Morph weights and the travel come after the last node, and are always kept.
    driven_nodes = rig.packed_clips.channels["start_in_pose"] // NODE_WIDTH
    is_kept = np.isin(driven_nodes, posed_nodes) | (driven_nodes >= len(rig.tree.parent))
    return NamedJoints(
        nodes=nodes,
        units=np.where(units > 0, units, 1.0),
        from_model_at_rest=affine_rows(from_model_at_rest),
        tree=rig.tree._replace(posed_nodes=posed_nodes),
        clips=keep_channels(rig.packed_clips, is_kept),
    )


class MorphOverrides(NamedTuple):
    """The values of `Animator.morphs`."""

    weights: FloatRows
    """A weight for each morph target, or NaN if that is left to the clip."""
    is_known: Flags
    """Whether the rig has all of its names."""


def morph_overrides(rig: "AnimationRig", values: tuple[Morphs, ...]) -> MorphOverrides:
    weights = np.full((len(values), len(rig.tree.morph_nodes)), math.nan)
    is_known = np.ones(len(values), bool)
    for index, morphs in enumerate(values):
        for name, weight in morphs:
            if name not in rig.morph_targets:
                is_known[index] = rig.is_lenient
            for target in rig.morph_targets.get(name, ()):
                weights[index, target] = weight
    return MorphOverrides(weights, is_known)


class PlacedMarkers(NamedTuple):
    """The values of `Animator.markers`, one after another."""

    records: _MarkerRecords
    first: Ints
    """Where each value's records start. It has one more entry, where the last one's end."""
    is_valid: Flags
    """Whether each value's markers all lie in clips of the rig."""
    most: int
    """The most markers that one value has."""


def placed_markers(rig: "AnimationRig", values: tuple[Markers, ...]) -> PlacedMarkers:
    records = []
    first = [0]
    is_valid = []
    for markers in values:
        all_fit = all(fits_clip(rig, clip, time) for clip, time, _ in markers)
        if all_fit:
            for clip, time, _ in markers:
                seconds = rig.clip_seconds(clip)
                records.append((rig.packed_names.index(clip), min(time, seconds), seconds))
        is_valid.append(all_fit)
        first.append(len(records))
    return PlacedMarkers(
        np.array(records, _MARKER), np.array(first, np.int32), np.array(is_valid), max(map(len, values))
    )


def fits_clip(rig: "AnimationRig", clip: str, time: float) -> bool:
    """Whether a marker can be at this time of this clip."""
    return clip in rig.clips and not time > rig.clips[clip].seconds + _ONE_FRAME
