"""Everything that one camera draws, with the shadows that it sees."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple, cast

import numpy as np

from engine.compiler.runtime.threads import in_parallel
from engine.ecs.base_world import column_table
from engine.ecs.hierarchy.transform import Transform
from engine.ecs.storage.arrays import enlarged
from engine.ecs.tables import entities_by_row, parents_by_row, rows_of
from engine.ecs.world import World
from engine.graphics.components.mesh import Mesh, Sprite
from engine.graphics.render.instances import (
    BITS_PER_NUMBER,
    ENTITY_HIGH,
    ENTITY_LOW,
    EXTRA_WIDTH,
    HIDDEN_TEXEL,
    ID_HALF,
    MATRIX,
    PLACED_WIDTH,
    TINT,
)
from engine.graphics.render.sources.chunk_parts import ChunkParts
from engine.graphics.render.sources.culling import (
    NO_ROOM,
    SIGHTING,
    Candidates,
    KeyColumns,
    ModelBounds,
    Viewers,
    cull,
)
from engine.graphics.render.sources.draw_key import Draw, ModelPart
from engine.graphics.render.sources.packing import SRGB_TO_LINEAR, InstanceRows, Palette, pack
from engine.graphics.render.sources.runs import G, Group, Runs
from engine.graphics.render.sources.volumes import CullingVolumes
from engine.maths.vec import Array

_FIRST_CAPACITY = 256
_ALL_LAYERS = np.zeros(0, np.int64)
_NO_BITS = np.zeros(0, np.float32)
_NO_MATERIAL_NUMBERS = np.zeros((0, 0), np.float32)


class Components(NamedTuple):
    """The components of one table, as culling and packing take them."""

    end: int
    """No slot from this one on is in use."""
    candidates: Candidates
    columns: KeyColumns
    bounds: ModelBounds
    may_cast_shadows: bool = False
    material_numbers: Array = _NO_MATERIAL_NUMBERS
    """Those of each material, if some groups are varied."""


class DrawList:
    """Rows of instance data, laid out as `instances.py` says, and the draw calls over them.

    Rows that no draw covers hold anything at all.
    """

    world: World
    volumes: CullingVolumes

    def __init__(self) -> None:
        self.placed = np.zeros((_FIRST_CAPACITY, PLACED_WIDTH), np.float32)
        self.extra = np.zeros((_FIRST_CAPACITY, EXTRA_WIDTH), np.float32)
        self.rows = np.zeros(_FIRST_CAPACITY, np.int32)
        """The row of each instance's entity, or 0."""
        self.arrays = InstanceRows(self.placed, self.extra, self.rows)
        """Those three, for a kernel."""
        self.lines: list[tuple[Array, tuple[float, ...]]] = []
        """Arrays of segments, each with its colour."""
        self.chunk_parts = ChunkParts()
        self._sightings = np.empty(_FIRST_CAPACITY, SIGHTING)
        self._runs: dict[type, Runs[Group]] = {}
        self._runs_made_for: object = None
        self.clear(assets=None)

    def clear(self, assets: object) -> None:
        """Drop the instances and the draws. The runs go too, unless `assets` is the same as last time."""
        if assets is not self._runs_made_for:
            self._runs_made_for = assets
            self._runs = {}
        self.used = 0
        """How many rows there are."""
        self.drawn = 0
        self.culled = 0
        """This and `drawn` count components in the camera's view, for Stats."""
        self.batch_layers: dict[int, int] = {}
        """By row, the layer of each entity that shows batches."""
        self.poses: list[Array] = []
        """The contents of the texture of poses."""
        self.pose_texels = 0
        """Its length so far."""
        self.hidden_bits: Array = _NO_BITS
        """What that texture starts with, if any instance hides sections of its model."""
        self.draws: tuple[list[Draw], list[Draw], list[Draw]] = [], [], []
        """By viewer, in the order in which they were added. `sort_draws` deals the camera's into these."""
        self.solid: list[Draw] = []
        self.decals: list[Draw] = []
        self.see_through: list[Draw] = []
        self.queued_layers: list[tuple[slice, int]] = []
        """The runs that plugins have added for the camera, each with its layer."""
        self.plugin_shadows: list[tuple[slice, bool]] = []
        """For a bake: the runs that are from plugins, each with whether it casts shadows."""

    def reserve(self, count: int) -> slice:
        """Make room for so many instances, and return their run. It may replace the arrays."""
        start = self.used
        self.used += count
        if self.used > len(self.placed):
            capacity = 2 * self.used
            self.placed = enlarged(self.placed, capacity, start)
            self.extra = enlarged(self.extra, capacity, start)
            self.rows = enlarged(self.rows, capacity, start)
            self.arrays = InstanceRows(self.placed, self.extra, self.rows)
        return slice(start, self.used)

    def append_draws(
        self, draws: list[Draw], parts: Sequence[ModelPart], start: int, count: int, volume: int
    ) -> None:
        """Add to a list the calls that show a model at each of some instances, which have been filled in."""
        draws += [
            Draw(part.key, start, count, volume)
            if part.copies is None
            else self._repeated(part, slice(start, start + count), volume)
            for part in parts
        ]

    def _repeated(self, part: ModelPart, run: slice, volume: int) -> Draw:
        """For a piece that its model shows many times: an instance for each copy, for each in the run."""
        key, copies, copy_sections = part
        assert copies is not None
        count = run.stop - run.start
        new_run = self.reserve(count * len(copies))
        originals = self.placed[run]
        repeats = self.placed[new_run].reshape(count, len(copies), -1, 4)
        repeats[:, :, :3] = np.einsum("nkj,pij->npki", originals[:, MATRIX].reshape(-1, 3, 4), copies)
        repeats[:, :, 3] = originals[:, None, TINT]
        if copy_sections is not None:
            repeats[self.are_hidden(run, copy_sections), :3] = 0  # A copy with no size draws nothing.
        self.rows[new_run] = self.rows[run].repeat(len(copies))
        if key.defines:
            self.extra[new_run] = self.extra[run].repeat(len(copies), axis=0)
        return Draw(key, new_run.start, count * len(copies), volume)

    def are_hidden(self, run: slice, sections: Array) -> Array:
        """For each instance of a run, and each of some sections, whether it hides that."""
        texels = self.extra[run, HIDDEN_TEXEL, None].astype(np.int64)
        numbers, bits = np.divmod(sections, BITS_PER_NUMBER)
        words = self.hidden_bits.take(4 * texels + numbers, mode="clip").astype(np.int64)
        are_hidden: Array = (texels >= 0) & (words >> bits & 1 == 1)
        return are_hidden

    def start_with_hidden_bits(self, bits: Array) -> None:
        """Begin the texture of poses with the bits that a HIDDEN_TEXEL points into."""
        assert not self.poses
        self.hidden_bits = bits
        self._add_texels(bits)

    def add_poses(self, joint_matrices: Array, morph_weights: Array) -> None:
        """Add to the texture of poses: the joints of each of some entities, and then the weights of each."""
        self._add_texels(joint_matrices[..., :3].swapaxes(2, 3))
        count, targets = morph_weights.shape
        if targets:
            padded = np.zeros((count, 4 * math.ceil(targets / 4)))
            padded[:, :targets] = morph_weights
            self._add_texels(padded)

    def _add_texels(self, numbers: Array) -> None:
        self.poses.append(numbers)
        self.pose_texels += numbers.size // 4

    def pack_visible(
        self, component: type, components: Components, group_of: Callable[[int], G | None]
    ) -> list[tuple[G, int, int]]:
        """Make an instance for each sighting of a component. Returns each group with its start and count."""
        if component not in self._runs:
            self._runs[component] = Runs(group_of)
        runs = cast("Runs[G]", self._runs[component])
        world_matrices = column_table(self.world, Transform)["drawn"]
        sightings = self._cull(components, world_matrices)
        runs.count(sightings)

        starts = runs.starts + self.reserve(runs.size).start
        materials = components.columns.material
        palette = Palette(SRGB_TO_LINEAR, materials, components.material_numbers, runs.is_varied)
        sources = components.candidates, world_matrices, self.volumes.records, palette
        in_parallel(pack, 0, len(sightings), sightings, starts, *sources, self.arrays)
        packed = zip(runs.groups, starts.tolist(), runs.counts.tolist(), strict=True)
        return [(group, start, count) for group, start, count in packed if count]

    def _cull(self, components: Components, world_matrices: Array) -> Array:
        end, candidates, columns, bounds, may_cast_shadows, _ = components
        volumes = self.volumes
        limits_camera = volumes.layers is not None and candidates.layer.size > 0
        viewers = Viewers(
            volumes.records,
            volumes.cascade_count if may_cast_shadows else 0,
            volumes.lamp_count if may_cast_shadows else 0,
            np.array(volumes.layers, np.int64) if limits_camera else _ALL_LAYERS,
            limits_camera,
            volumes.sun_layers is not None,
        )
        while True:
            room = self._sightings
            parts = in_parallel(cull, 0, end, end, candidates, world_matrices, columns, bounds, viewers, room)
            sightings = self._joined(parts)
            if sightings is not None:
                return sightings
            self._sightings = np.empty(2 * max(len(room), end), SIGHTING)

    def _joined(self, parts: list[tuple[int, int, int, int]]) -> Array | None:
        """Close the gaps between the threads' sightings, and add their counts. None if one lacked room."""
        room = self._sightings
        count = 0
        drawn = 0
        culled = 0
        for start, end, drawn_in_part, culled_in_part in parts:
            if end == NO_ROOM:
                return None
            if start != count:  # as bytes, since numpy copies overlapping records twice
                room[count : count + end - start].view(np.uint8)[:] = room[start:end].view(np.uint8)
            count += end - start
            drawn += drawn_in_part
            culled += culled_in_part
        self.drawn += drawn
        self.culled += culled
        return room[:count]

    def mark_entities(self, owners: Array | None = None) -> None:
        """Write each instance's entity into its extra row. With `owners`, it is the one that it is under."""
        rows = self.rows[: self.used]
        if owners is not None:
            rows = _rows_of_owners(self.world, rows, owners)
        entities = entities_by_row(self.world).take(rows, mode="clip")
        self.extra[: self.used, ENTITY_LOW] = entities % ID_HALF
        self.extra[: self.used, ENTITY_HIGH] = entities // ID_HALF

    def mark_layers(self) -> None:
        """Write each instance's layer where `mark_entities` puts its entity."""
        rows = self.rows[: self.used]
        layers = self.extra[: self.used, ENTITY_LOW]
        layers[:] = 0
        for component in (Sprite, Mesh):
            table = column_table(self.world, component)
            slots = table.slot_of.take(rows, mode="clip")
            has_one = slots != 0
            layers[has_one] = table["layer"][slots[has_one]]
        for row, layer in self.batch_layers.items():
            layers[rows == row] = layer
        for run, layer in self.queued_layers:
            layers[run] = layer


def _rows_of_owners(world: World, rows: Array, owners: Array) -> Array:
    """For each row, that of the nearest of `owners` among its entity and its ancestors, or else 0."""
    parents = parents_by_row(world)
    owner_rows = rows_of(world, owners)
    found = np.zeros_like(rows)
    while rows.any():
        is_owner = np.isin(rows, owner_rows, kind="table") & (rows != 0)
        found[is_owner] = rows[is_owner]
        rows = np.where(is_owner, 0, parents.take(rows, mode="clip"))
    return found
