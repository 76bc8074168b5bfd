"""Values in a form that can be kept and compared, to tell what an edit to a plugin has changed."""

import dataclasses
import enum
import zlib
from collections import deque
from collections.abc import Hashable, Iterator, Mapping
from contextlib import suppress
from pathlib import PurePath
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import TypeAlias

import numpy as np

from engine.app.app import App
from engine.ecs.base_world import BaseWorld
from engine.ecs.component import ColumnComponent
from engine.ecs.reflect.fields import attributes, fields_of, is_built_in
from engine.errors import EngineError
from engine.graphics.components.hud import HudPlacement
from engine.maths.vec import Array

RealIds: TypeAlias = Mapping[int, int]
"""For entities of the scratch world, those that stand for them in the running one."""
FieldPrints: TypeAlias = dict[str, Hashable]
"""A fingerprint of each field of one object."""

SCRATCH_IDS_FROM = 1_873_000_000
"""A scratch world's ids follow this one, so that an id can be told from a game's other numbers."""
_DEEPEST = 12
"""What lies deeper is not compared."""


def field_values(owner: object) -> dict[str, object]:
    """All that an object of the game's holds, or the public fields of one of the engine's."""
    cls = type(owner)
    if not (is_built_in(cls) or isinstance(owner, ColumnComponent | tuple)):
        return dict(attributes(owner))
    with suppress(EngineError):  # Its annotations can't be read.
        return {name: getattr(owner, name) for name in fields_of(cls) if hasattr(owner, name)}
    return {}


def field_prints(owner: object, ids: RealIds) -> FieldPrints:
    """The fingerprint of each of an object's `field_values`."""
    return {name: fingerprint(value, ids) for name, value in field_values(owner).items()}


def is_frozen(owner: object) -> bool:
    """Whether its fields can't be assigned."""
    return isinstance(owner, tuple) or (
        dataclasses.is_dataclass(owner) and vars(type(owner)).get("__setattr__") is not None
    )


def with_real_ids(array: Array, ids: RealIds) -> Array:
    """An array with each scratch id replaced. It is the same array if it has none."""
    if array.dtype.kind not in "iu" or not array.size or int(array.max()) <= SCRATCH_IDS_FROM:
        return array
    numbers = [ids.get(number, number) for number in array.ravel().tolist()]
    return np.array(numbers, array.dtype).reshape(array.shape)


def fingerprint(value: object, ids: RealIds, enclosing: tuple[int, ...] = ()) -> Hashable:
    """It is the same for equal values, though their classes were defined again or their ids are scratch ones.

    `enclosing` has the addresses of the objects that hold this one, which ends a cycle.
    """

    def of(part: object) -> Hashable:
        return fingerprint(part, ids, (*enclosing, id(value)))

    if isinstance(value, enum.Enum):
        return value.name
    if isinstance(value, int | np.integer):
        return ids.get(int(value), int(value))
    if isinstance(value, float | np.floating):
        return "nan" if np.isnan(value) else float(value)
    if value is None or isinstance(value, str | bytes | range | PurePath | np.generic):
        return value
    if isinstance(value, type | ModuleType):
        return value.__name__
    is_reference = isinstance(value, App | BaseWorld | ColumnComponent | HudPlacement)
    if is_reference or id(value) in enclosing or len(enclosing) > _DEEPEST:
        return type(value).__name__
    if isinstance(value, np.ndarray):
        if value.dtype.hasobject:
            return of(value.tolist())
        return value.shape, zlib.crc32(with_real_ids(value, ids).tobytes())
    if isinstance(value, list | tuple | deque):
        return tuple(map(of, value))
    if isinstance(value, set | frozenset):
        return frozenset(map(of, value))
    if isinstance(value, dict):
        return frozenset((of(key), of(item)) for key, item in value.items())
    if isinstance(value, MethodType):
        return of(value.__func__)
    if isinstance(value, CodeType):
        return value.co_code, value.co_names, of(value.co_consts)
    if isinstance(value, FunctionType):
        if is_built_in(value):
            return value.__qualname__
        return of(value.__code__), of(value.__defaults__), tuple(map(of, _used_by(value)))
    return type(value).__name__, of(field_values(value))


def _used_by(function: FunctionType) -> Iterator[object]:
    """The constants that a function names, and the functions of its own module."""
    values = [function.__globals__.get(name) for name in function.__code__.co_names]
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # The cell is empty.
            values.append(cell.cell_contents)
    for value in values:
        is_neighbour = isinstance(value, FunctionType) and value.__module__ == function.__module__
        if is_neighbour or isinstance(value, int | float | str | tuple):
            yield value
