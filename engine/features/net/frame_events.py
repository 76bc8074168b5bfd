"""Showing the frame systems each event once, however often its tick is run."""

from collections.abc import Iterable
from enum import Enum
from typing import TypeAlias

_EventKind: TypeAlias = tuple[object, ...]
LATEST_REPEAT = 12
"""An event that a correction puts off by more than so many turns counts as a new one."""


class FrameEvents:
    """Remembers the events of runs that were taken back, until a later run sends them again."""

    def __init__(self) -> None:
        self._shown: dict[_EventKind, list[int]] = {}
        """For each kind of event, the turns in which it was shown."""

    def take_back(self, turn: int, events: Iterable[object]) -> None:
        for event in events:
            self._shown.setdefault(_kind_of(event), []).append(turn)

    def unseen(self, turn: int, events: list[object]) -> list[object]:
        """Those of a run's events that no earlier run has shown."""
        if not self._shown:
            return events
        return [event for event in events if not self._claim(_kind_of(event), turn)]

    def forget_before(self, turn: int) -> None:
        """No turn before this one will be run anew."""
        for kind, turns in list(self._shown.items()):
            turns[:] = [shown for shown in turns if shown + LATEST_REPEAT >= turn]
            if not turns:
                del self._shown[kind]

    def _claim(self, kind: _EventKind, turn: int) -> bool:
        turns = self._shown.get(kind, [])
        shown = min((shown for shown in turns if abs(shown - turn) <= LATEST_REPEAT), default=None)
        if shown is not None:
            turns.remove(shown)
        return shown is not None


def _kind_of(event: object) -> _EventKind:
    """Its class with its whole numbers and texts, which say who and what. Places and speeds may shift."""
    if isinstance(event, int | str | Enum):
        return type(event), event
    if isinstance(event, tuple):
        values = list(event)
    elif hasattr(event, "__dict__"):
        values = list(vars(event).values())
    else:
        values = [getattr(event, name, None) for name in getattr(event, "__slots__", ())]
    return type(event), *(value for value in values if isinstance(value, int | str | Enum))
