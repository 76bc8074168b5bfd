"""Breaking a paragraph into lines."""

from collections.abc import Callable, Iterator

from unicode_segmentation_rs import line_break_units

from engine.graphics.text.scripts import clusters_of

_HANGING = " \u3000\u200b"
"""Spaces that take no room at the end of a line."""
_SOFT_HYPHEN = "\xad"


def wrapped(paragraph: str, width: float, measure: Callable[[str], float]) -> Iterator[str]:
    """A line breaks where Unicode's rules allow, and inside a word only if that is wider than a line."""
    line = ""
    used = 0.0
    for word in line_break_units(paragraph) if paragraph else ():
        needed = measure(_at_line_end(word))
        if line and used + needed > width:
            yield _at_line_end(line)
            line = ""
            used = 0.0
        if needed > width:
            *whole_lines, word = _cut_up(word, width, measure)
            yield from whole_lines
        line += word
        used += measure(word)
    yield line


def _at_line_end(text: str) -> str:
    return text[:-1] + "-" if text.endswith(_SOFT_HYPHEN) else text.rstrip(_HANGING)


def _cut_up(word: str, width: float, measure: Callable[[str], float]) -> list[str]:
    parts = [""]
    for cluster in clusters_of(word):
        if parts[-1] and cluster not in _HANGING and measure(parts[-1] + cluster) > width:
            parts.append("")
        parts[-1] += cluster
    return parts
