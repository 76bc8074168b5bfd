"""What features work out again after every load, and a saved scene therefore leaves out."""

import copy
from collections import defaultdict

from engine.ecs.base_world import internals
from engine.ecs.hierarchy.transform import Transform
from engine.ecs.world import World

_PARENT = "parent"
"""The finders name an entity's parent as if it were this field of Transform."""


class DerivedState:
    """The entities, components and fields that features have marked as derived. With no world, it is empty.

    A feature marks them by giving `mark_derived` a *finder*, which is a function that lists them for a world.
    """

    def __init__(self, world: World | None = None) -> None:
        self.entities: set[int] = set()
        self.components: set[tuple[int, type]] = set()
        self._fields: dict[tuple[int, type], set[str]] = defaultdict(set)
        if world is not None:
            self._ask_finders(world)

    def _ask_finders(self, world: World) -> None:
        for find in internals(world).derived_finders:
            for derived in find(world):
                match derived:
                    case (entity,):
                        self.entities.add(entity)
                    case (entity, cls):
                        self.components.add((entity, cls))
                    case (entity, cls, name):
                        self._fields[entity, cls].add(name)

    def includes_parent_of(self, entity: int) -> bool:
        return _PARENT in self._fields.get((entity, Transform), ())

    def fields_of(self, entity: int, cls: type) -> set[str]:
        return self._fields.get((entity, cls), set()) - {_PARENT}

    def with_fields_reverted(self, entity: int, component: object, loaded: object | None) -> object:
        """The component, with its derived fields as `loaded` has them, or else at their defaults."""
        cls = type(component)
        names = self.fields_of(entity, cls)
        if not names:
            return component
        original = loaded or cls()
        reverted = copy.copy(component)
        for name in names:
            setattr(reverted, name, getattr(original, name))
        return reverted

    def include_in_save(self, world: World, entities: set[int]) -> None:
        """Stop counting these entities as derived, and the fields that refer to them too."""
        self.entities -= entities
        for (owner, cls), names in self._fields.items():
            component: object = world.get(owner, cls)
            for name in list(names):
                value = getattr(component, name, None)
                if type(value) is int and value in entities:
                    names.remove(name)
