"""Numbering and describing a game's objects, so that a later launch can find the same ones.

A translation refers to functions, classes and tables that belong to one process, and can't be pickled. But
each was reached from the system's own function and parameters, by steps that the next process can repeat.
So each is numbered in the order in which it is reached, and a pickle holds only that number. Each is also
described, with all that the compiler may have learnt about it, so that an edit to it is noticed.
"""

import builtins
import copy
import enum
from collections.abc import Mapping
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import TypeAlias

import numpy as np

from engine.compiler.runtime.dependencies import describe_code
from engine.ecs.component import ColumnComponent
from engine.ecs.each.run import Run
from engine.ecs.reflect import kinds
from engine.ecs.reflect.fields import is_built_in
from engine.ecs.storage.column import Column
from engine.ecs.storage.column_table import ColumnTable
from engine.ecs.storage.table import ComponentTable

Description: TypeAlias = object
"""Plain values in tuples and lists, whose `repr` is the same in every process."""

_PLAIN_TYPES = {type(None), bool, int, float, str, bytes, slice}
"""Equal values of these types are interchangeable, so they need no number."""
_CONTAINER_TYPES = {tuple, list, set, frozenset, dict, np.ndarray}
_WRAPPER_TYPES = (MethodType, property, classmethod, staticmethod)
_WRAPPED_ATTRIBUTES = ("__func__", "__self__", "__wrapped__", "py_func", "fget", "fset")
"""The ways from a method, a cached function or a property to what it stands for."""
_NOT_OPERATORS = ("__new__", "__new_member__", "__init__", "__repr__", "__str__", "__format__")
_KINDS_THAT_CHANGE_CODE = (kinds.NUMBER, kinds.QUAT, kinds.COLOR, kinds.SCALE)


class ObjectIndex:
    """The objects that one system's translation may refer to, each with a number."""

    def __init__(self) -> None:
        self.objects: list[object] = []
        """By number. An object is listed each time that it is added, and keeps its first number."""
        self.number_by_id: dict[int, int] = {}
        self.is_cacheable = True
        """False once something has been described whose edits a description can't show."""

    def copy(self) -> "ObjectIndex":
        """An index with the same numbers, which can be added to separately."""
        duplicate = copy.copy(self)
        duplicate.objects = self.objects.copy()
        duplicate.number_by_id = self.number_by_id.copy()
        return duplicate

    def add(self, value: object) -> None:
        """Number an object, and those that the compiler can reach from it without recording a step."""
        if type(value) in _PLAIN_TYPES or type(value) in _CONTAINER_TYPES or isinstance(value, np.generic):
            return
        is_new = self.add_alone(value)
        if not is_new:
            return
        if isinstance(value, FunctionType):
            for part in (value.__globals__, vars(builtins), *(value.__closure__ or ())):
                self.add_alone(part)
            self.add(value.__code__)
        elif isinstance(value, CodeType):
            self.add_alone(value.co_filename)  # so that errors name the folder that the game is in now
        elif isinstance(value, enum.EnumType):
            for member in _members_of(value).values():
                self.add_alone(member)
        elif not isinstance(value, type):
            self.add(type(value))
            if isinstance(value, _WRAPPER_TYPES) or callable(value):
                for name in _WRAPPED_ATTRIBUTES:
                    self.add(getattr(value, name, None))

    def add_alone(self, value: object) -> bool:
        """Number just this object. Returns whether it had no number before."""
        is_new = id(value) not in self.number_by_id
        if is_new:
            self.number_by_id[id(value)] = len(self.objects)
        self.objects.append(value)
        return is_new

    def describe_system(self, run: Run) -> Description:
        """Add a system's function, parameters and tables. The description tells it from any other system."""
        other_tables = run.tables_of("others", "optional component")
        tables = [self._describe_table(table) for table in (*run.having, *run.without, *other_tables)]
        parameters = [(each.name, each.role, self.describe(each.cls)) for each in run.parameters]
        function = self.describe(run.function)
        code = self.describe(run.function.__code__)
        return run.name, function, code, parameters, len(run.having), tables, run.every

    def describe(self, value: object) -> Description:
        """Add an object and describe it. The description has its number, and so shows if it was met before.

        None of the game's code is run, not even a default's factory or an annotation.
        """
        if type(value) in _PLAIN_TYPES or isinstance(value, np.generic | np.dtype):
            return value
        if isinstance(value, tuple | frozenset) and not isinstance(value, enum.Enum):
            return self.describe(type(value)), [self.describe(item) for item in value]
        self.add(value)
        return self.number_by_id.get(id(value)), self._describe_contents(value)

    def _describe_contents(self, value: object) -> Description:
        if isinstance(value, CodeType):
            return describe_code(value, with_lines=True)
        if isinstance(value, FunctionType):
            return value.__module__, value.__qualname__, describe_code(value.__code__, with_lines=False)
        if isinstance(value, enum.Enum):
            return self.describe(type(value)), value.name, self.describe(value.value)
        if isinstance(value, type):
            return self._describe_class(value)
        if isinstance(value, str | int | float):  # of a subclass, such as a file's path
            return self.describe(type(value)), repr(value)
        if isinstance(value, ModuleType) or callable(value):
            return [getattr(value, name, None) for name in ("__module__", "__qualname__", "__name__")]
        return type(value).__name__

    def _describe_class(self, cls: type) -> Description:
        ancestry = [(base.__module__, base.__qualname__) for base in cls.__mro__]
        if is_built_in(cls) or cls.__module__ in ("builtins", "numpy"):
            return ancestry
        if not isinstance(cls, enum.EnumType):
            return ancestry, _describe_constructor(cls), hasattr(cls, "__post_init__")

        # The compiler calls an enum's operators while it translates, and they may read anything. So such a
        # translation is not saved. The flag is in the description so that none saved before it matches.
        has_operators = _defines_operators(cls)
        if has_operators:
            self.is_cacheable = False
        members = [(name, self.describe(member.value)) for name, member in _members_of(cls).items()]
        return ancestry, has_operators, members

    def _describe_table(self, table: ComponentTable) -> Description:
        self.add_alone(table)
        columns = []
        if isinstance(table, ColumnTable):
            for part in (table.owner, *table.pools.values()):
                self.add_alone(part)
            columns = [(name, self._describe_column(column)) for name, column in table.columns.items()]
        return self.describe(table.cls), getattr(table.cls, "__aligned__", False), columns

    def _describe_column(self, column: Column) -> Description:
        shape = column.field.shape
        kind = [column.kind is each for each in _KINDS_THAT_CHANGE_CODE]
        storage = (np.dtype(column.dtype), column.shape, column.pooled, column.is_entity)
        return kind, storage, shape.form, shape.optional, self.describe((shape.cls, shape.choices))


def _members_of(cls: enum.EnumType) -> Mapping[str, enum.Enum]:
    return cls.__members__


def _defines_operators(cls: enum.EnumType) -> bool:
    """Whether the game gave an enum a special method of its own, such as `__lt__`."""
    for base in cls.__mro__:
        if base.__module__ in ("builtins", "enum"):
            continue
        for name, member in vars(base).items():
            is_the_games = isinstance(member, FunctionType) and member.__module__ != "enum"
            if is_the_games and name.startswith("__") and name not in _NOT_OPERATORS:
                return True
    return False


def _describe_constructor(cls: type) -> Description:
    """A class's parameters in order, and which of them have defaults."""
    if issubclass(cls, ColumnComponent):
        return list(cls.__columns__), sorted(cls.__required__), cls.__positional__, sorted(cls.__outputs__)
    signatures = []
    for name in ("__new__", "__init__"):
        method = getattr(cls, name)
        if isinstance(method, FunctionType):
            code = method.__code__
            default_count = len(method.__defaults__ or ())
            keywords_with_defaults = list(method.__kwdefaults__ or ())
            signatures.append((code.co_varnames, code.co_argcount, default_count, keywords_with_defaults))
    return signatures
