"""Columns of whole numbers in few bits, for numbers that change seldom or smoothly.

| a column's first two bits | what follows |
| --- | --- |
| 00 | its one value |
| 01 | its first value, the count of its changes, and each change's distance from the last and its size |
| 10 | its first value, an order, and the difference of each value from the one before |
| 11 | which earlier column it repeats, and whether with the opposite sign |

The second and third begin with how many low bits are zero in every value.
Numbers are exponential Golomb codes.
"""

from collections.abc import Sequence
from functools import lru_cache, reduce
from itertools import accumulate, pairwise
from operator import or_

from .errors import PeerError

_STEADY = "00"
_SPARSE = "01"
_DENSE = "10"
_REPEATED = "11"
_ORDER_BITS = 3
_SHIFT_BITS = 3
_MOST_LEADING_ZEROS = 24
"""So no number is much above two to this power."""
_VALUE_ORDER = 0
_CHANGE_ORDER = 1


class BitWriter:
    """Collects numbers, text and columns."""

    def __init__(self) -> None:
        self._parts: list[str] = []
        self._changing_columns: list[Sequence[int]] = []

    def flag(self, value: bool) -> None:
        self._parts.append("1" if value else "0")

    def count(self, number: int, order: int = 0) -> None:
        """A number from 0. It is shortest if it has about `order` bits."""
        self._parts.append(_unsigned(number, order))

    def data(self, data: bytes) -> None:
        """Bytes, whose length the reader must know."""
        if data:
            self._parts.append(_fixed(int.from_bytes(data), 8 * len(data)))

    def column(self, values: list[int]) -> None:
        """At least one value. The reader must know how many."""
        if values.count(values[0]) == len(values):
            self._parts.append(_STEADY + _signed(values[0], _VALUE_ORDER))
            return
        self._parts.append(self._as_repeat(values) or _as_changes(values))
        self._changing_columns.append(values)

    def finish(self) -> bytes:
        bits = "".join(self._parts)
        size = (len(bits) + 7) // 8
        return int(bits.ljust(8 * size, "0"), 2).to_bytes(size)

    def _as_repeat(self, values: list[int]) -> str:
        opposite = [-value for value in values]
        for back, earlier in enumerate(reversed(self._changing_columns)):
            if earlier in (values, opposite):
                return _REPEATED + _unsigned(back, 0) + ("0" if earlier == values else "1")
        return ""


class BitReader:
    """The reverse of BitWriter. It raises PeerError for whatever that can't have written."""

    def __init__(self, data: bytes) -> None:
        self._bits = _fixed(int.from_bytes(data), 8 * len(data)) if data else ""
        self._position = 0
        self._changing_columns: list[list[int]] = []

    def flag(self) -> bool:
        return self._take(1) == "1"

    def count(self, most: int, order: int = 0) -> int:
        number = self._unsigned(order)
        if number > most:
            raise PeerError(f"a count in its input is {number}, and the limit is {most}")
        return number

    def data(self, size: int) -> bytes:
        return int(self._take(8 * size), 2).to_bytes(size) if size else b""

    def column(self, length: int, lowest: int, highest: int) -> list[int]:
        kind = self._take(len(_STEADY))
        if kind == _STEADY:
            values = [self._signed(_VALUE_ORDER)] * length
        else:
            values = self._repeat(length) if kind == _REPEATED else self._changes(kind, length)
            self._changing_columns.append(values)
        if min(values) < lowest or max(values) > highest:
            raise PeerError("a number in its input is out of range")
        return values

    def finish(self) -> None:
        rest = self._bits[self._position :]
        if len(rest) >= 8 or "1" in rest:
            raise PeerError("its input has bytes left over")

    def _repeat(self, length: int) -> list[int]:
        back = self.count(len(self._changing_columns) - 1)
        values = self._changing_columns[-1 - back]
        if len(values) != length:
            raise PeerError("its input has columns of different lengths")
        return [-value for value in values] if self.flag() else values

    def _changes(self, kind: str, length: int) -> list[int]:
        shift = int(self._take(_SHIFT_BITS), 2)
        steps = [self._signed(_VALUE_ORDER)]
        if kind == _DENSE:
            order = int(self._take(_ORDER_BITS), 2)
            steps += [self._signed(order) for _ in range(length - 1)]
        else:
            for _ in range(self.count(length - 1)):
                steps += [0] * self.count(length - len(steps) - 1, _CHANGE_ORDER)
                steps.append(self._signed(_VALUE_ORDER))
            steps += [0] * (length - len(steps))
        return [value << shift for value in accumulate(steps)]

    def _unsigned(self, order: int) -> int:
        start = self._position
        first_one = self._bits.find("1", start, start + _MOST_LEADING_ZEROS)
        end = 2 * first_one - start + order + 1
        if first_one < 0 or end > len(self._bits):
            raise PeerError("its input is cut short or damaged")
        self._position = end
        return int(self._bits[first_one:end], 2) - (1 << order)

    def _signed(self, order: int) -> int:
        number = self._unsigned(order)
        return -(number + 1 >> 1) if number & 1 else number >> 1

    def _take(self, count: int) -> str:
        bits = self._bits[self._position : self._position + count]
        if len(bits) < count:
            raise PeerError("its input is cut short")
        self._position += count
        return bits


def _as_changes(values: list[int]) -> str:
    """The shorter of the sparse form and the dense one."""
    any_bits = reduce(or_, values)
    shift = min((any_bits & -any_bits).bit_length() - 1, (1 << _SHIFT_BITS) - 1)
    start = _fixed(shift, _SHIFT_BITS) + _signed(values[0] >> shift, _VALUE_ORDER)
    steps = [(later - earlier) >> shift for earlier, later in pairwise(values)]
    middle_step = sorted(map(abs, steps))[len(steps) // 2]
    order = min(middle_step.bit_length(), (1 << _ORDER_BITS) - 1)
    dense = _DENSE + start + _fixed(order, _ORDER_BITS) + "".join([_signed(step, order) for step in steps])
    if middle_step:
        return dense
    changes = []
    last_index = -1
    for index, step in enumerate(steps):
        if step:
            changes.append(_unsigned(index - last_index - 1, _CHANGE_ORDER) + _signed(step, _VALUE_ORDER))
            last_index = index
    return min(dense, _SPARSE + start + _unsigned(len(changes), 0) + "".join(changes), key=len)


def _fixed(number: int, bits: int) -> str:
    return f"{number:0{bits}b}"


def _unsigned(number: int, order: int) -> str:
    digits = f"{number + (1 << order):b}"
    return "0" * (len(digits) - order - 1) + digits


@lru_cache(maxsize=2048)
def _signed(number: int, order: int) -> str:
    return _unsigned(2 * number if number >= 0 else -2 * number - 1, order)
