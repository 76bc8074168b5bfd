"""Typed events that each tick system sees exactly once."""

from collections.abc import Iterator
from contextlib import contextmanager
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
        self.for_frame: list[Any] | None = None
        """While a frame runs, all that it has sent so far."""

    def begin_tick(self) -> None:
        self._old, self.new = self.new, {}

    @contextmanager
    def frame(self) -> Iterator[None]:
        """Frame systems see each event once too, however many ticks their frame has."""
        self.for_frame = []
        try:
            yield
        finally:
            self.for_frame = None

    def send(self, event: object) -> None:
        self.new.setdefault(type(event), []).append((self.place, event))
        if self.for_frame is not None:
            self.for_frame.append(event)

    def read(self, cls: type) -> list[Any]:
        new = self.new.get(cls, ())
        if self.place == BETWEEN_TICKS and self.for_frame is not None:
            return [event for event in self.for_frame if type(event) is cls]
        if self.place == BETWEEN_TICKS:
            return [event for _, event in new]
        late = [event for place, event in self._old.get(cls, ()) if place >= self.place]
        return late + [event for place, event in new if place < self.place]
