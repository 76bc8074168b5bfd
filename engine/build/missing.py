"""Finding the files that a game's code and scenes name, and that its build would lack."""

import ast
import posixpath
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from engine.assets.loading import SUFFIXES
from engine.build.game import Game, is_excluded
from engine.core.files import parse_toml
from engine.errors import EngineError, require

ASSETS = {*SUFFIXES, ".png", ".jpg", ".jpeg", ".webp", ".hdr", ".wav", ".ogg", ".mp3", ".flac"}
ASSETS |= {".ttf", ".otf", ".toml", ".glsl", ".vert", ".frag"}


def check_assets(game: Game) -> None:
    shipped = {name.casefold() for name in game.files}
    faults = []
    for script, text in game.texts(".py"):
        for line, name in sorted(_named_in_code(script, text)):
            tail = "/" + _tidy(name).lstrip("./")  # the code may join it to any folder
            is_written = is_excluded(name, game.exclude) and not (game.folder / name).exists()
            if not (is_written or any(f"/{each}".endswith(tail) for each in shipped)):
                faults.append(f"{script}:{line}: {name!r}")
    for scene, text in game.texts(".toml"):
        with suppress(EngineError):  # if it is a scene, loading it will say what is wrong
            table = parse_toml(text, scene)
            for name in _named_in_scene(table) if "entities" in table else ():
                if _tidy(posixpath.join(posixpath.dirname(scene), name)) not in shipped:
                    faults.append(f"{scene}:{text.count(chr(10), 0, max(text.find(name), 0)) + 1}: {name!r}")
    require(
        not faults,
        "\n  ".join(
            ["these files are missing, excluded, or outside the game's folder:", *dict.fromkeys(faults)]
        )
        + "\nIf the game itself writes one, list its name under `exclude` in pyproject.toml.",
    )


def _tidy(name: str) -> str:
    return posixpath.normpath(name.replace("\\", "/")).casefold()


def _is_asset(text: object) -> bool:
    if not isinstance(text, str) or not set(text).isdisjoint("*{}%\n"):
        return False
    return posixpath.splitext(_tidy(text))[1] in ASSETS


def _named_in_code(script: str, text: str) -> Iterator[tuple[int, str]]:
    """Leaving out docstrings, and the pieces of names that are put together."""
    try:
        nodes = list(ast.walk(ast.parse(text, script)))
    except SyntaxError as error:
        raise EngineError(f"{script}:{error.lineno}: {error.msg}") from None
    wholes = [
        node
        for node in nodes
        if isinstance(node, ast.Expr | ast.JoinedStr) or isinstance(getattr(node, "op", None), ast.Add)
    ]
    pieces = {piece for whole in wholes for piece in ast.iter_child_nodes(whole)}
    for node in nodes:
        if isinstance(node, ast.Constant) and node not in pieces and _is_asset(node.value):
            yield node.lineno, str(node.value)


def _named_in_scene(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        value = [each for key, each in value.items() if key not in ("text", "parent")]
    if isinstance(value, list):
        for each in value:
            yield from _named_in_scene(each)
    elif _is_asset(value):
        yield value
