"""Tidying a COLLADA file into a form that Assimp takes."""

from xml.etree import ElementTree

import numpy as np

from engine.assets.formats.polygons import recut
from engine.errors import EngineError


def tidy_collada(data: bytes) -> bytes:
    """With no lines, which SketchUp writes for every edge, and no large polygons."""
    try:
        root = ElementTree.fromstring(data.lstrip())
    except ElementTree.ParseError as error:
        raise EngineError(f"this file is damaged, cut short, or not .dae ({error})") from None
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    for mesh in root.iter("mesh"):
        for lines in [*mesh.findall("lines"), *mesh.findall("linestrips")]:
            mesh.remove(lines)
        for polygons in mesh.findall("polylist"):
            _recut(mesh, polygons)
    return ElementTree.tostring(root, "utf-8")  # type: ignore[no-any-return]


def _recut(mesh: ElementTree.Element, polygons: ElementTree.Element) -> None:
    sizes = np.array(polygons.findtext("vcount", "").split(), int)
    if ((sizes == 3) | (sizes == 4)).all():
        return
    corners = np.array(polygons.findtext("p", "").split(), int).reshape(sizes.sum(), -1)
    source = mesh.findall("vertices/input[@semantic='POSITION']")[0].attrib["source"]
    text = next(s for s in mesh.findall("source") if s.get("id") == source[1:]).findtext("float_array", "")
    offset = int(polygons.findall("input[@semantic='VERTEX']")[0].get("offset", 0))
    sizes, order, _ = recut(sizes, np.array(text.split(), float).reshape(-1, 3)[corners[:, offset]])
    polygons.set("count", str(len(sizes)))
    for name, numbers in (("vcount", sizes), ("p", corners[order])):
        polygons.findall(name)[0].text = " ".join(map(str, numbers.ravel().tolist()))
