"""Carrying out the spawns of one run. Their ids follow the order of asking, whatever their components."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from engine.ecs.base_world import BaseWorld, internals
from engine.ecs.component import unattached_component
from engine.ecs.each.detaching import detached
from engine.ecs.entities import Entities
from engine.ecs.storage.column import FieldBatch
from engine.ecs.storage.store import SpawnPart
from engine.ecs.storage.table import Component, Prepared
from engine.errors import require
from engine.maths.vec import Array

FEW_SPAWNS = 12
"""This many or fewer are spawned one by one, which is quicker than as arrays."""


class Spawn(NamedTuple):
    """One call of `Commands.spawn`."""

    parent: int
    """0 for none."""
    components: tuple[Component, ...]


class SpawnGroup(NamedTuple):
    """Spawns that have the same classes of component."""

    positions: Array
    """Their places in the order of all the spawns."""
    components: dict[type, Prepared]
    """Checked values for a column component, and an object for each spawn for a plain one."""


class SpawnBatch(NamedTuple):
    """Many spawns, as arrays."""

    parents: Array
    groups: list[SpawnGroup]


def own_copy(component: Component) -> Component:
    """The component for a new entity, as it is now. A tag may be given as its class."""
    if isinstance(component, type):
        return component()
    cls = component.__class__  # a proxy gives that of what it stands for
    if not hasattr(cls, "__columns__"):
        return detached(component)
    is_unattached = type(component) is cls and component._values is not None
    values = {}
    for name in component._values if is_unattached else cls.__order__:
        value = component._values[name] if is_unattached else getattr(component, name)
        values[name] = tuple(value.tolist()) if isinstance(value, np.ndarray) else value
    return unattached_component(cls, values)


def spawn_all(world: BaseWorld, spawns: list[Spawn]) -> None:
    """If one is refused, none is made."""
    entities = internals(world).entities
    if len(spawns) > FEW_SPAWNS:
        spawn_batch(world, _batch_of(entities, spawns))
        return
    parent_rows = [parent and entities.row_of(parent) for parent, _ in spawns]
    completed = [entities.complete(components, has_parent=bool(parent)) for parent, components in spawns]
    parents = sorted({parent for parent, _ in spawns} - {0})
    if parents:
        entities.ensure_hierarchy_component(np.array(parents))
    for components, parent_row in zip(completed, parent_rows, strict=True):
        for table, component in components.items():
            if table.is_taken(component):  # an earlier spawn was given the same object
                components[table] = entities.duplicate(component)
        entities.spawn(components, None, parent_row)


def _batch_of(entities: Entities, spawns: list[Spawn]) -> SpawnBatch:
    positions_by_classes: dict[tuple[type, ...], list[int]] = defaultdict(list)
    for position, spawn in enumerate(spawns):
        positions_by_classes[tuple(map(type, spawn.components))].append(position)
    groups = []
    for classes, positions in positions_by_classes.items():
        entities.complete(spawns[positions[0]].components)  # this raises for what is no component
        by_class = zip(*(spawns[position].components for position in positions), strict=True)
        prepared = {cls: _prepared(cls, objects) for cls, objects in zip(classes, by_class, strict=True)}
        groups.append(SpawnGroup(np.array(positions), prepared))
    return SpawnBatch(np.array([spawn.parent for spawn in spawns], np.int64), groups)


def _prepared(cls: Component, components: Sequence[Component]) -> Prepared:
    return field_batch_of(cls, components) if hasattr(cls, "__columns__") else list(components)


def field_batch_of(cls: Component, components: Sequence[Component]) -> FieldBatch:
    """The values of column components on no entity. Checking them again could change a rotation."""
    per_entity = {}
    for name in dict.fromkeys(name for component in components for name in component._values):
        column = cls.__columns__[name]
        values = [component._values.get(name, cls.__defaults__.get(name)) for component in components]
        if column.is_entity:
            values = [value or 0 for value in values]
        per_entity[name] = values if column.pooled else np.array(values, column.dtype)
    return FieldBatch({}, per_entity)


def spawn_batch(world: BaseWorld, batch: SpawnBatch) -> None:
    entities = internals(world).entities
    parents = batch.parents if batch.parents.any() else None
    if parents is not None:
        entities.rows_of(parents[parents != 0])  # this raises if one is gone
    parts = [part for group in batch.groups for part in _parts_of(entities, group, parents)]
    entities.spawn_parts(len(batch.parents), parts, parents)


def _parts_of(entities: Entities, group: SpawnGroup, parents: Array | None) -> list[SpawnPart]:
    """The group's own components, and then a default for each that those need."""
    positions = group.positions
    parts = {}
    for cls, prepared in group.components.items():
        table = entities.table(cls)
        require(table not in parts, f"an entity has one {cls.__name__} at most, but two were given")
        if table.cls is not cls:  # it has been defined again
            outdated = _components_of(cls, prepared, len(positions))
            prepared = _prepared(table.cls, list(map(entities.converted, outdated)))
        if isinstance(prepared, list):
            prepared = _distinct_objects(entities, prepared)
        parts[table] = SpawnPart(table, positions, prepared)

    needy_by_table = dict.fromkeys(entities.lacking_tables(parts), positions)
    children = positions[:0] if parents is None else positions[parents[positions] != 0]
    if len(children):
        for table in entities.lacking_tables(parts, has_parent=True):
            needy_by_table.setdefault(table, children)
    for table, needy in needy_by_table.items():
        defaults = table.prepare_many(table.cls(), len(needy), entities.duplicate)
        parts[table] = SpawnPart(table, needy, defaults)
    return list(parts.values())


def _components_of(cls: Component, prepared: Prepared, count: int) -> list[Component]:
    """The reverse of `_prepared`."""
    if not isinstance(prepared, FieldBatch):
        return list(prepared)
    rows = [dict(prepared.shared) for _ in range(count)]
    for name, values in prepared.per_entity.items():
        column = cls.__columns__[name]
        items = values if column.pooled else np.asarray(values, column.dtype).tolist()
        for row, item in zip(rows, items, strict=True):
            if column.is_entity:
                row[name] = item or None
            else:
                row[name] = tuple(item) if column.shape else item
    return [unattached_component(cls, row) for row in rows]


def _distinct_objects(entities: Entities, components: list[Component]) -> list[Component]:
    """A plain component that is given twice, or is on an entity already, is copied."""
    table = entities.table(type(components[0]))
    if len(set(map(id, components))) == len(components) and not any(map(table.is_taken, components)):
        return components
    return list(map(entities.duplicate, components))
