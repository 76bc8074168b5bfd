"""Systems' machine code, in memory and on disk.

A file is named for a hash of the very text that it was made from, so nothing can make it stale.
"""

import ctypes
import os
import threading
from collections.abc import Callable
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any, TypeAlias

from engine.compiler.runtime import storage
from engine.compiler.runtime.images import Image, load_image
from engine.compiler.runtime.targets import Target, host_target, installed_targets

Entry: TypeAlias = Callable[..., None]
"""Calling it lets other threads run."""
_ENTRY = ctypes.CFUNCTYPE(None, ctypes.c_int64, ctypes.c_int64, ctypes.c_void_p, ctypes.c_char_p)
_MOST_FILES = 2000
"""The cache forgets its oldest files once it has more than this."""
_lock = threading.Lock()
_loaded: dict[str, Entry] = {}


def cached_entry(key: str) -> Entry | None:
    with _lock:
        if key not in _loaded and (contents := storage.read(path_of(key))):
            _loaded[key] = _ENTRY(load_image(Image(*contents)))
        return _loaded.get(key)


def compiled_entry(key: str, text: str) -> Entry | None:
    """None in a built game that has no compiler, unless its build compiled this very text."""
    if (entry := cached_entry(key)) or not find_spec("llvmlite"):
        return entry
    from engine.compiler.llvm import compile_image

    image = compile_image(text, _target())
    keep(key, tuple(image))
    with _lock:
        return _loaded.setdefault(key, _ENTRY(load_image(image)))


def path_of(name: str) -> Path:
    return storage.cache_folder() / "systems" / storage.folder_name(_target()) / name


def keep(name: str, contents: Any) -> None:
    """With nowhere to write, each launch compiles."""
    path = path_of(name)
    if storage.write(path, contents):
        with suppress(OSError):  # another process may be forgetting them too
            files = list(path.parent.iterdir())
            if len(files) > _MOST_FILES:
                for old in sorted(files, key=os.path.getmtime)[: _MOST_FILES // 2]:
                    old.unlink()


def _target() -> Target:
    """A built game's systems are compiled once, for the oldest processor that a player may have."""
    return installed_targets()[0] if storage.IS_BUILT else host_target()
