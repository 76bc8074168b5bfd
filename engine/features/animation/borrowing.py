"""Making another model's clips fit a skeleton."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from engine.assets.nodes import AnimationChannel, AnimationClip
from engine.features.animation.skeleton import Skeleton, ancestors
from engine.maths import affine, functions, linear, quat, vec
from engine.maths.vec import Array

_UNNAMED_MORPH = re.compile(r"morph_\d+")


class _Loan(NamedTuple):
    own: Skeleton
    lender: Skeleton
    matches: dict[int, int]
    """For each of the lender's nodes, the borrower's of that name."""
    hips: int
    """The lender's node, or -1."""
    size: float
    """How many times as high as the lender's the borrower's hips stand."""


def borrowed_clips(own: Skeleton, lender: Skeleton) -> dict[str, AnimationClip]:
    """The lender's clips, for the joints whose names match. "mixamorig1:Hips" matches "mixamorig:Hips"."""
    named = {name.rpartition(":")[2]: node for name, node in own.named.items()} | own.named
    found = (named.get(node.name, named.get(node.name.rpartition(":")[2])) for node in lender.nodes)
    matches = {theirs: ours for theirs, ours in enumerate(found) if ours is not None}
    hips = _hips(own, lender, matches)
    loan = _Loan(own, lender, matches, hips, _size(own, lender, matches, hips) if hips >= 0 else 1.0)
    clips = {}
    for name, (seconds, channels) in lender.clips.items():
        driven = {each.node for each in channels}
        fitted = (_fitted(loan, each, driven) for each in channels if each.node in matches)
        clips[name] = AnimationClip(seconds, [each for each in fitted if each])
    return clips


def _hips(own: Skeleton, lender: Skeleton, matches: dict[int, int]) -> int:
    """Of the joints that the clips move and that stand above the ground, the one that carries the most."""
    channels = (each for clip in lender.clips.values() for each in clip.channels)
    moved = sorted({each.node for each in channels if each.path == "translation" and each.node in matches})
    joints = {bone for node in own.nodes if node.skin for bone in node.skin.joints.tolist()}
    carried = np.ones(len(own.nodes) + 1, int)
    for node, parent in reversed([*enumerate(own.parent.tolist())]):
        carried[parent] += carried[node]
    heights = own.rest[:, 3, 1]
    choices = [
        theirs
        for theirs in moved
        if heights[ours := matches[theirs]] > 0.05 * heights.max() and (ours in joints or carried[ours] > 1)
    ]
    return max(choices, key=lambda theirs: carried[matches[theirs]], default=-1)


def _size(own: Skeleton, lender: Skeleton, matches: dict[int, int], hips: int) -> float:
    """By the heights of the hips at rest. If the lender doesn't stand at rest, by the lengths of the legs."""
    height = own.rest.item(matches[hips], 3, 1)
    their_height = lender.rest.item(hips, 3, 1)
    by_height = height / their_height if their_height > 1e-6 * height else 1.0
    below = [theirs for theirs in matches if hips in ancestors(lender.parent, theirs)]
    foot = min(below, key=lambda theirs: own.rest[matches[theirs], 3, 1], default=hips)
    if own.rest[matches[foot], 3, 1] > height / 2:
        return by_height
    upward = [foot, *ancestors(lender.parent, foot)]
    leg = [theirs for theirs in upward[: upward.index(hips) + 1] if theirs in matches]
    length, straightness = _measure(own.rest[[matches[each] for each in leg], 3, :3])
    their_length, their_straightness = _measure(lender.rest[leg, 3, :3])
    by_length = length / their_length
    is_standing = abs(straightness - their_straightness) < 0.03 and abs(by_height / by_length - 1) < 0.15
    return by_height if is_standing and abs(by_length - 1) > 1e-3 else by_length


def _measure(leg: Array) -> tuple[float, float]:
    """The length of a leg, given from the foot up, and the share of that by which it rises."""
    length = max(float(np.linalg.norm(np.diff(leg, axis=0), axis=1).sum()), 1e-9)
    return length, float(leg[-1, 1] - leg[0, 1]) / length


def _fitted(loan: _Loan, channel: AnimationChannel, driven: set[int]) -> AnimationChannel | None:
    """Units may differ, and so may the axes above the topmost joint."""
    own, lender = loan.own, loan.lender
    node = loan.matches[channel.node]
    is_top = not driven.intersection(ancestors(lender.parent, channel.node))
    change = (linear.matmul(lender.above(channel.node), linear.inverse(own.above(node))))[:3, :3]
    values: Array | None = channel.values
    if channel.path == "translation":
        values = _translations(loan, channel, change, is_top)
    elif channel.path == "rotation" and is_top:
        turn = affine.rotation((*affine.of(change[[0, 1, 2, 2]])[:3], vec.ZERO))
        values = np.stack(quat.combine(tuple(np.moveaxis(channel.values, 2, 0)), turn), axis=2)
    elif channel.path == "scale":
        theirs = lender.poses[channel.node, 7:]
        values = channel.values * own.poses[node, 7:] / np.where(theirs, theirs, 1)
    elif channel.path == "weights":
        values = _weights(
            channel.values, [*lender.nodes[channel.node].morph_weights], own.nodes[node].morph_weights
        )
    return None if values is None else replace(channel, node=node, values=values)


def _translations(loan: _Loan, channel: AnimationChannel, change: Array, is_top: bool) -> Array | None:
    """The body's motion is scaled to its size. Any other bone keeps its own length, and moves from there."""
    own, lender = loan.own, loan.lender
    node = loan.matches[channel.node]
    point = channel.values.shape[1] // 2  # a cubic key has a tangent on each side of its point
    is_below_hips = loan.hips in ancestors(lender.parent, channel.node)
    if channel.node == loan.hips or (is_top and not is_below_hips):
        values = linear.matmul(channel.values, change) * loan.size
        rise = lender.above(channel.node)[3, 1] * loan.size - own.above(node)[3, 1]
        if channel.node == loan.hips:
            values[:, point] += linear.matmul(np.array([0, rise, 0]), linear.inverse(own.above(node)[:3, :3]))
        return np.asarray(values)
    rest = lender.poses[channel.node, :3]
    if np.allclose(channel.values[:, point], rest, 1e-4, 1e-7):
        return None
    scale = functions.cbrt(abs(linear.determinant(change))) * loan.size
    values = channel.values * scale
    values[:, point] += own.poses[node, :3] - rest * scale
    return np.asarray(values)


def _weights(values: Array, names: list[str], own: Mapping[str, float]) -> Array | None:
    """By name, or by order if either file names none. A target that the clip lacks keeps its weight."""
    if values.shape[2] != len(names):
        return None
    if len(names) == len(own) and any(all(map(_UNNAMED_MORPH.fullmatch, each)) for each in (names, own)):
        return values
    if not own.keys() & set(names):
        return None
    fitted = np.zeros((*values.shape[:2], len(own)))
    for lane, (name, weight) in enumerate(own.items()):
        if name in names:
            fitted[:, :, lane] = values[:, :, names.index(name)]
        else:
            fitted[:, values.shape[1] // 2, lane] = weight
    return fitted
