"""Splitting text into pieces, and putting those in the order in which they show.

A piece is what is rasterised as one glyph: a grapheme cluster, or a whole word of a script whose letters
must be shaped together. unicode-segmentation-rs finds the clusters, and python-bidi orders them.
"""

import unicodedata
from collections import defaultdict
from functools import cache
from itertools import accumulate

from bidi import get_base_level, get_display
from unicode_segmentation_rs import graphemes

_SHAPED_SCRIPTS = {
    "ARABIC": "Arab",
    "HEBREW": "Hebr",
    "SYRIAC": "Syrc",
    "THAANA": "Thaa",
    "NKO": "Nkoo",
    "DEVANAGARI": "Deva",
    "BENGALI": "Beng",
    "GURMUKHI": "Guru",
    "GUJARATI": "Gujr",
    "ORIYA": "Orya",
    "TAMIL": "Taml",
    "TELUGU": "Telu",
    "KANNADA": "Knda",
    "MALAYALAM": "Mlym",
    "SINHALA": "Sinh",
    "THAI": "Thai",
    "LAO": "Laoo",
    "TIBETAN": "Tibt",
    "MYANMAR": "Mymr",
    "KHMER": "Khmr",
}
"""The ISO 15924 tag of each script that needs shaping, by the first word of its characters' names.

No library that we depend on gives a character's script, but `unicodedata` gives its name.
"""
_REORDERING_CLASSES = frozenset(("R", "AL", "AN", "RLE", "RLO", "RLI"))
"""The bidirectional classes that can change the order of a left-to-right line."""
_MAX_PIECE_LENGTH = 48
"""A longer word is split, so that no piece takes too much of the atlas."""
_PROXY_CODE_POINTS = (range(0x3000), range(0xF900, 0x11000))
"""Where proxies are drawn from. The gap is mostly Chinese and Korean, which are all of one class."""


@cache
def script_of(character: str) -> str:
    """The script's tag, for a letter or mark whose shape or place depends on its neighbours. Otherwise ""."""
    is_letter_or_mark = unicodedata.category(character).startswith(("L", "M"))
    if not is_letter_or_mark:
        return ""
    first_word = unicodedata.name(character, "").partition(" ")[0]
    return _SHAPED_SCRIPTS.get(first_word, "")


def clusters_of(text: str) -> list[str]:
    """What a reader takes for single characters, such as a letter with its marks."""
    return graphemes(text, is_extended=True)


def pieces_of(text: str) -> list[str]:
    """Clusters, and whole words of the scripts that need shaping, in the order in which they are read."""
    if text.isascii():
        return list(text)
    pieces: list[str] = []
    previous_script = ""
    for cluster in clusters_of(text):
        script = script_of(cluster[0])
        if script and script == previous_script and len(pieces[-1]) < _MAX_PIECE_LENGTH:
            pieces[-1] += cluster
        else:
            pieces.append(cluster)
        previous_script = script
    return pieces


def is_right_to_left_piece(piece: str) -> bool:
    return unicodedata.bidirectional(piece[0]) in ("R", "AL")


def is_right_to_left_paragraph(paragraph: str) -> bool:
    """Whether its first letter that has a direction runs from right to left."""
    return paragraph != "" and get_base_level(paragraph) == 1


def in_visual_order(line: str, is_right_to_left: bool) -> list[tuple[str, int]]:
    """A line's pieces from left to right, with brackets mirrored, each with its index in the line.

    The direction is that of the line's paragraph.
    """
    pieces = pieces_of(line)
    starts = list(accumulate(map(len, pieces), initial=0))
    if not is_right_to_left and _REORDERING_CLASSES.isdisjoint(map(unicodedata.bidirectional, line)):
        return list(zip(pieces, starts, strict=False))
    # python-bidi reorders single characters, and doesn't tell where each went. So each piece is swapped
    # for a proxy character, and found again by that afterwards.
    proxies = _proxies_for(pieces)
    numbers_by_proxy = defaultdict(list)
    for number, proxy in enumerate(proxies):
        numbers_by_proxy[_unless_mirrored(proxy)].append(number)

    step = -1 if is_right_to_left else 1
    expected = len(pieces) - 1 if is_right_to_left else 0
    ordered = []
    for proxy in get_display("".join(proxies), base_dir="R" if is_right_to_left else "L"):
        # Spaces and brackets share their proxies. Each is taken to be the one that is next to its neighbour.
        numbers = numbers_by_proxy[_unless_mirrored(proxy)]
        number = _nearest(numbers, expected)
        numbers.remove(number)
        expected = number + step
        ordered.append((pieces[number] if proxy == proxies[number] else proxy, starts[number]))
    return ordered


def _nearest(numbers: list[int], goal: int) -> int:
    return goal if goal in numbers else min(numbers, key=lambda number: abs(number - goal))


def _unless_mirrored(character: str) -> str:
    """Reordering may turn a bracket into its partner, so all such characters are filed under ""."""
    return "" if unicodedata.mirrored(character) else character


def _proxies_for(pieces: list[str]) -> list[str]:
    """For each piece, a character of the same bidirectional class: one of its own, while any are left."""
    used = {piece[0] for piece in pieces}
    unused = {}
    for bidi_class, characters in _unmirrored_by_class().items():
        unused[bidi_class] = (character for character in characters if character not in used)
    proxies = []
    for piece in pieces:
        bidi_class = unicodedata.bidirectional(piece[0])  # "" for a character that is newer than this Python
        if not bidi_class or piece == " " or (len(piece) == 1 and unicodedata.mirrored(piece)):
            proxies.append(piece[0])
        else:
            proxies.append(next(unused[bidi_class], piece[0]))
    return proxies


@cache
def _unmirrored_by_class() -> dict[str, list[str]]:
    """The characters of each bidirectional class that reordering never turns into their mirror images."""
    by_class = defaultdict(list)
    for code_points in _PROXY_CODE_POINTS:
        for character in map(chr, code_points):
            if not unicodedata.mirrored(character):
                by_class[unicodedata.bidirectional(character)].append(character)
    return by_class
