"""Reading and parsing the files of a scene."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path

from engine.assets.loading import load_model
from engine.ecs.files import check_format, parse_toml, read_text
from engine.ecs.watching import Sources
from engine.persistence.migrations.scene_fields import upgrade_scene
from engine.persistence.scenes.models import ModelEntity, model_entities, outline_of_model
from engine.persistence.scenes.toml import KeyPath, TomlTable, TomlValue

FORMAT = 1
"""The version of the scene format that this release writes."""


class SceneFile:
    """A parsed scene or prefab, which can say on which line a key stands."""

    def __init__(self, path: Path, text: str, document: TomlTable) -> None:
        self.path = path
        self.folder = path.parent
        self.text = text
        self.document = document
        """Its values, with retired names and fields translated."""

    @staticmethod
    def parse(path: Path, text: str) -> "SceneFile":
        """Raises if the text is not TOML, or is of a later format."""
        file = SceneFile(path, text, parse_toml(text, path))
        _, version = file.section("format")
        if version != {}:
            check_format(version, FORMAT, path)
        upgrade_scene(file.document, file.folder)
        return file

    def section(self, name: str) -> tuple[str, TomlValue]:
        """A top-level key as it was typed, and its value. One that is absent has an empty table."""
        for key, value in self.document.items():
            if key.lower() == name:
                return key, value
        return name, {}

    def as_written(self) -> TomlTable:
        """The document that the text holds, with nothing translated."""
        return parse_toml(self.text, self.path) if self.text else {}

    def line_of(self, keys: KeyPath) -> int:
        """The number of the line that has these keys, or else as many of the first ones as any line has."""
        while keys and keys not in self._line_numbers:
            keys = keys[:-1]
        return self._line_numbers.get(keys, 1)

    @cached_property
    def _line_numbers(self) -> dict[KeyPath, int]:
        from engine.persistence.scenes.syntax import key_positions

        line_numbers: dict[KeyPath, int] = {}
        line_number = 1
        counted_to = 0
        for path, start in key_positions(self.text):
            line_number += self.text.count("\n", counted_to, start)
            counted_to = start
            for length in range(1, len(path)):
                line_numbers.setdefault(path[:length], line_number)
            line_numbers[path] = line_number
        return line_numbers


class SceneFiles:
    """The files of one load, each read once. Any that is in `texts` is taken from there, and not the disk."""

    def __init__(self, texts: Mapping[Path, str] | None = None, watched: Sources | None = None) -> None:
        self.opened: dict[Path, SceneFile] = {}
        self.watched = watched or Sources()
        """It has every file that was asked for, even one that could not be read."""
        self.model_outlines: dict[Path, str] = {}
        """That of each model file whose nodes are entities."""
        self._texts = texts or {}

    def entities_of_model(self, path: Path) -> list[ModelEntity]:
        model = load_model(path)
        self.model_outlines[path] = outline_of_model(model)
        return list(model_entities(model))

    def count_nodes(self, path: Path) -> int:
        return len(load_model(path).nodes)

    def open(self, path: Path) -> SceneFile:
        if path not in self.opened:
            self.opened[path] = self._read(path)
        return self.opened[path]

    def _read(self, path: Path) -> SceneFile:
        self.watched.add(path)
        text = self._texts[path] if path in self._texts else read_text(path)
        return SceneFile.parse(path, text)
