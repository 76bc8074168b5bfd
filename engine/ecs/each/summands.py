"""How an uncompiled function asks for sums. `codegen.sums` is the compiled counterpart.

Python runs `x.y += 1` as a load, an in-place addition and a store. Where `x` is shared, the load gives a
Summand in place of the number, the addition makes a record, and the store gets SUMMED and does nothing.
"""

import inspect
import operator
import struct
from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np

from engine.compiler.updates import update_offsets
from engine.ecs.each.sums import Destination, carry_out, no_floats_message, no_numbers_message
from engine.errors import EngineError
from engine.maths.vec import Array

SUMMED = object()
ONLY_SUMS = "only += and -= work on a resource or another entity, since entities run side by side"
_READ_ONLY = (
    "resources and other entities are read-only here, but for += and -= on their numbers; "
    "for any other change, emit an event with Commands, and act on it in a plain system"
)


class Unassignable:
    """A base for objects that refuse to have any attribute set."""

    def __setattr__(self, name: str, value: object) -> None:
        if value is not SUMMED:
            raise EngineError(f"can't set {name!r}: {_READ_ONLY}")


def refuse_change(self: object, *arguments: object, **keywords: object) -> NoReturn:
    raise EngineError(_READ_ONLY)


def refuse_unless_summed(self: object, key: object, value: object) -> None:
    if value is not SUMMED:
        raise EngineError(_READ_ONLY)


def is_loading_to_update() -> bool:
    """Whether the `__getattr__` or `__getitem__` that calls this was called for an augmented assignment."""
    frame: Any = inspect.currentframe()
    frame = frame.f_back.f_back
    return frame.f_lasti in update_offsets(frame.f_code)


class Sums:
    """The records of one run, by destination."""

    def __init__(self) -> None:
        self._records: dict[tuple[int, object], tuple[Destination, bytearray]] = {}

    def record(self, destination: Destination, index: int, amount: float) -> None:
        _, records = self._records.setdefault(destination.identity, (destination, bytearray()))
        if isinstance(amount, float):
            records += struct.pack("qd", 2 * index + 1, amount)
        elif -(1 << 63) <= amount < 1 << 63:
            records += struct.pack("qq", 2 * index, amount)
        else:
            raise OverflowError(f"{amount} is past 64 bits, which is the most in a sum")

    def carry_out(self) -> None:
        sums = self._records.values()
        carry_out([(destination, np.frombuffer(records, np.int64)) for destination, records in sums])


class Summand:
    """One or more shared numbers that are about to be added to. `cells` has their flat indices."""

    def __init__(
        self, sums: Sums, destination: Destination, cells: Array | int, name: str, dtype: np.dtype[Any] | None
    ) -> None:
        """`dtype` is None for Python's own numbers, which take any amount."""
        if dtype is not None and dtype.kind not in "iuf":
            raise EngineError(no_numbers_message(name))
        self._sums = sums
        self._destination = destination
        self._cells = np.asarray(cells)
        self._name = name
        self._takes_floats = dtype is None or dtype.kind == "f"

    def __iadd__(self, amount: object) -> object:
        return self._record(amount, operator.pos)

    def __isub__(self, amount: object) -> object:
        return self._record(amount, operator.neg)

    def _refuse(self, amount: object) -> NoReturn:
        raise EngineError(ONLY_SUMS)

    __imul__ = __itruediv__ = __ifloordiv__ = __imod__ = __ipow__ = __imatmul__ = _refuse
    __iand__ = __ior__ = __ixor__ = __ilshift__ = __irshift__ = _refuse

    def _record(self, amount: Any, signed: Callable[[float], float]) -> object:
        amounts = np.broadcast_to(amount, self._cells.shape)
        if amounts.dtype.kind == "f" and not self._takes_floats:
            raise EngineError(no_floats_message(self._name))
        for cell, number in zip(self._cells.ravel().tolist(), amounts.ravel().tolist(), strict=True):
            self._sums.record(self._destination, cell, signed(number))
        return SUMMED
