"""Small glTF files made of boxes, written for the test that needs them."""

import base64
import json
from itertools import product

import numpy as np

from engine import maths
from rigs import Document

CORNERS = np.array([*product((-1.0, 1.0), repeat=3)])
FACES = np.array([int(corner) for corner in "013032467475045051237276026064157173"])
"""The triangles of a box, as indices into CORNERS."""


class PackedDocument(Document):
    """All of its views share one buffer, as an exporter's do."""

    def __init__(self, **sections):
        super().__init__(**sections)
        self.data = bytearray()

    def view(self, data):
        view = {"buffer": 0, "byteOffset": len(self.data), "byteLength": len(data)}
        self.data += data + bytes(-len(data) % 4)
        return self.add("bufferViews", view)

    def save(self, name):
        uri = "data:application/octet-stream;base64," + base64.b64encode(self.data).decode()
        name.write_text(json.dumps(self | {"buffers": [{"byteLength": len(self.data), "uri": uri}]}))
        return name


def add_mesh(document, mesh):
    attributes = {}
    for name, values in mesh.items():
        if name.isupper():
            attributes[name] = document.array(values, "<u2" if name == "JOINTS_0" else "<f4")
    primitive = {"attributes": attributes, "indices": document.array(mesh.get("indices", FACES), "<u2")}
    targets = mesh.get("targets", {})
    if targets:
        shifts = [np.tile(shift, (len(CORNERS), 1)) for shift in targets.values()]
        primitive["targets"] = [{"POSITION": document.array(shift)} for shift in shifts]
    document.add("meshes", {"primitives": [primitive], "extras": {"targetNames": list(targets)}})


def write_gltf(path, nodes, meshes, clips, binds=None):
    """A mesh is its attributes, `indices` and `targets`. A clip lists (node, path, values over 1 s)."""
    document = PackedDocument(nodes=nodes, meshes=[])
    for mesh in meshes:
        add_mesh(document, mesh)
    if binds is not None:
        skin = {"joints": list(range(len(binds))), "inverseBindMatrices": document.array(binds)}
        document.add("skins", skin)
    for name, channels in clips.items():
        document.clip(name, *[(node, target, [0, 1], values) for node, target, values in channels])
    return document.save(path)


def write_figure(path, clips, hips=1.0, beside=None, lost_weight=None):
    """Nodes 0 to 2 are the hips, chest and head, and the feet are at 0. Each joint moves one box.

    `hips` is their height. `beside` adds a "prop" or a "foot". `lost_weight` replaces one vertex's weights.
    """
    heights = [hips, hips + 0.3, hips + 0.6]
    boxes = [CORNERS * (0.15, hips / 2, 0.15) + (0, hips / 2, 0)]
    boxes += [CORNERS * 0.15 + (0, height, 0) for height in heights[1:]]
    nodes = [
        {"name": "hips", "translation": [0, hips, 0], "children": [1]},
        {"name": "chest", "translation": [0, 0.3, 0], "children": [2]},
        {"name": "head", "translation": [0, 0.3, 0]},
    ]
    if beside == "foot":  # a joint that is no child of the hips, as in a rig made for inverse kinematics
        nodes += [{"name": "foot"}, {"name": "armature", "children": [0, 3]}]
        boxes.append(CORNERS * 0.05 + (0, 0.05, 0))
        heights.append(0)
    nodes.append({"name": "body", "mesh": 0, "skin": 0})
    if beside == "prop":
        nodes.append({"name": "prop", "mesh": 1})

    positions = np.vstack(boxes)
    joints = np.zeros((len(positions), 4))
    joints[:, 0] = np.arange(len(boxes)).repeat(len(CORNERS))
    weights = np.zeros((len(positions), 4))
    weights[:, 0] = 1
    if lost_weight is not None:
        weights[2] = lost_weight
    indices = np.concatenate([FACES + len(CORNERS) * box for box in range(len(boxes))])
    body = {"POSITION": positions, "JOINTS_0": joints, "WEIGHTS_0": weights, "indices": indices}
    binds = [maths.pose_matrix((0, -height, 0)).ravel() for height in heights]
    return write_gltf(path, nodes, [body, {"POSITION": CORNERS * 0.05}], clips, binds)
