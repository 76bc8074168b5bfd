"""Which entities a saved scene holds, under which keys, and which of them are parts of prefabs."""

import os
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from engine.ecs.extensions import describe, service
from engine.ecs.transient import Transient, transient_entities
from engine.ecs.world import World
from engine.errors import EngineError
from engine.persistence.scenes.load import place_from_code
from engine.persistence.scenes.origins import Origin, Origins
from engine.persistence.scenes.plan import GONE, UNNAMED, Plan, is_unnamed
from engine.persistence.scenes.source import Files


@dataclass
class Instance:
    """A prefab as it was placed. `parts` has the entities that it made, dead ones too, by key."""

    prefab: Path
    parts: dict[str, int] = field(default_factory=dict)


class Roster:
    """`own` is the origin of the entities that were loaded from the very file that is being saved."""

    def __init__(self, world: World, target: Path, own: Origin | None, derived: set[int]) -> None:
        self._world, origins = world, service(world, Origins)
        self._origins = sorted(origins.all, key=lambda origin: origin is not own)
        self.texts = {
            path: text for _, each in origins.scenes() for path, text in each.texts.items() if path != target
        }
        """The prefabs as they were when they were loaded."""
        others = self._of_other_scenes(own) if own else set()
        self.outside = {name: entity for entity in others if (name := world.name_of(entity))}
        """The names in other scenes, which this one may refer to."""
        self.hidden = set(transient_entities(world).tolist()) | others | derived
        self.keys: dict[int, str] = {}
        self.instances: dict[int, Instance] = {}
        self.parts: set[int] = set()
        self._name_entities(target)
        self.base = Plan(world, Files(self.texts), self.ids(), self.ids(), lenient=True)
        """What each instance would be with nothing overridden."""
        self._find_parts()

    def ids(self) -> dict[str, int]:
        return {key: entity for entity, key in self.keys.items()}

    def names_for_references(self, loaded: Plan) -> dict[int, str]:
        """What to write for each entity that may be referred to. Any other is gone."""
        names = {
            planned.entity: key
            for plan in (self.base, loaded)
            for key, planned in plan.entities.items()
            if not self._world.exists(planned.entity)
        }
        for entity, key in self.keys.items():
            is_held = entity not in self.hidden or key in self.outside or self.is_hidden_by(loaded, entity)
            names[entity] = key if is_held else GONE
        return names

    def is_hidden_by(self, plan: Plan, entity: int) -> bool:
        """Whether the plan's own files make it Transient, in which case they may go on holding it."""
        above: int | None = entity if entity in self.hidden else None
        while above and (planned := plan.entities.get(self.keys[above])):
            if Transient in planned.components:
                return True
            above = self._world.parent_of(above)
        return False

    def _of_other_scenes(self, own: Origin) -> set[int]:
        """What other scene files made, with whatever the game has put under it."""
        mine = set(own.entities.values())
        waiting = [entity for origin in self._origins if origin.file for entity in origin.entities.values()]
        found = set()
        while waiting:
            entity = waiting.pop()
            if entity not in mine and entity not in found and self._world.exists(entity):
                found.add(entity)
                waiting += self._world.children_of(entity)
        return found

    def _name_entities(self, target: Path) -> None:
        """One with no name keeps the key that it had in its file, if that is free."""
        world, taken = self._world, set()
        for origin in self._origins:
            for key, prefab in origin.prefabs.items():
                nests_target = origin.file != target.as_posix() and target.as_posix() in origin.sources
                if (
                    world.exists(root := origin.entities.get(key, 0))
                    and os.path.isfile(prefab)
                    and not nests_target
                ):
                    self.instances.setdefault(root, Instance(Path(prefab)))
            for key, entity in origin.entities.items():
                free = key not in taken and entity not in self.keys
                if origin.file and key.startswith(UNNAMED) and "/" not in key and free:
                    self.keys[entity] = key
                    taken.add(key)
        former, self.keys = self.keys, {}
        for entity in world.entities():
            name = world.name_of(entity)
            if name and is_unnamed(name) and entity not in self.hidden:
                raise EngineError(
                    f"can't save {describe(world, entity)}: in a scene, "
                    f"a name with {UNNAMED} at its start means none"
                )
            key = name or former.get(entity, "")
            if not key:
                key = f"{UNNAMED}{entity}"
                while key in taken:
                    key += "+"
            self.keys[entity] = key

    def _find_parts(self) -> None:
        specs, world = self.base.expansion.specs, self._world
        known: dict[int, tuple[Origin, str]] = {}
        for origin in reversed(self._origins):
            known |= {origin.entities[key]: (origin, key) for key in origin.prefabs if key in origin.entities}
        for root, instance in [*self.instances.items()]:
            (origin, former), key, count = known[root], self.keys[root], len(specs)
            place_from_code(self.base, key, instance.prefab, {})
            for full in reversed([*islice(reversed(specs), len(specs) - count - 1)]):
                part = full.removeprefix(f"{key}/")
                if entity := origin.entities.get(f"{former}/{part}"):
                    instance.parts[part] = entity
                    if world.exists(entity) and world.name_of(entity) == (None if is_unnamed(full) else full):
                        self.keys[entity] = full
                        self.parts.add(entity)
        self.base.kept = self.ids()
        self.base.build()
