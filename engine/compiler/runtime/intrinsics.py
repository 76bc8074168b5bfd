"""Functions for kernels, which compile to one instruction or to none. They work in plain Python too."""

import ctypes
import struct

from engine.compiler.runtime.arrays import AnyArray


def with_width(column: AnyArray, width: int) -> AnyArray:
    """The same two-dimensional array, with its width as a constant. It raises if that is not its width.

    The width is then built into each address, and each row is a vector.
    """
    if column.shape[1] != width:
        raise TypeError(f"expected rows of {width}, not of {column.shape[1]}")
    return column


def float_bits(value: float) -> int:
    """The 64 bits of a float, as a signed whole number."""
    return int(struct.unpack("q", struct.pack("d", value))[0])


def float_from_bits(bits: int) -> float:
    """The opposite of `float_bits`."""
    return float(struct.unpack("d", struct.pack("q", bits))[0])


def int16_at(address: int, index: int) -> int:
    """An item of an int16 array that is known only by its address. Nothing checks the index."""
    return ctypes.c_int16.from_address(address + 2 * index).value
