"""Which folders hold a game's saves and settings."""

import sys
from pathlib import Path

from engine.app.runtime import LAUNCH
from engine.ecs.folders import Identity
from engine.errors import require

UNTITLED = "Ecliptic"


def identity_of(title: str, given: str | Identity | None) -> Identity:
    """A game with no title goes by the name of its build, or else by that of its program's folder."""
    if isinstance(given, Identity):
        return given
    if given is not None:
        require(isinstance(given, str) and given, f"an identity is a name for a folder, not {given!r}")
        return Identity(given)
    if title != UNTITLED:
        return Identity(title)
    program = getattr(sys.modules["__main__"], "__file__", None)
    folder = Path(program).absolute().parent if program else Path.cwd()
    return Identity(f"{UNTITLED} - {LAUNCH.name or folder.name}", shared=UNTITLED)
