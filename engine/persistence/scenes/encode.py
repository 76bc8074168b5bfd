"""From components to the values and text of a scene file: the reverse of `decode`."""

import dataclasses
import datetime
import enum
import math
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from engine.ecs.reflect import kinds
from engine.ecs.reflect.checks import checker
from engine.ecs.reflect.fields import REQUIRED, fields_of
from engine.ecs.reflect.kinds import FilePath
from engine.ecs.reflect.shapes import Shape, is_record
from engine.errors import EngineError, require
from engine.persistence.scenes.toml import same


@dataclasses.dataclass
class Encoder:
    """`folder` is where relative paths start, and `name` gives an entity's name in the file."""

    folder: Path
    name: Callable[[int], str]
    current: Callable[[type], type]
    """Gives the latest definition of a class."""
    _defaults: dict[tuple[type, str], Any] = dataclasses.field(default_factory=dict)

    def arguments(self, record: Any) -> dict[str, Any]:
        """The table for an object, without the fields that have their defaults."""
        cls = type(record)
        for name in fields_of(cls):
            if not hasattr(record, name):
                raise EngineError(
                    f"{cls.__name__}.{name}: its constructor takes this, "
                    "but it keeps no attribute of that name"
                )
        return self.table(cls, {name: getattr(record, name) for name in fields_of(cls)})

    def table(self, cls: type, values: Mapping[str, Any]) -> dict[str, Any]:
        """As `arguments`, for some of the fields of a class."""
        table, fields = {}, fields_of(cls)
        for name, value in values.items():
            default = fields[name].default
            if value is not None or default is not None:
                written = self.field(cls, name, value)
                if default is REQUIRED or default is None or not same(written, self._default(cls, name)):
                    table[name] = written
        return table

    def field(self, cls: Any, name: str, value: Any) -> Any:
        shape = fields_of(cls)[name].shape
        try:
            if shape.kind is kinds.COLOR and not shape.optional and hasattr(cls, "__columns__"):
                return _color(kinds.rgba(value), single=True)
            return self.value(shape, value)
        except EngineError as error:
            raise EngineError(f"{cls.__name__}.{name}: {error}") from None

    def _default(self, cls: type, name: str) -> Any:
        if (cls, name) not in self._defaults:
            shape, default = fields_of(cls)[name].shape, fields_of(cls)[name].default
            has_kind = any(option.kind for option in shape.options)
            self._defaults[cls, name] = self.field(
                cls, name, checker(shape)(default) if has_kind else default
            )
        return self._defaults[cls, name]

    def value(self, shape: Shape, value: Any) -> Any:
        if value is None:
            require(shape.false_is_none, "TOML has no None, and here `false` can't stand for it")
            return False
        if is_record(type(value)):
            cls = self.current(type(value))
            named = any(option.cls and self.current(option.cls) is cls for option in shape.options)
            require(named, f"annotate it as {cls.__name__}, so that it can be read back")
            return self.arguments(value)
        shape = shape.option_for(value)
        kind, shape = shape.kind, shape.parts[0] if shape.kind and shape.parts else shape
        if kind is kinds.ENTITY:
            return self.name(value)
        if isinstance(value, FilePath | Path) or kind is kinds.FILE:
            return kinds.relative_path(value, self.folder)
        if kind is kinds.COLOR:
            return _color(kinds.rgba(value), single=False)
        if isinstance(value, enum.Enum):
            return value.name
        if isinstance(value, np.ndarray | np.generic):
            value = value.tolist()
        if kind and kind.written:
            value = kind.written(value)
        if kind is kinds.SCALE and not isinstance(value, int | float) and same([*value], [value[0]] * 3):
            return value[0]
        if isinstance(value, Mapping) and all(isinstance(key, str) for key in value):
            return {key: self.value(shape.value, item) for key, item in value.items()}
        if isinstance(value, list | tuple | set | frozenset):
            items = sorted(value, key=repr) if isinstance(value, set | frozenset) else value
            return list(map(self.value, shape.items(len(items)), items))
        if isinstance(value, str | int | datetime.date) or (
            isinstance(value, float) and math.isfinite(value)
        ):
            return value
        raise EngineError(f"a scene file can't hold {value!r}")


def _color(channels: Any, *, single: bool) -> Any:
    """As "#rrggbb" if that loses nothing. With `single`, it need only give the same float32."""
    channels = np.array(channels[:3] if channels[3] == 1 else channels, np.float32 if single else float)
    exact = np.round(channels.astype(float) * 255) / 255
    if (channels == exact).all() or (channels == exact.astype(np.float32)).all():
        return "#" + "".join(f"{round(channel * 255):02x}" for channel in exact)
    return [float(str(channel)) for channel in channels]
