"""Turning components into the values of a scene file: the reverse of `decode`."""

import dataclasses
import datetime
import enum
import math
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from engine.ecs.component import stored_value
from engine.ecs.reflect import kinds
from engine.ecs.reflect.checks import checker
from engine.ecs.reflect.field_values import FieldValues, settable_shapes
from engine.ecs.reflect.fields import REQUIRED, fields_of
from engine.ecs.reflect.kinds import FilePath
from engine.ecs.reflect.shapes import ANY, Shape, is_record
from engine.errors import EngineError, require
from engine.languages.phrases import Phrase
from engine.persistence.scenes.phrase_tables import table_of_phrase
from engine.persistence.scenes.toml import TomlTable, TomlValue, same_value

FieldValue: TypeAlias = Any
"""What a field holds. Only the field's shape tells its type."""


@dataclasses.dataclass
class Encoder:
    """Writes values for one file."""

    folder: Path
    """Where relative paths start."""
    name_of: Callable[[int], str]
    """Gives an entity's name in the file."""
    current_class: Callable[[type], type]
    """Gives the latest definition of a class."""
    _encoded_defaults: dict[tuple[type, str], TomlValue] = dataclasses.field(default_factory=dict)

    def record(self, record: object) -> TomlTable:
        """The table for an object, without the fields that have their defaults."""
        cls = type(record)
        values = {}
        for name in fields_of(cls):
            try:
                values[name] = stored_value(record, name)
            except AttributeError:
                raise EngineError(
                    f"{cls.__name__}.{name}: its constructor takes this, "
                    "but it keeps no attribute of that name"
                ) from None
        return self.table(cls, values)

    def table(self, cls: type, values: Mapping[str, object]) -> TomlTable:
        """The table for some of the fields of a class, without those that have their defaults."""
        fields = fields_of(cls)
        table = {}
        for name, value in values.items():
            default = fields[name].default
            if value is None and default is None:
                continue
            encoded = self.field(cls, name, value)
            if default is REQUIRED or default is None or not same_value(encoded, self._default(cls, name)):
                table[name] = encoded
        return table

    def field(self, cls: type, name: str, value: object) -> TomlValue:
        """What to write for one field. An error names the field."""
        shape = fields_of(cls)[name].shape
        try:
            if shape.kind is kinds.COLOR and not shape.optional and hasattr(cls, "__columns__"):
                return _color(kinds.rgba(value), is_float32=True)
            return self.value(shape, value)
        except EngineError as error:
            raise EngineError(f"{cls.__name__}.{name}: {error}") from None

    def value(self, shape: Shape, value: FieldValue) -> TomlValue:
        """What to write for a value of this shape. Raises if that could not be read back."""
        if value is None:
            require(shape.false_is_none, "TOML has no None, and here `false` can't stand for it")
            return False
        if isinstance(value, FieldValues):
            return self._field_values(value)
        if is_record(type(value)):
            return self._nested_record(shape, value)

        shape = shape.option_for(value)
        kind = shape.kind
        if kind and shape.parts:
            shape = shape.parts[0]  # the type that the kind annotates
        if kind is kinds.ENTITY:
            return self.name_of(value)
        if isinstance(value, FilePath | Path) or kind is kinds.FILE:
            return kinds.relative_path(value, self.folder)
        if kind is kinds.COLOR:
            return _color(kinds.rgba(value), is_float32=False)
        if isinstance(value, enum.Enum):
            return value.name

        if isinstance(value, np.ndarray | np.generic):
            value = value.tolist()
        if kind and kind.written:
            value = kind.written(value)
        if kind is kinds.SCALE and not isinstance(value, int | float):
            first: float = value[0]
            if same_value(list(value), [first] * 3):
                return first

        if isinstance(value, Mapping) and all(isinstance(key, str) for key in value):
            return {key: self.value(shape.value, item) for key, item in value.items()}
        if isinstance(value, set | frozenset):
            value = sorted(value, key=repr)
        if isinstance(value, list | tuple):
            return list(map(self.value, shape.items(len(value)), value))
        if isinstance(value, Phrase):
            return self._phrase(shape, value)
        if isinstance(value, str | int | datetime.date):
            return value
        if isinstance(value, float) and math.isfinite(value):
            return value
        raise EngineError(f"a scene file can't hold {value!r}")

    def _phrase(self, shape: Shape, phrase: Phrase) -> TomlValue:
        """Only a field of text can tell a phrase's table from any other."""
        table = table_of_phrase(phrase, self.record)
        if shape.form == "text":
            return table
        words = phrase.source.in_language(None)
        is_bare = shape.form == "choice" or table == {"tr": words}
        require(is_bare, f"annotate it as str, so that the tr of {words!r} can be read back")
        return words

    def _field_values(self, given: FieldValues) -> TomlValue:
        """Defaults are written too, since a field that is left out means something else."""
        require(given, "it names a class that a migration has dropped")
        cls = self.current_class(given.cls)
        shapes = settable_shapes(cls)
        table = {name: self.value(shapes.get(name, ANY), value) for name, value in given.values.items()}
        return {cls.__name__: table} if table else cls.__name__

    def _nested_record(self, shape: Shape, record: object) -> TomlTable:
        """The file doesn't name its class, so the annotation must."""
        cls = self.current_class(type(record))
        if not any(option.cls and self.current_class(option.cls) is cls for option in shape.options):
            raise EngineError(f"annotate it as {cls.__name__}, so that it can be read back")
        return self.record(record)

    def _default(self, cls: type, name: str) -> TomlValue:
        if (cls, name) not in self._encoded_defaults:
            declared = fields_of(cls)[name]
            default = declared.default
            if any(option.kind for option in declared.shape.options):
                default = checker(declared.shape)(default)
            self._encoded_defaults[cls, name] = self.field(cls, name, default)
        return self._encoded_defaults[cls, name]


def _color(rgba: Sequence[float], *, is_float32: bool) -> TomlValue:
    """A color as "#rrggbb" if that loses nothing, or else as numbers.

    With `is_float32`, as in a column, the text need only give the same float32s.
    """
    is_opaque = rgba[3] == 1
    channels = np.array(rgba[:3] if is_opaque else rgba, np.float32 if is_float32 else float)
    nearest_bytes = np.round(channels.astype(float) * 255) / 255
    if (channels == nearest_bytes).all() or (channels == nearest_bytes.astype(np.float32)).all():
        return "#" + "".join(f"{round(channel * 255):02x}" for channel in nearest_bytes)
    return [float(str(channel)) for channel in channels]  # `str` gives the fewest digits for the dtype
