"""What the editor notes of entities for itself alone: which are hidden, locked, or open in the tree."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

import numpy as np

from engine import World
from engine.ecs.base_world import internals
from engine.ecs.extensions import service
from engine.ecs.reflect.fields import fields_of, is_built_in
from engine.ecs.storage.column_table import ColumnTable
from engine.ecs.tables import rows_of
from engine.maths.vec import Array
from engine.tools.editor.document import Revision


@dataclass
class EntityMarks:
    """Sets of keys. Hiding or locking an entity does the same to its descendants."""

    hidden: frozenset[str] = frozenset()
    locked: frozenset[str] = frozenset()
    expanded: frozenset[str] = frozenset()

    def follow(self, before: Revision, after: Revision, keys: Collection[str]) -> None:
        """Follow any renames between two revisions, and forget what isn't among the second's keys."""
        if not (self.hidden or self.locked or self.expanded):
            return
        new_names = _renames(before, after)

        def followed(marked: frozenset[str]) -> frozenset[str]:
            renamed = set()
            for key in marked:
                owner, slash, part = key.partition("/")
                renamed.add(new_names.get(owner, owner) + slash + part)
            return frozenset(key for key in renamed if key in keys)

        self.hidden = followed(self.hidden)
        self.locked = followed(self.locked)
        self.expanded = followed(self.expanded)


def _renames(before: Revision, after: Revision) -> dict[str, str]:
    """A name that has gone and one that has come are one entity's if they have one name in the source."""
    if before.source_names == after.source_names:
        return {}
    come = {after.source_names.get(name, name): name for name in after.entities.keys() - before.entities}
    gone = {before.source_names.get(name, name): name for name in before.entities.keys() - after.entities}
    return {gone[source]: come[source] for source in gone.keys() & come.keys()}


@dataclass
class HiddenEntities:
    """A service of the preview, so that a ray that has only the world can pass through them."""

    entities: frozenset[int] = field(default_factory=frozenset)


@contextmanager
def unseen(world: World, also: Collection[int] = ()) -> Iterator[None]:
    """Inside the block, the hidden entities and these others are neither drawn nor met by rays.

    Outside it their components are as the scene has them, so hiding never reaches a file or a bake.
    """
    entities = service(world, HiddenEntities).entities.union(also)
    if not entities:
        yield
        return
    ids = np.fromiter(entities, np.int64)
    rows = rows_of(world, ids)
    columns: list[tuple[Array, Array]] = []
    components: list[object] = []
    for cls, table in internals(world).store.tables.items():
        if not (table.count and is_built_in(cls) and "visible" in fields_of(cls)):
            continue
        slots = table.slot_of[rows]
        if isinstance(table, ColumnTable):
            slots = slots[slots != 0]
            column = table["visible"]
            columns.append((column, slots[column[slots]]))
        else:
            owned: list[object] = [world.get(entity, cls) for entity in ids[slots != 0].tolist()]
            components += [component for component in owned if vars(component)["visible"]]

    def set_visible(is_visible: bool) -> None:
        for column, slots in columns:
            column[slots] = is_visible
        for component in components:
            vars(component)["visible"] = is_visible

    set_visible(False)
    try:
        yield
    finally:
        set_visible(True)
