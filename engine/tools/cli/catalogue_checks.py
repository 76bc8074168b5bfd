"""Checking a game's catalogues, each by itself and against the messages in the game's files."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from engine.errors import EngineError
from engine.languages.catalogue import Catalogue, describe
from engine.languages.codes import fallbacks, standard_code
from engine.languages.names import locale_of
from engine.languages.po_file import CatalogueFault
from engine.languages.shelf import CatalogueShelf, catalogue_files, language_name_in
from engine.languages.translator import MessageKey
from engine.tools.cli.messages import FoundMessage, lines_that_lose_translations, messages_in, standard_keys

_STANDARD_SCREENS = (b"add_title", b"add_pause", b"add_settings", b"add_saves")
_SKIPPED_FOLDERS = {"__pycache__", "node_modules", "tests"}
_SIGNS_OF_OTHERS_CODE = ("pyvenv.cfg", "conda-meta", "runtime/libraries")


class _UsedMessage(NamedTuple):
    path: Path
    message: FoundMessage


def catalogue_folders(folder: Path) -> list[Path]:
    """The folders for `languages.add` that lie in a folder, which may be one itself."""
    found = []
    for path in _files_under(folder):
        if path.suffix.lower() == ".po":
            found.append(folder_of_catalogue(path))
    return list(dict.fromkeys(found))


def folder_of_catalogue(path: Path) -> Path:
    """ "locale", for locale/ja.po, locale/ja/messages.po or locale/ja/LC_MESSAGES/messages.po."""
    folder = path.absolute().parent
    if folder.name.upper() == "LC_MESSAGES":
        return folder.parent.parent
    is_named_by_folder = not standard_code(path.stem) and locale_of(standard_code(folder.name) or "")
    return folder.parent if is_named_by_folder else folder


def mistakes_in(folders: list[Path], game: Path, source: str = "en", only: Path | None = None) -> list[str]:
    """Each starts with its file and line. `game` is the folder whose files' messages must be translated."""
    shelf = CatalogueShelf()
    for folder in folders:
        shelf.add(folder)
    mistakes = []
    by_language: dict[str, list[Catalogue]] = {}
    for folder in folders:
        for path in catalogue_files(folder):
            if only and not path.samefile(only):
                continue
            try:
                catalogue = _opened(path, folder)
            except EngineError as error:
                mistakes.append(str(error))
            else:
                by_language.setdefault(catalogue.language, []).append(catalogue)
    used = _messages_of_game(game)
    for language, catalogues in by_language.items():
        faults = [fault for catalogue in catalogues for fault in _faults_of(catalogue, used)]
        faults += _untranslated(catalogues, shelf.catalogues_for(language), used, source)
        mistakes += map(str, sorted(faults, key=lambda fault: (fault.path, fault.line)))
    mistakes += _lost_translations(game)
    return [mistake.replace(f"{Path.cwd()}{os.sep}", "") for mistake in mistakes]


def _opened(path: Path, folder: Path) -> Catalogue:
    name = language_name_in(path, folder)
    code = standard_code(name)
    if not (code and locale_of(code)):
        raise EngineError(
            f'{path}:1: {name!r} is no known language; name it by a code such as "ja" or "pt_BR"'
        )
    return Catalogue(path, code)


def _faults_of(catalogue: Catalogue, used: dict[MessageKey, _UsedMessage]) -> list[CatalogueFault]:
    faults = list(catalogue.faults)
    declared = standard_code(catalogue.header_field("Language"))
    if declared and fallbacks(declared)[-1] != fallbacks(catalogue.language)[-1]:
        problem = f"the header's Language is {declared}, but the file is that of {catalogue.language}"
        faults.append(CatalogueFault(catalogue.path, catalogue.header.line, problem))
    for key, entry in catalogue.entries.items():
        if key in used and entry.plural != used[key].message.plural:
            path, message = used[key]
            problem = (
                f"its msgid_plural is {entry.plural!r}, but {path}:{message.line} has {message.plural!r}"
            )
            faults.append(CatalogueFault(catalogue.path, entry.line, f"{describe(key)}: {problem}", key))
    return faults


def _untranslated(
    own: list[Catalogue], in_force: list[Catalogue], used: dict[MessageKey, _UsedMessage], source: str
) -> list[CatalogueFault]:
    """What a player of one language would see in the source's. A fallback's translation will do."""
    faults = []
    translated = {key for catalogue in in_force for key in catalogue.translated}
    language = fallbacks(own[0].language)[-1]
    if language == "en":  # The standard screens are written in it.
        translated.update(standard_keys())
    if language == fallbacks(source)[-1]:
        translated.update(used.keys() - standard_keys(), *(catalogue.entries for catalogue in own))
    for catalogue in own:
        faulty = {fault.key for fault in catalogue.faults}
        for key, entry in catalogue.entries.items():
            if key in faulty or (key in translated and (all(entry.forms) or not any(entry.forms))):
                continue
            if key not in used and key in standard_keys():
                continue
            problem = "it is marked fuzzy" if entry.is_fuzzy else "its translation is empty"
            faults.append(CatalogueFault(catalogue.path, entry.line, f"{describe(key)}: {problem}", key))
    present = translated | {key for catalogue in own for key in catalogue.entries}
    for key, (path, message) in used.items():
        if key not in present:
            faults.append(
                CatalogueFault(path, message.line, f"{describe(key)} is missing from {own[0].path}", key)
            )
    return faults


def _messages_of_game(game: Path) -> dict[MessageKey, _UsedMessage]:
    """The standard screens' messages count only if the game has one of those screens."""
    used: dict[MessageKey, _UsedMessage] = {}
    standard: dict[MessageKey, _UsedMessage] = {}
    has_standard_screens = False
    for path in _files_under(game):
        if path.suffix.lower() not in (".py", ".toml") or path.name.startswith("test_"):
            continue
        with suppress(EngineError, OSError):  # A broken scene or script is for other checks to report.
            data = path.read_bytes()
            has_standard_screens |= any(name in data for name in _STANDARD_SCREENS)
            for message in messages_in(str(path), data):
                found = standard if message.is_standard else used
                found.setdefault(message.key, _UsedMessage(path, message))
    return standard | used if has_standard_screens else used


def _lost_translations(game: Path) -> Iterator[str]:
    problem = "this makes plain text of a tr, which is never translated; use +, or give tr a {placeholder}"
    for path in _files_under(game):
        if path.suffix.lower() == ".py" and not path.name.startswith("test_"):
            with suppress(SyntaxError, ValueError, OSError):  # A broken script is for other checks to report.
                for line in lines_that_lose_translations(path.read_bytes()):
                    yield f"{path}:{line}: {problem}"


def _files_under(folder: Path) -> Iterator[Path]:
    """Those that may be the game's own, and not of an environment or a build."""
    for path in sorted(folder.iterdir()):
        if path.name.startswith(".") or path.name in _SKIPPED_FOLDERS:
            continue
        if path.is_file():
            yield path
        elif path.is_dir() and not path.is_symlink() and not _is_others_code(path):
            yield from _files_under(path)


def _is_others_code(folder: Path) -> bool:
    return any((folder / sign).exists() for sign in _SIGNS_OF_OTHERS_CODE)
