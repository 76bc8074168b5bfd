"""A function's bytecode as blocks of simple steps. numba reads it, so no source file is needed."""

import dis
import inspect
import re
from collections.abc import Callable
from dataclasses import dataclass
from types import CodeType
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from numba.core import bytecode, interpreter, ir, postproc

from engine.compiler.values import UNCOMPILED, Refusal

_INSIDE = "a compiled system can't"
_OPCODES = {
    "STORE_GLOBAL": f"{_INSIDE} set a global, since entities run side by side; "
    "keep the value in a component, or emit an event with Commands",
    "IMPORT_NAME": f"{_INSIDE} import; move this to the top of the file",
    "LOAD_BUILD_CLASS": f"{_INSIDE} define a class; move it out of the function",
    "MAKE_FUNCTION": f"{_INSIDE} hold a comprehension, a lambda or a def; "
    "write a for loop, or move the function out",
    "LOAD_FAST_AND_CLEAR": f"{_INSIDE} hold a comprehension; write a for loop",
    "YIELD_VALUE": f"{_INSIDE} yield or await; keep a timer in a component",
    "BEFORE_WITH": f"{_INSIDE} use `with`; {UNCOMPILED}",
    "LOAD_SPECIAL": f"{_INSIDE} use `with`; {UNCOMPILED}",
    "PUSH_EXC_INFO": f"{_INSIDE} use `try`; check first with an if, or {UNCOMPILED}",
    "STORE_DEREF": f"{_INSIDE} set an outer function's variable, since entities run side by side; "
    "keep the value in a component, or emit an event with Commands",
}


class Step(NamedTuple):
    """`target = op(*operands)`, where `detail` is whatever else the operation needs."""

    op: str
    target: str
    operands: tuple[str, ...]
    detail: Any
    line: int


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


class Unreadable(Refusal):
    def __init__(self, message: str, line: int) -> None:
        super().__init__(message)
        self.line = line


class _Reader(interpreter.Interpreter):  # type: ignore[misc]
    def _remove_unused_temporaries(self) -> None:
        """numba's own drops one that is still in use after a `:=`."""


_flows: WeakKeyDictionary[Callable[..., Any], tuple[CodeType, Flow]] = WeakKeyDictionary()


def flow_of(function: Callable[..., Any]) -> Flow:
    if function not in _flows or _flows[function][0] is not function.__code__:
        _flows[function] = function.__code__, _read(function)
    return _flows[function][1]


def _read(function: Any) -> Flow:
    code = function.__code__
    used = {dis.opname[byte] for byte in code.co_code[::2]}
    for name in (name for name in _OPCODES if name in used):
        places = (each.positions for each in dis.get_instructions(code) if each.opname == name)
        line = next((place.lineno for place in places if place and place.lineno), 0)
        raise Unreadable(
            _OPCODES[name], _line_of_try(code) if name == "PUSH_EXC_INFO" else line or code.co_firstlineno
        )
    if code.co_flags & inspect.CO_VARKEYWORDS:
        raise Unreadable(f"{_INSIDE} call a function with **keywords; name each one", code.co_firstlineno)
    try:
        identity = bytecode.FunctionIdentity.from_function(function)
        read = _Reader(identity).interpret(bytecode.ByteCode(identity))
        postproc.PostProcessor(read).run()
    except Exception as fault:  # its errors for what it doesn't know are of many classes
        found = re.search(r"\((\d+)\)$", str(fault).strip())
        remedy = f"{_INSIDE} hold this kind of statement; write it more plainly, or {UNCOMPILED}"
        if "FORMAT" in str(fault).upper():
            remedy = f"{_INSIDE} use : or ! in an f-string; write '{{:.2f}}'.format(value)"
        raise Unreadable(remedy, int(found[1]) if found else code.co_firstlineno) from None
    graph, live = read.variable_lifetime.cfg, read.variable_lifetime.livemap
    order, loops = _in_order(read.blocks), graph.loops()
    return Flow(
        {
            label: Block(
                [_step(statement, function) for statement in read.blocks[label].body],
                live[label],
                [each for each in order if each in loops[label].body] if label in loops else [],
            )
            for label in order
        }
    )


def _line_of_try(code: CodeType) -> int:
    start = dis.Bytecode(code).exception_entries[0].start  # type: ignore[attr-defined]
    return next(
        (line for first, end, line in code.co_lines() if first <= start < end and line), code.co_firstlineno
    )


def _in_order(blocks: dict[int, Any]) -> list[int]:
    """Reverse postorder, which is the same on every run."""
    done: list[int] = []
    path, seen = [min(blocks)], {min(blocks)}
    while path:
        following = [label for label in blocks[path[-1]].terminator.get_targets() if label not in seen]
        if following:
            seen.add(max(following))
            path.append(max(following))
        else:
            done.append(path.pop())
    return done[::-1]


def _step(statement: Any, function: Any) -> Step:
    op, operands, detail = (
        _parts(getattr(statement, "value", None), function)
        if isinstance(statement, ir.Assign)
        else _effect(statement)
    )
    target = statement.target.name if isinstance(statement, ir.Assign) else ""
    return Step(op, target, tuple(each.name for each in operands), detail, statement.loc.line)


def _effect(statement: Any) -> tuple[str, list[Any], Any]:
    match statement:
        case ir.Jump():
            return "jump", [], statement.target
        case ir.Branch():
            return "branch", [statement.cond], (statement.truebr, statement.falsebr)
        case ir.Return():
            return "return", [statement.value], None
        case ir.Raise() if statement.exception:
            return "raise", [statement.exception], None
        case ir.SetAttr():
            return "assign", [statement.target, statement.value], statement.attr
        case ir.SetItem():
            return "set_item", [statement.target, statement.index, statement.value], None
    return "unknown", [], None


def _parts(value: Any, function: Any) -> tuple[str, list[Any], Any]:
    match value:
        case ir.Var():
            return "copy", [value], None
        case ir.Const():
            return "constant", [], value.value
        case ir.Arg():
            return "argument", [], value.index
        case ir.FreeVar():
            return "closed_over", [], value.index
        case ir.Global() if value.name in function.__code__.co_names and (
            value.value is ir.UNDEFINED or value.value is function.__globals__.get(value.name, value.value)
        ):
            return "named", [], value.name
        case ir.Global():  # numba's own way to spell something, such as `bool` in a branch
            return "constant", [], format if value.value is str else value.value  # that is, in an f-string
        case ir.Expr():
            return _expression(value)
    return "unknown", [], None


def _expression(e: Any) -> tuple[str, list[Any], Any]:
    match e.op:
        case "binop":
            return "binary", [e.lhs, e.rhs], e.fn
        case "inplace_binop":
            return "in_place", [e.lhs, e.rhs], e.immutable_fn
        case "unary":
            return "unary", [e.value], e.fn
        case "call" if not e.varkwarg:
            rest = [e.vararg] if e.vararg else []
            return "call", [e.func, *e.args, *rest, *dict(e.kws).values()], (tuple(dict(e.kws)), bool(rest))
        case "getattr":
            return "attribute", [e.value], e.attr
        case "getitem":
            return "item", [e.value, e.index], None
        case "static_getitem":
            return "nth", [e.value], e.index
        case "exhaust_iter":
            return "unpack", [e.value], e.count
        case "pair_first" | "pair_second":
            return "nth", [e.value], int(e.op == "pair_second")
        case "build_tuple" | "build_list" | "build_set":
            return "collect", e.items, {"build_tuple": tuple, "build_list": list, "build_set": set}[e.op]
        case "build_map":
            return "table", [each for pair in e.items for each in pair], None
        case "getiter" | "iternext" | "cast":
            return {"getiter": "iterate", "iternext": "advance", "cast": "copy"}[e.op], [e.value], None
        case "null" | "undef":
            return "unset", [], None
    return "unknown", [], None
