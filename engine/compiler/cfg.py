"""A function's control-flow graph: its blocks in order, its loops, and the variables that are live."""

from dataclasses import dataclass
from functools import lru_cache
from types import CodeType
from typing import TypeAlias

from engine.compiler.bytecode import ENTRY_BLOCK, read_blocks
from engine.compiler.operations import Operation

_Successors: TypeAlias = dict[int, tuple[int, ...]]
"""The blocks that each block may jump to. A block's label is its offset in the bytecode."""

_MAY_READ_CELLS = ("call", "starred_call", "return", "advance", "list_comprehension")
"""These may run an inner function or give one away, and so need the variables that inner functions read."""


@dataclass
class BasicBlock:
    """A run of operations, of which the last is a jump, a branch, a return or a raise."""

    operations: list[Operation]
    live: set[str]
    """The variables that may be read from here on, before they are next assigned."""
    loop: list[int]
    """If a loop starts here, the labels of its blocks in order, starting with this one."""


@dataclass
class ControlFlowGraph:
    """The blocks of one function."""

    blocks: dict[int, BasicBlock]
    """By their labels, in an order where only loops jump back."""

    def assigned_in(self, labels: list[int]) -> set[str]:
        """The variables that these blocks assign."""
        return {operation.target for label in labels for operation in self.blocks[label].operations}

    def exits_of(self, header: int) -> list[int]:
        """The blocks outside a loop that it may jump to. One that always breaks is its header alone."""
        labels = self.blocks[header].loop or [header]
        targets = {target for label in labels for target in _targets_of(self.blocks[label].operations[-1])}
        return sorted(targets.difference(labels))

    def may_stop_early(self, header: int) -> bool:
        """Whether a `for` loop may be left before its items run out."""
        labels = self.blocks[header].loop
        targets = {
            target for label in labels[1:] for target in _targets_of(self.blocks[label].operations[-1])
        }
        return not labels or not targets.issubset(labels)

    def yields_once_an_item(self) -> bool:
        """Whether it is a comprehension with one `for` and no `if`."""
        headers = [label for label, block in self.blocks.items() if block.loop]
        if len(headers) != 1:
            return False
        body = [self.blocks[label].operations for label in self.blocks[headers[0]].loop]
        last_blocks = [block for block in body if headers[0] in _targets_of(block[-1])]
        return all(any(operation.kind == "yield" for operation in block) for block in last_blocks)


@lru_cache(maxsize=1024)
def graph_of(code: CodeType) -> ControlFlowGraph:
    return graph_of_blocks(read_blocks(code), code.co_cellvars)


def graph_of_blocks(operations: dict[int, list[Operation]], cells: tuple[str, ...]) -> ControlFlowGraph:
    """`cells` are the variables that inner functions read."""
    successors = {label: _targets_of(block[-1]) for label, block in operations.items()}
    order = _reverse_postorder(successors)
    live = _live_variables(operations, successors, order, cells)
    blocks = {}
    for label in order:
        blocks[label] = BasicBlock(operations[label], live[label], _loop_at(label, successors, order))
    return ControlFlowGraph(blocks)


def _targets_of(last: Operation) -> tuple[int, ...]:
    if last.kind == "jump":
        return (last.detail,)
    if last.kind == "branch":
        return tuple(last.detail)
    return ()


def _reverse_postorder(successors: _Successors) -> list[int]:
    """The search always takes the highest label first, so the order is the same on every run."""
    postorder: list[int] = []
    path = [ENTRY_BLOCK]
    visited = {ENTRY_BLOCK}
    while path:
        unvisited = [label for label in successors[path[-1]] if label not in visited]
        if unvisited:
            label = max(unvisited)
            visited.add(label)
            path.append(label)
        else:
            postorder.append(path.pop())
    return postorder[::-1]


def _loop_at(header: int, successors: _Successors, order: list[int]) -> list[int]:
    """The blocks that lead back to the header, without going through any that comes before it."""
    later = order[order.index(header) :]

    def predecessors(target: int) -> list[int]:
        return [label for label in later if target in successors[label]]

    pending = predecessors(header)
    if not pending:
        return []
    body = {header}
    while pending:
        label = pending.pop()
        if label not in body:
            body.add(label)
            pending += predecessors(label)
    return [label for label in later if label in body]


def _live_variables(
    operations: dict[int, list[Operation]], successors: _Successors, order: list[int], cells: tuple[str, ...]
) -> dict[int, set[str]]:
    """The variables that are live at the start of each block. It works backward until nothing changes."""
    live: dict[int, set[str]] = {label: set() for label in order}
    has_changed = True
    while has_changed:
        has_changed = False
        for label in reversed(order):
            needed: set[str] = set()
            for successor in successors[label]:
                needed |= live[successor]
            for operation in reversed(operations[label]):
                needed.discard(operation.target)
                needed.update(operation.operands)
                if operation.kind in _MAY_READ_CELLS:
                    needed.update(cells)
            if needed != live[label]:
                has_changed = True
                live[label] = needed
    return live
