"""Where each header, key, value and comment stands in the text of a TOML file.

The text must be valid TOML, so this only finds the ends of things and never checks them.
Every position is an index into the text.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

import rtoml

from engine.persistence.scenes.toml import KeyPath, item_key

BYTE_ORDER_MARK = "\ufeff"

_STRING = "|".join(
    (
        r'"{3}(?:\\.|[^\\])*?"{3,5}',  # in three double quotes
        r"'{3}.*?'{3,5}",  # in three single quotes
        r'"(?:\\.|[^"\\])*"',
        r"'[^']*'",
    )
)
_KEY = re.compile(r"""[\w-]+|"(?:[^"\\]|\\.)*"|'[^']*'""")
_DOTTED_KEYS = rf"[ \t]*(?P<keys>(?:{_KEY.pattern})(?:[ \t]*\.[ \t]*(?:{_KEY.pattern}))*)[ \t]*"
_HEADER = re.compile(rf"[ \t]*(?P<opening>\[\[?){_DOTTED_KEYS}\]\]?")
_ASSIGNMENT = re.compile(rf"{_DOTTED_KEYS}=[ \t]*")
_SCALAR = re.compile(rf"{_STRING}|[^,\]}}#\r\n]*[^,\]}}#\s]", re.DOTALL)
_TOKEN = re.compile(rf"{_STRING}|(?P<comment>#[^\r\n]*)|(?P<bracket>[\[\]{{}}])", re.DOTALL)
"""It matches strings too, so as to step over any `#` or bracket inside one."""
_REST_OF_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n|$)")
_GAP_BETWEEN_ITEMS = re.compile(r"(?:[\s,]|#[^\r\n]*)*")


class TextRange(NamedTuple):
    """The text from `start` up to `end`."""

    start: int
    end: int


class Statement(NamedTuple):
    """A header or a `key = value`, with the whole of its lines."""

    path: KeyPath
    """All its keys, from the top of the document."""
    section: KeyPath
    """The keys of the header that it is under, or is."""
    start: int
    end: int
    value: TextRange | None
    """None for a header."""
    in_array: bool
    """Whether it is part of an [[array of tables]], whose `path` it then has."""


class InlineItem(NamedTuple):
    """One item of an array or of an inline table."""

    keys: KeyPath
    """Empty in an array."""
    start: int
    value: TextRange


def statements(text: str) -> Iterator[Statement]:
    """Each header and each `key = value` of a file, in order."""
    start = len(BYTE_ORDER_MARK) if text.startswith(BYTE_ORDER_MARK) else 0
    section: KeyPath = ()
    arrays: set[KeyPath] = set()
    array: KeyPath | None = None
    while start < len(text):
        if header := _HEADER.match(text, start):
            section = _parse_keys(header["keys"])
            if header["opening"] == "[[":
                arrays.add(section)
            array = _outermost_array(section, arrays)
            end = _skip(_REST_OF_LINE, text, header.end())
            yield Statement(array or section, section, start, end, None, array is not None)
        elif assignment := _ASSIGNMENT.match(text, start):
            path = section + _parse_keys(assignment["keys"])
            value = _value_at(text, assignment.end())
            end = _skip(_REST_OF_LINE, text, value.end)
            yield Statement(array or path, section, start, end, value, array is not None)
        else:  # a blank line or a comment
            end = _skip(_REST_OF_LINE, text, start)
        start = end


def inline_items(text: str, container: TextRange) -> Iterator[InlineItem]:
    """The items of an array or an inline table, whose range includes its brackets."""
    is_table = text[container.start] == "{"
    start = _skip(_GAP_BETWEEN_ITEMS, text, container.start + 1)
    while start < container.end - 1:
        if is_table and (assignment := _ASSIGNMENT.match(text, start)):
            item = InlineItem(_parse_keys(assignment["keys"]), start, _value_at(text, assignment.end()))
        else:
            item = InlineItem((), start, _value_at(text, start))
        yield item
        start = _skip(_GAP_BETWEEN_ITEMS, text, item.value.end)


def key_positions(text: str) -> Iterator[tuple[KeyPath, int]]:
    """Where each statement starts, and each item of a value that has several lines, in order.

    In the paths, each item of a list has its `item_key`.
    """
    last_items: dict[KeyPath, int] = {}
    """The index of the latest table of each [[array]]."""
    section: KeyPath = ()
    for statement in statements(text):
        if statement.value is None:
            adds_item = text[statement.start : statement.end].lstrip().startswith("[[")
            section = ()
            for depth, key in enumerate(statement.section, 1):
                section += (key,)
                if adds_item and depth == len(statement.section):
                    last_items[section] = last_items.get(section, -1) + 1
                if section in last_items:
                    section += (item_key(last_items[section]),)
            yield section, statement.start
        elif assignment := _ASSIGNMENT.match(text, statement.start):
            path = section + _parse_keys(assignment["keys"])
            yield path, statement.start
            yield from _item_positions(text, path, statement.value)


def _item_positions(text: str, path: KeyPath, value: TextRange) -> Iterator[tuple[KeyPath, int]]:
    if text[value.start] not in "[{" or text.find("\n", value.start, value.end) < 0:
        return
    for index, item in enumerate(inline_items(text, value)):
        item_path = path + (item.keys or (item_key(index),))
        yield item_path, item.start
        yield from _item_positions(text, item_path, item.value)


def range_of_key(text: str, statement: Statement, index: int) -> TextRange:
    """Where one of the dotted keys stands that a statement starts with."""
    keys = list(_KEY.finditer(text, statement.start, statement.end))
    return TextRange(*keys[index].span())


def comments_in(text: str) -> list[str]:
    return [token["comment"] for token in _TOKEN.finditer(text) if token["comment"]]


def _outermost_array(section: KeyPath, arrays: set[KeyPath]) -> KeyPath | None:
    """The array of tables that a header lies inside, or adds a table to."""
    for length in range(1, len(section) + 1):
        if section[:length] in arrays:
            return section[:length]
    return None


def _parse_keys(dotted: str) -> KeyPath:
    keys = []
    for key in _KEY.findall(dotted):
        if "\\" in key:  # it may have escapes, which the parser knows how to read
            keys.append(rtoml.loads(f"key = {key}")["key"])
        elif key[0] in "\"'":
            keys.append(key[1:-1])
        else:
            keys.append(key)
    return tuple(keys)


def _value_at(text: str, start: int) -> TextRange:
    if text[start] in "[{":
        depth = 0
        for token in _TOKEN.finditer(text, start):
            if bracket := token["bracket"]:
                depth += 1 if bracket in "[{" else -1
                if depth == 0:
                    return TextRange(start, token.end())
    return TextRange(start, _skip(_SCALAR, text, start))


def _skip(pattern: re.Pattern[str], text: str, start: int) -> int:
    """The position after the pattern, or `start` if it doesn't match there."""
    match = pattern.match(text, start)
    return match.end() if match else start
