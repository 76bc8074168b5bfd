"""What compiled code leaves for Python to do afterwards: raise, print, or carry out a command.

A note is a row of 64-bit words: its subject, the number of its site, and the registers of a value.
"""

import ctypes
import linecache
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine.compiler.values import Choice, Const, DeferredCall, DictValue, Either, Maybe, Number, Tuple, Value

Array = NDArray[Any]

NOTE = """
declare ptr @PyMem_RawRealloc(ptr, i64)
define internal ptr @note(ptr %notes, i64 %subject, i64 %site) noinline {
  %used.at = getelementptr i64, ptr %notes, i64 1
  %room.at = getelementptr i64, ptr %notes, i64 2
  %old = load ptr, ptr %notes
  %used = load i64, ptr %used.at
  %room = load i64, ptr %room.at
  %next = add i64 %used, WIDTH
  %fits = icmp sle i64 %next, %room
  br i1 %fits, label %write, label %grow
grow:
  %more = mul i64 %next, 2
  %bytes = mul i64 %more, 8
  %allowed = icmp ule i64 %next, 134217728
  br i1 %allowed, label %ask, label %full
ask:
  %new = call ptr @PyMem_RawRealloc(ptr %old, i64 %bytes)
  %failed = icmp eq ptr %new, null
  br i1 %failed, label %full, label %grown
full:
  store i64 -1, ptr %room.at
  ret ptr null
grown:
  store ptr %new, ptr %notes
  store i64 %more, ptr %room.at
  br label %write
write:
  %data = load ptr, ptr %notes
  store i64 %next, ptr %used.at
  %row = getelementptr i64, ptr %data, i64 %used
  %second = getelementptr i64, ptr %row, i64 1
  store i64 %subject, ptr %row
  store i64 %site, ptr %second
  ret ptr %row
}
"""
"""Adds a row to a `Buffer` and returns it, or null once that would pass 1 GiB."""

_free = ctypes.PYFUNCTYPE(None, ctypes.c_void_p)(("PyMem_RawFree", ctypes.pythonapi))


class Place(NamedTuple):
    """A line of the user's."""

    file: str
    line: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"

    def quoted(self) -> str:
        """Its text, to end a message with, if that can be found."""
        linecache.checkcache(self.file)
        text = linecache.getline(self.file, self.line).strip()
        return text and f"\n    {text}"


class Site(NamedTuple):
    """Where notes are written. `action` gets the rebuilt `value`, and is None for an exception."""

    action: Callable[..., object] | None
    value: Value
    place: Place


class Buffer(ctypes.Structure):
    """The notes of one thread."""

    _fields_ = (("data", ctypes.c_void_p), ("used", ctypes.c_int64), ("room", ctypes.c_int64))

    def take(self, width: int) -> Array | None:
        """Its rows, or None if they overflowed."""
        try:
            if self.room < 0:
                return None
            return np.frombuffer(ctypes.string_at(self.data, 8 * self.used), np.int64).reshape(-1, width)
        finally:
            _free(self.data)


def rebuilt(value: Value, rows: Array) -> Iterator[Any]:
    """The Python objects that some notes of one site stand for. Each is built when it is asked for."""
    yield from _objects(value, iter(rows.T[2:]), np.arange(len(rows)))


def _objects(value: Value, words: Iterator[Array], chosen: Array) -> Any:
    def together(values: tuple[Value, ...]) -> Any:
        return (
            zip(*[_objects(each, words, chosen) for each in values], strict=True)
            if values
            else [()] * len(chosen)
        )

    match value:
        case Const(constant):
            return [constant] * len(chosen)
        case Number(_, cls):
            bits = next(words)[chosen]
            numbers: Array = (bits.view(np.float64) if np.dtype(cls).kind == "f" else bits).astype(cls)
            return list(numbers) if issubclass(cls, np.generic) else numbers.tolist()
        case Choice(_, options):
            return [options[index] for index in next(words)[chosen].tolist()]
        case Either(_, options):
            which = next(words)[chosen]
            each = [iter(_objects(option, words, chosen[which == k])) for k, option in enumerate(options)]
            return (next(each[k]) for k in which.tolist())
        case Maybe(_, inner):
            present = next(words)[chosen] != 0
            found = iter(_objects(inner, words, chosen[present]))
            return (next(found) if each else None for each in present.tolist())
        case Tuple(items, cls):
            return map(np.array if cls is np.ndarray else getattr(cls, "_make", cls), together(items))
        case DictValue(keys, items):
            return (dict(zip(keys, each, strict=True)) for each in together(items))
        case DeferredCall(function, arguments, keywords):
            first = len(arguments) - len(keywords)
            return (
                function(*each[:first], **dict(zip(keywords, each[first:], strict=True)))
                for each in together(arguments)
            )
    raise AssertionError(f"{value} is not portable")
