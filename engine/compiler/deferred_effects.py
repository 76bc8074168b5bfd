"""What compiled code leaves for Python to do afterwards: raise, print, or carry out a command.

The code records each such effect as a *note*, which is a row of 64-bit words in a buffer. A note holds its
subject, the number of the site that wrote it, and then the registers of a value.
"""

import ctypes
import linecache
from collections.abc import Iterable, Iterator
from string import Template
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from engine.compiler.values import (
    Choice,
    Const,
    DeferredCall,
    DictValue,
    Either,
    Maybe,
    Number,
    PythonFunction,
    PythonObject,
    Tuple,
    Value,
)

Words: TypeAlias = NDArray[np.int64]

HEADER_WORDS = 2
"""A note starts with its subject and its site."""
_WORD_BYTES = 8
_MOST_WORDS = (1 << 30) // _WORD_BYTES

_NOTE_FUNCTION = Template("""
declare ptr @PyMem_RawRealloc(ptr, i64)
define internal ptr @note(ptr %notes, i64 %subject, i64 %site) noinline {
  %used.at = getelementptr i64, ptr %notes, i64 1
  %room.at = getelementptr i64, ptr %notes, i64 2
  %old = load ptr, ptr %notes
  %used = load i64, ptr %used.at
  %room = load i64, ptr %room.at
  %next = add i64 %used, $width
  %fits = icmp sle i64 %next, %room
  br i1 %fits, label %write, label %grow
grow:
  %more = mul i64 %next, 2
  %bytes = mul i64 %more, 8
  %allowed = icmp ule i64 %next, $most_words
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
""")

_free = ctypes.PYFUNCTYPE(None, ctypes.c_void_p)(("PyMem_RawFree", ctypes.pythonapi))


def note_function(width: int) -> str:
    """Defines `@note`, which adds a row to a `Buffer` and returns it, or null once that would pass 1 GiB."""
    return _NOTE_FUNCTION.substitute(width=width, most_words=_MOST_WORDS)


class Place(NamedTuple):
    """A line of the user's source code."""

    file: str
    line: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"

    def quoted(self) -> str:
        """The line's text, to end a message with. It is empty if the source can't be found."""
        linecache.checkcache(self.file)
        text = linecache.getline(self.file, self.line).strip()
        return f"\n    {text}" if text else ""


class Site(NamedTuple):
    """A point in the code that writes notes."""

    action: PythonFunction | None
    """What Python calls for each note. If it is None, the value is an exception to raise."""
    value: Value
    """What the note's words stand for."""
    place: Place


class Buffer(ctypes.Structure):
    """The notes of one thread. `used` and `room` count words, and `room` is -1 after an overflow."""

    _fields_ = (("data", ctypes.c_void_p), ("used", ctypes.c_int64), ("room", ctypes.c_int64))

    def take(self, width: int) -> Words | None:
        """Copy out its rows and free its memory. Returns None if it overflowed."""
        try:
            if self.room < 0:
                return None
            data = ctypes.string_at(self.data, _WORD_BYTES * self.used)
            return np.frombuffer(data, np.int64).reshape(-1, width)
        finally:
            _free(self.data)


def rebuilt(value: Value, rows: Words) -> Iterator[PythonObject]:
    """The Python objects that some notes of one site stand for. Each is built when it is asked for."""
    columns = iter(rows.T[HEADER_WORDS:])
    yield from _objects(value, columns, np.arange(len(rows)))


def _objects(value: Value, columns: Iterator[Words], rows: Words) -> Iterable[PythonObject]:
    """The object that `value` stands for in each of these rows.

    Before it returns, it has taken one of `columns` for each of the value's registers. It converts a whole
    column at a time, since there may be a note for every entity.
    """
    match value:
        case Const(constant):
            return [constant] * len(rows)
        case Number(cls=cls):
            return _numbers(next(columns)[rows], cls)
        case Choice(options=options):
            return [options[index] for index in next(columns)[rows].tolist()]
        case Either(options=options):
            indices = next(columns)[rows]
            by_option = []
            for index, option in enumerate(options):
                by_option.append(iter(_objects(option, columns, rows[indices == index])))
            return (next(by_option[index]) for index in indices.tolist())
        case Maybe(inner=inner):
            are_present = next(columns)[rows] != 0
            inners = iter(_objects(inner, columns, rows[are_present]))
            return (next(inners) if is_present else None for is_present in are_present.tolist())
        case Tuple(items, cls):
            construct = np.array if cls is np.ndarray else getattr(cls, "_make", cls)
            return map(construct, _tuples(items, columns, rows))
        case DictValue(keys, items):
            return (dict(zip(keys, row, strict=True)) for row in _tuples(items, columns, rows))
        case DeferredCall(function, arguments, keywords):
            count = value.positional_count
            return (
                function(*row[:count], **dict(zip(keywords, row[count:], strict=True)))
                for row in _tuples(arguments, columns, rows)
            )
    raise AssertionError(f"{value} is not portable")


def _tuples(
    values: tuple[Value, ...], columns: Iterator[Words], rows: Words
) -> Iterable[tuple[PythonObject, ...]]:
    """For each row, a tuple of the objects that several values stand for."""
    if not values:
        return [()] * len(rows)
    return zip(*[_objects(value, columns, rows) for value in values], strict=True)


def _numbers(words: Words, cls: type) -> list[PythonObject]:
    """A word holds any float as a float64, and any other number as an int64."""
    widened = words.view(np.float64) if np.dtype(cls).kind == "f" else words
    array: NDArray[np.generic] = widened.astype(cls)
    return list(array) if issubclass(cls, np.generic) else array.tolist()
