"""How a scene's files, the resources and the bindings stood when it was loaded.

Saving the scene writes only what has changed since. So the values that the game's code had set before the
load stay out of the file. So do those that other scenes, or plugins as they wake, have set after it.
"""

import copy
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from engine.ecs.base_world import internals
from engine.ecs.input.input import Input
from engine.ecs.reflect.fields import fields_of
from engine.ecs.watching import Sources
from engine.ecs.world import World
from engine.errors import EngineError

Setting: TypeAlias = Any
"""The value of a resource's field, or a binding."""
SettingValues: TypeAlias = dict[type, dict[str, Setting]]
"""The fields of each resource that a scene may hold, and under Input, the game's bindings."""

_UNSET = object()
_MUTABLE_CONTAINERS = (list, dict, set)


class _ForeignChange(NamedTuple):
    """The value of a field or a binding before and after another scene set it."""

    before: object
    after: object


@dataclass
class SceneBaseline:
    """How things stood when a scene was loaded. An edit is whatever differs from this. No save holds it."""

    texts: dict[Path, str]
    """The text of the scene and of each of its prefabs."""
    watched: Sources | None
    """None if the files must be read again to know whether they have changed."""
    settings: SettingValues
    error: str = ""
    """What is wrong with the files as they are now."""
    foreign_changes: dict[type, dict[str, _ForeignChange]] = field(default_factory=dict)
    """The settings that other scenes have set since."""

    def note_foreign_changes(self, before: SettingValues, after: SettingValues) -> None:
        """Record what another scene's load has changed."""
        for cls, values in after.items():
            for name, value in values.items():
                old_value = before.get(cls, {}).get(name, _UNSET)
                if not is_unchanged(value, old_value):
                    # The old value may have been a third scene's.
                    original = self.without_foreign_changes(cls, {name: old_value}).get(name, _UNSET)
                    self.foreign_changes.setdefault(cls, {})[name] = _ForeignChange(original, value)

    def note_plugin_settings(self, before: SettingValues, after: SettingValues) -> None:
        """Count what a plugin has set on waking as set before the load, as if it had never slept."""
        for cls, values in after.items():
            if cls not in before:
                self.settings[cls] = dict(values)
            elif cls in self.settings:  # otherwise the game has added the resource since the load
                for name, value in values.items():
                    if not is_unchanged(value, before[cls].get(name, _UNSET)):
                        self.settings[cls][name] = value

    def without_foreign_changes(self, cls: type, values: Mapping[str, Setting]) -> dict[str, Setting]:
        """The values, with each that is still another scene's put back to what it was."""
        restored = dict(values)
        for name, change in self.foreign_changes.get(cls, {}).items():
            if is_unchanged(restored.get(name, _UNSET), change.after):
                restored[name] = change.before
        return {name: value for name, value in restored.items() if value is not _UNSET}

    def inherit_foreign_changes(self, earlier: "SceneBaseline") -> None:
        """For the baseline of a file that has just been saved without what other scenes have set."""
        self.foreign_changes = earlier.foreign_changes
        self.settings = {
            cls: self.without_foreign_changes(cls, values) for cls, values in self.settings.items()
        }


def current_settings(world: World) -> SettingValues:
    from engine.persistence.scenes.classes import scene_resources

    settings: SettingValues = {}
    for cls, resource in scene_resources(world).items():
        with suppress(EngineError):  # a class whose fields can't be read is refused when the scene is saved
            settings[cls] = field_values(resource)
    settings[Input] = dict(internals(world).input.game_bindings)
    return settings


def field_values(resource: object) -> dict[str, object]:
    """A resource's fields. Lists, dicts and sets are copied, since they may be edited in place."""
    values = {}
    for name in fields_of(type(resource)):
        if hasattr(resource, name):
            value = getattr(resource, name)
            values[name] = copy.copy(value) if type(value) in _MUTABLE_CONTAINERS else value
    return values


def is_unchanged(value: object, old_value: object) -> bool:
    """Whether a field still holds what `field_values` found in it."""
    if type(value) in _MUTABLE_CONTAINERS and type(value) is type(old_value):
        from engine.persistence.scenes.toml import same_value

        with suppress(ValueError):  # arrays in it don't compare
            return same_value(value, old_value)
    return value is old_value
