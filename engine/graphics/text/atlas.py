"""The picture that holds every glyph that has been drawn, of any font and size."""

from typing import Any

import numpy as np

from engine.maths.vec import Array

WIDTH, _FULL, _MOST = 2048, 3072, 8192


class Atlas:
    def __init__(self) -> None:
        self.alpha = np.zeros((256, WIDTH), np.uint8)
        self.changes: list[tuple[int, int]] = []
        """The rows that each glyph covers, in the order in which they came."""
        self.faces: dict[tuple[str, int], Any] = {}
        self.texts: dict[float, dict[Any, Any]] = {}
        """The HUD's layouts, for each scale."""
        self._shelves: dict[int, tuple[int, int]] = {}
        self._bottom = 0

    @property
    def is_full(self) -> bool:
        return self._bottom > _FULL or len(self.faces) > 600 or len(self.texts) > 60

    def add(self, alpha: Array) -> tuple[int, int, int, int]:
        """Where it went: left, top, width and height. With no room, it is empty."""
        height, width = alpha[:, :WIDTH].shape
        tall = -(-height // 8) * 8
        x, y = self._shelves.get(tall, (WIDTH, 0))
        if x + width > WIDTH:
            if self._bottom + tall > _MOST:
                return 0, 0, 0, 0
            x, y, self._bottom = 0, self._bottom, self._bottom + tall
            while self._bottom > len(self.alpha):
                self.alpha = np.vstack([self.alpha, np.zeros_like(self.alpha)])
        self.alpha[y : y + height, x : x + width], self._shelves[tall] = alpha[:, :width], (x + width, y)
        self.changes.append((y, y + height))
        return x, y, width, height


_ATLASES = [Atlas()]


def present_atlas() -> Atlas:
    """The one for a new picture. A full one is dropped, and what is still in use fills the next."""
    if _ATLASES[0].is_full:
        _ATLASES[0] = Atlas()
    return _ATLASES[0]
