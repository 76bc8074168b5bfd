"""Tidying a COLLADA file into a form that Assimp takes."""

from xml.etree import ElementTree

import numpy as np

from engine.assets.formats.polygons import recut
from engine.assets.nodes import PROP
from engine.errors import EngineError

_PROP_NODE = f'<node id="{PROP}" name="{PROP}"><instance_geometry url="#{PROP}-mesh"/></node>'
_PROP_MESH = f"""<library_geometries><geometry id="{PROP}-mesh"><mesh>
<source id="{PROP}-s"><float_array id="{PROP}-a" count="9">0 0 0 1 0 0 0 1 0</float_array><technique_common>
<accessor source="#{PROP}-a" count="3" stride="3">
<param name="X"/><param name="Y"/><param name="Z"/></accessor></technique_common></source>
<vertices id="{PROP}-v"><input semantic="POSITION" source="#{PROP}-s"/></vertices>
<triangles count="1"><input semantic="VERTEX" source="#{PROP}-v" offset="0"/><p>0 1 2</p></triangles>
</mesh></geometry></library_geometries>"""


def tidy_collada(data: bytes) -> bytes:
    """With no lines, which SketchUp writes for every edge, no large polygons, and at least one mesh."""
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
    if root.find(".//instance_geometry") is None and root.find(".//instance_controller") is None:
        root.append(ElementTree.fromstring(_PROP_MESH))
        root.findall(".//visual_scene")[0].append(ElementTree.fromstring(_PROP_NODE))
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
