"""`ecliptic check`: loading a scene only to find its mistakes."""

from engine.tools.cli import options
from engine.tools.cli.apps import SceneRequest, open_scene


def check(scene: options.Scene, plugin: options.Plugins = None) -> None:
    """Report every mistake in a scene, each with its file, line, entity and field."""
    with open_scene(SceneRequest(scene=scene, plugins=plugin)) as (app, _):
        app.step(0)
        print(f"{scene}: no mistakes in {len(app.world)} entities")
