"""Reading a function's bytecode, from Python 3.11 to 3.15, into blocks of `operations`.

Bytecode is what Python would really run. The source text may be missing, as at a prompt, or newer than it.
Each value on Python's stack becomes a temporary variable. At the end of a block, those are renamed for their
depth on the stack, so that every path into the next block agrees on their names.
"""

import dis
import inspect
import operator
import sys
from itertools import chain, count
from types import CodeType

from engine.compiler import inlined
from engine.compiler.operations import Operation, OperationKind
from engine.compiler.unsupported import (
    COMPREHENSION_FORMS,
    SETS_OUTER_VARIABLE,
    UNKNOWN_STATEMENT,
    UnsupportedStatement,
    check_supported,
    line_of,
)
from engine.compiler.updates import update_offsets
from engine.compiler.values import PythonFunction, PythonObject

ENTRY_BLOCK = 0
_NO_EFFECT = {"CACHE", "COPY_FREE_VARS", "EXTENDED_ARG", "MAKE_CELL", "NOP", "NOT_TAKEN", "PRECALL", "RESUME"}
_BINARY: dict[str, PythonFunction] = {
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
_COMPARISONS: dict[str, PythonFunction] = {
    "<": operator.lt,
    "<=": operator.le,
    "==": operator.eq,
    "!=": operator.ne,
    ">": operator.gt,
    ">=": operator.ge,
}
_UNARY: dict[str, PythonFunction] = {
    "UNARY_POSITIVE": operator.pos,
    "INTRINSIC_UNARY_POSITIVE": operator.pos,
    "UNARY_NEGATIVE": operator.neg,
    "UNARY_NOT": operator.not_,
    "UNARY_INVERT": operator.invert,
}
_CONTAINERS = {"BUILD_TUPLE": tuple, "BUILD_LIST": list, "BUILD_SET": set}
_CONVERSIONS: dict[int, PythonFunction] = {1: str, 2: repr, 3: ascii}
"""What !s, !r and !a do in an f-string, by their numbers in the bytecode."""
_CONVERSION_MASK = 3
_INTRINSICS = {5: "INTRINSIC_UNARY_POSITIVE", 6: "LIST_TO_TUPLE"}
"""The operations of CALL_INTRINSIC_1 that can be compiled, by their numbers."""
_FUNCTION_PARTS = {16: "annotations", 8: "cells", 4: "annotations", 2: "keyword_defaults", 1: "defaults"}
"""What a new function may be given, by its flag in the bytecode, from the top of the stack down."""
_NULL = ""
"""Stands for the empty place that Python keeps on its stack beside a function that it will call."""
_HIDDEN = "<hidden>"
"""Stands for a variable that Python keeps on its stack while a list comprehension uses the same name."""


def read_blocks(code: CodeType) -> dict[int, list[Operation]]:
    """The operations of each block that can be reached, by the block's offset in the bytecode."""
    instructions = list(dis.get_instructions(code))
    check_supported(code, instructions)
    return _BytecodeReader(code, instructions).read()


def _parameter_names(code: CodeType) -> list[str]:
    """In the order of the signature. `co_varnames` differs from that, in putting *args last."""
    named_count = code.co_argcount + code.co_kwonlyargcount
    positional = code.co_varnames[: code.co_argcount]
    keyword_only = code.co_varnames[code.co_argcount : named_count]
    starred = [code.co_varnames[named_count]] if code.co_flags & inspect.CO_VARARGS else []
    return [*positional, *starred, *keyword_only]


class _BytecodeReader:
    """Runs the instructions on a stack that holds the names of variables in place of values."""

    def __init__(self, code: CodeType, instructions: list[dis.Instruction]) -> None:
        self._code = code
        self._loop: inlined.InlinedLoop | None = None
        """The list comprehension that is being read, if it is not the whole function."""
        self._hidden: list[str] = []
        """The variables of the list comprehension that is about to start."""
        self._plain_variables: set[str] = set()
        """Those of list comprehensions that are no cells, even if the function has a cell of that name."""
        self._shortcut_ends = inlined.shortcut_ends(instructions)
        self._instructions = instructions
        self._position_at = {each.offset: position for position, each in enumerate(instructions)}
        self._jump_targets = {each.argval for each in instructions if each.opcode in dis.hasjrel}
        self._serials = count()
        self._constants: dict[str, PythonObject] = {}
        """The object in each temporary variable that holds a constant."""
        self._keywords: tuple[str, ...] = ()
        """The keywords of the next call."""
        self._pending: dict[int, list[str]] = {ENTRY_BLOCK: []}
        """The blocks that have been jumped to, with the stack that each starts with."""
        self._stack: list[str] = []
        self._operations: list[Operation] = []
        """Those of the block that is being read."""
        self._line = code.co_firstlineno

    def read(self) -> dict[int, list[Operation]]:
        blocks: dict[int, list[Operation]] = {}
        while self._pending:
            offset, self._stack = self._pending.popitem()
            if offset not in blocks:
                self._operations = []
                self._read_block(offset)
                blocks[offset] = self._operations
        return blocks

    def _read_block(self, offset: int) -> None:
        if self._loop and offset == ENTRY_BLOCK:
            self._stack = [_NULL, self._emit("argument", detail=0, target=inlined.ITERATOR)]
            self._jump(self._loop.start)
            return
        if self._loop and offset == self._loop.end:
            self._emit("return", self._constant(None))
            return
        if offset == ENTRY_BLOCK:
            for index, name in enumerate(_parameter_names(self._code)):
                self._emit("argument", detail=index, target=name)
        readers = (
            self._read_comprehension,
            self._read_move,
            self._read_operator,
            self._read_literal,
            self._read_call,
            self._read_definition,
        )
        for instruction in self._instructions[self._position_at[offset] :]:
            self._line = line_of(instruction) or self._line
            if instruction.offset != offset and instruction.offset in self._jump_targets:
                self._jump(instruction.offset)
                return
            if self._read_block_end(instruction):
                return
            if instruction.opname not in _NO_EFFECT and not any(read(instruction) for read in readers):
                raise UnsupportedStatement(UNKNOWN_STATEMENT, self._line)

    # Each of the next seven reads one family of instructions, and returns whether this one was of it.

    def _read_block_end(self, instruction: dis.Instruction) -> bool:
        name = instruction.opname
        if name == "RETURN_VALUE":
            self._emit("return", self._pop())
        elif name == "RETURN_CONST":
            self._emit("return", self._constant(instruction.argval))
        elif name == "RAISE_VARARGS" and instruction.arg == 1:
            self._emit("raise", self._pop())
        elif name in ("JUMP_FORWARD", "JUMP_BACKWARD", "JUMP_BACKWARD_NO_INTERRUPT"):
            self._jump(instruction.argval)
        elif instruction.offset in self._shortcut_ends:
            self._pop()
            self._jump(self._shortcut_ends[instruction.offset])
        elif self._hidden and name.startswith("BUILD_"):
            self._read_inlined_loop(instruction)
        elif name == "GET_ITER":
            return self._read_loop_start(instruction)
        elif name == "FOR_ITER":
            pair = self._emit("advance", self._stack[-1])
            self._push("nth", pair, detail=0)
            has_item = self._emit("nth", pair, detail=1)
            self._branch(has_item, instruction, jumps_when=False)
        elif name.endswith("_OR_POP"):
            self._branch(self._stack[-1], instruction, jumps_when="TRUE" in name)
        elif name.startswith("POP_JUMP") and name.endswith("NONE"):
            is_none = self._emit("equality", self._pop(), self._constant(None), detail=operator.is_)
            self._branch(is_none, instruction, jumps_when="NOT" not in name)
        elif name.startswith("POP_JUMP"):
            self._branch(self._pop(), instruction, jumps_when="TRUE" in name)
        else:
            return False
        return True

    def _read_comprehension(self, instruction: dis.Instruction) -> bool:
        match instruction.opname:
            case "LOAD_FAST_AND_CLEAR":
                self._hidden.append(instruction.argval)
                self._stack.append(_HIDDEN)
            case "RETURN_GENERATOR":
                self._stack.append(_NULL)
            case "YIELD_VALUE":
                self._push("yield", self._pop())
            case "LIST_APPEND" if instruction.argval > 1:  # In a literal, the list is right below the item.
                self._emit("yield", self._pop())
            case "GET_ITER":  # `_read_loop_start` has dealt with it.
                pass
            case _:
                return False
        return True

    def _read_move(self, instruction: dis.Instruction) -> bool:
        name = instruction.opname
        argument = instruction.argval
        stack = self._stack
        match name:
            case "POP_TOP" | "END_FOR" | "POP_ITER":
                self._pop_many(-_stack_effect(instruction))
            case "PUSH_NULL":
                stack.append(_NULL)
            case "COPY":
                stack.append(stack[-argument])
            case "SWAP":
                stack[-1], stack[-argument] = stack[-argument], stack[-1]
            case "LOAD_CONST" | "LOAD_SMALL_INT":
                stack.append(self._constant(argument))
            case "LOAD_COMMON_CONSTANT":
                stack.append(self._constant(inlined.common_constant(instruction)))
            case "LOAD_ASSERTION_ERROR":
                stack.append(self._constant(AssertionError))
            case "LOAD_FAST" | "LOAD_FAST_CHECK" | "LOAD_FAST_BORROW" | "LOAD_CLOSURE":
                self._load(argument)
            case "LOAD_FAST_LOAD_FAST" | "LOAD_FAST_BORROW_LOAD_FAST_BORROW":
                for variable in argument:
                    self._load(variable)
            case "STORE_FAST" | "STORE_DEREF":
                self._store(argument)
            case "STORE_FAST_STORE_FAST":
                for variable in argument:
                    self._store(variable)
            case "STORE_FAST_LOAD_FAST":
                self._store(argument[0])
                self._load(argument[1])
            case "DELETE_FAST" | "DELETE_DEREF":
                self._emit("copy", argument)  # Reading it raises if it has no value.
                self._emit("unset", target=argument)
            case "LOAD_DEREF" if argument in self._code.co_cellvars:
                self._push("copy", argument)
            case "LOAD_DEREF":
                self._push("closed_over", detail=self._code.co_freevars.index(argument))
            case "LOAD_GLOBAL":
                stack += [_NULL] * (_stack_effect(instruction) - 1)
                self._push("global", detail=argument)
            case "LOAD_ATTR" | "LOAD_METHOD":
                owner = self._pop()
                stack += [_NULL] * _stack_effect(instruction)
                kind: OperationKind = "attribute_to_update" if self._updates(instruction) else "attribute"
                self._push(kind, owner, detail=argument)
            case "STORE_ATTR":
                value, owner = self._pop_many(2)
                self._emit("set_attribute", owner, value, detail=argument)
            case _:
                return False
        return True

    def _read_operator(self, instruction: dis.Instruction) -> bool:
        name = instruction.opname
        symbol = instruction.argrepr
        if name == "CALL_INTRINSIC_1":
            name = _INTRINSICS.get(instruction.argval, "")
        match name:
            case "BINARY_OP" if symbol in _BINARY:
                self._push("binary", *self._pop_many(2), detail=_BINARY[symbol])
            case "BINARY_OP" if symbol.endswith("="):
                self._push("in_place", *self._pop_many(2), detail=_BINARY[symbol[:-1]])
            case "BINARY_OP" | "BINARY_SUBSCR" | "BINARY_SLICE":
                if name == "BINARY_SLICE":
                    self._apply(slice, 2)
                self._push("item_to_update" if self._updates(instruction) else "item", *self._pop_many(2))
            case "STORE_SUBSCR" | "STORE_SLICE":
                if name == "STORE_SLICE":
                    self._apply(slice, 2)
                value, container, key = self._pop_many(3)
                self._emit("set_item", container, key, value)
            case "COMPARE_OP":
                kind: OperationKind = "equality" if instruction.argval in ("==", "!=") else "binary"
                self._push(kind, *self._pop_many(2), detail=_COMPARISONS[instruction.argval])
                if symbol.startswith("bool"):
                    self._apply(bool, 1)
            case "IS_OP":
                test = operator.is_not if instruction.arg else operator.is_
                self._push("equality", *self._pop_many(2), detail=test)
            case "CONTAINS_OP":
                value, container = self._pop_many(2)
                self._push("contains", container, value)
                if instruction.arg:
                    self._push("unary", self._pop(), detail=operator.not_)
            case "TO_BOOL":
                self._apply(bool, 1)
            case "LIST_TO_TUPLE":
                self._apply(tuple, 1)
            case "UNPACK_SEQUENCE":
                items = self._emit("unpack", self._pop(), detail=instruction.argval)
                for index in reversed(range(instruction.argval)):
                    self._push("nth", items, detail=index)
            case _ if name in _UNARY:
                self._push("unary", self._pop(), detail=_UNARY[name])
            case _:
                return False
        return True

    def _read_literal(self, instruction: dis.Instruction) -> bool:
        name = instruction.opname
        size = instruction.arg or 0
        match name:
            case "BUILD_TUPLE" | "BUILD_LIST" | "BUILD_SET":
                self._push("collect", *self._pop_many(size), detail=_CONTAINERS[name])
            case "BUILD_SLICE":
                self._apply(slice, size)
            case "BUILD_MAP":
                self._push("dict", *self._pop_many(2 * size))
            case "BUILD_CONST_KEY_MAP":
                keys = map(self._constant, self._constants[self._pop()])
                pairs = zip(keys, self._pop_many(size), strict=True)
                self._push("dict", *chain.from_iterable(pairs))
            case "LIST_APPEND" | "SET_ADD":
                self._extend(size, self._emit("collect", self._pop(), detail=tuple))
            case "MAP_ADD":
                self._extend(size, self._emit("dict", *self._pop_many(2)))
            case "SET_UPDATE" if self._fills_empty_set_with_constants():
                members = {*self._constants[self._pop()]}
                self._pop()
                self._push("constant_set", detail=tuple(members))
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
                self._apply(format, 1 - _stack_effect(instruction))
            case "FORMAT_VALUE":
                specification = self._pop_many(-_stack_effect(instruction))
                if conversion := _CONVERSIONS.get(size & _CONVERSION_MASK):
                    self._apply(conversion, 1)
                self._stack += specification
                self._apply(format, 1 + len(specification))
            case _:
                return False
        return True

    def _read_call(self, instruction: dis.Instruction) -> bool:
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
                self._push("starred_call", *filter(None, self._pop_many(1 - _stack_effect(instruction))))
            case _:
                return False
        return True

    def _read_definition(self, instruction: dis.Instruction) -> bool:
        if instruction.opname == "MAKE_FUNCTION":
            self._push("function", detail=self._constants[self._pop()])
        elif instruction.opname != "SET_FUNCTION_ATTRIBUTE":
            return False
        function = self._pop()
        for flag, name in _FUNCTION_PARTS.items():
            if not flag & (instruction.arg or 0):
                continue
            if name == "annotations":  # They have no effect, and may hold what can't be compiled.
                self._drop_operations_for(self._pop())
            else:
                function = self._emit("function_part", function, self._pop(), detail=name)
        self._stack.append(function)
        return True

    # Loops

    def _read_loop_start(self, instruction: dis.Instruction) -> bool:
        """Read a GET_ITER, and return whether that ended the block. A FOR_ITER always starts one.

        What a comprehension loops over is left as it is, since its length may be wanted.
        """
        following = self._instructions[self._position_at[instruction.offset] + 1 :]
        starts_loop = next(each for each in following if each.opname != "EXTENDED_ARG").opname == "FOR_ITER"
        if starts_loop:
            self._push("iterate", self._pop())
        # Python 3.15 pushes a position too. A second copy of the iterator stands in for that.
        self._stack += [self._stack[-1]] * _stack_effect(instruction)
        if starts_loop:
            self._jump(following[0].offset)
        return starts_loop

    def _read_inlined_loop(self, instruction: dis.Instruction) -> None:
        """Read a list comprehension as a function of its iterator and of the variables that it reads."""
        if instruction.opname != "BUILD_LIST":
            raise UnsupportedStatement(COMPREHENSION_FORMS, self._line)
        position = self._position_at[instruction.offset]
        loop = inlined.loop_after(self._instructions[position:], frozenset(self._hidden))
        self._hidden = []
        reader = _BytecodeReader(self._code, self._instructions)
        reader._loop = loop
        reader._line = self._line
        cells = inlined.cells_made_before(self._instructions[:position])
        reader._plain_variables = (self._plain_variables | loop.variables) - cells
        blocks = reader.read()

        names = inlined.outer_variables(loop, list(chain.from_iterable(blocks.values())))
        for index, name in enumerate(names, 1):
            blocks[ENTRY_BLOCK].insert(0, Operation("argument", name, (), index, self._line))
        self._push("list_comprehension", self._pop(), *names, detail=blocks)
        # The code at the loop's end drops the iterator and an item, which are not there.
        self._stack += [_NULL] * inlined.LEFT_BY_A_LOOP
        self._jump(loop.end)

    # Operations and the stack

    def _emit(self, kind: OperationKind, *operands: str, detail: object = None, target: str = "") -> str:
        """Add an operation, and return its target. That is a new temporary variable unless one is named."""
        if not target:
            target = f"${next(self._serials)}"
        self._operations.append(Operation(kind, target, operands, detail, self._line))
        return target

    def _push(self, kind: OperationKind, *operands: str, detail: object = None) -> None:
        self._stack.append(self._emit(kind, *operands, detail=detail))

    def _pop(self) -> str:
        return self._stack.pop()

    def _pop_many(self, how_many: int) -> list[str]:
        """They are returned in the order in which they were pushed."""
        return [self._stack.pop() for _ in range(how_many)][::-1]

    def _load(self, variable: str) -> None:
        """For a variable that functions share, this is its cell. LOAD_DEREF is what reads its value."""
        if variable in self._plain_variables:
            self._push("copy", variable)
        elif variable in self._code.co_cellvars:
            self._push("own_cell", detail=variable)
        elif variable in self._code.co_freevars:
            self._push("outer_cell", detail=self._code.co_freevars.index(variable))
        else:
            self._push("copy", variable)

    def _store(self, variable: str) -> None:
        value = self._pop()
        if value == _HIDDEN:
            return
        if self._loop and variable not in self._loop.variables:
            raise UnsupportedStatement(SETS_OUTER_VARIABLE, self._line)
        self._emit("copy", value, target=variable)

    def _drop_operations_for(self, temporary: str) -> None:
        """Take back the operations of this block that worked out a value."""
        unwanted = {temporary}
        for operation in reversed(self._operations):
            if operation.target in unwanted:
                unwanted.update(name for name in operation.operands if name.startswith("$"))
        self._operations = [operation for operation in self._operations if operation.target not in unwanted]

    def _constant(self, value: object) -> str:
        variable = self._emit("constant", detail=value)
        self._constants[variable] = value
        return variable

    def _apply(self, function: PythonFunction, how_many: int) -> None:
        """Replace the values on top of the stack with a function of them."""
        self._push("call", self._constant(function), *self._pop_many(how_many), detail=())

    def _extend(self, depth: int, items: str) -> None:
        """Add items to the container that is this far down the stack."""
        self._stack[-depth] = self._emit("extend", self._stack[-depth], items)

    def _updates(self, instruction: dis.Instruction) -> bool:
        """Whether it loads the target of an augmented assignment."""
        return instruction.offset in update_offsets(self._code)

    def _fills_empty_set_with_constants(self) -> bool:
        """Whether the SET_UPDATE that is being read makes a literal such as `{1, 2, 3}`."""
        if self._operations[-1].kind != "constant":
            return False
        containers = [each for each in self._operations if each.target == self._stack[-2]]
        return any(each.kind == "collect" and not each.operands for each in containers)

    def _name_by_depth(self) -> None:
        """The values go by way of new variables, since two may be changing places."""
        copies = {}
        for depth, variable in enumerate(self._stack):
            if variable not in (_NULL, _HIDDEN, f"$stack{depth}"):
                copies[depth] = self._emit("copy", variable)
        for depth, copy in copies.items():
            self._stack[depth] = self._emit("copy", copy, target=f"$stack{depth}")

    def _jump(self, offset: int) -> None:
        self._name_by_depth()
        self._pending[offset] = self._stack
        self._emit("jump", detail=offset)

    def _branch(self, test: str, instruction: dis.Instruction, *, jumps_when: bool) -> None:
        test = self._emit("copy", test)
        self._name_by_depth()
        target = instruction.argval
        following = self._instructions[self._position_at[instruction.offset] + 1].offset
        self._pending[target] = list(self._stack)
        self._pending[following] = list(self._stack)
        if instruction.opname.endswith("_OR_POP"):
            self._pending[following].pop()
        if instruction.opname == "FOR_ITER" and sys.version_info < (3, 12):
            del self._pending[target][-2:]  # Later versions have instructions that drop the iterator.
        self._emit("branch", test, detail=(target, following) if jumps_when else (following, target))


def _stack_effect(instruction: dis.Instruction) -> int:
    """How many more values are on the stack after an instruction. That differs between versions of Python."""
    return dis.stack_effect(instruction.opcode, instruction.arg)
