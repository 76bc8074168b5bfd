"""What `App.snapshot` returns."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from engine.persistence.replay.kept_state import KeptState


class Snapshot:
    """A world at one tick, from `App.snapshot`. It can be restored any number of times."""

    tick: int
    """The number of ticks that were complete when it was taken."""

    def __init__(self, state: "KeptState") -> None:
        self.tick = state.rest.tick
        self._state = state

    def __repr__(self) -> str:
        return f"<Snapshot of {self._state.hierarchy.entities.shape[0]} entities at tick {self.tick}>"

    @property
    def nbytes(self) -> int:
        """Its size in memory, with what it shares with other snapshots. Python objects are estimated."""
        from engine.persistence.replay.memory import weigh

        return weigh(self._state).total
