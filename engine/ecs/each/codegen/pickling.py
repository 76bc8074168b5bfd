"""Pickling a Program, which holds the compiler's lambdas and refers to a game's own objects.

A game's object is stored as its number in an ObjectIndex. Anything of the engine's is stored by its name,
except for a lambda, which is stored whole. Whatever is none of these is refused.
"""

import dis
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

from engine.compiler.inputs import InputWord
from engine.compiler.values import Value
from engine.ecs.each.codegen.object_index import ObjectIndex

_STABLE_PACKAGES = (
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
_NAMED_TYPES = (type, FunctionType, BuiltinFunctionType, MethodDescriptorType)
_COPIED_TYPES = (
    Value,
    InputWord,
    tuple,
    slice,
    partial,
    operator.attrgetter,
    operator.itemgetter,
    np.generic,
    np.dtype,
    MethodType,
)
"""A copy of one of these is as good as the original."""


class ProgramPickler(pickle.Pickler):
    """Writes parts of a Program. It raises PicklingError for an object that another process couldn't find."""

    def __init__(self, file: io.BytesIO, index: ObjectIndex) -> None:
        super().__init__(file)
        self._index = index

    def persistent_id(self, value: object) -> int | None:
        return self._index.number_by_id.get(id(value))

    def reducer_override(self, value: object) -> Any:
        """How to rebuild a value, or NotImplemented to have it pickled in the usual way."""
        if isinstance(value, ModuleType) and _is_stable(value.__name__):
            return importlib.import_module, (value.__name__,)
        if isinstance(value, _NAMED_TYPES) or hasattr(value, "cache_info"):
            module = getattr(value, "__module__", None) or "builtins"
            if _is_stable(module):
                if isinstance(value, FunctionType) and "<" in value.__qualname__:
                    return _rebuild_function, _parts_of_function(value)
                return NotImplemented
        elif isinstance(value, _COPIED_TYPES):
            return NotImplemented
        raise pickle.PicklingError(f"{value!r} belongs to this process")


class ProgramUnpickler(pickle.Unpickler):
    """Reads what ProgramPickler wrote. The index must have reached the same objects, in the same order."""

    def __init__(self, file: io.BytesIO, index: ObjectIndex) -> None:
        super().__init__(file)
        self._index = index

    def persistent_load(self, number: int) -> object:
        return self._index.objects[number]


def _is_stable(module_name: str) -> bool:
    return module_name.partition(".")[0] in _STABLE_PACKAGES


def _parts_of_function(function: FunctionType) -> tuple[object, ...]:
    """The arguments of `_rebuild_function`, for a lambda or a nested function, which have no name to find.

    They include the globals that it reads, so that a warm launch need not import its module.
    """
    code, global_names = _marshalled(function.__code__, function.__module__)
    namespace = function.__globals__
    used_globals = {name: namespace[name] for name in global_names if name in namespace}
    captured = [cell.cell_contents for cell in function.__closure__ or ()]
    return code, used_globals, function.__defaults__, captured


def _rebuild_function(
    code: bytes, used_globals: dict[str, object], defaults: tuple[object, ...] | None, captured: list[object]
) -> FunctionType:
    closure = tuple(map(CellType, captured))
    return FunctionType(marshal.loads(code), used_globals, None, defaults, closure)


@cache
def _marshalled(code: CodeType, module_name: str) -> tuple[bytes, list[str]]:
    """A code object as bytes, and the names of the globals that it reads."""
    return marshal.dumps(_without_path(code, module_name)), list(_globals_read_by(code))


def _globals_read_by(code: CodeType) -> Iterator[str]:
    for instruction in dis.get_instructions(code):
        if instruction.opname == "LOAD_GLOBAL":
            yield instruction.argval
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _globals_read_by(constant)


def _without_path(code: CodeType, module_name: str) -> CodeType:
    """A built game ships this cache, and must not hold a path from its maker's machine."""
    constants = []
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            constant = _without_path(constant, module_name)
        constants.append(constant)
    return code.replace(co_filename=f"<{module_name}>", co_consts=tuple(constants))
