"""From components to the values and text of a scene file: the reverse of `decode`."""

import datetime
import enum
import json
import math
import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from engine.errors import EngineError, require
from engine.reflect import kinds
from engine.reflect.checks import checker
from engine.reflect.fields import REQUIRED, fields_of
from engine.reflect.kinds import FilePath
from engine.reflect.shapes import Shape, is_record


@dataclass
class Encoder:
    """`folder` is where relative paths start, and `name` gives an entity's name in the file."""

    folder: Path
    name: Callable[[int], str]
    current: Callable[[type], type]
    """Gives the latest definition of a class."""

    def arguments(self, record: Any) -> dict[str, Any]:
        """The table for an object, without the fields that have their defaults."""
        table = {}
        for name, field in fields_of(type(record)).items():
            try:
                require(
                    hasattr(record, name),
                    "its constructor takes this, but it keeps no attribute of that name",
                )
                value = getattr(record, name)
                if value is None and field.default is None:
                    continue
                value = self.value(field.shape, value)
                if (
                    field.default is REQUIRED
                    or field.default is None
                    or not same(value, self.default(type(record), name))
                ):
                    table[name] = value
            except EngineError as error:
                raise EngineError(f"{type(record).__name__}.{name}: {error}") from None
        return table

    def default(self, cls: Any, name: str) -> Any:
        field = fields_of(cls)[name]
        has_kind = any(option.kind for option in field.shape.options)
        return self.value(field.shape, checker(field.shape)(field.default) if has_kind else field.default)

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
            return Path(os.path.relpath(value, self.folder)).as_posix()
        if kind is kinds.COLOR:
            return _color(kinds.rgba(value))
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


def same(one: Any, other: Any) -> bool:
    """Whether two values of a file load alike. `==` would take false for 0, and -0.0 for 0.0."""
    if one != other:
        return False
    if isinstance(one, dict):
        return all(same(item, other[key]) for key, item in one.items())
    if isinstance(one, list):
        return all(map(same, one, other))
    if isinstance(one, bool) != isinstance(other, bool):
        return False
    return bool(one != 0) or math.copysign(1, one) == math.copysign(1, other)


def _color(channels: tuple[float, ...]) -> Any:
    """As "#rrggbb" if that loses nothing."""
    channels = channels[:3] if channels[3] == 1 else channels
    exact = np.round(np.array(channels) * 255) / 255
    if channels in (tuple(exact), tuple(exact.astype(np.float32).tolist())):
        return "#" + "".join(f"{round(channel * 255):02x}" for channel in channels)
    return list(channels)


def toml_key(key: str) -> str:
    return key if re.fullmatch(r"[A-Za-z0-9_-]+", key) else toml_value(key)


def toml_value(value: Any) -> str:
    """One line of TOML. tomlkit could write it, but takes a hundred times as long over a large scene."""
    if isinstance(value, dict):
        return (
            f"{{ {', '.join(f'{toml_key(k)} = {toml_value(v)}' for k, v in value.items())} }}"
            if value
            else "{}"
        )
    if isinstance(value, list):
        return f"[{', '.join(map(toml_value, value))}]"
    if isinstance(value, datetime.date):
        return value.isoformat()
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
