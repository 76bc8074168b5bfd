"""The reverse of `packing`. It builds only registered classes."""

import enum
import operator
from collections import defaultdict, deque
from collections.abc import Callable
from functools import reduce
from pathlib import Path
from typing import Any

import numpy as np

from engine.ecs.component import ColumnComponent, despawned_handle
from engine.ecs.reflect.kinds import file_path
from engine.ecs.reflect.walking import Steps, walk
from engine.errors import EngineError
from engine.maths.vec import Array
from engine.persistence.migrations import renames
from engine.persistence.replay.sharing import HandleRef
from engine.persistence.saves.packing import FACTORIES, MAPPINGS
from engine.persistence.saves.upgrade import Fitter, blank_of


class Unpacker:
    """A damaged value raises a built-in error, for the caller to report. `find` says where a path is now."""

    def __init__(
        self,
        fitter: Fitter,
        find: Callable[[Any], str],
        arrays: dict[str, Array],
        branches: list[Any],
        fixtures: dict[str, Any],
    ) -> None:
        self.fitter = fitter
        self.handles: list[HandleRef] = []
        self._find, self._arrays, self._fixtures = find, arrays, fixtures
        self._branches = dict(enumerate(branches))
        self._seen: list[Any] = []

    def unpack(self, packed: Any) -> Any:
        return walk(self._step, packed)

    def array(self, number: int) -> Array:
        return self._arrays[str(number)]

    def ids(self, number: int) -> Array:
        return self.array(number).astype(np.int64, casting="safe")

    def _step(self, packed: Any) -> Any:
        if type(packed) is not list:
            return packed
        match packed:
            case ["object" | "value", name, values]:
                return self._record(name, values, self._place())
            case ["named", name, values]:
                return self._record(name, values, None)
            case ["tuple" | "frozenset" as tag, *items]:
                return _with(items, tuple if tag == "tuple" else frozenset)
            case ["list", *items]:
                return self._filled([], list.extend, items)
            case ["set", *items]:
                return self._filled(set(), set.update, items)
            case ["deque", most, *items]:
                return self._filled(deque(maxlen=most), deque.extend, items)
            case ["mapping", kind, *pairs]:
                blank = MAPPINGS[kind]() if kind in MAPPINGS else defaultdict(FACTORIES[kind[:-1]])
                return self._filled(
                    blank, _set_items, [each for key, value in pairs for each in (key, value)]
                )
            case ["again", number]:
                return self._seen[number]
            case ["branch", number]:
                return self._step(self._branches.pop(number))
            case ["member", name, *members]:
                return self._member(name, members)
            case ["enum", name, value]:
                return _with([value], lambda values: self._member_by_value(name, values[0]))
        return self._leaf(packed)

    def _leaf(self, packed: list[Any]) -> Any:
        match packed:
            case ["file", path]:
                return file_path(self._find(path))
            case ["path", path]:
                return Path(self._find(path))
            case ["number", dtype, number] if np.dtype(dtype).kind in "biuf":
                return np.dtype(dtype).type(number)
            case ["scalar", number]:
                return self.array(number)[()]
            case ["bytes", number]:
                return self.array(number).tobytes()
            case ["array", number]:
                self._seen.append(self.array(number))
                return self._seen[-1]
            case ["random", state]:
                self._seen.append(np.random.default_rng(0))
                self._seen[-1].bit_generator.state = state
                return self._seen[-1]
            case ["handle" | "gone" as tag, name, entity]:
                cls = self.fitter.cls(name, ColumnComponent)
                if cls is None or tag == "gone":
                    return cls and despawned_handle(cls, int(entity))
                self.handles.append(HandleRef(int(entity), cls))
                return self.handles[-1]
            case ["fixture", name]:
                if name not in self._fixtures:
                    name = renames.current_class(name)
                if name not in self._fixtures:
                    raise EngineError(f"it refers to the resource {name}; give the world one before loading")
                return self._fixtures[name]
        raise ValueError(f"unknown value {packed!r:.60}")

    def _place(self) -> int:
        self._seen.append(None)
        return len(self._seen) - 1

    def _filled(self, blank: Any, fill: Callable[[Any, Any], Any], items: list[Any]) -> Any:
        self._seen.append(blank)
        return _with(items, lambda values: fill(blank, values) or blank)

    def _record(self, name: str, packed: dict[str, Any], place: int | None) -> Any:
        cls = self.fitter.cls(name)
        blank = cls and blank_of(cls)
        if place is not None:
            self._seen[place] = blank

        def build(values: list[Any]) -> Any:
            made = cls and self.fitter.build(name, dict(zip(packed, values, strict=True)), blank)
            if place is not None:
                self._seen[place] = made
            return made

        return _with([*packed.values()], build)

    def _member(self, name: str, members: list[str]) -> Any:
        cls = self.fitter.cls(name, enum.Enum)
        found = [self.fitter.member(name, member) for member in members] if cls else [None]
        if cls and issubclass(cls, enum.Flag):
            return reduce(operator.or_, filter(None, found), cls(0))
        if len(found) != 1:
            raise EngineError(f"{name} was a Flag when it was saved, and it holds {len(found)} at once")
        return found[0]

    def _member_by_value(self, name: str, value: Any) -> Any:
        cls = self.fitter.cls(name, enum.Enum)
        try:
            return cls and cls(value)
        except ValueError:
            raise EngineError(
                f"it holds a {name} with the value {value!r}, which no member has now"
            ) from None


def _with(items: list[Any], build: Callable[[list[Any]], Any]) -> Any:
    """What `build` makes of the items once they are unpacked."""
    return _unpack_items(items, build) if list in map(type, items) else build(items)


def _unpack_items(items: list[Any], build: Callable[[list[Any]], Any]) -> Steps:
    values = []
    for item in items:
        values.append((yield item) if type(item) is list else item)
    return build(values)


def _set_items(mapping: Any, items: list[Any]) -> None:
    for key, value in zip(items[::2], items[1::2], strict=True):
        mapping[key] = value
