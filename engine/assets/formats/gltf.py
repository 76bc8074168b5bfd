"""Reading glTF 2.0 and GLB files. The format is JSON over raw buffers, so json and numpy are enough.

This module reads the nodes, skins and clips. `gltf_meshes` and `gltf_materials` read what the nodes show.
"""

import struct
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from engine.assets.formats.gltf_data import DRACO, MESHOPT, GltfData, GltfJson
from engine.assets.formats.gltf_meshes import GltfMeshes
from engine.assets.nodes import (
    AnimationChannel,
    AnimationClip,
    Interpolation,
    ModelContents,
    ModelNode,
    unique_names,
)
from engine.assets.skinning import Skin
from engine.ecs.watching import Sources
from engine.errors import EngineError, require
from engine.maths.matrices import pose_matrix
from engine.maths.vec import Array

_SUPPORTED_EXTENSIONS = {
    "KHR_materials_unlit",
    "KHR_materials_emissive_strength",
    "KHR_mesh_quantization",
    "KHR_texture_transform",
    "KHR_lights_punctual",  # Lights are left out, which spoils no mesh.
    "EXT_mesh_gpu_instancing",
    "EXT_texture_webp",
    DRACO,
    *MESHOPT,
}
_INTERPOLATIONS: dict[str, Interpolation] = {"STEP": "step", "LINEAR": "linear", "CUBICSPLINE": "cubic"}
_DEFAULT_POSE = {"translation": (0, 0, 0), "rotation": (0, 0, 0, 1), "scale": (1, 1, 1)}
_ANIMATED_PATHS = ("translation", "rotation", "scale", "weights")
_SIGNS_OF_DAMAGE = (
    LookupError,
    ValueError,
    TypeError,
    AttributeError,
    OverflowError,
    RuntimeError,
    struct.error,
)
"""The document is not validated before it is read, so a damaged one raises one of these on the way."""


def read_gltf(data: bytes, path: Path, sources: Sources) -> ModelContents:
    """The contents of a file, from its bytes. Buffers beside it are read too, and noted in `sources`."""
    try:
        return _GltfReader(GltfData(data, path, sources)).contents()
    except _SIGNS_OF_DAMAGE as error:
        reason = f"{type(error).__name__}: {error}"
        raise EngineError(f"this glTF file is damaged or cut short ({reason})") from None


class _TreePlace(NamedTuple):
    """Where one of the file's nodes goes in the model's list, in which parents come first."""

    file_index: int
    parent: int
    """The parent's index in the model's list, or -1."""


class _GltfReader:
    """Reads one document."""

    def __init__(self, data: GltfData) -> None:
        _require_supported(data.document)
        self._data = data
        self._document = data.document
        self._node_entries = data.document.get("nodes", [])
        self._meshes = GltfMeshes(data)
        self._skin = cache(self._read_skin)
        self._places: list[_TreePlace] = []
        self._node_indices: dict[int, int] = {}
        """Each node's index in the model, by its index in the file."""

    def contents(self) -> ModelContents:
        roots = self._all_roots()
        scenes = self._document.get("scenes")
        if scenes:
            self._add_trees(scenes[self._document.get("scene", 0)].get("nodes", []))
        else:
            self._add_trees(roots)
        shown_count = len(self._places)
        if self._has_joints_outside_scene():
            self._add_trees([root for root in roots if root not in self._node_indices])

        nodes = []
        for index, place in enumerate(self._places):
            entry = self._node_entries[place.file_index]
            node = _bare_node(entry, place)
            if index < shown_count and "mesh" in entry:
                node = self._with_mesh(node, entry)
            nodes.append(node)
        animations = self._document.get("animations", [])
        names = unique_names([entry.get("name", "") for entry in animations], "animation_")
        clips = {name: self._read_clip(entry) for name, entry in zip(names, animations, strict=True)}
        return ModelContents(nodes, clips)

    def _all_roots(self) -> list[int]:
        """The nodes that have no parent, whichever scene they are in."""
        children = set()
        for entry in self._node_entries:
            children.update(entry.get("children", ()))
        return [index for index in range(len(self._node_entries)) if index not in children]

    def _has_joints_outside_scene(self) -> bool:
        skins = self._document.get("skins", [])
        return any(joint not in self._node_indices for skin in skins for joint in skin["joints"])

    def _add_trees(self, roots: Sequence[int]) -> None:
        """Give these nodes and their descendants their places, breadth first."""
        queue = [_TreePlace(root, -1) for root in roots]
        for place in queue:  # The queue grows as it is walked.
            require(len(queue) <= len(self._node_entries), "its nodes don't form a tree")
            index = len(self._places)
            self._places.append(place)
            self._node_indices[place.file_index] = index
            children = self._node_entries[place.file_index].get("children", ())
            queue += [_TreePlace(child, index) for child in children]

    def _with_mesh(self, node: ModelNode, entry: GltfJson) -> ModelNode:
        """The node with its parts, and with whatever skin, morph targets and instances it has."""
        parts = self._meshes.parts(entry["mesh"], "skin" in entry)
        morph_weights = _morph_weights(self._document["meshes"][entry["mesh"]], entry)
        skin = None
        highest_joints = [part.joints.max() for part in parts if part.joints is not None]
        if highest_joints:
            skin = self._skin(entry["skin"])
            require(max(highest_joints) < len(skin.joints), "a vertex has a joint that its skin lacks")
        return replace(
            node,
            parts=[(part.geometry, part.material) for part in parts],
            instances=self._read_instances(entry),
            skinned_parts=parts if skin or morph_weights else (),
            skin=skin,
            morph_weights=morph_weights,
        )

    def _read_instances(self, entry: GltfJson) -> Array | None:
        """The matrices of a node's GPU instances, if it has any."""
        attributes = entry.get("extensions", {}).get("EXT_mesh_gpu_instancing", {}).get("attributes")
        if not attributes:
            return None
        values = {name.lower(): self._data.accessor(index).tolist() for name, index in attributes.items()}
        count = min(len(rows) for rows in values.values())
        columns = [values.get(name, [default] * count) for name, default in _DEFAULT_POSE.items()]
        matrices = [pose_matrix(*pose) for pose in zip(*columns, strict=False)]
        return np.array(matrices).reshape(count, 4, 4)

    def _read_skin(self, index: int) -> Skin:
        entry = self._document["skins"][index]
        joints = np.array([self._node_indices[joint] for joint in entry["joints"]], np.int64)
        if "inverseBindMatrices" not in entry:
            return Skin(joints, np.tile(np.eye(4), (len(joints), 1, 1)))
        matrices = self._data.accessor(entry["inverseBindMatrices"])[: len(joints)]
        return Skin(joints, matrices.astype(float).reshape(len(joints), 4, 4))

    def _read_clip(self, entry: GltfJson) -> AnimationClip:
        """Channels for anything but the model's nodes are left out, though they count toward the length."""
        seconds = 0.0
        channels = []
        for channel in entry["channels"]:
            target = channel["target"]
            sampler = entry["samplers"][channel["sampler"]]
            times = self._data.accessor(sampler["input"])
            seconds = max(seconds, float(times.max(initial=0)))
            node = self._node_indices.get(target.get("node"))
            if node is None or target["path"] not in _ANIMATED_PATHS or not len(times):
                continue
            values = self._data.accessor(sampler["output"])
            interpolation = _INTERPOLATIONS[sampler.get("interpolation", "LINEAR")]
            channels.append(AnimationChannel(node, target["path"], times, values, interpolation))
        return AnimationClip(seconds, channels)


def _require_supported(document: GltfJson) -> None:
    version = document["asset"]["version"]
    require(version.startswith("2."), "only glTF 2.0 can be read; export it again as that")
    unsupported = set(document.get("extensionsRequired", ())) - _SUPPORTED_EXTENSIONS
    names = ", ".join(sorted(unsupported))
    require(not names, f"it requires {names}, which Ecliptic can't read; export it without that extension")


def _bare_node(entry: GltfJson, place: _TreePlace) -> ModelNode:
    """A node with its name and transform, and no mesh."""
    name = str(entry.get("name", ""))
    if "matrix" in entry:
        matrix = np.array(entry["matrix"], float).reshape(4, 4)
        pose = None
    else:
        components = [entry.get(key, default) for key, default in _DEFAULT_POSE.items()]
        matrix = pose_matrix(*components)
        pose = np.concatenate(components, dtype=float).reshape(10)
    return ModelNode(name, place.parent, matrix, pose=pose, file_index=place.file_index)


def _morph_weights(mesh: GltfJson, node: GltfJson) -> dict[str, float]:
    """The default weight of each of a mesh's morph targets, by name. A node may override its mesh's."""
    count = max((len(primitive.get("targets", ())) for primitive in mesh["primitives"]), default=0)
    if not count:
        return {}
    extras = mesh.get("extras")
    names = list(extras.get("targetNames", [])) if isinstance(extras, dict) else []
    names += [""] * (count - len(names))
    weights = [float(weight) for weight in node.get("weights", mesh.get("weights", ()))]
    weights += [0.0] * (count - len(weights))
    return dict(zip(unique_names(names[:count], "morph_"), weights[:count], strict=True))
