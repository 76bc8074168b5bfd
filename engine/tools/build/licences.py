"""The terms of the libraries and fonts that a build carries."""

import json
import re
import shutil
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path
from typing import Any, TypeAlias

from engine.tools.build.project import GameProject

_CycloneDx: TypeAlias = dict[str, Any]
"""Part of a software bill of materials, as parsed JSON."""

_TEXTS = Path(__file__).with_name("licence_texts")
"""`spdx` has standard licences by their names. `pygame` has those that pygame-ce's wheels lack."""
_LICENCES_IN_PYGAME = "LGPL-2.0 LGPL-2.1 GPL-2.0 GPL-3.0 Apache-2.0 CC0-1.0 MIT"
"""The standard licences that its notices refer to."""
_BILL_ENDINGS = (".cyclonedx.json", "sbom.json")
_UNSTATED_LICENCES = {"openssl": "Apache-2.0"}
"""Those of components that a bill lists with none."""
_LICENCE_FILE_NAME = re.compile(r"licen[cs]e|copying|notice|authors|lgpl|\bofl\b", re.IGNORECASE)
_METADATA_KEYS = (
    *("Name", "Version", "Author", "Author-email", "Home-page", "Project-URL"),
    *("License-Expression", "License"),
)


def keep_licence(library: metadata.Distribution, licences: Path) -> list[str]:
    """Write a folder with its terms, and those of what is compiled into it. Returns a note if it has none."""
    folder = licences / f"{library.name}-{library.version}"
    folder.mkdir(parents=True, exist_ok=True)
    files = [file for file in library.files or () if Path(file.locate()).is_file()]
    about = _lines_about(library)

    for file in files:
        if _LICENCE_FILE_NAME.search(str(file)) and file.suffix not in (".py", ".pyc"):
            flat_name = "-".join(file.parts[1:] or file.parts)
            shutil.copyfile(file.locate(), folder / flat_name)
    if not any(folder.iterdir()):
        _add_standard_texts(" ".join(line for line in about if line.startswith("License")), folder)
    notes = []
    if not any(folder.iterdir()):
        notes.append(f"{library.name} comes with no licence text; ask its makers for one")
    (folder / "about.txt").write_text("\n".join(about) + "\n", "utf-8")

    bills = [file for file in files if file.parent.name == "sboms" and file.name.endswith(_BILL_ENDINGS)]
    components = [each for file in bills for each in json.loads(file.read_binary()).get("components", ())]
    if components:
        _add_components(components, folder / "inside")
    if library.name == "certifi":  # Its notice only points to the text.
        _add_standard_texts("MPL-2.0", folder)
    if library.name == "pygame-ce":
        shutil.copytree(_TEXTS / "pygame", folder / "inside")
        _add_standard_texts(_LICENCES_IN_PYGAME, folder / "inside")
    return notes


def _lines_about(library: metadata.Distribution) -> list[str]:
    """Who made it, and the names of its licences."""
    lines = []
    for key in _METADATA_KEYS:
        lines += [f"{key}: {value}" for value in library.metadata.get_all(key) or ()]
    classifiers = library.metadata.get_all("Classifier") or ()
    return lines + [classifier for classifier in classifiers if classifier.startswith("License")]


def _add_components(components: list[_CycloneDx], folder: Path) -> None:
    """A wheel of Rust code lists the crates that were compiled into it, but not their licences' texts."""
    lines = ["These are compiled into the library. The texts of their licences are in this folder."]
    expressions = []
    for component in components:
        expression = " AND ".join(_licences_of(component)) or _UNSTATED_LICENCES.get(component["name"], "")
        expressions.append(expression)
        authors = component.get("author") or f"the {component['name']} developers"
        lines.append("")
        lines.append(f"{component['name']} {component.get('version', '')}")
        lines.append(f"    Copyright {authors}")
        lines.append(f"    {expression}")
        for reference in component.get("externalReferences", ()):
            if reference["type"] == "vcs":
                lines.append(f"    {reference['url']}")
    folder.mkdir(exist_ok=True)
    (folder / "components.txt").write_text("\n".join(lines) + "\n", "utf-8")
    _add_standard_texts(" ".join(expressions), folder)


def _licences_of(component: _CycloneDx) -> Iterator[str]:
    for entry in component.get("licenses", ()):
        licence = entry.get("license", {})
        yield entry.get("expression") or licence.get("id") or licence.get("name", "")


def _add_standard_texts(expression: str, folder: Path) -> None:
    """Copy the text of each licence that an SPDX expression names."""
    names = {re.sub(r"-only|-or-later", "", word) for word in re.findall(r"[\w.-]+", expression)}
    for text in (_TEXTS / "spdx").iterdir():
        if text.stem in names:
            shutil.copyfile(text, folder / text.name)


def keep_font_licences(game: GameProject, licences: Path) -> list[str]:
    """A font's terms are taken to be those in its folder. Returns a note for each font that has none."""
    notes = []
    paths = [Path(name) for name in game.files]
    for font in paths:
        if font.suffix.lower() not in (".ttf", ".otf"):
            continue
        texts = [
            path for path in paths if path.parent == font.parent and _LICENCE_FILE_NAME.search(path.name)
        ]
        for text in texts:
            (licences / font.stem).mkdir(exist_ok=True)
            (licences / font.stem / text.name).write_bytes(game.read(text.as_posix()))
        if not texts:
            notes.append(f"{font.as_posix()} has no licence beside it; most fonts need theirs handed out too")
    return notes
