"""Fields that hold an index into a pool of values: texts, choices, enums, models and materials."""

import enum
import math
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np

from engine.compiler import numbers
from engine.compiler.code import Reg, real
from engine.compiler.globals import Object
from engine.compiler.operators import flag
from engine.compiler.phi import cases, for_each_option
from engine.compiler.translation import Translation
from engine.compiler.values import (
    NONE,
    UNCOMPILED,
    Choice,
    CompileError,
    Const,
    DeferredCall,
    Maybe,
    Number,
    Value,
)
from engine.ecs.storage.column_table import ColumnTable
from engine.errors import EngineError


@dataclass(frozen=True, eq=False)
class Shared(Value):
    """Compiled code can compare and copy it. Anything else is worked out for each value before the run."""

    code: Reg
    table: ColumnTable
    field: str

    def __str__(self) -> str:
        return f"{self.table.cls.__name__}.{self.field}"

    def mapped(
        self, c: Translation, key: Hashable, change: Callable[[Any], Any], cls: type, *, early: bool = False
    ) -> Number:
        pool = self.table.pools[self.field]
        results = c.inputs.word(
            (pool, key), "ptr", lambda _: np.array([*map(change, [*pool.values])], cls), early=early
        )
        return numbers.load(c, cls, results, self.code)

    def measured(self, c: Translation, key: Hashable, measure: Callable[[Any], Any], cls: type) -> Value:
        """A number for it. What `measure` raises is raised only if an entity comes here with that value."""
        pool = self.table.pools[self.field]

        def attempt(value: Any) -> float:
            try:
                return float(measure(value))
            except (EngineError, AttributeError, TypeError):
                return math.nan

        found = self.mapped(c, key, attempt, float)
        fault = DeferredCall(
            lambda code: ValueError(f"{float(measure(pool.values[code]))}"), (Number(self.code, int),)
        )
        c.fail_if(c.op("fcmp uno", found.reg, real(0.0)), fault)
        return numbers.convert(c, found, cls)

    def attribute(self, c: Translation, name: str) -> Value:
        if name == "__bool__":
            return self.mapped(c, name, bool, bool)
        raise CompileError(
            f"{self} is not a number, so compiled code can only compare and assign it; "
            f"keep what you need of it in a field of its own, or {UNCOMPILED}"
        )

    def equals(self, c: Translation, value: Value) -> Value:
        if isinstance(value, Const):
            return self.mapped(c, ("==", value.value), lambda own: own == value.value, bool)
        if not isinstance(value, Shared):
            return super().equals(c, value)
        if (value.table, value.field) == (self.table, self.field):
            return flag(c.op("icmp eq", self.code, value.code))
        pool = self.table.pools[self.field]
        return flag(c.op("icmp eq", self.code, value.mapped(c, ("in", pool), pool.find, int).reg))

    def portable(self, c: Translation) -> Value:
        pool = self.table.pools[self.field]
        return DeferredCall(lambda code: pool.values[code], (Number(self.code, int),))


def read(c: Translation, table: ColumnTable, name: str, code: Reg) -> Value:
    shape, pool, shared = table.columns[name].field.shape, table.pools[name], Shared(code, table, name)
    if shape.form == "enum" and not shape.optional and not issubclass(shape.cls, enum.Flag):
        return Choice(code, tuple(pool.values))
    if shape.form == "choice" or (shape.form == "enum" and not issubclass(shape.cls, enum.Flag)):
        options = tuple(dict.fromkeys((*shape.choices, *[None] * shape.optional)))
        index = shared.mapped(c, "choice", lambda value: options.index(value) if value in options else 0, int)
        return Choice(index.reg, options)
    if shape.optional and shape.cls in (int, float, bool):
        number = shared.mapped(c, "number", lambda value: value or 0, shape.cls)
        return Maybe(shared.mapped(c, "some", lambda value: value is not None, bool).reg, number)
    return shared


def code_for(c: Translation, table: ColumnTable, name: str, value: Value) -> Reg:
    """Whatever may be assigned goes into the pool before the run."""
    pool = table.pools[name]

    def interned(given: Any) -> int:
        return pool.index(table.checked(name, given))

    def of_one(given: Value) -> Value:
        if isinstance(given, Shared):
            same = (given.table, given.field) == (table, name)
            return (
                Number(given.code, int) if same else given.mapped(c, ("to", pool), interned, int, early=True)
            )
        if isinstance(given, Object):
            return Number(c.inputs.word(pool, "i64", interned, given.source, early=True), int)
        if not isinstance(given, Const):
            raise CompileError(
                f"{table.cls.__name__}.{name} is not stored as numbers, so compiled code can give it only "
                f"values that exist beforehand, not {given}; make it a float or a vector, or {UNCOMPILED}"
            )
        try:
            table.checked(name, given.value)
        except EngineError as fault:
            raise CompileError(str(fault)) from None
        return Number(
            c.inputs.word((pool, given.value), "i64", lambda _: interned(given.value), early=True), int
        )

    if isinstance(value, Maybe):
        either = [lambda: of_one(NONE), lambda: for_each_option(c, value.inner, of_one)]
        return cases(c, c.cast("zext", value.present, "i64"), either).reg  # type: ignore[attr-defined, no-any-return]
    return (of_one(value) if value is NONE else for_each_option(c, value, of_one)).reg  # type: ignore[attr-defined, no-any-return]
