"""Tidying a COLLADA file into a form that Assimp reads correctly."""

from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np

from engine.assets.formats.placeholder import add_collada_placeholder
from engine.assets.formats.polygons import are_triangles_or_quads, split_large_polygons
from engine.errors import EngineError
from engine.maths.vec import Array


def tidy_collada(data: bytes) -> bytes:
    """The file with no lines, which SketchUp writes for every edge, no large polygons, and some mesh."""
    try:
        root = ElementTree.fromstring(data.lstrip())
    except ElementTree.ParseError as error:
        raise EngineError(f"this file is damaged, cut short, or not .dae ({error})") from None
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]  # This drops the namespace.
    for mesh in root.iter("mesh"):
        for lines in mesh.findall("lines") + mesh.findall("linestrips"):
            mesh.remove(lines)
        for polylist in mesh.findall("polylist"):
            _split_polygons(mesh, polylist)
    if root.find(".//instance_geometry") is None and root.find(".//instance_controller") is None:
        add_collada_placeholder(root)
    tidied: bytes = ElementTree.tostring(root, "utf-8")
    return tidied


def _split_polygons(mesh: Element, polylist: Element) -> None:
    """Leave only triangles and quads in one of a mesh's lists of polygons."""
    sizes = _numbers(polylist, "vcount", int)
    if are_triangles_or_quads(sizes):
        return
    # Each corner has an index for each of the list's inputs, of which the vertex is one.
    corners = _numbers(polylist, "p", int).reshape(sizes.sum(), -1)
    vertex_column = int(polylist.findall("input[@semantic='VERTEX']")[0].get("offset", 0))
    split = split_large_polygons(sizes, _positions(mesh)[corners[:, vertex_column]])
    polylist.set("count", str(len(split.sizes)))
    _set_numbers(polylist, "vcount", split.sizes)
    _set_numbers(polylist, "p", corners[split.source_corners])


def _positions(mesh: Element) -> Array:
    url = mesh.findall("vertices/input[@semantic='POSITION']")[0].attrib["source"]
    source = next(source for source in mesh.findall("source") if source.get("id") == url[1:])
    return _numbers(source, "float_array", float).reshape(-1, 3)


def _numbers(parent: Element, tag: str, dtype: type) -> Array:
    return np.array(parent.findtext(tag, "").split(), dtype)


def _set_numbers(parent: Element, tag: str, numbers: Array) -> None:
    parent.findall(tag)[0].text = " ".join(map(str, numbers.ravel().tolist()))
