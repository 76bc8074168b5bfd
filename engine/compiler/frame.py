"""One call of one function: following its blocks, and writing the code of each where it is called."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from engine.compiler import vectors
from engine.compiler.bytecode import Step
from engine.compiler.cfg import Flow
from engine.compiler.code import FALSE, TRUE, Reg, whole
from engine.compiler.deferred_effects import Place
from engine.compiler.operators import truth
from engine.compiler.phi import Edge, convert, join, loosened, unify_variable
from engine.compiler.translation import Translation, error
from engine.compiler.values import UNSET, Const, DeadEnd, Maybe, Value, Vector, form, mapped, parts

MAX_TURNS = 100_000_000
"""A `while` loop that goes round more often than this is taken never to end, since Ctrl-C can't stop it."""
_RETURN = -1


@dataclass(frozen=True, eq=False)
class NextItem(Value):
    """A loop's item, which may be got only once it is known that there is one."""

    get: Callable[[], Value]


class Frame:
    """`evaluate(step, operands)` does each step that isn't a jump."""

    def __init__(
        self, c: Translation, flow: Flow, file: str | None, evaluate: Callable[[Step, list[Value]], Any]
    ) -> None:
        self._c, self._flow, self._evaluate = c, flow, evaluate
        self._file = file
        """None for the engine's own functions, whose lines mean nothing to a user."""
        self._edges: dict[int, list[Edge]] = defaultdict(list)

    def run(self) -> Value:
        labels = list(self._flow.blocks)
        self._edges[labels[0]].append(Edge(self._c.here, {}))
        self._follow(labels)
        if not self._edges[_RETURN]:
            raise DeadEnd
        return join(self._c, self._edges[_RETURN])["$"]

    def _follow(self, labels: Sequence[int]) -> None:
        for label in labels:
            if edges := self._edges.pop(label, None):
                block = self._flow.blocks[label]
                self._at(block.steps[0])
                variables = join(self._c, edges)
                if block.loop:
                    self._loop(label, variables)
                else:
                    self._block(label, variables)

    def _block(self, label: int, variables: dict[str, Value]) -> None:
        c, variables = self._c, dict(variables)
        with suppress(DeadEnd):
            for step in self._flow.blocks[label].steps:
                self._at(step)
                operands = [self._read(variables, name) for name in step.operands]
                if step.op == "jump":
                    self._leave(step.detail, variables)
                elif step.op == "return":
                    self._edges[_RETURN].append(Edge(c.here, {"$": operands[0]}))
                elif step.op != "branch":
                    variables[step.target] = self._evaluate(step, operands)
                elif (condition := truth(c, operands[0])) in (TRUE, FALSE):
                    self._leave(step.detail[condition == FALSE], variables)
                else:
                    for way, target in zip(c.branch(condition), step.detail, strict=True):
                        c.here = way
                        with suppress(DeadEnd):
                            self._leave(target, variables)

    def _at(self, step: Step) -> None:
        if self._file and step.line:
            self._c.place = Place(self._file, step.line)

    def _read(self, variables: dict[str, Value], name: str) -> Value:
        c, value = self._c, variables.get(name, UNSET)
        if value is UNSET or (isinstance(value, Maybe) and value.absent is UNSET):
            fault = error(UnboundLocalError, f"{name} is read before it has a value")
            c.fail_if(c.negated(value.present) if isinstance(value, Maybe) else TRUE, fault)
            value = variables[name] = value.inner  # type: ignore[union-attr]
        return value

    def _leave(self, target: int, variables: dict[str, Value]) -> None:
        live = self._flow.blocks[target].live
        kept = {
            name: value.get() if isinstance(value, NextItem) else value
            for name, value in variables.items()
            if name in live
        }
        self._edges[target].append(Edge(self._c.here, kept))

    def _loop(self, header: int, entering: dict[str, Value]) -> None:
        """Guess the forms of the variables that it changes, and start again whenever one needs a wider."""
        c, block = self._c, self._flow.blocks[header]
        names = sorted(self._flow.assigned(block.loop) & block.live)
        forms = {name: _guess(entering.get(name, UNSET)) for name in names}
        before, waiting = c.here, {label: list(edges) for label, edges in self._edges.items()}
        while True:
            c.here = way_in = c.block()
            first = tuple(convert(c, entering.get(name, UNSET), forms[name]) for name in names)
            turns = c.cell("i64")
            c.store(whole(0), turns)
            entry, top, since = c.here, c.block(), c.serial()
            c.jump(top)
            c.here = top
            carried = mapped(first, Reg, lambda reg: Reg(reg.type, f"%v{c.serial()}"))
            homes = [vectors.empty(c, each.whole.size, each.cls) for each in parts(carried, Vector)]
            if self._file and not any(step.op == "advance" for step in block.steps):
                self._count_turn(turns)
            self._block(header, entering | dict(zip(names, carried, strict=True)))
            self._follow(block.loop[1:])
            self._at(block.steps[0])
            returning = self._edges.pop(header, [])
            wider = {
                name: unify_variable(
                    c, name, [forms[name], *(e.variables.get(name, UNSET) for e in returning)]
                )
                for name in names
            }
            if all(form(wider[name]) == form(forms[name]) for name in names):
                break
            c.forget_from(way_in)
            forms = wider
            self._edges = defaultdict(list, {label: list(edges) for label, edges in waiting.items()})
        incoming = [(first, entry)]
        for c.here, variables in returning:
            again = tuple(convert(c, variables.get(name, UNSET), forms[name]) for name in names)
            incoming.append((self._rehoused(again, homes, since), c.here))
            c.jump(top)
        blocks = [label for _, label in incoming]
        for result, *regs in zip(parts(carried), *(parts(values) for values, _ in incoming), strict=True):
            c.phi(top, list(zip(regs, blocks, strict=True)), result)
        c.here = before
        c.jump(way_in)

    def _count_turn(self, turns: Reg) -> None:
        c = self._c
        count = c.op("add", c.load("i64", turns), 1)
        c.store(count, turns)
        fault = error(RuntimeError, f"this loop went round {MAX_TURNS:,} times, so it seems never to end")
        c.fail_if(c.op("icmp sgt", count, MAX_TURNS), fault, fatal=True)

    def _rehoused(self, values: tuple[Value, ...], homes: list[Vector], since: int) -> Any:
        """The next turn would overwrite a vector that was made in this one, so it moves to the loop's cell.

        A view stays a view, and two names for one vector, or for slices of it, stay that.
        """
        c = self._c
        old = list(parts(values, Vector))
        contents = [vectors.read(c, vector.whole) for vector in old]
        new: list[Vector] = []
        for vector, home, items in zip(old, homes, contents, strict=True):
            vectors.write(c, home, items)
            pointer = home.pointer
            born = home.born
            for other, moved in zip(old, new, strict=False):
                if (other.whole.size, other.cls) == (home.size, home.cls):
                    shared = c.op("icmp eq", other.born, vector.born)
                    pointer = c.select(shared, moved.pointer, pointer)
                    born = c.select(shared, moved.born, born)
            recent = c.op("icmp sgt", vector.born, since)
            pointer = c.select(recent, pointer, vector.pointer)
            new.append(replace(vector, pointer=pointer, born=c.select(recent, born, vector.born)))
        replacements = iter(new)
        return mapped(values, Vector, lambda _: next(replacements))


def _guess(value: Value) -> Value:
    """A constant number that a loop changes won't stay constant."""
    return value if isinstance(value, Const) and hasattr(value.value, "name") else loosened(value)
