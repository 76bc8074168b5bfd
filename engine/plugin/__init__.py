"""The seam that every feature plugs into, the engine's own too. docs/plugins.md shows how to use it.

A plugin is a function that takes the app. A game needs none of these names.
"""

from engine.ecs.extensions import (
    Host,
    add_draws,
    add_state,
    declare,
    describe,
    is_repeating,
    mark_derived,
    on_add,
    on_remove,
    on_scene_save,
    service,
)
from engine.ecs.reflect.checks import Checked
from engine.ecs.reflect.shapes import immutable

__all__ = [
    "Checked",
    "Host",
    "add_draws",
    "add_state",
    "declare",
    "describe",
    "immutable",
    "is_repeating",
    "mark_derived",
    "on_add",
    "on_remove",
    "on_scene_save",
    "service",
]
