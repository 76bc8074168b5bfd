"""A glTF file's JSON document, and the arrays in its buffers, whether or not they are compressed."""

import base64
import importlib
import json
import struct
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any, TypeAlias
from urllib.parse import unquote

import numpy as np

from engine.assets.library import MAX_ASSET_BYTES
from engine.assets.paths import locate_beside
from engine.ecs.files import read_bytes
from engine.ecs.watching import Sources
from engine.errors import EngineError, require
from engine.maths.vec import Array

GltfJson: TypeAlias = Any
"""Some part of the document, as `json.loads` gave it. Nothing has checked its form."""

DRACO = "KHR_draco_mesh_compression"
MESHOPT = ("EXT_meshopt_compression", "KHR_meshopt_compression")

_DTYPES = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
"""The numpy type for each `componentType`."""
_WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}
_GLB_HEADER_BYTES = 12
_CHUNK_HEADER_BYTES = 8

# These limits stop a small file from asking for a great deal of memory.
_MAX_ELEMENTS = 50_000_000
_MAX_COMPRESSION_RATIO = 1024
_MAX_ZEROS_PER_BYTE = 16


class GltfData:
    """The document of a .gltf or .glb file. Buffers are read when they are first needed, and only once."""

    def __init__(self, data: bytes, path: Path, sources: Sources) -> None:
        self.path = path
        self._sources = sources
        self._bytes_read = len(data)
        self._binary_chunk = b""
        if data.startswith(b"glTF"):
            data, self._binary_chunk = _glb_chunks(data)
        self.document: GltfJson = json.loads(data)
        self._buffer = cache(self._read_buffer)
        self.view = cache(self._read_view)

    def accessor(self, index: int) -> Array:
        """An accessor's values, with a row for each element."""
        entry = self.document["accessors"][index]
        component_type = entry["componentType"]
        width = _WIDTHS[entry["type"]]
        values = self._read_array(entry, component_type, entry["count"], width)
        sparse = entry.get("sparse")
        if sparse:
            count = sparse["count"]
            rows = self._read_array(sparse["indices"], sparse["indices"]["componentType"], count, 1)
            values[rows[:, 0]] = self._read_array(sparse["values"], component_type, count, width)
        return _dequantized(values, entry)

    def vertices(self, primitive: GltfJson, names: list[str]) -> dict[str, Array]:
        """Those of the named attributes that a primitive has, and its indices under "indices"."""
        arrays = {}
        if primitive.get("extensions", {}).get(DRACO) and self._requires(DRACO):
            arrays = self._decode_draco(primitive, names)
        elif "indices" in primitive:
            arrays["indices"] = self.accessor(primitive["indices"])
        for name in names:
            if name in primitive["attributes"] and name not in arrays:
                arrays[name] = self.accessor(primitive["attributes"][name])
        return arrays

    def _requires(self, extension: str) -> bool:
        """Whether it must be decoded. A file whose compression is optional has plain data too."""
        return extension in self.document.get("extensionsRequired", ())

    def _decode_draco(self, primitive: GltfJson, names: list[str]) -> dict[str, Array]:
        extension = primitive["extensions"][DRACO]
        draco = _import_decoder("DracoPy", DRACO)
        try:
            mesh = draco.decode(bytes(self.view(extension["bufferView"])))
        except draco.FileTypeException as error:
            raise ValueError(error) from None
        arrays = {"indices": np.asarray(mesh.faces).reshape(-1, 1)}
        for name, draco_id in extension["attributes"].items():
            if name in names:
                values = np.asarray(mesh.get_attribute_by_unique_id(draco_id)["data"])
                accessor = self.document["accessors"][primitive["attributes"][name]]
                arrays[name] = _dequantized(values, accessor)
        return arrays

    def _read_buffer(self, index: int) -> bytes:
        entry = self.document["buffers"][index]
        uri = entry.get("uri", "")
        if uri.startswith("data:"):
            data = base64.b64decode(uri.partition(",")[2])
        elif uri:
            data = self._read_buffer_file(uri)
        else:
            data = self._binary_chunk
        require(len(data) >= entry["byteLength"], f"its buffer {uri[:60] or index} is cut short")
        return data

    def _read_buffer_file(self, uri: str) -> bytes:
        file = locate_beside(unquote(uri), self.path.parent)
        if file is None:
            raise EngineError(f"its buffer {uri!r} is missing; put that file beside it")
        self._sources.add(file)
        data = read_bytes(file, MAX_ASSET_BYTES)
        self._bytes_read += len(data)
        return data

    def _read_view(self, index: int) -> memoryview:
        """The bytes of a buffer view, decompressed."""
        view = self.document["bufferViews"][index]
        for extension in MESHOPT:
            if extension in view.get("extensions", ()) and self._requires(extension):
                return self._decode_meshopt(view["extensions"][extension], extension)
        return self._stored_bytes(view)

    def _stored_bytes(self, view: GltfJson) -> memoryview:
        start = view.get("byteOffset", 0)
        return memoryview(self._buffer(view["buffer"]))[start : start + view["byteLength"]]

    def _decode_meshopt(self, view: GltfJson, extension: str) -> memoryview:
        data = bytes(self._stored_bytes(view))
        count = view["count"]
        stride = view["byteStride"]
        max_bytes = min(MAX_ASSET_BYTES, _MAX_COMPRESSION_RATIO * len(data))
        require(0 <= count * stride <= max_bytes, "a compressed buffer is cut short")
        meshopt = _import_decoder("meshopt", extension)
        decoded = meshopt.decode_gltf_buffer(data, count, stride, view["mode"], view.get("filter"))
        return memoryview(decoded.tobytes())

    def _read_array(self, entry: GltfJson, component_type: int, count: int, width: int) -> Array:
        """A new array, from the buffer view that an accessor or a part of a sparse one names."""
        dtype = np.dtype(_DTYPES[component_type])
        is_within_limit = 0 <= count <= _MAX_ELEMENTS
        require(is_within_limit, f"an accessor has {count} elements; the limit is {_MAX_ELEMENTS}")
        if "bufferView" not in entry:
            # It is all zeros. A sound file has as many real vertices, so its size limits the count.
            is_plausible = count <= _MAX_ZEROS_PER_BYTE * self._bytes_read
            require(is_plausible, f"an accessor states {count} elements, and holds none")
            return np.zeros((count, width), dtype)
        view = self.document["bufferViews"][entry["bufferView"]]
        row_stride = view.get("byteStride") or dtype.itemsize * width
        data = self.view(entry["bufferView"])
        start = entry.get("byteOffset", 0)
        return np.ndarray((count, width), dtype, data, start, (row_stride, dtype.itemsize)).copy()


def _glb_chunks(data: bytes) -> tuple[bytes, bytes]:
    """The JSON chunk and the binary chunk of a .glb file."""
    _, _, file_length, json_length = struct.unpack_from("<4I", data)
    require(file_length <= len(data), f"the file is cut short: it has {len(data)} of its {file_length} bytes")
    json_start = _GLB_HEADER_BYTES + _CHUNK_HEADER_BYTES
    json_end = json_start + json_length
    return data[json_start:json_end], data[json_end + _CHUNK_HEADER_BYTES : file_length]


def _dequantized(values: Array, accessor: GltfJson) -> Array:
    """The values, with a "normalized" accessor's integers turned into the fractions that they stand for."""
    if not accessor.get("normalized") or values.dtype.kind == "f":
        return values
    fractions: Array = np.maximum(values / np.iinfo(values.dtype).max, -1)
    return fractions


def _import_decoder(module: str, extension: str) -> ModuleType:
    try:
        return importlib.import_module(module)
    except ImportError:
        advice = "install Ecliptic's extra [compression], or export it without that"
        raise EngineError(f"it requires {extension}; {advice}") from None
