"""How a kernel's code differs from a system's.

Its numbers are int64, float64 and bool, whatever its arrays hold. Arithmetic never raises. Globals are built
into the code, and each is noted, so that an edit to one is noticed.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import PurePath
from types import ModuleType
from typing import Any, NoReturn

import numpy as np

from engine.compiler import numbers, runtime
from engine.compiler.code import FALSE, Reg
from engine.compiler.deferred_effects import Place
from engine.compiler.interpreter import Interpreter
from engine.compiler.kernels.arrays import constant_array, fixed_width, make_slice
from engine.compiler.phi import as_number
from engine.compiler.reflection import BY_SIGNATURE
from engine.compiler.runtime.dependencies import Name
from engine.compiler.runtime.lowerings import import_lowerings
from engine.compiler.translation import Translation
from engine.compiler.values import (
    CompileError,
    Const,
    DeadEnd,
    DeferredCall,
    Number,
    Tuple,
    Value,
    is_number,
    lift,
)


def _rounded_to(cls: type) -> Callable[..., Value]:
    return lambda c, value, /: numbers.convert(c, as_number(c, value), cls)


def _same_bits(cls: type) -> Callable[..., Value]:
    def write(c: Translation, value: Value, /) -> Value:
        number = numbers.convert(c, as_number(c, value), int if cls is float else float)
        return Number(c.cast("bitcast", number.reg, numbers.held_as(cls)), cls)

    return write


def _int16_at(c: Translation, address: Value, index: Value, /) -> Value:
    pointer = c.cast("inttoptr", as_number(c, address).reg, "ptr")
    return numbers.load(c, np.int16, pointer, as_number(c, index).reg)


_REPLACEMENTS: dict[Any, Callable[..., Value]] = {
    slice: make_slice,
    np.float32: _rounded_to(np.float32),
    runtime.with_width: fixed_width,
    runtime.float_bits: _same_bits(int),
    runtime.float_from_bits: _same_bits(float),
    runtime.int16_at: _int16_at,
}


class KernelInterpreter(Interpreter):
    is_kernel = True

    def __init__(self, place: Place, checks_bounds: bool) -> None:
        replacements = dict(_REPLACEMENTS)
        if not checks_bounds:
            for lowering in import_lowerings():
                replacements |= lowering.UNCHECKED_REPLACEMENTS
        super().__init__(None, place, replacements, BY_SIGNATURE)
        self.names: dict[Name, None] = {}
        """The globals and functions that the code depends on, in order."""
        self.failures: list[tuple[Reg, str]] = []
        """Each message, and the block that has yet to report it."""
        self._checks_bounds = checks_bounds
        self._derived_from: dict[Reg, list[Reg]] = defaultdict(list)
        self._stored_through: list[Reg] = []

    # Values

    def call(self, function: Value, /, *arguments: Value, **keywords: Value) -> Value:
        result = super().call(function, *arguments, **keywords)
        return numbers.plain(self, result) if isinstance(result, Number) else result

    def attribute(self, owner: Value, name: str) -> Value:
        if not isinstance(owner, Const) or owner.value is None:
            return super().attribute(owner, name)
        if not isinstance(owner.value, ModuleType) or not hasattr(owner.value, name):
            raise CompileError(f"a kernel can't read {owner}.{name}; make it a global of a module")
        if name in vars(owner.value):
            self.names[owner.value.__name__, name] = None
        return self._constant(getattr(owner.value, name))

    def is_fixed(self, module: str | None) -> bool:
        return True

    def _file_of(self, function: Any) -> str | None:
        if function.__module__.startswith("engine.compiler."):
            return None
        self.names[function.__module__, function.__name__] = None
        return str(function.__code__.co_filename)

    def _global(self, function: Any, name: str) -> Value:
        if not function.__module__.startswith("engine.compiler."):
            self.names[function.__module__, name] = None
        if name in function.__globals__:
            return self._constant(function.__globals__[name])
        return super()._global(function, name)

    def _closed_over(self, function: Any, index: int) -> Value:
        raise CompileError("a kernel can't read an outer function's variable; pass it in")

    def _construct(self, cls: type, arguments: Sequence[Value], keywords: dict[str, Value]) -> Value:
        made = super()._construct(cls, arguments, keywords)
        if not hasattr(cls, "_fields"):
            return made
        fields: tuple[str, ...] = cls._fields
        defaults = {name: lift(value) for name, value in cls._field_defaults.items()}  # type: ignore[attr-defined]
        given = defaults | dict(zip(fields, arguments, strict=False)) | keywords
        return Tuple(tuple(given[name] for name in fields), cls)

    def _constant(self, value: Any) -> Value:
        if isinstance(value, np.ndarray):
            return constant_array(self, value)
        return lift(value.item() if is_number(value) and isinstance(value, np.generic) else value)

    # Failures

    def fail(self, error: Value) -> NoReturn:
        """Only a message of constants is kept, since no Python runs until the kernel has returned."""
        try:
            assert isinstance(error, DeferredCall)
            raised = error.function(*(getattr(each, "value", "?") for each in error.arguments))
        except Exception as fault:
            raised = fault
        text = f"{type(raised).__name__}: {raised}"
        if self._checks_bounds:
            text += f", at {PurePath(self.place.file).name}:{self.place.line}"
        self.failures.append((self.constant_bytes(text.encode() + b"\0"), self.here))
        raise DeadEnd

    def fail_if(self, condition: Reg, error: Value, *, fatal: bool = False, always: bool = False) -> None:
        if always and condition != FALSE:
            self.here, fine = self.branch(condition, rare=True)
            try:
                self.fail(error)
            except DeadEnd:
                self.here = fine

    def check_index(self, is_outside: Reg, error: Value) -> None:
        self.fail_if(is_outside, error, always=self._checks_bounds)

    def forget_from(self, label: str) -> None:
        super().forget_from(label)
        self.failures = [each for each in self.failures if each[1] in self.blocks]

    def note(self, action: Callable[..., object] | None, value: Value) -> None:
        raise CompileError("a kernel can't print; return what you want to see")

    # Instructions

    def op(self, name: str, a: Reg, b: Reg | int) -> Reg:
        """Whole numbers are taken not to overflow, and a constant is spread over the lanes of a vector."""
        if isinstance(b, Reg) and a.type != b.type and "<" in a.type + b.type:
            lanes = a.type if "<" in a.type else b.type
            a, b = (each if each.type == lanes else Reg(lanes, f"splat ({each})") for each in (a, b))
        if name in ("add", "sub", "mul") and a.type == "i64":
            return self.value("i64", f"{name} nsw {a}, {b.text if isinstance(b, Reg) else b}")
        return super().op(name, a, b)

    # Which arrays it writes, found by following each pointer back to the ones that it came from

    def offset(self, kind: str, pointer: Reg, index: Reg | int) -> Reg:
        return self._derived(super().offset(kind, pointer, index), pointer)

    def select(self, condition: Reg, a: Reg, b: Reg) -> Reg:
        return self._derived(super().select(condition, a, b), a, b)

    def phi(self, label: str, incoming: Sequence[tuple[Reg, str]], result: Reg | None = None) -> Reg:
        return self._derived(super().phi(label, incoming, result), *(reg for reg, _ in incoming))

    def store(self, value: Reg, pointer: Reg, index: Reg | int = 0, *, alignment: int = 0) -> None:
        self._stored_through.append(pointer)
        super().store(value, pointer, index, alignment=alignment)

    def written_pointers(self) -> set[Reg]:
        found: set[Reg] = set()
        waiting = list(self._stored_through)
        while waiting:
            pointer = waiting.pop()
            if pointer not in found:
                found.add(pointer)
                waiting += self._derived_from[pointer]
        return found

    def _derived(self, result: Reg, *sources: Reg) -> Reg:
        if result.type == "ptr":
            self._derived_from[result] += sources
        return result
