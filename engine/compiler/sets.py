"""A set that is written out in the code, as in `{first, second}`."""

import operator
from dataclasses import dataclass
from typing import Any

import numpy as np

from engine.compiler.code import whole
from engine.compiler.loops import Range
from engine.compiler.operators import binary
from engine.compiler.phi import as_number, loosened
from engine.compiler.subscripts import item
from engine.compiler.translation import Translation
from engine.compiler.values import CompileError, Loop, Number, Tuple, Value

_MOST_IN_ORDER = 4
"""A fifth member makes Python move the set to a larger table."""
_HASH_MODULUS = (1 << 61) - 1


@dataclass(frozen=True, eq=False)
class WrittenSet(Value):
    """Some of its items may turn out to be equal."""

    items: tuple[Value, ...]
    is_in_order: bool = True
    """Whether Python adds the items one by one, in this order."""

    def __str__(self) -> str:
        return "a set"

    def attribute(self, c: Translation, name: str) -> Value:
        return Tuple(self.items, set).attribute(c, name) if name != "__bool__" else Tuple(self.items)

    def contains(self, c: Translation, value: Value) -> Value:
        return binary(c, operator.contains, Tuple(self.items), value)

    def length(self, c: Translation) -> Value:
        return c.run(_count_distinct, Tuple(self.items))

    def iterate(self, c: Translation) -> Loop:
        are_whole = all(isinstance(each, Number) and each.cls is int for each in map(loosened, self.items))
        if not (are_whole and self.is_in_order) or len(self.items) > _MOST_IN_ORDER:
            raise CompileError(
                f"only a set of up to {_MOST_IN_ORDER} whole numbers can be looped over; use a tuple"
            )
        members = c.run(_in_table_order, Tuple(self.items))
        counter = Range(whole(0), as_number(c, self.length(c)).reg, whole(1)).iterate(c)

        def advance() -> Any:
            more, index = counter.advance()
            return more, lambda: Number(as_number(c, item(c, members, index())).reg, int)

        return Loop(advance)

    def portable(self, c: Translation) -> Value:
        return c.portable(Tuple(self.items, set))


def _count_distinct(items: Any) -> int:
    count = 0
    for k, each in enumerate(items):
        is_new = True
        for earlier in range(k):
            is_new = is_new and not items[earlier] == each  # noqa: SIM201
        count += is_new
    return count


def _in_table_order(items: Any) -> Any:
    """Python keeps a small set in a table of eight, by each member's hash, and loops in that order."""
    table = np.zeros(8, int)
    is_used = np.zeros(8, bool)
    for each in items:
        code = each % _HASH_MODULUS if each >= 0 else -(-each % _HASH_MODULUS)
        code = -2 if code == -1 else code
        slot = code & 7
        perturbation = (code >> 5) & ((1 << 59) - 1)
        while is_used[slot] and table[slot] != each:
            slot = (slot * 5 + 1 + perturbation) & 7
            perturbation >>= 5
        table[slot] = each
        is_used[slot] = True
    count = 0
    for slot in range(8):
        if is_used[slot]:
            table[count] = table[slot]
            count += 1
    return table
