"""Finding the messages in a game's code and scenes, for `pybabel extract` and `ecliptic check`."""

import ast
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from functools import cache
from typing import IO, NamedTuple

from engine.ecs.devices.bindings import STANDARD
from engine.ecs.files import parse_toml
from engine.errors import EngineError
from engine.languages.po_file import read_entries
from engine.languages.shelf import ENGINE_FOLDER
from engine.languages.translator import MessageKey
from engine.persistence.scenes.phrase_tables import PHRASE_KEYS

_TEXT_KEY = re.compile(r"""(?<![\w.])(?:[\w.]+\.)?(?:text|tr)\s*=\s*["']""", re.IGNORECASE)
_QUOTED = re.compile(r""""{3}.*?"{3}|'{3}.*?'{3}|"(?:[^"\\\n]|\\.)*"|'[^'\n]*\'""", re.DOTALL)
"""A string of TOML's."""


class FoundMessage(NamedTuple):
    """A message, at the line of a file that has it."""

    line: int
    key: MessageKey
    plural: str | None = None
    is_standard: bool = False
    """Whether only the standard screens show it."""


def extract(
    file: IO[bytes], keywords: Collection[str], comment_tags: Collection[str], options: Mapping[str, object]
) -> Iterator[tuple[int, str, tuple[str, ...], list[str]]]:
    """Babel's extraction method "ecliptic". It gives each message as the call of gettext's that would."""
    data = file.read()
    lines = data.decode("utf-8-sig", "replace").splitlines()
    for message in messages_in(file.name, data):
        context, text = message.key
        texts = (text,) if message.plural is None else (text, message.plural)
        function = ("n" if message.plural is not None else "") + ("p" if context else "") + "gettext"
        comments = _comments_above(lines, message.line, tuple(comment_tags))
        if message.is_standard:
            comments = ["Shown by the standard screens."]
        yield message.line, function, (context, *texts) if context else texts, comments


def _comments_above(lines: list[str], line: int, tags: tuple[str, ...]) -> list[str]:
    """The comment just above a line, from where it starts with one of the tags."""
    comments: list[str] = []
    for text in map(str.strip, reversed(lines[: line - 1])):
        if not text.startswith("#"):
            break
        comments.insert(0, text.removeprefix("#").strip())
        if comments[0].startswith(tags):
            return comments
    return []


def messages_in(name: str, data: bytes) -> list[FoundMessage]:
    """Those of a file of Python, or of a scene."""
    if name.lower().endswith(".toml"):
        return _messages_in_scene(name, data.decode("utf-8-sig", "replace"))
    try:
        tree = ast.parse(data)
    except (SyntaxError, ValueError) as error:
        raise EngineError(f"{name}:{getattr(error, 'lineno', 1)}: this is not valid Python") from None
    calls = [node for node in ast.walk(tree) if isinstance(node, ast.Call)]
    calls.sort(key=lambda call: (call.lineno, call.col_offset))
    return [message for call in calls for message in _messages_of(call)]


def lines_that_lose_translations(data: bytes) -> list[int]:
    """Those on which an f-string, a `%`, a `format` or a `join` makes plain text of a call of `tr`."""
    lines: set[int] = set()
    for node in ast.walk(ast.parse(data)):
        match node:
            case ast.JoinedStr([_, _, *_] as pieces):
                operands = [piece.value for piece in pieces if isinstance(piece, ast.FormattedValue)]
            case ast.BinOp(ast.Constant(str()), ast.Mod(), right):
                operands = right.elts if isinstance(right, ast.Tuple) else [right]
            case ast.Call(ast.Attribute(ast.Constant(str()), "join"), [ast.List(items) | ast.Tuple(items)]):
                operands = items
            case ast.Call(ast.Attribute(ast.Constant(str()), "format"), arguments, keywords):
                operands = [*arguments, *(keyword.value for keyword in keywords)]
            case _:
                continue
        lines.update(operand.lineno for operand in operands if _is_tr(operand))
    return sorted(lines)


def _is_tr(node: ast.expr) -> bool:
    match node:
        case ast.Call(ast.Name("tr") | ast.Attribute(attr="tr")):
            return True
    return False


def _messages_of(call: ast.Call) -> list[FoundMessage]:
    """The standard screens' messages count as those of the line that adds the catalogues."""
    line = call.lineno
    keywords = {each.arg: each.value.value for each in call.keywords if isinstance(each.value, ast.Constant)}
    match call.func, call.args:
        case ast.Name("tr") | ast.Attribute(attr="tr"), [ast.Constant(str(text)), *others] if text:
            plural = others[0].value if others and isinstance(others[0], ast.Constant) else None
            key = MessageKey(str(keywords.get("context", "")), text)
            return [FoundMessage(line, key, plural if isinstance(plural, str) else None)]
        case ast.Attribute(attr="bind" | "bind_axis"), [ast.Constant(str(name)), _, *_]:
            if name.lower() not in STANDARD:
                return [_action_message(line, name)]
        case ast.Attribute(attr="hotkey"), [_, _, *others]:
            label = (
                others[0].value if others and isinstance(others[0], ast.Constant) else keywords.get("label")
            )
            if isinstance(label, str) and label:
                return [_action_message(line, label)]
        case ast.Attribute(ast.Attribute(attr="languages") | ast.Name("languages"), "add"), _:
            return [FoundMessage(line, key, is_standard=True) for key in standard_keys()]
    return []


def _action_message(line: int, name: str) -> FoundMessage:
    """As the screen "controls" and the F1 help have it."""
    title = name.replace("_", " ").capitalize().strip()
    return FoundMessage(line, MessageKey("action", title), is_standard=True)


@cache
def standard_keys() -> list[MessageKey]:
    """The messages of the standard screens. Each of the engine's catalogues has them all."""
    entries, _ = read_entries(ENGINE_FOLDER / "de.po")
    return [entry.key for entry in entries if entry.key.text]


def _messages_in_scene(name: str, text: str) -> list[FoundMessage]:
    """What its Texts say. The parser keeps no lines, so each is looked for again in the file."""
    if not text.strip():
        return []
    lines: dict[str, int] = {}
    for key in _TEXT_KEY.finditer(text):
        if quoted := _QUOTED.match(text, key.end() - 1):
            with suppress(EngineError):
                value = parse_toml(f"text = {quoted[0]}", name)["text"]
                lines.setdefault(value, text.count("\n", 0, key.start()) + 1)
    document = parse_toml(text, name)
    found = dict.fromkeys(_texts_in(document))
    plain = [FoundMessage(lines.get(words, 1), MessageKey("", words)) for words in found if words.strip()]
    return plain + [
        FoundMessage(lines.get(key.text, 1), key, plural) for key, plural in _phrases_in(document)
    ]


def _phrases_in(value: object) -> Iterator[tuple[MessageKey, str | None]]:
    """The key and the plural of each `{ tr = ... }`, in any field."""
    if isinstance(value, dict):
        texts = {key.lower(): item for key, item in value.items() if isinstance(item, str)}
        if texts.get("tr") and {key.lower() for key in value} <= set(PHRASE_KEYS):
            yield MessageKey(texts.get("context", ""), texts["tr"]), texts.get("plural")
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from _phrases_in(item)


def _texts_in(value: object) -> Iterator[str]:
    """The words of each Text at any depth, since a scene has prefabs, children and overrides."""
    if isinstance(value, list):
        for item in value:
            yield from _texts_in(item)
    elif isinstance(value, dict):
        for key, item in value.items():
            if key.lower() == "text" and isinstance(item, dict):
                fields = {name.lower(): field for name, field in item.items()}
                if fields.get("translate", True):
                    yield from _words_of(fields.get("text"))
            else:
                yield from _texts_in(item)


def _words_of(value: object) -> Iterator[str]:
    """A styled text's parts are translated one by one."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, list):
        for part in value:
            yield from _words_of(part)
    elif isinstance(value, dict):
        for key, item in value.items():
            if key.lower() in ("text", "parts"):
                yield from _words_of(item)
