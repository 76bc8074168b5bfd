"""The compiler's own maths library, written to be compiled. `engine.maths` offers it to plain Python.

Each system's C library rounds these in its own way, and one differing bit makes two runs of a game drift
apart. These use only the operations that IEEE 754 defines exactly, so they give the same bits everywhere.
Each is within one unit in the last place. Outside its domain, one gives NaN or an infinity, as in C.

A test such as `not x < limit` is written that way so that NaN passes it.
"""

from engine.compiler.elementary.arcs import acos, asin, atan, atan2
from engine.compiler.elementary.circular import cos, sin, tan
from engine.compiler.elementary.exponentials import cosh, erf, exp, exp2, expm1, sinh, tanh
from engine.compiler.elementary.logarithms import acosh, asinh, atanh, log, log1p, log2, log10
from engine.compiler.elementary.powers import cbrt, hypot, hypot3, pow

__all__ = [
    "acos",
    "acosh",
    "asin",
    "asinh",
    "atan",
    "atan2",
    "atanh",
    "cbrt",
    "cos",
    "cosh",
    "erf",
    "exp",
    "exp2",
    "expm1",
    "hypot",
    "hypot3",
    "log",
    "log1p",
    "log2",
    "log10",
    "pow",
    "sin",
    "sinh",
    "tan",
    "tanh",
]
