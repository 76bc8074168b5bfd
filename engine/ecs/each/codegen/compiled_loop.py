"""Loading and running the machine code of an `each` system, which is a loop over rows."""

import ctypes
import time
import warnings

import numpy as np

from engine.compiler.deferred_effects import Buffer, Site, rebuilt
from engine.compiler.runtime.arrays import distinct
from engine.compiler.runtime.threads import in_parallel
from engine.ecs.base_world import internals
from engine.ecs.each.codegen import code_cache
from engine.ecs.each.codegen.code_cache import EntryPoint
from engine.ecs.each.codegen.program import SystemProgram
from engine.ecs.each.codegen.translation_cache import TranslationCache
from engine.ecs.each.run import Run
from engine.ecs.each.uncompiled import run_uncompiled
from engine.ecs.storage.column_table import ColumnTable
from engine.errors import EngineError, EngineWarning
from engine.maths.vec import Array

_BYTES_PER_ROW_NUMBER = 4

# `in_parallel` chooses a thread count from a row's weight, which is measured again in every run.
_SECONDS_PER_WEIGHT = 1e-8
"""What `in_parallel` takes a row of weight 1 to cost."""
_OVERHEAD_IN_ROWS = 5000
"""The fixed cost of a run, which must not make a few rows seem heavy."""
_FIRST_WEIGHT_WITH_SEARCH = 21
"""The guess for the first run of a system that searches for neighbours."""

# Going through all of a table's slots is quicker than selecting rows, unless there are more slots than this.
_MOST_SLOTS_PER_ENTITY = 16
_MOST_EXTRA_SLOTS = 4096

# The first two words of a note. See `compiler.deferred_effects`.
_NOTE_ENTITY = 0
_NOTE_SITE = 1
_NO_NOTES = np.zeros((0, 2), np.int64)


class CompiledLoop:
    """A system's machine code, which suits the tables and the classes of values that it was compiled for."""

    def __init__(self, run: Run, *, is_first: bool) -> None:
        """`is_first` says that the system is not being compiled again because something has changed."""
        self._program, self._entry_point = _load(run, is_first)
        self._program.inputs.close()
        self._layout = _layout_of(run)
        self._row_weight = _FIRST_WEIGHT_WITH_SEARCH if self._program.searched_classes else 1
        if self._entry_point is None:
            warnings.warn(
                f"the system {run.function.__name__} now runs as plain Python, which is far slower, since it "
                "has met a kind of value that this build was not compiled for; "
                "build the game with `compiler = true` under [tool.ecliptic]",
                EngineWarning,
                stacklevel=1,
            )

    def try_run(self, run: Run, *, is_fresh: bool = False) -> bool:
        """Run for every entity, or do nothing and return False if the system must be compiled again.

        `is_fresh` says that it was compiled for this very run, so that its inputs need no checking.
        """
        if self._layout != _layout_of(run):
            return False
        inputs = self._program.inputs
        objects = inputs.fetch(run, checked=not is_fresh)
        if objects is None:
            return False
        if self._entry_point is None:
            run_uncompiled(run)
            return True

        words, _arrays_kept_alive = inputs.pack(objects)
        notes_by_thread = self._call(self._entry_point, words, run)
        for table in run.having:  # an open `world.columns` block must see what was written
            if isinstance(table, ColumnTable):
                for copy in table.gathered:
                    copy.pull(table.arrays[copy.name])

        batches = []
        for notes in notes_by_thread:
            if notes is None:
                raise run.add_context(EngineError("this gave over a gigabyte of commands in one tick"))
            if len(notes):
                batches.append(notes)
        if batches:
            _act_on_notes(np.concatenate(batches), self._program.sites, run)
        return True

    def _call(self, entry_point: EntryPoint, words: bytes, run: Run) -> list[Array | None]:
        """Run the machine code. Returns the notes of each stretch of rows, or None where they overflowed."""
        rows, is_serial = self._choose_rows(run)
        address = rows.ctypes.data
        note_width = self._program.note_width

        def run_rows(first: int, end: int) -> Array | None:
            notes = Buffer()
            entry_point(address + _BYTES_PER_ROW_NUMBER * first, end - first, ctypes.byref(notes), words)
            return notes.take(note_width) if notes.room else _NO_NOTES

        started = time.perf_counter()
        if is_serial:
            results = [run_rows(0, len(rows))]
        else:
            results = in_parallel(run_rows, 0, len(rows), weight=self._row_weight)
        total_weight = int((time.perf_counter() - started) / _SECONDS_PER_WEIGHT)
        self._row_weight = max(1, total_weight // (len(rows) + _OVERHEAD_IN_ROWS))
        return results

    def _choose_rows(self, run: Run) -> tuple[Array, bool]:
        """The rows to loop over, and whether they must go in this order, on one thread.

        They include every row that qualifies. The machine code skips the rest.
        """
        if run.excluded and any(map(run.world.count, run.excluded)):
            rows = run.selection().rows  # the machine code doesn't know of these
            return rows, self._program.reads_parents and _has_parents_and_children(run, rows)

        most_entities = min([table.count for table in run.having])
        rows = _candidate_rows(run, most_entities)
        if self._program.reads_parents and _has_parents_and_children(run, rows):
            return run.selection().rows, True  # one entity may read the pose that another writes

        if self._program.searched_classes:
            # In the tree's order, each search finds the nodes of the one before in the processor's cache.
            searched = self._program.searched_classes[0]
            rows_in_tree_order = run.snapshot(searched).row_at_place
            covers_all = any(table.cls is searched for table in run.having)
            if covers_all and len(rows_in_tree_order) <= 2 * most_entities:
                return rows_in_tree_order, False
        return rows, False


def _load(run: Run, is_first: bool) -> tuple[SystemProgram, EntryPoint | None]:
    """Find a system's program and machine code in the caches, or else make them.

    Only a system's first translation is cached, since the next launch will start with the same one.
    """
    cache = TranslationCache(run) if is_first else None
    cached = cache.load() if cache else None
    if cached is not None:
        entry_point = code_cache.cached_entry(cached.key)
        if entry_point is not None:
            return cached, entry_point

    from engine.ecs.each.codegen.translating import translate

    program, text = translate(run)
    if cache:
        cache.save(program)
    return program, code_cache.compiled_entry(program.key, text)


def _layout_of(run: Run) -> tuple[object, ...]:
    """The parameters and tables that are built into the code."""
    tables = internals(run.world).store.tables
    tables_of_others = [tables.get(each.cls) for each in run.parameters if each.role == "others"]
    return run.parameters, run.having, run.without, tables_of_others


def _candidate_rows(run: Run, most_entities: int) -> Array:
    """The rows of the shortest column table, or just those that qualify if that table is far too long."""
    shortest = None
    for table in run.having:
        if isinstance(table, ColumnTable) and (shortest is None or table.end < shortest.end):
            shortest = table
    if shortest is None or shortest.end > _MOST_SLOTS_PER_ENTITY * most_entities + _MOST_EXTRA_SLOTS:
        return run.selection().rows
    return shortest.row_of[: shortest.end]


def _has_parents_and_children(run: Run, rows: Array) -> bool:
    """Whether one of the rows has a child and one has a parent, so that one may be another's ancestor."""
    all_rows = internals(run.world).store.rows
    tree = all_rows.tree
    if not tree.first_child[: all_rows.places.end].any():  # quicker than picking out the rows
        return False
    return bool(tree.first_child.take(rows).any() and tree.parent.take(rows).any())


def _act_on_notes(notes: Array, sites: list[Site], run: Run) -> None:
    """Print and queue commands as the notes say, in id order, and raise the first exception among them."""
    notes = notes[notes[:, _NOTE_ENTITY].argsort(kind="stable")]
    raising_sites = [number for number, site in enumerate(sites) if site.action is None]
    failures = np.flatnonzero(np.isin(notes[:, _NOTE_SITE], raising_sites))
    if len(failures):
        notes = notes[: failures[0] + 1]

    site_numbers = notes[:, _NOTE_SITE]
    values_by_site = {}
    for number in distinct(site_numbers).tolist():
        values_by_site[number] = rebuilt(sites[number].value, notes[site_numbers == number])

    for entity, number in zip(notes[:, _NOTE_ENTITY].tolist(), site_numbers.tolist(), strict=True):
        action, _, place = sites[number]
        try:
            value = next(values_by_site[number])
            if action is None:
                raise value
            arguments, keywords = value
            if action is print:
                print(*arguments, **keywords)
            else:
                action(run.commands, *arguments, **keywords)
        except Exception as error:
            error.add_note(place.quoted().lstrip("\n"))
            raise run.add_context(error, entity, str(place)) from None
