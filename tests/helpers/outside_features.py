"""A pytest plugin that runs tests against copies of physics, animation and navigation outside the engine.

It shows that anyone could have written them. scripts/test_outside makes the copies, in a package `outside`.
"""

import functools
import importlib
import sys
from dataclasses import replace

import engine
from engine.app.standard_plugins import STANDARD_PLUGINS

COPIED = ("physics", "animation", "navigation")
COPIES = {
    plugin.name: replace(plugin, install=f"outside.{plugin.name}")
    for plugin in STANDARD_PLUGINS
    if plugin.name in COPIED
}
make_app = engine.App.__init__


def give_the_copies_names(plugin):
    """The tests say `from engine import RigidBody`, and must get the copy's class."""
    sys.modules[f"engine.features.{plugin.name}"] = None  # so that importing the built-in one fails
    copy = importlib.import_module(plugin.package)
    for name in plugin.wakes_on:
        module = engine.systems if name in engine.systems.__all__ else engine
        setattr(module, name, getattr(copy, name))


@functools.wraps(make_app)
def make_app_with_the_copies(app, *arguments, plugins=None, **options):
    if plugins is None:
        plugins = [plugin.name for plugin in STANDARD_PLUGINS]
    if "terrain" in plugins or "controllers" in plugins:  # they need physics, which must be the copy
        plugins = [*plugins, "physics"]
    plugins = [COPIES.get(plugin, plugin) if isinstance(plugin, str) else plugin for plugin in plugins]
    make_app(app, *arguments, plugins=plugins, **options)


for plugin in COPIES.values():
    give_the_copies_names(plugin)
engine.App.__init__ = make_app_with_the_copies
