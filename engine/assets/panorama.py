"""A picture of all directions, as linear light. Radiance's .hdr files hold light brighter than white."""

import re
from pathlib import Path

import numpy as np

from engine.assets.library import LIBRARY, MAX_ASSET_BYTES
from engine.assets.loading import resolve_texture
from engine.assets.material import Image
from engine.assets.paths import locate
from engine.assets.texture import MAX_SIDE, Texture
from engine.compiler.runtime import kernel
from engine.compiler.runtime.arrays import Bytes
from engine.ecs.files import read_bytes
from engine.ecs.watching import Sources
from engine.errors import EngineError, require
from engine.maths.colors import to_linear
from engine.maths.vec import Array

_HEADER = re.compile(rb"#\?.*?\n\r?\n([-+])Y (\d{1,9}) \+X (\d{1,9})\r?\n", re.DOTALL)


def light_of(image: Image) -> Array:
    """Height x width x 3 floats. It is the same array for as long as the image is unchanged."""
    if isinstance(image, Texture) or Path(image).suffix.lower() != ".hdr":
        texture = resolve_texture(image)
        if vars(texture).get("_light", (None,))[0] is not texture.pixels:
            table = to_linear(np.arange(256.0).repeat(3).reshape(-1, 3) / 255)[:, 0].astype(np.float32)
            vars(texture)["_light"] = texture.pixels, table[texture.pixels[..., :3]]
        return vars(texture)["_light"][1]  # type: ignore[no-any-return]
    path = locate(image)

    def read(sources: Sources) -> Array:
        sources.add(path)
        return _decode(read_bytes(path, MAX_ASSET_BYTES), path)

    return LIBRARY.get(("light", str(path)), read, owner=image)


def _decode(data: bytes, path: Path) -> Array:
    header = _HEADER.match(data[:4096])
    if header is None or b"xyze" in header[0]:
        raise EngineError(f"{path}: this is not a Radiance .hdr picture of red, green and blue")
    height, width = int(header[2]), int(header[3])
    require(
        0 < height <= MAX_SIDE and 0 < width <= MAX_SIDE,
        f"{path}: a picture is at most {MAX_SIDE} pixels a side",
    )
    require(height * width <= 32 * len(data), f"{path}: the file is cut short")
    out = np.empty(height * width * 4, np.uint8)
    require(
        _unpack(np.frombuffer(data, np.uint8)[header.end() :].copy(), width, out),
        f"{path}: the file is damaged or cut short",
    )
    texels = out.reshape(height, width, 4)[:: 1 if header[1] == b"-" else -1]
    light: Array = np.ldexp(texels[..., :3] + np.float32(0.5), texels[..., 3:].astype(np.int32) - 136)
    return light.clip(0, 60_000)


@kernel
def _unpack(data: Bytes, width: int, out: Bytes) -> bool:
    """A row is plain, or starts with 2, 2 and its width, and then has each channel in runs."""
    at = 0
    for row in range(0, len(out), 4 * width):
        if at + 4 > len(data):
            return False
        if not (data[at] == 2 and data[at + 1] == 2 and data[at + 2] * 256 + data[at + 3] == width):
            if at + 4 * width > len(data):
                return False
            for k in range(4 * width):
                out[row + k] = data[at + k]
            at += 4 * width
            continue
        at += 4
        for channel in range(4):
            x = 0
            while x < width:
                code = int(data[at]) if at < len(data) else 0
                count, stride = (code - 128, 0) if code > 128 else (code, 1)
                end = at + 2 + (count - 1) * stride
                if not count or x + count > width or end > len(data):
                    return False
                for k in range(count):
                    out[row + 4 * (x + k) + channel] = data[at + 1 + k * stride]
                at, x = end, x + count
    return True
