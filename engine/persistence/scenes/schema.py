"""A JSON Schema for scene files, so that editors can complete and check them."""

import inspect
from collections.abc import Mapping
from typing import TypeAlias

from engine.ecs.devices.controls import CONTROLS
from engine.ecs.reflect.array_kinds import ArrayKind
from engine.ecs.reflect.descriptions import field_descriptions
from engine.ecs.reflect.fields import fields_of
from engine.ecs.reflect.shapes import Shape
from engine.ecs.registry import Registry
from engine.persistence.scenes.classes import top_level_fields
from engine.persistence.scenes.scene_file import FORMAT

Schema: TypeAlias = dict[str, object]

_FALSE: Schema = {"const": False}


def _reference(name: str) -> Schema:
    return {"$ref": f"#/definitions/{name}"}


def _any_of(*options: Schema) -> Schema:
    return {"anyOf": list(options)}


def _vector(shortest: int, longest: int | None = None) -> Schema:
    items = _reference("number")
    return {"type": "array", "items": items, "minItems": shortest, "maxItems": longest or shortest}


def _table(properties: Mapping[str, Schema]) -> Schema:
    """A table that may have these keys and no others."""
    return {"type": "object", "properties": properties, "additionalProperties": False}


def _table_of(values: Schema) -> Schema:
    """A table that may have any keys."""
    return {"type": "object", "properties": {}, "additionalProperties": values}


_KIND_SCHEMAS: dict[str, Schema] = {
    "number": _any_of({"type": "number"}, {"type": "string", "pattern": "^[-+.0-9eE ]+(deg|°)$"}),
    "integer": {"type": "integer"},
    "boolean": {"type": "boolean"},
    "vec2": _vector(2),
    "vec3": _vector(3),
    "vec4": _vector(4),
    "scale": _any_of(_reference("number"), _vector(3)),
    "rotation": _any_of(
        _vector(4),
        _table(dict.fromkeys(("yaw", "pitch", "roll"), _reference("number"))),
        _table({"axis": _vector(3), "angle": _reference("number")}),
    ),
    "color": _any_of({"type": "string"}, _vector(3, 4)),
    "text": _any_of(
        {"type": "string"},
        _table(
            {
                "tr": _any_of({"type": "string"}, {"type": "array", "items": _reference("text")}),
                "plural": {"type": "string"},
                "context": {"type": "string"},
                "count": {"type": "number"},
                "values": {"type": "object"},
            }
        ),
    ),
    "entity": {"type": "string"},
    "file": {"type": "string"},
    "control": {"enum": list(CONTROLS)},
    "controls": _any_of(_reference("control"), {"type": "array", "items": _reference("control")}),
}
_JSON_TYPES = {"path": "string", "items": "array", "numbers": "array", "mapping": "object"}
"""By the form of a shape."""


def scene_schema(registry: Registry) -> Schema:
    """The schema for the components of every plugin. No field is required, since a prefab may supply it."""
    builder = _SchemaBuilder()
    components = {name: cls for name, cls in registry.components().items() if registry.traits(cls).in_scenes}
    builder.definitions["Entity"] = builder.entity(components)
    top_level: dict[str, Schema] = {"format": {"const": FORMAT}}
    for name, cls in top_level_fields(registry).items():
        top_level[name] = builder.field(fields_of(cls)[name].shape)
    controls = _reference("controls")
    top_level["actions"] = _table_of(controls)
    top_level["axes"] = _table_of(_table({"positive": controls, "negative": controls}))
    top_level["resources"] = _table_of({"type": "object"})
    top_level["entities"] = _table_of(_reference("Entity"))
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "Ecliptic scene",
        **_table(top_level),
        "definitions": builder.definitions,
    }


class _SchemaBuilder:
    """Makes the schemas of shapes, and collects the definitions that they refer to."""

    def __init__(self) -> None:
        self.definitions = dict(_KIND_SCHEMAS)

    def entity(self, components: Mapping[str, type]) -> Schema:
        properties: dict[str, Schema] = {
            "parent": _any_of(_reference("entity"), _FALSE),
            "prefab": _reference("file"),
            "overrides": _table_of(_any_of(_reference("Entity"), _FALSE)),
            "formerly": {"type": ["array", "string"], "items": {"type": "string"}},
        }
        for name in sorted(components):
            properties[name] = _any_of(self._record(components[name]), _FALSE)
        return _table(properties)

    def field(self, shape: Shape) -> Schema:
        options = [self._option(option) for option in shape.options]
        if shape.optional:
            options.append(_FALSE)
        return options[0] if len(options) == 1 else _any_of(*options)

    def _option(self, shape: Shape) -> Schema:
        if isinstance(shape.kind, ArrayKind):  # each length has its own schema, which is written in place
            return shape.kind.schema or {}
        if shape.kind:
            self.definitions.setdefault(shape.kind.name, shape.kind.schema or {})
            return _reference(shape.kind.name)
        match shape.form:
            case "text":
                return _reference("text")
            case "choice":
                return {"enum": list(shape.choices)}
            case "enum":
                return {"enum": list(shape.cls.__members__)}
            case "record":
                return self._record(shape.cls)
            case "items" if len(shape.parts) == 1:
                return {"type": "array", "items": self.field(shape.parts[0])}
        if shape.form in _JSON_TYPES:
            return {"type": _JSON_TYPES[shape.form]}
        return {}

    def _record(self, cls: type) -> Schema:
        if cls.__name__ not in self.definitions:
            self.definitions[cls.__name__] = {}  # it is claimed first, since a class may contain itself
            fields = {name: self.field(field.shape) for name, field in fields_of(cls).items()}
            for name, text in field_descriptions(cls).items():
                if name in fields:
                    fields[name] = {**fields[name], "description": text}
            description = inspect.cleandoc(cls.__doc__ or "")
            self.definitions[cls.__name__] = {"description": description, **_table(fields)}
        return _reference(cls.__name__)
