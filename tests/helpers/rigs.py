"""Small glTF files, written without the engine."""

import base64
import json
import math

import numpy as np

from support import write


class Document(dict):
    def __init__(self, **given):
        super().__init__(asset={"version": "2.0"}, accessors=[], bufferViews=[], buffers=[], **given)

    def buffer(self, data):
        self["buffers"].append(
            {"byteLength": len(data), "uri": "data:;base64," + base64.b64encode(data).decode()}
        )
        return len(self["buffers"]) - 1

    def array(self, values, dtype="<f4"):
        rows = np.array(values, dtype).reshape(len(values), -1)
        self["bufferViews"].append({"buffer": self.buffer(rows.tobytes()), "byteLength": rows.nbytes})
        kind = {1: "SCALAR", 16: "MAT4"}.get(rows.shape[1], f"VEC{rows.shape[1]}")
        entry = {"type": kind, "componentType": {"<f4": 5126, "u1": 5121}[dtype], "count": len(rows)}
        self["accessors"].append({"bufferView": len(self["bufferViews"]) - 1, **entry})
        return len(self["accessors"]) - 1

    def clip(self, name, *channels):
        """Each channel is (node, path, times, values)."""
        samplers = [
            {"input": self.array(times), "output": self.array(values)} for _, _, times, values in channels
        ]
        targets = [{"sampler": i, "target": {"node": c[0], "path": c[1]}} for i, c in enumerate(channels)]
        self.setdefault("animations", []).append({"name": name, "samplers": samplers, "channels": targets})

    def save(self, name):
        return write(name, json.dumps(self))


def about_z(degrees):
    return 0, 0, math.sin(math.radians(degrees) / 2), math.cos(math.radians(degrees) / 2)


def arm(name="arm.gltf", clips=True, prefix="", unit=1.0):
    """A strip 0.4 m wide and 2 m tall that faces +Z, on the joints base (y 0), elbow (1) and hand (2).

    The morph target Long lifts its top by 1 m.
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
