"""The bindings and resources of a saved scene: what the file has, updated to give what the world has.

If the file is loaded, what the game's code had set before the load stays out of it, and so does what other
scenes have set since. Its baseline knows which values those are.
"""

import copy
from contextlib import suppress

from engine.ecs.base_world import internals
from engine.ecs.devices.bindings import Binding, bindings_document
from engine.ecs.input.input import Input
from engine.ecs.reflect.fields import fields_of, is_built_in
from engine.ecs.world import World
from engine.errors import EngineError
from engine.persistence.scenes.baseline import SceneBaseline, field_values, is_unchanged
from engine.persistence.scenes.classes import scene_resources
from engine.persistence.scenes.decode import construct
from engine.persistence.scenes.plan import ScenePlan
from engine.persistence.scenes.toml import TomlTable, key_in, table_or_empty
from engine.persistence.scenes.update import FieldUpdater


def set_section(document: TomlTable, heading: str, table: TomlTable) -> None:
    """Put a table at the top of a document. An empty one is written only where the author had one."""
    if table or document.get(heading) == {}:
        document[heading] = table
    else:
        document.pop(heading, None)


class SettingsTables:
    """Writes all of one save but its entities. `loaded` is the plan of the base, before any update."""

    def __init__(
        self, world: World, loaded: ScenePlan, baseline: SceneBaseline | None, updater: FieldUpdater
    ) -> None:
        self._world = world
        self._loaded = loaded.settings
        self._classes = loaded.classes
        self._baseline = baseline
        self._settings_at_load = baseline.settings if baseline else {}
        self._updater = updater

    def update_bindings(self, document: TomlTable) -> None:
        """Edit the document's `[actions]` and `[axes]`."""
        bindings = self._bindings_without_other_scenes()
        bindings_at_load = self._settings_at_load.get(Input, {})
        for section, wanted in bindings_document(bindings).items():
            heading = key_in(document, section)
            old = table_or_empty(document.get(heading))
            table = {}
            for name, value in wanted.items():
                key = key_in(old, name)
                is_in_file = key in old or name in self._loaded.bindings
                if key in old and self._loaded.bindings.get(name) == bindings[name]:
                    table[key] = old[key]
                elif is_in_file or bindings_at_load.get(name) != bindings[name]:
                    table[key] = value
            set_section(document, heading, table)

    def update_resources(self, document: TomlTable) -> None:
        """Edit the document's `[resources]`, and the fields at its top."""
        heading = key_in(document, "resources")
        old_tables = table_or_empty(document.get(heading))
        resources = scene_resources(self._world)
        tables = self._tables_of_absent_resources(old_tables, resources)
        for cls, in_world in resources.items():
            resource = self._resource_without_other_scenes(in_world)
            if resource is None or self._is_as_code_left_it(resource):
                continue
            key = key_in(old_tables, cls.__name__)
            old = table_or_empty(old_tables.get(key))
            if internals(self._world).registry.traits(cls).scene_settings:
                fields = self._update_top_level_fields(document, old, resource)
                is_written = key in old_tables
            else:
                is_old_sound = cls in self._loaded.resources
                fields = self._updated_fields(old if is_old_sound else {}, resource)
                is_written = bool(fields) or key in old_tables or self._is_written_when_empty(cls)
            if is_written:
                tables[key] = fields
        set_section(document, heading, tables)

    def _bindings_without_other_scenes(self) -> dict[str, Binding]:
        bindings = internals(self._world).input.game_bindings
        if self._baseline:
            return self._baseline.without_foreign_changes(Input, bindings)
        return bindings

    def _resource_without_other_scenes(self, resource: object) -> object | None:
        """None if another scene brought the whole resource."""
        cls = type(resource)
        if not (self._baseline and cls in self._baseline.foreign_changes):
            return resource
        values = self._baseline.without_foreign_changes(cls, field_values(resource))
        if not values:
            return None
        restored = copy.copy(resource)
        for name, value in values.items():
            object.__setattr__(restored, name, value)
        return restored

    def _tables_of_absent_resources(self, old_tables: TomlTable, resources: dict[type, object]) -> TomlTable:
        """A file that is loaded keeps its tables for the resources that this save has no say in."""
        tables = {}
        if self._baseline:
            for key, table in old_tables.items():
                cls = self._classes.find_resource(key)
                if cls and cls not in resources:
                    tables[key] = table
        return tables

    def _is_as_code_left_it(self, resource: object) -> bool:
        """Whether the file doesn't give this resource, and it hasn't changed since the file was loaded."""
        cls = type(resource)
        at_load = self._settings_at_load.get(cls)
        if cls in self._loaded.resources or not at_load:
            return False
        return all(is_unchanged(getattr(resource, name, None), value) for name, value in at_load.items())

    def _is_written_when_empty(self, cls: type) -> bool:
        """Whether it matters that the resource is there at all, as a game's own does in a new file."""
        if getattr(cls, "__always_saved__", False):
            return True
        return self._baseline is None and not is_built_in(cls)

    def _update_top_level_fields(self, document: TomlTable, old: TomlTable, resource: object) -> TomlTable:
        """Edit the resource's fields at the top of the document, which is where new ones go.

        Some may stand under `[resources]` instead, in the table `old`. Returns what that becomes.
        """
        field_names = fields_of(type(resource))
        at_top = {}
        for key in list(document):
            if key_in(field_names, key) in field_names:
                at_top[key] = document.pop(key)
        fields = self._updated_fields(at_top | old, resource)
        document |= {key: value for key, value in fields.items() if key in at_top or key not in old}
        return {key: value for key, value in fields.items() if key in old}

    def _updated_fields(self, old: TomlTable, resource: object) -> TomlTable:
        """A field that the file doesn't give inherits the value that it had when the file was loaded."""
        cls = type(resource)
        encoder = self._updater.encoder
        in_file = self._loaded.resources.get(cls, {})
        inherited: TomlTable = {}
        for name, value in self._settings_at_load.get(cls, {}).items():
            if name not in in_file:
                with suppress(EngineError):  # no file could hold that value
                    inherited |= encoder.table(cls, {name: value})
        loaded = dict(inherited)
        if in_file:
            described = construct(cls, in_file)
            loaded |= encoder.table(cls, {name: getattr(described, name) for name in in_file})
        return self._updater.updated_table(old, resource, loaded, inherited)
