"""Reading the meshes of a glTF file."""

from functools import cache

import numpy as np

from engine.assets.formats.gltf_data import GltfData, GltfJson
from engine.assets.formats.gltf_materials import DEFAULT_MATERIAL, GltfMaterials
from engine.assets.geometry import Geometry
from engine.assets.skinning import SkinnedPart, reindexed, sparse_morph_deltas, strongest_influences
from engine.maths import functions, linear
from engine.maths.colors import to_srgb
from engine.maths.vec import Array

# A primitive's modes. The lower ones are points and lines.
_TRIANGLES = 4
_TRIANGLE_STRIP = 5
_TRIANGLE_FAN = 6


class GltfMeshes:
    """Reads each mesh once, so that the nodes which share one share its memory."""

    def __init__(self, data: GltfData) -> None:
        self._data = data
        self._materials = GltfMaterials(data)
        self.parts = cache(self._read_parts)

    def _read_parts(self, index: int, is_skinned: bool) -> list[SkinnedPart]:
        """A part for each of a mesh's primitives that has triangles."""
        parts = []
        for primitive in self._data.document["meshes"][index]["primitives"]:
            if primitive.get("mode", _TRIANGLES) >= _TRIANGLES and "POSITION" in primitive["attributes"]:
                parts.append(self._read_primitive(primitive, is_skinned))
        return parts

    def _read_primitive(self, primitive: GltfJson, is_skinned: bool) -> SkinnedPart:
        material = DEFAULT_MATERIAL
        if "material" in primitive:
            material = self._materials.material(primitive["material"])
        joint_sets = []
        if is_skinned:
            joint_sets = [name for name in primitive["attributes"] if name.startswith("JOINTS_")]
        weight_sets = [name.replace("JOINTS", "WEIGHTS") for name in joint_sets]
        wanted = ["POSITION", "NORMAL", material.uv_set, "COLOR_0", *joint_sets, *weight_sets]
        arrays = self._data.vertices(primitive, wanted)

        count = len(arrays["POSITION"])
        indices = arrays["indices"][:, 0] if "indices" in arrays else np.arange(count)
        indices = _triangle_list(indices, primitive.get("mode"))
        uvs = arrays.get(material.uv_set)
        if uvs is not None and material.uv_transform:
            uvs = _transformed_uvs(uvs, material.uv_transform)
        colors = to_srgb(arrays["COLOR_0"]) if "COLOR_0" in arrays else None
        geometry = Geometry(arrays["POSITION"], indices, arrays.get("NORMAL"), uvs, colors)

        targets = [self._read_target(target, count) for target in primitive.get("targets", ())]
        joints = None
        weights = None
        if joint_sets:
            all_joints = np.hstack([arrays[name] for name in joint_sets]).reshape(count, -1)
            all_weights = np.hstack([arrays[name] for name in weight_sets]).reshape(count, -1)
            joints, weights = strongest_influences(all_joints, all_weights)
        part = SkinnedPart(geometry, material.material, joints, weights, sparse_morph_deltas(targets))
        if "NORMAL" not in arrays:  # glTF asks for flat shading then.
            return reindexed(part, geometry.faceted(), geometry.indices.ravel())
        return part

    def _read_target(self, target: GltfJson, vertex_count: int) -> Array:
        """What a morph target adds to each vertex: three numbers for its position, three for its normal."""
        deltas = np.zeros((vertex_count, 6), np.float32)
        if "POSITION" in target:
            deltas[:, :3] = self._data.accessor(target["POSITION"])
        if "NORMAL" in target:
            deltas[:, 3:] = self._data.accessor(target["NORMAL"])
        return deltas


def _triangle_list(indices: Array, mode: int | None) -> Array:
    """The indices of separate triangles, from those of a strip, a fan or a list."""
    if mode not in (_TRIANGLE_STRIP, _TRIANGLE_FAN):
        return indices
    i = np.arange(len(indices) - 2)
    if mode == _TRIANGLE_STRIP:
        # Every other triangle has two corners swapped, so that all face the same way.
        corners = np.column_stack([i, i + 1 + i % 2, i + 2 - i % 2])
    else:
        corners = np.column_stack([i + 1, i + 2, np.zeros_like(i)])
    triangles: Array = indices[corners]
    return triangles


def _transformed_uvs(uvs: Array, transform: GltfJson) -> Array:
    """The UVs with a KHR_texture_transform applied."""
    angle = transform.get("rotation", 0)
    sin = functions.sin(angle)
    cos = functions.cos(angle)
    rotation = np.array([[cos, -sin], [sin, cos]])
    scaled = uvs * transform.get("scale", (1, 1))
    moved: Array = linear.matmul(scaled, rotation) + transform.get("offset", (0, 0))
    return moved
