"""Python values as JSON and arrays. Unpacking builds only registered classes."""

import copy
import enum
import os
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable
from dataclasses import MISSING, fields, is_dataclass
from pathlib import Path, PurePath
from typing import Any

import numpy as np

from engine.core.component import ColumnComponent, despawned_handle, place_of
from engine.core.registry import stored_name
from engine.errors import EngineError, require
from engine.maths.vec import Array
from engine.reflect.checks import Checked
from engine.reflect.fields import REQUIRED, attributes, fields_of, has_fields, is_built_in, shapes_of
from engine.reflect.kinds import FilePath, file_path
from engine.reflect.shapes import is_immutable
from engine.replay.snapshot import HandleRef

_SEQUENCES: dict[str, Any] = {"tuple": tuple, "set": set, "frozenset": frozenset}
_MAPPINGS: dict[str, Any] = {"dict": dict, "OrderedDict": OrderedDict, "Counter": Counter}
_FACTORIES: dict[str, Any] = {cls.__name__: cls for cls in (int, float, list, set, dict, str)}


class Packer:
    """Packs to plain JSON values, or lists that start with a tag. Paths are kept relative to `home`.

    An object met twice is written once, so sharing and cycles come back as they were.
    """

    def __init__(
        self, classes: dict[str, type], home: Path, fixtures: dict[str, Any], current: Callable[[type], type]
    ) -> None:
        self._current = current
        self._fixtures = {id(each): name for name, each in fixtures.items()}
        self.arrays: list[Array] = []
        self._classes, self._home = classes, home
        self._seen: dict[int, tuple[int, Any]] = {}

    def name(self, cls: type) -> str:
        name = stored_name(cls)
        if self._classes.get(name) is not self._current(cls):
            fix = (
                "rename one of the two classes of that name"
                if name in self._classes
                else f"call world.register({name})"
            )
            raise EngineError(f"it holds a {name}, which a save can't name; {fix}")
        return name

    def pack(self, value: Any) -> Any:
        cls = type(value)
        if value is None or cls in (bool, int, float, str):
            return value
        if isinstance(value, FilePath | PurePath):
            return ["file" if cls is FilePath else "path", self._path(value)]
        if isinstance(value, np.number | np.bool_):
            return ["scalar", self.array(np.array(value))]
        if cls is bytes:
            return ["bytes", self.array(np.frombuffer(value, np.uint8))]
        if cls in (tuple, frozenset):
            return [cls.__name__, *self._items(value)]
        if isinstance(value, enum.Enum):
            return ["enum", self.name(cls), self.pack(value.value)]
        if isinstance(value, tuple) and hasattr(cls, "_fields"):
            return ["named", self.name(cls), self._named(value._asdict())]  # type: ignore[attr-defined]
        if cls is HandleRef:
            return ["handle", self.name(value.cls), value.entity]
        if id(value) in self._fixtures:
            return ["fixture", self._fixtures[id(value)]]
        if isinstance(value, ColumnComponent) and (place := place_of(value)) and not place[0]:
            return ["gone", self.name(cls), place[1]]
        if id(value) in self._seen:
            return ["again", self._seen[id(value)][0]]
        self._seen[id(value)] = len(self._seen), value
        return self.pack_shareable(value)

    def array(self, array: Array) -> Any:
        require(array.dtype.kind in "biufcU", f"it holds an array of {array.dtype}, which is not plain data")
        self.arrays.append(array)
        return len(self.arrays) - 1

    def pack_shareable(self, value: Any) -> list[Any]:
        cls = type(value)
        if cls is np.ndarray:
            return ["array", self.array(value)]
        if cls in (list, set):
            return [cls.__name__, *self._items(value)]
        if cls is deque:
            return ["deque", value.maxlen, *self._items(value)]
        if cls in _MAPPINGS.values() or (cls is defaultdict and value.default_factory in _FACTORIES.values()):
            kind = value.default_factory.__name__ + "s" if cls is defaultdict else cls.__name__
            return ["mapping", kind, *([self.pack(k), self.pack(v)] for k, v in value.items())]
        if cls is np.random.Generator and isinstance(value.bit_generator, np.random.PCG64):
            return ["random", value.bit_generator.state]
        if is_immutable(cls) or isinstance(value, ColumnComponent):
            return [
                "value",
                self.name(cls),
                self._named({name: getattr(value, name) for name in fields_of(cls)}),
            ]
        require(
            has_fields(cls) and cls.__module__ != "builtins",
            f"it holds a {cls.__name__}, which is not plain data",
        )
        return ["object", self.name(cls), self._named(attributes(value))]

    def _items(self, values: Any) -> list[Any]:
        return [
            self.pack(v)
            for v in (sorted(values, key=repr) if isinstance(values, set | frozenset) else values)
        ]

    def _named(self, values: dict[str, Any]) -> dict[str, Any]:
        return {name: self.pack(values[name]) for name in sorted(values)}

    def _path(self, path: Any) -> list[Any]:
        """Whether it lies under `home`, and its text from there or as given."""
        inside = os.path.isabs(path) and Path(path).is_relative_to(self._home)
        return [inside, Path(path).relative_to(self._home).as_posix() if inside else str(path)]


class Unpacker:
    """The reverse of Packer. A damaged value raises a built-in error, for the caller to report."""

    def __init__(self, classes: dict[str, type], home: Path, arrays: Any, fixtures: dict[str, Any]) -> None:
        self._fixtures = fixtures
        self._classes = classes
        self._home, self._arrays = home, arrays
        self._seen: list[Any] = []
        self.handles: list[HandleRef] = []

    def knows(self, name: str) -> bool:
        return name in self._classes

    def cls(self, name: str) -> Any:
        require(
            name in self._classes,
            f"it holds a {name}, which this program hasn't registered; call world.register({name})",
        )
        return self._classes[name]

    def array(self, number: int) -> Array:
        return self._arrays[str(number)]  # type: ignore[no-any-return]

    def unpack(self, packed: Any) -> Any:
        if not isinstance(packed, list):
            return packed
        tag, *rest = packed
        if tag in ("file", "path"):
            return (file_path if tag == "file" else Path)(
                self._home / rest[0][1] if rest[0][0] else rest[0][1]
            )
        if tag in ("scalar", "bytes"):
            return self.array(rest[0])[()] if tag == "scalar" else self.array(rest[0]).tobytes()
        if tag in ("tuple", "frozenset"):
            return _SEQUENCES[tag](map(self.unpack, rest))
        if tag == "enum":
            return self._of(rest[0], enum.Enum)(self.unpack(rest[1]))
        if tag == "named":
            cls = self._of(rest[0], tuple)
            values = cls._field_defaults | self._named(rest[1])
            return tuple.__new__(cls, [values[name] for name in cls._fields])
        if tag == "handle":
            self.handles.append(HandleRef(int(rest[1]), self._of(rest[0], ColumnComponent)))
            return self.handles[-1]
        if tag == "gone":
            return despawned_handle(self._of(rest[0], ColumnComponent), int(rest[1]))
        if tag == "fixture":
            return self._fixtures[rest[0]]
        if tag == "again":
            return self._seen[rest[0]]
        self._seen.append(None)
        return self._shareable(tag, rest, len(self._seen) - 1)

    def _shareable(self, tag: str, rest: list[Any], number: int) -> Any:
        def keep(value: Any) -> Any:
            self._seen[number] = value
            return value

        if tag == "array":
            return keep(self.array(rest[0]))
        if tag == "random":
            keep(np.random.default_rng(0)).bit_generator.state = rest[0]
        elif tag == "list":
            keep([]).extend(map(self.unpack, rest))
        elif tag == "set":
            keep(set()).update(map(self.unpack, rest))
        elif tag == "deque":
            keep(deque(maxlen=rest[0])).extend(map(self.unpack, rest[1:]))
        elif tag == "mapping":
            mapping = keep(
                _MAPPINGS[rest[0]]() if rest[0] in _MAPPINGS else defaultdict(_FACTORIES[rest[0][:-1]])
            )
            for key, value in rest[1:]:
                key = self.unpack(key)
                mapping[key] = self.unpack(value)
        elif tag == "value":
            cls = self._of(rest[0], object if is_immutable(self.cls(rest[0])) else ColumnComponent)
            keep(cls(**{k: v for k, v in self._named(rest[1]).items() if k in fields_of(cls)}))
        elif tag == "object":
            self._fill(keep(object.__new__(self.cls(rest[0]))), rest[1])
        else:
            raise ValueError(f"unknown tag {tag!r}")
        return self._seen[number]

    def _fill(self, target: Any, packed: dict[str, Any]) -> None:
        """Set the saved attributes, and give fields added since the save their defaults."""
        cls, values = type(target), self._named(packed)
        if is_dataclass(cls):
            for field in fields(cls):
                if field.name not in values and (
                    field.init or field.default is not MISSING or field.default_factory is not MISSING
                ):
                    values[field.name] = (
                        field.default if field.default_factory is MISSING else field.default_factory()
                    )
                    require(
                        values[field.name] is not MISSING,
                        f"{cls.__name__} has gained the field {field.name}; give it a default",
                    )
        else:
            added = {name: f.default for name, f in fields_of(cls).items() if f.default is not REQUIRED}
            values = copy.deepcopy(added) | values
        for name, value in values.items():
            if not name.startswith("__") and (hasattr(target, "__dict__") or hasattr(cls, name)):
                object.__setattr__(target, name, value)
        if is_built_in(cls):
            _check_built_in(target)

    def _of(self, name: str, bases: Any) -> Any:
        if not issubclass(self.cls(name), bases):
            raise TypeError(f"{name} is another kind of class now")
        return self.cls(name)

    def _named(self, packed: dict[str, Any]) -> dict[str, Any]:
        return {name: self.unpack(value) for name, value in packed.items()}


def _check_built_in(target: Any) -> None:
    """The engine's systems trust their own components, so a file's must be as a constructor would
    make them.
    """
    shapes = shapes_of(type(target))
    for name in (field.name for field in fields(target)):
        if name[0] != "_" and isinstance(target, Checked):
            setattr(target, name, getattr(target, name))
        elif not shapes[name].fits(getattr(target, name)):
            raise ValueError(f"{type(target).__name__}.{name} has the wrong type")
    getattr(target, "__post_init__", lambda: None)()
