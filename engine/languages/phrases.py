"""`tr`, and the text that it returns."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from numbers import Real
from typing import NamedTuple, Protocol, Self, TypeAlias, runtime_checkable

from engine.errors import EngineError
from engine.languages.placeholders import Placeholder, pieces_of, placeholders_of
from engine.languages.translator import MessageKey, Translator, current_translator


@runtime_checkable
class StyledValue(Protocol):
    """A Span or a StyledText. As a placeholder's value it keeps its style."""

    def __translated__(self, translator: Translator | None) -> "StyledValue":
        """The same, with its words in a language."""


PhraseValue: TypeAlias = tuple[str, str, str | StyledValue]
"""The name and the format of a placeholder, with its value as text, which may be a Phrase."""


class PhraseSource(NamedTuple):
    """All that was given to `tr`. It is the same in every language."""

    text: str
    plural: str | None
    context: str
    quantity: float | None
    """The `count` that chooses among plural forms."""
    values: tuple[PhraseValue, ...]

    @property
    def is_joined(self) -> bool:
        """Whether `+` made it. It then has no message, and its values follow one another."""
        return not self.text and self.plural is None and bool(self.values)

    @property
    def joined_parts(self) -> list[str | StyledValue]:
        return [value for _, _, value in self.values]

    def in_language(self, translator: Translator | None) -> str:
        """Its words alone. With no translator, they are in the source's language."""
        return "".join(map(str, self.parts(translator)))

    def parts(self, translator: Translator | None) -> list[str | StyledValue]:
        """Its text and its values, in the order that a language has them. None of them is a Phrase."""
        parts: list[str | StyledValue] = []
        for value in self.joined_parts if self.is_joined else self._filled_message(translator):
            if isinstance(value, Phrase):
                parts += value.source.parts(translator)
            else:
                parts.append(value if isinstance(value, str) else value.__translated__(translator))
        return parts

    def _filled_message(self, translator: Translator | None) -> list[str | StyledValue]:
        message = translator.find(MessageKey(self.context, self.text), self.quantity) if translator else None
        if message is None:
            message = self.text if self.plural is None or self.quantity in (1, -1) else self.plural
        if not self.values:
            return [message]
        return [piece if isinstance(piece, str) else self._value_of(piece) for piece in pieces_of(message)]

    def _value_of(self, placeholder: Placeholder) -> str | StyledValue:
        """A translation may leave a placeholder's format out, and then gets the source's."""
        by_format = {spec: value for name, spec, value in self.values if name == placeholder.name}
        return by_format.get(placeholder.spec, next(iter(by_format.values()), str(placeholder)))


class Phrase(str):
    """Text that remembers its source, so that it can be drawn in whatever the language is by then.

    Its own characters are always the source's. So nothing that is made from them, by an f-string, a `join` or
    a slice, can carry the player's language into a world. `str` and `+` keep it whole.
    """

    source: PhraseSource

    def __new__(cls, source: PhraseSource) -> Self:
        phrase = super().__new__(cls, source.in_language(None))
        phrase.source = source
        return phrase

    def __str__(self) -> str:
        return self

    def __format__(self, spec: str) -> str:
        return super().__format__(spec) if spec else self

    def __add__(self, other: str) -> str:
        return joined((self, other)) if isinstance(other, str) else NotImplemented

    def __radd__(self, other: str) -> str:
        return joined((other, self)) if isinstance(other, str) else NotImplemented

    def __eq__(self, other: object) -> bool:
        """Two phrases are equal if their sources are, however they are translated.

        It equals its source's wording, so that `tr("Map") == "Map"` in every language. Outside a tick it also
        equals what the player reads.
        """
        if isinstance(other, Phrase):
            return self.source == other.source
        return isinstance(other, str) and (super().__eq__(other) or other == as_read(self))

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return super().__hash__()

    def __reduce__(self) -> tuple[type, tuple[PhraseSource]]:
        return Phrase, (self.source,)

    def __deepcopy__(self, memo: object) -> "Phrase":
        return self


def joined(texts: Iterable[str]) -> Phrase:
    """Texts end to end, of which each Phrase is translated by itself."""
    parts: list[str | StyledValue] = []
    for text in texts:
        pieces = text.source.joined_parts if isinstance(text, Phrase) and text.source.is_joined else [text]
        for part in pieces:
            if parts and type(parts[-1]) is str and type(part) is str:
                parts[-1] += part
            else:
                parts.append(part)
    return Phrase(PhraseSource("", None, "", None, tuple(("", "", part) for part in parts)))


def as_read(text: str) -> str:
    """Plain text, as the player reads it now. It is for showing, and never for a world."""
    return text.source.in_language(current_translator()) if isinstance(text, Phrase) else text


def tr(text: str, plural: str | None = None, /, *, context: str = "", **values: object) -> str:
    """Text that is drawn in the player's language, with each `{name}` filled from the keyword of that name.

    With a `plural`, `count` chooses the form. `context` tells apart two messages that read alike.
    Its characters are the source's, so no game depends on the language. `+` keeps it translatable.
    """
    if not (isinstance(text, str) and isinstance(plural, str | None) and isinstance(context, str)):
        raise EngineError(
            f"tr takes text, as in tr('{{count}} coin', '{{count}} coins', count=3), not {text!r}"
        )
    if isinstance(text, Phrase):
        if not values:
            return text
        context = context or text.source.context
        text = text.source.in_language(None) if text.source.is_joined else text.source.text
    count = None if plural is None else checked_count(text, values.get("count"))
    formatted = formatted_values(text, plural, values) if values else ()
    return Phrase(PhraseSource(text, plural, context, count, formatted))


def checked_count(text: str, count: object) -> float:
    if not isinstance(count, Real):
        raise EngineError(f"tr({text!r}) has a plural, so it needs a number as `count`, not {count!r}")
    return int(float(count)) if float(count).is_integer() else float(count)


def formatted_values(text: str, plural: str | None, values: dict[str, object]) -> tuple[PhraseValue, ...]:
    """Values are formatted now, as the source says, so a catalogue never sees the objects themselves.

    A scene file may have one that is formatted already, under a key such as "price:.2f".
    """
    try:
        placeholders = placeholders_of(text)
        if plural is not None:
            placeholders += [*placeholders_of(plural), Placeholder("count", "")]
        formatted = []
        for name, spec in dict.fromkeys(placeholders):
            if spec and f"{name}:{spec}" in values:
                formatted.append((name, spec, _as_text(values[f"{name}:{spec}"], "")))
            elif name in values:
                formatted.append((name, spec, _as_text(values[name], spec)))
            else:
                raise EngineError(f"it needs the keyword `{name}`")
    except (EngineError, ValueError, TypeError) as error:
        raise EngineError(f"tr({text!r}): {error}") from None
    return tuple(formatted)


def _as_text(value: object, spec: str) -> str | StyledValue:
    if not isinstance(value, int | float | str) and isinstance(value, StyledValue):  # the second test is slow
        return value
    return value if isinstance(value, Phrase) else format(value, spec)


def phrase_from(fields: Sequence[object]) -> Phrase:
    """One whose source was read from a file. It raises ValueError if that is damaged."""
    match fields:
        case [str(text), str() | None as plural, str(context), int() | float() | None as count, [*values]]:
            with suppress(EngineError):
                return Phrase(PhraseSource(text, plural, context, count, tuple(map(_value_from, values))))
    raise ValueError(f"a translated text is damaged: {fields!r:.60}")


def _value_from(fields: object) -> PhraseValue:
    match fields:
        case [str(name), str(spec), str() | StyledValue() as value]:
            return name, spec, value
        case [str(name), str(spec), list(inner)]:  # as `plain_source` writes a phrase within a phrase
            return name, spec, phrase_from(inner)
    raise EngineError("it is no placeholder's value")


def plain_source(phrase: Phrase) -> list[object]:
    """Its source as JSON can hold it, without styles, for `phrase_from`."""
    source = phrase.source
    values: list[object] = []
    for name, spec, value in source.values:
        if isinstance(value, Phrase):
            values.append([name, spec, plain_source(value)])
        else:
            values.append([name, spec, value if isinstance(value, str) else str(value.__translated__(None))])
    return [source.text, source.plural, source.context, source.quantity, values]
