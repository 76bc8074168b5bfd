"""Keeping every plugin's heightfields and shells, for as long as all that they follow from is unchanged.

Physics asks for them several times a tick. Working them out goes from plugin to plugin, as a Scatter stands
on a Terrain that a Road has levelled, and nearly always finds the same objects again.
"""

from itertools import chain
from operator import is_
from typing import NamedTuple

import numpy as np

from engine.assets.library import LIBRARY
from engine.assets.texture import TEXTURE_UPDATES
from engine.compiler.runtime import kernel
from engine.compiler.runtime.arrays import FloatRows, Ints
from engine.ecs.base_world import column_table, internals
from engine.ecs.hierarchy.ancestors import AFFINE_WIDTH, Poses, poses_of, world_affine
from engine.ecs.hierarchy.transform import Transform
from engine.ecs.spatial.heightfield import Heightfield
from engine.ecs.spatial.queries import all_heightfields, all_shells
from engine.ecs.spatial.solids import Shell, Solids, solids_of
from engine.ecs.tables import cached_columns, rows_of
from engine.ecs.world import World
from engine.maths import affine

_SHAPING_METHODS = ("heightfields", "reshape_ground", "clearings", "shells")


class SolidShapes(NamedTuple):
    """What `solid_shapes` gives. Don't edit its dicts."""

    heightfields: dict[int, Heightfield]
    """As from `all_heightfields`."""
    shells: dict[int, Shell]
    """As from `all_shells`."""


def solid_shapes(world: World) -> SolidShapes:
    """Every plugin's heightfields and shells. While nothing that shapes them changes, asking costs little."""
    watch = cached_columns(world, _ShapeWatch)
    if watch.solids_count != len(solids_of(world)):  # A plugin has woken, and has no components yet.
        watch.start(world)
    return watch.current(world)


class _ShapeWatch:
    """It compares the components that plugins name in `shaped_by`, until any component comes or goes."""

    def __init__(self, world: World) -> None:
        self.start(world)

    def start(self, world: World) -> None:
        parts = internals(world)
        self._store = parts.store
        self._transforms = column_table(world, Transform)
        all_solids = solids_of(world)
        self.solids_count = len(all_solids)
        self._is_all_declared = all(map(_declares_its_shapes, all_solids))
        classes = [parts.entities.latest(cls) for solids in all_solids for cls in solids.shaped_by]
        tables = [self._store.tables[cls].objects for cls in classes if cls in self._store.tables]
        self._components = [table.values() for table in tables if table]
        """A live view of each table."""
        self._rows = rows_of(world, np.fromiter(chain(*tables), np.int64))
        self._matrices = np.zeros((len(self._rows), AFFINE_WIDTH))
        self._values: list[object] = []
        self._versions = (0, 0, 0)
        self._shapes: SolidShapes | None = None

    def current(self, world: World) -> SolidShapes:
        is_same = self._is_all_declared
        if is_same and self._components:
            is_same = not self._note_edits()
        if not is_same or self._shapes is None:
            self._shapes = None  # If a plugin raises, it is asked again next time.
            self._shapes = SolidShapes(all_heightfields(world), all_shells(world))
        return self._shapes

    def _note_edits(self) -> bool:
        """Returns whether a field, a pose, a parent or an asset has changed since the last call."""
        has_moved = _note_matrices(poses_of(self._transforms), self._rows, self._matrices)
        versions = self._store.reparentings, LIBRARY.version, TEXTURE_UPDATES.count
        values: list[object] = []
        for table in self._components:
            for component in table:
                values += component.__dict__.values()
        has_same_values = len(values) == len(self._values) and all(map(is_, values, self._values))
        is_edited = has_moved or versions != self._versions or not has_same_values
        self._versions = versions
        self._values = values
        return is_edited


def _declares_its_shapes(solids: Solids) -> bool:
    """One that gives no shapes has nothing to declare."""
    cls = type(solids)
    gives_none = all(getattr(cls, name) is getattr(Solids, name) for name in _SHAPING_METHODS)
    return gives_none or bool(solids.shaped_by)


@kernel
def _note_matrices(poses: Poses, rows: Ints, matrices: FloatRows) -> bool:
    """Store the world matrices of some rows. Returns whether any differs from the one that was there."""
    has_moved = False
    for index, row in enumerate(rows):
        matrix = world_affine(poses, row)
        has_moved |= matrix != affine.load(matrices, index)
        affine.store(matrices, index, matrix)
    return has_moved
