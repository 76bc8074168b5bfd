"""What a game's pyproject.toml says of its build."""

import re
from pathlib import Path
from typing import NamedTuple, TypeVar
from unicodedata import normalize

from engine.assets.paths import locate
from engine.ecs.files import parse_toml, read_text
from engine.errors import EngineError, require, require_choice
from engine.tools.build.ignore_rules import NamePatterns

T = TypeVar("T")

DEFAULT_VERSION = "0.1.0"
_KEYS = ("icon", "include", "exclude", "compiler")
_BUILDS_OWN_FOLDERS = ("game", "runtime", "licences")
_TYPES_IN_WORDS: dict[type, str] = {
    str: "text in quotes",
    list: "a list of texts in quotes",
    dict: "a table",
    bool: "true or false",
}


class BuildSettings(NamedTuple):
    """The settings of one game, with defaults for those that it doesn't give."""

    name: str
    version: str
    icon: Path | None
    dependencies: list[str]
    include: NamePatterns
    exclude: NamePatterns
    compiler: bool | None
    """Whether the build carries the compiler. With None, it does only if the game may need it."""


def read_settings(folder: Path) -> BuildSettings:
    """The folder need not have a pyproject.toml."""
    file = _PyprojectFile(locate("pyproject.toml", folder))
    file.check_keys()

    name = normalize("NFC", file.get("project.name", str) or folder.name)
    require(
        re.fullmatch(r"\w([\w .-]*\w)?", name) and name.lower() not in _BUILDS_OWN_FOLDERS,
        f"{file.path}: {name!r} can't name the program; give [project] a name of letters, digits and dashes",
    )
    icon = None
    if icon_name := file.get("tool.ecliptic.icon", str):
        icon = locate(icon_name, folder)
        require(icon.is_file(), f"{file.path}: the icon {icon_name!r} is missing")
    return BuildSettings(
        name=name,
        version=file.get("project.version", str) or DEFAULT_VERSION,
        icon=icon,
        dependencies=file.get("project.dependencies", list) or [],
        include=NamePatterns(file.get("tool.ecliptic.include", list) or []),
        exclude=NamePatterns(file.get("tool.ecliptic.exclude", list) or []),
        compiler=file.get("tool.ecliptic.compiler", bool),
    )


class _PyprojectFile:
    """Looks up dotted keys, and checks the types of their values."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._document = parse_toml(read_text(path), path) if path.exists() else {}

    def get(self, key: str, expected: type[T]) -> T | None:
        value: object = self._document
        for part in key.split("."):
            if not isinstance(value, dict):
                raise EngineError(f"{self.path}: {key} needs a table around it")
            value = value.get(part)
            if value is None:
                return None
        has_wrong_item = isinstance(value, list) and not all(isinstance(item, str) for item in value)
        if has_wrong_item or not isinstance(value, expected):
            raise EngineError(f"{self.path}: {key} must be {_TYPES_IN_WORDS[expected]}")
        return value

    def check_keys(self) -> None:
        """Refuse a misspelt key, which would otherwise be ignored."""
        for key in self.get("tool.ecliptic", dict) or {}:
            require_choice(f"{self.path}: a key of [tool.ecliptic]", key, _KEYS)
        for key in ("Project", "PROJECT", "Tool", "TOOL"):
            require(key not in self._document, f"{self.path}: write {key} in small letters")
        tools = self.get("tool", dict) or {}
        require("Ecliptic" not in tools, f"{self.path}: write Ecliptic in small letters")
