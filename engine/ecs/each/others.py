"""The other entities, as an uncompiled function of one entity sees them."""

import inspect
import math
from collections.abc import Iterator
from types import MethodType
from typing import Any, Generic, NoReturn, TypeVar

import numpy as np

from engine.ecs.each.others_snapshot import OthersSnapshot
from engine.errors import EngineError
from engine.maths import neighbours, vec
from engine.maths.vec import Array, Vector

C = TypeVar("C")
NO_HIERARCHY = "another entity's Transform has only its local pose here; use others.position(entity)"


class Others(Generic[C]):
    """A parameter of an `each` system: every *other* entity with a C, as it was when the system began.

    `entity in others` and `others[entity]` reach one by id. `len(others)` counts them, and a `for` loop
    gives what `within` does, for all of them in id order. None of it can be changed.
    """

    def __init__(self, frozen: "Frozen", own: int) -> None:
        self._frozen, self._census, self._own = frozen, frozen.census, own

    def within(self, point: Vector, radius: float) -> Iterator[tuple[int, Array, C]]:
        """`(entity, world position, component)` for each that is at most `radius` from `point`."""
        return self._each(neighbours.places_within(self._census.tree, vec.of(point, "point"), radius))

    def nearest(self, point: Vector, radius: float = math.inf) -> int:
        """The nearest that is at most `radius` from `point`, or 0. A tie goes to the lowest id."""
        census = self._census
        found = neighbours.index_nearest(census.tree, vec.of(point, "point"), radius, self._index(self._own))
        return 0 if found < 0 else int(census.entities[found])

    def position(self, entity: int) -> Array:
        """One's position in world space."""
        position: Array = self._frozen.positions[self._place(entity)]
        if math.isnan(position[0]):
            raise placeless(entity)
        return position

    def __contains__(self, entity: int | None) -> bool:
        return entity != self._own and self._index(entity) >= 0

    def __getitem__(self, entity: int) -> C:
        return self._frozen.component(self._place(entity))  # type: ignore[no-any-return]

    def __iter__(self) -> Iterator[tuple[int, Array, C]]:
        return self._each(self._census.place_of.tolist())

    def __len__(self) -> int:
        return len(self._census.entities) - (self._index(self._own) >= 0)

    def _each(self, places: list[int]) -> Iterator[tuple[int, Array, C]]:
        for place in places:
            if (entity := self._census.ids.item(place)) != self._own:
                yield entity, self._frozen.positions[place], self._frozen.component(place)

    def _index(self, entity: int | None) -> int:
        ids = self._census.entities
        index = int(ids.searchsorted(entity or 0))
        return index if index < len(ids) and ids[index] == entity else -1

    def _place(self, entity: int) -> int:
        if entity not in self:
            raise absent(self._census.table.cls, entity, self._own)
        return int(self._census.place_of[self._index(entity)])


def absent(cls: type, entity: int | None, own: int) -> EngineError:
    if entity == own:
        return EngineError(f"entity {entity} is the one that is running, and Others has only the others")
    what = f"entity {entity} has no {cls.__name__}, or is gone" if entity else f"{entity} is no entity"
    return EngineError(f"{what}; check first with `if entity in others`")


def placeless(entity: int) -> EngineError:
    return EngineError(f"entity {entity} has no position; give it a Transform")


class Frozen:
    """A whole census. Python code can't say beforehand what it will read, so this copies everything."""

    def __init__(self, census: OthersSnapshot, copies: list[Any] | None) -> None:
        self.census, self._copies, table = census, copies, census.table
        self._order = census.tree.order
        self.positions = vec.read_only(census.positions)
        self._columns = {name: vec.read_only(census.column(name)) for name in getattr(table, "columns", ())}

    def component(self, place: int) -> Any:
        table = self.census.table
        if self._copies is not None:
            return ReadOnly(self._copies[self._order[place]])
        return _Other(table.cls, lambda name: self._field(name, place))

    def _field(self, name: str, place: int) -> Any:
        table, value = self.census.table, self._columns[name][place]
        if name in table.pools:
            return table.pools[name].values[value]
        if table.columns[name].is_entity:
            return int(value) or None
        return value if value.ndim else value.item()


class _Fixed:
    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise EngineError(
            f"can't set {name!r}: resources and other entities are read-only here; "
            "emit an event with Commands, and make the change in a plain system"
        )


class ReadOnly(_Fixed):
    """An object whose attributes can't be set, and whose arrays can't be written."""

    def __init__(self, target: object) -> None:
        vars(self)["target of the proxy"] = target

    def __getattr__(self, name: str) -> Any:
        value = getattr(vars(self)["target of the proxy"], name)
        if isinstance(value, np.ndarray):
            value = value.view()
            value.flags.writeable = False
        return value

    def __repr__(self) -> str:
        return repr(vars(self)["target of the proxy"])


class _Other(_Fixed):
    """A column component's copied fields, with its class's methods and properties."""

    def __init__(self, cls: type, read: Any) -> None:
        vars(self)["class and reader"] = cls, read

    def __getattr__(self, name: str) -> Any:
        cls, read = vars(self)["class and reader"]
        if name in cls.__columns__:
            return read(name)
        if name == "_home":
            raise EngineError(NO_HIERARCHY)
        member = inspect.getattr_static(cls, name, None)
        if isinstance(member, property):
            return member.__get__(self)
        return MethodType(member, self) if inspect.isfunction(member) else getattr(cls, name)

    def __repr__(self) -> str:
        cls, read = vars(self)["class and reader"]
        return f"{cls.__name__}({', '.join(f'{name}={read(name)!r}' for name in cls.__order__)})"
