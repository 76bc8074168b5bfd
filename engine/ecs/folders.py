"""Where a user's own files for a game are kept."""

import os
import re
from pathlib import Path
from typing import NamedTuple

import platformdirs

UNSAFE_IN_NAMES = re.compile(
    r'[<>:"/\\|?*\x00-\x1f]|^[. ]|[. ]$|^(con|prn|aux|nul|com\d|lpt\d)(?=$|\.)', re.IGNORECASE
)
"""What some system refuses in a file's name."""


class Identity(NamedTuple):
    """The name of a game's folders, and that of the shared ones which its files may be in from before."""

    name: str
    shared: str | None = None


def data_folder(identity: str) -> Path:
    return platformdirs.user_data_path(_folder_name(identity), appauthor=False)


def config_folder(identity: str) -> Path:
    return platformdirs.user_config_path(_folder_name(identity), appauthor=False)


def _folder_name(identity: str) -> str:
    return UNSAFE_IN_NAMES.sub("_", identity) or "_"


def without_folders(text: str, names: dict[Path, str]) -> str:
    """Text that is fit to hand to someone else: with a name in place of each folder, and ~ for the home."""
    for folder, name in (names | {Path(os.path.expanduser("~")): "~"}).items():
        if folder != folder.parent:
            for spelling in (str(folder), folder.as_posix(), str(folder).replace("\\", "\\\\")):
                text = text.replace(spelling, name)
    return text
