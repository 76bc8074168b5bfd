"""A state as snapshots and the history keep it in memory."""

from dataclasses import dataclass
from typing import NamedTuple

from engine.persistence.replay.chunked_table import ChunkedTable
from engine.persistence.replay.chunks import ChunkedArray
from engine.persistence.world_state import WorldState


class KeptHierarchy(NamedTuple):
    """Every entity, and the parent of each."""

    entities: ChunkedArray
    parents: ChunkedArray
    version: object
    """What `EntityStore.hierarchy_version` gave. While it gives the same, so are these."""


@dataclass(eq=False, repr=False)
class KeptState:
    """A WorldState whose arrays are in chunks. Nothing in it is edited, so several may share their parts."""

    hierarchy: KeptHierarchy
    tables: dict[type, ChunkedTable]
    rest: WorldState
    """All else. Its own `entities`, `parents` and `tables` are empty."""
    custom_copies: list[object]
    """The objects in it whose classes have their own way to be copied."""
