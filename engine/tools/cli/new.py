"""`ecliptic new`: copying the template, under the name of the new game."""

import os
import re
import secrets
from importlib import resources
from pathlib import Path
from typing import Annotated

import typer

from engine.app.app import App
from engine.errors import EngineError, require
from engine.tools.cli.schema import schema_text

_TEMPLATE_FILES = ("main.py", "scene.toml", "test_main.py", "README.md", "pyproject.toml")
_TEMPLATE_NAME = "mygame"
_TEMPLATE_TITLE = "My game"
_BUILDS_OWN_FOLDERS = ("game", "runtime", "licences")
_LONGEST_TITLE = 40


def new(folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where to put it.")]) -> None:
    """Write a small working game to start from. It never overwrites anything."""
    texts = _texts_of_game(folder.resolve().name)
    taken = [name for name in texts if os.path.lexists(folder / name)]
    require(
        not taken, f"{folder} has {', '.join(taken)} already, so nothing was written; choose another folder"
    )
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for name, text in texts.items():
            with (folder / name).open("x", encoding="utf-8") as file:
                file.write(text)
    except OSError as error:
        raise EngineError(f"{folder}: can't write there: {error.strerror}") from None
    print(f"Wrote a game in {folder}. From there, play it with `python main.py` and test it with `pytest`.")


def _texts_of_game(folder_name: str) -> dict[str, str]:
    """The text of each file, by its name."""
    name = re.sub(r"[^A-Za-z0-9]+", "-", folder_name).strip("-")
    if not name or name.lower() in _BUILDS_OWN_FOLDERS:
        name = _TEMPLATE_NAME
    # Other people's games will have the same name, and may meet this one on a player's machine.
    identity = f"{name}-{secrets.token_hex(3)}"
    words = re.findall(r"[^\W_]+", folder_name)
    title = " ".join(words)[:_LONGEST_TITLE].capitalize() or _TEMPLATE_TITLE

    template = resources.files("engine.tools.cli") / "template"
    texts = {file: (template / file).read_text("utf-8") for file in _TEMPLATE_FILES}
    texts["pyproject.toml"] = texts["pyproject.toml"].replace(_TEMPLATE_NAME, name)
    texts["main.py"] = texts["main.py"].replace(_TEMPLATE_NAME, identity).replace(_TEMPLATE_TITLE, title)
    texts["README.md"] = texts["README.md"].replace(_TEMPLATE_TITLE, title)
    with App() as app:
        texts["scene.schema.json"] = schema_text(app)
    return texts
