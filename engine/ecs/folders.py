"""Where a player's own files for a game, such as saves and settings, are kept."""

import os
import re
from pathlib import Path
from typing import NamedTuple

UNSAFE_IN_NAMES = re.compile(
    r'[<>:"/\\|?*\x00-\x1f]'  # reserved characters and control characters
    r"|^[. ]|[. ]$"  # a dot or a space at either end
    r"|^(con|prn|aux|nul|com\d|lpt\d)(?=$|\.)",  # the names of devices on Windows
    re.IGNORECASE,
)
"""It matches whatever some operating system refuses in a file's name."""


class Identity(NamedTuple):
    """Which folders are a game's own."""

    name: str
    """What its folders are called."""
    shared: str | None = None
    """The name of folders that it once shared with other games, where its older files may still be."""


def data_folder(identity: str) -> Path:
    """The folder for the saves and reports of the game with this name."""
    import platformdirs

    return platformdirs.user_data_path(_folder_name(identity), appauthor=False)


def config_folder(identity: str) -> Path:
    """The folder for the settings of the game with this name."""
    import platformdirs

    return platformdirs.user_config_path(_folder_name(identity), appauthor=False)


def _folder_name(identity: str) -> str:
    return UNSAFE_IN_NAMES.sub("_", identity) or "_"


def without_folders(text: str, names: dict[Path, str]) -> str:
    """Text that is fit to hand to someone else: with a name in place of each folder, and ~ for the home."""
    home = Path(os.path.expanduser("~"))
    for folder, name in (names | {home: "~"}).items():
        is_root = folder == folder.parent
        if is_root:
            continue
        as_in_repr = str(folder).replace("\\", "\\\\")
        for spelling in (str(folder), folder.as_posix(), as_in_repr):
            text = text.replace(spelling, name)
    return text
