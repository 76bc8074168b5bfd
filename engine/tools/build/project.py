"""The game that is to be built: its files and its settings, from a folder or from a sample."""

import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from importlib import resources
from importlib.metadata import EntryPoint
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement

from engine.errors import EngineError, require
from engine.tools.build.file_selection import FileSelection
from engine.tools.build.ignore_rules import GitIgnores, NamePatterns
from engine.tools.build.pyproject import DEFAULT_VERSION, read_settings

_MAIN_OF_A_SAMPLE = """\
from engine import App
from {module} import {function}

app = App({title!r})
{function}(app)
app.run()
"""


@dataclass
class GameProject:
    """All that a build takes from a game. Names of files are relative, with forward slashes."""

    name: str
    files: dict[str, Path | str]
    """Each name in the built game, with its file or its text."""
    version: str = DEFAULT_VERSION
    icon: Path | None = None
    dependencies: list[str] = field(default_factory=list)
    exclude: NamePatterns = field(default_factory=NamePatterns)
    folder: Path | None = None
    """None for a sample."""
    left_out: dict[str, str] = field(default_factory=dict)
    """The other files in its folder, each with the reason."""
    compiler: bool | None = None
    """Whether the build carries the compiler. With None, it does only if the game may need it."""

    def read(self, name: str) -> bytes:
        source = self.files[name]
        return source.encode() if isinstance(source, str) else source.read_bytes()

    def other_dependencies(self) -> list[str]:
        """All but Ecliptic."""
        try:
            return [text for text in self.dependencies if Requirement(text).name.lower() != "ecliptic"]
        except InvalidRequirement as error:
            raise EngineError(f"pyproject.toml: one of the dependencies is misspelt: {error}") from None

    def extras_of_engine(self) -> set[str]:
        """Those that its dependencies name, as in "ecliptic[online]"."""
        others = self.other_dependencies()
        return {
            extra for text in self.dependencies if text not in others for extra in Requirement(text).extras
        }

    def texts(self, *suffixes: str) -> Iterator[tuple[str, str]]:
        """The name and the text of each file with one of these suffixes."""
        for name in self.files:
            if name.lower().endswith(suffixes):
                yield name, self.read(name).decode("utf-8-sig", "replace")


def from_folder(folder: Path, output: Path) -> GameProject:
    """`output` is where the build will go. It is no part of the game, even if it is inside the folder."""
    require((folder / "main.py").is_file(), f"{folder} has no main.py, which is what a built game runs")
    require(output != folder, "-o needs a folder of its own, such as dist")
    settings = read_settings(folder)
    selection = FileSelection(folder, settings.include, settings.exclude, output)
    try:
        selection.gather(GitIgnores.above(folder))
    except OSError as error:
        raise EngineError(f"can't read the game's files: {error}; list that under `exclude`") from None
    if "main.py" not in selection.files:
        reason = selection.left_out.get("main.py", "not found")
        raise EngineError(f"main.py is left out, since it is {reason}; list it under `include`")
    return GameProject(
        name=settings.name,
        files=dict(selection.files),
        version=settings.version,
        icon=settings.icon,
        dependencies=settings.dependencies,
        exclude=settings.exclude,
        folder=folder,
        left_out=selection.left_out,
        compiler=settings.compiler,
    )


def from_sample(sample: EntryPoint, sample_names: list[str]) -> GameProject:
    """Its package, without the modules and folders that are named for other samples."""
    sample.load()
    main = _MAIN_OF_A_SAMPLE.format(module=sample.module, function=sample.attr, title=sample.name.title())
    package_files = _files_of_package(sample.module.partition(".")[0])
    game = GameProject(sample.name, {"main.py": main, **package_files})

    # One sample may borrow from the folder of another.
    source = "".join(text for name, text in game.texts(".py", ".toml") if sample.name in name)
    unused = {other for other in sample_names if other != sample.name and f"{other}/" not in source}
    for name, path in package_files.items():
        if not unused.isdisjoint(name.split("/")):
            del game.files[name]
        elif name.endswith(f"/{sample.name}/icon.png"):
            game.icon = path
    return game


def _files_of_package(package: str) -> dict[str, Path]:
    """Those of its modules that have been imported, and the data files in their folders."""
    files: dict[str, Path] = {}
    for module_name, module in list(sys.modules.items()):
        if module_name.partition(".")[0] != package:
            continue
        stem = module_name.replace(".", "/")
        if hasattr(module, "__path__"):
            folder = Path(str(resources.files(module))).resolve()
            data = FileSelection(folder, include=NamePatterns(), exclude=NamePatterns(["*.py"]))
            data.gather(GitIgnores())
            files |= {f"{stem}/{name}": path for name, path in data.files.items()}
            stem += "/__init__"
        if source := getattr(module, "__file__", None):
            files[f"{stem}.py"] = Path(source)
    return files
