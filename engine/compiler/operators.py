"""Python's arithmetic operators on every kind of value, and the coercions that they rest on."""

import enum
import operator
from collections.abc import Callable, Sequence
from functools import partial, reduce

import numpy as np

from engine.compiler import arithmetic, numbers, vectors
from engine.compiler.array_values import ArrayValue
from engine.compiler.code import FALSE, TRUE, Reg, boolean
from engine.compiler.phi import as_number, cases, for_each_option, look_up, present, split_eithers
from engine.compiler.translation import Translation
from engine.compiler.unification import alternatives, loosened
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
    PythonFunction,
    Tuple,
    Value,
    Vector,
    lift,
)

_SYMBOLS = {"add": "+", "sub": "-", "mul": "*", "truediv": "/", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}
_TEXT_FUNCTIONS = (str, repr, ascii, format, str.format, operator.add, operator.mod)
"""A deferred call of one of these gives a text."""


# Truth


def truth(builder: Translation, value: Value) -> Reg:
    """`bool(value)`. It is TRUE or FALSE if that is known at compile time."""
    match value:
        case Const(constant):
            return boolean(constant)
        case Number():
            return numbers.convert(builder, value, bool).reg
        case Maybe(is_present, inner):
            return builder.select(is_present, truth(builder, inner), FALSE)
        case Choice(index, options):
            return look_up(builder, index, [boolean(option) for option in options])
        case Either(index, options):
            branches = [partial(as_bool, builder, option) for option in options]
            return as_number(builder, cases(builder, index, branches)).reg
        case Tuple(items=items) | DictValue(items=items) if not is_matrix(value):
            return boolean(items)
        case Vector() | Tuple():
            raise ambiguous_truth()
        case Method():
            raise CompileError(f"{value} is always true")
    return truth(builder, value.attribute(builder, "__bool__"))


def flag(condition: Reg) -> Value:
    """A condition as a Python bool."""
    if condition in (TRUE, FALSE):
        return Const(condition == TRUE)
    return Number(condition, bool)


def as_bool(builder: Translation, value: Value, /) -> Value:
    return flag(truth(builder, value))


# Sequences


def is_matrix(value: Value) -> bool:
    return isinstance(value, Tuple) and value.cls is np.ndarray


def container_of(value: Tuple) -> type:
    """Its class, where a named tuple counts as a tuple, and a frozenset as a set."""
    if issubclass(value.cls, tuple):
        return tuple
    return set if value.cls is frozenset else value.cls


def elements(builder: Translation, value: Value, expected: int = 0) -> Sequence[Value]:
    """The items of something whose length is known at compile time.

    If a count is `expected`, a row of any array will do too, and its length is checked at run time.
    """
    value = present(builder, value)
    if expected and isinstance(value, ArrayValue) and len(value.shape) == 1:
        value = value.to_vector(builder, expected)
    if isinstance(value, Const) and isinstance(value.value, enum.EnumType):
        value = lift(tuple(value.value))
    if isinstance(value, Vector):
        return vectors.read(builder, value)
    if isinstance(value, Tuple):
        return value.items
    if isinstance(value, Either):
        return elements(builder, for_each_option(builder, value, partial(as_tuple, builder)))
    return value.elements(builder)


def with_one_length(builder: Translation, a: Value, b: Value) -> tuple[Value, Value]:
    """Two operands that must be of one length. If just one is a row of an array, it becomes a vector."""
    if isinstance(a, ArrayValue) and len(a.shape) == 1 and isinstance(b, Vector | Tuple):
        return a.to_vector(builder, len(elements(builder, b))), b
    if isinstance(b, ArrayValue) and len(b.shape) == 1 and isinstance(a, Vector):
        return a, b.to_vector(builder, a.size)
    return a, b


def as_tuple(builder: Translation, value: Value, /) -> Tuple:
    return Tuple(tuple(elements(builder, value)))


def floats(builder: Translation, value: Value, *sizes: int) -> list[Number]:
    """The numbers of a vector or a tuple, as Python's floats. `sizes` lists its allowed lengths."""
    items = elements(builder, value, sizes[0] if len(sizes) == 1 else 0)
    if sizes and len(items) not in sizes:
        raise CompileError(f"expected {' or '.join(map(str, sizes))} numbers, not {value}")
    return [as_float(builder, item) for item in items]


def as_float(builder: Translation, value: Value) -> Number:
    return numbers.convert(builder, as_number(builder, value), float)


def with_one_class(
    builder: Translation, items: Sequence[Value], action: Callable[[list[Number]], Value]
) -> Value:
    """Write `action` for these numbers, converted as they would be in a numpy array of them all.

    If that array's class depends on which option an Either has, it is written for each.
    """
    items = [present(builder, item) for item in items]
    possible_classes: set[type] = {np.bool_}
    for item in items:
        possible_classes = {
            vectors.element_class(cls, as_number(builder, option).cls)
            for cls in possible_classes
            for option in alternatives(item)
        }
    if len(possible_classes) == 1:
        (cls,) = possible_classes
        return action([numbers.convert(builder, as_number(builder, item), cls) for item in items])
    position = next(index for index, item in enumerate(items) if isinstance(item, Either))

    def with_option(option: Value) -> Value:
        return with_one_class(builder, [*items[:position], option, *items[position + 1 :]], action)

    return split_eithers(builder, [items[position]], with_option)


def as_vector(builder: Translation, value: Value) -> Value:
    """A tuple or a list as a new vector. Any other value is returned as it is."""
    if not isinstance(value, Tuple):
        return value
    if not value.items or container_of(value) is set:
        raise CompileError(f"expected numbers in order, not {value}")
    return with_one_class(builder, value.items, partial(vectors.make, builder))


def numbers_of(builder: Translation, value: Value) -> list[Number]:
    """The numbers of a vector, or a lone number in a list, ready to be broadcast."""
    value = present(builder, value)
    if isinstance(value, Vector):
        return vectors.read(builder, value)
    return [_as_numpy_operand(builder, value)]


def elementwise(builder: Translation, action: Callable[..., Number], *operands: Value) -> Value:
    """Write `action` for some numbers, or for each index of some vectors, broadcasting as numpy does."""
    arrays = [present(builder, operand) for operand in operands]
    takes_matrices = any(isinstance(array, ArrayValue) for array in arrays)
    arrays = [each if takes_matrices and is_matrix(each) else as_vector(builder, each) for each in arrays]
    if any(isinstance(array, Either) for array in arrays):
        return split_eithers(builder, arrays, partial(elementwise, builder, action))
    for array in arrays:
        if isinstance(array, ArrayValue):
            return array.combine(builder, action, arrays)
    columns = [numbers_of(builder, array) for array in arrays]
    sizes = {len(column) for column in columns} - {1}
    if len(sizes) > 1:
        raise CompileError(f"can't combine {' with '.join(map(str, operands))}, since their lengths differ")
    results = []
    for index in range(max(sizes, default=1)):
        arguments = [column[index] if len(column) > 1 else column[0] for column in columns]
        results.append(action(*arguments))
    if any(isinstance(array, Vector) for array in arrays):
        return vectors.make(builder, results)
    return results[0]


def _as_numpy_operand(builder: Translation, value: Value) -> Number:
    """numpy takes an IntEnum's member as an int64. A plain int would take the class of the other operand."""
    number = as_number(builder, value)
    sample = value.options[0] if isinstance(value, Choice) else getattr(value, "value", None)
    if isinstance(sample, enum.Enum) and number.cls is int:
        return numbers.convert(builder, number, np.int64)
    return number


# Operators


def folded(builder: Translation, function: PythonFunction, *arguments: Const) -> Value:
    """Call a function of constants now. If that raises, so will the compiled code, should it come here."""
    try:
        return lift(function(*(argument.value for argument in arguments)))
    except (ArithmeticError, LookupError, ValueError):
        builder.fail(DeferredCall(function, arguments))
    except TypeError as fault:
        raise CompileError(str(fault)) from None


def unary(builder: Translation, function: PythonFunction, value: Value) -> Value:
    """`not value`, `-value`, `+value`, `~value` or `abs(value)`."""
    if function is operator.not_:
        return flag(builder.negated(truth(builder, value)))
    if isinstance(value, Const) and value is not NONE:
        return folded(builder, function, value)
    value = present(builder, value)
    if isinstance(value, Either | Choice):
        return for_each_option(builder, value, partial(unary, builder, function))
    if isinstance(value, Tuple):
        raise _not_a_vector(value)
    return elementwise(builder, partial(arithmetic.unary, builder, function), value)


def binary(builder: Translation, function: PythonFunction, a: Value, b: Value) -> Value:
    """Any binary operator but those of `comparisons`, which are ==, !=, `is` and `in`."""
    if isinstance(a, Number) and isinstance(b, Number) and function is not operator.matmul:
        return arithmetic.binary(builder, function, a, b)
    if holds_either(a) or holds_either(b):
        return split_eithers(builder, [a, b], partial(binary, builder, function))
    if isinstance(a, Maybe | Choice) or a is NONE:
        return for_each_option(builder, a, lambda option: binary(builder, function, option, b))
    if isinstance(b, Maybe | Choice) or b is NONE:
        return for_each_option(builder, b, lambda option: binary(builder, function, a, option))
    if isinstance(a, Const) and isinstance(b, Const):
        return folded(builder, function, a, b)
    if _is_text(a) and function in (operator.add, operator.mod):
        return DeferredCall(function, (a, b))
    if function is operator.matmul:
        a, b = with_one_length(builder, a, b)
        return _matrix_product(builder, elements(builder, a), elements(builder, b))
    if isinstance(a, Vector | ArrayValue) or isinstance(b, Vector | ArrayValue):
        return elementwise(builder, partial(arithmetic.binary, builder, function), a, b)
    if isinstance(a, Tuple) or isinstance(b, Tuple):
        return _concatenated(function, a, b)
    return _binary_on_scalars(builder, function, a, b)


def total_of(builder: Translation, terms: Sequence[Value]) -> Value:
    """The terms added up from first to last."""
    return reduce(partial(binary, builder, operator.add), terms)


def in_place(builder: Translation, function: PythonFunction, target: Value, operand: Value) -> Value:
    """`target += operand` and the like, which change a vector where it is."""
    target = present(builder, target)
    if isinstance(target, Either) or (isinstance(target, Vector) and isinstance(operand, Either)):
        return split_eithers(builder, [target, operand], partial(in_place, builder, function))
    if isinstance(target, Tuple) and container_of(target) is not tuple:
        raise unchangeable(target)
    if isinstance(target, ArrayValue):
        raise CompileError(f"can't change {target} in a compiled system; write `a = a + b` for a new array")
    result = binary(builder, function, target, operand)
    if isinstance(target, Vector):
        return for_each_option(builder, result, partial(_write_back, builder, target))
    return result


def holds_either(value: Value) -> bool:
    """Whether `split_eithers` would split this value."""
    return isinstance(value.inner if isinstance(value, Maybe) else value, Either)


def _binary_on_scalars(builder: Translation, function: PythonFunction, a: Value, b: Value) -> Value:
    x = loosened(a)
    y = loosened(b)
    if not isinstance(x, Number) or not isinstance(y, Number):
        symbol = _SYMBOLS.get(function.__name__, function.__name__)
        raise CompileError(f"{a} and {b} don't work with {symbol}")
    if issubclass(x.cls, np.generic) or issubclass(y.cls, np.generic):
        x = _as_numpy_operand(builder, a)
        y = _as_numpy_operand(builder, b)
    return arithmetic.binary(builder, function, x, y)


def _concatenated(function: PythonFunction, a: Value, b: Value) -> Value:
    """Adding two tuples, or two lists, is the only arithmetic that they have."""
    if function is operator.add and isinstance(a, Tuple) and isinstance(b, Tuple):
        cls = container_of(a)
        if cls in (tuple, list) and container_of(b) is cls:
            return Tuple(a.items + b.items, cls)
    raise _not_a_vector(a if isinstance(a, Tuple) else b)


def _matrix_product(builder: Translation, a: Sequence[Value], b: Sequence[Value]) -> Value:
    """`a @ b`, where each is the numbers of a vector or the rows of a matrix."""
    if isinstance(a[0], Vector | Tuple):
        rows = [_matrix_product(builder, elements(builder, row), b) for row in a]
        return builder.run(np.array, Tuple(tuple(rows)))
    if len(a) != len(b):
        raise CompileError(f"@ can't take lengths of {len(a)} and {len(b)}")
    products = map(partial(binary, builder, operator.mul), a, b)
    return reduce(partial(binary, builder, operator.add), products)


def _write_back(builder: Translation, target: Vector, result: Value) -> Value:
    if not isinstance(result, Vector) or result.size != target.size:
        raise CompileError(f"{result} doesn't fit in {target}")
    if not np.can_cast(result.cls, target.cls, "same_kind"):
        raise CompileError(
            "this vector holds whole numbers; start it with floats, as in np.array((0.0, 0.0, 0.0))"
        )
    vectors.write(builder, target, vectors.read(builder, result))
    return target


def _is_text(value: Value) -> bool:
    if isinstance(value, DeferredCall):
        return value.function in _TEXT_FUNCTIONS
    return isinstance(value, Const) and isinstance(value.value, str)


# Errors


def ambiguous_truth() -> CompileError:
    return CompileError(
        "a vector is neither true nor false; test one of its numbers, maths.length of it, "
        "or .any() or .all() of a comparison"
    )


def unchangeable(value: Value) -> CompileError:
    return CompileError(
        f"{value} can't be changed in a compiled system; use a vector, such as np.zeros(3), or {UNCOMPILED}"
    )


def _not_a_vector(value: Value) -> CompileError:
    return CompileError(f"{value} is not a vector, so it has no arithmetic; put np.array() around it")
