"""Listing and deleting the files of a build."""

import shutil
from pathlib import Path


def files_in(folder: Path) -> set[str]:
    """The relative name of each file and link, at any depth."""
    paths = (path for path in folder.rglob("*") if path.is_symlink() or not path.is_dir())
    return {path.relative_to(folder).as_posix() for path in paths}


def remove_matching(folder: Path, patterns: str) -> None:
    """Delete the files and folders that match any of some globs, which have white space between them."""
    for pattern in patterns.split():
        for path in list(folder.glob(pattern)):
            if path.is_dir() and not path.is_symlink():
                shutil.rmtree(path)
            else:
                path.unlink(missing_ok=True)
