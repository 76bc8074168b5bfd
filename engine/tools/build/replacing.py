"""Putting a build in place of the last one, and keeping the files there that no build wrote."""

import json
import shutil
import zipfile
from pathlib import Path

from engine.errors import require
from engine.tools.build.folders import files_in
from engine.tools.launcher.protocol import ABOUT_FILE

_MANIFEST = "runtime/files.json"
"""The list of the files that a build wrote."""


def check_way_is_clear(folder: Path, archive: Path) -> None:
    """Raise unless each of a build's two outputs is either absent or from an earlier build."""
    complaint = "is in the way, and is not an earlier build; give -o another folder"
    require(not folder.exists() or (folder / ABOUT_FILE).exists(), f"{folder} {complaint}")
    if archive.exists():
        require(zipfile.is_zipfile(archive), f"{archive} {complaint}")
        with zipfile.ZipFile(archive) as opened:
            require(f"{folder.name}/{ABOUT_FILE}" in opened.namelist(), f"{archive} {complaint}")


def write_manifest(root: Path) -> None:
    names = sorted(files_in(root) | {_MANIFEST})
    (root / _MANIFEST).write_text(json.dumps(names))


def carry_over(old: Path, new: Path) -> list[str]:
    """Copy what has been added to the old build into the new one. Returns the names that they have there."""
    new_names = []
    for name in sorted(_files_added_to(old, new)):
        # What the old game compiled as it ran would be stale.
        if "__pycache__/" in name or name.startswith("runtime/cache/"):
            continue
        new_name = name
        while (new / new_name).exists():
            new_name += ".kept"
        (new / new_name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(old / name, new / new_name, follow_symlinks=False)
        new_names.append(new_name)
    return new_names


def _files_added_to(old: Path, new: Path) -> set[str]:
    if (old / _MANIFEST).exists():
        return files_in(old) - set(json.loads((old / _MANIFEST).read_bytes()))
    # It is from a release that kept no list.
    return {name for name in files_in(old) - files_in(new) if not name.startswith("runtime/")}
