"""glTF 2.0 and GLB files. The format is JSON over raw buffers, so json and numpy read it."""

import base64
import struct
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np

from engine.assets.formats.gltf_data import DRACO, MESHOPT, GltfData
from engine.assets.geometry import Geometry
from engine.assets.material import Image, Material
from engine.assets.nodes import AnimationChannel, AnimationClip, ModelContents, ModelNode, unique_names
from engine.assets.paths import find_texture
from engine.assets.skinning import Skin, SkinnedPart, reindexed, sparse_morph_deltas, strongest_influences
from engine.assets.texture import decode_image
from engine.ecs.watching import Sources
from engine.errors import EngineError, require
from engine.maths import functions, linear
from engine.maths.colors import to_srgb
from engine.maths.matrices import pose_matrix
from engine.maths.vec import Array

_SUPPORTED = {
    "KHR_materials_unlit",
    "KHR_materials_emissive_strength",
    "KHR_mesh_quantization",
    "KHR_texture_transform",
    "KHR_lights_punctual",  # lights are left out, which spoils no mesh
    "EXT_mesh_gpu_instancing",
    "EXT_texture_webp",
    DRACO,
    *MESHOPT,
}
_WRAPS = {10497: "repeat", 33071: "clamp", 33648: "mirror"}
_TRIANGLES, _STRIP, _FAN, _NEAREST = 4, 5, 6, 9728
_INTERPOLATIONS: dict[str, Any] = {"STEP": "step", "LINEAR": "linear", "CUBICSPLINE": "cubic"}
_DEFAULT = Material(metallic=1, roughness=1)
_REST = {"translation": (0, 0, 0), "rotation": (0, 0, 0, 1), "scale": (1, 1, 1)}


def read_gltf(data: bytes, path: Path, sources: Sources) -> ModelContents:
    try:
        return _Reader(GltfData(data, path, sources)).contents()
    except (
        LookupError,
        ValueError,
        TypeError,
        AttributeError,
        OverflowError,
        RuntimeError,
        struct.error,
    ) as error:
        raise EngineError(
            f"this glTF file is damaged or cut short ({type(error).__name__}: {error})"
        ) from None


class _Reader:
    def __init__(self, data: GltfData) -> None:
        self._data, self._doc = data, data.doc
        require(
            self._doc["asset"]["version"].startswith("2."),
            "only glTF 2.0 can be read; export it again as that",
        )
        needed = ", ".join(sorted(set(self._doc.get("extensionsRequired", ())) - _SUPPORTED))
        require(
            not needed,
            f"it requires {needed}, which Ecliptic can't read; export it without that extension",
        )
        self._image, self._bones = cache(self._read_image), cache(self._read_bones)
        self._places: dict[int, int] = {}
        """Where each of the file's nodes is among ours."""
        self._mesh, self._material = cache(self._read_mesh), cache(self._read_material)

    def contents(self) -> ModelContents:
        entries = self._doc.get("nodes", [])
        tops = sorted(set(range(len(entries))) - {child for e in entries for child in e.get("children", ())})
        scenes = self._doc.get("scenes")
        shown = scenes[self._doc.get("scene", 0)].get("nodes", []) if scenes else tops
        nodes = self._walk(shown, [])
        count, skins = len(nodes), self._doc.get("skins", [])
        if {joint for skin in skins for joint in skin["joints"]} - self._places.keys():
            self._walk(
                [top for top in tops if top not in self._places], nodes
            )  # a skeleton outside the scene
        for node in nodes[:count]:
            if "mesh" in entries[node.file_index]:
                self._dress(node, entries[node.file_index])
        animations = self._doc.get("animations", [])
        names = unique_names((each.get("name", "") for each in animations), "animation_")
        return ModelContents(nodes, dict(zip(names, map(self._clip, animations), strict=True)))

    def _walk(self, roots: list[int], nodes: list[ModelNode]) -> list[ModelNode]:
        entries, waiting = self._doc.get("nodes", []), [(index, -1) for index in roots]
        for index, parent in waiting:
            require(len(waiting) <= len(entries), "its nodes don't form a tree")
            entry, self._places[index] = entries[index], len(nodes)
            waiting += [(child, len(nodes)) for child in entry.get("children", ())]
            node = ModelNode(str(entry.get("name", "")), parent, np.eye(4), file_index=index)
            if "matrix" in entry:
                node.matrix = np.array(entry["matrix"], float).reshape(4, 4)
            else:
                pose = [entry.get(key, default) for key, default in _REST.items()]
                node.matrix, node.pose = pose_matrix(*pose), np.concatenate(pose, dtype=float).reshape(10)
            nodes.append(node)
        return nodes

    def _dress(self, node: ModelNode, entry: Any) -> None:
        mesh, skins = self._doc["meshes"][entry["mesh"]], self._mesh(entry["mesh"], "skin" in entry)
        node.parts = [(skin.geometry, skin.material) for skin in skins]
        if count := max((len(shape.get("targets", ())) for shape in mesh["primitives"]), default=0):
            extras = mesh.get("extras")
            names = extras.get("targetNames", []) if isinstance(extras, dict) else []
            weights = [*map(float, entry.get("weights", mesh.get("weights", ()))), *[0.0] * count]
            node.morph_weights = dict(
                zip(unique_names([*names, *[""] * count][:count], "morph_"), weights, strict=False)
            )
        if used := [skin.joints.max() for skin in skins if skin.joints is not None]:
            node.skin = self._bones(entry["skin"])
            require(max(used) < len(node.skin.joints), "a vertex has a joint that its skin lacks")
        node.skinned_parts = skins if count or used else []
        if given := entry.get("extensions", {}).get("EXT_mesh_gpu_instancing", {}).get("attributes"):
            arrays = {name.lower(): self._data.accessor(index).tolist() for name, index in given.items()}
            count = min(map(len, arrays.values()))
            poses = [arrays.get(key, [default] * count) for key, default in _REST.items()]
            node.instances = np.array([*map(pose_matrix, *poses)]).reshape(count, 4, 4)

    def _read_bones(self, index: int) -> Skin:
        entry = self._doc["skins"][index]
        nodes = np.array([self._places[joint] for joint in entry["joints"]], np.int64)
        if "inverseBindMatrices" not in entry:
            return Skin(nodes, np.tile(np.eye(4), (len(nodes), 1, 1)))
        matrices = self._data.accessor(entry["inverseBindMatrices"])[: len(nodes)]
        return Skin(nodes, matrices.astype(float).reshape(len(nodes), 4, 4))

    def _clip(self, entry: Any) -> AnimationClip:
        channels, seconds = [], 0.0
        for channel in entry["channels"]:
            target, sampler = channel["target"], entry["samplers"][channel["sampler"]]
            times = self._data.accessor(sampler["input"])
            seconds = max(seconds, float(times.max(initial=0)))
            if target.get("node") in self._places and target["path"] in (*_REST, "weights") and len(times):
                values, how = self._data.accessor(sampler["output"]), sampler.get("interpolation", "LINEAR")
                node = self._places[target["node"]]
                channels.append(AnimationChannel(node, target["path"], times, values, _INTERPOLATIONS[how]))
        return AnimationClip(seconds, channels)

    def _read_mesh(self, index: int, skinned: bool) -> list[SkinnedPart]:
        shapes = self._doc["meshes"][index]["primitives"]
        return [
            self._part(s, skinned)
            for s in shapes
            if s.get("mode", _TRIANGLES) >= _TRIANGLES and "POSITION" in s["attributes"]
        ]

    def _part(self, shape: Any, skinned: bool) -> SkinnedPart:
        material, mapping = self._material(shape["material"]) if "material" in shape else (_DEFAULT, {})
        moved = mapping.get("extensions", {}).get("KHR_texture_transform", {})
        uv_set = f"TEXCOORD_{moved.get('texCoord', mapping.get('texCoord', 0))}"
        joints = [name for name in shape["attributes"] if name.startswith("JOINTS_") and skinned]
        weights = [name.replace("JOINTS", "WEIGHTS") for name in joints]
        arrays = self._data.vertices(shape, ["POSITION", "NORMAL", uv_set, "COLOR_0", *joints, *weights])
        positions, (normals, uvs, colors) = arrays["POSITION"], map(arrays.get, ("NORMAL", uv_set, "COLOR_0"))
        order = arrays["indices"][:, 0] if "indices" in arrays else np.arange(len(positions))
        i = np.arange(len(order) - 2)
        if shape.get("mode") == _STRIP:
            order = order[np.column_stack([i, i + 1 + i % 2, i + 2 - i % 2])]
        elif shape.get("mode") == _FAN:
            order = order[np.column_stack([i + 1, i + 2, 0 * i])]
        if moved and uvs is not None:
            sin, cos = functions.sin(moved.get("rotation", 0)), functions.cos(moved.get("rotation", 0))
            turn = np.array([[cos, -sin], [sin, cos]])
            uvs = linear.matmul(uvs * moved.get("scale", (1, 1)), turn) + moved.get("offset", (0, 0))
        geometry = Geometry(positions, order, normals, uvs, None if colors is None else to_srgb(colors))
        targets = [self._target(each, len(positions)) for each in shape.get("targets", ())]
        skin = SkinnedPart(geometry, material, morph_deltas=sparse_morph_deltas(targets))
        if joints:
            both = (
                np.hstack([arrays[n] for n in names]).reshape(len(positions), -1)
                for names in (joints, weights)
            )
            skin = SkinnedPart(geometry, material, *strongest_influences(*both), skin.morph_deltas)
        return reindexed(skin, geometry.faceted(), geometry.indices.ravel()) if normals is None else skin

    def _target(self, target: Any, count: int) -> Array:
        deltas = np.zeros((count, 6), np.float32)
        for name, columns in (("POSITION", deltas[:, :3]), ("NORMAL", deltas[:, 3:])):
            if name in target:
                columns[:] = self._data.accessor(target[name])
        return deltas

    def _read_image(self, index: int) -> Image | None:
        entry = self._doc["images"][index]
        if "bufferView" in entry:
            return decode_image(bytes(self._data.view(entry["bufferView"])), f"image {index}")
        if entry["uri"].startswith("data:"):
            return decode_image(base64.b64decode(entry["uri"].partition(",")[2]), f"image {index}")
        return find_texture(unquote(entry["uri"]), self._data.path)

    def _read_material(self, index: int) -> tuple[Material, Any]:
        """The material, and the texture reference whose UV set and sampler stand for all its maps."""
        entry = self._doc["materials"][index]
        pbr, extensions = entry.get("pbrMetallicRoughness", {}), entry.get("extensions", {})
        references = {
            "texture": pbr.get("baseColorTexture"),
            "normal_map": entry.get("normalTexture"),
            "metallic_roughness_map": pbr.get("metallicRoughnessTexture"),
            "emissive_map": entry.get("emissiveTexture"),
            "occlusion_map": entry.get("occlusionTexture"),
        }
        textures = {name: self._doc["textures"][ref["index"]] for name, ref in references.items() if ref}
        first: Any = next(iter(textures.values()), {})
        sampler = self._doc["samplers"][first["sampler"]] if "sampler" in first else {}
        settings: dict[str, Any] = {
            "color": to_srgb(pbr.get("baseColorFactor", (1, 1, 1, 1))),
            "metallic": pbr.get("metallicFactor", 1),
            "roughness": pbr.get("roughnessFactor", 1),
            "normal_strength": entry.get("normalTexture", {}).get("scale", 1),
            "emissive": to_srgb(entry.get("emissiveFactor", (0, 0, 0))),
            "emissive_strength": extensions.get("KHR_materials_emissive_strength", {}).get(
                "emissiveStrength", 1
            ),
            "unlit": "KHR_materials_unlit" in extensions,
            "double_sided": entry.get("doubleSided", False),
            "alpha": entry.get("alphaMode", "OPAQUE").lower(),
            "alpha_cutoff": entry.get("alphaCutoff", 0.5),
            "filter": "nearest" if sampler.get("magFilter") == _NEAREST else "linear",
            "wrap": _WRAPS[sampler.get("wrapS", 10497)],
            "wrap_v": _WRAPS[sampler.get("wrapT", 10497)],
        }
        if settings["unlit"]:  # its emissive is only for readers that lack the extension
            settings["emissive"] = "black"
            textures.pop("emissive_map", None)
        for name, texture in textures.items():
            source = texture.get("extensions", {}).get("EXT_texture_webp", texture).get("source")
            settings[name] = None if source is None else self._image(source)
        return Material(**settings), next(filter(None, references.values()), {})
