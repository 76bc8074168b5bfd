"""Giving each group of like components a run of instances, which stays where it is from frame to frame.

A draw call whose instances start where they did last time needs no setting up. So each run has room to spare,
and a group that has gone out of sight keeps its run for a while.
"""

from collections.abc import Callable
from typing import Generic, Protocol, TypeVar

import numpy as np

from engine.compiler.runtime import kernel
from engine.compiler.runtime.arrays import Longs, distinct
from engine.graphics.render.sources.culling import Sightings
from engine.graphics.render.sources.packing import NO_RUN
from engine.maths.vec import Array

_SPARE_INSTANCES = 8
_SPARE_SHARE = 8
"""A run has so many spare instances, and one more for each eight that it holds."""
_MAX_IDLE_KEYS = 64

# How the runs suit some sightings.
_FITS = 0
_WRONG_SIZES = 1
_UNKNOWN_KEY = 2


class Group(Protocol):
    """Components that share their draw calls. Several sort keys may stand for one."""

    @property
    def is_varied(self) -> bool:
        """Whether each instance carries its own material's numbers."""

    @property
    def reads_extra(self) -> bool:
        """Whether its instances may have extra rows."""


G = TypeVar("G", bound=Group)


class Runs(Generic[G]):
    """The runs of one table's components. `group_of` takes a sort key, and gives None if it isn't drawn."""

    def __init__(self, group_of: Callable[[int], G | None]) -> None:
        self._group_of = group_of
        self._set_keys([])
        self._lay_out()

    def count(self, sightings: Array) -> None:
        """Give each sighting its place in a run, and fill `counts`. The runs move only if they have to."""
        fit = _assign_runs(sightings, self._keys, self._run_of_key, self._capacities, self.counts)
        if fit == _UNKNOWN_KEY:
            keys = distinct(sightings["key"]).tolist()
            idle_keys = set(self._keys.tolist()).difference(keys)
            self._set_keys(sorted([*keys, *idle_keys]) if len(idle_keys) <= _MAX_IDLE_KEYS else keys)
            _assign_runs(sightings, self._keys, self._run_of_key, self._capacities, self.counts)
        if fit != _FITS:
            self._lay_out()

    def _set_keys(self, keys: list[int]) -> None:
        run_of_group: dict[G, int] = {}
        run_of_key = []
        for key in keys:
            group = self._group_of(key)
            run_of_key.append(NO_RUN if group is None else run_of_group.setdefault(group, len(run_of_group)))
        self._keys = np.array(keys, np.int64)
        self._run_of_key = np.array(run_of_key, np.int64)
        self.groups = list(run_of_group)
        """In the order of their sort keys. The arrays here have an item for each."""
        self.is_varied = np.array([group.is_varied for group in self.groups], np.bool_)
        self.counts = np.zeros(len(self.groups), np.int64)
        self._capacities = np.zeros(len(self.groups), np.int64)

    def _lay_out(self) -> None:
        self._capacities = self.counts + self.counts // _SPARE_SHARE + _SPARE_INSTANCES
        # Those that have extra rows go first, so that the span of extra rows to upload is short.
        order = np.argsort([not group.reads_extra for group in self.groups], kind="stable")
        self.starts = np.empty_like(self.counts)
        self.starts[order] = self._capacities[order].cumsum() - self._capacities[order]
        self.size = int(self._capacities.sum())
        """How many instances they span."""


@kernel
def _assign_runs(
    sightings: Sightings, keys: Longs, run_of_key: Longs, capacities: Longs, counts: Longs
) -> int:
    """`keys` is in order. Returns how the runs suit the sightings."""
    for run in range(len(counts)):
        counts[run] = 0
    if len(sightings) and not len(keys):
        return _UNKNOWN_KEY
    for index in range(len(sightings)):
        sighting = sightings[index]
        place = _place_in_sorted(keys, sighting.key)
        if keys[place] != sighting.key:
            return _UNKNOWN_KEY
        run = run_of_key[place]
        sighting.run = run
        if run != NO_RUN:
            sighting.place_in_run = counts[run]
            counts[run] += 1

    unused = 0
    for run in range(len(counts)):
        if counts[run] > capacities[run]:
            return _WRONG_SIZES
        unused += capacities[run] - counts[run]
    is_wasteful = unused > len(sightings) // 2 + 8 * _SPARE_INSTANCES * len(counts)  # it is all uploaded
    return _WRONG_SIZES if is_wasteful else _FITS


def _place_in_sorted(values: Array, value: int) -> int:
    """The index of the last that is not above `value`, or else 0. It doesn't branch on the values."""
    low = 0
    span = len(values)
    while span > 1:
        half = span >> 1
        low += half if values[low + half] <= value else 0
        span -= half
    return low
