"""ecliptic new"""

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

FILES = ("main.py", "scene.toml", "test_main.py", "README.md", "pyproject.toml")


def new(folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where to put it.")]) -> None:
    """Write a small working game to start from. It never overwrites anything."""
    texts = {
        name: (resources.files("engine.tools.cli") / "template" / name).read_text("utf-8") for name in FILES
    }
    name = re.sub(r"[^A-Za-z0-9]+", "-", folder.resolve().name).strip("-")
    if name.lower() in ("", "game", "runtime", "licences"):  # a build has folders of these names
        name = "mygame"
    title = " ".join(re.findall(r"[^\W_]+", folder.resolve().name))[:40].capitalize() or "My game"
    texts["pyproject.toml"] = texts["pyproject.toml"].replace("mygame", name)
    # Other people's games will have the same name, and may meet this one on a player's machine.
    texts["main.py"] = texts["main.py"].replace("mygame", f"{name}-{secrets.token_hex(3)}")
    for titled in ("main.py", "README.md"):
        texts[titled] = texts[titled].replace("My game", title)
    with App() as app:
        texts["scene.schema.json"] = schema_text(app)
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
