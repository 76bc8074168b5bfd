"""What `tr` returns, as a scene file holds it: `{ tr = "door", context = "of a room" }`.

The other keys are `plural`, `count` and `values`. Texts that `+` has joined are a list under `tr`. A styled
value names its class, as in `{ Span = { text = "door", color = "gold" } }`.
"""

from collections.abc import Callable
from typing import TypeGuard

from engine.errors import EngineError, require
from engine.languages.phrases import (
    Phrase,
    PhraseSource,
    StyledValue,
    checked_count,
    formatted_values,
    joined,
)
from engine.persistence.scenes.toml import TomlTable, TomlValue, match_choice

PHRASE_KEYS = ("tr", "plural", "context", "count", "values")


def is_phrase_table(raw: TomlValue) -> TypeGuard[TomlTable]:
    return isinstance(raw, dict) and any(key.lower() == "tr" for key in raw)


def table_of_phrase(phrase: Phrase, encode_record: Callable[[object], TomlTable]) -> TomlTable:
    """`encode_record` gives the table of a styled value's fields."""

    def encode(value: str | StyledValue) -> TomlValue:
        if isinstance(value, Phrase):
            return table_of_phrase(value, encode_record)
        return value if isinstance(value, str) else {type(value).__name__: encode_record(value)}

    source = phrase.source
    if source.is_joined:
        return {"tr": list(map(encode, source.joined_parts))}
    table: TomlTable = {"tr": source.text}
    if source.plural is not None and source.quantity is not None:
        table["plural"] = source.plural
        table["count"] = source.quantity
    if source.context:
        table["context"] = source.context
    values = {f"{name}:{spec}" if spec else name: encode(value) for name, spec, value in source.values}
    if "count" in table and values.get("count") == str(source.quantity):
        del values["count"]
    if values:
        table["values"] = values
    return table


def phrase_of_table(raw: TomlTable, decode_record: Callable[[str, TomlValue], object]) -> Phrase:
    """`decode_record` builds a styled value, from the name of its class and the table of its fields."""

    def decode(value: TomlValue) -> object:
        if isinstance(value, str | int | float):
            return value
        if is_phrase_table(value):
            return phrase_of_table(value, decode_record)
        if isinstance(value, dict) and len(value) == 1:
            record = decode_record(*next(iter(value.items())))
            if isinstance(record, StyledValue):
                return record
        raise EngineError(f"expected text, a number, {{ tr = ... }} or {{ Span = ... }}, not {value!r}")

    table = {match_choice(key, PHRASE_KEYS, "a translated text has no"): item for key, item in raw.items()}
    if isinstance(table["tr"], list):
        parts = list(map(decode, table["tr"]))
        texts = [part for part in parts if isinstance(part, str)]
        require(
            len(table) == 1 and len(texts) == len(parts), "a list under `tr` holds only texts, and is alone"
        )
        return joined(texts)

    text = _text_at(table, "tr")
    plural = _text_at(table, "plural") if "plural" in table else None
    given = table.get("values", {})
    if not isinstance(given, dict):
        raise EngineError(f'`values` is a table, such as {{ name = "Ada" }}, not {given!r}')
    values = {key: decode(value) for key, value in given.items()}
    if "count" in table:
        values.setdefault("count", decode(table["count"]))
    count = None if plural is None else checked_count(text, table.get("count"))
    formatted = formatted_values(text, plural, values) if values else ()
    return Phrase(PhraseSource(text, plural, _text_at(table, "context"), count, formatted))


def _text_at(table: TomlTable, key: str) -> str:
    text = table.get(key, "")
    if not isinstance(text, str):
        raise EngineError(f"`{key}` is text in quotes, not {text!r}")
    return text
