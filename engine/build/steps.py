"""A build, from its first step to its last."""

import json
import shutil
from collections.abc import Callable
from importlib import metadata
from pathlib import Path
from tempfile import TemporaryDirectory

from engine.build.compiling import START, compile_kernels, compile_modules, rehearse
from engine.build.game import MARK, Game
from engine.build.libraries import add_libraries, needs_of
from engine.build.licences import keep_licence
from engine.build.missing import check_assets
from engine.build.program import add_program, read_icon
from engine.build.python import add_python
from engine.build.system import VERSION, System
from engine.errors import EngineError, require

STEPS = 7


def build_game(game: Game, system: System, output: Path, begin: Callable[[str], object]) -> list[str]:
    """Returns its notes. An earlier build is replaced only once this one is whole."""
    goal = output / game.name
    require(
        not goal.exists() or (goal / MARK).exists(),
        f"{goal} is in the way, and is not an earlier build; give -o another folder",
    )
    try:
        begin("Checking the game's files")
        check_assets(game)
        needs, icon = needs_of(game), read_icon(game)
        output.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".building-", dir=output) as work:
            root = Path(work, "new", game.name)
            runtime, licences = root / "runtime", root / "licences"
            begin(f"Adding Python {VERSION}")
            add_python(system, runtime, licences)
            begin("Adding the libraries")
            add_libraries(game, needs, system, runtime / "libraries", licences)
            _add_game(game, root)
            if icon:
                icon.save(runtime / "icon.png")
            if system.is_windows:
                keep_licence(metadata.distribution("distlib"), licences)
            add_program(game, icon, system, root)
            begin("Compiling the modules")
            compile_modules(system, runtime)
            begin("Compiling the engine's kernels, which takes minutes the first time")
            compile_kernels(system, runtime)
            begin("Playing the game, to compile its systems")
            notes = rehearse(system, runtime)
            begin("Zipping")
            for path in root.rglob("*"):  # so that any user of the player's machine can read it
                path.chmod(path.stat().st_mode | (0o755 if path.is_dir() else 0o644))
            archive = shutil.make_archive(str(Path(work, "all")), "zip", root.parent, game.name)
            if goal.exists():
                goal.rename(Path(work, "old"))
            root.rename(goal)
            Path(archive).replace(output / f"{game.name}-{system.name}.zip")
    except OSError as error:
        raise EngineError(f"the build stopped: {error}") from None
    return notes


def _add_game(game: Game, root: Path) -> None:
    for name, source in game.files.items():
        (path := root / "game" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(source.encode() if isinstance(source, str) else source.read_bytes())
    shutil.copyfile(Path(__file__).with_name(START), root / "runtime" / START)
    about = {"name": game.name, "version": game.version, "has_icon": game.icon is not None}
    (root / MARK).write_text(json.dumps(about))
