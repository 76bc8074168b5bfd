"""A function of one entity, compiled into a loop over rows."""

import ctypes
import time
from contextlib import suppress
from typing import Any

import numpy as np

from engine.compiled.machine import rows, services
from engine.compiled.machine.crowd import Crowd
from engine.compiled.machine.rows import Home, Row
from engine.compiled.parameters import Parameter
from engine.compiled.random import key_for
from engine.compiled.run import Run
from engine.compiler import machine
from engine.compiler.code import Reg
from engine.compiler.interpreter import Interpreter
from engine.compiler.notes import Buffer, Place, rebuilt
from engine.compiler.outside import Object
from engine.compiler.values import NONE, Const, DeadEnd, Number, Refusal, Value
from engine.core.storage.column_table import ColumnTable
from engine.core.world import internals
from engine.errors import EngineError
from engine.maths.threads import in_parallel
from engine.maths.vec import Array

_ROW_SECONDS = 1e-8
"""What `in_parallel` takes a row to cost."""
_NO_NOTES = np.zeros((0, 2), np.int64)


class Sweep:
    def __init__(self, run: Run) -> None:
        code = run.function.__code__
        c = Interpreter(
            run, Place(code.co_filename, code.co_firstlineno), rows.REPLACEMENTS | services.REPLACEMENTS
        )
        self._homes: dict[tuple[Any, bool], Home] = {}
        self._searched: list[type] = []
        try:
            self._write_loop(c, run)
        except Refusal as refusal:
            raise EngineError(f"{c.place}: in {run.function.__name__}, {refusal}{c.place.quoted()}") from None
        self._inputs, self._sites, self._width = c.inputs, c.sites, c.width
        self._made_for, self._weight = self._outline(run), 1 + 20 * bool(self._searched)
        self._function = machine.load(c.text())
        c.inputs.close()

    def run(self, run: Run, *, fresh: bool = False) -> bool:
        """Returns False, having done nothing, if it must be compiled again."""
        found = self._inputs.fetch(run, checked=not fresh) if self._made_for == self._outline(run) else None
        if found is None:
            return False
        words, _alive = self._inputs.pack(found)
        chosen, in_order = self._rows(run)
        address, started = chosen.ctypes.data, time.perf_counter()

        def some(first: int, end: int) -> Array | None:
            notes = Buffer()
            self._function(address + 4 * first, end - first, ctypes.byref(notes), words)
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

    def _write_loop(self, c: Interpreter, run: Run) -> None:
        """`%first` is the address of some rows, and `%end` their count. It skips any that don't qualify."""
        listed, at = c.cast("inttoptr", Reg("i64", "%first"), "ptr"), c.cell("i64")
        c.store(Reg("i64", "0"), at)
        c.give_up, c.stop = c.block(), c.block()
        c.jump(c.give_up)
        c.here = c.stop
        c.do("ret void")
        c.here = c.give_up
        index = c.load("i64", at)
        c.leave_unless(c.op("icmp slt", index, Reg("i64", "%end")), c.stop)
        c.store(c.op("add", index, 1), at)
        row, slots = c.load_index(listed, index), {}
        for table in (*run.having, *run.without):
            slot = c.load_index(c.inputs.word((table, "(slots)"), "ptr", lambda _, t=table: t.slot_of), row)  # type: ignore[misc]
            c.leave_unless(c.op("icmp ne" if table in run.having else "icmp eq", slot, 0), c.give_up)
            slots[table.cls] = row if getattr(table.cls, "__aligned__", False) else slot
        c.subject = c.load(
            "i64", c.inputs.word("ids", "ptr", lambda run: internals(run.world).store.rows.ids), row
        )
        arguments = {each.name: self._argument(c, run, each, slots) for each in run.parameters}
        with suppress(DeadEnd):
            result = c.call(Const(run.function), **arguments)
            if result is not NONE:
                raise Refusal(f"what a system returns is lost, and this gives {result}; assign it to a field")
            c.jump(c.give_up)

    def _argument(self, c: Interpreter, run: Run, parameter: Parameter, slots: dict[type, Reg]) -> Value:
        cls, role = parameter.cls, parameter.role
        if role in ("component", "others"):
            table, own = internals(run.world).entities.table(cls), role == "component"
            home = self._homes.setdefault((table, own), Home(table, own=own))
            return Row(slots[cls], home) if own else Crowd(c.subject, home, self._searched)
        match role:
            case "entity":
                return Number(c.subject, int)
            case "dt":
                return Number(c.inputs.word("dt", "double", lambda run: run.dt), float)
            case "tick":
                return Number(c.inputs.word("tick", "i64", lambda run: run.world.tick), int)
            case "random":
                return services.dice(
                    c, c.inputs.word("key", "i64", lambda run: key_for(run.world, run.name)), c.subject
                )
            case "resource":
                return Object(
                    c.inputs.source(
                        parameter.name, None, cls, lambda run: internals(run.world).resources[cls]
                    )
                )
        return services.Orders()

    def _rows(self, run: Run) -> tuple[Array, bool]:
        """At least the rows that qualify, and whether they must go in this order, on one thread."""
        rarest = min(run.having, key=lambda table: table.count)
        shortest = min(
            (t for t in run.having if isinstance(t, ColumnTable)), key=lambda t: t.end, default=None
        )
        wide = shortest is None or shortest.end > 16 * rarest.count + 4096
        chosen = run.selection().rows if wide or shortest is None else shortest.row_of[: shortest.end]
        store = internals(run.world).store
        if any(home.walks_parents for home in self._homes.values()):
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
        values = {k: rebuilt(self._sites[k].value, notes[numbers == k]) for k in np.unique(numbers).tolist()}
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
