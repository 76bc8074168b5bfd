"""The types of what the App's decorators take, for type checkers."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, TypeAlias, TypedDict, TypeVar

from engine.ecs.base_world import Filter
from engine.ecs.devices.bindings import Controls
from engine.ecs.esper_context import Processor
from engine.ecs.world import World

if TYPE_CHECKING:
    from engine.features.ui import Ui

System = TypeVar("System", bound=Callable[[World, float], object])
"""A function for `App.system`."""
Rule = TypeVar("Rule", bound=Callable[..., object])
"""A function of one entity, for `App.each`."""
Menu = TypeVar("Menu", bound="Callable[[Ui, World], object]")
"""A function for `App.screen` or `App.hud`."""

Target: TypeAlias = Callable[..., object] | Processor | str
"""A system, or its name."""
Targets: TypeAlias = Target | Sequence[Target] | None
Condition: TypeAlias = Callable[[World], object] | str | Sequence[str] | None
"""A function of the world, a state, several states, or None for always."""


class SystemOptions(TypedDict, total=False):
    """The keywords of `App.system`, which say when a system runs."""

    before: Targets
    after: Targets
    when: Condition
    while_any: Filter


class EachOptions(SystemOptions, total=False):
    """The keywords of `App.each`."""

    having: Filter
    without: Filter | Callable[[World], Filter]
    every: int
    compiled: bool


class ScreenOptions(TypedDict, total=False):
    """The keywords of `App.screen`."""

    pauses: bool
    keys: Controls
    first: bool
    closable: bool | None
    panel: bool
    when: Condition
    during: str | None
