"""What a tick does to all the tweens of one field. `records.py` explains a tween's record."""

import numpy as np

from engine import maths
from engine.kernels import Array

from .easing import EASING_NAMES, EASINGS
from .fields import TweenedField
from .records import DELAYED, IMMEDIATE, RUNNING

_TOLERANCE = 1e-9
"""A leg that is this near its end is over, so that rounding never costs an extra tick."""


class TweenTrack:
    """The tweens of one field, during one tick."""

    def __init__(self, field: TweenedField, tweens: Array, tick: int) -> None:
        self.field = field
        self.tweens = tweens.compress(field.exists_on(_entities(tweens)))
        """The records of those that haven't ended."""
        self.finished_calls: set[float] = set()
        """The `call` of each tween that has reached its goal in this tick."""
        self._tick = tick

    def starting(self) -> Array:
        """The tweens that start in this tick."""
        is_due = self.tweens["first_tick"] <= self._tick
        return self.tweens.compress(is_due & (self.tweens["stage"] != RUNNING))

    def give_way_to(self, starting: Array) -> None:
        """End each tween from which one of `starting` takes over. Those may be of a rival field."""
        if not len(self.tweens):
            return
        self._cancel_for_stops(starting)
        tweens = self.tweens
        successors, has_successor = _latest_on_same_entity(starting, tweens)
        began_earlier = tweens["first_tick"] < successors["first_tick"]
        began_together = tweens["first_tick"] == successors["first_tick"]
        was_asked_earlier = tweens["call"] < successors["call"]
        is_replaced = has_successor & (began_earlier | (began_together & was_asked_earlier))
        self.tweens = tweens.compress(~is_replaced)

        # Delays are rounded to ticks, so a step of a sequence may start in the last tick of the one before.
        # That one still finishes, and so does a tween that takes no time.
        may_finish = (successors["stage"] == DELAYED) | (tweens["leg_ticks"] == 0)
        self._finish_in_order(tweens.compress(is_replaced & may_finish & self._are_done(tweens)))

    def advance(self) -> None:
        """Give the field the values that it has when this tick ends, and drop the tweens that are over."""
        is_due = self.tweens["first_tick"] <= self._tick
        if not is_due.any():
            return
        due_tweens = self.tweens.compress(is_due)
        self._apply(due_tweens)
        self.tweens.put(np.flatnonzero(is_due), due_tweens)
        self.tweens = self.tweens.compress(~(is_due & self._are_done(self.tweens)))

    def _cancel_for_stops(self, starting: Array) -> None:
        """A tween with no delay and no length cancels all that were asked for earlier, even waiting ones."""
        is_stop = (starting["stage"] == IMMEDIATE) & (starting["leg_ticks"] == 0)
        if is_stop.any():
            stops, has_stop = _latest_on_same_entity(starting.compress(is_stop), self.tweens)
            is_cancelled = has_stop & (self.tweens["call"] < stops["call"])
            self.tweens = self.tweens.compress(~is_cancelled)

    def _finish_in_order(self, tweens: Array) -> None:
        """Apply one tween of each entity at a time, since each starts from where the one before ended."""
        tweens = _sorted_by_entity_and_start(tweens)
        while len(tweens):
            _, first_of_each_entity = np.unique(tweens["entity"], return_index=True)
            self._apply(tweens.take(first_of_each_entity))
            tweens = np.delete(tweens, first_of_each_entity)

    def _apply(self, tweens: Array) -> None:
        """Write the values of these tweens to the field. New ones first note where they start from."""
        entities = _entities(tweens)
        starts = tweens["start"]
        goals = tweens["goal"]
        is_new = tweens["stage"] != RUNNING
        if is_new.any():
            are_in_sequence = tweens["stage"][is_new] == DELAYED
            starts[is_new] = self.field.start_values(entities[is_new], goals[is_new], are_in_sequence)
            tweens["stage"][is_new] = RUNNING

        is_done = self._are_done(tweens)
        progress = _eased_progress(tweens, np.where(is_done, tweens["legs"], self._legs_gone(tweens)))
        if self.field.is_rotation:
            values = maths.slerp(starts, goals, progress)
        else:
            values = starts + (goals - starts) * progress[:, None]
        self.field.write(entities, np.where(progress[:, None] == 1, goals, values))  # The goal is exact.
        self.finished_calls.update(tweens["call"][is_done].tolist())

    def _legs_gone(self, tweens: Array) -> Array:
        """How many legs each has run by the end of this tick."""
        legs: Array = (self._tick + 1 - tweens["first_tick"]) / tweens["leg_ticks"].clip(_TOLERANCE)
        return legs

    def _are_done(self, tweens: Array) -> Array:
        are_done: Array = self._legs_gone(tweens) > tweens["legs"] - _TOLERANCE
        return are_done


def _entities(tweens: Array) -> Array:
    return tweens["entity"].astype(np.int64)


def _sorted_by_entity_and_start(tweens: Array) -> Array:
    """Those of one entity that start together are in the order in which they were asked for."""
    return tweens.take(np.lexsort((tweens["call"], tweens["first_tick"], tweens["entity"])))


def _latest_on_same_entity(candidates: Array, tweens: Array) -> tuple[Array, Array]:
    """For each tween, the last to start of its entity's candidates, and whether it has any."""
    candidates = _sorted_by_entity_and_start(candidates)
    latest = candidates.take(np.searchsorted(candidates["entity"], tweens["entity"], side="right") - 1)
    return latest, latest["entity"] == tweens["entity"]


def _eased_progress(tweens: Array, legs_gone: Array) -> Array:
    """How far each tween is from its start, at 0, toward its goal, at 1. An easing may overshoot."""
    leg_index = np.ceil(legs_gone - _TOLERANCE) - 1
    along_leg = legs_gone - leg_index
    is_returning = (tweens["goes_back"] != 0) & (leg_index % 2 == 1)
    progress: Array = np.where(is_returning, 1 - along_leg, along_leg).clip(0, 1)
    for easing in np.unique(tweens["easing"]).astype(int).tolist():
        is_eased = (tweens["easing"] == easing) & (progress > 0) & (progress < 1)
        progress[is_eased] = EASINGS[EASING_NAMES[easing]](progress[is_eased])
    return progress
