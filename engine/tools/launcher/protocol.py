"""What `ecliptic build` and the launcher tell each other. They run in different Pythons."""

import json
from dataclasses import asdict, dataclass, field
from typing import NamedTuple

ABOUT_FILE = "runtime/game.json"
"""It holds an AboutGame. A folder that has this file is a build."""
ICON_FILE = "runtime/icon.png"
PRECOMPILE_OPTION = "--precompile"
"""With this, the launcher compiles the game's systems, and prints a PrecompileReport."""
CHECK_TICKS = 60
"""How long the game plays for with `--check`, and before its systems are compiled."""
_REPORT_PREFIX = "ecliptic precompiled: "


class AboutGame(NamedTuple):
    """What the launcher knows of a game before any of its code has run."""

    name: str
    version: str
    has_icon: bool


@dataclass
class PrecompileReport:
    """What a build learns by playing its game, as sentences for the developer."""

    notes: list[str] = field(default_factory=list)
    uncompiled: list[str] = field(default_factory=list)
    """The code that could not be compiled ahead."""
    may_change: list[str] = field(default_factory=list)
    """The systems that read something which play may change, so that they would need compiling again."""

    def to_text(self) -> str:
        return _REPORT_PREFIX + json.dumps(asdict(self))

    @classmethod
    def from_text(cls, printed: str) -> "PrecompileReport":
        """Find the report among whatever else the game has printed."""
        _, prefix, rest = printed.rpartition(_REPORT_PREFIX)
        if not prefix:
            return cls(uncompiled=["the game ended before the build had compiled its systems"])
        return cls(**json.loads(rest.partition("\n")[0]))
