"""Arithmetic with Python's results, and numpy's where a number came out of an array.

The class of a result is found by doing the operation on samples. Whole numbers are 64 bits wide.
"""

import math
import operator
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from engine.compiler import rounding
from engine.compiler.code import FALSE, TRUE, Reg, real, whole
from engine.compiler.translation import Translation, error
from engine.compiler.values import CompileError, Const, DeferredCall, Number, Value

COMPARISONS = {
    operator.lt: ("slt", "olt"),
    operator.le: ("sle", "ole"),
    operator.gt: ("sgt", "ogt"),
    operator.ge: ("sge", "oge"),
    operator.eq: ("eq", "oeq"),
    operator.ne: ("ne", "une"),
}
_SIMPLE = {operator.add: "add", operator.sub: "sub", operator.mul: "mul", operator.truediv: "div"}
_PLAIN: dict[str, type] = {"b": bool, "i": int, "f": float}
_BITWISE = {operator.and_: "and", operator.or_: "or", operator.xor: "xor"}
_UNSIGNED = error(OverflowError, "a sum of unsigned numbers wrapped past 64 bits here; put int() around it")
_TOO_BIG = error(OverflowError, "a whole number grew past 64 bits, which is the most in a compiled system")


@cache
def kind_of(cls: type) -> str:
    """ "b", "i" or "f"."""
    return np.dtype(cls).kind.replace("u", "i")


@cache
def stored_as(cls: type) -> str:
    """The LLVM type in memory."""
    size = np.dtype(cls).itemsize
    return ("float" if size == 4 else "double") if kind_of(cls) == "f" else f"i{8 * size}"


def held_as(cls: type) -> str:
    """The LLVM type in a register."""
    return {"b": "i1", "i": "i64"}.get(kind_of(cls)) or stored_as(cls)


@cache
def result_of(function: Callable[..., Any], *classes: type) -> type:
    try:
        with np.errstate(all="ignore"):
            result = type(function(*(cls(1) for cls in classes)))
    except TypeError:
        given = " and ".join(str(Number(TRUE, cls)) for cls in classes)
        raise CompileError(f"{function.__name__.strip('_')} doesn't take {given}") from None
    if result is np.float16:
        raise CompileError(
            "numpy would work this out in float16, from so small a number; put float() around that"
        )
    return result


def class_of(value: Any) -> type:
    """The class of a number, with a subclass such as an IntEnum taken as its base."""
    if isinstance(value, np.generic):
        return type(value)
    return next(cls for cls in (bool, int, float) if isinstance(value, cls))


def constant(value: Any) -> Number:
    cls = class_of(value)
    if kind_of(cls) == "i" and not -(1 << 63) <= int(value) < 1 << 63:
        raise CompileError(
            f"{value} is past 64 bits, which is the most in a compiled system; write it as a float"
        )
    reg = {"b": TRUE if value else FALSE}.get(kind_of(cls))
    return Number(reg or (real(value, held_as(cls)) if kind_of(cls) == "f" else whole(value)), cls)


def convert(c: Translation, number: Number, cls: type) -> Number:
    reg, old, new = number.reg, kind_of(number.cls), kind_of(cls)
    if number.cls is cls:
        return number
    if new == "b":
        if old != "b":
            reg = c.op("fcmp une", reg, real(0.0)) if old == "f" else c.op("icmp ne", reg, 0)
    elif new == "f" and old == "f":
        reg = c.cast("fpext" if reg.type == "float" else "fptrunc", reg, held_as(cls))
    elif new == "f":
        reg = c.cast("uitofp" if old == "b" else "sitofp", reg, held_as(cls))
    elif old == "f":
        unfit = c.op("fcmp uge", intrinsic(c, "fabs", reg), real(2.0**63))
        c.fail_if(unfit, DeferredCall(lambda value: int(value) and _TOO_BIG.function(), (number,)))
        reg = _wrapped(c, c.value("i64", f"freeze {c.cast('fptosi', reg, 'i64')}"), cls)
    else:
        reg = _wrapped(c, c.cast("zext", reg, "i64"), cls)
    return Number(reg, cls)


def plain(c: Translation, number: Number) -> Number:
    """As Python's own bool, int or float."""
    return convert(c, number, _PLAIN[kind_of(number.cls)])


def load(c: Translation, cls: type, pointer: Reg, index: Reg | int = 0) -> Number:
    reg = c.load(stored_as(cls), pointer, index)
    if kind_of(cls) == "b":
        reg = c.op("icmp ne", reg, 0)
    elif kind_of(cls) == "i":
        reg = _widened(c, reg, cls)
    return plain(c, Number(reg, cls)) if c.is_kernel else Number(reg, cls)


def store(c: Translation, number: Number, cls: type, pointer: Reg, index: Reg | int = 0) -> None:
    reg = convert(c, number, cls).reg
    c.store(c.cast("zext" if reg.type == "i1" else "trunc", reg, stored_as(cls)), pointer, index)


def intrinsic(c: Translation, name: str, *regs: Reg) -> Reg:
    suffix = {"double": "f64", "float": "f32"}.get(regs[0].type, regs[0].type)
    return c.pure(f"llvm.{name}.{suffix}", regs[0].type, *regs)


def is_finite(c: Translation, reg: Reg) -> Reg:
    return c.op("fcmp olt", intrinsic(c, "fabs", reg), real(math.inf))


def checked(c: Translation, result: Reg, function: Callable[..., Any], *given: Number) -> None:
    """Python raises where finite numbers give one that is not. Calling it again gets its own exception."""
    unfit = c.negated(is_finite(c, result))
    for number in given:
        unfit = c.op("and", unfit, is_finite(c, convert(c, number, float).reg))
    c.fail_if(
        unfit, DeferredCall(lambda *numbers: ValueError(f"{function(*numbers)} is not a real number"), given)
    )


def unary(c: Translation, function: Callable[..., Any], number: Number) -> Number:
    """Minus, plus, ~ or abs."""
    cls = result_of(function, number.cls)
    number = convert(c, number, cls)
    if function is operator.pos or (function is abs and kind_of(cls) == "b"):
        return number
    if function is operator.invert:
        return convert(c, Number(c.op("xor", number.reg, -1), bool if kind_of(cls) == "b" else int), cls)
    if kind_of(cls) == "f":
        reg = number.reg
        return Number(intrinsic(c, "fabs", reg) if function is abs else c.value(reg.type, f"fneg {reg}"), cls)
    if function is abs and np.dtype(cls).kind == "u":
        return number
    opposite = binary(c, operator.sub, constant(0), number)
    negative = c.op("icmp slt", number.reg, 0) if function is abs else TRUE
    return Number(c.select(negative, opposite.reg, number.reg), cls)


def binary(c: Translation, function: Callable[..., Any], a: Number, b: Number) -> Number:
    cls = result_of(function, a.cls, b.cls)
    if function is operator.pow and cls is int and b.reg.text.startswith("-"):
        cls = float
    if function is operator.truediv and a.cls is b.cls is int and not c.is_kernel:
        quotient = c.run(rounding.quotient_of_wholes, a, b)
        assert isinstance(quotient, Number)
        return quotient
    if function not in COMPARISONS:
        a = fitted(c, a, cls)
        b = fitted(c, b, cls)
    within = result_of(operator.add, a.cls, b.cls) if function in COMPARISONS else cls
    within = within if "f" in (kind_of(a.cls), kind_of(b.cls), kind_of(cls)) else int
    x, y = convert(c, a, within), convert(c, b, within)
    if function in COMPARISONS and {a.cls, b.cls} == {int, float} and not c.is_kernel:
        return Number(_compared_exactly(c, function, a, b), cls)
    if function in COMPARISONS:
        signed, ordered = COMPARISONS[function]
        return Number(c.op(f"icmp {signed}" if within is int else f"fcmp {ordered}", x.reg, y.reg), cls)
    if (
        function in (operator.truediv, operator.floordiv, operator.mod)
        and cls in (int, float)
        and not c.is_kernel
    ):
        zero = c.negated(convert(c, y, bool).reg)
        c.fail_if(zero, error(ZeroDivisionError, "division by zero"))
    elif function in (operator.floordiv, operator.mod) and within is int:  # numpy gives 0 for a divisor of 0
        some = convert(c, y, bool).reg
        x = Number(c.select(some, x.reg, whole(0)), int)
        y = Number(c.select(some, y.reg, whole(1)), int)
    if within is int:
        return convert(
            c, Number(_of_wholes(c, function, x, y, exact=cls is int and not c.is_kernel), int), cls
        )
    if function in _SIMPLE:
        return Number(c.op(f"f{_SIMPLE[function]}", x.reg, y.reg), cls)
    if function is operator.pow:
        squaring = b.reg in (whole(2), real(2.0))
        if squaring:
            power = c.op("fmul", x.reg, x.reg)
        else:
            wide = c.elementary("pow", convert(c, x, float).reg, convert(c, y, float).reg)
            power = convert(c, Number(wide, float), cls).reg
        if cls is float:
            checked(c, power, function, x, y)
        return Number(power, cls)
    return Number(_divided(c, x.reg, y.reg)[function is operator.mod], cls)


def fitted(c: Translation, number: Number, cls: type) -> Number:
    """numpy refuses a Python int that the class of a result can't hold."""
    if number.cls is int and kind_of(cls) == "i" and cls not in (int, np.int64):
        limits: Any = np.iinfo(cls)
        low = c.op("icmp slt", number.reg, limits.min)
        high = c.op("icmp sgt", number.reg, min(limits.max, (1 << 63) - 1))
        c.fail_if(c.op("or", low, high), DeferredCall(cls, (number,)))
    return number


def _compared_exactly(c: Translation, function: Callable[..., Any], a: Number, b: Number) -> Reg:
    """An int and a float. Past 2**53, the int may round to the float and still differ from it."""
    signed, ordered = COMPARISONS[function]
    x = convert(c, a, float).reg
    y = convert(c, b, float).reg
    roughly = c.op(f"fcmp {ordered}", x, y)
    own = (a if a.cls is int else b).reg
    if own.text.lstrip("-").isdecimal() and abs(int(own.text)) < 1 << 53:
        return roughly
    back = c.pure("llvm.fptosi.sat.i64.f64", "i64", x)
    exactly = c.op(f"icmp {signed}", *((own, back) if a.cls is int else (back, own)))
    return c.select(c.op("fcmp oeq", x, y), exactly, roughly)


def _divided(c: Translation, a: Reg, b: Reg) -> tuple[Reg, Reg]:
    """divmod of floats: the remainder has the sign of the divisor."""
    zero, one = real(0.0, a.type), real(1.0, a.type)
    rest = c.op("frem", a, b)
    quotient = c.op("fdiv", c.op("fsub", a, rest), b)
    inexact = c.op("fcmp une", rest, zero)
    wraps = c.op("and", inexact, c.op("xor", c.op("fcmp olt", b, zero), c.op("fcmp olt", rest, zero)))
    rest = c.select(inexact, c.select(wraps, c.op("fadd", rest, b), rest), intrinsic(c, "copysign", zero, b))
    quotient, plain = c.select(wraps, c.op("fsub", quotient, one), quotient), c.op("fdiv", a, b)
    floor = intrinsic(c, "floor", quotient)
    short = c.op("fcmp ogt", c.op("fsub", quotient, floor), real(0.5))
    floor = c.select(short, c.op("fadd", floor, one), floor)
    floor = c.select(c.op("fcmp une", quotient, zero), floor, intrinsic(c, "copysign", zero, plain))
    return c.select(c.op("fcmp une", b, zero), floor, plain), rest


def _of_wholes(c: Translation, function: Callable[..., Any], x: Number, y: Number, *, exact: bool) -> Reg:
    """Where Python's own would grow past 64 bits, this raises. numpy's wrap around."""
    a, b = x.reg, y.reg
    if function in _BITWISE or (function in _SIMPLE and not exact):
        return c.op((_BITWISE | _SIMPLE)[function], a, b)
    if function in _SIMPLE:
        both = c.pure(f"llvm.s{_SIMPLE[function]}.with.overflow.i64", "{i64, i1}", a, b)
        c.fail_if(c.value("i1", f"extractvalue {both}, 1"), _TOO_BIG)
        return c.value("i64", f"extractvalue {both}, 0")
    if function is operator.pow:
        power: Value = c.run(_power, x, y)
        return (constant(power.value) if isinstance(power, Const) else power).reg  # type: ignore[attr-defined, no-any-return]
    if function in (operator.lshift, operator.rshift):
        if exact:
            c.fail_if(c.op("icmp slt", b, 0), error(ValueError, "negative shift count"))
        by = intrinsic(c, "umin", b, whole(63))
        shifted = c.op("ashr" if function is operator.rshift else "shl", a, by)
        if function is operator.lshift and exact:
            c.fail_if(c.op("icmp ne", c.op("ashr", shifted, by), a), _TOO_BIG)
        if function is operator.lshift:
            is_gone = c.op("icmp ugt", b, 63)
            c.fail_if(c.op("and", is_gone, c.op("icmp ne", a, 0)) if exact else FALSE, _TOO_BIG)
            return c.select(is_gone, whole(0), shifted)
        return shifted
    c.fail_if(c.op("and", c.op("icmp eq", a, -(1 << 63)), c.op("icmp eq", b, -1)), _TOO_BIG)
    rest = c.op("srem", a, b)
    wraps = c.op("and", c.op("icmp ne", rest, 0), c.op("icmp slt", c.op("xor", rest, b), 0))
    if function is operator.mod:
        return c.select(wraps, c.op("add", rest, b), rest)
    return c.op("sub", c.op("sdiv", a, b), c.cast("zext", wraps, "i64"))


def _power(base: int, exponent: int) -> int:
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


def _widened(c: Translation, reg: Reg, cls: type) -> Reg:
    return c.cast("zext" if np.dtype(cls).kind == "u" else "sext", reg, "i64")


def _wrapped(c: Translation, reg: Reg, cls: type) -> Reg:
    if cls is np.uint64:
        c.fail_if(c.op("icmp slt", reg, 0), _UNSIGNED)
    return _widened(c, c.cast("trunc", reg, stored_as(cls)), cls)
