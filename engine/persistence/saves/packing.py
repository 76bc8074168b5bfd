"""Python values as JSON and arrays."""

import enum
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable, Container, Sequence
from itertools import chain
from pathlib import PurePath
from types import NoneType
from typing import Any

import numpy as np

from engine.ecs.component import ColumnComponent, place_of
from engine.ecs.reflect.fields import attributes, fields_of, has_fields
from engine.ecs.reflect.kinds import FilePath
from engine.ecs.reflect.shapes import is_immutable
from engine.ecs.reflect.walking import Steps, walk
from engine.ecs.registry import stored_name
from engine.errors import EngineError, require
from engine.maths.vec import Array
from engine.persistence.replay.sharing import HandleRef

MAPPINGS: dict[str, Any] = {"dict": dict, "OrderedDict": OrderedDict, "Counter": Counter}
FACTORIES: dict[str, Any] = {cls.__name__: cls for cls in (int, float, list, set, dict, str)}
JSON_ATOMS = frozenset({NoneType, bool, int, float, str})
_DEEPEST = 200
"""What lies deeper is set aside as a branch, since JSON's reader and writer recurse."""


class Packer:
    """Packs to plain JSON values, or lists that start with a tag.

    An object met twice is written once, so sharing and cycles come back as they were.
    """

    def __init__(
        self,
        classes: dict[str, type],
        fixtures: dict[str, Any],
        current: Callable[[type], type],
        left_out: Container[int] = (),
        describe_path: Callable[[str], Any] = str,
    ) -> None:
        self.arrays: list[Array] = []
        self.branches: list[Any] = []
        self.names: dict[type, str] = {}
        """Each class that it has met."""
        self._classes, self._current, self._left_out = classes, current, left_out
        self._fixtures = {id(each): name for name, each in fixtures.items()}
        self._seen: dict[int, tuple[int, Any]] = {}
        self._depth = 0
        self._describe_path = describe_path

    def pack(self, value: Any) -> Any:
        return walk(self.step, value)

    def name(self, cls: type) -> str:
        if cls not in self.names:
            name = stored_name(cls)
            if self._classes.get(name) is not self._current(cls):
                taken = name in self._classes
                fix = (
                    "rename one of the two classes of that name" if taken else f"call world.register({name})"
                )
                raise EngineError(f"it holds a {name}, which a save can't name; {fix}")
            self.names[cls] = name
        return self.names[cls]

    def array(self, array: Array) -> Any:
        require(array.dtype.kind in "biufcU", f"it holds an array of {array.dtype}, which is not plain data")
        self.arrays.append(array)
        return len(self.arrays) - 1

    def path(self, path: Any) -> Any:
        return self._describe_path(path.as_posix() if isinstance(path, PurePath) else str(path))

    def scalar(self, value: Any) -> list[Any]:
        if type(value.item()) in JSON_ATOMS and value.dtype.kind in "biuf":
            return ["number", value.dtype.name, value.item()]
        return ["scalar", self.array(np.array(value))]

    def member(self, value: enum.Enum) -> Any:
        """By name, since values move when a member is added. A Flag has as many names as it has bits."""
        members = [*value] if isinstance(value, enum.Flag) else [value]
        named = not isinstance(value, enum.Flag) or sum(each.value for each in members) == value.value
        if named and all(each.name in type(value).__members__ for each in members):
            return ["member", self.name(type(value)), *(each.name for each in members)]
        return self.tagged(["enum", self.name(type(value))], [value.value])

    def step(self, value: Any) -> Any:
        cls = type(value)
        if cls in JSON_ATOMS:
            return value
        if cls in (tuple, frozenset):
            return self.tagged([cls.__name__], _ordered(value))
        if isinstance(value, FilePath | PurePath):
            return ["file" if cls is FilePath else "path", self.path(value)]
        if isinstance(value, np.number | np.bool_):
            return self.scalar(value)
        if cls is bytes:
            return ["bytes", self.array(np.frombuffer(value, np.uint8))]
        if isinstance(value, enum.Enum):
            return self.member(value)
        if isinstance(value, tuple) and hasattr(cls, "_fields"):
            return self._record("named", cls, value._asdict())  # type: ignore[attr-defined]
        if cls is HandleRef:
            return [
                "gone" if value.entity in self._left_out else "handle",
                self.name(value.cls),
                value.entity,
            ]
        if id(value) in self._fixtures:
            return ["fixture", self._fixtures[id(value)]]
        if isinstance(value, ColumnComponent) and (place := place_of(value)) and not place[0]:
            return ["gone", self.name(cls), place[1]]
        if id(value) in self._seen:
            return ["again", self._seen[id(value)][0]]
        self._seen[id(value)] = len(self._seen), value
        return self.shareable(value)

    def shareable(self, value: Any) -> Any:
        cls = type(value)
        if cls is np.ndarray:
            return ["array", self.array(value)]
        if cls in (list, set):
            return self.tagged([cls.__name__], _ordered(value))
        if cls is deque:
            return self.tagged(["deque", value.maxlen], value)
        if cls in MAPPINGS.values() or (cls is defaultdict and value.default_factory in FACTORIES.values()):
            kind = value.default_factory.__name__ + "s" if cls is defaultdict else cls.__name__
            return self._nested(
                [*chain.from_iterable(value.items())],
                lambda items: ["mapping", kind, *map(list, zip(items[::2], items[1::2], strict=True))],
            )
        if cls is np.random.Generator and isinstance(value.bit_generator, np.random.PCG64):
            return ["random", value.bit_generator.state]
        if is_immutable(cls) or isinstance(value, ColumnComponent):
            return self._record("value", cls, {name: getattr(value, name) for name in fields_of(cls)})
        if not has_fields(cls) or cls.__module__ == "builtins":
            raise EngineError(f"it holds a {cls.__name__}, which is not plain data")
        return self._record("object", cls, attributes(value))

    def tagged(self, head: list[Any], items: Sequence[Any]) -> Any:
        return self._nested(items, lambda packed: [*head, *packed])

    def _record(self, tag: str, cls: type, values: dict[str, Any]) -> Any:
        name, keys = self.name(cls), sorted(values)
        return self._nested(
            [values[key] for key in keys], lambda items: [tag, name, dict(zip(keys, items, strict=True))]
        )

    def _nested(self, items: Sequence[Any], build: Callable[[Any], Any]) -> Any:
        return build(items) if JSON_ATOMS.issuperset(map(type, items)) else self._pack_items(items, build)

    def _pack_items(self, items: Sequence[Any], build: Callable[[Any], Any]) -> Steps:
        self._depth += 1
        packed = []
        for item in items:
            packed.append(item if type(item) in JSON_ATOMS else (yield item))
        self._depth -= 1
        if self._depth % _DEEPEST or not self._depth:
            return build(packed)
        self.branches.append(build(packed))
        return ["branch", len(self.branches) - 1]


def _ordered(values: Any) -> Any:
    """A set in an order that is the same in every process."""
    return sorted(values, key=_sort_key) if isinstance(values, set | frozenset) else values


def _sort_key(value: Any) -> str:
    """The repr of an object that is equal only to itself may hold its address, or a whole graph."""
    cls: Any = type(value)
    if cls.__hash__ is object.__hash__ and (state := attributes(value)):
        return repr([each for each in state.values() if type(each) in JSON_ATOMS or type(each) is tuple])
    return repr(value)
