"""Typed events that each tick system sees exactly once."""

from typing import Any

BETWEEN_TICKS = 1 << 30


class Events:
    """Events stamped with their sender's place in the schedule.

    A system sees what was sent since it last began: this tick's events from earlier systems,
    and last tick's from itself and later ones. So readers need no state of their own.
    """

    def __init__(self) -> None:
        self.place = BETWEEN_TICKS
        self.new: dict[type, list[tuple[int, Any]]] = {}
        self._old: dict[type, list[tuple[int, Any]]] = {}

    def begin_tick(self) -> None:
        self._old, self.new = self.new, {}

    def send(self, event: object) -> None:
        self.new.setdefault(type(event), []).append((self.place, event))

    def read(self, cls: type) -> list[Any]:
        new = self.new.get(cls, ())
        if self.place == BETWEEN_TICKS:
            return [event for _, event in new]
        late = [event for place, event in self._old.get(cls, ()) if place >= self.place]
        return late + [event for place, event in new if place < self.place]
