"""`ecliptic edit`: the options. `engine.tools.editor` does the work."""

from pathlib import Path
from typing import Annotated

import typer

from engine.app.app import App
from engine.assets.paths import locate
from engine.errors import require
from engine.tools.cli import options
from engine.tools.cli.apps import app_for_scene_file
from engine.tools.cli.plugins import UserPlugins


def edit(
    scene: Annotated[Path, typer.Argument(metavar="SCENE", help="A scene file, which need not exist yet.")],
    plugin: options.Plugins = None,
    size: options.Size = options.DEFAULT_SIZE,
    quality: options.QualityName = "auto",
) -> None:
    """Compose a scene with the mouse, and play it in place."""
    from engine.tools.editor import editor

    plugins = plugin or []

    def make_app() -> App:
        app = app_for_scene_file(scene, size=options.parse_size(size), quality=quality)
        app.runtime.code = UserPlugins(app, plugins)
        return app

    require(scene.suffix.lower() == ".toml", f"{scene}: a scene is a .toml file")
    editor.edit(locate(scene), make_app, [path for path in plugins if path.is_file()])
