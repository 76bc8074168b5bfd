"""Turning the values of a scene file into constructors' arguments, led by their annotations."""

import math
import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

import numpy as np

from engine.assets.loading import MODEL, load_model, resolve_model, resolve_texture
from engine.assets.model import ModelFile, ShowsModel
from engine.assets.paths import PROBES_SUFFIX, locate
from engine.assets.texture import Texture
from engine.ecs.files import is_file
from engine.ecs.reflect import kinds
from engine.ecs.reflect.aliases import Instance
from engine.ecs.reflect.clock_times import hour_within_day
from engine.ecs.reflect.field_values import FIELD_VALUES, FieldValues, settable_shapes
from engine.ecs.reflect.fields import REQUIRED, fields_of, from_fields
from engine.ecs.reflect.kinds import FilePath, Kind
from engine.ecs.reflect.shapes import Shape, is_record
from engine.errors import EngineError, require, suggest
from engine.persistence.scenes.phrase_tables import is_phrase_table, phrase_of_table
from engine.persistence.scenes.report import FieldMistake, FieldMistakes
from engine.persistence.scenes.toml import TomlTable, TomlValue, item_key, key_in, match_choice

_DEGREES = re.compile(r"\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)\s*(?:deg|°)\s*", re.IGNORECASE)
_ROTATION_KEYS = ("yaw", "pitch", "roll", "axis", "angle")
_NUMBER_LIMIT = 1e300
"""Infinity and NaN are not below this, and nor is an integer that a float can't hold."""


@lru_cache(maxsize=256)
def _required_fields(cls: type) -> list[str]:
    return [name for name, declared in fields_of(cls).items() if declared.default is REQUIRED]


@lru_cache(maxsize=256)
def _field_shapes(cls: type) -> dict[str, Shape]:
    return {name: declared.shape for name, declared in fields_of(cls).items()}


def construct(cls: type, values: Mapping[str, object]) -> object:
    """An object with these values in its fields. Whatever its constructor refuses is an EngineError."""
    if missing := [name for name in _required_fields(cls) if name not in values]:
        raise EngineError(f"{cls.__name__} needs {' and '.join(missing)}")
    try:
        built = from_fields(cls, values)
    except (TypeError, ValueError) as error:
        raise EngineError(f"{cls.__name__} refused its values: {error}") from None
    if "hide" in values and isinstance(built, ShowsModel):
        _check_hidden_nodes(built)
    return built


def _check_hidden_nodes(mesh: Instance) -> None:
    """A misspelt node is then this scene's mistake, and not an error in some later frame."""
    from engine.assets.sections import require_nodes

    require_nodes(resolve_model(mesh.model), mesh.hide)


@dataclass
class CheckedAssets:
    """The files that one load has already found and read, so that each is checked once."""

    paths: dict[tuple[Path, str], FilePath] = field(default_factory=dict)
    """By the folder of the scene that names the file, and the path as it was typed there."""
    contents: dict[FilePath | ModelFile, object] = field(default_factory=dict)


@dataclass
class Decoder:
    """Reads the values of one file."""

    folder: Path
    """Where relative paths start."""
    find_entity: Callable[[str], int]
    """Gives the id for an entity's name, or raises."""
    find_class: Callable[[str], type]
    """Gives the known class of a name, or raises."""
    assets: CheckedAssets = field(default_factory=CheckedAssets)

    def arguments(self, cls: type, table: TomlValue) -> dict[str, object]:
        """The arguments that a table gives a class. Raises all its mistakes at once.

        A class's `__item_checks__(arguments)` may give, by field, a check for each item of a list.
        """
        values = self._values(cls, _field_shapes(cls), table)
        item_checks = getattr(cls, "__item_checks__", None)
        if item_checks and isinstance(table, dict):
            for name, check in item_checks(values).items():
                key = key_in(table, name)
                items = table[key]
                try:
                    _checked_items(check, items if isinstance(items, list) else [])
                except EngineError as error:
                    raise FieldMistakes(_mistakes_under(key, error)) from None
        return values

    def _values(self, cls: type, shapes: Mapping[str, Shape], table: TomlValue) -> dict[str, object]:
        if not isinstance(table, dict):
            raise EngineError(f"expected a table of fields, such as {{}}, not {table!r}")
        values: dict[str, object] = {}
        mistakes: list[FieldMistake] = []
        for key, raw in table.items():
            try:
                name = key if key in shapes else match_choice(key, shapes, f"{cls.__name__} has no field")
                if name in values:
                    raise EngineError("this field is given twice")
                values[name] = self.value(shapes[name], raw)
            except EngineError as error:
                mistakes += _mistakes_under(key, error)
        if mistakes:
            raise FieldMistakes(mistakes)
        return values

    def value(self, shape: Shape, raw: TomlValue) -> object:
        """The value that `raw` means in a field of this shape."""
        if raw is False and shape.false_is_none:
            return None
        if shape.kind:
            return self._value_of_kind(shape.kind, shape, raw)
        match shape.form:
            case "union":
                return self._value_of_union(shape, raw)
            case "choice":
                choices = {str(choice): choice for choice in shape.choices}
                return choices[match_choice(str(raw), choices, "there is no choice")]
            case "text":
                if is_phrase_table(raw):
                    return phrase_of_table(raw, self._named_record)
                if not isinstance(raw, str):
                    raise EngineError(f"expected text in quotes, not {raw!r}")
            case "path":
                return Path(self._existing_file(raw))
            case "array":
                return np.array(_numbers(raw))
            case "enum":
                members = shape.cls.__members__
                return members[match_choice(str(raw), members, f"{shape.cls.__name__} has no member")]
            case "record":
                return self._preload(construct(shape.cls, self.arguments(shape.cls, raw)))
            case "items":
                if not isinstance(raw, list):
                    raise EngineError(f"expected a list in [brackets], not {raw!r}")
                container = list if shape.cls is Sequence else shape.cls
                return container(self._items(shape, raw))
            case "mapping":
                if not isinstance(raw, dict):
                    raise EngineError(f"expected a table, not {raw!r}")
                return {key: self.value(shape.value, item) for key, item in raw.items()}
            case "object":
                raise EngineError(f"a scene file can't hold a {shape.cls.__name__}; make it a dataclass")
        return raw

    def _named_record(self, name: str, table: TomlValue) -> object:
        cls = self.find_class(name)
        require(
            hasattr(cls, "__translated__"), f"a value of `tr` may be a Span or a StyledText, not a {name}"
        )
        return self._preload(construct(cls, self.arguments(cls, table)))

    def _items(self, shape: Shape, items: list[TomlValue]) -> list[object]:
        """In a list of records, each of which may have a line of its own, a mistake names its item."""
        shapes = shape.items(len(items))
        if not any(map(is_record, shape.classes())):
            return list(map(self.value, shapes, items))
        values = []
        mistakes: list[FieldMistake] = []
        for index, (item_shape, raw) in enumerate(zip(shapes, items, strict=True)):
            try:
                values.append(self.value(item_shape, raw))
            except EngineError as error:
                mistakes += _mistakes_under(item_key(index), error)
        if mistakes:
            raise FieldMistakes(mistakes)
        return values

    def _field_values(self, raw: TomlValue) -> FieldValues:
        if isinstance(raw, str):
            return FieldValues(self.find_class(raw), {})
        if not isinstance(raw, dict) or len(raw) != 1:
            raise EngineError(f'expected one class, as "Name" or {{ Name = {{ field = 1 }} }}, not {raw!r}')
        ((name, table),) = raw.items()
        cls = self.find_class(name)
        try:
            return FieldValues(cls, self._values(cls, settable_shapes(cls), table))
        except EngineError as error:
            raise FieldMistakes(_mistakes_under(name, error)) from None

    def _value_of_union(self, shape: Shape, raw: TomlValue) -> object:
        """A table is the record that has most of its keys. Any other value is the first option to take it."""
        if is_phrase_table(raw) and any(option.form == "text" for option in shape.options):
            return phrase_of_table(raw, self._named_record)
        records = [option for option in shape.options if option.form == "record"]
        if isinstance(raw, dict) and records:
            keys = {key.lower() for key in raw}
            best_record = max(records, key=lambda record: len(keys & fields_of(record.cls).keys()))
            return self.value(best_record, raw)
        plain_options = [option for option in shape.options if option.form != "record"]
        if isinstance(raw, list) and shape.allows(kinds.FILE):  # so that a fault in the list is the one told
            plain_options.sort(key=lambda option: option.kind is kinds.FILE)
        if isinstance(raw, list) and shape.allows(kinds.ENTITY):
            plain_options.sort(key=lambda option: option.kind is kinds.ENTITY)
        errors = []
        for option in plain_options or records:
            try:
                value = self.value(option, raw)
                if shape.allows(Texture):
                    self._preload(value, is_image=True)
                return value
            except EngineError as error:
                errors.append(error)
        if errors:
            raise errors[0]
        raise EngineError(f"expected false, for None, not {raw!r}")

    def _value_of_kind(self, kind: Kind, shape: Shape, raw: TomlValue) -> object:
        if kind is kinds.ENTITY:
            if not isinstance(raw, str):
                raise EngineError(f"expected an entity's name in quotes, not {raw!r}")
            return self.find_entity(raw)
        if kind is kinds.FILE:
            return self._preload_probes(self._existing_file(raw))
        if kind is kinds.HOUR:
            return hour_within_day(raw)
        if kind is FIELD_VALUES:
            return self._field_values(raw)
        if kind is MODEL:
            model = kind.check(raw)
            return self._preload(self._existing_file(raw)) if isinstance(model, FilePath) else model
        if kind is kinds.BOOLEAN:
            if not isinstance(raw, bool):
                raise EngineError(f"expected true or false, not {raw!r}")
            return kind.check(raw)
        if kind.name == "uniforms" and isinstance(raw, dict):
            return kind.check({name: self._uniform(item) for name, item in raw.items()})
        if kind.check_item and isinstance(raw, list):
            return kind.check(_checked_items(kind.check_item, raw))
        if kind.structured:
            return kind.check(self.value(shape.parts[0], raw))
        if kind is kinds.COLOR and isinstance(raw, str):
            return kind.check(raw)
        if kind is kinds.QUAT and isinstance(raw, dict):
            raw = _with_rotation_keys(raw)
        return kind.check(_numbers(raw))

    def _uniform(self, raw: TomlValue) -> object:
        """Text with a suffix of letters is an image's path. "22.5deg" is not."""
        if isinstance(raw, str) and Path(raw).suffix[1:].isalpha():
            return self._preload(self._existing_file(raw), is_image=True)
        return _numbers(raw)

    def _existing_file(self, raw: TomlValue) -> FilePath:
        if not (isinstance(raw, str) and raw):
            raise EngineError(f"expected a file's path in quotes, not {raw!r}")
        if (self.folder, raw) not in self.assets.paths:
            path = locate(raw, self.folder)
            if not is_file(path):
                siblings = os.listdir(path.parent) if os.path.isdir(path.parent) else []
                raise EngineError(f"there is no file {raw!r} in {self.folder}{suggest(path.name, siblings)}")
            self.assets.paths[self.folder, raw] = kinds.file_path(path)
        return self.assets.paths[self.folder, raw]

    def _preload_probes(self, file: FilePath) -> FilePath:
        """As `_preload`, if the file is one of baked light."""
        if file.lower().endswith(PROBES_SUFFIX):
            from engine.assets.probe_grid import load_grid

            load_grid(file, check=True)
        return file

    def _preload(self, value: object, *, is_image: bool = False) -> object:
        """Return the value. If it names an asset, read that now.

        A fault in the asset is then this scene's mistake, and not an error in some later frame.
        """
        if isinstance(value, FilePath | ModelFile) and value not in self.assets.contents:
            if is_image and isinstance(value, str):
                self.assets.contents[value] = resolve_texture(value, check=True)
            else:
                self.assets.contents[value] = load_model(value)
        return value


def _checked_items(check: kinds.Check, items: list[TomlValue]) -> list[object]:
    values = []
    mistakes: list[FieldMistake] = []
    for index, raw in enumerate(items):
        try:
            values.append(check(raw))
        except EngineError as error:
            mistakes += _mistakes_under(item_key(index), error)
    if mistakes:
        raise FieldMistakes(mistakes)
    return values


def _mistakes_under(key: str, error: EngineError) -> list[FieldMistake]:
    """The mistakes that an error found in the value of one key."""
    if isinstance(error, FieldMistakes):
        return [FieldMistake((key, *inner.keys), inner.message) for inner in error.mistakes]
    return [FieldMistake((key,), str(error))]


def _with_rotation_keys(table: TomlTable) -> TomlTable:
    """A rotation's table, with its keys checked and in lower case."""
    return {match_choice(key, _ROTATION_KEYS, "a rotation has no"): item for key, item in table.items()}


def _numbers(raw: TomlValue) -> TomlValue:
    """Check that numbers in any nesting are finite, and turn angles such as "45deg" into radians."""
    if isinstance(raw, list):  # for speed, a sound float doesn't cost a call
        return [item if type(item) is float and abs(item) < _NUMBER_LIMIT else _numbers(item) for item in raw]
    if isinstance(raw, dict):
        return {key: _numbers(item) for key, item in raw.items()}
    number = raw
    if isinstance(raw, str) and (degrees := _DEGREES.fullmatch(raw)):
        number = math.radians(float(degrees[1]))
    if (type(number) is float or type(number) is int) and abs(number) < _NUMBER_LIMIT:
        return number
    raise EngineError(f'expected a finite number, or an angle such as "45deg", not {raw!r}')
