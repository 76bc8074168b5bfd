"""Finding the modules that a game imports, however late, and that its build would lack."""

import sys
from collections.abc import Callable, Iterable
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from engine.errors import EngineError
from engine.tools.build.file_selection import TEST
from engine.tools.build.project import GameProject
from engine.tools.build.python import OMITTED_MODULES
from engine.tools.build.scripts import GameScript, ScriptImport

_HINT = "\nThose lists are in pyproject.toml. List a script that the game never runs under `exclude`."


def scripts_of(game: GameProject) -> list[GameScript]:
    """Parse its Python files. One that was left out as a test joins the game if the game imports it."""
    scripts = [GameScript(name, game.read(name)) for name in game.files if name.lower().endswith(".py")]
    if game.folder is None:
        return scripts
    for script in scripts:  # The list grows meanwhile.
        for name in _tests_imported_by(script, game):
            del game.left_out[name]
            game.files[name] = game.folder / name
            scripts.append(GameScript(name, game.read(name)))
    return scripts


def _tests_imported_by(script: GameScript, game: GameProject) -> list[str]:
    endings = tuple(f"/{file}" for item in script.imports() for file in _files_of(item.module))
    tests = [name for name, reason in game.left_out.items() if reason == TEST]
    return [name for name in tests if f"/{name}".endswith(endings)]


def imported_packages(scripts: list[GameScript]) -> set[str]:
    """The top-level names that they import."""
    return {item.top_package for script in scripts for item in script.imports()}


def imported_libraries(scripts: list[GameScript]) -> set[str]:
    """The installed distributions that they import from."""
    providers = metadata.packages_distributions()
    libraries: set[str] = set()
    for package in imported_packages(scripts):
        libraries.update(map(canonicalize_name, providers.get(package, ())))
    return libraries


def check_declared(game: GameProject, scripts: list[GameScript], requirements: list[str]) -> None:
    """Check by what is installed on this machine, so that a mistake is named before anything is fetched."""
    providers = metadata.packages_distributions()
    libraries = _with_their_dependencies(requirements)
    only_installing_will_tell = bool(game.dependencies) and not all(map(_is_installed, libraries))

    def is_provided(package: str) -> bool:
        if only_installing_will_tell:
            return True
        return any(canonicalize_name(name) in libraries for name in providers.get(package, ()))

    _check(game, scripts, is_provided)


def check_installed(game: GameProject, scripts: list[GameScript], libraries: Path) -> None:
    """Check by what has been installed in the build's folder of libraries."""
    packages = {path.name.partition(".")[0] for path in libraries.iterdir()}
    _check(game, scripts, lambda package: package in packages)


def _check(game: GameProject, scripts: list[GameScript], is_provided: Callable[[str], bool]) -> None:
    faults = []
    for script in scripts:
        for item in script.imports():
            if fault := _fault_of(item, game, is_provided):
                faults.append(f"{script.name}:{item.line}: {fault}")
    if faults:
        lines = ["the game imports modules that its build would lack:", *dict.fromkeys(faults)]
        raise EngineError("\n  ".join(lines) + _HINT)


def _fault_of(item: ScriptImport, game: GameProject, is_provided: Callable[[str], bool]) -> str | None:
    if item.is_optional:
        return None
    for name in _files_of(item.module):
        if name in game.left_out:
            return f"{name} is {game.left_out[name]}; list it under `include`"
    package = item.top_package
    if item.is_member or package == "engine" or _is_in_game(game, package):
        return None
    if package in OMITTED_MODULES:
        return f"a built game's Python has no {package}"
    if package in sys.stdlib_module_names or is_provided(package):
        return None
    return f"{package}; {_remedy_for(package)}"


def _is_in_game(game: GameProject, package: str) -> bool:
    """Any folder counts, since the game may add that to sys.path."""
    for name in game.files:
        *folders, file = name.split("/")
        is_code = file.endswith((".py", ".pyc", ".so", ".pyd"))
        if is_code and (package in folders or package == file.partition(".")[0]):
            return True
    return False


def _remedy_for(package: str) -> str:
    for library in metadata.packages_distributions().get(package, ()):
        if library != "ecliptic":
            return f'add "{library}" to `dependencies`'
    return "move it into the game's folder, or add its library to `dependencies`"


def _files_of(module: str) -> list[str]:
    """The files that importing it may run."""
    parts = module.split(".")
    stems = ["/".join(parts[:count]) for count in range(1, len(parts) + 1)]
    return [f"{stem}/__init__.py" for stem in stems] + [f"{stem}.py" for stem in stems]


def _with_their_dependencies(requirements: Iterable[str]) -> set[str]:
    """The names of some libraries, and of all that they need, as far as they are installed here."""
    visited: set[tuple[str, str]] = set()
    waiting = [Requirement(text) for text in requirements]
    while waiting:
        requirement = waiting.pop()
        name = canonicalize_name(requirement.name)
        for extra in {"", *requirement.extras}:
            if name != "ecliptic" and (name, extra) not in visited:
                visited.add((name, extra))
                waiting += requirements_of(name, extra)
    return {name for name, _ in visited}


def requirements_of(library: str, extra: str) -> list[Requirement]:
    """What a library needs here, with one of its extras or "". Nothing, if it is not installed."""
    if not _is_installed(library):
        return []
    requirements = map(Requirement, metadata.requires(library) or ())
    return [each for each in requirements if not each.marker or each.marker.evaluate({"extra": extra})]


def _is_installed(library: str) -> bool:
    return any(metadata.distributions(name=library))
