"""What a saved game leaves out, and what the game hears when one is loaded."""

from dataclasses import dataclass, replace

import numpy as np

from engine.ecs.base_world import internals
from engine.ecs.reflect.fields import needs_arguments
from engine.ecs.world import World
from engine.errors import EngineError
from engine.maths.vec import Array
from engine.persistence.replay.snapshot import StoredTable, WorldState


@dataclass(frozen=True)
class GameLoaded:
    """The event that the first tick after a load gets. `version` is that of the game that saved it."""

    version: int = 1


def trimmed(world: World, now: WorldState, left_out: Array) -> WorldState:
    """The state without some entities, and without the news of an earlier load."""
    entries = {topic: each for topic, each in now.pending.entries.items() if topic[1] is not GameLoaded}
    now = replace(now, pending=replace(now.pending, entries=entries))
    if not len(left_out):
        return now
    gone, states, tables = set(left_out.tolist()), internals(world).states, {}
    for cls, table in now.tables.items():
        if (stays := ~np.isin(table.entities, left_out)).any():
            columns = {name: each[stays] for name, each in table.columns.items()}
            tables[cls] = StoredTable(table.entities[stays], columns, table.pools)
    stays = ~np.isin(now.entities, left_out)
    custom = {name: states[name].without(world, data, left_out) for name, data in now.custom.items()}
    return replace(
        now,
        entities=now.entities[stays],
        parents=now.parents[stays],
        names={entity: name for entity, name in now.names.items() if entity not in gone},
        tables=tables,
        components={
            cls: {e: c for e, c in each.items() if e not in gone} for cls, each in now.components.items()
        },
        custom={name: data for name, data in custom.items() if data is not None},
    )


def unmet_requirements(world: World, saved: WorldState) -> list[tuple[Array, type]]:
    """The entities that lack a component which one of theirs has come to require, with its class."""
    having = {cls: table.entities for cls, table in saved.tables.items()}
    having |= {cls: np.array([*each], np.int64) for cls, each in saved.components.items()}
    unmet = []
    for cls, entities in having.items():
        for needed in map(internals(world).registry.current, getattr(cls, "__requires__", ())):
            lacking = entities[~np.isin(entities, having.get(needed, ()))]
            if len(lacking) and needs_arguments(needed):
                raise EngineError(
                    f"{cls.__name__} has come to require a {needed.__name__}, which the save lacks; "
                    "give all its fields defaults"
                )
            unmet += [(lacking, needed)] * bool(len(lacking))
    return unmet
