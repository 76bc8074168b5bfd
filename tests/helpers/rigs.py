"""Small glTF files, written without the engine: a builder, and an arm that bends."""

import base64
import json
import math

import numpy as np

from support import write

COMPONENT_TYPES = {"u1": 5121, "<u2": 5123, "<f4": 5126}
"""glTF's code for each of numpy's types."""


class Document(dict):
    """A glTF file's JSON. Each method that adds something returns its index."""

    def __init__(self, **sections):
        super().__init__(asset={"version": "2.0"}, accessors=[], bufferViews=[], buffers=[], **sections)

    def add(self, section, entry):
        self.setdefault(section, []).append(entry)
        return len(self[section]) - 1

    def buffer(self, data):
        uri = "data:;base64," + base64.b64encode(data).decode()
        return self.add("buffers", {"byteLength": len(data), "uri": uri})

    def view(self, data):
        return self.add("bufferViews", {"buffer": self.buffer(data), "byteLength": len(data)})

    def array(self, values, dtype="<f4"):
        """Add an accessor, with a view of its own."""
        rows = np.array(values, dtype).reshape(len(values), -1)
        width = rows.shape[1]
        accessor = {
            "bufferView": self.view(rows.tobytes()),
            "type": {1: "SCALAR", 16: "MAT4"}.get(width, f"VEC{width}"),
            "componentType": COMPONENT_TYPES[dtype],
            "count": len(rows),
        }
        return self.add("accessors", accessor)

    def clip(self, name, *channels):
        """Each channel is (node, path, times, values)."""
        animation = {"name": name, "samplers": [], "channels": []}
        for index, (node, path, times, values) in enumerate(channels):
            animation["samplers"].append({"input": self.array(times), "output": self.array(values)})
            animation["channels"].append({"sampler": index, "target": {"node": node, "path": path}})
        return self.add("animations", animation)

    def save(self, name):
        return write(name, json.dumps(self))


def about_z(degrees):
    """A quaternion."""
    half_angle = math.radians(degrees) / 2
    return 0, 0, math.sin(half_angle), math.cos(half_angle)


def arm(name="arm.gltf", clips=True, prefix="", unit=1.0):
    """A strip 0.4 m wide and 2 m tall that faces +Z, on the joints base (y 0), elbow (1) and hand (2).

    The morph target Long lifts its top by 1 m. `prefix` begins each joint's name, and `unit` is the
    rig's unit of length in metres.
    """
    doc = Document(
        nodes=[
            {"name": "rig", "children": [1], "scale": [unit] * 3},
            {"name": prefix + "base", "children": [2]},
            {"name": prefix + "elbow", "translation": [0, 1 / unit, 0], "children": [3]},
            {"name": prefix + "hand", "translation": [0, 1 / unit, 0]},
            {"name": "strip", "mesh": 0, "skin": 0},
        ]
    )
    heights = np.repeat([0, 1, 1, 2], 2)
    attributes = {
        "POSITION": doc.array([(x, y, 0) for x, y in zip([-0.2, 0.2] * 4, heights, strict=True)]),
        "NORMAL": doc.array([(0, 0, 1)] * 8),
        "JOINTS_0": doc.array([(i // 4, 0, 0, 0) for i in range(8)], "u1"),
        "WEIGHTS_0": doc.array([(1, 0, 0, 0)] * 8),
    }
    shape = {
        "attributes": attributes,
        "indices": doc.array([0, 1, 3, 0, 3, 2, 4, 5, 7, 4, 7, 6], "u1"),
        "material": 0,
    }
    shape["targets"] = [{"POSITION": doc.array([(0, y == 2, 0) for y in heights])}]
    binds = np.tile(np.diag([1 / unit] * 3 + [1]), (2, 1, 1))
    binds[1, 3, 1] = -1 / unit
    doc["meshes"] = [{"primitives": [shape], "extras": {"targetNames": ["Long"]}}]
    doc["materials"] = [{"pbrMetallicRoughness": {"metallicFactor": 0}, "doubleSided": True}]
    doc["skins"] = [{"joints": [1, 2], "inverseBindMatrices": doc.array(binds)}]
    if clips:
        doc.clip("Bend", (2, "rotation", [0, 1], [about_z(0), about_z(90)]))
        doc.clip("Lean", (1, "rotation", [0, 2], [about_z(0), about_z(-60)]))
        doc.clip("Slide", (1, "translation", [0, 1], [(0, 0, 0), (8 / unit, 0, 0)]))
        doc.clip("Back", (1, "translation", [0, 2], [(0, 0, 0), (0, 0, -4 / unit)]))
        doc.clip("Hop", (1, "translation", [0, 0.5, 1], np.array([(0, 0, 0), (0, 1, -1), (0, 0, -2)]) / unit))
        doc.clip("Grow", (4, "weights", [0, 1], [0, 1]))
        doc.clip("Flip", (1, "rotation", [0, 1], [about_z(0), np.negative(about_z(170))]))
        doc.clip(
            "Tilt",
            (1, "rotation", [0], [(0, math.sin(math.pi / 8), 0, math.cos(math.pi / 8))]),
            (0, "scale", [0], [(2, 1, 1)]),
        )
    return doc.save(name)
