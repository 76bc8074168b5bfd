"""Column components: ordinary objects that are thin handles on rows of numpy columns."""

import dataclasses
import inspect
from typing import TYPE_CHECKING, Any, ClassVar, Self, dataclass_transform

import numpy as np

from engine.ecs.reflect.array_kinds import ArrayKind, with_length_of
from engine.ecs.reflect.fields import (
    REQUIRED,
    Field,
    declared_field,
    default_of,
    keyword_only_names,
    shapes_of,
)
from engine.ecs.reflect.kinds import GONE_ID
from engine.ecs.reflect.shapes import Shape
from engine.ecs.storage.arrays import Layout
from engine.ecs.storage.column import Column, ColumnValue, Many
from engine.ecs.storage.column_table import ColumnTable
from engine.ecs.storage.int_view import IntArrayView
from engine.ecs.storage.table import Component
from engine.errors import EngineError, require, suggest

LONGEST_ARRAY = 64
"""The most numbers in an IntArray or a FloatArray, which is the most that a vector in compiled code holds."""


def _field_property(name: str, column: Column) -> property:
    """The property of one field. These are the hottest functions in the engine, so each case has its own.

    On a handle with no table, the quick path raises AttributeError, which is cheaper than a test for it.
    """
    ndarray = np.ndarray
    shape = column.shape
    check = column.check
    plain_type = column.plain_type
    pack_into = column.packer.pack_into

    def get(self: Component) -> ColumnValue:
        try:
            return self._table.access[name][self._slot]
        except AttributeError:
            value = self._unattached_value(name)
            if shape:  # edits in place must stick
                value = np.asarray(value, column.dtype)
                self._values[name] = value
            return value

    def get_int_array(self: Component) -> ColumnValue:
        return get(self).view(IntArrayView)

    def get_pooled(self: Component) -> ColumnValue:
        table = self._table
        if table is None:
            return self._unattached_value(name)
        return table.pools[name].values[table.access[name][self._slot]]

    def get_entity(self: Component) -> ColumnValue:
        table = self._table
        if table is None:
            entity = self._unattached_value(name)
            return None if entity == GONE_ID else entity
        entity = table.access[name][self._slot]
        return entity if entity and table.owner.rows.directory.row_of(entity) else None

    def set_vector(self: Component, value: ColumnValue) -> None:
        try:
            view = self._table.access[name][self._slot]
        except AttributeError:
            set_scalar(self, value)
            return
        if value is view:  # `handle.field += ...` ends by assigning the view to itself
            return
        if type(value) is ndarray and value.base is view.base and value.shape == shape:
            view[...] = value
            return
        try:
            pack_into(view, 0, *check(value))
        except EngineError as error:
            raise _naming_the_field(error, type(self), name) from None

    def set_scalar(self: Component, value: ColumnValue) -> None:
        table = self._table
        if table is None:
            self._unattached_value(name)  # this raises if its entity was despawned
            self._values[name] = self._check(name, value)
        elif type(value) is plain_type:
            table.access[name][self._slot] = value
        elif column.pooled:
            table.access[name][self._slot] = table.pools[name].index(self._check(name, value))
        else:
            value = self._check(name, value)
            table.access[name][self._slot] = 0 if value is None else value

    getter = get
    if column.pooled:
        getter = get_pooled
    elif column.is_entity:
        getter = get_entity
    elif column.is_int_array:
        getter = get_int_array
    setter = set_vector if shape else set_scalar
    return property(getter, setter)


def _naming_the_field(error: EngineError, cls: type, name: str) -> EngineError:
    return EngineError(f"{cls.__name__}.{name}: {error}")


def _add_columns(cls: "type[ColumnComponent]", namespace: dict[str, Any]) -> None:
    """Give a new class a column and a property for each field that it declares or overrides."""
    keyword_only = keyword_only_names(cls)
    for name, value in namespace.items():
        if isinstance(value, dataclasses.Field) and name not in shapes_of(cls):
            raise EngineError(f"{cls.__name__}.{name} needs a type, as in `{name}: float = field(...)`")
    for name, shape in shapes_of(cls).items():
        if name in cls.__columns__ and name not in namespace:
            continue
        require(name not in ("entities", "many"), f"{cls.__name__} can't have a field {name!r}")
        declared = namespace.get(name, REQUIRED)
        field = declared_field(name, shape, declared, keyword_only=name in keyword_only)
        field = dataclasses.replace(field, shape=with_length_of(shape, field.default, as_tuple=True))
        _check_declaration(f"{cls.__name__}.{name}", field, declared)
        cls.__columns__[name] = Column(field)
        setattr(cls, name, _field_property(name, cls.__columns__[name]))


def _check_declaration(label: str, field: Field, declared: object) -> None:
    """Refuse a field that no column can hold. `declared` is what the class's body assigns to it."""
    has_default = field.default is not REQUIRED
    require(has_default or not field.is_output, f"{label} has init=False, so it needs a default")
    if isinstance(declared, dataclasses.Field) and declared.default is dataclasses.MISSING:
        second_default: ColumnValue = default_of(declared)
        require(
            repr(second_default) == repr(field.default) or np.array_equal(second_default, field.default),
            f"{label} has one default for all entities, but its default_factory gives a different value "
            "each time; pass the value to the constructor, or to `many`",
        )
    _check_array_length(label, field.shape)


def _check_array_length(label: str, shape: Shape) -> None:
    kind = shape.kind
    if not isinstance(kind, ArrayKind):
        return
    require(not shape.optional, f"{label} has the same length on every entity, so it can't be None")
    require(kind.width, f"{label} needs a default that gives its length, such as (0,) * 8")
    require(
        kind.width <= LONGEST_ARRAY,
        f"{label} has {kind.width} numbers, and a column holds {LONGEST_ARRAY} at most; "
        "split it into several fields, or keep one large array in a resource",
    )


def _describe_constructor(cls: "type[ColumnComponent]") -> None:
    """Work out, from a new class's columns, what its constructor takes."""
    fields = {name: column.field for name, column in cls.__columns__.items()}
    cls.__order__ = tuple(name for name in fields if not name.startswith("_"))
    cls.__outputs__ = frozenset(name for name, field in fields.items() if field.is_output)
    arguments = [name for name in cls.__order__ if name not in cls.__outputs__]
    cls.__positional__ = tuple(name for name in arguments if not fields[name].keyword_only)
    cls.__required__ = {name for name, field in fields.items() if field.default is REQUIRED}
    optional = [name for name in fields if name not in cls.__required__]
    cls.__defaults__ = {name: cls._check(name, fields[name].default) for name in optional}


class _ColumnComponentMeta(type):
    """Turns annotated class attributes into columns."""

    def __new__(cls, name: str, bases: tuple[type, ...], namespace: dict[str, Any]) -> Any:
        # A class that a call of `type` makes is the caller's. Python would take it for this module's.
        frame: Any = inspect.currentframe()
        module = frame.f_back.f_globals.get("__name__", "")
        del frame  # it refers to itself
        new_class: Any = super().__new__(
            cls, name, bases, {"__slots__": (), "__module__": module, **namespace}
        )
        new_class.__columns__ = dict(getattr(new_class, "__columns__", {}))
        if bases:
            _add_columns(new_class, namespace)
        _describe_constructor(new_class)
        return new_class

    def __setattr__(cls, name: str, value: object) -> None:
        require(
            name != "__dataclass_params__",
            f"{cls.__name__} is a ColumnComponent, so leave out @dataclass; its fields work without that",
        )
        super().__setattr__(name, value)


@dataclass_transform(eq_default=False, field_specifiers=(dataclasses.field,))
class ColumnComponent(metaclass=_ColumnComponentMeta):
    """A component whose fields live in numpy columns, for `World.spawn_many` and `World.columns`.

    Declare fields as in a dataclass. float, int, bool, Vec2, Vec3, Vec4, Quat, Color, IntArray, FloatArray
    and Entity are stored as numbers, and so is an Enum. Any other type must be hashable, and is shared
    between entities. An Entity field reads as None once that entity has gone.
    Reading a vector or an array gives a live view of its row: copy it to keep the value.
    Fields after `_: KW_ONLY` must be named. One with `field(default=..., init=False)` is an output: the
    constructor doesn't take it, but scenes, saves and the inspector hold it.
    """

    # A component is in one of three states:
    # - on an entity, it has a `_table` and a `_slot`, and `_values` is None;
    # - on no entity, `_table` is None, and `_values` holds the fields that were given;
    # - after a despawn, `_table` and `_values` are None, and `_slot` holds the entity's id, for errors.
    __slots__ = ("__weakref__", "_slot", "_table", "_values")
    __columns__: ClassVar[dict[str, Column]]
    __order__: ClassVar[tuple[str, ...]]
    """The public fields, with the outputs."""
    __positional__: ClassVar[tuple[str, ...]]
    """The fields that the constructor takes by position."""
    __outputs__: ClassVar[frozenset[str]]
    """The fields that the constructor doesn't take."""
    __required__: ClassVar[set[str]]
    """The fields with no default."""
    __defaults__: ClassVar[dict[str, ColumnValue]]
    __scratch__: ClassVar[Layout] = {}
    """Columns that systems derive, and that are no part of the state. Those of one number start at 0."""
    __aligned__: ClassVar[bool] = False
    """Whether its table is always aligned, so that kernels may index it by row."""

    if not TYPE_CHECKING:  # type checkers make up the constructor from the fields

        def __init__(self, *args, **values):
            cls = type(self)
            if len(args) == 1 and not (values or cls.__required__) and cls.__positional__:
                values[cls.__positional__[0]] = args[0]  # the usual case, at a third of the cost
            elif args or cls.__required__ or cls.__outputs__:
                values = cls._by_name(args, values)
            for name in values:
                try:
                    values[name] = cls.__columns__[name].check(values[name])
                except (KeyError, EngineError):
                    values[name] = cls._check(name, values[name])  # this raises, and names the field
            self._table = None
            self._values = values

    @classmethod
    def many(cls, **values: Any) -> Many:
        """Components for `spawn_many` and `add_many`. A field takes one value for all, or one for each."""
        for name in cls._by_name((), values).keys() - cls.__columns__.keys():
            cls._check(name, None)  # this raises, since there is no such field
        return Many(cls, values)

    @classmethod
    def _by_name(
        cls, args: tuple[ColumnValue, ...], values: dict[str, ColumnValue]
    ) -> dict[str, ColumnValue]:
        """The constructor's arguments by name. Raises unless they fit its signature."""
        named = dict(zip(cls.__positional__, args, strict=False), **values) if args else values
        if not cls.__outputs__.isdisjoint(values):
            output = min(cls.__outputs__.intersection(values))
            raise EngineError(f"{cls.__name__}.{output} is an output, not an argument; set it afterwards")
        if len(named) != len(args) + len(values) or not cls.__required__ <= named.keys():
            missing = "".join(f"; {name} is missing" for name in sorted(cls.__required__ - named.keys()))
            raise EngineError(f"{cls.__name__} takes {cls._describe_arguments()}, each at most once{missing}")
        return named

    @classmethod
    def _describe_arguments(cls) -> str:
        arguments = [name for name in cls.__order__ if name not in cls.__outputs__]
        keywords = [f"{name}=" for name in arguments if name not in cls.__positional__]
        return ", ".join([*cls.__positional__, *keywords])

    @classmethod
    def _check(cls, name: str, value: object) -> ColumnValue:
        try:
            return cls.__columns__[name].check(value)
        except KeyError:
            raise EngineError(f"{cls.__name__} has no field {name!r}{suggest(name, cls.__order__)}") from None
        except EngineError as error:
            raise _naming_the_field(error, cls, name) from None

    def _unattached_value(self: Component, name: str) -> ColumnValue:
        """A field of a component that is on no entity. Raises if its entity was despawned."""
        if self._values is None:
            raise EngineError(f"this {type(self).__name__} belonged to entity {self._slot}, which is gone")
        return self._values[name] if name in self._values else self.__defaults__[name]

    def _home(self: Component) -> tuple[ColumnTable | None, int]:
        """Its table and slot, if it is on an entity."""
        return self._table, (self._slot if self._table else 0)

    def _public_values(self) -> dict[str, ColumnValue]:
        """Its public fields, with each vector copied into a tuple."""
        values = {}
        for name in self.__order__:
            value = getattr(self, name)
            values[name] = tuple(value.tolist()) if isinstance(value, np.ndarray) else value
        return values

    def _values_to_keep(self) -> dict[str, ColumnValue]:
        """Its public fields, for a component on no entity, which can't ask a world who has gone."""
        values = self._public_values()
        for name, value in values.items():
            if value is None and self.__columns__[name].is_entity and stored_value(self, name):
                values[name] = GONE_ID
        return values

    def __copy__(self) -> Self:
        """A component with the same values, on no entity."""
        copy: Self = unattached_component(type(self), self._values_to_keep())
        return copy

    def __reduce__(self) -> tuple[object, ...]:
        return unattached_component, (type(self), self._values_to_keep())

    def __deepcopy__(self: Component, memo: dict[Any, Any]) -> Component:
        """A snapshot passes a function in `memo`, to keep a reference to a live handle as one."""
        if "handle" in memo and self._values is None:
            return memo["handle"](self) if self._home()[0] else self
        return self.__copy__()

    def __repr__(self) -> str:
        try:
            values = ", ".join(f"{name}={value!r}" for name, value in self._public_values().items())
        except EngineError:
            values = "despawned"
        return f"{type(self).__name__}({values})"


def unattached_component(cls: type, values: dict[str, ColumnValue]) -> Component:
    """A component on no entity, with values that have been checked already."""
    component: Component = object.__new__(cls)
    component._table = None
    component._values = values
    return component


def stored_value(record: Component, name: str) -> ColumnValue:
    """As `getattr`, except that an Entity field whose entity has gone still gives an id.

    Whatever stores a component uses this, since None may mean something else: a Joint with no `b` holds on
    to the world, but one whose `b` has gone holds nothing.
    """
    column = record.__columns__.get(name) if isinstance(record, ColumnComponent) else None
    if column is None or not column.is_entity:
        return getattr(record, name)
    if record._table is None:
        return record._unattached_value(name)
    return record._table.access[name][record._slot] or None


def place_of(handle: Component) -> tuple[ColumnTable | None, int] | None:
    """A handle's table and slot, or no table and its despawned entity. None if it holds its own values."""
    return (handle._table, handle._slot) if handle._values is None else None


def sibling_of(handle: Component, cls: type) -> Component:
    """The component of another type on a handle's entity, or None."""
    table, slot = handle._home()
    if table is None:
        return None
    row = table.row_of.item(slot)
    other = table.owner.tables.get(cls)
    if other is None or not other.slot_at[row]:
        return None
    return other.component(table.owner.rows.id_at[row], row)


def despawned_handle(cls: type, entity: int) -> Component:
    """A handle that raises when it is used, as that of a despawned entity does."""
    handle: Component = object.__new__(cls)
    handle._table = None
    handle._slot = entity
    handle._values = None
    return handle
