"""Noticing that files have changed, by polling them."""

import os
import time
import zlib
from typing import NamedTuple

from engine.ecs.files import MAX_TEXT_BYTES, UNSAVED_FILES, PathLike

_COARSEST_CLOCK_NS = 2_500_000_000
"""FAT keeps a file's time to two seconds, and other file systems to some milliseconds."""


class FileStatus(NamedTuple):
    """What the file system says of a file. An edit almost always changes one of these."""

    modified_ns: int
    size: int
    inode: int


class FileStatuses(dict[str, FileStatus | None]):
    """The status of any file, as it was when it was first asked for."""

    def __missing__(self, path: str) -> FileStatus | None:
        status = status_of(path)
        self[path] = status
        return status


class _FileStamp(NamedTuple):
    """What was known of a file when it was last looked at."""

    status: FileStatus | None
    """None if the file is missing, or if only its contents are known."""
    checksum: int | None = None
    """That of its contents, while it is so new that another edit could get the same time."""


class Sources:
    """The files that something was made from, watched for changes."""

    def __init__(self) -> None:
        self._stamps: dict[str, _FileStamp] = {}

    @property
    def paths(self) -> list[str]:
        """The absolute path of each."""
        return list(self._stamps)

    def add(self, path: PathLike) -> None:
        """Watch a file. Call this before reading it, so that an edit during the read is seen."""
        self._stamps[os.path.abspath(path)] = _stamp(path)

    def expect(self, path: PathLike, contents: bytes) -> None:
        """Watch a file that we wrote. Its time can't be trusted, since it may have been edited already."""
        self._stamps[os.path.abspath(path)] = _FileStamp(None, zlib.crc32(contents))

    def changed(self, statuses: FileStatuses | None = None) -> bool:
        """Whether any has changed since it was added, or since this was last asked.

        Those that are asked together may share `statuses`, so that a file which many watch is looked at once.
        """
        if statuses is None:
            statuses = FileStatuses()
        has_changed = False
        for path, before in self._stamps.items():
            if before.checksum is None and before.status == statuses[path]:
                continue
            now = _stamp(path)
            self._stamps[path] = now
            has_changed |= _differs(path, before, now)
        return has_changed

    def would_change(self) -> bool:
        """As `changed`, but the change stays to be found again."""
        stamps = dict(self._stamps)
        has_changed = self.changed()
        self._stamps = stamps
        return has_changed


def status_of(path: PathLike) -> FileStatus | None:
    """None if there is no such file."""
    if unsaved := UNSAVED_FILES.get(os.fspath(path)):
        return FileStatus(0, len(unsaved), hash(unsaved))
    return status_on_disk(path)


def status_on_disk(path: PathLike) -> FileStatus | None:
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return FileStatus(status.st_mtime_ns, status.st_size, status.st_ino)


def _stamp(path: PathLike) -> _FileStamp:
    status = status_of(path)
    if status is None:
        return _FileStamp(None)
    is_recent = abs(time.time_ns() - status.modified_ns) < _COARSEST_CLOCK_NS
    if is_recent and status.size <= MAX_TEXT_BYTES:
        return _FileStamp(status, _checksum(path))
    return _FileStamp(status)


def _differs(path: PathLike, before: _FileStamp, now: _FileStamp) -> bool:
    if before.checksum is None:
        return now.status != before.status
    if before.status is not None and before.status != now.status:
        return True
    checksum = _checksum(path) if now.checksum is None else now.checksum
    return checksum != before.checksum


def _checksum(path: PathLike) -> int | None:
    try:
        with open(path, "rb") as file:
            return zlib.crc32(file.read(MAX_TEXT_BYTES))
    except OSError:
        return None
