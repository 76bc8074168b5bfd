"""What stands for a Python value while its function is compiled.

A value's registers are filled at run time. All its other fields are known now, and make up its *form*.
"""

import enum
from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields, is_dataclass, replace
from functools import cache
from typing import Any, ClassVar, NoReturn, cast

import numpy as np

from engine.compiler.code import Reg

UNCOMPILED = "give the system compiled=False to run it as plain Python"


class CompileError(Exception):
    """What can't be compiled, and the remedy. The interpreter adds the line."""


class DeadEnd(Exception):
    """The code that was being written never goes on from here, since it always raises."""


class Value:
    """The methods are for kinds of value that `operators` doesn't know. `c` is the Translation."""

    is_object: ClassVar[bool] = False
    """Whether a variable may hold different ones of these on different paths."""

    def __str__(self) -> str:
        return "this"

    def attribute(self, c: Any, name: str) -> "Value":
        raise CompileError(f"{self} has no attribute {name!r} in a compiled system")

    def assign(self, c: Any, name: str, value: "Value") -> None:
        raise CompileError(f"can't set {name!r} on {self}; a compiled system changes only its own components")

    def item(self, c: Any, index: "Value") -> "Value":
        self._refuse("can't be indexed")

    def set_item(self, c: Any, index: "Value", value: "Value") -> None:
        raise CompileError(f"can't change {self}; a compiled system changes only its own components")

    def elements(self, c: Any) -> list["Value"]:
        raise CompileError(f"expected a vector or a tuple, not {self}".rstrip(","))

    def length(self, c: Any) -> "Value":
        self._refuse("has no length")

    def contains(self, c: Any, value: "Value") -> "Value":
        self._refuse("doesn't work with `in`")

    def equals(self, c: Any, value: "Value") -> "Value":
        if value is NONE:
            return Const(False)
        self._refuse(f"can't be compared with {value}")

    def iterate(self, c: Any) -> "Loop":
        self._refuse("can't be looped over")

    def portable(self, c: Any) -> "Value":
        """This, as something that Python can rebuild from its registers once the sweep has ended."""
        self._refuse("can't leave a compiled system; pass on numbers, vectors or entities")

    def _refuse(self, fault: str) -> NoReturn:
        raise CompileError(f"{self} {fault}")


class Loop(Value):
    """An iterator. It keeps its place in cells, so it has no registers of its own."""

    def __init__(self, advance: Callable[[], tuple["Value", Callable[[], Value]]]) -> None:
        self.advance = advance
        """Returns whether there is another item, and a function to get it with if there is."""

    def __str__(self) -> str:
        return "an iterator"

    def iterate(self, c: Any) -> "Loop":
        return self

    def attribute(self, c: Any, name: str) -> Value:
        self.length(c)

    def length(self, c: Any) -> NoReturn:
        self._refuse("can only be looped over; count or test its items in a for loop")


@dataclass(frozen=True, eq=False)
class Const(Value):
    value: Any

    def __str__(self) -> str:
        if is_number(self.value) and not isinstance(self.value, enum.Enum):
            return f"the number {self.value}"
        return getattr(self.value, "__name__", None) or repr(self.value)[:60]


NONE, UNSET = Const(None), Const(object())


@dataclass(frozen=True, eq=False)
class Number(Value):
    """`cls` is bool, int, float or one of numpy's, and decides the arithmetic as it does in Python."""

    reg: Reg
    cls: type

    def __str__(self) -> str:
        return {"b": "true or false", "f": "a float"}.get(np.dtype(self.cls).kind, "a whole number")


@dataclass(frozen=True, eq=False)
class Vector(Value):
    """A short numpy array: a view of a column or a cell on the stack, or a slice of either."""

    pointer: Reg
    """To the whole of which it may be a slice."""
    born: Reg
    """The serial number of its cell, or 0 for a view."""
    size: int
    cls: type
    locked: str = ""
    """Why it can't be changed, if it can't."""
    start: int = 0
    step: int = 1
    sliced_from: int = 0
    """The size of the whole, if it is a slice."""

    def __str__(self) -> str:
        return f"a vector of {self.size}"

    @property
    def whole(self) -> "Vector":
        return Vector(self.pointer, self.born, self.sliced_from or self.size, self.cls)


@dataclass(frozen=True, eq=False)
class Tuple(Value):
    """Also a list, a set whose order is known, or the rows of a matrix, as `cls` says."""

    items: tuple[Value, ...]
    cls: type = tuple

    def __str__(self) -> str:
        return f"a {'matrix' if self.cls is np.ndarray else self.cls.__name__} of {len(self.items)}"


@dataclass(frozen=True, eq=False)
class DictValue(Value):
    """A dict that is written out, with keys that are known now."""

    keys: tuple[Any, ...]
    items: tuple[Value, ...]

    def __str__(self) -> str:
        return "a dict"


@dataclass(frozen=True, eq=False)
class Maybe(Value):
    """`inner`, or else `absent`, which is NONE or UNSET."""

    present: Reg
    inner: Value
    absent: Const = NONE
    is_entity: bool = False

    def __str__(self) -> str:
        return f"{self.inner} or None"


@dataclass(frozen=True, eq=False)
class Choice(Value):
    """One of some objects that are known now, such as an enum's members."""

    index: Reg
    options: tuple[Any, ...]

    def __str__(self) -> str:
        return f"one of {', '.join(str(Const(each)) for each in self.options[:4])}"


@dataclass(frozen=True, eq=False)
class Either(Value):
    """What has come by several paths in forms that behave differently, such as an int and a float.

    Whatever is done with it is written once for each option, and LLVM merges what comes out the same.
    """

    index: Reg
    options: tuple[Value, ...]

    def __str__(self) -> str:
        return " or ".join(dict.fromkeys(map(str, self.options[:4])))


@dataclass(frozen=True, eq=False)
class DeferredCall(Value):
    """A call that Python makes after the sweep, to build an event, an exception or a text."""

    function: Callable[..., Any]
    arguments: tuple[Value, ...]
    keywords: tuple[str, ...] = ()
    """The names of the last arguments."""

    def __str__(self) -> str:
        return f"a {self.function.__name__}" if isinstance(self.function, type) else "a text"


@dataclass(frozen=True, eq=False)
class Method(Value):
    """A Python function, or one that writes code and takes the Translation first, with its `self`."""

    function: Callable[..., Any]
    owner: Value
    writes_code: bool = False

    def __str__(self) -> str:
        return f"the method {self.function.__name__.strip('_')}, which needs () after it,"


def is_number(value: Any) -> bool:
    return isinstance(value, int | float | np.integer | np.float32 | np.bool_)


def lift(value: Any) -> Value:
    """An object that never changes."""
    if isinstance(value, tuple | frozenset):
        return Tuple(tuple(map(lift, value)), type(value))
    return NONE if value is None else Const(value)


def mapped(value: Any, kind: type, change: Callable[[Any], Any]) -> Any:
    """A value with each of its parts of one kind changed, in a fixed order."""
    if isinstance(value, kind):
        return change(value)
    if type(value) is tuple:
        return tuple([mapped(each, kind, change) for each in value])
    if isinstance(value, Const) or not isinstance(value, Value) or not _fields(value):
        return value
    return replace(value, **{name: mapped(getattr(value, name), kind, change) for name in _fields(value)})  # type: ignore[type-var]


def parts(value: Any, kind: type = Reg) -> Iterator[Any]:
    """The parts that `mapped` would change."""
    if isinstance(value, kind):
        yield value
    elif type(value) is tuple:
        for each in value:
            yield from parts(each, kind)
    elif isinstance(value, Value) and not isinstance(value, Const):
        for name in _fields(value):
            yield from parts(getattr(value, name), kind)


def form(value: Any) -> Any:
    """Equal for values that differ only in their registers."""
    if isinstance(value, Reg):
        return value.type
    if type(value) is tuple:
        return tuple(map(form, value))
    if isinstance(value, Value) and _fields(value):
        return type(value), *(form(getattr(value, name)) for name in _fields(value))
    return (type(value), repr(value)) if isinstance(value, str | int | float) else id(value)


def _fields(value: Value) -> Any:
    return _names_of(cast(Any, type(value)))


@cache
def _names_of(cls: type) -> tuple[str, ...]:
    return tuple(each.name for each in fields(cls)) if is_dataclass(cls) else ()
