"""What a saved game leaves out, and the event that tells the game to build that again."""

from dataclasses import dataclass, replace

import numpy as np

from engine.ecs.base_world import internals
from engine.ecs.world import World
from engine.maths.vec import Array
from engine.persistence.world_state import StoredTable, WorldState


@dataclass(frozen=True)
class GameLoaded:
    """The event that the first tick after a load gets."""

    version: int = 1
    """The version of the game that wrote the save."""


def without_load_events(state: WorldState) -> WorldState:
    """The state without the GameLoaded of an earlier load, since the next load sends its own."""
    entries = {}
    for (happening, cls), stamped in state.pending.entries.items():
        if cls is not GameLoaded:
            entries[happening, cls] = stamped
    return replace(state, pending=replace(state.pending, entries=entries))


def without_entities(world: World, state: WorldState, left_out: Array) -> WorldState:
    """The state without some entities, which must include all their descendants."""
    if not len(left_out):
        return state
    left_out_ids = set(left_out.tolist())

    tables = {}
    for cls, table in state.tables.items():
        stays = ~np.isin(table.entities, left_out)
        if stays.any():
            columns = {name: column[stays] for name, column in table.columns.items()}
            tables[cls] = StoredTable(table.entities[stays], columns, table.pools)

    components = {}
    for cls, by_entity in state.components.items():
        components[cls] = {entity: value for entity, value in by_entity.items() if entity not in left_out_ids}

    plugin_states = {}
    for name, data in state.plugin_states.items():
        remaining = internals(world).states[name].without(world, data, left_out)
        if remaining is not None:
            plugin_states[name] = remaining

    stays = ~np.isin(state.entities, left_out)
    return replace(
        state,
        entities=state.entities[stays],
        parents=state.parents[stays],
        names={entity: name for entity, name in state.names.items() if entity not in left_out_ids},
        tables=tables,
        components=components,
        plugin_states=plugin_states,
    )
