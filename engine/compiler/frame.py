"""Inlining one call of one function: following its blocks in order, and writing the code of each."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeAlias

from engine.compiler import vectors
from engine.compiler.cfg import ControlFlowGraph
from engine.compiler.closures import OpenCell, Scope, leaving
from engine.compiler.code import FALSE, TRUE, Reg, whole
from engine.compiler.comprehensions import AccessLedger, Comprehension, Consumer, giving
from engine.compiler.deferred_effects import Place
from engine.compiler.early_exits import EarlyExits
from engine.compiler.operations import Operation
from engine.compiler.operators import truth
from engine.compiler.phi import CARRIED, RESULT, Edge, Variables, convert, join, unify_variable
from engine.compiler.translation import Translation, error
from engine.compiler.unification import is_enum_member, loosened
from engine.compiler.values import NONE, UNSET, Const, DeadEnd, Maybe, Value, Vector, form, mapped, parts

_Edges: TypeAlias = defaultdict[int, list[Edge]]

_MOST_ITERATIONS = 100_000_000
"""A `while` loop that goes round more often than this is taken never to end, since Ctrl-C can't stop it."""
_RETURN = -1
"""The label that a `return` jumps to."""


@dataclass(frozen=True, eq=False)
class NextItem(Value):
    """A loop's next item. Its code is written only on the edge where there is known to be one."""

    get: Callable[[], Value]


class _LoopDraft(NamedTuple):
    """A loop that has been written for one guess at its variables' forms, but not yet joined up."""

    preheader: str
    """Its first block, which converts the variables to those forms."""
    preheader_end: str
    """The block that jumps from there to the header."""
    header: str
    initial: tuple[Value, ...]
    """The variables that the loop changes, before the first iteration."""
    carried: tuple[Value, ...]
    """The same variables at the header. Phis have yet to define their registers."""
    spare_vectors: list[Vector]
    """An allocation for each vector among them, to carry it to the next iteration."""
    serial: int
    """Every allocation in the loop's body has a higher serial number than this."""
    back_edges: list[Edge]


class CallFrame:
    """Writes one call. It handles control flow and variables, and leaves other operations to `evaluate`."""

    def __init__(
        self,
        builder: Translation,
        graph: ControlFlowGraph,
        file: str | None,
        evaluate: Callable[[Operation, list[Value]], Value],
    ) -> None:
        self._builder = builder
        self._graph = graph
        self._evaluate = evaluate
        self._file = file
        """None for the engine's own functions, whose lines mean nothing to a user."""
        self._edges: _Edges = defaultdict(list)
        """The edges that lead to each block which has not been written yet."""
        self._scope = Scope()
        self._consumer: Consumer | None = None
        """For a comprehension, the loop that takes its items."""
        self._carried: list[str] = []
        """The consumer's variables, by the names that they have here."""

    def run(self) -> Value:
        """Returns the function's result."""
        return self._run_from({})[RESULT]

    def run_comprehension(self, consumer: Consumer) -> Variables:
        """Returns the consumer's variables, as they are once there are no more items."""
        self._consumer = consumer
        carried = _as_carried(consumer.variables)
        self._carried = list(carried)
        return self._consumers_part(self._run_from(carried))

    def _run_from(self, variables: Variables) -> Variables:
        labels = list(self._graph.blocks)
        self._edges[labels[0]].append(Edge(self._builder.here, variables))
        self._write_reachable(labels)
        if not self._edges[_RETURN]:
            raise DeadEnd
        return join(self._builder, self._edges[_RETURN])

    # Blocks

    def _write_reachable(self, labels: Sequence[int]) -> None:
        for label in labels:
            edges = self._edges.pop(label, None)
            if not edges:
                continue
            block = self._graph.blocks[label]
            self._set_line(block.operations[0])
            variables = join(self._builder, edges)
            first = block.operations[0]
            iterator = variables.get(first.operands[0]) if first.kind == "advance" else None
            if isinstance(iterator, Comprehension):
                with suppress(DeadEnd):
                    self._write_loop_over(iterator, label, variables)
            elif block.loop:
                self._write_loop(label, variables)
            else:
                self._write_block(label, variables)

    def _write_block(self, label: int, entering: Variables) -> None:
        variables = dict(entering)
        self._expose(variables)
        with suppress(DeadEnd):
            for operation in self._graph.blocks[label].operations:
                self._set_line(operation)
                operands = [self._read(variables, name) for name in operation.operands]
                if operation.kind != "copy" or not operation.target.startswith("$"):
                    operands = [operand.used_by(operation, operands) for operand in operands]
                if operation.kind == "jump":
                    self._add_edge(operation.detail, variables)
                elif operation.kind == "branch":
                    self._write_branch(operands[0], operation.detail, variables)
                elif operation.kind == "return":
                    result = leaving(self._scope, operands[0])
                    carried = {name: variables[name] for name in self._carried}
                    self._edges[_RETURN].append(Edge(self._builder.here, {RESULT: result, **carried}))
                elif operation.kind == "yield":
                    self._write_yield(operands[0], variables)
                    variables[operation.target] = NONE
                elif operation.kind == "own_cell":
                    variables[operation.target] = OpenCell(self._scope, operation.detail)
                else:
                    variables[operation.target] = self._evaluate(operation, operands)

    def _write_branch(self, test: Value, targets: tuple[int, int], variables: Variables) -> None:
        """If the test is known at compile time, only one side is ever compiled."""
        builder = self._builder
        condition = truth(builder, test)
        if condition in (TRUE, FALSE):
            if_true, if_false = targets
            self._add_edge(if_true if condition == TRUE else if_false, variables)
            return
        for side, target in zip(builder.branch(condition), targets, strict=True):
            builder.here = side
            with suppress(DeadEnd):
                self._add_edge(target, variables)

    def _set_line(self, operation: Operation) -> None:
        if self._file and operation.line:
            self._builder.place = Place(self._file, operation.line)

    def _read(self, variables: Variables, name: str) -> Value:
        """A variable's value. If it may have none, this writes the check, which need not be made again."""
        builder = self._builder
        value = variables.get(name, UNSET)
        if value is UNSET:
            builder.fail(_unbound(name))
        if isinstance(value, Maybe) and value.absent is UNSET:
            builder.fail_if(builder.negated(value.present), _unbound(name))
            variables[name] = value.inner
        return variables[name]

    def _add_edge(self, target: int, variables: Variables) -> None:
        """The jump itself is written later, once the forms of the variables at the target are known."""
        if target == _RETURN:  # a generator's consumer has left its loop
            carried = {name: variables[name] for name in self._carried}
            self._edges[_RETURN].append(Edge(self._builder.here, {RESULT: NONE, **carried}))
            return
        live = self._graph.blocks[target].live
        passed_on = {}
        for name, value in variables.items():
            if name in live or name in self._carried:
                passed_on[name] = value.get() if isinstance(value, NextItem) else value
        self._edges[target].append(Edge(self._builder.here, passed_on))

    # Comprehensions

    def _write_loop_over(self, comprehension: Comprehension, label: int, entering: Variables) -> None:
        """The comprehension's own loops take the place of this one, whose body goes where that yields."""
        builder = self._builder
        block = self._graph.blocks[label]
        (iterator_name,) = block.operations[0].operands
        changed_names = self._changed_by(label)
        edges_before = _copy_of(self._edges)
        ledger = AccessLedger(builder)
        names_at_exits = self._names_at_exits(label) if comprehension.has_list else {}
        exits = EarlyExits(builder, label, names_at_exits)

        def changed_in(variables: Variables) -> Variables:
            return {name: variables.get(name, UNSET) for name in changed_names}

        def take_new_edges(target: int) -> list[Edge]:
            edges = self._edges[target]
            old_count = len(edges_before.get(target, ()))
            self._edges[target] = edges[:old_count]
            return edges[old_count:]

        def write_body(item: Value, changed: Variables) -> Variables:
            self._edges = _copy_of(edges_before)  # This may be another draft of the comprehension's loop.
            ledger.claim_for_list()
            onward = exits.skip_if_left(changed)
            self._write_block(label, entering | changed | {iterator_name: giving(item)})
            self._write_reachable(block.loop[1:])
            ledger.claim_for_body()
            back_edges = take_new_edges(label)
            onward += [Edge(edge.block, changed | changed_in(edge.variables)) for edge in back_edges]
            onward += exits.put_off(changed, take_new_edges)
            if not onward:
                raise DeadEnd
            return join(builder, onward)

        def expose(changed: Variables) -> None:
            self._expose(entering if comprehension.is_list else entering | changed)

        has_left = exits.has_left if names_at_exits and not comprehension.is_list else None
        changed = comprehension.write(
            Consumer(changed_in(entering) | exits.initial, write_body, expose, has_left)
        )
        ledger.claim_for_list()
        if comprehension.is_list:
            self._set_line(block.operations[0])
            ledger.check_independent()
        ended = entering | changed | {iterator_name: giving(None)}
        exits.jump(changed, lambda target, kept: self._add_edge(target, ended | kept))
        self._write_block(label, ended)

    def _names_at_exits(self, label: int) -> dict[int, list[str]]:
        """For a loop that may stop early: the variables that it assigns which live at each of its exits."""
        graph = self._graph
        if self._consumer and self._consumer.has_left:
            return {_RETURN: self._carried}
        if not graph.may_stop_early(label):
            return {}
        assigned = graph.assigned_in([label, *graph.blocks[label].loop])
        return {target: sorted(assigned & graph.blocks[target].live) for target in graph.exits_of(label)}

    def _write_yield(self, item: Value, variables: Variables) -> None:
        assert self._consumer
        changed = self._consumer.write_body(leaving(self._scope, item), self._consumers_part(variables))
        variables.update(_as_carried(changed))
        if self._consumer.has_left:
            builder = self._builder
            builder.here, going_on = builder.branch(self._consumer.has_left(changed))
            self._add_edge(_RETURN, variables)
            builder.here = going_on

    def _expose(self, variables: Variables) -> None:
        """Have inner functions see these variables."""
        self._scope.variables = variables
        if self._consumer:
            self._consumer.expose(self._consumers_part(variables))

    def _consumers_part(self, variables: Variables) -> Variables:
        return {name.removesuffix(CARRIED): variables[name] for name in self._carried}

    # Loops

    def _changed_by(self, label: int) -> list[str]:
        """The variables that a loop carries from one iteration to the next."""
        block = self._graph.blocks[label]
        return [*sorted(self._graph.assigned_in(block.loop) & block.live), *self._carried]

    def _write_loop(self, label: int, entering: Variables) -> None:
        """Guess the forms of the variables that it changes, and start again whenever one is too narrow."""
        builder = self._builder
        changed_names = self._changed_by(label)
        forms = {name: _first_guess(entering.get(name, UNSET)) for name in changed_names}
        before_loop = builder.here
        edges_before = _copy_of(self._edges)
        while True:
            draft = self._draft_loop(label, entering, forms)
            widened = self._widened(forms, draft.back_edges)
            if all(form(widened[name]) == form(forms[name]) for name in forms):
                break
            builder.forget_from(draft.preheader)
            self._edges = _copy_of(edges_before)
            forms = widened
        self._close_loop(draft, forms)
        builder.here = before_loop
        builder.jump(draft.preheader)

    def _draft_loop(self, label: int, entering: Variables, forms: Variables) -> _LoopDraft:
        builder = self._builder
        block = self._graph.blocks[label]
        preheader = builder.block()
        builder.here = preheader
        initial = self._converted(entering, forms)
        iterations = builder.cell("i64")
        builder.store(whole(0), iterations)
        preheader_end = builder.here

        header = builder.block()
        serial = builder.serial()
        builder.jump(header)
        builder.here = header
        carried = mapped(initial, Reg, lambda reg: builder.new_reg(reg.type))
        spares = [
            vectors.empty(builder, vector.unsliced.size, vector.cls) for vector in parts(carried, Vector)
        ]
        is_for_loop = any(operation.kind == "advance" for operation in block.operations)
        if self._file and not is_for_loop:
            self._count_iteration(iterations)
        self._write_block(label, entering | dict(zip(forms, carried, strict=True)))
        self._write_reachable(block.loop[1:])

        self._set_line(block.operations[0])
        back_edges = self._edges.pop(label, [])
        return _LoopDraft(preheader, preheader_end, header, initial, carried, spares, serial, back_edges)

    def _widened(self, forms: Variables, back_edges: list[Edge]) -> Variables:
        """Forms that can also hold what the variables have at the end of an iteration."""
        widened = {}
        for name, guess in forms.items():
            values = [edge.variables.get(name, UNSET) for edge in back_edges]
            widened[name] = unify_variable(self._builder, name, [guess, *values])
        return widened

    def _close_loop(self, draft: _LoopDraft, forms: Variables) -> None:
        """Write the jumps back to the header, and the header's phis."""
        builder = self._builder
        blocks = [draft.preheader_end]
        regs_by_block = [parts(draft.initial, Reg)]
        for edge in draft.back_edges:
            builder.here = edge.block
            values = self._move_new_vectors(self._converted(edge.variables, forms), draft)
            regs_by_block.append(parts(values, Reg))
            blocks.append(builder.here)
            builder.jump(draft.header)
        for result, *regs in zip(parts(draft.carried, Reg), *regs_by_block, strict=True):
            builder.phi(draft.header, list(zip(regs, blocks, strict=True)), result)

    def _converted(self, variables: Variables, forms: Variables) -> tuple[Value, ...]:
        return tuple(convert(self._builder, variables.get(name, UNSET), forms[name]) for name in forms)

    def _count_iteration(self, counter: Reg) -> None:
        builder = self._builder
        count = builder.op("add", builder.load("i64", counter), 1)
        builder.store(count, counter)
        message = f"this loop went round {_MOST_ITERATIONS:,} times, so it seems never to end"
        is_endless = builder.op("icmp sgt", count, _MOST_ITERATIONS)
        builder.fail_if(is_endless, error(RuntimeError, message), fatal=True)

    def _move_new_vectors(self, values: tuple[Value, ...], draft: _LoopDraft) -> tuple[Value, ...]:
        """The next iteration would overwrite a vector that was made in this one, so it moves to a spare.

        A view stays a view. Two names for one vector, or for slices of it, go on sharing their numbers.
        """
        builder = self._builder
        originals = list(parts(values, Vector))
        access_count = len(builder.accesses)
        contents = [vectors.read(builder, vector.unsliced) for vector in originals]
        del builder.accesses[access_count:]  # The user's code didn't ask for these.
        moved: list[Vector] = []
        for vector, spare, items in zip(originals, draft.spare_vectors, contents, strict=True):
            vectors.write(builder, spare, items)
            pointer = spare.pointer
            allocation = spare.allocation
            for earlier, earlier_moved in zip(originals, moved, strict=False):
                if earlier.unsliced.size == spare.size and earlier.cls == spare.cls:
                    is_alias = builder.op("icmp eq", earlier.allocation, vector.allocation)
                    pointer = builder.select(is_alias, earlier_moved.pointer, pointer)
                    allocation = builder.select(is_alias, earlier_moved.allocation, allocation)
            is_new = builder.op("icmp sgt", vector.allocation, draft.serial)
            pointer = builder.select(is_new, pointer, vector.pointer)
            allocation = builder.select(is_new, allocation, vector.allocation)
            moved.append(replace(vector, pointer=pointer, allocation=allocation))
        in_order = iter(moved)
        return mapped(values, Vector, lambda _: next(in_order))


def _unbound(name: str) -> Value:
    return error(UnboundLocalError, f"{name} is read before it has a value")


def _as_carried(variables: Variables) -> Variables:
    return {name + CARRIED: value for name, value in variables.items()}


def _copy_of(edges: _Edges) -> _Edges:
    return defaultdict(list, {label: list(incoming) for label, incoming in edges.items()})


def _first_guess(value: Value) -> Value:
    """A constant number that a loop changes won't stay constant. An enum's member must stay a member."""
    if isinstance(value, Const) and is_enum_member(value.value):
        return value
    return loosened(value)
