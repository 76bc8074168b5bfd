"""Babel in a build: only for a game that has languages, and with the data of only those."""

from pathlib import Path, PurePosixPath

from engine.languages.codes import standard_code
from engine.tools.build.import_checks import imported_packages
from engine.tools.build.project import GameProject
from engine.tools.build.scripts import GameScript

BABEL = "babel"
_ALWAYS_KEPT = {"root", "en"}


def may_use_languages(game: GameProject, scripts: list[GameScript]) -> bool:
    """`tr` alone needs no library, but choosing a language reads at least the engine's catalogues."""
    if game.other_dependencies() or any(name.lower().endswith(".po") for name in game.files):
        return True
    return any("languages" in script.names_and_texts() for script in scripts)


def trim_language_data(game: GameProject, scripts: list[GameScript], libraries: Path) -> None:
    """All of it is 10 MB, zipped. A game that imports Babel itself, or asks for it, keeps it all."""
    is_asked_for = any(name.lower().startswith(BABEL) for name in game.other_dependencies())
    if is_asked_for or BABEL in imported_packages(scripts):
        return
    files = list(libraries.glob("babel/locale-data/*.dat"))
    kept = _locales_of(game, scripts) if files else set()
    for path in files:
        if path.stem not in kept:
            path.unlink()


def _locales_of(game: GameProject, scripts: list[GameScript]) -> set[str]:
    """Those that its catalogues' paths or its code's texts may name, and those that they inherit from."""
    from babel.core import get_global

    from engine.languages.names import locale_of

    names = [text for script in scripts if "languages" in script.names_and_texts() for text in script.texts()]
    for path in map(PurePosixPath, game.files):
        if path.suffix.lower() == ".po":
            names += path.with_suffix("").parts
    kept = set(_ALWAYS_KEPT)
    parents = get_global("parent_exceptions")
    for code in filter(None, map(standard_code, names)):
        name = str(locale_of(code) or "")
        while name and name not in kept:
            kept.add(name)
            kept.add(name.partition("_")[0])
            name = parents.get(name) or name.rpartition("_")[0]
    return kept
