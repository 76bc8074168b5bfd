"""Tidying an FBX file into a form that Assimp reads rightly, and finding what Assimp doesn't tell."""

import base64
from collections import defaultdict
from pathlib import PureWindowsPath

import numpy as np

from engine.assets.formats.fbx_records import Record, as_text, fbx_version, read_records
from engine.assets.formats.polygons import recut
from engine.assets.nodes import PIVOT, PROP, ModelNode
from engine.errors import require

_PROP = f"""
Objects: {{
  Model: 7000000000000000001, "Model::{PROP}", "Mesh" {{ Version: 232 }}
  Geometry: 7000000000000000002, "Geometry::", "Mesh" {{
    Vertices: *9 {{ a: 0,0,0,1,0,0,0,1,0 }} PolygonVertexIndex: *3 {{ a: 0,1,-3 }}
  }}
}}
Connections: {{ C: "OO", 7000000000000000001, 0 C: "OO", 7000000000000000002, 7000000000000000001 }}
"""


class Fbx:
    """Every node stays, since scenes and saves know a node by its index."""

    def __init__(self, data: bytes) -> None:
        version = fbx_version(data)
        require(
            version >= 7100,
            f"FBX {version} is too old to read; export it again as FBX 2011 (7100) or later, or as GLB",
        )
        self._root = root = read_records(data)
        require(root.all("Connections"), "this file is damaged, cut short, or not .fbx")
        skins = [each for each in root.all("Objects", "Deformer") if each.values[2:] == ["Skin"]]
        self.moves = bool(skins or root.all("Objects", "AnimationCurve"))
        """Whether it has skins or clips."""
        self.images: dict[str, bytes] = {}
        """The embedded textures, by `image_key`."""
        for video in root.all("Objects", "Video"):
            self._take_image(video)
        names = [each.values[1] for each in root.all("Objects", "*") if each.values[1:]]
        changed = [
            self._drop_unseen(),
            self._prop_up(),
            *map(_recut, root.all("Objects", "Geometry")),
            any("\ufffd" in str(name) for name in names),
        ]
        self.tidy = "".join(as_text(root)).encode() if any(changed) or self.images else data

    def spans(self) -> dict[str, float]:
        """The seconds of each take."""
        return {
            stack.values[1].partition("::")[2]: (
                _number(stack, "LocalStop", 0) - _number(stack, "LocalStart", 0)
            )
            / 46186158000
            for stack in self._root.all("Objects", "AnimationStack")
        }

    def undo_scales(self, nodes: list[ModelNode]) -> None:
        """Assimp takes no notice of a node that doesn't inherit its parent's scale."""
        models = {each.values[1].partition("::")[2]: each for each in self._root.all("Objects", "Model")}
        for node in nodes:
            name, above = node.name.partition(PIVOT)[0], nodes[node.parent].name
            if name in models and above in models and _number(models[name], "InheritType", 0) == 2:
                given = [
                    p.values[-3:]
                    for p in models[above].all("Properties70", "P")
                    if p.values[0] == "Lcl Scaling"
                ]
                scale = np.array(given[0] if given else (1, 1, 1), float)
                if scale.all():
                    node.matrix[:3, :3] /= scale
                    node.uninherited_scale = scale

    def _take_image(self, video: Record) -> None:
        for content in video.all("Content"):
            data = b"".join(
                each if type(each) is bytes else base64.b64decode(each) for each in content.values
            )
            for name in filter(None, map(video.value, ("RelativeFilename", "Filename", "FileName"))):
                self.images |= {image_key(name): data} if data else {}
        video.children = [each for each in video.children or () if each.name != "Content"]

    def _prop_up(self) -> bool:
        """Assimp refuses a file that shows nothing, such as one of clips alone, so that gets a PROP."""
        root = self._root
        meshes = {
            str(each.values[0]) for each in root.all("Objects", "Geometry") if each.all("PolygonVertexIndex")
        }
        if any(str(link.values[1]) in meshes for link in root.all("Connections", "C")):
            return False
        for section in read_records(_PROP.encode()).all("*"):
            own = root.all(section.name)[0]
            own.children = own.all("*") + section.all("*")
        return True

    def _drop_unseen(self) -> bool:
        """Unlink lines, and the meshes of hidden nodes."""
        root, children = self._root, defaultdict(list)
        links = root.all("Connections")[0]
        for link in links.all("C"):
            children[str(link.values[2])].append(str(link.values[1]))
        models = {str(each.values[0]): each for each in root.all("Objects", "Model")}
        hidden = [
            key
            for key, each in models.items()
            if not _number(each, "Visibility", 1) * _number(each, "Show", 1)
        ]
        for key in hidden:
            heirs = [c for c in children.pop(key, ()) if c in models]
            hidden += [each for each in heirs if _number(models[each], "Visibility Inheritance", 1)]
        kinds = {str(each.values[0]): each.values[2] for each in root.all("Objects", "Geometry")}
        unseen, before = set(hidden), len(links.all("C"))
        links.children = [
            link
            for link in links.all("C")
            if (kind := kinds.get(str(link.values[1]))) != "Line"
            and not (kind and str(link.values[2]) in unseen)
        ]
        return len(links.children) < before


def image_key(path: str) -> str:
    return PureWindowsPath(path).name.casefold()


def _number(record: Record, name: str, default: float) -> float:
    given = [each.values[-1] for each in record.all("Properties70", "P") if each.values[0] == name]
    return float(given[0]) if given else default


def _recut(geometry: Record) -> bool:
    """Drop a mesh's loose edges and cut up its large polygons. Returns whether it had any."""
    for polygons in geometry.all("PolygonVertexIndex"):
        indices = polygons.array()
        sizes = np.diff(np.flatnonzero(indices < 0), prepend=-1)  # a polygon's last index is inverted
        if ((sizes == 3) | (sizes == 4)).all():
            return False
        indices, count = np.where(indices < 0, ~indices, indices)[: sizes.sum()], len(sizes)
        sizes, corners, faces = recut(sizes, geometry.all("Vertices")[0].array().reshape(-1, 3)[indices])
        polygons.packed = new = indices[corners]
        new[sizes.cumsum() - 1] ^= -1
        for layer in geometry.all("*"):
            orders = {"ByPolygonVertex": (corners, len(indices)), "ByPolygon": (faces, count)}
            if found := orders.get(layer.value("MappingInformationType")):
                arrays = [each for each in layer.all("*") if each.packed is not None]
                for each in [a for a in arrays if a.name.endswith("Index")] or arrays:
                    values, (order, old) = each.array(), found
                    if len(values) and len(values) % old == 0:
                        each.packed = values.reshape(old, -1)[order].ravel()
        return True
    return False
