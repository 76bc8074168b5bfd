"""A list of fonts: which of them draws a piece of text, and the report of a character that none has."""

import io
import os
import sys
import unicodedata
import warnings
from functools import cache, lru_cache
from importlib import resources

import pygame
import pygame.freetype

from engine.assets.library import MAX_ASSET_BYTES
from engine.assets.paths import locate
from engine.ecs.files import read_bytes
from engine.errors import EngineError, EngineWarning

DEFAULT_FONT = ""
"""It stands for the path of pygame's own font."""
_MAX_REPORTS = 8
"""For one list of fonts. A player may type any number of characters that it lacks."""
_INKLESS_CATEGORIES = ("Cc", "Cf", "Zs", "Zl", "Zp")
_PROBE_PIXELS = 16


class FontList:
    """Some fonts in the order in which they are tried, and then the default one."""

    def __init__(self, paths: tuple[str, ...]) -> None:
        self.paths = (*paths, DEFAULT_FONT)
        self._reported: set[str] = set()
        for path in paths[1:]:
            if not _character_map(_file_of(path)).scalable:
                raise EngineError(
                    f"{path}: its letters are pictures of a fixed size, so it can't follow another font. "
                    "Use a font of outlines, or show a picture with Span(picture=...)"
                )

    def having(self, text: str) -> str | None:
        """The path of the first font that has all of a text, or None."""
        needed = [character for character in text if _needs_glyph(character)] or [text[0]]
        for path in self.paths:
            if all(_has_glyph(path, character) for character in needed):
                return path
        return None

    def choose(self, cluster: str) -> str:
        """The path of the font to draw a grapheme cluster with. A character that none has is reported."""
        path = self.having(cluster)
        if path is not None:
            return path
        for character in cluster:
            if _needs_glyph(character) and self.having(character) is None:
                self._report(character)
        path = self.having(cluster[0])
        return self.paths[0] if path is None else path

    def _report(self, character: str) -> None:
        if character in self._reported or len(self._reported) == _MAX_REPORTS:
            return
        self._reported.add(character)
        name = f"U+{ord(character):04X} {unicodedata.name(character, '')}".strip()
        tried = ", ".join(os.path.basename(path) or "the default font" for path in self.paths)
        message = (
            f"no font has {name}, so it shows as a box (tried: {tried}). "
            'Add a font that has it to the list, as in Theme(font=("first.ttf", "second.ttf"))'
        )
        if len(self._reported) == _MAX_REPORTS:
            message += ". No more missing characters will be reported"
        try:
            warnings.warn(message, EngineWarning, stacklevel=1)
        except EngineWarning:  # Warnings are set to raise, but what a player types must not stop a game.
            print(f"EngineWarning: {message}", file=sys.stderr)


@cache
def font_list(paths: tuple[str, ...]) -> FontList:
    """One serves every size and every atlas, so that no character is reported twice."""
    return FontList(paths)


def open_font(path: str, pixels: int) -> pygame.font.Font:
    """A font at a size."""
    pygame.font.init()
    return pygame.font.Font(io.BytesIO(_font_bytes(_file_of(path))), pixels)


def _needs_glyph(character: str) -> bool:
    """Spaces, joiners and variation selectors are shaped correctly by a font that lacks them."""
    if unicodedata.category(character) in _INKLESS_CATEGORIES:
        return False
    return "VARIATION SELECTOR" not in unicodedata.name(character, "")


def _has_glyph(path: str, character: str) -> bool:
    if path == DEFAULT_FONT and character.isascii():
        return True
    # SDL_ttf gives the metrics of the box for a missing character, but FreeType gives None.
    return any(_character_map(_file_of(path)).get_metrics(character))


@lru_cache(maxsize=16)
def _character_map(file: str) -> pygame.freetype.Font:
    """A font that is opened only to ask which characters it has."""
    data = _font_bytes(file)
    pygame.freetype.init()
    font = pygame.freetype.Font(io.BytesIO(data), _PROBE_PIXELS, ucs4=True)
    if not font.scalable:
        *_, across, down = font.get_sizes()[0]
        font.size = across, down
    return font


def _file_of(path: str) -> str:
    if path == DEFAULT_FONT:
        return str(resources.files("pygame") / pygame.font.get_default_font())
    return str(locate(path))


@lru_cache(maxsize=16)
def _font_bytes(file: str) -> bytes:
    """Given bytes that are no font, pygame may crash the process. Given their path, FreeType raises."""
    data = read_bytes(file, MAX_ASSET_BYTES)
    pygame.freetype.init()
    try:
        pygame.freetype.Font(file)
    except (OSError, ValueError, pygame.error):
        raise EngineError(f"{file}: this is not a TTF or OTF font") from None
    return data
