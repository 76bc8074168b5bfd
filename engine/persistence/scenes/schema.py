"""A JSON Schema for scene files, so that editors can complete and check them."""

import inspect
from typing import Any

from engine.ecs.input.controls import CONTROLS
from engine.ecs.reflect.fields import fields_of
from engine.ecs.reflect.shapes import Shape
from engine.ecs.registry import Registry
from engine.persistence.scenes.settings import top_level_fields
from engine.persistence.scenes.source import FORMAT

Schema = dict[str, Any]


def _ref(name: str) -> Schema:
    return {"$ref": f"#/definitions/{name}"}


def _vector(least: int, most: int = 0) -> Schema:
    return {"type": "array", "items": _ref("number"), "minItems": least, "maxItems": most or least}


def _table(properties: Schema, others: Any = False) -> Schema:
    return {"type": "object", "properties": properties, "additionalProperties": others}


_KINDS: dict[str, Schema] = {
    "number": {"anyOf": [{"type": "number"}, {"type": "string", "pattern": "^[-+.0-9eE ]+(deg|°)$"}]},
    "integer": {"type": "integer"},
    "boolean": {"type": "boolean"},
    **{f"vec{n}": _vector(n) for n in (2, 3, 4)},
    "scale": {"anyOf": [_ref("number"), _vector(3)]},
    "rotation": {
        "anyOf": [
            _vector(4),
            _table(dict.fromkeys(("yaw", "pitch", "roll"), _ref("number"))),
            _table({"axis": _vector(3), "angle": _ref("number")}),
        ]
    },
    "color": {"anyOf": [{"type": "string"}, _vector(3, 4)]},
    "entity": {"type": "string"},
    "file": {"type": "string"},
    "control": {"enum": list(CONTROLS)},
    "controls": {"anyOf": [_ref("control"), {"type": "array", "items": _ref("control")}]},
}


_JSON_TYPES = {"text": "string", "path": "string", "items": "array", "numbers": "array", "mapping": "object"}


def scene_schema(registry: Registry) -> Schema:
    """No field is required, since a prefab may supply it."""
    definitions = dict(_KINDS)

    def record(cls: type) -> Schema:
        if cls.__name__ not in definitions:
            definitions[cls.__name__] = {}
            table = _table({name: of(field.shape) for name, field in fields_of(cls).items()})
            definitions[cls.__name__] = {"description": inspect.cleandoc(cls.__doc__ or ""), **table}
        return _ref(cls.__name__)

    def of(shape: Shape) -> Schema:
        options = [*map(of_option, shape.options), *[{"const": False}] * shape.optional]
        return options[0] if len(options) == 1 else {"anyOf": options}

    def of_option(shape: Shape) -> Schema:
        if shape.kind:
            definitions.setdefault(shape.kind.name, shape.kind.schema or {})
            return _ref(shape.kind.name)
        match shape.form:
            case "choice":
                return {"enum": list(shape.choices)}
            case "enum":
                return {"enum": list(shape.cls.__members__)}
            case "record":
                return record(shape.cls)
            case "items" if len(shape.parts) == 1:
                return {"type": "array", "items": of(shape.parts[0])}
        return {"type": _JSON_TYPES[shape.form]} if shape.form in _JSON_TYPES else {}

    def or_false(schema: Schema) -> Schema:
        return {"anyOf": [schema, {"const": False}]}

    own = {name: or_false(record(cls)) for name, cls in sorted(registry.components().items())}
    overrides = _table({}, or_false(_ref("Entity")))
    links = {"parent": or_false(_ref("entity")), "prefab": _ref("file"), "overrides": overrides}
    links["formerly"] = {"type": ["array", "string"], "items": {"type": "string"}}
    definitions["Entity"] = _table(links | own)
    top = _table(
        {
            "format": {"const": FORMAT},
            **{name: of(fields_of(cls)[name].shape) for name, cls in top_level_fields(registry).items()},
            "actions": _table({}, _ref("controls")),
            "axes": _table({}, _table(dict.fromkeys(("positive", "negative"), _ref("controls")))),
            "resources": _table({}, {"type": "object"}),
            "entities": _table({}, _ref("Entity")),
        }
    )
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "Ecliptic scene",
        **top,
        "definitions": definitions,
    }
