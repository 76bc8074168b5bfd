"""Finding files whose paths were written on another system."""

import os
import warnings
from pathlib import Path

from engine.ecs.files import PathLike
from engine.errors import EngineWarning

PROBES_SUFFIX = ".probes"
"""That of a file of baked light."""


def locate(path: PathLike, folder: PathLike = ".") -> Path:
    """`path` from `folder`, as Windows would read it: with either slash, and in any letter case."""
    exact = os.path.join(folder, os.fspath(path).replace("\\", "/"))
    if os.path.exists(exact):
        return Path(os.path.abspath(exact))
    located = Path(os.path.abspath(folder))
    for name in Path(os.fspath(path).replace("\\", "/")).parts:
        located = _child_in_any_case(located, name)
    return Path(os.path.normpath(located))


def _child_in_any_case(folder: Path, name: str) -> Path:
    """`folder / name`. If that is missing and just one entry differs from it only in case, that entry."""
    if os.path.exists(folder / name) or not os.path.isdir(folder):
        return folder / name
    matches = [entry for entry in os.listdir(folder) if entry.casefold() == name.casefold()]
    if len(matches) == 1:
        return folder / matches[0]
    return folder / name


def locate_beside(path: str, folder: Path) -> Path | None:
    """Find a file that a model in `folder` names, perhaps by a path on its author's drive.

    For "C:/art/skin.png", it tries that path, "art/skin.png", "skin.png", and then "textures/skin.png".
    """
    names = [name for name in path.replace("\\", "/").split("/") if name]
    candidates = ["/".join(names[start:]) for start in range(len(names))]
    if names:
        candidates.append(f"textures/{names[-1]}")
    for candidate in candidates:
        file = locate(candidate, folder)
        if os.path.isfile(file):
            return file
    return None


def locate_or_warn(kind: str, path: str, model: Path) -> Path | None:
    """Find a file that a model can be drawn without, such as a texture. Warn if it is missing."""
    file = locate_beside(path, model.parent)
    if file is None:
        message = f"{model}: its {kind} {path!r} is missing; put it beside the model"
        warnings.warn(message, EngineWarning, stacklevel=1)
    return file
