"""Keeping the paths of the maker's machine out of a build."""

import os
from pathlib import Path

from engine.tools.build.game import Game

_SHORTEST_TELLING_PATH = 7
"""A shorter one, such as /root, says nothing of its owner, and turns up by chance."""


def files_with_paths(game: Game) -> list[str]:
    """The game's own files that hold the path of the home folder, as exporters and comments leave it."""
    home = Path(os.path.expanduser("~"))
    spellings = _spellings(home) if len(str(home)) >= _SHORTEST_TELLING_PATH else []
    return [name for name in game.files if any(map(game.read(name).__contains__, spellings))]


def _spellings(path: Path) -> list[bytes]:
    """With either slash, as Wine and Python's repr write it too."""
    plain = os.fsencode(path.as_posix())
    return [plain, plain.replace(b"/", b"\\"), plain.replace(b"/", b"\\\\")]
