"""Arithmetic on single numbers, with Python's results, or numpy's where a number came out of an array.

In a system, Python's own ints raise where they would grow past 64 bits, and numpy's wrap around. In a kernel,
no arithmetic raises.
"""

import operator

from engine.compiler import numbers, rounding
from engine.compiler.code import TRUE, Reg, real, whole
from engine.compiler.numbers import constant, convert, intrinsic, is_bool, is_float
from engine.compiler.translation import Translation, error
from engine.compiler.values import Const, DeferredCall, Number, PythonFunction

_INTEGER_COMPARISONS: dict[PythonFunction, str] = {
    operator.lt: "icmp slt",
    operator.le: "icmp sle",
    operator.gt: "icmp sgt",
    operator.ge: "icmp sge",
    operator.eq: "icmp eq",
    operator.ne: "icmp ne",
}
_FLOAT_COMPARISONS: dict[PythonFunction, str] = {
    operator.lt: "fcmp olt",
    operator.le: "fcmp ole",
    operator.gt: "fcmp ogt",
    operator.ge: "fcmp oge",
    operator.eq: "fcmp oeq",
    operator.ne: "fcmp une",
}
_INTEGER_INSTRUCTIONS: dict[PythonFunction, str] = {
    operator.add: "add",
    operator.sub: "sub",
    operator.mul: "mul",
}
_FLOAT_INSTRUCTIONS: dict[PythonFunction, str] = {
    operator.add: "fadd",
    operator.sub: "fsub",
    operator.mul: "fmul",
    operator.truediv: "fdiv",
}
_BITWISE_INSTRUCTIONS: dict[PythonFunction, str] = {
    operator.and_: "and",
    operator.or_: "or",
    operator.xor: "xor",
}
_FLOOR_DIVISIONS = (operator.floordiv, operator.mod)
_DIVISIONS = (operator.truediv, *_FLOOR_DIVISIONS)
_LONGEST_SHIFT = 63
_TOO_BIG = error(OverflowError, numbers.TOO_BIG_MESSAGE)


def unary(builder: Translation, function: PythonFunction, number: Number) -> Number:
    """`-number`, `+number`, `~number` or `abs(number)`."""
    cls = numbers.result_of(function, number.cls)
    number = convert(builder, number, cls)
    if function is operator.pos:
        return number
    if function is abs and (is_bool(cls) or numbers.is_unsigned(cls)):
        return number
    if function is operator.invert:
        inverted = Number(builder.op("xor", number.reg, -1), bool if is_bool(cls) else int)
        return convert(builder, inverted, cls)
    if is_float(cls) and function is abs:
        return Number(intrinsic(builder, "fabs", number.reg), cls)
    if is_float(cls):
        return Number(builder.value(number.reg.type, f"fneg {number.reg}"), cls)
    opposite = binary(builder, operator.sub, constant(0), number)
    should_negate = builder.op("icmp slt", number.reg, 0) if function is abs else TRUE
    return Number(builder.select(should_negate, opposite.reg, number.reg), cls)


def binary(builder: Translation, function: PythonFunction, a: Number, b: Number) -> Number:
    """`function(a, b)`, for an arithmetic, bitwise or comparing function of the module `operator`."""
    cls = numbers.result_of(function, a.cls, b.cls)
    if function in _INTEGER_COMPARISONS:
        return Number(compare(builder, function, a, b), cls)
    is_negative_constant = b.reg.text.startswith("-")
    if function is operator.pow and cls is int and is_negative_constant:
        cls = float
    if function is operator.truediv and a.cls is int and b.cls is int and not builder.is_kernel:
        quotient = builder.run(rounding.divide_integers, a, b)
        assert isinstance(quotient, Number)
        return quotient
    numbers.check_fits(builder, a, cls)
    numbers.check_fits(builder, b, cls)

    # Integers of every class are worked on in 64 bits, and wrapped into their own class at the end.
    working_class = cls if any(map(is_float, (a.cls, b.cls, cls))) else int
    x = convert(builder, a, working_class)
    y = convert(builder, b, working_class)
    raises_like_python = cls in (int, float) and not builder.is_kernel
    if function in _DIVISIONS and raises_like_python:
        is_zero = builder.negated(convert(builder, y, bool).reg)
        builder.fail_if(is_zero, error(ZeroDivisionError, "division by zero"))
    elif function in _FLOOR_DIVISIONS and working_class is int:
        # numpy gives 0 for a divisor of 0, so divide 0 by 1 instead.
        has_divisor = convert(builder, y, bool).reg
        x = Number(builder.select(has_divisor, x.reg, whole(0)), int)
        y = Number(builder.select(has_divisor, y.reg, whole(1)), int)

    if working_class is int:
        result = _integer_operation(builder, function, x.reg, y.reg, is_checked=raises_like_python)
        return convert(builder, Number(result, int), cls)
    if function in _FLOAT_INSTRUCTIONS:
        return Number(builder.op(_FLOAT_INSTRUCTIONS[function], x.reg, y.reg), cls)
    if function is operator.pow:
        return _float_power(builder, x, y, is_square=b.reg in (whole(2), real(2.0)))
    floor, remainder = _float_divmod(builder, x.reg, y.reg)
    return Number(remainder if function is operator.mod else floor, cls)


def check_real(builder: Translation, result: Reg, function: PythonFunction, *arguments: Number) -> None:
    """Python raises where a function of finite numbers gives one that is not finite."""
    is_bad = builder.negated(numbers.is_finite(builder, result))
    for argument in arguments:
        is_bad = builder.op("and", is_bad, numbers.is_finite(builder, convert(builder, argument, float).reg))

    def exception_for(*operands: float) -> ValueError:
        # The call raises Python's own exception, unless its result is a complex number.
        return ValueError(f"{function(*operands)} is not a real number")

    builder.fail_if(is_bad, DeferredCall(exception_for, arguments))


# Comparisons


def compare(builder: Translation, function: PythonFunction, a: Number, b: Number) -> Reg:
    """`function` is one of the six comparisons of the module `operator`."""
    if {a.cls, b.cls} == {int, float} and not builder.is_kernel:
        return _compare_int_with_float(builder, function, a, b)
    if is_float(a.cls) or is_float(b.cls):
        cls = numbers.result_of(operator.add, a.cls, b.cls)
        instruction = _FLOAT_COMPARISONS[function]
    else:
        cls = int
        instruction = _INTEGER_COMPARISONS[function]
    return builder.op(instruction, convert(builder, a, cls).reg, convert(builder, b, cls).reg)


def is_nan(builder: Translation, number: Number) -> Reg:
    return compare(builder, operator.ne, number, number)


def _compare_int_with_float(builder: Translation, function: PythonFunction, a: Number, b: Number) -> Reg:
    """Python compares them exactly. Past 2**53, the int may round to the float and still differ from it."""
    x = convert(builder, a, float).reg
    y = convert(builder, b, float).reg
    as_floats = builder.op(_FLOAT_COMPARISONS[function], x, y)
    integer = a.reg if a.cls is int else b.reg
    is_constant = integer.text.lstrip("-").isdecimal()
    if is_constant and abs(int(integer.text)) < numbers.EXACT_INT_LIMIT:
        return as_floats
    float_as_integer = builder.pure("llvm.fptosi.sat.i64.f64", "i64", x)
    operands = (integer, float_as_integer) if a.cls is int else (float_as_integer, integer)
    as_integers = builder.op(_INTEGER_COMPARISONS[function], *operands)
    return builder.select(builder.op("fcmp oeq", x, y), as_integers, as_floats)


# Floats


def _float_power(builder: Translation, base: Number, exponent: Number, *, is_square: bool) -> Number:
    """The base and the exponent have the class of the result."""
    if is_square:
        power = builder.op("fmul", base.reg, base.reg)
    else:
        wide_base = convert(builder, base, float)
        wide_exponent = convert(builder, exponent, float)
        wide_power = Number(builder.elementary("pow", wide_base.reg, wide_exponent.reg), float)
        power = convert(builder, wide_power, base.cls).reg
    if base.cls is float:
        check_real(builder, power, operator.pow, base, exponent)
    return Number(power, base.cls)


def _float_divmod(builder: Translation, dividend: Reg, divisor: Reg) -> tuple[Reg, Reg]:
    """`divmod`, by the same steps as CPython and numpy. The remainder has the sign of the divisor."""
    zero = real(0.0, dividend.type)
    one = real(1.0, dividend.type)
    remainder = builder.op("frem", dividend, divisor)
    quotient = builder.op("fdiv", builder.op("fsub", dividend, remainder), divisor)

    # `frem` gives the sign of the dividend. If that is the wrong one, move one divisor across.
    has_remainder = builder.op("fcmp une", remainder, zero)
    is_divisor_negative = builder.op("fcmp olt", divisor, zero)
    signs_differ = builder.op("xor", is_divisor_negative, builder.op("fcmp olt", remainder, zero))
    must_adjust = builder.op("and", has_remainder, signs_differ)
    remainder = builder.select(must_adjust, builder.op("fadd", remainder, divisor), remainder)
    remainder = builder.select(has_remainder, remainder, intrinsic(builder, "copysign", zero, divisor))
    quotient = builder.select(must_adjust, builder.op("fsub", quotient, one), quotient)

    # The quotient is a whole number but for rounding, so take the nearest.
    true_quotient = builder.op("fdiv", dividend, divisor)
    floor = intrinsic(builder, "floor", quotient)
    is_short = builder.op("fcmp ogt", builder.op("fsub", quotient, floor), real(0.5))
    floor = builder.select(is_short, builder.op("fadd", floor, one), floor)

    # A zero takes the sign of the true quotient. For a divisor of zero, the result is the true quotient.
    is_nonzero = builder.op("fcmp une", quotient, zero)
    floor = builder.select(is_nonzero, floor, intrinsic(builder, "copysign", zero, true_quotient))
    return builder.select(builder.op("fcmp une", divisor, zero), floor, true_quotient), remainder


# Integers


def _integer_operation(
    builder: Translation, function: PythonFunction, a: Reg, b: Reg, *, is_checked: bool
) -> Reg:
    """If `is_checked`, a result that is past 64 bits raises. Otherwise it wraps around."""
    if function in _BITWISE_INSTRUCTIONS:
        return builder.op(_BITWISE_INSTRUCTIONS[function], a, b)
    if function in _INTEGER_INSTRUCTIONS:
        instruction = _INTEGER_INSTRUCTIONS[function]
        if not is_checked:
            return builder.op(instruction, a, b)
        result_and_overflow = builder.pure(f"llvm.s{instruction}.with.overflow.i64", "{i64, i1}", a, b)
        builder.fail_if(builder.value("i1", f"extractvalue {result_and_overflow}, 1"), _TOO_BIG)
        return builder.value("i64", f"extractvalue {result_and_overflow}, 0")
    if function is operator.pow:
        power = builder.run(_integer_power, Number(a, int), Number(b, int))
        if isinstance(power, Const):
            power = constant(power.value)
        assert isinstance(power, Number)
        return power.reg
    if function in (operator.lshift, operator.rshift):
        return _shift(builder, function, a, b, is_checked=is_checked)
    return _floor_division(builder, function, a, b)


def _shift(builder: Translation, function: PythonFunction, bits: Reg, count: Reg, *, is_checked: bool) -> Reg:
    """LLVM leaves a shift by 64 or more undefined, so the count is clamped."""
    if is_checked:
        builder.fail_if(builder.op("icmp slt", count, 0), error(ValueError, "negative shift count"))
    clamped = intrinsic(builder, "umin", count, whole(_LONGEST_SHIFT))
    if function is operator.rshift:
        return builder.op("ashr", bits, clamped)
    shifted = builder.op("shl", bits, clamped)
    if is_checked:
        has_lost_bits = builder.op("icmp ne", builder.op("ashr", shifted, clamped), bits)
        builder.fail_if(has_lost_bits, _TOO_BIG)
    is_all_shifted_out = builder.op("icmp ugt", count, _LONGEST_SHIFT)
    if is_checked:
        builder.fail_if(builder.op("and", is_all_shifted_out, builder.op("icmp ne", bits, 0)), _TOO_BIG)
    return builder.select(is_all_shifted_out, whole(0), shifted)


def _floor_division(builder: Translation, function: PythonFunction, dividend: Reg, divisor: Reg) -> Reg:
    """`//` or `%`. The processor rounds toward zero, and Python rounds down."""
    is_lowest = builder.op("icmp eq", dividend, numbers.INT64_MIN)
    builder.fail_if(builder.op("and", is_lowest, builder.op("icmp eq", divisor, -1)), _TOO_BIG)
    remainder = builder.op("srem", dividend, divisor)
    has_remainder = builder.op("icmp ne", remainder, 0)
    signs_differ = builder.op("icmp slt", builder.op("xor", remainder, divisor), 0)
    must_adjust = builder.op("and", has_remainder, signs_differ)
    if function is operator.mod:
        return builder.select(must_adjust, builder.op("add", remainder, divisor), remainder)
    quotient = builder.op("sdiv", dividend, divisor)
    return builder.op("sub", quotient, builder.cast("zext", must_adjust, "i64"))


def _integer_power(base: int, exponent: int) -> int:
    """This is compiled. It works by repeated squaring."""
    if exponent < 0:
        raise ValueError("a whole number can't take a negative power here; make the base a float")
    result = 1
    while exponent:
        if exponent & 1:
            result *= base
        exponent >>= 1
        if exponent:
            base *= base
    return result
