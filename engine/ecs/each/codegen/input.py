"""Random, Commands and Input, in compiled code."""

import inspect
import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from engine.compiler import numbers
from engine.compiler.code import Reg
from engine.compiler.globals import Object, fetch
from engine.compiler.phi import as_number, cases, for_each_option
from engine.compiler.translation import Translation, error
from engine.compiler.values import (
    NONE,
    CompileError,
    Const,
    DeferredCall,
    DictValue,
    Method,
    Number,
    Tuple,
    Value,
)
from engine.ecs.each import random
from engine.ecs.each.codegen.rows import entity_number
from engine.ecs.each.codegen.shared import Shared
from engine.ecs.each.commands import Commands
from engine.ecs.input.input import Input, source_of
from engine.ecs.input.players import PLAYERS
from engine.errors import EngineError


def _public(cls: type, name: str, hint: str) -> Callable[..., Any]:
    methods = {key: each for key, each in vars(cls).items() if inspect.isfunction(each) and key[0] != "_"}
    if name not in methods:
        raise CompileError(f"{cls.__name__} has no {name!r}; it has {', '.join(methods)}{hint}")
    return methods[name]


@dataclass(frozen=True, eq=False)
class RandomValue(Value):
    state: Reg

    def __str__(self) -> str:
        return "a Random"

    def attribute(self, c: Translation, name: str) -> Value:
        return Method(_public(random.Random, name, ""), self)


def dice(c: Translation, key: Reg, entity: Reg) -> RandomValue:
    state = c.cell("i64")
    c.store(_mixed(c, c.op("add", key, c.op("mul", entity, _signed(random.GAMMA)))), state)
    return RandomValue(state)


def _draw(c: Translation, own: RandomValue) -> Value:
    state = c.op("add", c.load("i64", own.state), _signed(random.GAMMA))
    c.store(state, own.state)
    return Number(c.op("lshr", _mixed(c, state), 1), int)


def _mixed(c: Translation, bits: Reg) -> Reg:
    for shift, factor in random.MIXING:
        bits = c.op("mul", c.op("xor", bits, c.op("lshr", bits, shift)), _signed(factor))
    return bits


def _signed(word: int) -> int:
    return word - (word >> 63 << 64)


class CommandsValue(Value):
    """Each call leaves a note, and Python makes it on the real Commands afterwards."""

    def __str__(self) -> str:
        return "Commands"

    def attribute(self, c: Translation, name: str) -> Value:
        method = _public(
            Commands, name, ". For anything else, emit an event, and act on it in a plain system"
        )

        def write(c: Translation, _: Value, *given: Value, **keywords: Value) -> Value:
            signature = inspect.signature(method)
            try:
                named = dict(list(signature.bind(self, *given, **keywords).arguments.items())[1:])
            except TypeError:
                raise CompileError(
                    f"write commands.{name}({', '.join([*signature.parameters][1:])})"
                ) from None
            if "entity" in named:
                named["entity"] = entity_number(c, named["entity"])
            event, tag = named.get("event"), named.get("tag")
            if isinstance(event, Const) and isinstance(event.value, type):
                raise CompileError(f"give emit an event, not its class: write {event}(...)")
            if name == "remove" and isinstance(tag, DeferredCall):
                raise CompileError("give remove a component's class, with no () after it")
            c.note(method, Tuple((Tuple(tuple(named.values())), DictValue((), ()))))
            return NONE

        write.__name__ = name
        return Method(write, self, writes_code=True)


def _asked_beforehand(method: Callable[..., Any], cls: type) -> Callable[..., Value]:
    """Input's answers are the same for every entity, so Python gets them before the run."""

    def write(c: Translation, keys: Object, name: Value, player: int = 0) -> Value:
        def answer(state: Any, text: str) -> Any:
            return method(state.player(player) if player else state, text)

        def ask(option: Value) -> Value:
            if isinstance(option, Shared):
                state = keys.source.sample
                return option.measured(c, (method, player), lambda text: answer(state, text), cls)
            if not isinstance(option, Const):
                raise CompileError(f"{method.__name__} takes a name, not {option}")
            key = method, player, option.value
            return fetch(c, str(option), keys.source, key, lambda own: answer(own, option.value))

        return for_each_option(c, name, ask)

    return write


_ANSWERS = {"held": bool, "pressed": bool, "released": bool, "axis": float}


@dataclass(frozen=True, eq=False)
class InputValue(Value):
    """What `Input.player` gives."""

    keys: Object
    number: Reg

    def __str__(self) -> str:
        return "a player's input"

    def attribute(self, c: Translation, name: str) -> Value:
        if name not in _ANSWERS:
            raise CompileError(f"in a compiled system, a player's input has only {', '.join(_ANSWERS)}")
        method, cls, state = getattr(Input, name), _ANSWERS[name], self.keys.source.sample

        def for_all(pool: Any) -> Any:
            """Most ticks have no input but player 0's, and so cost no more for there being four."""
            answers = np.zeros((len(pool.values), PLAYERS))
            several = any(control[1:2] == ":" for control in source_of(state).shown.values)
            for code, text in enumerate(pool.values):
                try:
                    for player in range(PLAYERS if several or name == "released" else 1):
                        answers[code, player] = method(state.player(player), text)
                except EngineError:
                    answers[code] = math.nan
            return answers

        def write(c: Translation, _: Value, given: Value) -> Value:
            if not isinstance(given, Shared):
                ask = _asked_beforehand(method, cls)
                return cases(c, self.number, [partial(ask, c, self.keys, given, k) for k in range(PLAYERS)])
            pool = given.table.pools[given.field]
            table = c.inputs.word((pool, method, InputValue), "ptr", lambda _: for_all(pool))
            found = numbers.load(c, float, table, c.op("add", c.op("mul", given.code, PLAYERS), self.number))
            fault = DeferredCall(
                lambda code: ValueError(method(state, pool.values[code])), (Number(given.code, int),)
            )
            c.fail_if(c.op("fcmp uno", found.reg, found.reg), fault)
            return numbers.convert(c, found, cls)

        write.__name__ = name
        return Method(write, self, writes_code=True)


def _player(c: Translation, keys: Object, number: Value) -> Value:
    own = numbers.convert(c, as_number(c, number), int)
    message = f"players count from 0 to {PLAYERS - 1}, not {{}}"
    c.fail_if(c.op("icmp uge", own.reg, PLAYERS), error(EngineError, message, own))
    return InputValue(keys, own.reg)


REPLACEMENTS: dict[Any, Callable[..., Value]] = {
    random.draw: _draw,
    Input.player: _player,
    **{getattr(Input, name): _asked_beforehand(getattr(Input, name), cls) for name, cls in _ANSWERS.items()},
}
