"""Telling a frame system of each `added` and `removed` once, though a rollback makes them happen again."""

from collections import deque

import numpy as np

from engine.maths.vec import Array

_TICKS_KEPT = 600
"""No rollback goes further back."""


class FrameChanges:
    """What the frame systems have been told lately. It exists only while a driver runs the ticks."""

    def __init__(self) -> None:
        self._told: dict[object, deque[tuple[int, Array]]] = {}
        """For each question, the entities in its answers, after the ticks at which they were given."""
        self._in_this_frame: dict[object, tuple[int, Array]] = {}
        """These count once the frame has ended, so that asking twice in it gives the same."""
        self._rolled_back_to: int | None = None
        """The earliest tick that has been restored since the frame systems last ran."""

    def note_rollback(self, tick: int) -> None:
        self._rolled_back_to = tick if self._rolled_back_to is None else min(tick, self._rolled_back_to)

    def end_frame(self) -> None:
        self._rolled_back_to = None
        for question, answer in self._in_this_frame.items():
            self._told[question].append(answer)
        self._in_this_frame.clear()

    def untold(self, question: object, entities: Array, tick: int) -> Array:
        """Those of some entities that are news. `question` stands for the system and what it has asked."""
        answers = self._told.setdefault(question, deque())
        while answers and not 0 <= tick - answers[0][0] <= _TICKS_KEPT:
            answers.popleft()
        if self._rolled_back_to is not None:
            repeated = [told for at, told in answers if self._rolled_back_to < at]
            if repeated:
                entities = np.setdiff1d(entities, np.concatenate(repeated))
        self._in_this_frame[question] = tick, entities
        return entities
