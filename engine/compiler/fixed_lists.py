"""List comprehensions whose length is known at compile time. Their code is written once for each item."""

import operator
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NoReturn, TypeAlias

from engine.compiler.code import Reg
from engine.compiler.comprehensions import Consumer, giving
from engine.compiler.loops import RangeValue, ZipValue
from engine.compiler.operators import binary
from engine.compiler.phi import Variables
from engine.compiler.reductions import known_items
from engine.compiler.sequences import RunTimeMapping
from engine.compiler.translation import MAX_VECTOR_SIZE, Translation
from engine.compiler.values import Const, DeadEnd, DictValue, Tuple, Value, lift

_FixedInteger: TypeAlias = Callable[[Reg], int | None]
"""It gives the number in a register, if that can be built into the code."""


def fixed_items(builder: Translation, iterable: Value, fixed: _FixedInteger) -> Sequence[Value] | None:
    """What a loop over it gives, if the count is small and is known at compile time."""
    match iterable:
        case RangeValue(start, stop, step):
            limits = [limit for limit in map(fixed, (start, stop, step)) if limit is not None]
            if len(limits) < 3 or range(*limits)[MAX_VECTOR_SIZE:]:
                return None
            return [Const(number) for number in range(*limits)]
        case ZipValue():
            return _fixed_rows(builder, iterable, fixed)
        case DictValue(keys):
            return [lift(key) for key in keys]
        case RunTimeMapping():
            return known_items(builder, iterable.key_list(builder))
    return known_items(builder, iterable)


def _fixed_rows(builder: Translation, zipped: ZipValue, fixed: _FixedInteger) -> Sequence[Value] | None:
    columns: list[Sequence[Value]] = []
    for iterable in zipped.iterables:
        items = fixed_items(builder, iterable, fixed)
        if items is None:
            return None
        columns.append(items)
    if zipped.first_number is not None:
        offsets = map(Const, range(len(columns[0])))
        columns.insert(0, [binary(builder, operator.add, zipped.first_number, offset) for offset in offsets])
    return [Tuple(row) for row in zip(*columns, strict=False)]


def unrolled(
    builder: Translation, write: Callable[[Value, Consumer], Variables], items: Sequence[Value]
) -> Value:
    """The list that a comprehension with no `if` makes. `write` writes its code for an iterator."""
    results: list[Value] = []
    ends: list[str] = []

    def keep(result: Value, _: Variables) -> NoReturn:
        results.append(result)
        ends.append(builder.here)
        raise DeadEnd

    for item in items:
        with suppress(DeadEnd):
            write(giving(item), Consumer({}, keep, lambda _: None))
        if not ends:  # This item always raises.
            raise DeadEnd
        builder.here = ends.pop()
    return Tuple(tuple(results), list)
