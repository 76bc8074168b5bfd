"""Everything that one camera, shadow cascade or lamp draws."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from engine.ecs.base_world import column_table
from engine.ecs.hierarchy.transform import Transform
from engine.ecs.storage.arrays import enlarged
from engine.ecs.storage.column_table import ColumnTable
from engine.ecs.tables import entities_by_row
from engine.ecs.world import World
from engine.graphics.render.instances import (
    ENTITY_HIGH,
    ENTITY_LOW,
    EXTRA_WIDTH,
    ID_HALF,
    JOINTS_TEXEL,
    MATRIX,
    MORPHS_TEXEL,
    PLACED_WIDTH,
    SHADER_VALUES,
    TINT,
)
from engine.graphics.render.sources.culling import (
    SRGB_TO_LINEAR,
    Candidates,
    KeyColumns,
    KeyGroups,
    ModelBounds,
    Volume,
    cull,
    pack,
)
from engine.graphics.render.sources.draw_key import Draw, DrawKey
from engine.maths.vec import Array

_FIRST_CAPACITY = 64


class DrawRequest(NamedTuple):
    """What a list is to be made for."""

    volume: Volume
    camera_back: tuple[float, ...] | None = None
    """The camera's +Z. A shadow has none, and takes only what casts one."""
    layers: tuple[int, ...] | None = None
    """The layers that it sees, or None for all."""
    camera: int | None = None
    """The camera's entity."""
    lamp_row: int = 0
    """The row of the lamp whose shadow this is. A lamp's own Mesh casts no shadow from it."""

    @property
    def for_shadows(self) -> bool:
        return self.camera_back is None

    def sees(self, layer: int) -> bool:
        return self.layers is None or layer in self.layers


class QueuedInstances(NamedTuple):
    """Instances that a plugin's source has asked for. They wait until the list is known to be made afresh."""

    keys: Sequence[DrawKey]
    matrices: Array
    """4x4 world matrices, whose translation is relative to the eye."""
    tints: Array
    """Linear colours."""
    shader_values: Array
    row: int
    """That of the entity which a capture reports, or 0."""
    pose: tuple[Array, Array] | None = None
    """Joint matrices and morph weights."""


class DrawList:
    """Rows of instance data, laid out as `instances.py` says, and the draw calls over them."""

    world: World
    request: DrawRequest

    def __init__(self) -> None:
        self.placed = np.empty((_FIRST_CAPACITY, PLACED_WIDTH), np.float32)
        self.extra = np.empty((_FIRST_CAPACITY, EXTRA_WIDTH), np.float32)
        self.rows = np.empty(_FIRST_CAPACITY, np.int32)
        """The row of each instance's entity, or 0."""
        self.lines: list[tuple[Array, tuple[float, ...]]] = []
        """Arrays of segments, each with its colour."""
        self.queued: list[QueuedInstances] = []
        self._culled_slots = np.empty(0, np.int64)
        self._sort_keys = np.empty(0, np.int64)
        self.clear()

    def clear(self) -> None:
        """Drop the instances and the draws, but not the lines or the queue."""
        self.used = 0
        """How many instances there are."""
        self.drawn = 0
        self.culled = 0
        """This and `drawn` count components, for Stats."""
        self.poses: list[Array] = []
        """The contents of the texture of poses."""
        self._pose_texels = 0
        self.draws: list[Draw] = []
        """In the order in which they were added. `sort_draws` deals them into the next three."""
        self.solid: list[Draw] = []
        self.decals: list[Draw] = []
        self.see_through: list[Draw] = []

    def reserve(self, count: int) -> slice:
        """Make room for so many instances, and return their run. It may replace the arrays."""
        start = self.used
        self.used += count
        if self.used > len(self.placed):
            capacity = 2 * self.used
            self.placed = enlarged(self.placed, capacity, start)
            self.extra = enlarged(self.extra, capacity, start)
            self.rows = enlarged(self.rows, capacity, start)
        self.rows[start : self.used] = 0
        return slice(start, self.used)

    def add(self, key: DrawKey, run: slice) -> None:
        """Add a draw call for a run of instances, which must have been filled in."""
        if key.piece_instances is not None:
            run = self._repeat(run, key.piece_instances, with_extra=bool(key.defines))
        self.draws.append(Draw(key, run.start, run.stop - run.start))

    def _repeat(self, run: slice, copies: Array, with_extra: bool) -> slice:
        """For a piece that its model shows many times: an instance for each copy, for each in the run."""
        count = run.stop - run.start
        new_run = self.reserve(count * len(copies))
        originals = self.placed[run]
        repeats = self.placed[new_run].reshape(count, len(copies), -1, 4)
        repeats[:, :, :3] = np.einsum("nkj,pij->npki", originals[:, MATRIX].reshape(-1, 3, 4), copies)
        repeats[:, :, 3] = originals[:, None, TINT]
        self.rows[new_run] = self.rows[run].repeat(len(copies))
        if with_extra:
            self.extra[new_run] = self.extra[run].repeat(len(copies), axis=0)
        return new_run

    def add_queued(self) -> None:
        """Turn what plugins have queued into instances and draws."""
        for keys, matrices, tints, shader_values, row, pose in self.queued:
            run = self.reserve(len(matrices))
            self.placed[run, MATRIX] = matrices[:, :, :3].swapaxes(1, 2).reshape(len(matrices), -1)
            self.placed[run, TINT] = tints
            self.extra[run, SHADER_VALUES] = shader_values
            self.rows[run] = row
            if pose:
                self.set_poses(run, *pose)
            for key in keys:
                self.add(key, run)

    def set_poses(self, run: slice, joint_matrices: Array, morph_weights: Array) -> None:
        """Put the poses of a run of instances into the texture of poses, and tell each where its own is."""
        self.extra[run, JOINTS_TEXEL] = self._add_texels(joint_matrices[..., :3].swapaxes(2, 3))
        count, targets = morph_weights.shape
        if targets:
            padded = np.zeros((count, 4 * math.ceil(targets / 4)))
            padded[:, :targets] = morph_weights
            self.extra[run, MORPHS_TEXEL] = self._add_texels(padded)

    def _add_texels(self, by_instance: Array) -> Array:
        """Returns the texel at which each instance's share starts."""
        starts: Array = self._pose_texels + np.arange(len(by_instance)) * (by_instance[0].size // 4)
        self.poses.append(by_instance)
        self._pose_texels += by_instance.size // 4
        return starts

    def pack_visible(
        self, table: ColumnTable, columns: KeyColumns, bounds: ModelBounds
    ) -> list[tuple[int, slice]]:
        """Make an instance of each component that is seen. Returns each sort key with its run."""
        if len(self._culled_slots) < table.end:
            self._culled_slots, self._sort_keys = np.empty((2, 2 * table.end), np.int64)
        candidates = self._candidates(table)
        volume = self.request.volume
        slots = self._culled_slots[: table.end]
        count, culled = cull(candidates, columns, bounds, volume, slots, self._sort_keys)
        self.drawn += count
        self.culled += culled
        if not count:
            return []

        keys = self._sort_keys[:count]
        sorted_keys = np.sort(keys)
        starts = run_starts(sorted_keys)
        whole_run = self.reserve(count)
        groups = KeyGroups(sorted_keys[starts], starts + whole_run.start)
        edges = [*groups.next_instance.tolist(), whole_run.stop]
        pack(candidates, slots[:count], keys, groups, volume.eye, SRGB_TO_LINEAR, self.placed, self.rows)
        runs = [slice(start, stop) for start, stop in pairwise(edges)]
        return list(zip(groups.keys.tolist(), runs, strict=True))

    def _candidates(self, table: ColumnTable) -> Candidates:
        request = self.request
        end = table.end
        is_visible = table["visible"]
        is_wanted = table["shadows"] if request.for_shadows else is_visible
        if request.layers is not None and "layer" in table.columns:
            is_wanted = is_wanted[:end] & np.isin(table["layer"][:end], request.layers)
        if request.lamp_row:
            is_wanted = is_wanted[:end] & (table.row_of[:end] != request.lamp_row)
        world_matrices = column_table(self.world, Transform)["drawn"]
        return Candidates(table.row_of, is_visible, is_wanted, table["color"], world_matrices)

    def mark_entities(self) -> None:
        """Write each instance's entity into its extra row, for a capture."""
        entities = entities_by_row(self.world)[self.rows[: self.used]]
        self.extra[: self.used, ENTITY_LOW] = entities % ID_HALF
        self.extra[: self.used, ENTITY_HIGH] = entities // ID_HALF

    def fingerprint(self) -> object:
        """Equal for two lists that give the same shadow. One with a user's shader is like no other."""
        shapes = []
        material_numbers = []
        for draw in self.solid:
            key = draw.key
            if "VALUES" in key.defines:
                return object()
            shapes.append((key.geometry, key.material, key.alpha, self.placed[draw.run].tobytes()))
            if "VARIED" in key.defines:
                material_numbers.append(self.extra[draw.run].tobytes())
        return shapes, [pose.tobytes() for pose in self.poses], material_numbers


def run_starts(values: Array) -> Array:
    """The index at which each run of equal values starts."""
    return np.append(0, np.flatnonzero(values[1:] != values[:-1]) + 1)
