"""Compiling a game ahead, so that the player's machine has nothing left to compile and needs no compiler."""

import shutil
from importlib import metadata
from pathlib import Path
from tempfile import TemporaryDirectory

from engine.compiler.kernels.installing import compile_kernels, engine_kernels
from engine.compiler.runtime import storage
from engine.compiler.runtime.targets import X86_LEVELS, Target
from engine.errors import EngineError
from engine.tools.build.game import Game
from engine.tools.build.system import System
from engine.tools.launcher.rehearsal import NOTE, UNFORESEEN, UNREACHED

COMPILER = ("llvmlite", "pyelftools")
"""The libraries that only compiling needs."""
START = "ecliptic_start.py"
_COMPILE = """
import compileall, pathlib, py_compile, sys
root, mode = pathlib.Path(sys.prefix).parents[1], py_compile.PycInvalidationMode.UNCHECKED_HASH
compileall.compile_dir(root / sys.argv[1], quiet=2, force=True, stripdir=str(root), invalidation_mode=mode)
"""


def compile_modules(system: System, runtime: Path, folder: str) -> None:
    """Their bytecode is never checked against the files' times, which unzipping changes."""
    system.python(runtime, "-W", "ignore", "-c", _COMPILE, folder)


def add_kernels(system: System, runtime: Path) -> None:
    """For each level of processor. This machine compiles any that it hasn't yet, for either system."""
    targets = [Target("win32" if system.is_windows else "linux", cpu) for cpu in X86_LEVELS]
    compile_kernels(targets, checks_bounds=False)
    for kernel in engine_kernels():
        for target in targets:
            folder = runtime / "libraries/engine/compiler/runtime/code" / storage.folder_name(target)
            kernel.copy_to(folder, target)


def rehearse(system: System, runtime: Path) -> list[str]:
    """Returns what it printed. It meets none of the developer's saves or settings."""
    with TemporaryDirectory() as home:
        folders = dict.fromkeys(
            ("HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME", "WIN_PD_OVERRIDE_LOCAL_APPDATA"), home
        )
        return system.python(runtime, runtime / START, "--rehearse", **folders).splitlines()


def settle_compiler(game: Game, printed: list[str], root: Path, is_imported: bool) -> list[str]:
    """Take the compiler out, unless the rehearsal shows that the game may need it. Returns the notes."""
    notes, unreached, unforeseen = (
        [line.removeprefix(start) for line in printed if line.startswith(start)]
        for start in (NOTE, UNREACHED, UNFORESEEN)
    )
    if game.compiler is False and unreached:
        reasons = "".join(f"\n  {each}" for each in unreached)
        raise EngineError(f"pyproject.toml says `compiler = false`, but the game would need one:{reasons}")
    if game.compiler is False:
        notes += [f"{each}; if it does, that system runs as plain Python" for each in unforeseen]
    elif game.compiler is None:
        notes += [
            f"the compiler stays, which doubles the size, since {each}" for each in unreached + unforeseen
        ]
    may_compile = bool(unreached or unforeseen) if game.compiler is None else game.compiler
    if not (may_compile or is_imported):
        _remove_compiler(root)
    return notes


def _remove_compiler(root: Path) -> None:
    libraries = list(metadata.distributions(path=[str(root / "runtime/libraries")]))
    needs = [need.lower() for library in libraries for need in library.requires or () if "extra" not in need]
    for library in libraries:
        if library.name in COMPILER and not any(need.startswith(library.name) for need in needs):
            shutil.rmtree(root / "licences" / f"{library.name}-{library.version}")
            for top in {file.parts[0] for file in library.files or ()} - {"..", "bin"}:
                shutil.rmtree(root / "runtime/libraries" / top, ignore_errors=True)
