"""Where paths through the code meet, and a variable may come with a different value along each."""

import operator
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial, reduce
from typing import Any, NamedTuple

import numpy as np

from engine.compiler import numbers
from engine.compiler.code import FALSE, TRUE, Reg, whole
from engine.compiler.translation import NOWHERE, Translation, error
from engine.compiler.values import (
    NONE,
    UNSET,
    Choice,
    CompileError,
    Const,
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
    is_number,
    lift,
    mapped,
    parts,
)


class Edge(NamedTuple):
    """A block that has yet to jump, and the variables at its end."""

    block: str
    variables: dict[str, Value]


def unify(a: Value, b: Value) -> Value:
    """A value of a form that can hold either. Its registers mean nothing."""
    if a is b or form(a) == form(b):
        return a
    for absent in (UNSET, NONE):
        inners = [_when_present(each, absent) for each in (a, b)]
        if inners != [a, b]:
            is_entity = any(isinstance(each, Maybe) and each.is_entity for each in (a, b))
            return Maybe(TRUE, reduce(unify, filter(None, inners)), absent, is_entity)
    if _options(a) and _options(b):
        return Choice(whole(0), tuple({form(each): each for each in _options(a) + _options(b)}.values()))
    if _family(a) is not None and _family(a) == _family(b):
        return _united(a, b)
    match a, b:
        case Method(function) as first, Method(other) as second if function is other:
            return replace(first, owner=unify(first.owner, second.owner))
        case DeferredCall() as first, DeferredCall() as second if form(replace(first, arguments=())) == form(
            replace(second, arguments=())
        ) and len(first.arguments) == len(second.arguments):
            return replace(first, arguments=tuple(map(unify, first.arguments, second.arguments)))
    raise CompileError(f"is {a} on one path and {b} on another")


def _family(value: Value) -> Hashable:
    """Equal for the values that one variable may hold: numbers, sequences of one length, or objects."""
    match value:
        case Either(_, options):
            return _family(options[0])
        case Vector(size=size):
            return size
        case Tuple(items):
            return len(items)
        case Number():
            return "number"
        case Const() | Choice() if all(map(is_number, _options(value) or [getattr(value, "value", None)])):
            return "number"
    return "object" if value.is_object else None


def _behaviour(value: Value) -> Hashable:
    """Equal for the values of one family that a single form can hold without changing what they do."""
    value = _as_option(value)
    match value:
        case Vector():
            return Vector, form(replace(value, locked=""))
        case Tuple(_, cls):
            return Tuple, cls
    return Choice if _options(value) else form(value)


def _as_option(value: Value) -> Value:
    return value if _options(value) or isinstance(value, Tuple) else loosened(value)


def _alternatives(value: Value) -> tuple[Value, ...]:
    return value.options if isinstance(value, Either) else (value,)


def _united(a: Value, b: Value) -> Value:
    options: dict[Hashable, Value] = {}
    for new in map(_as_option, (*_alternatives(a), *_alternatives(b))):
        old = options.setdefault(_behaviour(new), new)
        if isinstance(old, Vector) and isinstance(new, Vector):
            options[_behaviour(new)] = replace(old, locked=old.locked or new.locked)
        elif isinstance(old, Tuple) and isinstance(new, Tuple):
            options[_behaviour(new)] = replace(old, items=tuple(map(unify, old.items, new.items)))
        else:
            options[_behaviour(new)] = unify(old, new)
    return Either(whole(0), tuple(options.values())) if len(options) > 1 else options.popitem()[1]


def _into_either(c: Translation, value: Value, to: Either) -> Either:
    """Numbers that are held alike share a register, so that code which treats them alike can be merged."""
    behaviours = [_behaviour(each) for each in to.options]
    given = {behaviours.index(_behaviour(each)): each for each in _alternatives(value)}
    places = [whole(k) for k in given]
    index = look_up(c, value.index, places) if isinstance(value, Either) else places[0]
    options = {k: convert(c, each, to.options[k]) for k, each in given.items()}
    regs = {each.reg.type: each.reg for each in options.values() if isinstance(each, Number)}
    for k, option in enumerate(to.options):
        if k not in options:
            options[k] = mapped(option, Reg, _blank)
            if isinstance(option, Number) and option.reg.type in regs:
                options[k] = Number(regs[option.reg.type], option.cls)
    return Either(index, tuple(options[k] for k in range(len(to.options))))


def loosened(value: Value) -> Value:
    """With its constant numbers as ordinary ones."""
    if isinstance(value, Const) and is_number(value.value):
        return numbers.constant(value.value)
    if isinstance(value, Tuple):
        return replace(value, items=tuple(each if _options(each) else loosened(each) for each in value.items))
    return value


def convert(c: Translation, value: Value, to: Value) -> Value:
    """A value in the form that `unify` gave."""
    if value is to or form(value) == form(to):
        return value
    match to, value:
        case Maybe(), _:
            inner = _when_present(value, to.absent)
            if inner is None:
                return mapped(to, Reg, _blank)  # type: ignore[no-any-return]
            present = value.present if isinstance(value, Maybe) and inner is not value else TRUE
            return replace(to, present=present, inner=convert(c, inner, to.inner))
        case Either(), _:
            return _into_either(c, value, to)
        case Choice(_, options), _:
            known = [form(each) for each in options]
            places = [whole(known.index(form(each))) for each in _options(value)]
            return Choice(
                look_up(c, value.index, places) if isinstance(value, Choice) else places[0], options
            )
        case Number(_, cls), _:
            return numbers.convert(c, as_number(c, value), cls)
        case Tuple(items, cls), Tuple(own):
            return Tuple(tuple(convert(c, *pair) for pair in zip(own, items, strict=True)), cls)
        case Method(_, owner), Method(_, own):
            return replace(to, owner=convert(c, own, owner))
        case DeferredCall(_, items), DeferredCall(_, own):
            return replace(to, arguments=tuple(convert(c, *pair) for pair in zip(own, items, strict=True)))
        case Vector(), Vector():
            return replace(value, locked=to.locked)
    raise AssertionError(f"{value} was unified as {to}")


def unify_variable(c: Translation, name: str, values: Sequence[Value]) -> Value:
    try:
        united = reduce(unify, values)
        return mapped(united, Either, _widest_number) if c.is_kernel else united
    except CompileError as refusal:
        known = "this value" if name.startswith("$") else name
        raise CompileError(
            f"{known} {refusal}; in a compiled system it must be one kind of thing, "
            "so start it as that, as in np.zeros(3) for a vector"
        ) from None


def _widest_number(value: Either) -> Value:
    """In a kernel, what is an int on one path and a float on another is a float."""
    if not all(isinstance(each, Number) for each in value.options):
        return value
    cls = reduce(_either_number, (each.cls for each in parts(value.options, Number)))
    return numbers.constant(cls(0))


def join(c: Translation, edges: Sequence[Edge]) -> dict[str, Value]:
    """Go on in a block that these edges lead to. Returns the variables there."""
    if len(edges) == 1:
        c.here = edges[0].block
        return edges[0].variables
    label, joined = c.block(), {}
    ends = [edge.block for edge in edges]
    incoming: dict[str, list[Value]] = {}
    for name in {name: None for edge in edges for name in edge.variables}:
        values = [edge.variables.get(name, UNSET) for edge in edges]
        if all(value is values[0] for value in values):
            joined[name] = values[0]
            continue
        to, incoming[name] = unify_variable(c, name, values), []
        for k, value in enumerate(values):
            c.here = ends[k]
            incoming[name].append(convert(c, value, to))
            ends[k] = c.here
    for name, values in incoming.items():
        merged = (
            regs[0] if len(set(regs)) == 1 else c.phi(label, list(zip(regs, ends, strict=True)))
            for regs in zip(*map(parts, values), strict=True)
        )
        joined[name] = mapped(values[0], Reg, lambda _: next(merged))  # noqa: B023
    for c.here in ends:
        c.jump(label)
    c.here = label
    return joined


def cases(c: Translation, index: Reg, branches: Sequence[Callable[[], Value]]) -> Value:
    """The value of the branch that `index` names, which is in range."""
    labels = [c.block() for _ in branches]
    targets = " ".join(f"{index.type} {k}, label %{label}" for k, label in enumerate(labels) if k)
    c.do(f"switch {index}, label %{labels[0]} [{targets}]")
    edges = []
    for c.here, branch in zip(labels, branches, strict=True):
        with suppress(DeadEnd):
            result = branch()
            edges.append(Edge(c.here, {"$": result}))
    if not edges:
        raise DeadEnd
    return join(c, edges)["$"]


def for_each_option(c: Translation, value: Value, action: Callable[[Value], Value]) -> Value:
    """`action` of a value that is not None, a Choice or an Either. None raises at run time."""
    value = present(c, value)
    if isinstance(value, Choice):
        return cases(c, value.index, [lambda each=each: action(lift(each)) for each in value.options])
    if isinstance(value, Either):
        return cases(c, value.index, [partial(for_each_option, c, each, action) for each in value.options])
    return action(value)


def spread(c: Translation, values: Sequence[Value], action: Callable[..., Value]) -> Value:
    """`action` of these values, with each Either among them, even inside a Maybe, as one of its options."""
    for k, value in enumerate(values):
        if isinstance(value, Maybe) and isinstance(value.inner, Either):
            inner = value.inner
            value = Either(inner.index, tuple(replace(value, inner=each) for each in inner.options))
        if isinstance(value, Either):
            choices = ([*values[:k], each, *values[k + 1 :]] for each in value.options)
            return cases(c, value.index, [partial(spread, c, each, action) for each in choices])
    return action(*values)


def select(c: Translation, condition: Reg, a: Value, b: Value) -> Value:
    to = unify_variable(c, "$", [a, b])
    a, others = convert(c, a, to), parts(convert(c, b, to))
    return mapped(a, Reg, lambda reg: c.select(condition, reg, next(others)))  # type: ignore[no-any-return]


def look_up(c: Translation, index: Reg, table: Sequence[Reg]) -> Reg:
    found = table[0]
    for k, reg in enumerate(table[1:], 1):
        found = c.select(c.op("icmp eq", index, k), reg, found)
    return found


def present(c: Translation, value: Value) -> Value:
    """The value, where None would be a mistake."""
    fault = error(TypeError, "this is None, where a value is needed; check it first")
    if value is NONE:
        c.fail(fault)
    if isinstance(value, Maybe):
        c.fail_if(c.negated(value.present), fault)
        return value.inner
    return value


def as_number(c: Translation, value: Value) -> Number:
    """An Either becomes its widest class, so `spread` it first where the class matters."""
    if isinstance(value, Number):
        return value
    number = for_each_option(c, value, loosened) if not isinstance(value, Either) else value
    if isinstance(number, Either):
        options = [as_number(c, each) for each in number.options] if _family(number) == "number" else []
        if options:
            cls = reduce(_either_number, (each.cls for each in options))
            return Number(look_up(c, number.index, [numbers.convert(c, x, cls).reg for x in options]), cls)
    if not isinstance(number, Number):
        hint = "; take one of its numbers, or maths.length of it" * isinstance(value, Vector)
        raise CompileError(f"expected a number, not {value}".rstrip(",") + hint)
    return number


def _when_present(value: Value, absent: Const) -> Value | None:
    if isinstance(value, Maybe) and value.absent is absent:
        return value.inner
    return None if value is absent else value


def _options(value: Value) -> tuple[Any, ...]:
    if isinstance(value, Const) and (not is_number(value.value) or hasattr(value.value, "name")):
        return (value.value,)
    return value.options if isinstance(value, Choice) else ()


def _either_number(a: type, b: type) -> type:
    """Wide enough to lose nothing of either."""
    kinds = {numbers.kind_of(a), numbers.kind_of(b)}
    if kinds == {"b"}:
        return bool
    if "f" not in kinds:
        return int
    return float if numbers.result_of(operator.add, a, b) is float else np.float64


def _blank(reg: Reg) -> Reg:
    return {"ptr": NOWHERE, "i1": FALSE}.get(reg.type) or Reg(reg.type, "zeroinitializer")
