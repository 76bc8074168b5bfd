"""Python's objects as a compiled system sees them: globals, and whatever can be reached from one.

Numbers, arrays and enum members are passed in on each run, so they may change freely. Anything else
is built into the code, and a change to it makes the code stale. See `inputs` for why there are lambdas here.
"""

import enum
import inspect
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from operator import attrgetter, itemgetter
from types import ModuleType
from typing import ClassVar

import numpy as np

from engine.compiler import numbers, tables
from engine.compiler.class_members import is_fixed, no_attribute, watch_member
from engine.compiler.input_arrays import check_dtype, input_array_of
from engine.compiler.inputs import Getter, InputOrigin, identity
from engine.compiler.number_lists import number_list_of
from engine.compiler.numbers import INT64_MAX, INT64_MIN
from engine.compiler.packing import MOST_ITEMS, SHORT_LENGTH
from engine.compiler.translation import Translation
from engine.compiler.values import (
    Choice,
    CompileError,
    Const,
    DeferredCall,
    DictValue,
    Method,
    Number,
    PythonObject,
    Tuple,
    Value,
    is_number,
    lift,
)
from engine.errors import EngineError


def fetch(builder: Translation, name: str, parent: InputOrigin | None, key: Hashable, step: Getter) -> Value:
    """The value of whatever `step` gets from its parent's object, which it does again before each run."""
    try:
        source = builder.inputs.source(name, parent, key, step)
    except EngineError as fault:
        raise CompileError(str(fault)) from None
    except (LookupError, ArithmeticError, ValueError, TypeError) as fault:
        raise CompileError(f"reading {name} raised {fault!r}") from None
    return _value_of(builder, source)


def _value_of(builder: Translation, source: InputOrigin) -> Value:
    sample = source.sample
    if isinstance(sample, enum.Enum) and not isinstance(sample, enum.Flag):
        members = tuple(type(sample))
        return Choice(builder.inputs.word("index", "i64", members.index, source), members)
    if is_number(sample) and not isinstance(sample, enum.Enum):
        return _number(builder, source)
    if isinstance(sample, np.ndarray):
        check_dtype(source.name, sample.dtype)
        if sample.ndim == 0:
            return fetch(builder, source.name, source, "only", itemgetter(()))
        return input_array_of(builder, source)
    if isinstance(sample, list | tuple | set | frozenset):
        return _collection(builder, source)
    if isinstance(sample, Mapping):
        return _table(builder, source) or _mapping(builder, source)
    if sample is None or callable(sample) or isinstance(sample, str | ModuleType | enum.Enum | slice):
        source.look = identity
        return lift(sample)
    return InputObject(source)


def _number(builder: Translation, source: InputOrigin) -> Number:
    """It is passed as a float64 or an int64, and converted back to its own class."""
    cls = numbers.class_of(source.sample)
    if numbers.is_float(cls):
        passed = Number(builder.inputs.word("number", "double", float, source), float)
    else:
        passed = Number(builder.inputs.word("number", "i64", _int64_reader(source.name), source), int)
    return numbers.convert(builder, passed, cls)


def _int64_reader(name: str) -> Getter:
    def read(number: int) -> int:
        if not INT64_MIN <= int(number) <= INT64_MAX:
            raise OverflowError(f"{name} is past 64 bits, which is the most in a compiled system")
        return int(number)

    return read


def _collection(builder: Translation, source: InputOrigin) -> Value:
    """A list of numbers, a long tuple of them or a table is packed. Other items are fetched singly."""
    sample = source.sample
    if type(sample) is list or len(sample) > SHORT_LENGTH:
        number_list = number_list_of(builder, source)
        if number_list is not None:
            return number_list
    table = _table(builder, source)
    if table is not None:
        return table
    if len(sample) > MOST_ITEMS:
        raise CompileError(
            f"{source.name} is too long for a compiled system; make it a numpy array of numbers"
        )
    source.look = lambda collection: (type(collection), len(collection))
    item_name = f"{source.name}[...]"
    getter = itemgetter if isinstance(sample, list | tuple) else _nth_getter
    items = [fetch(builder, item_name, source, index, getter(index)) for index in range(len(sample))]
    return Tuple(tuple(items), type(sample))


def _table(builder: Translation, source: InputOrigin) -> Value | None:
    return tables.table_of(builder, source, fetch) if tables.is_table(source.sample) else None


def _nth_getter(index: int) -> Getter:
    """Unlike `itemgetter`, it works on a set."""
    return lambda collection: [*collection][index]


def _mapping(builder: Translation, source: InputOrigin) -> DictValue:
    """Its keys are built into the code."""
    source.look = tuple
    keys = tuple(source.sample)
    item_name = f"{source.name}[...]"
    items = [fetch(builder, item_name, source, ("item", key), itemgetter(key)) for key in keys]
    return DictValue(keys, tuple(items))


@dataclass(frozen=True, eq=False)
class InputObject(Value):
    """An object of any other class. Its attributes and properties are read before each run."""

    source: InputOrigin
    is_object: ClassVar[bool] = True

    def __str__(self) -> str:
        return self.source.name

    def attribute(self, builder: Translation, name: str) -> Value:
        source = self.source
        sample = source.sample
        if name == "__bool__":
            return fetch(builder, source.name, source, name, bool)
        member = inspect.getattr_static(sample.__class__, name, None)
        if inspect.isfunction(member) and name not in getattr(sample, "__dict__", ()):
            watch_member(builder, sample.__class__, name)
            return Method(member, self)
        if member is None and not hasattr(sample, name):
            raise no_attribute(self, name, dir(sample))
        return fetch(builder, f"{source.name}.{name}", source, name, attrgetter(name))

    def assign(self, builder: Translation, name: str, value: Value) -> None:
        raise CompileError(
            f"{self} is read-only in a compiled system, since entities run side by side. A resource's "
            "numbers take += and -=; for any other change, emit an event, and act on it in a plain system"
        )

    def equals(self, builder: Translation, value: Value) -> Value:
        if not isinstance(value, Const):
            return super().equals(builder, value)
        other = value.value
        return fetch(builder, self.source.name, self.source, ("==", other), lambda owner: owner == other)

    def portable(self, builder: Translation) -> Value:
        source = self.source
        source.is_passed_on = True
        return DeferredCall(lambda: source.latest, ())


def constant_attribute(builder: Translation, owner: PythonObject, name: str) -> Value:
    """An attribute of a constant, such as a module, a class, an enum's member or a text."""
    if not hasattr(owner, name):
        raise no_attribute(Const(owner), name, getattr(owner, "__all__", None) or dir(owner))
    attribute = getattr(owner, name)
    if inspect.ismethod(attribute):
        watch_member(builder, owner if isinstance(owner, type) else type(owner), name)
        return Method(attribute.__func__, lift(attribute.__self__))
    if isinstance(owner, str) and name == "format":
        return Method(_format, Const(owner), writes_code=True)
    if _is_attribute_fixed(owner, name):
        if not isinstance(attribute, np.ndarray | list | dict):
            return lift(attribute)
    elif name in getattr(owner, "__columns__", ()):
        raise CompileError(
            f"{owner.__name__} is the class; read {name} from a parameter annotated {owner.__name__}"
        )
    return fetch(builder, f"{Const(owner)}.{name}", None, (id(owner), name), lambda _: getattr(owner, name))


def _is_attribute_fixed(owner: object, name: str) -> bool:
    """Whether it is taken never to be assigned again."""
    if isinstance(owner, enum.EnumType) and name in owner.__members__:
        return True
    if isinstance(owner, enum.Enum) and name in ("name", "value"):
        return True
    if isinstance(owner, ModuleType):
        return is_fixed(owner.__name__)
    return is_fixed(getattr(owner, "__module__", "builtins"))


def _format(builder: Translation, text: Value, *arguments: Value) -> Value:
    return DeferredCall(str.format, (text, *arguments))
