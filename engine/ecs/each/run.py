"""What an `each` system needs to run: which entities it is for, and what their parameters get."""

from collections.abc import Sequence
from types import FunctionType

from engine.ecs.base_world import BaseWorld, internals
from engine.ecs.each.commands import Commands
from engine.ecs.each.others_snapshot import OthersSnapshot, take_snapshot
from engine.ecs.each.parameters import Parameter, Role
from engine.ecs.storage.arrays import NO_ROWS
from engine.ecs.storage.selection import EntitySelection
from engine.ecs.storage.table import ComponentTable
from engine.errors import EngineError

_ERRORS_THAT_SHOW_THEIR_ARGUMENT = (NameError, AttributeError, KeyError)
"""These have a `__str__` of their own, but it still shows the exception's argument."""


class Run:
    """What the calls of an `each` system need. It is used again until the world's tables are rebuilt."""

    def __init__(
        self,
        world: BaseWorld,
        function: FunctionType,
        name: str,
        parameters: Sequence[Parameter],
        having: Sequence[ComponentTable],
        without: Sequence[ComponentTable],
        every: int,
    ) -> None:
        self.world = world
        self.function = function
        self.name = name
        """The function's name, with a number after it if another system has the same."""
        self.parameters = parameters
        self.having = having
        """The tables of the components that an entity needs, both as parameters and as filters."""
        self.without = without
        self.every = every
        """Each entity has its turn in one tick of this many."""
        self.parts = internals(world)
        self.store = self.parts.store
        self.epoch = self.store.epoch
        """The store's epoch when the tables were looked up."""

        # These belong to one call.
        self.dt = 0.0
        """The seconds from one of an entity's turns to its next."""
        self.excluded: tuple[type, ...] = ()
        """As `without`, but not built into the machine code, so that they can change with no compiling."""
        self.rows = NO_ROWS
        """The rows that machine code loops over."""
        self.commands: Commands | None = None
        """What the function has asked for, if anything."""
        self._snapshots: dict[type, OthersSnapshot] = {}

    @property
    def turn(self) -> int:
        """The entities whose ids leave this remainder, when divided by `every`, run in this tick."""
        return self.world.tick % self.every

    def tables_of(self, *roles: Role) -> list[ComponentTable]:
        """The tables of the parameters that have these roles."""
        return [self.parts.entities.table(each.cls) for each in self.parameters if each.role in roles]

    def snapshot(self, cls: type) -> OthersSnapshot:
        """What `Others[cls]` reads in this call."""
        if cls not in self._snapshots:
            self._snapshots[cls] = take_snapshot(self.world, cls)
        return self._snapshots[cls]

    def end_call(self) -> None:
        """Let go of what belongs to one call."""
        self.rows = NO_ROWS
        self.commands = None
        self._snapshots = {}

    def selection(self) -> EntitySelection:
        """The entities that the function is called for, in id order."""
        having = tuple(table.cls for table in self.having)
        without = tuple(table.cls for table in self.without)
        return self.parts.select(having, without + self.excluded)

    def add_context(self, error: BaseException, entity: int = 0, location: str = "") -> BaseException:
        """Make an exception say which system raised it, for which entity and on which line, and return it."""
        context = f"in the system {self.function.__name__}"
        if entity:
            context += f", for {self.store.describe(entity)}"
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
