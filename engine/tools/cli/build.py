"""ecliptic build"""

import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from engine.errors import require, require_choice, suggest
from engine.tools.cli import setup


def build(
    game: Annotated[str, typer.Argument(metavar="GAME", help="A folder with a main.py, or a sample's name.")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="Where to put it.")],
    system: Annotated[
        str | None, typer.Option("--for", help="linux or windows; by default, this one.")
    ] = None,
) -> None:
    """Make a folder and a zip that run with no Python installed."""
    system = (system or ("windows" if sys.platform == "win32" else "linux")).lower()
    require_choice("--for", system, ("linux", "windows"))
    has_tools = all(map(find_spec, ("distlib", "packaging", "pathspec", "rattler", "uv", "yaml")))
    require(has_tools, 'building needs the `build` extra: in Ecliptic\'s folder, pip install ".[build]"')
    from engine.tools.build.game import from_folder, from_sample
    from engine.tools.build.steps import STEPS, build_game
    from engine.tools.build.system import System
    from engine.tools.cli.progress import Progress

    output = output.resolve()
    known = setup.samples()
    is_sample = game.lower() in known and not Path(game, "main.py").exists()
    require(
        is_sample or Path(game).is_dir(), f"there is no folder or sample named {game!r}{suggest(game, known)}"
    )
    made = (
        from_sample(known[game.lower()], [*known]) if is_sample else from_folder(Path(game).resolve(), output)
    )
    progress = Progress(STEPS)
    with progress.shown():
        notes = build_game(made, System(system), output, progress.begin)
    archive = output / f"{made.name}-{system}.zip"
    print(
        *notes,
        f"Built {output / made.name}",
        f"and {archive}, {archive.stat().st_size / 1e6:.0f} MB",
        sep="\n",
    )
