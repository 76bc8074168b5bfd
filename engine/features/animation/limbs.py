"""Finding a rig's limbs: which joints bend for a hand or a foot, and which way."""

from functools import lru_cache
from itertools import pairwise
from typing import TYPE_CHECKING, Annotated, NamedTuple, TypeAlias

import numpy as np

from engine.kernels import V3, Array, ArrayType, Ints, affine, quat, vec
from engine.plugin import PIVOT

from .flesh import flesh_of, tip_of
from .layout import MAX_CHAIN, NODE_PARTS
from .lookups import NO_JOINT, UNKNOWN_JOINT
from .skeleton import Skeleton

if TYPE_CHECKING:
    from .rig import AnimationRig

LIMB = np.dtype(
    [
        ("end", np.int64),  # the hand's or the foot's node, or NO_JOINT or UNKNOWN_JOINT
        ("first", np.int64),  # where the joints that bend start in `Limbs.joints`, from the top down
        ("count", np.int64),
        ("elbow", np.int64),  # which of those folds the limb, if there are two or more
        ("bend", float, 3),  # the way that the end goes as it folds, in the space of the elbow's parent
        ("is_detached", bool),  # whether the end is no descendant of those joints
        ("sole", float, 3),  # the point of the end's space under which the ground is looked for
        ("toe", float, 3),  # the front of the sole, in the end's space
        ("tip", float, 3),  # the far end of what the end moves, in its space
        ("height", float),  # of its top joint at rest
        ("ahead", float),  # the end's z at rest
    ],
    align=True,
)
LimbRecords: TypeAlias = Annotated[Array, ArrayType(LIMB, 1)]

_LONGEST_LEG = 4
"""The most joints that bend for a foot."""
_LIMB_SIZE = 3
"""A branch in which clips move so many nodes is a limb or a spine, and not a helper of the joint above."""
_FOOT_LEVEL = 0.25
"""A joint within this share of the skeleton's height from the ground may be a foot."""
_KEYS_PER_CLIP = 8
_LEAST_BEND = 1e-3


class Limbs(NamedTuple):
    """Some limbs of one rig."""

    records: LimbRecords
    joints: Ints


class Subtrees(NamedTuple):
    """The nodes in depth-first order, in which each is followed by all of its descendants."""

    nodes: Ints
    first: Ints
    """By node, its own place in that order."""
    end: Ints
    """By node, the place after its last descendant."""


class _Chain(NamedTuple):
    end: int
    joints: list[int]
    """From the top down."""


def subtrees_of(skeleton: Skeleton) -> Subtrees:
    count = len(skeleton.nodes)
    nodes = sorted(range(count), key=lambda node: [node, *skeleton.ancestors(node)][::-1])
    first = np.argsort(nodes).astype(np.int32)
    return Subtrees(np.array(nodes, np.int32), first, first + skeleton.subtree_sums(np.ones(count, np.int32)))


def reaching_limbs(rig: "AnimationRig", wanted: tuple[tuple[str, int], ...]) -> Limbs:
    """A limb for each end's name and count of joints. It is unknown if it hasn't so many."""
    chains = []
    for name, count in wanted:
        end = _end_node(rig, name)
        above = joints_above(rig, end) if end >= 0 else []
        if end >= 0 and count > min(len(above), MAX_CHAIN):
            end = NO_JOINT if rig.is_lenient else UNKNOWN_JOINT
        chains.append(_Chain(end, above[:count][::-1]))
    return _packed(rig, chains)


def leg_limbs(rig: "AnimationRig", values: tuple[tuple[str, ...], ...]) -> Limbs:
    """A limb for each name in each value of `FeetOnGround.feet`, one value after another."""
    chains = []
    for names in values:
        ends = [_end_node(rig, name) for name in names]
        for end in ends:
            others = [other for other in ends if other >= 0 and other != end]
            chains.append(_Chain(end, _leg_joints(rig, end, others) if end >= 0 else []))
    return _packed(rig, chains)


@lru_cache(4)
def first_legs(values: tuple[tuple[str, ...], ...]) -> Array:
    """Where each value's limbs start among those of `leg_limbs`, and then where the last one's end."""
    return np.cumsum([0, *map(len, values)], dtype=np.int32)


def joints_above(rig: "AnimationRig", end: int) -> list[int]:
    """The joints that could bend for an end, from the nearest up."""
    skeleton = rig.skeleton
    shin = _shin_of_detached_foot(rig, end)
    above = list(skeleton.ancestors(end)) if shin is None else [shin, *skeleton.ancestors(shin)]
    return [node for node in above if PIVOT not in skeleton.nodes[node].name]


def _end_node(rig: "AnimationRig", name: str) -> int:
    node = rig.find_node(name)
    if node is None:
        return UNKNOWN_JOINT
    return node if node < len(rig.skeleton.nodes) else NO_JOINT


def _rest_origin(skeleton: Skeleton, node: int) -> V3:
    return vec.of(skeleton.rest[node, 3, :3])


def _shin_of_detached_foot(rig: "AnimationRig", foot: int) -> int | None:
    """A rig that was animated with IK may hang its feet on the root. The nearest knee above is then taken."""
    skeleton = rig.skeleton
    heights = skeleton.rest[:, 3, 1]
    sizes = skeleton.subtree_sums(np.ones(len(heights), int))
    parent = skeleton.parent[foot]
    hangs_on_trunk = parent < 0 or 2 * sizes[parent] > len(heights)
    if not hangs_on_trunk or heights[foot] > _FOOT_LEVEL * heights.max():
        return None
    trunk = {-1, foot, *skeleton.ancestors(foot)}
    candidates = []
    for shin in np.flatnonzero(rig.tree.is_driven).tolist():
        thighs = [node for node in skeleton.ancestors(shin) if PIVOT not in skeleton.nodes[node].name]
        if shin in trunk or not thighs or thighs[0] in trunk or foot in thighs:
            continue
        knee = _rest_origin(skeleton, shin)
        lower_length = vec.distance(knee, _rest_origin(skeleton, foot))
        upper_length = vec.distance(knee, _rest_origin(skeleton, thighs[0]))
        if heights[foot] < heights[shin] < heights[thighs[0]] and lower_length < 2 * upper_length:
            candidates.append((lower_length, shin))
    return min(candidates)[1] if candidates else None


def _leg_joints(rig: "AnimationRig", foot: int, other_feet: list[int]) -> list[int]:
    """A leg goes up to the joint that also carries another foot, another limb or the spine."""
    skeleton = rig.skeleton
    shared = {node for other in other_feet for node in joints_above(rig, other)}
    driven_counts = skeleton.subtree_sums(rig.tree.is_driven.astype(int))
    above = joints_above(rig, foot)[: _LONGEST_LEG if other_feet else 2]
    on_the_way = {foot, *above[:1], *skeleton.ancestors(above[0] if above else foot)}
    on_the_way.update(skeleton.ancestors(foot))
    joints: list[int] = []
    for node in above:
        branches = set(np.flatnonzero(skeleton.parent == node).tolist()) - on_the_way
        if node in shared or any(driven_counts[branch] >= _LIMB_SIZE for branch in branches):
            break
        joints.insert(0, node)
    return joints


def _packed(rig: "AnimationRig", chains: list[_Chain]) -> Limbs:
    skeleton = rig.skeleton
    records = np.zeros(len(chains), LIMB)
    all_joints: list[int] = []
    for record, (end, joints) in zip(records, chains, strict=True):
        record["end"] = end
        if end < 0:
            continue
        record["first"] = len(all_joints)
        record["count"] = len(joints)
        all_joints += joints
        points = [_rest_origin(skeleton, node) for node in (*joints, end)]
        x, y, z = points[-1]
        record["height"] = max(points[0][1], points[0][1] - y)
        record["ahead"] = z
        to_model = affine.of(skeleton.rest[end])
        flesh = flesh_of(skeleton, end)
        front = flesh[np.abs(flesh[:, 2] - z).argmax(), 2]  # A model may face either way along Z.
        record["toe"] = affine.inverse_transform_point(to_model, (x, 0.0, front))
        record["tip"] = affine.inverse_transform_point(to_model, tip_of(flesh, (x, y, z)))
        if joints:
            record["is_detached"] = joints[-1] not in skeleton.ancestors(end)
        else:  # A leg of one piece has its origin at the hip.
            record["sole"] = affine.inverse_transform_point(to_model, (x, 0.0, z))
        if len(joints) > 1:
            elbow = _middle_joint(points)
            record["elbow"] = elbow
            record["bend"] = _usual_bend(rig, joints[elbow], points[0], points[-1])
    return Limbs(records, np.array(all_joints, np.int32))


def _middle_joint(points: list[V3]) -> int:
    """The index of the point between the ends that is nearest to halfway along the limb."""
    along = np.cumsum([vec.distance(a, b) for a, b in pairwise(points)])
    return 1 + int(np.abs(along[:-1] - along[-1] / 2).argmin())


def _usual_bend(rig: "AnimationRig", elbow: int, top: V3, end: V3) -> V3:
    """The way that the rig's clips fold a limb, on the whole, for when a pose has it dead straight."""
    skeleton = rig.skeleton
    to_model = affine.of(skeleton.rest[skeleton.parent[elbow]])
    middle = _rest_origin(skeleton, elbow)
    upper = vec.normalize(affine.inverse_transform_vector(to_model, vec.sub(middle, top)))
    lower = vec.normalize(affine.inverse_transform_vector(to_model, vec.sub(end, middle)))
    unturn = quat.inverse(quat.of(skeleton.poses[elbow, NODE_PARTS["rotation"]]))
    unturned_lower = quat.rotate(lower, unturn)

    total = lower
    for clip in rig.clips.values():
        for channel in clip.channels:
            if channel.node == elbow and channel.path == "rotation":
                keys = channel.values[:, channel.values.shape[1] // 2]
                for x, y, z, w in keys[:: 1 + len(keys) // _KEYS_PER_CLIP].tolist():
                    total = vec.add(total, quat.rotate(unturned_lower, quat.normalize((x, y, z, w))))

    # With no clip to go by, the model is taken to face +Z, with knees that fold backward and elbows forward.
    is_leg = end[1] < _FOOT_LEVEL * skeleton.rest[:, 3, 1].max()
    guesses = (0.0, 0.0, -1.0 if is_leg else 1.0), vec.Y
    for way in (total, *(affine.inverse_transform_vector(to_model, guess) for guess in guesses)):
        across = perpendicular_part(vec.normalize(way), upper)
        if vec.length(across) > _LEAST_BEND:
            break
    return vec.normalize(across)


def perpendicular_part(vector: V3, unit: V3) -> V3:
    return vec.sub(vector, vec.scale(unit, vec.dot(vector, unit)))
