"""What a scene file holds besides entities: the environment, bindings and resources."""

from dataclasses import dataclass, field
from typing import Any

from engine.core.fields import fields_of
from engine.errors import require
from engine.input.bindings import Binding, parse_bindings
from engine.input.input import Input
from engine.scene.decode import Decoder, construct, match
from engine.scene.source import Report, Source
from engine.transform.world import World
from engine.visuals.environment import Environment

SECTIONS = ("format", "entities", "actions", "axes", "resources")


@dataclass
class Settings:
    bindings: dict[str, Binding] = field(default_factory=dict)
    resources: dict[type, dict[str, Any]] = field(default_factory=dict)
    """The fields that the file gives each resource."""

    def apply(self, world: World, before: "Settings", *, fresh: bool) -> None:
        """Set what differs from `before`. What has left the file goes back to its default.

        With `fresh`, so does whatever else the file doesn't give for its resources.
        """
        bound = world.resource(Input)._bound
        for name in before.bindings.keys() - self.bindings.keys():
            bound.pop(name, None)
        bound |= {name: each for name, each in self.bindings.items() if before.bindings.get(name) != each}
        for cls, values in self.resources.items():
            was, made = before.resources.get(cls, {}), construct(cls, values)
            if cls not in world._resources:
                world.add_resource(made)
            for name in fields_of(cls):
                if fresh or repr(was.get(name, ...)) != repr(values.get(name, ...)):
                    object.__setattr__(world._resources[cls], name, getattr(made, name))


def read_settings(world: World, source: Source, decoder: Decoder, report: Report) -> Settings:
    settings = Settings(resources={Environment: {}})
    classes = {
        cls.__name__: cls for cls in world._store.registry.stored_classes().values() if cls is not Input
    }
    seen = set()
    for key, raw in source.document.items():
        with report.at(source, (key,)):
            name = match(key, (*SECTIONS, *fields_of(Environment)), "a scene has no")
            require(name not in seen, "this is given twice, in different letter cases")
            seen.add(name)
            if name in ("actions", "axes", "resources"):
                require(isinstance(raw, dict), f"{name} must be a table: [{name}]")
            elif name not in SECTIONS:
                settings.resources[Environment][name] = decoder.value(
                    fields_of(Environment)[name].annotation, raw
                )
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
