"""Entities that are left out of saved games and saved scenes."""

import numpy as np

from engine.ecs.base_world import BaseWorld, internals
from engine.ecs.component import ColumnComponent
from engine.ecs.storage.arrays import NO_IDS
from engine.maths.vec import Array


class Transient(ColumnComponent):
    """Leaves the entity and its descendants out of saved games and saved scenes. Snapshots keep them.

    It is for what the game builds again from other state, when it gets the event GameLoaded.
    """


def transient_entities(world: BaseWorld) -> Array:
    """Those that are Transient or under one that is, in id order."""
    store = internals(world).store
    table = store.tables.get(Transient)
    if table is None or not table.count:
        return NO_IDS
    return np.sort(store.rows.ids[store.rows.families(table.rows(store.rows))])
