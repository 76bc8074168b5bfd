"""Assimp refuses a file with no mesh, such as one of clips alone. So such a file is given a node with
one triangle, which is taken out again after the import."""

from xml.etree import ElementTree

from engine.assets.formats.fbx_records import FbxRecord, read_records

PLACEHOLDER = "ecliptic-prop"
"""The name of that node."""

_FBX_SECTIONS = f"""
Objects: {{
  Model: 7000000000000000001, "Model::{PLACEHOLDER}", "Mesh" {{ Version: 232 }}
  Geometry: 7000000000000000002, "Geometry::", "Mesh" {{
    Vertices: *9 {{ a: 0,0,0,1,0,0,0,1,0 }} PolygonVertexIndex: *3 {{ a: 0,1,-3 }}
  }}
}}
Connections: {{ C: "OO", 7000000000000000001, 0 C: "OO", 7000000000000000002, 7000000000000000001 }}
"""
_COLLADA_NODE = f"""<node id="{PLACEHOLDER}" name="{PLACEHOLDER}">
  <instance_geometry url="#{PLACEHOLDER}-mesh"/>
</node>"""
_COLLADA_MESH = f"""<library_geometries><geometry id="{PLACEHOLDER}-mesh"><mesh>
  <source id="{PLACEHOLDER}-source">
    <float_array id="{PLACEHOLDER}-array" count="9">0 0 0 1 0 0 0 1 0</float_array>
    <technique_common>
      <accessor source="#{PLACEHOLDER}-array" count="3" stride="3">
        <param name="X"/><param name="Y"/><param name="Z"/>
      </accessor>
    </technique_common>
  </source>
  <vertices id="{PLACEHOLDER}-vertices"><input semantic="POSITION" source="#{PLACEHOLDER}-source"/></vertices>
  <triangles count="1">
    <input semantic="VERTEX" source="#{PLACEHOLDER}-vertices" offset="0"/>
    <p>0 1 2</p>
  </triangles>
</mesh></geometry></library_geometries>"""


def add_fbx_placeholder(root: FbxRecord) -> None:
    for addition in read_records(_FBX_SECTIONS.encode()).find_all("*"):
        section = root.find_all(addition.name)[0]
        section.children = section.find_all("*") + addition.find_all("*")


def add_collada_placeholder(root: ElementTree.Element) -> None:
    root.append(ElementTree.fromstring(_COLLADA_MESH))
    root.findall(".//visual_scene")[0].append(ElementTree.fromstring(_COLLADA_NODE))
