"""A state as snapshots and the history keep it in memory."""

from dataclasses import dataclass

from engine.persistence.replay.chunked_table import ChunkedTable
from engine.persistence.replay.chunks import ChunkedArray
from engine.persistence.world_state import WorldState


@dataclass(eq=False, repr=False)
class KeptState:
    """A WorldState whose arrays are in chunks. Nothing in it is edited, so several may share their parts."""

    entities: ChunkedArray
    parents: ChunkedArray
    tables: dict[type, ChunkedTable]
    rest: WorldState
    """All else. Its own `entities`, `parents` and `tables` are empty."""
    custom_copies: list[object]
    """The objects in it whose classes have their own way to be copied."""
