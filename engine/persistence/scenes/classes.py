"""The classes that the names in a scene file mean.

A plugin's classes are unknown until it wakes. So a name is looked for among the known classes, then in the
plugin that declares it, and only if both fail are all plugins woken: it may be a class that its plugin
doesn't declare, and otherwise the error should suggest the nearest name of all.
"""

import difflib
from collections.abc import Iterable
from dataclasses import is_dataclass

from engine.ecs.base_world import internals
from engine.ecs.input.input import Input
from engine.ecs.reflect.fields import fields_of, is_built_in
from engine.ecs.registry import Registry
from engine.ecs.world import World
from engine.errors import EngineError, suggest
from engine.persistence.scenes.toml import key_in, match_choice

SECTIONS = ("format", "entities", "actions", "axes", "resources")
"""The keys that may stand at the top of a scene, besides the fields of resources such as Environment."""
_TYPO_SIMILARITY = 0.8
"""A name that is this near to a component's is taken for a typo, and not for a class of the game's own."""


class SceneClasses:
    """Finds components and resources by name, in any letter case, and wakes the plugins that have them."""

    def __init__(self, registry: Registry) -> None:
        self._registry = registry
        self._plugins = registry.plugins
        self._known_components = registry.components(wake=False)
        self.components_by_spelling: dict[str, type] = {}
        """What `component` has returned so far, for callers that can't afford a call for each entity."""

    def is_component_name(self, name: str) -> bool:
        """Whether a known component has exactly this name, as a game's own `Parent` might."""
        return name in self._known_components

    def component(self, name: str) -> type:
        """The component that a key of an entity's table means. Raises if it means none, or two."""
        if name not in self.components_by_spelling:
            cls = self._find_component(name)
            self._registry.require_one_meaning(cls.__name__)
            self.components_by_spelling[name] = cls
        return self.components_by_spelling[name]

    def resource(self, name: str) -> type:
        """The class that a key under `[resources]` means. Raises if it means none, or two."""
        return self.any_class(name, "resource")

    def any_class(self, name: str, noun: str = "class") -> type:
        """The component, resource or event that a value names. Raises if it means none, or two."""
        cls = self.find_resource(name)
        if cls is None:
            self._refuse_if_left_out(name)
            suggestion = suggest(name, resource_classes(self._registry))
            raise EngineError(
                f"no {noun} (load your own with --plugin or world.register) is named {name!r}{suggestion}"
            )
        self._registry.require_one_meaning(cls.__name__)
        return cls

    def find_resource(self, name: str) -> type | None:
        """As `resource`, but it gives None where there is none."""
        if name not in _by_name(self._registry.known):
            self._plugins.wake_for_names([name])
        classes = _by_name(self._registry.known)
        if key_in(classes, name) not in classes:  # some known class's annotations may name it
            classes = _by_name(self._registry.stored_classes(wake=False).values())
        if key_in(classes, name) not in classes and not self._plugins.why_missing(name):
            classes = resource_classes(self._registry)
        return classes.get(key_in(classes, name))

    def top_level_name(self, key: str) -> str:
        """The section or the field that a key at the top of a scene means. Raises if it means none."""
        names = (*SECTIONS, *top_level_fields(self._registry))
        if key_in(names, key) not in names:
            self._plugins.wake_all()
            names = (*SECTIONS, *top_level_fields(self._registry))
        return match_choice(key, names, "a scene has no")

    def _find_component(self, name: str) -> type:
        if name not in self._known_components:
            self._plugins.wake_for_names([name])
            self._known_components = self._registry.components(wake=False)
        if key_in(self._known_components, name) not in self._known_components:
            self._refuse_if_left_out(name)
            self._known_components = self._registry.components()
        components = self._known_components
        try:
            return components[match_choice(name, components, "no component is named")]
        except EngineError as error:
            if difflib.get_close_matches(name.title(), components, 1, _TYPO_SIMILARITY):
                raise
            raise EngineError(f"{error} (Load your own with --plugin or world.register.)") from None

    def _refuse_if_left_out(self, name: str) -> None:
        if reason := self._plugins.why_missing(name):
            raise EngineError(reason)


def resource_classes(registry: Registry) -> dict[str, type]:
    """Every class that may stand under `[resources]`, by name. It wakes all plugins."""
    return _by_name(registry.stored_classes().values())


def _by_name(classes: Iterable[type]) -> dict[str, type]:
    """A game's class wins over a built-in resource of the same name, whichever was known first."""
    built_ins_first = sorted(classes, key=is_built_in, reverse=True)
    return {cls.__name__: cls for cls in built_ins_first if cls is not Input}


def top_level_classes(registry: Registry) -> list[type]:
    """The known resources whose fields stand at the top of a scene."""
    return [cls for cls, traits in registry.declared.items() if traits.scene_settings]


def top_level_fields(registry: Registry) -> dict[str, type]:
    """Each field that may stand at the top of a scene, and the resource that it belongs to."""
    return {name: cls for cls in top_level_classes(registry) for name in fields_of(cls)}


def scene_resources(world: World) -> dict[type, object]:
    """The world's resources that a scene file may hold."""
    registry = internals(world).registry
    resources = {}
    for cls, resource in internals(world).resources.items():
        is_engine_machinery = is_built_in(cls) and not is_dataclass(cls)
        if registry.traits(cls).in_scenes and not is_engine_machinery:
            resources[cls] = resource
    return resources
