"""Carrying out the `add` and `remove` of Commands."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from engine.ecs.base_world import BaseWorld, internals
from engine.ecs.each.spawns import field_batch_of
from engine.ecs.storage.column import FieldBatch, Many
from engine.ecs.storage.table import Component
from engine.ecs.tables import rows_of

Change: TypeAlias = tuple[int, bool, object]
"""An entity, whether this is an addition, and a component or its class.

It is a plain tuple because a system may make one for each entity, and a NamedTuple is slower to make.
"""

_FEW_ADDITIONS = 12
"""This many or fewer are added one by one, which is quicker than as arrays."""


@dataclass(frozen=True)
class _CheckedMany(Many):
    """Components for `add_many`, whose constructors have checked their values already."""

    batch: FieldBatch

    def checked(self, count: int) -> FieldBatch:
        return self.batch

    def copied(self) -> Many:
        return self


def apply_changes(changes: list[Change], world: BaseWorld) -> None:
    """Make the changes in few bulk calls, while keeping the order of each entity's own.

    Every entity's first change is made in the first round of calls, its second in the next, and so on.
    """
    if len({entity for entity, _, _ in changes}) == 1:
        _apply_to_one_entity(changes, world)
        return
    receivers = [entity for entity, is_addition, _ in changes if is_addition]
    internals(world).entities.rows_of(np.array(receivers, np.int64))  # raises if one is gone

    # A batch's key is its round, whether it adds, and its class. Components that are given with their
    # values have None for a class.
    batches: dict[tuple[int, bool, type | None], list[Change]] = defaultdict(list)
    next_round: Counter[int] = Counter()
    for change in changes:
        entity, is_addition, component = change
        cls = component if isinstance(component, type) else None
        batches[next_round[entity], is_addition, cls].append(change)
        next_round[entity] += 1

    for key in sorted(batches, key=lambda key: key[0]):
        _, is_addition, cls = key
        if cls is None:
            _add_with_values(world, batches[key])
            continue
        entities = [entity for entity, _, _ in batches[key]]
        if is_addition:
            _add_where_missing(world, entities, cls)
        else:
            world.remove_many(entities, cls)


def _apply_to_one_entity(changes: list[Change], world: BaseWorld) -> None:
    """There is nothing to batch, and a call for one entity is several times as quick as a bulk call."""
    entity, _, _ = changes[0]
    if any(is_addition for _, is_addition, _ in changes):
        internals(world).entities.row_of(entity)  # raises if it is gone
    for _, is_addition, component in changes:
        if not isinstance(component, type):
            world.add(entity, component)
        elif world.has(entity, component):
            if not is_addition:
                world.remove(entity, component)
        elif is_addition:
            world.add(entity, component())


def _add_with_values(world: BaseWorld, changes: list[Change]) -> None:
    """Each entity is here once. Many column components of one class are added as arrays."""
    by_class: dict[type, dict[int, Component]] = defaultdict(dict)
    for entity, _, component in changes:
        by_class[type(component)][entity] = component
    for cls, by_entity in by_class.items():
        components = list(by_entity.values())
        are_many = len(components) > _FEW_ADDITIONS and hasattr(cls, "__columns__")
        if are_many and all(component._values is not None for component in components):
            world.add_many(list(by_entity), _CheckedMany(cls, {}, field_batch_of(cls, components)))
            continue
        for entity, component in by_entity.items():
            world.add(entity, component)


def _add_where_missing(world: BaseWorld, entities: list[int], cls: type) -> None:
    ids = np.array(entities, np.int64)
    slots = internals(world).entities.table(cls).slot_of[rows_of(world, ids)]
    lacking = ids[slots == 0]
    if len(lacking):
        world.add_many(lacking, cls())
