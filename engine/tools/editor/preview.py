"""The world that shows the document. An edit rebuilds only the entities whose tables it changed."""

from collections import ChainMap
from collections.abc import Iterable
from contextlib import suppress
from itertools import islice
from pathlib import Path

from engine.ecs.base_world import internals
from engine.ecs.guards import collection_paused
from engine.ecs.world import World
from engine.errors import EngineError
from engine.persistence.scenes.entity_keys import is_unnamed
from engine.persistence.scenes.expand import EntityDescription, WrittenValue
from engine.persistence.scenes.plan import PlannedEntity, ScenePlan
from engine.persistence.scenes.reload import remove_components
from engine.persistence.scenes.report import MistakeReport
from engine.persistence.scenes.scene_file import SceneFile, SceneFiles
from engine.persistence.scenes.settings import SceneSettings, read_settings
from engine.persistence.scenes.toml import KeyPath, key_in
from engine.tools.editor.document import Revision
from engine.tools.editor.tables import RawTable

SETTINGS_KEY = ""
"""Where `ScenePreview.problems` lists the mistakes in the environment and the resources."""


class _ExpansionAborted(Exception):
    """A prefab contains itself, or is past a limit."""


class _ProblemCollector(MistakeReport):
    """Gathers mistakes by entity. They have no line numbers, since an edit has no text yet."""

    def __init__(self, scene: Path) -> None:
        super().__init__()
        self.problems: dict[str, list[str]] = {}
        self._scene = scene

    def add(self, file: SceneFile, keys: KeyPath, message: str) -> None:
        if len(keys) > 1 and keys[0].lower() == "entities":
            keys = keys[1:]
        problem = f"{'.'.join(keys)}: {message}"
        if file.path != self._scene:
            problem = f"{file.path.name}: {problem}"
        self.problems.setdefault(self.current_entity, []).append(problem)

    def abort(self, file: SceneFile, keys: KeyPath, message: str) -> None:
        raise _ExpansionAborted(message)


class ScenePreview:
    """Keeps a world in step with the revisions of a scene, and relates its entities to their keys.

    Whatever can't be understood is left out of the world and listed in `problems`. It stays in the document.
    """

    def __init__(self, world: World, path: Path) -> None:
        self.world = world
        self.path = path
        self.files = SceneFiles()
        """The prefabs and assets that have been read."""
        self.ids: dict[str, int] = {}
        """The entity of each key."""
        self.keys: dict[int, str] = {}
        """The key of each entity. One that a plugin's code spawned has none."""
        self.descriptions: dict[str, EntityDescription] = {}
        """For each key, what the scene and its prefabs say of it."""
        self.owners: dict[str, str] = {}
        """For each key, the entity whose table describes it: itself, or the instance that it is part of."""
        self.parts: dict[str, list[str]] = {}
        """For each owner, the keys that it owns, its own among them."""
        self.references: dict[str, set[int]] = {}
        """For each owner, the entities that it and its parts refer to, parents included."""
        self.problems: dict[str, list[str]] = {}
        """For each owner that has any, its mistakes."""
        self.renamed: dict[str, dict[str, str]] = {}
        """For each owner that has any, the former keys of it and its parts, with their present ones."""
        self.version = 0
        """It goes up whenever an entity or a setting is loaded again."""
        self._tables: dict[str, RawTable] = {}
        self._settings_table: RawTable = {}
        """All of the shown revision but its entities."""
        self._settings = SceneSettings()
        self._named_by_code = dict(internals(world).store.named)

    def entities_of(self, keys: Iterable[str]) -> list[int]:
        return [self.ids[key] for key in keys]

    def parent_of(self, key: str) -> str | None:
        parent = self.world.parent_of(self.ids[key])
        return self.keys.get(parent) if parent else None

    def with_descendants(self, keys: Iterable[str]) -> list[str]:
        """Each of these keys followed by those below it, with none twice."""
        visited: dict[str, None] = {}
        stack = list(keys)[::-1]
        while stack:
            key = stack.pop()
            if key in visited:
                continue
            visited[key] = None
            children = self.world.children_of(self.ids[key])
            stack += [self.keys[child] for child in reversed(children) if child in self.keys]
        return list(visited)

    def roots(self, keys: Iterable[str]) -> list[str]:
        """Those of the keys that are under none of the others."""
        candidates = dict.fromkeys(keys)
        roots = []
        for key in candidates:
            ancestor = self.parent_of(key)
            while ancestor and ancestor not in candidates:
                ancestor = self.parent_of(ancestor)
            if ancestor is None:
                roots.append(key)
        return roots

    def parts_of(self, owners: Iterable[str]) -> list[str]:
        """All the keys that these owners own."""
        return [part for owner in owners for part in self.parts[owner]]

    def is_part(self, key: str) -> bool:
        """Whether an entity comes from a prefab, and so has no table of its own in the scene."""
        return self.owners[key] != key

    def is_instance(self, owner: str) -> bool:
        table = self._tables[owner]
        return key_in(table, "prefab") in table

    def all_renamed(self) -> dict[str, str]:
        """The present key for each former one."""
        return {former: key for renames in self.renamed.values() for former, key in renames.items()}

    def all_problems(self) -> list[str]:
        return [problem for problems in self.problems.values() for problem in problems]

    def reread_files(self, revision: Revision) -> None:
        """Rebuild every entity, after a prefab or an asset has changed on disk."""
        self.files = SceneFiles()
        self.show(revision, rebuild_all=True)

    def rebuild(self, revision: Revision, key: str) -> None:
        """Make an entity of the shown revision match it again, after its components have been written to."""
        if key in self.owners:
            self._rebuild(SceneFile(self.path, "", revision.data), {self.owners[key]})

    @collection_paused()
    def show(self, revision: Revision, *, rebuild_all: bool = False) -> None:
        """Make the world match a revision."""
        ids_changed = self._show_entities(revision, rebuild_all)
        settings_table = {key: value for key, value in revision.data.items() if key.lower() != "entities"}
        if settings_table != self._settings_table or (settings_table and ids_changed):
            self._show_settings(SceneFile(self.path, "", settings_table))

    def _show_entities(self, revision: Revision, rebuild_all: bool) -> bool:
        """Return whether any key has come, gone, or changed its entity."""
        old_tables = self._tables
        tables = revision.entities
        if tables is old_tables and not rebuild_all:
            return False
        changed = {name for name, table in tables.items() if rebuild_all or old_tables.get(name) is not table}
        removed = old_tables.keys() - tables.keys()
        old_ids = dict(self.ids)
        self._tables = tables
        scene = SceneFile(self.path, "", revision.data)
        self._rebuild(scene, changed | removed)
        if self.ids == old_ids:
            return False
        # A name in a table that hasn't changed may now mean another entity, or none.
        gone = {entity for key, entity in old_ids.items() if self.ids.get(key) != entity}
        affected = {
            owner for owner, targets in self.references.items() if owner in self.problems or targets & gone
        }
        self._rebuild(scene, affected)
        return True

    def _new_plan(self, reusable_ids: dict[str, int], collector: _ProblemCollector) -> ScenePlan:
        known_ids = ChainMap(self.ids, self._named_by_code)
        return ScenePlan(self.world, self.files, reusable_ids, known_ids, report=collector)

    def _rebuild(self, scene: SceneFile, owners: set[str]) -> None:
        """Load these owners again, with their parts. One that has no table any more is despawned."""
        if not owners:
            return
        self.version += 1
        old_ids = {}
        for owner in owners:
            for key in self.parts.pop(owner, ()):
                old_ids[key] = self.ids.pop(key)
            self.renamed.pop(owner, None)
            self.problems.pop(owner, None)
            self.references.pop(owner, None)
        collector = _ProblemCollector(self.path)
        plan = self._new_plan(old_ids, collector)
        for owner in self._in_file_order(owners):
            self._expand(plan, scene, owner)
        for former, key in plan.expansion.renamed.items():
            owner = key.partition("/")[0]
            self.renamed.setdefault(owner, {})[former] = key
        plan.expansion.renamed = self.all_renamed()
        plan.build()
        self._apply(plan, old_ids)
        for key, problems in collector.problems.items():
            self.problems.setdefault(self.owners[key], []).extend(problems)

    def _in_file_order(self, owners: set[str]) -> list[str]:
        """Those of them that have a table."""
        if len(owners) == 1:  # the usual edit, which needs no walk through a large scene
            return [owner for owner in owners if owner in self._tables]
        return [owner for owner in self._tables if owner in owners]

    def _expand(self, plan: ScenePlan, scene: SceneFile, owner: str) -> None:
        """Add an owner and its parts to the plan. If its prefab can't be read, it gets no components."""
        descriptions = plan.expansion.descriptions
        count_before = len(descriptions)
        table = WrittenValue(self._tables[owner], scene, ("entities", owner), "")
        plan.report.current_entity = owner
        try:
            plan.expansion.add_entity(owner, table)
            if self.path in self.files.opened:
                del self.files.opened[self.path]
                raise _ExpansionAborted("a scene can't be placed inside itself")
        except (_ExpansionAborted, EngineError) as error:
            plan.report.add(scene, table.keys, str(error))
            while len(descriptions) > count_before:
                descriptions.popitem()
            descriptions.setdefault(owner, EntityDescription(table))
        # The new keys are the last ones. Reading from the end keeps a whole scene's load linear.
        newest_first = list(islice(reversed(descriptions), max(0, len(descriptions) - count_before)))
        self.parts[owner] = newest_first[::-1]

    def _apply(self, plan: ScenePlan, old_ids: dict[str, int]) -> None:
        """Carry out a plan in the world. A key in `old_ids` keeps its entity."""
        descriptions = plan.expansion.descriptions
        for owner in descriptions:
            if owner in self._tables and owner in self.parts:
                self.parts[owner] = [key for key in self.parts[owner] if key in descriptions]
                self.owners |= dict.fromkeys(self.parts[owner], owner)
                self.references[owner] = set()
        self._despawn([entity for key, entity in old_ids.items() if key not in descriptions])
        for key, planned in plan.entities.items():
            if key in old_ids:
                self._replace_components(planned)
            else:
                is_nameless = is_unnamed(key) or key in self._named_by_code
                self.world.spawn(*planned.components.values(), name=None if is_nameless else key)
            self.ids[key] = planned.entity
            self.keys[planned.entity] = key
            self.descriptions[key] = descriptions[key]
        for (entity, _), targets in plan.references.items():
            self.references[self.owners[self.keys[entity]]].update(targets)
        self._set_parents(plan)

    def _despawn(self, entities: list[int]) -> None:
        """Their children stay, since those have tables of their own."""
        for entity in entities:
            for child in self.world.children_of(entity):
                self.world.set_parent(child, None)
            key = self.keys.pop(entity)
            del self.descriptions[key]
            del self.owners[key]
        self.world.despawn_many(entities)

    def _replace_components(self, planned: PlannedEntity) -> None:
        world = self.world
        if world.parent_of(planned.entity) != planned.parent:
            world.set_parent(planned.entity, None)
        world.add(planned.entity, *planned.components.values())
        present = {type(component) for component in world.components(planned.entity)}
        remove_components(world, planned.entity, list(present - planned.components.keys()))

    def _set_parents(self, plan: ScenePlan) -> None:
        for key, planned in plan.entities.items():
            if planned.parent and self.world.exists(planned.parent):
                owner = self.owners[key]
                self.references[owner].add(planned.parent)
                try:
                    self.world.set_parent(planned.entity, planned.parent)
                except EngineError as error:
                    self.problems.setdefault(owner, []).append(str(error))

    def _show_settings(self, scene: SceneFile) -> None:
        self.version += 1
        collector = _ProblemCollector(self.path)
        plan = self._new_plan({}, collector)
        plan.expansion.renamed = self.all_renamed()
        settings = read_settings(self.world, scene, plan.decoder(scene), collector)
        for cls in self._settings.resources.keys() - settings.resources.keys():
            settings.resources[cls] = {}  # a resource that has left the file goes back to its defaults
        with suppress(EngineError):  # unless it has none
            settings.apply(self.world, self._settings, fresh=False)
        self._settings = settings
        self._settings_table = scene.document
        self.problems.pop(SETTINGS_KEY, None)
        self.problems |= collector.problems
