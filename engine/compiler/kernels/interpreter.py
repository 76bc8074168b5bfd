"""How a kernel's code differs from a system's.

Its numbers are int64, float64 and bool, whatever its arrays hold. Arithmetic never raises. Globals are built
into the code, and each is recorded, so that an edit to one is noticed.
"""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from pathlib import PurePath
from types import FunctionType, ModuleType
from typing import NamedTuple, NoReturn

import numpy as np

from engine.compiler import numbers, runtime
from engine.compiler.code import FALSE, Reg, operand
from engine.compiler.deferred_effects import Place
from engine.compiler.interpreter import Interpreter
from engine.compiler.kernels.arrays import constant_array, fix_width, make_slice
from engine.compiler.operators import as_float
from engine.compiler.phi import as_number
from engine.compiler.reflection import BY_SIGNATURE
from engine.compiler.runtime.dependencies import GlobalName
from engine.compiler.runtime.lowerings import import_lowerings
from engine.compiler.translation import Replacements, Translation
from engine.compiler.values import (
    CompileError,
    Const,
    DeadEnd,
    DeferredCall,
    Number,
    PythonFunction,
    Tuple,
    Value,
    is_number,
    lift,
)
from engine.errors import EngineError


def _float32(builder: Translation, value: Value, /) -> Value:
    """It only rounds, since the result of any call becomes a float64 again."""
    return numbers.convert(builder, as_number(builder, value), np.float32)


def _float_bits(builder: Translation, value: Value, /) -> Value:
    return Number(builder.cast("bitcast", as_float(builder, value).reg, "i64"), int)


def _float_from_bits(builder: Translation, value: Value, /) -> Value:
    bits = numbers.convert(builder, as_number(builder, value), int)
    return Number(builder.cast("bitcast", bits.reg, "double"), float)


def _int16_at(builder: Translation, address: Value, index: Value, /) -> Value:
    pointer = builder.cast("inttoptr", as_number(builder, address).reg, "ptr")
    return numbers.load(builder, np.int16, pointer, as_number(builder, index).reg)


_REPLACEMENTS: Replacements = {
    slice: make_slice,
    np.float32: _float32,
    runtime.with_width: fix_width,
    runtime.float_bits: _float_bits,
    runtime.float_from_bits: _float_from_bits,
    runtime.int16_at: _int16_at,
}


class KernelFailure(NamedTuple):
    """A point where a kernel raises."""

    message: Reg
    """The address of a C string, which starts with the name of the exception's class."""
    block: str
    """The block that ends there. The kernel's entry writes its jump."""


class KernelInterpreter(Interpreter):
    """Translates one signature of one kernel."""

    is_kernel = True

    def __init__(self, place: Place, checks_bounds: bool) -> None:
        replacements = dict(_REPLACEMENTS)
        if not checks_bounds:
            for lowering in import_lowerings():
                replacements |= lowering.UNCHECKED_REPLACEMENTS
        super().__init__(None, place, replacements, BY_SIGNATURE)
        self.dependencies: dict[GlobalName, None] = {}
        """The globals and functions that the code was made from, in order."""
        self.failures: list[KernelFailure] = []
        self._checks_bounds = checks_bounds
        self._pointer_sources: dict[Reg, list[Reg]] = defaultdict(list)
        """For each pointer, those that it was worked out from."""
        self._stored_through: list[Reg] = []

    # Values

    def call(self, function: Value, /, *arguments: Value, **keywords: Value) -> Value:
        result = super().call(function, *arguments, **keywords)
        return numbers.to_python_class(self, result) if isinstance(result, Number) else result

    def attribute(self, owner: Value, name: str) -> Value:
        if not isinstance(owner, Const) or owner.value is None:
            return super().attribute(owner, name)
        module = owner.value
        if not isinstance(module, ModuleType) or not hasattr(module, name):
            raise CompileError(f"a kernel can't read {owner}.{name}; make it a global of a module")
        if name in vars(module):
            self._depend_on(module.__name__, name)
        return self._constant(getattr(module, name))

    def _is_fixed(self, function: FunctionType) -> bool:
        return True

    def _file_of(self, function: FunctionType) -> str | None:
        """This is asked for each function that is inlined, so it also records that as a dependency."""
        self._depend_on(function.__module__, function.__name__)
        return None if _is_compilers_own(function.__module__) else function.__code__.co_filename

    def _global(self, function: FunctionType, name: str) -> Value:
        self._depend_on(function.__module__, name)  # even for a builtin, which a new global would hide
        if name in function.__globals__:
            return self._constant(function.__globals__[name])
        try:
            return super()._global(function, name)
        except EngineError as fault:
            raise CompileError(str(fault)) from None

    def _closed_over(self, function: FunctionType, index: int) -> Value:
        raise CompileError("a kernel can't read an outer function's variable; pass it in")

    def _construct(self, cls: type, arguments: Sequence[Value], keywords: dict[str, Value]) -> Value:
        """A named tuple is made at once."""
        deferred = super()._construct(cls, arguments, keywords)  # This checks the arguments.
        if not hasattr(cls, "_fields") or not hasattr(cls, "_field_defaults"):
            return deferred
        by_name = {name: lift(default) for name, default in cls._field_defaults.items()}
        by_name.update(zip(cls._fields, arguments, strict=False))
        by_name.update(keywords)
        return Tuple(tuple(by_name[name] for name in cls._fields), cls)

    def _constant(self, value: object) -> Value:
        if isinstance(value, np.ndarray):
            return constant_array(self, value)
        if is_number(value) and isinstance(value, np.generic):
            return lift(value.item())
        return lift(value)

    def _depend_on(self, module: str, name: str) -> None:
        """The compiler's own names are left out, since any edit to it makes every kernel stale."""
        if not _is_compilers_own(module):
            self.dependencies[module, name] = None

    # Failures

    def fail(self, exception: Value) -> NoReturn:
        """The message is fixed now, since no Python runs until the kernel has returned."""
        message = _message_of(exception)
        if self._checks_bounds:
            message += f", at {PurePath(self.place.file).name}:{self.place.line}"
        self.failures.append(KernelFailure(self.constant_bytes(message.encode() + b"\0"), self.here))
        raise DeadEnd

    def fail_if(self, condition: Reg, exception: Value, *, fatal: bool = False, always: bool = False) -> None:
        if not always or condition == FALSE:
            return
        failed, passed = self.branch(condition, is_rare=True)
        self.here = failed
        with suppress(DeadEnd):
            self.fail(exception)
        self.here = passed

    def check_index(self, is_outside: Reg, exception: Value) -> None:
        self.fail_if(is_outside, exception, always=self._checks_bounds)

    def forget_from(self, label: str) -> None:
        super().forget_from(label)
        self.failures = [failure for failure in self.failures if failure.block in self.blocks]

    def note(self, action: PythonFunction | None, value: Value) -> None:
        raise CompileError("a kernel can't print; return what you want to see")

    # Instructions

    def op(self, name: str, a: Reg, b: Reg | int) -> Reg:
        """Integers are taken not to overflow. Beside a SIMD vector, a constant is repeated in each lane."""
        if isinstance(b, Reg) and a.type != b.type:
            if _is_simd(a):
                b = Reg(a.type, f"splat ({b})")
            elif _is_simd(b):
                a = Reg(b.type, f"splat ({a})")
        if name in ("add", "sub", "mul") and a.type == "i64":
            return self.value("i64", f"{name} nsw {a}, {operand(b).text}")
        return super().op(name, a, b)

    # To find which arrays the kernel writes, each pointer is traced back to those that it came from.

    def offset(self, llvm_type: str, pointer: Reg, index: Reg | int) -> Reg:
        return self._trace(super().offset(llvm_type, pointer, index), [pointer])

    def select(self, condition: Reg, if_true: Reg, if_false: Reg) -> Reg:
        return self._trace(super().select(condition, if_true, if_false), [if_true, if_false])

    def phi(self, label: str, incoming: Sequence[tuple[Reg, str]], result: Reg | None = None) -> Reg:
        return self._trace(super().phi(label, incoming, result), [reg for reg, _ in incoming])

    def store(self, value: Reg, pointer: Reg, index: Reg | int = 0, *, alignment: int = 0) -> None:
        self._stored_through.append(pointer)
        super().store(value, pointer, index, alignment=alignment)

    def written_pointers(self) -> set[Reg]:
        """Every pointer that the code stores through, and every one that those came from."""
        written: set[Reg] = set()
        pending = list(self._stored_through)
        while pending:
            pointer = pending.pop()
            if pointer not in written:
                written.add(pointer)
                pending += self._pointer_sources[pointer]
        return written

    def _trace(self, result: Reg, sources: list[Reg]) -> Reg:
        if result.type == "ptr":
            self._pointer_sources[result] += sources
        return result


def _is_compilers_own(module: str) -> bool:
    return module.startswith("engine.compiler.")


def _is_simd(reg: Reg) -> bool:
    return reg.type.startswith("<")


def _message_of(exception: Value) -> str:
    """Its class and its text, with a question mark for each argument that is not a constant."""
    try:
        assert isinstance(exception, DeferredCall)
        arguments = [
            argument.value if isinstance(argument, Const) else "?" for argument in exception.arguments
        ]
        raised = exception.function(*arguments)
    except Exception as fault:
        raised = fault
    return f"{type(raised).__name__}: {raised}"
