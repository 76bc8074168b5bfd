"""Finding, in bytecode, what newer Pythons write in place of a comprehension's own function.

From 3.12, a list comprehension is a loop within the function that holds it. `bytecode` reads that loop as a
function of its own, so that the rest of the compiler sees the same thing on every version.
"""

import dis
import opcode
import sys
from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

from engine.compiler.operations import Operation

ITERATOR = ".0"
"""Python's name for a comprehension's parameter, which is the iterator of its first `for`."""
LEFT_BY_A_LOOP = 3 if sys.version_info >= (3, 15) else 2
"""The count of values that a finished loop leaves on the stack."""
_PREPARATIONS = ("EXTENDED_ARG", "LOAD_FAST_AND_CLEAR", "MAKE_CELL", "SWAP")


class InlinedLoop(NamedTuple):
    """Where a list comprehension lies within its function."""

    start: int
    """The offset at which the new list and the iterator are on the stack."""
    end: int
    """The offset that is jumped to when the iterator runs out."""
    variables: frozenset[str]
    """Its own. They hide the function's variables of the same names."""


def loop_after(instructions: Sequence[dis.Instruction], variables: frozenset[str]) -> InlinedLoop:
    """`instructions` start with the comprehension's BUILD_LIST, and the SWAP that follows it."""
    header = next(each for each in instructions if each.opname == "FOR_ITER")
    return InlinedLoop(instructions[2].offset, header.argval, variables)


def cells_made_before(instructions: Sequence[dis.Instruction]) -> set[str]:
    """The variables that a comprehension shares with inner functions. Its BUILD_LIST is next."""
    preparations = takewhile(lambda each: each.opname in _PREPARATIONS, reversed(instructions))
    return {each.argval for each in preparations if each.opname == "MAKE_CELL"}


def outer_variables(loop: InlinedLoop, operations: Sequence[Operation]) -> list[str]:
    """The variables of the function that a comprehension's operations read."""
    names = {name for operation in operations for name in operation.operands}
    names.update(operation.detail for operation in operations if operation.kind == "own_cell")
    return sorted(name for name in names - loop.variables - {ITERATOR} if not name.startswith("$"))


def shortcut_ends(instructions: Sequence[dis.Instruction]) -> dict[int, int]:
    """From 3.14, `any(x for ...)` and its like are written twice: as a loop, and then as an ordinary call.

    For each test that chooses between the two, this gives the offset of the ordinary call.
    """
    ends = {}
    significant = [each for each in instructions if each.opname != "EXTENDED_ARG"]
    for position, load in enumerate(significant):
        if load.opname != "LOAD_COMMON_CONSTANT" or not callable(common_constant(load)):
            continue
        if significant[position + 1].opname == "IS_OP":
            ends[load.offset] = significant[position + 2].argval
    return ends


def common_constant(instruction: dis.Instruction) -> object:
    """What a LOAD_COMMON_CONSTANT loads."""
    return vars(opcode)["_common_constants"][instruction.arg]
