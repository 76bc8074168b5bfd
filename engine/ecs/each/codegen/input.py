"""The `Input` resource in compiled code.

Its answers are the same for every entity, so Python asks its questions before the run, and passes the
answers in as numbers.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from engine.compiler import numbers
from engine.compiler.code import Reg
from engine.compiler.globals import InputObject, fetch
from engine.compiler.phi import as_number, cases, for_each_option
from engine.compiler.translation import Replacements, Translation, error
from engine.compiler.values import CompileError, Const, DeferredCall, Method, Number, Value
from engine.ecs.devices.players import PLAYERS
from engine.ecs.each.codegen.pooled_fields import PooledValue
from engine.ecs.input.input import Input
from engine.errors import EngineError
from engine.maths.vec import Array

_ANSWER_CLASSES: dict[str, type] = {"held": bool, "pressed": bool, "released": bool, "axis": float}
"""The methods of Input that compiled code can call, and the class of each one's answer."""


@dataclass(frozen=True, eq=False)
class PlayerInputValue(Value):
    """What `Input.player` gives."""

    resource: InputObject
    player: Reg
    """The player's number, which is known to be in range."""

    def __str__(self) -> str:
        return "a player's input"

    def attribute(self, builder: Translation, name: str) -> Value:
        if name not in _ANSWER_CLASSES:
            raise CompileError(
                f"in a compiled system, a player's input has only {', '.join(_ANSWER_CLASSES)}"
            )
        question = name

        def write_call(builder: Translation, _: Value, name: Value) -> Value:
            if isinstance(name, PooledValue):
                return _ask_by_player_and_field(builder, self, question, name)
            branches = [
                partial(_ask, builder, self.resource, player, question, name) for player in range(PLAYERS)
            ]
            return cases(builder, self.player, branches)

        write_call.__name__ = question  # for error messages
        return Method(write_call, self, writes_code=True)


def _ask(
    builder: Translation, resource: InputObject, player: int | None, question: str, name: Value
) -> Value:
    """The answer about a control or an action, for a player who is known now, or with None from Input."""
    method = getattr(Input, question)
    sample = resource.source.sample

    def answer(state: Input, name: str) -> object:
        return method(state if player is None else state.player(player), name)

    def ask_about(option: Value) -> Value:
        if isinstance(option, PooledValue):
            cls = _ANSWER_CLASSES[question]
            return option.look_up_or_raise(builder, (method, player), lambda name: answer(sample, name), cls)
        if not isinstance(option, Const):
            raise CompileError(f"{question} takes a name, not {option}")
        key = (method, player, option.value)
        return fetch(builder, str(option), resource.source, key, lambda state: answer(state, option.value))

    return for_each_option(builder, name, ask_about)


def _ask_by_player_and_field(
    builder: Translation, player_input: PlayerInputValue, question: str, name: PooledValue
) -> Value:
    """The answer where the name is in a field, from a table with a row for each name in the field's pool."""
    method = getattr(Input, question)
    state = player_input.resource.source.sample
    pool = name.pool

    def all_answers(_: object) -> Array:
        # Most ticks have no input but player 0's, and should cost no more for there being other players.
        # A control of theirs that has just been released doesn't count as input.
        players = PLAYERS if state._others_have_input() or question == "released" else 1
        answers = np.zeros((len(pool.values), PLAYERS))
        for index, text in enumerate(pool.values):
            try:
                for player in range(players):
                    answers[index, player] = method(state.player(player), text)
            except EngineError:
                answers[index] = math.nan
        return answers

    def raise_again(index: int) -> Exception:
        return ValueError(method(state, pool.values[index]))

    answers = builder.inputs.word((pool, method, "by player"), "ptr", all_answers)
    offset = builder.op("add", builder.op("mul", name.index, PLAYERS), player_input.player)
    answer = numbers.load(builder, float, answers, offset)
    is_nan = builder.op("fcmp uno", answer.reg, answer.reg)
    builder.fail_if(is_nan, DeferredCall(raise_again, (Number(name.index, int),)))
    return numbers.convert(builder, answer, _ANSWER_CLASSES[question])


def _write_player(builder: Translation, resource: InputObject, number: Value) -> Value:
    player = numbers.convert(builder, as_number(builder, number), int)
    message = f"players count from 0 to {PLAYERS - 1}, not {{}}"
    builder.fail_if(builder.op("icmp uge", player.reg, PLAYERS), error(EngineError, message, player))
    return PlayerInputValue(resource, player.reg)


def _writer_of(question: str) -> Callable[..., Value]:
    """The replacement for one of Input's own methods, which answer for player 0."""

    def write_call(builder: Translation, resource: InputObject, name: Value) -> Value:
        return _ask(builder, resource, None, question, name)

    return write_call


INPUT_REPLACEMENTS: Replacements = {
    Input.player: _write_player,
    **{getattr(Input, question): _writer_of(question) for question in _ANSWER_CLASSES},
}
