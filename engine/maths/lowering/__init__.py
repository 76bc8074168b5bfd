"""The code that the compiler writes for the functions of `engine.maths` that it can't simply inline.

Only the compiler imports this package. See `compiler.runtime.lowerings`.
"""

from engine.maths.lowering.replacements import REPLACEMENTS
from engine.maths.lowering.simd import UNCHECKED_REPLACEMENTS

__all__ = ["REPLACEMENTS", "UNCHECKED_REPLACEMENTS"]
