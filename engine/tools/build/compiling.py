"""Compiling a game ahead, so that the player's machine has nothing left to compile and needs no compiler."""

import re
import shutil
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path
from tempfile import TemporaryDirectory

from engine.compiler.kernels.installing import compile_kernels, engine_kernels
from engine.compiler.runtime import storage
from engine.compiler.runtime.targets import X86_LEVELS, CompileTarget
from engine.errors import EngineError
from engine.tools.build.import_checks import imported_libraries
from engine.tools.build.project import GameProject
from engine.tools.build.scripts import GameScript
from engine.tools.build.target_system import TargetSystem
from engine.tools.launcher.protocol import PRECOMPILE_OPTION, PrecompileReport

START_SCRIPT = "ecliptic_start.py"
_LIBRARIES_OF_COMPILER = ("llvmlite", "pyelftools")
_FOLDERS_OF_USER = ("HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME", "WIN_PD_OVERRIDE_LOCAL_APPDATA")
_IMPORT_OF_ENGINE = re.compile(rb"\b(from|import)\s+engine\b")
_COMPILE_FOLDER = """
import compileall, pathlib, py_compile, sys
root = pathlib.Path(sys.prefix).parents[1]
mode = py_compile.PycInvalidationMode.UNCHECKED_HASH
compileall.compile_dir(root / sys.argv[1], quiet=2, force=True, stripdir=str(root), invalidation_mode=mode)
"""


def compile_modules(system: TargetSystem, runtime: Path, folder: str) -> None:
    """Compile a folder of the build to bytecode. That ignores the files' times, which unzipping changes."""
    system.run_python(runtime, "-W", "ignore", "-c", _COMPILE_FOLDER, folder)


def add_kernels(system: TargetSystem, runtime: Path) -> None:
    """Add the engine's machine code for each level of processor. This machine compiles for either system."""
    targets = [CompileTarget("win32" if system.is_windows else "linux", cpu) for cpu in X86_LEVELS]
    try:
        _copy_kernels(targets, runtime)
    except OSError:  # One of them is out of date, or has never been compiled for these targets.
        compile_kernels(targets, checks_bounds=False)
        _copy_kernels(targets, runtime)


def _copy_kernels(targets: list[CompileTarget], runtime: Path) -> None:
    code = runtime / "libraries/engine/compiler/runtime/code"
    for kernel in engine_kernels():
        for target in targets:
            kernel.copy_to(code / storage.folder_name(target), target)


def precompile_systems(system: TargetSystem, runtime: Path) -> PrecompileReport:
    """Have the launcher play the game. It meets none of the developer's saves or settings."""
    with TemporaryDirectory() as home:
        variables = dict.fromkeys(_FOLDERS_OF_USER, home)
        printed = system.run_python(runtime, runtime / START_SCRIPT, PRECOMPILE_OPTION, **variables)
    return PrecompileReport.from_text(printed)


def kernels_outside_engine(scripts: list[GameScript], libraries: Path) -> list[str]:
    """A sentence for each file of the game, or of a library, that defines kernels.

    Those are compiled on the player's machine, since their code is for one processor and one path.
    """
    sentences = []
    for script in [*scripts, *_scripts_that_may_have_kernels(libraries)]:
        if line := script.line_of_kernel():
            sentences.append(f"the kernel at {script.name}:{line} is compiled on the player's machine")
    return sentences


def _scripts_that_may_have_kernels(libraries: Path) -> Iterator[GameScript]:
    for path in sorted(libraries.rglob("*.py")):
        name = path.relative_to(libraries).as_posix()
        if name.startswith("engine/"):
            continue
        source = path.read_bytes()
        if b"kernel" in source and _IMPORT_OF_ENGINE.search(source):
            yield GameScript(name, source)


def needs_compiler(game: GameProject, scripts: list[GameScript], report: PrecompileReport) -> bool:
    """Raises if the game certainly does, but forbids it."""
    if game.compiler is False and report.uncompiled:
        reasons = "".join(f"\n  {reason}" for reason in report.uncompiled)
        raise EngineError(f"pyproject.toml says `compiler = false`, but the game would need one:{reasons}")
    if not imported_libraries(scripts).isdisjoint(_LIBRARIES_OF_COMPILER):
        return True
    if game.compiler is None:
        return bool(report.uncompiled or report.may_change)
    return game.compiler


def notes_on_compiler(game: GameProject, report: PrecompileReport) -> list[str]:
    """Why the compiler stays, or what may be slow without it."""
    if game.compiler is None:
        reasons = report.uncompiled + report.may_change
        return [f"the compiler stays, which doubles the size, since {reason}" for reason in reasons]
    if game.compiler is False:
        return [f"{reason}; if it does, that system runs as plain Python" for reason in report.may_change]
    return []


def remove_compiler(root: Path) -> None:
    """Remove its libraries and their licences, apart from one that another library requires."""
    folder = root / "runtime/libraries"
    libraries = list(metadata.distributions(path=[str(folder)]))
    requirements = []
    for library in libraries:
        requirements += [text.lower() for text in library.requires or () if "extra" not in text]
    for library in libraries:
        is_required = any(text.startswith(library.name) for text in requirements)
        if library.name not in _LIBRARIES_OF_COMPILER or is_required:
            continue
        shutil.rmtree(root / "licences" / f"{library.name}-{library.version}")
        top_folders = {file.parts[0] for file in library.files or ()}
        for name in top_folders - {"..", "bin"}:
            shutil.rmtree(folder / name, ignore_errors=True)
