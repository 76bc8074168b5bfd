"""What goes into a build: a game's files, and what its pyproject.toml says of it."""

import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from importlib import resources
from importlib.metadata import EntryPoint
from pathlib import Path
from typing import Any
from unicodedata import normalize

from packaging.requirements import InvalidRequirement, Requirement

from engine.assets.paths import locate
from engine.ecs.files import parse_toml, read_text
from engine.errors import EngineError, require, require_choice
from engine.tools.build.ignoring import GitIgnores, Patterns
from engine.tools.build.selection import Selection

_MAIN = """\
from engine import App
from {module} import {function}

app = App({title!r})
{function}(app)
app.run()
"""


@dataclass
class Game:
    name: str
    files: dict[str, Path | str]
    """Each path in the built game, with its file or its text."""
    version: str = "0.1.0"
    icon: Path | None = None
    dependencies: list[str] = field(default_factory=list)
    exclude: Patterns = field(default_factory=lambda: Patterns([]))
    folder: Path | None = None
    """None for a sample."""
    left_out: dict[str, str] = field(default_factory=dict)
    """The other files in its folder, each with the reason."""
    compiler: bool | None = None
    """Whether the build carries the compiler. With None, it does only if the game may need it."""

    def read(self, name: str) -> bytes:
        source = self.files[name]
        return source.encode() if isinstance(source, str) else source.read_bytes()

    def own_dependencies(self) -> list[str]:
        """All but Ecliptic."""
        try:
            return [each for each in self.dependencies if Requirement(each).name.lower() != "ecliptic"]
        except InvalidRequirement as error:
            raise EngineError(f"pyproject.toml: one of the dependencies is misspelt: {error}") from None

    def texts(self, *suffixes: str) -> Iterator[tuple[str, str]]:
        for name in self.files:
            if name.lower().endswith(suffixes):
                yield name, self.read(name).decode("utf-8-sig", "replace")


def from_folder(folder: Path, output: Path) -> Game:
    require((folder / "main.py").is_file(), f"{folder} has no main.py, which is what a built game runs")
    require(output != folder, "-o needs a folder of its own, such as dist")
    path = locate("pyproject.toml", folder)
    table = parse_toml(read_text(path), path) if path.exists() else {}

    def setting(key: str, default: Any) -> Any:
        value: Any = table
        for part in key.split("."):
            require(isinstance(value, dict), f"{path}: {key} needs a table around it")
            if (value := value.get(part)) is None:
                return default
        fits = type(value) is type(default) and (type(value) is not list or {*map(type, value)} <= {str})
        kinds = {"str": "text in quotes", "list": "a list of texts in quotes", "dict": "a table"}
        kinds["bool"] = "true or false"
        require(fits, f"{path}: {key} must be {kinds[type(default).__name__]}")
        return value

    for key in setting("tool.ecliptic", {}):
        require_choice(f"{path}: a key of [tool.ecliptic]", key, ("icon", "include", "exclude", "compiler"))
    for name in {"Project", "PROJECT", "Tool", "TOOL"} & table.keys() | {"Ecliptic"} & setting(
        "tool", {}
    ).keys():
        raise EngineError(f"{path}: write {name} in small letters")
    name, icon = normalize("NFC", setting("project.name", folder.name)), setting("tool.ecliptic.icon", "")
    require(
        re.fullmatch(r"\w([\w .-]*\w)?", name) and name.lower() not in ("game", "runtime", "licences"),
        f"{path}: {name!r} can't name the program; give [project] a name of letters, digits and dashes",
    )
    require(not icon or locate(icon, folder).is_file(), f"{path}: the icon {icon!r} is missing")
    include = Patterns(setting("tool.ecliptic.include", []))
    chosen = Selection(folder, include, Patterns(setting("tool.ecliptic.exclude", [])), output)
    try:
        chosen.gather(GitIgnores.above(folder))
    except OSError as error:
        raise EngineError(f"can't read the game's files: {error}; list that under `exclude`") from None
    reason = chosen.left_out.get("main.py", "not found")
    require("main.py" in chosen.files, f"main.py is left out, since it is {reason}; list it under `include`")
    return Game(
        name,
        dict(chosen.files),
        setting("project.version", "0.1.0"),
        locate(icon, folder) if icon else None,
        setting("project.dependencies", []),
        chosen.exclude,
        folder,
        chosen.left_out,
        setting("tool.ecliptic.compiler", False) if "compiler" in setting("tool.ecliptic", {}) else None,
    )


def from_sample(sample: EntryPoint, others: list[str]) -> Game:
    """Its package, without the modules and folders that are named for other samples."""
    sample.load()
    top, title = sample.module.partition(".")[0], sample.name.title()
    files: dict[str, Path | str] = {
        "main.py": _MAIN.format(module=sample.module, function=sample.attr, title=title)
    }
    for name, module in list(sys.modules.items()):
        if name.partition(".")[0] != top:
            continue
        if hasattr(module, "__path__"):
            found = Selection(Path(str(resources.files(module))).resolve(), Patterns([]), Patterns(["*.py"]))
            found.gather(GitIgnores())
            files |= {f"{name.replace('.', '/')}/{each}": file for each, file in found.files.items()}
        if source := getattr(module, "__file__", None):
            inner = "/__init__" * hasattr(module, "__path__")
            files[f"{name.replace('.', '/')}{inner}.py"] = Path(source)
    game = Game(sample.name, files)
    own = "".join(text for name, text in game.texts(".py", ".toml") if sample.name in name)
    unused = {other for other in others if other != sample.name and f"{other}/" not in own}
    game.files = {name: file for name, file in files.items() if unused.isdisjoint(name.split("/"))}
    icons = (Path(file) for name, file in files.items() if name.endswith(f"/{sample.name}/icon.png"))
    game.icon = next(icons, None)
    return game
