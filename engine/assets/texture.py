"""Images as arrays."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import ArrayLike

from engine.ecs.reflect.kinds import VEC2, Vec2
from engine.ecs.reflect.shapes import immutable
from engine.errors import EngineError, require
from engine.maths.vec import Array

MAX_SIDE = 16384
_alpha_modes: WeakKeyDictionary["Texture", str] = WeakKeyDictionary()


@immutable
class Texture:
    """An image from an array: height x width x 3 or 4 bytes of sRGB, top row first.

    They are kept, with alpha, as the read-only array `pixels`. Without `mipmaps`, it is sharper and may
    shimmer when small. One that is `changing` can be updated in place. Its pixels are then no part of the
    game's state: a rewind leaves them, and a checksum ignores them.
    """

    mipmaps, changing = True, False

    def __init__(self, pixels: ArrayLike, *, mipmaps: bool = True, changing: bool = False) -> None:
        self.mipmaps, self.changing = mipmaps, changing
        self._take(pixels)

    def update(self, pixels: ArrayLike) -> None:
        """Show other pixels wherever it is used."""
        require(self.changing, "to update a Texture, make it with changing=True")
        self._take(pixels)

    def _take(self, pixels: ArrayLike) -> None:
        array = np.asarray(pixels)
        shaped = array.ndim == 3 and array.shape[2] in (3, 4) and array.size
        require(shaped, f"pixels must have the shape (height, width, 3 or 4), not {array.shape}")
        require(max(array.shape) <= MAX_SIDE, f"a texture is at most {MAX_SIDE} pixels a side")
        is_bytes = array.dtype.kind in "iu" and array.min() >= 0 and array.max() <= 255
        require(is_bytes, "pixels must be whole numbers from 0 to 255")
        self.pixels: Array = np.full((*array.shape[:2], 4), 255, np.uint8)
        self.pixels[..., : array.shape[2]] = array
        self.pixels.flags.writeable = False
        _alpha_modes.pop(self, None)

    def __repr__(self) -> str:
        return f"<Texture of {self.pixels.shape[1]}x{self.pixels.shape[0]}>"


@immutable
class RenderTexture(Texture):
    """What a Camera with this `target` sees. Two of one `name` and size are the same, as scenes need."""

    def __init__(self, size: Vec2, name: str = "") -> None:
        width, height = self.size = tuple(map(int, VEC2.check(size)))
        require(0 < width <= MAX_SIDE and 0 < height <= MAX_SIDE, f"a size is 1 to {MAX_SIDE} pixels a side")
        self.name, self.pixels = name, np.broadcast_to(np.array((0, 0, 0, 255), np.uint8), (height, width, 4))

    def update(self, pixels: ArrayLike) -> None:
        """Refused, since only its Camera draws it."""
        raise EngineError("a RenderTexture is drawn by its Camera; to set pixels, use a Texture")

    def __repr__(self) -> str:
        return f"RenderTexture({self.size}, {self.name!r})"

    def __eq__(self, other: object) -> bool:
        is_named = isinstance(other, RenderTexture) and bool(self.name)
        return other is self or (is_named and repr(self) == repr(other))

    def __hash__(self) -> int:
        return hash((self.size, self.name))


def alpha_mode(texture: Texture) -> str:
    """How its alpha needs it drawn: "opaque", "mask" or "blend"."""
    if texture not in _alpha_modes:
        alpha = texture.pixels[..., 3]
        partial = "blend" if ((alpha > 0) & (alpha < 255)).any() else "mask"
        _alpha_modes[texture] = "opaque" if alpha.min() == 255 else partial
    return _alpha_modes[texture]


@contextmanager
def open_image(data: bytes, name: object, most: int) -> Iterator[Any]:
    """Pillow's image, for a block that reads it."""
    from PIL import Image

    usual = Image.MAX_IMAGE_PIXELS
    try:
        Image.MAX_IMAGE_PIXELS = None  # Pillow's own limit is lower than ours
        image = Image.open(io.BytesIO(data), formats=("PNG", "JPEG", "BMP", "WEBP", "GIF", "TGA"))
        require(max(image.size) <= most, f"{name}: a texture is at most {most} pixels a side")
        yield image
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        raise EngineError(f"{name}: this is not a whole PNG, JPEG, TGA, BMP, WebP or GIF image") from None
    finally:
        Image.MAX_IMAGE_PIXELS = usual


def decode_image(data: bytes, name: object, most: int = MAX_SIDE) -> Texture:
    with open_image(data, name, most) as image:
        if image.mode.startswith("I"):  # Pillow would clip 16-bit grey, not scale it
            return Texture((np.asarray(image) >> 8).astype(np.uint8)[..., None].repeat(3, 2))
        return Texture(np.asarray(image.convert("RGBA")))
