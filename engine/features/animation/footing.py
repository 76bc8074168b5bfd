"""Working out, in each tick, how far each foot of a FeetOnGround rises and tilts."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from engine import EngineError, World, maths
from engine.kernels import (
    V3,
    Affine,
    Array,
    FloatRows,
    Ints,
    Poses,
    affine,
    kernel,
    members,
    poses_by_row,
    table_of,
    vec,
    world_affine,
)

from .batches import RigBatch, rig_batches
from .errors import named_error
from .ground import FootRays, GroundHits, find_ground
from .ik import FeetColumns, FeetOnGround, feet_columns
from .ik_kernel import FEET_TO_PITCH, share_of
from .layout import AFFINE_WIDTH, KernelRecord
from .limbs import LimbRecords, first_legs
from .posing import WantedJoints, pose_joints
from .rig import AnimationRig

_HOVER = 0.3
"""With no Character to ask, one whose ground is all this share of its hips' height below is in the air."""
_STEEPEST = 0.7
"""The sine of the most that a foot tilts."""
_LEVEL = 0.999
"""Ground whose normal has this cosine with the model's up may be a stair's tread."""
_LONGEST_STRIDE = 2.0
"""A foot that goes more than so many of its hip's heights in a tick has been teleported."""
_SETTLED = 1e-9
"""What is left to ease is dropped once it is smaller than this."""


class _Standers(NamedTuple):
    """Some entities that share a rig, and their feet, one entity's after another's."""

    rows: Ints
    slots: Ints
    leg_indices: Ints
    """By foot, an index into `legs`."""
    legs: LimbRecords
    matrices: FloatRows
    """By foot, from its joint to the model's space, as the clips leave it."""


def place_feet(world: World, dt: float) -> None:
    table, _, rows, slots = members(world, FeetOnGround)
    columns = table.cached(feet_columns)
    counts = np.diff(first_legs(tuple(table.pools["feet"].values))).take(columns.feet.take(slots))
    if not counts.all():
        rows = rows[counts > 0]
        slots = slots[counts > 0]
        counts = counts[counts > 0]
    for rig, indices in rig_batches(world, rows):
        _place_batch(world, rig, rows[indices], slots[indices], counts[indices], dt)


def _place_batch(
    world: World, rig: AnimationRig, rows: Array, slots: Array, counts: Array, dt: float
) -> None:
    table = table_of(world, FeetOnGround)
    columns = table.cached(feet_columns)
    values = tuple(table.pools["feet"].values)
    first = np.zeros(rows.size + 1, np.int32)
    counts.cumsum(out=first[1:])
    foot_count = first.item(-1)
    every_foot = np.arange(foot_count, dtype=np.int32)
    leg_indices = every_foot + (first_legs(values).take(columns.feet.take(slots)) - first[:-1]).repeat(counts)

    foot_rows = rows.repeat(counts)
    wanted = WantedJoints(foot_rows, leg_indices, _all_names(values), foot_rows)
    matrices = np.empty((foot_count, AFFINE_WIDTH))
    pose_joints(world, wanted, RigBatch(rig, every_foot), 1.0, matrices, with_corrections=False)

    standers = _Standers(rows, slots, leg_indices, rig.leg_limbs(values).records, matrices)
    rays = FootRays(first, np.empty((foot_count, 3)), np.empty((foot_count, 3)), np.empty(foot_count))
    wrong = _aim_rays(standers, columns, poses_by_row(world), rays)
    if wrong >= 0:
        error = EngineError("FeetOnGround needs a finite weight, and a max_step and a half_life of 0 or more")
        raise named_error(world, rows[wrong], error)
    hits = find_ground(world, rows, rays)
    if counts.min() < FEET_TO_PITCH:
        toe_rays = FootRays(first, rays.origins.copy(), rays.directions, np.zeros(foot_count))
        if _aim_toe_rays(standers, poses_by_row(world), rays, hits, toe_rays):
            _step_up_to_toes(toe_rays, find_ground(world, rows, toe_rays), hits)
    _follow_ground(standers, columns, poses_by_row(world), rays, hits, dt)


@lru_cache(4)
def _all_names(values: tuple[tuple[str, ...], ...]) -> tuple[str, ...]:
    return tuple(name for names in values for name in names)


@kernel
def _aim_rays(standers: _Standers, columns: FeetColumns, poses: Poses, rays: FootRays) -> int:
    """Each goes down the model's own Y. Returns the index of an entity whose fields make no sense, or -1."""
    for i, slot in enumerate(standers.slots):
        max_step = columns.max_step[slot]
        if not (
            math.isfinite(columns.weight[slot] + max_step) and max_step >= 0 and columns.half_life[slot] >= 0
        ):
            return i
        to_world = world_affine(poses, standers.rows[i])
        down = vec.scale(vec.normalize(to_world[1]), -1.0)
        scale = vec.length(to_world[1])
        is_long = rays.first[i + 1] - rays.first[i] >= FEET_TO_PITCH  # Leaning takes its ends farther.
        for foot in range(rays.first[i], rays.first[i + 1]):
            leg = standers.legs[standers.leg_indices[foot]]
            sole = leg.sole[0], leg.sole[1], leg.sole[2]
            x, _, z = affine.transform_point(affine.load(standers.matrices, foot), sole)
            step = max_step * (leg.height + abs(leg.ahead) if is_long else leg.height)
            vec.store(rays.origins, foot, affine.transform_point(to_world, (x, step, z)))
            vec.store(rays.directions, foot, down)
            rays.lengths[foot] = 2.0 * step * scale
    return -1


@kernel
def _aim_toe_rays(
    standers: _Standers, poses: Poses, rays: FootRays, hits: GroundHits, toe_rays: FootRays
) -> bool:
    """Give a length to those of the feet that may be on stairs. Returns whether there is any.

    Paws are too short to need one.
    """
    is_any = False
    for i, row in enumerate(standers.rows):
        if rays.first[i + 1] - rays.first[i] >= FEET_TO_PITCH:
            continue
        to_world = world_affine(poses, row)
        for foot in range(rays.first[i], rays.first[i + 1]):
            if _is_tread(rays, hits, foot):
                leg = standers.legs[standers.leg_indices[foot]]
                toe = leg.toe[0], leg.toe[1], leg.toe[2]
                x, _, z = affine.transform_point(affine.load(standers.matrices, foot), toe)
                step = 0.5 * rays.lengths[foot] / vec.length(to_world[1])
                vec.store(toe_rays.origins, foot, affine.transform_point(to_world, (x, step, z)))
                toe_rays.lengths[foot] = rays.lengths[foot]
                is_any = True
    return is_any


@kernel
def _step_up_to_toes(toe_rays: FootRays, toe_hits: GroundHits, hits: GroundHits) -> None:
    """A foot whose toe is over a higher tread stands on that one, and so stays out of the riser."""
    for foot in range(len(toe_rays.lengths)):
        if toe_rays.lengths[foot] and _is_tread(toe_rays, toe_hits, foot):
            hits.distances[foot] = min(hits.distances[foot], toe_hits.distances[foot])


def _is_tread(rays: FootRays, hits: GroundHits, foot: int) -> bool:
    if not 0.0 < hits.distances[foot] < math.inf:
        return False
    return vec.dot(vec.load(hits.normals, foot), vec.load(rays.directions, foot)) < -_LEVEL


@kernel
def _follow_ground(
    standers: _Standers, columns: FeetColumns, poses: Poses, rays: FootRays, hits: GroundHits, dt: float
) -> None:
    last_half_life = 0.0
    decay = 0.0
    for i, slot in enumerate(standers.slots):
        to_world = world_affine(poses, standers.rows[i])
        scale = vec.length(to_world[1])
        first = rays.first[i]
        count = rays.first[i + 1] - first
        is_standing = not hits.is_airborne[i] and (
            hits.is_character[i] or _is_held_up(standers, rays, hits, i, scale)
        )
        is_new = columns.placed_count[slot] != count
        half_life = columns.half_life[slot]
        if half_life != last_half_life:  # A crowd usually shares one.
            last_half_life = half_life
            decay = maths.pow(0.5, dt / half_life) if half_life > 0.0 else 0.0
        for k in range(count):
            foot = first + k
            point = vec.ZERO
            normal = vec.ZERO
            ground = 0.0
            if is_standing and 0.0 < hits.distances[foot] < math.inf:
                along = vec.scale(vec.load(rays.directions, foot), hits.distances[foot])
                point = vec.add(vec.load(rays.origins, foot), along)
                normal = vec.load(hits.normals, foot)
                ground = (0.5 * rays.lengths[foot] - hits.distances[foot]) / scale
            footing = columns.footings[slot, k]
            longest_stride = _LONGEST_STRIDE * standers.legs[standers.leg_indices[foot]].height * scale
            starts_afresh = is_new or _stride(footing, point, normal) > longest_stride
            _keep_as_before(footing)
            _ease(footing, ground, point, normal, to_world, 0.0 if starts_afresh else decay)
            if starts_afresh:
                _keep_as_before(footing)
        weight = share_of(columns.weight[slot])
        columns.weight_before[slot] = weight if is_new else columns.weight_seen[slot]
        columns.weight_seen[slot] = weight
        columns.placed_count[slot] = count


def _is_held_up(standers: _Standers, rays: FootRays, hits: GroundHits, i: int, scale: float) -> bool:
    for foot in range(rays.first[i], rays.first[i + 1]):
        hover = _HOVER * standers.legs[standers.leg_indices[foot]].height * scale
        if 0.0 < hits.distances[foot] <= 0.5 * rays.lengths[foot] + hover:
            return True
    return False


def _stride(footing: KernelRecord, point: V3, normal: V3) -> float:
    """How far a foot's ground is from that of the last tick, or 0 if it had none in either."""
    last_normal = footing.normal[0], footing.normal[1], footing.normal[2]
    if normal == vec.ZERO or last_normal == vec.ZERO:
        return 0.0
    return vec.distance(point, (footing.point[0], footing.point[1], footing.point[2]))


def _keep_as_before(footing: KernelRecord) -> None:
    footing.rise_before = footing.rise
    footing.normal_x_before = footing.normal_x
    footing.normal_z_before = footing.normal_z


def _ease(footing: KernelRecord, ground: float, point: V3, normal: V3, to_world: Affine, kept: float) -> None:
    """Follow a slope or a lift at once, and ease over any sudden change. `kept` is the share left to ease."""
    lag = (footing.rise - footing.ground - _jump(footing, ground, point, normal, to_world[1])) * kept
    footing.rise = ground + _without_remnant(lag)
    footing.ground = ground
    footing.point = point
    footing.normal = normal

    x = vec.dot(to_world[0], normal)
    y = vec.dot(to_world[1], normal)
    z = vec.dot(to_world[2], normal)
    # This gives the normal in the model's space a length of 1, or less if it is too steep.
    level = x * x + z * z
    limit = 1.0 / math.sqrt(max(level + y * y, level / (_STEEPEST * _STEEPEST))) if level else 0.0
    footing.normal_x = x * limit + _without_remnant((footing.normal_x - x * limit) * kept)
    footing.normal_z = z * limit + _without_remnant((footing.normal_z - z * limit) * kept)


def _jump(footing: KernelRecord, ground: float, point: V3, normal: V3, up: V3) -> float:
    """How much of the change in a foot's ground is sudden, in the model's space.

    Ground that lies in the same plane as before is no surprise, and nor is ground that moves with the model.
    """
    relative: float = ground - footing.ground
    last_normal = footing.normal[0], footing.normal[1], footing.normal[2]
    facing = vec.dot(last_normal, up)
    if normal == vec.ZERO or not facing > 0.0:
        return relative
    last_point = footing.point[0], footing.point[1], footing.point[2]
    off_plane = vec.dot(vec.sub(point, last_point), last_normal) / facing
    return off_plane if abs(off_plane) < abs(relative) else relative


def _without_remnant(lag: float) -> float:
    return lag if abs(lag) > _SETTLED else 0.0
