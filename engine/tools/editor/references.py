"""Finding the entities' names and the files' paths in a scene's tables, by their classes' annotations."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from engine.assets.loading import MODEL
from engine.assets.paths import locate
from engine.assets.primitives import PRIMITIVES
from engine.ecs.reflect import kinds
from engine.ecs.reflect.fields import fields_of
from engine.ecs.reflect.shapes import ANY, Shape
from engine.persistence.scenes.toml import key_in
from engine.tools.editor.document import Table


def moving(start: Path, end: Path | None) -> Callable[[str], str]:
    """Turns a path from one folder into the same from another, or from anywhere."""
    return lambda path: (
        kinds.relative_path(locate(path, start), end) if end else locate(path, start).as_posix()
    )


@dataclass
class Mapper:
    """Gives tables with each name and each path replaced. Classes that it doesn't know stay as they are."""

    classes: Mapping[str, type]
    name: Callable[[str], str] = str
    path: Callable[[str], str] = os.fspath

    def entity(self, table: Table) -> Table:
        return {key: self._entry(key, raw) for key, raw in table.items()}

    def _entry(self, key: str, raw: Any) -> Any:
        if isinstance(raw, str):
            return (
                self.name(raw)
                if key.lower() == "parent"
                else self.path(raw)
                if key.lower() == "prefab"
                else raw
            )
        if key.lower() == "overrides" and isinstance(raw, dict):
            return {part: self.entity(own) if isinstance(own, dict) else own for part, own in raw.items()}
        cls = self.classes.get(key_in(self.classes, key))
        return self.fields(cls, raw) if cls and isinstance(raw, dict) else raw

    def fields(self, cls: type, table: Table) -> Table:
        known = fields_of(cls)
        shapes = {key: known[name].shape if (name := key_in(known, key)) in known else ANY for key in table}
        return {key: self._value(shapes[key], raw) for key, raw in table.items()}

    def _value(self, shape: Shape, raw: Any) -> Any:
        if shape.kind and shape.kind.name == "uniforms" and isinstance(raw, dict):
            is_file = {key: isinstance(v, str) and Path(v).suffix[1:].isalpha() for key, v in raw.items()}
            return {key: self.path(value) if is_file[key] else value for key, value in raw.items()}
        options = (shape.parts[0] if shape.kind and shape.kind.structured else shape).options
        if isinstance(raw, str):
            if shape.allows(kinds.ENTITY):
                return self.name(raw)
            is_model = shape.allows(MODEL) and raw.lower() not in PRIMITIVES
            return self.path(raw) if is_model or shape.allows(kinds.FILE) or shape.allows(Path) else raw
        for each in options:
            if (
                isinstance(raw, list)
                and each.form == "items"
                and (not each.fixed or len(raw) == len(each.parts))
            ):
                return [*map(self._value, each.items(len(raw)), raw)]
            if isinstance(raw, dict) and each.form == "mapping":
                return {key: self._value(each.value, item) for key, item in raw.items()}
        records = [each.cls for each in options if each.form == "record"]
        if isinstance(raw, dict) and records:
            keys = {key.lower() for key in raw}
            return self.fields(max(records, key=lambda cls: len(keys & fields_of(cls).keys())), raw)
        return raw
