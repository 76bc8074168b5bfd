"""Where the nodes are. Nothing is posed until it is drawn or asked about."""

import math
from typing import NamedTuple

import numpy as np

from engine.assets.skinning import Skin
from engine.compiler.runtime import kernel, with_width
from engine.compiler.runtime.arrays import Flags, FloatRows, Floats, Ints
from engine.compiler.runtime.threads import in_parallel
from engine.ecs.base_world import column_table
from engine.ecs.tables import Table
from engine.ecs.world import World
from engine.features.animation.animator import AnimationLayer, Animator
from engine.features.animation.batches import RigBatch, blaming, per_value, playing_of, refuse
from engine.features.animation.keys import NODE, Keys, sample
from engine.features.animation.rig import Frame, maps_of
from engine.features.animation.tracks import (
    KEY,
    LANES,
    LOOP,
    STEP,
    TIME,
    TRACKS,
    WAS,
    WEIGHT,
    Playing,
    clip_of,
    fitted,
    settle,
)
from engine.features.animation.turning import JointTurn
from engine.maths import affine, quat, vec
from engine.maths.vec import Array

_BASE, _LAYER, _ONE = range(3)


class Posed(NamedTuple):
    """A row for each entity: the three columns of each bone's matrix, then the morph weights, in fours."""

    rows: Array
    bones: int

    @property
    def maps(self) -> Array:
        """As (entities, bones, 4, 3): three axes and an origin, in the model's space."""
        return self.rows[:, : 12 * self.bones].reshape(len(self.rows), self.bones, 3, 4).swapaxes(2, 3)

    @property
    def morphs(self) -> Array:
        return self.rows[:, 12 * self.bones :]


class _Cast(NamedTuple):
    """For each entity. A slot of 0 is no component, and a node of -1 is none."""

    animator: Ints
    in_place: Flags
    layer: Ints
    layer_node: Ints
    layer_weight: Floats
    turned_node: Ints
    turn: FloatRows
    morph_row: Ints
    morphs: FloatRows
    """NaN where a weight is left to the clip."""


def pose(world: World, batch: RigBatch, bones: Skin, alpha: float = 1.0, *, turned: bool = True) -> Posed:
    """`alpha` of the way through the last tick."""
    rig, frame, count = batch.rig, batch.rig.frame, len(batch.rows)
    tables = column_table(world, Animator), column_table(world, AnimationLayer)
    base = playing_of(tables[0])
    given = _cast(world, batch, alpha, turned), base, playing_of(tables[1]) if tables[1].count else base
    out = np.empty((count, 12 * len(bones.joints) + -(-len(rig.morphs) // 4) * 4))
    wanted = bones.joints, maps_of(bones.inverse_bind_matrices)

    def run(first: int, end: int) -> int:
        scratch = np.empty((TRACKS, LANES)), np.empty((3, len(frame.rest))), np.empty_like(frame.fixed)
        return _pose(
            first, end, *given, frame, rig.keys, *wanted, alpha, *scratch, np.empty_like(frame.driven), out
        )

    if (fault := max(in_parallel(run, 0, count, weight=3 * len(frame.parent)))) >= 0:
        refuse(world, rig, batch.rows[fault])
    return Posed(out, len(bones.joints))


def joints(nodes: Array) -> Skin:
    """For `pose` to give the matrices of these nodes themselves."""
    return Skin(nodes.astype(np.int32), np.broadcast_to(np.eye(4), (len(nodes), 4, 4)))


def nodes_named(world: World, batch: RigBatch, table: Table, slots: Array) -> Array:
    """The node that each slot's `joint` names, or -1."""
    nodes = np.full(len(slots), -1, np.int32)
    for name, among in per_value(table, "joint", slots):
        with blaming(world, batch.rows[among[0]]):
            nodes[among] = batch.rig.node(name) if name else -1
    return nodes


def _cast(world: World, batch: RigBatch, alpha: float, turned: bool) -> _Cast:
    animators, layers, turns = (column_table(world, cls) for cls in (Animator, AnimationLayer, JointTurn))
    own, layer, turner = (table.slots_of(batch.rows) for table in (animators, layers, turns))
    turn = np.empty((len(own), 4))
    if turns.count and turned:
        _turn_at(turner, turns["rotation"], turns["_last"], turns["_before"], alpha, turn)
    morph_row, morphs = np.zeros(len(own), np.int32), [np.full(len(batch.rig.morphs), math.nan)]
    for weights, among in per_value(animators, "morphs", own):
        morph_row[among] = len(morphs)
        morphs.append(morphs[0].copy())
        with blaming(world, batch.rows[among[0]]):
            for name, weight in weights:
                morphs[-1][batch.rig.morph_lanes(name)] = weight
    return _Cast(
        own,
        animators["root_motion"][own],
        layer,
        nodes_named(world, batch, layers, layer),
        layers["weight"][layer],
        nodes_named(world, batch, turns, turner * (turned and turns.count > 0)),
        turn,
        morph_row,
        np.array(morphs),
    )


@kernel
def _turn_at(
    slots: Ints, rotation: FloatRows, last: FloatRows, before: FloatRows, alpha: float, out: FloatRows
) -> None:
    for i, slot in enumerate(slots):
        now, was = quat.load(rotation, slot), quat.load(before, slot)
        smooth = alpha < 1.0 and now == quat.load(last, slot) and quat.dot(was, was) > 0.0
        quat.store(out, i, quat.slerp(was, now, alpha) if smooth else now)


@kernel
def _pose(
    first: int,
    end: int,
    cast: _Cast,
    base: Playing,
    upper: Playing,
    frame: Frame,
    keys: Keys,
    bone_nodes: Ints,
    binds: FloatRows,
    alpha: float,
    tracks: FloatRows,
    poses: FloatRows,
    maps: FloatRows,
    covered: Flags,
    out: FloatRows,
) -> int:
    """bone = bind @ node @ parent @ ... @ basis. Returns the first entity that can't play, or -1."""
    tracks, maps, binds = with_width(tracks, LANES), with_width(maps, 12), with_width(binds, 12)
    nodes, morphs, values = len(frame.parent), len(frame.morph_node), poses[_BASE]
    for i in range(first, end):
        _copy(frame.rest, values)
        for level in range(_BASE, (_LAYER if cast.layer[i] else _BASE) + 1):
            slot = cast.layer[i] if level else cast.animator[i]
            lead = settle(upper if level else base, slot, keys, tracks, False)
            if lead.span < 0.0 or not math.isfinite(lead.time):
                return i
            _mix(tracks, keys, alpha, nodes, values if level else frame.rest, poses[level], poses[_ONE])
        if cast.layer[i]:
            _cover(
                frame,
                cast.layer_node[i],
                min(max(cast.layer_weight[i], 0.0), 1.0),
                poses[_LAYER],
                values,
                covered,
            )
        _compose(frame, values, cast.in_place[i], cast.turned_node[i], quat.load(cast.turn, i), maps)
        row = out[i]
        for bone in range(len(bone_nodes)):
            m = affine.combine(affine.load(binds, bone), affine.load(maps, bone_nodes[bone]))
            for k in range(3):
                at = 12 * bone + 4 * k
                row[at], row[at + 1] = m[0][k], m[1][k]
                row[at + 2], row[at + 3] = m[2][k], m[3][k]
        for k in range(len(row) - 12 * len(bone_nodes)):
            own = cast.morphs[cast.morph_row[i], k] if k < morphs else 0.0
            row[12 * len(bone_nodes) + k] = values[NODE * nodes + k] if math.isnan(own) else own
    return -1


def _copy(source: Array, out: Array) -> None:
    for lane in range(len(out)):
        out[lane] = source[lane]


def _mix(tracks: Array, keys: Keys, alpha: float, nodes: int, default: Array, out: Array, one: Array) -> None:
    """out = the weighted mean of the tracks' poses. What a clip doesn't drive, it has from `default`."""
    total = 0.0
    for k in range(TRACKS):
        weight = tracks[k, WAS] + (tracks[k, WEIGHT] - tracks[k, WAS]) * alpha
        if not tracks[k, KEY] or not (weight > 0.0 or k == 0):
            continue
        clip, into = clip_of(keys, tracks[k, KEY]), one if total > 0.0 else out
        time = fitted(
            tracks[k, TIME] - tracks[k, STEP] * (1.0 - alpha), keys.seconds[clip], tracks[k, LOOP] != 0
        )
        _copy(default, into)
        sample(keys, keys.first[clip], keys.first[clip + 1], time, into, 0)
        if total > 0.0:
            share = weight / (total + weight)
            for node in range(nodes):
                _toward(out, one, NODE * node, share)
            for lane in range(NODE * nodes, len(out)):
                out[lane] += (one[lane] - out[lane]) * share
        total += weight


def _toward(own: Array, other: Array, start: int, share: float) -> None:
    """Move one node's ten numbers part of the way to another pose's, by the shortest arc."""
    own, other = own[start:], other[start:]
    a, b = (own[3], own[4], own[5], own[6]), (other[3], other[4], other[5], other[6])
    for k in range(3):
        own[k] += (other[k] - own[k]) * share
        own[7 + k] += (other[7 + k] - own[7 + k]) * share
    own[3], own[4], own[5], own[6] = quat.slerp(quat.normalize(a), quat.normalize(b), share)


def _cover(frame: Frame, root: int, weight: float, layer: Array, values: Array, covered: Array) -> None:
    for node in range(len(frame.parent)):
        covered[node] = root < 0 or node == root or (frame.parent[node] >= 0 and covered[frame.parent[node]])
        if covered[node]:
            _toward(values, layer, NODE * node, weight)
    for k, node in enumerate(frame.morph_node):
        lane = NODE * len(frame.parent) + k
        values[lane] += (layer[lane] - values[lane]) * weight * covered[node]
    for lane in range(len(values) - 3, len(values) if root < 0 else 0):
        values[lane] += (layer[lane] - values[lane]) * weight


def _over(scale: float) -> float:
    return 1.0 / scale if scale else 1.0


def _compose(frame: Frame, values: Array, in_place: bool, turned: int, turn: quat.Q4, maps: Array) -> None:
    top = affine.load(frame.basis, 0)
    fixed = with_width(frame.fixed, 12)
    for node in range(len(frame.parent)):
        if frame.driven[node]:
            at, v = NODE * node, values
            p = (v[at], v[at + 1], v[at + 2])
            q = (v[at + 3], v[at + 4], v[at + 5], v[at + 6])
            m = affine.compose(p, q, (v[at + 7], v[at + 8], v[at + 9]))
        else:
            m = affine.load(fixed, node)
        if frame.undone[node] >= 0:
            v = values[NODE * frame.undone[node] + 7 :]
            x, y, z = (
                vec.scale(vec.X, _over(v[0])),
                vec.scale(vec.Y, _over(v[1])),
                vec.scale(vec.Z, _over(v[2])),
            )
            m = affine.combine(m, (x, y, z, vec.ZERO))[:3] + (m[3],)
        parent = frame.parent[node]
        m = affine.combine(m, affine.load(maps, parent) if parent >= 0 else top)
        if in_place and frame.travels[node]:
            m = m[0], m[1], m[2], vec.sub(m[3], (values[-3], values[-2], values[-1]))
        if int(node) == turned:
            q = quat.normalize(turn)
            m = quat.rotate(m[0], q), quat.rotate(m[1], q), quat.rotate(m[2], q), m[3]
        affine.store(maps, node, m)
