"""A column component in compiled code, with the attributes and methods of its handle."""

import inspect
from dataclasses import dataclass
from typing import Any

from engine.compiler import numbers, vectors
from engine.compiler.code import Reg, whole
from engine.compiler.globals import constant_attribute, watch_member
from engine.compiler.operators import floats
from engine.compiler.phi import as_number, cases, for_each_option, loosened, present
from engine.compiler.translation import Translation, error
from engine.compiler.values import (
    NONE,
    UNCOMPILED,
    CompileError,
    Const,
    Either,
    Maybe,
    Method,
    Number,
    Tuple,
    Value,
    Vector,
    lift,
)
from engine.ecs.each.codegen import shared
from engine.ecs.each.others import NO_HIERARCHY
from engine.ecs.hierarchy import transform
from engine.ecs.reflect import kinds
from engine.errors import EngineError, suggest
from engine.maths import affine, quat, vec

_OTHERS = (
    "another entity is read-only here, since entities run side by side; work on a .copy(), "
    "let it change itself in its own turn, or emit an event with Commands"
)


class Home:
    """Where a component's columns are: in its table, or for Others, in a census."""

    def __init__(self, table: Any, *, own: bool) -> None:
        self.table, self.own = table, own
        self.walks_parents = False

    def column(self, c: Translation, name: str) -> Reg:
        table = self.table
        if self.own:
            return c.inputs.word((table, name), "ptr", lambda run: table[name])
        return c.inputs.word((table, name, "others"), "ptr", lambda run: run.census(table.cls).column(name))


@dataclass(frozen=True, eq=False)
class Row(Value):
    slot: Reg
    home: Home

    def __str__(self) -> str:
        return f"a {self.home.table.cls.__name__}"

    def attribute(self, c: Translation, name: str) -> Value:
        cls = self.home.table.cls
        if name == "__bool__":
            return Const(True)
        if not hasattr(cls, "__columns__"):
            raise CompileError(
                f"{cls.__name__} is a plain component, whose fields can't be compiled; "
                f"derive it from ColumnComponent, or {UNCOMPILED}"
            )
        if name in cls.__columns__:
            return self._read(c, name)
        member = inspect.getattr_static(cls, name, self)
        if member is self:
            raise self._unknown(name)
        watch_member(c, cls, name)
        if isinstance(member, property):
            return c.call(Const(member.fget), self)
        return Method(member, self) if inspect.isfunction(member) else constant_attribute(c, cls, name)

    def assign(self, c: Translation, name: str, value: Value) -> None:
        cls = self.home.table.cls
        if not self.home.own:
            raise CompileError(_OTHERS)
        member = inspect.getattr_static(cls, name, None)
        if name in cls.__columns__:
            self._write(c, name, value)
        elif isinstance(member, property) and member.fset:
            watch_member(c, cls, name)
            c.call(Const(member.fset), self, value)
        elif member is None:
            raise self._unknown(name)
        else:
            hint = "; use look_at or turn" if cls is transform.Transform else ""
            raise CompileError(f"{cls.__name__}.{name} can't be set{hint}")

    def _unknown(self, name: str) -> CompileError:
        cls = self.home.table.cls
        hint = suggest(name, [each for each in dir(cls) if each[0] != "_" and each != "many"])
        if cls is transform.Transform and name in tuple("xyz"):
            hint = f"; write position[{'xyz'.index(name)}]"
        return CompileError(f"{cls.__name__} has no field {name!r}{hint}")

    def _read(self, c: Translation, name: str) -> Value:
        column, data = self.home.table.columns[name], self.home.column(c, name)
        if column.pooled:
            return shared.read(c, self.home.table, name, c.load_index(data, self.slot))
        if column.shape:
            return vectors.view(
                c, column.dtype, column.shape[0], data, self.slot, "" if self.home.own else _OTHERS
            )
        number = numbers.load(c, column.dtype, data, self.slot)
        number = numbers.convert(c, number, type(column.dtype().item()))
        return Maybe(c.op("icmp ne", number.reg, 0), number, is_entity=True) if column.is_entity else number

    def _write(self, c: Translation, name: str, value: Value) -> None:
        table, data = self.home.table, self.home.column(c, name)
        column, what = table.columns[name], f"{table.cls.__name__}.{name}"
        if column.pooled:
            c.store(c.cast("trunc", shared.code_for(c, table, name, value), "i32"), data, self.slot)
            return
        try:
            if column.shape:
                _set_vector(
                    c, vectors.view(c, column.dtype, column.shape[0], data, self.slot), column.kind, value
                )
                return
            number = entity_number(c, value) if column.is_entity else as_number(c, value)
            if numbers.kind_of(number.cls) == "f" and column.kind is not kinds.NUMBER:
                raise CompileError(
                    "it can't hold a float; put int() around this, or declare the field as a float"
                )
        except CompileError as refusal:
            raise CompileError(f"{what}: {refusal}") from None
        if column.is_entity:
            c.fail_if(
                c.op("icmp slt", number.reg, 0),
                error(EngineError, what + ": expected an entity, not {}", number),
            )
        numbers.store(c, number, column.dtype, data, self.slot)


def entity_number(c: Translation, value: Value) -> Number:
    """An entity's id, with 0 for None."""
    if value is NONE:
        return numbers.constant(0)
    if isinstance(value, Maybe):
        return Number(c.select(value.present, entity_number(c, value.inner).reg, whole(0)), int)
    number = as_number(c, value) if isinstance(value, Either) else loosened(value)
    if not isinstance(number, Number) or numbers.kind_of(number.cls) != "i":
        raise CompileError(
            f"expected an entity, not {value}; this one's id comes from a parameter `entity: Entity`"
        )
    return numbers.convert(c, number, int)


def _set_vector(c: Translation, view: Vector, kind: kinds.Kind, value: Value) -> None:
    """At the end of `field += ...` the value is the field itself, which a handle doesn't check."""

    def checked(given: Value) -> Value:
        if kind is kinds.QUAT:
            given = c.run(quat.of, given)
        elif kind is kinds.COLOR:
            given = _color(c, given)
        elif kind is kinds.SCALE and isinstance(loosened(given), Number):
            given = Tuple((given,) * 3)
        vectors.write(c, view, floats(c, given, view.size))
        return NONE

    value = present(c, value)
    is_whole = isinstance(value, Vector) and value.size == view.size and not value.sliced_from
    if isinstance(value, Vector) and is_whole and kind in (kinds.QUAT, kinds.COLOR):
        is_itself = c.cast("zext", c.op("icmp eq", value.pointer, view.pointer), "i64")
        cases(c, is_itself, [lambda: checked(value), lambda: NONE])
    else:
        for_each_option(c, value, checked)


def _color(c: Translation, value: Value) -> Value:
    if isinstance(value, Const):
        try:
            return lift(kinds.rgba(value.value))
        except EngineError as fault:
            raise CompileError(str(fault)) from None
    return c.run(_within_range, *[*floats(c, value, 3, 4), Const(1.0)][:4])


def _within_range(red: float, green: float, blue: float, alpha: float) -> tuple[float, ...]:
    if not (min(red, green, blue, alpha) >= 0 and max(red, green, blue, alpha) <= 1):
        raise EngineError(f"a colour's numbers run from 0 to 1, not {(red, green, blue, alpha)}")
    return red, green, blue, alpha


# The hierarchy. A Transform's slot is its row.


def _parent_row(c: Translation, own: Row) -> Value:
    if not isinstance(own, Row) or not own.home.own:
        raise CompileError(NO_HIERARCHY)
    own.home.walks_parents, rows = True, own.home.table.owner
    return Number(
        c.load_index(c.inputs.word("parents", "ptr", lambda run: rows.rows.tree.parent), own.slot), int
    )


def _parent(c: Translation, own: Any) -> Value:
    own = present(c, own)
    row = as_number(c, _parent_row(c, own)).reg
    return Maybe(c.op("icmp ne", row, 0), Row(row, own.home))


def _parent_of(own: Any) -> Any:
    """Stands for `_parent`."""


def _chain_map(own: Any) -> affine.Affine:
    """`chain.world_affine`, with the same bits."""
    total = affine.IDENTITY
    while own is not None:
        x, y, z, w = own.rotation.tolist()
        total = affine.combine(total, affine.compose(vec.of(own.position), (x, y, z, w), vec.of(own.scale)))
        own = _parent_of(own)
    return total


def _own_map(own: Any) -> affine.Affine:
    x, y, z, w = own.rotation.tolist()
    total = affine.combine(
        affine.IDENTITY, affine.compose(vec.of(own.position), (x, y, z, w), vec.of(own.scale))
    )
    return total if _parent_of(own) is None else _chain_map(own)


REPLACEMENTS: dict[Any, Any] = {
    transform.parent_row: _parent_row,
    transform.parent_affine: lambda c, own: c.run(_chain_map, _parent(c, own)),
    transform.own_map: lambda c, own: c.run(_own_map, own),
    _parent_of: _parent,
}
