"""A function's blocks in order, with its loops and the variables that are live in each block."""

from dataclasses import dataclass
from functools import lru_cache
from types import CodeType

from engine.compiler.bytecode import Step, read_blocks


@dataclass
class Block:
    """Its last step is a jump, a branch, a return or a raise."""

    steps: list[Step]
    live: set[str]
    """The variables that may be read from here on."""
    loop: list[int]
    """If a loop starts here, its blocks in order."""


@dataclass
class Flow:
    blocks: dict[int, Block]
    """In an order where only loops jump back."""

    def assigned(self, labels: list[int]) -> set[str]:
        return {step.target for label in labels for step in self.blocks[label].steps}


@lru_cache(maxsize=1024)
def flow_of(code: CodeType) -> Flow:
    steps = read_blocks(code)
    successors = {label: _targets_of(own[-1]) for label, own in steps.items()}
    order = _in_order(successors)
    live = _live_variables(steps, successors, order)
    return Flow(
        {label: Block(steps[label], live[label], _loop_at(label, successors, order)) for label in order}
    )


def _targets_of(last: Step) -> tuple[int, ...]:
    if last.op == "jump":
        return (last.detail,)
    return last.detail if last.op == "branch" else ()


def _in_order(successors: dict[int, tuple[int, ...]]) -> list[int]:
    """Reverse postorder, which is the same on every run."""
    done: list[int] = []
    path = [0]
    seen = {0}
    while path:
        following = [label for label in successors[path[-1]] if label not in seen]
        if following:
            seen.add(max(following))
            path.append(max(following))
        else:
            done.append(path.pop())
    return done[::-1]


def _loop_at(header: int, successors: dict[int, tuple[int, ...]], order: list[int]) -> list[int]:
    """The blocks from which the header can be reached again without leaving the part that follows it."""
    later = order[order.index(header) :]
    waiting = [label for label in later if header in successors[label]]
    body = {header} if waiting else set()
    while waiting:
        label = waiting.pop()
        if label not in body:
            body.add(label)
            waiting += [each for each in later if label in successors[each]]
    return [label for label in later if label in body]


def _live_variables(
    steps: dict[int, list[Step]], successors: dict[int, tuple[int, ...]], order: list[int]
) -> dict[int, set[str]]:
    live: dict[int, set[str]] = {label: set() for label in order}
    is_growing = True
    while is_growing:
        is_growing = False
        for label in reversed(order):
            needed: set[str] = set().union(*(live[each] for each in successors[label]))
            for step in reversed(steps[label]):
                needed.discard(step.target)
                needed.update(step.operands)
            is_growing |= needed != live[label]
            live[label] = needed
    return live
