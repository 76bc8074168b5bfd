"""Python's operators, on every kind of value."""

import enum
import operator
from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import Any

import numpy as np

from engine.compiler import numbers, vectors
from engine.compiler.code import FALSE, TRUE, Reg
from engine.compiler.phi import as_number, cases, for_each_option, look_up, loosened, present, spread
from engine.compiler.translation import Translation
from engine.compiler.values import (
    NONE,
    UNCOMPILED,
    Choice,
    CompileError,
    Const,
    DeferredCall,
    DictValue,
    Either,
    Maybe,
    Method,
    Number,
    Tuple,
    Value,
    Vector,
    lift,
)

_EQUALITY = (operator.eq, operator.ne, operator.is_, operator.is_not)
_SIGNS = {"add": "+", "sub": "-", "mul": "*", "truediv": "/", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}


def truth(c: Translation, value: Value) -> Reg:
    match value:
        case Const(constant):
            return TRUE if constant else FALSE
        case Number():
            return numbers.convert(c, value, bool).reg
        case Maybe(is_present, inner):
            return c.select(is_present, truth(c, inner), FALSE)
        case Choice(index, options):
            return look_up(c, index, [TRUE if each else FALSE for each in options])
        case Either(index, options):
            return as_number(c, cases(c, index, [lambda x=x: flag(truth(c, x)) for x in options])).reg
        case Tuple(items) | DictValue(_, items) if not is_matrix(value):
            return TRUE if items else FALSE
        case Vector() | Tuple():
            raise CompileError(
                "a vector is neither true nor false; test one of its numbers, maths.length of it, "
                "or .any() or .all() of a comparison"
            )
        case Method():
            raise CompileError(f"{value} is always true")
    return truth(c, value.attribute(c, "__bool__"))


def flag(reg: Reg) -> Value:
    return Const(reg == TRUE) if reg in (TRUE, FALSE) else Number(reg, bool)


def elements(c: Translation, value: Value) -> Sequence[Value]:
    """The items of something whose length is known now."""
    value = present(c, value)
    if isinstance(value, Vector):
        return vectors.read(c, value)
    if isinstance(value, Tuple):
        return value.items
    if isinstance(value, Either):
        return elements(c, for_each_option(c, value, lambda each: Tuple(tuple(elements(c, each)))))
    return value.elements(c)


def is_matrix(value: Value) -> bool:
    return isinstance(value, Tuple) and value.cls is np.ndarray


def with_one_class(c: Translation, items: Sequence[Value], action: Callable[[list[Number]], Value]) -> Value:
    """`action` of these numbers as they would be in an array of them all."""
    items = [present(c, each) for each in items]
    options = [each.options if isinstance(each, Either) else [each] for each in items]
    classes: set[type] = {np.bool_}
    for own in options:
        classes = {vectors.element_class(cls, as_number(c, each).cls) for cls in classes for each in own}
    if len(classes) == 1:
        (cls,) = classes
        return action([numbers.convert(c, as_number(c, each), cls) for each in items])
    k = next(k for k, each in enumerate(items) if isinstance(each, Either))
    return spread(c, [items[k]], lambda each: with_one_class(c, [*items[:k], each, *items[k + 1 :]], action))


def floats(c: Translation, value: Value, *sizes: int) -> list[Number]:
    """The numbers of a vector or a tuple, as Python's floats."""
    items = elements(c, value)
    if sizes and len(items) not in sizes:
        raise CompileError(f"expected {' or '.join(map(str, sizes))} numbers, not {value}")
    return [numbers.convert(c, as_number(c, item), float) for item in items]


def elementwise(c: Translation, action: Callable[..., Number], *given: Value) -> Value:
    """`action` of numbers, or of each place in vectors, as numpy would."""
    arrays = [as_vector(c, present(c, each)) for each in given]
    if any(isinstance(each, Either) for each in arrays):
        return spread(c, arrays, partial(elementwise, c, action))
    columns = [broadcast(c, each) for each in arrays]
    sizes = {len(column) for column in columns} - {1}
    if len(sizes) > 1:
        raise CompileError(f"can't combine {' with '.join(map(str, given))}, since their lengths differ")
    results = [action(*(each[k % len(each)] for each in columns)) for k in range(max(sizes, default=1))]
    if any(isinstance(each, Vector) for each in arrays):
        return vectors.make(c, results)
    return results[0]


def as_vector(c: Translation, value: Value) -> Value:
    if not isinstance(value, Tuple):
        return value
    if not value.items or container_of(value) is set:
        raise CompileError(f"expected numbers in order, not {value}")
    return with_one_class(c, value.items, partial(vectors.make, c))


def broadcast(c: Translation, value: Value) -> list[Number]:
    value = present(c, value)
    return vectors.read(c, value) if isinstance(value, Vector) else [_for_numpy(c, value)]


def _for_numpy(c: Translation, value: Value) -> Number:
    """To numpy, an IntEnum's member is an int64, and not an int that takes the class of what it meets."""
    number = as_number(c, value)
    sample = value.options[0] if isinstance(value, Choice) else getattr(value, "value", None)
    if isinstance(sample, enum.Enum) and number.cls is int:
        return numbers.convert(c, number, np.int64)
    return number


def folded(c: Translation, function: Callable[..., Any], *given: Const) -> Value:
    """Do it now. If it raises, so will the code, should it come here."""
    try:
        return lift(function(*(each.value for each in given)))
    except (ArithmeticError, LookupError, ValueError):
        c.fail(DeferredCall(function, given))
    except TypeError as fault:
        raise CompileError(str(fault)) from None


def unary(c: Translation, function: Callable[..., Any], value: Value) -> Value:
    if function is operator.not_:
        return flag(c.negated(truth(c, value)))
    if isinstance(value, Const) and value is not NONE:
        return folded(c, function, value)
    value = present(c, value)
    if isinstance(value, Either | Choice):
        return for_each_option(c, value, partial(unary, c, function))
    if isinstance(value, Tuple):
        raise _not_a_vector(value)
    return elementwise(c, partial(numbers.unary, c, function), value)


def binary(c: Translation, function: Callable[..., Any], a: Value, b: Value) -> Value:
    if type(a) is type(b) is Number and function not in _EQUALITY[2:] and function is not operator.matmul:
        return numbers.binary(c, function, a, b)
    if any(isinstance(each.inner if isinstance(each, Maybe) else each, Either) for each in (a, b)):
        return spread(c, [a, b], partial(binary, c, function))
    if function is operator.contains:
        return for_each_option(c, a, lambda each: _contains(c, each, b))
    if function in _EQUALITY:
        return _equality(c, function, a, b)
    if isinstance(a, Maybe | Choice) or a is NONE:
        return for_each_option(c, a, lambda each: binary(c, function, each, b))
    if isinstance(b, Maybe | Choice) or b is NONE:
        return for_each_option(c, b, lambda each: binary(c, function, a, each))
    if isinstance(a, Const) and isinstance(b, Const):
        return folded(c, function, a, b)
    if _is_text(a) and function in (operator.add, operator.mod):
        return DeferredCall(function, (a, b))
    if function is operator.matmul:
        return _product(c, elements(c, a), elements(c, b))
    if isinstance(a, Vector) or isinstance(b, Vector):
        return elementwise(c, partial(numbers.binary, c, function), a, b)
    if (
        isinstance(a, Tuple)
        and isinstance(b, Tuple)
        and function is operator.add
        and container_of(a) is container_of(b) in (tuple, list)
    ):
        return Tuple(a.items + b.items, container_of(a))
    if isinstance(a, Tuple) or isinstance(b, Tuple):
        raise _not_a_vector(a if isinstance(a, Tuple) else b)
    x, y = loosened(a), loosened(b)
    if isinstance(x, Number) and isinstance(y, Number):
        if issubclass(x.cls, np.generic) or issubclass(y.cls, np.generic):
            return numbers.binary(c, function, _for_numpy(c, a), _for_numpy(c, b))
        return numbers.binary(c, function, x, y)
    raise CompileError(f"{a} and {b} don't work with {_SIGNS.get(function.__name__, function.__name__)}")


def container_of(value: Tuple) -> type:
    """A named tuple counts as a tuple, and a frozenset as a set."""
    return tuple if issubclass(value.cls, tuple) else set if value.cls is frozenset else value.cls


def _product(c: Translation, a: Sequence[Value], b: Sequence[Value]) -> Value:
    """`a @ b`, where either may be the rows of a matrix."""
    if isinstance(a[0], Vector | Tuple):
        return c.run(np.array, Tuple(tuple(_product(c, elements(c, row), b) for row in a)))
    if len(a) != len(b):
        raise CompileError(f"@ can't take lengths of {len(a)} and {len(b)}")
    return reduce(partial(binary, c, operator.add), map(partial(binary, c, operator.mul), a, b))


def in_place(c: Translation, function: Callable[..., Any], a: Value, b: Value) -> Value:
    """`a += b` and the like, which change a vector where it is."""
    a = present(c, a)
    if isinstance(a, Either) or (isinstance(a, Vector) and isinstance(b, Either)):
        return spread(c, [a, b], partial(in_place, c, function))
    if isinstance(a, Tuple) and container_of(a) is not tuple:
        raise unchangeable(a)
    result = binary(c, function, a, b)
    return for_each_option(c, result, partial(_put_back, c, a)) if isinstance(a, Vector) else result


def _put_back(c: Translation, a: Vector, result: Value) -> Value:
    if not isinstance(result, Vector) or result.size != a.size:
        raise CompileError(f"{result} doesn't fit in {a}")
    if not np.can_cast(result.cls, a.cls, "same_kind"):
        raise CompileError(
            "this vector holds whole numbers; start it with floats, as in np.array((0.0, 0.0, 0.0))"
        )
    vectors.write(c, a, vectors.read(c, result))
    return a


def _equality(c: Translation, function: Callable[..., Any], a: Value, b: Value) -> Value:
    if function in _EQUALITY[:2] and (isinstance(a, Vector) or isinstance(b, Vector)) and NONE not in (a, b):
        return elementwise(c, partial(numbers.binary, c, function), a, b)
    x = loosened(a)
    y = loosened(b)
    is_known = isinstance(a, Const) and isinstance(b, Const)
    if function in _EQUALITY[:2] and isinstance(x, Number) and isinstance(y, Number) and not is_known:
        return numbers.binary(c, function, x, y)
    same = are_same(c, operator.eq if function in _EQUALITY[:2] else operator.is_, a, b)
    return flag(same if function in (operator.eq, operator.is_) else c.negated(same))


def are_same(c: Translation, test: Callable[[Any, Any], Any], a: Value, b: Value) -> Reg:
    match a, b:
        case Const(first), Const(second):
            return TRUE if test(first, second) else FALSE
        case (Maybe() as maybe, other) | (other, Maybe() as maybe):
            if maybe.is_entity and isinstance(other, Const) and other.value == 0:
                raise CompileError(
                    "a field that names no entity is None, and never 0; write `if not` before it"
                )
            if other is NONE:
                return c.negated(maybe.present)
            return c.select(
                maybe.present, are_same(c, test, maybe.inner, other), are_same(c, test, NONE, other)
            )
        case (Either(), _) | (_, Either()):
            return truth(c, spread(c, [a, b], lambda first, second: flag(are_same(c, test, first, second))))
        case (Choice(index, options), other) | (other, Choice(index, options)):
            return look_up(c, index, [are_same(c, test, lift(each), other) for each in options])
        case (Const() | Number() | Tuple() | Vector(), Const() | Number() | Tuple() | Vector()):
            return _same_data(c, test, loosened(a), loosened(b))
    return truth(c, b.equals(c, a) if isinstance(a, Const | Number) else a.equals(c, b))


def _same_data(c: Translation, test: Callable[[Any, Any], Any], a: Value, b: Value) -> Reg:
    if isinstance(a, Const) or isinstance(b, Const):
        return FALSE
    if isinstance(a, Number) and isinstance(b, Number) and (test is operator.eq or a.cls is b.cls is bool):
        return numbers.binary(c, operator.eq, a, b).reg
    if test is operator.is_:
        raise CompileError("use == for numbers and entities; `is` is for None and the members of an enum")
    for each in (a, b):
        if isinstance(each, Vector) or is_matrix(each):
            return truth(c, each)
    if (
        isinstance(a, Tuple)
        and isinstance(b, Tuple)
        and container_of(a) is container_of(b)
        and len(a.items) == len(b.items)
    ):
        if container_of(a) is set:
            raise CompileError("sets can't be compared in a compiled system; test their numbers with `in`")
        return reduce(partial(c.op, "and"), map(partial(are_same, c, test), a.items, b.items), TRUE)
    return FALSE


def _contains(c: Translation, container: Value, value: Value) -> Value:
    if isinstance(container, DictValue):
        container = lift(container.keys)
    if isinstance(container, Const) and isinstance(container.value, str) and isinstance(value, Const):
        return folded(c, operator.contains, container, value)
    if is_matrix(container):
        raise CompileError("`in` doesn't work on a matrix here; test each row")
    if not isinstance(container, Tuple | Vector):
        return container.contains(c, value)
    matches = [
        reg for each in elements(c, container) if (reg := are_same(c, operator.eq, value, each)) != FALSE
    ]
    return flag(TRUE if TRUE in matches else reduce(partial(c.op, "or"), matches) if matches else FALSE)


def is_among(value: Any, items: Any) -> bool:
    """`in`, to be compiled for what can only be looped over."""
    for each in items:  # noqa: SIM110
        if each == value:
            return True
    return False


def _is_text(value: Value) -> bool:
    if isinstance(value, DeferredCall):
        return value.function in (str, repr, ascii, format, str.format, operator.add, operator.mod)
    return isinstance(value, Const) and isinstance(value.value, str)


def _not_a_vector(value: Value) -> CompileError:
    return CompileError(f"{value} is not a vector, so it has no arithmetic; put np.array() around it")


def unchangeable(value: Value) -> CompileError:
    return CompileError(
        f"{value} can't be changed in a compiled system; use a vector, such as np.zeros(3), or {UNCOMPILED}"
    )
