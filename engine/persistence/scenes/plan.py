"""Building and checking the components of a scene before the world is touched."""

import itertools
import re
import weakref
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from engine.ecs.base_world import internals
from engine.ecs.reflect.kinds import GONE_ID
from engine.ecs.world import World
from engine.errors import EngineError, suggest
from engine.persistence.scenes.classes import SceneClasses
from engine.persistence.scenes.decode import CheckedAssets, Decoder, construct
from engine.persistence.scenes.entity_keys import GONE, full_key
from engine.persistence.scenes.expand import EntityDescription, PrefabExpansion, WrittenValue
from engine.persistence.scenes.report import MistakeReport
from engine.persistence.scenes.scene_file import SceneFile, SceneFiles
from engine.persistence.scenes.settings import SceneSettings, read_settings, wake_plugins_for_settings
from engine.persistence.scenes.toml import TomlValue, key_in

_MAX_NAMES_TO_SUGGEST_FROM = 20_000
_MAX_CYCLE_SHOWN = 11
_SHOWN_AT_EACH_END = 5
"""A message gives only this many names from each end of a longer cycle."""


@dataclass(slots=True)
class PlannedEntity:
    """One entity, ready to spawn."""

    entity: int
    parent: int | None = None
    components: dict[type, object] = field(default_factory=dict)


class ScenePlan:
    """What loading a scene would make.

    An entity has the id that `existing_ids` has for its key, or else one that the world is about to give
    out. Entities may refer to each other, and to those in `outside_ids`, by name.
    """

    decoder_class = Decoder

    def __init__(
        self,
        world: World,
        files: SceneFiles,
        existing_ids: Mapping[str, int],
        outside_ids: Mapping[str, int],
        *,
        lenient: bool = False,
        report: MistakeReport | None = None,
    ) -> None:
        world.make_current()
        self.files = files
        self.report = report or MistakeReport(lenient=lenient)
        self.classes = SceneClasses(internals(world).registry)
        self.expansion = PrefabExpansion(self.classes, self.report, files)
        self.existing_ids = existing_ids
        self.entities: dict[str, PlannedEntity] = {}
        """By key. `build` fills it."""
        self.settings = SceneSettings()
        self.references: dict[tuple[int, type], list[int]] = {}
        """The entities that each entity's component refers to."""
        self.outside_references: dict[str, int] = {}
        """Those of `outside_ids` that the files name."""
        self._world = world
        self._outside_ids = outside_ids
        self._assets = CheckedAssets()
        self._decoders: dict[tuple[SceneFile, str], Decoder] = {}
        self._new_references: list[int] = []
        """Those of the component that is being built."""

    def add_scene(self, path: Path) -> "ScenePlan":
        """Plan a whole file, and return this plan. Its mistakes are in `report`."""
        file = self.files.open(path)
        self.expansion.add_scene(file)
        # A plugin may spawn entities as it wakes, so all must be awake before any id is chosen.
        wake_plugins_for_settings(file, self.classes)
        self.build()
        self.settings = read_settings(self._world, file, self.decoder(file), self.report)
        return self

    def decoder(self, file: SceneFile, scope: str = "") -> Decoder:
        """The decoder for the values of a file, as the instance `scope` has placed it."""
        if (file, scope) not in self._decoders:
            # With no cycle in it, a plan is freed at once, and the garbage collector never walks it.
            find_entity = partial(ScenePlan._note_reference, weakref.proxy(self), scope)
            self._decoders[file, scope] = self.decoder_class(
                file.folder, find_entity, self.classes.any_class, self._assets
            )
        return self._decoders[file, scope]

    def build(self) -> None:
        """Give an id, a parent and components to each entity of the expansion."""
        self.expansion.join_animated_models()
        self.expansion.remove_orphans()
        descriptions = self.expansion.descriptions
        last_id = last_entity_id(self._world)
        new_ids = itertools.count(last_id + 1)
        self.entities = {
            key: PlannedEntity(self.existing_ids.get(key) or next(new_ids)) for key in descriptions
        }
        for key, description in descriptions.items():
            planned = self.entities[key]
            self.report.current_entity = key
            if description.parent is not None:
                planned.parent = self._find_parent(description.parent)
            elif description.default_parent:
                planned.parent = self.entities[description.default_parent].entity
            # For speed, the usual entity, which is no part of a model, needs no list.
            classes = description.component_classes() if description.from_model else description.layers
            for cls in classes:
                self._build_component(cls, description, planned)
        self._report_parent_cycles()
        if last_entity_id(self._world) != last_id:  # a value has woken a plugin, which took some of those ids
            self.references = {}
            self.build()

    def _find_parent(self, written: WrittenValue) -> int | None:
        if not isinstance(written.raw, str):  # `parent = false`
            return None
        try:
            parent = self._find_entity(written.raw, written.scope)
        except EngineError as error:
            self.report.add_error(written.file, written.keys, error)
            return None
        if parent == GONE_ID:
            self.report.add(written.file, written.keys, "a parent must exist")
            return None
        return parent

    def _build_component(self, cls: type, description: EntityDescription, planned: PlannedEntity) -> None:
        """A component that has a mistake is left out."""
        values = {**description.from_model.get(cls, {})}
        layers = description.layers.get(cls, [])
        is_sound = True
        for number, layer in enumerate(layers, 1):
            raw = layer.raw
            if number < len(layers):
                raw = _without_overridden(raw, layers[number:])
            try:
                values |= self.decoder(layer.file, layer.scope).arguments(cls, raw)
            except EngineError as error:
                self.report.add_error(layer.file, layer.keys, error)
                is_sound = False
        if is_sound:
            try:
                planned.components[cls] = construct(cls, values)
            except EngineError as error:
                where = layers[-1] if layers else description.declaration
                self.report.add_error(where.file, (*where.keys, *_blamed_field(cls, where.raw, error)), error)
        if self._new_references:
            self.references[planned.entity, cls] = self._new_references
            self._new_references = []

    def _note_reference(self, scope: str, name: str) -> int:
        entity = self._find_entity(name, scope)
        self._new_references.append(entity)
        return entity

    def _find_entity(self, name: str, scope: str) -> int:
        """A name means the prefab's own entity, or else the scene's, or else one in the world."""
        written_name = name
        for candidate in (full_key(scope, name), name):
            key = self.expansion.current_key(candidate)
            if key in self.entities:
                return self.entities[key].entity
            if key in self.expansion.removed:
                return GONE_ID
        if name not in self._outside_ids:
            name = self.expansion.current_key(name)
        if name in self._outside_ids:
            self.outside_references[written_name] = self._outside_ids[name]
            return self._outside_ids[name]
        if name == GONE:
            return GONE_ID
        names = [key.removeprefix(f"{scope}/") for key in (*self.entities, *self._outside_ids)]
        raise EngineError(f"no entity is named {name!r}{suggest(name, names[:_MAX_NAMES_TO_SUGGEST_FROM])}")

    def _report_parent_cycles(self) -> None:
        if all((planned.parent or 0) < planned.entity for planned in self.entities.values()):
            return  # a cycle needs some parent that doesn't come before its child
        keys_by_id: dict[int | None, str] = {planned.entity: key for key, planned in self.entities.items()}
        visited = set()
        for start in self.entities:
            chain = []
            key: str | None = start
            while key and key not in visited:
                visited.add(key)
                chain.append(key)
                key = keys_by_id.get(self.entities[key].parent)
            if key and key in chain:
                self._report_cycle([*chain[chain.index(key) :], key])

    def _report_cycle(self, cycle: list[str]) -> None:
        description = self.expansion.descriptions[cycle[0]]
        where = description.parent or description.declaration
        if len(cycle) > _MAX_CYCLE_SHOWN:
            cycle = [*cycle[:_SHOWN_AT_EACH_END], "...", *cycle[-_SHOWN_AT_EACH_END:]]
        self.report.add(where.file, where.keys, f"these parents form a cycle: {' -> '.join(cycle)}")


def last_entity_id(world: World) -> int:
    """The highest id that the world has given out."""
    return internals(world).store.rows.directory.last_id


def _without_overridden(raw: TomlValue, later_layers: list[WrittenValue]) -> TomlValue:
    """What an instance overrides isn't read, so a prefab may name an entity that only some scenes have."""
    if not isinstance(raw, dict):
        return raw
    overridden: set[str] = set()
    for layer in later_layers:
        if isinstance(layer.raw, dict):
            overridden.update(map(str.lower, layer.raw))
    return {key: value for key, value in raw.items() if key.lower() not in overridden}


def _blamed_field(cls: type, raw: object, error: EngineError) -> tuple[str, ...]:
    """The key of the field that a constructor's message starts by naming, if the table has it."""
    match = re.match(rf"{cls.__name__}\.(\w+)", str(error))
    if match and isinstance(raw, dict) and key_in(raw, match[1]) in raw:
        return (key_in(raw, match[1]),)
    return ()
