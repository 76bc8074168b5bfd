"""The pictures that the editor has painted, such as a Terrain's heights: showing them, and saving them."""

import base64
import zlib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import TypeAlias

from engine.assets.library import LIBRARY
from engine.ecs.files import UNSAVED_FILES, replacing
from engine.ecs.watching import FileStatus, status_on_disk

PaintedFiles: TypeAlias = Mapping[Path, bytes]
"""The contents of the files that a revision, or one before it, has painted."""
AutosavedPictures: TypeAlias = dict[str, tuple[str, int]]
"""For each path, its contents in base64, and a checksum of what the disk held then."""


class PictureFiles:
    """What one document knows of each file that any of its revisions has painted. A missing file is b""."""

    def __init__(self) -> None:
        self._unpainted: dict[Path, bytes] = {}
        """What each held before it was first painted, which is what the revisions before then show."""
        self._saved: dict[Path, bytes] = {}
        """What each held when it was last read or written."""
        self._statuses: dict[Path, FileStatus | None] = {}

    def contents(self, painted: PaintedFiles) -> dict[Path, bytes]:
        """What every known file holds in a revision."""
        for path in painted.keys() - self._unpainted.keys():
            self._unpainted[path] = self.reread(path)
        return {**self._unpainted, **painted}

    def unsaved(self, painted: PaintedFiles) -> dict[Path, bytes]:
        return {
            path: data for path, data in self.contents(painted).items() if data and data != self._saved[path]
        }

    def is_taken(self, path: Path) -> bool:
        """Whether a new picture can't have this path. To some systems, the case of its letters is nothing."""
        known = [*self._unpainted, *map(Path, UNSAVED_FILES), *path.parent.glob("*")]
        return str(path).casefold() in {str(other).casefold() for other in known}

    def show(self, painted: PaintedFiles) -> None:
        """From now on, whatever reads these files gets a revision's contents."""
        unsaved = self.unsaved(painted)
        before = dict(UNSAVED_FILES)
        for path, saved in self._saved.items():
            if path in unsaved:
                UNSAVED_FILES[str(path)] = unsaved[path]
            elif saved:  # A new one stays after an undo, or the assets would report that it has gone.
                UNSAVED_FILES.pop(str(path), None)
        if before != UNSAVED_FILES:
            LIBRARY.refresh()

    def hide(self) -> None:
        for path in self._saved:
            UNSAVED_FILES.pop(str(path), None)

    def write(self, path: Path, data: bytes) -> None:
        with replacing(path) as file:
            file.write(data)
        self._saved[path] = data

    def reread(self, path: Path) -> bytes:
        """Take what the disk holds now as the saved contents."""
        self._statuses[path] = status_on_disk(path)
        self._saved[path] = _read(path)
        return self._saved[path]

    def changed_on_disk(self) -> list[Path]:
        """The files that something else has written since they were last read or written here."""
        return [path for path, saved in self._saved.items() if _read(path) not in (saved, b"")]

    def were_touched(self) -> bool:
        """Whether any may have changed since this was last asked. It reads none."""
        before = self._statuses
        self._statuses = {path: status_on_disk(path) for path in before}
        return self._statuses != before

    def to_autosave(self, painted: PaintedFiles) -> AutosavedPictures:
        return {
            str(path): (base64.b64encode(data).decode(), zlib.crc32(self._saved[path]))
            for path, data in self.unsaved(painted).items()
        }


def read_autosaved(autosaved: AutosavedPictures) -> tuple[PaintedFiles, list[Path]]:
    """The pictures of an autosave, and those of them that have changed on disk since."""
    painted = {}
    changed = []
    for name, (text, checksum) in dict(autosaved).items():
        path = Path(name)
        painted[path] = base64.b64decode(text, validate=True)
        if zlib.crc32(_read(path)) != checksum:
            changed.append(path)
    return painted, changed


def _read(path: Path) -> bytes:
    with suppress(OSError):
        return path.read_bytes()
    return b""
