"""Moving numeric fields to new values over time."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np

from engine import EngineError, Transform, World
from engine.kernels import Array
from engine.plugin import (
    EASINGS,
    classes_in_use,
    find_resource,
    not_compiled,
    require,
    require_choice,
    storable,
    stored_name,
    timing,
)

from .angles import forget_despawned
from .fields import RESOURCE, TweenedField, checked_goal
from .records import CALL, DELAYED, ENTITY, FIRST_TICK, IMMEDIATE, as_records, as_rows, tween_dtype
from .tracks import TweenTrack

_FieldKey: TypeAlias = tuple[str, str]
"""The stored name of a class, and the name of one of its fields."""
_RowsByField: TypeAlias = dict[_FieldKey, list[Array]]
_Event: TypeAlias = Any
"""An object of any of the game's classes. Saves go by this annotation."""


@dataclass
class Tweens:
    """The resource that holds every tween, so that they save and rewind."""

    rows: _RowsByField = field(default_factory=dict)
    """Each field's tweens, as `records.py` lays them out. A call adds a batch, and a tick joins them up."""
    events: dict[int, _Event] = field(default_factory=dict)
    """The event to send at the end, by the number of the call."""
    count: int = 0
    """How many times `tween` has been called."""

    def __migrate__(self, present_names: Callable[[str, str], _FieldKey | None]) -> None:
        """After a load, follow the classes and fields that were renamed, and drop those that are gone."""
        renamed = {}
        for (class_name, field_name), batches in self.rows.items():
            key = present_names(class_name, field_name)
            if key:
                renamed[key] = batches
        self.rows = renamed

    def change_rate(self, tick: int, ratio: float) -> None:
        """From this tick on, there are `ratio` times as many ticks in a second."""
        for batches in self.rows.values():
            for tweens in map(as_records, batches):
                tweens["first_tick"] = tick + (tweens["first_tick"] - tick) * ratio
                tweens["leg_ticks"] *= ratio


@not_compiled("change the field a little in each tick, or emit an event and tween in a plain system")
def tween(
    world: World,
    entity: int | Iterable[int] | Array | None,
    component: type,
    fields: Mapping[str, object] | None = None,
    /,
    *,
    seconds: float,
    ease: str = "linear",
    delay: float = 0.0,
    repeat: float = 0,
    back: bool = False,
    then: object = None,
    **to: object,
) -> None:
    """Move numeric fields of one entity's component, or of many's, to these values. None means the resource.

    It starts from the values that they have once `delay` is over, and takes over from any tween of the same
    field. With no `seconds` and no `delay`, it also cancels those that are still waiting. It runs `repeat`
    more times, which may be `math.inf`; with `back`, each run goes there and back.
    `then` is an event to send at the end. Give a field whose name is one of these keywords in `fields`.
    """
    values = {**(fields or {}), **to}
    require(values, "name a field and its value, as in tween(world, door, Transform, scale=2, seconds=1)")
    require_choice("ease", ease, EASINGS)
    require(0 <= seconds < math.inf and 0 <= delay < math.inf, "seconds and delay are 0 or more")
    require(repeat >= 0 and (repeat == math.inf or repeat % 1 == 0), f"repeat can't be {repeat!r}")
    require(not isinstance(then, type), "give `then` an event, not its class")
    owners: list[object]
    if entity is None:
        entities = [RESOURCE]
        owners = [world.resource(component)]
    else:
        entities = _entity_list(entity)
        owners = [world.get(each, component) for each in entities]
    if not owners:
        return
    goals = {name: checked_goal(owners[0], name, value) for name, value in values.items()}

    tweens = world.resource(Tweens)
    tweens.count += 1
    if then is not None:
        tweens.events[tweens.count] = storable(world, then)
    rate = timing(world).rate
    legs_per_run = 2 if back else 1
    class_name = stored_name(type(owners[0]))
    for name, goal in goals.items():
        batch = np.empty(len(entities), tween_dtype(len(goal)))
        batch["entity"] = entities
        batch["first_tick"] = world.tick + round(delay * rate)
        batch["leg_ticks"] = seconds * rate
        batch["easing"] = EASINGS.index(ease)
        batch["legs"] = (1 + repeat) * legs_per_run
        batch["goes_back"] = back
        batch["call"] = tweens.count
        batch["stage"] = DELAYED if delay else IMMEDIATE
        batch["goal"] = goal
        batch["start"] = goal  # The true one is read when the tween starts.
        tweens.rows.setdefault((class_name, name), []).append(as_rows(batch))


def _entity_list(one_or_many: object) -> list[int]:
    ids = np.atleast_1d(np.asarray(one_or_many))
    if ids.ndim != 1 or (len(ids) and ids.dtype.kind not in "iu"):
        hint = "; for a mask, pass columns.entities[mask]" if ids.dtype == bool else ""
        raise EngineError(f"expected a list of entities, not {ids!r:.80}{hint}")
    entities: list[int] = ids.tolist()
    return entities


def moved_by_tweens(world: World) -> list[int]:
    """The entities whose Transform has a tween, running or delayed."""
    tweens = find_resource(world, Tweens)
    entities = []
    for (class_name, _), batches in tweens.rows.items() if tweens else ():
        if class_name == stored_name(Transform):
            for rows in batches:
                entities += rows[:, ENTITY].astype(int).tolist()
    return entities


def end_resource_tweens(world: World, resource: type) -> None:
    """End the tweens of a resource that has been replaced."""
    tweens = find_resource(world, Tweens)
    if tweens is None:
        return
    for (class_name, _), batches in tweens.rows.items():
        if class_name == stored_name(resource):
            batches[:] = [rows[as_records(rows)["entity"] != RESOURCE] for rows in batches]


def advance_tweens(world: World, dt: float) -> None:
    """Give each field that is being tweened the value that it has when this tick ends."""
    tweens = find_resource(world, Tweens)
    if not tweens or not tweens.rows:
        return
    tracks = _advanced_tracks(world, tweens.rows, world.tick)
    tweens.rows = {key: [track.rows] for key, track in tracks.items() if track.rows.size}
    if tweens.events:
        _send_events(world, tweens, tracks.values())


@not_compiled("emit an event, and skip the tweens in a plain system")
def skip_tweens(world: World, entity: int | None, component: type, seconds: float) -> None:
    """Move the tweens of one entity's component on by so many seconds, at once. None means the resource.

    The seconds are rounded to ticks. Those that end in that time reach their goals and send their events.
    """
    require(0 <= seconds < math.inf, f"seconds is 0 or more, not {seconds!r}")
    tweens = find_resource(world, Tweens)
    ticks = round(seconds * timing(world).rate)
    if not (tweens and ticks):
        return
    chosen = {}
    for key, batches in tweens.rows.items():
        if key[0] == stored_name(component):
            rows = np.concatenate(batches)
            is_chosen = rows[:, ENTITY] == (entity or RESOURCE)
            rows[is_chosen, FIRST_TICK] -= ticks
            chosen[key] = [rows[is_chosen]]
            batches[:] = [rows[~is_chosen]]
    tracks = _advanced_tracks(world, chosen, world.tick - 1)
    for key, track in tracks.items():
        tweens.rows[key].append(track.rows)
    if tweens.events:
        _send_events(world, tweens, tracks.values())


def _advanced_tracks(world: World, rows: _RowsByField, tick: int) -> dict[_FieldKey, TweenTrack]:
    """Write the values that these tweens give at the end of a tick."""
    tracks = _load_tracks(world, rows, tick)
    _let_new_tweens_take_over(world, tracks)
    for track in tracks.values():
        track.advance()
    return tracks


def _load_tracks(world: World, rows: _RowsByField, tick: int) -> dict[_FieldKey, TweenTrack]:
    """A track for each field whose class is still in use."""
    classes = classes_in_use(world)
    tracks = {}
    for (class_name, field_name), batches in sorted(rows.items()):
        if class_name in classes:
            tweened_field = TweenedField(world, classes[class_name], field_name)
            tracks[class_name, field_name] = TweenTrack(tweened_field, np.concatenate(batches), tick)
    return tracks


def _let_new_tweens_take_over(world: World, tracks: dict[_FieldKey, TweenTrack]) -> None:
    for (class_name, _), track in tracks.items():
        if not track.has_starting:
            continue
        starting = track.starting()
        if not len(starting):  # A rival has taken over from them.
            continue
        if track.field.is_angle:
            forget_despawned(world)
        for rival in track.field.rivals:
            if (class_name, rival) in tracks:
                tracks[class_name, rival].give_way_to(starting)


def _send_events(world: World, tweens: Tweens, tracks: Iterable[TweenTrack]) -> None:
    """Once a call has no tweens left, send its event if one finished in this tick, or else drop it."""
    running_calls: set[float] = set()
    finished_calls: set[float] = set()
    for batches in tweens.rows.values():
        for rows in batches:
            running_calls.update(rows[:, CALL].tolist())
    for track in tracks:
        finished_calls.update(track.finished_calls)
    for call in sorted(tweens.events.keys() - running_calls):
        event = tweens.events.pop(call)
        if call in finished_calls:
            world.emit(event)
