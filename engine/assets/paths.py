"""Finding files whose paths were written on another system."""

import os
import warnings
from pathlib import Path

from engine.ecs.files import PathLike
from engine.errors import EngineWarning


def _child(folder: Path, name: str) -> Path:
    if os.path.exists(folder / name) or not os.path.isdir(folder):
        return folder / name
    matches = [entry for entry in os.listdir(folder) if entry.casefold() == name.casefold()]
    return folder / (matches[0] if len(matches) == 1 else name)


def locate(path: PathLike, folder: PathLike = ".") -> Path:
    """`path` from `folder`, as Windows would read it: with either slash, and in any letter case."""
    found = Path(os.path.abspath(folder))
    for part in Path(os.fspath(path).replace("\\", "/")).parts:
        found = _child(found, part)
    return Path(os.path.normpath(found))


def locate_beside(path: str, folder: Path) -> Path | None:
    """A file that a model names, perhaps on its author's drive: the longest tail found in `folder`."""
    parts = [part for part in path.replace("\\", "/").split("/") if part]
    tails = ["/".join(parts[start:]) for start in range(len(parts))]
    candidates = (locate(tail, folder) for tail in [*tails, *(f"textures/{name}" for name in parts[-1:])])
    return next(filter(os.path.isfile, candidates), None)


def find_texture(path: str, model: Path) -> Path | None:
    """A model's texture file. A missing one gets a warning, and the model is drawn without it."""
    found = locate_beside(path, model.parent)
    if found is None:
        warnings.warn(
            f"{model}: its texture {path!r} is missing; put it beside the model", EngineWarning, stacklevel=1
        )
    return found
