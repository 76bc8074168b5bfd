"""Writing a GLB file, for the scripts that build models."""

import json
import struct
from collections import defaultdict
from pathlib import Path

_COMPONENTS = {"u1": 5121, "i2": 5122, "u2": 5123, "u4": 5125, "f4": 5126}


class Glb:
    """A glTF document and its one buffer, as they are built up."""

    def __init__(self):
        self._doc = defaultdict(list)
        self._blob = bytearray()

    def add(self, key, entry):
        """Append to one of the document's lists, and return the new entry's index."""
        self._doc[key].append(entry)
        return len(self._doc[key]) - 1

    def view(self, data):
        """Put bytes in the buffer, and return the index of their view."""
        self._blob.extend(bytes(-len(self._blob) % 4) + data)
        start = len(self._blob) - len(data)
        return self.add("bufferViews", {"buffer": 0, "byteOffset": start, "byteLength": len(data)})

    def accessor(self, array, **more):
        """Put an array in the buffer, and return the index of its accessor, which has `more` too."""
        rows = array.reshape(len(array), -1)
        kind = {1: "SCALAR", 16: "MAT4"}.get(rows.shape[1], f"VEC{rows.shape[1]}")
        entry = {"componentType": _COMPONENTS[array.dtype.str[1:]], "type": kind, "count": len(rows)}
        limits = {"min": rows.min(0).tolist(), "max": rows.max(0).tolist()}
        return self.add("accessors", {"bufferView": self.view(array.tobytes()), **entry, **limits, **more})

    def write(self, path, roots, **more):
        blob = self._blob + bytes(-len(self._blob) % 4)
        doc = {**self._doc, "asset": {"version": "2.0"}, "scene": 0, "scenes": [{"nodes": list(roots)}]}
        text = json.dumps(doc | {"buffers": [{"byteLength": len(blob)}], **more}).encode()
        text += b" " * (-len(text) % 4)
        body = (
            struct.pack("<I4s", len(text), b"JSON") + text + struct.pack("<I4s", len(blob), b"BIN\0") + blob
        )
        Path(path).write_bytes(struct.pack("<4s2I", b"glTF", 2, 12 + len(body)) + body)
