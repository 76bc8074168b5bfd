"""Planning a scene as it was when a saved game loaded it, from the texts that the save holds.

The game has been patched since. So a file that those texts name may have gone, and a class may have changed.
"""

from collections.abc import Mapping
from pathlib import Path

from engine.assets.paths import locate
from engine.ecs.hierarchy.transform import Transform
from engine.ecs.reflect.fields import fields_of
from engine.ecs.reflect.kinds import FilePath, file_path
from engine.ecs.reflect.shapes import Shape
from engine.errors import EngineError
from engine.persistence.saves.migration import Migration, renamed_tables
from engine.persistence.scenes.decode import Decoder
from engine.persistence.scenes.origins import LostEntity
from engine.persistence.scenes.plan import ScenePlan
from engine.persistence.scenes.scene_file import SceneFile, SceneFiles
from engine.persistence.scenes.toml import TomlTable, TomlValue, key_in, table_or_empty


class PastFiles(SceneFiles):
    """Scene files that come from a save and never from the disk, with the game's migrations' new names."""

    def __init__(self, texts: Mapping[Path, str], migration: Migration) -> None:
        super().__init__(texts)
        self._migration = migration
        self._by_folded_path = {str(path).casefold(): text for path, text in texts.items()}

    def _read(self, path: Path) -> SceneFile:
        text = self._texts.get(path) or self._by_folded_path.get(str(path).casefold())
        if text is None:
            raise EngineError(f"the saved game has no copy of {path}")
        file = SceneFile.parse(path, text)
        self._rename(table_or_empty(file.section("resources")[1]))
        for entity in table_or_empty(file.section("entities")[1]).values():
            table = table_or_empty(entity)
            self._rename(table)
            for override in table_or_empty(table.get(key_in(table, "overrides"))).values():
                self._rename(table_or_empty(override))
        return file

    def _rename(self, tables: TomlTable) -> None:
        renamed = renamed_tables(self._migration, tables)
        tables.clear()
        tables.update(renamed)


class _PastDecoder(Decoder):
    """It reads no asset, needs no file to exist, and passes over the fields that a class has lost."""

    def _values(self, cls: type, shapes: Mapping[str, Shape], table: TomlValue) -> dict[str, object]:
        if isinstance(table, dict):
            table = {key: raw for key, raw in table.items() if key_in(shapes, key) in shapes}
        return super()._values(cls, shapes, table)

    def _existing_file(self, raw: TomlValue) -> FilePath:
        key = self.folder, str(raw)
        if key not in self.assets.paths:
            self.assets.paths[key] = file_path(locate(str(raw), self.folder))
        return self.assets.paths[key]

    def _preload(self, value: object, *, is_image: bool = False) -> object:
        return value


class PastPlan(ScenePlan):
    """What loading a scene made. Give it PastFiles."""

    decoder_class = _PastDecoder

    def take_entity(self, key: str, earlier: ScenePlan, former_key: str, lost: LostEntity) -> None:
        """Add an entity that this version lacks, as an earlier one gave it and as patches have left it."""
        planned = earlier.entities.get(former_key)
        if planned is None or planned.entity != lost.entity:  # as for a node of a model that has gone
            return
        self.entities[key] = planned
        self.expansion.descriptions[key] = earlier.expansion.descriptions[former_key]
        for cls in planned.components:
            self.references[lost.entity, cls] = earlier.references.get((lost.entity, cls), [])
        if lost.pose is not None:
            planned.parent = lost.parent
            transform = planned.components.setdefault(Transform, Transform())
            for name in lost.pose.keys() & fields_of(Transform):
                setattr(transform, name, lost.pose[name])
