"""The world that shows a document. An edit costs only the entities whose tables it changed."""

from collections import ChainMap
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from engine.ecs.base_world import internals
from engine.ecs.guards import collection_paused
from engine.ecs.world import World
from engine.errors import EngineError
from engine.persistence.scenes.entity_keys import is_unnamed
from engine.persistence.scenes.expand import EntityDescription, WrittenValue
from engine.persistence.scenes.plan import ScenePlan
from engine.persistence.scenes.reload import remove_components
from engine.persistence.scenes.report import MistakeReport
from engine.persistence.scenes.scene_file import SceneFile, SceneFiles
from engine.persistence.scenes.settings import SceneSettings, read_settings
from engine.persistence.scenes.toml import KeyPath, key_in
from engine.tools.editor.document import Revision, Table


class _Unreadable(Exception):
    """A prefab that contains itself, or is past a limit."""


class _Findings(MistakeReport):
    """Mistakes by the entity that has them, with no line numbers, since an edit has no text yet."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        self.found: dict[str, list[str]] = {}
        self._path = path

    def add(self, file: SceneFile, keys: KeyPath, message: str) -> None:
        is_entity = len(keys) > 1 and keys[0].lower() == "entities"
        where = ".".join(keys[is_entity:])
        prefix = f"{file.path.name}: " if file.path != self._path else ""
        self.found.setdefault(self.current_entity, []).append(f"{prefix}{where}: {message}")

    def abort(self, file: SceneFile, keys: KeyPath, message: str) -> None:
        raise _Unreadable(message)


class Stage:
    """A key is an entity's name in the scene, and a part of a prefab has one too: "lamp/bulb".

    Whatever can't be understood is left out of the world and listed in `problems`. It stays in the document.
    """

    def __init__(self, world: World, path: Path) -> None:
        self.world, self.path, self.files = world, path, SceneFiles()
        self.ids: dict[str, int] = {}
        self.keys: dict[int, str] = {}
        self.specs: dict[str, EntityDescription] = {}
        self.owners: dict[str, str] = {}
        """For each key, the entity whose table says how it is: itself, or the instance that it is part of."""
        self.parts: dict[str, list[str]] = {}
        self.mentions: dict[str, set[int]] = {}
        """The entities that each owner and its parts refer to, parents included."""
        self.problems: dict[str, list[str]] = {}
        self.renamed: dict[str, dict[str, str]] = {}
        """For each owner that has any, the former keys of it and its parts, with their present ones."""
        self._shown: dict[str, Table] = {}
        self._rest: Table = {}
        self._settings = SceneSettings()
        self._codes = dict(internals(world).store.named)

    def family(self, keys: Iterable[str]) -> list[str]:
        """These and their descendants."""
        found: dict[str, None] = {}
        waiting = [*keys][::-1]
        while waiting:
            found[key := waiting.pop()] = None
            children = self.world.children_of(self.ids[key])
            waiting += [self.keys[child] for child in reversed(children) if child in self.keys]
        return [*found]

    def parent_of(self, key: str) -> str | None:
        return self.keys.get(self.world.parent_of(self.ids[key]) or 0)

    def roots(self, keys: Iterable[str]) -> list[str]:
        """Those that are under none of the others."""
        given = dict.fromkeys(keys)

        def is_below(key: str | None) -> bool:
            while key and (key := self.parent_of(key)) and key not in given:
                pass
            return key is not None

        return [key for key in given if not is_below(key)]

    def reread(self, revision: Revision) -> None:
        """After a prefab or an asset has changed on disk."""
        self.files = SceneFiles()
        self.show(revision, [*self._shown])

    def all_renamed(self) -> dict[str, str]:
        return {former: key for own in self.renamed.values() for former, key in own.items()}

    def is_instance(self, name: str) -> bool:
        return key_in(self._shown[name], "prefab") in self._shown[name]

    @collection_paused()
    def show(self, revision: Revision, again: Iterable[str] = ()) -> None:
        tables, shown = revision.entities, self._shown
        source, before = (
            SceneFile(self.path, "", revision.data),
            dict(self.ids) if again or tables is not shown else self.ids,
        )
        changed = {name for name, table in tables.items() if shown.get(name) is not table}
        changed |= shown.keys() - tables.keys() | set(again) & tables.keys()
        self._shown = tables
        self._renew(source, changed)
        if before != self.ids:  # a name may now mean another entity, or none
            gone = {entity for key, entity in before.items() if self.ids.get(key) != entity}
            self._renew(source, {n for n, own in self.mentions.items() if n in self.problems or own & gone})
        rest = {key: value for key, value in revision.data.items() if key.lower() != "entities"}
        if rest != self._rest or (rest and before != self.ids):
            self._show_settings(SceneFile(self.path, "", rest))

    def _renew(self, source: SceneFile, names: set[str]) -> None:
        if not names:
            return
        old = {key: self.ids.pop(key) for name in names for key in self.parts.pop(name, ())}
        findings = _Findings(self.path)
        plan = ScenePlan(self.world, self.files, old, ChainMap(self.ids, self._codes), report=findings)
        for name in (
            [name for name in self._shown if name in names] if len(names) > 1 else names & self._shown.keys()
        ):
            self._expand(plan, source, name)
        for name in names:
            self.renamed.pop(name, None)
        for former, key in plan.expansion.renamed.items():
            self.renamed.setdefault(key.partition("/")[0], {})[former] = key
        plan.expansion.renamed = self.all_renamed()
        plan.build()
        for name in names:
            self.problems.pop(name, None)
            self.mentions.pop(name, None)
        self._commit(plan, old)
        for key, found in findings.found.items():
            self.problems.setdefault(self.owners[key], []).extend(found)

    def _expand(self, plan: ScenePlan, source: SceneFile, name: str) -> None:
        specs, given = (
            plan.expansion.descriptions,
            WrittenValue(self._shown[name], source, ("entities", name), ""),
        )
        count, plan.report.current_entity = len(specs), name
        try:
            plan.expansion.add_entity(name, given)
            if self.path in self.files.opened:
                del self.files.opened[self.path]
                raise _Unreadable("a scene can't be placed inside itself")
        except (_Unreadable, EngineError) as error:
            plan.report.add(source, given.keys, str(error))
            while len(specs) > count:
                specs.popitem()
            specs.setdefault(name, EntityDescription(given))
        self.parts[name] = [key for key, _ in zip(reversed(specs), range(len(specs) - count), strict=False)][
            ::-1
        ]

    def _commit(self, plan: ScenePlan, old: dict[str, int]) -> None:
        world, specs = self.world, plan.expansion.descriptions
        for name in {key for key in specs if key in self._shown and key in self.parts}:
            self.parts[name] = [key for key in self.parts[name] if key in specs]
            self.owners |= dict.fromkeys(self.parts[name], name)
            self.mentions[name] = set()
        leaving = [entity for key, entity in old.items() if key not in specs]
        for entity in leaving:
            for child in world.children_of(entity):
                world.set_parent(child, None)
            key = self.keys.pop(entity)
            del self.specs[key], self.owners[key]
        world.despawn_many(leaving)
        for key, planned in plan.entities.items():
            if key in old:
                if world.parent_of(planned.entity) != planned.parent:
                    world.set_parent(planned.entity, None)
                world.add(planned.entity, *planned.components.values())
                had = {type(component) for component in world.components(planned.entity)}
                remove_components(world, planned.entity, [*had - planned.components.keys()])
            else:
                is_nameless = is_unnamed(key) or key in self._codes
                world.spawn(*planned.components.values(), name=None if is_nameless else key)
            self.ids[key], self.keys[planned.entity], self.specs[key] = planned.entity, key, specs[key]
        for (entity, _), named in plan.references.items():
            self.mentions[self.owners[self.keys[entity]]].update(named)
        for key, planned in plan.entities.items():
            if planned.parent and world.exists(planned.parent):
                self.mentions[self.owners[key]].add(planned.parent)
                try:
                    world.set_parent(planned.entity, planned.parent)
                except EngineError as error:
                    self.problems.setdefault(self.owners[key], []).append(str(error))

    def _show_settings(self, source: SceneFile) -> None:
        findings = _Findings(self.path)
        plan = ScenePlan(self.world, self.files, {}, ChainMap(self.ids, self._codes), report=findings)
        plan.expansion.renamed = self.all_renamed()
        settings = read_settings(self.world, source, plan.decoder(source), findings)
        for cls in self._settings.resources.keys() - settings.resources.keys():
            settings.resources[cls] = {}
        with suppress(EngineError):  # a resource that has left the file, and has no defaults to go back to
            settings.apply(self.world, self._settings, fresh=False)
        self._settings, self._rest = settings, source.document
        self.problems.pop("", None)
        self.problems |= findings.found
