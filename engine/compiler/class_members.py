"""Which classes and modules may change while a game runs, and noticing when a member of one has."""

from collections.abc import Iterable

from engine.compiler.translation import Translation
from engine.compiler.values import CompileError, Value
from engine.errors import suggest

_FIXED_PACKAGES = ("engine", "math", "numpy", "builtins", "operator")


def is_fixed(module: str | None) -> bool:
    """Whether what a module holds is taken never to change."""
    package, _, _ = str(module).partition(".")
    return package in _FIXED_PACKAGES


def watch_member(builder: Translation, cls: type, name: str) -> None:
    """Make the code stale if a user's class gets another method or property of this name."""
    if not is_fixed(cls.__module__):
        builder.inputs.assume_unchanged(None, (cls, name, "member"), lambda _: _member_of(cls, name))


def _member_of(cls: type, name: str) -> object:
    """A function or a property as the class holds it, or None."""
    for base in cls.__mro__:
        if name in vars(base):
            return vars(base)[name]
    return None


def no_attribute(owner: Value, name: str, attributes: Iterable[str]) -> CompileError:
    public = [attribute for attribute in attributes if not attribute.startswith("_")]
    return CompileError(f"{owner} has no attribute {name!r}{suggest(name, public)}")
