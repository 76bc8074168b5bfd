"""ecliptic edit"""

from pathlib import Path
from typing import Annotated

import typer

from engine.app.app import App
from engine.assets.paths import locate
from engine.errors import require
from engine.tools.cli import setup
from engine.tools.cli.plugins import Plugins


def edit(
    scene: Annotated[Path, typer.Argument(metavar="SCENE", help="A scene file, which need not exist yet.")],
    plugin: setup.Plugins = None,
    size: setup.Size = "1280x720",
    quality: setup.QualityName = "auto",
) -> None:
    """Compose a scene with the mouse, and play it in place."""
    from engine.tools.editor import editor

    def make_app() -> App:
        app = setup.app_for(scene, size=setup.parse_size(size), quality=quality)
        app.runtime.code = Plugins(app, plugin or ())
        return app

    require(scene.suffix.lower() == ".toml", f"{scene}: a scene is a .toml file")
    editor.edit(locate(scene), make_app, [each for each in plugin or () if each.is_file()])
