"""Finding out whether anything outside the scene that is being edited knows its entities by name."""

import re
from contextlib import suppress
from pathlib import Path

from engine.assets.paths import locate
from engine.ecs.files import parse_toml, read_text
from engine.errors import EngineError
from engine.tools.editor.tables import value_at
from engine.tools.inspector import files_under

_GAME_FOLDER_MARKERS = ("pyproject.toml", "main.py")
_SAVING_CODE = re.compile(r"\b(add_saves|save_game|saves\.save)\b")


def needs_former_names(scene: Path) -> bool:
    """Whether another scene of its game places it, or the game's code seems to, or to keep saved games."""
    for path in dict.fromkeys([*files_under(scene.parent), *files_under(game_folder(scene))]):
        with suppress(EngineError):  # a file that can't be read places nothing
            if path != scene and _knows_names(path, scene):
                return True
    return False


def game_folder(scene: Path) -> Path:
    """The nearest folder with a `pyproject.toml` or a `main.py`, or else the one above the scene's."""
    for folder in scene.parents:
        if any((folder / name).exists() for name in _GAME_FOLDER_MARKERS):
            return folder
    return scene.parent.parent


def _knows_names(path: Path, prefab: Path) -> bool:
    suffix = path.suffix.lower()
    if suffix not in (".toml", ".py"):
        return False
    text = read_text(path)
    if suffix == ".py" and _SAVING_CODE.search(text):
        return True
    if prefab.name.casefold() not in text.casefold():
        return False
    if suffix == ".py":
        return "spawn_prefab" in text
    entities = value_at(parse_toml(text, path), ("entities",))
    if not isinstance(entities, dict):
        return False
    files = [value_at(table, ("prefab",)) for table in entities.values()]
    return any(isinstance(file, str) and locate(file, path.parent) == prefab for file in files)
