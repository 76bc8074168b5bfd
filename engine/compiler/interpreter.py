"""The meaning of each step of a function, and of calls and attributes."""

import builtins
import enum
import inspect
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from engine.compiler import loops, operators, subscripts, vectors
from engine.compiler.array_functions import VECTOR_METHODS
from engine.compiler.bytecode import UNKNOWN_STATEMENT, Step, Unreadable
from engine.compiler.cfg import flow_of
from engine.compiler.deferred_effects import Place
from engine.compiler.frame import Frame, NextItem
from engine.compiler.globals import constant_attribute, fetch, is_fixed, watch_member
from engine.compiler.library import KEEP_EITHER, REPLACEMENTS, TABLE_METHODS, why_not
from engine.compiler.phi import for_each_option, present, spread
from engine.compiler.reflection import Reflection
from engine.compiler.runtime import Kernel
from engine.compiler.runtime.lowerings import import_lowerings
from engine.compiler.sets import WrittenSet
from engine.compiler.translation import Replacements, Translation
from engine.compiler.values import (
    NONE,
    UNCOMPILED,
    UNSET,
    Choice,
    CompileError,
    Const,
    DeferredCall,
    DictValue,
    Either,
    Loop,
    Maybe,
    Method,
    Number,
    Tuple,
    Value,
    Vector,
    lift,
)
from engine.errors import EngineError, suggest


class Interpreter(Translation):
    """`replacements` stand in for functions that can't be compiled. Each takes this first."""

    def __init__(self, root: Any, place: Place, replacements: Replacements, reflection: Reflection) -> None:
        super().__init__(root, place)
        self._replacements = dict(REPLACEMENTS)
        for lowering in import_lowerings():
            self._replacements |= lowering.REPLACEMENTS
        self._replacements |= replacements
        self._reflection = reflection
        self._calling: list[Any] = []

    def call(self, function: Value, /, *arguments: Value, **keywords: Value) -> Value:
        if isinstance(function, Maybe | Choice | Either):
            return for_each_option(self, function, lambda each: self.call(each, *arguments, **keywords))
        if isinstance(function, Method):
            if function.writes_code:
                method = partial(self._write, function.function, function.function)
                return spread(self, (function.owner, *arguments), lambda *given: method(given, keywords))
            return self.call(Const(function.function), function.owner, *arguments, **keywords)
        if not isinstance(function, Const) or not callable(function.value):
            raise CompileError(f"{function} can't be called; leave out the ()")
        called = getattr(function.value, "py_func", function.value)  # a user's, that numba would compile
        if isinstance(called, Kernel) or hasattr(called, "cache_info"):
            called = called.__wrapped__
        if isinstance(called, Hashable) and called in self._replacements:
            write = partial(self._write, called, self._replacements[called])
            if called in KEEP_EITHER:
                return write(arguments, keywords)
            return spread(self, arguments, lambda *given: write(given, keywords))
        if getattr(called, "__python_only__", False):  # an early check, which a system makes again later
            return Const(None)
        if inspect.ismethod(called) and isinstance(called.__self__, type):
            return self.call(Method(called.__func__, Const(called.__self__)), *arguments, **keywords)
        if reason := why_not(called):
            raise CompileError(reason)
        if isinstance(called, type):
            return self._construct(called, arguments, keywords)
        return self._inline(called, arguments, keywords)

    def attribute(self, owner: Value, name: str) -> Value:
        match owner:
            case Maybe() | Choice() | Either() | Const(None):
                return for_each_option(self, owner, lambda each: self.attribute(each, name))
            case Const(constant):
                return constant_attribute(self, constant, name)
            case Vector() | Tuple(_, np.ndarray) if name in VECTOR_METHODS:
                return Method(VECTOR_METHODS[name], owner, writes_code=True)
            case Vector(size=size) if name in ("size", "shape"):
                return lift(size if name == "size" else (size,))
            case Vector():
                hint = f"; write [{'xyzw'.index(name)}]" if name in tuple("xyzw") else ""
                maths = "; use engine.maths, as in maths.length(v) and maths.normalize(v)"
                raise CompileError(f"a vector has no attribute {name!r}{hint or maths}")
            case Tuple(items, cls) if name in getattr(cls, "_fields", ()):
                return items[cls._fields.index(name)]  # type: ignore[attr-defined]
            case DictValue() if name in TABLE_METHODS:
                return Method(TABLE_METHODS[name], owner, writes_code=True)
            case Tuple() | DictValue():
                raise CompileError(
                    f"{owner} has no .{name} in a compiled system, where it is fixed once made; "
                    f"keep a count or a sum as you go, or {UNCOMPILED}"
                )
            case Number(_, cls) if cls is int:
                raise CompileError(
                    f"an entity or a whole number has no attribute {name!r}; "
                    "to reach another entity, take `others: Others[TheComponent]` and use others[entity]"
                )
            case DeferredCall(type() as cls) if self._reflection.is_record(cls):
                return self._field(owner, cls, name)
        return owner.attribute(self, name)

    def portable(self, value: Value) -> Value:
        match value:
            case Const() | Number() | Choice():
                return value
            case Vector():
                return Tuple(tuple(vectors.read(self, value)), np.ndarray)
            case Tuple(items) | DictValue(_, items):
                return replace(value, items=tuple(map(self.portable, items)))
            case DeferredCall(_, arguments):
                return replace(value, arguments=tuple(map(self.portable, arguments)))
            case Either(_, options):
                return replace(value, options=tuple(map(self.portable, options)))
            case Maybe(_, inner):
                return replace(value, inner=self.portable(inner))
        return value.portable(self)

    def is_fixed(self, module: str | None) -> bool:
        """Whether what a module holds is built into the code."""
        return is_fixed(module)

    def _file_of(self, function: Any) -> str | None:
        """None for the engine's own functions, whose lines mean nothing to a user."""
        return None if is_fixed(function.__module__) else function.__code__.co_filename

    def _write(
        self, called: Any, write: Callable[..., Value], arguments: Sequence[Value], keywords: dict[str, Value]
    ) -> Value:
        try:
            return write(self, *arguments, **keywords)
        except TypeError as fault:
            if fault.__traceback__ and fault.__traceback__.tb_next:
                raise
            given = [*map(str, arguments), *(f"{name}=" for name in keywords)]
            raise CompileError(
                f"{called.__name__.strip('_')} can't take ({', '.join(given)}) in a compiled system; "
                "check its arguments"
            ) from None

    def _construct(self, cls: type, arguments: Sequence[Value], keywords: dict[str, Value]) -> Value:
        if issubclass(cls, enum.Enum) and len(arguments) == 1:
            members = DictValue(tuple(each.value for each in cls), tuple(map(Const, cls)))
            return subscripts.item(self, members, arguments[0])
        if not issubclass(cls, BaseException):
            names = self._reflection.parameters_of(cls)
            for name in keywords.keys() - names.keys():
                raise CompileError(f"{cls.__name__} has no field {name!r}{suggest(name, names)}")
            given = [*list(names)[: len(arguments)], *keywords]
            missing = [name for name in names if name not in given and names[name]]
            if missing or len(set(given)) != len(arguments) + len(keywords):
                raise CompileError(f"{cls.__name__} takes ({', '.join(names)}), each once")
        return DeferredCall(cls, (*arguments, *keywords.values()), tuple(keywords))

    def _field(self, made: DeferredCall, cls: type, name: str) -> Value:
        fields = self._reflection.parameters_of(cls)
        order = [*list(fields)[: len(made.arguments) - len(made.keywords)], *made.keywords]
        if name in fields and not hasattr(cls, "__post_init__"):
            if name in order:
                return made.arguments[order.index(name)]
            fields_of = self._reflection.fields_of
            return fetch(self, name, None, (cls, name), lambda _: fields_of(cls)[name].default)
        member = inspect.getattr_static(cls, name, None)
        watch_member(self, cls, name)
        if isinstance(member, property):
            return self.call(Const(member.fget), made)
        if inspect.isfunction(member):
            return Method(member, made)
        raise CompileError(f"can't read {name!r} of {made} that was made here{suggest(name, fields)}")

    def _inline(self, function: Any, arguments: Sequence[Value], keywords: dict[str, Value]) -> Value:
        if function in self._calling:
            raise CompileError(
                f"{function.__name__} calls itself, which a compiled system can't; write a loop"
            )
        code, fixed, place = function.__code__, self.is_fixed(function.__module__), self.place
        file = self._file_of(function)
        if (
            keywords
            or len(arguments) != code.co_argcount
            or code.co_kwonlyargcount
            or code.co_flags & inspect.CO_VARARGS
        ):
            arguments = self._bound(function, arguments, keywords)
        if not fixed:
            version = self.inputs.source("", None, (function, "code"), lambda _: function.__code__)
            version.look = lambda same: same
        try:
            flow = flow_of(code)
        except Unreadable as refusal:
            if not file:
                raise CompileError(
                    f"{function.__qualname__} can't be called in a compiled system; {UNCOMPILED}"
                ) from None
            self.place = Place(code.co_filename, refusal.line)
            raise
        self._calling.append(function)
        try:
            result = Frame(self, flow, file, partial(self._step, function, arguments)).run()
        finally:
            self._calling.pop()
        self.place = place
        return result

    def _bound(self, function: Any, arguments: Sequence[Value], keywords: dict[str, Value]) -> list[Value]:
        signature = inspect.signature(function, follow_wrapped=False)
        try:
            given = signature.bind(*arguments, **keywords).arguments
        except TypeError as fault:
            raise CompileError(
                f"{function.__name__}({', '.join(n for n in signature.parameters if n != 'self')}): {fault}"
            ) from None
        values: list[Value] = []
        for name, parameter in signature.parameters.items():
            if parameter.kind is parameter.VAR_POSITIONAL:
                values.append(Tuple(given.get(name, ())))
            elif name in given or self.is_fixed(function.__module__):
                values.append(given.get(name) or lift(parameter.default))
            else:
                values.append(fetch(self, name, None, (function, name), partial(_default_of, function, name)))
        return values

    def _step(self, function: Any, arguments: Sequence[Value], step: Step, given: list[Value]) -> Value:
        detail = step.detail
        match step.op:
            case "copy":
                return given[0]
            case "constant":
                return lift(detail)
            case "argument":
                return arguments[detail]  # type: ignore[no-any-return]
            case "binary" | "in_place" | "unary":
                return getattr(operators, step.op)(self, detail, *given)  # type: ignore[no-any-return]
            case "item":
                return subscripts.item(self, *given)
            case "set_item":
                subscripts.set_item(self, *given)
                return NONE
            case "nth":
                return subscripts.item(self, given[0], lift(detail))
            case "attribute":
                return self.attribute(given[0], detail)
            case "assign":
                owner = present(self, given[0])
                if isinstance(owner, Vector):
                    self.attribute(owner, detail)
                owner.assign(self, detail, given[1])
                return NONE
            case "call":
                end = len(given) - len(detail)
                return self.call(*given[:end], **dict(zip(detail, given[end:], strict=True)))
            case "starred_call":
                table = given[2] if len(given) > 2 else DictValue((), ())
                if isinstance(table, DictValue):
                    keywords = dict(zip(table.keys, table.items, strict=True))
                    return self.call(given[0], *operators.elements(self, given[1]), **keywords)
            case "extend":
                return self._extended(*given)
            case "named":
                return self._global(function, detail)
            case "closed_over":
                return self._closed_over(function, detail)
            case "collect":
                return WrittenSet(tuple(given)) if detail is set else Tuple(tuple(given), detail)
            case "ordered_set":
                return Tuple(tuple(map(lift, detail)), set)
            case "table":
                keys = [each.value for each in given[::2] if isinstance(each, Const)]
                if 2 * len(keys) == len(given):
                    return _table_of(zip(keys, given[1::2], strict=True))
            case "unpack":
                items = operators.elements(self, given[0])
                if len(items) != detail:
                    raise CompileError(
                        f"this gives {len(items)} values, for {detail} names; write a name for each"
                    )
                return Tuple(tuple(items))
            case "iterate":
                return loops.iterate(self, given[0])
            case "advance" if isinstance(given[0], Loop):
                more, get = given[0].advance()
                return Tuple((NextItem(get), more))
            case "raise":
                self.fail(given[0])
            case "unset":
                return UNSET
        raise CompileError(UNKNOWN_STATEMENT)

    def _extended(self, start: Value, more: Value) -> Value:
        """Python builds a literal in parts if it is long, is all constants, or has a star in it."""
        match start, more:
            case DictValue(keys, items), DictValue(other_keys, other_items):
                return _table_of(zip(keys + other_keys, items + other_items, strict=True))
            case WrittenSet(items) | Tuple(items, builtins.set), _:
                return WrittenSet((*items, *operators.elements(self, more)), is_in_order=False)
            case Tuple(items, cls), _ if cls is list:
                return Tuple((*items, *operators.elements(self, more)), list)
        raise CompileError(UNKNOWN_STATEMENT)

    def _closed_over(self, function: Any, index: int) -> Value:
        cell = function.__closure__[index]
        return fetch(self, function.__code__.co_freevars[index], None, id(cell), lambda _: cell.cell_contents)

    def _global(self, function: Any, name: str) -> Value:
        own, built_in = function.__globals__, function.__builtins__

        def look_up(_: Any) -> Any:
            if name not in own and name not in built_in:
                hint = suggest(name, [*function.__code__.co_varnames, *own]) or "; define or import it"
                raise EngineError(f"{name!r} is not defined{hint}")
            return own[name] if name in own else built_in[name]

        return (
            lift(look_up(None))
            if self.is_fixed(function.__module__)
            else fetch(self, name, None, (id(own), name), look_up)
        )


def _table_of(pairs: Iterable[tuple[Any, Value]]) -> DictValue:
    table = dict(pairs)
    return DictValue(tuple(table), tuple(table.values()))


def _default_of(function: Any, name: str, _: Any) -> Any:
    """A parameter's default as the function has it now."""
    if name in (function.__kwdefaults__ or ()):
        return function.__kwdefaults__[name]
    code = function.__code__
    return function.__defaults__[code.co_varnames.index(name) - code.co_argcount]
