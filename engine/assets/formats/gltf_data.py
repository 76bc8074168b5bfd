"""A glTF file's document, and the arrays in its buffers, compressed or not."""

import base64
import importlib
import json
import struct
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np

from engine.assets.library import MAX_ASSET_BYTES
from engine.assets.paths import locate_beside
from engine.ecs.files import read_bytes
from engine.ecs.watching import Sources
from engine.errors import EngineError, require
from engine.maths.vec import Array

DRACO, MESHOPT = "KHR_draco_mesh_compression", ("EXT_meshopt_compression", "KHR_meshopt_compression")
_DTYPES = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
_WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}
_MAX_ELEMENTS = 50_000_000


class GltfData:
    def __init__(self, data: bytes, path: Path, sources: Sources) -> None:
        self.path, self._sources, self._chunk = path, sources, b""
        self._bytes_read = len(data)
        if data[:4] == b"glTF":
            length, json_length = struct.unpack_from("<2I", data, 8)
            require(length <= len(data), f"the file is cut short: it has {len(data)} of its {length} bytes")
            data, self._chunk = data[20 : 20 + json_length], data[28 + json_length : length]
        self.doc = json.loads(data)
        self._buffer, self.view = cache(self._read_buffer), cache(self._read_view)

    def accessor(self, index: int) -> Array:
        entry = self.doc["accessors"][index]
        component, width = entry["componentType"], _WIDTHS[entry["type"]]
        values = self._array(entry, component, entry["count"], width)
        if sparse := entry.get("sparse"):
            where = self._array(sparse["indices"], sparse["indices"]["componentType"], sparse["count"], 1)
            values[where[:, 0]] = self._array(sparse["values"], component, sparse["count"], width)
        return _normalized(values, entry)

    def vertices(self, shape: Any, names: list[str]) -> dict[str, Array]:
        """Those of a primitive's attributes that it has, and its "indices"."""
        given, found = shape["attributes"], {}
        if (packed := shape.get("extensions", {}).get(DRACO)) and self._requires(DRACO):
            library = _decoder("DracoPy", DRACO)
            try:
                mesh = library.decode(bytes(self.view(packed["bufferView"])))
            except library.FileTypeException as error:
                raise ValueError(error) from None
            found["indices"] = np.asarray(mesh.faces).reshape(-1, 1)
            for name in packed["attributes"].keys() & set(names):
                values = np.asarray(mesh.get_attribute_by_unique_id(packed["attributes"][name])["data"])
                found[name] = _normalized(values, self.doc["accessors"][given[name]])
        elif "indices" in shape:
            found["indices"] = self.accessor(shape["indices"])
        return found | {
            name: self.accessor(given[name]) for name in names if name in given and name not in found
        }

    def _requires(self, extension: str) -> bool:
        """Where it is only used, the file has plain data too."""
        return extension in self.doc.get("extensionsRequired", ())

    def _read_buffer(self, index: int) -> bytes:
        entry = self.doc["buffers"][index]
        uri, data = entry.get("uri", ""), self._chunk
        if uri.startswith("data:"):
            data = base64.b64decode(uri.partition(",")[2])
        elif uri:
            file = locate_beside(unquote(uri), self.path.parent)
            if file is None:
                raise EngineError(f"its buffer {uri!r} is missing; put that file beside it")
            self._sources.add(file)
            data = read_bytes(file, MAX_ASSET_BYTES)
            self._bytes_read += len(data)
        require(len(data) >= entry["byteLength"], f"its buffer {uri[:60] or index} is cut short")
        return data

    def _read_view(self, index: int) -> memoryview:
        view = self.doc["bufferViews"][index]
        name = next((n for n in MESHOPT if n in view.get("extensions", ()) and self._requires(n)), None)
        view = view["extensions"][name] if name else view
        start = view.get("byteOffset", 0)
        data = memoryview(self._buffer(view["buffer"]))[start : start + view["byteLength"]]
        if not name:
            return data
        count, size = view["count"], view["byteStride"]
        require(
            0 <= count * size <= min(MAX_ASSET_BYTES, 1024 * len(data)), "a compressed buffer is cut short"
        )
        plain = _decoder("meshopt", name).decode_gltf_buffer(
            bytes(data), count, size, view["mode"], view.get("filter")
        )
        return memoryview(plain.tobytes())

    def _array(self, source: Any, component: int, count: int, width: int) -> Array:
        dtype = np.dtype(_DTYPES[component])
        require(
            0 <= count <= _MAX_ELEMENTS, f"an accessor has {count} elements; the limit is {_MAX_ELEMENTS}"
        )
        if "bufferView" not in source:  # all zeros, which is sound only beside as many real vertices
            require(count <= 16 * self._bytes_read, f"an accessor states {count} elements, and holds none")
            return np.zeros((count, width), dtype)
        stride = self.doc["bufferViews"][source["bufferView"]].get("byteStride") or dtype.itemsize * width
        data, start = self.view(source["bufferView"]), source.get("byteOffset", 0)
        return np.ndarray((count, width), dtype, data, start, (stride, dtype.itemsize)).copy()


def _normalized(values: Array, accessor: Any) -> Array:
    is_scaled = accessor.get("normalized") and values.dtype.kind != "f"
    return np.maximum(values / np.iinfo(values.dtype).max, -1) if is_scaled else values


def _decoder(module: str, extension: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError:
        raise EngineError(
            f"it requires {extension}; install Ecliptic's extra [compression], or export it without that"
        ) from None
