"""One run of a function of one entity: what it gets, and who it runs for."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from engine.ecs.base_world import BaseWorld, internals
from engine.ecs.each.commands import Commands
from engine.ecs.each.others_snapshot import OthersSnapshot
from engine.ecs.each.parameters import Parameter
from engine.ecs.storage.table import ComponentTable
from engine.errors import EngineError


@dataclass
class Run:
    world: BaseWorld
    function: Any
    name: str
    """The function's, numbered if another system has the same."""
    parameters: Sequence[Parameter]
    having: Sequence[ComponentTable]
    without: Sequence[ComponentTable]
    dt: float
    commands: Commands = field(default_factory=Commands)
    censuses: dict[type, OthersSnapshot] = field(default_factory=dict)

    def census(self, cls: type) -> OthersSnapshot:
        if cls not in self.censuses:
            self.censuses[cls] = OthersSnapshot(self.world, cls)
        return self.censuses[cls]

    def selection(self) -> Any:
        having, without = (tuple(table.cls for table in each) for each in (self.having, self.without))
        return internals(self.world).select(having, without)

    def blamed(self, error: BaseException, entity: int, place: str = "") -> BaseException:
        """The exception, saying which system raised it and for whom."""
        whom = f", for {internals(self.world).store.describe(entity)}" if entity else ""
        text = f"in the system {self.function.__name__}{whom}{place and f', at {place}'}"
        plain = type(error).__str__ is BaseException.__str__ or type(error) in (
            NameError,
            AttributeError,
            KeyError,
        )
        if plain and len(error.args) == 1 and isinstance(error.args[0], str):
            error.args = (f"{error.args[0]} ({text})",)
        elif plain and not error.args:
            error.args = (text,)
        else:
            error.add_note(text)
        return error


class Unready(EngineError):
    """The world lacks a resource that a system takes."""
