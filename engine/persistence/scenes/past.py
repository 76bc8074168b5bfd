"""Planning a scene as it was when a saved game loaded it, from the texts that the save holds.

The game has been patched since. So a file that those texts name may have gone, and a class may have changed.
"""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from engine.assets.model import ModelFile
from engine.assets.paths import locate
from engine.ecs.hierarchy.transform import Transform
from engine.ecs.reflect.kinds import FilePath, file_path
from engine.ecs.reflect.shapes import Shape
from engine.errors import EngineError
from engine.persistence.saves.migration import Migration, renamed_tables
from engine.persistence.scenes.decode import Decoder, construct
from engine.persistence.scenes.models import ModelEntity, entities_from_outline, node_shown_by
from engine.persistence.scenes.origins import LostEntity
from engine.persistence.scenes.plan import ScenePlan
from engine.persistence.scenes.scene_file import SceneFile, SceneFiles
from engine.persistence.scenes.toml import TomlTable, TomlValue, key_in, table_or_empty


class PastFiles(SceneFiles):
    """Scene files that come from a save and never from the disk, with the game's migrations' new names."""

    def __init__(self, texts: Mapping[Path, str], migration: Migration) -> None:
        """For a model file, `texts` has its outline."""
        super().__init__(texts)
        self.outdated_nodes: set[ModelFile] = set()
        """Those that their models no longer have under the same index."""
        self._models: dict[Path, list[ModelEntity]] = {}
        self._migration = migration
        self._by_folded_path = {str(path).casefold(): text for path, text in texts.items()}

    def entities_of_model(self, path: Path) -> list[ModelEntity]:
        if path not in self._models:
            self._models[path] = self._read_model(path)
        return self._models[path]

    def count_nodes(self, path: Path) -> int:
        return len(self.entities_of_model(path))

    def _read_model(self, path: Path) -> list[ModelEntity]:
        outline = self._text_of(path)
        if not outline:
            raise EngineError(f"the saved game has no outline of {path}")
        entities = entities_from_outline(outline, path)
        present = set()
        with suppress(EngineError):
            present = {
                (each.name, node_shown_by(each.components)) for each in super().entities_of_model(path)
            }
        for entity in entities:
            node = node_shown_by(entity.components)
            if node and (entity.name, node) not in present:
                self.outdated_nodes.add(node)
        return entities

    def _text_of(self, path: Path) -> str | None:
        return self._texts.get(path, self._by_folded_path.get(str(path).casefold()))

    def _read(self, path: Path) -> SceneFile:
        text = self._text_of(path)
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
    files: PastFiles

    def shows_outdated_node(self, key: str) -> bool:
        """Whether an entity is a node of a model that has since lost it, so that it would show another."""
        return node_shown_by(self.expansion.descriptions[key].from_model) in self.files.outdated_nodes

    def take_entity(self, key: str, other: ScenePlan, former_key: str, entity: int) -> None:
        """Add an entity that this version lacks, as an earlier version or another scene gave it."""
        planned = other.entities.get(former_key)
        if planned is None or planned.entity != entity:  # that text no longer gives it
            return
        self.entities[key] = planned
        self.expansion.descriptions[key] = other.expansion.descriptions[former_key]
        for cls in planned.components:
            self.references[entity, cls] = other.references.get((entity, cls), [])

    def place_as_patches_left(self, key: str, lost: LostEntity) -> None:
        """Give one that was taken the parent and the pose that it would have, were it not for play."""
        if planned := self.entities.get(key):
            planned.parent = lost.parent
            if lost.pose:
                planned.components[Transform] = construct(Transform, lost.pose)
