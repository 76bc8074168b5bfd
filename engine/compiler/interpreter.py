"""The symbolic interpreter, which gives each operation its meaning by writing its code."""

import enum
import inspect
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from operator import attrgetter
from types import CodeType, FunctionType

import numpy as np

from engine.compiler import attributes, comparisons, literals, loops, operators, refusals, subscripts, vectors
from engine.compiler.cfg import ControlFlowGraph, graph_of, graph_of_blocks
from engine.compiler.class_members import is_fixed
from engine.compiler.closures import Closure, with_part
from engine.compiler.code import Reg
from engine.compiler.comprehensions import (
    LIST_NAME,
    Comprehension,
    Consumer,
    is_comprehension,
    may_loop_over_list,
)
from engine.compiler.deferred_effects import Place
from engine.compiler.fixed_lists import fixed_items, unrolled
from engine.compiler.frame import CallFrame, NextItem
from engine.compiler.globals import constant_attribute, fetch
from engine.compiler.library import REPLACEMENTS, TAKE_EITHERS, why_not_callable
from engine.compiler.operations import Operation
from engine.compiler.phi import Variables, for_each_option, present, split_eithers
from engine.compiler.reflection import Reflection
from engine.compiler.refusals import CallbackFault, LibraryFault
from engine.compiler.runtime import Kernel
from engine.compiler.runtime.lowerings import import_lowerings
from engine.compiler.runtime.remedies import remedy_of
from engine.compiler.slicing import item_or_slice
from engine.compiler.translation import Replacement, Replacements, Translation
from engine.compiler.unsupported import UNKNOWN_STATEMENT, UnsupportedStatement
from engine.compiler.values import (
    NONE,
    UNCOMPILED,
    UNSET,
    Choice,
    CompileError,
    Const,
    DeadEnd,
    DeferredCall,
    DictValue,
    Either,
    IteratorValue,
    Maybe,
    Method,
    Number,
    PythonFunction,
    PythonObject,
    Tuple,
    Value,
    Vector,
    lift,
)
from engine.errors import EngineError, suggest


@dataclass(frozen=True)
class Call:
    """A call that is being inlined."""

    function: FunctionType
    """For a Closure, this is its outermost function."""
    arguments: Sequence[Value]
    closure: Closure | None = None

    @property
    def code(self) -> CodeType:
        return self.closure.code if self.closure else self.function.__code__


class Interpreter(Translation):
    """Translates a function and all that it calls.

    `replacements` are added to those of `library` and of the registered lowerings.
    """

    def __init__(
        self, root: object, place: Place, replacements: Replacements, reflection: Reflection
    ) -> None:
        super().__init__(root, place)
        self._replacements = dict(REPLACEMENTS)
        for lowering in import_lowerings():
            self._replacements |= lowering.REPLACEMENTS
        self._replacements |= replacements
        self._reflection = reflection
        self._call_stack: list[FunctionType | CodeType] = []
        """The functions that are being inlined. A Closure is there as its code."""
        self._own_package = ""
        """That of the outermost function. To it, the engine and what is installed are libraries."""
        self._is_in_library = False

    # Calls

    def run(self, function: PythonFunction, *arguments: Value) -> Value:
        """The user has not called this function, so no error is reported under its name."""
        with self._in_library(True):
            return super().run(function, *arguments)

    @contextmanager
    def _in_library(self, is_in_library: bool) -> Iterator[None]:
        before = self._is_in_library
        self._is_in_library = is_in_library
        try:
            yield
        finally:
            self._is_in_library = before

    def call(self, function: Value, /, *arguments: Value, **keywords: Value) -> Value:
        match function:
            case Maybe() | Choice() | Either():
                return for_each_option(
                    self, function, lambda option: self.call(option, *arguments, **keywords)
                )
            case Method(method, owner, writes_code=True):
                return self._replace_call(method, method, (owner, *arguments), keywords)
            case Method(method, owner):
                return self.call(Const(method), owner, *arguments, **keywords)
            case Closure(code, outermost) if is_comprehension(function):
                graph = self._graph_of(code, self._file_of(outermost))
                call = Call(outermost, arguments, function)
                return self._comprehension(call, graph, is_list=code.co_name == LIST_NAME)
            case Closure():
                return self._inline_closure(function, arguments, keywords)
            case Const(callee) if callable(callee):
                return self._call_object(_unwrapped(callee), arguments, keywords)
        raise CompileError(f"{function} can't be called; leave out the ()")

    def _call_object(
        self, callee: PythonObject, arguments: Sequence[Value], keywords: dict[str, Value]
    ) -> Value:
        if isinstance(callee, Hashable) and callee in self._replacements:
            return self._replace_call(callee, self._replacements[callee], arguments, keywords)
        if getattr(callee, "__python_only__", False):  # It is an early check, which is made again later.
            return Const(None)
        if inspect.ismethod(callee) and isinstance(callee.__self__, type):  # a class method
            return self.call(Method(callee.__func__, Const(callee.__self__)), *arguments, **keywords)
        if reason := why_not_callable(callee):
            raise CompileError(reason)
        if isinstance(callee, type):
            return self._construct(callee, arguments, keywords)
        return self._inline(callee, arguments, keywords)

    def _replace_call(
        self,
        callee: PythonObject,
        replacement: Replacement,
        arguments: Sequence[Value],
        keywords: dict[str, Value],
    ) -> Value:
        """Have a replacement write the code of a call."""

        def write(*values: Value) -> Value:
            try:
                return replacement(self, *values, **keywords)
            except TypeError as fault:
                # If the traceback ends here, the arguments didn't suit the replacement's signature.
                if fault.__traceback__ and fault.__traceback__.tb_next:
                    raise
                shown = [*map(str, values), *(f"{name}=" for name in keywords)]
                raise LibraryFault(
                    f"{callee.__name__.strip('_')} can't take ({', '.join(shown)}) in a compiled system; "
                    "check its arguments"
                ) from None

        if callee in TAKE_EITHERS:
            return write(*arguments)
        return split_eithers(self, arguments, write)

    def _construct(self, cls: type, arguments: Sequence[Value], keywords: dict[str, Value]) -> Value:
        """Calling an enum looks up a member. Python constructs anything else afterwards, if it is needed."""
        if issubclass(cls, enum.Enum) and len(arguments) == 1:
            by_value = DictValue(tuple(member.value for member in cls), tuple(map(Const, cls)))
            return subscripts.item(self, by_value, arguments[0])
        if not issubclass(cls, BaseException):
            self._check_constructor_call(cls, len(arguments), list(keywords))
        return DeferredCall(cls, (*arguments, *keywords.values()), tuple(keywords))

    def _check_constructor_call(self, cls: type, positional_count: int, keywords: list[str]) -> None:
        parameters = self._reflection.parameters_of(cls)
        for name in keywords:
            if name not in parameters:
                raise CompileError(f"{cls.__name__} has no field {name!r}{suggest(name, parameters)}")
        supplied = {*list(parameters)[:positional_count], *keywords}
        required = {name for name, is_required in parameters.items() if is_required}
        has_extras = len(supplied) != positional_count + len(keywords)
        if has_extras or not required <= supplied:
            raise CompileError(f"{cls.__name__} takes ({', '.join(parameters)}), each once")

    def _inline(
        self, function: FunctionType, arguments: Sequence[Value], keywords: dict[str, Value]
    ) -> Value:
        if remedy_of(function):
            raise refusals.refusal(function, arguments)
        given = [*arguments, *keywords.values()]
        if keywords or not _takes_just(function, len(arguments)):
            signature = inspect.signature(function, follow_wrapped=False)
            default_for = partial(self._default_for, function)
            arguments = _bind(function.__name__, signature, arguments, keywords, default_for)
        if not self._is_fixed(function):  # Reloading a module may give the function other code.
            self.inputs.assume_unchanged(None, (function, "code"), lambda _: function.__code__)
        return self._write_call(Call(function, arguments), given)

    def _inline_closure(
        self, closure: Closure, arguments: Sequence[Value], keywords: dict[str, Value]
    ) -> Value:
        name = closure.code.co_name.strip("<>")
        arguments = _bind(name, closure.signature(), arguments, keywords, attrgetter("default"))
        return self._write_call(Call(closure.outermost, arguments, closure), arguments)

    def _write_call(self, call: Call, given: Sequence[Value]) -> Value:
        """Where a call crosses between the user's code and a library's, this rewords its faults."""
        if not self._call_stack:
            self._own_package = refusals.package_of(call.function)
        is_library = refusals.is_from_library(call.function, self._own_package)
        if is_library == self._is_in_library:
            return self._write_body(call)
        caller_place = self.place
        try:
            with self._in_library(is_library):
                return self._write_body(call)
        except (DeadEnd, CallbackFault):
            raise
        except Exception as fault:
            if is_library:
                self.place = caller_place
                raise refusals.refusal(call.function, given, fault) from None
            if isinstance(fault, CompileError):
                raise CallbackFault(str(fault)) from None
            raise

    def _write_body(self, call: Call) -> Value:
        callee = call.code if call.closure else call.function
        if callee in self._call_stack:
            name = call.code.co_name
            raise CompileError(f"{name} calls itself, which a compiled system can't; write a loop")
        caller_place = self.place
        file = self._file_of(call.function)
        evaluate = self._evaluate_in_library if self._is_in_library else self._evaluate
        frame = CallFrame(self, self._graph_of(call.code, file), file, partial(evaluate, call))
        self._call_stack.append(callee)
        try:
            result = frame.run()
        finally:
            self._call_stack.pop()
        self.place = caller_place  # After an error, the place stays where that was.
        return result

    def _graph_of(self, code: CodeType, file: str | None) -> ControlFlowGraph:
        try:
            return graph_of(code)
        except UnsupportedStatement as fault:
            if not file:
                raise CompileError(
                    f"{code.co_qualname} can't be called in a compiled system; {UNCOMPILED}"
                ) from None
            self.place = Place(file, fault.line)
            raise

    def _default_for(self, function: FunctionType, parameter: inspect.Parameter) -> Value:
        if self._is_fixed(function):
            return lift(parameter.default)
        name = parameter.name
        return fetch(self, name, None, (function, name), partial(_default_of, function, name))

    # Comprehensions

    def _comprehension(self, call: Call, graph: ControlFlowGraph, *, is_list: bool) -> Value:
        """The call's first argument is what it loops over."""
        iterable, *outer_values = call.arguments
        file = self._file_of(call.function)
        own_call_stack = list(self._call_stack)
        is_in_library = self._is_in_library
        evaluate = self._evaluate_in_library if is_in_library else self._evaluate

        def evaluate_as_here(started: Call, operation: Operation, operands: list[Value]) -> Value:
            """Its code may be written from within `sum`, but is no part of that function."""
            call_stack = self._call_stack
            self._call_stack = own_call_stack
            try:
                with self._in_library(is_in_library):
                    return evaluate(started, operation, operands)
            finally:
                self._call_stack = call_stack

        def write(iterator: Value, consumer: Consumer) -> Variables:
            started = replace(call, arguments=(iterator, *outer_values))
            return CallFrame(self, graph, file, partial(evaluate_as_here, started)).run_comprehension(
                consumer
            )

        if is_list and graph.yields_once_an_item():
            items = fixed_items(self, iterable, self._fixed_integer)
            if items is not None:
                return unrolled(self, write, items)
        has_list = is_list or may_loop_over_list(graph, iterable)
        return Comprehension(partial(write, self._iterate(iterable)), is_list=is_list, has_list=has_list)

    def _fixed_integer(self, reg: Reg) -> int | None:
        """The number in a register, if it can be built into the code."""
        return int(reg.text) if reg.text.lstrip("-").isdecimal() else None

    def _iterate(self, value: Value) -> Value:
        """A comprehension has no iterator. `frame` writes a loop over it in another way."""
        return value if isinstance(value, Comprehension) else loops.iterate(self, value)

    # Operations

    def _evaluate_in_library(self, call: Call, operation: Operation, operands: list[Value]) -> Value:
        try:
            return self._evaluate(call, operation, operands)
        except CompileError as fault:
            raise refusals.classified(fault, operation, operands, self._replacements) from None

    def _evaluate(self, call: Call, operation: Operation, operands: list[Value]) -> Value:
        """Write one operation of a call. `operations` says what each kind does."""
        detail = operation.detail
        match operation.kind:
            case "argument":
                return call.arguments[int(detail)]
            case "constant":
                return lift(detail)
            case "copy":
                return operands[0]
            case "unset":
                return UNSET
            case "global":
                return self._global(call.function, detail)
            case "closed_over" if call.closure:
                return call.closure.read(self, detail)
            case "outer_cell" if call.closure:
                return call.closure.cells.items[int(detail)]
            case "closed_over" | "outer_cell":
                return self._closed_over(call.function, detail)
            case "function":
                return Closure(detail, call.function)
            case "function_part":
                return with_part(operands[0], detail, operands[1])
            case "unary":
                return operators.unary(self, detail, *operands)
            case "binary":
                return operators.binary(self, detail, *operands)
            case "in_place":
                return operators.in_place(self, detail, *operands)
            case "equality":
                return comparisons.equality(self, detail, *operands)
            case "contains":
                return comparisons.contains(self, *operands)
            case "attribute" | "attribute_to_update":
                return self.attribute(operands[0], detail)
            case "set_attribute":
                return self._set_attribute(operands[0], detail, operands[1])
            case "item" | "item_to_update":
                return item_or_slice(self, *operands)
            case "set_item":
                return subscripts.set_item(self, *operands)
            case "nth":
                return subscripts.item(self, operands[0], Const(detail))
            case "unpack":
                return self._unpack(operands[0], detail)
            case "collect":
                return literals.collect(operands, detail)
            case "constant_set":
                return Tuple(tuple(map(lift, detail)), set)
            case "dict":
                return literals.make_dict(operands)
            case "extend":
                return literals.extended(self, *operands)
            case "call":
                end = len(operands) - len(detail)
                return self.call(*operands[:end], **dict(zip(detail, operands[end:], strict=True)))
            case "starred_call":
                return self._starred_call(*operands)
            case "iterate":
                return self._iterate(operands[0])
            case "list_comprehension":
                graph = graph_of_blocks(detail, call.code.co_cellvars)
                return self._comprehension(replace(call, arguments=operands), graph, is_list=True)
            case "advance" if isinstance(operands[0], IteratorValue):
                has_item, get_item = operands[0].advance()
                return Tuple((NextItem(get_item), has_item))
            case "raise":
                self.fail(operands[0])
        raise CompileError(UNKNOWN_STATEMENT)

    def _unpack(self, value: Value, count: int) -> Value:
        items = operators.elements(self, value, count)
        if len(items) != count:
            raise CompileError(f"this gives {len(items)} values, for {count} names; write a name for each")
        return Tuple(tuple(items))

    def _starred_call(self, function: Value, arguments: Value, table: Value | None = None) -> Value:
        keywords = {}
        if isinstance(table, DictValue):
            keywords = dict(zip(table.keys, table.items, strict=True))
        elif table is not None:
            raise CompileError(UNKNOWN_STATEMENT)
        return self.call(function, *operators.elements(self, arguments), **keywords)

    # Values

    def attribute(self, owner: Value, name: str) -> Value:
        """`owner.name`, for a value of any class."""
        match owner:
            case Maybe() | Choice() | Either() | Const(None):
                return for_each_option(self, owner, lambda option: self.attribute(option, name))
            case Const(constant):
                return constant_attribute(self, constant, name)
            case Vector():
                return attributes.vector_attribute(owner, name)
            case Tuple():
                return attributes.tuple_attribute(self, owner, name)
            case DictValue():
                return attributes.dict_attribute(owner, name)
            case Number(cls=cls) if cls is int:
                raise CompileError(
                    f"an entity or a whole number has no attribute {name!r}; "
                    "to reach another entity, take `others: Others[TheComponent]` and use others[entity]"
                )
            case DeferredCall(type() as cls) if self._reflection.is_record(cls):
                return attributes.record_attribute(self, self._reflection, owner, name)
        return owner.attribute(self, name)

    def _set_attribute(self, owner: Value, name: str, value: Value) -> Value:
        owner = present(self, owner)
        if isinstance(owner, Vector):
            attributes.vector_attribute(owner, name)  # For `vector.x = 1`, this raises the better message.
        owner.assign(self, name, value)
        return NONE

    def portable(self, value: Value) -> Value:
        match value:
            case Const() | Number() | Choice():
                return value
            case Vector():
                return Tuple(tuple(vectors.read(self, value)), np.ndarray)
            case Tuple(items=items) | DictValue(items=items):
                return replace(value, items=tuple(map(self.portable, items)))
            case DeferredCall(arguments=arguments):
                return replace(value, arguments=tuple(map(self.portable, arguments)))
            case Either(options=options):
                return replace(value, options=tuple(map(self.portable, options)))
            case Maybe(inner=inner):
                return replace(value, inner=self.portable(inner))
        return value.portable(self)

    # What a function sees outside itself. A kernel's interpreter overrides these.

    def _is_fixed(self, function: FunctionType) -> bool:
        """Whether the function's code, defaults and globals are built in, and not checked before each run."""
        return is_fixed(function.__module__)

    def _file_of(self, function: FunctionType) -> str | None:
        """The file for messages to name. The engine's own lines mean nothing to a user, so they have none."""
        return None if is_fixed(function.__module__) else function.__code__.co_filename

    def _closed_over(self, function: FunctionType, index: int) -> Value:
        assert function.__closure__
        cell = function.__closure__[index]
        name = function.__code__.co_freevars[index]
        return fetch(self, name, None, id(cell), lambda _: cell.cell_contents)

    def _global(self, function: FunctionType, name: str) -> Value:
        module_names = function.__globals__
        builtin_names = getattr(function, "__builtins__")  # noqa: B009 (typeshed leaves it out)

        def look_up(root: object) -> object:
            if name in module_names:
                return module_names[name]
            if name in builtin_names:
                return builtin_names[name]
            hint = suggest(name, [*function.__code__.co_varnames, *module_names]) or "; define or import it"
            raise EngineError(f"{name!r} is not defined{hint}")

        if self._is_fixed(function):
            return lift(look_up(None))
        return fetch(self, name, None, (id(module_names), name), look_up)


def _unwrapped(callee: PythonObject) -> PythonObject:
    """The plain function inside a kernel, a cached function, or one that a user has given to numba."""
    callee = getattr(callee, "py_func", callee)
    if isinstance(callee, Kernel) or hasattr(callee, "cache_info"):
        return callee.__wrapped__
    return callee


def _takes_just(function: FunctionType, count: int) -> bool:
    """Whether it has this many positional parameters, and no others. Then binding them can be skipped."""
    code = function.__code__
    has_others = code.co_kwonlyargcount or code.co_flags & inspect.CO_VARARGS
    return code.co_argcount == count and not has_others


def _bind(
    name: str,
    signature: inspect.Signature,
    arguments: Sequence[Value],
    keywords: dict[str, Value],
    default_for: Callable[[inspect.Parameter], Value],
) -> list[Value]:
    """A value for each of a function's parameters, in the order of its signature."""
    try:
        supplied = signature.bind(*arguments, **keywords).arguments
    except TypeError as fault:
        names = [each for each in signature.parameters if each != "self"]
        raise CompileError(f"{name}({', '.join(names)}): {fault}") from None
    values: list[Value] = []
    for parameter in signature.parameters.values():
        if parameter.kind is parameter.VAR_POSITIONAL:
            values.append(Tuple(supplied.get(parameter.name, ())))
        elif parameter.kind is parameter.VAR_KEYWORD:
            continue  # Reading the function's code refuses it.
        elif parameter.name in supplied:
            values.append(supplied[parameter.name])
        else:
            values.append(default_for(parameter))
    return values


def _default_of(function: PythonObject, name: str, root: object) -> object:
    """A parameter's default, as the function has it now."""
    if name in (function.__kwdefaults__ or ()):
        return function.__kwdefaults__[name]
    code = function.__code__
    index_from_end = code.co_varnames.index(name) - code.co_argcount
    return function.__defaults__[index_from_end]
