"""Reading the entries of a .po file, whatever its encoding. A broken entry costs only itself."""

import codecs
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from babel.messages.catalog import Catalog, Message
from babel.messages.pofile import PoFileError, PoFileParser

from engine.ecs.files import read_bytes
from engine.errors import EngineError
from engine.languages.translator import MessageKey

MOST_FORMS = 6
"""No language has more plural forms than Arabic."""
_MOST_BYTES = 8 << 20
_MOST_FAULTS = 200
"""A file with more broken entries than this is something else, and is read no further."""
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_CHARSET = re.compile(rb'^[ \t]*"Content-Type:[^"\n]{0,40}charset *= *([\w.:-]{1,40})', re.I | re.MULTILINE)
_WINDOWS_SUPERSETS = {"shift_jis": "cp932", "iso8859-1": "cp1252", "gb2312": "gbk", "euc_kr": "cp949"}
"""What Windows really writes under these names."""
_LINE_END = re.compile(r"\r\n|\r|\n")
_LINE = re.compile(r'(msgctxt|msgid|msgid_plural|msgstr|msgstr\[[0-9]\])?\s*("(?:[^"\\]|\\.)*+")')
_KEYWORD_ORDER = re.compile(r"(msgctxt )?msgid (msgstr |msgid_plural (msgstr\[\d\] )+)")


class PoEntry(NamedTuple):
    """A message and its translation, as the file has them."""

    line: int
    key: MessageKey
    plural: str | None
    forms: tuple[str, ...]
    """The `msgstr`, or each of them."""
    is_fuzzy: bool


class CatalogueFault(NamedTuple):
    """Something wrong in a file, and where."""

    path: Path
    line: int
    problem: str
    key: MessageKey | None = None

    def __str__(self) -> str:
        return f"{self.path}:{self.line}: {self.problem}"


class _NumberedLine(NamedTuple):
    number: int
    text: str


class _LastMessage(Catalog):
    """Takes what Babel's parser reads. A plain Catalog would merge duplicates, and act on the header."""

    message: Message

    def __setitem__(self, id: object, message: Message) -> None:
        self.message = message

    @property
    def num_plurals(self) -> int:
        return MOST_FORMS


def read_entries(path: Path) -> tuple[list[PoEntry], list[CatalogueFault]]:
    """It raises if the file can't be read as text."""
    entries = []
    faults: list[CatalogueFault] = []
    taker = _LastMessage()
    for lines in _lines_by_entry(_decoded(read_bytes(path, _MOST_BYTES), path)):
        outcome = _parse_entry(path, lines, taker)
        if isinstance(outcome, PoEntry):
            entries.append(outcome)
        elif outcome:
            faults.append(outcome)
        if len(faults) > _MOST_FAULTS:
            raise EngineError(f"{faults[0]}. So much else is wrong that it can't be a gettext catalogue")
    return entries, faults


def _decoded(data: bytes, path: Path) -> str:
    encoding = next((name for mark, name in _MARKS if data.startswith(mark)), None)
    if encoding is None and b"\0" in data:
        raise EngineError(
            f"{path}:1: this is not text, or is UTF-16 with no byte-order mark; save it as UTF-8"
        )
    try:
        encoding = encoding or _declared_encoding(data)
        return data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        advice = "save the file as UTF-8, or name its real encoding as the header's charset"
        raise EngineError(f"{path}:{line}: this is not {encoding} text; {advice}") from None
    except (LookupError, UnicodeError):
        raise EngineError(f"{path}:1: the header's charset is no known encoding; use UTF-8") from None


def _declared_encoding(data: bytes) -> str:
    """An editor that saves as UTF-8 leaves the header as it was, and other text is rarely valid UTF-8."""
    declared = _CHARSET.search(data.replace(b"\r", b"\n"))
    is_utf_8 = data.decode("utf-8", "ignore").encode() == data
    if is_utf_8 or not declared or declared[1].upper() == b"CHARSET":
        return "utf-8"
    name = codecs.lookup(declared[1].decode().lower().replace("windows-31j", "cp932")).name
    if name in ("punycode", "idna", "unicode-escape", "raw-unicode-escape"):
        raise LookupError(name)
    return _WINDOWS_SUPERSETS.get(name, name)


def _lines_by_entry(text: str) -> Iterator[list[_NumberedLine]]:
    """The lines of each entry, with no comment but its flags."""
    lines: list[_NumberedLine] = []
    has_id = False
    for number, raw_line in enumerate(_LINE_END.split(text), 1):
        line = raw_line.strip()
        if not line:
            continue
        is_id = line.startswith("msgid") and not line.startswith("msgid_")
        if has_id and (is_id or line.startswith(("#", "msgctxt"))):
            yield lines
            lines = []
            has_id = False
        has_id |= is_id or line.startswith("msgstr")
        if line.startswith("#~"):  # The flags above it were those of an obsolete entry.
            lines = []
        elif line.startswith("#,") or not line.startswith("#"):
            lines.append(_NumberedLine(number, line))
    yield lines


def _parse_entry(
    path: Path, lines: list[_NumberedLine], taker: _LastMessage
) -> PoEntry | CatalogueFault | None:
    """Babel takes a line with a quote missing, and drops a letter for it, so lines are checked first."""
    tidied = []
    keywords: dict[int, str] = {}
    for number, text in lines:
        if text.startswith("#"):
            tidied.append(text)
            continue
        match = _LINE.fullmatch(text)
        if not match or not (match[1] or keywords):
            advice = 'expected a line such as msgstr "text", with \\" for a quote inside the text'
            return CatalogueFault(path, number, f"{advice}, not {text[:60]!r}")
        if match[1]:
            keywords[number] = match[1]
        tidied.append(f"{match[1] or ''} {match[2]}")
    if not keywords:
        return None
    line = next((number for number, keyword in keywords.items() if keyword == "msgid"), min(keywords))
    numbered = [keyword for keyword in keywords.values() if "[" in keyword]
    is_in_order = numbered == [f"msgstr[{index}]" for index in range(len(numbered))]
    if not (is_in_order and _KEYWORD_ORDER.fullmatch(" ".join([*keywords.values(), ""]))):
        problem = "an entry is a msgid and a msgstr, or a msgid, a msgid_plural, and msgstr[0], msgstr[1]..."
        return CatalogueFault(path, line, problem)
    try:
        PoFileParser(taker, abort_invalid=True).parse(tidied)
    except PoFileError:
        return CatalogueFault(path, line, f"no language has more than {MOST_FORMS} plural forms")
    message = taker.message
    texts = [message.id] if isinstance(message.id, str) else message.id
    forms = [message.string] if isinstance(message.string, str) else (message.string or ())[: len(numbered)]
    key = MessageKey(message.context or "", texts[0])
    return PoEntry(line, key, texts[1] if numbered else None, tuple(forms), message.fuzzy)
