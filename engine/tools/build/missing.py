"""Finding the files that a game's code, scenes, models and shaders name, and that its build would lack."""

import glob
import os
import posixpath
import re
import warnings
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path, PureWindowsPath
from typing import Any

from engine.assets.loading import SUFFIXES, files_of_model
from engine.assets.paths import locate
from engine.ecs.files import parse_toml
from engine.ecs.reflect.kinds import relative_path
from engine.errors import EngineError, EngineWarning
from engine.tools.build.code import Mention, Script
from engine.tools.build.game import Game
from engine.tools.build.paths_in_code import GAME
from engine.tools.build.private import is_saved_game
from engine.tools.build.selection import EXCLUDED, HIDDEN, TEST

_SHADERS = (".glsl", ".vert", ".frag")
ASSETS = {
    *SUFFIXES,
    *_SHADERS,
    *(".png", ".jpg", ".jpeg", ".webp", ".bmp", ".tga", ".hdr"),
    *(".wav", ".ogg", ".mp3", ".flac", ".ttf", ".otf", ".toml"),
}
_SPACES_IN_PROSE = 3
_MISSING = "missing"
_OUTSIDE = "outside the game's folder"
_ABSOLUTE = "a path on this machine"
_REMEDIES = """
To ship a file that is left out, list it under [tool.ecliptic] in pyproject.toml: include = ["NAME"].
Move one that is outside into the game's folder, and name it by a relative path.
If the game itself writes one, list its name under `exclude`, and delete your own copy."""


def check_files(game: Game, scripts: list[Script]) -> None:
    written = {each.text for script in scripts for each in script.mentions() if each.is_written}
    checker = _Checker(game, written)
    faults = [
        *(fault for script in scripts for fault in checker.in_code(script)),
        *checker.in_scenes(),
        *checker.in_shaders(),
        *checker.in_models(),
    ]
    if faults:
        lines = ["the game names files that its build would lack:", *dict.fromkeys(faults)]
        raise EngineError("\n  ".join(lines) + _REMEDIES)


class _Checker:
    def __init__(self, game: Game, written: set[str]) -> None:
        self._game = game
        self._written = written
        self._shipped = {name.casefold() for name in game.files}
        self._shipped_tails = {tail for name in self._shipped for tail in _tails(name)}
        self._shipped_folders = {folder for name in self._shipped for folder in name.split("/")[:-1]}
        self._left_out = {name.casefold(): reason for name, reason in game.left_out.items()}
        self._left_out_tails = {tail: why for name, why in self._left_out.items() for tail in _tails(name)}

    def in_code(self, script: Script) -> Iterator[str]:
        for mention in script.mentions():
            if reason := self._why_lacking_in_code(script, mention):
                yield f"{script.name}:{mention.line}: {_plain(mention.text).removeprefix('*/')!r} is {reason}"

    def in_scenes(self) -> Iterator[str]:
        for scene, text in self._game.texts(".toml"):
            with suppress(EngineError):  # if it is a scene, loading it will say what is wrong
                table = parse_toml(text, scene)
                is_scene = not {"entities", "resources", "background"}.isdisjoint(map(str.lower, table))
                for name in _texts_in(table):
                    reason = self._why_lacking_beside(scene, name)
                    if reason and (reason != _MISSING or (is_scene and _is_asset(name))):
                        line = text.count("\n", 0, max(text.find(name), 0)) + 1
                        yield f"{scene}:{line}: {name!r} is {reason}"

    def in_shaders(self) -> Iterator[str]:
        for shader, text in self._game.texts(*_SHADERS):
            for found in re.finditer(r'^[ \t]*#include\s+"([^"]+)"', text, re.MULTILINE):
                if reason := self._why_lacking_beside(shader, found[1]):
                    line = text.count("\n", 0, found.start()) + 1
                    yield f"{shader}:{line}: {found[1]!r} is {reason}"

    def in_models(self) -> Iterator[str]:
        for model, source in self._game.files.items():
            if not (isinstance(source, Path) and model.lower().endswith(SUFFIXES)):
                continue
            # One that can't be read, or lacks a texture, is no better for its maker.
            with suppress(EngineError), warnings.catch_warnings():
                warnings.simplefilter("ignore", EngineWarning)
                for file in files_of_model(source):
                    name = relative_path(file, source.parent)
                    if reason := self._why_lacking_beside(model, name):
                        yield f"{model}: {name!r} is {reason}"

    def _why_lacking_beside(self, owner: str, name: str) -> str | None:
        """For a path that counts from the folder of a shipped file."""
        if _is_absolute(name):
            return _ABSOLUTE if _is_asset(name) or os.path.isfile(name) else _MISSING
        path = _tidy(posixpath.join(posixpath.dirname(owner), name))
        if path in self._shipped:
            return None
        if path.startswith("../") and (_is_asset(name) or self._exists(posixpath.dirname(owner), name)):
            return _OUTSIDE
        return self._left_out.get(path, _MISSING)

    def _why_lacking_in_code(self, script: Script, mention: Mention) -> str | None:
        text = mention.text
        if _is_absolute(text) and self._is_the_makers(text.partition("*")[0]):
            return _ABSOLUTE
        is_prose = "://" in text or text.count(" ") >= _SPACES_IN_PROSE
        if mention.is_written or (is_prose and not mention.is_path):
            return None
        path = _plain(text)
        if path.startswith("../") and self._is_outside(path):
            return _OUTSIDE
        # The code may join a name to any folder, so its end is what has to match.
        tail = re.sub(r"^(\.\./|\*/|/)+", "", path.casefold())
        if tail in self._shipped_tails or not re.search(r"\w", tail):
            return None
        if "*" in tail:
            return self._why_some_lack(tail)
        is_file_name = mention.is_path or "." in posixpath.basename(tail)
        if reason := self._left_out_tails.get(tail):
            return reason if is_file_name and not self._is_the_players(tail, text) else None
        if (mention.is_path or "/" in text) and (reason := self._why_folder_lacks(tail)):
            return reason
        if path.startswith("*/") and self._is_outside(f"../{path[2:]}"):
            return _OUTSIDE
        is_expected = _is_asset(tail) and not (text in self._written or self._game.exclude.match(tail))
        return _MISSING if is_expected else None

    def _is_the_players(self, tail: str, text: str) -> bool:
        """Whether a file that the game both writes and reads is one that each player makes anew."""
        if text not in self._written:
            return False
        names = [name for name in self._game.left_out if f"/{name.casefold()}".endswith(f"/{tail}")]
        is_save = self._game.folder and is_saved_game(self._game.folder / names[0])
        return bool(is_save) or self._game.exclude.match(names[0])

    def _why_some_lack(self, pattern: str) -> str | None:
        """A name that is put together, or a glob, may mean any file that fits it."""

        def fits(name: str) -> bool:
            return fnmatchcase(f"/{name}", "*/" + pattern.replace("[", "[[]"))

        has_folder = re.search(r"\w/", pattern)
        if not has_folder and (not re.search(r"\.\w+$", pattern) or any(map(fits, self._shipped))):
            return None
        for name, reason in self._left_out.items():
            if fits(name) and reason not in (EXCLUDED, HIDDEN, TEST) and not self._is_written(pattern):
                return f"perhaps {name}, which is {reason}"
        return None

    def _is_written(self, pattern: str) -> bool:
        return any(_plain(text).casefold().endswith(pattern) for text in self._written)

    def _why_folder_lacks(self, tail: str) -> str | None:
        if posixpath.basename(tail) in self._shipped_folders:
            return None
        reasons = (reason for name, reason in self._left_out.items() if f"/{tail}/" in f"/{name}")
        return next((reason for reason in reasons if reason != EXCLUDED), None)

    def _is_outside(self, path: str) -> bool:
        """Whether a path from the game's folder, which starts by leaving it, finds anything here."""
        folder = self._game.folder
        if folder is None or not re.search(r"\w", path):
            return False
        found = glob.iglob(path.replace("[", "[[]"), root_dir=folder) if "*" in path else [path]
        places = (locate(each, folder) for each in found)
        return any(os.path.exists(place) and not place.is_relative_to(folder) for place in places)

    def _exists(self, folder: str, name: str) -> bool:
        return bool(self._game.folder and os.path.exists(locate(name, self._game.folder / folder)))

    def _is_the_makers(self, path: str) -> bool:
        """Whether an absolute path leads into the home folder, or to the game or near it."""
        roots = [Path(os.path.expanduser("~")), *([self._game.folder.parent] if self._game.folder else [])]
        return any(root != root.parent and Path(path).is_relative_to(root) for root in roots)


def _plain(text: str) -> str:
    """A path of the code's, from the game's folder if that is where it starts."""
    return posixpath.normpath(text.replace("\\", "/").replace(GAME, "."))


def _tidy(name: str) -> str:
    return posixpath.normpath(name.replace("\\", "/")).casefold()


def _tails(name: str) -> list[str]:
    parts = name.split("/")
    return ["/".join(parts[start:]) for start in range(len(parts))]


def _is_absolute(name: str) -> bool:
    return name.startswith("/") or PureWindowsPath(name).is_absolute()


def _is_asset(text: str) -> bool:
    return set(text).isdisjoint("*{}%\n") and posixpath.splitext(_tidy(text))[1] in ASSETS


def _texts_in(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        value = [each for key, each in value.items() if key.lower() not in ("text", "parent")]
    if isinstance(value, list):
        for each in value:
            yield from _texts_in(each)
    elif isinstance(value, str):
        yield value
