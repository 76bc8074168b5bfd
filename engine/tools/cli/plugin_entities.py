"""The entities that `plugin(app)` spawns, and finding the same ones after an edit."""

from collections import defaultdict, deque
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from engine.ecs.base_world import internals
from engine.ecs.introspection import have_component
from engine.ecs.storage.column_table import ColumnTable
from engine.ecs.tables import rows_of
from engine.ecs.world import World
from engine.graphics.components.hud import HudPlacement
from engine.maths.vec import Array
from engine.tools.cli.fingerprints import FieldPrints, RealIds, field_prints, fingerprint


class HudItem(NamedTuple):
    """An entity with a Text, a Picture or a Bar, as `plugin(app)` left it."""

    entity: int
    name: str | None
    parent: int | None
    components: dict[str, FieldPrints]
    """By the names of their classes."""


class SpawnedEntity(NamedTuple):
    """Any other entity."""

    entity: int
    key: Hashable
    """Its name, or else the names of its components' classes."""


def hud_items(world: World, ids: RealIds) -> list[HudItem]:
    """In id order. Every id in them is given as `ids` has it."""
    items = []
    for entity in _hud_entities(world):
        components = {type(each).__name__: field_prints(each, ids) for each in world.components(entity)}
        parent = world.parent_of(entity)
        if parent is not None:
            parent = ids.get(parent, parent)
        items.append(HudItem(ids.get(entity, entity), world.name_of(entity), parent, components))
    return items


def spawned_entities(world: World, ids: RealIds) -> list[SpawnedEntity]:
    """Those that are not on the HUD, in id order."""
    store = internals(world).store
    entities = _other_entities(world)
    classes: dict[int, list[str]] = defaultdict(list)
    for cls in sorted(store.tables, key=lambda cls: cls.__name__):
        for entity in entities[have_component(world, entities, cls)].tolist():
            classes[entity].append(cls.__name__)
    return [
        SpawnedEntity(ids.get(entity, entity), store.names.get(entity) or tuple(classes[entity]))
        for entity in entities.tolist()
    ]


def spawned_values(world: World, ids: RealIds) -> Hashable:
    """A fingerprint of the components of the entities that are not on the HUD."""
    entities = _other_entities(world)
    prints: dict[str, Hashable] = {}
    for cls, table in list(internals(world).store.tables.items()):
        members = entities[have_component(world, entities, cls)]
        if not len(members):
            continue
        if isinstance(table, ColumnTable):
            slots = table.slot_of[rows_of(world, members)]
            for name in cls.__order__:  # type: ignore[attr-defined]
                column = table[name][slots]
                if name in table.pools:
                    pooled = [hash(fingerprint(value, ids)) for value in table.pools[name].values]
                    column = np.array(pooled)[column].astype(float)
                prints[f"{cls.__name__}.{name}"] = fingerprint(column, ids)
        else:
            components: Iterator[object] = (world.get(entity, cls) for entity in members.tolist())
            prints[cls.__name__] = hash(
                tuple(frozenset(field_prints(each, ids).items()) for each in components)
            )
    return frozenset(prints.items())


def match_spawned(old: Sequence[SpawnedEntity], new: Sequence[SpawnedEntity]) -> dict[int, int]:
    """For each new entity that has one, the old one that it stands for."""
    waiting: dict[Hashable, deque[int]] = defaultdict(deque)
    for spawned in old:
        waiting[spawned.key].append(spawned.entity)
    matches = {}
    unmatched = []
    for spawned in new:
        if waiting[spawned.key]:
            matches[spawned.entity] = waiting[spawned.key].popleft()
        else:
            unmatched.append(spawned.entity)
    left_over = sorted(entity for entities in waiting.values() for entity in entities)
    if len(left_over) == len(unmatched):  # The edit has only renamed them, or changed their components.
        matches.update(zip(unmatched, left_over, strict=True))
    return matches


def match_hud(old: Sequence[HudItem], new: Sequence[HudItem]) -> dict[int, int]:
    """As `match_spawned`. Named items go by their names, and the others by how few of their fields differ."""
    candidates = []
    for old_place, before in enumerate(old):
        for new_place, after in enumerate(new):
            shares_a_class = not before.components.keys().isdisjoint(after.components)
            if before.name == after.name and (after.name or shares_a_class):
                distance = _differences(before, after), abs(old_place - new_place)
                candidates.append((distance, after.entity, before.entity))
    matches: dict[int, int] = {}
    taken = set()
    for _, new_entity, old_entity in sorted(candidates):
        if new_entity not in matches and old_entity not in taken:
            matches[new_entity] = old_entity
            taken.add(old_entity)
    return matches


def _differences(before: HudItem, after: HudItem) -> int:
    count = 0
    for name in before.components.keys() | after.components.keys():
        count += len(before.components.get(name, {}).items() ^ after.components.get(name, {}).items())
    return count


def _hud_entities(world: World) -> list[int]:
    classes = [cls for cls in internals(world).store.tables if issubclass(cls, HudPlacement)]
    return sorted({entity for cls in classes for entity, _ in world.query(cls)})


def _other_entities(world: World) -> Array:
    entities = np.array(world.entities(), np.int64)
    return entities[~np.isin(entities, _hud_entities(world))]
