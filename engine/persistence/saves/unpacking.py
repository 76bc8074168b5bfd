"""The reverse of `packing.py`, which lists the tags. It builds only registered classes."""

import enum
from collections import defaultdict, deque
from collections.abc import Callable, Mapping, MutableMapping, Sequence
from pathlib import Path
from typing import TypeAlias, TypeVar

import numpy as np

from engine.ecs.component import ColumnComponent, despawned_handle
from engine.ecs.reflect.aliases import FieldValue
from engine.ecs.reflect.field_values import FieldValues
from engine.ecs.reflect.kinds import file_path
from engine.ecs.reflect.walking import Steps, finish
from engine.errors import EngineError
from engine.languages.phrases import phrase_from
from engine.maths.vec import Array
from engine.persistence.migrations import renames
from engine.persistence.save_document import Json, Packed, PackedArray
from engine.persistence.saves.building import empty_instance
from engine.persistence.saves.packing import DEFAULT_FACTORIES, MAPPINGS, NUMBER_DTYPES
from engine.persistence.saves.upgrade import Upgrader
from engine.persistence.world_state import HandleRef

T = TypeVar("T")
_Build: TypeAlias = Callable[[Sequence[object]], object]
"""It makes a container from its unpacked items."""


class Unpacker:
    """Unpacks the values of one save, which it must be given in the order that they were packed in.

    A damaged value raises one of `DAMAGE_ERRORS`, for the caller to report. The private methods return a
    value, or the Steps that unpack it.
    """

    def __init__(
        self,
        upgrader: Upgrader,
        resolve_path: Callable[[Json], str],
        arrays: dict[str, Array],
        branches: list[Packed],
        externals: Mapping[str, object],
    ) -> None:
        self.upgrader = upgrader
        self.handles: list[HandleRef] = []
        """Each reference to a column component that it has met."""
        self._resolve_path = resolve_path
        self._arrays = arrays
        self._branches = dict(enumerate(branches))
        self._externals = externals
        self._numbered: list[object] = []
        """The objects that "again" may refer to."""

    def unpack(self, packed: Packed) -> FieldValue:
        return finish(self._step(packed), self._step)

    def pooled(self, packed: Packed) -> object:
        """A value in a column's pool."""
        return self.unpack(packed)

    def array(self, number: PackedArray) -> Array:
        return self._arrays[str(number)]

    def ids(self, number: PackedArray) -> Array:
        """An array of entities, or of other whole numbers."""
        return self.array(number).astype(np.int64, casting="safe")

    def _step(self, packed: FieldValue) -> object:
        if type(packed) is not list:
            return packed
        match packed:
            case ["object" | "value", name, fields]:
                return self._record(name, fields, is_numbered=True)
            case ["named", name, fields]:
                return self._record(name, fields, is_numbered=False)
            case ["fields", name, fields]:
                return self._some_fields(name, fields)
            case ["tuple", *items]:
                return self._from_items(items, tuple)
            case ["frozenset", *items]:
                return self._from_items(items, frozenset)
            case ["phrase", *items]:
                return self._from_items(items, phrase_from)
            case ["list", *items]:
                return self._filled([], list.extend, items)
            case ["set", *items]:
                return self._filled(set(), set.update, items)
            case ["deque", maxlen, *items]:
                return self._filled(deque(maxlen=maxlen), deque.extend, items)
            case ["mapping", kind, *pairs]:
                return self._mapping(kind, pairs)
            case ["again", number]:
                return self._numbered[number]
            case ["branch", number]:
                return self._step(self._branches.pop(number))  # only once, so damage can't make a loop
            case ["member", name, *members]:
                return self._member(name, members)
            case ["enum", name, value]:
                return self._from_items([value], lambda values: self._member_by_value(name, values[0]))
        return self._leaf(packed)

    def _leaf(self, packed: list[FieldValue]) -> object:
        """A value that holds no others."""
        match packed:
            case ["file", path]:
                return file_path(self._resolve_path(path))
            case ["path", path]:
                return Path(self._resolve_path(path))
            case ["number", dtype, number] if np.dtype(dtype).kind in NUMBER_DTYPES:
                return np.dtype(dtype).type(number)
            case ["scalar", number]:
                return self.array(number)[()]
            case ["bytes", number]:
                return self.array(number).tobytes()
            case ["array", number]:
                array = self.array(number)
                self._numbered.append(array)
                return array
            case ["random", state]:
                generator = np.random.default_rng(0)
                generator.bit_generator.state = state
                self._numbered.append(generator)
                return generator
            case ["handle" | "gone" as tag, name, entity]:
                return self._handle(name, int(entity), is_gone=tag == "gone")
            case ["fixture", name]:
                return self._external(name)
        raise ValueError(f"unknown value {packed!r:.60}")

    def _filled(
        self, container: T, fill: Callable[[T, Sequence[object]], object], items: list[Packed]
    ) -> object:
        """The container gets its number before its items are unpacked, since they may refer to it."""
        self._numbered.append(container)

        def build(values: Sequence[object]) -> T:
            fill(container, values)
            return container

        return self._from_items(items, build)

    def _mapping(self, kind: str, pairs: list[tuple[Packed, Packed]]) -> object:
        items = []
        for key, value in pairs:
            items += [key, value]
        if kind in MAPPINGS:
            return self._filled(MAPPINGS[kind](), _set_pairs, items)
        return self._filled(defaultdict(DEFAULT_FACTORIES[kind.removesuffix("s")]), _set_pairs, items)

    def _record(self, name: str, fields: dict[str, Packed], *, is_numbered: bool) -> object:
        """An object of a class that was dropped is None. Its fields are unpacked even so, to be numbered."""
        cls = self.upgrader.current_class(name)
        empty = empty_instance(cls) if cls else None
        number = len(self._numbered)
        if is_numbered:
            self._numbered.append(empty)

        def build(values: Sequence[object]) -> object:
            if cls is None:
                return None
            record = self.upgrader.build(name, cls, dict(zip(fields, values, strict=True)), empty)
            if is_numbered:
                self._numbered[number] = record
            return record

        return self._from_items([*fields.values()], build)

    def _some_fields(self, name: str | None, fields: dict[str, Packed]) -> object:
        """They follow renames, and those that are gone are left out. With none left, so is the class."""
        if name is None:
            return FieldValues(None, {})
        cls = self.upgrader.current_class(name)

        def build(values: Sequence[object]) -> object:
            kept = {}
            for field, value in zip(fields, values, strict=True):
                if current := self.upgrader.current_field(name, field):
                    kept[current[1]] = value
            return self._field_values(cls if kept or not fields else None, kept)

        return self._from_items([*fields.values()], build)

    def _field_values(self, cls: type | None, values: dict[str, object]) -> FieldValues:
        return FieldValues(cls, values)

    def _handle(self, name: str, entity: int, *, is_gone: bool) -> object:
        cls = self.upgrader.current_class(name, ColumnComponent)
        if cls is None:
            return None
        if is_gone:
            return despawned_handle(cls, entity)
        handle = HandleRef(entity, cls)
        self.handles.append(handle)
        return handle

    def _external(self, name: str) -> object:
        if name not in self._externals:
            name = renames.current_class(name)
        if name not in self._externals:
            raise EngineError(f"it refers to the resource {name}; give the world one before loading")
        return self._externals[name]

    def _member(self, name: str, member_names: list[str]) -> object:
        cls = self.upgrader.current_class(name, enum.Enum)
        if cls is None:
            return None
        members = [self.upgrader.current_member(name, cls, member) for member in member_names]
        if issubclass(cls, enum.Flag):
            flags = cls(0)
            for member in filter(None, members):
                flags |= member
            return flags
        if len(members) != 1:
            raise EngineError(f"{name} was a Flag when it was saved, and it holds {len(members)} at once")
        return members[0]

    def _member_by_value(self, name: str, value: object) -> object:
        cls = self.upgrader.current_class(name, enum.Enum)
        if cls is None:
            return None
        try:
            return cls(value)
        except ValueError:
            raise EngineError(
                f"it holds a {name} with the value {value!r}, which no member has now"
            ) from None

    def _from_items(self, items: list[Packed], build: _Build) -> object:
        """What `build` makes of the items once they are unpacked. Numbers and text need no generator."""
        if list in map(type, items):
            return _unpack_items(items, build)
        return build(items)


def _unpack_items(items: list[Packed], build: _Build) -> Steps[Packed, object]:
    values = []
    for item in items:
        values.append((yield item) if type(item) is list else item)
    return build(values)


def _set_pairs(mapping: MutableMapping[object, object], items: Sequence[object]) -> None:
    """`items` has each key followed by its value."""
    for key, value in zip(items[::2], items[1::2], strict=True):
        mapping[key] = value
