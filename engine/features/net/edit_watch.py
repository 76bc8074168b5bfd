"""Noticing what the host's program changes between ticks without saying so."""

import sys
from collections import defaultdict, deque

from engine.plugin import TickControl

from .pacing import TypicalTime

_SECONDS_A_FRAME = 0.001
"""What looking may cost on average. Where two checksums take longer, only some frames are looked at."""
_MOST_EDITS = 4
_LOOKS = 30
"""A part that changes more than _MOST_EDITS times in so many looks is one that changes all the time."""


class EditWatch:
    """Compares the state that a frame's ticks left with the one that the next frame's ticks find."""

    def __init__(self, control: TickControl) -> None:
        self._control = control
        self._cost = TypicalTime(0.0)
        self._seconds_allowed = 0.0
        self._before: dict[str, str] | None = None
        self._looks = 0
        self._edited_at: dict[str, deque[int]] = defaultdict(lambda: deque(maxlen=_MOST_EDITS + 1))
        self._restless: set[str] = set()
        """The parts that have been reported. Each edit makes the guests' input late, so these are let be."""

    def begin(self) -> None:
        """The frame's ticks are done."""
        self._seconds_allowed = min(self._seconds_allowed, 0.0) + _SECONDS_A_FRAME
        if self._seconds_allowed > 0:
            self._seconds_allowed -= 2 * self._cost.seconds
            with self._cost.measuring():
                self._before = self._control.checksums()

    def cancel(self) -> None:
        """An edit is known of already."""
        self._before = None

    def finds_edit(self) -> bool:
        """Whether the state has changed since `begin`, in a way that the guests should get."""
        before = self._before
        if before is None:
            return False
        self._before = None
        self._looks += 1
        after = self._control.checksums()
        changed = {part for part in {*before, *after} if before.get(part) != after.get(part)}
        for part in sorted(changed - self._restless):
            looks = self._edited_at[part]
            looks.append(self._looks)
            if len(looks) > _MOST_EDITS and self._looks - looks[0] < _LOOKS:
                self._report(part)
        return bool(changed - self._restless)

    def _report(self, part: str) -> None:
        self._restless.add(part)
        print(
            f"A frame system or the game's own loop keeps changing {part} outside the ticks. Online, the "
            "others don't get those changes, and a rollback may undo them. Make them in a tick's system.",
            file=sys.stderr,
        )
