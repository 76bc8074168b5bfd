"""Which models, prefabs and folders the bottom panel lists."""

import time
from pathlib import Path
from typing import NamedTuple

from engine.assets.loading import SUFFIXES
from engine.ecs.files import parse_toml, read_text
from engine.ecs.watching import status_of
from engine.errors import EngineError
from engine.tools.editor.prefab_usage import game_folder
from engine.tools.editor.tables import ABSENT, value_at
from engine.tools.inspector import files_under

_LISTING_LIFETIME_SECONDS = 1.0


class AssetEntry(NamedTuple):
    """One tile of the panel."""

    path: Path
    is_folder: bool = False


class AssetListing:
    """It starts in the scene's folder, and can go up as far as the game's."""

    def __init__(self, scene: Path) -> None:
        self.top = game_folder(scene)
        self.folder = scene.parent
        self.search = ""
        self._scene = scene
        self._is_scene: dict[tuple[Path, object], bool] = {}
        """By a file's path and status, so that one is read again only when it has changed."""
        self._files: list[Path] = []
        self._listed_folder: Path | None = None
        self._listed_at = 0.0
        self._entries: list[AssetEntry] = []
        self._entries_for: object = None

    def trail(self) -> list[Path]:
        """The folders from the top one down to the open one."""
        return [
            each for each in (*reversed(self.folder.parents), self.folder) if each.is_relative_to(self.top)
        ]

    def entries(self) -> list[AssetEntry]:
        """The open folder's subfolders that hold anything, and then its files.

        With a search, they are all the files in it and below it whose paths have each of the words.
        """
        if (
            self.folder != self._listed_folder
            or time.monotonic() > self._listed_at + _LISTING_LIFETIME_SECONDS
        ):
            self._files = list(filter(self._is_placeable, files_under(self.folder)))
            self._listed_folder = self.folder
            self._listed_at = time.monotonic()
        state = (self.folder, self.search, self._files)
        if state != self._entries_for:
            self._entries_for = state
            self._entries = self._found() if self.search.strip() else self._contents()
        return self._entries

    def _contents(self) -> list[AssetEntry]:
        files = [path for path in self._files if path.parent == self.folder]
        below = (path.relative_to(self.folder).parts for path in self._files if path.parent != self.folder)
        folders = dict.fromkeys(parts[0] for parts in below)
        return [
            *(AssetEntry(self.folder / name, is_folder=True) for name in folders),
            *map(AssetEntry, files),
        ]

    def _found(self) -> list[AssetEntry]:
        words = self.search.casefold().replace("\\", "/").split()
        found = []
        for path in self._files:
            name = path.relative_to(self.folder).as_posix().casefold()
            if all(word in name for word in words):
                found.append(AssetEntry(path))
        return found

    def _is_placeable(self, path: Path) -> bool:
        suffix = path.suffix.lower()
        if suffix != ".toml":
            return suffix in SUFFIXES
        version = (path, status_of(path))
        if version not in self._is_scene:
            self._is_scene[version] = path != self._scene and _has_entities(path)
        return self._is_scene[version]


def _has_entities(path: Path) -> bool:
    try:
        return value_at(parse_toml(read_text(path), path), ("entities",)) is not ABSENT
    except EngineError:
        return False
