"""Which entities a saved scene holds, under which keys, and which of them are parts of prefabs."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from engine.ecs.base_world import internals
from engine.ecs.extensions import describe, service
from engine.ecs.hierarchy.placement import family_of
from engine.ecs.transient import Transient, transient_entities
from engine.ecs.world import World
from engine.errors import EngineError
from engine.persistence.scenes.entity_keys import GONE, UNNAMED, full_key, is_unnamed, part_name
from engine.persistence.scenes.load import add_instance
from engine.persistence.scenes.models import implies_whole_model
from engine.persistence.scenes.origins import Origin, OriginTracker
from engine.persistence.scenes.plan import ScenePlan
from engine.persistence.scenes.scene_file import SceneFiles


@dataclass
class PrefabInstance:
    """A prefab as it was placed."""

    prefab: Path
    parts: dict[str, int] = field(default_factory=dict)
    """The entities that it made, dead ones too, by their keys within the prefab."""
    has_outgrown_prefab: bool = False
    """Whether placing the prefab again would add a model's nodes, which it doesn't have."""


class EntitiesToSave:
    """Sorts the world's entities for one save to `target`.

    `target_origin` is the latest load of that very file, if it has been loaded.
    """

    def __init__(self, world: World, target: Path, target_origin: Origin | None, derived: set[int]) -> None:
        tracker = service(world, OriginTracker)
        self._world = world
        self._origins = sorted(tracker.origins, key=lambda origin: origin is not target_origin)
        """The target's comes first, so it has the first claim to any key."""

        self.prefab_texts: dict[Path, str] = {}
        """The text of each file but the target, as it was when it was loaded."""
        for _, baseline in tracker.scenes():
            self.prefab_texts |= baseline.texts
        self.prefab_texts.pop(target, None)

        foreign = self._entities_of_other_scenes(target_origin) if target_origin else set()
        self.outside_ids = {name: entity for entity in foreign if (name := world.name_of(entity))}
        """The named entities of other scenes, which this one may refer to."""
        only_in_play = _only_in_play(world).difference(
            target_origin.entities.values() if target_origin else ()
        )
        self.left_out = set(transient_entities(world).tolist()) | only_in_play | foreign | derived
        """The entities that aren't written."""
        self.keys = self._choose_keys()
        """The key of every entity, whether or not it is written."""
        self.instances = self._find_instances(target)
        """By the entity that places the prefab."""
        self.parts: set[int] = set()
        """The entities that are still parts of those instances, and so are written as overrides."""
        self.bare_instances = self._empty_plan()
        """What each instance would be with nothing overridden."""
        self._find_parts()
        if any(instance.has_outgrown_prefab for instance in self.instances.values()):
            self._unpack_outgrown_instances()

    def ids(self) -> dict[str, int]:
        """Every entity, by its key."""
        return {key: entity for entity, key in self.keys.items()}

    def names_for_references(self, loaded: ScenePlan) -> dict[int, str]:
        """What to write for each entity that may be referred to. Any other is gone."""
        names = {}
        # A plan has made up ids for the entities that the files have and the world doesn't.
        for plan in (self.bare_instances, loaded):
            for key, planned in plan.entities.items():
                if not self._world.exists(planned.entity):
                    names[planned.entity] = key
        for entity, key in self.keys.items():
            is_in_some_file = (
                entity not in self.left_out or key in self.outside_ids or self.is_transient_in(loaded, entity)
            )
            names[entity] = key if is_in_some_file else GONE
        return names

    def is_transient_in(self, plan: ScenePlan, entity: int) -> bool:
        """Whether the plan's own files make it Transient, in which case they may go on holding it."""
        if entity not in self.left_out:
            return False
        ancestor: int | None = entity
        while ancestor and self.keys[ancestor] in plan.entities:
            if Transient in plan.entities[self.keys[ancestor]].components:
                return True
            ancestor = self._world.parent_of(ancestor)
        return False

    def _entities_of_other_scenes(self, target_origin: Origin) -> set[int]:
        """What other scene files made, with whatever the game has put under it."""
        from_target = set(target_origin.entities.values())
        pending: list[int] = []
        for origin in self._origins:
            if origin.file:
                pending += origin.entities.values()
        foreign = set()
        while pending:
            entity = pending.pop()
            if entity not in from_target and entity not in foreign and self._world.exists(entity):
                foreign.add(entity)
                pending += self._world.children_of(entity)
        return foreign

    def _find_instances(self, target: Path) -> dict[int, PrefabInstance]:
        """One whose prefab has gone, or might contain the target, is written as plain entities."""
        target_file = target.as_posix()
        instances: dict[int, PrefabInstance] = {}
        for origin in self._origins:
            if origin.file != target_file and target_file in origin.sources:
                continue
            for key, prefab in origin.prefabs.items():
                root = origin.entities.get(key, 0)
                if self._world.exists(root) and os.path.isfile(prefab):
                    instances.setdefault(root, PrefabInstance(Path(prefab)))
        return instances

    def _choose_keys(self) -> dict[int, str]:
        """An entity's key is its name, or else the key that it had in its file, or else a new one."""
        loaded_keys = self._loaded_keys_of_unnamed()
        taken = set(loaded_keys.values())
        keys = {}
        for entity in self._world.entities():
            name = self._world.name_of(entity)
            if name and is_unnamed(name) and entity not in self.left_out:
                raise EngineError(
                    f"can't save {describe(self._world, entity)}: in a scene, "
                    f"a name with {UNNAMED} at its start means none"
                )
            key = name or loaded_keys.get(entity)
            if not key:
                key = f"{UNNAMED}{entity}"
                while key in taken:
                    key += "+"
            keys[entity] = key
        return keys

    def _loaded_keys_of_unnamed(self) -> dict[int, str]:
        """The keys that unnamed entities had in their scenes. If two had the same, the first keeps it."""
        loaded_keys = {}
        taken = set()
        for origin in self._origins:
            if not origin.file:
                continue
            for key, entity in origin.entities.items():
                is_free = key not in taken and entity not in loaded_keys
                if key.startswith(UNNAMED) and "/" not in key and is_free:
                    loaded_keys[entity] = key
                    taken.add(key)
        return loaded_keys

    def _empty_plan(self) -> ScenePlan:
        return ScenePlan(self._world, SceneFiles(self.prefab_texts), self.ids(), self.ids(), lenient=True)

    def _unpack_outgrown_instances(self) -> None:
        """Sort the entities again, so that those instances are written as plain entities."""
        self.instances = {root: each for root, each in self.instances.items() if not each.has_outgrown_prefab}
        self.keys = self._choose_keys()
        self.parts = set()
        self.bare_instances = self._empty_plan()
        self._find_parts()

    def _find_parts(self) -> None:
        """Plan each instance afresh, and match the parts of that plan with the entities that it once made."""
        placements: dict[int, tuple[Origin, str]] = {}
        for origin in reversed(self._origins):
            for key in origin.prefabs:
                if key in origin.entities:
                    placements[origin.entities[key]] = origin, key
        for root, instance in self.instances.items():
            origin, loaded_key = placements[root]
            self._match_parts(instance, self.keys[root], origin, loaded_key)
        self.bare_instances.existing_ids = self.ids()
        self.bare_instances.build()

    def _match_parts(self, instance: PrefabInstance, key: str, origin: Origin, loaded_key: str) -> None:
        """The instance is saved under `key`, and `origin` knows it as `loaded_key`."""
        expansion = self.bare_instances.expansion
        count_with_root = len(expansion.descriptions) + 1
        add_instance(self.bare_instances, key, instance.prefab, {})
        part_keys = expansion.keys_after(count_with_root)
        for model_key in (key, *part_keys):
            if model_key in expansion.placed_models:
                self._match_joined_model(instance, key, model_key, origin, loaded_key)
        for part_key in part_keys:
            part = part_name(key, part_key)
            entity = origin.entities.get(full_key(loaded_key, part))
            if not entity:
                continue
            instance.parts[part] = entity
            name_when_loaded = None if is_unnamed(part_key) else part_key
            if self._world.exists(entity) and self._world.name_of(entity) == name_when_loaded:
                self.keys[entity] = part_key
                self.parts.add(entity)

    def _match_joined_model(
        self, instance: PrefabInstance, key: str, model_key: str, origin: Origin, loaded_key: str
    ) -> None:
        """A model that was placed as one Mesh made no entity for its nodes, and must make none again."""
        expansion = self.bare_instances.expansion
        path, node_keys = expansion.placed_models[model_key]
        holder = origin.entities.get(loaded_key + model_key.removeprefix(key))
        has_nodes = any(loaded_key + node.removeprefix(key) in origin.entities for node in node_keys)
        if has_nodes or not (holder and self._world.exists(holder)):
            return
        expansion.joined.add(model_key)
        if not implies_whole_model(self._world.components(holder), path):  # as when it has lost its Animator
            instance.has_outgrown_prefab = True


def _only_in_play(world: World) -> set[int]:
    """The families of the entities that have a component which was declared without `entities_in_scenes`."""
    parts = internals(world)
    entities: set[int] = set()
    for cls in list(parts.store.tables):
        if not parts.registry.traits(cls).entities_in_scenes:
            for entity in parts.select((cls,)).entities.tolist():
                entities.update(family_of(world, entity))
    return entities
