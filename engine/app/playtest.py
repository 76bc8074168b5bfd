"""Playing a scene from the editor, in a game whose own code loads its levels."""

import os
from pathlib import Path
from typing import NamedTuple

_STARTING_TICKS = 1
"""The state that a title screen asks for has been entered once so many ticks have run."""


class Playtest(NamedTuple):
    """The scene that the editor plays, with its text as edited. It is loaded before the game starts."""

    path: Path
    text: str
    state: str = ""
    """The state to start in, in place of the one that the game would."""

    def stands_in_for(self, file: Path, tick: int, *, replace: bool) -> bool:
        """It does for its own file at any time, and for whichever level the game loads as it starts."""
        return os.path.realpath(file) == os.path.realpath(self.path) or (replace and self.is_starting(tick))

    def is_starting(self, tick: int) -> bool:
        return tick <= _STARTING_TICKS
