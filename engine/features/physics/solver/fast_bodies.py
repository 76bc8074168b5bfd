"""Keeping fast bodies from passing through moving ones, and swung ones from missing what is in their way.

Rapier's continuous collision detection (CCD) sweeps a fast body only against what stands still. So where two
would cross within a step, the lighter is first brought to where they touch, as seen from the other, and
Rapier then finds the contact. CCD would also stop a body at the place where a kinematic one is going to be,
so near one it is turned off.
"""

import math
from itertools import pairwise
from typing import Annotated, NamedTuple, TypeAlias

import numpy as np

from engine import World
from engine.kernels import (
    V3,
    Array,
    ArrayType,
    IntRows,
    Ints,
    kernel,
    quat,
    row_of,
    table_of,
    vec,
)

from ..components import RigidBody
from ..records import DYNAMIC, KINEMATIC
from . import float32
from .columns import BodyMotions, PhysicsColumns
from .scene import RapierScene

_TOO_DEEP = 0.8
"""Sunk by this share of their half thicknesses, two bodies might be pushed out on the wrong side."""
_SLENDER = 3.0
"""A body whose reach is more than this many times its half thickness can be swung, as a bat is."""
_ARC_PIECE_ANGLE = 0.3
"""An arc is swept as straight pieces of this many radians."""
_MOST_ARC_PIECES = 12

_X_SPAN = np.dtype([("slot", np.int64), ("low", np.float64), ("high", np.float64)], align=True)
"""The stretch of the X axis that a body covers in a step."""
_XSpans: TypeAlias = Annotated[Array, ArrayType(_X_SPAN, 1)]


class _Impact(NamedTuple):
    """Where a body must be put, so that Rapier finds its contact with another."""

    time: float
    """As a share of the step."""
    mover: int
    obstacle: int
    offset: V3


def velocity_of(world: World, motions: BodyMotions, body: int) -> V3:
    """A body's velocity as the step begins. Body 0 is the scenery."""
    return _velocity(motions, _slot_of(world, body)) if body else vec.ZERO


def measure_platforms(world: World, columns: PhysicsColumns, scene: RapierScene, dt: float) -> None:
    """Note how fast each platform is about to go, and forget those that stand still."""
    motions = columns.motions
    _clear_kinematic_motion(motions, columns.bodies.end)
    for entity in list(scene.platforms):
        if scene.bodies.is_about_to_glide(entity):
            slot = _slot_of(world, entity)
            motions.kinematic_velocity[slot], motions.kinematic_spin[slot] = scene.platform_motion(entity, dt)
        else:
            scene.platforms.remove(entity)


@kernel
def _clear_kinematic_motion(motions: BodyMotions, end: int) -> None:
    for slot in range(end):
        vec.store(motions.kinematic_velocity, slot, vec.ZERO)
        vec.store(motions.kinematic_spin, slot, vec.ZERO)


def stop_fast_bodies(world: World, columns: PhysicsColumns, scene: RapierScene, dt: float) -> None:
    """Call it before the step."""
    table = columns.body_table
    motions = columns.motions
    row_of_slot = table.row_of[: table.end]
    if not _is_any_fast(row_of_slot, motions, dt):
        return
    slot_pairs = _pairs_at_risk(row_of_slot, motions, dt)
    if not len(slot_pairs):
        return
    entity_pairs = np.sort(columns.bodies.entities[table.row_of[slot_pairs]]).tolist()
    depth_limits = _TOO_DEEP * motions.half_thickness[slot_pairs].sum(axis=1)

    impacts = []
    for (older, younger), depth_limit in zip(entity_pairs, depth_limits.tolist(), strict=True):
        mover, obstacle = _mover_and_obstacle(world, scene, motions, older, younger)
        if scene.bodies.is_kinematic(obstacle):
            scene.bodies.suspend_ccd(mover)
        path = _relative_path(world, scene, motions, mover, obstacle, dt)
        if impact := _deep_impact(scene, mover, obstacle, path, depth_limit):
            impacts.append(impact)
    _move_to_impacts(scene, impacts)


def _slot_of(world: World, body: int) -> int:
    return int(table_of(world, RigidBody).slot_of[row_of(world, body)])


def _mover_and_obstacle(
    world: World, scene: RapierScene, motions: BodyMotions, older: int, younger: int
) -> tuple[int, int]:
    """The lighter body is the one to be moved, but one that is swung keeps its place whatever its mass."""

    def mass_of(entity: int) -> float:
        return scene.bodies.mass(entity) if scene.bodies.is_dynamic(entity) else math.inf

    light, heavy = sorted((younger, older), key=mass_of)
    is_light_swung = _tip_speed(motions, _slot_of(world, light)) > _tip_speed(motions, _slot_of(world, heavy))
    if is_light_swung and scene.bodies.is_dynamic(heavy):
        return heavy, light
    return light, heavy


def _relative_path(
    world: World, scene: RapierScene, motions: BodyMotions, mover: int, obstacle: int, dt: float
) -> list[V3]:
    """The mover's way through this step as the obstacle sees it: offsets from its start, joined by lines."""
    velocity = vec.sub(velocity_of(world, motions, mover), velocity_of(world, motions, obstacle))
    step = vec.scale(velocity, dt)
    if not _tip_speed(motions, _slot_of(world, obstacle)):
        return [vec.ZERO, step]
    bodies = scene.bodies
    if bodies.is_dynamic(obstacle):
        spin = bodies.spin(obstacle)
        pivot = bodies.center_of_mass(obstacle)
    else:
        _, spin = scene.platform_motion(obstacle, dt)
        pivot = bodies.position(obstacle)
    arm = vec.sub(bodies.position(mover), pivot)
    angle = vec.length(spin) * dt
    piece_count = min(math.ceil(angle / _ARC_PIECE_ANGLE), _MOST_ARC_PIECES)
    path = [vec.ZERO]
    for piece in range(1, piece_count + 1):
        time = piece / piece_count
        turn_back = quat.axis_angle(vec.normalize(spin), -angle * time)
        moved_arm = vec.add(arm, vec.scale(step, time))
        path.append(vec.sub(quat.rotate(moved_arm, turn_back), arm))
    return path


def _deep_impact(
    scene: RapierScene, mover: int, obstacle: int, path: list[V3], depth_limit: float
) -> _Impact | None:
    """Where the mover first touches the obstacle, if the rest of its path would take it in too deep."""
    lengths = [vec.distance(start, end) for start, end in pairwise(path)]
    if not math.fsum(lengths) > depth_limit:
        return None
    for piece, (start, end) in enumerate(pairwise(path)):
        step = vec.sub(end, start)
        share = _first_touch(scene, mover, obstacle, start, step)
        if share is None:
            continue
        scene.bodies.wake(mover)  # Otherwise Rapier would find their contact a step too late.
        depth = math.fsum(lengths[piece:]) - share * lengths[piece]
        time = (piece + share) / len(lengths)
        if time and depth > depth_limit:
            return _Impact(time, mover, obstacle, vec.add(start, vec.scale(step, share)))
        return None
    return None


def _first_touch(scene: RapierScene, mover: int, obstacle: int, start: V3, step: V3) -> float | None:
    """The share of `step` after which the mover touches the obstacle, unless scenery is in its way."""
    colliders = scene.colliders

    def is_in_the_way(collider: int) -> bool:
        return colliders.is_scenery(collider) or colliders.owner(collider) == obstacle

    touches = []
    for part in scene.bodies.colliders(mover):
        if colliders.is_sensor(part):
            continue
        only = scene.queries.filter(met_by=part, accepts=is_in_the_way)
        if hit := scene.queries.cast_collider(part, start, step, only):
            touches.append((hit.distance, colliders.owner(hit.collider) == obstacle))
    share, is_obstacle = min(touches, default=(0.0, False))
    return share if is_obstacle else None


def _move_to_impacts(scene: RapierScene, impacts: list[_Impact]) -> None:
    """The earliest goes first. Once a body has been moved, its later impacts are no longer true."""
    moved = set()
    for impact in sorted(impacts):
        if impact.mover not in moved and impact.obstacle not in moved:
            position = float32.add(scene.bodies.position(impact.mover), impact.offset)
            scene.bodies.nudge_to(impact.mover, position)
            scene.bodies.wake(impact.mover)
            moved.add(impact.mover)


# Finding the pairs, by sorting and sweeping along X


def _pairs_at_risk(row_of_slot: Array, motions: BodyMotions, dt: float) -> Array:
    """The pairs of slots whose bounding balls meet at speed in this step."""
    spans = np.empty(len(row_of_slot), _X_SPAN)
    count = _find_spans(row_of_slot, motions, dt, spans)
    spans = spans.take(spans["low"][:count].argsort(kind="stable"))
    pairs = np.empty((4 * count, 2), np.int32)
    pair_count = _find_pairs(spans, motions, dt, pairs)
    if pair_count > len(pairs):
        pairs = np.empty((pair_count, 2), np.int32)
        _find_pairs(spans, motions, dt, pairs)
    return pairs[:pair_count]


@kernel
def _velocity(motions: BodyMotions, slot: int) -> V3:
    state = motions.states[slot]
    if state.kind == DYNAMIC:
        return vec.of(state.velocity)
    return vec.load(motions.kinematic_velocity, slot)


@kernel
def _tip_speed(motions: BodyMotions, slot: int) -> float:
    """How fast a body's turning sweeps its tips along. That of a ball or a cube sweeps nothing new."""
    reach: float = motions.reach[slot]
    if not reach > _SLENDER * motions.half_thickness[slot]:
        return 0.0
    state = motions.states[slot]
    if state.kind == DYNAMIC:
        return vec.length(vec.of(state.angular_velocity)) * reach
    return vec.length(vec.load(motions.kinematic_spin, slot)) * reach


@kernel
def _is_any_fast(row_of_slot: Ints, motions: BodyMotions, dt: float) -> bool:
    """Whether there are two movable bodies, and one goes far in this step beside the thinnest of them."""
    count = 0
    longest_step_squared = 0.0
    thinnest = np.inf
    for slot in range(len(row_of_slot)):
        if row_of_slot[slot] and _is_movable(motions, slot):
            step = vec.scale(_velocity(motions, slot), dt)
            swing = _tip_speed(motions, slot) * dt
            count += 1
            longest_step_squared = max(longest_step_squared, vec.dot(step, step), swing * swing)
            thinnest = min(thinnest, motions.half_thickness[slot])
    return count > 1 and longest_step_squared > (_TOO_DEEP * thinnest) ** 2


def _is_movable(motions: BodyMotions, slot: int) -> bool:
    """Whether it is solid, and is dynamic or about to glide."""
    kind = motions.states[slot].kind
    if not motions.reach[slot] or kind not in (DYNAMIC, KINEMATIC):
        return False
    return kind == DYNAMIC or _velocity(motions, slot) != vec.ZERO or _tip_speed(motions, slot) > 0


@kernel
def _find_spans(row_of_slot: Ints, motions: BodyMotions, dt: float, spans: _XSpans) -> int:
    """List the span of each movable body, and return how many there are."""
    count = 0
    for slot in range(len(row_of_slot)):
        if row_of_slot[slot] and _is_movable(motions, slot):
            x = motions.states[slot].position[0]
            step = _velocity(motions, slot)[0] * dt
            span = spans[count]
            span.slot = slot
            span.low = x + min(step, 0) - motions.reach[slot]
            span.high = x + max(step, 0) + motions.reach[slot]
            count += 1
    return count


@kernel
def _find_pairs(spans: _XSpans, motions: BodyMotions, dt: float, pairs: IntRows) -> int:
    """`spans` are sorted by `low`. The count that it returns includes the pairs that didn't fit."""
    count = 0
    for i in range(len(spans)):
        for j in range(i + 1, len(spans)):
            if spans[j].low > spans[i].high:
                break
            if _is_at_risk(motions, spans[i].slot, spans[j].slot, dt):
                if count < len(pairs):
                    pairs[count, 0] = spans[i].slot
                    pairs[count, 1] = spans[j].slot
                count += 1
    return count


def _is_at_risk(motions: BodyMotions, first: int, second: int, dt: float) -> bool:
    """Whether the bounding balls of the bodies in two slots meet in this step, at speed."""
    is_first_dynamic = motions.states[first].kind == DYNAMIC
    is_second_dynamic = motions.states[second].kind == DYNAMIC
    if not (is_first_dynamic or is_second_dynamic):
        return False
    first_velocity = _velocity(motions, first)
    second_velocity = _velocity(motions, second)
    step = vec.scale(vec.sub(first_velocity, second_velocity), dt)
    swing = max(_tip_speed(motions, first), _tip_speed(motions, second)) * dt
    depth_limit = _TOO_DEEP * (motions.half_thickness[first] + motions.half_thickness[second])
    is_fast = vec.dot(step, step) > depth_limit * depth_limit or swing > depth_limit
    if is_first_dynamic != is_second_dynamic:
        # A body that rides a fast platform is slow beside it, but must still have its CCD turned off.
        rider = first if is_first_dynamic else second
        shared_speed = min(vec.length(first_velocity), vec.length(second_velocity))
        is_fast |= shared_speed * dt > _TOO_DEEP * motions.half_thickness[rider]
    if not is_fast:
        return False
    gap = vec.sub(vec.of(motions.states[second].position), vec.of(motions.states[first].position))
    nearest_time = vec.dot(gap, step) / max(vec.dot(step, step), 1e-30)
    least_gap = vec.sub(gap, vec.scale(step, min(max(nearest_time, 0.0), 1.0)))
    return bool(vec.length(least_gap) < motions.reach[first] + motions.reach[second])
