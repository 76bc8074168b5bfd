"""Python values as JSON and arrays.

A number, text, a bool or None is itself. Any other value is a list that starts with a tag:

| packed | value |
| --- | --- |
| `["list", *items]`, and so "tuple", "set" and "frozenset" | a collection |
| `["deque", maxlen, *items]` | a deque |
| `["mapping", kind, *pairs]` | a dict. The kind of a `defaultdict(int)` is "ints". |
| `["object", class, attributes]` | an object that is built without its constructor |
| `["value", class, arguments]` | an immutable object, or a column component that is on no entity |
| `["named", class, fields]` | a named tuple |
| `["fields", class, values]` | a FieldValues |
| `["member", class, *names]`, `["enum", class, value]` | an enum's member, by name or by value |
| `["array", array]`, and so "bytes" and "scalar" | data in a .npy file |
| `["number", dtype, number]` | a numpy number |
| `["file", path]`, `["path", path]` | a FilePath, a Path |
| `["phrase", text, plural, context, count, values]` | what `tr` returned, in no language |
| `["random", state]` | a numpy generator |
| `["handle", class, entity]`, `["gone", class, entity]` | a column component of a living or a lost entity |
| `["fixture", name]` | one of the world's `external_objects` |
| `["again", number]` | an object that came earlier. They are numbered as they are met. |
| `["branch", number]` | a value that is nested too deep to stand in place |
"""

import enum
import os
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable, Collection, Container, Mapping, Sequence
from itertools import chain
from pathlib import PurePath
from types import NoneType
from typing import TypeAlias

import numpy as np

from engine.ecs.component import ColumnComponent, place_of, stored_value
from engine.ecs.reflect.aliases import AnyClass, Instance
from engine.ecs.reflect.field_values import FieldValues
from engine.ecs.reflect.fields import attributes, fields_of, has_fields
from engine.ecs.reflect.file_fields import file_fields
from engine.ecs.reflect.kinds import FilePath, file_path
from engine.ecs.reflect.shapes import is_immutable
from engine.ecs.reflect.walking import Steps, finish
from engine.ecs.storage.int_view import IntArrayView
from engine.errors import EngineError, require
from engine.languages.phrases import Phrase
from engine.maths.vec import Array
from engine.persistence.save_document import Json, Packed, PackedArray
from engine.persistence.world_state import HandleRef

MAPPINGS: dict[str, AnyClass] = {"dict": dict, "OrderedDict": OrderedDict, "Counter": Counter}
DEFAULT_FACTORIES: dict[str, type] = {cls.__name__: cls for cls in (int, float, list, set, dict, str)}
"""The factories that a saved defaultdict may have."""
NUMBER_DTYPES = "biuf"
"""numpy's letters for booleans, integers and floats, which JSON can hold."""

_ARRAY_DTYPES = NUMBER_DTYPES + "cU"  # with complex numbers and text
_JSON_ATOMS = frozenset({NoneType, bool, int, float, str})
_BRANCH_DEPTH = 200
"""What lies deeper is set aside as a branch, since JSON's reader and writer recurse."""

PackingStep: TypeAlias = "Packed | Steps[object, Packed]"
"""A packed value, or the steps that pack it."""
_Assemble: TypeAlias = Callable[[Sequence[Packed]], Packed]
"""It makes a packed container from its packed items."""


class Packer:
    """Packs the values of one save. An object that it meets twice is written once, so cycles are kept."""

    def __init__(
        self,
        name_class: Callable[[type], str],
        externals: Mapping[str, object],
        left_out: Container[int] = (),
        encode_path: Callable[[str], Json] = str,
    ) -> None:
        """`left_out` has the entities that the save won't hold."""
        self.arrays: list[Array] = []
        self.branches: list[Packed] = []
        self.class_names: dict[type, str] = {}
        """Each class that it has met."""
        self.paths: set[str] = set()
        """Each path that it has met."""
        self._name_class = name_class
        self._external_names = {id(external): name for name, external in externals.items()}
        self._left_out = left_out
        self._encode_path = encode_path
        self._numbers: dict[int, int] = {}
        """By id, the number under which "again" refers to each object."""
        self._numbered: list[object] = []
        """Those objects, kept alive so that no other gets one of their ids."""
        self._depth = 0

    def pack(self, value: object) -> Packed:
        """Raises EngineError for what a save can't hold."""
        return self.finish(self.step(value))

    def finish(self, step: PackingStep) -> Packed:
        """Pack whatever a step has left to do."""
        packed: Packed = finish(step, self.step)
        return packed

    def class_name(self, cls: type) -> str:
        if cls not in self.class_names:
            self.class_names[cls] = self._name_class(cls)
        return self.class_names[cls]

    def pack_array(self, array: Array) -> PackedArray:
        is_plain = array.dtype.kind in _ARRAY_DTYPES
        require(is_plain, f"it holds an array of {array.dtype}, which is not plain data")
        self.arrays.append(array)
        return len(self.arrays) - 1

    def step(self, value: Instance) -> PackingStep:
        """Begin to pack any value."""
        cls = type(value)
        if cls in _JSON_ATOMS:
            atom: Packed = value
            return atom
        if cls in (tuple, frozenset):
            return self._collection([cls.__name__], _in_stable_order(value))
        if isinstance(value, FilePath | PurePath):
            return ["file" if cls is FilePath else "path", self._path(value)]
        if cls is Phrase:
            return self._collection(["phrase"], value.source)
        if isinstance(value, np.number | np.bool_):
            return self._numpy_scalar(value)
        if cls is bytes:
            return ["bytes", self.pack_array(np.frombuffer(value, np.uint8))]
        if isinstance(value, enum.Enum):
            return self._member(value)
        if isinstance(value, tuple) and hasattr(cls, "_fields"):
            return self._record("named", cls, dict(zip(cls._fields, value, strict=True)))
        if cls is FieldValues:
            return self._some_fields(value)
        if cls is HandleRef:
            tag = "gone" if value.entity in self._left_out else "handle"
            return [tag, self.class_name(value.cls), value.entity]
        if id(value) in self._external_names:
            return ["fixture", self._external_names[id(value)]]
        if isinstance(value, ColumnComponent) and (place := place_of(value)):
            table, despawned_entity = place
            if not table:
                return ["gone", self.class_name(cls), despawned_entity]
        if id(value) in self._numbers:
            return ["again", self._numbers[id(value)]]
        self._numbers[id(value)] = len(self._numbered)
        self._numbered.append(value)
        return self.step_into(value)

    def step_into(self, value: Instance) -> PackingStep:
        """Begin to pack the contents of an object that others may refer to again."""
        cls = type(value)
        if cls in (np.ndarray, IntArrayView):
            return ["array", self.pack_array(value)]
        if cls in (list, set):
            return self._collection([cls.__name__], _in_stable_order(value))
        if cls is deque:
            return self._collection(["deque", value.maxlen], value)
        if cls in MAPPINGS.values():
            return self._mapping(cls.__name__, value)
        if cls is defaultdict and value.default_factory in DEFAULT_FACTORIES.values():
            return self._mapping(f"{value.default_factory.__name__}s", value)
        if cls is np.random.Generator and isinstance(value.bit_generator, np.random.PCG64):
            state: Instance = value.bit_generator.state
            return ["random", state]
        if is_immutable(cls) or isinstance(value, ColumnComponent):
            return self._record("value", cls, {name: stored_value(value, name) for name in fields_of(cls)})
        if not has_fields(cls) or cls.__module__ == "builtins":
            raise EngineError(f"it holds a {cls.__name__}, which is not plain data")
        return self._record("object", cls, attributes(value))

    def _path(self, path: FilePath | PurePath) -> Packed:
        text = path.as_posix() if isinstance(path, PurePath) else str(path)
        self.paths.add(text)
        return self._encode_path(text)

    def _numpy_scalar(self, value: np.generic) -> Packed:
        number = value.item()
        if value.dtype.kind in NUMBER_DTYPES and type(number) in _JSON_ATOMS:
            return ["number", value.dtype.name, number]
        return ["scalar", self.pack_array(np.array(value))]

    def _member(self, value: enum.Enum) -> PackingStep:
        """By name if it can, since values move when a member is added. A Flag has a name for each bit."""
        names = [value.name]
        if isinstance(value, enum.Flag):
            if sum(bit.value for bit in value) != value.value:
                return self._member_by_value(value)
            names = [str(bit.name) for bit in value]
        if not all(name in type(value).__members__ for name in names):
            return self._member_by_value(value)
        return ["member", self.class_name(type(value)), *names]

    def _member_by_value(self, value: enum.Enum) -> PackingStep:
        return self._collection(["enum", self.class_name(type(value))], [value.value])

    def _collection(self, head: list[Packed], items: Collection[object]) -> PackingStep:
        return self._container(items, lambda packed: [*head, *packed])

    def _mapping(self, kind: str, mapping: Mapping[object, object]) -> PackingStep:
        def assemble(packed: Sequence[Packed]) -> Packed:
            pairs = zip(packed[::2], packed[1::2], strict=True)
            return ["mapping", kind, *pairs]

        return self._container([*chain.from_iterable(mapping.items())], assemble)

    def _record(self, tag: str, cls: type, values: dict[str, object]) -> PackingStep:
        class_name = self.class_name(cls)
        fields = sorted(values)
        for field in file_fields(cls):  # a plain dataclass keeps a path as the text that it was given
            if type(text := values.get(field)) is str and (os.path.isabs(text) or text.startswith("..")):
                values = {**values, field: file_path(text)}

        def assemble(packed: Sequence[Packed]) -> Packed:
            return [tag, class_name, dict(zip(fields, packed, strict=True))]

        return self._container([values[field] for field in fields], assemble)

    def _some_fields(self, given: FieldValues) -> PackingStep:
        """They keep their order, which is that of a tween's fields."""
        class_name = self.class_name(given.cls) if given else None

        def assemble(packed: Sequence[Packed]) -> Packed:
            return ["fields", class_name, dict(zip(given.values, packed, strict=True))]

        return self._container([*given.values.values()], assemble)

    def _container(self, items: Instance, assemble: _Assemble) -> PackingStep:
        """Most containers hold only numbers and text, and need no generator."""
        if _JSON_ATOMS.issuperset(map(type, items)):
            return assemble(items)
        return self._pack_items(items, assemble)

    def _pack_items(self, items: Instance, assemble: _Assemble) -> Steps[object, Packed]:
        self._depth += 1
        packed = []
        for item in items:
            packed.append(item if type(item) in _JSON_ATOMS else (yield item))
        self._depth -= 1
        if self._depth and self._depth % _BRANCH_DEPTH == 0:
            self.branches.append(assemble(packed))
            return ["branch", len(self.branches) - 1]
        return assemble(packed)


def _in_stable_order(items: Collection[object]) -> Collection[object]:
    """A set in an order that is the same in every process. Other collections keep theirs."""
    return sorted(items, key=_sort_key) if isinstance(items, set | frozenset) else items


def _sort_key(value: object) -> str:
    """The repr of an object that is equal only to itself may hold its address, or a whole graph."""
    hash_method: object = type(value).__hash__
    if hash_method is object.__hash__ and (state := attributes(value)):
        return repr([item for item in state.values() if type(item) in _JSON_ATOMS or type(item) is tuple])
    return repr(value)
