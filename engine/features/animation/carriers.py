"""Posing the joints that carry Sockets.

That is done several times between one frame and the next, so what to pose is kept, and only checked.
"""

from operator import attrgetter
from typing import NamedTuple

import numpy as np

from engine import EngineError, Mesh, World
from engine.kernels import (
    Array,
    FloatRows,
    Floats,
    IntRows,
    Ints,
    cached_columns,
    kernel,
    members,
    parents_by_row,
    table_of,
)

from .animator import Animator
from .batches import RigBatch, are_current, rig_batches
from .errors import named_error
from .layout import AFFINE_WIDTH
from .posing import WantedJoints, pose_joints
from .sockets import CarriedSockets, Socket

_AXES_WIDTH = 9
"""A matrix has so many numbers before those of its origin."""
_CHOICE_COUNT = 4
"""A Socket's joint is chosen by its parent, its name, the parent's model, and the parent's files of clips."""
_VERSION = attrgetter("version")


class _ChoiceColumns(NamedTuple):
    """Every Socket, and the columns that choose their joints."""

    rows: Ints
    slots: Ints
    parents: Ints
    joints: Ints
    mesh_slot_of: Ints
    models: Ints
    animator_slot_of: Ints
    clip_files: Ints


class _PosingPlan(NamedTuple):
    carried: CarriedSockets
    wanted: WantedJoints
    batches: list[RigBatch]


def carried_sockets(world: World, alpha: float) -> CarriedSockets:
    """The joints as they are `alpha` of the way through the last tick. The next call overwrites them."""
    carried, wanted, batches = cached_columns(world, _Carriers).current_plan(world)
    for batch in batches:
        joints = pose_joints(world, wanted, batch, alpha, carried.joint_matrices)
        _divide_out_units(batch.indices, wanted.names, joints.units, carried.joint_matrices)
    return carried


class _Carriers:
    """The joints that a world's Sockets ride on. It is for `cached_columns`."""

    def __init__(self, world: World) -> None:
        sockets, _, rows, slots = members(world, Socket)
        meshes = table_of(world, Mesh)
        animators = table_of(world, Animator)
        self._columns = _ChoiceColumns(
            rows=rows,
            slots=slots,
            parents=parents_by_row(world),
            joints=sockets["joint"],
            mesh_slot_of=meshes.slot_of,
            models=meshes["model"],
            animator_slot_of=animators.slot_of,
            clip_files=animators["clip_files"],
        )
        self._names = sockets.pools["joint"]
        self._pools = self._names, meshes.pools["model"], animators.pools["clip_files"]
        self._pool_versions: list[int] = []
        self._choices = np.zeros((rows.size, _CHOICE_COUNT), np.int32)
        self._plan: _PosingPlan | None = None

    def current_plan(self, world: World) -> _PosingPlan:
        versions = [*map(_VERSION, self._pools)]
        if _update_choices(self._columns, self._choices) or versions != self._pool_versions:
            self._pool_versions = versions
            self._plan = None
        if self._plan is None or not are_current(world, self._plan.wanted.rows, self._plan.batches):
            self._plan = self._new_plan(world)
        return self._plan

    def _new_plan(self, world: World) -> _PosingPlan:
        columns = self._columns
        parents = columns.parents.take(columns.rows)
        has_parent = parents != 0
        rows = columns.rows[has_parent]
        slots = columns.slots[has_parent]
        parents = parents[has_parent]
        _require_meshes(world, rows, parents)
        return _PosingPlan(
            CarriedSockets(rows, slots, np.empty((rows.size, AFFINE_WIDTH))),
            WantedJoints(parents, columns.joints.take(slots), tuple(self._names.values), rows),
            rig_batches(world, parents),
        )


def _require_meshes(world: World, rows: Array, parents: Array) -> None:
    lacks_mesh = table_of(world, Mesh).slot_of.take(parents) == 0
    if lacks_mesh.any():
        error = EngineError("a Socket's parent needs the Mesh that has the joint")
        raise named_error(world, rows[lacks_mesh][0], error)


@kernel
def _update_choices(columns: _ChoiceColumns, choices: IntRows) -> bool:
    """Note what chooses each Socket's joint. Returns whether any of it differs from the last time."""
    has_changed = False
    for i, row in enumerate(columns.rows):
        parent = columns.parents[row]
        joint = columns.joints[columns.slots[i]]
        model = columns.models[columns.mesh_slot_of[parent]]
        clip_files = columns.clip_files[columns.animator_slot_of[parent]]
        for k, choice in enumerate((parent, joint, model, clip_files)):
            has_changed |= choices[i, k] != choice
            choices[i, k] = choice
    return has_changed


@kernel
def _divide_out_units(indices: Ints, names: Ints, units: Floats, matrices: FloatRows) -> None:
    for i in indices:
        for k in range(_AXES_WIDTH):
            matrices[i, k] /= units[names[i]]
