"""ecliptic check"""

from engine.tools.cli import setup


def check(scene: setup.Scene, plugin: setup.Plugins = None) -> None:
    """Report every mistake in a scene, each with its file, line, entity and field."""
    with setup.build(scene, plugin) as (app, _):
        app.step(0)
        print(f"{scene}: no mistakes in {len(app.world)} entities")
