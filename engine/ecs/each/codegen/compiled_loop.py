"""Loading and running the machine code of an `each` system, which is a loop over rows."""

import warnings
from operator import attrgetter
from time import perf_counter

from engine.compiler.buffers import Buffers
from engine.compiler.runtime import kernel
from engine.compiler.runtime.arrays import Ints
from engine.compiler.runtime.threads import in_parallel
from engine.ecs.each.codegen import code_cache
from engine.ecs.each.codegen.code_cache import EntryPoint
from engine.ecs.each.codegen.input_reader import InputReader
from engine.ecs.each.codegen.notes import NoteTaker
from engine.ecs.each.codegen.program import SystemProgram
from engine.ecs.each.codegen.translation_cache import TranslationCache
from engine.ecs.each.run import Run
from engine.ecs.each.uncompiled import run_uncompiled
from engine.ecs.storage.column_table import ColumnTable
from engine.errors import EngineWarning
from engine.maths.vec import Array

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

_FEW_SEARCHES = 256
"""For this many entities or fewer, the order in which they search makes no difference to the time."""

_count_of = attrgetter("count")


class CompiledLoop:
    """A system's machine code, which suits the tables and the classes of values that it was compiled for."""

    def __init__(self, run: Run, *, is_first: bool) -> None:
        """`is_first` says that the system is not being compiled again because something has changed."""
        self._program, self._entry_point = _load(run, is_first)
        self._program.inputs.close()
        self._reader = InputReader(self._program.inputs)
        self._layout = _layout_of(run)
        self._column_tables = [table for table in run.having if isinstance(table, ColumnTable)]
        optional_tables = [
            each for each in run.tables_of("optional component") if isinstance(each, ColumnTable)
        ]
        self._written_tables = self._column_tables + optional_tables
        self._note_taker = NoteTaker(self._program)
        self._spare_buffers: list[Buffers] = []
        self._row_weight = _FIRST_WEIGHT_WITH_SEARCH if self._program.searched_classes else 1
        if self._entry_point is None:
            warnings.warn(
                f"the system {run.function.__name__} now runs as plain Python, which is far slower, since it "
                "has met a kind of value that this build was not compiled for; "
                "build the game with `compiler = true` under [tool.ecliptic]",
                EngineWarning,
                stacklevel=1,
            )

    def suits(self, run: Run) -> bool:
        """Whether a Run has the parameters and tables that it was compiled for."""
        return self._layout == _layout_of(run)

    def try_run(self, run: Run, *, is_fresh: bool = False) -> bool:
        """Run for every entity, or do nothing and return False if the system must be compiled again.

        It must suit the Run. `is_fresh` says that it was just compiled, so its inputs need no checking.
        """
        objects = self._reader.fetch(run, checked=not is_fresh)
        if objects is None:
            return False
        if self._entry_point is None:
            run_uncompiled(run)
            return True

        run.rows, is_serial = self._choose_rows(run)
        words, _arrays_kept_alive = self._reader.pack(objects)
        row_count = len(run.rows)
        started = perf_counter()
        weight = 0 if is_serial else self._row_weight
        stretches = in_parallel(self._run_rows, 0, row_count, words, weight=weight)
        total_weight = int((perf_counter() - started) / _SECONDS_PER_WEIGHT)
        self._row_weight = total_weight // (row_count + _OVERHEAD_IN_ROWS) or 1

        for table in self._written_tables:  # an open `world.columns` block must see what was written
            for copy in table.gathered:
                copy.pull(table.arrays[copy.name])
        if any(stretches):
            self._act_on([buffers for buffers in stretches if buffers], run)
        return True

    def _choose_rows(self, run: Run) -> tuple[Array, bool]:
        """The rows to loop over, and whether they must go in this order, on one thread.

        They include every row that qualifies. The machine code skips the rest.
        """
        if run.excluded and any(map(run.world.count, run.excluded)):
            rows = run.selection().rows  # the machine code doesn't know of these
            return rows, self._program.reads_parents and _may_have_ancestors(run, rows)
        if self._program.sums:
            # They must come in id order. A list of one component's entities is shared with other systems.
            rarest = min(run.having, key=_count_of)
            rows = run.parts.select((rarest.cls,)).rows
            return rows, self._program.reads_parents and _may_have_ancestors(run, rows)

        # The rows of the shortest column table will do, unless that table is far too long.
        most_entities = min(map(_count_of, run.having))
        shortest = None
        for table in self._column_tables:
            if shortest is None or table.end < shortest.end:
                shortest = table
        if shortest is None or shortest.end > _MOST_SLOTS_PER_ENTITY * most_entities + _MOST_EXTRA_SLOTS:
            rows = run.selection().rows
        else:
            rows = shortest.row_of[: shortest.end]
        if self._program.reads_parents and _may_have_ancestors(run, rows):
            return run.selection().rows, True  # one entity may read the pose that another writes

        if self._program.searched_classes and most_entities > _FEW_SEARCHES:
            # In the tree's order, each search finds the nodes of the one before in the processor's cache.
            searched = self._program.searched_classes[0]
            snapshot = run.snapshot(searched)
            covers_all = any(table.cls is searched for table in run.having)
            if covers_all and len(snapshot.tree.order) <= 2 * most_entities:
                return snapshot.row_at_place, False
        return rows, False

    def _run_rows(self, first: int, end: int, words: bytes) -> Buffers | None:
        """Run the machine code for a stretch of `Run.rows`. Returns its buffers, if it used them."""
        assert self._entry_point
        try:
            buffers = self._spare_buffers.pop()
        except IndexError:  # Other threads may be taking them too, so there is no asking first.
            buffers = Buffers(1 + len(self._program.sums))
        self._entry_point(first, end, buffers.headers, words)
        if buffers.is_used:
            return buffers
        self._spare_buffers.append(buffers)
        return None

    def _act_on(self, stretches: list[Buffers], run: Run) -> None:
        """After an error, the buffers are not used again, since its traceback holds views of their memory."""
        self._note_taker.act_on(stretches, run)
        for buffers in stretches:
            buffers.clear()
        self._spare_buffers += stretches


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
    return run.parameters, run.having, run.without, run.tables_of("others", "optional component")


def _may_have_ancestors(run: Run, rows: Array) -> bool:
    """Whether one of the rows may be another's ancestor."""
    tree = run.store.rows.tree
    return _has_parents_and_children(rows, tree.parent, tree.first_child)


@kernel
def _has_parents_and_children(rows: Ints, parent: Ints, first_child: Ints) -> bool:
    """Whether one of the rows has a child, and one has a parent."""
    return _is_set_for_any(first_child, rows) and _is_set_for_any(parent, rows)


def _is_set_for_any(links: Array, rows: Array) -> bool:
    found = False
    for row in rows:
        found |= links[row] != 0  # with no branch, so that several rows are tested at once
    return found
