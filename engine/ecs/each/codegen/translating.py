"""Translating an `each` function, with a loop over rows around it, into text for LLVM."""

import hashlib
from collections.abc import Mapping
from contextlib import suppress
from operator import attrgetter

from engine.compiler.code import Reg
from engine.compiler.globals import InputObject
from engine.compiler.kernels.compiling import whole_module
from engine.compiler.values import NONE, CompileError, Const, DeadEnd, Maybe, Number, Value
from engine.ecs.each.codegen.commands import CommandsValue
from engine.ecs.each.codegen.components import ComponentValue
from engine.ecs.each.codegen.interpreter import SystemInterpreter
from engine.ecs.each.codegen.others import OthersValue
from engine.ecs.each.codegen.prefetching import RowLoop, prefetch_next_rows
from engine.ecs.each.codegen.program import SystemProgram
from engine.ecs.each.codegen.random import seeded_random
from engine.ecs.each.codegen.storage import ComponentStorage, NeedsPlaces, slots_by_row
from engine.ecs.each.parameters import Parameter
from engine.ecs.each.random import random_key
from engine.ecs.each.run import Run
from engine.ecs.hierarchy.transform import Transform
from engine.ecs.storage.table import ComponentTable
from engine.errors import EngineError

_KEY_LENGTH = 32


def translate(run: Run, pretended: Mapping[str, object] | None = None) -> tuple[SystemProgram, str]:
    """Translate a system for the values that it would get in a run. Also returns the text for LLVM.

    `pretended` has values to translate for in place of the real ones. See `Inputs.pretended`.
    """
    builder, writer = _write(run, pretended or {}, by_place=frozenset())
    text = whole_module(builder, builder.definitions())
    key = hashlib.sha256(text.encode()).hexdigest()[:_KEY_LENGTH]
    program = SystemProgram(
        builder.inputs,
        key,
        builder.sites,
        builder.width,
        writer.reads_parents,
        writer.searched_classes,
        builder.sums.destinations,
    )
    return program, text


def _write(
    run: Run, pretended: Mapping[str, object], by_place: frozenset[ComponentTable]
) -> tuple[SystemInterpreter, "_LoopWriter"]:
    builder = SystemInterpreter(run)
    builder.inputs.pretended = pretended
    writer = _LoopWriter(run, by_place)
    try:
        writer.write_loop(builder)
    except NeedsPlaces as need:
        return _write(run, pretended, by_place | {need.table})
    except CompileError as error:
        raise EngineError(
            f"{builder.place}: in {run.function.__name__}, {error}{builder.place.quoted()}"
        ) from None
    return builder, writer


class _LoopWriter:
    """Writes the loop of one system, and records what the function in it turns out to use."""

    def __init__(self, run: Run, by_place: frozenset[ComponentTable]) -> None:
        self._by_place = by_place
        self.searched_classes: list[type] = []
        self._run = run
        self._storages: dict[tuple[ComponentTable, bool], ComponentStorage] = {}

    @property
    def reads_parents(self) -> bool:
        return any(storage.reads_parents for storage in self._storages.values())

    def write_loop(self, builder: SystemInterpreter) -> None:
        loop = _start_loop(builder)
        head = builder.here  # it is finished last, when it is known what the body uses
        body = builder.block()
        builder.here = body
        self._write_body(builder, loop)

        builder.here = head
        if self.searched_classes:
            tables = (*self._run.having, *self._run.without)
            storages = [storage for storage in self._storages.values() if storage.used_columns]
            prefetch_next_rows(builder, loop, tables, storages)
        builder.jump(body)
        self._keep_others_from_changing(builder)

    def _keep_others_from_changing(self, builder: SystemInterpreter) -> None:
        written = {}
        for (table, is_snapshot), storage in self._storages.items():
            if not is_snapshot:
                written[table.cls] = storage.written_fields(builder)
        moves = "position" in written.get(Transform, ())
        for (table, is_snapshot), storage in self._storages.items():
            if is_snapshot:
                storage.copy_before_running(builder, written.get(table.cls, set()), positions=moves)

    def _write_body(self, builder: SystemInterpreter, loop: RowLoop) -> None:
        row = builder.load_index(loop.rows, loop.turn)
        builder.subject = builder.load("i64", loop.entity_of_row, row)
        if self._run.every > 1:
            turn = builder.inputs.word("turn", "i64", attrgetter("turn"))
            remainder = builder.op("urem", builder.subject, self._run.every)
            builder.leave_unless(builder.op("icmp eq", remainder, turn), builder.give_up)
        slots = self._skip_unless_qualified(builder, row)
        arguments = {each.name: self._argument_for(builder, each, slots) for each in self._run.parameters}
        with suppress(DeadEnd):  # the function may raise on every path
            result = builder.call(Const(self._run.function), **arguments)
            if result is not NONE:
                raise CompileError(
                    f"what a system returns is lost, and this gives {result}; assign it to a field"
                )
            builder.jump(builder.give_up)

    def _skip_unless_qualified(self, builder: SystemInterpreter, row: Reg) -> dict[type, Reg]:
        """Go on to the next row unless this one passes the filters. Returns its slots, by component."""
        slots = {}
        for table in self._run.having:
            slot = builder.load_index(slots_by_row(builder, table), row)
            builder.leave_unless(builder.op("icmp ne", slot, 0), builder.give_up)
            is_always_aligned = getattr(table.cls, "__aligned__", False)
            slots[table.cls] = row if is_always_aligned else slot
        for table in self._run.without:
            slot = builder.load_index(slots_by_row(builder, table), row)
            builder.leave_unless(builder.op("icmp eq", slot, 0), builder.give_up)
        for table in self._run.tables_of("optional component"):
            slots[table.cls] = builder.load_index(slots_by_row(builder, table), row)
        return slots

    def _argument_for(
        self, builder: SystemInterpreter, parameter: Parameter, slots: dict[type, Reg]
    ) -> Value:
        """The compiled counterpart of what `uncompiled` passes for a parameter."""
        cls = parameter.cls
        entity = builder.subject
        match parameter.role:
            case "component":
                return ComponentValue(slots[cls], self._storage_of(cls, is_snapshot=False))
            case "optional component":
                _assume_no_resource(builder, cls)
                component = ComponentValue(slots[cls], self._storage_of(cls, is_snapshot=False))
                return Maybe(builder.op("icmp ne", slots[cls], 0), component)
            case "absent":
                _assume_no_resource(builder, cls)
                builder.inputs.assume_unchanged(None, (cls, "table"), lambda run: cls in run.store.tables)
                return NONE
            case "others":
                storage = self._storage_of(cls, is_snapshot=True)
                builder.sums.snapshots.append(storage)
                return OthersValue(entity, storage, self.searched_classes)
            case "entity":
                return Number(entity, int)
            case "dt":
                return Number(builder.inputs.word("dt", "double", attrgetter("dt")), float)
            case "tick":
                return Number(builder.inputs.word("tick", "i64", attrgetter("world.tick")), int)
            case "random":
                key = builder.inputs.word("key", "i64", lambda run: random_key(run.world, run.name))
                return seeded_random(builder, key, entity)
            case "resource":
                source = builder.inputs.source(
                    parameter.name, None, cls, lambda run: run.parts.resources[cls]
                )
                builder.sums.reads.resources.append(source)
                return InputObject(source)
            case "commands":
                return CommandsValue()

    def _storage_of(self, cls: type, *, is_snapshot: bool) -> ComponentStorage:
        table = self._run.parts.entities.table(cls)
        storage = ComponentStorage(
            table, is_snapshot=is_snapshot, is_by_place=is_snapshot and table in self._by_place
        )
        return self._storages.setdefault((table, is_snapshot), storage)


def _assume_no_resource(builder: SystemInterpreter, cls: type) -> None:
    """Make the code stale if an optional parameter's class turns out to be that of a resource."""
    if not hasattr(cls, "__columns__"):
        builder.inputs.assume_unchanged(None, (cls, "resource"), lambda run: cls in run.parts.resources)


def _start_loop(builder: SystemInterpreter) -> RowLoop:
    """Write the head of the loop.

    The compiler names its first two parameters `%first` and `%end`. Here they are indices into `Run.rows`.
    """
    rows = builder.inputs.word("rows", "ptr", attrgetter("rows"))
    entity_of_row = builder.inputs.word("ids", "ptr", attrgetter("store.rows.ids"))
    end = Reg("i64", "%end")
    counter = builder.cell("i64")
    builder.store(Reg("i64", "%first"), counter)
    builder.give_up = builder.block()  # the head of the loop, which goes on with the next row
    builder.stop = builder.block()
    builder.jump(builder.give_up)

    builder.here = builder.stop
    builder.do("ret void")

    builder.here = builder.give_up
    index = builder.load("i64", counter)
    builder.leave_unless(builder.op("icmp slt", index, end), builder.stop)
    builder.store(builder.op("add", index, 1), counter)
    return RowLoop(rows, index, end, entity_of_row)
