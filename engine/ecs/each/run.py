"""What one call of an `each` system needs: which entities it is for, and what their parameters get."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from types import FunctionType

from engine.ecs.base_world import BaseWorld, internals
from engine.ecs.each.commands import Commands
from engine.ecs.each.others_snapshot import OthersSnapshot
from engine.ecs.each.parameters import Parameter
from engine.ecs.storage.selection import EntitySelection
from engine.ecs.storage.table import ComponentTable
from engine.errors import EngineError

_ERRORS_THAT_SHOW_THEIR_ARGUMENT = (NameError, AttributeError, KeyError)
"""These have a `__str__` of their own, but it still shows the exception's argument."""


@dataclass
class Run:
    """One call of an `each` system, for all of its entities. Every tick makes a new one."""

    world: BaseWorld
    function: FunctionType
    name: str
    """The function's name, with a number after it if another system has the same."""
    parameters: Sequence[Parameter]
    having: Sequence[ComponentTable]
    """The tables of the components that an entity needs, both as parameters and as filters."""
    without: Sequence[ComponentTable]
    dt: float
    excluded: tuple[type, ...] = ()
    """As `without`, but not built into the machine code, so that they can change with no compiling."""
    commands: Commands = field(default_factory=Commands)
    _snapshots: dict[type, OthersSnapshot] = field(default_factory=dict)

    def snapshot(self, cls: type) -> OthersSnapshot:
        """What `Others[cls]` reads in this run."""
        if cls not in self._snapshots:
            self._snapshots[cls] = OthersSnapshot(self.world, cls)
        return self._snapshots[cls]

    def selection(self) -> EntitySelection:
        """The entities that the function is called for, in id order."""
        having = tuple(table.cls for table in self.having)
        without = tuple(table.cls for table in self.without)
        return internals(self.world).select(having, without + self.excluded)

    def add_context(self, error: BaseException, entity: int = 0, location: str = "") -> BaseException:
        """Make an exception say which system raised it, for which entity and on which line, and return it."""
        context = f"in the system {self.function.__name__}"
        if entity:
            context += f", for {internals(self.world).store.describe(entity)}"
        if location:
            context += f", at {location}"

        cls = type(error)
        shows_arguments = cls.__str__ is BaseException.__str__ or cls in _ERRORS_THAT_SHOW_THEIR_ARGUMENT
        if shows_arguments and len(error.args) == 1 and isinstance(error.args[0], str):
            error.args = (f"{error.args[0]} ({context})",)
        elif shows_arguments and not error.args:
            error.args = (context,)
        else:
            error.add_note(context)
        return error


class MissingResource(EngineError):
    """The world lacks a resource that a system takes."""
