"""Gathering what corrects entities' poses after their clips, as a kernel's arguments."""

import math

import numpy as np

from engine import World
from engine.kernels import Array, entities_by_row
from engine.plugin import have_component, require

from .batches import RigBatch
from .corrected_kernel import Corrections
from .errors import errors_naming
from .override_kernel import OverrideInputs
from .overrides import PLACE_WIDTH, PoseOverride

_NO_INDICES = np.zeros(0, np.int32)
_NO_PLACES = np.zeros((0, PLACE_WIDTH))
_NO_OVERRIDES = OverrideInputs(_NO_INDICES, np.zeros(0), _NO_INDICES, _NO_PLACES, _NO_PLACES)


def has_corrections(world: World) -> bool:
    """Whether any entity's pose is corrected."""
    return bool(world.count(PoseOverride))


def are_corrected(world: World, rows: Array) -> Array:
    """Whether anything corrects each row's pose."""
    return _have_overrides(world, rows)


def corrections_of(world: World, rows: Array, batch: RigBatch, alpha: float) -> Corrections:
    return Corrections(_override_inputs(world, rows[batch.indices], batch, alpha))


def corrected_reach(world: World, rows: Array, reach: float) -> float:
    """How far from the model's origin these rows can get, if their clips keep them within `reach`."""
    farthest = 0.0
    for entity in entities_by_row(world)[rows[_have_overrides(world, rows)]].tolist():
        override = world.get(entity, PoseOverride)
        origins = np.vstack([override._places, override._places_before])[:, :3]
        # What hangs on a joint may have been at the other side of the model.
        farthest = max(farthest, np.linalg.norm(origins, axis=1).max(initial=0) + reach)
    return float(reach + farthest)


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
        if (joints < 0).any() or math.isnan(override.weight):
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
