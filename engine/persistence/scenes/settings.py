"""What a scene file holds besides entities: bindings, resources, and the settings at its top."""

from dataclasses import dataclass, field, is_dataclass
from typing import Any

from engine.ecs.base_world import internals
from engine.ecs.input.bindings import Binding, parse_bindings
from engine.ecs.input.input import Input, source_of
from engine.ecs.reflect.fields import fields_of, is_built_in
from engine.ecs.registry import Registry
from engine.ecs.world import World
from engine.errors import require
from engine.persistence.scenes.decode import Decoder, construct, match
from engine.persistence.scenes.source import Report, Source

SECTIONS = ("format", "entities", "actions", "axes", "resources")


def settings_classes(registry: Registry) -> list[type]:
    return [cls for cls, traits in registry.declared.items() if traits.scene_settings]


def top_level_fields(registry: Registry) -> dict[str, type]:
    """Each key that may stand at the top of a scene, and the resource that it is a field of."""
    return {name: cls for cls in settings_classes(registry) for name in fields_of(cls)}


def scene_resources(world: World) -> dict[type, Any]:
    """The world's resources that a scene file may hold."""
    inside = internals(world)
    return {
        cls: resource
        for cls, resource in inside.resources.items()
        if (is_dataclass(cls) or not is_built_in(cls)) and inside.registry.traits(cls).in_scenes
    }


def resource_classes(registry: Registry) -> dict[str, type]:
    return {cls.__name__: cls for cls in registry.stored_classes().values() if cls is not Input}


@dataclass
class Settings:
    bindings: dict[str, Binding] = field(default_factory=dict)
    resources: dict[type, dict[str, Any]] = field(default_factory=dict)
    """The fields that the file gives each resource."""

    def apply(self, world: World, before: "Settings", *, fresh: bool) -> None:
        """Set what differs from `before`. What has left the file goes back to its default.

        With `fresh`, so does whatever else the file doesn't give for its resources.
        """
        feed = source_of(world.resource(Input))
        for name in before.bindings.keys() - self.bindings.keys():
            feed.unbind(name)
        feed.bind({name: each for name, each in self.bindings.items() if before.bindings.get(name) != each})
        for cls, values in self.resources.items():
            was, made = before.resources.get(cls, {}), construct(cls, values)
            if cls not in internals(world).resources:
                world.add_resource(made)
            elif fresh:
                internals(world).on_reset(cls)
            for name in fields_of(cls):
                if fresh or repr(was.get(name, ...)) != repr(values.get(name, ...)):
                    object.__setattr__(internals(world).resources[cls], name, getattr(made, name))


def read_settings(world: World, source: Source, decoder: Decoder, report: Report) -> Settings:
    registry = internals(world).registry
    settings, top = (
        Settings(resources={cls: {} for cls in settings_classes(registry)}),
        top_level_fields(registry),
    )
    classes = resource_classes(registry)
    seen = set()
    for key, raw in source.document.items():
        with report.at(source, (key,)):
            name = match(key, (*SECTIONS, *top), "a scene has no")
            require(name not in seen, "this is given twice, in different letter cases")
            seen.add(name)
            if name in ("actions", "axes", "resources"):
                require(isinstance(raw, dict), f"{name} must be a table: [{name}]")
            elif name not in SECTIONS:
                settings.resources[top[name]][name] = decoder.value(fields_of(top[name])[name].shape, raw)
            for inner, value in raw.items() if name in ("actions", "axes", "resources") else ():
                with report.at(source, (key, inner)):
                    if name == "resources":
                        cls = classes[
                            match(
                                inner,
                                classes,
                                "no resource (load your own with --plugin or world.register) is named",
                            )
                        ]
                        values = decoder.arguments(cls, value)
                        construct(cls, values)
                        settings.resources.setdefault(cls, {}).update(values)
                    else:
                        settings.bindings |= parse_bindings({name: {inner: value}})
    return settings
