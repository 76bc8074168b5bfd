"""From the values in a scene file to constructors' arguments, led by their annotations."""

import math
import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from engine.assets.loading import MODEL, load_model, resolve_texture
from engine.assets.model import ModelFile
from engine.assets.paths import locate
from engine.assets.texture import Texture
from engine.ecs.reflect import kinds
from engine.ecs.reflect.fields import REQUIRED, fields_of, from_fields
from engine.ecs.reflect.kinds import FilePath, Kind
from engine.ecs.reflect.shapes import Shape
from engine.errors import EngineError, require, suggest

_ANGLE = re.compile(r"\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)\s*(?:deg|°)\s*", re.IGNORECASE)


class Mistakes(EngineError):
    """Everything wrong with a value, each with the keys that lead to it."""

    def __init__(self, found: list[tuple[tuple[str, ...], str]]) -> None:
        super().__init__("; ".join(message for _, message in found))
        self.found = found


def match(name: str, choices: Any, what: str) -> str:
    """The choice that `name` means, in any letter case."""
    if name in choices:
        return name
    for choice in choices:
        if choice.casefold() == name.casefold():
            return str(choice)
    raise EngineError(f"{what} {name!r}{suggest(name, choices)}")


@lru_cache(maxsize=256)
def _required(cls: type) -> list[str]:
    return [name for name, field in fields_of(cls).items() if field.default is REQUIRED]


def construct(cls: Any, values: dict[str, Any]) -> Any:
    if missing := [name for name in _required(cls) if name not in values]:
        raise EngineError(f"{cls.__name__} needs {' and '.join(missing)}")
    try:
        return from_fields(cls, values)
    except (TypeError, ValueError) as error:
        raise EngineError(f"{cls.__name__} refused its values: {error}") from None


@dataclass
class Decoder:
    """`folder` is where relative paths start, and `find` gives the entity for a name."""

    folder: Path
    find: Callable[[str], int]
    assets: dict[Any, Any] = field(default_factory=dict)
    """The files already found and checked in this load."""

    def arguments(self, cls: Any, table: Any) -> dict[str, Any]:
        """The arguments that a table gives a class. Raises all its mistakes at once."""
        if not isinstance(table, dict):
            raise EngineError(f"expected a table of fields, such as {{}}, not {table!r}")
        fields, values, found = fields_of(cls), {}, []
        for key, raw in table.items():
            try:
                name = key if key in fields else match(key, fields, f"{cls.__name__} has no field")
                if name in values:
                    raise EngineError("this field is given twice")
                values[name] = self.value(fields[name].shape, raw)
            except Mistakes as inner:
                found += [((key, *keys), message) for keys, message in inner.found]
            except EngineError as error:
                found.append(((key,), str(error)))
        if found:
            raise Mistakes(found)
        return values

    def value(self, shape: Shape, raw: Any) -> Any:
        if raw is False and shape.false_is_none:
            return None
        if shape.kind:
            return self._of_kind(shape.kind, shape, raw)
        match shape.form:
            case "union":
                return self._one_of(shape, raw)
            case "choice":
                choices = {str(choice): choice for choice in shape.choices}
                return choices[match(str(raw), choices, "there is no choice")]
            case "text":
                require(isinstance(raw, str), f"expected text in quotes, not {raw!r}")
            case "path":
                return Path(self._file(raw))
            case "array":
                return np.array(_numbers(raw))
            case "enum":
                return shape.cls[
                    match(str(raw), shape.cls.__members__, f"{shape.cls.__name__} has no member")
                ]
            case "record":
                return self._loaded(construct(shape.cls, self.arguments(shape.cls, raw)))
            case "items":
                require(isinstance(raw, list), f"expected a list in [brackets], not {raw!r}")
                return (list if shape.cls is Sequence else shape.cls)(
                    map(self.value, shape.items(len(raw)), raw)
                )
            case "mapping":
                require(isinstance(raw, dict), f"expected a table, not {raw!r}")
                return {key: self.value(shape.value, item) for key, item in raw.items()}
            case "object":
                raise EngineError(f"a scene file can't hold a {shape.cls.__name__}; make it a dataclass")
        return raw

    def _one_of(self, shape: Shape, raw: Any) -> Any:
        records = [option for option in shape.options if option.form == "record"]
        if isinstance(raw, dict) and records:
            keys = {key.lower() for key in raw}
            return self.value(max(records, key=lambda option: len(keys & fields_of(option.cls).keys())), raw)
        errors = []
        for option in [option for option in shape.options if option not in records] or records:
            try:
                value = self.value(option, raw)
                return self._loaded(value, image=True) if shape.allows(Texture) else value
            except EngineError as error:
                errors.append(error)
        raise errors[0] if errors else EngineError(f"expected false, for None, not {raw!r}")

    def _of_kind(self, kind: Kind, shape: Shape, raw: Any) -> Any:
        if kind is kinds.ENTITY:
            require(isinstance(raw, str), f"expected an entity's name in quotes, not {raw!r}")
            return self.find(raw)
        if kind is kinds.FILE:
            return self._file(raw)
        if kind is MODEL:
            return self._loaded(self._file(raw)) if isinstance(kind.check(raw), FilePath) else kind.check(raw)
        if kind is kinds.BOOLEAN:
            require(isinstance(raw, bool), f"expected true or false, not {raw!r}")
        elif kind.name == "uniforms" and isinstance(raw, dict):
            files = {k: v for k, v in raw.items() if isinstance(v, str) and Path(v).suffix[1:].isalpha()}
            raw = {
                k: self._loaded(self._file(v), image=True) if k in files else _numbers(v)
                for k, v in raw.items()
            }
        elif kind.structured:
            raw = self.value(shape.parts[0], raw)
        elif not (kind is kinds.COLOR and isinstance(raw, str)):
            raw = _numbers(raw, fold=kind is kinds.QUAT)
        return kind.check(raw)

    def _file(self, raw: Any) -> FilePath:
        require(isinstance(raw, str) and raw, f"expected a file's path in quotes, not {raw!r}")
        if (self.folder, raw) not in self.assets:
            path = locate(raw, self.folder)
            if not os.path.isfile(path):
                near = os.listdir(path.parent) if os.path.isdir(path.parent) else []
                raise EngineError(f"there is no file {raw!r} in {self.folder}{suggest(path.name, near)}")
            self.assets[self.folder, raw] = kinds.file_path(path)
        return self.assets[self.folder, raw]  # type: ignore[no-any-return]

    def _loaded(self, value: Any, *, image: bool = False) -> Any:
        """Read an asset now, so that a fault in it is this scene's mistake and not a frame's."""
        if isinstance(value, FilePath | ModelFile) and value not in self.assets:
            self.assets[value] = (
                resolve_texture(value, check=True) if image and isinstance(value, str) else load_model(value)
            )
        return value


def _numbers(raw: Any, *, fold: bool = False) -> Any:
    """Numbers in any nesting, with "45deg" turned into radians."""
    if isinstance(raw, list):
        return [item if type(item) is float and abs(item) < 1e300 else _numbers(item) for item in raw]
    if isinstance(raw, dict):
        if fold:
            raw = {
                match(key, ("yaw", "pitch", "roll", "axis", "angle"), "a rotation has no"): v
                for key, v in raw.items()
            }
        return {key: _numbers(item) for key, item in raw.items()}
    angle = _ANGLE.fullmatch(raw) if isinstance(raw, str) else None
    number = math.radians(float(angle[1])) if angle else raw
    if type(number) not in (int, float) or not abs(number) < 1e300:
        raise EngineError(f'expected a finite number, or an angle such as "45deg", not {raw!r}')
    return number
