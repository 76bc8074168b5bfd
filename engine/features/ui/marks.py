"""What a game has drawn in an area. Places are in units from the area's corner."""

from typing import NamedTuple, TypeAlias

from engine import Texture
from engine.plugin import Box, Rgba

from .lettering import Wording


class ShapeMark(NamedTuple):
    box: Box
    color: Rgba
    radius: float
    outline: float


class LineMark(NamedTuple):
    start: tuple[float, float]
    end: tuple[float, float]
    color: Rgba
    width: float


class PictureMark(NamedTuple):
    box: Box
    color: Rgba
    texture: Texture
    picture_shape: tuple[int, ...]


class TextMark(NamedTuple):
    text: Wording
    position: tuple[float, float]
    color: Rgba | None
    font_size: float | None
    align: float


Mark: TypeAlias = ShapeMark | LineMark | PictureMark | TextMark
