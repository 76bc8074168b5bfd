"""Which folders hold a game's saves and settings."""

import sys
from pathlib import Path

from engine.app.launch import LAUNCH
from engine.ecs.folders import Identity
from engine.errors import require

UNTITLED = "Ecliptic"


def identity_of(title: str, identity: str | Identity | None) -> Identity:
    """The identity that the game gave, or else its title.

    A game with neither goes by the name of its build, or else by that of its program's folder.
    """
    if isinstance(identity, Identity):
        return identity
    if identity is not None:
        require(
            isinstance(identity, str) and identity, f"an identity is a name for a folder, not {identity!r}"
        )
        return Identity(identity)
    if title != UNTITLED:
        return Identity(title)
    program = getattr(sys.modules["__main__"], "__file__", None)
    folder = Path(program).absolute().parent if program else Path.cwd()
    return Identity(f"{UNTITLED} - {LAUNCH.name or folder.name}", shared=UNTITLED)
