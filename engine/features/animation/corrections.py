"""Gathering what corrects entities' poses after their clips, as a kernel's arguments."""

import math
from typing import NamedTuple

import numpy as np

from engine import Transform, World
from engine.kernels import Array, Ints, cached_columns, entities_by_row, kernel, table_of
from engine.plugin import have_component, require

from .batches import RigBatch
from .corrected_kernel import Corrections
from .errors import errors_naming
from .ik import FeetOnGround, FootingRows, Reach, ReachColumns, feet_columns
from .ik_kernel import FeetInputs, ReachInputs
from .layout import MAX_FEET
from .limbs import LIMB, Limbs, first_legs
from .override_kernel import OverrideInputs
from .overrides import PLACE_WIDTH, PoseOverride
from .reach_limbs import active_reaches, character_rows, limbs_of
from .rig import AnimationRig

_NO_INDICES = np.zeros(0, np.int32)
_NO_LIMBS = Limbs(np.zeros(0, LIMB), _NO_INDICES)
_NO_PLACES = np.zeros((0, PLACE_WIDTH))
_NO_OVERRIDES = OverrideInputs(_NO_INDICES, np.zeros(0), _NO_INDICES, _NO_PLACES, _NO_PLACES)


class _KindsInUse(NamedTuple):
    feet: bool
    reaches: bool
    overrides: bool


def _kinds_in_use(world: World) -> _KindsInUse:
    return _KindsInUse(world.count(FeetOnGround) > 0, world.count(Reach) > 0, world.count(PoseOverride) > 0)


def has_corrections(world: World) -> bool:
    """Whether any entity's pose is corrected."""
    in_use = cached_columns(world, _kinds_in_use)
    return in_use.feet or in_use.overrides or (in_use.reaches and active_reaches(world).size > 0)


def are_corrected(world: World, rows: Array) -> Array:
    """Whether anything corrects each row's pose."""
    is_corrected: Array = table_of(world, FeetOnGround).slot_of.take(rows) != 0
    in_use = cached_columns(world, _kinds_in_use)
    if in_use.reaches and (reach_rows := active_reaches(world)).size:
        has_reach = np.zeros(table_of(world, Transform).end, bool)
        has_reach[character_rows(world, reach_rows)] = True
        is_corrected |= has_reach.take(rows)
    if in_use.overrides:
        is_corrected |= _have_overrides(world, rows)
    return is_corrected


def corrections_of(world: World, rows: Array, batch: RigBatch, alpha: float) -> Corrections:
    rig = batch.rig
    rows = rows[batch.indices]
    overrides = _override_inputs(world, rows, batch, alpha) if world.count(PoseOverride) else _NO_OVERRIDES
    return Corrections(_feet_inputs(world, rig), _reach_inputs(world, rows, rig), overrides, rig.subtrees)


def corrected_reach(world: World, rows: Array, reach: float) -> float:
    """How far from the model's origin these rows can get, if their clips keep them within `reach`."""
    feet = table_of(world, FeetOnGround)
    if feet.count:
        # The body may sink by one foot's rise, and a leg with no knee may slide up by two.
        reach += 3 * _greatest_rise(rows, feet.slot_of, feet.cached(feet_columns).footings)
    if not cached_columns(world, _kinds_in_use).overrides:
        return reach
    farthest = 0.0
    for entity in entities_by_row(world)[rows[_have_overrides(world, rows)]].tolist():
        override = world.get(entity, PoseOverride)
        origins = np.vstack([override._places, override._places_before])[:, :3]
        # What hangs on a joint may have been at the other side of the model.
        farthest = max(farthest, np.linalg.norm(origins, axis=1).max(initial=0) + reach)
    return float(reach + farthest)


@kernel
def _greatest_rise(rows: Ints, slot_of: Ints, footings: FootingRows) -> float:
    greatest = 0.0
    for row in rows:
        for foot in range(MAX_FEET):
            footing = footings[slot_of[row], foot]
            greatest = max(greatest, abs(footing.rise), abs(footing.rise_before))
    return greatest


def _feet_inputs(world: World, rig: AnimationRig) -> FeetInputs:
    table = table_of(world, FeetOnGround)
    columns = table.cached(feet_columns)
    if not table.count:
        return FeetInputs(_NO_INDICES, columns, _NO_INDICES, _NO_LIMBS)
    values = tuple(table.pools["feet"].values)
    return FeetInputs(table.slot_of, columns, first_legs(values), rig.leg_limbs(values))


def _reach_inputs(world: World, rows: Array, rig: AnimationRig) -> ReachInputs:
    table = table_of(world, Reach)
    columns = table.columns_as(ReachColumns)
    reach_rows = active_reaches(world) if table.count else _NO_INDICES
    if not reach_rows.size:
        return ReachInputs(_NO_INDICES, _NO_INDICES, _NO_INDICES, _NO_INDICES, columns, _NO_LIMBS)
    slots = table.slots(reach_rows)
    characters = character_rows(world, reach_rows)
    is_wanted = np.zeros(table_of(world, Transform).end, bool)
    is_wanted[rows] = True
    chosen = is_wanted.take(characters).nonzero()[0]
    chosen = chosen[characters[chosen].argsort(kind="stable")]  # Each entity's stay in id order.
    first = characters[chosen].searchsorted(rows, "left").astype(np.int32)
    end = characters[chosen].searchsorted(rows, "right").astype(np.int32)
    limbs, limb_indices = limbs_of(world, rig, slots[chosen])
    return ReachInputs(first, end, slots[chosen], limb_indices, columns, limbs)


def _have_overrides(world: World, rows: Array) -> Array:
    return have_component(world, entities_by_row(world)[rows], PoseOverride)


def _override_inputs(world: World, rows: Array, batch: RigBatch, alpha: float) -> OverrideInputs:
    positions = _have_overrides(world, rows).nonzero()[0]
    if not positions.size:
        return _NO_OVERRIDES
    counts = np.zeros(rows.size + 1, np.int32)
    weights = np.zeros(rows.size)
    nodes = [_NO_INDICES]
    places = [_NO_PLACES]
    places_before = [_NO_PLACES]
    for position, entity in zip(
        positions.tolist(), entities_by_row(world)[rows[positions]].tolist(), strict=True
    ):
        override = world.get(entity, PoseOverride)
        joints = batch.rig.joint_nodes(tuple(override.joints))
        lacks_a_joint = (joints < 0).any()
        if lacks_a_joint and override.lenient:
            continue
        if lacks_a_joint or math.isnan(override.weight):
            with errors_naming(world, rows[position]):
                require(not math.isnan(override.weight), "PoseOverride.weight is from 0 to 1, not nan")
                for name in override.joints:
                    batch.rig.require_node(name)
            continue
        if len(override._places) != len(joints):
            continue
        is_new = len(override._places_before) != len(joints)
        weight_before = override.weight if is_new else override._weight_before
        counts[position + 1] = len(joints)
        weights[position] = weight_before * (1.0 - alpha) + override.weight * alpha
        nodes.append(joints)
        places.append(override._places)
        places_before.append(override._places if is_new else override._places_before)
    return OverrideInputs(
        counts.cumsum(dtype=np.int32),
        weights.clip(0.0, 1.0),
        np.concatenate(nodes),
        np.concatenate(places),
        np.concatenate(places_before),
    )
