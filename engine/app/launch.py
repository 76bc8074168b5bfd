"""How the process was started: from the game's source, or by a built game's launcher."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from engine.app.app import App


@dataclass
class Launch:
    """A built game's launcher fills this in before the game's code runs."""

    is_built: bool = False
    """In a built game, the inspector and hot reload are off."""
    name: str = ""
    """A built game's name."""
    run: "Callable[[App], object] | None" = None
    """What `App.run` does with the app, in place of opening its window."""
    seed: int | None = None
    """The seed of a recording that is about to be replayed, which overrides the game's."""


LAUNCH = Launch()
