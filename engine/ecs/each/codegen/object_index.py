"""Naming a game's objects so that another process can find the same ones.

A translation holds functions, classes and tables that belong to one process. Each was reached from the
system's own function and parameters, by steps that the next process can repeat. So each is named by its
place in the order of reaching them, and described by all that the compiler may have learnt of it.
"""

import builtins
import enum
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from engine.compiler.runtime.dependencies import describe_code
from engine.ecs.base_world import internals
from engine.ecs.each.run import Run
from engine.ecs.reflect import kinds
from engine.ecs.reflect.fields import is_built_in

PLAIN = {type(None), bool, int, float, str, bytes, slice}
"""These are the same wherever they are equal."""
_CONTAINERS = {tuple, list, set, frozenset, dict, np.ndarray}
_NOT_OPERATORS = ("__new__", "__new_member__", "__init__", "__repr__", "__str__", "__format__")
_WRAPPED = ("__func__", "__self__", "__wrapped__", "py_func", "fget", "fset")
"""The ways from a method, a cached function or a property to what it stands for."""


class Anchors:
    def __init__(self, run: Run) -> None:
        self.objects: list[Any] = []
        self.places: dict[int, int] = {}
        """By id()."""
        self.is_complete = True
        """Whether the descriptions cover all that the compiler may have learnt."""
        entities = internals(run.world).entities
        others = [entities.table(each.cls) for each in run.parameters if each.role == "others"]
        tables = [self._describe_table(table) for table in (*run.having, *run.without, *others)]
        parameters = [(each.name, each.role, self.describe(each.cls)) for each in run.parameters]
        function = self.describe(run.function), self.describe(run.function.__code__)
        self.outline = repr((run.name, function, parameters, len(run.having), tables))
        """It tells this system from any other."""

    def add(self, value: Any) -> None:
        """Name an object, and those that the compiler can reach from it with no step of its own."""
        if type(value) in PLAIN or type(value) in _CONTAINERS or isinstance(value, np.generic):
            return
        if not self.add_alone(value):
            return
        if isinstance(value, FunctionType):
            for part in (value.__globals__, vars(builtins), *(value.__closure__ or ())):
                self.add_alone(part)
            self.add(value.__code__)
        elif isinstance(value, CodeType):
            self.add_alone(value.co_filename)
        elif isinstance(value, enum.EnumType):
            for member in value.__members__.values():  # type: ignore[var-annotated]
                self.add_alone(member)
        elif not isinstance(value, type):
            self.add(type(value))
            if isinstance(value, MethodType | property | classmethod | staticmethod) or callable(value):
                for name in _WRAPPED:
                    self.add(getattr(value, name, None))

    def add_alone(self, value: Any) -> bool:
        """Returns whether it is new."""
        is_new = id(value) not in self.places
        if is_new:
            self.places[id(value)] = len(self.objects)
        self.objects.append(value)
        return is_new

    def describe(self, value: Any) -> Any:
        """It adds the value too. The description shows whether it is one that was added before.

        None of the game's code is run, not even a default's factory or an annotation.
        """
        if type(value) in PLAIN or isinstance(value, np.generic | np.dtype):
            return value
        if isinstance(value, tuple | frozenset) and not isinstance(value, enum.Enum):
            return self.describe(type(value)), [self.describe(each) for each in value]
        self.add(value)
        return self.places.get(id(value)), self._details(value)

    def _details(self, value: Any) -> Any:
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

    def _describe_class(self, cls: Any) -> Any:
        names = [(each.__module__, each.__qualname__) for each in cls.__mro__]
        if is_built_in(cls) or cls.__module__ in ("builtins", "numpy"):
            return names
        if isinstance(cls, enum.EnumType):
            own = (vars(each) for each in cls.__mro__ if each.__module__ not in ("builtins", "enum"))
            self.is_complete &= not any(
                _is_own_operator(*member) for space in own for member in space.items()
            )
            members: Any = cls.__members__
            return names, [(name, self.describe(each.value)) for name, each in members.items()]
        return names, _constructor_of(cls), hasattr(cls, "__post_init__")

    def _describe_table(self, table: Any) -> Any:
        for part in (table, getattr(table, "owner", None), *getattr(table, "pools", {}).values()):
            self.add_alone(part)
        columns = [
            (name, self._describe_column(column)) for name, column in getattr(table, "columns", {}).items()
        ]
        return self.describe(table.cls), getattr(table.cls, "__aligned__", False), columns

    def _describe_column(self, column: Any) -> Any:
        shape = column.field.shape
        kind = [column.kind is each for each in (kinds.NUMBER, kinds.QUAT, kinds.COLOR, kinds.SCALE)]
        storage = np.dtype(column.dtype), column.shape, column.pooled, column.is_entity
        return kind, storage, shape.form, shape.optional, self.describe((shape.cls, shape.choices))


def _is_own_operator(name: str, member: Any) -> bool:
    """The compiler calls an enum's operators as it translates, and they may read anything."""
    is_own = isinstance(member, FunctionType) and member.__module__ != "enum"
    return is_own and name.startswith("__") and name not in _NOT_OPERATORS


def _constructor_of(cls: Any) -> Any:
    """Its parameters in order, and which of them have defaults."""
    if hasattr(cls, "__columns__"):
        return list(cls.__columns__), sorted(cls.__required__)
    constructors = (each for each in (cls.__new__, cls.__init__) if isinstance(each, FunctionType))
    return [
        (
            each.__code__.co_varnames,
            each.__code__.co_argcount,
            len(each.__defaults__ or ()),
            [*(each.__kwdefaults__ or ())],
        )
        for each in constructors
    ]
