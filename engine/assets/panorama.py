"""Reading a sky's picture as linear light. A Radiance .hdr file can hold light brighter than white."""

import re
from pathlib import Path
from typing import NamedTuple
from weakref import WeakKeyDictionary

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

_HEADER = re.compile(
    rb"#\?.*?\n\r?\n(?P<y_sign>[-+])Y (?P<height>\d{1,9}) \+X (?P<width>\d{1,9})\r?\n", re.DOTALL
)
_MAX_HEADER_BYTES = 4096
_MAX_PIXELS_PER_BYTE = 32
"""More than the best compression gives. A file that states more pixels is refused before they take memory."""
_EXPONENT_BIAS = 128 + 8
"""A pixel is three 8-bit fractions, and a shared exponent that is stored with 128 added."""
_BRIGHTEST = 60_000
"""A little less than the largest half float."""
_RUN = 128
"""A code above this repeats the next byte `code - _RUN` times. Any other counts the bytes to be copied."""
_DAMAGED = -1


class _LinearCopy(NamedTuple):
    """A Texture's light, and the pixels that it was computed from."""

    pixels: Array
    light: Array


_linear_copies: WeakKeyDictionary[Texture, _LinearCopy] = WeakKeyDictionary()


def light_of(image: Image) -> Array:
    """Height x width x 3 floats. It is the same array for as long as the image is unchanged."""
    if isinstance(image, Texture) or Path(image).suffix.lower() != ".hdr":
        return _texture_light(resolve_texture(image))
    path = locate(image)

    def read(sources: Sources) -> Array:
        sources.add(path)
        return _decode_hdr(read_bytes(path, MAX_ASSET_BYTES), path)

    return LIBRARY.get(("light", str(path)), read, owner=image)


def _texture_light(texture: Texture) -> Array:
    copy = _linear_copies.get(texture)
    if copy is None or copy.pixels is not texture.pixels:
        greys = np.arange(256.0).repeat(3).reshape(-1, 3) / 255
        light_of_byte = to_linear(greys)[:, 0].astype(np.float32)
        copy = _LinearCopy(texture.pixels, light_of_byte[texture.pixels[..., :3]])
        _linear_copies[texture] = copy
    return copy.light


def _decode_hdr(data: bytes, path: Path) -> Array:
    header = _HEADER.match(data[:_MAX_HEADER_BYTES])
    if header is None or b"xyze" in header[0]:
        raise EngineError(f"{path}: this is not a Radiance .hdr picture of red, green and blue")
    height = int(header["height"])
    width = int(header["width"])
    has_valid_size = 0 < height <= MAX_SIDE and 0 < width <= MAX_SIDE
    require(has_valid_size, f"{path}: a picture is at most {MAX_SIDE} pixels a side")
    require(height * width <= _MAX_PIXELS_PER_BYTE * len(data), f"{path}: the file is cut short")

    body = np.frombuffer(data, np.uint8)[header.end() :].copy()
    unpacked = np.empty(height * width * 4, np.uint8)
    require(_unpack(body, width, unpacked), f"{path}: the file is damaged or cut short")
    rgbe = unpacked.reshape(height, width, 4)
    if header["y_sign"] == b"+":  # The bottom row comes first.
        rgbe = rgbe[::-1]
    fractions = rgbe[..., :3] + np.float32(0.5)
    exponents = rgbe[..., 3:].astype(np.int32) - _EXPONENT_BIAS
    light: Array = np.ldexp(fractions, exponents)
    return light.clip(0, _BRIGHTEST)


@kernel
def _unpack(data: Bytes, width: int, out: Bytes) -> bool:
    """Fill `out` with four bytes for each pixel. Returns False if the data is damaged.

    A compressed row starts with the bytes 2, 2 and its width, and then has each channel in turn.
    Any other row is plain pixels.
    """
    row_bytes = 4 * width
    at = 0
    for row_start in range(0, len(out), row_bytes):
        if at + 4 > len(data):
            return False
        if data[at] == 2 and data[at + 1] == 2 and data[at + 2] * 256 + data[at + 3] == width:
            at += 4
            for channel in range(4):
                at = _unpack_channel(data, at, width, out, row_start + channel)
                if at == _DAMAGED:
                    return False
        else:
            if at + row_bytes > len(data):
                return False
            for k in range(row_bytes):
                out[row_start + k] = data[at + k]
            at += row_bytes
    return True


def _unpack_channel(data: Bytes, at: int, width: int, out: Bytes, start: int) -> int:
    """Decode one channel of a row into every fourth byte of `out`. Returns where it ends, or _DAMAGED."""
    x = 0
    while x < width:
        if at >= len(data):
            return _DAMAGED
        count = int(data[at])
        stride = 1
        if count > _RUN:
            count -= _RUN
            stride = 0
        end = at + 2 + (count - 1) * stride
        if count == 0 or x + count > width or end > len(data):
            return _DAMAGED
        for k in range(count):
            out[start + 4 * (x + k)] = data[at + 1 + k * stride]
        at = end
        x += count
    return at
