"""The tables of a saved scene's entities: what the file has, updated to give what the world has."""

from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from engine.ecs.base_world import internals
from engine.ecs.extensions import describe
from engine.ecs.hierarchy.transform import Transform
from engine.ecs.reflect.shapes import Shape
from engine.ecs.world import World
from engine.errors import EngineError
from engine.persistence.scenes.derived import DerivedState
from engine.persistence.scenes.entity_keys import ROOT, full_key, part_name, with_current_parts
from engine.persistence.scenes.expand import RESERVED_KEYS
from engine.persistence.scenes.plan import PlannedEntity, ScenePlan
from engine.persistence.scenes.selection import EntitiesToSave, PrefabInstance
from engine.persistence.scenes.toml import TomlTable, TomlValue, key_in, same_value, table_or_empty
from engine.persistence.scenes.update import FieldUpdater


class _EntityInFiles(NamedTuple):
    """What the files give one entity, before the save."""

    loaded: PlannedEntity
    """What its table gives."""
    inherited: PlannedEntity
    """What an empty table would give, which is nothing unless it belongs to a prefab."""
    prefab_classes: list[type]
    """The components that its prefab gives it, with any that the prefab leaves incomplete."""


class EntityTables:
    """Writes the `[entities]` of one save. `loaded` is the plan of the base, before any update."""

    def __init__(
        self,
        world: World,
        to_save: EntitiesToSave,
        loaded: ScenePlan,
        updater: FieldUpdater,
        derived: DerivedState,
    ) -> None:
        self._world = world
        self._to_save = to_save
        self._loaded = loaded
        self._updater = updater
        self._derived = derived
        self._registry = internals(world).registry
        self._rewrites = internals(world).scene_rewrites
        # Whichever plugins the world or the file uses are awake by now.
        self._classes = self._registry.components(wake=False)
        self._parents = {world.parent_of(entity) for entity in to_save.keys if entity not in to_save.left_out}

    def updated(self, old_tables: TomlTable) -> TomlTable:
        """Each entity's table, by its key."""
        to_save = self._to_save
        tables: TomlTable = {}
        for entity, key in to_save.keys.items():
            if entity in to_save.parts:
                continue
            raw = old_tables.get(key)
            old = raw if isinstance(raw, dict) else None
            if entity in to_save.left_out:
                if old is not None and to_save.is_transient_in(self._loaded, entity):
                    tables[key] = old
                continue
            instance = to_save.instances.get(entity)
            prefab = instance.prefab if instance else None
            if self._loaded.expansion.prefab_paths.get(key) != prefab:
                old = None  # that table describes some other thing
            if instance:
                tables[key] = self._instance_table(entity, instance, old)
            else:
                tables[key] = self._entity_table(entity, old)
        return tables

    # Instances of prefabs

    def _instance_table(self, root: int, instance: PrefabInstance, old: TomlTable | None) -> TomlTable:
        """The prefab's path, the root's own components, and the overrides of the parts."""
        heading = key_in(old or {}, "overrides")
        if old is None:
            overrides = self._overrides(root, instance, None)
            table: TomlTable = {"prefab": self._updater.encoder.value(Shape("path", Path), instance.prefab)}
            table |= self._entity_table(root, None)
        else:
            overrides = self._overrides(root, instance, table_or_empty(old.get(heading)))
            # `overrides.root` is another way to write the instance's own components. Once any of those
            # changes, they are all written in the instance's own table.
            combined = _with_root_overrides(old, table_or_empty(overrides.get(ROOT)))
            table = self._entity_table(root, combined)
            if same_value(table, combined):
                table = dict(old)
            else:
                overrides.pop(ROOT, None)
        if overrides or table.get(heading) == {}:
            table[heading] = overrides
        else:
            table.pop(heading, None)
        return table

    def _overrides(self, root: int, instance: PrefabInstance, as_written: TomlTable | None) -> TomlTable:
        """`as_written` has the file's overrides. It is None if the instance is new to the file."""
        to_save = self._to_save
        root_key = to_save.keys[root]
        old_overrides = with_current_parts(root_key, as_written or {}, self._loaded.expansion.renamed)
        overrides = {}
        for part, old in old_overrides.items():
            if part == ROOT or full_key(root_key, part) in to_save.bare_instances.entities:
                overrides[part] = old

        for part, entity in instance.parts.items():
            old_override = old_overrides.get(part)
            if self._is_written_as_part(entity):
                is_new_to_file = as_written is None or old_override is False
                table = self._entity_table(entity, None if is_new_to_file else table_or_empty(old_override))
                if table or old_override == {}:
                    overrides[part] = table
                else:
                    overrides.pop(part, None)
            elif not self._is_transient_part_in_files(entity):
                overrides[part] = False

        for part, override in list(overrides.items()):
            is_newly_removed = override is False and old_overrides.get(part) is not False
            if is_newly_removed and self._is_parent_removed(root_key, instance, part):
                del overrides[part]  # it goes with its parent
        return overrides

    def _is_written_as_part(self, entity: int) -> bool:
        return entity in self._to_save.parts and entity not in self._to_save.left_out

    def _is_transient_part_in_files(self, entity: int) -> bool:
        """Whether it is a part that the prefab or the scene makes Transient, which needs no override."""
        to_save = self._to_save
        if entity not in to_save.parts:
            return False
        return any(to_save.is_transient_in(plan, entity) for plan in (to_save.bare_instances, self._loaded))

    def _is_parent_removed(self, root_key: str, instance: PrefabInstance, part: str) -> bool:
        """Whether the prefab puts this part under another that the save leaves out."""
        expansion = self._to_save.bare_instances.expansion
        parent_key = expansion.parent_key(expansion.descriptions[full_key(root_key, part)]) or ""
        parent = instance.parts.get(part_name(root_key, parent_key))
        return parent is not None and not self._is_written_as_part(parent)

    # One entity's parent and components

    def _entity_table(self, entity: int, old: TomlTable | None) -> TomlTable:
        """With no `old` table, the file has nothing to fall back on, so derived values are written too."""
        in_files = self._in_files(entity, has_table=old is not None)
        derived = DerivedState() if old is None else self._derived
        table = dict(old or {})
        if not derived.includes_parent_of(entity):
            self._update_parent(table, entity, in_files)
        try:
            components = self._components_to_write(entity, in_files.loaded, derived)
            self._update_components(table, entity, components, in_files)
        except EngineError as error:
            raise EngineError(f"can't save {describe(self._world, entity)}: {error}") from None
        return table

    def _in_files(self, entity: int, *, has_table: bool) -> _EntityInFiles:
        to_save = self._to_save
        key = to_save.keys[entity]
        if entity in to_save.parts or entity in to_save.instances:
            inherited = to_save.bare_instances.entities[key]
            prefab_classes = to_save.bare_instances.expansion.descriptions[key].component_classes()
        else:
            inherited = PlannedEntity(entity)
            prefab_classes = []
        loaded = self._loaded.entities.get(key, inherited) if has_table else inherited
        return _EntityInFiles(loaded, inherited, prefab_classes)

    def _update_parent(self, table: TomlTable, entity: int, in_files: _EntityInFiles) -> None:
        parent = self._world.parent_of(entity)
        if parent == in_files.loaded.parent:
            return
        key = key_in(table, "parent")
        if parent == in_files.inherited.parent:
            table.pop(key, None)
        elif parent is None:
            table[key] = False
        else:
            table[key] = self._to_save.keys[parent]

    def _components_to_write(
        self, entity: int, loaded: PlannedEntity, derived: DerivedState
    ) -> dict[type, object]:
        """The entity's components as features want them saved, and without what those derive."""
        components = {}
        for component in self._world.components(entity):
            cls = type(component)
            is_made_by_feature = (entity, cls) in derived.components and cls not in loaded.components
            if is_made_by_feature or not self._registry.traits(cls).in_scenes:
                continue
            if self._classes.get(cls.__name__) is not cls:
                raise EngineError(f"two classes are named {cls.__name__}; rename yours")
            for rewrite in self._rewrites.get(cls, ()):
                if component is not None:
                    component = rewrite(self._world, entity, component)
            if component is None:
                continue
            components[cls] = derived.with_fields_reverted(entity, component, loaded.components.get(cls))
        return components

    def _update_components(
        self, table: TomlTable, entity: int, components: dict[type, object], in_files: _EntityInFiles
    ) -> None:
        spellings = self._drop_unknown_keys(table)
        for cls in dict.fromkeys([*in_files.prefab_classes, *spellings]):
            if cls not in components and self._registry.traits(cls).in_scenes:
                key = spellings.get(cls, cls.__name__)
                if cls in in_files.prefab_classes:
                    table[key] = False
                elif table[key] is not False:
                    del table[key]

        implied = self._implied_classes(entity, components)
        for cls, component in components.items():
            key = spellings.get(cls, cls.__name__)
            old = table.get(key)
            if old is False and cls in implied and not self._updater.encoder.record(component):
                continue  # the prefab's is removed, and a load puts one with the defaults in its place
            fields = self._updated_fields(old, component, in_files)
            is_in_prefab = cls in in_files.prefab_classes
            is_authors_table = old == {} or (bool(old) and not is_in_prefab)
            is_there_anyway = is_in_prefab or cls in implied
            if fields or is_authors_table or not is_there_anyway:
                table[key] = fields
            else:
                table.pop(key, None)

    def _drop_unknown_keys(self, table: TomlTable) -> dict[type, str]:
        """Remove each key that names no component. Returns how the table spells those that do."""
        spellings = {}
        for key in list(table):
            if key.lower() in RESERVED_KEYS:
                continue
            if cls := self._classes.get(key_in(self._classes, key)):
                spellings[cls] = key
            else:
                del table[key]
        return spellings

    def _implied_classes(self, entity: int, classes: Collection[type]) -> set[type]:
        """The components that a load adds unasked: what others require, and a Transform in a hierarchy."""
        implied = {required for cls in classes for required in getattr(cls, "__requires__", ())}
        if entity in self._parents or self._world.parent_of(entity):
            implied.add(Transform)
        return implied

    def _updated_fields(
        self, old: TomlValue | None, component: object, in_files: _EntityInFiles
    ) -> TomlTable:
        """A component's table. An old one that has a mistake is written afresh."""
        cls = type(component)
        encode = self._updater.encoder.record
        inherited: TomlTable | None = {}
        if cls in in_files.inherited.components:
            inherited = encode(in_files.inherited.components[cls])
        elif cls in in_files.prefab_classes:
            inherited = None  # the prefab's can't be built without overrides, so its values aren't known
        if isinstance(old, dict) and cls in in_files.loaded.components:
            loaded = encode(in_files.loaded.components[cls])
            return self._updater.updated_table(old, component, loaded, inherited)
        return self._updater.updated_table({}, component, inherited or {}, inherited)


def _with_root_overrides(table: TomlTable, root_overrides: TomlTable) -> TomlTable:
    """An instance's table, with the overrides of its own root laid over it."""
    combined = dict(table)
    for name, override in root_overrides.items():
        key = key_in(combined, name)
        fields = combined.get(key)
        if isinstance(fields, dict) and isinstance(override, dict):
            combined[key] = fields | {key_in(fields, field): value for field, value in override.items()}
        else:
            combined[key] = override
    return combined
