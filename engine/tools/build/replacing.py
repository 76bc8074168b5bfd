"""Putting a build in place of the last one, and keeping the files there that no build wrote."""

import json
import shutil
import zipfile
from pathlib import Path

from engine.errors import require
from engine.tools.build.selection import MARK

_MANIFEST = "runtime/files.json"


def check_way_is_clear(goal: Path, archive: Path) -> None:
    remedy = "is in the way, and is not an earlier build; give -o another folder"
    require(not goal.exists() or (goal / MARK).exists(), f"{goal} {remedy}")
    if archive.exists():
        require(zipfile.is_zipfile(archive), f"{archive} {remedy}")
        with zipfile.ZipFile(archive) as opened:
            require(f"{goal.name}/{MARK}" in opened.namelist(), f"{archive} {remedy}")


def files_in(folder: Path) -> set[str]:
    found = (path for path in folder.rglob("*") if path.is_symlink() or not path.is_dir())
    return {path.relative_to(folder).as_posix() for path in found}


def write_manifest(root: Path) -> None:
    (root / _MANIFEST).write_text(json.dumps(sorted(files_in(root) | {_MANIFEST})))


def carry_over(old: Path, new: Path) -> list[str]:
    """Copy what has been added to the old build into the new one. Returns the names that they have there."""
    if (old / _MANIFEST).exists():
        added = files_in(old) - set(json.loads((old / _MANIFEST).read_bytes()))
    else:  # it is from a release that kept no list
        added = {name for name in files_in(old) - files_in(new) if not name.startswith("runtime/")}
    kept = []
    for name in sorted(name for name in added if "__pycache__/" not in name):
        target = name
        while (new / target).exists():
            target += ".kept"
        (new / target).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(old / name, new / target, follow_symlinks=False)
        kept.append(target)
    return kept
