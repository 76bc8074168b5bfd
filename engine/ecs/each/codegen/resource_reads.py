"""Tracing a list, a dict or an array back to the part of a resource that it is, so that it can take sums.

A read such as `teams[index].stock` gives one value for all the teams, which doesn't say whose stock it is. So
when code adds to such a value, the reads that led to it are written again, with a branch for each team.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple, TypeAlias

from engine.compiler.dict_keys import key_position
from engine.compiler.globals import InputObject, fetch
from engine.compiler.inputs import InputOrigin
from engine.compiler.interpreter import Interpreter
from engine.compiler.packing import ObjectGroups
from engine.compiler.phi import cases, for_each_option
from engine.compiler.slicing import item_or_slice
from engine.compiler.subscripts import sequence_index
from engine.compiler.tables import TableEntry
from engine.compiler.unification import alternatives, choices_of, is_numeric
from engine.compiler.values import Const, DictValue, Maybe, Tuple, Value
from engine.ecs.each.read_only import may_hold_sums

_Action: TypeAlias = Callable[[Value], Value]


class _Read(NamedTuple):
    """Where a value came from."""

    owner: Value
    key: str | Value
    """An attribute's name, or an index."""


class ResourceReads:
    """Knows which of a system's values are parts of its resources."""

    def __init__(self, builder: Interpreter) -> None:
        self.resources: list[InputOrigin] = []
        """The origins of the system's resources."""
        self._builder = builder
        self._reads: dict[Value, _Read] = {}

    def is_in_resource(self, source: InputOrigin) -> bool:
        """A table's entries are reached through the groups that the compiler sorts them into."""
        while source.parent and (isinstance(source.sample, ObjectGroups) or may_hold_sums(source.sample)):
            source = source.parent
        return source in self.resources

    def remember(self, value: Value, owner: Value, key: str | Value) -> Value:
        """Note where a value was read from, if it may be a collection in a resource. Returns the value."""
        is_from_resource = owner in self._reads or self._is_shared_object(owner)
        if is_from_resource and not (is_numeric(value) or choices_of(value) or self._is_shared_object(value)):
            self._reads.setdefault(value, _Read(owner, key))
        return value

    def _is_shared_object(self, value: Value) -> bool:
        """Whether it is a resource or a record in one, on every path where it is not None."""
        for option in alternatives(value.inner if isinstance(value, Maybe) else value):
            match option:
                case InputObject(source=source) | TableEntry(column=source) if self.is_in_resource(source):
                    continue
            return False
        return True

    def for_each_object(self, value: Value, action: _Action) -> Value:
        """As `for_each_option`, with a branch for each entry too, if it is one of a resource's table."""
        builder = self._builder

        def with_option(option: Value) -> Value:
            if isinstance(option, TableEntry) and self.is_in_resource(option.column):
                return for_each_option(builder, option.by_itself(builder, fetch), action)
            return action(option)

        return for_each_option(builder, value, with_option)

    def for_each_origin(self, value: Value, action: _Action) -> Value:
        """Write `action` once for each part of a resource that a value may be."""
        read = self._reads.get(value)
        if read is None:
            return self.for_each_object(value, action)
        return self.for_each_origin(read.owner, partial(self._read_again, read.key, action))

    def _read_again(self, key: str | Value, action: _Action, owner: Value) -> Value:
        if isinstance(key, str):
            return self.for_each_object(self._builder.attribute(owner, key), action)
        return self.for_each_item(owner, key, action)

    def for_each_item(self, owner: Value, key: Value, action: _Action) -> Value:
        """Write `action` once for each item that `owner[key]` may be. A dict must have the key."""
        builder = self._builder
        if isinstance(owner, Tuple) and owner.items and is_numeric(key) and not isinstance(key, Const):
            position = sequence_index(builder, key, Const(len(owner.items)))
        elif isinstance(owner, DictValue) and not isinstance(key, Const):
            position = key_position(builder, owner.keys, key)
        else:
            return self.for_each_object(item_or_slice(builder, owner, key), action)
        return cases(builder, position, [partial(self.for_each_object, item, action) for item in owner.items])
