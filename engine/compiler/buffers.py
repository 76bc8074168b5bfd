"""Arrays of 64-bit words that compiled code appends to, and Python reads once that has returned."""

import ctypes
import weakref
from string import Template
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Words: TypeAlias = NDArray[np.int64]

# A buffer's header: the address of its words, how many are used, and how many there is room for.
_DATA = 0
_USED = 1
_ROOM = 2
WORDS_PER_BUFFER = 3

_WORD_BYTES = 8
_MOST_WORDS = (1 << 30) // _WORD_BYTES
_OVERFLOWED = -1
"""The room of a buffer that could not grow."""
_ALWAYS_KEPT_WORDS = 4096
"""A larger buffer is freed once a run uses less than a sixteenth of it."""

APPEND_FUNCTION = Template("""
declare ptr @PyMem_RawRealloc(ptr, i64)
define internal i1 @grow(ptr %buffer, i64 %needed) noinline cold {
  %room.at = getelementptr i64, ptr %buffer, i64 $room
  %allowed = icmp ule i64 %needed, $most_words
  br i1 %allowed, label %ask, label %full
ask:
  %old = load ptr, ptr %buffer
  %room = mul i64 %needed, 2
  %bytes = mul i64 %room, 8
  %new = call ptr @PyMem_RawRealloc(ptr %old, i64 %bytes)
  %failed = icmp eq ptr %new, null
  br i1 %failed, label %full, label %grown
full:
  store i64 $overflowed, ptr %room.at
  ret i1 false
grown:
  store ptr %new, ptr %buffer
  store i64 %room, ptr %room.at
  ret i1 true
}
define internal ptr @append(ptr %buffer, i64 %count) alwaysinline {
  %used.at = getelementptr i64, ptr %buffer, i64 $used
  %room.at = getelementptr i64, ptr %buffer, i64 $room
  %used = load i64, ptr %used.at
  %room = load i64, ptr %room.at
  %next = add i64 %used, %count
  %fits = icmp sle i64 %next, %room
  br i1 %fits, label %write, label %grow
grow:
  %grown = call i1 @grow(ptr %buffer, i64 %next)
  br i1 %grown, label %write, label %full
full:
  ret ptr null
write:
  %data = load ptr, ptr %buffer, !nonnull !{}
  store i64 %next, ptr %used.at
  %row = getelementptr inbounds i64, ptr %data, i64 %used
  ret ptr %row
}
""").substitute(used=_USED, room=_ROOM, most_words=_MOST_WORDS, overflowed=_OVERFLOWED)
"""Defines `@append`, which adds words to a buffer and returns them, or null once that would pass 1 GiB."""

_free = ctypes.PYFUNCTYPE(None, ctypes.c_void_p)(("PyMem_RawFree", ctypes.pythonapi))
_AnyWords = ctypes.c_int64 * _MOST_WORDS
"""It fits any buffer. ctypes would keep a class for each length that it was asked for."""


class Buffers:
    """The buffers of one call. They keep their memory for the next, since new pages are slow to write."""

    def __init__(self, count: int) -> None:
        self.headers = (ctypes.c_int64 * (count * WORDS_PER_BUFFER))()
        """What the compiled code is given."""
        weakref.finalize(self, _free_all, self.headers)

    @property
    def has_overflowed(self) -> bool:
        return _OVERFLOWED in self.headers[_ROOM::WORDS_PER_BUFFER]

    @property
    def is_used(self) -> bool:
        headers = self.headers
        return any(headers[_USED::WORDS_PER_BUFFER]) or _OVERFLOWED in headers[_ROOM::WORDS_PER_BUFFER]

    def words(self, number: int) -> Words | None:
        """A view of one buffer's words, which is valid until `clear`. None if it is empty."""
        start = number * WORDS_PER_BUFFER
        used = self.headers[start + _USED]
        if not used:
            return None
        memory = memoryview(_AnyWords.from_address(self.headers[start + _DATA]))
        return np.frombuffer(memory, np.int64, used)

    def clear(self) -> None:
        headers = self.headers
        for start in range(0, len(headers), WORDS_PER_BUFFER):
            data, used, room = headers[start : start + WORDS_PER_BUFFER]
            headers[start + _USED] = 0
            if room == _OVERFLOWED or room > max(_ALWAYS_KEPT_WORDS, 16 * used):
                headers[start + _ROOM] = 0
                headers[start + _DATA] = 0
                _free(data)


def _free_all(headers: "ctypes.Array[ctypes.c_int64]") -> None:
    for start in range(0, len(headers), WORDS_PER_BUFFER):
        data = headers[start + _DATA]
        headers[start : start + WORDS_PER_BUFFER] = [0] * WORDS_PER_BUFFER
        _free(data)
