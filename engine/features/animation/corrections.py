"""Gathering what corrects entities' poses after their clips, as a kernel's arguments."""

import math

import numpy as np

from engine import Transform, World
from engine.kernels import Array, cached_columns, entities_by_row, members, table_of
from engine.plugin import have_component, require

from .batches import RigBatch
from .corrected_kernel import Corrections
from .errors import errors_naming
from .ik import FeetOnGround, Reach, ReachColumns, feet_columns
from .ik_kernel import FeetInputs, ReachInputs
from .limbs import LIMB, Limbs, first_legs
from .override_kernel import OverrideInputs
from .overrides import PLACE_WIDTH, PoseOverride
from .reach_limbs import active_reaches, character_rows, limbs_of
from .rig import AnimationRig

_NO_INDICES = np.zeros(0, np.int32)
_NO_LIMBS = Limbs(np.zeros(0, LIMB), _NO_INDICES)
_NO_PLACES = np.zeros((0, PLACE_WIDTH))
_NO_OVERRIDES = OverrideInputs(_NO_INDICES, np.zeros(0), _NO_INDICES, _NO_PLACES, _NO_PLACES)


def has_corrections(world: World) -> bool:
    """Whether any entity's pose is corrected."""
    has_feet, has_reaches, has_overrides = cached_columns(world, _kinds_in_use)
    return has_feet or has_overrides or (has_reaches and active_reaches(world).size > 0)


def _kinds_in_use(world: World) -> tuple[bool, bool, bool]:
    return world.count(FeetOnGround) > 0, world.count(Reach) > 0, world.count(PoseOverride) > 0


def are_corrected(world: World, rows: Array) -> Array:
    """Whether anything corrects each row's pose."""
    is_corrected: Array = table_of(world, FeetOnGround).slot_of.take(rows) != 0
    if table_of(world, Reach).count:
        has_reach = np.zeros(table_of(world, Transform).end, bool)
        has_reach[character_rows(world, active_reaches(world))] = True
        is_corrected |= has_reach.take(rows)
    if world.count(PoseOverride):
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
        footings = feet.cached(feet_columns).footings[feet.slot_of.take(rows)]
        # The body may sink by one foot's rise, and a leg with no knee may slide up by two.
        reach += 3 * max(np.abs(footings["rise"]).max(), np.abs(footings["rise_before"]).max())
    farthest = 0.0
    for entity in entities_by_row(world)[rows[_have_overrides(world, rows)]].tolist():
        override = world.get(entity, PoseOverride)
        origins = np.vstack([override._places, override._places_before])[:, :3]
        # What hangs on a joint may have been at the other side of the model.
        farthest = max(farthest, np.linalg.norm(origins, axis=1).max(initial=0) + reach)
    return float(reach + farthest)


def _feet_inputs(world: World, rig: AnimationRig) -> FeetInputs:
    table = table_of(world, FeetOnGround)
    columns = table.cached(feet_columns)
    if not table.count:
        return FeetInputs(_NO_INDICES, columns, _NO_INDICES, _NO_LIMBS)
    values = tuple(table.pools["feet"].values)
    return FeetInputs(table.slot_of, columns, first_legs(values), rig.leg_limbs(values))


def _reach_inputs(world: World, rows: Array, rig: AnimationRig) -> ReachInputs:
    table, _, reach_rows, slots = members(world, Reach)
    columns = table.columns_as(ReachColumns)
    if not table.count:
        return ReachInputs(_NO_INDICES, _NO_INDICES, _NO_INDICES, _NO_INDICES, columns, _NO_LIMBS)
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
