"""Column components: ordinary objects that are thin handles on rows of numpy columns."""

import dataclasses
import inspect
from typing import TYPE_CHECKING, Any, ClassVar, Self, dataclass_transform

import numpy as np

from engine.ecs.reflect.fields import REQUIRED, declared_field, keyword_only_names, shapes_of
from engine.ecs.storage.arrays import Layout
from engine.ecs.storage.column import Column, Many
from engine.ecs.storage.column_table import ColumnTable
from engine.errors import EngineError, require, suggest


def _property(name: str, column: Column) -> property:
    """The accessor of one field. On a handle with no table, the quick path raises AttributeError."""
    ndarray, shape = np.ndarray, column.shape

    def get(self: Any) -> Any:
        try:
            return self._table.access[name][self._slot]
        except AttributeError:
            value = self._unattached(name)
            if shape:  # edits in place must stick
                value = self._values[name] = np.asarray(value, column.dtype)
            return value

    def get_coded(self: Any) -> Any:
        table = self._table
        if table is None:
            return self._unattached(name)
        code = table.access[name][self._slot]
        return table.pools[name].values[code] if column.pooled else code or None

    def set_vector(self: Any, value: Any) -> None:
        try:
            view = self._table.access[name][self._slot]
        except AttributeError:
            return set_other(self, value)
        if value is not view:  # as it is at the end of `handle.field += ...`
            trusted = type(value) is ndarray and value.base is view.base and value.shape == shape
            view[...] = value if trusted else self._check(name, value)

    def set_other(self: Any, value: Any) -> None:
        table = self._table
        if table is None:
            self._unattached(name)
            self._values[name] = self._check(name, value)
        elif column.pooled:
            table.access[name][self._slot] = table.pools[name].index(self._check(name, value))
        else:
            value = self._check(name, value)
            table.access[name][self._slot] = 0 if value is None else value

    return property(
        get_coded if column.pooled or column.is_entity else get, set_vector if shape else set_other
    )


class _Meta(type):
    """Turns annotated class attributes into columns."""

    def __new__(cls, name: str, bases: tuple[type, ...], namespace: dict[str, Any]) -> "_Meta":
        # A class that a call of `type` makes is the caller's. Python would take it for this module's.
        caller: Any = inspect.currentframe()
        module = caller.f_back.f_globals.get("__name__", "")
        del caller
        made: Any = super().__new__(cls, name, bases, {"__slots__": (), "__module__": module, **namespace})
        columns = dict(getattr(made, "__columns__", {}))
        shapes = shapes_of(made) if bases else {}
        keyword_only = keyword_only_names(made) if bases else set()
        for key, shape in shapes.items():
            if key in columns and key not in namespace:
                continue
            require(key not in ("entities", "many"), f"{name} can't have a field {key!r}")
            field = declared_field(key, shape, namespace.get(key, REQUIRED), keyword_only=key in keyword_only)
            require(
                not field.is_output or field.default is not REQUIRED,
                f"{name}.{key} has init=False, so it needs a default",
            )
            columns[key] = Column(field)
            setattr(made, key, _property(key, columns[key]))
        made.__columns__ = columns
        made.__order__ = tuple(key for key in columns if key[0] != "_")
        made.__outputs__ = frozenset(key for key, column in columns.items() if column.field.is_output)
        made.__positional__ = tuple(
            key
            for key in made.__order__
            if key not in made.__outputs__ and not columns[key].field.keyword_only
        )
        made.__required__ = {k for k, c in columns.items() if c.field.default is REQUIRED}
        made.__defaults__ = {
            key: made._check(key, column.field.default)
            for key, column in columns.items()
            if key not in made.__required__
        }
        return made  # type: ignore[no-any-return]

    def __setattr__(cls, name: str, value: Any) -> None:
        require(
            name != "__dataclass_params__", f"{cls.__name__} is a ColumnComponent, so leave out @dataclass"
        )
        super().__setattr__(name, value)


@dataclass_transform(eq_default=False, field_specifiers=(dataclasses.field,))
class ColumnComponent(metaclass=_Meta):
    """A component whose fields live in numpy columns, for `World.spawn_many` and `World.columns`.

    Declare fields as in a dataclass. float, int, bool, Vec2, Vec3, Vec4, Quat, Color and Entity
    are stored as numbers, and so is an Enum. Any other type must be hashable, and is shared between entities.
    Reading a vector gives a live view of its row: copy it to keep the value.
    Fields after `_: KW_ONLY` must be named. One with `field(default=..., init=False)` is an output: the
    constructor doesn't take it, but scenes, saves and the inspector hold it.
    """

    __slots__ = ("__weakref__", "_slot", "_table", "_values")
    __columns__: ClassVar[dict[str, Column]]
    __order__: ClassVar[tuple[str, ...]]
    """The public fields, with the outputs."""
    __positional__: ClassVar[tuple[str, ...]]
    __outputs__: ClassVar[frozenset[str]]
    __required__: ClassVar[set[str]]
    __defaults__: ClassVar[dict[str, Any]]
    __scratch__: ClassVar[Layout] = {}
    """Columns that systems derive, and that are no part of the state. Those of one number start at 0."""
    __aligned__: ClassVar[bool] = False
    """Whether its table is always aligned, so that kernels may index it by row."""

    if not TYPE_CHECKING:  # type checkers make up the constructor from the fields

        def __init__(self, *args, **values):
            if len(args) == 1 and not (values or self.__required__) and self.__positional__:
                values = {self.__positional__[0]: args[0]}  # the usual case, at a third of the cost
            elif args or self.__required__ or not self.__outputs__.isdisjoint(values):
                values = self._by_name(args, values)
            for name, value in values.items():
                values[name] = self._check(name, value)
            self._table = None
            self._values = values

    @classmethod
    def many(cls, **values: Any) -> Many:
        """Components for `spawn_many` and `add_many`. A field takes one value for all, or one for each."""
        for name in cls._by_name((), values).keys() - cls.__columns__.keys():
            cls._check(name, None)
        return Many(cls, values)

    @classmethod
    def _by_name(cls, args: tuple[Any, ...], values: dict[str, Any]) -> dict[str, Any]:
        """The constructor's arguments by name. Raises unless they fit its signature."""
        named = dict(zip(cls.__positional__, args, strict=False), **values)
        if not cls.__outputs__.isdisjoint(values):
            output = min(cls.__outputs__.intersection(values))
            raise EngineError(f"{cls.__name__}.{output} is an output, not an argument; set it afterwards")
        if len(named) != len(args) + len(values) or not cls.__required__ <= named.keys():
            raise EngineError(
                f"{cls.__name__} takes {cls._describe_arguments()}, each at most once"
                + "".join(f"; {name} is missing" for name in sorted(cls.__required__ - named.keys()))
            )
        return named

    @classmethod
    def _describe_arguments(cls) -> str:
        arguments = [name for name in cls.__order__ if name not in cls.__outputs__]
        keywords = [f"{name}=" for name in arguments if name not in cls.__positional__]
        return ", ".join([*cls.__positional__, *keywords])

    @classmethod
    def _check(cls, name: str, value: Any) -> Any:
        try:
            return cls.__columns__[name].check(value)
        except KeyError:
            raise EngineError(f"{cls.__name__} has no field {name!r}{suggest(name, cls.__order__)}") from None
        except EngineError as error:
            raise EngineError(f"{cls.__name__}.{name}: {error}") from None

    def _unattached(self: Any, name: str) -> Any:
        """A field of a component that is on no entity. After a despawn, `_slot` holds the id."""
        if self._values is None:
            raise EngineError(f"this {type(self).__name__} belonged to entity {self._slot}, which is gone")
        return self._values[name] if name in self._values else self.__defaults__[name]

    def _home(self: Any) -> tuple[ColumnTable | None, int]:
        """Its table and slot, if it is on an entity."""
        return self._table, (self._slot if self._table else 0)

    def _public_values(self) -> dict[str, Any]:
        values = {name: getattr(self, name) for name in self.__order__}
        return {k: tuple(v.tolist()) if isinstance(v, np.ndarray) else v for k, v in values.items()}

    def __copy__(self) -> Self:
        """A component with the same values, on no entity."""
        return _holding(type(self), self._public_values())  # type: ignore[no-any-return]

    def __reduce__(self) -> tuple[Any, ...]:
        return _holding, (type(self), self._public_values())

    def __deepcopy__(self, memo: dict[Any, Any]) -> Any:
        """A snapshot passes a function in `memo`, to keep a reference to a live handle as one."""
        if "handle" in memo and self._values is None:  # type: ignore[attr-defined]
            return memo["handle"](self) if self._home()[0] else self
        return self.__copy__()

    def __repr__(self) -> str:
        try:
            values = ", ".join(f"{name}={value!r}" for name, value in self._public_values().items())
        except EngineError:
            values = "despawned"
        return f"{type(self).__name__}({values})"


def _holding(cls: type, values: dict[str, Any]) -> Any:
    component: Any = object.__new__(cls)
    component._table, component._values = None, values
    return component


def place_of(handle: Any) -> tuple[ColumnTable | None, int] | None:
    """A handle's table and slot, or no table and its despawned entity. None if it holds its own values."""
    return (handle._table, handle._slot) if handle._values is None else None


def sibling_of(handle: Any, cls: type) -> Any:
    """The component of another type on a handle's entity, or None."""
    table, slot = handle._home()
    other, row = (table.owner.tables.get(cls), table.row_of.item(slot)) if table else (None, 0)
    return other.component(table.owner.rows.id_at[row], row) if other and other.slot_at[row] else None


def despawned_handle(cls: type, entity: int) -> Any:
    """A handle that raises when it is used, as that of a despawned entity does."""
    handle: Any = object.__new__(cls)
    handle._table, handle._slot, handle._values = None, entity, None
    return handle
