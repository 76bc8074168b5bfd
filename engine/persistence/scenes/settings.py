"""Reading and applying what a scene file holds besides entities: bindings and resources."""

from contextlib import suppress
from dataclasses import dataclass, field

from engine.ecs.base_world import internals
from engine.ecs.devices.bindings import Binding, parse_bindings
from engine.ecs.reflect.fields import fields_of
from engine.ecs.world import World
from engine.errors import EngineError, require
from engine.persistence.scenes.classes import SceneClasses, top_level_classes, top_level_fields
from engine.persistence.scenes.decode import Decoder, construct
from engine.persistence.scenes.report import MistakeReport
from engine.persistence.scenes.scene_file import SceneFile
from engine.persistence.scenes.toml import TomlValue, table_or_empty

_NOT_GIVEN = object()


@dataclass
class SceneSettings:
    """The bindings and the resources that one file gives."""

    bindings: dict[str, Binding] = field(default_factory=dict)
    resources: dict[type, dict[str, object]] = field(default_factory=dict)
    """The fields that the file gives each resource, whether at its top or under `[resources]`."""

    def apply(self, world: World, before: "SceneSettings", *, fresh: bool) -> None:
        """Set what differs from `before`, which is what the file gave until now, or empty for a new load.

        A field that has left the file goes back to its default. With `fresh`, as for `replace=True`, so does
        every field that the file doesn't give, in the resources that it names and in the Environment.
        """
        self._apply_bindings(world, before.bindings)
        for cls, values in self.resources.items():
            old_values = before.resources.get(cls, {})
            described = construct(cls, values)
            if cls not in internals(world).resources:
                world.add_resource(described)
            elif fresh:
                internals(world).on_reset(cls)
            for name in fields_of(cls):
                # Their text is compared, since the values may be arrays.
                if fresh or repr(old_values.get(name, _NOT_GIVEN)) != repr(values.get(name, _NOT_GIVEN)):
                    object.__setattr__(internals(world).resources[cls], name, getattr(described, name))

    def _apply_bindings(self, world: World, before: dict[str, Binding]) -> None:
        input_source = internals(world).input
        for name in before.keys() - self.bindings.keys():
            input_source.unbind(name, by_scene=True)
        changed = {name: binding for name, binding in self.bindings.items() if before.get(name) != binding}
        input_source.bind(changed, by_scene=True)


def wake_plugins_for_settings(file: SceneFile, classes: SceneClasses) -> None:
    """Look up every name that `read_settings` will, and leave any mistakes for it to report."""
    for key in file.document:
        with suppress(EngineError):
            classes.top_level_name(key)
    _, resources = file.section("resources")
    for name in table_or_empty(resources):
        classes.find_resource(name)


def read_settings(world: World, file: SceneFile, decoder: Decoder, report: MistakeReport) -> SceneSettings:
    """The sound settings of a file. Its mistakes go to the report."""
    return _SettingsReader(world, file, decoder, report).read()


class _SettingsReader:
    """Goes through the top-level keys of one file."""

    def __init__(self, world: World, file: SceneFile, decoder: Decoder, report: MistakeReport) -> None:
        self._registry = internals(world).registry
        self._classes = SceneClasses(self._registry)
        self._file = file
        self._decoder = decoder
        self._report = report
        self._settings = SceneSettings(resources={cls: {} for cls in top_level_classes(self._registry)})

    def read(self) -> SceneSettings:
        seen = set()
        for key, raw in self._file.document.items():
            with self._report.catching(self._file, (key,)):
                name = self._classes.top_level_name(key)
                require(name not in seen, "this is given twice, in different letter cases")
                seen.add(name)
                if name in ("actions", "axes", "resources"):
                    self._read_section(name, key, raw)
                elif name not in ("format", "entities"):
                    self._read_top_level_field(name, raw)
        return self._settings

    def _read_section(self, section: str, heading: str, table: TomlValue) -> None:
        """`heading` is the section's name as it was typed."""
        if not isinstance(table, dict):
            raise EngineError(f"{section} must be a table: [{section}]")
        for name, raw in table.items():
            with self._report.catching(self._file, (heading, name)):
                if section == "resources":
                    self._read_resource(name, raw)
                else:
                    self._settings.bindings |= parse_bindings({section: {name: raw}})

    def _read_resource(self, name: str, table: TomlValue) -> None:
        cls = self._classes.resource(name)
        values = self._decoder.arguments(cls, table)
        construct(cls, values)  # so that whatever it refuses is reported before the world is touched
        self._settings.resources.setdefault(cls, {}).update(values)

    def _read_top_level_field(self, name: str, raw: TomlValue) -> None:
        cls = top_level_fields(self._registry)[name]
        value = self._decoder.value(fields_of(cls)[name].shape, raw)
        self._settings.resources.setdefault(cls, {})[name] = value
