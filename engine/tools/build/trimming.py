"""Taking out of a build what its game will never open."""

from pathlib import Path

from engine.tools.build.code import Script
from engine.tools.build.game import Game
from engine.tools.build.python import remove

_ONLY_FOR_SQLITE = "python/lib/libsqlite3* python/lib/*/lib-dynload/_sqlite3* python/**/*sqlite3.*"
_ONLY_FOR_AVIF = "libraries/pillow.libs/libavif* libraries/PIL/_avif.*"
_WITHOUT_SOURCES = ("python", "libraries/numpy", "libraries/PIL")
"""Their bytecode is enough. The engine's sources stay, so that a crash's log can quote them."""


def trim(game: Game, scripts: list[Script], runtime: Path) -> None:
    """Call it once the modules are compiled. A dependency of the game's own may use anything."""
    for folder in _WITHOUT_SOURCES:
        _keep_only_bytecode(runtime / folder)
    if game.own_dependencies():
        return
    imported = {each.module.partition(".")[0] for script in scripts for each in script.imports()}
    if imported.isdisjoint({"sqlite3", "shelve", "dbm"}):
        remove(runtime, _ONLY_FOR_SQLITE)
    if not any(_may_hold_avif(game, name) for name in game.files):
        remove(runtime, _ONLY_FOR_AVIF)


def _may_hold_avif(game: Game, name: str) -> bool:
    """A file that names the format, or a picture in it, whatever it is called or packed inside."""
    data = game.read(name)
    if name.lower().endswith((".py", ".toml", ".gltf", ".json", ".txt")):
        return b"avif" in data.lower()
    return b"ftypavi" in data or name.lower().endswith(".avif")


def _keep_only_bytecode(folder: Path) -> None:
    """Python imports a .pyc file that stands where its source would."""
    for cache in list(folder.rglob("__pycache__")):
        for compiled in cache.iterdir():
            source = cache.parent / f"{compiled.name.rsplit('.', 2)[0]}.py"
            compiled.replace(source.with_suffix(".pyc"))
            source.unlink()
        cache.rmdir()
