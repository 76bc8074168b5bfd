"""Taking out of a build what its game will never open."""

from pathlib import Path

from engine.app.plugins import Plugin
from engine.app.standard_plugins import STANDARD_PLUGINS
from engine.tools.build.folders import remove_matching
from engine.tools.build.import_checks import imported_packages
from engine.tools.build.language_data import trim_language_data
from engine.tools.build.project import GameProject
from engine.tools.build.scripts import GameScript

_MODULES_USING_SQLITE = {"sqlite3", "shelve", "dbm"}
_ONLY_FOR_SQLITE = "python/lib/libsqlite3* python/lib/*/lib-dynload/_sqlite3* python/**/*sqlite3.*"
_ONLY_FOR_AVIF = "libraries/pillow.libs/libavif* libraries/PIL/_avif.*"
_ONLY_FOR_PILLOWS_FONTS_AND_PROFILES = """
    libraries/PIL/_imagingft.* libraries/pillow.libs/libharfbuzz* libraries/pillow.libs/libfreetype*
    libraries/PIL/_imagingcms.* libraries/pillow.libs/liblcms2*
"""
"""The engine draws text with pygame, and reads no colour profile."""
_ONLY_FOR_DISTUTILS = "python/lib/*/distutils python/Lib/distutils"
_ONLY_FOR_DEVELOPING = "libraries/numpy/_core/_simd.* libraries/numpy/f2py libraries/**/*.pyi"
"""A module for numpy's own tests, its tool for wrapping Fortran, and what type checkers read."""
_MACHINE_CODE = "libraries/engine/compiler/runtime/code/*"
_TOOLS_THAT_NO_PLAYER_RUNS = f"""
    libraries/engine/tools/baking libraries/engine/tools/inspector {_MACHINE_CODE}/engine.tools.*
"""
_WITHOUT_SOURCES = (
    "python",
    *(f"libraries/{name}" for name in ("numpy", "PIL", "cffi", "pycparser", "filelock", "tomlkit", "babel")),
)
"""Their bytecode is enough. The engine's sources stay, so that a crash's log can quote them."""


def trim(game: GameProject, scripts: list[GameScript], runtime: Path) -> None:
    """Call it once the modules are compiled."""
    for folder in _WITHOUT_SOURCES:
        _keep_only_bytecode(runtime / folder)
    trim_language_data(game, scripts, runtime / "libraries")
    remove_matching(runtime, _TOOLS_THAT_NO_PLAYER_RUNS)
    for plugin in STANDARD_PLUGINS:
        if _lacks_library(plugin, runtime / "libraries"):  # Its classes stay, since errors name them.
            remove_matching(runtime, f"{_MACHINE_CODE}/{plugin.package}.*")
    if game.other_dependencies():  # They may use anything.
        return
    remove_matching(runtime, _ONLY_FOR_DEVELOPING)
    imported = imported_packages(scripts)
    if imported.isdisjoint(_MODULES_USING_SQLITE):
        remove_matching(runtime, _ONLY_FOR_SQLITE)
    if "PIL" not in imported:
        remove_matching(runtime, _ONLY_FOR_PILLOWS_FONTS_AND_PROFILES)
    if "distutils" not in imported:
        remove_matching(runtime, _ONLY_FOR_DISTUTILS)
    if not any(_may_hold_avif(game, name) for name in game.files):
        remove_matching(runtime, _ONLY_FOR_AVIF)


def _lacks_library(plugin: Plugin, libraries: Path) -> bool:
    """Whether a plugin can't run, for want of one of its own libraries or of another plugin's."""
    if not all((libraries / name).exists() for name in plugin.libraries):
        return True
    return any(_lacks_library(other, libraries) for other in STANDARD_PLUGINS if other.name in plugin.needs)


def _may_hold_avif(game: GameProject, name: str) -> bool:
    """Whether a file names the format, or has a picture in it, whatever it is called or packed inside."""
    data = game.read(name)
    if name.lower().endswith((".py", ".toml", ".gltf", ".json", ".txt")):
        return b"avif" in data.lower()
    return b"ftypavi" in data or name.lower().endswith(".avif")


def _keep_only_bytecode(folder: Path) -> None:
    """Python imports a .pyc file that stands where its source would."""
    for cache in list(folder.rglob("__pycache__")):
        for compiled in cache.iterdir():
            module, _tag, _suffix = compiled.name.rsplit(".", 2)
            compiled.replace(cache.parent / f"{module}.pyc")
            (cache.parent / f"{module}.py").unlink()
        cache.rmdir()
