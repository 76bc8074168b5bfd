"""Finding the path of the developer's home folder in a game's files, where exporters often leave it."""

import os
from pathlib import Path

from engine.tools.build.project import GameProject

_SHORTEST_REVEALING_PATH = 7
"""A shorter one, such as /root, says nothing of its owner, and turns up by chance."""


def files_with_home_path(game: GameProject) -> list[str]:
    home = Path(os.path.expanduser("~"))
    if len(str(home)) < _SHORTEST_REVEALING_PATH:
        return []
    spellings = _spellings_of(home)
    names = []
    for name in game.files:
        data = game.read(name)
        if any(spelling in data for spelling in spellings):
            names.append(name)
    return names


def _spellings_of(path: Path) -> list[bytes]:
    """With forward slashes, with backslashes, and with those doubled, as Python's repr writes them."""
    plain = os.fsencode(path.as_posix())
    return [plain, plain.replace(b"/", b"\\"), plain.replace(b"/", b"\\\\")]
