"""Running an `each` function as plain Python, for `compiled=False`."""

from collections.abc import Callable
from typing import TypeAlias

from engine.ecs.base_world import internals
from engine.ecs.each.commands import Commands
from engine.ecs.each.others import Others, OthersCopy
from engine.ecs.each.parameters import Parameter
from engine.ecs.each.random import Random, random_key
from engine.ecs.each.read_only import Guard, ObjectProxy
from engine.ecs.each.run import Run
from engine.ecs.each.summands import Sums
from engine.ecs.scenery.scenery import Scenery, held_still

_Getter: TypeAlias = Callable[[int], object]
"""Given an entity, it returns the argument for one parameter."""


def run_uncompiled(run: Run) -> None:
    """Call the function for each of its entities, in id order."""
    entities = run.selection().entities
    entities = entities[entities % run.every == run.turn]
    if not len(entities):
        return
    sums = Sums()
    getters = [(each.name, _getter_for(run, each, sums)) for each in run.parameters]
    for entity in entities.tolist():
        try:
            run.function(**{name: get(entity) for name, get in getters})
        except Exception as error:
            run.add_context(error, entity)
            raise
    try:
        sums.carry_out()
    except Exception as error:
        run.add_context(error)
        raise


def _getter_for(run: Run, parameter: Parameter, sums: Sums) -> _Getter:
    world = run.world
    cls = parameter.cls
    match parameter.role:
        case "component":
            return lambda entity: world.get(entity, cls)
        case "optional component":
            return lambda entity: world.get(entity, cls) if world.has(entity, cls) else None
        case "absent":
            return _same_for_all(None)
        case "entity":
            return lambda entity: entity
        case "others":
            duplicate = internals(world).entities.duplicate
            copy: OthersCopy[object] = OthersCopy(run.snapshot(cls), duplicate, sums)
            return lambda entity: Others(copy, entity)
        case "random":
            key = random_key(world, run.name)
            return lambda entity: Random(key, entity)
        case "resource" if cls is Scenery:
            return _same_for_all(held_still(world.resource(Scenery)))
        case "resource":
            return _same_for_all(ObjectProxy(world.resource(cls), Guard(sums), parameter.name))
        case "dt":
            return _same_for_all(run.dt)
        case "tick":
            return _same_for_all(world.tick)
        case "commands":
            run.commands = run.commands or Commands()
            return _same_for_all(run.commands)


def _same_for_all(argument: object) -> _Getter:
    return lambda entity: argument
