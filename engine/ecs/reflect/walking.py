"""Going through nested values of any depth, with no recursion."""

from collections.abc import Callable, Generator
from types import GeneratorType
from typing import Any, TypeAlias

Steps: TypeAlias = Generator[Any, Any, Any]
"""It yields each value inside another, is sent the result for that, and returns the result for the whole."""


def walk(step: Callable[[Any], Any], value: Any, *, started: bool = False) -> Any:
    """The result for `value`. `step` gives a value's result, or the Steps that work it out.

    With `started`, `value` is what a first step gave.
    """
    result = value if started else step(value)
    unfinished: list[Steps] = []
    while True:
        if type(result) is GeneratorType:
            unfinished.append(result)
            result = None
        elif not unfinished:
            return result
        try:
            inner = unfinished[-1].send(result)
        except StopIteration as finished:
            unfinished.pop()
            result = finished.value
        else:
            result = step(inner)
