"""Copying state for a snapshot, sharing what an earlier snapshot has already, and weighing the result."""

import gc
from collections.abc import Callable, Container, Iterable
from dataclasses import dataclass, field
from itertools import chain
from operator import is_
from sys import getsizeof
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

from engine.ecs.reflect.copying import PLAIN, Copier, Form, form_of
from engine.ecs.reflect.kinds import FilePath
from engine.ecs.reflect.shapes import is_immutable
from engine.persistence.replay.pieces import PIECE, Pieces, cut_array, cut_bytes

_PER_OBJECT, _PER_ATTRIBUTE = 208, 16
"""Bytes for an object with its dict, and for each entry in that."""


@dataclass(frozen=True)
class HandleRef:
    """Stands for a column component that a plain one refers to."""

    entity: int
    cls: type

    def __deepcopy__(self, memo: dict[Any, Any]) -> Any:
        return memo["restoring"].get(self.entity, self.cls) if "restoring" in memo else self


@dataclass
class Weight:
    """The memory of one snapshot, in bytes."""

    total: int = 4000
    shared: int = 0
    """The part of `total` that the earlier snapshot holds too."""
    borrowed: dict[int, tuple[int, list[Any]]] = field(default_factory=dict)
    """By id, the size of each immutable object that it shares with the world, and the others inside that."""

    def beyond(self, later: "Weight") -> int:
        """What it keeps alive besides what the snapshot that was taken after it does."""
        dropped = self.borrowed.keys() - later.borrowed.keys()
        return self.total - later.shared + sum(self.borrowed[key][0] for key in dropped)


class SnapshotCopier(Copier):
    """Its copies are never edited, so one may be part of several snapshots."""

    def __init__(self, memo: dict[Any, Any], earlier: Weight) -> None:
        super().__init__(memo)
        self.weight, self._earlier = Weight(), earlier
        self._fixtures = set(memo)
        self._reused: set[int] = set()  # two objects must not become one because they are equal

    def copy_components(
        self,
        cls: type,
        live: dict[int, Any],
        earlier: dict[int, Any],
        copy: Callable[[Any, Any, type, int], Any],
    ) -> dict[int, Any]:
        """Those that hold only numbers and text go a short way. `copy` stands in for `self.copy`."""
        made, memo, reused, is_flat = {}, self.memo, self._reused, self.atoms.issuperset
        plain, fresh, kept = form_of(cls) is PLAIN, [], []
        for entity in sorted(live):
            value, was = live[entity], earlier.get(entity)
            if not plain or id(value) in memo or not is_flat(map(type, (state := value.__dict__).values())):
                made[entity] = copy(value, was, cls, entity)
                continue
            if (
                was is not None
                and all(map(is_, state.values(), was.__dict__.values()))
                and [*state] == [*was.__dict__]
                and id(was) not in reused
            ):
                reused.add(id(was))
                kept.append(state)
            else:
                was = object.__new__(cls)
                was.__dict__.update(state)
                fresh.append(state)
            made[entity] = memo[id(value)] = was
        for states in (fresh, kept):
            values = [*chain.from_iterable(map(dict.values, states))]
            size = _PER_OBJECT * len(states) + _PER_ATTRIBUTE * len(values) + _sizes(values)
            self.count(size, shared=states is kept)
        same = not fresh and made.keys() == earlier.keys() and all(map(is_, made.values(), earlier.values()))
        self.count(getsizeof(made) + 32 * len(made), shared=same)
        return earlier if same else made

    def copy_array(self, array: Any, earlier: Any) -> Any:
        """An array or bytes as Pieces, or as a copy if it is small."""
        is_bytes = type(array) is bytes
        size = len(array) if is_bytes else array.nbytes
        if size >= PIECE:
            before = earlier.parts if type(earlier) is Pieces else []
            made = (cut_bytes if is_bytes else cut_array)(array, before)
            old = set(map(id, before))
            self.weight.shared += sum(len(part) for part in made.parts if id(part) in old)
            self.weight.total += size + 64 * len(made.parts)
            return made
        same = (
            type(earlier) is type(array)
            and (array == earlier if is_bytes else _bits(array) == _bits(earlier))
            and self._reuse(earlier)
        )
        self.count(size + 160, shared=same)
        return earlier if same else array if is_bytes else array.copy()

    def borrow(self, values: Iterable[Any]) -> None:
        """Note values that the snapshot refers to without a copy."""
        waiting, borrowed = [*values], self.weight.borrowed
        while waiting:
            value = waiting.pop()
            if id(value) not in borrowed:
                borrowed[id(value)] = self._earlier.borrowed.get(id(value)) or _weigh(value, self._fixtures)
                waiting += borrowed[id(value)][1]
                self.weight.total += 200

    def count(self, size: int, *, shared: bool = False) -> None:
        self.weight.total += size
        self.weight.shared += size * shared

    def assemble(self, value: Any, form: Form, blank: Any, label: Any, items: Any, earlier: Any) -> Any:
        same = False
        if earlier is not None:
            its_label, its_items = form.open(earlier)
            alike = label == its_label and len(items) == len(its_items) and all(map(is_, items, its_items))
            same = alike and self._reuse(earlier)
        own = _PER_OBJECT + _PER_ATTRIBUTE * len(items) if form is PLAIN else getsizeof(value)
        self.count(own + _sizes([item for item in items if type(item) in self.atoms]), shared=same)
        return earlier if same else super().assemble(value, form, blank, label, items, earlier)

    def copy_other(self, value: Any, earlier: Any) -> Any:
        cls = type(value)
        if cls is bytes or (cls is np.ndarray and value.flags.c_contiguous and not value.dtype.hasobject):
            made = self.memo[id(value)] = self.copy_array(value, earlier)
            return made
        made = super().copy_other(value, earlier)
        if made is value:
            self.borrow([value] * is_immutable(cls))
        elif type(made) is type(earlier) is HandleRef and made == earlier:
            made = self.memo[id(value)] = earlier
            self.count(_PER_OBJECT, shared=True)
        else:
            size, inside = (_PER_OBJECT, []) if type(made) is HandleRef else _weigh(made, self._fixtures)
            self.count(size)
            self.borrow(inside)
        return made

    def _reuse(self, earlier: Any) -> bool:
        free = id(earlier) not in self._reused
        self._reused.add(id(earlier))
        return free


def _bits(array: Any) -> tuple[Any, ...]:
    return array.dtype, array.shape, array.strides, array.tobytes()


def _sizes(atoms: list[Any]) -> int:
    """A number takes 32 bytes. Asking each would take as long as copying it."""
    return sum(map(getsizeof, atoms)) if str in set(map(type, atoms)) else 32 * len(atoms)


def _weigh(root: Any, outside: Container[int]) -> tuple[int, list[Any]]:
    """The bytes of all that an object holds, short of the immutable objects in it, and those objects."""
    size, inside, waiting, seen = 0, [], [root], set()
    while waiting:
        value = waiting.pop()
        if id(value) in seen or id(value) in outside or isinstance(value, type | ModuleType | FunctionType):
            continue
        seen.add(id(value))
        if is_immutable(type(value)) and value is not root:
            inside.append(value)
            continue
        size += getsizeof(value)
        if isinstance(value, np.ndarray):
            waiting += [value.base, *(value.flat if value.dtype == object else ())]
        elif type(value) is not FilePath:  # what was loaded from a file has a budget of its own
            waiting += gc.get_referents(value)
    return size, inside
