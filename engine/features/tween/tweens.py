"""Moving numeric fields to new values over time."""

import copy
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from engine.ecs.base_world import Ids, internals
from engine.ecs.reflect import kinds
from engine.ecs.reflect.fields import fields_of
from engine.ecs.registry import stored_name
from engine.ecs.views import without_live_views
from engine.ecs.world import World
from engine.errors import EngineError, require, require_choice, suggest
from engine.features.tween.angles import forget_despawned
from engine.features.tween.easing import EASINGS
from engine.features.tween.fields import TweenedField, kind_of, numbers_of
from engine.features.tween.tracks import (
    BEGINS,
    DELAYED,
    EASING_NAMES,
    ENTITY,
    IMMEDIATE,
    NUMBER,
    TICKS,
    Track,
)
from engine.maths.vec import Array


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
    field. With no `seconds` and no `delay`, it also cancels those that are still waiting. It runs `repeat`
    more times, which may be `math.inf`; with `back`, each run goes there and back.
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
    timing = world.tick + round(delay * inside.rate), seconds * inside.rate, EASING_NAMES.index(ease)
    legs = (1 + repeat) * (1 + back)
    stage = DELAYED if delay else IMMEDIATE
    for name, goal in values.items():
        rows = np.tile([0, *timing, legs, back, own.count, stage, *goal, *goal], (len(ids), 1))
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
        kind = kind_of(cls, name)
        goal, now = (numbers_of(kind, each) for each in (value, getattr(owner, name)))
        require(kind not in (kinds.ENTITY, kinds.BOOLEAN) and goal.shape == now.shape, "")
        require(np.isfinite(goal).all(), "")
        setattr(copy.copy(owner), name, getattr(owner, name))
    except (EngineError, TypeError, ValueError, AttributeError):
        raise EngineError(
            f"can't tween {cls.__name__}.{name} from {getattr(owner, name)!r} to {value!r}; "
            "it must be a number, a vector, a colour or a rotation that can be set"
        ) from None
    return goal


def advance_tweens(world: World, dt: float) -> None:
    """Give each field that is being tweened the value that it has when this tick ends."""
    inside = internals(world)
    own = inside.resources.get(Tweens)
    if not own or not own.rows:
        return
    classes = {stored_name(cls): cls for cls in (*inside.store.tables, *inside.resources)}
    ended: set[float] = set()
    tracks = {}
    for (stored, name), batches in sorted(own.rows.items()):
        if stored in classes:
            target = TweenedField(world, classes[stored], name)
            tracks[stored, name] = Track(target, np.concatenate(batches), world.tick, ended)
    _take_over(world, tracks)
    for track in tracks.values():
        track.advance()
    own.rows = {key: [track.rows] for key, track in tracks.items() if len(track.rows)}
    if own.events:
        running = {number for (rows,) in own.rows.values() for number in rows[:, NUMBER].tolist()}
        for number in sorted(own.events.keys() - running):
            event = own.events.pop(number)
            if number in ended:
                world.emit(event)


def _take_over(world: World, tracks: dict[tuple[str, str], Track]) -> None:
    for (stored, _), track in tracks.items():
        starting = track.starting()
        if not len(starting):
            continue
        if track.target.is_angle:
            forget_despawned(world)
        for name in track.target.rivals:
            if (stored, name) in tracks:
                tracks[stored, name].give_way(starting)
