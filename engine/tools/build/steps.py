"""A build, from its first step to its last."""

import json
import shutil
from collections.abc import Callable
from importlib import metadata
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeAlias

from engine.errors import EngineError
from engine.tools.build import compiling
from engine.tools.build.file_references import check_files
from engine.tools.build.file_selection import WORK_FOLDER_PREFIX
from engine.tools.build.folders import files_in
from engine.tools.build.home_paths import files_with_home_path
from engine.tools.build.import_checks import check_declared, check_installed, scripts_of
from engine.tools.build.libraries import add_libraries, requirements_of_build
from engine.tools.build.licences import keep_font_licences, keep_licence
from engine.tools.build.program import add_program, read_icon
from engine.tools.build.project import GameProject
from engine.tools.build.python import add_python
from engine.tools.build.replacing import carry_over, check_way_is_clear, write_manifest
from engine.tools.build.summary import short_list, summary_of
from engine.tools.build.target_system import PYTHON_VERSION, TargetSystem
from engine.tools.build.trimming import trim
from engine.tools.launcher.protocol import ABOUT_FILE, ICON_FILE, AboutGame, PrecompileReport

STEP_COUNT = 7
BeginStep: TypeAlias = Callable[[str, Path | None], object]
"""Is told of each step, with a folder that grows as the step goes on, if there is one."""


def archive_of(game: GameProject, system: TargetSystem, output: Path) -> Path:
    """Where a build's zip goes."""
    return output / f"{game.name}-{system.name}.zip"


def build_game(game: GameProject, system: TargetSystem, output: Path, begin_step: BeginStep) -> list[str]:
    """Returns a summary and its notes. An earlier build is replaced only once this one is whole."""
    folder = output / game.name
    archive = archive_of(game, system, output)
    try:
        check_way_is_clear(folder, archive)
        builder = _GameBuilder(game, system, begin_step)
        output.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=WORK_FOLDER_PREFIX, dir=output) as work:
            root = Path(work, "new", game.name)
            notes = builder.write(root)
            begin_step("Zipping", Path(work, "zip"))
            new_archive = _zip(root, Path(work, "zip"))
            if folder.exists():
                if added := carry_over(folder, root):
                    notes.append(f"kept in the folder, but not put in the zip: {short_list(added)}")
                folder.rename(Path(work, "old"))
            root.rename(folder)
            new_archive.replace(archive)
        if revealing := files_with_home_path(game):
            notes.append(f"the path of your home folder is inside {short_list(revealing)}")
        return summary_of(game) + [f"note: {note}" for note in notes]
    except OSError as error:
        raise EngineError(f"the build stopped: {error}") from None


class _GameBuilder:
    """Writes the folder of one build. Making one runs every check that needs no download."""

    def __init__(self, game: GameProject, system: TargetSystem, begin_step: BeginStep) -> None:
        self._game = game
        self._system = system
        self._begin_step = begin_step
        begin_step("Checking the game's files", None)
        self._scripts = scripts_of(game)
        check_files(game, self._scripts)
        self._requirements = requirements_of_build(game, self._scripts)
        check_declared(game, self._scripts, self._requirements)
        self._icon = read_icon(game)

    def write(self, root: Path) -> list[str]:
        """Returns notes for the developer."""
        notes = self._add_python_and_libraries(root)
        check_installed(self._game, self._scripts, root / "runtime/libraries")
        self._add_launcher(root)
        notes += self._compile(root)
        trim(self._game, self._scripts, root / "runtime")
        return notes

    def _add_python_and_libraries(self, root: Path) -> list[str]:
        runtime = root / "runtime"
        licences = root / "licences"
        self._begin_step(f"Adding Python {PYTHON_VERSION}", self._system.cache)
        add_python(self._system, runtime, licences)
        self._begin_step("Adding the libraries", runtime / "libraries")
        notes = add_libraries(self._game, self._requirements, self._system, runtime, licences)
        notes += keep_font_licences(self._game, licences)
        if self._system.is_windows:  # The program is made from distlib's launcher.
            notes += keep_licence(metadata.distribution("distlib"), licences)
        return notes

    def _add_launcher(self, root: Path) -> None:
        start_script = Path(__file__).with_name(compiling.START_SCRIPT)
        shutil.copyfile(start_script, root / "runtime" / start_script.name)
        about = AboutGame(self._game.name, self._game.version, has_icon=self._icon is not None)
        (root / ABOUT_FILE).write_text(json.dumps(about._asdict()))
        if self._icon:
            self._icon.save(root / ICON_FILE)
        add_program(self._game, self._icon, self._system, root)

    def _compile(self, root: Path) -> list[str]:
        """Add the game, and compile it and the engine. Then remove the compiler, unless play may need it."""
        runtime = root / "runtime"
        self._begin_step("Compiling the modules", runtime)
        compiling.compile_modules(self._system, runtime, "runtime")
        self._begin_step("Adding the engine's machine code", None)
        compiling.add_kernels(self._system, runtime)
        self._begin_step("Playing the game, to compile its systems", None)
        report = self._play_a_copy(root)
        self._add_game(root)
        compiling.compile_modules(self._system, runtime, "game")

        report.uncompiled += compiling.kernels_outside_engine(self._scripts, runtime / "libraries")
        if not compiling.needs_compiler(self._game, self._scripts, report):
            compiling.remove_compiler(root)
        return report.notes + compiling.notes_on_compiler(self._game, report)

    def _play_a_copy(self, root: Path) -> PrecompileReport:
        """Of all that the game writes meanwhile, only the machine code of its systems stays."""
        before = files_in(root)
        self._add_game(root)
        report = compiling.precompile_systems(self._system, root / "runtime")
        shutil.rmtree(root / "game")
        for name in files_in(root) - before:
            if not name.startswith("runtime/cache/systems/"):
                (root / name).unlink()
        return report

    def _add_game(self, root: Path) -> None:
        for name in self._game.files:
            path = root / "game" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(self._game.read(name))


def _zip(root: Path, folder: Path) -> Path:
    """Returns the zip, which it writes in `folder`."""
    write_manifest(root)
    for path in root.rglob("*"):  # Any user of the player's machine must be able to read it.
        permissions = 0o755 if path.is_dir() else 0o644
        path.chmod(path.stat().st_mode | permissions)
    return Path(shutil.make_archive(str(folder / "all"), "zip", root.parent, root.name))
