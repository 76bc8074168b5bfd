"""Python's objects as compiled code sees them: globals, and whatever can be reached from one.

Numbers, arrays and enum members are passed in on each run, so they may change freely. Anything else
is built into the code, and a change to it makes the code stale.
"""

import enum
import inspect
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from operator import itemgetter
from types import ModuleType
from typing import Any, ClassVar

import numpy as np

from engine.compiler import numbers
from engine.compiler.code import Reg, whole
from engine.compiler.inputs import InputOrigin
from engine.compiler.listings import listing_of
from engine.compiler.loops import by_index
from engine.compiler.operators import is_among
from engine.compiler.phi import as_number
from engine.compiler.subscripts import array_index, item
from engine.compiler.translation import Translation
from engine.compiler.values import (
    Choice,
    CompileError,
    Const,
    DeferredCall,
    DictValue,
    Loop,
    Method,
    Number,
    Tuple,
    Value,
    Vector,
    is_number,
    lift,
    parts,
)
from engine.errors import EngineError, suggest

_FEW = 16
"""A tuple of more items than this must hold numbers, or rows of them."""


def is_fixed(module: str | None) -> bool:
    """Whether what a module holds is taken never to change."""
    return str(module).partition(".")[0] in ("engine", "math", "numpy", "builtins", "operator")


def read_only(name: str) -> str:
    return f"{name} is read-only in a compiled system; work on a .copy(), or change it in a plain system"


def fetch(
    c: Translation, name: str, parent: InputOrigin | None, key: Hashable, step: Callable[[Any], Any]
) -> Value:
    """What `step` gets from its parent's object, before each run."""
    try:
        source = c.inputs.source(name, parent, key, step)
    except (EngineError, LookupError, ArithmeticError, ValueError, TypeError) as fault:
        raise CompileError(
            str(fault) if isinstance(fault, EngineError) else f"reading {name} raised {fault!r}"
        ) from None
    return _value_of(c, source)


def _value_of(c: Translation, source: InputOrigin) -> Value:
    found, name = source.sample, source.name
    if isinstance(found, enum.Enum) and not isinstance(found, enum.Flag):
        members = tuple(type(found))
        return Choice(c.inputs.word("index", "i64", members.index, source), members)
    if is_number(found) and not isinstance(found, enum.Enum):
        cls = numbers.class_of(found)
        plain = float if numbers.kind_of(cls) == "f" else int
        word = c.inputs.word(
            "number", numbers.held_as(plain), float if plain is float else _whole(name), source
        )
        return numbers.convert(c, Number(word, plain), cls)
    if isinstance(found, np.ndarray):
        return _array(c, source)
    if isinstance(found, list | tuple | set | frozenset):
        return _collection(c, source)
    if isinstance(found, Mapping) and len(found) <= 4 * _FEW:
        source.look = lambda table: tuple(table)
        items = (fetch(c, f"{name}[...]", source, ("item", key), itemgetter(key)) for key in found)
        return DictValue(tuple(found), tuple(items))
    if found is None or callable(found) or isinstance(found, str | ModuleType | enum.Enum | slice):
        source.look = lambda same: same
        return lift(found)
    return Object(source)


def _whole(name: str) -> Callable[[Any], int]:
    def read(number: Any) -> int:
        if not -(1 << 63) <= int(number) < 1 << 63:
            raise OverflowError(f"{name} is past 64 bits, which is the most in a compiled system")
        return int(number)

    return read


def _collection(c: Translation, source: InputOrigin) -> Value:
    found, name = source.sample, source.name
    if (type(found) is list or len(found) > _FEW) and (listing := listing_of(c, source)):
        return listing
    if len(found) > 4 * _FEW:
        raise CompileError(f"{name} is too long for a compiled system; make it a numpy array of numbers")
    source.look = lambda items: (type(items), len(items))
    items = (fetch(c, f"{name}[...]", source, k, lambda each, k=k: [*each][k]) for k in range(len(found)))  # type: ignore[misc]
    return Tuple(tuple(items), type(found))


def _array(c: Translation, source: InputOrigin) -> Value:
    """Only the length of short rows is built into the code."""
    found = source.sample
    if (
        found.dtype.kind not in "biuf"
        or found.dtype.name in ("uint64", "float16", "float128")
        or not found.dtype.isnative
    ):
        raise CompileError(
            f"{source.name} holds {found.dtype}; a compiled system reads arrays of plain numbers"
        )
    if not found.ndim:
        return fetch(c, source.name, source, "only", lambda array: array[()])
    source.look = lambda array: (type(array), array.dtype, array.ndim, min(array.shape[-1], 5))
    pointer = c.inputs.word("data", "ptr", _contiguous, source)
    shape: list[Value] = [
        Number(c.inputs.word(k, "i64", lambda array, k=k: array.shape[k], source), int)  # type: ignore[misc]
        for k in range(found.ndim)
    ]
    if 0 < found.shape[-1] < 5:
        shape[-1] = Const(found.shape[-1])
    return Grid(pointer, tuple(shape), found.dtype.type, source.name).settled()


def _contiguous(array: Any) -> Any:
    """A vector is copied, since it may be a view of a column that the system is about to write."""
    return array.copy() if array.size <= _FEW else np.ascontiguousarray(array)


@dataclass(frozen=True, eq=False)
class Grid(Value):
    """A numpy array of any size."""

    pointer: Reg
    shape: tuple[Value, ...]
    cls: type
    name: str
    is_object: ClassVar[bool] = True

    def __str__(self) -> str:
        return f"the array {self.name}"

    def settled(self) -> Value:
        size = self.shape[0]
        if len(self.shape) == 1 and isinstance(size, Const):
            return Vector(self.pointer, whole(0), size.value, self.cls, read_only(self.name))
        return self

    def attribute(self, c: Translation, name: str) -> Value:
        if name == "size":
            return Number(self._count(c, self.shape), int)
        if name not in ("shape", "ndim"):
            raise CompileError(
                f"{self} has only indices, len(), shape and size here; do the rest in a plain system"
            )
        return Tuple(self.shape) if name == "shape" else Const(len(self.shape))

    def length(self, c: Translation) -> Value:
        return self.shape[0]

    def iterate(self, c: Translation) -> Loop:
        return by_index(c, self)

    def elements(self, c: Translation) -> list[Value]:
        """A short one can be used whole. Its length is then built into the code."""
        size = self.shape[0]
        source = c.inputs.source_of(size.reg) if isinstance(size, Number) else None
        if source is None or len(source.sample) > _FEW or source.sample.ndim != len(self.shape):
            return super().elements(c)
        c.inputs.source("", source, "length", len).look = int
        return [self.item(c, Const(k)) for k in range(len(source.sample))]

    def contains(self, c: Translation, value: Value) -> Value:
        if len(self.shape) > 1:
            raise CompileError(f"`in` doesn't work on {self}, which has rows; loop over them")
        return c.run(is_among, value, self)

    def item(self, c: Translation, index: Value) -> Value:
        if any(isinstance(each.value, slice) for each in parts(index, Const)):
            raise CompileError(f"{self} can't be sliced in a compiled system; loop over the indices")
        if isinstance(index, Tuple):
            found: Value = self
            for each in index.items:
                found = item(c, found, each)
            return found
        at = c.op("mul", array_index(c, index, self.shape[0]), self._count(c, self.shape[1:]))
        if len(self.shape) == 1:
            return numbers.load(c, self.cls, self.pointer, at)
        row = c.offset(numbers.stored_as(self.cls), self.pointer, at)
        return Grid(row, self.shape[1:], self.cls, self.name).settled()

    @staticmethod
    def _count(c: Translation, shape: tuple[Value, ...]) -> Reg:
        count = whole(1)
        for size in shape:
            count = c.op("mul", count, as_number(c, size).reg)
        return count


@dataclass(frozen=True, eq=False)
class Object(Value):
    """Any other object. Its attributes and properties are read before each run."""

    source: InputOrigin
    is_object: ClassVar[bool] = True

    def __str__(self) -> str:
        return self.source.name

    def attribute(self, c: Translation, name: str) -> Value:
        if name == "__bool__":
            return fetch(c, self.source.name, self.source, name, bool)
        return attribute_of(c, self.source, self, name)

    def assign(self, c: Translation, name: str, value: Value) -> None:
        raise CompileError(
            f"{self} is read-only in a compiled system, since entities run side by side; "
            "emit an event with Commands, and change it in a plain system"
        )

    def equals(self, c: Translation, value: Value) -> Value:
        if not isinstance(value, Const):
            return super().equals(c, value)
        return fetch(c, self.source.name, self.source, ("==", value.value), lambda own: own == value.value)

    def portable(self, c: Translation) -> Value:
        source = self.source
        source.is_passed_on = True
        return DeferredCall(lambda: source.latest, ())


def attribute_of(c: Translation, source: InputOrigin, owner: Value, name: str) -> Value:
    found = source.sample
    member = inspect.getattr_static(found.__class__, name, None)
    if inspect.isfunction(member) and name not in getattr(found, "__dict__", ()):
        watch_member(c, found.__class__, name)
        return Method(member, owner)
    if member is None and not hasattr(found, name):
        known = [each for each in dir(found) if each[0] != "_"]
        raise CompileError(f"{source.name} has no attribute {name!r}{suggest(name, known)}")
    return fetch(c, f"{source.name}.{name}", source, name, lambda each: getattr(each, name))


def watch_member(c: Translation, cls: Any, name: str) -> None:
    """Make the code stale if a user's class gets another method or property of this name."""
    if not is_fixed(cls.__module__):
        source = c.inputs.source("", None, (cls, name, "member"), lambda _: _member(cls, name))
        source.look = lambda same: same


def _member(cls: type, name: str) -> Any:
    return next((vars(each)[name] for each in cls.__mro__ if name in vars(each)), None)


def constant_attribute(c: Translation, owner: Any, name: str) -> Value:
    """Of a module, a class, an enum's member or a text."""
    if not hasattr(owner, name):
        known = [each for each in getattr(owner, "__all__", None) or dir(owner) if each[0] != "_"]
        raise CompileError(f"{Const(owner)} has no attribute {name!r}{suggest(name, known)}")
    found = getattr(owner, name)
    if inspect.ismethod(found):
        watch_member(c, owner if isinstance(owner, type) else type(owner), name)
        return Method(found.__func__, lift(found.__self__))
    if isinstance(owner, str) and name == "format":
        return Method(
            lambda c, text, *given: DeferredCall(str.format, (text, *given)), Const(owner), writes_code=True
        )
    module = owner.__name__ if isinstance(owner, ModuleType) else getattr(owner, "__module__", "builtins")
    is_member = isinstance(owner, enum.EnumType) and name in owner.__members__
    if is_member or (isinstance(owner, enum.Enum) and name in ("name", "value")) or is_fixed(module):
        if not isinstance(found, np.ndarray | list | dict):
            return lift(found)
    elif hasattr(owner, "__columns__") and name in owner.__columns__:
        raise CompileError(
            f"{owner.__name__} is the class; read {name} from a parameter annotated {owner.__name__}"
        )
    return fetch(c, f"{Const(owner)}.{name}", None, (id(owner), name), lambda _: getattr(owner, name))
