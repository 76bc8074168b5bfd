"""Running a function of one entity that has been compiled into a loop over rows."""

import ctypes
import time
import warnings
from typing import Any

import numpy as np

from engine.compiler.deferred_effects import Buffer, rebuilt
from engine.compiler.runtime.arrays import distinct
from engine.compiler.runtime.threads import in_parallel
from engine.ecs.base_world import internals
from engine.ecs.each.codegen import code_cache
from engine.ecs.each.codegen.code_cache import Entry
from engine.ecs.each.codegen.program import Program
from engine.ecs.each.codegen.translation_cache import keep_program, kept_program
from engine.ecs.each.run import Run
from engine.ecs.each.uncompiled import run_uncompiled
from engine.ecs.storage.column_table import ColumnTable
from engine.errors import EngineError, EngineWarning
from engine.maths.vec import Array

_ROW_SECONDS = 1e-8
"""What `in_parallel` takes a row to cost."""
_NO_NOTES = np.zeros((0, 2), np.int64)


def _load(run: Run, is_first: bool) -> tuple[Program, Entry | None]:
    """Only the form in which a system starts is kept, since the next launch will start in it too."""
    if is_first and (kept := kept_program(run)) and (entry := code_cache.cached_entry(kept.key)):
        return kept, entry
    from engine.ecs.each.codegen.translating import translate

    program, text = translate(run)
    if is_first:
        keep_program(program, run)
    return program, code_cache.compiled_entry(program.key, text)


class Sweep:
    def __init__(self, run: Run, *, is_first: bool) -> None:
        program, self._function = _load(run, is_first)
        program.inputs.close()
        self._inputs = program.inputs
        self._sites = program.sites
        self._width = program.note_width
        self._walks_parents = program.walks_parents
        self._searched = program.searched
        self._made_for = self._outline(run)
        self._weight = 1 + 20 * bool(self._searched)
        if not self._function:
            warnings.warn(
                f"the system {run.function.__name__} now runs as plain Python, which is far slower, since it "
                "has met a kind of value that this build was not compiled for; "
                "build the game with `compiler = true` under [tool.ecliptic]",
                EngineWarning,
                stacklevel=1,
            )

    def run(self, run: Run, *, fresh: bool = False) -> bool:
        """Returns False, having done nothing, if it must be compiled again."""
        found = self._inputs.fetch(run, checked=not fresh) if self._made_for == self._outline(run) else None
        if found is None:
            return False
        function = self._function
        if not function:
            run_uncompiled(run)
            return True
        words, _alive = self._inputs.pack(found)
        chosen, in_order = self._rows(run)
        address, started = chosen.ctypes.data, time.perf_counter()

        def some(first: int, end: int) -> Array | None:
            notes = Buffer()
            function(address + 4 * first, end - first, ctypes.byref(notes), words)
            return notes.take(self._width) if notes.room else _NO_NOTES

        parts = [some(0, len(chosen))] if in_order else in_parallel(some, 0, len(chosen), weight=self._weight)
        self._weight = max(1, int((time.perf_counter() - started) / _ROW_SECONDS) // (len(chosen) + 5000))
        for table in run.having:
            for loan in getattr(table, "loans", ()):
                loan.pull(table.arrays[loan.name])  # type: ignore[attr-defined]
        if any(part is None for part in parts):
            raise run.blamed(EngineError("this gave over a gigabyte of commands in one tick"), 0)
        if written := [part for part in parts if part is not None and len(part)]:
            self._act_on(np.concatenate(written), run)
        return True

    @staticmethod
    def _outline(run: Run) -> Any:
        tables = internals(run.world).store.tables
        return (
            run.parameters,
            run.having,
            run.without,
            [tables.get(each.cls) for each in run.parameters if each.role == "others"],
        )

    def _rows(self, run: Run) -> tuple[Array, bool]:
        """At least the rows that qualify, and whether they must go in this order, on one thread."""
        rarest = min(run.having, key=lambda table: table.count)
        shortest = min(
            (t for t in run.having if isinstance(t, ColumnTable)), key=lambda t: t.end, default=None
        )
        wide = shortest is None or shortest.end > 16 * rarest.count + 4096
        chosen = run.selection().rows if wide or shortest is None else shortest.row_of[: shortest.end]
        store = internals(run.world).store
        if self._walks_parents:
            tree = store.rows.tree
            if (
                tree.first_child[: store.rows.places.end].any()
                and tree.first_child.take(chosen).any()
                and tree.parent.take(chosen).any()
            ):
                return run.selection().rows, True  # one may read the pose that another writes
        for cls in self._searched[:1]:
            nearby = run.census(
                cls
            ).rows  # in the tree's order, so that each search finds the last one's in the cache
            if any(table.cls is cls for table in run.having) and len(nearby) <= 2 * rarest.count:
                return nearby, False
        return chosen, False

    def _act_on(self, notes: Array, run: Run) -> None:
        """In id order, as far as the first exception."""
        notes = notes[notes[:, 0].argsort(kind="stable")]
        faults = np.flatnonzero(
            np.isin(notes[:, 1], [k for k, site in enumerate(self._sites) if not site.action])
        )
        notes = notes[: faults[0] + 1] if len(faults) else notes
        numbers = notes[:, 1]
        values = {k: rebuilt(self._sites[k].value, notes[numbers == k]) for k in distinct(numbers).tolist()}
        for entity, number in notes[:, :2].tolist():
            action, _, place = self._sites[number]
            try:
                value = next(values[number])
                if action is None:
                    raise value
                action(*(value[0] if action is print else (run.commands, *value[0])), **value[1])
            except Exception as error:
                error.add_note(place.quoted().lstrip("\n"))
                raise run.blamed(error, entity, str(place)) from None
