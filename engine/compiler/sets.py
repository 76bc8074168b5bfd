"""A set that is written out in the code, as in `{first, second}`."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from engine.compiler.comparisons import contains
from engine.compiler.loops import count_up_to
from engine.compiler.phi import as_number
from engine.compiler.subscripts import item
from engine.compiler.translation import Translation
from engine.compiler.unification import loosened
from engine.compiler.values import Advance, CompileError, IteratorValue, Number, Tuple, Value

# These are from CPython's implementation of sets, and of the hash of an int.
_TABLE_SIZE = 8
_SLOT_MASK = _TABLE_SIZE - 1
_MOST_MEMBERS = 4
"""A fifth member makes Python move the set to a larger table."""
_HASH_MODULUS = (1 << 61) - 1
_PERTURB_SHIFT = 5
_UNSIGNED_SHIFT_MASK = (1 << (64 - _PERTURB_SHIFT)) - 1


@dataclass(frozen=True, eq=False)
class SetLiteral(Value):
    """A set whose items are known only at run time, so some may turn out to be equal."""

    items: tuple[Value, ...]
    is_in_order: bool = True
    """Whether Python adds the items one by one, in this order."""

    def __str__(self) -> str:
        return "a set"

    def attribute(self, builder: Translation, name: str) -> Value:
        if name == "__bool__":
            return Tuple(self.items)
        return Tuple(self.items, set).attribute(builder, name)

    def contains(self, builder: Translation, value: Value) -> Value:
        return contains(builder, Tuple(self.items), value)

    def length(self, builder: Translation) -> Value:
        return builder.run(_count_distinct, Tuple(self.items))

    def iterate(self, builder: Translation) -> IteratorValue:
        """It gives the members in the same order as Python."""
        are_ints = all(isinstance(value, Number) and value.cls is int for value in map(loosened, self.items))
        if not are_ints or not self.is_in_order or len(self.items) > _MOST_MEMBERS:
            raise CompileError(
                f"only a set of up to {_MOST_MEMBERS} whole numbers can be looped over; use a tuple"
            )
        members = builder.run(_in_table_order, Tuple(self.items))
        counter = count_up_to(builder, self.length(builder))

        def advance() -> Advance:
            has_item, get_index = counter.advance()

            def get_member() -> Value:
                member = as_number(builder, item(builder, members, get_index()))
                return Number(member.reg, int)

            return has_item, get_member

        return IteratorValue(advance)

    def portable(self, builder: Translation) -> Value:
        return builder.portable(Tuple(self.items, set))


def _count_distinct(items: Sequence[object]) -> int:
    """This is compiled."""
    count = 0
    for index, value in enumerate(items):
        is_new = True
        for earlier in range(index):
            if items[earlier] == value:
                is_new = False
                break
        count += is_new
    return count


def _in_table_order(items: Sequence[int]) -> NDArray[np.int64]:
    """This is compiled. Python keeps a small set in a hash table, and loops in the order of its slots.

    The result starts with the distinct items in that order.
    """
    table = np.zeros(_TABLE_SIZE, int)
    is_used = np.zeros(_TABLE_SIZE, bool)
    for value in items:
        hashed = _hash_of(value)
        slot = hashed & _SLOT_MASK
        perturbation = (hashed >> _PERTURB_SHIFT) & _UNSIGNED_SHIFT_MASK
        while is_used[slot] and table[slot] != value:
            slot = (slot * 5 + 1 + perturbation) & _SLOT_MASK
            perturbation >>= _PERTURB_SHIFT
        table[slot] = value
        is_used[slot] = True
    count = 0
    for slot in range(_TABLE_SIZE):
        if is_used[slot]:
            table[count] = table[slot]
            count += 1
    return table


def _hash_of(value: int) -> int:
    """`hash(value)`, which is never -1."""
    hashed = value % _HASH_MODULUS if value >= 0 else -(-value % _HASH_MODULUS)
    return -2 if hashed == -1 else hashed
