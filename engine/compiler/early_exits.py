"""Leaving a loop over a list comprehension, as `break` and `return` do.

Python has made the whole list by then, which may have drawn random numbers, printed or raised. So the jump is
put off: the loop notes where it was going and with what, skips its body while the comprehension makes the
other items, and then jumps. A generator between the two returns at once, and puts that off in the same way.
"""

import operator
from collections.abc import Callable, Iterator

from engine.compiler.code import Reg
from engine.compiler.comparisons import equality
from engine.compiler.operators import truth
from engine.compiler.phi import Edge, Variables
from engine.compiler.translation import Translation
from engine.compiler.values import UNSET, Const

_NO_TARGET = -2
"""It is the label of no block, and not that of a return."""


class EarlyExits:
    """The jumps out of one loop. What they need is carried from item to item, beside the loop's variables."""

    def __init__(self, builder: Translation, header: int, names_by_target: dict[int, list[str]]) -> None:
        """`names_by_target` has, for each block that it may jump to, the loop's variables that live there."""
        self._builder = builder
        self._names_by_target = names_by_target
        self._target_name = f"$exit of {header}"
        """The variable that holds the label of the block to jump to, while there is one."""
        self._taken: set[int] = set()

    @property
    def initial(self) -> Variables:
        """The variables that it needs carried, as they start."""
        variables: Variables = {self._target_name: Const(_NO_TARGET)} if self._names_by_target else {}
        for target, names in self._names_by_target.items():
            variables |= {self._kept_name(name, target): UNSET for name in names}
        return variables

    def has_left(self, carried: Variables) -> Reg:
        return self._builder.negated(self._is_bound_for(_NO_TARGET, carried))

    def skip_if_left(self, carried: Variables) -> list[Edge]:
        """Write the test that comes before the body. Returns the edge that passes the body by, if any."""
        if not self._names_by_target:
            return []
        builder = self._builder
        builder.here, skipping = builder.branch(self._is_bound_for(_NO_TARGET, carried))
        return [Edge(skipping, carried)]

    def put_off(self, carried: Variables, take_edges: Callable[[int], list[Edge]]) -> Iterator[Edge]:
        """For each edge that leaves the body, one that goes on to the next item."""
        for target, names in self._names_by_target.items():
            for edge in take_edges(target):
                self._taken.add(target)
                kept = {self._kept_name(name, target): edge.variables.get(name, UNSET) for name in names}
                yield Edge(edge.block, carried | kept | {self._target_name: Const(target)})

    def jump(self, carried: Variables, add_edge: Callable[[int, Variables], None]) -> None:
        """Write the jumps that were put off. The code that follows is for a loop that ran to its end."""
        builder = self._builder
        for target in sorted(self._taken):
            builder.here, otherwise = builder.branch(self._is_bound_for(target, carried))
            names = self._names_by_target[target]
            add_edge(target, {name: carried[self._kept_name(name, target)] for name in names})
            builder.here = otherwise

    def _is_bound_for(self, target: int, carried: Variables) -> Reg:
        builder = self._builder
        return truth(builder, equality(builder, operator.eq, carried[self._target_name], Const(target)))

    def _kept_name(self, name: str, target: int) -> str:
        return f"{self._target_name} to {target} with {name}"
