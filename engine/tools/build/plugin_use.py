"""Which of the standard plugins a game may use, judged by the names in its files.

Playing the game would not tell, since a name may be used only in its last level. So a plugin counts as used
if any name in its `wakes_on` is in the game's code or data, in any letter case, as scenes allow. To count too
many costs only size. `App(plugins=...)` rules none out, since `add_plugin` may add one at any time.
"""

import re
from collections.abc import Iterator
from pathlib import Path

from engine.app.plugins import Plugin
from engine.app.standard_plugins import STANDARD_PLUGINS
from engine.tools.build.file_kinds import is_recording, is_saved_game
from engine.tools.build.file_references import MEDIA_SUFFIXES
from engine.tools.build.project import GameProject
from engine.tools.build.scripts import GameScript

_NOT_DATA = (".py", ".md", ".rst", ".po", ".pot", *MEDIA_SUFFIXES)
_COMPRESSED_STARTS = (
    b"PK\x03\x04",
    b"\x1f\x8b",
    b"BZh",
    b"\xfd7zXZ",
    b"\x28\xb5\x2f\xfd",
    b"\x78\x9c",
    b"\x78\xda",
)
"""How zip, gzip, bzip2, xz, Zstandard and zlib start."""
_WORD = re.compile(r"\w+", re.ASCII)
_APP_METHODS = {"ui": ("screen", "hud")}
"""The methods of App that wake a plugin, though the game names nothing of it."""


def plugins_used(game: GameProject, scripts: list[GameScript]) -> list[Plugin]:
    """Those that the game names, and those that they need."""
    if _may_use_anything(game, scripts):
        return list(STANDARD_PLUGINS)
    words: set[str] = set()
    for text in texts_of(game, scripts):
        words.update(_WORD.findall(text))

    by_name = {plugin.name: plugin for plugin in STANDARD_PLUGINS}
    used = [plugin for plugin in STANDARD_PLUGINS if not words.isdisjoint(_names_of(plugin))]
    for plugin in used:  # The list grows meanwhile.
        needed = [by_name[name] for name in plugin.needs if isinstance(name, str)]
        used += [other for other in needed if other not in used]
    return used


def texts_of(game: GameProject, scripts: list[GameScript]) -> Iterator[str]:
    """The names and texts in the game's code, and the contents of its data files, all case-folded."""
    for script in scripts:
        yield from map(str.casefold, script.names_and_texts())
    for data in _data_files_of(game):
        yield data.decode("latin-1").lower()  # A binary file, such as a pickle, may hold names too.


def _names_of(plugin: Plugin) -> list[str]:
    """A game uses the plugin's own name to import its package, or in `needs`."""
    names = [plugin.name, *plugin.wakes_on, *_APP_METHODS.get(plugin.name, ())]
    return [name.casefold() for name in names]


def _data_files_of(game: GameProject) -> Iterator[bytes]:
    for name in game.files:
        if not name.lower().endswith(_NOT_DATA):
            yield game.read(name)


def _may_use_anything(game: GameProject, scripts: list[GameScript]) -> bool:
    """Whether it has code or data whose names a build can't see."""
    if game.other_dependencies() or any(script.inspects_engine() for script in scripts):
        return True
    paths = [source for source in game.files.values() if isinstance(source, Path)]
    if any(is_saved_game(path) or is_recording(path) for path in paths):
        return True
    return any(data.startswith(_COMPRESSED_STARTS) for data in _data_files_of(game))


def goes_online(game: GameProject, scripts: list[GameScript]) -> bool:
    """Whether the game's code hosts or joins, or its dependencies ask for `ecliptic[online]`.

    "net" alone is too common a word, and those libraries are too large to carry on a guess.
    """
    if "online" in game.extras_of_engine():
        return True
    paths = [path for script in scripts for path in script.attribute_paths()]
    last_names = {path.rpartition(".")[2] for path in paths}
    if "add_online" in last_names or {"net", "host"} <= last_names:
        return True
    return any(f".{path}".endswith((".net.join", ".app.net")) for path in paths)
