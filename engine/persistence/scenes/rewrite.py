"""Editing the text of a TOML file so that it holds a new document, and touching nothing else.

tomlkit keeps comments too, but it moves dotted keys, drops the comments of what it deletes, and takes
most of a minute over a large scene.
"""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

import rtoml

from engine.persistence.scenes.toml import Keys, same, toml_key, toml_value

_STRING = r"""["]{3}(?:\\.|[^\\])*?"{3,5}|'{3}.*?'{3,5}|"(?:\\.|[^"\\])*"|'[^']*'"""
_KEY = re.compile(r"""[\w-]+|"(?:[^"\\]|\\.)*"|'[^']*'""")
_PATH = rf"[ \t]*((?:{_KEY.pattern})(?:[ \t]*\.[ \t]*(?:{_KEY.pattern}))*)[ \t]*"
_HEADER, _PAIR = re.compile(rf"[ \t]*(\[\[?){_PATH}\]\]?"), re.compile(rf"{_PATH}=[ \t]*")
_SCALAR = re.compile(rf"{_STRING}|[^,\]}}#\r\n]*[^,\]}}#\s]", re.DOTALL)
_TOKEN = re.compile(rf"{_STRING}|(#[^\r\n]*)|([\[\]{{}}])", re.DOTALL)
_REST_OF_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n|$)")
_GAP = re.compile(r"(?:[\s,]|#[^\r\n]*)*")
_SECTIONS = ("actions", "axes", "resources")
_ABSENT: Any = object()
Edit = tuple[int, int, str]


class Statement(NamedTuple):
    """A header or a `key = value`, with the whole of its lines."""

    path: Keys
    section: Keys
    start: int
    end: int
    value: tuple[int, int] | None = None
    in_array: bool = False
    """Whether it is part of an [[array of tables]], whose `path` it then has."""


def statements(text: str) -> Iterator[Statement]:
    """`text` must be valid TOML."""
    at, section, arrays = int(text.startswith("\ufeff")), (), set[Keys]()
    array: Keys | None = None
    while at < len(text):
        path: Keys = ()
        value, end = None, at
        if header := _HEADER.match(text, at):
            path = section = _keys(header[2])  # type: ignore[assignment]
            arrays |= {path} if header[1] == "[[" else set()
            array, end = (
                next((path[:n] for n in range(len(path) + 1) if path[:n] in arrays), None),
                header.end(),
            )
        elif pair := _PAIR.match(text, at):
            path, end = section + _keys(pair[1]), _end_of_value(text, pair.end())
            value = pair.end(), end
        end = _skip(_REST_OF_LINE, text, end)
        if path:
            yield Statement(array or path, section, at, end, value, array is not None)
        at = end


def rewritten(text: str, old: dict[str, Any], new: dict[str, Any]) -> str:
    """`text` holds `old`. Every comment stays, even where its line goes."""
    return _Rewrite(text, old, new).text()


def renamed(text: str, names: dict[str, str]) -> str:
    """With the keys of these entities changed where they stand, so that each keeps its place and comments."""
    edits = []
    for line in statements(text):
        skipped = len(line.section) if line.value else 0
        if skipped < 2 <= len(line.path) and _is_entities(line.path[:1]) and line.path[1] in names:
            key = next(islice(_KEY.finditer(text, line.start, line.end), 1 - skipped, None))
            edits.append((*key.span(), toml_key(names[line.path[1]])))
    return _edited(text, 0, len(text), edits)


class _Rewrite:
    def __init__(self, text: str, old: dict[str, Any], new: dict[str, Any]) -> None:
        self._text, self._old, self._new = text, old, new
        self._newline = found[0] if (found := re.search(r"\r\n?|\n", text)) else "\n"
        self._edits: list[Edit] = []
        self._given: set[Keys] = set()
        self._last_line: dict[Keys, Statement] = {}
        """For each table, the line after which a key can be added to it."""
        self._first_header: dict[Keys, Statement] = {}
        """For each table, the first header of one inside it."""
        self._sections: list[str] = []

    def text(self) -> str:
        for statement in statements(self._text):
            self._update(statement)
        self._add((), self._new)
        text = _edited(self._text, 0, len(self._text), self._edits)
        if not self._sections:
            return text
        has_text = bool(text.strip("\ufeff \t\r\n"))
        breaks = len(re.findall(r"\r\n?|\n", text[len(text.rstrip()) :]))
        added = "\n" * max(0, 2 - breaks) * has_text + "\n".join(self._sections)
        return text + added.replace("\n", self._newline)

    def _update(self, line: Statement) -> None:
        path, was, now = line.path, _at(self._old, line.path), _at(self._new, line.path)
        stays = (
            same(was, now) if line.in_array else now is not _ABSENT if line.value else isinstance(now, dict)
        )
        if not stays:
            return self._remove(line)
        if line.value or line.in_array:
            self._given.add(path)
        if line.value and not line.in_array:
            self._last_line |= {path[:n]: line for n in range(len(line.section), len(path))}
            if not same(was, now):
                value = _respelled(self._text, *line.value, was, now)
                kept = set(_comments(value, 0, len(value)))
                lost = [each for each in _comments(self._text, *line.value) if each not in kept]
                self._insert(line.start, "".join(f"{each}\n" for each in lost))
                self._edits.append((*line.value, value))
        elif not line.value:
            self._last_line |= {} if line.in_array else {path: line}
            for n in range(len(path)):
                self._first_header.setdefault(path[:n], line)

    def _remove(self, line: Statement) -> None:
        comments, start = _comments(self._text, line.start, line.end), line.start
        if not line.value and not comments and self._text.endswith(self._newline * 2, 0, start):
            start -= len(self._newline)  # the gap above a table goes with it
        self._edits.append((start, line.end, "".join(each + self._newline for each in comments)))

    def _add(self, path: Keys, table: dict[str, Any]) -> None:
        missing = {}
        for key, value in table.items():
            inner = (*path, key)
            if inner in self._given:
                continue
            if inner in self._last_line or inner in self._first_header or _is_entities(inner):
                self._add(inner, value)
            elif _is_entities(path) or (not path and key.lower() in _SECTIONS):
                self._sections.append(f"[{_dotted(inner)}]\n{_lines(inner, len(inner), value)}")
            else:
                missing[key] = value
        if not missing:
            return
        if line := self._last_line.get(path):
            self._insert(line.end, _lines(path, len(line.section), missing))
        elif line := self._first_header.get(path):
            header = f"[{_dotted(path)}]\n" if path else ""
            self._insert(self._above_comments(line.start), f"{header}{_lines(path, len(path), missing)}\n")
        else:
            self._insert(len(self._text), _lines(path, 0, missing))

    def _insert(self, at: int, lines: str) -> None:
        if lines:
            unended = at > 0 and self._text[at - 1] not in "\r\n\ufeff"
            self._edits.append((at, at, ("\n" * unended + lines).replace("\n", self._newline)))

    def _above_comments(self, at: int) -> int:
        """Those directly above a header belong to it, apart from a directive such as `#:schema`."""
        for line in reversed(self._text[:at].lstrip("\ufeff").splitlines(keepends=True)):
            if not line.lstrip().startswith("#") or line.startswith("#:"):
                break
            at -= len(line)
        return at


def _respelled(text: str, start: int, end: int, was: Any, now: Any) -> str:
    """The text for a value that has changed, with whatever parts of it haven't."""
    if same(was, now):
        return text[start:end]
    parts = [*_parts(text, start, end)] if type(was) is type(now) and isinstance(was, dict | list) else []
    if isinstance(now, list) and len(parts) == len(now) > 0:
        edits = [
            (a, b, _respelled(text, a, b, *pair)) for (_, _, a, b), *pair in zip(parts, was, now, strict=True)
        ]
        return _edited(text, start, end, edits)
    if not (isinstance(now, dict) and parts and now):
        return toml_value(now)
    kept = {
        path: (first, a, b, _respelled(text, a, b, _at(was, path), value))
        for path, first, a, b in parts
        if (value := _at(now, path)) is not _ABSENT
    }
    added = [f"{_dotted(path)} = {toml_value(value)}" for path, value in _missing((), now, kept)]
    if len(kept) == len(parts):
        last = parts[-1][3]
        edits = [each[1:] for each in kept.values()] + [(last, last, "".join(f", {each}" for each in added))]
        return _edited(text, start, end, edits)
    return f"{{ {', '.join([text[first:a] + value for first, a, _, value in kept.values()] + added)} }}"


def _parts(text: str, start: int, end: int) -> Iterator[tuple[Keys, int, int, int]]:
    """For each item of an array or an inline table: its keys, its start, and its value's start and end."""
    at = _skip(_GAP, text, start + 1)
    while at < end - 1:
        pair = _PAIR.match(text, at) if text[start] == "{" else None
        value = pair.end() if pair else at
        stop = _end_of_value(text, value)
        yield _keys(pair[1]) if pair else (), at, value, stop
        at = _skip(_GAP, text, stop)


def _missing(path: Keys, table: dict[str, Any], given: Any) -> Iterator[tuple[Keys, Any]]:
    for key, value in table.items():
        inner = (*path, key)
        if any(each[: len(inner)] == inner != each for each in given):
            yield from _missing(inner, value, given)
        elif inner not in given:
            yield inner, value


def _lines(path: Keys, depth: int, table: dict[str, Any]) -> str:
    """Lines for a table, under the header of its first `depth` keys. Overrides get one for each component."""
    lines = []
    for key, value in table.items():
        inner = (*path, key)
        if 3 <= len(inner) <= 4 and inner[2].lower() == "overrides" and isinstance(value, dict) and value:
            lines.append(_lines(inner, depth, value))
        else:
            lines.append(f"{_dotted(inner[depth:])} = {toml_value(value)}\n")
    return "".join(lines)


def _is_entities(path: Keys) -> bool:
    return len(path) == 1 and path[0].lower() == "entities"


def _dotted(path: Keys) -> str:
    return ".".join(map(toml_key, path))


def _keys(text: str) -> Keys:
    return tuple(
        rtoml.loads(f"k = {k}")["k"] if "\\" in k else k[1:-1] if k[0] in "\"'" else k
        for k in _KEY.findall(text)
    )


def _at(document: Any, path: Keys) -> Any:
    for key in path:
        document = document.get(key, _ABSENT) if isinstance(document, dict) else _ABSENT
    return document


def _skip(pattern: re.Pattern[str], text: str, at: int) -> int:
    found = pattern.match(text, at)
    return found.end() if found else at


def _end_of_value(text: str, at: int) -> int:
    depth = 0
    for token in _TOKEN.finditer(text, at) if text[at] in "[{" else ():
        if token[2]:
            depth += 1 if token[2] in "[{" else -1
            if not depth:
                return token.end()
    return _skip(_SCALAR, text, at)


def _comments(text: str, start: int, end: int) -> list[str]:
    return [token[1] for token in _TOKEN.finditer(text, start, end) if token[1]]


def _edited(text: str, start: int, end: int, edits: list[Edit]) -> str:
    pieces = []
    for first, last, replacement in sorted(edits, key=lambda edit: edit[:2]):
        pieces += [text[start:first], replacement]
        start = max(start, last)
    return "".join([*pieces, text[start:end]])
