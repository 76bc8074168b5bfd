"""What features work out again after every load, and a saved scene therefore leaves out."""

import copy
from collections import defaultdict
from typing import Any

from engine.ecs.base_world import internals
from engine.ecs.hierarchy.transform import Transform
from engine.ecs.world import World

_PARENT = "parent"


class Derived:
    """What the finders of `mark_derived` give. With no world, it is empty."""

    def __init__(self, world: World | None = None) -> None:
        self.entities: set[int] = set()
        self.components: set[tuple[int, type]] = set()
        self._fields: dict[tuple[int, type], set[str]] = defaultdict(set)
        for find in internals(world).derived_finders if world else ():
            for found in find(world):
                match found:
                    case (entity,):
                        self.entities.add(entity)
                    case (entity, cls):
                        self.components.add((entity, cls))
                    case (entity, cls, name):
                        self._fields[entity, cls].add(name)

    def has_parent_of(self, entity: int) -> bool:
        return _PARENT in self._fields.get((entity, Transform), ())

    def as_loaded(self, entity: int, component: Any, loaded: Any) -> Any:
        """The component, with its derived fields as `loaded` has them, or at their defaults."""
        cls = type(component)
        names = self._fields.get((entity, cls), set()) - {_PARENT}
        if not names:
            return component
        component = copy.copy(component)
        for name in names:
            setattr(component, name, getattr(loaded or cls(), name))
        return component

    def keep(self, world: World, entities: set[int]) -> None:
        """Have these entities written after all, with the fields that name them."""
        self.entities -= entities
        for (owner, cls), names in self._fields.items():
            component: object = world.get(owner, cls)
            values = {name: getattr(component, name, None) for name in names}
            names -= {name for name, value in values.items() if type(value) is int and value in entities}
