"""Tidying an OBJ file and its MTL files into a form that Assimp reads correctly."""

import re
from bisect import bisect
from pathlib import Path

import numpy as np

from engine.assets.formats.polygons import triangulate
from engine.assets.library import MAX_ASSET_BYTES
from engine.assets.paths import locate_or_warn
from engine.ecs.files import read_bytes
from engine.ecs.watching import Sources
from engine.errors import require

_LINE_CONTINUATION = re.compile(r"\\\r?\n")
_MATERIAL_LIBRARY = re.compile(r"^[ \t]*mtllib[ \t]+(.*?)[ \t\r]*$", re.MULTILINE)
_LINE_OR_POINT = re.compile(r"^[ \t]*[lp][ \t].*$", re.MULTILINE)
_VERTEX = re.compile(r"^[ \t]*v[ \t]+(\S+)[ \t]+(\S+)[ \t]+(\S+)", re.MULTILINE)
_LARGE_FACE = re.compile(r"^[ \t]*f((?:[ \t]+[-\d/]+){5,})", re.MULTILINE)


def tidy_obj(data: bytes, path: Path, sources: Sources, folder: Path) -> bytes:
    """The file in UTF-8, with no lines, points or large polygons.

    Its MTL files are joined into one, which is written to `folder`. The result must be saved there too.
    """
    text = _decoded(data)
    require(not _stops_in_mid_line(text), "the file is cut short: it stops in mid-line")
    text = _LINE_CONTINUATION.sub(" ", text)
    text = _split_large_faces(text)
    (folder / "model.mtl").write_bytes(_joined_materials(text, path, sources).encode())
    text = _MATERIAL_LIBRARY.sub("", text)
    text = _LINE_OR_POINT.sub("", text)
    return f"mtllib model.mtl\n{text}\n".encode()


def _decoded(data: bytes) -> str:
    return data.decode("utf-8-sig", "replace")


def _stops_in_mid_line(text: str) -> bool:
    """OBJ has no end mark. A last line with no newline is trusted if it is a whole face, or is not data."""
    words = text.rpartition("\n")[2].split()
    if not words or text.endswith("\r"):
        return False
    keyword, *corners = words
    if keyword == "f":
        slash_counts = {corner.rstrip("/").count("/") for corner in corners}
        return len(corners) < 3 or len(slash_counts) > 1
    return keyword in ("v", "vt", "vn")


def _joined_materials(text: str, path: Path, sources: Sources) -> str:
    """The text of all the MTL files that an OBJ file names."""
    materials = ""
    for name in _MATERIAL_LIBRARY.findall(text):
        file = locate_or_warn("material file", name, path)
        if file is not None:
            sources.add(file)
            materials += _decoded(read_bytes(file, MAX_ASSET_BYTES)) + "\n"
    return materials


def _split_large_faces(text: str) -> str:
    """The text, with each face of five or more corners replaced by triangles."""
    if not _LARGE_FACE.search(text):
        return text
    vertices = list(_VERTEX.finditer(text))
    text_offsets = [vertex.start() for vertex in vertices]
    positions = np.array([vertex.groups() for vertex in vertices], float)

    def as_triangles(face: re.Match[str]) -> str:
        corners = np.array(face[1].split())
        numbers = np.array([int(corner.partition("/")[0]) for corner in corners])
        # Positive numbers count from 1. Negative ones count back from the last vertex above the face.
        vertices_above = bisect(text_offsets, face.start())
        indices = np.where(numbers < 0, vertices_above + numbers, numbers - 1)
        triangles = corners[triangulate(positions[indices])]
        return "\n".join(f"f {' '.join(triangle)}" for triangle in triangles)

    return _LARGE_FACE.sub(as_triangles, text)
