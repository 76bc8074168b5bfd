"""The table of what compiled code may call, and the reasons why it may not call the rest."""

import inspect
import sys
from functools import partial

from engine import errors
from engine.compiler import array_functions, literals, loops, reductions, scalar_functions, slices
from engine.compiler.operators import as_bool, as_tuple
from engine.compiler.phi import for_each_option
from engine.compiler.translation import Replacements, Translation
from engine.compiler.values import (
    NONE,
    UNCOMPILED,
    CompileError,
    Const,
    DeferredCall,
    DictValue,
    PythonFunction,
    Tuple,
    Value,
)

_STANDARD_LIBRARY = sys.stdlib_module_names - {"__main__"}
USE_A_PLAIN_SYSTEM = "do this in a plain system, and pass the result in a resource"


def why_not_callable(function: object) -> str:
    """The reason why something that has no replacement can't be called. It is empty if it can be."""
    module = _module_of(function)
    package, _, _ = module.partition(".")
    name = getattr(function, "__name__", type(function).__name__)
    if package in ("random", "_random") or module.startswith("numpy.random"):
        return (
            f"a compiled system can't call {name}: its numbers would not repeat in a replay; "
            "take a parameter `random: Random`, and use its methods, such as random.uniform()"
        )
    if package in ("time", "datetime"):
        return f"a compiled system can't call {name}: use the parameters `dt: float` and `tick: int`"
    if package == "typing":
        return "Vec3 and its like only annotate fields; make a vector with np.array((x, y, z))"
    if isinstance(function, type) and issubclass(function, BaseException):
        return ""
    if package == "numpy":
        return (
            f"a compiled system has no {_numpy_name(module, name)}; "
            f"use math or engine.maths, or {USE_A_PLAIN_SYSTEM}"
        )
    is_class_or_function = isinstance(function, type) or inspect.isfunction(function)
    if is_class_or_function and package not in _STANDARD_LIBRARY:
        return ""
    return f"a compiled system can't call {name}; {USE_A_PLAIN_SYSTEM}, or {UNCOMPILED}"


def _numpy_name(module: str, name: str) -> str:
    """As it is usually written, such as np.median or np.linalg.inv."""
    _, *submodules = module.split(".")
    is_public = not any(each.startswith("_") for each in submodules)
    return ".".join(["np", *submodules, name]) if is_public else f"np.{name}"


def _module_of(function: object) -> str:
    module: str | None = getattr(function, "__module__", None)
    if module:
        return module
    if inspect.isfunction(function):  # `exec` made it, with no module.
        return "__main__"
    owner = getattr(function, "__self__", None)  # It may be a method that is written in C.
    return type(owner).__module__


def _print(builder: Translation, *arguments: Value, **keywords: Value) -> Value:
    keyword_dict = DictValue(tuple(keywords), tuple(keywords.values()))
    builder.note(print, Tuple((Tuple(arguments), keyword_dict)))
    return NONE


def _deferred(function: PythonFunction, builder: Translation, *arguments: Value) -> Value:
    """Python builds a text afterwards, if it ends up in an event, an exception or a `print`."""
    return DeferredCall(function, arguments)


def _require_choice(builder: Translation, what: Const, value: Value, choices: Tuple) -> Value:
    """The check is made at compile time, for each thing that the value may be."""
    names = [str(getattr(choice, "value", choice)) for choice in choices.items]

    def check(option: Value) -> Value:
        try:
            errors.require_choice(what.value, getattr(option, "value", option), names)
        except errors.EngineError as fault:
            raise CompileError(str(fault)) from None
        return NONE

    return for_each_option(builder, value, check)


REPLACEMENTS: Replacements = {
    **scalar_functions.REPLACEMENTS,
    **reductions.REPLACEMENTS,
    **array_functions.REPLACEMENTS,
    bool: as_bool,
    tuple: as_tuple,
    list: literals.make_list,
    slice: slices.make_slice,
    len: loops.length,
    reversed: loops.make_reversed,
    range: loops.make_range,
    zip: loops.make_zip,
    enumerate: loops.make_enumerate,
    print: _print,
    str: partial(_deferred, str),
    repr: partial(_deferred, repr),
    ascii: partial(_deferred, ascii),
    format: partial(_deferred, format),
    errors.require_choice: _require_choice,
}

TAKE_EITHERS = (min, max, next, reversed, zip, enumerate, print, str, repr, ascii, format)
"""The replacements of these take an Either as it is. Any other is written once for each of its options."""
