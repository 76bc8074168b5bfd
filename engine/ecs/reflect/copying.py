"""Deep copies of users' data, as `copy.deepcopy` makes them, but quicker and of any depth."""

import copy
import enum
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Iterable, Sequence
from itertools import chain, repeat
from types import NoneType
from typing import Any

from engine.ecs.reflect.fields import attributes, has_fields, per_class
from engine.ecs.reflect.kinds import FilePath
from engine.ecs.reflect.walking import Steps, walk

ATOMS = frozenset({NoneType, bool, int, float, complex, str, range, type, FilePath})
"""The classes whose objects are their own copies."""


class Form:
    """How one kind of container is taken apart and put together. This one is that of a list or a deque."""

    def open(self, value: Any) -> tuple[Any, Sequence[Any]]:
        """Whatever sets it apart besides its class and its items, and those items."""
        return getattr(value, "maxlen", None), value

    def counterparts(self, value: Any, other: Any) -> Iterable[Any]:
        """For each of its items, what stands in the same place in another of its class."""
        return self.open(other)[1]

    def blank(self, cls: Any, label: Any) -> Any:
        """An empty one, for its items to refer to. None if it can't be made before them."""
        return cls() if label is None else cls(maxlen=label)

    def fill(self, blank: Any, cls: Any, label: Any, items: Sequence[Any]) -> Any:
        (blank.update if cls is set else blank.extend)(items)
        return blank


class _Fixed(Form):
    def open(self, value: Any) -> tuple[Any, Sequence[Any]]:
        return None, value

    def blank(self, cls: Any, label: Any) -> Any:
        return None

    def fill(self, blank: Any, cls: Any, label: Any, items: Sequence[Any]) -> Any:
        return frozenset(items) if cls is frozenset else tuple.__new__(cls, items)


class _Mapping(Form):
    def open(self, value: Any) -> tuple[Any, Sequence[Any]]:
        return getattr(value, "default_factory", None), [*value, *value.values()]

    def counterparts(self, value: Any, other: Any) -> Iterable[Any]:
        keys = zip(value, chain(other, repeat(None)), strict=False)
        return chain((key for _, key in keys), map(other.get, value))

    def blank(self, cls: Any, label: Any) -> Any:
        return cls() if label is None else cls(label)

    def fill(self, blank: Any, cls: Any, label: Any, items: Sequence[Any]) -> Any:
        half = len(items) // 2
        (OrderedDict if cls is OrderedDict else dict).update(
            blank, zip(items[:half], items[half:], strict=True)
        )
        return blank


class _Slotted(Form):
    def open(self, value: Any) -> tuple[Any, Sequence[Any]]:
        state = attributes(value)
        return [*state], [*state.values()]

    def blank(self, cls: Any, label: Any) -> Any:
        return object.__new__(cls)

    def fill(self, blank: Any, cls: Any, label: Any, items: Sequence[Any]) -> Any:
        for name, item in zip(label, items, strict=True):
            object.__setattr__(blank, name, item)
        return blank


class _Plain(_Slotted):
    def open(self, value: Any) -> tuple[Any, Sequence[Any]]:
        return [*value.__dict__], [*value.__dict__.values()]

    def fill(self, blank: Any, cls: Any, label: Any, items: Sequence[Any]) -> Any:
        blank.__dict__.update(zip(label, items, strict=True))
        return blank


PLAIN = _Plain()
"""The form of an object that has all its state in its `__dict__`."""
_FORMS: dict[type, Form] = {
    **dict.fromkeys((list, set, deque), Form()),
    **dict.fromkeys((tuple, frozenset), _Fixed()),
    **dict.fromkeys((dict, OrderedDict, Counter, defaultdict), _Mapping()),
}


@per_class
def form_of(cls: Any) -> Form | None:
    """None for a class that has a way of its own to be copied."""
    if cls in _FORMS or hasattr(cls, "__deepcopy__"):
        return _FORMS.get(cls)
    if issubclass(cls, tuple):
        return _FORMS[tuple] if hasattr(cls, "_fields") and not cls.__dictoffset__ else None
    usual_state = cls.__getstate__ is object.__getstate__ and not hasattr(cls, "__setstate__")
    by_dataclass = getattr(cls.__getstate__, "__module__", "") == "dataclasses"  # as for slots=True
    if not (has_fields(cls) and cls.__reduce__ is object.__reduce__ and (usual_state or by_dataclass)):
        return None
    slotted = not cls.__dictoffset__ or any(vars(base).get("__slots__") for base in cls.__mro__)
    return _Slotted() if slotted else PLAIN


class Copier:
    """`memo` is that of `copy.deepcopy`. What several calls meet is copied once."""

    def __init__(self, memo: dict[Any, Any]) -> None:
        self.memo, self.atoms = memo, set(ATOMS)
        self._originals: list[Any] = []  # kept, since the memo knows them by their addresses

    def copy(self, value: Any, earlier: Any = None) -> Any:
        """`earlier` is an earlier copy of the same thing. A subclass may reuse its parts."""
        self._originals.append(value)
        return value if type(value) in self.atoms else walk(self._step, (value, earlier))

    def assemble(self, value: Any, form: Form, blank: Any, label: Any, items: Any, earlier: Any) -> Any:
        """The copy of a container whose items have been copied."""
        return value if items is value and blank is None else form.fill(blank, type(value), label, items)

    def copy_other(self, value: Any, earlier: Any) -> Any:
        """The copy of something that has no Form."""
        return copy.deepcopy(value, self.memo)

    def _step(self, pair: tuple[Any, Any]) -> Any:
        value, earlier = pair
        if id(value) in self.memo:
            return self.memo[id(value)]
        cls = type(value)
        form = form_of(cls)
        if form is None:
            if isinstance(value, enum.Enum):
                self.atoms.add(cls)
                return value
            return self.copy_other(value, earlier)
        label, items = form.open(value)
        blank, earlier = form.blank(cls, label), earlier if type(earlier) is cls else None
        if not self.atoms.issuperset(map(type, items)):
            return self._copy_items(value, form, blank, label, items, earlier)
        made = self.memo[id(value)] = self.assemble(value, form, blank, label, items, earlier)
        return made

    def _copy_items(self, value: Any, form: Form, blank: Any, label: Any, items: Any, earlier: Any) -> Steps:
        if blank is not None:
            self.memo[id(value)] = blank
        copies, before = [], () if earlier is None else form.counterparts(value, earlier)
        for pair in zip(items, chain(before, repeat(None)), strict=False):
            copies.append(pair[0] if type(pair[0]) in self.atoms else (yield pair))
        if blank is not None or id(value) not in self.memo:  # a tuple that holds itself is there by now
            self.memo[id(value)] = self.assemble(value, form, blank, label, copies, earlier)
        return self.memo[id(value)]
