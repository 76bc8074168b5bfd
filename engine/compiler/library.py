"""The functions of Python, `math`, numpy and `engine.maths` that compiled code may call."""

import inspect
import math
import operator
import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial, reduce
from typing import Any

import numpy as np

from engine import errors, maths
from engine.compiler import loops, numbers, vectors
from engine.compiler.code import Reg, real
from engine.compiler.joins import as_number, for_each_option, present, select
from engine.compiler.operators import binary, elements, elementwise, flag, floats, folded, truth, unary
from engine.compiler.translation import Translation
from engine.compiler.values import (
    NONE,
    UNCOMPILED,
    Const,
    Later,
    Number,
    Refusal,
    Table,
    Tuple,
    Value,
    Vector,
    lift,
)
from engine.errors import EngineError
from engine.maths import quat, rotations, vec

_EXACT = {
    "sqrt": "sqrt",
    "fabs": "fabs",
    "copysign": "copysign",
    "floor": "floor",
    "ceil": "ceil",
    "trunc": "trunc",
    "rint": "rint",
}
"""These are single instructions. The rest come from the C library, as Python's do."""
_C_LIBRARY = (
    "sin cos tan asin acos atan atan2 sinh cosh tanh asinh acosh atanh "
    "exp exp2 expm1 log2 log10 log1p cbrt fmod"
)
_STANDARD = sys.stdlib_module_names - {"__main__"}
_PLAIN = "do this in a plain system, and pass the result in a resource"
_CHANCE = (
    "its numbers would not repeat in a replay; take a parameter `random: Random`, and use random.uniform()"
)


def why_not(function: Any) -> str:
    """The reason that something with no replacement can't be called, if there is one."""
    owner = getattr(function, "__self__", None)
    module = getattr(function, "__module__", None) or (
        "__main__" if inspect.isfunction(function) else type(owner).__module__
    )
    name, top = getattr(function, "__name__", type(function).__name__), module.partition(".")[0]
    if top == "random" or module.startswith("numpy.random") or top == "_random":
        return f"a compiled system can't call {name}: {_CHANCE}"
    if top in ("time", "datetime"):
        return f"a compiled system can't call {name}: use the parameters `dt: float` and `tick: int`"
    if top == "typing":
        return "Vec3 and its like only annotate fields; make a vector with np.array((x, y, z))"
    if isinstance(function, type):
        if issubclass(function, BaseException) or (top != "numpy" and top not in _STANDARD):
            return ""
    elif inspect.isfunction(function) and top != "numpy" and top not in _STANDARD:
        return ""
    if top == "numpy":
        return f"a compiled system has no np.{name}; use math or engine.maths, or {_PLAIN}"
    return f"a compiled system can't call {name}; {_PLAIN}, or {UNCOMPILED}"


# Numbers


def _float(c: Translation, value: Value) -> Number:
    return numbers.convert(c, as_number(c, value), float)


def _native(c: Translation, name: str, *given: Number) -> Reg:
    regs = [_float(c, each).reg for each in given]
    return numbers.intrinsic(c, name, *regs) if name in _EXACT else c.pure(name, "double", *regs)


def _from_math(name: str) -> Callable[..., Value]:
    def write(c: Translation, x: Value, y: Value | None = None, /) -> Value:
        given = [as_number(c, each) for each in (x, y) if each]
        if len(given) != 1 + (name in ("atan2", "copysign", "fmod", "pow")):
            raise Refusal(f"math.{name} can't take {len(given)} arguments")
        result = _native(c, name, *given)
        if name == "sqrt":
            c.fail_if(c.op("fcmp olt", _float(c, x).reg, real(0.0)), Later(math.sqrt, tuple(given)))
        elif name not in ("sin", "cos", "atan", "atan2", "tanh", "fabs", "copysign"):
            numbers.checked(c, result, getattr(math, name), *given)
        return Number(result, float)

    return write


def _log(c: Translation, x: Value, base: Value | None = None, /) -> Value:
    natural = _from_math("log")
    return binary(c, operator.truediv, natural(c, x), natural(c, base)) if base else natural(c, x)


def _rounding(name: str) -> Callable[..., Value]:
    def write(c: Translation, value: Value, /) -> Value:
        number = as_number(c, value)
        if numbers.kind_of(number.cls) == "f":
            number = Number(_native(c, name, number), float)
        return numbers.convert(c, number, int)

    return write


def _round(c: Translation, value: Value, digits: Value | None = None, /) -> Value:
    """With digits, a tie is judged after scaling, as numpy judges it."""
    if digits is None:
        return _rounding("rint")(c, value)
    scale = binary(c, operator.pow, Const(10.0), digits)
    scaled = _float(c, binary(c, operator.mul, value, scale))
    return binary(c, operator.truediv, Number(_native(c, "rint", scaled), float), scale)


def _from_numpy(function: Any, name: str) -> Callable[..., Value]:
    def one(c: Translation, *given: Number) -> Number:
        cls = numbers.result_of(function, *(each.cls for each in given))
        return numbers.convert(c, Number(_native(c, name, *given), float), cls)

    def write(c: Translation, *given: Value) -> Value:
        if len(given) != getattr(function, "nin", 1):
            raise Refusal(f"np.{function.__name__} can't take {len(given)} arguments in a compiled system")
        return elementwise(c, partial(one, c), *given)

    return write


def _extreme(beats: Callable[..., Any]) -> Callable[..., Value]:
    def write(c: Translation, *given: Value) -> Value:
        items: list[Value] = [
            as_number(c, each) for each in (elements(c, given[0]) if len(given) == 1 else given)
        ]
        if not items:
            raise Refusal("min and max need some numbers")
        return reduce(
            lambda best, new: select(c, truth(c, binary(c, beats, new, best)), new, best), items[1:], items[0]
        )

    return write


def _bound(beats: Callable[..., Any]) -> Callable[..., Value]:
    """np.minimum or np.maximum, which pass a NaN on."""

    def one(c: Translation, a: Number, b: Number) -> Number:
        cls = numbers.result_of(np.minimum, a.cls, b.cls)
        a, b = numbers.convert(c, a, cls), numbers.convert(c, b, cls)
        keep = c.op("or", numbers.binary(c, beats, a, b).reg, numbers.binary(c, operator.ne, a, a).reg)
        return Number(c.select(keep, a.reg, b.reg), cls)

    return lambda c, a, b, /: elementwise(c, partial(one, c), a, b)


_least, _most = _bound(operator.lt), _bound(operator.gt)


def _clip(c: Translation, value: Value, low: Value, high: Value, /) -> Value:
    value = value if low is NONE else _most(c, value, low)
    return value if high is NONE else _least(c, value, high)


def _sign(c: Translation, number: Number) -> Number:
    cls = numbers.result_of(np.sign, number.cls)
    above, below = (
        numbers.binary(c, test, number, numbers.constant(0)).reg for test in (operator.gt, operator.lt)
    )
    sign = numbers.convert(
        c, Number(c.op("sub", c.cast("zext", above, "i64"), c.cast("zext", below, "i64")), int), cls
    )
    return Number(
        c.select(
            numbers.binary(c, operator.ne, number, number).reg, numbers.convert(c, number, cls).reg, sign.reg
        ),
        cls,
    )


def _sum(c: Translation, items: Value, start: Value | None = None, /) -> Value:
    return reduce(partial(binary, c, operator.add), elements(c, items), start or Const(0))


def _whether(name: str) -> Callable[..., Value]:
    def write(c: Translation, items: Value, /) -> Value:
        tests = [truth(c, each) for each in elements(c, items)]
        return flag(reduce(partial(c.op, name), tests, truth(c, Const(name == "and"))))

    return write


def _slice(c: Translation, *limits: Value) -> Value:
    known = [each.value for each in limits if isinstance(each, Const)]
    if len(known) != len(limits):
        raise Refusal("the ends of a slice must be written as numbers in a compiled system, as in [:2]")
    return Const(slice(*known))


def _print(c: Translation, *given: Value, **keywords: Value) -> Value:
    c.note(print, Tuple((Tuple(given), Table(tuple(keywords), tuple(keywords.values())))))
    return NONE


# Vectors


def _element(dtype: Value | None, default: type | None) -> type | None:
    if dtype is None:
        return default
    if not isinstance(dtype, Const) or np.dtype(dtype.value).name not in (
        "float64",
        "float32",
        "int64",
        "bool",
    ):
        raise Refusal(f"a vector's dtype can be float, np.float32, int or bool here, not {dtype}")
    return np.dtype(dtype.value).type  # type: ignore[no-any-return]


def _array(c: Translation, items: Value, /, dtype: Value | None = None) -> Value:
    given = elements(c, items)
    if given and all(isinstance(row, Tuple | Vector) for row in given):
        return Tuple(tuple(_array(c, row, dtype) for row in given), np.ndarray)
    return vectors.make(c, [as_number(c, each) for each in given], _element(dtype, None))


def _as_array(c: Translation, items: Value, /, dtype: Value | None = None) -> Value:
    return (
        items
        if isinstance(items, Vector) and _element(dtype, items.cls) is items.cls
        else _array(c, items, dtype)
    )


def _full(c: Translation, size: Value, value: Value, /, dtype: Value | None = None) -> Value:
    size = size.items[0] if isinstance(size, Tuple) and len(size.items) == 1 else size
    if not isinstance(size, Const) or type(size.value) is not int:
        raise Refusal("a vector's length must be written as a number in a compiled system, as in np.zeros(3)")
    return vectors.make(c, [as_number(c, value)] * max(0, min(size.value, 1000)), _element(dtype, None))


def _pair(c: Translation, a: Value, b: Value, *sizes: int) -> tuple[list[Number], list[Number]]:
    first = floats(c, a, *sizes)
    return first, floats(c, b, len(first))


def _total(c: Translation, terms: Sequence[Value]) -> Value:
    return reduce(partial(binary, c, operator.add), terms)


def _dot(c: Translation, a: Value, b: Value) -> Value:
    return _total(c, [numbers.binary(c, operator.mul, *pair) for pair in zip(*_pair(c, a, b), strict=True)])


def _length(c: Translation, vector: Value) -> Number:
    return Number(_native(c, "sqrt", as_number(c, _dot(c, vector, vector))), float)


def _distance(c: Translation, a: Value, b: Value) -> Value:
    gaps = (numbers.binary(c, operator.sub, *pair) for pair in zip(*_pair(c, a, b), strict=True))
    return _length(c, Tuple(tuple(gaps)))


def _normalize(c: Translation, vector: Value) -> Value:
    size = _length(c, vector).reg
    some = c.op("fcmp une", size, real(0.0))
    return vectors.make(
        c, [Number(c.select(some, c.op("fdiv", x.reg, size), real(0.0)), float) for x in floats(c, vector)]
    )


def _cross(c: Translation, a: Value, b: Value) -> Value:
    return _array(c, c.run(vec.cross, *(Tuple(tuple(each)) for each in _pair(c, a, b, 3))))


def _lerp(c: Translation, a: Value, b: Value, t: Value) -> Value:
    def one(start: Number, end: Number) -> Number:
        start, end = _float(c, start), _float(c, end)
        step = c.op("fmul", c.op("fsub", end.reg, start.reg), _float(c, t).reg)
        return Number(c.op("fadd", start.reg, step), float)

    return elementwise(c, one, a, b)


def _four_numbers(c: Translation, value: Value) -> Value:
    value = present(c, value)
    if not isinstance(value, Table):
        if not isinstance(value, Vector | Tuple) or len(elements(c, value)) != 4:
            raise Refusal(
                f"a rotation is a quaternion, not {value}; "
                f"make one with maths.yaw_pitch_roll or maths.axis_angle"
            )
        return Tuple(tuple(floats(c, value)))
    given = dict(zip(value.keys, value.items, strict=True))
    if given.keys() == {"axis", "angle"}:
        return c.run(quat.about, c.run(vec.direction, given["axis"]), given["angle"])
    return c.call(Const(quat.from_angles), **given)


def _require_choice(c: Translation, what: Const, value: Value, choices: Tuple) -> Value:
    def check(option: Value) -> Value:
        try:
            errors.require_choice(
                what.value,
                getattr(option, "value", option),
                [str(getattr(each, "value", each)) for each in choices.items],
            )
        except EngineError as fault:
            raise Refusal(str(fault)) from None
        return NONE

    return for_each_option(c, value, check)


def _either(c: Translation, test: Number, a: Number, b: Number) -> Number:
    cls = vectors.element_class(a.cls, b.cls)
    return Number(
        c.select(truth(c, test), numbers.convert(c, a, cls).reg, numbers.convert(c, b, cls).reg), cls
    )


def _scaled(c: Translation, factor: float, number: Number) -> Number:
    return numbers.binary(c, operator.mul, number, numbers.constant(np.float64(factor)))


def _first_lowest(vector: Any) -> int:
    best = 0
    for k in range(1, len(vector)):
        if vector[k] < vector[best]:
            best = k
    return best


def _get(table: Any, key: Any, default: Any) -> Any:
    return table[key] if key in table else default  # noqa: SIM401


def _as_numpy(write: Callable[..., Value]) -> Callable[..., Value]:
    return lambda c, *given: numbers.convert(c, as_number(c, write(c, *given)), np.float64)


VECTOR_METHODS: dict[str, Callable[..., Value]] = {
    "copy": lambda c, vector: _array(c, vector),
    "tolist": lambda c, v: Tuple(
        tuple(numbers.convert(c, x, type(v.cls().item())) for x in vectors.read(c, v)), list
    ),
    "sum": _sum,
    "min": lambda c, vector: reduce(partial(_least, c), elements(c, vector)),
    "max": lambda c, vector: reduce(partial(_most, c), elements(c, vector)),
    "any": _whether("or"),
    "all": _whether("and"),
    "dot": _as_numpy(_dot),
    "clip": _clip,
    "mean": lambda c, v: binary(c, operator.truediv, _sum(c, v), Const(len(elements(c, v)))),
    "argmin": lambda c, vector: c.run(_first_lowest, vector),
    "argmax": lambda c, vector: c.run(_first_lowest, unary(c, operator.neg, _array(c, vector))),
    "astype": lambda c, vector, dtype: _array(c, vector, dtype),
}

TABLE_METHODS: dict[str, Callable[..., Value]] = {
    "get": lambda c, table, key, default=NONE: c.run(_get, table, key, default),
    "keys": lambda c, table: lift(table.keys),
    "values": lambda c, table: Tuple(table.items),
    "items": lambda c, t: Tuple(tuple(map(Tuple, zip(map(lift, t.keys), t.items, strict=True)))),
}

REPLACEMENTS: dict[Any, Callable[..., Value]] = {
    bool: lambda c, value, /: flag(truth(c, value)),
    int: _rounding("trunc"),
    float: lambda c, x, /: folded(c, float, x) if isinstance(x, Const) else _float(c, x),
    round: _round,
    abs: lambda c, value, /: unary(c, abs, value),
    min: _extreme(operator.lt),
    max: _extreme(operator.gt),
    sum: _sum,
    any: _whether("or"),
    all: _whether("and"),
    pow: lambda c, a, b, /: binary(c, operator.pow, a, b),
    divmod: lambda c, a, b, /: Tuple((binary(c, operator.floordiv, a, b), binary(c, operator.mod, a, b))),
    len: loops.length,
    reversed: loops.make_reversed,
    range: loops.make_range,
    zip: loops.make_zip,
    enumerate: loops.make_enumerate,
    tuple: lambda c, items, /: Tuple(tuple(elements(c, items))),
    slice: _slice,
    print: _print,
    **{text: lambda c, *given, text=text: Later(text, given) for text in (str, repr, format)},
    **{
        getattr(math, name): _from_math(name)
        for name in [*_C_LIBRARY.split(), "sqrt", "fabs", "copysign", "pow", "erf"]
    },
    **{getattr(math, name): _rounding(name) for name in ("floor", "ceil", "trunc")},
    math.log: _log,
    math.hypot: lambda c, x, *rest: reduce(
        lambda a, b: Number(_native(c, "hypot", a, _float(c, b)), float),
        rest,
        Number(_native(c, "fabs", x), float),
    ),
    math.dist: _distance,
    math.radians: lambda c, x, /: binary(c, operator.mul, _float(c, x), Const(math.pi / 180)),
    math.degrees: lambda c, x, /: binary(c, operator.mul, _float(c, x), Const(180 / math.pi)),
    math.isfinite: lambda c, x, /: flag(numbers.is_finite(c, _float(c, x).reg)),
    math.isnan: lambda c, x, /: binary(c, operator.ne, _float(c, x), _float(c, x)),
    math.isinf: lambda c, x, /: binary(c, operator.eq, unary(c, abs, _float(c, x)), Const(math.inf)),
    **{
        getattr(np, name): _from_numpy(getattr(np, name), name)
        for name in [*_C_LIBRARY.split(), *_EXACT, "log", "hypot"]
    },
    np.round: _from_numpy(np.round, "rint"),
    np.float64: _as_numpy(_float),
    np.abs: lambda c, value, /: elementwise(c, partial(numbers.unary, c, abs), value),
    np.sign: lambda c, value, /: elementwise(c, partial(_sign, c), value),
    np.where: lambda c, test, a, b, /: elementwise(c, partial(_either, c), test, a, b),
    np.radians: lambda c, x, /: elementwise(c, partial(_scaled, c, math.pi / 180), x),
    np.degrees: lambda c, x, /: elementwise(c, partial(_scaled, c, 180 / math.pi), x),
    np.minimum: _least,
    np.maximum: _most,
    np.clip: _clip,
    np.array: _array,
    np.asarray: _as_array,
    np.full: _full,
    np.zeros: lambda c, size, /, dtype=None: _full(c, size, Const(0.0), dtype),
    np.ones: lambda c, size, /, dtype=None: _full(c, size, Const(1.0), dtype),
    np.zeros_like: lambda c, v, /: _full(c, loops.length(c, v), Const(0), Const(getattr(v, "cls", float))),
    **{
        getattr(np, name): VECTOR_METHODS[name]
        for name in ("copy", "sum", "min", "max", "any", "all", "dot", "mean", "argmin", "argmax")
    },
    np.cross: _cross,
    np.linalg.norm: _as_numpy(_length),
    maths.dot: _dot,
    maths.length: _length,
    maths.distance: _distance,
    maths.normalize: _normalize,
    maths.cross: _cross,
    maths.lerp: _lerp,
    vec.of: lambda c, value, what=None: Tuple(tuple(floats(c, value, 3))),
    vec.read_only: lambda c, items: _locked(_array(c, items)),
    quat.four_numbers: _four_numbers,
    rotations.are_many: lambda c, *given, **widths: Const(False),
    errors.require_choice: _require_choice,
}


def _locked(value: Value) -> Value:
    if isinstance(value, Tuple):
        return replace(value, items=tuple(map(_locked, value.items)))
    why = "this is worked out from the pose, so it can't be changed in place; assign a whole new value to it"
    return replace(value, locked=why)  # type: ignore[type-var]
