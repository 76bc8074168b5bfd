"""Storing, loading and running machine code. None of this needs LLVM, which a built game may lack."""

from engine.compiler.runtime.intrinsics import float_bits, float_from_bits, int16_at, with_width
from engine.compiler.runtime.kernels import Kernel, address_of, kernel, load_now
from engine.compiler.runtime.lowerings import register_lowering
from engine.compiler.runtime.remedies import not_compiled

__all__ = [
    "Kernel",
    "address_of",
    "float_bits",
    "float_from_bits",
    "int16_at",
    "kernel",
    "load_now",
    "not_compiled",
    "register_lowering",
    "with_width",
]
