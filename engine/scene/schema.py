"""A JSON Schema for scene files, so that editors can complete and check them."""

import enum
import inspect
import types
from collections.abc import Mapping
from typing import Annotated, Any, Literal, get_args, get_origin

from engine.assets.primitives import PRIMITIVES
from engine.core.fields import alternatives, fields_of, kind_of
from engine.input.controls import CONTROLS
from engine.scene.decode import COLLECTIONS, is_record
from engine.scene.expand import FORMAT
from engine.visuals.environment import Environment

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
    "model": {"anyOf": [{"enum": list(PRIMITIVES)}, {"type": "string"}]},
    "uniforms": {"type": "object"},
    "lods": {"type": "array"},
    "layers": {"type": "array", "items": {"type": "integer"}},
    "control": {"enum": list(CONTROLS)},
    "controls": {"anyOf": [_ref("control"), {"type": "array", "items": _ref("control")}]},
}


def scene_schema(components: dict[str, type]) -> Schema:
    """No field is required, since a prefab may supply it."""
    definitions = dict(_KINDS)

    def record(cls: type) -> Schema:
        if cls.__name__ not in definitions:
            definitions[cls.__name__] = {}
            table = _table({name: of(field.annotation) for name, field in fields_of(cls).items()})
            definitions[cls.__name__] = {"description": inspect.cleandoc(cls.__doc__ or ""), **table}
        return _ref(cls.__name__)

    def of(annotation: Any) -> Schema:
        options, kind = alternatives(annotation), kind_of(annotation)
        origin, parts = get_origin(annotation) or annotation, get_args(annotation)
        if len(options) > 1:
            return {"type": "array"} if bytes in options else {"anyOf": [of(option) for option in options]}
        if kind or origin is Annotated:
            return _ref(kind.name) if kind else of(parts[0])
        if origin is Literal or isinstance(origin, enum.EnumMeta):
            return {"enum": list(parts or annotation.__members__)}
        if origin in COLLECTIONS:
            return {"type": "array", **({"items": of(parts[0])} if len(set(parts) - {...}) == 1 else {})}
        plain: dict[Any, Schema] = {
            types.NoneType: {"const": False},
            str: {"type": "string"},
            dict: {"type": "object"},
        }
        return record(origin) if is_record(origin) else plain.get(dict if origin is Mapping else origin, {})

    own = {name: record(cls) for name, cls in sorted(components.items())}
    links = {"parent": _ref("entity"), "prefab": _ref("file"), "overrides": _table({}, _ref("Entity"))}
    definitions["Entity"] = _table(links | own)
    top = _table(
        {
            "format": {"const": FORMAT},
            **{name: of(field.annotation) for name, field in fields_of(Environment).items()},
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
