"""Carrying out the `add` and `remove` of Commands."""

from collections import Counter, defaultdict
from typing import TypeAlias

import numpy as np

from engine.ecs.base_world import BaseWorld, internals
from engine.ecs.tables import rows_of

Change: TypeAlias = tuple[int, bool, object]
"""An entity, whether this is an addition, and a component or its class.

It is a plain tuple because a system may make one for each entity, and a NamedTuple is slower to make.
"""


def apply_changes(changes: list[Change], world: BaseWorld) -> None:
    """Make the changes in few bulk calls, while keeping the order of each entity's own.

    Every entity's first change is made in the first round of calls, its second in the next, and so on.
    """
    if len({entity for entity, _, _ in changes}) == 1:
        _apply_to_one_entity(changes, world)
        return
    receivers = [entity for entity, is_addition, _ in changes if is_addition]
    internals(world).entities.rows_of(np.array(receivers, np.int64))  # raises if one is gone

    # A batch's key is its round, whether it adds, and its class. Components given with their values can't
    # be added in bulk, and have None for a class.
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
            for entity, _, component in batches[key]:
                world.add(entity, component)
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


def _add_where_missing(world: BaseWorld, entities: list[int], cls: type) -> None:
    ids = np.array(entities, np.int64)
    slots = internals(world).entities.table(cls).slot_of[rows_of(world, ids)]
    lacking = ids[slots == 0]
    if len(lacking):
        world.add_many(lacking, cls())
