"""Replacements for the functions of Python, `math` and numpy that work on each number by itself."""

import math
import operator
from functools import partial

import numpy as np

from engine.compiler import arithmetic, numbers, rounding
from engine.compiler.code import Reg, real, whole
from engine.compiler.comparisons import equality
from engine.compiler.operators import as_float, binary, elementwise, flag, folded, truth, unary
from engine.compiler.phi import as_number
from engine.compiler.translation import Replacement, Replacements, Translation
from engine.compiler.values import (
    NONE,
    CompileError,
    Const,
    DeferredCall,
    Number,
    PythonFunction,
    Tuple,
    Value,
)

_INSTRUCTIONS = ("sqrt", "fabs", "copysign", "floor", "ceil", "trunc", "rint")
"""Each of these is a single instruction, and gives the same bits everywhere."""
_IN_MATH_AND_NUMPY = (
    *("sin", "cos", "tan", "asin", "acos", "atan", "atan2"),
    *("sinh", "cosh", "tanh", "asinh", "acosh", "atanh"),
    *("exp", "exp2", "expm1", "log2", "log10", "log1p", "cbrt", "fmod"),
)
_OF_TWO_NUMBERS = ("atan2", "copysign", "fmod", "pow")
_NEVER_RAISE = ("atan", "atan2", "tanh", "fabs", "copysign")
_RADIANS_PER_DEGREE = math.pi / 180
_DEGREES_PER_RADIAN = 180 / math.pi


def float_function(builder: Translation, name: str, *arguments: Number) -> Reg:
    """Write a function of float64s, by its name in C. Outside its domain it gives NaN or an infinity."""
    regs = [as_float(builder, argument).reg for argument in arguments]
    if name == "fmod":  # It is exact, so the C library's will do.
        return builder.op("frem", *regs)
    if name in _INSTRUCTIONS:
        return numbers.intrinsic(builder, name, *regs)
    return builder.elementary(name, *regs)


# Python's builtins


def _float(builder: Translation, value: Value, /) -> Value:
    if isinstance(value, Const):
        return folded(builder, float, value)
    return as_float(builder, value)


def _to_int(rounding_function: str, builder: Translation, value: Value, /) -> Value:
    """`rounding_function` is "floor", "ceil", "trunc" or "rint"."""
    number = as_number(builder, value)
    if numbers.is_float(number.cls):
        number = Number(float_function(builder, rounding_function, number), float)
    return numbers.convert(builder, number, int)


def _round(builder: Translation, value: Value, digits: Value = NONE, /) -> Value:
    if digits is NONE:
        return _to_int("rint", builder, value)
    number = as_number(builder, value)
    places = as_number(builder, digits)
    if numbers.is_float(places.cls) or number.cls is np.bool_:
        raise CompileError(f"round can't take {value} and {digits}")
    if numbers.is_float(number.cls):
        function = rounding.round_float if number.cls is float else rounding.round_numpy_float
        return builder.run(function, number, numbers.convert(builder, places, int))
    integer = numbers.convert(builder, number, int)
    rounded = builder.run(rounding.round_integer, integer, numbers.convert(builder, places, int))
    return numbers.convert(builder, as_number(builder, rounded), int if number.cls is bool else number.cls)


def _abs(builder: Translation, value: Value, /) -> Value:
    return unary(builder, abs, value)


def _pow(builder: Translation, base: Value, exponent: Value, /) -> Value:
    return binary(builder, operator.pow, base, exponent)


def _divmod(builder: Translation, dividend: Value, divisor: Value, /) -> Value:
    quotient = binary(builder, operator.floordiv, dividend, divisor)
    remainder = binary(builder, operator.mod, dividend, divisor)
    return Tuple((quotient, remainder))


# The module `math`


def _math_function(name: str, builder: Translation, x: Value, y: Value | None = None, /) -> Value:
    """The function of this name in `math`, which raises outside its domain."""
    arguments = [as_number(builder, value) for value in (x, y) if value is not None]
    if len(arguments) != (2 if name in _OF_TWO_NUMBERS else 1):
        raise CompileError(f"math.{name} can't take {len(arguments)} arguments")
    result = float_function(builder, name, *arguments)
    if name == "sqrt":
        is_negative = builder.op("fcmp olt", as_float(builder, x).reg, real(0.0))
        builder.fail_if(is_negative, DeferredCall(math.sqrt, tuple(arguments)))
    elif name not in _NEVER_RAISE:
        arithmetic.check_real(builder, result, getattr(math, name), *arguments)
    return Number(result, float)


def _log(builder: Translation, x: Value, base: Value | None = None, /) -> Value:
    natural = _math_function("log", builder, x)
    if base is None:
        return natural
    return binary(builder, operator.truediv, natural, _math_function("log", builder, base))


def _hypot(builder: Translation, first: Value, *others: Value) -> Value:
    """After the first coordinate, it takes in the others two at a time."""
    length = Number(float_function(builder, "fabs", as_float(builder, first)), float)
    for start in range(0, len(others), 2):
        coordinates = [as_float(builder, value) for value in others[start : start + 2]]
        name = "hypot3" if len(coordinates) == 2 else "hypot"
        length = Number(float_function(builder, name, length, *coordinates), float)
    return length


def _scaled(factor: float, builder: Translation, value: Value, /) -> Value:
    return binary(builder, operator.mul, as_float(builder, value), Const(factor))


def _isfinite(builder: Translation, value: Value, /) -> Value:
    return flag(numbers.is_finite(builder, as_float(builder, value).reg))


def _isnan(builder: Translation, value: Value, /) -> Value:
    return Number(arithmetic.is_nan(builder, as_float(builder, value)), bool)


def _isinf(builder: Translation, value: Value, /) -> Value:
    magnitude = unary(builder, abs, as_float(builder, value))
    return equality(builder, operator.eq, magnitude, Const(math.inf))


# numpy


def _numpy_function(function: PythonFunction, name: str, builder: Translation, *operands: Value) -> Value:
    """It is worked out in float64 by the `float_function` of this name, and converted to numpy's class."""
    if len(operands) != getattr(function, "nin", 1):
        raise CompileError(
            f"np.{function.__name__} can't take {len(operands)} arguments in a compiled system"
        )

    def of_numbers(*arguments: Number) -> Number:
        cls = numbers.result_of(function, *(argument.cls for argument in arguments))
        return numbers.convert(builder, Number(float_function(builder, name, *arguments), float), cls)

    return elementwise(builder, of_numbers, *operands)


def _numpy_float64(builder: Translation, value: Value, /) -> Value:
    return numbers.convert(builder, as_float(builder, value), np.float64)


def _numpy_abs(builder: Translation, value: Value, /) -> Value:
    def of_number(number: Number) -> Number:
        return arithmetic.unary(builder, abs, numbers.convert(builder, number, np.dtype(number.cls).type))

    return elementwise(builder, of_number, value)


def _numpy_sign(builder: Translation, value: Value, /) -> Value:
    """The sign of NaN is NaN."""

    def of_number(number: Number) -> Number:
        cls = numbers.result_of(np.sign, number.cls)
        is_positive = arithmetic.compare(builder, operator.gt, number, numbers.constant(0))
        is_negative = arithmetic.compare(builder, operator.lt, number, numbers.constant(0))
        one_if_positive = builder.cast("zext", is_positive, "i64")
        one_if_negative = builder.cast("zext", is_negative, "i64")
        sign = numbers.convert(builder, Number(builder.op("sub", one_if_positive, one_if_negative), int), cls)
        is_nan = arithmetic.is_nan(builder, number)
        return Number(builder.select(is_nan, numbers.convert(builder, number, cls).reg, sign.reg), cls)

    return elementwise(builder, of_number, value)


def _numpy_where(builder: Translation, tests: Value, if_true: Value, if_false: Value, /) -> Value:
    def of_numbers(test: Number, a: Number, b: Number) -> Number:
        cls = np.result_type(a.cls(1), b.cls(1)).type
        condition = truth(builder, test)
        a = numbers.convert(builder, a, cls)
        b = numbers.convert(builder, b, cls)
        return Number(builder.select(condition, a.reg, b.reg), cls)

    return elementwise(builder, of_numbers, tests, if_true, if_false)


def _numpy_scaled(factor: float, builder: Translation, value: Value, /) -> Value:
    def of_number(number: Number) -> Number:
        return arithmetic.binary(builder, operator.mul, number, numbers.constant(np.float64(factor)))

    return elementwise(builder, of_number, value)


def minimum(builder: Translation, a: Value, b: Value, /) -> Value:
    """`np.minimum`."""
    return elementwise(builder, partial(_first_if, builder, operator.lt), a, b)


def maximum(builder: Translation, a: Value, b: Value, /) -> Value:
    """`np.maximum`."""
    return elementwise(builder, partial(_first_if, builder, operator.gt), a, b)


def clip(builder: Translation, value: Value, low: Value, high: Value, /) -> Value:
    """`np.clip`. A zero that equals a limit keeps its own sign."""
    if low is not NONE:
        value = elementwise(builder, partial(_clip_one_side, builder, operator.ge), value, low)
    if high is not NONE:
        value = elementwise(builder, partial(_clip_one_side, builder, operator.le), value, high)
    return value


def _clip_one_side(builder: Translation, is_within: PythonFunction, number: Number, limit: Number) -> Number:
    """A Python int that is beyond the range of the number's class is no limit at all, and no error."""
    cls = numbers.result_of(np.minimum, number.cls, limit.cls)
    if limit.cls is int and numbers.is_integer(cls):
        lowest, highest = numbers.range_of(cls)
        if is_within is operator.ge:
            limit = Number(numbers.intrinsic(builder, "smax", limit.reg, whole(lowest)), int)
        else:
            limit = Number(numbers.intrinsic(builder, "smin", limit.reg, whole(highest)), int)
    return _first_if(builder, is_within, number, limit)


def _first_if(builder: Translation, comparison: PythonFunction, a: Number, b: Number) -> Number:
    """`a` if `comparison(a, b)` holds, and otherwise `b`. If either is NaN, so is the result."""
    cls = numbers.result_of(np.minimum, a.cls, b.cls)
    numbers.check_fits(builder, a, cls)
    a = numbers.convert(builder, a, cls)
    numbers.check_fits(builder, b, cls)
    b = numbers.convert(builder, b, cls)
    holds = arithmetic.compare(builder, comparison, a, b)
    takes_first = builder.op("or", holds, arithmetic.is_nan(builder, a))
    return Number(builder.select(takes_first, a.reg, b.reg), cls)


def _functions_by_name() -> Replacements:
    replacements: dict[object, Replacement] = {}
    for name in (*_IN_MATH_AND_NUMPY, "sqrt", "fabs", "copysign", "pow", "erf"):
        replacements[getattr(math, name)] = partial(_math_function, name)
    for name in (*_IN_MATH_AND_NUMPY, *_INSTRUCTIONS, "log", "hypot"):
        function = getattr(np, name)
        replacements[function] = partial(_numpy_function, function, name)
    return replacements


REPLACEMENTS: Replacements = {
    **_functions_by_name(),
    int: partial(_to_int, "trunc"),
    float: _float,
    round: _round,
    abs: _abs,
    pow: _pow,
    divmod: _divmod,
    math.floor: partial(_to_int, "floor"),
    math.ceil: partial(_to_int, "ceil"),
    math.trunc: partial(_to_int, "trunc"),
    math.log: _log,
    math.hypot: _hypot,
    math.radians: partial(_scaled, _RADIANS_PER_DEGREE),
    math.degrees: partial(_scaled, _DEGREES_PER_RADIAN),
    math.isfinite: _isfinite,
    math.isnan: _isnan,
    math.isinf: _isinf,
    np.round: partial(_numpy_function, np.round, "rint"),
    np.float64: _numpy_float64,
    np.abs: _numpy_abs,
    np.sign: _numpy_sign,
    np.where: _numpy_where,
    np.radians: partial(_numpy_scaled, _RADIANS_PER_DEGREE),
    np.degrees: partial(_numpy_scaled, _DEGREES_PER_RADIAN),
    np.minimum: minimum,
    np.maximum: maximum,
    np.clip: clip,
}
