"""Writing code where paths meet, and where one path splits on what a value turns out to be at run time."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial, reduce
from typing import NamedTuple, TypeAlias

import numpy as np

from engine.compiler import numbers
from engine.compiler.code import FALSE, NOWHERE, TRUE, Reg, whole
from engine.compiler.translation import Translation, error
from engine.compiler.unification import (
    alternatives,
    behaviour,
    choices_of,
    is_numeric,
    loosened,
    unify,
    when_present,
    widest_class,
)
from engine.compiler.values import (
    NONE,
    UNSET,
    Choice,
    CompileError,
    DeadEnd,
    DeferredCall,
    Either,
    Maybe,
    Method,
    Number,
    Tuple,
    Value,
    Vector,
    form,
    lift,
    mapped,
    parts,
)

Variables: TypeAlias = dict[str, Value]

RESULT = "$"
"""The temporary variable that carries the result of a call or of a case."""
CARRIED = "'"
"""It ends the name of a variable that a comprehension carries for the loop over it."""
_MOST_SELECTED = 8
"""A longer table of constants is read from memory."""
_NONE_WHERE_NEEDED = error(TypeError, "this is None, where a value is needed; check it first")


class Edge(NamedTuple):
    """A block that has yet to jump, and the variables at its end."""

    block: str
    variables: Variables


# Where paths meet


def join(builder: Translation, edges: Sequence[Edge]) -> Variables:
    """Go on in a block that all these edges lead to. Returns the variables there."""
    if len(edges) == 1:
        builder.here = edges[0].block
        return edges[0].variables
    label = builder.block()
    blocks = [edge.block for edge in edges]
    joined: Variables = {}
    differing: dict[str, list[Value]] = {}
    for name in dict.fromkeys(name for edge in edges for name in edge.variables):
        values = [edge.variables.get(name, UNSET) for edge in edges]
        if all(value is values[0] for value in values):
            joined[name] = values[0]
            continue
        unified = unify_variable(builder, name, values)
        differing[name] = []
        for index, value in enumerate(values):
            builder.here = blocks[index]
            differing[name].append(convert(builder, value, unified))
            blocks[index] = builder.here  # Converting may have added blocks.
    for name, values in differing.items():
        joined[name] = _merge(builder, label, values, blocks)
    for block in blocks:
        builder.here = block
        builder.jump(label)
    builder.here = label
    return joined


def _merge(builder: Translation, label: str, values: list[Value], blocks: list[str]) -> Value:
    """Write a phi for each register that differs between values of one form, one from each of `blocks`."""
    merged = []
    for regs in zip(*(parts(value, Reg) for value in values), strict=True):
        if len(set(regs)) == 1:
            merged.append(regs[0])
        else:
            merged.append(builder.phi(label, list(zip(regs, blocks, strict=True))))
    in_order = iter(merged)
    return mapped(values[0], Reg, lambda _: next(in_order))


def select(builder: Translation, condition: Reg, if_true: Value, if_false: Value) -> Value:
    """Choose between two values with no branch."""
    unified = unify_variable(builder, RESULT, [if_true, if_false])
    if_true = convert(builder, if_true, unified)
    false_regs = parts(convert(builder, if_false, unified), Reg)
    return mapped(if_true, Reg, lambda reg: builder.select(condition, reg, next(false_regs)))


def unify_variable(builder: Translation, name: str, values: Sequence[Value]) -> Value:
    """A value whose form can hold any of these. If there is none, the error names the variable."""
    try:
        unified = reduce(unify, values)
        return mapped(unified, Either, _as_widest_number) if builder.is_kernel else unified
    except CompileError as fault:
        subject = "this value" if name.startswith("$") else name.rstrip(CARRIED)
        raise CompileError(
            f"{subject} {fault}; in a compiled system it must be one kind of thing, "
            "so start it as that, as in np.zeros(3) for a vector"
        ) from None


def _as_widest_number(value: Either) -> Value:
    """In a kernel, what is an int on one path and a float on another is a float."""
    if not all(isinstance(option, Number) for option in value.options):
        return value
    cls = widest_class(option.cls for option in parts(value.options, Number))
    return numbers.constant(cls(0))


def convert(builder: Translation, value: Value, unified: Value) -> Value:
    """The value in the form of `unified`, which came from unifying it with others."""
    if value is unified or form(value) == form(unified):
        return value
    match unified, value:
        case Maybe() as maybe, _:
            return _into_maybe(builder, value, maybe)
        case Either() as either, _:
            return _into_either(builder, value, either)
        case Choice() as choice, _:
            return _into_choice(builder, value, choice)
        case Number(cls=cls), _:
            return numbers.convert(builder, as_number(builder, value), cls)
        case Tuple(forms, cls), Tuple(items):
            return Tuple(_convert_all(builder, items, forms), cls)
        case Method() as method, Method(owner=owner):
            return replace(method, owner=convert(builder, owner, method.owner))
        case DeferredCall() as call, DeferredCall(arguments=arguments):
            return replace(call, arguments=_convert_all(builder, arguments, call.arguments))
        case Vector(locked=locked), Vector() as vector:
            return replace(vector, locked=locked)
    raise AssertionError(f"{value} was unified as {unified}")


def _convert_all(builder: Translation, values: Sequence[Value], forms: Sequence[Value]) -> tuple[Value, ...]:
    return tuple(convert(builder, value, unified) for value, unified in zip(values, forms, strict=True))


def _into_maybe(builder: Translation, value: Value, unified: Maybe) -> Maybe:
    inner = when_present(value, unified.absent)
    if inner is None:
        return mapped(unified, Reg, _zero_like)
    is_present = value.present if isinstance(value, Maybe) and inner is not value else TRUE
    return replace(unified, present=is_present, inner=convert(builder, inner, unified.inner))


def _into_choice(builder: Translation, value: Value, unified: Choice) -> Choice:
    forms = [form(option) for option in unified.options]
    new_indices = [whole(forms.index(form(option))) for option in choices_of(value)]
    index = look_up(builder, value.index, new_indices) if isinstance(value, Choice) else new_indices[0]
    return Choice(index, unified.options)


def _into_either(builder: Translation, value: Value, unified: Either) -> Either:
    """Numbers of one LLVM type share a register, so that LLVM can merge the code which treats them alike."""
    behaviours = [behaviour(option) for option in unified.options]
    by_new_index = {behaviours.index(behaviour(option)): option for option in alternatives(value)}
    new_indices = [whole(index) for index in by_new_index]
    chosen = look_up(builder, value.index, new_indices) if isinstance(value, Either) else new_indices[0]

    converted = {}
    shared_regs = {}
    for index, option in by_new_index.items():
        option = convert(builder, option, unified.options[index])
        converted[index] = option
        if isinstance(option, Number):
            shared_regs[option.reg.type] = option.reg

    options = []
    for index, option in enumerate(unified.options):
        if index in converted:
            options.append(converted[index])
        elif isinstance(option, Number) and option.reg.type in shared_regs:
            options.append(Number(shared_regs[option.reg.type], option.cls))
        else:
            options.append(mapped(option, Reg, _zero_like))
    return Either(chosen, tuple(options))


def _zero_like(reg: Reg) -> Reg:
    """A harmless constant, for a register that means nothing on this path."""
    if reg.type == "ptr":
        return NOWHERE
    if reg.type == "i1":
        return FALSE
    return Reg(reg.type, "zeroinitializer")


# Where a path splits


def cases(builder: Translation, index: Reg, branches: Sequence[Callable[[], Value]]) -> Value:
    """Write a switch, and return the value of the branch that it takes. `index` must be in range."""
    labels = [builder.block() for _ in branches]
    targets = " ".join(f"{index.type} {number}, label %{label}" for number, label in enumerate(labels[1:], 1))
    builder.do(f"switch {index}, label %{labels[0]} [{targets}]")
    edges = []
    for label, write_branch in zip(labels, branches, strict=True):
        builder.here = label
        with suppress(DeadEnd):
            result = write_branch()
            edges.append(Edge(builder.here, {RESULT: result}))
    if not edges:
        raise DeadEnd
    return join(builder, edges)[RESULT]


def for_each_option(builder: Translation, value: Value, action: Callable[[Value], Value]) -> Value:
    """Write `action` once for each thing that the value may be. It never gets a Maybe, Choice or Either.

    If the value is None, the code raises.
    """
    value = present(builder, value)
    if isinstance(value, Choice):
        return cases(builder, value.index, [partial(action, lift(option)) for option in value.options])
    if isinstance(value, Either):
        branches = [partial(for_each_option, builder, option, action) for option in value.options]
        return cases(builder, value.index, branches)
    return action(value)


def split_eithers(builder: Translation, values: Sequence[Value], action: Callable[..., Value]) -> Value:
    """Write `action(*values)` once for each combination of the options of the Eithers among the values.

    That includes an Either inside a Maybe. Unlike `for_each_option`, it passes on a Maybe or a Choice.
    """
    for position, value in enumerate(values):
        if isinstance(value, Maybe) and isinstance(value.inner, Either):
            options = tuple(replace(value, inner=option) for option in value.inner.options)
            value = Either(value.inner.index, options)
        if isinstance(value, Either):
            branches = []
            for option in value.options:
                narrowed = [*values[:position], option, *values[position + 1 :]]
                branches.append(partial(split_eithers, builder, narrowed, action))
            return cases(builder, value.index, branches)
    return action(*values)


def look_up(builder: Translation, index: Reg, table: Sequence[Reg]) -> Reg:
    """`table[index]`, with no branch. An index that is out of range gives the first item."""
    constants = [_as_constant(reg) for reg in table]
    if len(table) > _MOST_SELECTED and index.type == "i64" and None not in constants:
        memory = builder.constant_bytes(np.array(constants, np.int64).tobytes())
        in_range = builder.select(builder.op("icmp ult", index, len(table)), index, whole(0))
        return builder.cast("trunc", builder.load("i64", memory, in_range), table[0].type)
    result = table[0]
    for position, reg in enumerate(table[1:], 1):
        result = builder.select(builder.op("icmp eq", index, position), reg, result)
    return result


def _as_constant(reg: Reg) -> int | None:
    """The value of a constant that is a whole number or a condition."""
    if reg in (TRUE, FALSE):
        return int(reg == TRUE)
    return int(reg.text) if reg.type == "i64" and reg.text.lstrip("-").isdecimal() else None


def present(builder: Translation, value: Value) -> Value:
    """Write the check that a value is not None, and return what it is then."""
    if value is NONE:
        builder.fail(_NONE_WHERE_NEEDED)
    if isinstance(value, Maybe):
        builder.fail_if(builder.negated(value.present), _NONE_WHERE_NEEDED)
        return value.inner
    return value


def as_number(builder: Translation, value: Value) -> Number:
    """The value in a register. An Either takes its widest class, so split it first if the class matters."""
    if isinstance(value, Number):
        return value
    number = value if isinstance(value, Either) else for_each_option(builder, value, loosened)
    if isinstance(number, Number):
        return number
    if isinstance(number, Either) and is_numeric(number):
        options = [as_number(builder, option) for option in number.options]
        cls = widest_class(option.cls for option in options)
        regs = [numbers.convert(builder, option, cls).reg for option in options]
        return Number(look_up(builder, number.index, regs), cls)
    hint = "; take one of its numbers, or maths.length of it" if isinstance(value, Vector) else ""
    raise CompileError(f"expected a number, not {value}".rstrip(",") + hint)
