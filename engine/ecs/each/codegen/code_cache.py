"""The cache of systems' machine code, in memory and on disk.

A file is named for a hash of the very text that it was compiled from, so nothing can make it stale.
"""

import ctypes
import os
import threading
from collections.abc import Callable
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import TypeAlias

from engine.compiler.runtime import storage
from engine.compiler.runtime.images import Image, load_image
from engine.compiler.runtime.targets import CompileTarget, host_target, installed_targets

EntryPoint: TypeAlias = Callable[..., None]
"""A system's machine code. Other threads can run while it does.

It takes the first and the end index of a stretch of rows, the headers of its Buffers, and the packed inputs.
"""
_as_entry_point = ctypes.CFUNCTYPE(None, ctypes.c_int64, ctypes.c_int64, ctypes.c_void_p, ctypes.c_char_p)

_MOST_FILES = 2000
"""Once the folder has more files than this, the oldest half of that number is deleted."""
_lock = threading.Lock()
_loaded: dict[str, EntryPoint] = {}


def cached_entry(key: str) -> EntryPoint | None:
    """The code with this key, if it is in memory or on disk."""
    with _lock:
        if key not in _loaded:
            contents = storage.read(path_of(key))
            if contents:
                _loaded[key] = _as_entry_point(load_image(Image(*contents)))
        return _loaded.get(key)


def compiled_entry(key: str, text: str) -> EntryPoint | None:
    """The code for a text, which is compiled unless it is cached.

    None in a built game that has no compiler, unless its build compiled this very text.
    """
    entry_point = cached_entry(key)
    if entry_point is not None or not find_spec("llvmlite"):
        return entry_point
    from engine.compiler.llvm import compile_image

    image = compile_image(text, _target())
    write_file(key, tuple(image))
    with _lock:
        return _loaded.setdefault(key, _as_entry_point(load_image(image)))


def path_of(name: str) -> Path:
    """Where the cache keeps the file of this name."""
    return storage.cache_folder() / "systems" / storage.folder_name(_target()) / name


def write_file(name: str, contents: object) -> None:
    """Add a file to the cache. If there is nowhere to write, every launch compiles again."""
    path = path_of(name)
    if storage.write(path, contents):
        _delete_old_files(path.parent)


def _delete_old_files(folder: Path) -> None:
    with suppress(OSError):  # another process may be deleting them too
        files = list(folder.iterdir())
        if len(files) > _MOST_FILES:
            oldest_first = sorted(files, key=os.path.getmtime)
            for file in oldest_first[: _MOST_FILES // 2]:
                file.unlink()


def _target() -> CompileTarget:
    """A built game's systems are compiled once, for the oldest processor that a player may have."""
    return installed_targets()[0] if storage.IS_BUILT else host_target()
