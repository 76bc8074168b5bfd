"""Compiling with the build's own Python, so that the player's machine has nothing left to compile."""

import hashlib
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

from engine.build.system import System
from engine.build.traces import hide_path
from engine.launcher.rehearsal import NOTE

START = "ecliptic_start.py"
_COMPILE = """
import compileall, pathlib, py_compile, sys
root, mode = pathlib.Path(sys.prefix).parents[1], py_compile.PycInvalidationMode.UNCHECKED_HASH
compileall.compile_dir(root / sys.argv[1], quiet=2, force=True, stripdir=str(root), invalidation_mode=mode)
"""


def compile_modules(system: System, runtime: Path, folder: str) -> None:
    """Their bytecode is never checked against the files' times, which unzipping changes."""
    system.python(runtime, "-W", "ignore", "-c", _COMPILE, folder)


def compile_kernels(system: System, runtime: Path) -> None:
    """They are kept for the next build, which then compiles only those that this game did without."""
    libraries, digest = runtime / "libraries", hashlib.sha256()
    for path in sorted((*libraries.glob("engine/**/*.py"), *libraries.glob("[nl]*.dist-info/METADATA"))):
        digest.update(path.read_bytes())
    kept = system.cache / f"kernels-2-{digest.hexdigest()[:16]}"
    if kept.exists():
        shutil.copytree(kept, runtime / "cache")
    workers = 1 if kept.exists() else min(os.cpu_count() or 1, 4)
    with ThreadPoolExecutor() as pool:
        shares = (f"{n}/{workers}" for n in range(workers))
        list(pool.map(lambda share: system.python(runtime, runtime / START, ECLIPTIC_KERNELS=share), shares))
    if workers > 1:  # one may have overwritten another's index of a kernel that both call
        system.python(runtime, runtime / START, ECLIPTIC_KERNELS="0/1")
    hide_path(runtime / "cache", runtime.parent)
    for older in set(system.cache.glob("kernels-*")) - {kept}:
        shutil.rmtree(older)
    shutil.copytree(runtime / "cache", kept, dirs_exist_ok=True)


def rehearse(system: System, runtime: Path) -> list[str]:
    """Returns the notes that it made. It meets none of the developer's saves or settings."""
    with TemporaryDirectory() as home:
        folders = dict.fromkeys(
            ("HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME", "WIN_PD_OVERRIDE_LOCAL_APPDATA"), home
        )
        printed = system.python(runtime, runtime / START, "--rehearse", **folders)
    hide_path(runtime / "cache", runtime.parent)
    return [line.removeprefix(NOTE) for line in printed.splitlines() if line.startswith(NOTE)]
