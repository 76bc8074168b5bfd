"""Textures, and the decoding of image files."""

import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import ArrayLike

from engine.ecs.reflect.kinds import VEC2, Vec2
from engine.ecs.reflect.shapes import immutable
from engine.errors import EngineError, require
from engine.maths.vec import Array

if TYPE_CHECKING:
    from PIL.Image import Image as PillowImage

MAX_SIDE = 16384
"""The greatest width or height of a texture, in pixels."""
_IMAGE_FORMATS = ("PNG", "JPEG", "BMP", "WEBP", "GIF", "TGA")
_alpha_modes: WeakKeyDictionary["Texture", str] = WeakKeyDictionary()


@dataclass
class TextureUpdates:
    """Counts of the calls of `Texture.update`, by which a cache can tell that it may be stale."""

    count: int = 0
    new_alpha_modes: int = 0
    """Those that gave a texture another `alpha_mode`, after that had been asked for."""


TEXTURE_UPDATES = TextureUpdates()


@immutable
class Texture:
    """An image from an array: height x width x 3 or 4 bytes of sRGB, top row first.

    They are kept, with alpha, as the read-only array `pixels`. Without `mipmaps`, it is sharper and may
    shimmer when small. One that is `changing` can be updated in place. Its pixels are then no part of the
    game's state: a rewind leaves them, and a checksum ignores them.
    """

    # A RenderTexture has no arguments for these, and keeps the defaults.
    mipmaps = True
    changing = False

    def __init__(self, pixels: ArrayLike, *, mipmaps: bool = True, changing: bool = False) -> None:
        self.mipmaps = mipmaps
        self.changing = changing
        self.pixels = _checked_pixels(pixels)

    def update(self, pixels: ArrayLike) -> None:
        """Show other pixels wherever it is used."""
        require(self.changing, "to update a Texture, make it with changing=True")
        self.pixels = _checked_pixels(pixels)
        TEXTURE_UPDATES.count += 1
        old_mode = _alpha_modes.pop(self, None)
        if old_mode and alpha_mode(self) != old_mode:
            TEXTURE_UPDATES.new_alpha_modes += 1

    def __repr__(self) -> str:
        return f"<Texture of {self.pixels.shape[1]}x{self.pixels.shape[0]}>"


def _checked_pixels(pixels: ArrayLike) -> Array:
    """A read-only RGBA copy."""
    array = np.asarray(pixels)
    is_image = array.ndim == 3 and array.shape[2] in (3, 4) and array.size > 0
    require(is_image, f"pixels must have the shape (height, width, 3 or 4), not {array.shape}")
    require(max(array.shape) <= MAX_SIDE, f"a texture is at most {MAX_SIDE} pixels a side")
    is_bytes = array.dtype.kind in "iu" and array.min() >= 0 and array.max() <= 255
    require(is_bytes, "pixels must be whole numbers from 0 to 255")
    height, width, channels = array.shape
    rgba = np.full((height, width, 4), 255, np.uint8)
    rgba[..., :channels] = array
    rgba.flags.writeable = False
    return rgba


@immutable
class RenderTexture(Texture):
    """What a Camera with this `target` sees. Two of one `name` and size are the same, as scenes need."""

    def __init__(self, size: Vec2, name: str = "") -> None:
        width, height = map(int, VEC2.check(size))
        require(0 < width <= MAX_SIDE and 0 < height <= MAX_SIDE, f"a size is 1 to {MAX_SIDE} pixels a side")
        self.size = (width, height)
        self.name = name
        # The real pixels are on the GPU. These are black, and take no memory.
        black = np.array((0, 0, 0, 255), np.uint8)
        self.pixels = np.broadcast_to(black, (height, width, 4))

    def update(self, pixels: ArrayLike) -> None:
        """Refused, since only its Camera draws it."""
        raise EngineError("a RenderTexture is drawn by its Camera; to set pixels, use a Texture")

    def __repr__(self) -> str:
        return f"RenderTexture({self.size}, {self.name!r})"

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, RenderTexture) or not self.name:
            return other is self
        return self.size == other.size and self.name == other.name

    def __hash__(self) -> int:
        return hash((self.size, self.name))


class TextureArray(Texture):
    """Textures as the layers of one `sampler2DArray`, for a Material's `uniforms`. It takes one texture unit.

    Each is stretched to the greatest width and height among them. `pixels` has one below another.
    """

    def __init__(self, layers: Sequence[Texture]) -> None:
        require(layers, "a TextureArray needs at least one Texture")
        for layer in layers:
            require(
                not isinstance(layer, RenderTexture), "a RenderTexture can't be a layer of a TextureArray"
            )
        height = max(layer.pixels.shape[0] for layer in layers)
        width = max(layer.pixels.shape[1] for layer in layers)
        self.layer_count = len(layers)
        self.pixels = np.concatenate([_stretched(layer.pixels, width, height) for layer in layers])
        self.pixels.flags.writeable = False


def _stretched(pixels: Array, width: int, height: int) -> Array:
    if pixels.shape[:2] == (height, width):
        return pixels
    from PIL import Image

    # Each channel goes alone, since Pillow would weigh the colours by their alpha.
    channels = Image.fromarray(pixels).split()
    resized = [channel.resize((width, height), Image.Resampling.BILINEAR) for channel in channels]
    return np.dstack([np.asarray(channel) for channel in resized])


def alpha_mode(texture: Texture) -> str:
    """How its alpha needs it to be drawn: "opaque", "mask" or "blend"."""
    if texture not in _alpha_modes:
        alpha = texture.pixels[..., 3]
        if alpha.min() == 255:
            _alpha_modes[texture] = "opaque"
        elif ((alpha > 0) & (alpha < 255)).any():
            _alpha_modes[texture] = "blend"
        else:
            _alpha_modes[texture] = "mask"
    return _alpha_modes[texture]


@contextmanager
def open_image(data: bytes, name: object, max_side: int) -> Iterator["PillowImage"]:
    """Open an image with Pillow. If it is damaged, an EngineError that starts with `name` is raised.

    Pillow decodes lazily, so the pixels must be read inside the block.
    """
    from PIL import Image

    pillow_limit = Image.MAX_IMAGE_PIXELS
    try:
        Image.MAX_IMAGE_PIXELS = None  # Pillow's own limit is lower than ours.
        image = Image.open(io.BytesIO(data), formats=_IMAGE_FORMATS)
        require(max(image.size) <= max_side, f"{name}: a texture is at most {max_side} pixels a side")
        yield image
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        raise EngineError(f"{name}: this is not a whole PNG, JPEG, TGA, BMP, WebP or GIF image") from None
    finally:
        Image.MAX_IMAGE_PIXELS = pillow_limit


def decode_image(data: bytes, name: object, max_side: int = MAX_SIDE) -> Texture:
    """The bytes of an image file as a Texture. `name` is for error messages."""
    with open_image(data, name, max_side) as image:
        if image.mode.startswith("I"):  # This is 16-bit grey, which Pillow would clip instead of scaling.
            grey = (np.asarray(image) >> 8).astype(np.uint8)
            return Texture(grey[..., None].repeat(3, axis=2))
        return Texture(np.asarray(image.convert("RGBA")))
