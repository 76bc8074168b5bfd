"""Noticing that files have changed."""

import os
import time
import zlib
from typing import NamedTuple

from engine.ecs.files import MAX_TEXT_BYTES, PathLike

_COARSEST_CLOCK = 2_500_000_000
"""Nanoseconds. FAT keeps a file's time to two seconds, and other file systems to some milliseconds."""


class Status(NamedTuple):
    time: int
    size: int
    inode: int


class _Stamp(NamedTuple):
    status: Status | None
    """None if the file is missing, or if only its contents are known."""
    checksum: int | None = None
    """Of its contents, while it is so new that another edit could get the same time."""


class Sources:
    """The files that something was made from."""

    def __init__(self) -> None:
        self._stamps: dict[str, _Stamp] = {}

    @property
    def paths(self) -> list[str]:
        return list(self._stamps)

    def add(self, path: PathLike) -> None:
        """Call it before reading the file, so that an edit during the read is seen."""
        self._stamps[os.path.abspath(path)] = _stamp(path)

    def expect(self, path: PathLike, contents: bytes) -> None:
        """Watch a file that we wrote. Its time can't be trusted, since it may have been edited already."""
        self._stamps[os.path.abspath(path)] = _Stamp(None, zlib.crc32(contents))

    def changed(self) -> bool:
        """Whether any has changed since it was added, or since this was last asked."""
        changed = False
        for path, before in self._stamps.items():
            now = _stamp(path)
            self._stamps[path] = now
            if before.checksum is None:
                changed |= now.status != before.status
            else:
                checksum = _checksum(path) if now.checksum is None else now.checksum
                changed |= checksum != before.checksum or before.status not in (None, now.status)
        return changed


def status_of(path: PathLike) -> Status | None:
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return Status(status.st_mtime_ns, status.st_size, status.st_ino)


def _stamp(path: PathLike) -> _Stamp:
    status = status_of(path)
    if status and abs(time.time_ns() - status.time) < _COARSEST_CLOCK and status.size <= MAX_TEXT_BYTES:
        return _Stamp(status, _checksum(path))
    return _Stamp(status)


def _checksum(path: PathLike) -> int | None:
    try:
        with open(path, "rb") as file:
            return zlib.crc32(file.read(MAX_TEXT_BYTES))
    except OSError:
        return None
