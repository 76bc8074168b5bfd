"""The seam that every feature plugs into, the engine's own too. docs/plugins.md shows how to use it.

A plugin is a function that takes the app. A game needs none of these names.
"""

from engine.app.plugins import Plugin
from engine.ecs.changes import ChangeDetector
from engine.ecs.extensions import (
    Timing,
    add_draws,
    add_state,
    declare,
    describe,
    find_resource,
    is_repeating,
    mark_derived,
    on_add,
    on_remove,
    on_resource_reset,
    on_scene_reload,
    on_scene_save,
    remove_resource,
    service,
    timing,
)
from engine.ecs.reflect.checks import Checked
from engine.ecs.reflect.shapes import immutable

__all__ = [
    "ChangeDetector",
    "Checked",
    "Plugin",
    "Timing",
    "add_draws",
    "add_state",
    "declare",
    "describe",
    "find_resource",
    "immutable",
    "is_repeating",
    "mark_derived",
    "on_add",
    "on_remove",
    "on_resource_reset",
    "on_scene_reload",
    "on_scene_save",
    "remove_resource",
    "service",
    "timing",
]
