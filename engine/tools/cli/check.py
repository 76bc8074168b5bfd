"""`ecliptic check`: loading a scene, or a game's catalogues, only to find their mistakes."""

from pathlib import Path
from typing import Annotated

import typer

from engine.ecs.world import World
from engine.errors import EngineError, require
from engine.graphics.components.probes import LightProbes
from engine.tools.cli import options
from engine.tools.cli.apps import SceneRequest, open_scene, samples

_Checked = Annotated[
    str, typer.Argument(help="A sample's name, a scene file, a .po catalogue, or a folder with catalogues.")
]


def check(scene: _Checked, plugin: options.Plugins = None) -> None:
    """Report every mistake in a scene, or in a game's translations, each with its file and line."""
    path = Path(scene)
    if path.suffix.lower() == ".po" or (path.is_dir() and scene.lower() not in samples()):
        _check_translations(path)
        return
    with open_scene(SceneRequest(scene=scene, plugins=plugin)) as (app, _):
        app.step(0)
        language = app.runtime.language
        if language.shelf and language.shelf.folders:
            folders = language.shelf.folders
            _require_no_mistakes(folders, folders[0].parent, language.source)
        _report_stale_light(scene, app.world)
        print(f"{scene}: no mistakes in {len(app.world)} entities")


def _report_stale_light(scene: str, world: World) -> None:
    all_probes = [probes for _, (probes,) in world.query(LightProbes)]
    if not all_probes:
        return
    from engine.tools.baking.level import is_baked_from, level_of

    if not is_baked_from(all_probes[0], level_of(world)):
        state = "is out of date" if all_probes[0].file else "has not been made"
        print(f"{scene}: the bake of its light {state}; run `ecliptic bake {scene}`")


def _check_translations(path: Path) -> None:
    """The game is the folder that was named, or else the one that the catalogues' folder lies in."""
    from engine.tools.cli.catalogue_checks import catalogue_folders, folder_of_catalogue

    require(path.exists(), f"{path}: there is no such file")
    folders = catalogue_folders(path) if path.is_dir() else [folder_of_catalogue(path)]
    require(folders, f"{path}: this folder has no .po catalogue; to check a scene, name its file")
    is_game = path.is_dir() and not path.absolute().is_relative_to(folders[0])
    game = path.absolute() if is_game else folders[0].parent
    _require_no_mistakes(folders, game, only=path if path.is_file() else None)
    print(f"{path}: no mistakes in the translations")


def _require_no_mistakes(
    folders: list[Path], game: Path, source: str = "en", only: Path | None = None
) -> None:
    from engine.tools.cli.catalogue_checks import mistakes_in

    mistakes = mistakes_in(folders, game, source, only)
    if mistakes:
        count = "1 mistake" if len(mistakes) == 1 else f"{len(mistakes)} mistakes"
        raise EngineError("\n  ".join([f"the translations have {count}:", *mistakes]))
