"""Components in compiled code: reading and writing their fields, and calling their methods.

It must behave as a ColumnComponent's handle does in Python, and check values as that does.
"""

import inspect
from dataclasses import dataclass

from engine.compiler import numbers, vectors
from engine.compiler.class_members import watch_member
from engine.compiler.code import Reg, whole
from engine.compiler.globals import constant_attribute
from engine.compiler.operators import floats, numbers_of
from engine.compiler.phi import as_number, cases, for_each_option, present
from engine.compiler.translation import Translation, error
from engine.compiler.unification import loosened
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
from engine.ecs.each.codegen import int_arrays, pooled_fields
from engine.ecs.each.codegen.storage import ComponentStorage, row_of
from engine.ecs.hierarchy.transform import Transform
from engine.ecs.reflect import kinds
from engine.ecs.storage.column import Column
from engine.errors import EngineError, suggest
from engine.maths import quat

_OTHERS_ARE_READ_ONLY = (
    "another entity is read-only here, since entities run side by side, but its fields take += and -=; "
    "for any other change, work on a .copy(), or let it change itself in its own turn"
)
_AXES = ("x", "y", "z")
_NAMES_FOR_AN_ID = ("entity", "id")
_MISSING = object()


@dataclass(frozen=True, eq=False)
class ComponentValue(Value):
    """One entity's component."""

    slot: Reg
    """Its index in the columns: a slot of the table, or a place in the snapshot."""
    storage: ComponentStorage

    def __str__(self) -> str:
        return f"a {self.storage.table.cls.__name__}"

    def attribute(self, builder: Translation, name: str) -> Value:
        cls = self.storage.table.cls
        if name == "__bool__":
            return Const(True)
        if not hasattr(cls, "__columns__"):
            raise CompileError(
                f"{cls.__name__} is a plain component, whose fields can't be compiled; "
                f"derive it from ColumnComponent, or {UNCOMPILED}"
            )
        if name in cls.__columns__:
            return self._read_field(builder, name)
        member = inspect.getattr_static(cls, name, _MISSING)
        if member is _MISSING:
            raise _no_such_field(cls, name)
        watch_member(builder, cls, name)
        if isinstance(member, property):
            return builder.call(Const(member.fget), self)
        if inspect.isfunction(member):
            return Method(member, self)
        return constant_attribute(builder, cls, name)

    def assign(self, builder: Translation, name: str, value: Value) -> None:
        cls = self.storage.table.cls
        if self.storage.is_snapshot:
            raise CompileError(_OTHERS_ARE_READ_ONLY)
        member = inspect.getattr_static(cls, name, None)
        if name in cls.__columns__:
            self._write_field(builder, name, value)
        elif isinstance(member, property) and member.fset:
            watch_member(builder, cls, name)
            builder.call(Const(member.fset), self, value)
        elif member is None:
            raise _no_such_field(cls, name)
        else:
            hint = "; use look_at or turn" if cls is Transform else ""
            raise CompileError(f"{cls.__name__}.{name} can't be set{hint}")

    def _read_field(self, builder: Translation, name: str) -> Value:
        table = self.storage.column_table
        column = table.columns[name]
        array = self.storage.column(builder, name)
        if column.pooled:
            return pooled_fields.value_at(builder, table, name, builder.load_index(array, self.slot))
        if column.shape:
            why_locked = _OTHERS_ARE_READ_ONLY if self.storage.is_snapshot else ""
            return vectors.view(builder, column.dtype, column.shape[0], array, self.slot, why_locked)
        python_class = type(column.dtype().item())
        number = numbers.convert(builder, numbers.load(builder, column.dtype, array, self.slot), python_class)
        if column.is_entity:
            return Maybe(builder.op("icmp ne", row_of(builder, number), 0), number, is_entity=True)
        return number

    def _write_field(self, builder: Translation, name: str, value: Value) -> None:
        table = self.storage.column_table
        column = table.columns[name]
        array = self.storage.column(builder, name)
        if column.pooled:
            index = pooled_fields.index_for(builder, table, name, value)
            builder.store(builder.cast("trunc", index, "i32"), array, self.slot)
            return

        label = f"{table.cls.__name__}.{name}"
        try:
            if column.shape:
                field = vectors.view(builder, column.dtype, column.shape[0], array, self.slot)
                _write_row(builder, field, column, value)
            else:
                numbers.store(
                    builder, _checked_number(builder, column, label, value), column.dtype, array, self.slot
                )
        except CompileError as problem:
            raise CompileError(f"{label}: {problem}") from None


def entity_id(builder: Translation, value: Value) -> Number:
    """A value that should be an entity, as its id, with 0 for None."""
    if value is NONE:
        return numbers.constant(0)
    if isinstance(value, Maybe):
        return Number(builder.select(value.present, entity_id(builder, value.inner).reg, whole(0)), int)
    number = as_number(builder, value) if isinstance(value, Either) else loosened(value)
    if not isinstance(number, Number) or numbers.kind_of(number.cls) != "i":
        raise CompileError(
            f"expected an entity, not {value}; this one's id comes from a parameter `entity: Entity`"
        )
    return numbers.convert(builder, number, int)


def checked_field(
    builder: Translation, cls: type, name: str, value: Value, *, is_stored_already: bool
) -> Value:
    """A value for a field that holds numbers, in the very classes that its column stores."""
    column: Column = cls.__columns__[name]  # type: ignore[attr-defined]
    label = f"{cls.__name__}.{name}"
    python_class = type(column.dtype().item())
    try:
        if not column.shape:
            number = _checked_number(builder, column, label, value)
            return numbers.convert(builder, number, python_class)
        if not is_stored_already:
            field = vectors.empty(builder, column.shape[0], column.dtype)
            _write_row(builder, field, column, value)
            value = field
        return Tuple(
            tuple(numbers.convert(builder, item, python_class) for item in numbers_of(builder, value))
        )
    except CompileError as problem:
        raise CompileError(f"{label}: {problem}") from None


def _no_such_field(cls: type, name: str) -> CompileError:
    if cls is Transform and name in _AXES:
        hint = f"; write position[{_AXES.index(name)}]"
    elif name in _NAMES_FOR_AN_ID:
        hint = (
            "; a component doesn't know its entity, so take a parameter `entity: Entity`, "
            "or to skip some in a search, write others.nearest(point, radius, exclude=entities)"
        )
    else:
        hint = suggest(name, [each for each in dir(cls) if not each.startswith("_") and each != "many"])
    return CompileError(f"{cls.__name__} has no field {name!r}{hint}")


def _checked_number(builder: Translation, column: Column, label: str, value: Value) -> Number:
    """The number to store in a field that holds a single one."""
    if column.is_entity:
        entity = entity_id(builder, value)
        is_negative = builder.op("icmp slt", entity.reg, 0)
        builder.fail_if(is_negative, error(EngineError, label + ": expected an entity, not {}", entity))
        return entity
    number = as_number(builder, value)
    if numbers.kind_of(number.cls) == "f" and column.kind is not kinds.NUMBER:
        raise CompileError("it can't hold a float; put int() around this, or declare the field as a float")
    return number


def _write_row(builder: Translation, field: Vector, column: Column, value: Value) -> None:
    if column.is_int_array:
        int_arrays.write_whole_numbers(builder, field, value)
    else:
        _write_vector(builder, field, column.kind, value)


def _write_vector(builder: Translation, field: Vector, kind: kinds.Kind | None, value: Value) -> None:
    def check_and_write(option: Value) -> Value:
        vectors.write(builder, field, floats(builder, _checked_vector(builder, kind, option), field.size))
        return NONE

    value = present(builder, value)
    has_check = kind in (kinds.QUAT, kinds.COLOR)
    if has_check and isinstance(value, Vector) and value.size == field.size and not value.sliced_from:
        # `field += ...` ends by assigning the field to itself, and a handle doesn't check that assignment.
        is_same_memory = builder.cast("zext", builder.op("icmp eq", value.pointer, field.pointer), "i64")
        cases(builder, is_same_memory, [lambda: check_and_write(value), lambda: NONE])
    else:
        for_each_option(builder, value, check_and_write)


def _checked_vector(builder: Translation, kind: kinds.Kind | None, value: Value) -> Value:
    """A rotation is normalised, a colour is parsed and checked, and one number is a scale for all axes."""
    if kind is kinds.QUAT:
        return builder.run(quat.of, value)
    if kind is kinds.COLOR:
        return _checked_color(builder, value)
    if kind is kinds.SCALE and isinstance(loosened(value), Number):
        return Tuple((value, value, value))
    return value


def _checked_color(builder: Translation, value: Value) -> Value:
    if isinstance(value, Const):
        try:
            return lift(kinds.rgba(value.value))
        except EngineError as problem:
            raise CompileError(str(problem)) from None
    channels: list[Value] = [*floats(builder, value, 3, 4)]
    if len(channels) == 3:
        channels.append(Const(1.0))
    return builder.run(_require_color_range, *channels)


def _require_color_range(red: float, green: float, blue: float, alpha: float) -> tuple[float, ...]:
    """This is compiled into the system."""
    if not (min(red, green, blue, alpha) >= 0 and max(red, green, blue, alpha) <= 1):
        raise EngineError(f"a colour's numbers run from 0 to 1, not {(red, green, blue, alpha)}")
    return red, green, blue, alpha
