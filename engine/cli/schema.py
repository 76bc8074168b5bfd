"""ecliptic schema"""

import json

from engine.app.app import App
from engine.cli import setup
from engine.cli.plugins import Plugins
from engine.core.world import internals
from engine.scene.schema import scene_schema


def schema(plugin: setup.Plugins = None) -> None:
    """Print a JSON Schema of scene files, for editors, with your plugins' components too."""
    with App() as app:
        Plugins(app, plugin or ())
        print(schema_text(app))


def schema_text(app: App) -> str:
    return json.dumps(scene_schema(internals(app.world).registry), indent=1)
