"""Breaking a paragraph into lines."""

from collections.abc import Callable, Iterator

from unicode_segmentation_rs import line_break_units

from engine.graphics.text.scripts import clusters_of

_HANGING_SPACES = " \N{IDEOGRAPHIC SPACE}\N{ZERO WIDTH SPACE}"
"""The spaces that take no room at the end of a line."""
_SOFT_HYPHEN = "\N{SOFT HYPHEN}"


def wrapped(paragraph: str, width: float, measure: Callable[[str], float]) -> Iterator[str]:
    """The paragraph's lines. `measure` gives the width of some text.

    A line breaks where Unicode's rules allow, and inside a word only if that is wider than a whole line.
    """
    if not paragraph:
        yield ""
        return
    line = ""
    line_width = 0.0
    for word in line_break_units(paragraph):
        word_width = measure(_at_line_end(word))
        if line and line_width + word_width > width:
            yield _at_line_end(line)
            line = ""
            line_width = 0.0
        if word_width > width:
            *whole_lines, word = _split_word(word, width, measure)
            yield from whole_lines
        line += word
        line_width += measure(word)
    yield line


def _at_line_end(text: str) -> str:
    """The text as it shows before a break: a soft hyphen becomes visible, and trailing spaces go."""
    if text.endswith(_SOFT_HYPHEN):
        return text[:-1] + "-"
    return text.rstrip(_HANGING_SPACES)


def _split_word(word: str, width: float, measure: Callable[[str], float]) -> list[str]:
    """The word in parts that each fit a line, or else are a single cluster."""
    parts = [""]
    for cluster in clusters_of(word):
        if parts[-1] and cluster not in _HANGING_SPACES and measure(parts[-1] + cluster) > width:
            parts.append("")
        parts[-1] += cluster
    return parts
