"""Flattening a scene and its prefabs into one description for each entity, with the fields undecoded."""

from collections import defaultdict
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from engine.errors import EngineError, require, suggest
from engine.persistence.scenes.classes import SceneClasses
from engine.persistence.scenes.entity_keys import ROOT, current_key, full_key
from engine.persistence.scenes.models import ComponentFields, needs_whole_model, whole_model
from engine.persistence.scenes.prefabs import PrefabFiles, is_model_file
from engine.persistence.scenes.report import MistakeReport
from engine.persistence.scenes.scene_file import SceneFile, SceneFiles
from engine.persistence.scenes.toml import KeyPath, TomlTable, TomlValue, table_or_empty

_DECLARATION_KEYS = ("prefab", "overrides", "formerly")
"""An entity's own table may have these, but an override may not."""
RESERVED_KEYS = ("parent", *_DECLARATION_KEYS)
"""The keys of an entity's table that aren't components."""


class WrittenValue(NamedTuple):
    """A value, and where it was written."""

    raw: TomlValue
    file: SceneFile
    keys: KeyPath
    scope: str
    """The key of the instance that placed the file, or empty in the scene itself."""

    def inner(self, key: str, raw: TomlValue) -> "WrittenValue":
        """The value under one key of this table."""
        return WrittenValue(raw, self.file, (*self.keys, key), self.scope)


@dataclass(slots=True)
class EntityDescription:
    """What all the files say of one entity."""

    declaration: WrittenValue
    """The table that brought it into the scene."""
    parent: WrittenValue | None = None
    """The last `parent = ...` that was given for it, which is a name or false."""
    default_parent: str | None = None
    """The key of its parent if none is given: its instance, or the node above it in a model."""
    layers: dict[type, list[WrittenValue]] = field(default_factory=dict)
    """Each component's tables, from the innermost prefab's outward. A later one overrides an earlier one."""
    from_model: ComponentFields = field(default_factory=dict)
    """The fields that a model file gives. They lie under all the layers."""

    def component_classes(self) -> list[type]:
        return list({**self.from_model, **self.layers})


class PlacedModel(NamedTuple):
    """A model file that an entity places as a prefab."""

    path: Path
    node_keys: list[str]


class PrefabExpansion:
    """The entities of a scene, with each prefab replaced by its parts and each override applied."""

    def __init__(self, classes: SceneClasses, report: MistakeReport, files: SceneFiles) -> None:
        self.descriptions: dict[str, EntityDescription] = {}
        """By key, in the order of the files."""
        self.removed: set[str] = set()
        """The keys of the parts that an override leaves out."""
        self.prefab_paths: dict[str, Path] = {}
        """The prefab of each instance, by its key. Instances inside prefabs aren't here."""
        self.renamed: dict[str, str] = {}
        """For each key that an entity had `formerly`, the one that it has now."""
        self.given: dict[str, list[type]] = {}
        """By key, the classes of the components that code gives to an instance."""
        self.placed_models: dict[str, PlacedModel] = {}
        """By the instance's key, until `join_animated_models`."""
        self.joined: set[str] = set()
        """The keys of the placed models that are to be one Mesh, whatever their components."""
        self._classes = classes
        self._report = report
        self._files = files
        self._prefabs = PrefabFiles(files, report)

    def current_key(self, key: str) -> str:
        """A key that an entity has means that entity. Any other may be a former one."""
        return key if key in self.descriptions else current_key(key, self.renamed)

    def parent_key(self, description: EntityDescription) -> str | None:
        """In a prefab, a name means the prefab's own entity, or else the scene's."""
        if description.parent is None:
            return description.default_parent
        name = description.parent.raw
        if not (name and isinstance(name, str)):
            return None
        key_in_prefab = self.current_key(full_key(description.parent.scope, name))
        if key_in_prefab in self.descriptions or key_in_prefab in self.removed:
            return key_in_prefab
        return self.current_key(name)

    def keys_after(self, count: int) -> list[str]:
        """The keys of all entities but the first `count`, found without walking past those."""
        newest_first = islice(reversed(self.descriptions), len(self.descriptions) - count)
        return list(newest_first)[::-1]

    def add_scene(self, file: SceneFile) -> None:
        self._prefabs.check_limits(file.path)
        self._add_file(file, scope="")

    def add_entity(self, key: str, declaration: WrittenValue) -> None:
        """Add one entity's table, with the prefab that it places."""
        table = declaration.raw
        if not isinstance(table, dict):
            raise EngineError(f"an entity is a table: write [entities.{declaration.keys[-1]}]")
        is_prefab_root = key == declaration.scope  # its instance has been described already
        if not is_prefab_root:
            if not key or key in self.descriptions:
                raise EngineError(f"the name {key!r} is empty or taken")
            self.descriptions[key] = EntityDescription(declaration, default_parent=declaration.scope or None)

        # The order matters: the prefab lies under the entity's own components, and the overrides over both.
        spellings = dict(zip(map(str.lower, table), table, strict=True))
        if spelling := spellings.get("prefab"):
            with self._report.catching(declaration.file, (*declaration.keys, spelling)):
                self._place_prefab(key, declaration, table[spelling])
        self._apply(self.descriptions[key], table, declaration, skipped=_DECLARATION_KEYS)
        spelling = spellings.get("formerly")
        if spelling and not self._classes.is_component_name(spelling):
            with self._report.catching(declaration.file, (*declaration.keys, spelling)):
                self._note_former_names(key, declaration.inner(spelling, table[spelling]))
        if spelling := spellings.get("overrides"):
            with self._report.catching(declaration.file, (*declaration.keys, spelling)):
                self._apply_overrides(key, declaration.inner(spelling, table[spelling]))

    def join_animated_models(self) -> None:
        """Make one Mesh of each placed model whose instance needs that. Call it once all are added.

        Such a model's nodes are no entities.
        """
        for instance, (path, node_keys) in self.placed_models.items():
            description = self.descriptions.get(instance)
            components = whole_model(path)
            (mesh_class,) = components
            if description is None or not (reason := self._reason_to_join(instance, mesh_class)):
                continue
            description.from_model = components
            for key in node_keys:
                node = self.descriptions.pop(key, None)
                if node is None or node.layers or node.parent:
                    self._report.add(
                        description.declaration.file,
                        description.declaration.keys,
                        f"with its {reason}, {path.name} is one Mesh, so there is no entity "
                        f"{key!r} to override: use Mesh.hide, or a child with a Socket",
                    )
        self.placed_models.clear()

    def _reason_to_join(self, instance: str, mesh_class: type) -> str | None:
        """What of an instance's needs the whole model. One whose Mesh has a model of its own needs none."""
        if instance in self.joined:
            return mesh_class.__name__
        layers = self.descriptions[instance].layers
        given = self.given.get(instance, [])
        fields = {name.lower() for layer in layers.get(mesh_class, []) for name in table_or_empty(layer.raw)}
        if mesh_class in given or "model" in fields:
            return None
        for cls in (*layers, *given):
            if needs_whole_model(cls):
                return cls.__name__
        return f"Mesh.{min(fields)}" if fields else None

    def remove_orphans(self) -> None:
        """Remove whatever is under a removed part. Call it once every entity has been added."""
        if not self.removed:
            return
        children = defaultdict(list)
        for key, description in self.descriptions.items():
            children[self.parent_key(description)].append(key)
        pending = list(self.removed - self.descriptions.keys())
        while pending:
            for child in children.pop(pending.pop(), ()):
                self._remove(child)
                pending.append(child)

    def _remove(self, key: str) -> None:
        del self.descriptions[key]
        self.removed.add(key)

    def _add_file(self, file: SceneFile, scope: str) -> None:
        heading, entities = file.section("entities")
        if not isinstance(entities, dict):
            self._report.add(file, (heading,), "entities must be tables: write [entities.NAME]")
            return
        for name, table in entities.items():
            try:
                self.add_entity(full_key(scope, name), WrittenValue(table, file, (heading, name), scope))
            except EngineError as error:
                self._report.add_error(file, (heading, name), error)

    def _place_prefab(self, instance: str, declaration: WrittenValue, raw_path: TomlValue) -> None:
        path = self._prefabs.path_of(declaration.file, raw_path)
        if is_model_file(path):
            self._place_model(instance, declaration, path)
        else:
            self._prefabs.check_limits(path)
            self._add_file(self._files.open(path), scope=instance)
        if not declaration.scope:
            self.prefab_paths[instance] = path

    def _place_model(self, instance: str, declaration: WrittenValue, path: Path) -> None:
        placed = self.placed_models[instance] = PlacedModel(path, [])
        for node in self._files.entities_of_model(path):
            key = f"{instance}/{node.name}"
            require(key not in self.descriptions, f"the name '{key}' is taken")
            placed.node_keys.append(key)
            parent = f"{instance}/{node.parent}" if node.parent else instance
            self.descriptions[key] = EntityDescription(
                declaration, default_parent=parent, from_model=node.components
            )

    def _note_former_names(self, key: str, formerly: WrittenValue) -> None:
        """A name that another entity of the file has taken since means that one."""
        names = formerly.raw if isinstance(formerly.raw, list) else [formerly.raw]
        if not all(isinstance(name, str) for name in names):
            raise EngineError(f"expected a list of names in quotes, not {formerly.raw!r}")
        _, siblings = formerly.file.section("entities")
        for name in map(str, names):
            if name != ROOT and name not in table_or_empty(siblings):
                self.renamed[full_key(formerly.scope, name)] = key

    def _apply_overrides(self, instance: str, overrides: WrittenValue) -> None:
        if not isinstance(overrides.raw, dict):
            raise EngineError("overrides is a table of the prefab's entities")
        for part, table in overrides.raw.items():
            override = overrides.inner(part, table)
            with self._report.catching(override.file, override.keys):
                key = self._key_of_part(instance, part)
                if isinstance(table, dict):
                    self._apply(self.descriptions[key], table, override)
                elif table is False and key != instance:
                    self._remove(key)
                else:
                    raise EngineError("expected a table of components, or false to leave it out")

    def _key_of_part(self, instance: str, part: str) -> str:
        key = self.current_key(full_key(instance, part))
        if key not in self.descriptions:
            prefix = f"{instance}/"
            parts = [other.removeprefix(prefix) for other in self.descriptions if other.startswith(prefix)]
            raise EngineError(f"the prefab has no entity {part!r}{suggest(part, parts)}")
        return key

    def _apply(
        self,
        description: EntityDescription,
        table: TomlTable,
        where: WrittenValue,
        skipped: tuple[str, ...] = (),
    ) -> None:
        """Lay a table's parent and components over what the entity has so far.

        This runs for each component of each entity, so its usual path calls no helper.
        """
        classes = self._classes
        _, file, keys, scope = where
        seen = set()
        for key, raw in table.items():
            written = WrittenValue(raw, file, (*keys, key), scope)
            word = key.lower()
            try:
                if word in seen:
                    raise EngineError("this is given twice, in different letter cases")
                seen.add(word)
                if word == "parent" and not classes.is_component_name(key):
                    if not (isinstance(raw, str) or raw is False):
                        raise EngineError(f"expected an entity's name in quotes, not {raw!r}")
                    description.parent = written
                elif word not in skipped or classes.is_component_name(key):
                    cls = classes.components_by_spelling.get(key) or classes.component(key)
                    if raw is False:
                        description.layers.pop(cls, None)
                        description.from_model.pop(cls, None)
                    else:
                        description.layers.setdefault(cls, []).append(written)
            except EngineError as error:
                self._report.add(file, written.keys, str(error))
