"""A build, from its first step to its last."""

import json
import shutil
from collections.abc import Callable
from importlib import metadata
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeAlias

from engine.errors import EngineError
from engine.tools.build.compiling import (
    COMPILER,
    START,
    add_kernels,
    compile_modules,
    rehearse,
    settle_compiler,
)
from engine.tools.build.game import Game
from engine.tools.build.imports import check_declared, check_installed, imported_libraries, scripts_of
from engine.tools.build.libraries import add_libraries, needs_of
from engine.tools.build.licences import keep_font_licences, keep_licence
from engine.tools.build.missing import check_files
from engine.tools.build.program import add_program, read_icon
from engine.tools.build.python import add_python
from engine.tools.build.replacing import carry_over, check_way_is_clear, files_in, write_manifest
from engine.tools.build.selection import MARK
from engine.tools.build.summary import listed, summary_of
from engine.tools.build.system import VERSION, System
from engine.tools.build.traces import files_with_paths
from engine.tools.build.trimming import trim

STEPS = 7
Begin: TypeAlias = Callable[[str, Path | None], object]
"""Is told of each step, with a folder that grows as the step goes on, if there is one."""


def build_game(game: Game, system: System, output: Path, begin: Begin) -> list[str]:
    """Returns a summary and its notes. An earlier build is replaced only once this one is whole."""
    goal = output / game.name
    archive = output / f"{game.name}-{system.name}.zip"
    try:
        check_way_is_clear(goal, archive)
        begin("Checking the game's files", None)
        scripts = scripts_of(game)
        check_files(game, scripts)
        imported = imported_libraries(scripts)
        needs = needs_of(game, imported)
        check_declared(game, scripts, needs)
        icon = read_icon(game)
        output.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".building-", dir=output) as work:
            root = Path(work, "new", game.name)
            notes = _add_runtime(game, needs, system, root, begin)
            check_installed(game, scripts, root / "runtime/libraries")
            if icon:
                icon.save(root / "runtime/icon.png")
            add_program(game, icon, system, root)
            printed = _compile(game, system, root, begin)
            notes += settle_compiler(game, printed, root, not imported.isdisjoint(COMPILER))
            trim(game, scripts, root / "runtime")
            begin("Zipping", Path(work, "zip"))
            write_manifest(root)
            for path in root.rglob("*"):  # so that any user of the player's machine can read it
                path.chmod(path.stat().st_mode | (0o755 if path.is_dir() else 0o644))
            zipped = shutil.make_archive(str(Path(work, "zip/all")), "zip", root.parent, game.name)
            if goal.exists():
                if kept := carry_over(goal, root):
                    notes.append(f"kept in the folder, but not put in the zip: {listed(kept)}")
                goal.rename(Path(work, "old"))
            root.rename(goal)
            Path(zipped).replace(archive)
        if telling := files_with_paths(game):
            notes.append(f"the path of your home folder is inside {listed(telling)}")
        return [*summary_of(game), *(f"note: {note}" for note in notes)]
    except OSError as error:
        raise EngineError(f"the build stopped: {error}") from None


def _add_runtime(game: Game, needs: list[str], system: System, root: Path, begin: Begin) -> list[str]:
    runtime = root / "runtime"
    licences = root / "licences"
    begin(f"Adding Python {VERSION}", system.cache)
    add_python(system, runtime, licences)
    begin("Adding the libraries", runtime / "libraries")
    notes = add_libraries(game, needs, system, runtime / "libraries", licences)
    notes += keep_font_licences(game, licences)
    if system.is_windows:
        notes += keep_licence(metadata.distribution("distlib"), licences)
    shutil.copyfile(Path(__file__).with_name(START), runtime / START)
    about = {"name": game.name, "version": game.version, "has_icon": game.icon is not None}
    (root / MARK).write_text(json.dumps(about))
    return notes


def _compile(game: Game, system: System, root: Path, begin: Begin) -> list[str]:
    """Returns what the rehearsal printed. Of what it writes, only compiled code stays."""
    runtime = root / "runtime"
    begin("Compiling the modules", runtime)
    compile_modules(system, runtime, "runtime")
    begin("Adding the engine's machine code", None)
    add_kernels(system, runtime)
    begin("Playing the game, to compile its systems", None)
    before = files_in(root)
    _add_game(game, root)
    printed = rehearse(system, runtime)
    shutil.rmtree(root / "game")
    for name in files_in(root) - before:
        if not name.startswith("runtime/cache/"):
            (root / name).unlink()
    _add_game(game, root)
    compile_modules(system, runtime, "game")
    return printed


def _add_game(game: Game, root: Path) -> None:
    for name in game.files:
        path = root / "game" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(game.read(name))
