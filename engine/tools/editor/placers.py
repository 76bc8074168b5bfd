"""Finding out whether the scene that is being edited is used as a prefab."""

from contextlib import suppress
from pathlib import Path

from engine.assets.paths import locate
from engine.ecs.files import parse_toml, read_text
from engine.errors import EngineError
from engine.tools.editor.change import value_at
from engine.tools.inspector.offers import files_under

_AT_THE_TOP = ("pyproject.toml", "main.py")


def is_placed_elsewhere(prefab: Path) -> bool:
    """Whether a scene or the code of its game places it.

    The game's folder is the nearest with a `pyproject.toml` or a `main.py`, or else the one above.
    """
    tops = (folder for folder in prefab.parents if any((folder / name).exists() for name in _AT_THE_TOP))
    game = next(tops, prefab.parent.parent)
    for path in dict.fromkeys([*files_under(prefab.parent), *files_under(game)]):
        with suppress(EngineError):  # a file that can't be read places nothing
            if path != prefab and _places(path, prefab):
                return True
    return False


def _places(path: Path, prefab: Path) -> bool:
    suffix = path.suffix.lower()
    if suffix not in (".toml", ".py"):
        return False
    text = read_text(path)
    if prefab.name.casefold() not in text.casefold():
        return False
    if suffix == ".py":
        return "spawn_prefab" in text
    entities = value_at(parse_toml(text, path), ("entities",))
    named = (
        [value_at(table, ("prefab",)) for table in entities.values()] if isinstance(entities, dict) else []
    )
    return any(isinstance(name, str) and locate(name, path.parent) == prefab for name in named)
