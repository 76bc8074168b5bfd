"""Tidying an FBX file into a form that Assimp reads correctly, and finding what Assimp doesn't report.

Each record under "Objects" has the values (id, "Class::name", kind). Each "C" record under "Connections"
joins two of them, and has the values (type, child's id, parent's id). A "Model" is a node.
"""

import base64
from collections import defaultdict
from dataclasses import replace
from pathlib import PureWindowsPath

import numpy as np

from engine.assets.formats.fbx_records import FbxRecord, FbxValue, as_text, fbx_version, read_records
from engine.assets.formats.placeholder import add_fbx_placeholder
from engine.assets.formats.polygons import are_triangles_or_quads, split_large_polygons
from engine.assets.nodes import PIVOT, ModelNode
from engine.errors import require
from engine.maths.vec import Array

_OLDEST_VERSION = 7100
_TICKS_PER_SECOND = 46_186_158_000
_IGNORES_PARENT_SCALE = 2
"""A value of a node's InheritType."""


class FbxFile:
    """A parsed FBX file. Tidying removes no node, since scenes and saves know a node by its index."""

    def __init__(self, data: bytes) -> None:
        version = fbx_version(data)
        require(
            version >= _OLDEST_VERSION,
            f"FBX {version} is too old to read; export it again as FBX 2011 (7100) or later, or as GLB",
        )
        root = read_records(data)
        require(root.find_all("Connections"), "this file is damaged, cut short, or not .fbx")
        self._root = root
        has_skin = any(deformer.values[2:] == ["Skin"] for deformer in root.find_all("Objects", "Deformer"))
        self.has_rig = has_skin or bool(root.find_all("Objects", "AnimationCurve"))
        """Whether it has skins or clips."""
        self._images = _take_images(root)
        was_changed = _tidy(root)
        self.tidied = data
        """The bytes for Assimp to read: the file's own, or its records as text if any had to change."""
        if was_changed or self._images or _has_undecodable_name(root):
            self.tidied = "".join(as_text(root)).encode()

    def embedded_image(self, path: str) -> bytes | None:
        """The contents of the image file that a material names, if they are embedded."""
        return self._images.get(_image_key(path))

    def clip_seconds(self) -> dict[str, float]:
        """The length of each clip, by name."""
        seconds = {}
        for stack in self._root.find_all("Objects", "AnimationStack"):
            ticks = _number(stack, "LocalStop", 0) - _number(stack, "LocalStart", 0)
            seconds[_name_of(stack)] = ticks / _TICKS_PER_SECOND
        return seconds

    def without_inherited_scales(self, nodes: list[ModelNode]) -> list[ModelNode]:
        """The nodes, corrected where one doesn't inherit its parent's scale. Assimp ignores that flag."""
        models = {_name_of(model): model for model in self._root.find_all("Objects", "Model")}
        corrected = list(nodes)
        for index, node in enumerate(nodes):
            if node.parent < 0:
                continue
            model = models.get(node.name.partition(PIVOT)[0])
            parent = models.get(nodes[node.parent].name)
            if model and parent and _number(model, "InheritType", 0) == _IGNORES_PARENT_SCALE:
                scale = _local_scale(parent)
                if scale.all():
                    matrix = node.matrix.copy()
                    matrix[:3, :3] /= scale
                    corrected[index] = replace(node, matrix=matrix, uninherited_scale=scale)
        return corrected


def _id_of(record: FbxRecord) -> str:
    """An object's id. It is text, so that those of binary files and of text files compare alike."""
    return str(record.values[0])


def _name_of(record: FbxRecord) -> str:
    return str(record.values[1].partition("::")[2])


def _child_id(connection: FbxRecord) -> str:
    return str(connection.values[1])


def _parent_id(connection: FbxRecord) -> str:
    return str(connection.values[2])


def _property(record: FbxRecord, name: str) -> list[FbxValue] | None:
    """The record of one of an object's properties: its name, its types, and last of all its value."""
    for entry in record.find_all("Properties70", "P"):
        if entry.values[0] == name:
            return entry.values
    return None


def _number(record: FbxRecord, name: str, default: float) -> float:
    values = _property(record, name)
    return float(values[-1]) if values else default


def _local_scale(model: FbxRecord) -> Array:
    values = _property(model, "Lcl Scaling")
    return np.array(values[-3:], float) if values else np.ones(3)


def _image_key(path: str) -> str:
    return PureWindowsPath(path).name.casefold()


def _take_images(root: FbxRecord) -> dict[str, bytes]:
    """Remove the embedded image files from the records, and return them by `_image_key`."""
    images = {}
    for video in root.find_all("Objects", "Video"):
        paths = [video.value(name) for name in ("RelativeFilename", "Filename", "FileName")]
        for content in video.find_all("Content"):
            chunks = [each if isinstance(each, bytes) else base64.b64decode(each) for each in content.values]
            data = b"".join(chunks)
            for path in paths:
                if path and data:
                    images[_image_key(path)] = data
        video.children = [child for child in video.find_all("*") if child.name != "Content"]
    return images


def _has_undecodable_name(root: FbxRecord) -> bool:
    """Whether an object's name was not UTF-8. Assimp raises for it, unless it is given our decoding."""
    names = [str(record.values[1]) for record in root.find_all("Objects", "*") if len(record.values) > 1]
    return any("\N{REPLACEMENT CHARACTER}" in name for name in names)


def _tidy(root: FbxRecord) -> bool:
    """Mend the records in place, and return whether any of them changed."""
    was_changed = _disconnect_unseen_geometry(root)
    if not _shows_a_mesh(root):
        add_fbx_placeholder(root)
        was_changed = True
    for geometry in root.find_all("Objects", "Geometry"):
        was_changed |= _split_polygons(geometry)
    return was_changed


def _shows_a_mesh(root: FbxRecord) -> bool:
    geometries = root.find_all("Objects", "Geometry")
    meshes = {_id_of(geometry) for geometry in geometries if geometry.find_all("PolygonVertexIndex")}
    return any(_child_id(connection) in meshes for connection in root.find_all("Connections", "C"))


def _disconnect_unseen_geometry(root: FbxRecord) -> bool:
    """Disconnect lines, and the meshes of hidden nodes. Returns whether there were any."""
    section = root.find_all("Connections")[0]
    connections = section.find_all("C")
    hidden = _hidden_models(root, connections)
    kinds = {_id_of(geometry): geometry.values[2] for geometry in root.find_all("Objects", "Geometry")}
    section.children = []
    for connection in connections:
        kind = kinds.get(_child_id(connection))
        is_hidden_geometry = bool(kind) and _parent_id(connection) in hidden
        if kind != "Line" and not is_hidden_geometry:
            section.children.append(connection)
    return len(section.children) < len(connections)


def _hidden_models(root: FbxRecord, connections: list[FbxRecord]) -> set[str]:
    """The ids of the nodes that are hidden, or that inherit their visibility from one that is."""
    models = {_id_of(model): model for model in root.find_all("Objects", "Model")}
    children = defaultdict(list)
    for connection in connections:
        children[_parent_id(connection)].append(_child_id(connection))
    hidden = []
    for model_id, model in models.items():
        if _number(model, "Visibility", 1) == 0 or _number(model, "Show", 1) == 0:
            hidden.append(model_id)
    for model_id in hidden:  # The list grows as it is walked. Popping ends the walk even in a cycle.
        for child_id in children.pop(model_id, ()):
            if child_id in models and _number(models[child_id], "Visibility Inheritance", 1):
                hidden.append(child_id)
    return set(hidden)


def _split_polygons(geometry: FbxRecord) -> bool:
    """Drop a mesh's loose edges and triangulate its large polygons. Returns whether it had any."""
    index_records = geometry.find_all("PolygonVertexIndex")
    if not index_records:
        return False
    # FBX marks the last corner of each polygon by inverting the bits of its index.
    marked_indices = index_records[0].array()
    is_last = marked_indices < 0
    sizes = np.diff(np.flatnonzero(is_last), prepend=-1)
    if are_triangles_or_quads(sizes):
        return False
    indices = np.where(is_last, ~marked_indices, marked_indices)[: sizes.sum()]
    positions = geometry.find_all("Vertices")[0].array().reshape(-1, 3)
    split = split_large_polygons(sizes, positions[indices])

    new_indices = indices[split.source_corners]
    last_corners = split.sizes.cumsum() - 1
    new_indices[last_corners] = ~new_indices[last_corners]
    index_records[0].array_data = new_indices
    for layer in geometry.find_all("*"):
        mapping = layer.value("MappingInformationType")
        if mapping == "ByPolygonVertex":
            _reorder_layer(layer, split.source_corners, len(indices))
        elif mapping == "ByPolygon":
            _reorder_layer(layer, split.source_polygons, len(sizes))
    return True


def _reorder_layer(layer: FbxRecord, sources: Array, old_count: int) -> None:
    """Give a layer, such as the normals or the UVs, the entries `sources` of its `old_count`.

    If it refers to its values through an array of indices, only that array is reordered.
    """
    arrays = [record for record in layer.find_all("*") if record.array_data is not None]
    index_arrays = [record for record in arrays if record.name.endswith("Index")]
    if index_arrays:
        arrays = index_arrays
    for record in arrays:
        values = record.array()
        if len(values) and len(values) % old_count == 0:
            record.array_data = values.reshape(old_count, -1)[sources].ravel()
