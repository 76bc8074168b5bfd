"""How numbers are held in registers and in memory, and converted from one class to another.

In a register, every integer is 64 bits wide whatever its class. A narrower one is kept within its range.
"""

import math
from functools import cache

import numpy as np

from engine.compiler.code import TRUE, Reg, boolean, real, whole
from engine.compiler.translation import Translation, error
from engine.compiler.values import CompileError, DeferredCall, Number, PythonFunction, PythonObject

INT64_MIN = -(1 << 63)
INT64_MAX = (1 << 63) - 1
EXACT_INT_LIMIT = 1 << 53
"""A float64 holds every integer up to this exactly."""
TOO_BIG_MESSAGE = "a whole number grew past 64 bits, which is the most in a compiled system"

_PYTHON_CLASSES: dict[str, type] = {"b": bool, "i": int, "f": float}
_INTRINSIC_SUFFIXES = {"double": "f64", "float": "f32"}
_UNSIGNED_WRAPPED = error(
    OverflowError, "a sum of unsigned numbers wrapped past 64 bits here; put int() around it"
)


# Classes


@cache
def kind_of(cls: type) -> str:
    """The letter "b" for a bool, "i" for a signed or unsigned integer, or "f" for a float."""
    return np.dtype(cls).kind.replace("u", "i")


def is_bool(cls: type) -> bool:
    return kind_of(cls) == "b"


def is_integer(cls: type) -> bool:
    """A bool doesn't count."""
    return kind_of(cls) == "i"


def is_unsigned(cls: type) -> bool:
    return np.dtype(cls).kind == "u"


def is_float(cls: type) -> bool:
    return kind_of(cls) == "f"


def range_of(cls: type) -> tuple[int, int]:
    """The lowest and highest values of an integer class that also fit in a register."""
    limits = np.iinfo(np.dtype(cls).name)
    return limits.min, min(limits.max, INT64_MAX)


@cache
def stored_as(cls: type) -> str:
    """The LLVM type in memory."""
    size = np.dtype(cls).itemsize
    if is_float(cls):
        return "float" if size == 4 else "double"
    return f"i{8 * size}"


def held_as(cls: type) -> str:
    """The LLVM type in a register."""
    if is_float(cls):
        return stored_as(cls)
    return "i1" if is_bool(cls) else "i64"


@cache
def result_of(function: PythonFunction, *classes: type) -> type:
    """The class that a function gives for arguments of these classes. It is found by calling it on ones."""
    try:
        with np.errstate(all="ignore"):
            result = type(function(*(cls(1) for cls in classes)))
    except TypeError:
        operands = " and ".join(str(Number(TRUE, cls)) for cls in classes)
        raise CompileError(f"{function.__name__.strip('_')} doesn't take {operands}") from None
    if result is np.float16:
        raise CompileError(
            "numpy would work this out in float16, from so small a number; put float() around that"
        )
    return result


def class_of(number: object) -> type:
    """The class of a Python number. A subclass, such as an IntEnum, is taken as its base."""
    if isinstance(number, np.generic):
        return type(number)
    return next(cls for cls in (bool, int, float) if isinstance(number, cls))


# Conversions


def constant(number: PythonObject) -> Number:
    """A Python number as an operand."""
    cls = class_of(number)
    if is_bool(cls):
        return Number(boolean(number), cls)
    if is_float(cls):
        return Number(real(number, held_as(cls)), cls)
    if not INT64_MIN <= int(number) <= INT64_MAX:
        raise CompileError(
            f"{number} is past 64 bits, which is the most in a compiled system; write it as a float"
        )
    return Number(whole(number), cls)


def convert(builder: Translation, number: Number, cls: type) -> Number:
    """`cls(number)`, except that an integer which is out of the range of `cls` wraps around."""
    if number.cls is cls:
        return number
    if is_bool(cls):
        return Number(_to_bool(builder, number), cls)
    if is_float(cls):
        return Number(_to_float(builder, number, cls), cls)
    return Number(_wrapped(builder, _to_int64(builder, number), cls), cls)


def to_python_class(builder: Translation, number: Number) -> Number:
    """The number as Python's own bool, int or float."""
    return convert(builder, number, _PYTHON_CLASSES[kind_of(number.cls)])


def check_fits(builder: Translation, number: Number, cls: type) -> None:
    """numpy raises for a Python int that is out of the range of the class it must be converted to."""
    if number.cls is int and is_integer(cls) and cls not in (int, np.int64):
        lowest, highest = range_of(cls)
        is_below = builder.op("icmp slt", number.reg, lowest)
        is_above = builder.op("icmp sgt", number.reg, highest)
        builder.fail_if(builder.op("or", is_below, is_above), DeferredCall(cls, (number,)))


def _to_bool(builder: Translation, number: Number) -> Reg:
    if is_bool(number.cls):
        return number.reg
    if is_float(number.cls):
        return builder.op("fcmp une", number.reg, real(0.0))
    return builder.op("icmp ne", number.reg, 0)


def _to_float(builder: Translation, number: Number, cls: type) -> Reg:
    if is_float(number.cls):
        instruction = "fpext" if number.reg.type == "float" else "fptrunc"
    else:
        instruction = "uitofp" if is_bool(number.cls) else "sitofp"
    return builder.cast(instruction, number.reg, held_as(cls))


def _to_int64(builder: Translation, number: Number) -> Reg:
    if not is_float(number.cls):
        return builder.cast("zext", number.reg, "i64")

    def exception_for(value: float) -> OverflowError:
        int(value)  # For NaN or an infinity, this raises Python's own exception.
        return OverflowError(TOO_BIG_MESSAGE)

    is_out_of_range = builder.op("fcmp uge", intrinsic(builder, "fabs", number.reg), real(2.0**63))
    builder.fail_if(is_out_of_range, DeferredCall(exception_for, (number,)))
    # A kernel skips that check. Freezing turns LLVM's poison into an arbitrary but ordinary number.
    return builder.value("i64", f"freeze {builder.cast('fptosi', number.reg, 'i64')}")


def _wrapped(builder: Translation, reg: Reg, cls: type) -> Reg:
    """A 64-bit integer, wrapped around into the range of a class."""
    if cls is np.uint64:
        builder.fail_if(builder.op("icmp slt", reg, 0), _UNSIGNED_WRAPPED)
    return _widened(builder, builder.cast("trunc", reg, stored_as(cls)), cls)


def _widened(builder: Translation, reg: Reg, cls: type) -> Reg:
    return builder.cast("zext" if is_unsigned(cls) else "sext", reg, "i64")


# Memory


def load(builder: Translation, cls: type, pointer: Reg, index: Reg | int = 0) -> Number:
    """An item of an array of this class. A kernel gets it as Python's own bool, int or float."""
    address = builder.offset(stored_as(cls), pointer, index)
    reg = builder.load(stored_as(cls), address)
    if is_bool(cls):
        reg = builder.op("icmp ne", reg, 0)
    elif is_integer(cls):
        reg = _widened(builder, reg, cls)
    number = Number(reg, cls)
    builder.addresses[number] = address
    return to_python_class(builder, number) if builder.is_kernel else number


def store(builder: Translation, number: Number, cls: type, pointer: Reg, index: Reg | int = 0) -> None:
    """Convert a number, and store it in an array of this class."""
    reg = convert(builder, number, cls).reg
    resize = "zext" if reg.type == "i1" else "trunc"
    builder.store(builder.cast(resize, reg, stored_as(cls)), pointer, index)


# Intrinsics


def intrinsic(builder: Translation, name: str, *regs: Reg) -> Reg:
    """Call an intrinsic of LLVM whose result has the type of its arguments, such as "fabs" or "smin"."""
    llvm_type = regs[0].type
    suffix = _INTRINSIC_SUFFIXES.get(llvm_type, llvm_type)
    return builder.pure(f"llvm.{name}.{suffix}", llvm_type, *regs)


def is_finite(builder: Translation, reg: Reg) -> Reg:
    return builder.op("fcmp olt", intrinsic(builder, "fabs", reg), real(math.inf))
