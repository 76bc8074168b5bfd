"""Moving numeric fields to new values over time."""

import copy
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from engine.core.registry import stored_name
from engine.core.storage.column_table import ColumnTable
from engine.core.views import without_live_views
from engine.core.world import Ids, internals, rows_of
from engine.errors import EngineError, require, require_choice, suggest
from engine.flow.easing import EASINGS
from engine.maths.rotations import slerp
from engine.maths.vec import Array
from engine.reflect import kinds
from engine.reflect.fields import fields_of
from engine.transform.world import World

ENTITY, BEGINS, TICKS, EASE, LEGS, BACK, EVENT, BEGUN, VALUES = range(9)
"""The columns of a tween's row. From VALUES on, it has the value to go to, and then the one to start from."""
_EASINGS = [*EASINGS]


@dataclass
class Tweens:
    rows: dict[tuple[str, str], list[Array]] = field(default_factory=dict)
    """By the stored name of the class, and the field. Each tick joins a list into one array."""
    events: dict[int, Any] = field(default_factory=dict)
    count: int = 0

    def __migrate__(self, today: Callable[[str, str], tuple[str, str] | None]) -> None:
        self.rows = {key: rows for was, rows in self.rows.items() if (key := today(*was))}

    def change_rate(self, tick: int, ratio: float) -> None:
        """From this tick on, there are `ratio` times as many ticks in a second."""
        for batches in self.rows.values():
            for rows in batches:
                rows[:, BEGINS] = tick + (rows[:, BEGINS] - tick) * ratio
                rows[:, TICKS] *= ratio


def tween(
    world: World,
    entity: int | Ids | None,
    component: type,
    fields: Mapping[str, Any] | None = None,
    /,
    *,
    seconds: float,
    ease: str = "linear",
    delay: float = 0.0,
    repeat: float = 0,
    back: bool = False,
    then: object = None,
    **to: Any,
) -> None:
    """Move numeric fields of one entity's component, or of many's, to these values. None means the resource.

    It starts from the values that they have once `delay` is over, and takes over from any tween of the same
    field. It runs `repeat` more times, which may be `math.inf`; with `back`, each run goes there and back.
    `then` is an event to send at the end. Give a field whose name is one of these keywords in `fields`.
    """
    inside, goals = internals(world), {**(fields or {}), **to}
    require(goals, "name a field and its value, as in tween(world, door, Transform, scale=2, seconds=1)")
    require_choice("ease", ease, EASINGS)
    require(0 <= seconds < math.inf and 0 <= delay < math.inf, "seconds and delay are 0 or more")
    require(repeat >= 0 and (repeat == math.inf or repeat % 1 == 0), f"repeat can't be {repeat!r}")
    require(not isinstance(then, type), "give `then` an event, not its class")
    ids = [0] if entity is None else inside.entities.ids(np.atleast_1d(entity)).tolist()  # type: ignore[arg-type]
    owners: list[Any] = (
        [world.resource(component)] if entity is None else [world.get(each, component) for each in ids]
    )
    if not owners:
        return
    values = {name: _goal(owners[0], name, value) for name, value in goals.items()}
    own = world.resource(Tweens)
    own.count += 1
    if then is not None:
        inside.registry.add(type(then), component=False)
        own.events[own.count] = without_live_views(then, inside.store)
    timing = world.tick + round(delay * inside.rate), seconds * inside.rate, _EASINGS.index(ease)
    for name, goal in values.items():
        rows = np.tile(
            [0, *timing, (1 + repeat) * (1 + back), back, own.count, 0, *goal, *goal], (len(ids), 1)
        )
        rows[:, ENTITY] = ids
        own.rows.setdefault((stored_name(type(owners[0])), name), []).append(rows.astype(float))


def end_tweens(world: World, resource: type) -> None:
    own = internals(world).resources.get(Tweens)
    for (stored, _), batches in own.rows.items() if own else ():
        if stored == stored_name(resource):
            batches[:] = [rows[rows[:, ENTITY] != 0] for rows in batches]


def _goal(owner: Any, name: str, value: Any) -> Array:
    cls = type(owner)
    if name[0] == "_" or not hasattr(owner, name):
        raise EngineError(f"{cls.__name__} has no field {name!r}{suggest(name, fields_of(cls))}")
    try:
        kind = _kind(cls, name)
        goal, now = (_numbers(kind, each) for each in (value, getattr(owner, name)))
        require(kind not in (kinds.ENTITY, kinds.BOOLEAN) and goal.shape == now.shape, "")
        require(np.isfinite(goal).all(), "")
        setattr(copy.copy(owner), name, getattr(owner, name))
    except (EngineError, TypeError, ValueError, AttributeError):
        raise EngineError(
            f"can't tween {cls.__name__}.{name} from {getattr(owner, name)!r} to {value!r}; "
            "it must be a number, a vector, a colour or a rotation that can be set"
        ) from None
    return goal


def _kind(cls: type, name: str) -> kinds.Kind | None:
    own = fields_of(cls).get(name)
    return next((option.kind for option in own.shape.options if option.kind), None) if own else None


def _numbers(kind: kinds.Kind | None, value: Any) -> Array:
    return np.ravel(kind.check(value) if kind else value) * 1.0


def advance_tweens(world: World, dt: float) -> None:
    """Give each field that is being tweened the value that it has when this tick ends."""
    inside = internals(world)
    own = inside.resources.get(Tweens)
    if not own or not own.rows:
        return
    classes = {stored_name(cls): cls for cls in (*inside.store.tables, *inside.resources)}
    ended: set[float] = set()
    for (stored, name), batches in sorted(own.rows.items()):
        rows = np.concatenate(batches)
        rows = (
            _advance(_Field(world, classes[stored], name), rows, world.tick, ended)
            if stored in classes
            else rows[:0]
        )
        own.rows[stored, name] = [rows]
        if not len(rows):
            del own.rows[stored, name]
    if own.events:
        running = {*np.concatenate([[], *(rows[:, EVENT] for (rows,) in own.rows.values())]).tolist()}
        for number in sorted(own.events.keys() - running):
            event = own.events.pop(number)
            if number in ended:
                world.emit(event)


def _advance(target: "_Field", rows: Array, tick: int, ended: set[float]) -> Array:
    rows = rows[target.has(rows[:, ENTITY].astype(np.int64))]
    middle, due = (VALUES + rows.shape[1]) // 2, rows[:, BEGINS] <= tick
    if (starting := due & (rows[:, BEGUN] == 0)).any():
        rows[starting, middle:], rows[starting, BEGUN] = target.read(rows[starting, ENTITY]), 1
        order = np.flatnonzero(due)[np.lexsort((rows[due, EVENT], rows[due, BEGINS], rows[due, ENTITY]))]
        replaced = order[:-1][np.diff(rows[order, ENTITY]) == 0]
        rows, due = np.delete(rows, replaced, 0), np.delete(due, replaced)
    own = rows[due]
    legs = (tick + 1 - own[:, BEGINS]) / own[:, TICKS].clip(1e-9)
    done = legs > own[:, LEGS] - 1e-9
    legs = np.where(done, own[:, LEGS], legs)
    leg = np.ceil(legs - 1e-9) - 1
    t = np.where((own[:, BACK] != 0) & (leg % 2 == 1), 1 - (legs - leg), legs - leg).clip(0, 1)
    for ease in np.unique(own[:, EASE]).astype(int).tolist():
        among = (own[:, EASE] == ease) & (t > 0) & (t < 1)
        t[among] = EASINGS[_EASINGS[ease]](t[among])
    start, goal, share = own[:, middle:], own[:, VALUES:middle], t[:, None]
    if len(own):
        mixed = slerp(start, goal, t) if target.kind is kinds.QUAT else start + (goal - start) * share
        target.write(own[:, ENTITY], np.where(share == 1, goal, mixed))
    ended.update(own[done, EVENT].tolist())
    return np.delete(rows, np.flatnonzero(due)[done], 0)


class _Field:
    """One field of a class, on entities or, for entity 0, on the resource."""

    def __init__(self, world: World, cls: type, name: str) -> None:
        self._world, self._cls, self._name, self.kind = world, cls, name, _kind(cls, name)
        self._table = table = internals(world).store.tables.get(cls)
        is_numbers = isinstance(table, ColumnTable) and name in table.columns and name not in table.pools
        self._column = table[name] if is_numbers and isinstance(table, ColumnTable) else None

    def has(self, ids: Array) -> Array:
        found = self._slots(ids) != 0 if self._table else np.zeros(len(ids), bool)
        return found | ((ids == 0) & (self._cls in internals(self._world).resources))  # type: ignore[no-any-return]

    def read(self, ids: Array) -> Any:
        if self._column is not None and ids.all():
            return self._column[self._slots(ids)].reshape(len(ids), -1)
        return [_numbers(self.kind, getattr(owner, self._name)) for owner in self._owners(ids)]

    def write(self, ids: Array, values: Array) -> None:
        if self.kind is kinds.COLOR:
            values = values.clip(0, 1)
        elif self.kind is kinds.INTEGER:
            values = values.round().astype(np.int64)
        if self._column is not None and ids.all():
            self._column[self._slots(ids)] = values.reshape(-1, *self._column.shape[1:])
            return
        for owner, value in zip(self._owners(ids), values.tolist(), strict=True):
            was = getattr(owner, self._name)
            own = np.reshape(value, was.shape) if isinstance(was, np.ndarray) else tuple(value)
            setattr(owner, self._name, value[0] if len(value) == 1 and not np.ndim(was) else own)

    def _slots(self, ids: Array) -> Array:
        assert self._table
        return self._table.slot_of[rows_of(self._world, ids.astype(np.int64))]

    def _owners(self, ids: Array) -> list[Any]:
        world, cls = self._world, self._cls
        return [world.get(each, cls) if each else world.resource(cls) for each in ids.astype(int).tolist()]
