"""Keeping a system's translation between launches, so that a warm one translates nothing.

A file holds a row of pickles: each source with a description of what it found, and then the rest. The
sources are fetched again as they are read, and the file is used only if every description still holds.
Like the machine code beside it, the file is the engine's own, and never a player's or a game's data.
"""

import dis
import hashlib
import importlib
import io
import marshal
import operator
import pickle
from collections.abc import Iterator
from functools import cache, partial
from types import (
    BuiltinFunctionType,
    CellType,
    CodeType,
    FunctionType,
    MethodDescriptorType,
    MethodType,
    ModuleType,
)
from typing import Any

import numpy as np

from engine.compiler.inputs import InputOrigin, Inputs, InputWord
from engine.compiler.runtime import storage
from engine.compiler.runtime.build_id import build_id
from engine.compiler.values import Value
from engine.ecs.each.codegen import code_cache
from engine.ecs.each.codegen.anchors import Anchors
from engine.ecs.each.codegen.program import Program
from engine.ecs.each.run import Run

_OWN_MODULES = (
    "engine",
    "builtins",
    "copyreg",
    "functools",
    "importlib",
    "math",
    "numpy",
    "operator",
    "_operator",
)
"""What these hold can be found again by its name."""
_NAMED = (type, FunctionType, BuiltinFunctionType, MethodDescriptorType)
_COPIED = (Value, InputWord, tuple, slice, partial, operator.itemgetter, np.generic, np.dtype, MethodType)
"""A copy of one of these is as good as the original."""


def keep_program(program: Program, run: Run) -> None:
    """Call it before the inputs are closed. One that holds an object with no name is not kept."""
    anchors = Anchors(run)
    file = io.BytesIO()
    writer = _Writer(file, anchors)
    try:
        writer.dump(len(program.inputs.sources))
        for source in program.inputs.sources:
            writer.dump((source.name, source.parent, source.step, source.look, source.is_passed_on))
            writer.dump(_add_source(anchors, source))
        writer.dump((program.inputs.words, *program[1:]))
    except (pickle.PicklingError, RecursionError):
        return
    if anchors.is_complete:
        code_cache.keep(_name_of(anchors), file.getvalue())


def kept_program(run: Run) -> Program | None:
    anchors = Anchors(run)
    data = storage.read(code_cache.path_of(_name_of(anchors)))
    if not data:
        return None
    reader = _Reader(io.BytesIO(data), anchors)
    sources = []
    for _ in range(reader.load()):
        name, parent, step, look, is_passed_on = reader.load()
        try:
            source = InputOrigin(name, parent, step, step(parent.sample if parent else run), look)
            description = _add_source(anchors, source)
        except Exception:  # translating meets the same fault, and can say on which line
            return None
        if description != reader.load():
            return None
        source.is_passed_on = is_passed_on
        sources.append(source)
    if not anchors.is_complete:
        return None
    words, *rest = reader.load()
    inputs = Inputs(run)
    inputs.restore(sources, words)
    return Program(inputs, *rest)


def _name_of(anchors: Anchors) -> str:
    return "translation-" + hashlib.sha256(f"{build_id()} {anchors.outline}".encode()).hexdigest()[:32]


def _add_source(anchors: Anchors, source: InputOrigin) -> bytes:
    """Returns a digest of what the code takes for granted about it."""
    anchors.add_alone(source)
    anchors.add(source.sample)
    description = len(anchors.objects), anchors.describe(source.look(source.sample))
    return hashlib.sha256(repr(description).encode()).digest()


class _Writer(pickle.Pickler):
    def __init__(self, file: io.BytesIO, anchors: Anchors) -> None:
        super().__init__(file)
        self._anchors = anchors

    def persistent_id(self, value: Any) -> int | None:
        return self._anchors.places.get(id(value))

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, ModuleType) and value.__name__.partition(".")[0] in _OWN_MODULES:
            return importlib.import_module, (value.__name__,)
        if isinstance(value, _NAMED) or hasattr(value, "cache_info"):
            if (getattr(value, "__module__", None) or "builtins").partition(".")[0] in _OWN_MODULES:
                is_inner = isinstance(value, FunctionType) and "<" in value.__qualname__
                return _reduce_function(value) if is_inner else NotImplemented
        elif isinstance(value, _COPIED):
            return NotImplemented
        raise pickle.PicklingError(f"{value!r} belongs to this process")


class _Reader(pickle.Unpickler):
    def __init__(self, file: io.BytesIO, anchors: Anchors) -> None:
        super().__init__(file)
        self._anchors = anchors

    def persistent_load(self, place: int) -> Any:
        return self._anchors.objects[place]


def _reduce_function(function: Any) -> tuple[Any, ...]:
    """One of the compiler's lambdas, which pickle can't find by its name.

    It takes along the globals that it reads, so that a warm launch need not import its module.
    """
    code, names = _portable_code(function.__code__, function.__module__)
    used = {name: function.__globals__[name] for name in names if name in function.__globals__}
    captured = [cell.cell_contents for cell in function.__closure__ or ()]
    return _make_function, (code, used, function.__defaults__, captured)


def _make_function(code: bytes, used: dict[str, Any], defaults: Any, captured: list[Any]) -> FunctionType:
    return FunctionType(marshal.loads(code), used, None, defaults, tuple(map(CellType, captured)))


@cache
def _portable_code(code: CodeType, module: str) -> tuple[bytes, list[str]]:
    return marshal.dumps(_without_path(code, module)), list(_globals_of(code))


def _globals_of(code: CodeType) -> Iterator[str]:
    yield from (each.argval for each in dis.get_instructions(code) if each.opname == "LOAD_GLOBAL")
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _globals_of(constant)


def _without_path(code: CodeType, module: str) -> CodeType:
    """A built game must not hold a path of its maker's."""
    constants = (
        _without_path(each, module) if isinstance(each, CodeType) else each for each in code.co_consts
    )
    return code.replace(co_filename=f"<{module}>", co_consts=tuple(constants))
