"""`ecliptic build`: the options. `engine.tools.build` does the work."""

import sys
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from engine.errors import require, require_choice, suggest
from engine.tools.cli.apps import samples

if TYPE_CHECKING:
    from engine.tools.build.project import GameProject

_MODULES_OF_BUILD_EXTRA = ("distlib", "packaging", "pathspec", "rattler", "uv", "yaml")


def build(
    game: Annotated[str, typer.Argument(metavar="GAME", help="A folder with a main.py, or a sample's name.")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="Where to put it.")],
    system: Annotated[
        str | None, typer.Option("--for", help="linux or windows; by default, this one.")
    ] = None,
) -> None:
    """Make a folder and a zip that run with no Python installed."""
    if not system:
        system = "windows" if sys.platform == "win32" else "linux"
    require_choice("--for", system.lower(), ("linux", "windows"))
    require(
        all(map(find_spec, _MODULES_OF_BUILD_EXTRA)),
        'building needs the `build` extra: in Ecliptic\'s folder, pip install ".[build]"',
    )
    from engine.tools.build.steps import STEP_COUNT, archive_of, build_game
    from engine.tools.build.target_system import TargetSystem
    from engine.tools.cli.progress import StepProgress

    output = output.resolve()
    project = _find_project(game, output)
    target = TargetSystem(system.lower())
    progress = StepProgress(STEP_COUNT)
    with progress.shown():
        summary = build_game(project, target, output, progress.begin_step)
    archive = archive_of(project, target, output)
    print("\n".join(summary))
    print(f"Built {output / project.name}")
    print(f"and {archive}, {archive.stat().st_size / 1e6:.0f} MB")


def _find_project(game: str, output: Path) -> "GameProject":
    """A folder with a main.py comes before a sample of the same name."""
    from engine.tools.build.project import from_folder, from_sample

    installed = samples()
    if game.lower() in installed and not Path(game, "main.py").exists():
        return from_sample(installed[game.lower()], list(installed))
    require(Path(game).is_dir(), f"there is no folder or sample named {game!r}{suggest(game, installed)}")
    return from_folder(Path(game).resolve(), output)
