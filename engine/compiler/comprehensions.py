"""Generator expressions and list comprehensions.

A list comprehension of a known length is left to `fixed_lists`. Any other makes no list, since compiled code
has no heap. It is written where it is looped over, and the loop's body is written where it yields an item.
`sum`, `min` and the rest are such loops too. `frame` joins the two.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from engine.compiler.cfg import ControlFlowGraph
from engine.compiler.closures import Closure
from engine.compiler.code import Access, Reg
from engine.compiler.operations import Operation
from engine.compiler.phi import Variables
from engine.compiler.translation import Translation
from engine.compiler.unsupported import COMPREHENSION_FORMS, GENERATOR_NAME
from engine.compiler.values import CompileError, Const, IteratorValue, Value

LIST_NAME = "<listcomp>"
"""The name of a list comprehension's function, in Python 3.11."""
_REDUCTIONS = (sum, any, all, min, max)
_NOT_INDEPENDENT = (
    "this list comprehension and the loop over it share a field, a vector or Random that one of them "
    "changes; read that into a variable first, or write a generator, with ( ) for [ ]"
)


class Consumer(NamedTuple):
    """The loop that takes a comprehension's items."""

    variables: Variables
    """Those that it changes, as they start. The comprehension's own loops carry them."""
    write_body: Callable[[Value, Variables], Variables]
    """Given an item and those variables, it writes one iteration, and returns them as they are then."""
    expose: Callable[[Variables], None]
    """Has inner functions, and the comprehension itself, see these values in those variables."""
    has_left: Callable[[Variables], Reg] | None = None
    """If it puts off its jumps out of the loop, this tells a generator when to return."""


class Comprehension(Value):
    """One that has not run yet. It can run only once, so it must go straight to what loops over it."""

    def __init__(self, write: Callable[[Consumer], Variables], *, is_list: bool, has_list: bool) -> None:
        self.write = write
        """Writes its code, and returns the consumer's variables as they are at its end."""
        self.is_list = is_list
        self.has_list = has_list
        """Whether it is a list or may loop over one, all of whose items must be made."""
        self._is_taken = False

    def __str__(self) -> str:
        return "a list comprehension" if self.is_list else "a generator"

    def used_by(self, operation: Operation, operands: Sequence[Value]) -> Value:
        if self._is_taken:
            return self
        if operation.kind == "call":
            is_looped_over = self._suits(operands[0]) and operands[1] is self
        else:
            is_looped_over = operation.kind in ("iterate", "list_comprehension") and operands[0] is self
        if not is_looped_over:
            raise CompileError(COMPREHENSION_FORMS)
        self._is_taken = True
        return self

    def _suits(self, function: Value) -> bool:
        takers = (*_REDUCTIONS, len if self.is_list else next)
        if isinstance(function, Const):
            return any(function.value is taker for taker in takers)
        return is_comprehension(function)

    def length(self, builder: Translation) -> Value:
        return builder.run(_count, self)


def is_comprehension(function: Value) -> bool:
    """Whether it is the function that Python makes of one."""
    return isinstance(function, Closure) and function.code.co_name in (GENERATOR_NAME, LIST_NAME)


def may_loop_over_list(graph: ControlFlowGraph, iterable: Value) -> bool:
    """Whether a generator, which starts with this iterable, may go over a list comprehension."""
    if isinstance(iterable, Comprehension) and iterable.has_list:
        return True
    return any(
        operation.kind == "list_comprehension" or getattr(operation.detail, "co_name", None) == LIST_NAME
        for block in graph.blocks.values()
        for operation in block.operations
    )


def _count(items: Iterable[object]) -> int:
    """This is compiled."""
    count = 0
    for _ in items:
        count += 1
    return count


def giving(item: Value | None) -> IteratorValue:
    """An iterator that is known to have this item next, or to have none."""
    return IteratorValue(lambda: (Const(item is not None), lambda: item or Const(None)))


class AccessLedger:
    """The memory that a list comprehension touches, and that which the loop over it touches.

    Python makes a whole list before the loop starts. Here the two take turns, which must not show.
    """

    def __init__(self, builder: Translation) -> None:
        self._builder = builder
        self._first_new_cell = len(builder.cells)
        self._first_unclaimed = len(builder.accesses)
        self._of_list: list[Access] = []
        self._of_body: list[Access] = []

    def claim_for_list(self) -> None:
        """What has been written since the last claim is the comprehension's."""
        self._of_list += self._claim()

    def claim_for_body(self) -> None:
        self._of_body += self._claim()

    def _claim(self) -> list[Access]:
        accesses = self._builder.accesses[self._first_unclaimed :]
        self._first_unclaimed += len(accesses)
        return accesses

    def check_independent(self) -> None:
        """Memory that the two allocate themselves doesn't count, since it is how vectors are passed on."""
        builder = self._builder
        new_cells = set(builder.cells[self._first_new_cell :])
        for writer, other in ((self._of_list, self._of_body), (self._of_body, self._of_list)):
            written = builder.bases_of([access.pointer for access in writer if access.is_store])
            if (written - new_cells) & builder.bases_of([access.pointer for access in other]):
                raise CompileError(_NOT_INDEPENDENT)
