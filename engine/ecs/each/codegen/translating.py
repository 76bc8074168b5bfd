"""Translating a function of one entity into a loop over rows."""

import hashlib
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from engine.compiler.code import Reg
from engine.compiler.deferred_effects import Place
from engine.compiler.globals import Object
from engine.compiler.interpreter import Interpreter
from engine.compiler.kernels.compiling import whole_module
from engine.compiler.reflection import Reflection
from engine.compiler.values import NONE, CompileError, Const, DeadEnd, Number, Value
from engine.ecs.base_world import internals
from engine.ecs.each.codegen import rows, services
from engine.ecs.each.codegen.others import OthersValue
from engine.ecs.each.codegen.program import Program
from engine.ecs.each.codegen.rows import Home, Row
from engine.ecs.each.parameters import Parameter
from engine.ecs.each.random import key_for
from engine.ecs.each.run import Run
from engine.ecs.reflect.fields import fields_of, parameters_of
from engine.ecs.reflect.shapes import is_record
from engine.errors import EngineError

_REFLECTION = Reflection(is_record, parameters_of, fields_of)


def translate(run: Run, pretended: Mapping[str, Any] | None = None) -> tuple[Program, str]:
    """Also returns the module for LLVM. See `Inputs.pretended`."""
    return _Translator().translate(run, pretended or {})


class _Translator:
    def __init__(self) -> None:
        self._homes: dict[tuple[Any, bool], Home] = {}
        self._searched: list[type] = []

    def translate(self, run: Run, pretended: Mapping[str, Any]) -> tuple[Program, str]:
        code = run.function.__code__
        place = Place(code.co_filename, code.co_firstlineno)
        c = Interpreter(run, place, rows.REPLACEMENTS | services.REPLACEMENTS, _REFLECTION)
        c.inputs.pretended = pretended
        try:
            self._write_loop(c, run)
        except CompileError as refusal:
            raise EngineError(f"{c.place}: in {run.function.__name__}, {refusal}{c.place.quoted()}") from None
        text = whole_module(c, c.definitions())
        key = hashlib.sha256(text.encode()).hexdigest()[:32]
        walks_parents = any(home.walks_parents for home in self._homes.values())
        return Program(c.inputs, key, c.sites, c.width, walks_parents, self._searched), text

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
                raise CompileError(
                    f"what a system returns is lost, and this gives {result}; assign it to a field"
                )
            c.jump(c.give_up)

    def _argument(self, c: Interpreter, run: Run, parameter: Parameter, slots: dict[type, Reg]) -> Value:
        cls, role = parameter.cls, parameter.role
        if role in ("component", "others"):
            table, own = internals(run.world).entities.table(cls), role == "component"
            home = self._homes.setdefault((table, own), Home(table, own=own))
            return Row(slots[cls], home) if own else OthersValue(c.subject, home, self._searched)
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
        return services.CommandsValue()
