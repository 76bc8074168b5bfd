"""`ecliptic schema`: what scene files may hold, for a text editor to complete and check."""

import json

from engine.app.app import App
from engine.ecs.base_world import internals
from engine.persistence.scenes.schema import scene_schema
from engine.tools.cli import options
from engine.tools.cli.plugins import UserPlugins


def schema(plugin: options.Plugins = None) -> None:
    """Print a JSON Schema of scene files, for editors, with your plugins' components too."""
    with App() as app:
        UserPlugins(app, plugin or ())
        print(schema_text(app))


def schema_text(app: App) -> str:
    return json.dumps(scene_schema(internals(app.world).registry), indent=1)
