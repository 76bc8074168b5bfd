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

from engine.assets.loading import SUFFIXES, files_of_model
from engine.assets.paths import PROBES_SUFFIX, locate
from engine.ecs.files import parse_toml
from engine.ecs.reflect.kinds import relative_path
from engine.errors import EngineError, EngineWarning
from engine.tools.build.file_kinds import is_saved_game
from engine.tools.build.file_selection import EXCLUDED, HIDDEN, TEST
from engine.tools.build.paths_in_code import GAME_FOLDER
from engine.tools.build.project import GameProject
from engine.tools.build.scripts import GameScript, PathMention

_SHADER_SUFFIXES = (".glsl", ".vert", ".frag")
MEDIA_SUFFIXES = (
    *SUFFIXES,
    *_SHADER_SUFFIXES,
    *(".png", ".jpg", ".jpeg", ".webp", ".bmp", ".tga", ".hdr"),
    *(".wav", ".ogg", ".mp3", ".flac", ".ttf", ".otf"),
)
"""Those of models, shaders, pictures, sounds and fonts."""
_ASSET_SUFFIXES = {*MEDIA_SUFFIXES, PROBES_SUFFIX, ".toml"}
_SCENE_KEYS = {"entities", "resources", "background"}
_KEYS_WITHOUT_PATHS = ("text", "parts", "parent")
"""Their strings are words or names."""
_INCLUDE = re.compile(r'^[ \t]*#include\s+"([^"]+)"', re.MULTILINE)
_SPACES_IN_PROSE = 3

# Each of these reasons completes "the file is ...".
_MISSING = "missing"
_OUTSIDE = "outside the game's folder"
_ABSOLUTE = "a path on this machine"

_REMEDIES = """
To ship a file that is left out, list it under [tool.ecliptic] in pyproject.toml: include = ["NAME"].
Move one that is outside into the game's folder, and name it by a relative path.
If the game itself writes one, list its name under `exclude`, and delete your own copy."""


def check_files(game: GameProject, scripts: list[GameScript]) -> None:
    """Raise an EngineError that lists every such file, if there are any."""
    code = _CodeChecker(game, scripts)
    data = _DataChecker(game)
    faults = [*code.faults(), *data.faults_in_scenes(), *data.faults_in_shaders(), *data.faults_in_models()]
    if faults:
        lines = ["the game names files that its build would lack:", *dict.fromkeys(faults)]
        raise EngineError("\n  ".join(lines) + _REMEDIES)


class _DataChecker:
    """Checks the paths in scenes, shaders and models. Each counts from the folder of the file that has it."""

    def __init__(self, game: GameProject) -> None:
        self._game = game
        self._shipped = {name.casefold() for name in game.files}
        self._left_out = {name.casefold(): reason for name, reason in game.left_out.items()}

    def faults_in_scenes(self) -> Iterator[str]:
        for scene, text in self._game.texts(".toml"):
            try:
                document = parse_toml(text, scene)
            except EngineError:  # If it is a scene, loading it will say what is wrong.
                continue
            is_scene = not _SCENE_KEYS.isdisjoint(map(str.lower, document))
            for name in _texts_in(document):
                reason = self._why_lacking(scene, name)
                must_be_a_file = is_scene and _is_asset(name)
                if reason and (reason != _MISSING or must_be_a_file):
                    line = _line_at(text, max(text.find(name), 0))
                    yield f"{scene}:{line}: {name!r} is {reason}"

    def faults_in_shaders(self) -> Iterator[str]:
        for shader, text in self._game.texts(*_SHADER_SUFFIXES):
            for include in _INCLUDE.finditer(text):
                name = include[1]
                if reason := self._why_lacking(shader, name):
                    yield f"{shader}:{_line_at(text, include.start())}: {name!r} is {reason}"

    def faults_in_models(self) -> Iterator[str]:
        for model, source in self._game.files.items():
            if not (isinstance(source, Path) and model.lower().endswith(SUFFIXES)):
                continue
            # A model that can't be read, or lacks a texture, is just as broken without a build.
            with suppress(EngineError), warnings.catch_warnings():
                warnings.simplefilter("ignore", EngineWarning)
                for file in files_of_model(source):
                    name = relative_path(file, source.parent)
                    if reason := self._why_lacking(model, name):
                        yield f"{model}: {name!r} is {reason}"

    def _why_lacking(self, referrer: str, name: str) -> str | None:
        if _is_absolute(name):
            return _ABSOLUTE if _is_asset(name) or os.path.isfile(name) else _MISSING
        folder = posixpath.dirname(referrer)
        path = _normalized(posixpath.join(folder, name)).casefold()
        if path in self._shipped:
            return None
        if path.startswith("../") and (_is_asset(name) or self._exists(folder, name)):
            return _OUTSIDE
        return self._left_out.get(path, _MISSING)

    def _exists(self, folder: str, name: str) -> bool:
        if self._game.folder is None:
            return False
        return os.path.exists(locate(name, self._game.folder / folder))


class _CodeChecker:
    """Checks the texts in scripts.

    Code may join a name to any folder, so a text matches a file if it is a tail of that file's path:
    "art/a.png" has the tails "art/a.png" and "a.png". Tails are case-folded.
    """

    def __init__(self, game: GameProject, scripts: list[GameScript]) -> None:
        self._game = game
        self._mentions = [(script.name, mention) for script in scripts for mention in script.path_mentions()]
        self._written = {mention.text for _, mention in self._mentions if mention.is_written}
        self._shipped = {name.casefold() for name in game.files}
        self._shipped_tails = {tail for name in self._shipped for tail in _tails_of(name)}
        self._shipped_folders = {folder for name in self._shipped for folder in name.split("/")[:-1]}
        self._left_out = {name.casefold(): reason for name, reason in game.left_out.items()}
        self._left_out_tails = {
            tail: reason for name, reason in self._left_out.items() for tail in _tails_of(name)
        }

    def faults(self) -> Iterator[str]:
        for script, mention in self._mentions:
            if reason := self._why_lacking(mention):
                path = _from_games_folder(mention.text).removeprefix("*/")
                yield f"{script}:{mention.line}: {path!r} is {reason}"

    def _why_lacking(self, mention: PathMention) -> str | None:
        text = mention.text
        if _is_absolute(text) and self._is_developers_path(text.partition("*")[0]):
            return _ABSOLUTE
        is_prose = "://" in text or text.count(" ") >= _SPACES_IN_PROSE
        if mention.is_written or (is_prose and not mention.is_path):
            return None
        path = _from_games_folder(text)
        if path.startswith("../") and self._exists_outside(path):
            return _OUTSIDE
        tail = re.sub(r"^(\.\./|\*/|/)+", "", path.casefold())
        if tail in self._shipped_tails or not re.search(r"\w", tail):
            return None
        if "*" in tail:
            return self._why_pattern_lacks(tail)
        return self._why_name_lacks(mention, path, tail)

    def _why_name_lacks(self, mention: PathMention, path: str, tail: str) -> str | None:
        """For a tail with no * in it, which no shipped file has."""
        is_written_elsewhere = mention.text in self._written
        if reason := self._left_out_tails.get(tail):
            is_file_name = mention.is_path or "." in posixpath.basename(tail)
            if not is_file_name or (is_written_elsewhere and self._is_made_by_each_player(tail)):
                return None
            return reason
        may_be_folder = mention.is_path or "/" in mention.text
        if may_be_folder and (reason := self._why_folder_lacks(tail)):
            return reason
        if path.startswith("*/") and self._exists_outside(f"../{path.removeprefix('*/')}"):
            return _OUTSIDE
        if _is_asset(tail) and not is_written_elsewhere and not self._game.exclude.match(tail):
            return _MISSING
        return None

    def _is_made_by_each_player(self, tail: str) -> bool:
        """For a file that is left out, and that the game both writes and reads."""
        name = next(name for name in self._game.left_out if f"/{name.casefold()}".endswith(f"/{tail}"))
        if self._game.folder and is_saved_game(self._game.folder / name):
            return True
        return self._game.exclude.match(name)

    def _why_pattern_lacks(self, pattern: str) -> str | None:
        """A name that is put together, or a glob, may mean any file that fits it."""

        def fits(name: str) -> bool:
            return fnmatchcase(f"/{name}", "*/" + _with_brackets_escaped(pattern))

        has_folder = re.search(r"\w/", pattern)
        has_suffix = re.search(r"\.\w+$", pattern)
        if not has_folder and (not has_suffix or any(map(fits, self._shipped))):
            return None
        if any(_from_games_folder(text).casefold().endswith(pattern) for text in self._written):
            return None
        for name, reason in self._left_out.items():
            if fits(name) and reason not in (EXCLUDED, HIDDEN, TEST):
                return f"perhaps {name}, which is {reason}"
        return None

    def _why_folder_lacks(self, tail: str) -> str | None:
        if posixpath.basename(tail) in self._shipped_folders:
            return None
        for name, reason in self._left_out.items():
            if f"/{tail}/" in f"/{name}" and reason != EXCLUDED:
                return reason
        return None

    def _exists_outside(self, path: str) -> bool:
        """Whether a path from the game's folder, which starts by leaving it, finds anything here."""
        folder = self._game.folder
        if folder is None or not re.search(r"\w", path):
            return False
        names = glob.iglob(_with_brackets_escaped(path), root_dir=folder) if "*" in path else [path]
        places = (locate(name, folder) for name in names)
        return any(os.path.exists(place) and not place.is_relative_to(folder) for place in places)

    def _is_developers_path(self, path: str) -> bool:
        """Whether an absolute path leads into the home folder, or to the game or near it."""
        folders = [Path(os.path.expanduser("~"))]
        if self._game.folder:
            folders.append(self._game.folder.parent)
        return any(folder != folder.parent and Path(path).is_relative_to(folder) for folder in folders)


def _from_games_folder(text: str) -> str:
    """A path as a PathReader gives it, made relative if it starts at the game's folder."""
    return _normalized(text.replace(GAME_FOLDER, "."))


def _normalized(path: str) -> str:
    return posixpath.normpath(path.replace("\\", "/"))


def _with_brackets_escaped(pattern: str) -> str:
    return pattern.replace("[", "[[]")


def _tails_of(name: str) -> list[str]:
    parts = name.split("/")
    return ["/".join(parts[start:]) for start in range(len(parts))]


def _line_at(text: str, offset: int) -> int:
    return text.count("\n", 0, offset) + 1


def _is_absolute(name: str) -> bool:
    return name.startswith("/") or PureWindowsPath(name).is_absolute()


def _is_asset(text: str) -> bool:
    """Whether it is the whole name of a file that the engine can load, and not a pattern."""
    _, suffix = posixpath.splitext(_normalized(text).casefold())
    return suffix in _ASSET_SUFFIXES and set(text).isdisjoint("*{}%\n")


def _texts_in(value: object) -> Iterator[str]:
    """Those in parsed TOML that may be paths."""
    if isinstance(value, dict):
        for key, item in value.items():
            if key.lower() not in _KEYS_WITHOUT_PATHS:
                yield from _texts_in(item)
                continue
            for part in item if isinstance(item, list) else [item]:
                if isinstance(part, dict):  # the component Text, or a span that may have a picture
                    yield from _texts_in(part)
    elif isinstance(value, list):
        for item in value:
            yield from _texts_in(item)
    elif isinstance(value, str):
        yield value
