"""Random, Commands and Input, in compiled code."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from engine.compiled import random
from engine.compiled.commands import Commands
from engine.compiled.machine.rows import entity_number
from engine.compiled.machine.shared import Shared
from engine.compiler.code import Reg
from engine.compiler.joins import for_each_option
from engine.compiler.outside import Object, fetch
from engine.compiler.translation import Translation
from engine.compiler.values import NONE, Const, Later, Method, Number, Refusal, Table, Tuple, Value
from engine.input.input import Input


def _public(cls: type, name: str, hint: str) -> Callable[..., Any]:
    methods = {key: each for key, each in vars(cls).items() if inspect.isfunction(each) and key[0] != "_"}
    if name not in methods:
        raise Refusal(f"{cls.__name__} has no {name!r}; it has {', '.join(methods)}{hint}")
    return methods[name]


@dataclass(frozen=True, eq=False)
class Dice(Value):
    state: Reg

    def __str__(self) -> str:
        return "a Random"

    def attribute(self, c: Translation, name: str) -> Value:
        return Method(_public(random.Random, name, ""), self)


def dice(c: Translation, key: Reg, entity: Reg) -> Dice:
    state = c.cell("i64")
    c.store(_mixed(c, c.op("add", key, c.op("mul", entity, _signed(random.GAMMA)))), state)
    return Dice(state)


def _draw(c: Translation, own: Dice) -> Value:
    state = c.op("add", c.load("i64", own.state), _signed(random.GAMMA))
    c.store(state, own.state)
    return Number(c.op("lshr", _mixed(c, state), 1), int)


def _mixed(c: Translation, bits: Reg) -> Reg:
    for shift, factor in random.MIXING:
        bits = c.op("mul", c.op("xor", bits, c.op("lshr", bits, shift)), _signed(factor))
    return bits


def _signed(word: int) -> int:
    return word - (word >> 63 << 64)


class Orders(Value):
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
                raise Refusal(f"write commands.{name}({', '.join([*signature.parameters][1:])})") from None
            if "entity" in named:
                named["entity"] = entity_number(c, named["entity"])
            event, tag = named.get("event"), named.get("tag")
            if isinstance(event, Const) and isinstance(event.value, type):
                raise Refusal(f"give emit an event, not its class: write {event}(...)")
            if name == "remove" and isinstance(tag, Later):
                raise Refusal("give remove a component's class, with no () after it")
            c.note(method, Tuple((Tuple(tuple(named.values())), Table((), ()))))
            return NONE

        write.__name__ = name
        return Method(write, self, writes_code=True)


def _asked_beforehand(method: Callable[..., Any], cls: type) -> Callable[..., Value]:
    """Input's answers are the same for every entity, so Python gets them before the run."""

    def write(c: Translation, keys: Object, name: Value) -> Value:
        def ask(option: Value) -> Value:
            if isinstance(option, Shared):
                state = keys.source.sample
                return option.measured(c, method, lambda text: method(state, text), cls)
            if not isinstance(option, Const):
                raise Refusal(f"{method.__name__} takes a name, not {option}")
            return fetch(
                c, str(option), keys.source, (method, option.value), lambda own: method(own, option.value)
            )

        return for_each_option(c, name, ask)

    return write


REPLACEMENTS: dict[Any, Callable[..., Value]] = {
    random.draw: _draw,
    **{each: _asked_beforehand(each, bool) for each in (Input.held, Input.pressed, Input.released)},
    Input.axis: _asked_beforehand(Input.axis, float),
}
