"""Tidying an OBJ file and its MTL files into a form that Assimp takes."""

import re
import warnings
from bisect import bisect
from pathlib import Path

import numpy as np

from engine.assets.formats.polygons import triangles_of
from engine.assets.library import MAX_ASSET_BYTES
from engine.assets.paths import locate_beside
from engine.ecs.files import read_bytes
from engine.ecs.watching import Sources
from engine.errors import EngineWarning, require

_LIBRARY = re.compile(r"^[ \t]*mtllib[ \t]+(.*?)[ \t\r]*$", re.MULTILINE)
_LINES_AND_POINTS = re.compile(r"^[ \t]*[lp][ \t].*$", re.MULTILINE)
_VERTEX = re.compile(r"^[ \t]*v[ \t]+(\S+)[ \t]+(\S+)[ \t]+(\S+)", re.MULTILINE)
_LARGE_FACE = re.compile(r"^[ \t]*f((?:[ \t]+[-\d/]+){5,})", re.MULTILINE)


def tidy_obj(data: bytes, path: Path, sources: Sources, folder: Path) -> Path:
    """Write a copy into `folder`: no lines, points or large polygons, UTF-8 names, its materials found."""
    text = data.decode("utf-8-sig", "replace")
    require(text.endswith(("\n", "\r")) or _ends_well(text), "the file is cut short: it stops in mid-line")
    text, materials = _triangulated(re.sub(r"\\\r?\n", " ", text)), []
    for name in _LIBRARY.findall(text):
        file = locate_beside(name, path.parent)
        if file is None:
            warnings.warn(
                f"{path}: its material file {name!r} is missing; put it beside the model",
                EngineWarning,
                stacklevel=1,
            )
        else:
            sources.add(file)
            materials.append(read_bytes(file, MAX_ASSET_BYTES).decode("utf-8-sig", "replace"))
    (folder / "model.mtl").write_bytes("\n".join([*materials, ""]).encode())
    (folder / "model.obj").write_bytes(
        f"mtllib model.mtl\n{_LINES_AND_POINTS.sub('', _LIBRARY.sub('', text))}\n".encode()
    )
    return folder / "model.obj"


def _triangulated(text: str) -> str:
    if not _LARGE_FACE.search(text):
        return text
    vertices = [*_VERTEX.finditer(text)]
    places, points = (
        [each.start() for each in vertices],
        np.array([each.groups() for each in vertices], float),
    )

    def cut(face: re.Match[str]) -> str:
        corners = np.array(face[1].split())
        numbers = np.array([int(corner.partition("/")[0]) for corner in corners])
        own = points[np.where(numbers < 0, bisect(places, face.start()) + numbers, numbers - 1)]
        return "\n".join(f"f {' '.join(triangle)}" for triangle in corners[triangles_of(own)])

    return _LARGE_FACE.sub(cut, text)


def _ends_well(text: str) -> bool:
    """OBJ has no end mark. A last line with no newline is trusted if it is a whole face, or no data."""
    word, *rest = text.rpartition("\n")[2].split() or [""]
    if word == "f":
        return len(rest) >= 3 and len({corner.rstrip("/").count("/") for corner in rest}) == 1
    return word not in ("v", "vt", "vn")
