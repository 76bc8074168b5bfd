"""Checking the arguments of `add_system`, and bringing them to one form."""

import inspect
from collections.abc import Callable
from typing import Any

from engine.ecs.base_world import BaseWorld
from engine.ecs.esper_context import Processor
from engine.ecs.ordering import Condition, SystemLike
from engine.errors import EngineError, require


class InStates(tuple[str, ...]):
    """The condition of a system that runs only in these game states."""

    def __call__(self, world: BaseWorld) -> bool:
        return world.state in self


def as_function(system: SystemLike) -> Callable[[Any, float], object]:
    """A system as a function of the world and `dt`."""
    if isinstance(system, Processor):
        return lambda world, dt: system.process(dt)
    if not _can_be_called_with(system, None, 0.0):
        raise EngineError(
            f"a system is a plain function (world, dt) or an esper.Processor object, not {system!r}"
        )
    function: Callable[[Any, float], object] = system
    return function


def condition_of(when: Any) -> Condition | None:
    """The `when` of a system as a function of the world, or None if it always runs."""
    if isinstance(when, str):
        return InStates([when])
    if isinstance(when, list | tuple) and when and all(isinstance(each, str) for each in when):
        return InStates(when)
    is_valid = when is None or _can_be_called_with(when, None)
    require(is_valid, f"`when` is a state, a list of states, or a function of the world, not {when!r}")
    condition: Condition | None = when
    return condition


def _can_be_called_with(function: SystemLike, *arguments: object) -> bool:
    """Whether it is a plain function that can be called with so many arguments."""
    try:
        inspect.signature(function).bind(*arguments)
    except (TypeError, ValueError):
        return False
    return not (
        isinstance(function, type)
        or inspect.isgeneratorfunction(function)
        or inspect.iscoroutinefunction(function)
    )


def as_targets(argument: SystemLike) -> tuple[SystemLike, ...]:
    """A `before` or an `after` as a tuple of systems and names."""
    if argument is None:
        return ()
    targets = tuple(argument) if isinstance(argument, list | tuple | set) else (argument,)
    for target in targets:
        is_valid = callable(target) or isinstance(target, str | Processor)
        require(is_valid, f"`before` and `after` take a system, its name, or a list of them, not {target!r}")
    return targets
