"""Applying an entity's FeetOnGround and Reaches to its pose. All of the functions here run inside kernels."""

import math
from typing import NamedTuple

from engine.kernels import Q4, V3, Array, Ints, quat, vec, with_width

from .ik import FeetColumns, ReachColumns
from .layout import AFFINE_WIDTH, KernelRecord
from .limb_kernel import (
    PosedLimb,
    bend_limb,
    origin_of,
    place_limb,
    point_limb,
    shortest_turn,
    slide_limb,
)
from .limbs import Limbs, Subtrees
from .node_tree import NodeTree, PoseScratch

FEET_TO_PITCH = 3
"""A body with so many feet leans to the slope."""
_ORIGIN_Y = 10
"""Where a matrix's row of numbers has its origin's y."""
_DEEPEST_CROUCH = 0.6
"""No leg is shortened by more than this share of its hip's height. The lowest foot dangles instead."""
_PLANTED_LIFT = 0.15
_SWINGING_LIFT = 0.45
"""As a clip lifts a foot between these shares of the hip's height, it stops tilting to the ground."""


class FeetInputs(NamedTuple):
    """The FeetOnGrounds. If there are none, `slot_of` is empty."""

    slot_of: Ints
    columns: FeetColumns
    first_leg: Ints
    """Where the legs of each value in the pool of `feet` start. It has one more entry, for the end."""
    legs: Limbs


class ReachInputs(NamedTuple):
    """The Reaches of some entities, one entity's after another's. If there are none, `first` is empty."""

    first: Ints
    """By the entity's place in the batch, where its Reaches start."""
    end: Ints
    slots: Ints
    limb_indices: Ints
    columns: ReachColumns
    limbs: Limbs


def apply_reaches(
    reaches: ReachInputs, position: int, alpha: float, tree: NodeTree, subtrees: Subtrees, matrices: Array
) -> None:
    columns = reaches.columns
    for k in range(reaches.first[position], reaches.end[position]):
        slot = reaches.slots[k]
        record = reaches.limbs.records[reaches.limb_indices[k]]
        pull = _between(columns.pull_before[slot], share_of(columns.weight[slot]) * columns.hold[slot], alpha)
        if record.end >= 0 and pull > 0.0:
            goal = vec.lerp(vec.load(columns.goal_before, slot), vec.load(columns.goal, slot), alpha)
            limb = PosedLimb(record, reaches.limbs.joints, tree.parent, subtrees, matrices)
            if record.count:
                bend_limb(limb, goal, pull)
            else:
                point_limb(limb, goal, pull)


def apply_feet(
    feet: FeetInputs, slot: int, alpha: float, tree: NodeTree, subtrees: Subtrees, scratch: PoseScratch
) -> None:
    """Move the whole body until its lowest foot is down, and bend the legs so that each foot is in place."""
    columns = feet.columns
    first = feet.first_leg[columns.feet[slot]]
    count = feet.first_leg[columns.feet[slot] + 1] - first
    weight = _between(columns.weight_before[slot], share_of(columns.weight[slot]), alpha)
    if not (count and count == columns.placed_count[slot] and weight > 0.0):
        return
    matrices = with_width(scratch.node_matrices, AFFINE_WIDTH)
    legs = feet.legs.records
    footings = columns.footings[slot]
    pitch = _body_pitch(legs, first, count, footings, alpha, weight)

    drop = math.inf
    deepest = -math.inf
    for k in range(count):
        leg = legs[first + k]
        if leg.end >= 0:
            ankle = origin_of(matrices, leg.end)
            goal = _foot_goal(leg, footings[k], ankle, alpha, weight, scratch.foot_normals, k)
            vec.store(scratch.foot_goals, k, goal)
            rise = goal[1] - quat.rotate(ankle, pitch)[1]
            drop = min(drop, rise)
            deepest = max(deepest, rise - _DEEPEST_CROUCH * leg.height)
    if drop == math.inf:  # This level of detail has none of the feet.
        return
    _move_body(matrices, pitch, max(drop, deepest))

    for k in range(count):
        if legs[first + k].end >= 0:
            limb = PosedLimb(legs[first + k], feet.legs.joints, tree.parent, subtrees, scratch.node_matrices)
            _plant(limb, vec.load(scratch.foot_goals, k), vec.load(scratch.foot_normals, k), pitch)


def _move_body(matrices: Array, pitch: Q4, drop: float) -> None:
    """Turn every node about the model's X, and move it along Y. It is a fifth of the work of any matrix."""
    _, cosine, sine = quat.rotate(vec.Y, pitch)
    for node in range(len(matrices)):
        if sine:
            for start in (0, 3, 6, 9):
                y = matrices[node, start + 1]
                z = matrices[node, start + 2]
                matrices[node, start + 1] = y * cosine - z * sine
                matrices[node, start + 2] = y * sine + z * cosine
        matrices[node, _ORIGIN_Y] += drop


def _body_pitch(legs: Array, first: int, count: int, footings: Array, alpha: float, weight: float) -> Q4:
    """The lean of the straight line that best fits the ground under the feet, from back to front."""
    if count < FEET_TO_PITCH:
        return quat.IDENTITY
    middle = 0.0
    for k in range(count):
        middle += legs[first + k].ahead / count
    run = 0.0
    rise = 0.0
    for k in range(count):
        leg = legs[first + k]
        ahead = leg.ahead - middle
        # The second term keeps a body whose feet are nearly in a row from rearing.
        run += ahead * ahead + 0.01 * leg.height * leg.height
        rise += ahead * weight * _between(footings[k].rise_before, footings[k].rise, alpha)
    return shortest_turn(vec.Z, (0.0, rise, run))


def _foot_goal(
    leg: KernelRecord, footing: KernelRecord, ankle: V3, alpha: float, weight: float, normals: Array, k: int
) -> V3:
    """Where a foot's joint goes. The normal that the foot tilts to is written to `normals`."""
    lift = ankle[1] / leg.height if leg.height > 0.0 else 0.0
    tilt = weight * share_of((_SWINGING_LIFT - lift) / (_SWINGING_LIFT - _PLANTED_LIFT)) if leg.count else 0.0
    x = tilt * _between(footing.normal_x_before, footing.normal_x, alpha)
    z = tilt * _between(footing.normal_z_before, footing.normal_z, alpha)
    y = math.sqrt(1.0 - x * x - z * z)
    vec.store(normals, k, (x, y, z))
    # The joint is as far from the slope as the clip has it from level ground.
    height = ankle[1] / y + weight * _between(footing.rise_before, footing.rise, alpha)
    return ankle[0], height, ankle[2]


def _plant(limb: PosedLimb, goal: V3, normal: V3, pitch: Q4) -> None:
    """Put the foot at its goal, turned as the clip has it and then tilted. A leg with no knee slides up."""
    to_normal = normal[2], 0.0, -normal[0], 1.0 + normal[1]  # From Y. It needn't be of unit length.
    tilt = quat.combine(quat.inverse(pitch), to_normal)
    if limb.record.count > 1:
        place_limb(limb, goal, tilt)
    else:
        lowest = origin_of(limb.matrices, limb.record.end)[1]
        slide_limb(limb, (goal[0], max(goal[1], lowest), goal[2]), tilt)


def share_of(weight: float) -> float:
    return min(max(weight, 0.0), 1.0)


def _between(before: float, now: float, alpha: float) -> float:
    return before * (1.0 - alpha) + now * alpha
