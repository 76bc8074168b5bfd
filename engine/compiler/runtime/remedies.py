"""How a function says what a compiled system should use in its place."""

from collections.abc import Callable
from typing import TypeVar

_Marked = TypeVar("_Marked", bound=Callable[..., object])
_ATTRIBUTE = "__compiled_remedy__"


def not_compiled(remedy: str) -> Callable[[_Marked], _Marked]:
    """Decorates a function that a compiled system can't call. The error ends with `remedy`.

    On a class, it gives the remedy for any method that turns out not to compile, and has none of its own.
    """

    def mark(function: _Marked) -> _Marked:
        setattr(function, _ATTRIBUTE, remedy)
        return function

    return mark


def remedy_of(function: object) -> str:
    """What `not_compiled` was given for a function or a class. It is empty if there is nothing."""
    remedy = getattr(function, _ATTRIBUTE, "")
    return remedy if isinstance(remedy, str) else ""
