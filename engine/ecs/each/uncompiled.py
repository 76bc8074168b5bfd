"""Running a function of one entity as plain Python."""

from collections.abc import Callable
from typing import Any

from engine.ecs.base_world import internals
from engine.ecs.each.others import Frozen, Others, ReadOnly
from engine.ecs.each.parameters import Parameter
from engine.ecs.each.random import Random, key_for
from engine.ecs.each.run import Run


def run_uncompiled(run: Run) -> None:
    entities = run.selection().entities.tolist()
    getters = [(each.name, _getter(run, each)) for each in run.parameters] if entities else []
    for entity in entities:
        try:
            run.function(**{name: get(entity) for name, get in getters})
        except Exception as error:
            run.blamed(error, entity)
            raise


def _getter(run: Run, parameter: Parameter) -> Callable[[int], Any]:
    world, cls = run.world, parameter.cls
    match parameter.role:
        case "component":
            return lambda entity: world.get(entity, cls)
        case "entity":
            return lambda entity: entity
        case "others":
            census, duplicate = run.census(cls), internals(world).entities.duplicate
            plain = not hasattr(cls, "__columns__")
            copies = (
                [duplicate(census.table.objects[each]) for each in census.entities.tolist()]
                if plain
                else None
            )
            frozen = Frozen(census, copies)
            return lambda entity: Others(frozen, entity)
        case "random":
            key = key_for(world, run.name)
            return lambda entity: Random(key, entity)
        case "resource":
            shared: Any = ReadOnly(world.resource(cls))
        case _:
            shared = {"dt": run.dt, "tick": world.tick, "commands": run.commands}[parameter.role]
    return lambda entity: shared
