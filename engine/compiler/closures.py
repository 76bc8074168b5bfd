"""Lambdas and inner functions. Like every other function, one is inlined wherever it is called.

A variable that they read stays an ordinary variable of the call that owns it. As in Python, they see what it
holds when they are called. When its owner returns, it can change no more, and they take its last value along.
"""

import inspect
from dataclasses import dataclass, replace
from types import CellType, CodeType, FunctionType
from typing import ClassVar

from engine.compiler.phi import Variables
from engine.compiler.translation import Translation, error
from engine.compiler.values import UNSET, CompileError, Const, DictValue, Maybe, Tuple, Value, mapped, parts

_NO_ITEMS = Tuple(())
_NO_KEYWORDS = DictValue((), ())


class Scope:
    """The variables of one call, as they are at the operation that is being written."""

    def __init__(self) -> None:
        self.variables: Variables = {}


@dataclass(frozen=True, eq=False)
class OpenCell(Value):
    """A variable of a call that has not returned yet."""

    scope: Scope
    name: str


@dataclass(frozen=True, eq=False)
class Closure(Value):
    """A function that compiled code has made, with `lambda` or `def`."""

    code: CodeType
    outermost: FunctionType
    """The real function in whose text it stands. It has the same globals."""
    cells: Tuple = _NO_ITEMS
    """For each of the code's free variables, an OpenCell or else its value."""
    defaults: Tuple = _NO_ITEMS
    keyword_defaults: DictValue = _NO_KEYWORDS
    is_object: ClassVar[bool] = True

    def __str__(self) -> str:
        return "a lambda" if self.code.co_name == "<lambda>" else f"the function {self.code.co_name}"

    def attribute(self, builder: Translation, name: str) -> Value:
        if name == "__bool__":
            return Const(True)
        return super().attribute(builder, name)

    def signature(self) -> inspect.Signature:
        """Its defaults are Values."""
        empty_cells = tuple(CellType() for _ in self.code.co_freevars)
        stand_in = FunctionType(self.code, {}, None, self.defaults.items, empty_cells)
        keywords = self.keyword_defaults
        stand_in.__kwdefaults__ = dict(zip(keywords.keys, keywords.items, strict=True))
        return inspect.signature(stand_in)

    def read(self, builder: Translation, index: int) -> Value:
        """One of its free variables. The code raises if that has no value."""
        value = self.cells.items[index]
        if isinstance(value, OpenCell):
            value = value.scope.variables.get(value.name, UNSET)
        unbound = error(NameError, f"{self.code.co_freevars[index]} is read before it has a value")
        if value is UNSET:
            builder.fail(unbound)
        if isinstance(value, Maybe) and value.absent is UNSET:
            builder.fail_if(builder.negated(value.present), unbound)
            return value.inner
        return value


def with_part(function: Value, name: str, part: Value) -> Value:
    """A Closure with its cells, its defaults or its keyword defaults."""
    assert isinstance(function, Closure)
    if isinstance(part, DictValue):
        return replace(function, keyword_defaults=part)
    assert isinstance(part, Tuple)
    return replace(function, cells=part) if name == "cells" else replace(function, defaults=part)


def leaving(scope: Scope, result: Value, enclosing: tuple[str, ...] = ()) -> Value:
    """What a call returns, with the call's variables replaced by their last values in any Closure."""

    def close(cell: OpenCell) -> Value:
        if cell.scope is not scope:
            return cell
        if cell.name in enclosing:
            raise CompileError(f"{cell.name} calls itself, which a compiled system can't; write a loop")
        return leaving(scope, scope.variables.get(cell.name, UNSET), (*enclosing, cell.name))

    has_cells = any(parts(result, OpenCell))
    return mapped(result, OpenCell, close) if has_cells else result  # Any other value keeps its identity.
