"""Fields that hold no numbers, in compiled code: texts, choices, enums, models and materials.

Such a column holds indices into a Pool of Python objects. Machine code can't look at those objects. So
Python works out the answer for every object in the pool, and the code looks its own up. The answers are kept
until the pool changes.
"""

import enum
import math
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from engine.compiler import numbers
from engine.compiler.class_members import is_fixed
from engine.compiler.code import Reg, real
from engine.compiler.globals import InputObject
from engine.compiler.operators import flag
from engine.compiler.phi import as_number, cases, for_each_option
from engine.compiler.tables import TableEntry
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
    Tuple,
    Value,
    form,
)
from engine.ecs.reflect.shapes import is_record
from engine.ecs.storage.column_table import ColumnTable
from engine.ecs.storage.pool import Pool
from engine.errors import EngineError

_OfPoolItem: TypeAlias = Callable[[Any], Any]
"""A function that gives a number for an object in a pool, which may be of any class."""


@dataclass(frozen=True, eq=False)
class PooledValue(Value):
    """The object in a pooled field. Compiled code can compare it, test it and assign it to a field."""

    index: Reg
    """Its index in the field's pool."""
    table: ColumnTable
    field: str

    def __str__(self) -> str:
        return f"{self.table.cls.__name__}.{self.field}"

    @property
    def pool(self) -> Pool:
        return self.table.pools[self.field]

    def look_up(
        self,
        builder: Translation,
        key: Hashable,
        function: _OfPoolItem,
        cls: type,
        *,
        other_pool: Pool | None = None,
        early: bool = False,
        is_steady: bool = True,
    ) -> Number:
        """What `function` gives for this object, as a `cls`. Calls with the same `key` share their results.

        `other_pool` is one that the function uses. Set `early` if it may add to that, so that it runs before
        any pool is read. Unless it `is_steady`, it is called again in every run.
        """
        pool = self.pool

        def results_for_pool(_: object) -> object:
            items = list(pool.values)  # a copy, since the function may add to this very pool
            return np.array([*map(function, items)], cls)

        depends_on = (pool, other_pool or pool) if is_steady else ()
        results = builder.inputs.word(
            (pool, key), "ptr", results_for_pool, early=early, depends_on=depends_on
        )
        return numbers.load(builder, cls, results, self.index)

    def look_up_or_raise(
        self, builder: Translation, key: Hashable, function: _OfPoolItem, cls: type
    ) -> Value:
        """As `look_up`, for a function whose answers may differ in every run.

        What it raises for an object is raised only if an entity has that here.
        """
        pool = self.pool

        def result_or_nan(item: object) -> float:
            try:
                return float(function(item))
            except (EngineError, AttributeError, TypeError):
                return math.nan

        def raise_again(index: int) -> Exception:
            return ValueError(f"{float(function(pool.values[index]))}")

        result = self.look_up(builder, key, result_or_nan, float, is_steady=False)
        is_nan = builder.op("fcmp uno", result.reg, real(0.0))
        builder.fail_if(is_nan, DeferredCall(raise_again, (Number(self.index, int),)))
        return numbers.convert(builder, result, cls)

    def attribute(self, builder: Translation, name: str) -> Value:
        if name == "__bool__":
            return self.look_up(builder, name, bool, bool)
        remedy = "keep what you need of it in a field of its own"
        cls = self.table.columns[self.field].field.shape.cls
        if isinstance(cls, type) and is_record(cls) and not is_fixed(cls.__module__):
            remedy = (
                f"put each {cls.__name__} in a list or a dict, keep its key in this field, "
                f"and write KINDS[{self.table.cls.__name__.lower()}.{self.field}].{name}"
            )
        raise CompileError(
            f"{self} is not a number, so compiled code can only compare and assign it; "
            f"{remedy}, or {UNCOMPILED}"
        )

    def contains(self, builder: Translation, value: Value) -> Value:
        if not isinstance(value, Const) or not isinstance(self.pool.values[0], tuple):
            return super().contains(builder, value)
        return self.look_up(builder, ("has", value.value), lambda item: value.value in item, bool)

    def equals(self, builder: Translation, value: Value) -> Value:
        value = _as_one_constant(value)
        if isinstance(value, Const):
            return self.look_up(builder, ("==", value.value), lambda item: item == value.value, bool)
        if not isinstance(value, PooledValue):
            return super().equals(builder, value)
        if value.pool is self.pool:
            index_in_this_pool = value.index
        else:
            found = value.look_up(builder, ("in", self.pool), self.pool.find, int, other_pool=self.pool)
            index_in_this_pool = found.reg
        return flag(builder.op("icmp eq", self.index, index_in_this_pool))

    def position_among(self, builder: Translation, keys: tuple[object, ...]) -> Reg:
        def position_of(item: object) -> int:
            return keys.index(item) if item in keys else -1

        return self.look_up(builder, ("among", keys), position_of, int).reg

    def portable(self, builder: Translation) -> Value:
        pool = self.pool
        return DeferredCall(lambda index: pool.values[index], (Number(self.index, int),))


def _as_one_constant(value: Value) -> Value:
    """A tuple of constants, such as the names for `Mesh.hide`, as a Const. Any other value is unchanged."""
    if not isinstance(value, Tuple) or value.cls is not tuple:
        return value
    items = [_as_one_constant(item) for item in value.items]
    constants = [item.value for item in items if isinstance(item, Const)]
    return Const(tuple(constants)) if len(constants) == len(items) else value


def value_at(builder: Translation, table: ColumnTable, name: str, index: Reg) -> Value:
    """What reading a pooled field gives. Enums, Literals and optional numbers can be computed with."""
    shape = table.columns[name].field.shape
    value = PooledValue(index, table, name)
    is_enum = shape.form == "enum" and not issubclass(shape.cls, enum.Flag)
    if is_enum and not shape.optional:
        return Choice(index, tuple(value.pool.values))  # such a pool holds every member, and never changes

    if is_enum or shape.form == "choice":
        choices = (*shape.choices, None) if shape.optional else shape.choices
        options = tuple(dict.fromkeys(choices))
        option = value.look_up(
            builder, "choice", lambda item: options.index(item) if item in options else 0, int
        )
        return Choice(option.reg, options)

    if shape.optional and shape.cls in (int, float, bool):
        number = value.look_up(builder, "number", lambda item: item or 0, shape.cls)
        is_present = value.look_up(builder, "some", lambda item: item is not None, bool)
        return Maybe(is_present.reg, number)
    return value


def index_for(builder: Translation, table: ColumnTable, name: str, value: Value) -> Reg:
    """The index to store in a pooled field, in order to assign it a value."""

    def index_of(option: Value) -> Value:
        return _index_for_one(builder, table, name, option)

    if value is NONE:
        index = index_of(NONE)
    elif isinstance(value, Choice):
        index = _index_for_choice(builder, table, name, value)
    elif isinstance(value, Maybe):
        branches = [lambda: index_of(NONE), lambda: Number(index_for(builder, table, name, value.inner), int)]
        index = cases(builder, builder.cast("zext", value.present, "i64"), branches)
    else:
        index = for_each_option(builder, value, index_of)
    return as_number(builder, index).reg


def _index_for_choice(builder: Translation, table: ColumnTable, name: str, value: Choice) -> Number:
    """A table may give hundreds of options, so their indices are looked up with no branch."""
    pool = table.pools[name]
    options = value.options
    for option in options:
        _check_assignable(table, name, option)
    add_all = _adder_of_all(table, name)
    indices = builder.inputs.word(
        (pool, "options", form(options)), "ptr", lambda _: add_all(options), early=True, depends_on=(pool,)
    )
    return numbers.load(builder, int, indices, value.index)


def _adder_of_all(table: ColumnTable, name: str) -> Callable[[Sequence[object]], object]:
    """A function that adds some objects to a field's pool, and gives their indices."""
    pool = table.pools[name]

    def add_all(items: Sequence[object]) -> object:
        pool.make_room(len(items))
        return np.array([pool.index(table.checked(name, item)) for item in items], int)

    return add_all


def _check_assignable(table: ColumnTable, name: str, constant: object) -> None:
    try:
        table.checked(name, constant)
    except EngineError as problem:
        raise CompileError(str(problem)) from None


def _index_for_one(builder: Translation, table: ColumnTable, name: str, value: Value) -> Number:
    """Machine code can't add to a pool, so whatever it might assign is added before the run."""
    pool = table.pools[name]

    def add_to_pool(item: object) -> int:
        return pool.index(table.checked(name, item))

    if isinstance(value, PooledValue):
        if value.pool is pool:
            return Number(value.index, int)
        return value.look_up(builder, ("to", pool), add_to_pool, int, other_pool=pool, early=True)
    if isinstance(value, InputObject):
        return Number(builder.inputs.word(pool, "i64", add_to_pool, value.source, early=True), int)
    if isinstance(value, TableEntry):
        indices = builder.inputs.word(pool, "ptr", _adder_of_all(table, name), value.column, early=True)
        return numbers.load(builder, int, indices, value.index)
    value = _as_one_constant(value)
    if isinstance(value, Tuple) and isinstance(pool.values[0], tuple):
        raise CompileError(
            f"compiled code can give {table.cls.__name__}.{name} only a tuple of constants; "
            f"assign each in a branch of an `if` statement, or {UNCOMPILED}"
        )
    if not isinstance(value, Const):
        raise CompileError(
            f"{table.cls.__name__}.{name} is not stored as numbers, so compiled code can give it only "
            f"values that exist beforehand, not {value}; make it a float or a vector, or {UNCOMPILED}"
        )
    _check_assignable(table, name, value.value)
    index = builder.inputs.word(
        (pool, value.value), "i64", lambda _: add_to_pool(value.value), early=True, depends_on=(pool,)
    )
    return Number(index, int)
