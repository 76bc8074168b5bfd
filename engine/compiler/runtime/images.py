"""Linked machine code, and putting it where the processor can run it."""

import ctypes
import mmap
import struct
import sys
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

THIS_IMAGE = ""
"""The symbol that stands for the start of the image itself."""


class Image(NamedTuple):
    """Code and its constants, which work at any address that starts a page."""

    code: bytes
    entry: int
    """The offset of the one symbol that it exports."""
    addresses: tuple[tuple[int, str, int], ...]
    """Each 64-bit address to fill in, as its offset, a symbol, and a number to add to the symbol."""


def load_image(image: Image) -> int:
    """Returns the address of its entry. Its memory is never freed, since another thread may be running it."""
    start = _allocate(len(image.code))
    code = bytearray(image.code)
    for offset, symbol, addend in image.addresses:
        base = start if symbol == THIS_IMAGE else _address_of(symbol)
        struct.pack_into("<Q", code, offset, base + addend)
    ctypes.memmove(start, bytes(code), len(code))
    _make_executable(start, len(code))
    return start + image.entry


_NEW_FUNCTION_TYPE = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p, ctypes.py_object, ctypes.c_void_p)
_new_function = _NEW_FUNCTION_TYPE(("PyCFunction_NewEx", ctypes.pythonapi))


def as_python_function(method_definition: int, bound_to: object) -> Callable[..., object]:
    """A Python function for the PyMethodDef at an address. It gets `bound_to` as its `self`."""
    function: Callable[..., object] = _new_function(method_definition, bound_to, None)
    return function


@cache
def _address_of(symbol: str) -> int:
    """Code calls Python's C API, and of the C library only what is exact, such as memset and fmod."""
    library = ctypes.pythonapi if symbol.startswith("Py") else _library_with(symbol)
    return ctypes.cast(library[symbol], ctypes.c_void_p).value or 0


if sys.platform == "win32":
    _COMMIT_AND_RESERVE = 0x3000
    _READ_WRITE = 0x04
    _READ_EXECUTE = 0x20
    _system = ctypes.WinDLL("kernel32", use_last_error=True)
    _system.VirtualAlloc.restype = ctypes.c_void_p

    def _library_with(symbol: str) -> ctypes.CDLL:
        """A function with a large frame calls __chkstk, which grows the stack."""
        return ctypes.CDLL("ntdll" if symbol == "__chkstk" else "ucrtbase")

    def _allocate(size: int) -> int:
        start = _system.VirtualAlloc(None, ctypes.c_size_t(size), _COMMIT_AND_RESERVE, _READ_WRITE)
        if not start:
            raise ctypes.WinError(ctypes.get_last_error())
        return int(start)

    def _make_executable(start: int, size: int) -> None:
        region = (ctypes.c_void_p(start), ctypes.c_size_t(size))
        old_protection = ctypes.c_ulong()
        if not _system.VirtualProtect(*region, _READ_EXECUTE, ctypes.byref(old_protection)):
            raise ctypes.WinError(ctypes.get_last_error())

else:
    _system = ctypes.CDLL(None, use_errno=True)
    _system.mmap.restype = ctypes.c_ssize_t

    def _library_with(symbol: str) -> ctypes.CDLL:
        return _system

    def _allocate(size: int) -> int:
        access = mmap.PROT_READ | mmap.PROT_WRITE
        flags = mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS
        start = _system.mmap(None, ctypes.c_size_t(size), access, flags, -1, ctypes.c_int64(0))
        if start == -1:
            raise OSError(ctypes.get_errno(), "there is no memory for machine code")
        return int(start)

    def _make_executable(start: int, size: int) -> None:
        region = (ctypes.c_void_p(start), ctypes.c_size_t(size))
        if _system.mprotect(*region, mmap.PROT_READ | mmap.PROT_EXEC):
            raise OSError(
                ctypes.get_errno(), "this system doesn't let a program load machine code of its own"
            )
        if sys.platform == "darwin":
            _system.sys_icache_invalidate(*region)
