"""Finding the modules that a game imports, however late, and that its build would lack."""

import sys
from collections.abc import Callable, Iterable
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from engine.errors import EngineError
from engine.tools.build.code import Script
from engine.tools.build.game import Game
from engine.tools.build.python import SPARE_MODULES
from engine.tools.build.selection import TEST


def scripts_of(game: Game) -> list[Script]:
    """Its Python files. One that looks like a test joins the game if the game imports it."""
    scripts = [Script(name, game.read(name)) for name in game.files if name.lower().endswith(".py")]
    for script in scripts:  # which grows meanwhile
        files = tuple(f"/{file}" for each in script.imports() for file in _files_of(each.module))
        for name in [name for name, reason in game.left_out.items() if reason == TEST]:
            if game.folder and f"/{name}".endswith(files):
                del game.left_out[name]
                game.files[name] = game.folder / name
                scripts.append(Script(name, game.read(name)))
    return scripts


def imported_libraries(scripts: list[Script]) -> set[str]:
    """The installed distributions that they import from."""
    providers = metadata.packages_distributions()
    modules = {each.module.partition(".")[0] for script in scripts for each in script.imports()}
    return {canonicalize_name(name) for module in modules for name in providers.get(module, ())}


def check_declared(game: Game, scripts: list[Script], needs: list[str]) -> None:
    """From what is installed here, so that a mistake is named before anything is fetched."""
    providers = metadata.packages_distributions()
    coming = _with_their_needs(needs)

    def is_provided(module: str) -> bool:
        if game.dependencies and not all(map(_is_installed, coming)):
            return True  # only installing them will tell
        return any(canonicalize_name(name) in coming for name in providers.get(module, ()))

    _check(game, scripts, is_provided)


def check_installed(game: Game, scripts: list[Script], libraries: Path) -> None:
    names = {path.name.partition(".")[0] for path in libraries.iterdir()}
    _check(game, scripts, names.__contains__)


def _check(game: Game, scripts: list[Script], is_provided: Callable[[str], bool]) -> None:
    faults = []
    for script in scripts:
        for line, module, is_optional, is_member in script.imports():
            top = module.partition(".")[0]
            place = f"{script.name}:{line}"
            lacking = next((name for name in _files_of(module) if name in game.left_out), None)
            if lacking and not is_optional:
                faults.append(f"{place}: {lacking} is {game.left_out[lacking]}; list it under `include`")
            elif is_optional or is_member or top == "engine" or _is_own(game, top):
                continue
            elif top in SPARE_MODULES:
                faults.append(f"{place}: a built game's Python has no {top}")
            elif top not in sys.stdlib_module_names and not is_provided(top):
                faults.append(f"{place}: {top}; {_remedy(top)}")
    if faults:
        lines = ["the game imports modules that its build would lack:", *dict.fromkeys(faults)]
        hint = "\nThose lists are in pyproject.toml. List a script that the game never runs under `exclude`."
        raise EngineError("\n  ".join(lines) + hint)


def _is_own(game: Game, module: str) -> bool:
    """In any folder, since the game may add that to sys.path."""
    for name in game.files:
        *folders, file = name.split("/")
        is_code = file.endswith((".py", ".pyc", ".so", ".pyd"))
        if is_code and (module in folders or module == file.partition(".")[0]):
            return True
    return False


def _remedy(module: str) -> str:
    names = [name for name in metadata.packages_distributions().get(module, ()) if name != "ecliptic"]
    if names:
        return f'add "{names[0]}" to `dependencies`'
    return "move it into the game's folder, or add its library to `dependencies`"


def _files_of(module: str) -> list[str]:
    """The files that importing it may run."""
    parts = module.split(".")
    packages = ["/".join(parts[:count]) for count in range(1, len(parts) + 1)]
    return [*(f"{package}/__init__.py" for package in packages), *(f"{package}.py" for package in packages)]


def _with_their_needs(requirements: Iterable[str]) -> set[str]:
    found: set[tuple[str, str]] = set()
    waiting = [Requirement(each) for each in requirements]
    while waiting:
        requirement = waiting.pop()
        name = canonicalize_name(requirement.name)
        for extra in {"", *requirement.extras}:
            if (name, extra) in found or name == "ecliptic":
                continue
            found.add((name, extra))
            for text in (metadata.requires(name) or ()) if _is_installed(name) else ():
                need = Requirement(text)
                if not need.marker or need.marker.evaluate({"extra": extra}):
                    waiting.append(need)
    return {name for name, _ in found}


def _is_installed(name: str) -> bool:
    return any(metadata.distributions(name=name))
