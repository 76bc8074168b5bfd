"""What writing and reading saves needs to know about a game. An App has this from its launch."""

from collections.abc import Callable
from pathlib import Path

from engine.persistence.saves.migration import Migration


class SaveContext:
    """The game's version and migrations, and the folders that paths in its saves count from."""

    def __init__(self) -> None:
        self.version = 1
        """The game's own version."""
        self.migrations: list[tuple[int, Callable[[Migration], object]]] = []
        """Each of the game's migrations, with the version that it leads to."""
        self.scenes: dict[str, Path] = {}
        """The folder of each scene that has been loaded, by the name of its file."""
        self.home = Path.cwd()
        """The folder of the scene that the game started with. Paths in format 1 count from it."""
