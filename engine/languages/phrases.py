"""`tr`, and the text that it returns."""

from collections.abc import Sequence
from numbers import Real
from typing import NamedTuple, Self

from engine.errors import EngineError
from engine.languages.placeholders import Placeholder, pieces_of, placeholders_of
from engine.languages.translator import MessageKey, Translator, current_translator


class PhraseSource(NamedTuple):
    """All that was given to `tr`. It is the same in every language."""

    text: str
    plural: str | None
    context: str
    quantity: float | None
    """The `count` that chooses among plural forms."""
    values: tuple[tuple[str, str, str], ...]
    """The name and the format of each placeholder, with its value as text, which may be a Phrase."""

    def in_language(self, translator: Translator | None) -> str:
        """With no translator, it is in the source's language."""
        message = translator.find(MessageKey(self.context, self.text), self.quantity) if translator else None
        if message is None:
            message = self.text if self.plural is None or self.quantity in (1, -1) else self.plural
        if not self.values:
            return message
        pieces = pieces_of(message)
        return "".join([self._value(piece, translator) for piece in pieces])

    def _value(self, piece: str | Placeholder, translator: Translator | None) -> str:
        """A translation may leave a placeholder's format out, and then gets the source's."""
        if isinstance(piece, str):
            return piece
        by_format = {spec: value for name, spec, value in self.values if name == piece.name}
        value = by_format.get(piece.spec, next(iter(by_format.values()), str(piece)))
        return value.source.in_language(translator) if isinstance(value, Phrase) else value


class Phrase(str):
    """Text that remembers its source, so that it can be shown in whatever the language is by then.

    Its own characters are in the language in which it was made. Saves and checksums hold only the source.
    """

    source: PhraseSource

    def __new__(cls, source: PhraseSource, translator: Translator | None = None) -> Self:
        phrase = super().__new__(cls, source.in_language(translator))
        phrase.source = source
        return phrase

    def __str__(self) -> str:
        return self.source.in_language(current_translator())

    def __format__(self, spec: str) -> str:
        return format(str(self), spec)

    def __eq__(self, other: object) -> bool:
        """Two phrases that read alike here may differ in another language."""
        if isinstance(other, Phrase) and other.source != self.source:
            return False
        return super().__eq__(other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = str.__hash__

    def __reduce__(self) -> tuple[type, tuple[PhraseSource]]:
        return Phrase, (self.source,)

    def __deepcopy__(self, memo: object) -> "Phrase":
        """A copy reads as in the source, as a loaded one does. So an event is the same in its replay."""
        return Phrase(self.source)


def tr(text: str, plural: str | None = None, /, *, context: str = "", **values: object) -> str:
    """Text in the player's language, with each `{name}` filled from the keyword of that name.

    With a `plural`, `count` chooses the form. `context` tells apart two messages that read alike.
    In a tick it reads as in the source, so no game depends on the language, but it is still drawn translated.
    """
    if not (isinstance(text, str) and isinstance(plural, str | None) and isinstance(context, str)):
        raise EngineError(
            f"tr takes text, as in tr('{{count}} coin', '{{count}} coins', count=3), not {text!r}"
        )
    if isinstance(text, Phrase):
        if not values:
            return Phrase(text.source, current_translator())
        context = context or text.source.context
        text = text.source.text
    count = None if plural is None else _checked_count(text, values.get("count"))
    formatted = _formatted(text, plural, values) if values else ()
    return Phrase(PhraseSource(text, plural, context, count, formatted), current_translator())


def _checked_count(text: str, count: object) -> float:
    if not isinstance(count, Real):
        raise EngineError(f"tr({text!r}) has a plural, so it needs a number as `count`, not {count!r}")
    return int(float(count)) if float(count).is_integer() else float(count)


def _formatted(text: str, plural: str | None, values: dict[str, object]) -> tuple[tuple[str, str, str], ...]:
    """Values are formatted now, as the source says, so a catalogue never sees the objects themselves."""
    try:
        placeholders = placeholders_of(text)
        if plural is not None:
            placeholders += [*placeholders_of(plural), Placeholder("count", "")]
        formatted = []
        for name, spec in dict.fromkeys(placeholders):
            if name not in values:
                raise EngineError(f"it needs the keyword `{name}`")
            value = values[name]
            formatted.append((name, spec, value if isinstance(value, Phrase) else format(value, spec)))
    except (EngineError, ValueError, TypeError) as error:
        raise EngineError(f"tr({text!r}): {error}") from None
    return tuple(formatted)


def phrase_from(fields: Sequence[object]) -> Phrase:
    """One whose source was read from a file. It raises ValueError if that is damaged."""
    match fields:
        case [
            str(text),
            str() | None as plural,
            str(context),
            int() | float() | None as count,
            tuple(values),
        ]:
            if all(len(value) == 3 and all(isinstance(part, str) for part in value) for value in values):
                return Phrase(PhraseSource(text, plural, context, count, values))
    raise ValueError(f"a translated text is damaged: {fields!r:.60}")


def shown_text(text: str, translator: Translator | None) -> str:
    """What a Text says in a language. Plain text, as from a scene file, is looked up as it stands."""
    if isinstance(text, Phrase):
        return text.source.in_language(translator)
    return (translator and translator.find(MessageKey("", text))) or text
