"""The system that `App.each` adds to the schedule."""

from collections.abc import Callable
from types import FunctionType
from typing import TYPE_CHECKING

from engine.ecs.base_world import BaseWorld, internals
from engine.ecs.each.commands import Commands
from engine.ecs.each.parameters import Parameter, location_of, read_parameters
from engine.ecs.each.random import fix_seed
from engine.ecs.each.run import MissingResource, Run
from engine.ecs.each.uncompiled import run_uncompiled
from engine.ecs.internals import as_classes
from engine.ecs.reflect.fields import has_fields, is_built_in
from engine.ecs.schedule import Schedule
from engine.errors import EngineError, require

if TYPE_CHECKING:
    from engine.ecs.each.codegen.compiled_loop import CompiledLoop

_ROLES_WITH_A_GAMES_CLASS = ("component", "optional component", "resource", "others")
_LONGEST_WAIT = 1_000_000_000


class Each:
    """A system that calls a function for every entity that has the function's components.

    It compares equal to its function, so that `before`, `after` and `remove_system` can name it by that.
    """

    def __init__(
        self, function: Callable[..., object], having: object, without: object, compiled: bool, every: int
    ) -> None:
        if not isinstance(function, FunctionType):
            raise EngineError(f"each takes a plain function, not {function!r}; give keywords by name")
        self.function: FunctionType = function
        self.__name__ = function.__name__
        self.__globals__ = function.__globals__
        self._unique_name = function.__name__
        self._is_built_in = is_built_in(function)
        self._wants_compiling = compiled
        self._every = every
        self._loop: CompiledLoop | None = None
        self._run: Run | None = None
        """The Run that `_loop` was last found to suit."""
        self._has_waited = False
        """Whether `_wait_for` has set its `while_any`."""
        self._parameters = read_parameters(function)
        self._components = [each.cls for each in self._parameters if each.role == "component"]
        self._having = (*self._components, *as_classes(having))
        self._find_without = without if isinstance(without, FunctionType) else None
        self._without = () if self._find_without else as_classes(without)

        location = location_of(function)
        is_count = type(every) is int and 0 < every <= _LONGEST_WAIT
        require(
            is_count, f"{location}, every is a number of ticks from 1 to {_LONGEST_WAIT:,}, not {every!r}"
        )
        for cls in self._having:
            if cls in self._without:
                raise EngineError(f"{location}, no entity can be both with and without {cls.__name__}")
        roles = [each.role for each in self._parameters]
        require(roles.count("random") < 2, f"{location}, one Random parameter is enough")

    def __eq__(self, other: object) -> bool:
        return other is self or other is self.function

    def __hash__(self) -> int:
        return hash(self.function)

    def __call__(self, world: BaseWorld, dt: float) -> None:
        run = self._run
        loop = self._loop
        if run and loop and run.world is world and run.epoch == run.store.epoch:
            for table in run.having:
                if not table.count:
                    self._wait_for(table.cls, world)
                    return
            run.dt = dt * self._every
            if self._find_without:
                run.excluded = as_classes(self._find_without(world))
            try:
                if loop.try_run(run):
                    if run.commands:
                        _carry_out_commands(run, run.commands)
                    return
            finally:
                run.end_call()
        self._call_afresh(world, dt)

    def _call_afresh(self, world: BaseWorld, dt: float) -> None:
        """Look up the parameters' classes and tables, compile if anything has changed, and run."""
        self._run = None
        run = self._new_run(world, dt)
        if run is None:
            return
        try:
            if not self._wants_compiling:
                run_uncompiled(run)
            elif not (self._loop and self._loop.suits(run) and self._loop.try_run(run)):
                self._compile(run).try_run(run, is_fresh=True)
            if run.commands:
                _carry_out_commands(run, run.commands)
        finally:
            run.end_call()
        self._run = run

    def _wait_for(self, cls: type, world: BaseWorld) -> None:
        """Have the schedule pass over this system while no entity has a component that it needs.

        A `while_any` that it was given must stay, and a `when` may count on being called in every tick.
        """
        entry = internals(world).running
        if entry is None or entry.system is not self or entry.when is not None:
            return
        if self._has_waited or not entry.while_any:
            entry.while_any = (cls,)
            self._has_waited = True

    def join(self, world: BaseWorld, schedule: Schedule) -> None:
        """Get ready to be added to a schedule.

        Random's numbers depend on a system's name, so this takes a numbered one if another system has the
        same. An earlier definition of the same function doesn't count, since this one will replace it.
        """
        self.move_to(world)
        namesakes = 0
        for entry in schedule:
            other = entry.system
            if isinstance(other, Each) and other.__name__ == self.__name__ and not self.redefines(other):
                namesakes += 1
        if namesakes:
            self._unique_name += f" {namesakes + 1}"

    def move_to(self, world: BaseWorld) -> None:
        """Get ready to run in a world, and drop any code that was compiled for another."""
        self._loop = None
        self._run = None
        world.register(*[each.cls for each in self._parameters if each.role.endswith("component")])
        if any(each.role == "random" for each in self._parameters):
            fix_seed(world)

    def redefines(self, other: object) -> bool:
        """Whether this is a later definition of another system, as when a notebook's cell is run again."""
        if not isinstance(other, Each) or other.__globals__ is not self.__globals__:
            return False
        new = self.function.__code__
        old = other.function.__code__
        is_nested_or_lambda = "<" in new.co_qualname
        if new is old or new.co_qualname != old.co_qualname or is_nested_or_lambda:
            return False
        # Two functions of one name, on different lines of one file, are two systems.
        return new.co_filename != old.co_filename or new.co_firstlineno == old.co_firstlineno

    @property
    def is_ready(self) -> bool:
        """Whether it has been compiled, or needs no compiling."""
        return self._loop is not None or not self._wants_compiling

    def prepare(self, world: BaseWorld, *, always: bool = False) -> None:
        """Compile it now, if it has not been. Without `always`, a built-in one waits for its entities."""
        if self.is_ready:
            return
        run = self._new_run(world, 0.0, always)
        if run is not None:
            self._compile(run)
            run.end_call()
            self._run = run

    def trial_run(self, world: BaseWorld) -> Run | None:
        """A Run to translate, even if no entity has the components. None if this system is not compiled."""
        return self._new_run(world, 0.0, always=True) if self._wants_compiling else None

    def _compile(self, run: Run) -> "CompiledLoop":
        from engine.ecs.each.codegen.compiled_loop import CompiledLoop

        is_first = self._loop is None
        self._loop = None  # if compiling fails, the stale code must not stay
        self._loop = CompiledLoop(run, is_first=is_first)
        return self._loop

    def _new_run(self, world: BaseWorld, dt: float, always: bool = False) -> Run | None:
        """None if no entity can qualify, unless `always` is set.

        A game's own system still gets one Run with no entities, so that compiling shows its mistakes early.
        """
        entities = internals(world).entities
        having = [*map(entities.table, self._having)]
        may_skip = not always and not all(table.count for table in having)
        if may_skip and (self._loop or not self._wants_compiling or self._is_built_in):
            if self._loop:
                self._wait_for(next(table.cls for table in having if not table.count), world)
            return None
        try:
            parameters = [self._resolve(world, each) for each in self._parameters]
        except MissingResource:
            if may_skip:
                return None
            raise
        having += [entities.table(each.cls) for each in parameters if each.role == "component"]
        if not having:
            raise EngineError(
                f"{location_of(self.function)}, there is no component to run for; "
                "take a parameter such as `transform: Transform`, or use @app.system"
            )
        having = [*dict.fromkeys(having)]
        without = [*map(entities.table, self._without)]
        run = Run(world, self.function, self._unique_name, parameters, having, without, self._every)
        run.dt = dt * self._every
        if self._find_without:
            run.excluded = as_classes(self._find_without(world))
        return run

    def _resolve(self, world: BaseWorld, parameter: Parameter) -> Parameter:
        """The parameter with its class's latest definition, and with the role that the class has here."""
        if parameter.role not in _ROLES_WITH_A_GAMES_CLASS:
            return parameter
        parts = internals(world)
        cls = parts.entities.latest(parameter.cls)
        if parameter.role != "resource" or cls in parts.resources:
            return parameter._replace(cls=cls)

        if not is_built_in(cls):
            is_component = cls in parts.store.tables
        elif parts.registry.is_component(cls):
            is_component = True
        else:
            world.resource(cls)  # a built-in resource is made on first use
            return parameter
        if parameter.is_optional:
            is_tag = not has_fields(cls)
            return Parameter(
                parameter.name, "optional component" if is_component or is_tag else "absent", cls
            )
        if self._wants_compiling:
            raise self._not_a_resource(cls, is_component)
        return Parameter(parameter.name, "component", cls)

    def _not_a_resource(self, cls: type, is_component: bool) -> EngineError:
        name = cls.__name__
        location = location_of(self.function)
        remedy = (
            "derive it from ColumnComponent, or give the system compiled=False. "
            f"To run only for those that have one, write having=[{name}]"
        )
        if is_component:
            return EngineError(f"{location}, {name} is a plain component, which can't be compiled; {remedy}")
        return MissingResource(
            f"{location}, the world has no {name}. If it is a resource, give it one with "
            f"world.add_resource({name}()). If it is a component, {remedy}"
        )


def _carry_out_commands(run: Run, commands: Commands) -> None:
    try:
        commands._carry_out(run.world)
    except Exception as error:
        run.add_context(error)
        raise
