"""Splitting text into the pieces that are drawn whole, and putting those in the order in which they show.

This is the core of Unicode's bidirectional algorithm, without its explicit marks and bracket pairs.
"""

import unicodedata
from functools import cache
from itertools import groupby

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
_MIRRORED = dict(zip("()[]{}<>«»", ")(][}{><»«", strict=True))
_LONGEST = 48


@cache
def script_of(character: str) -> str:
    """The tag of a letter whose shape or place depends on its neighbours; otherwise ""."""
    name = unicodedata.name(character, " ").partition(" ")[0]
    return _JOINED.get(name, "") if unicodedata.category(character)[0] in "LM" else ""


def pieces_of(text: str) -> list[str]:
    """Single characters with their marks, and whole words of the scripts that need shaping."""
    if text.isascii():
        return [*text]
    pieces: list[str] = []
    for character in text:
        last = pieces[-1] if pieces else "\t"
        is_mark = unicodedata.category(character)[0] == "M" or character in "\u200c\u200d"
        joins = script_of(character) and script_of(character) == script_of(last[0]) and len(last) < _LONGEST
        if joins or (is_mark and last != "\t"):
            pieces[-1] += character
        else:
            pieces.append(character)
    return pieces


def direction_of(piece: str) -> str:
    """ "L", "R", "N" for a digit, or "" for what takes its neighbours'."""
    return {"L": "L", "R": "R", "AL": "R", "EN": "N", "AN": "N"}.get(unicodedata.bidirectional(piece[0]), "")


def reads_leftward(pieces: list[str]) -> bool:
    return next((way for way in map(direction_of, pieces) if way in ("L", "R")), "L") == "R"


def in_shown_order(pieces: list[str], leftward: bool) -> list[str]:
    ways, base = [*map(direction_of, pieces)], "R" if leftward else "L"
    if not leftward and "R" not in ways:
        return pieces
    strong = base
    for i, way in enumerate(ways):
        strong = way if way in ("L", "R") else strong
        after_digit = i and direction_of(pieces[i - 1]) == "N"
        between = (
            after_digit and pieces[i] in ".,:/+-" and pieces[i + 1 :] and direction_of(pieces[i + 1]) == "N"
        )
        if way == "N" or between or (after_digit and pieces[i] == "%"):
            ways[i] = "L" if strong == "L" else "N"
    runs = [(way, len([*run])) for way, run in groupby(ways)]
    sides, levels = [base, *(way.replace("N", "R") for way, _ in runs), base], []
    for i, (way, count) in enumerate(runs):
        own = way or (sides[i] if sides[i] == sides[i + 2] else base)
        levels += [{"L": 2 * leftward, "R": 1, "N": 2}[own]] * count
    pairs = [
        (level, _MIRRORED.get(p, p) if level == 1 else p) for level, p in zip(levels, pieces, strict=True)
    ]
    for least in (2, 1):
        runs_of = groupby(pairs, lambda pair, least=least: pair[0] >= least)  # type: ignore[misc]
        pairs = [pair for flips, run in runs_of for pair in [*run][:: -1 if flips else 1]]
    return [piece for _, piece in pairs]
