"""Wording what goes wrong inside a library's function for the user, who knows only the name that they called.

A fault in there is of one of three kinds. The innermost operation that fails decides which.
"""

import re
from collections.abc import Sequence
from pathlib import PurePath
from types import FunctionType

from engine.compiler.class_members import is_fixed
from engine.compiler.globals import InputObject
from engine.compiler.library import USE_A_PLAIN_SYSTEM
from engine.compiler.operations import Operation
from engine.compiler.runtime.remedies import remedy_of
from engine.compiler.translation import Replacements
from engine.compiler.values import UNCOMPILED, CompileError, Const, Method, Value, Vector

_INSTALL_FOLDERS = {"site-packages", "dist-packages"}
_PRIVATE_NAME = re.compile(r"\b_\w")


class InnerFault(CompileError):
    """A fault inside a library's function, whose kind has been decided."""


class ArgumentFault(InnerFault):
    """The function can be compiled, and the message says what is wrong with what it was given."""


class CallbackFault(InnerFault):
    """It is in the user's own code, which the library called."""


class LibraryFault(InnerFault):
    """The function's own code can't be compiled, and the message would mean nothing to a user."""


def package_of(function: object) -> str:
    package, _, _ = str(getattr(function, "__module__", "")).partition(".")
    return package


def is_from_library(function: FunctionType, own_package: str) -> bool:
    """Whether it is the engine's or an installed package's, and not of the package being compiled."""
    if package_of(function) == own_package:
        return False
    folders = PurePath(function.__code__.co_filename).parts
    return is_fixed(function.__module__) or not _INSTALL_FOLDERS.isdisjoint(folders)


def classified(
    fault: CompileError, operation: Operation, operands: Sequence[Value], replacements: Replacements
) -> InnerFault:
    """The fault that an operation of a library's function has raised, as one of the three kinds."""
    if isinstance(fault, InnerFault):
        return fault
    if operands and _checks_arguments(operation, operands[0], replacements):
        return ArgumentFault(str(fault))
    return LibraryFault(str(fault))


def _checks_arguments(operation: Operation, subject: Value, replacements: Replacements) -> bool:
    """Whether the operation's errors are written for users: it assigns, or the engine writes its code."""
    if operation.kind == "set_attribute":
        return not isinstance(subject, InputObject | Const)
    if operation.kind in ("set_item", "in_place"):
        return isinstance(subject, Vector) and bool(subject.locked)
    if operation.kind not in ("call", "starred_call"):
        return False
    if isinstance(subject, Method):
        return subject.writes_code and not subject.function.__module__.startswith("engine.compiler.")
    if isinstance(subject, Const) and isinstance(subject.value, FunctionType):
        return subject.value in replacements and package_of(subject.value) == "engine"
    return False


def refusal(
    function: FunctionType, arguments: Sequence[Value], fault: Exception | None = None
) -> CompileError:
    """The error for a call that the user made to a library's function."""
    name = function.__name__
    remedy = remedy_of(function)
    if _is_method(function) and arguments:
        owner, *arguments = arguments
        if isinstance(owner, InputObject):
            name = f"{owner}.{name}"
            remedy = remedy or remedy_of(type(owner.source.sample))
    if isinstance(fault, ArgumentFault) and not _PRIVATE_NAME.search(str(fault)):
        return CompileError(f"{name}: {fault}")
    if not remedy:
        remedy = f"{USE_A_PLAIN_SYSTEM}, or {UNCOMPILED}"
        takes_object = any(isinstance(argument, InputObject) for argument in arguments)
        if arguments and not takes_object:  # It may be only these values that it can't take.
            name += f" with ({', '.join(map(str, arguments))})"
            remedy = f"check its arguments, or {remedy}"
    return CompileError(f"a compiled system can't call {name}; {remedy}")


def _is_method(function: FunctionType) -> bool:
    scope, _, _ = function.__qualname__.rpartition(".")
    return bool(scope) and not scope.endswith(">")
