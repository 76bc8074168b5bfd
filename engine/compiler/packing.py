"""Laying Python's objects out for compiled code, which is done again before each run of a system.

A warm launch imports this module to do that, so it imports nothing of the compiler.
"""

import enum
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import is_dataclass
from itertools import chain, compress, repeat
from operator import attrgetter
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

Objects: TypeAlias = list[Any]
"""The entries of a table, or one field of each. They may be of any class."""

SHORT_LENGTH = 16
"""A list or an array with at most this many items can be used whole, and such a row reads as a tuple."""
LONGEST_FIXED_ROW = 4
"""A row up to this long is a vector, whose length is built into the code. Other lengths may change."""
MOST_ITEMS = 64
"""The most items in a dict or a collection whose items are fetched one by one."""
COLLECTIONS = (list, tuple, set, frozenset)
_dtype_and_shape = attrgetter("dtype", "shape")
_NO_PLACES = np.zeros((0, 2), np.int64)


def contiguous(array: NDArray[np.generic]) -> NDArray[np.generic]:
    """A small array is copied, since it may be a view of a column that the system is about to write."""
    return array.copy() if array.size <= SHORT_LENGTH else np.ascontiguousarray(array)


class FailedRead(NamedTuple):
    """Stands for a field that could not be read. That is an error only if an entity asks for it."""

    exception: Exception


def read_each(objects: Objects, read: Callable[[Any], object]) -> Objects:
    try:
        return [*map(read, objects)]
    except Exception:
        return [_read_or_fail(each, read) for each in objects]


def attribute_of_each(objects: Objects, name: str) -> Objects:
    """As `read_each`. It is quick even if many lack the attribute, as where only a subclass has it."""
    missing = FailedRead(AttributeError(f"this entry has no attribute {name!r}"))
    try:
        return [*map(getattr, objects, repeat(name), repeat(missing))]
    except Exception:
        return read_each(objects, attrgetter(name))


def _read_or_fail(owner: object, read: Callable[[Any], object]) -> object:
    try:
        return read(owner)
    except Exception as exception:
        return FailedRead(exception)


class ObjectGroups(NamedTuple):
    """Some objects, sorted into groups that can each share their code."""

    kinds: tuple[Hashable, ...]
    """What the objects of each group have in common."""
    members: tuple[Objects, ...]
    places: NDArray[np.int64]
    """For each object, its group and its position in that. It is empty if there is only one group."""


def grouped(objects: Objects) -> ObjectGroups:
    classes = set(map(type, objects))
    kind_by_class = {cls: _kind_of_class(cls) for cls in classes}
    rough_kinds = set(kind_by_class.values())
    if len(rough_kinds) == 1 and np.ndarray not in rough_kinds:
        return ObjectGroups(tuple(rough_kinds), (objects,), _NO_PLACES)
    if rough_kinds == {np.ndarray} and len(set(map(_dtype_and_shape, objects))) == 1:
        return ObjectGroups((_kind_of(objects[0]),), (objects,), _NO_PLACES)
    kind_of_each: list[Hashable]
    if np.ndarray in rough_kinds:
        kind_of_each = [*map(_kind_of, objects)]
    else:
        kind_of_each = [*map(kind_by_class.__getitem__, map(type, objects))]

    kinds = sorted(set(kind_of_each), key=repr)  # The order must not depend on which object comes first.
    groups = positions_in(kinds, kind_of_each)
    places = np.empty((len(objects), 2), np.int64)
    places[:, 0] = groups
    members = []
    for number in range(len(kinds)):
        is_member = groups == number
        members.append([*compress(objects, is_member.tolist())])
        places[is_member, 1] = np.arange(len(members[-1]))
    return ObjectGroups(tuple(kinds), tuple(members), places)


def is_plain_dataclass(cls: type) -> bool:
    """An enum may derive from a dataclass."""
    return is_dataclass(cls) and not issubclass(cls, enum.Enum)


def _kind_of_class(cls: type) -> type:
    if issubclass(cls, np.ndarray):
        return np.ndarray
    if is_plain_dataclass(cls):
        return object
    return list if cls in COLLECTIONS else cls


def _kind_of(value: object) -> Hashable:
    if not isinstance(value, np.ndarray):
        return _kind_of_class(type(value))
    row_length = min(value.shape[-1], LONGEST_FIXED_ROW + 1) if value.ndim else 0
    return value.dtype, value.ndim, row_length


def classes_of(objects: Objects) -> tuple[type, ...]:
    return tuple(sorted(set(map(type, objects)), key=repr))


def distinct(objects: Objects) -> tuple[object, ...]:
    """Texts are sorted, so that shuffling a table's entries changes nothing here."""
    options = dict.fromkeys(objects)
    return tuple(sorted(options) if isinstance(objects[0], str) else options)


def shared_length(collections: Objects) -> int | None:
    """The length that they all have, if they do."""
    lengths = set(map(len, collections))
    return lengths.pop() if len(lengths) == 1 else None


def short_tuple_length(collections: Objects) -> int | None:
    """`shared_length`, if they are all short tuples."""
    length = shared_length(collections)
    is_short = length is not None and length <= SHORT_LENGTH
    return length if is_short and set(map(type, collections)) == {tuple} else None


def joined(collections: Objects) -> Objects:
    return [*chain.from_iterable(collections)]


def joined_values(mappings: Objects) -> Objects:
    return [*chain.from_iterable(mapping.values() for mapping in mappings)]


def starts_of(collections: Objects) -> NDArray[np.int64]:
    """Where the items of each begin in `joined`, and then where the last one's end."""
    return np.array([0, *map(len, collections)], np.int64).cumsum()


def all_keys(mappings: Objects) -> tuple[Hashable, ...]:
    if len(mappings) == 1:
        return tuple(mappings[0])
    return tuple(dict.fromkeys(chain.from_iterable(mappings)))


def value_positions(mappings: Sequence[Mapping[Hashable, object]]) -> NDArray[np.int64]:
    """For each dict and each of `all_keys`, where the value is in `joined_values`, or else -1."""
    if len(mappings) == 1:
        return np.arange(len(mappings[0]), dtype=np.int64)
    number_of = {key: number for number, key in enumerate(all_keys([*mappings]))}
    positions = np.full((len(mappings), len(number_of)), -1, np.int64)
    rows = np.repeat(np.arange(len(mappings)), [*map(len, mappings)])
    columns = np.array([*map(number_of.__getitem__, chain.from_iterable(mappings))], np.int64)
    positions[rows, columns] = np.arange(len(rows))
    return positions


def positions_in(options: Sequence[object], objects: Objects) -> NDArray[np.int64]:
    """Each object's position among the options, of which it is one."""
    position_of = {option: position for position, option in enumerate(options)}
    return np.fromiter(map(position_of.__getitem__, objects), np.int64, len(objects))


def array_of_arrays(arrays: Objects) -> NDArray[np.object_]:
    """Compiled code reads this as the addresses of the arrays."""
    return np.fromiter(map(contiguous, arrays), object, len(arrays))
