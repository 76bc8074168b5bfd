"""Splitting text into the pieces that are drawn whole, and putting those in the order in which they show.

Libraries apply Unicode's rules for clusters and for mixed directions.
"""

import unicodedata
from collections import defaultdict
from functools import cache

from bidi import get_base_level, get_display
from unicode_segmentation_rs import graphemes

_JOINED = {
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
_LEFTWARD = frozenset(("R", "AL", "AN", "RLE", "RLO", "RLI"))
"""The bidirectional classes that can change the order of a line that reads rightward."""
_LONGEST = 48


@cache
def script_of(character: str) -> str:
    """The tag of a letter whose shape or place depends on its neighbours; otherwise ""."""
    name = unicodedata.name(character, " ").partition(" ")[0]
    return _JOINED.get(name, "") if unicodedata.category(character)[0] in "LM" else ""


def clusters_of(text: str) -> list[str]:
    """What a reader takes for single characters, such as a letter with its marks."""
    return graphemes(text, is_extended=True)


def pieces_of(text: str) -> list[str]:
    """Clusters, and whole words of the scripts that need shaping."""
    if text.isascii():
        return [*text]
    pieces: list[str] = []
    for cluster in clusters_of(text):
        script = script_of(cluster[0])
        if script and pieces and script == script_of(pieces[-1][0]) and len(pieces[-1]) < _LONGEST:
            pieces[-1] += cluster
        else:
            pieces.append(cluster)
    return pieces


def is_written_leftward(piece: str) -> bool:
    return unicodedata.bidirectional(piece[0]) in ("R", "AL")


def reads_leftward(paragraph: str) -> bool:
    return bool(paragraph) and get_base_level(paragraph) == 1


def in_shown_order(line: str, leftward: bool) -> list[str]:
    """The pieces of a line from left to right, with brackets mirrored where they should be."""
    pieces = pieces_of(line)
    if not leftward and _LEFTWARD.isdisjoint(map(unicodedata.bidirectional, line)):
        return pieces
    stand_ins = _stand_ins(pieces)
    shown = get_display("".join(stand_ins.get(piece, piece[0]) for piece in pieces), base_dir="LR"[leftward])
    originals = {character: piece for piece, character in stand_ins.items()}
    return [originals.get(character, character) for character in shown]


def _stand_ins(pieces: list[str]) -> dict[str, str]:
    """The library orders characters, so each longer piece lends its place to a spare one of its class."""
    used = {piece[0] for piece in pieces}
    spares = {way: (each for each in pool if each not in used) for way, pool in _by_class().items()}
    stand_ins = {}
    for piece in dict.fromkeys(pieces):
        if len(piece) > 1 and (spare := next(spares[unicodedata.bidirectional(piece[0])], None)):
            stand_ins[piece] = spare
    return stand_ins


@cache
def _by_class() -> dict[str, list[str]]:
    """The characters of each bidirectional class that are never mirrored."""
    pools = defaultdict(list)
    for character in map(chr, (*range(0x3000), *range(0xF900, 0x11000))):
        if not unicodedata.mirrored(character):
            pools[unicodedata.bidirectional(character)].append(character)
    return pools
