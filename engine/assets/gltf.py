"""glTF 2.0 and GLB files. The format is JSON over raw buffers, so json and numpy read it."""

import base64
import json
import struct
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np

from engine.assets.geometry import Geometry
from engine.assets.library import MAX_ASSET_BYTES, Sources
from engine.assets.material import PLAIN, Image, Material
from engine.assets.model import Node, Part
from engine.assets.paths import find_texture, locate_beside
from engine.assets.texture import decode_image
from engine.core.files import read_bytes
from engine.errors import EngineError, require
from engine.maths.colors import to_srgb
from engine.maths.matrices import pose_matrix
from engine.maths.vec import Array

_SUPPORTED = {
    "KHR_materials_unlit",
    "KHR_materials_emissive_strength",
    "KHR_mesh_quantization",
    "KHR_texture_transform",
    "KHR_lights_punctual",  # lights are left out, which spoils no mesh
}
_DTYPES = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
_WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4}
_WRAPS = {10497: "repeat", 33071: "clamp", 33648: "mirror"}
_TRIANGLES, _STRIP, _FAN, _NEAREST = 4, 5, 6, 9728
_MAX_ELEMENTS = 50_000_000


def read_gltf(data: bytes, path: Path, sources: Sources) -> list[Node]:
    try:
        return _Reader(data, path, sources).nodes()
    except (
        LookupError,
        ValueError,
        TypeError,
        AttributeError,
        OverflowError,
        RecursionError,
        struct.error,
    ) as error:
        raise EngineError(
            f"this glTF file is damaged or cut short ({type(error).__name__}: {error})"
        ) from None


class _Reader:
    def __init__(self, data: bytes, path: Path, sources: Sources) -> None:
        self._path, self._sources, self._chunk = path, sources, b""
        if data[:4] == b"glTF":
            length, json_length = struct.unpack_from("<2I", data, 8)
            require(length <= len(data), f"the file is cut short: it has {len(data)} of its {length} bytes")
            data, self._chunk = data[20 : 20 + json_length], data[28 + json_length : length]
        self._doc = json.loads(data)
        require(
            self._doc["asset"]["version"].startswith("2."),
            "only glTF 2.0 can be read; export it again as that",
        )
        needed = ", ".join(sorted(set(self._doc.get("extensionsRequired", ())) - _SUPPORTED))
        require(
            not needed,
            f"it requires {needed}, which Ecliptic can't read; export it without that extension",
        )
        self._buffer, self._image = cache(self._read_buffer), cache(self._read_image)
        self._mesh, self._material = cache(self._read_mesh), cache(self._read_material)

    def nodes(self) -> list[Node]:
        entries = self._doc.get("nodes", [])
        if self._doc.get("scenes"):
            roots = self._doc["scenes"][self._doc.get("scene", 0)].get("nodes", [])
        else:
            roots = sorted(
                set(range(len(entries))) - {child for e in entries for child in e.get("children", ())}
            )
        waiting = [(index, -1) for index in roots]
        nodes: list[Node] = []
        for index, parent in waiting:
            require(len(waiting) <= len(entries), "its nodes don't form a tree")
            entry = entries[index]
            pose = (
                entry.get("translation", (0, 0, 0)),
                entry.get("rotation", (0, 0, 0, 1)),
                entry.get("scale", 1),
            )
            matrix = (
                np.array(entry["matrix"], float).reshape(4, 4) if "matrix" in entry else pose_matrix(*pose)
            )
            waiting += [(child, len(nodes)) for child in entry.get("children", ())]
            nodes.append(
                Node(
                    str(entry.get("name", "")),
                    parent,
                    matrix,
                    self._mesh(entry["mesh"]) if "mesh" in entry else [],
                )
            )
        return nodes

    def _read_buffer(self, index: int) -> bytes:
        entry = self._doc["buffers"][index]
        uri, data = entry.get("uri", ""), self._chunk
        if uri.startswith("data:"):
            data = base64.b64decode(uri.partition(",")[2])
        elif uri:
            file = locate_beside(unquote(uri), self._path.parent)
            if file is None:
                raise EngineError(f"its buffer {uri!r} is missing; put that file beside it")
            self._sources.add(file)
            data = read_bytes(file, MAX_ASSET_BYTES)
        require(len(data) >= entry["byteLength"], f"its buffer {uri[:60] or index} is cut short")
        return data

    def _view(self, index: int) -> memoryview:
        view = self._doc["bufferViews"][index]
        start = view.get("byteOffset", 0)
        return memoryview(self._buffer(view["buffer"]))[start : start + view["byteLength"]]

    def _array(self, source: Any, component: int, count: int, width: int) -> Array:
        dtype = np.dtype(_DTYPES[component])
        require(
            0 <= count <= _MAX_ELEMENTS, f"an accessor has {count} elements; the limit is {_MAX_ELEMENTS}"
        )
        if "bufferView" not in source:
            return np.zeros((count, width), dtype)
        stride = self._doc["bufferViews"][source["bufferView"]].get("byteStride") or dtype.itemsize * width
        data = self._view(source["bufferView"])
        return np.ndarray(
            (count, width), dtype, data, source.get("byteOffset", 0), (stride, dtype.itemsize)
        ).copy()

    def _accessor(self, index: int) -> Array:
        entry = self._doc["accessors"][index]
        component, width = entry["componentType"], _WIDTHS[entry["type"]]
        values = self._array(entry, component, entry["count"], width)
        if sparse := entry.get("sparse"):
            where = self._array(sparse["indices"], sparse["indices"]["componentType"], sparse["count"], 1)
            values[where[:, 0]] = self._array(sparse["values"], component, sparse["count"], width)
        return np.maximum(values / np.iinfo(values.dtype).max, -1) if entry.get("normalized") else values

    def _read_mesh(self, index: int) -> list[Part]:
        shapes = self._doc["meshes"][index]["primitives"]
        return [
            self._part(s)
            for s in shapes
            if s.get("mode", _TRIANGLES) >= _TRIANGLES and "POSITION" in s["attributes"]
        ]

    def _part(self, shape: Any) -> Part:
        material, mapping = self._material(shape["material"]) if "material" in shape else (PLAIN, {})
        moved = mapping.get("extensions", {}).get("KHR_texture_transform", {})
        names = (
            "POSITION",
            "NORMAL",
            f"TEXCOORD_{moved.get('texCoord', mapping.get('texCoord', 0))}",
            "COLOR_0",
        )
        positions, normals, uvs, colors = (
            self._accessor(shape["attributes"][n]) if n in shape["attributes"] else None for n in names
        )
        assert positions is not None
        order = self._accessor(shape["indices"])[:, 0] if "indices" in shape else np.arange(len(positions))
        i = np.arange(len(order) - 2)
        if shape.get("mode") == _STRIP:
            order = order[np.column_stack([i, i + 1 + i % 2, i + 2 - i % 2])]
        elif shape.get("mode") == _FAN:
            order = order[np.column_stack([i + 1, i + 2, 0 * i])]
        if moved and uvs is not None:
            sin, cos = np.sin(moved.get("rotation", 0)), np.cos(moved.get("rotation", 0))
            uvs = uvs * moved.get("scale", (1, 1)) @ np.array([[cos, -sin], [sin, cos]]) + moved.get(
                "offset", (0, 0)
            )
        geometry = Geometry(positions, order, normals, uvs, None if colors is None else to_srgb(colors))
        return geometry.faceted() if normals is None else geometry, material

    def _read_image(self, index: int) -> Image | None:
        entry = self._doc["images"][index]
        if "bufferView" in entry:
            return decode_image(bytes(self._view(entry["bufferView"])), f"image {index}")
        if entry["uri"].startswith("data:"):
            return decode_image(base64.b64decode(entry["uri"].partition(",")[2]), f"image {index}")
        return find_texture(unquote(entry["uri"]), self._path)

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
        settings |= {
            name: self._image(texture["source"]) for name, texture in textures.items() if "source" in texture
        }
        return Material(**settings), next(filter(None, references.values()), {})
