"""Making reloaded code refer to the running app, and not to the scratch app that it was installed in."""

from contextlib import suppress
from types import ModuleType

from engine.app.app import App
from engine.ecs.base_world import internals
from engine.ecs.component import ColumnComponent, place_of
from engine.ecs.ordering import ScheduledSystem


class Rebinder:
    """Replaces each part of the scratch app with the real app's, wherever the user's code has kept one.

    Making it gives the real world any resource that only the scratch world has.
    """

    def __init__(self, scratch: App, real: App, users_modules: list[ModuleType]) -> None:
        self._world = real.world
        self._modules = users_modules
        self._module_names = {module.__name__ for module in users_modules}
        self._visited: set[int] = set()
        self._real_by_id: dict[int, object] = {
            id(scratch.world): real.world,
            id(scratch.clock): real.clock,
            id(scratch.stats): real.stats,
            id(scratch.world.random): real.world.random,
        }
        for cls, resource in internals(scratch.world).resources.items():
            self._real_by_id[id(resource)] = self._real_resource(cls, resource)

    def rebind(self, entries: list[ScheduledSystem]) -> None:
        """Go through the modules' globals, and the systems and conditions of some entries."""
        for module in self._modules:
            self._rebind_attributes(module)
        for entry in entries:
            self._rebind_callable(getattr(entry.system, "function", entry.system))
            self._rebind_callable(entry.when)

    def _real_resource(self, cls: type, scratch_resource: object) -> object:
        parts = internals(self._world)
        if parts.entities.latest(cls) in parts.resources:
            return self._world.resource(cls)
        return self._world.add_resource(scratch_resource)

    def _rebind_callable(self, function: object) -> None:
        """Go through a function's closure, or the attributes of an object or of a method's object."""
        function = getattr(function, "__self__", function)
        is_users = getattr(function, "__module__", None) in self._module_names
        if not is_users or id(function) in self._visited or id(function) in self._real_by_id:
            return
        self._visited.add(id(function))
        for cell in getattr(function, "__closure__", None) or ():
            with suppress(ValueError):  # The cell is empty.
                cell.cell_contents = self._counterpart_of(cell.cell_contents)
                self._rebind_callable(cell.cell_contents)
        if hasattr(function, "__dict__") and not isinstance(function, type):
            self._rebind_attributes(function)

    def _rebind_attributes(self, owner: object) -> None:
        attributes = vars(owner)
        attributes.update({name: self._counterpart_of(value) for name, value in attributes.items()})

    def _counterpart_of(self, value: object) -> object:
        """What stands for a value in the real app. For most values, that is the value itself."""
        entity = _entity_of(value)
        if entity is not None and self._world.has(entity, type(value)):
            return self._world.get(entity, type(value))
        return self._real_by_id.get(id(value), value)


def _entity_of(value: object) -> int | None:
    """None unless the value is a handle to a column component of a living entity."""
    place = place_of(value) if isinstance(value, ColumnComponent) else None
    if place is None:
        return None
    table, slot = place
    if not table:
        return None
    return int(table.owner.rows.id_at[table.row_of[slot]])
