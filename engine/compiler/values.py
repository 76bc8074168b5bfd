"""The symbolic values that stand for Python's objects while a function is compiled.

A value's registers are filled at run time. All its other fields are known at compile time, and together they
make up its *form*. Where two paths through a function meet, each variable must come to have a single form.
"""

import enum
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, fields, is_dataclass, replace
from functools import cache
from typing import TYPE_CHECKING, Any, ClassVar, NoReturn, TypeAlias, TypeVar

import numpy as np

from engine.compiler.code import Reg

if TYPE_CHECKING:
    from engine.compiler.operations import Operation
    from engine.compiler.translation import Translation

PythonObject: TypeAlias = Any
"""One of the objects that the compiled function works with, which may be of any class at all."""
PythonFunction: TypeAlias = Callable[..., PythonObject]
"""A function with any signature, such as one of `operator` or a user's own."""
Tree = TypeVar("Tree")
Part = TypeVar("Part")

UNCOMPILED = "give the system compiled=False to run it as plain Python"
"""The remedy of last resort, with which many messages end."""
_MOST_OPTIONS_SHOWN = 4


class CompileError(Exception):
    """Says what can't be compiled, and what to do about it. Whoever began the translation adds the line."""


class DeadEnd(Exception):
    """The path that was being written always raises at run time, so nothing more is written for it."""


class Value:
    """The base class of symbolic values.

    The compiler handles numbers, vectors, tuples and the other values of this module directly. Any other
    subclass overrides the methods that it supports, each of which writes its code through `builder`.
    `str` gives the words by which an error message names the value.
    """

    is_object: ClassVar[bool] = False
    """Whether a variable may hold different values of this class on different paths."""

    def __str__(self) -> str:
        return "this"

    def used_by(self, operation: "Operation", operands: Sequence["Value"], /) -> "Value":
        """What an operation gets for this operand. A value that has few uses refuses the rest here."""
        return self

    def attribute(self, builder: "Translation", name: str, /) -> "Value":
        """`self.name`. The name "__bool__" asks for a value that is true just when this one is."""
        raise CompileError(f"{self} has no attribute {name!r} in a compiled system")

    def assign(self, builder: "Translation", name: str, value: "Value", /) -> None:
        """`self.name = value`."""
        raise CompileError(f"can't set {name!r} on {self}; a compiled system changes only its own components")

    def item(self, builder: "Translation", index: "Value", /) -> "Value":
        """`self[index]`."""
        self._refuse("can't be indexed")

    def set_item(self, builder: "Translation", index: "Value", value: "Value", /) -> None:
        """`self[index] = value`."""
        raise CompileError(
            f"can't change {self}; a compiled system sets only its own components, "
            "and may add to a resource's numbers with += and -="
        )

    def elements(self, builder: "Translation", /) -> list["Value"]:
        """All of its items, if their count is known at compile time."""
        raise CompileError(f"expected a vector or a tuple, not {self}".rstrip(","))

    def length(self, builder: "Translation", /) -> "Value":
        """`len(self)`."""
        self._refuse("has no length")

    def contains(self, builder: "Translation", value: "Value", /) -> "Value":
        """`value in self`."""
        self._refuse("doesn't work with `in`")

    def equals(self, builder: "Translation", value: "Value", /) -> "Value":
        """`self == value`, and `self is value`."""
        if value is NONE:
            return Const(False)
        self._refuse(f"can't be compared with {value}")

    def position_among(self, builder: "Translation", keys: tuple[PythonObject, ...], /) -> Reg | None:
        """`keys.index(self)`, or -1 if it is missing. It gives None to have each key compared in turn."""
        return None

    def iterate(self, builder: "Translation", /) -> "IteratorValue":
        """`iter(self)`."""
        self._refuse("can't be looped over")

    def portable(self, builder: "Translation", /) -> "Value":
        """An equal value that Python can rebuild from its registers, after the compiled code has returned."""
        self._refuse("can't leave a compiled system; pass on numbers, vectors or entities")

    def _refuse(self, reason: str) -> NoReturn:
        raise CompileError(f"{self} {reason}")


Advance: TypeAlias = tuple[Value, Callable[[], Value]]
"""Whether an iterator has another item, and a function that writes the code to get it if so."""


class IteratorValue(Value):
    """An iterator. It keeps its position on the stack, so it has no registers of its own."""

    def __init__(self, advance: Callable[[], Advance]) -> None:
        self.advance = advance
        """Writes the code that moves on by one item."""

    def __str__(self) -> str:
        return "an iterator"

    def iterate(self, builder: "Translation") -> "IteratorValue":
        return self

    def attribute(self, builder: "Translation", name: str) -> Value:
        self._refuse_all_but_looping()

    def length(self, builder: "Translation") -> Value:
        self._refuse_all_but_looping()

    def _refuse_all_but_looping(self) -> NoReturn:
        self._refuse("can only be looped over; count or test its items in a for loop")


@dataclass(frozen=True, eq=False)
class Const(Value):
    """An object that is known at compile time."""

    value: PythonObject

    def __str__(self) -> str:
        if is_number(self.value) and not isinstance(self.value, enum.Enum):
            return f"the number {self.value}"
        return getattr(self.value, "__name__", None) or repr(self.value)[:60]


NONE = Const(None)
UNSET = Const(object())
"""What a variable holds before it is assigned, and after it is deleted."""


@dataclass(frozen=True, eq=False)
class Number(Value):
    """A number in a register."""

    reg: Reg
    cls: type
    """bool, int, float or one of numpy's classes. It decides the arithmetic, as it does in Python."""

    def __str__(self) -> str:
        return {"b": "true or false", "f": "a float"}.get(np.dtype(self.cls).kind, "a whole number")


@dataclass(frozen=True, eq=False)
class Vector(Value):
    """A short numpy array: a view of an array's row, an allocation on the stack, or a slice of either."""

    pointer: Reg
    """The address of the whole vector, of which this may be a slice."""
    allocation: Reg
    """The serial number of its allocation on the stack, or 0 for a view."""
    size: int
    cls: type
    """The class of its numbers."""
    locked: str = ""
    """The reason why it can't be changed. This is empty if it can be."""
    start: int = 0
    step: int = 1
    sliced_from: int = 0
    """The size of the whole vector if this is a slice, and otherwise 0."""

    def __str__(self) -> str:
        return f"a vector of {self.size}"

    @property
    def unsliced(self) -> "Vector":
        """The whole vector, of which this may be a slice."""
        return Vector(self.pointer, self.allocation, self.sliced_from or self.size, self.cls)


@dataclass(frozen=True, eq=False)
class Tuple(Value):
    """A sequence whose length is known at compile time."""

    items: tuple[Value, ...]
    cls: type = tuple
    """A tuple's class, `list`, a set's class if its order is known, or `np.ndarray` for a matrix's rows."""

    def __str__(self) -> str:
        name = "matrix" if self.cls is np.ndarray else self.cls.__name__
        return f"a {name} of {len(self.items)}"


@dataclass(frozen=True, eq=False)
class DictValue(Value):
    """A dict whose keys are known at compile time."""

    keys: tuple[PythonObject, ...]
    items: tuple[Value, ...]
    """The value under each key."""

    def __str__(self) -> str:
        return "a dict"


@dataclass(frozen=True, eq=False)
class Maybe(Value):
    """An optional value. It is `inner` where `present` is true, and otherwise `absent`."""

    present: Reg
    inner: Value
    absent: Const = NONE
    """NONE or UNSET."""
    is_entity: bool = False
    """Whether it came from a field that names an entity, so that comparing it with 0 is a mistake."""

    def __str__(self) -> str:
        return f"{self.inner} or None"


@dataclass(frozen=True, eq=False)
class Choice(Value):
    """One of several objects that are known at compile time, such as an enum's members."""

    index: Reg
    options: tuple[PythonObject, ...]

    def __str__(self) -> str:
        names = [str(Const(option)) for option in self.options[:_MOST_OPTIONS_SHOWN]]
        return f"one of {', '.join(names)}"


@dataclass(frozen=True, eq=False)
class Either(Value):
    """A tagged union of forms that behave differently, such as an int on one path and a float on another.

    Whatever is done with it is written once for each option, and LLVM merges what comes out the same.
    """

    index: Reg
    options: tuple[Value, ...]

    def __str__(self) -> str:
        distinct_names = dict.fromkeys(map(str, self.options[:_MOST_OPTIONS_SHOWN]))
        return " or ".join(distinct_names)


@dataclass(frozen=True, eq=False)
class DeferredCall(Value):
    """A call that Python makes after the compiled code has returned, to build an event, exception or text."""

    function: PythonFunction
    arguments: tuple[Value, ...]
    keywords: tuple[str, ...] = ()
    """The names of the last arguments."""

    def __str__(self) -> str:
        return f"a {self.function.__name__}" if isinstance(self.function, type) else "a text"

    @property
    def positional_count(self) -> int:
        return len(self.arguments) - len(self.keywords)


@dataclass(frozen=True, eq=False)
class Method(Value):
    """A function that is bound to its first argument."""

    function: PythonFunction
    owner: Value
    writes_code: bool = False
    """Whether the function writes code and takes the Translation first. Otherwise it is inlined."""

    def __str__(self) -> str:
        return f"the method {self.function.__name__.strip('_')}, which needs () after it,"


def is_number(value: object) -> bool:
    """Whether a Python object is a number of a class that compiled code can hold."""
    return isinstance(value, int | float | np.integer | np.float32 | np.bool_)


def lift(constant: object) -> Value:
    """The value that stands for a Python object which never changes."""
    if isinstance(constant, tuple | frozenset):
        return Tuple(tuple(map(lift, constant)), type(constant))
    return NONE if constant is None else Const(constant)


def mapped(tree: Tree, cls: type[Part], change: Callable[[Part], object]) -> Tree:
    """A copy of a value, or of a tuple of values, with `change` applied to each part of one class.

    It visits the parts in the same order as `parts`.
    """
    copy: PythonObject = tree
    if isinstance(tree, cls):
        copy = change(tree)
    elif type(tree) is tuple:
        copy = tuple([mapped(item, cls, change) for item in copy])
    elif isinstance(tree, Value) and not isinstance(tree, Const) and _field_names(tree):
        changed = {name: mapped(getattr(tree, name), cls, change) for name in _field_names(tree)}
        copy = replace(copy, **changed)
    result: Tree = copy
    return result


def parts(tree: object, cls: type[Part]) -> Iterator[Part]:
    """Each part of one class within a value, or within a tuple of values."""
    if isinstance(tree, cls):
        yield tree
    elif type(tree) is tuple:
        for item in tree:
            yield from parts(item, cls)
    elif isinstance(tree, Value) and not isinstance(tree, Const):
        for name in _field_names(tree):
            yield from parts(getattr(tree, name), cls)


def form(tree: object) -> object:
    """A key that is equal for values which differ only in their registers."""
    if isinstance(tree, Reg):
        return tree.type
    if type(tree) is tuple:
        return tuple(map(form, tree))
    if isinstance(tree, Value) and _field_names(tree):
        return type(tree), *(form(getattr(tree, name)) for name in _field_names(tree))
    if isinstance(tree, str | int | float):
        return type(tree), repr(tree)
    return id(tree)


def _field_names(value: Value) -> tuple[str, ...]:
    cls: type = type(value)
    return _field_names_of_class(cls)


@cache
def _field_names_of_class(cls: type) -> tuple[str, ...]:
    return tuple(field.name for field in fields(cls)) if is_dataclass(cls) else ()
