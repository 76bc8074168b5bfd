"""Telling whether a kernel's machine code still suits everything that it was made from.

The compiler lists each global that the kernel read, and each function that it called. A digest of their
values is stored with the code, so an edit to one of them, in any file, compiles just the kernels that use it.
"""

import hashlib
import importlib
import zlib
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import TypeAlias

import numpy as np

from engine.compiler.runtime.build_id import sum_of_sources
from engine.compiler.runtime.lowerings import lowering_checksums
from engine.compiler.runtime.signatures import KernelFunction, signatures_of

GlobalName: TypeAlias = tuple[str, str]
"""The name of a module, and a name in it."""

_DIGEST_BYTES = 16


def digest_of(function: KernelFunction, dependencies: Iterable[GlobalName], *, with_lines: bool) -> bytes:
    """A digest of a kernel, of its dependencies as they are now, and of the compiler.

    `with_lines` is for code whose messages name lines, which an edit above them moves.
    """
    values = [function, *(_look_up(function, module, name) for module, name in dependencies)]
    texts = [_text_of(value, with_lines) for value in values]
    signatures = _describe(signatures_of(function), with_lines)
    everything = repr((_compiler_checksum(), lowering_checksums(), signatures, texts))
    return hashlib.blake2b(everything.encode(), digest_size=_DIGEST_BYTES).digest()


def _look_up(kernel_function: KernelFunction, module: str, name: str) -> object:
    """Returns None if an edit has removed the name, or its whole module."""
    if module == kernel_function.__module__:  # A script's module can't be imported by its name.
        return kernel_function.__globals__.get(name)
    try:
        return vars(importlib.import_module(module)).get(name)
    except ImportError:
        return None


def _text_of(value: object, with_lines: bool) -> str:
    if isinstance(value, FunctionType):
        return _digest_of_function(value, value.__code__, with_lines)
    return repr(_describe(value, with_lines))


@cache
def _digest_of_function(function: FunctionType, code: CodeType, with_lines: bool) -> str:
    """Many kernels call the same functions. `code` is in the cache's key, since a reload may replace it."""
    text = repr(_describe(function, with_lines))
    return hashlib.blake2b(text.encode(), digest_size=_DIGEST_BYTES).hexdigest()


def _describe(value: object, with_lines: bool) -> object:
    """Something whose repr is the same in any process where the value means the same to the compiler."""
    if callable(value):
        value = getattr(value, "__wrapped__", value)
    if isinstance(value, FunctionType):
        keyword_defaults = value.__kwdefaults__ or {}
        defaults = _describe((value.__defaults__, *keyword_defaults.items()), with_lines)
        return value.__module__, value.__qualname__, describe_code(value.__code__, with_lines), defaults
    if isinstance(value, np.dtype):
        return value.descr, value.itemsize
    if isinstance(value, np.ndarray):
        return value.dtype.descr, value.shape, zlib.crc32(value.tobytes())
    if isinstance(value, tuple | list):
        return type(value), getattr(value, "_fields", ()), [_describe(item, with_lines) for item in value]
    if isinstance(value, frozenset):
        return sorted(map(repr, value))
    if isinstance(value, ModuleType):
        return value.__name__
    if isinstance(value, type):
        return value, getattr(value, "_fields", ()), getattr(value, "_field_defaults", ())
    return getattr(value, "__name__", value)


def describe_code(code: CodeType, with_lines: bool) -> object:
    """Something whose repr is the same in any process where the bytecode is. It leaves out the path."""
    constants = []
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            constants.append(describe_code(constant, with_lines))
        else:
            constants.append(_describe(constant, with_lines))
    variables = (code.co_argcount, code.co_kwonlyargcount, code.co_varnames, code.co_freevars)
    lines = (code.co_firstlineno, code.co_linetable) if with_lines else ()
    return code.co_code, code.co_exceptiontable, code.co_names, constants, variables, lines


@cache
def _compiler_checksum() -> int:
    return sum_of_sources(Path(__file__).parents[1])
