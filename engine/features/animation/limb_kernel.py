"""Bending one limb toward a goal, in closed form. All of the functions here run inside kernels.

The limb is folded at its elbow until it is as long as the goal is far, and is then swung at its top. Only
rotations are used, so bones keep their lengths. Everything is in the model's space.
"""

import math
from typing import NamedTuple

from engine.kernels import Q4, V3, Affine, Array, FloatRows, Ints, affine, quat, vec, with_width

from .layout import AFFINE_WIDTH, KernelRecord
from .limbs import Subtrees, perpendicular_part

_SOFT_SHARE = 0.02
"""Within this share of its full length, a limb lags behind the goal, so that it straightens gently."""
_NEARLY_STRAIGHT = 0.2
"""The sine of the angle below which a pose no longer says clearly which way an elbow folds."""
_CLEAR_FOLD = 5e-4
"""A fall in the cosine of the elbow's angle that counts as folding it, and not as leaving it be."""
_TIGHTEST_FOLD = -0.97
"""The least cosine between the two halves of a limb."""
_TINY = 1e-12


class PosedLimb(NamedTuple):
    """A limb of the entity that is being posed."""

    record: KernelRecord
    joints: Ints
    parents: Ints
    subtrees: Subtrees
    matrices: FloatRows


def bend_limb(limb: PosedLimb, goal: V3, weight: float) -> None:
    """Take the limb's end `weight` of the way to the goal."""
    count = limb.record.count
    top = _point(limb, 0)
    to_end = vec.sub(_point(limb, count), top)
    to_goal = vec.sub(goal, top)
    if count > 1:
        span, _ = _straighten(limb, vec.length(to_goal), weight)
        _turn_joint(limb, limb.record.elbow, _elbow_turn(limb, span))
    back_in_line = shortest_turn(vec.sub(_point(limb, count), top), to_end)
    _turn_joint(limb, 0, quat.combine(back_in_line, _part_of(shortest_turn(to_end, to_goal), weight)))


def point_limb(limb: PosedLimb, goal: V3, weight: float) -> None:
    """Turn a limb of one piece about its own origin, `weight` of the way to pointing at the goal."""
    record = limb.record
    to_model = affine.load(limb.matrices, record.end)
    along = affine.transform_vector(to_model, (record.tip[0], record.tip[1], record.tip[2]))
    turn = _part_of(shortest_turn(along, vec.sub(goal, to_model[3])), weight)
    _move_subtree(limb, record.end, _turn_about(to_model[3], turn))


def place_limb(limb: PosedLimb, goal: V3, end_turn: Q4) -> None:
    """Take the end of a limb with an elbow to a goal nearby, and turn it by `end_turn` and no more.

    A crowd does this for every foot, so it moves most nodes only once.
    """
    record = limb.record
    top = _point(limb, 0)
    to_goal = vec.sub(goal, top)
    span, straightening = _straighten(limb, vec.length(to_goal), 1.0)
    end = _point(limb, record.count)
    fold = _turn_about(_point(limb, record.elbow), _elbow_turn(limb, span))
    swing = _turn_about(top, _unscaled_turn(vec.sub(affine.transform_point(fold, end), top), to_goal))
    lower_move = affine.combine(fold, swing)
    x, y, z, origin = _turn_about(end, quat.combine(quat.inverse(straightening), end_turn))
    origin = vec.add(origin, vec.sub(affine.transform_point(lower_move, end), end))

    elbow = limb.joints[record.first + record.elbow]
    _move_all_but(limb, limb.joints[record.first], elbow, swing)
    _move_all_but(limb, elbow, record.end, lower_move)
    _move_subtree(limb, record.end, (x, y, z, origin))


def slide_limb(limb: PosedLimb, goal: V3, end_turn: Q4) -> None:
    """As `place_limb`, for a limb with no elbow, which is moved whole."""
    record = limb.record
    slide = vec.X, vec.Y, vec.Z, vec.sub(goal, _point(limb, record.count))
    _move_limb(limb, limb.joints[record.first] if record.count else record.end, slide)
    _move_subtree(limb, record.end, _turn_about(goal, end_turn))


def _straighten(limb: PosedLimb, distance: float, weight: float) -> tuple[float, Q4]:
    """Straighten the joints other than the elbow, if the limb needs more than half of the elbow's slack.

    Returns how far its end is to be from its top, and how the end has been turned.
    """
    count = limb.record.count
    span = vec.distance(_point(limb, 0), _point(limb, count))
    length = 0.0
    for k in range(count):
        length += vec.distance(_point(limb, k), _point(limb, k + 1))
    slack = max(length - span, 0.0)
    wanted = span + (_softened(distance, length, min(_SOFT_SHARE * length, slack)) - span) * weight

    turn = quat.IDENTITY
    if count < 3:
        return wanted, turn
    elbow = _point(limb, limb.record.elbow)
    with_elbow_straight = vec.distance(_point(limb, 0), elbow) + vec.distance(elbow, _point(limb, count))
    easy_span = 0.5 * (span + with_elbow_straight)
    if wanted > easy_span and length - easy_span > _TINY:
        share = (wanted - easy_span) / (length - easy_span)
        for k in range(1, count):
            if k != limb.record.elbow:
                here = _point(limb, k)
                below = vec.sub(_point(limb, k + 1), here)
                step = _along_chord(shortest_turn(below, vec.sub(here, _point(limb, k - 1))), share)
                _turn_joint(limb, k, step)
                turn = quat.combine(turn, step)
    return wanted, turn


def _softened(distance: float, length: float, softness: float) -> float:
    """A distance that levels off at `length`. A hard stop would snap the elbow straight."""
    if distance >= length + softness:
        return length
    if distance <= length - softness:
        return distance
    short_by = length + softness - distance
    return length - short_by * short_by / (4.0 * softness)


def _elbow_turn(limb: PosedLimb, span: float) -> Q4:
    """The turn at the elbow that puts the end so far from the top, by the law of cosines."""
    record = limb.record
    middle = _point(limb, record.elbow)
    upper = vec.sub(middle, _point(limb, 0))
    lower = vec.sub(_point(limb, record.count), middle)
    a = vec.length(upper)
    b = vec.length(lower)
    if not a * b > _TINY:
        return quat.IDENTITY
    upper = vec.scale(upper, 1.0 / a)
    lower = vec.scale(lower, 1.0 / b)
    posed_cosine = vec.dot(upper, lower)
    cosine = (span * span - a * a - b * b) / (2.0 * a * b)
    cosine = min(max(cosine, min(_TIGHTEST_FOLD, posed_cosine), -1.0), 1.0)

    across = perpendicular_part(lower, upper)
    size = vec.length(across)
    doubt = _NEARLY_STRAIGHT - size
    if doubt > 0.0:
        parent = affine.load(limb.matrices, limb.parents[limb.joints[record.first + record.elbow]])
        bend = affine.transform_vector(parent, (record.bend[0], record.bend[1], record.bend[2]))
        folding = min(max((posed_cosine - cosine) / _CLEAR_FOLD, 0.0), 1.0)
        across = vec.add(across, vec.scale(vec.normalize(perpendicular_part(bend, upper)), doubt * folding))
        size = vec.length(across)
    sideways = vec.scale(across, math.sqrt(1.0 - cosine * cosine) / size) if size else vec.ZERO
    return _turn_of_lengths(lower, vec.add(vec.scale(upper, cosine), sideways), 1.0)


def _point(limb: PosedLimb, k: int) -> V3:
    """Where a joint is, counting from the top. The end comes after the last."""
    node = limb.joints[limb.record.first + k] if k < limb.record.count else limb.record.end
    return origin_of(limb.matrices, node)


def _turn_joint(limb: PosedLimb, k: int, turn: Q4) -> None:
    _move_limb(limb, limb.joints[limb.record.first + k], _turn_about(_point(limb, k), turn))


def _move_limb(limb: PosedLimb, joint: int, move: Affine) -> None:
    """Move one of the limb's joints and all that is below it, with the end if that hangs elsewhere."""
    _move_subtree(limb, joint, move)
    if limb.record.is_detached:
        _move_subtree(limb, limb.record.end, move)


def _move_subtree(limb: PosedLimb, root: int, move: Affine) -> None:
    for place in range(limb.subtrees.first[root], limb.subtrees.end[root]):
        _move_node(limb, place, move)


def _move_all_but(limb: PosedLimb, root: int, spared: int, move: Affine) -> None:
    """Move one node's subtree, but not another's."""
    subtrees = limb.subtrees
    for place in range(subtrees.first[root], subtrees.end[root]):
        if not subtrees.first[spared] <= place < subtrees.end[spared]:
            _move_node(limb, place, move)


def _move_node(limb: PosedLimb, place: int, move: Affine) -> None:
    matrices = with_width(limb.matrices, AFFINE_WIDTH)
    node = limb.subtrees.nodes[place]
    affine.store(matrices, node, affine.combine(affine.load(matrices, node), move))


def origin_of(matrices: Array, node: int) -> V3:
    return affine.load(with_width(matrices, AFFINE_WIDTH), node)[3]


def _turn_about(pivot: V3, turn: Q4) -> Affine:
    """The turn needn't be of unit length."""
    x, y, z, _ = affine.compose(vec.ZERO, turn, (1.0, 1.0, 1.0))
    return x, y, z, vec.sub(pivot, affine.transform_vector((x, y, z, vec.ZERO), pivot))


def shortest_turn(start: V3, end: V3) -> Q4:
    """The rotation from one direction to another. It is none if either is zero."""
    return quat.normalize(_unscaled_turn(start, end))


def _unscaled_turn(start: V3, end: V3) -> Q4:
    """The same, but not of unit length."""
    return _turn_of_lengths(start, end, math.sqrt(vec.dot(start, start) * vec.dot(end, end)))


def _turn_of_lengths(start: V3, end: V3, lengths: float) -> Q4:
    """`lengths` is the product of the two vectors' lengths."""
    if not lengths > 0.0:
        return quat.IDENTITY
    w = lengths + vec.dot(start, end)
    x, y, z = vec.cross(start, end)
    if w < _TINY * lengths:  # They are opposite, so any axis across them will do.
        x, y, z = vec.cross(start, vec.X if abs(start[0]) < abs(start[1]) else vec.Y)
        w = 0.0
    return x, y, z, w


def _part_of(turn: Q4, share: float) -> Q4:
    return turn if share >= 1.0 else quat.normalize(quat.slerp(quat.IDENTITY, turn, share))


def _along_chord(turn: Q4, share: float) -> Q4:
    """Nearly `_part_of`, with no trigonometry, and not of unit length."""
    x, y, z, w = turn
    return x * share, y * share, z * share, 1.0 + (w - 1.0) * share
