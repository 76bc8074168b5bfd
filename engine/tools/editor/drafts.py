"""Unsaved work that outlives a crash. Each editor has a draft of its own, which it holds a lock on."""

import hashlib
import json
import secrets
from contextlib import suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from engine.ecs.files import write_text
from engine.ecs.folders import data_folder


class Draft:
    def __init__(self, scene: Path) -> None:
        self._prefix = hashlib.sha256(bytes(scene.resolve())).hexdigest()[:16]
        self._folder = data_folder("ecliptic") / "drafts"
        self.path = self._folder / f"{self._prefix}-{secrets.token_hex(4)}.json"
        self._lock = _lock_of(self.path)

    def write(self, contents: dict[str, Any]) -> None:
        if not self._lock.is_locked:
            with suppress(OSError):  # the write says what is wrong with the folder
                self._lock.acquire()
        write_text(self.path, json.dumps(contents))

    def discard(self) -> None:
        self.path.unlink(missing_ok=True)
        if self._lock.is_locked:
            self._lock.release()
            with suppress(OSError):
                Path(self._lock.lock_file).unlink()

    def adopt(self) -> bool:
        """Take over the scene's newest draft whose editor has ended. Returns whether there was one."""
        drafts = self._folder.glob(f"{self._prefix}*.json")
        for path in sorted(drafts, key=lambda each: each.stat().st_mtime_ns, reverse=True):
            lock = _lock_of(path)
            with suppress(Timeout):
                lock.acquire()
                self.path = path
                self._lock = lock
                return True
        return False

    def release(self) -> None:
        """Leave it for the next editor of this scene."""
        self._lock.release(force=True)


def _lock_of(draft: Path) -> FileLock:
    return FileLock(draft.with_suffix(".lock"), blocking=False)
