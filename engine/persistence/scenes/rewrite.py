"""Editing the text of a TOML file so that it holds a new document, and touching nothing else.

tomlkit keeps comments too, but it moves dotted keys, drops the comments of what it deletes, and takes
most of a minute over a large scene.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from engine.persistence.scenes.syntax import (
    BYTE_ORDER_MARK,
    InlineItem,
    Statement,
    TextRange,
    comments_in,
    inline_items,
    range_of_key,
    statements,
)
from engine.persistence.scenes.toml import (
    KeyPath,
    TomlTable,
    TomlValue,
    common_ends,
    has_a_line_for_each_row,
    inline_table,
    same_value,
    table_or_empty,
    toml_key,
    toml_value,
)

_LINE_END = re.compile(r"\r\n?|\n")
_END_OF_ITEMS_LINE = re.compile(r"[ \t]*,[ \t]*(#[^\r\n]*)?(?=[\r\n])")
_LAST_INDENT = re.compile(r"(\r\n?|\n)[ \t]*\Z")
_SECTIONS_WITH_HEADERS = ("actions", "axes", "resources")
"""When one of these is new, it gets a header of its own, as each new entity does."""


class _TextEdit(NamedTuple):
    """Puts a replacement in place of the text from `start` up to `end`."""

    start: int
    end: int
    replacement: str


def rewritten(text: str, old: TomlTable, new: TomlTable) -> str:
    """`text`, which holds `old`, edited to hold `new`. Every comment stays, even where its line goes."""
    return _Rewriter(text, old, new).rewrite()


def with_entities_renamed(text: str, new_names: dict[str, str]) -> str:
    """Change the keys of these entities where they stand, so that each keeps its place and its comments."""
    edits = []
    for statement in statements(text):
        path = statement.path
        if len(path) < 2 or not _is_entities(path[:1]) or path[1] not in new_names:
            continue
        keys_on_other_lines = len(statement.section) if statement.value else 0
        if keys_on_other_lines < 2:  # otherwise the entity's name is in the header above
            name = range_of_key(text, statement, 1 - keys_on_other_lines)
            edits.append(_TextEdit(name.start, name.end, toml_key(new_names[path[1]])))
    return _edited(text, TextRange(0, len(text)), edits)


class _Rewriter:
    """Updates or removes each statement of a text, and then adds what no statement gave."""

    def __init__(self, text: str, old: TomlTable, new: TomlTable) -> None:
        self._text = text
        self._old = old
        self._new = new
        first_line_end = _LINE_END.search(text)
        self._newline = first_line_end[0] if first_line_end else "\n"
        self._edits: list[_TextEdit] = []
        self._written: set[KeyPath] = set()
        """The values that a statement gives whole."""
        self._last_line: dict[KeyPath, Statement] = {}
        """For each table, the line after which a key can be added to it."""
        self._first_header: dict[KeyPath, Statement] = {}
        """For each table, the first header of one inside it."""
        self._new_sections: list[str] = []
        """These go at the end of the file."""

    def rewrite(self) -> str:
        for statement in statements(self._text):
            self._update(statement)
        self._add_missing((), self._new)
        text = _edited(self._text, TextRange(0, len(self._text)), self._edits)
        if not self._new_sections:
            return text
        added = _gap_after(text) + "\n".join(self._new_sections)
        return text + added.replace("\n", self._newline)

    def _update(self, statement: Statement) -> None:
        path = statement.path
        old = _value_at(self._old, path)
        new = _value_at(self._new, path)
        if statement.in_array:  # an array of tables stays whole, or is written afresh
            stays = same_value(old, new)
        elif statement.value:
            stays = new is not None
        else:
            stays = isinstance(new, dict)
        if not stays:
            self._remove(statement)
            return
        self._note_place(statement)
        if statement.value and new is not None and not statement.in_array and not same_value(old, new):
            self._replace_value(statement, statement.value, old, new)

    def _note_place(self, statement: Statement) -> None:
        """Remember what a statement that stays gives, and which tables can grow beside it."""
        path = statement.path
        if statement.value or statement.in_array:
            self._written.add(path)
        if statement.value is None:
            for length in range(len(path)):
                self._first_header.setdefault(path[:length], statement)
        if statement.in_array:
            return
        if statement.value is None:
            self._last_line[path] = statement
        else:
            for length in range(len(statement.section), len(path)):
                self._last_line[path[:length]] = statement

    def _replace_value(
        self, statement: Statement, value: TextRange, old: TomlValue | None, new: TomlValue
    ) -> None:
        """A comment inside the value that finds no place in the new one moves above the statement."""
        new_text = _updated_text(self._text, value, old, new, statement.path[-1])
        if self._newline != "\n":
            new_text = _LINE_END.sub(self._newline, new_text)
        surviving = set(comments_in(new_text))
        old_comments = comments_in(self._text[value.start : value.end])
        displaced = [comment for comment in old_comments if comment not in surviving]
        self._insert(statement.start, "".join(f"{comment}\n" for comment in displaced))
        self._edits.append(_TextEdit(value.start, value.end, new_text))

    def _remove(self, statement: Statement) -> None:
        comments = comments_in(self._text[statement.start : statement.end])
        start = statement.start
        is_bare_header = statement.value is None and not comments
        if is_bare_header and self._text.endswith(self._newline * 2, 0, start):
            start -= len(self._newline)  # the gap above a table goes with it
        comment_lines = "".join(comment + self._newline for comment in comments)
        self._edits.append(_TextEdit(start, statement.end, comment_lines))

    def _add_missing(self, path: KeyPath, table: TomlTable) -> None:
        """Add whatever no statement gives, of the table at `path` and of those inside it."""
        missing = {}
        for key, value in table.items():
            inner = (*path, key)
            if inner in self._written:
                continue
            if inner in self._last_line or inner in self._first_header or _is_entities(inner):
                self._add_missing(inner, table_or_empty(value))
            elif _gets_header(inner) and isinstance(value, dict):
                self._new_sections.append(f"[{_dotted(inner)}]\n{_lines(inner, len(inner), value)}")
            else:
                missing[key] = value
        if missing:
            self._add_keys(path, missing)

    def _add_keys(self, path: KeyPath, table: TomlTable) -> None:
        if last_line := self._last_line.get(path):
            self._insert(last_line.end, _lines(path, len(last_line.section), table))
        elif inner_header := self._first_header.get(path):
            header = f"[{_dotted(path)}]\n" if path else ""
            position = self._above_comments(inner_header.start)
            self._insert(position, f"{header}{_lines(path, len(path), table)}\n")
        else:
            self._insert(len(self._text), _lines(path, 0, table))

    def _insert(self, position: int, lines: str) -> None:
        if not lines:
            return
        is_at_line_start = position == 0 or self._text[position - 1] in f"\r\n{BYTE_ORDER_MARK}"
        if not is_at_line_start:  # the file's last line has no end
            lines = f"\n{lines}"
        self._edits.append(_TextEdit(position, position, lines.replace("\n", self._newline)))

    def _above_comments(self, header_start: int) -> int:
        """Comments directly above a header belong to it, apart from a directive such as `#:schema`."""
        position = header_start
        lines_above = self._text[:position].lstrip(BYTE_ORDER_MARK).splitlines(keepends=True)
        for line in reversed(lines_above):
            if not line.lstrip().startswith("#") or line.startswith("#:"):
                break
            position -= len(line)
        return position


def _gap_after(text: str) -> str:
    """The line ends that it takes to leave one blank line after a text, unless the text is blank."""
    if not text.strip(f"{BYTE_ORDER_MARK} \t\r\n"):
        return ""
    trailing_space = text[len(text.rstrip()) :]
    return "\n" * max(0, 2 - len(_LINE_END.findall(trailing_space)))


def _updated_text(text: str, value: TextRange, old: TomlValue | None, new: TomlValue, key: str) -> str:
    """The text for a value that may have changed. Whatever parts of it haven't stay as they were typed."""
    if same_value(old, new):
        return text[value.start : value.end]
    # A grid's cells come and go anywhere in their list. Other lists keep the layout that they were given.
    if key.lower() == "cells" and isinstance(new, list) and has_a_line_for_each_row(new, key):
        return _updated_rows(text, value, old, new)
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        edits = []
        for item, old_item, new_item in zip(inline_items(text, value), old, new, strict=True):
            edits.append(_item_edit(text, item, old_item, new_item))
        return _edited(text, value, edits)
    if isinstance(old, list) and isinstance(new, list) and old and new:
        return _resized_list(text, value, old, new)
    if isinstance(old, dict) and isinstance(new, dict) and old and new:
        return _updated_inline_table(text, value, old, new)
    return toml_value(new, key)


def _updated_rows(text: str, value: TextRange, old: TomlValue | None, new: list[TomlValue]) -> str:
    """A line for each row. One that was there already keeps its spelling, and the comment beside it."""
    lines = {}
    indent = "  "
    if isinstance(old, list) and old:
        items = list(inline_items(text, value))
        if typed_indent := _LAST_INDENT.search(text, value.start, items[0].start):
            indent = typed_indent[0].lstrip("\r\n")
        for item, row in zip(items, old, strict=True):
            line_end = _END_OF_ITEMS_LINE.match(text, item.value.end, value.end)
            lines[repr(row)] = text[item.start : item.value.end] + (line_end[0] if line_end else ",")
    rows = [lines.get(repr(row)) or f"{toml_value(row)}," for row in new]
    return "[\n" + "".join(f"{indent}{row}\n" for row in rows) + "]"


def _resized_list(text: str, value: TextRange, old: list[TomlValue], new: list[TomlValue]) -> str:
    """The items at both ends stay as they were typed. If the first has a line of its own, so do new ones."""
    items = list(inline_items(text, value))
    first, last = common_ends(old, new)
    added = [toml_value(item) for item in new[first : len(new) - last]]
    indent = _LAST_INDENT.search(text, value.start, items[0].start)
    gap = indent[0] if indent else " "
    if last:
        edit = _TextEdit(items[first].start, items[-last].start, "".join(f"{item},{gap}" for item in added))
    elif not first:
        edit = _TextEdit(items[0].start, items[-1].value.end, f",{gap}".join(added))
    else:
        start = items[first - 1].value.end
        end = items[-1].value.end
        kept_line = _END_OF_ITEMS_LINE.match(text, start, value.end)
        last_line = _END_OF_ITEMS_LINE.match(text, end, value.end)
        if indent and kept_line and last_line:  # each comment stays beside its item
            edit = _TextEdit(kept_line.end(), last_line.end(), "".join(f"{gap}{item}," for item in added))
        else:
            edit = _TextEdit(start, end, "".join(f",{gap}{item}" for item in added))
    return _edited(text, value, [edit])


def _item_edit(text: str, item: InlineItem, old: TomlValue | None, new: TomlValue) -> _TextEdit:
    key = item.keys[-1] if item.keys else ""
    return _TextEdit(item.value.start, item.value.end, _updated_text(text, item.value, old, new, key))


def _updated_inline_table(text: str, table: TextRange, old: TomlTable, new: TomlTable) -> str:
    """Its spacing stays too, unless a key has gone."""
    items = list(inline_items(text, table))
    edits: dict[InlineItem, _TextEdit] = {}
    for item in items:
        new_value = _value_at(new, item.keys)
        if new_value is not None:
            edits[item] = _item_edit(text, item, _value_at(old, item.keys), new_value)
    added = list(_missing_pairs((), new, [item.keys for item in edits]))
    if items and len(edits) == len(items):
        end = items[-1].value.end
        addition = _TextEdit(end, end, "".join(f", {pair}" for pair in added))
        return _edited(text, table, [*edits.values(), addition])
    remaining = [text[item.start : item.value.start] + edit.replacement for item, edit in edits.items()]
    return inline_table(remaining + added)


def _missing_pairs(path: KeyPath, table: TomlTable, written: list[KeyPath]) -> Iterator[str]:
    """A `key = value` for whatever an inline table lacks. `written` has the dotted keys that it has."""
    for key, value in table.items():
        inner = (*path, key)
        is_partly_written = any(len(keys) > len(inner) and keys[: len(inner)] == inner for keys in written)
        if is_partly_written:
            yield from _missing_pairs(inner, table_or_empty(value), written)
        elif inner not in written:
            yield f"{_dotted(inner)} = {toml_value(value, key)}"


def _lines(path: KeyPath, header_length: int, table: TomlTable) -> str:
    """The lines for the table at `path`, to stand under a header that has the first keys of that path."""
    lines = []
    for key, value in table.items():
        inner = (*path, key)
        if _is_spread_over_lines(inner) and isinstance(value, dict) and value:
            lines.append(_lines(inner, header_length, value))
        else:
            lines.append(f"{_dotted(inner[header_length:])} = {toml_value(value, key)}\n")
    return "".join(lines)


def _is_spread_over_lines(path: KeyPath) -> bool:
    """`entities.NAME.overrides`, and each part in it, is written with a line for each component."""
    return len(path) in (3, 4) and path[2].lower() == "overrides"


def _gets_header(path: KeyPath) -> bool:
    if len(path) == 1:
        return path[0].lower() in _SECTIONS_WITH_HEADERS
    return _is_entities(path[:-1])


def _is_entities(path: KeyPath) -> bool:
    return len(path) == 1 and path[0].lower() == "entities"


def _dotted(path: KeyPath) -> str:
    return ".".join(map(toml_key, path))


def _value_at(table: TomlTable, path: KeyPath) -> TomlValue | None:
    value: TomlValue | None = table
    for key in path:
        if not isinstance(value, dict):
            return None
        value = value.get(key)
    return value


def _edited(text: str, part: TextRange, edits: list[_TextEdit]) -> str:
    """One part of a text, with these edits made. Those at the same place keep their order."""
    pieces = []
    position = part.start
    for edit in sorted(edits, key=lambda edit: (edit.start, edit.end)):
        pieces.append(text[position : edit.start])
        pieces.append(edit.replacement)
        position = max(position, edit.end)
    pieces.append(text[position : part.end])
    return "".join(pieces)
