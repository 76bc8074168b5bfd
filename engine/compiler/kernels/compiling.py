"""From a kernel to a whole module of LLVM's assembly language, and on to machine code."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from engine.compiler import elementary
from engine.compiler.code import BRANCH_WEIGHTS
from engine.compiler.deferred_effects import Place
from engine.compiler.kernels.entries import PythonEntry, write_c_function
from engine.compiler.kernels.interpreter import KernelInterpreter
from engine.compiler.runtime.dependencies import GlobalName
from engine.compiler.runtime.kernels import CompiledKernel
from engine.compiler.runtime.signatures import KernelFunction, TupleType, signatures_of, takes_pointers
from engine.compiler.runtime.targets import CompileTarget
from engine.compiler.translation import Translation
from engine.compiler.values import CompileError
from engine.errors import EngineError


class _ElementaryFunction(NamedTuple):
    """The text that a module needs in order to call one function of `compiler.elementary`."""

    declarations: dict[str, str]
    definition: str


def compile_kernel(
    function: KernelFunction, targets: Sequence[CompileTarget], checks_bounds: bool
) -> list[CompiledKernel]:
    """Returns one result for each target."""
    from engine.compiler.llvm import compile_image

    modules, dependencies = translate_kernel(function, checks_bounds)
    results = []
    for target in targets:
        images = [compile_image(module, target) for module in modules]
        results.append(CompiledKernel(images, dependencies))
    return results


def translate_kernel(function: KernelFunction, checks_bounds: bool) -> tuple[list[str], list[GlobalName]]:
    """The text of a module for each signature, and the globals that they were made from."""
    code = function.__code__
    modules = []
    dependencies: dict[GlobalName, None] = {}
    for signature in signatures_of(function):
        builder = KernelInterpreter(Place(code.co_filename, code.co_firstlineno), checks_bounds)
        modules.append(whole_module(builder, _write_entry(builder, function, signature)))
        dependencies |= builder.dependencies
    return modules, list(dependencies)


def whole_module(builder: Translation, definitions: str) -> str:
    """Add what some definitions declare, and the elementary functions that they call."""
    declarations = dict(builder.declarations)
    for name in builder.elementary_functions:
        function = _elementary_function(name)
        declarations |= function.declarations
        declarations[f"ecliptic.{name}"] = function.definition
    return "\n".join([*declarations.values(), definitions, BRANCH_WEIGHTS])


def _write_entry(builder: KernelInterpreter, function: KernelFunction, signature: TupleType) -> str:
    try:
        if takes_pointers(signature):
            return write_c_function(builder, function, signature, "entry", is_exported=True)
        return PythonEntry(builder).write(function, signature)
    except CompileError as fault:
        place = builder.place
        raise EngineError(f"{place}: in {function.__name__}, {fault}{place.quoted()}") from None


@cache
def _elementary_function(name: str) -> _ElementaryFunction:
    """Its symbol differs from the C library's, so LLVM neither calls that nor folds constants with it."""
    function = getattr(elementary, name)
    builder = KernelInterpreter(Place("", 0), checks_bounds=False)
    (signature,) = signatures_of(function)
    definition = write_c_function(builder, function, signature, f"ecliptic.{name}", is_exported=False)
    return _ElementaryFunction(builder.declarations, definition)
