"""The table of what compiled code may call, and the reasons why it may not call the rest."""

import inspect
import math
import operator
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from engine import errors
from engine.compiler import loops, numbers
from engine.compiler.array_functions import (
    VECTOR_METHODS,
    array_cross,
    as_array,
    distance,
    make_array,
    make_full,
    norm,
    reduction,
)
from engine.compiler.operators import binary, elements, elementwise, flag, folded, truth, unary
from engine.compiler.phi import for_each_option
from engine.compiler.scalar_functions import (
    EXACT,
    IN_MATH_AND_NUMPY,
    absolute,
    as_float,
    as_numpy,
    clip,
    extreme,
    from_math,
    from_numpy,
    hypot,
    least,
    logarithm,
    most,
    round_of,
    scaled,
    sign,
    sum_of,
    to_whole,
    where,
    whether,
)
from engine.compiler.translation import Translation
from engine.compiler.values import (
    NONE,
    UNCOMPILED,
    CompileError,
    Const,
    DeferredCall,
    DictValue,
    Tuple,
    Value,
    lift,
)
from engine.errors import EngineError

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


def _slice(c: Translation, *limits: Value) -> Value:
    known = [each.value for each in limits if isinstance(each, Const)]
    if len(known) != len(limits):
        raise CompileError("the ends of a slice must be written as numbers in a compiled system, as in [:2]")
    return Const(slice(*known))


def _print(c: Translation, *given: Value, **keywords: Value) -> Value:
    c.note(print, Tuple((Tuple(given), DictValue(tuple(keywords), tuple(keywords.values())))))
    return NONE


def _require_choice(c: Translation, what: Const, value: Value, choices: Tuple) -> Value:
    def check(option: Value) -> Value:
        try:
            errors.require_choice(
                what.value,
                getattr(option, "value", option),
                [str(getattr(each, "value", each)) for each in choices.items],
            )
        except EngineError as fault:
            raise CompileError(str(fault)) from None
        return NONE

    return for_each_option(c, value, check)


def _get(table: Any, key: Any, default: Any) -> Any:
    return table[key] if key in table else default  # noqa: SIM401


TABLE_METHODS: dict[str, Callable[..., Value]] = {
    "get": lambda c, table, key, default=NONE: c.run(_get, table, key, default),
    "keys": lambda c, table: lift(table.keys),
    "values": lambda c, table: Tuple(table.items),
    "items": lambda c, t: Tuple(tuple(map(Tuple, zip(map(lift, t.keys), t.items, strict=True)))),
}

KEEP_EITHER = (min, max, reversed, zip, enumerate, print, str, repr, ascii, format)
"""These take an Either as it is. Any other is written once for each of its options."""

REPLACEMENTS: dict[Any, Callable[..., Value]] = {
    bool: lambda c, value, /: flag(truth(c, value)),
    int: to_whole("trunc"),
    float: lambda c, x, /: folded(c, float, x) if isinstance(x, Const) else as_float(c, x),
    round: round_of,
    abs: lambda c, value, /: unary(c, abs, value),
    min: extreme(operator.lt),
    max: extreme(operator.gt),
    sum: sum_of,
    any: whether("or"),
    all: whether("and"),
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
    **{text: lambda c, *given, text=text: DeferredCall(text, given) for text in (str, repr, ascii, format)},
    **{
        getattr(math, name): from_math(name)
        for name in [*IN_MATH_AND_NUMPY.split(), "sqrt", "fabs", "copysign", "pow", "erf"]
    },
    **{getattr(math, name): to_whole(name) for name in ("floor", "ceil", "trunc")},
    math.log: logarithm,
    math.hypot: hypot,
    math.dist: distance,
    math.radians: lambda c, x, /: binary(c, operator.mul, as_float(c, x), Const(math.pi / 180)),
    math.degrees: lambda c, x, /: binary(c, operator.mul, as_float(c, x), Const(180 / math.pi)),
    math.isfinite: lambda c, x, /: flag(numbers.is_finite(c, as_float(c, x).reg)),
    math.isnan: lambda c, x, /: binary(c, operator.ne, as_float(c, x), as_float(c, x)),
    math.isinf: lambda c, x, /: binary(c, operator.eq, unary(c, abs, as_float(c, x)), Const(math.inf)),
    **{
        getattr(np, name): from_numpy(getattr(np, name), name)
        for name in [*IN_MATH_AND_NUMPY.split(), *EXACT, "log", "hypot"]
    },
    np.round: from_numpy(np.round, "rint"),
    np.float64: as_numpy(as_float),
    np.abs: lambda c, value, /: elementwise(c, partial(absolute, c), value),
    np.sign: lambda c, value, /: elementwise(c, partial(sign, c), value),
    np.where: lambda c, test, a, b, /: elementwise(c, partial(where, c), test, a, b),
    np.radians: lambda c, x, /: elementwise(c, partial(scaled, c, math.pi / 180), x),
    np.degrees: lambda c, x, /: elementwise(c, partial(scaled, c, 180 / math.pi), x),
    np.minimum: least,
    np.maximum: most,
    np.clip: clip,
    np.array: make_array,
    np.asarray: as_array,
    np.full: make_full,
    np.zeros: lambda c, size, /, dtype=None: make_full(c, size, Const(0.0), dtype),
    np.ones: lambda c, size, /, dtype=None: make_full(c, size, Const(1.0), dtype),
    np.zeros_like: lambda c, v, /: make_full(
        c, loops.length(c, v), Const(0), Const(getattr(v, "cls", float))
    ),
    **{
        getattr(np, name): VECTOR_METHODS[name]
        for name in ("copy", "sum", "min", "max", "any", "all", "dot", "mean", "argmin", "argmax")
    },
    np.cross: array_cross,
    np.linalg.norm: reduction(norm),
    errors.require_choice: _require_choice,
}
