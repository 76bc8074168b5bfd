"""The terms of the libraries and fonts that a build carries."""

import json
import re
import shutil
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path
from typing import Any

from engine.tools.build.game import Game

_TEXTS = Path(__file__).with_name("licence_texts")
"""`spdx` has standard licences by their names. `pygame` has those that pygame-ce's wheels lack."""
_IN_PYGAME = "LGPL-2.0 LGPL-2.1 GPL-2.0 GPL-3.0 Apache-2.0 CC0-1.0 MIT"
"""The standard licences that its notices refer to."""
_LICENCE = re.compile(r"licen[cs]e|copying|notice|authors|lgpl|\bofl\b", re.IGNORECASE)
_ABOUT = (
    "Name",
    "Version",
    "Author",
    "Author-email",
    "Home-page",
    "Project-URL",
    "License-Expression",
    "License",
)


def keep_licence(library: metadata.Distribution, licences: Path) -> list[str]:
    """Returns a note if there is no text to be had."""
    folder = licences / f"{library.name}-{library.version}"
    folder.mkdir(parents=True, exist_ok=True)
    files = [file for file in library.files or () if Path(file.locate()).is_file()]
    for file in files:
        if _LICENCE.search(str(file)) and file.suffix not in (".py", ".pyc"):
            shutil.copyfile(file.locate(), folder / "-".join(file.parts[1:] or file.parts))
    lines = [f"{key}: {value}" for key in _ABOUT for value in library.metadata.get_all(key) or ()]
    lines += [each for each in library.metadata.get_all("Classifier") or () if each.startswith("License")]
    if not any(folder.iterdir()):
        _add_standard_texts(" ".join(line for line in lines if line.startswith("License")), folder)
    has_text = any(folder.iterdir())
    (folder / "about.txt").write_text("\n".join(lines) + "\n", "utf-8")
    for file in files:
        if file.parent.name == "sboms" and file.name.endswith(".cyclonedx.json"):
            _add_components(json.loads(file.read_binary()), folder / "inside")
    if library.name == "pygame-ce":
        shutil.copytree(_TEXTS / "pygame", folder / "inside")
        _add_standard_texts(_IN_PYGAME, folder / "inside")
    return [] if has_text else [f"{library.name} comes with no licence text; ask its makers for one"]


def _add_components(bill: dict[str, Any], folder: Path) -> None:
    """A wheel of Rust code lists the crates that were compiled into it, but not their licences' texts."""
    lines = ["These are compiled into the library. The texts of their licences are in this folder."]
    expressions = []
    for component in bill.get("components", ()):
        terms = " AND ".join(_terms_of(component))
        links = [each["url"] for each in component.get("externalReferences", ()) if each["type"] == "vcs"]
        authors = component.get("author") or f"the {component['name']} developers"
        lines += ["", f"{component['name']} {component.get('version', '')}", f"    Copyright {authors}"]
        lines += [f"    {each}" for each in (terms, *links)]
        expressions.append(terms)
    folder.mkdir(exist_ok=True)
    (folder / "components.txt").write_text("\n".join(lines) + "\n", "utf-8")
    _add_standard_texts(" ".join(expressions), folder)


def _terms_of(component: dict[str, Any]) -> Iterator[str]:
    for entry in component.get("licenses", ()):
        licence = entry.get("license", {})
        yield entry.get("expression") or licence.get("id") or licence.get("name", "")


def _add_standard_texts(expression: str, folder: Path) -> None:
    names = {re.sub(r"-only|-or-later", "", word) for word in re.findall(r"[\w.-]+", expression)}
    for text in (_TEXTS / "spdx").iterdir():
        if text.stem in names:
            shutil.copyfile(text, folder / text.name)


def keep_font_licences(game: Game, licences: Path) -> list[str]:
    """A font's terms are taken to be those in its folder. Returns a note for each font that has none."""
    notes = []
    for font in (Path(name) for name in game.files if name.lower().endswith((".ttf", ".otf"))):
        beside = [name for name in game.files if Path(name).parent == font.parent]
        texts = [name for name in beside if _LICENCE.search(Path(name).name)]
        for name in texts:
            (licences / font.stem).mkdir(exist_ok=True)
            (licences / font.stem / Path(name).name).write_bytes(game.read(name))
        if not texts:
            notes.append(f"{font.as_posix()} has no licence beside it; most fonts need theirs handed out too")
    return notes
