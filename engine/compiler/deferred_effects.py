"""What compiled code leaves for Python to do afterwards: raise, print, or carry out a command.

The code records each such effect as a *note*, which is a row of 64-bit words in a buffer. A note holds its
subject, the number of the site that wrote it, and then the registers of a value.
"""

import linecache
import struct
from collections.abc import Iterable, Iterator, Sequence
from itertools import compress, repeat
from string import Template
from typing import NamedTuple, TypeAlias

import numpy as np

from engine.compiler.buffers import Words
from engine.compiler.code import Reg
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
    parts,
)

SUBJECT_WORD = 0
SITE_WORD = 1
HEADER_WORDS = 2

_Columns: TypeAlias = Iterator[Sequence[PythonObject]]
"""For each register in turn, its number in each of some notes."""
_FORMATS = {"double": "d", "float": "d", "i1": "?7x"}
"""How `struct` reads the word of a register of each type. Any other is an int64."""

_NOTE_FUNCTION = Template("""
define internal ptr @note(ptr %notes, i64 %subject, i64 %site) noinline {
  %row = call ptr @append(ptr %notes, i64 $width)
  %failed = icmp eq ptr %row, null
  br i1 %failed, label %done, label %write
write:
  %second = getelementptr i64, ptr %row, i64 1
  store i64 %subject, ptr %row
  store i64 %site, ptr %second
  br label %done
done:
  ret ptr %row
}
""")


def note_function(width: int) -> str:
    """Defines `@note`, which adds a note to a buffer and returns it, or null if that is full."""
    return _NOTE_FUNCTION.substitute(width=width)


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
    """What Python calls for each note, with the value's items. If it is None, the value is an exception."""
    value: Value
    """What the note's words stand for."""
    place: Place


class NoteReader:
    """Turns the notes of one site back into the Python objects that they stand for."""

    def __init__(self, value: Value, width: int, first_word: int = HEADER_WORDS) -> None:
        self._value = value
        formats = [_FORMATS.get(reg.type, "q") for reg in parts(value, Reg)]
        unused = width - first_word - len(formats)
        self._struct = struct.Struct(f"<{8 * first_word}x{''.join(formats)}{8 * unused}x")

    def objects(self, notes: Words) -> Iterator[PythonObject]:
        """Each is built when it is asked for, so that an exception belongs to its note."""
        columns = zip(*self._struct.iter_unpack(notes.data), strict=True)
        return iter(_objects(self._value, columns, len(notes)))


def _objects(value: Value, columns: _Columns, count: int) -> Iterable[PythonObject]:
    """The object that `value` stands for in each of `count` notes.

    Before it returns, it has taken one of `columns` for each of the value's registers. It works on whole
    columns, since there may be a note for every entity.
    """
    match value:
        case Number(cls=cls):
            return map(cls, next(columns))
        case Const(constant):
            return repeat(constant, count)
        case Tuple(items, cls) if cls is np.ndarray and isinstance(items[0], Number):
            vectors = zip(*[next(columns) for _ in items], strict=True)
            return map(np.array, vectors, repeat(items[0].cls))
        case Tuple(items, cls):
            construct = np.array if cls is np.ndarray else getattr(cls, "_make", cls)
            rows = _tuples(items, columns, count)
            return rows if cls is tuple else map(construct, rows)
        case DeferredCall(function, arguments, ()) if arguments:
            return map(function, *[_objects(argument, columns, count) for argument in arguments])
        case DeferredCall(function, arguments, keywords):
            split = value.positional_count
            return (
                function(*row[:split], **dict(zip(keywords, row[split:], strict=True)))
                for row in _tuples(arguments, columns, count)
            )
        case Choice(options=options):
            return map(options.__getitem__, next(columns))
        case Either(options=options):
            indices = next(columns)
            by_option = []
            for number, option in enumerate(options):
                by_option.append(_some_objects(option, columns, [index == number for index in indices]))
            return (next(by_option[index]) for index in indices)
        case Maybe(inner=inner):
            are_present = next(columns)
            inners = _some_objects(inner, columns, are_present)
            return (next(inners) if is_present else None for is_present in are_present)
        case DictValue(keys, items):
            return (dict(zip(keys, row, strict=True)) for row in _tuples(items, columns, count))
    raise AssertionError(f"{value} is not portable")


def _some_objects(value: Value, columns: _Columns, are_wanted: Sequence[bool]) -> Iterator[PythonObject]:
    """As `_objects`, for only some of the notes. In the others, the value's words mean nothing."""
    narrowed = (tuple(compress(column, are_wanted)) for column in columns)
    return iter(_objects(value, narrowed, sum(are_wanted)))


def _tuples(values: tuple[Value, ...], columns: _Columns, count: int) -> Iterator[tuple[PythonObject, ...]]:
    """For each note, a tuple of the objects that several values stand for."""
    if not values:
        return repeat((), count)
    return zip(*[_objects(value, columns, count) for value in values], strict=True)
