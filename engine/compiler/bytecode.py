"""Reading a function's bytecode, from Python 3.11 to 3.15, into blocks of steps.

Bytecode is what Python would really run. Source text may be missing, as at a prompt, or newer than it.
Each value on Python's stack becomes a variable. Where a block ends, they are named for their depth.
"""

import dis
import inspect
import opcode
import operator
import sys
from collections.abc import Callable
from itertools import count
from types import CodeType
from typing import Any, NamedTuple

from engine.compiler.values import UNCOMPILED, CompileError

_INSIDE = "a compiled system can't"
_SHARED = "since entities run side by side; keep the value in a component, or emit an event with Commands"
_REFUSED = {
    "STORE_GLOBAL": f"{_INSIDE} set a global, {_SHARED}",
    "IMPORT_NAME": f"{_INSIDE} import; move this to the top of the file",
    "LOAD_BUILD_CLASS": f"{_INSIDE} define a class; move it out of the function",
    "MAKE_FUNCTION": f"{_INSIDE} hold a comprehension, a lambda or a def; "
    "write a for loop, or move the function out",
    "LOAD_FAST_AND_CLEAR": f"{_INSIDE} hold a comprehension; write a for loop",
    "YIELD_VALUE": f"{_INSIDE} yield or await; keep a timer in a component",
    "BEFORE_WITH": f"{_INSIDE} use `with`; {UNCOMPILED}",
    "LOAD_SPECIAL": f"{_INSIDE} use `with`; {UNCOMPILED}",
    "PUSH_EXC_INFO": f"{_INSIDE} use `try`; check first with an if, or {UNCOMPILED}",
    "STORE_DEREF": f"{_INSIDE} set an outer function's variable, {_SHARED}",
}
UNKNOWN_STATEMENT = f"{_INSIDE} hold this kind of statement; write it more plainly, or {UNCOMPILED}"

_NO_EFFECT = {"CACHE", "COPY_FREE_VARS", "EXTENDED_ARG", "NOP", "NOT_TAKEN", "PRECALL", "RESUME"}
_BINARY: dict[str, Callable[..., Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "//": operator.floordiv,
    "%": operator.mod,
    "**": operator.pow,
    "@": operator.matmul,
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    "<<": operator.lshift,
    ">>": operator.rshift,
}
_COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    "==": operator.eq,
    "!=": operator.ne,
    ">": operator.gt,
    ">=": operator.ge,
}
_UNARY: dict[str, Callable[..., Any]] = {
    "UNARY_POSITIVE": operator.pos,
    "INTRINSIC_UNARY_POSITIVE": operator.pos,
    "UNARY_NEGATIVE": operator.neg,
    "UNARY_NOT": operator.not_,
    "UNARY_INVERT": operator.invert,
}
_CONTAINERS = {"BUILD_TUPLE": tuple, "BUILD_LIST": list, "BUILD_SET": set}
_CONVERSIONS = (None, str, repr, ascii)
"""What !s, !r and !a do in an f-string, by their numbers in the bytecode."""
_INTRINSICS = {5: "INTRINSIC_UNARY_POSITIVE", 6: "LIST_TO_TUPLE"}
_NULL = ""
"""Stands for the empty place that Python keeps on its stack beside a function that it will call."""


class Step(NamedTuple):
    """`target = op(*operands)`, where `detail` is whatever else the operation needs."""

    op: str
    target: str
    operands: tuple[str, ...]
    detail: Any
    line: int


class Unreadable(CompileError):
    def __init__(self, message: str, line: int) -> None:
        super().__init__(message)
        self.line = line


def read_blocks(code: CodeType) -> dict[int, list[Step]]:
    """The steps of each block that can be reached, by its offset. The first block's is 0."""
    instructions = list(dis.get_instructions(code))
    _refuse_by_name(code, instructions)
    return _Reader(code, instructions).read()


def _line_of(instruction: dis.Instruction) -> int:
    return (instruction.positions and instruction.positions.lineno) or 0


def _refuse_by_name(code: CodeType, instructions: list[dis.Instruction]) -> None:
    for name, reason in _REFUSED.items():
        lines = [_line_of(each) for each in instructions if each.opname == name]
        if lines and name == "PUSH_EXC_INFO":
            start = dis.Bytecode(code).exception_entries[0].start  # type: ignore[attr-defined]
            lines = [_line_of(each) for each in instructions if each.offset >= start]
        if lines:
            raise Unreadable(reason, next(filter(None, lines), code.co_firstlineno))
    if code.co_flags & inspect.CO_VARKEYWORDS:
        raise Unreadable(f"{_INSIDE} call a function with **keywords; name each one", code.co_firstlineno)


def _parameter_names(code: CodeType) -> list[str]:
    """In the order of the signature, where *args comes before those that are only keywords."""
    named = code.co_argcount + code.co_kwonlyargcount
    starred = code.co_varnames[named : named + 1] if code.co_flags & inspect.CO_VARARGS else ()
    return [*code.co_varnames[: code.co_argcount], *starred, *code.co_varnames[code.co_argcount : named]]


class _Reader:
    def __init__(self, code: CodeType, instructions: list[dis.Instruction]) -> None:
        self._code = code
        self._instructions = instructions
        self._position_at = {each.offset: position for position, each in enumerate(instructions)}
        self._targets = {each.argval for each in instructions if each.opcode in dis.hasjrel}
        self._serials = count()
        self._constants: dict[str, Any] = {}
        self._keywords: tuple[str, ...] = ()
        self._waiting: dict[int, list[str]] = {0: []}
        """The blocks that have been jumped to, with the stack that each starts with."""
        self._stack: list[str] = []
        self._steps: list[Step] = []
        self._line = code.co_firstlineno

    def read(self) -> dict[int, list[Step]]:
        blocks: dict[int, list[Step]] = {}
        while self._waiting:
            offset, self._stack = self._waiting.popitem()
            if offset not in blocks:
                blocks[offset] = self._steps = []
                self._read_block(offset)
        return blocks

    def _read_block(self, offset: int) -> None:
        if offset == 0:
            for index, name in enumerate(_parameter_names(self._code)):
                self._emit("argument", detail=index, target=name)
        for position in count(self._position_at[offset]):
            instruction = self._instructions[position]
            self._line = _line_of(instruction) or self._line
            if instruction.offset != offset and instruction.offset in self._targets:
                return self._jump(instruction.offset)
            if self._ends_block(instruction, position):
                return None
            if not (
                instruction.opname in _NO_EFFECT
                or self._moves_value(instruction)
                or self._operates(instruction)
                or self._builds(instruction)
                or self._calls(instruction)
            ):
                raise Unreadable(UNKNOWN_STATEMENT, self._line)

    # Each of the next five reads one family of instructions, and returns whether this one was of it.

    def _ends_block(self, instruction: dis.Instruction, position: int) -> bool:
        name = instruction.opname
        if name == "RETURN_VALUE":
            self._emit("return", self._pop())
        elif name == "RETURN_CONST":
            self._emit("return", self._constant(instruction.argval))
        elif name == "RAISE_VARARGS" and instruction.arg == 1:
            self._emit("raise", self._pop())
        elif name in ("JUMP_FORWARD", "JUMP_BACKWARD", "JUMP_BACKWARD_NO_INTERRUPT"):
            self._jump(instruction.argval)
        elif name == "FOR_ITER":
            pair = self._emit("advance", self._stack[-1])
            self._push("nth", pair, detail=0)
            more = self._emit("nth", pair, detail=1)
            self._branch(more, instruction, position, jumps_when=False)
        elif name.endswith("_OR_POP"):
            self._branch(self._stack[-1], instruction, position, jumps_when="TRUE" in name)
        elif name.startswith("POP_JUMP") and name.endswith("NONE"):
            is_none = self._emit("binary", self._pop(), self._constant(None), detail=operator.is_)
            self._branch(is_none, instruction, position, jumps_when="NOT" not in name)
        elif name.startswith("POP_JUMP"):
            self._branch(self._pop(), instruction, position, jumps_when="TRUE" in name)
        else:
            return False
        return True

    def _moves_value(self, instruction: dis.Instruction) -> bool:
        name = instruction.opname
        argument = instruction.argval
        stack = self._stack
        match name:
            case "POP_TOP" | "END_FOR" | "POP_ITER":
                self._pop_many(-_effect_of(instruction))
            case "PUSH_NULL":
                stack.append(_NULL)
            case "COPY":
                stack.append(stack[-argument])
            case "SWAP":
                stack[-1], stack[-argument] = stack[-argument], stack[-1]
            case "LOAD_CONST" | "LOAD_SMALL_INT":
                stack.append(self._constant(argument))
            case "LOAD_COMMON_CONSTANT":
                stack.append(self._constant(vars(opcode)["_common_constants"][instruction.arg]))
            case "LOAD_ASSERTION_ERROR":
                stack.append(self._constant(AssertionError))
            case "LOAD_FAST" | "LOAD_FAST_CHECK" | "LOAD_FAST_BORROW":
                self._push("copy", argument)
            case "LOAD_FAST_LOAD_FAST" | "LOAD_FAST_BORROW_LOAD_FAST_BORROW":
                for variable in argument:
                    self._push("copy", variable)
            case "STORE_FAST":
                self._emit("copy", self._pop(), target=argument)
            case "STORE_FAST_STORE_FAST":
                for variable in argument:
                    self._emit("copy", self._pop(), target=variable)
            case "STORE_FAST_LOAD_FAST":
                self._emit("copy", self._pop(), target=argument[0])
                self._push("copy", argument[1])
            case "DELETE_FAST":
                self._emit("copy", argument)  # which fails if it has no value
                self._emit("unset", target=argument)
            case "LOAD_DEREF":
                self._push("closed_over", detail=self._code.co_freevars.index(argument))
            case "LOAD_GLOBAL":
                stack += [_NULL] * (_effect_of(instruction) - 1)
                self._push("named", detail=argument)
            case "LOAD_ATTR" | "LOAD_METHOD":
                owner = self._pop()
                stack += [_NULL] * _effect_of(instruction)
                self._push("attribute", owner, detail=argument)
            case "STORE_ATTR":
                value, owner = self._pop_many(2)
                self._emit("assign", owner, value, detail=argument)
            case _:
                return False
        return True

    def _operates(self, instruction: dis.Instruction) -> bool:
        name = instruction.opname
        symbol = instruction.argrepr
        if name == "CALL_INTRINSIC_1":
            name = _INTRINSICS.get(instruction.argval, "")
        match name:
            case "BINARY_OP" if symbol in _BINARY:
                self._push("binary", *self._pop_many(2), detail=_BINARY[symbol])
            case "BINARY_OP" if symbol.endswith("="):
                self._push("in_place", *self._pop_many(2), detail=_BINARY[symbol[:-1]])
            case "BINARY_OP" | "BINARY_SUBSCR":
                self._push("item", *self._pop_many(2))
            case "BINARY_SLICE":
                self._apply(slice, 2)
                self._push("item", *self._pop_many(2))
            case "STORE_SUBSCR" | "STORE_SLICE":
                if name == "STORE_SLICE":
                    self._apply(slice, 2)
                value, container, index = self._pop_many(3)
                self._emit("set_item", container, index, value)
            case "COMPARE_OP":
                self._push("binary", *self._pop_many(2), detail=_COMPARISONS[instruction.argval])
                if symbol.startswith("bool"):
                    self._apply(bool, 1)
            case "IS_OP":
                test = operator.is_not if instruction.arg else operator.is_
                self._push("binary", *self._pop_many(2), detail=test)
            case "CONTAINS_OP":
                value, container = self._pop_many(2)
                self._push("binary", container, value, detail=operator.contains)
                if instruction.arg:
                    self._push("unary", self._pop(), detail=operator.not_)
            case "TO_BOOL":
                self._apply(bool, 1)
            case "LIST_TO_TUPLE":
                self._apply(tuple, 1)
            case "GET_ITER":
                self._push("iterate", self._pop())
                self._stack += [self._stack[-1]] * _effect_of(instruction)  # Python 3.15 adds a position
            case "UNPACK_SEQUENCE":
                items = self._emit("unpack", self._pop(), detail=instruction.argval)
                for place in reversed(range(instruction.argval)):
                    self._push("nth", items, detail=place)
            case _ if name in _UNARY:
                self._push("unary", self._pop(), detail=_UNARY[name])
            case _:
                return False
        return True

    def _builds(self, instruction: dis.Instruction) -> bool:
        name = instruction.opname
        size = instruction.arg or 0
        match name:
            case "BUILD_TUPLE" | "BUILD_LIST" | "BUILD_SET":
                self._push("collect", *self._pop_many(size), detail=_CONTAINERS[name])
            case "BUILD_SLICE":
                self._apply(slice, size)
            case "BUILD_MAP":
                self._push("table", *self._pop_many(2 * size))
            case "BUILD_CONST_KEY_MAP":
                keys = map(self._constant, self._constants[self._pop()])
                pairs = zip(keys, self._pop_many(size), strict=True)
                self._push("table", *(each for pair in pairs for each in pair))
            case "LIST_APPEND" | "SET_ADD":
                self._extend(size, self._emit("collect", self._pop(), detail=tuple))
            case "MAP_ADD":
                self._extend(size, self._emit("table", *self._pop_many(2)))
            case "SET_UPDATE" if self._steps[-1].op == "constant" and self._is_empty_set(self._stack[-2]):
                members = {*self._constants[self._pop()]}
                self._pop()
                self._push("ordered_set", detail=tuple(members))
            case "LIST_EXTEND" | "SET_UPDATE" | "DICT_UPDATE":
                self._extend(size, self._pop())
            case "BUILD_STRING":
                text, *others = self._pop_many(size)
                for other in others:
                    text = self._emit("binary", text, other, detail=operator.add)
                self._stack.append(text)
            case "CONVERT_VALUE":
                self._apply(_CONVERSIONS[size], 1)
            case "FORMAT_SIMPLE" | "FORMAT_WITH_SPEC":
                self._apply(format, 1 - _effect_of(instruction))
            case "FORMAT_VALUE":
                specification = self._pop_many(-_effect_of(instruction))
                if conversion := _CONVERSIONS[size & 3]:
                    self._apply(conversion, 1)
                self._stack += specification
                self._apply(format, 1 + len(specification))
            case _:
                return False
        return True

    def _calls(self, instruction: dis.Instruction) -> bool:
        match instruction.opname:
            case "KW_NAMES":
                self._keywords = self._code.co_consts[instruction.arg or 0]
            case "CALL" | "CALL_KW":
                if instruction.opname == "CALL_KW":
                    self._keywords = self._constants[self._pop()]
                operands = filter(None, self._pop_many(instruction.argval + 2))
                self._push("call", *operands, detail=self._keywords)
                self._keywords = ()
            case "CALL_FUNCTION_EX":
                self._push("starred_call", *filter(None, self._pop_many(1 - _effect_of(instruction))))
            case _:
                return False
        return True

    # Steps and the stack

    def _emit(self, op: str, *operands: str, detail: Any = None, target: str = "") -> str:
        target = target or f"${next(self._serials)}"
        self._steps.append(Step(op, target, operands, detail, self._line))
        return target

    def _push(self, op: str, *operands: str, detail: Any = None) -> None:
        self._stack.append(self._emit(op, *operands, detail=detail))

    def _pop(self) -> str:
        return self._stack.pop()

    def _pop_many(self, how_many: int) -> list[str]:
        return [self._stack.pop() for _ in range(how_many)][::-1]

    def _constant(self, value: Any) -> str:
        variable = self._emit("constant", detail=value)
        self._constants[variable] = value
        return variable

    def _apply(self, function: Any, how_many: int) -> None:
        """Replace the values on top of the stack with a function of them."""
        self._push("call", self._constant(function), *self._pop_many(how_many), detail=())

    def _extend(self, depth: int, items: str) -> None:
        self._stack[-depth] = self._emit("extend", self._stack[-depth], items)

    def _is_empty_set(self, variable: str) -> bool:
        return any(step[:3] == ("collect", variable, ()) for step in self._steps)

    def _name_by_depth(self) -> None:
        """The values go by way of new variables, since two may be changing places."""
        moves = {
            depth: self._emit("copy", variable)
            for depth, variable in enumerate(self._stack)
            if variable not in (_NULL, f"$stack{depth}")
        }
        for depth, variable in moves.items():
            self._stack[depth] = self._emit("copy", variable, target=f"$stack{depth}")

    def _jump(self, offset: int) -> None:
        self._name_by_depth()
        self._waiting[offset] = self._stack
        self._emit("jump", detail=offset)

    def _branch(self, test: str, instruction: dis.Instruction, position: int, *, jumps_when: bool) -> None:
        test = self._emit("copy", test)
        self._name_by_depth()
        jumped = instruction.argval
        following = self._instructions[position + 1].offset
        self._waiting[jumped] = list(self._stack)
        self._waiting[following] = list(self._stack)
        if instruction.opname.endswith("_OR_POP"):
            self._waiting[following].pop()
        if instruction.opname == "FOR_ITER" and sys.version_info < (3, 12):
            del self._waiting[jumped][-2:]  # later versions have instructions that drop the iterator
        self._emit("branch", test, detail=(jumped, following) if jumps_when else (following, jumped))


def _effect_of(instruction: dis.Instruction) -> int:
    """How many more values are on the stack after it. It differs between versions of Python."""
    return dis.stack_effect(instruction.opcode, instruction.arg)
