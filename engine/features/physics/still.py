"""Giving the colliders that stand still to Scenery. It works from the components, and never calls Rapier."""

from typing import NamedTuple, TypeAlias
from weakref import WeakKeyDictionary

import numpy as np

from engine import EngineError, Geometry, Mesh, Model, World
from engine.kernels import (
    V3,
    Array,
    FloatRows,
    Ints,
    Longs,
    Table,
    ValuePool,
    affine,
    cached_columns,
    entities_by_row,
    in_parallel,
    kernel,
    quat,
    row_of,
    table_of,
    vec,
)
from engine.plugin import (
    ModelSource,
    Shell,
    StillShapes,
    Triangles,
    describe,
    resolve_model,
    solid_shapes,
)

from .components import Collider, RigidBody
from .fitting import (
    PLANE_DEPTH,
    THINNEST,
    geometry_to_wrap,
    has_round_ends,
    shape_that_fits,
    takes_shell,
    unflattened,
)
from .hull import hull_triangles
from .still_edits import NO_MESH, ColliderCopies, empty_copies, flag_changes, still_columns

_Key: TypeAlias = tuple[int, int, int]
"""The indices, in their pools, of a Collider's shape and model, and of its Mesh's model."""
_PRIMITIVES = ("box", "sphere", "capsule", "stretched capsule", "cylinder", "cone")
"""These come first among the shapes."""
_STRETCHED_CAPSULE = _PRIMITIVES.index("stretched capsule")
_NO_SHAPE = -1
_hollow_twins: WeakKeyDictionary[Triangles, Triangles] = WeakKeyDictionary()


class _FitRule(NamedTuple):
    """How the colliders of one key become solids."""

    shape_index: int
    model_size: V3
    is_plane: bool
    is_capsule_model: bool


class _KeptFit(NamedTuple):
    """A key's rule, with what it was made from."""

    rule: _FitRule
    shape: str
    source: ModelSource | None
    file_model: Model | None
    """The Model that it wraps, if that comes from a file, and so may be loaded again."""


class StillColliders:
    """A service that keeps a solid for each slot of Collider."""

    def __init__(self) -> None:
        self._pool_versions: list[tuple[ValuePool, int]] = []
        self._start_afresh(0)

    def _start_afresh(self, count: int) -> None:
        self._answer: StillShapes | None = None
        self._copies = empty_copies(count)
        self._terrain_slots: list[int] = []
        self._shells: dict[int, Shell] = {}
        """By slot."""
        self._fits: dict[_Key, _KeptFit] = {}
        self._file_models: dict[ModelSource, Model] = {}
        self._meshes: list[Triangles] = []
        self._indices = np.full(count, _NO_SHAPE, np.int32)
        self._matrices = np.zeros((count, 12))

    def current(self, world: World) -> StillShapes | None:
        columns = cached_columns(world, still_columns)
        table = table_of(world, Collider)
        most_slots = min(2 * table.end, len(columns.row_of))
        if not table.end <= len(self._indices) <= most_slots or self._has_stale_fits(world, table):
            self._start_afresh(min(table.end + table.end // 4, most_slots))
        self._note_terrains(world, table)
        self._note_shells(world, table)
        fixed_kind = table_of(world, RigidBody).pools["kind"].find("fixed")
        if any(in_parallel(flag_changes, 0, len(self._indices), columns, fixed_kind, self._copies)):
            self._take_changes(world, table)
        return self._answer

    def _has_stale_fits(self, world: World, table: Table) -> bool:
        """Whether a model was loaded again, or a pool has given an index to another value."""
        for source, model in self._file_models.items():
            if resolve_model(source) is not model:
                return True
        pools = table.pools["shape"], table.pools["model"], table_of(world, Mesh).pools["model"]
        versions = [(pool, pool.version) for pool in pools]
        if versions == self._pool_versions:
            return False
        for key, fit in self._fits.items():
            is_in_pools = all(index < len(pool.values) for index, pool in zip(key, pools, strict=True))
            if not is_in_pools or _values_of(world, key) != (fit.shape, fit.source):
                return True
        self._pool_versions = versions
        return False

    def _note_terrains(self, world: World, table: Table) -> None:
        slots = [table.slot_of.item(row_of(world, entity)) for entity in solid_shapes(world).heightfields]
        if slots != self._terrain_slots:
            self._copies.is_terrain[:] = False
            self._copies.is_terrain[slots] = True
            self._terrain_slots = slots

    def _note_shells(self, world: World, table: Table) -> None:
        shells = {}
        for entity, shell in solid_shapes(world).shells.items():
            if world.has(entity, Collider):
                collider = world.get(entity, Collider)
                if takes_shell(collider.shape, collider.model):
                    shells[table.slot_of.item(row_of(world, entity))] = shell
        for slot, _ in shells.items() ^ self._shells.items():
            self._copies.is_changed[slot] = True
        self._shells = shells

    def _place_shell(self, slot: int) -> None:
        """It is hollow to Scenery, which would take one that has only INSIDE behind it for convex."""
        surface = self._shells[slot].triangles
        if surface not in _hollow_twins:
            is_open = np.full(len(surface.indices), Triangles.OPEN, np.uint8)
            _hollow_twins[surface] = Triangles(surface.points, surface.indices, is_open)
        rule = _FitRule(self._index_of(_hollow_twins[surface]), (1.0, 1.0, 1.0), False, False)
        _place(np.array([slot], np.int64), self._copies, rule, self._indices, self._matrices)

    def _index_of(self, mesh: Triangles) -> int:
        if mesh not in self._meshes:
            self._meshes.append(mesh)
        return len(_PRIMITIVES) + self._meshes.index(mesh)

    def _take_changes(self, world: World, table: Table) -> None:
        copies = self._copies
        (changed,) = copies.is_changed.nonzero()
        self._indices[changed] = _NO_SHAPE
        still = changed[copies.is_still[changed]]
        for slot in self._shells:
            if slot in still:
                self._place_shell(slot)
                still = still[still != slot]
        for key, slots in _grouped_by_key(copies, still):
            if key not in self._fits:
                try:
                    self._fits[key] = self._new_fit(*_values_of(world, key))
                except EngineError as error:
                    entity = int(entities_by_row(world)[table.row_of[slots]].min())
                    raise EngineError(f"the Collider of {describe(world, entity)}: {error}") from None
            _place(slots, copies, self._fits[key].rule, self._indices, self._matrices)
        if self._meshes:
            self._drop_unused_meshes()
        self._file_models = {
            fit.source: fit.file_model for fit in self._fits.values() if fit.source and fit.file_model
        }
        self._answer = StillShapes(
            (*_PRIMITIVES, *self._meshes), self._indices, self._matrices.reshape(-1, 4, 3)
        )
        copies.is_changed[changed] = False

    def _new_fit(self, shape: str, source: ModelSource | None) -> _KeptFit:
        is_plane = shape == "fit" and source == "plane"
        kind = shape
        model_size = (1, 1, 1)
        if is_plane:
            kind = "box"
        elif shape == "fit":
            kind, model_size = shape_that_fits(source, is_dynamic=False)

        file_model = None
        if kind in _PRIMITIVES:
            index = _PRIMITIVES.index(kind)
        else:
            index = self._index_of(_triangles_of(kind, source))
            if source and not isinstance(source, Geometry | Model):
                file_model = resolve_model(source)
        rule = _FitRule(index, vec.of(model_size), is_plane, shape == "fit" and kind == "capsule")
        return _KeptFit(rule, shape, source, file_model)

    def _drop_unused_meshes(self) -> None:
        """Let go of the meshes that no collider has now, and number the rest again."""
        is_used = np.zeros(len(_PRIMITIVES) + len(self._meshes) + 1, np.bool_)  # The last is for _NO_SHAPE.
        is_used[self._indices] = True
        is_used[: len(_PRIMITIVES)] = True
        if is_used[:-1].all():
            return
        new_indices = is_used.cumsum() - 1
        new_indices[_NO_SHAPE] = _NO_SHAPE
        self._indices[:] = new_indices[self._indices]
        self._meshes = [mesh for index, mesh in enumerate(self._meshes, len(_PRIMITIVES)) if is_used[index]]
        fits = {}
        for key, fit in self._fits.items():
            if is_used[fit.rule.shape_index]:
                rule = fit.rule._replace(shape_index=int(new_indices[fit.rule.shape_index]))
                fits[key] = fit._replace(rule=rule)
        self._fits = fits


def _grouped_by_key(copies: ColliderCopies, slots: Array) -> list[tuple[_Key, Array]]:
    if not len(slots):
        return []
    keys = np.array([copies.records[name][slots] for name in ("shape", "model", "mesh_model")])
    order = np.lexsort(keys)
    keys = keys[:, order]
    starts = np.flatnonzero((keys[:, 1:] != keys[:, :-1]).any(axis=0)) + 1
    first_keys = keys[:, [0, *starts]].T.tolist()
    return list(zip(map(tuple, first_keys), np.split(slots[order], starts), strict=True))


def _values_of(world: World, key: _Key) -> tuple[str, ModelSource | None]:
    """The shape that a key names, and the model to fit or to wrap."""
    shape_index, model_index, mesh_index = key
    pools = table_of(world, Collider).pools
    source = pools["model"].values[model_index]
    if not source and mesh_index != NO_MESH:
        source = table_of(world, Mesh).pools["model"].values[mesh_index]
    return pools["shape"].values[shape_index], source


def _triangles_of(kind: str, source: ModelSource | None) -> Triangles:
    """A model's "hull" or its "mesh". Each is made once, and kept with the model."""
    cache = resolve_model(source).cache if source else {}
    key = StillColliders, kind
    if key not in cache:
        geometry = geometry_to_wrap(kind, source)
        indices = hull_triangles(geometry.positions) if kind == "hull" else geometry.indices
        behind = np.full(len(indices), Triangles.INSIDE if kind == "hull" else Triangles.OPEN, np.uint8)
        cache[key] = Triangles(geometry.positions, indices, behind)
    triangles: Triangles = cache[key]
    return triangles


@kernel
def _place(slots: Longs, copies: ColliderCopies, rule: _FitRule, indices: Ints, matrices: FloatRows) -> None:
    for slot in slots:
        copy = copies.records[slot]
        matrix = affine.compose(vec.of(copy.position), quat.of(copy.rotation), vec.of(copy.scale))
        matrix = affine.combine(matrix, affine.load(copies.parent_matrices, slot))
        axes = unflattened(matrix)
        x = vec.normalize(axes[0])
        y = vec.normalize(axes[1])
        z = vec.normalize(axes[2])
        width = vec.length(matrix[0]) * copy.size[0]
        height = vec.length(matrix[1]) * copy.size[1]
        depth = vec.length(matrix[2]) * copy.size[2]
        center = affine.transform_point(matrix, vec.of(copy.center))
        if rule.is_plane:
            height = PLANE_DEPTH
            center = vec.sub(center, vec.scale(y, PLANE_DEPTH / 2))

        is_stretched = rule.is_capsule_model and not has_round_ends(width, height)
        indices[slot] = _STRETCHED_CAPSULE if is_stretched else rule.shape_index
        x = vec.scale(x, _thick_enough(width * rule.model_size[0]))
        y = vec.scale(y, _thick_enough(height * rule.model_size[1]))
        z = vec.scale(z, _thick_enough(depth * rule.model_size[2]))
        affine.store(matrices, slot, (x, y, z, center))


def _thick_enough(size: float) -> float:
    if abs(size) < 2 * THINNEST:
        return -2 * THINNEST if size < 0 else 2 * THINNEST
    return size
