"""The tweens of one field, as the rows of an array, and what a tick does to them."""

import numpy as np

from engine.ecs.reflect import kinds
from engine.features.tween.easing import EASINGS
from engine.features.tween.fields import TweenedField
from engine.maths.rotations import slerp
from engine.maths.vec import Array

ENTITY, BEGINS, TICKS, EASE, LEGS, BACK, NUMBER, STAGE, VALUES = range(9)
"""The columns of a tween's row. From VALUES on, it has the value to go to, and then the one to start from.
NUMBER counts the calls of `tween`. Saves hold these rows."""
DELAYED, RUNNING, IMMEDIATE = range(3)
"""The stages. A tween is DELAYED or IMMEDIATE until it has read the value to start from."""
EASING_NAMES = [*EASINGS]
_SLACK = 1e-9


class Track:
    def __init__(self, target: TweenedField, rows: Array, tick: int, ended: set[float]) -> None:
        """The numbers of the tweens that reach their end are added to `ended`."""
        self.target = target
        self.rows = rows[target.has(rows[:, ENTITY].astype(np.int64))]
        self._tick = tick
        self._ended = ended
        self._middle = (VALUES + rows.shape[1]) // 2

    def starting(self) -> Array:
        """The rows of the tweens that start in this tick."""
        found: Array = self.rows[(self.rows[:, BEGINS] <= self._tick) & (self.rows[:, STAGE] != RUNNING)]
        return found

    def give_way(self, starting: Array) -> None:
        """End the tweens from which those take over."""
        if not len(self.rows):
            return
        is_stop = (starting[:, STAGE] == IMMEDIATE) & (starting[:, TICKS] == 0)
        if is_stop.any():
            self.rows = self.rows[self.rows[:, NUMBER] >= _latest(starting[is_stop], self.rows)[:, NUMBER]]
        rows = self.rows
        heirs = _latest(starting, rows)
        is_older = (rows[:, BEGINS] == heirs[:, BEGINS]) & (rows[:, NUMBER] < heirs[:, NUMBER])
        is_older |= rows[:, BEGINS] < heirs[:, BEGINS]
        # Delays are rounded to ticks, so a step of a sequence may start in the last tick of the one before.
        has_time = self._are_done(rows) & ((heirs[:, STAGE] == DELAYED) | (rows[:, TICKS] == 0))
        self.rows = rows[~is_older]
        finishing = _in_order(rows[is_older & has_time])
        while len(finishing):
            _, firsts = np.unique(finishing[:, ENTITY], return_index=True)
            self._move(finishing[firsts])
            finishing = np.delete(finishing, firsts, 0)

    def advance(self) -> None:
        """Give the field the values that it has when this tick ends."""
        is_due = self.rows[:, BEGINS] <= self._tick
        if is_due.any():
            self.rows[is_due] = self._move(self.rows[is_due])
            self.rows = self.rows[~(is_due & self._are_done(self.rows))]

    def _move(self, rows: Array) -> Array:
        goals = rows[:, VALUES : self._middle]
        starts = rows[:, self._middle :]
        is_new = rows[:, STAGE] != RUNNING
        if is_new.any():
            are_in_sequence = rows[is_new, STAGE] == DELAYED
            starts[is_new] = self.target.start_values(rows[is_new, ENTITY], goals[is_new], are_in_sequence)
            rows[is_new, STAGE] = RUNNING
        is_done = self._are_done(rows)
        shares = _shares(rows, np.where(is_done, rows[:, LEGS], self._legs_gone(rows)))
        if self.target.kind is kinds.QUAT:
            mixed = slerp(starts, goals, shares)
        else:
            mixed = starts + (goals - starts) * shares[:, None]
        self.target.write(rows[:, ENTITY], np.where(shares[:, None] == 1, goals, mixed))
        self._ended.update(rows[is_done, NUMBER].tolist())
        return rows

    def _legs_gone(self, rows: Array) -> Array:
        legs: Array = (self._tick + 1 - rows[:, BEGINS]) / rows[:, TICKS].clip(_SLACK)
        return legs

    def _are_done(self, rows: Array) -> Array:
        return self._legs_gone(rows) > rows[:, LEGS] - _SLACK


def _in_order(rows: Array) -> Array:
    ordered: Array = rows[np.lexsort((rows[:, NUMBER], rows[:, BEGINS], rows[:, ENTITY]))]
    return ordered


def _latest(starting: Array, rows: Array) -> Array:
    """For each row, the last of the starting tweens of its entity. Where there is none, all is -1."""
    starting = _in_order(starting[:, :VALUES])
    found = starting[np.searchsorted(starting[:, ENTITY], rows[:, ENTITY], "right") - 1]
    return np.where((found[:, ENTITY] == rows[:, ENTITY])[:, None], found, -1.0)


def _shares(rows: Array, legs: Array) -> Array:
    """How much of the way to its goal each has gone after so many legs, eased."""
    leg = np.ceil(legs - _SLACK) - 1
    is_returning = (rows[:, BACK] != 0) & (leg % 2 == 1)
    shares: Array = np.where(is_returning, 1 - (legs - leg), legs - leg).clip(0, 1)
    for ease in np.unique(rows[:, EASE]).astype(int).tolist():
        among = (rows[:, EASE] == ease) & (shares > 0) & (shares < 1)
        shares[among] = EASINGS[EASING_NAMES[ease]](shares[among])
    return shares
