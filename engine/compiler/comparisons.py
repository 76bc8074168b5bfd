"""Python's ==, !=, `is` and `in`, which work between values of any kinds."""

import operator
from collections.abc import Iterable
from functools import partial, reduce

from engine.compiler import arithmetic
from engine.compiler.array_values import ArrayValue
from engine.compiler.code import FALSE, TRUE, Reg, boolean
from engine.compiler.operators import (
    ambiguous_truth,
    container_of,
    elements,
    elementwise,
    flag,
    folded,
    holds_either,
    is_matrix,
    truth,
)
from engine.compiler.phi import for_each_option, look_up, split_eithers
from engine.compiler.translation import Translation
from engine.compiler.unification import loosened
from engine.compiler.values import (
    NONE,
    Choice,
    CompileError,
    Const,
    DictValue,
    Either,
    Maybe,
    Number,
    PythonFunction,
    Tuple,
    Value,
    Vector,
    lift,
)

_PLAIN_DATA = (Const, Number, Tuple, Vector)


def equality(builder: Translation, function: PythonFunction, a: Value, b: Value) -> Value:
    """`function` is `operator.eq`, `ne`, `is_` or `is_not`. Comparing a vector's value gives a vector."""
    if holds_either(a) or holds_either(b):
        return split_eithers(builder, [a, b], partial(equality, builder, function))
    is_by_value = function in (operator.eq, operator.ne)
    has_vector = isinstance(a, Vector | ArrayValue) or isinstance(b, Vector | ArrayValue)
    if is_by_value and has_vector and NONE not in (a, b):
        return elementwise(builder, partial(arithmetic.binary, builder, function), a, b)
    x = loosened(a)
    y = loosened(b)
    are_constants = isinstance(a, Const) and isinstance(b, Const)
    if is_by_value and isinstance(x, Number) and isinstance(y, Number) and not are_constants:
        return arithmetic.binary(builder, function, x, y)
    same = are_same(builder, operator.eq if is_by_value else operator.is_, a, b)
    return flag(same if function in (operator.eq, operator.is_) else builder.negated(same))


def differ(builder: Translation, a: Value, b: Value) -> Reg:
    """The condition `a != b`."""
    return truth(builder, equality(builder, operator.ne, a, b))


def are_same(builder: Translation, test: PythonFunction, a: Value, b: Value) -> Reg:
    """The condition `test(a, b)`, where `test` is `operator.eq` or `operator.is_`."""
    match a, b:
        case Const(first), Const(second):
            return boolean(test(first, second))
        case (Maybe() as maybe, other) | (other, Maybe() as maybe):
            return _is_maybe_same(builder, test, maybe, other)
        case (Either(), _) | (_, Either()):
            same = split_eithers(builder, [a, b], lambda x, y: flag(are_same(builder, test, x, y)))
            return truth(builder, same)
        case (Choice(index, options), other) | (other, Choice(index, options)):
            by_option = [are_same(builder, test, lift(option), other) for option in options]
            return look_up(builder, index, by_option)
    if a is b and test is operator.eq and isinstance(a, Tuple) and container_of(a) in (tuple, list):
        return TRUE  # Python takes an item to equal itself without comparing it, even if it is NaN.
    if isinstance(a, _PLAIN_DATA) and isinstance(b, _PLAIN_DATA):
        return _is_data_same(builder, test, loosened(a), loosened(b))
    if isinstance(a, Const | Number):
        return truth(builder, b.equals(builder, a))
    return truth(builder, a.equals(builder, b))


def _is_maybe_same(builder: Translation, test: PythonFunction, maybe: Maybe, other: Value) -> Reg:
    if maybe.is_entity and isinstance(other, Const) and other.value == 0:
        raise CompileError("a field that names no entity is None, and never 0; write `if not` before it")
    if other is NONE:
        return builder.negated(maybe.present)
    if_present = are_same(builder, test, maybe.inner, other)
    if_absent = are_same(builder, test, NONE, other)
    return builder.select(maybe.present, if_present, if_absent)


def _is_data_same(builder: Translation, test: PythonFunction, a: Value, b: Value) -> Reg:
    """They have been loosened, so a Const is no number. At most one of them is a Const."""
    if isinstance(a, Const) or isinstance(b, Const):
        return FALSE
    if isinstance(a, Number) and isinstance(b, Number):
        are_bools = a.cls is bool and b.cls is bool
        if test is operator.eq or are_bools:
            return arithmetic.compare(builder, operator.eq, a, b)
    if test is operator.is_:
        raise CompileError("use == for numbers and entities; `is` is for None and the members of an enum")
    if any(isinstance(value, Vector) or is_matrix(value) for value in (a, b)):
        raise ambiguous_truth()
    if not isinstance(a, Tuple) or not isinstance(b, Tuple):
        return FALSE
    if container_of(a) is not container_of(b) or len(a.items) != len(b.items):
        return FALSE
    if container_of(a) is set:
        raise CompileError("sets can't be compared in a compiled system; test their numbers with `in`")
    all_same = TRUE
    for first, second in zip(a.items, b.items, strict=True):
        all_same = builder.op("and", all_same, are_same(builder, test, first, second))
    return all_same


def contains(builder: Translation, container: Value, value: Value) -> Value:
    """`value in container`."""
    if holds_either(container) or holds_either(value):
        return split_eithers(builder, [container, value], partial(contains, builder))
    return for_each_option(builder, container, lambda option: _option_contains(builder, option, value))


def _option_contains(builder: Translation, container: Value, value: Value) -> Value:
    if isinstance(container, DictValue):
        container = lift(container.keys)
    if isinstance(container, Const) and isinstance(container.value, str) and isinstance(value, Const):
        return folded(builder, operator.contains, container, value)
    if is_matrix(container):
        raise CompileError("`in` doesn't work on a matrix here; test each row")
    if not isinstance(container, Tuple | Vector):
        return container.contains(builder, value)
    matches = [are_same(builder, operator.eq, value, item) for item in elements(builder, container)]
    if TRUE in matches:
        return Const(True)
    possible_matches = [match for match in matches if match != FALSE]
    if not possible_matches:
        return Const(False)
    return flag(reduce(partial(builder.op, "or"), possible_matches))


def is_among(value: object, items: Iterable[object]) -> bool:
    """This is compiled, as `in` for a container that can only be looped over."""
    for item in items:  # noqa: SIM110 (a generator can't be compiled)
        if item == value:
            return True
    return False
