"""What a tick does to all the tweens of one field. `records.py` explains a tween's record."""

import numpy as np

from engine.kernels import Array

from .fields import TweenedField
from .progress import count_stages, find_done, find_values
from .records import CALL, DELAYED, ENTITY, GOAL, IMMEDIATE, RUNNING, as_records, as_rows


class TweenTrack:
    """The tweens of one field, during one tick. It is quickest when none starts or ends."""

    def __init__(self, field: TweenedField, rows: Array, tick: int) -> None:
        self.field = field
        exists = field.exists_on(_entities(rows))
        self.rows = rows if exists.all() else rows[exists]
        """The tweens that haven't ended, as they are stored."""
        self.finished_calls: set[float] = set()
        """The `call` of each tween that has reached its goal in this tick."""
        self._tick = tick
        _, starting_count, _ = count_stages(self.rows, tick)
        self.has_starting = starting_count > 0

    @property
    def tweens(self) -> Array:
        """A view of `rows` as records."""
        return as_records(self.rows)

    @tweens.setter
    def tweens(self, records: Array) -> None:
        self.rows = as_rows(records)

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
        due_count, starting_count, done_count = count_stages(self.rows, self._tick)
        if due_count == len(self.rows) > 0 and not (starting_count or done_count):
            self._write(self.rows)
        elif due_count:
            is_due = self.tweens["first_tick"] <= self._tick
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
        rows = as_rows(tweens)
        is_new = tweens["stage"] != RUNNING
        if is_new.any():
            are_in_sequence = tweens["stage"][is_new] == DELAYED
            starts = self.field.start_values(_entities(rows)[is_new], tweens["goal"][is_new], are_in_sequence)
            tweens["start"][is_new] = starts
            tweens["stage"][is_new] = RUNNING
        self._write(rows)
        self.finished_calls.update(rows[self._are_done(tweens), CALL].tolist())

    def _write(self, rows: Array) -> None:
        """As `_apply`, for tweens that are all running."""
        count, row_width = rows.shape
        values = np.empty((count, (row_width - GOAL) // 2))
        find_values(rows, self._tick, self.field.is_rotation, values)
        self.field.write(_entities(rows), values)

    def _are_done(self, tweens: Array) -> Array:
        are_done = np.empty(len(tweens), bool)
        find_done(as_rows(tweens), self._tick, are_done)
        return are_done


def _entities(rows: Array) -> Array:
    return rows[:, ENTITY].astype(np.int64)


def _sorted_by_entity_and_start(tweens: Array) -> Array:
    """Those of one entity that start together are in the order in which they were asked for."""
    return tweens.take(np.lexsort((tweens["call"], tweens["first_tick"], tweens["entity"])))


def _latest_on_same_entity(candidates: Array, tweens: Array) -> tuple[Array, Array]:
    """For each tween, the last to start of its entity's candidates, and whether it has any."""
    candidates = _sorted_by_entity_and_start(candidates)
    latest = candidates.take(np.searchsorted(candidates["entity"], tweens["entity"], side="right") - 1)
    return latest, latest["entity"] == tweens["entity"]
