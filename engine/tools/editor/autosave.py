"""Keeping unsaved work in the user's data folder, so that it outlives a crash."""

import hashlib
import json
import secrets
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout

from engine.ecs.files import write_text
from engine.ecs.folders import data_folder


class AutosaveFile:
    """One editor's autosave of one scene.

    Several editors may have a scene open, so each writes a file of its own and holds a lock on it. A file
    that nobody has locked was left by an editor that has ended.
    """

    def __init__(self, scene: Path) -> None:
        self._scene_hash = hashlib.sha256(bytes(scene.resolve())).hexdigest()[:16]
        self._folder = data_folder("ecliptic") / "drafts"
        self.path = self._folder / f"{self._scene_hash}-{secrets.token_hex(4)}.json"
        self._lock = _lock_for(self.path)

    def write(self, contents: Mapping[str, object]) -> None:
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

    def adopt_abandoned(self) -> bool:
        """Take over the scene's newest autosave whose editor has ended. Return whether there was one."""
        autosaves = self._folder.glob(f"{self._scene_hash}*.json")
        for path in sorted(autosaves, key=lambda each: each.stat().st_mtime_ns, reverse=True):
            lock = _lock_for(path)
            with suppress(Timeout):
                lock.acquire()
                self.path = path
                self._lock = lock
                return True
        return False

    def release(self) -> None:
        """Leave the file for the next editor of this scene."""
        self._lock.release(force=True)


def _lock_for(autosave: Path) -> FileLock:
    return FileLock(autosave.with_suffix(".lock"), blocking=False)
