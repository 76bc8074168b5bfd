"""Finding the catalogues in folders, and reading each when it is first needed and whenever it is saved."""

from pathlib import Path
from typing import TYPE_CHECKING

from engine.ecs.watching import Sources
from engine.errors import EngineError
from engine.languages.codes import fallbacks, standard_code

if TYPE_CHECKING:
    from engine.languages.catalogue import Catalogue

ENGINE_FOLDER = Path(__file__).with_name("locale")


def catalogue_files(folder: Path) -> list[Path]:
    """Those named as `ja.po`, and as `ja/LC_MESSAGES/messages.po` or `ja/messages.po`."""
    files = []
    for pattern in ("*", "*/*", "*/*/*"):
        for path in sorted(folder.glob(f"{pattern}.[pP][oO]")):
            is_hidden = any(part.startswith(".") for part in path.relative_to(folder).parts)
            if path.is_file() and not is_hidden:
                files.append(path)
    return files


def language_name_in(path: Path, folder: Path) -> str:
    """The part of a catalogue's path that should be its language's code."""
    first, *others = path.relative_to(folder).parts
    return first if others else path.stem


class CatalogueShelf:
    """The game's catalogues, and behind them the engine's."""

    def __init__(self) -> None:
        self.folders: list[Path] = []
        self._engine_files = _files_by_language([ENGINE_FOLDER])
        self._game_files: dict[str, list[Path]] = {}
        self._catalogues: dict[Path, Catalogue] = {}
        self._watchers: dict[Path, Sources] = {}
        self._problems: dict[Path, list[str]] = {}

    @property
    def languages(self) -> list[str]:
        """Those that the game has a catalogue for."""
        return sorted(self._game_files)

    def add(self, folder: Path) -> None:
        if folder not in self.folders:
            self.folders.append(folder)
        self._game_files = _files_by_language(self.folders)

    def catalogues_for(self, code: str) -> "list[Catalogue]":
        """In the order in which to ask them. It reads those that are new or have been saved."""
        catalogues = []
        for language, path in self._files_for(code):
            if path not in self._watchers:
                self._watchers[path] = Sources()
                self._watchers[path].add(path)
                self._read(path, language)
            elif self._watchers[path].changed():
                self._read(path, language)
            if path in self._catalogues:
                catalogues.append(self._catalogues[path])
        return catalogues

    def look_for_files(self) -> None:
        self._game_files = _files_by_language(self.folders)

    def problems_of(self, code: str) -> list[str]:
        """What was wrong in the files that serve a language, when they were last read."""
        return [problem for _, path in self._files_for(code) for problem in self._problems.get(path, ())]

    def _files_for(self, code: str) -> list[tuple[str, Path]]:
        files = []
        for by_language in (self._game_files, self._engine_files):
            for language in fallbacks(code):
                files += [(language, path) for path in by_language.get(language, ())]
        return files

    def _read(self, path: Path, language: str) -> None:
        """If the file can't be read at all, what it held before stays."""
        from engine.languages.catalogue import Catalogue

        try:
            self._catalogues[path] = Catalogue(path, language)
        except EngineError as error:
            self._problems[path] = [str(error)]
        else:
            self._problems[path] = [str(fault) for fault in self._catalogues[path].faults]


def _files_by_language(folders: list[Path]) -> dict[str, list[Path]]:
    """A later folder's come first, so that it overrides an earlier one."""
    files: dict[str, list[Path]] = {}
    for folder in reversed(folders):
        for path in catalogue_files(folder):
            if code := standard_code(language_name_in(path, folder)):
                files.setdefault(code, []).append(path)
    return files
