"""The `Random` parameter in compiled code.

Random's public methods are compiled as they are written. Only the generator under them is written again
here, since it needs arithmetic that wraps at 64 bits.
"""

import enum
from dataclasses import dataclass
from functools import partial

from engine.compiler.closures import Closure
from engine.compiler.code import Reg
from engine.compiler.operators import container_of
from engine.compiler.phi import for_each_option
from engine.compiler.sequences import RunTimeMapping
from engine.compiler.sets import SetLiteral
from engine.compiler.translation import Translation
from engine.compiler.values import NONE, CompileError, Const, DictValue, Method, Number, Tuple, Value, lift
from engine.ecs.each.codegen.members import public_method
from engine.ecs.each.random import (
    CHOICE_TAKES,
    INCREMENT,
    MIXING_STEPS,
    WEIGHTS_TAKES,
    Random,
    pick,
    pick_by_function,
    pick_by_numbers,
)


@dataclass(frozen=True, eq=False)
class RandomValue(Value):
    """One entity's Random."""

    state: Reg
    """A pointer to the generator's state, on the stack."""

    def __str__(self) -> str:
        return "a Random"

    def attribute(self, builder: Translation, name: str) -> Value:
        if name == Random._next_bits.__name__:
            return Method(_next_bits, self, writes_code=True)
        if name == Random.choice.__name__:
            return Method(_choice, self, writes_code=True)
        return Method(public_method(Random, name), self)


def seeded_random(builder: Translation, key: Reg, entity: Reg) -> RandomValue:
    """The compiled form of `Random(key, entity)`."""
    state = builder.cell("i64")
    seed = builder.op("add", key, builder.op("mul", entity, _as_signed(INCREMENT)))
    builder.store(_mix(builder, seed), state)
    return RandomValue(state)


def _choice(builder: Translation, random: RandomValue, options: Value, *, weights: Value = NONE) -> Value:
    def pick_from(items: Value) -> Value:
        if isinstance(items, Const) and isinstance(items.value, enum.EnumType | str):
            items = lift(tuple(items.value))
        is_set = isinstance(items, SetLiteral) or (isinstance(items, Tuple) and container_of(items) is set)
        if is_set or isinstance(items, Const | Number | DictValue | RunTimeMapping):
            raise CompileError(f"{CHOICE_TAKES}, not {items}")
        if weights is NONE:
            return builder.run(pick, random, items)
        return for_each_option(builder, weights, partial(_pick_weighted, builder, random, items))

    return for_each_option(builder, options, pick_from)


def _pick_weighted(builder: Translation, random: RandomValue, options: Value, weights: Value) -> Value:
    if isinstance(weights, Closure | Method) or (isinstance(weights, Const) and callable(weights.value)):
        return builder.run(pick_by_function, random, options, weights)
    if isinstance(weights, Const | Number | DictValue | RunTimeMapping):
        raise CompileError(f"{WEIGHTS_TAKES}, not {weights}")
    return builder.run(pick_by_numbers, random, options, weights)


def _next_bits(builder: Translation, random: RandomValue) -> Value:
    state = builder.op("add", builder.load("i64", random.state), _as_signed(INCREMENT))
    builder.store(state, random.state)
    return Number(builder.op("lshr", _mix(builder, state), 1), int)


def _mix(builder: Translation, bits: Reg) -> Reg:
    for shift, multiplier in MIXING_STEPS:
        folded = builder.op("xor", bits, builder.op("lshr", bits, shift))
        bits = builder.op("mul", folded, _as_signed(multiplier))
    return bits


def _as_signed(word: int) -> int:
    """The signed 64-bit number that has the same bits as an unsigned one."""
    return word - (1 << 64) if word >= 1 << 63 else word
