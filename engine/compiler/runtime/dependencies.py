"""Telling whether a kernel's machine code still suits everything that it was made from.

The compiler lists each global that the kernel read, and each function that it called. A digest of their
values is stored with the code, so an edit to one of them, in any file, compiles just the kernels that use it.
"""

import hashlib
import importlib
import zlib
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any, TypeAlias

import numpy as np

from engine.compiler.runtime.build_id import sum_of_sources
from engine.compiler.runtime.lowerings import lowering_checksums
from engine.compiler.runtime.signatures import signatures_of

Name: TypeAlias = tuple[str, str]
"""A module, and a name in it."""


def digest_of(function: Callable[..., Any], names: Iterable[Name], *, with_lines: bool) -> bytes:
    """`with_lines` is for code whose messages name lines, which an edit above them moves."""
    values = [function, *(vars(importlib.import_module(module)).get(name) for module, name in names)]
    descriptions = [_text_of(each, with_lines) for each in values]
    text = repr(
        (_compiler_sum(), lowering_checksums(), describe(signatures_of(function), with_lines), descriptions)
    )
    return hashlib.blake2b(text.encode(), digest_size=16).digest()


def _text_of(value: Any, with_lines: bool) -> str:
    if isinstance(value, FunctionType):
        return _text_of_function(value, value.__code__, with_lines)
    return repr(describe(value, with_lines))


@cache
def _text_of_function(function: FunctionType, code: CodeType, with_lines: bool) -> str:
    """Many kernels call the same ones. `code` is in the key, since a reload may replace it."""
    return hashlib.blake2b(repr(describe(function, with_lines)).encode(), digest_size=16).hexdigest()


def describe(value: Any, with_lines: bool) -> Any:
    """Something whose repr is the same in any process where the value means the same to the compiler."""
    value = getattr(value, "__wrapped__", value) if callable(value) else value
    if isinstance(value, FunctionType):
        defaults = describe((value.__defaults__, *(value.__kwdefaults__ or {}).items()), with_lines)
        return value.__module__, value.__qualname__, describe_code(value.__code__, with_lines), defaults
    if isinstance(value, np.dtype):
        return value.descr, value.itemsize
    if isinstance(value, np.ndarray):
        return value.dtype.descr, value.shape, zlib.crc32(value.tobytes())
    if isinstance(value, tuple | list):
        return type(value), getattr(value, "_fields", ()), [describe(each, with_lines) for each in value]
    if isinstance(value, frozenset):
        return sorted(map(repr, value))
    if isinstance(value, ModuleType):
        return value.__name__
    if isinstance(value, type):
        return value, getattr(value, "_fields", ()), getattr(value, "_field_defaults", ())
    return getattr(value, "__name__", value)


def describe_code(code: CodeType, with_lines: bool) -> Any:
    constants = [
        describe_code(each, with_lines) if isinstance(each, CodeType) else describe(each, with_lines)
        for each in code.co_consts
    ]
    shape = code.co_argcount, code.co_kwonlyargcount, code.co_varnames, code.co_freevars
    lines = (code.co_firstlineno, code.co_linetable) if with_lines else ()
    return code.co_code, code.co_exceptiontable, code.co_names, constants, shape, lines


@cache
def _compiler_sum() -> int:
    return sum_of_sources(Path(__file__).parents[1])
