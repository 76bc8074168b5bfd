"""Finding the loads that begin an augmented assignment, as in `unit.health -= 1` and `grid[x, z] += 1`.

A system treats those as sums where their target is shared, whether it is compiled or not.
"""

import dis
from functools import lru_cache
from itertools import pairwise
from types import CodeType

_OPERAND_COUNTS = {"LOAD_ATTR": 1, "BINARY_SUBSCR": 2, "BINARY_OP": 2, "BINARY_SLICE": 3}
"""Python copies a target's operands just before it loads from them, to have them again for the store."""


@lru_cache(maxsize=1024)
def update_offsets(code: CodeType) -> frozenset[int]:
    """Every offset within those loads. A running frame may point into the cache behind its instruction."""
    instructions = [each for each in dis.get_instructions(code) if each.opname != "EXTENDED_ARG"]
    offsets: set[int] = set()
    for position, (load, following) in enumerate(pairwise(instructions)):
        count = _OPERAND_COUNTS.get(load.opname, 0)
        before = [(each.opname, each.arg) for each in instructions[position - count : position]]
        if count and before == [("COPY", count)] * count:
            offsets.update(range(load.offset, following.offset))
    return frozenset(offsets)
