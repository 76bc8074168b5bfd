"""Breaking a paragraph into lines."""

from collections.abc import Callable, Iterator
from typing import TypeAlias

from unicode_segmentation_rs import line_break_units

from engine.graphics.text.scripts import clusters_of

_HANGING_SPACES = " \N{IDEOGRAPHIC SPACE}\N{ZERO WIDTH SPACE}"
"""The spaces that take no room at the end of a line."""
_SOFT_HYPHEN = "\N{SOFT HYPHEN}"

Measure: TypeAlias = Callable[[str, int], float]
"""It gives the width of some characters, from them and the index of the first in the whole text."""


def wrapped(paragraph: str, start: int, width: float, measure: Measure) -> Iterator[tuple[str, int]]:
    """The lines of the paragraph that is at `start` in a text, each with its own index there.

    A line breaks where Unicode's rules allow, and inside a word only if that is wider than a whole line.
    """
    if not paragraph:
        yield "", start
        return
    line = ""
    line_width = 0.0
    for word in line_break_units(paragraph):
        word_width = measure(_at_line_end(word), start + len(line))
        if line and line_width + word_width > width:
            yield _at_line_end(line), start
            start += len(line)
            line = ""
            line_width = 0.0
        if word_width > width:
            *whole_lines, word = _split_word(word, start, width, measure)
            for whole_line in whole_lines:
                yield whole_line, start
                start += len(whole_line)
        line_width += measure(word, start + len(line))
        line += word
    yield line, start


def _at_line_end(text: str) -> str:
    """The text as it shows before a break: a soft hyphen becomes visible, and trailing spaces go."""
    if text.endswith(_SOFT_HYPHEN):
        return text[:-1] + "-"
    return text.rstrip(_HANGING_SPACES)


def _split_word(word: str, start: int, width: float, measure: Measure) -> list[str]:
    """The word in parts that each fit a line, or else are a single cluster."""
    parts = [""]
    for cluster in clusters_of(word):
        if parts[-1] and cluster not in _HANGING_SPACES and measure(parts[-1] + cluster, start) > width:
            start += len(parts[-1])
            parts.append("")
        parts[-1] += cluster
    return parts
