"""Reading the notes that `spawns` has compiled code leave: one by one, or many as arrays."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from engine.compiler.buffers import Words
from engine.compiler.code import Reg
from engine.compiler.deferred_effects import HEADER_WORDS, NoteReader
from engine.compiler.values import Const, DeferredCall, DictValue, Tuple, Value, parts
from engine.ecs.component import unattached_component
from engine.ecs.each.spawns import SpawnGroup
from engine.ecs.storage.column import ColumnValue, FieldBatch
from engine.ecs.storage.table import Component, Prepared

PARENT_WORD = HEADER_WORDS


def column_component(cls: Any, values: dict[str, ColumnValue]) -> Component:
    """Compiled code has checked the numbers, which leaves the fields that hold objects."""
    for name, value in values.items():
        column = cls.__columns__[name]
        if column.pooled:
            values[name] = cls._check(name, value)
        elif column.is_entity:
            values[name] = value or None
    return unattached_component(cls, values)


class _ColumnFields(NamedTuple):
    """Where a note has the fields of one column component."""

    cls: Any
    constants: dict[str, object]
    words: dict[str, int | slice]
    objects: dict[str, NoteReader]

    def read(self, notes: Words) -> tuple[type, Prepared]:
        cls = self.cls
        shared = {name: cls._check(name, value) for name, value in self.constants.items()}
        per_entity: dict[str, ColumnValue] = {}
        for name, words in self.words.items():
            is_float = np.dtype(cls.__columns__[name].dtype).kind == "f"
            per_entity[name] = (notes.view(np.float64) if is_float else notes)[:, words]
        for name, reader in self.objects.items():
            per_entity[name] = [cls._check(name, value) for value in reader.objects(notes)]
        return cls, FieldBatch(shared, per_entity)


class SpawnReader:
    """Turns many notes of one site into a SpawnGroup."""

    def __init__(self, arguments: Tuple, width: int) -> None:
        self._readers: list[Callable[[Words], tuple[type, Prepared]]] = []
        word = PARENT_WORD + 1
        for component in arguments.items[1:]:
            match component:
                case DeferredCall(function, (Const(cls), DictValue() as fields)) if (
                    function is column_component
                ):
                    self._readers.append(_column_fields(cls, fields, word, width).read)
                case _:
                    self._readers.append(_objects_reader(NoteReader(component, width, word)))
            word += _word_count(component)

    def group(self, positions: Words, notes: Words) -> SpawnGroup:
        """Raises TypeError where the notes must be read one by one after all."""
        components = dict(read(notes) for read in self._readers)
        if len(components) < len(self._readers):
            raise TypeError("a class was given twice")
        return SpawnGroup(positions, components)


def _column_fields(cls: Any, fields: DictValue, word: int, width: int) -> _ColumnFields:
    found = _ColumnFields(cls, {}, {}, {})
    for name, value in zip(fields.keys, fields.items, strict=True):
        column = cls.__columns__[name]
        count = _word_count(value)
        if isinstance(value, Const):
            found.constants[name] = value.value
        elif column.pooled:
            found.objects[name] = NoteReader(value, width, word)
        else:
            found.words[name] = slice(word, word + count) if column.shape else word
        word += count
    return found


def _objects_reader(reader: NoteReader) -> Callable[[Words], tuple[type, Prepared]]:
    def read(notes: Words) -> tuple[type, Prepared]:
        components = list(reader.objects(notes))
        cls, *other_classes = set(map(type, components))
        if other_classes or hasattr(cls, "__columns__"):
            raise TypeError("these are not plain components of one class")
        return cls, components

    return read


def _word_count(value: Value) -> int:
    return sum(1 for _ in parts(value, Reg))
