"""Small glTF files, written for the test that needs them."""

import base64
import json
from itertools import product

import numpy as np

from engine import maths

CORNERS = np.array([*product((-1.0, 1.0), repeat=3)])
FACES = np.array([int(each) for each in "013032467475045051237276026064157173"])


def write_gltf(path, nodes, meshes, clips, binds=None):
    """A mesh is its attributes, `indices` and `targets`. A clip lists (node, path, values over 1 s)."""
    doc, blob = {"asset": {"version": "2.0"}, "nodes": nodes, "accessors": [], "bufferViews": []}, bytearray()

    def put(values, whole=False):
        rows = np.asarray(values, "<u2" if whole else "<f4").reshape(len(values), -1)
        doc["bufferViews"].append({"buffer": 0, "byteOffset": len(blob), "byteLength": rows.nbytes})
        blob.extend(rows.tobytes() + bytes(-rows.nbytes % 4))
        kind = {1: "SCALAR", 3: "VEC3", 4: "VEC4", 16: "MAT4"}[rows.shape[1]]
        number, component = len(doc["accessors"]), 5123 if whole else 5126
        doc["accessors"].append(
            {"bufferView": number, "componentType": component, "count": len(rows), "type": kind}
        )
        return number

    doc["meshes"] = []
    for mesh in meshes:
        shape = {"attributes": {k: put(v, k == "JOINTS_0") for k, v in mesh.items() if k.isupper()}}
        shape["indices"], targets = put(mesh.get("indices", FACES), True), mesh.get("targets", {})
        if targets:
            shape["targets"] = [{"POSITION": put(np.tile(shift, (8, 1)))} for shift in targets.values()]
        doc["meshes"].append({"primitives": [shape], "extras": {"targetNames": [*targets]}})
    if binds is not None:
        doc["skins"] = [{"joints": [*range(len(binds))], "inverseBindMatrices": put(binds)}]
    for name, channels in clips.items():
        targets = [{"sampler": i, "target": {"node": c[0], "path": c[1]}} for i, c in enumerate(channels)]
        samplers = [{"input": put([0, 1]), "output": put(values)} for _, _, values in channels]
        doc.setdefault("animations", []).append({"name": name, "channels": targets, "samplers": samplers})
    uri = "data:application/octet-stream;base64," + base64.b64encode(blob).decode()
    path.write_text(json.dumps(doc | {"buffers": [{"byteLength": len(blob), "uri": uri}]}))
    return path


def write_figure(path, clips, hips=1.0, beside=None, lost_weight=None):
    """Nodes 0 to 2 are the hips, chest and head, and the feet are at 0. `beside` is a "prop" or a "foot"."""
    boxes = [CORNERS * (0.15, hips / 2, 0.15) + (0, hips / 2, 0)]
    boxes += [CORNERS * 0.15 + (0, hips + rise, 0) for rise in (0.3, 0.6)]
    heights = [hips, hips + 0.3, hips + 0.6]
    nodes = [
        {"name": "hips", "translation": [0, hips, 0], "children": [1]},
        {"name": "chest", "translation": [0, 0.3, 0], "children": [2]},
        {"name": "head", "translation": [0, 0.3, 0]},
    ]
    if beside == "foot":  # a joint that is no child of the hips, as in a rig made for inverse kinematics
        nodes += [{"name": "foot"}, {"name": "armature", "children": [0, 3]}]
        boxes, heights = [*boxes, CORNERS * 0.05 + (0, 0.05, 0)], [*heights, 0]
    nodes += [{"name": "body", "mesh": 0, "skin": 0}] + [{"name": "prop", "mesh": 1}] * (beside == "prop")
    joints, weights = np.zeros((2, 8 * len(boxes), 4))
    joints[:, 0], weights[:, 0] = np.arange(len(boxes)).repeat(8), 1
    if lost_weight is not None:
        weights[2] = lost_weight
    body = {"POSITION": np.vstack(boxes), "JOINTS_0": joints, "WEIGHTS_0": weights}
    body["indices"] = np.concatenate([FACES + 8 * i for i in range(len(boxes))])
    binds = [maths.pose_matrix((0, -height, 0)).ravel() for height in heights]
    return write_gltf(path, nodes, [body, {"POSITION": CORNERS * 0.05}], clips, binds)
