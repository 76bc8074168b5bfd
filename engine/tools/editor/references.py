"""Replacing the names of entities and the paths of files inside a scene's tables.

In TOML both are plain strings, so they are found by the annotations of their classes.
"""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from engine.assets.loading import MODEL
from engine.assets.paths import locate
from engine.assets.primitives import PRIMITIVES
from engine.ecs.reflect import kinds
from engine.ecs.reflect.field_values import FIELD_VALUES
from engine.ecs.reflect.fields import fields_of
from engine.ecs.reflect.shapes import ANY, Shape
from engine.persistence.scenes.toml import key_in
from engine.tools.editor.tables import RawTable, RawValue


def path_rebaser(old_folder: Path, new_folder: Path | None) -> Callable[[str], str]:
    """A function that makes a path relative to a new folder, or with None, absolute."""

    def rebase(path: str) -> str:
        file = locate(path, old_folder)
        return kinds.relative_path(file, new_folder) if new_folder else file.as_posix()

    return rebase


@dataclass
class ReferenceRewriter:
    """Copies tables with each name and each path replaced. Classes that it doesn't know stay as they are."""

    classes: Mapping[str, type]
    new_name: Callable[[str], str] = str
    new_path: Callable[[str], str] = os.fspath

    def rewrite_entity(self, table: RawTable) -> RawTable:
        """Rewrite an entity's table, or any other whose keys are the names of classes."""
        return {key: self._entry(key, raw) for key, raw in table.items()}

    def rewrite_fields(self, cls: type, table: RawTable) -> RawTable:
        """Rewrite the table of one component, resource or record."""
        fields = fields_of(cls)
        rewritten = {}
        for key, raw in table.items():
            field = fields.get(key_in(fields, key))
            rewritten[key] = self._value(field.shape if field else ANY, raw)
        return rewritten

    def _entry(self, key: str, raw: RawValue) -> RawValue:
        if isinstance(raw, str) and key.lower() == "parent":
            return self.new_name(raw)
        if isinstance(raw, str) and key.lower() == "prefab":
            return self.new_path(raw)
        if not isinstance(raw, dict):
            return raw
        if key.lower() == "overrides":
            return {part: self._override(override) for part, override in raw.items()}
        cls = self.classes.get(key_in(self.classes, key))
        return self.rewrite_fields(cls, raw) if cls else raw

    def _override(self, raw: RawValue) -> RawValue:
        """The override of a part that is left out is `false`, and not a table."""
        return self.rewrite_entity(raw) if isinstance(raw, dict) else raw

    def _value(self, shape: Shape, raw: RawValue) -> RawValue:
        if isinstance(raw, str):
            return self._string(shape, raw)
        if isinstance(raw, list):
            return self._list(shape, raw)
        if isinstance(raw, dict):
            return self._table(shape, raw)
        return raw

    def _string(self, shape: Shape, text: str) -> str:
        if shape.allows(kinds.ENTITY):
            return self.new_name(text)
        is_model_file = shape.allows(MODEL) and text.lower() not in PRIMITIVES
        if is_model_file or shape.allows(kinds.FILE) or shape.allows(Path):
            return self.new_path(text)
        return text

    def _list(self, shape: Shape, items: list[RawValue]) -> list[RawValue]:
        for option in _options_of(shape):
            if option.form == "items" and (not option.fixed or len(items) == len(option.parts)):
                return list(map(self._value, option.items(len(items)), items))
        return items

    def _table(self, shape: Shape, table: RawTable) -> RawTable:
        if shape.kind and shape.kind.name == "uniforms":
            return {name: self._uniform(raw) for name, raw in table.items()}
        if shape.kind is FIELD_VALUES:
            return self.rewrite_entity(table)
        options = _options_of(shape)
        for option in options:
            if option.form == "mapping":
                return {key: self._value(option.value, raw) for key, raw in table.items()}
        records = [option.cls for option in options if option.form == "record"]
        if not records:
            return table
        keys = {key.lower() for key in table}
        best_match = max(records, key=lambda cls: len(keys & fields_of(cls).keys()))
        return self.rewrite_fields(best_match, table)

    def _uniform(self, raw: RawValue) -> RawValue:
        """A shader's values have no annotations, so a string with a suffix is taken for a texture's file."""
        is_file = isinstance(raw, str) and Path(raw).suffix[1:].isalpha()
        return self.new_path(raw) if is_file else raw


def _options_of(shape: Shape) -> tuple[Shape, ...]:
    """The value of a structured kind is written as the type that the kind annotates."""
    if shape.kind and shape.kind.structured:
        return shape.parts[0].options
    return shape.options
