"""From a kernel to a whole module, and on to machine code."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from engine.compiler import elementary
from engine.compiler.code import BRANCH_WEIGHTS
from engine.compiler.deferred_effects import Place
from engine.compiler.kernels.entries import PythonEntry, write_c_function
from engine.compiler.kernels.interpreter import KernelInterpreter
from engine.compiler.runtime.dependencies import Name
from engine.compiler.runtime.kernels import Compiled
from engine.compiler.runtime.signatures import TupleType, signatures_of, takes_pointers
from engine.compiler.runtime.targets import Target
from engine.compiler.translation import Translation
from engine.compiler.values import CompileError
from engine.errors import EngineError


def compile_kernel(
    function: Callable[..., Any], targets: Sequence[Target], checks_bounds: bool
) -> list[Compiled]:
    """One for each target."""
    from engine.compiler.llvm import compile_image

    texts, names = translate_kernel(function, checks_bounds)
    return [Compiled([compile_image(text, target) for text in texts], names) for target in targets]


def translate_kernel(function: Callable[..., Any], checks_bounds: bool) -> tuple[list[str], list[Name]]:
    """A module for each signature, and what they depend on."""
    texts = []
    names: dict[Name, None] = {}
    for signature in signatures_of(function):
        c, definition = _translate(function, signature, checks_bounds)
        texts.append(whole_module(c, definition))
        names |= c.names
    return texts, list(names)


def whole_module(c: Translation, definitions: str) -> str:
    """With what they declare, and the elementary functions that they call."""
    declarations = dict(c.declarations)
    for name in c.elementary_functions:
        other, definition = _elementary(name)
        declarations |= other.declarations
        declarations[f"ecliptic.{name}"] = definition
    return "\n".join([*declarations.values(), definitions, BRANCH_WEIGHTS])


def _translate(
    function: Callable[..., Any], signature: TupleType, checks_bounds: bool
) -> tuple[KernelInterpreter, str]:
    code = function.__code__
    place = Place(code.co_filename, code.co_firstlineno)
    c = KernelInterpreter(place, checks_bounds)
    try:
        if takes_pointers(signature):
            return c, write_c_function(c, function, signature, "{} @entry")
        return c, PythonEntry(c).write(function, signature)
    except CompileError as refusal:
        raise EngineError(f"{c.place}: in {function.__name__}, {refusal}{c.place.quoted()}") from None


@cache
def _elementary(name: str) -> tuple[KernelInterpreter, str]:
    """Its name is not the C library's, so LLVM neither calls that nor works it out with that."""
    function = getattr(elementary, name)
    c = KernelInterpreter(Place("", 0), False)
    signature = signatures_of(function)[0]
    return c, write_c_function(c, function, signature, f"internal {{}} @ecliptic.{name}")
