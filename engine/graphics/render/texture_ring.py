"""Textures that take turns, for contents that change in frame after frame."""

from collections import deque

import moderngl

TURNS = 3
"""A driver may be two frames behind, and writing into a texture that it has yet to read would wait for it."""


class TextureRing:
    """A few textures with one purpose. Write to at most one in a frame."""

    def __init__(self) -> None:
        self._textures: deque[moderngl.Texture] = deque(maxlen=TURNS)

    def take_turn(self, size: tuple[int, int]) -> moderngl.Texture | None:
        """The texture that was used longest ago. If there is none of that size to spare, `add` one."""
        if len(self._textures) < TURNS or self._textures[0].size != size:
            return None
        self._textures.rotate(-1)
        return self._textures[-1]

    def add(self, texture: moderngl.Texture) -> moderngl.Texture:
        """Give a new texture this turn, and return it."""
        self._textures.append(texture)
        return texture
