"""Visiting nested values of any depth, with generators in place of recursion."""

from collections.abc import Callable, Generator
from types import GeneratorType
from typing import TypeAlias, TypeVar

from engine.ecs.reflect.aliases import Instance

Item = TypeVar("Item")
Result = TypeVar("Result")

Steps: TypeAlias = Generator[Item, Result, Result]
"""It yields each item of a container, is sent the result for that, and returns the result for the whole."""


def finish(outcome: Result | Steps[Item, Result], step: Callable[[Item], object]) -> Result:
    """The result for a nested value, as in `finish(step(value), step)`.

    `step` returns the result for a simple value, and for a container, the Steps that work it out.
    """
    result: Instance = outcome
    unfinished: list[Steps[Item, Result]] = []
    while True:
        if type(result) is GeneratorType:
            unfinished.append(result)
            result = None
        elif not unfinished:
            final: Result = result
            return final
        try:
            item = unfinished[-1].send(result)
        except StopIteration as finished:
            unfinished.pop()
            result = finished.value
        else:
            result = step(item)
