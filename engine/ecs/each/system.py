"""The system that `App.each` adds."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from engine.ecs.base_world import BaseWorld, as_classes, internals
from engine.ecs.each.commands import carry_out
from engine.ecs.each.parameters import Parameter, parameters_of, where
from engine.ecs.each.random import keep_seed
from engine.ecs.each.run import Run, Unready
from engine.ecs.each.uncompiled import run_uncompiled
from engine.ecs.reflect.fields import is_built_in
from engine.ecs.schedule import Schedule
from engine.errors import EngineError, require

if TYPE_CHECKING:
    from engine.ecs.each.codegen.sweep import Sweep


class Each:
    """It equals its function, so that `before`, `after` and `remove_system` can name it by that."""

    def __init__(self, function: Callable[..., object], having: Any, without: Any, compiled: bool) -> None:
        self._parameters = parameters_of(function)
        self.function, self._compiled = function, compiled
        self.__name__, self.__globals__ = function.__name__, function.__globals__
        self._name, self._built_in = function.__name__, is_built_in(function)
        self._having, self._without = as_classes(having), as_classes(without)
        own = [each.cls for each in self._parameters if each.role == "component"]
        for cls in {*own, *self._having} & {*self._without}:
            raise EngineError(f"{where(function)}, no entity can be both with and without {cls.__name__}")
        roles = [each.role for each in self._parameters]
        require(roles.count("random") < 2, f"{where(function)}, one Random parameter is enough")
        self._sweep: Sweep | None = None

    def __eq__(self, other: object) -> bool:
        return other is self or other is self.function

    def __hash__(self) -> int:
        return hash(self.function)

    def __call__(self, world: BaseWorld, dt: float) -> None:
        run = self._run(world, dt)
        if run is None:
            return
        if not self._compiled:
            run_uncompiled(run)
        elif not (self._sweep and self._sweep.run(run)):
            self._compile(run).run(run, fresh=True)
        try:
            carry_out(run.commands, world)
        except Exception as error:
            run.blamed(error, 0)
            raise

    def join(self, world: BaseWorld, schedule: Schedule) -> None:
        """Before it is added. It takes the place of an earlier run of its notebook cell."""
        self.move_to(world)
        rivals = [entry.system for entry in schedule if isinstance(entry.system, Each)]
        rivals = [each for each in rivals if each.__name__ == self.__name__ and not self.redefines(each)]
        self._name += f" {len(rivals) + 1}" * bool(rivals)

    def move_to(self, world: BaseWorld) -> None:
        self._sweep = None
        world.register(*(each.cls for each in self._parameters if each.role == "component"))
        if any(each.role == "random" for each in self._parameters):
            keep_seed(world)

    def redefines(self, other: object) -> bool:
        if not isinstance(other, Each) or other.__globals__ is not self.__globals__:
            return False
        new, old = self.function.__code__, other.function.__code__
        if new is old or new.co_qualname != old.co_qualname or "<" in new.co_qualname:
            return False
        return new.co_filename != old.co_filename or new.co_firstlineno == old.co_firstlineno

    @property
    def is_ready(self) -> bool:
        return bool(self._sweep) or not self._compiled

    def prepare(self, world: BaseWorld, *, always: bool = False) -> None:
        """Compile it now, if it has not been. Without `always`, a built-in one waits for its entities."""
        if self._compiled and not self._sweep and (run := self._run(world, 0.0, always)):
            self._compile(run)

    def trial_run(self, world: BaseWorld) -> Run | None:
        """One to translate, though no entity may have its components. None if it is not compiled."""
        return self._run(world, 0.0, always=True) if self._compiled else None

    def _compile(self, run: Run) -> "Sweep":
        from engine.ecs.each.codegen.sweep import Sweep

        is_first = self._sweep is None
        self._sweep = None
        self._sweep = Sweep(run, is_first=is_first)
        return self._sweep

    def _run(self, world: BaseWorld, dt: float, always: bool = False) -> Run | None:
        """None if it has nothing to do. A user's is still compiled once, to show its mistakes early."""
        entities = internals(world).entities
        own = [each.cls for each in self._parameters if each.role == "component"]
        having = [*map(entities.table, (*own, *self._having))]
        idle = not all(table.count for table in having)
        if idle and not always and (self._sweep or not self._compiled or self._built_in):
            return None
        try:
            parameters = [self._settled(world, each) for each in self._parameters]
        except Unready:
            if idle and not always:
                return None
            raise
        having += [entities.table(each.cls) for each in parameters if each.role == "component"]
        if not having:
            raise EngineError(
                f"{where(self.function)}, there is no component to run for; "
                "take a parameter such as `transform: Transform`, or use @app.system"
            )
        without = [*map(entities.table, self._without)]
        return Run(world, self.function, self._name, parameters, [*dict.fromkeys(having)], without, dt)

    def _settled(self, world: BaseWorld, parameter: Parameter) -> Parameter:
        """With its class's latest definition, and its role now that the world can be asked."""
        inside = internals(world)
        if parameter.cls is None:
            return parameter
        cls = inside.entities.latest(parameter.cls)
        if parameter.role != "resource" or cls in inside.resources:
            return parameter._replace(cls=cls)
        is_component = inside.registry.is_component(cls) if is_built_in(cls) else cls in inside.store.tables
        if is_built_in(cls) and not is_component:
            world.resource(cls)
            return parameter
        if not self._compiled:
            return Parameter(parameter.name, "component", cls)
        name, start = cls.__name__, where(self.function)
        plain = (
            f"derive it from ColumnComponent, or give the system compiled=False. "
            f"To run only for those that have one, write having=[{name}]"
        )
        if is_component:
            raise EngineError(f"{start}, {name} is a plain component, which can't be compiled; {plain}")
        raise Unready(
            f"{start}, the world has no {name}. If it is a resource, give it one with "
            f"world.add_resource({name}()). If it is a component, {plain}"
        )
