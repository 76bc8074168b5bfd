"""Deep copies of a game's data, as `copy.deepcopy` makes them, but quicker and of any depth."""

import copy
import enum
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable, Collection, Iterable, Mapping
from itertools import chain, repeat
from operator import is_
from types import NoneType
from typing import TypeAlias, TypeVar

import numpy as np

from engine.ecs.reflect.aliases import AnyClass, Instance, Memo
from engine.ecs.reflect.fields import attributes, has_fields, per_class
from engine.ecs.reflect.kinds import FilePath
from engine.ecs.reflect.shapes import is_immutable
from engine.ecs.reflect.walking import Steps, finish

T = TypeVar("T")
Key = TypeVar("Key")

ATOMS: frozenset[type] = frozenset(
    {NoneType, bool, int, float, complex, str, range, type, FilePath, np.float64, np.int64, np.bool_}
)
"""The classes whose objects are their own copies."""

Header: TypeAlias = Instance
"""What describes a container besides its class and its items: a deque's `maxlen`, a defaultdict's factory,
or the names of an object's attributes. Each strategy knows the type of its own."""
Items: TypeAlias = Collection[object]
_Task: TypeAlias = tuple[object, object]
"""A value to copy, and an earlier copy of it or None. It is a plain tuple since each container makes one."""


class CopyStrategy:
    """How one family of containers is taken apart and put together. This one suits lists, sets and deques."""

    def split(self, value: Instance) -> tuple[Header, Items]:
        """The container's header and its items."""
        return getattr(value, "maxlen", None), value

    def counterparts(self, value: Instance, other: Instance) -> Iterable[object]:
        """For each item of `value`, the one in the same place in another container of its class."""
        _, items = self.split(other)
        return items

    def make_empty(self, cls: AnyClass, header: Header) -> object:
        """An empty container, which its items may refer back to. None if it can't be made before them."""
        return cls() if header is None else cls(maxlen=header)

    def fill(self, empty: Instance, cls: AnyClass, header: Header, items: Items) -> object:
        """The finished container. `empty` is what `make_empty` returned."""
        if cls is set:
            empty.update(items)
        else:
            empty.extend(items)
        return empty


class _TupleStrategy(CopyStrategy):
    """For tuples, named tuples and frozensets, which can't be filled after they are made."""

    def split(self, value: Instance) -> tuple[Header, Items]:
        return None, value

    def make_empty(self, cls: AnyClass, header: Header) -> object:
        return None

    def fill(self, empty: Instance, cls: AnyClass, header: Header, items: Items) -> object:
        return frozenset(items) if cls is frozenset else tuple.__new__(cls, items)


class _DictStrategy(CopyStrategy):
    """For dicts. The items are all the keys, followed by all the values."""

    def split(self, value: Instance) -> tuple[Header, Items]:
        return getattr(value, "default_factory", None), [*value, *value.values()]

    def counterparts(self, value: Instance, other: Instance) -> Iterable[object]:
        """Keys are matched by their places, and values by their keys."""
        key_pairs = zip(value, chain(other, repeat(None)), strict=False)
        other_keys = (other_key for _, other_key in key_pairs)
        return chain(other_keys, map(other.get, value))

    def make_empty(self, cls: AnyClass, header: Header) -> object:
        return cls() if header is None else cls(header)

    def fill(self, empty: Instance, cls: AnyClass, header: Header, items: Items) -> object:
        assert isinstance(items, list)
        half = len(items) // 2
        pairs = zip(items[:half], items[half:], strict=True)
        if cls is OrderedDict:
            empty.update(pairs)
        else:
            dict.update(empty, pairs)  # a Counter's own `update` would count the pairs
        return empty


class _SlotsStrategy(CopyStrategy):
    """For objects that have `__slots__`. The items are the values of their attributes."""

    def split(self, value: Instance) -> tuple[Header, Items]:
        state = attributes(value)
        return [*state], [*state.values()]

    def make_empty(self, cls: AnyClass, header: Header) -> object:
        return object.__new__(cls)

    def fill(self, empty: Instance, cls: AnyClass, header: Header, items: Items) -> object:
        for name, item in zip(header, items, strict=True):
            object.__setattr__(empty, name, item)
        return empty


class _PlainObjectStrategy(_SlotsStrategy):
    """For objects that have all their state in their `__dict__`."""

    def split(self, value: Instance) -> tuple[Header, Items]:
        return [*value.__dict__], [*value.__dict__.values()]

    def fill(self, empty: Instance, cls: AnyClass, header: Header, items: Items) -> object:
        empty.__dict__.update(zip(header, items, strict=True))
        return empty


PLAIN_OBJECT = _PlainObjectStrategy()
_STRATEGIES: dict[type, CopyStrategy] = {
    **dict.fromkeys((list, set, deque), CopyStrategy()),
    **dict.fromkeys((tuple, frozenset), _TupleStrategy()),
    **dict.fromkeys((dict, OrderedDict, Counter, defaultdict), _DictStrategy()),
}


@per_class
def strategy_for(cls: AnyClass) -> CopyStrategy | None:
    """None for a class that has a way of its own to be copied."""
    if cls in _STRATEGIES:
        return _STRATEGIES[cls]
    if hasattr(cls, "__deepcopy__"):
        return None
    has_dict = bool(cls.__dictoffset__)
    if issubclass(cls, tuple):
        is_named_tuple = hasattr(cls, "_fields") and not has_dict
        return _STRATEGIES[tuple] if is_named_tuple else None
    if not has_fields(cls) or _customises_pickling(cls):
        return None
    has_slots = any(vars(base).get("__slots__") for base in cls.__mro__)
    return PLAIN_OBJECT if has_dict and not has_slots else _SlotsStrategy()


def _customises_pickling(cls: Instance) -> bool:
    """Whether it has methods that `copy.deepcopy` would honour."""
    if cls.__reduce__ is not object.__reduce__:
        return True
    if getattr(cls.__getstate__, "__module__", "") == "dataclasses":  # slots=True adds one that keeps all
        return False
    return cls.__getstate__ is not object.__getstate__ or hasattr(cls, "__setstate__")


class Copier:
    """Makes deep copies. An object that several calls meet is copied once, so it stays shared."""

    def __init__(self, memo: Memo) -> None:
        self.memo = memo
        self.atoms = set(ATOMS)
        """The classes that need no copying. Each enum and immutable class joins them when it is first met."""
        self._originals: list[object] = []
        """They are kept alive, since the memo knows them by their addresses."""

    def copy(self, value: T, earlier: object = None) -> T:
        """`earlier` is an earlier copy of the same thing. A subclass may reuse its parts."""
        self._originals.append(value)
        if type(value) in self.atoms:
            return value
        outcome: Instance = self._step((value, earlier))
        copied: T = finish(outcome, self._step)
        return copied

    def copy_all(
        self,
        keys: Iterable[Key],
        live: Mapping[Key, object],
        earlier: dict[Key, object],
        copy_any: Callable[[Key, object, object], object],
    ) -> dict[Key, object]:
        """Copy `live` in the order of `keys`. `copy_any(key, value, earlier copy)` can copy any one value."""
        return {key: copy_any(key, live[key], earlier.get(key)) for key in keys}

    def are_constants(self, items: Items) -> bool:
        """Whether each is an atom or a tuple of atoms, and so is its own copy."""
        if self.atoms.issuperset(map(type, items)):
            return True
        others: list[Instance] = [item for item in items if type(item) not in self.atoms]
        return {*map(type, others)} == {tuple} and self.atoms.issuperset(map(type, chain(*others)))

    def assemble(
        self,
        value: Instance,
        strategy: CopyStrategy,
        empty: object,
        header: Header,
        items: Items,
        earlier: object,
    ) -> object:
        """The copy of a container whose items have been copied."""
        if empty is None and all(map(is_, items, value)):  # a tuple of constants is its own copy
            return value
        return strategy.fill(empty, type(value), header, items)

    def copy_other(self, value: object, earlier: object) -> object:
        """The copy of something that has no CopyStrategy."""
        return copy.deepcopy(value, self.memo)

    def _step(self, task: _Task) -> object:
        """The copy of one value, or the Steps that make it."""
        value, earlier = task
        if id(value) in self.memo:
            return self.memo[id(value)]
        cls = type(value)
        strategy = strategy_for(cls)
        if strategy is None:
            if isinstance(value, enum.Enum) or is_immutable(cls):
                self.atoms.add(cls)
                return value
            return self.copy_other(value, earlier)
        if type(earlier) is not cls:
            earlier = None
        header, items = strategy.split(value)
        empty = strategy.make_empty(cls, header)
        if not self.are_constants(items):
            return self._copy_items(value, strategy, empty, header, items, earlier)
        copied = self.assemble(value, strategy, empty, header, items, earlier)
        self.memo[id(value)] = copied
        return copied

    def _copy_items(
        self,
        value: object,
        strategy: CopyStrategy,
        empty: object,
        header: Header,
        items: Items,
        earlier: object,
    ) -> Steps[_Task, object]:
        if empty is not None:
            self.memo[id(value)] = empty
        earlier_items = () if earlier is None else strategy.counterparts(value, earlier)
        copies = []
        for item, earlier_item in zip(items, chain(earlier_items, repeat(None)), strict=False):
            if type(item) in self.atoms or item is earlier_item:  # only a constant is its own earlier copy
                copies.append(item)
            else:
                copies.append((yield item, earlier_item))
        # A tuple that holds itself, by way of a list, has been copied by now.
        if empty is not None or id(value) not in self.memo:
            self.memo[id(value)] = self.assemble(value, strategy, empty, header, copies, earlier)
        return self.memo[id(value)]
