"""The columns that the posing kernels read, gathered once for as long as no array or pool changes.

They are views, so an edit to a component shows in them at once.
"""

from operator import attrgetter
from typing import TypeAlias
from weakref import WeakKeyDictionary

import numpy as np

from engine import World
from engine.kernels import Array, cached_columns, table_of

from .animator import AnimationLayer, Animator
from .batches import RigBatch
from .columns import playback_columns
from .pose_kernel import AnimatorInputs, LayerInputs, PoseInputs, TurnInputs
from .rig import AnimationRig
from .turning import JointTurn, TurnColumns

_NO_INDICES = np.zeros(0, np.int32)
_NO_WEIGHTS = np.zeros(0)
_VERSION = attrgetter("version")
_RigInputs: TypeAlias = tuple[AnimatorInputs, LayerInputs, TurnInputs]


def pose_inputs(world: World, rows: Array, batch: RigBatch, alpha: float, *, with_turns: bool) -> PoseInputs:
    """Without `with_turns`, no JointTurn counts."""
    animators, layers, turns = cached_columns(world, _PoseTables).inputs_for(batch.rig)
    if not with_turns:
        turns = TurnInputs(_NO_INDICES, turns.columns, _NO_INDICES)
    return PoseInputs(rows, batch.indices, alpha, animators, layers, turns)


class _PoseTables:
    """For `cached_columns`."""

    def __init__(self, world: World) -> None:
        self._animators = table_of(world, Animator)
        self._layers = table_of(world, AnimationLayer)
        self._turns = table_of(world, JointTurn)
        self._pools = [
            *self._animators.pools.values(),
            *self._layers.pools.values(),
            *self._turns.pools.values(),
        ]
        self._pool_versions: list[int] = []
        self._by_rig: WeakKeyDictionary[AnimationRig, _RigInputs] = WeakKeyDictionary()

    def inputs_for(self, rig: AnimationRig) -> _RigInputs:
        versions = [*map(_VERSION, self._pools)]
        if versions != self._pool_versions:
            self._pool_versions = versions
            self._by_rig.clear()
        inputs = self._by_rig.get(rig)
        if inputs is None:
            animators = self._animator_inputs(rig)
            inputs = animators, self._layer_inputs(rig, animators), self._turn_inputs(rig)
            self._by_rig[rig] = inputs
        return inputs

    def _animator_inputs(self, rig: AnimationRig) -> AnimatorInputs:
        table = self._animators
        overrides = rig.morph_overrides(tuple(table.pools["morphs"].values))
        return AnimatorInputs(
            table.slot_of, playback_columns(table), table["root_motion"], table["morphs"], overrides
        )

    def _layer_inputs(self, rig: AnimationRig, animators: AnimatorInputs) -> LayerInputs:
        table = self._layers
        if not table.count:  # Nothing is read then, so any columns will do.
            return LayerInputs(_NO_INDICES, animators.playback, _NO_WEIGHTS, _NO_INDICES, _NO_INDICES)
        nodes = rig.joint_nodes(tuple(table.pools["joint"].values))
        return LayerInputs(table.slot_of, playback_columns(table), table["weight"], table["joint"], nodes)

    def _turn_inputs(self, rig: AnimationRig) -> TurnInputs:
        table = self._turns
        columns = table.columns_as(TurnColumns)
        if not table.count:
            return TurnInputs(_NO_INDICES, columns, _NO_INDICES)
        return TurnInputs(table.slot_of, columns, rig.joint_nodes(tuple(table.pools["joint"].values)))
