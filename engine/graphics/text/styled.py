"""Text whose parts have their own colours, weights and pictures. No markup is ever read from a string."""

from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass, replace

from engine.assets.material import Image
from engine.ecs.reflect.checks import check_fields
from engine.ecs.reflect.kinds import Color
from engine.ecs.reflect.shapes import immutable
from engine.errors import EngineError
from engine.languages.phrases import Phrase
from engine.languages.translator import MessageKey, Translator, current_translator


@immutable
@dataclass(frozen=True)
class Span:
    """Words in one style, or an inline picture. `"Open the " + Span("door", "gold")` is a StyledText."""

    text: str = ""
    """What it says."""
    color: Color | None = None
    """The colour of its letters and the tint of its picture, or None for that of the text around it."""
    _: KW_ONLY
    bold: bool = False
    """Whether its letters are thickened."""
    picture: Image | None = None
    """A picture as tall as the line, which comes before its `text`."""

    def __post_init__(self) -> None:
        check_fields(self)

    def __str__(self) -> str:
        return str(self.text)

    def __translated__(self, translator: Translator | None) -> "Span | StyledText":
        if not isinstance(self.text, Phrase):
            return self
        words = in_language(self.text, translator)
        if isinstance(words, str):
            return replace(self, text=words)
        # The styled values of `tr` keep what they set, and take the rest from this.
        parts = [replace(self, text="")]
        for span in spans_of(words):
            color = span.color if span.picture else span.color or self.color
            parts.append(replace(span, color=color, bold=span.bold or self.bold))
        return StyledText(parts)

    def __add__(self, other: "str | Span | StyledText") -> "StyledText":
        return StyledText((self, other))

    def __radd__(self, other: str) -> "StyledText":
        return StyledText((other, self))


@immutable
@dataclass(frozen=True, init=False)
class StyledText:
    """Strings, Spans and other StyledTexts, joined into one text. `str()` gives its words alone."""

    parts: tuple[str | Span, ...] = ()
    """Its strings and Spans, in reading order."""

    def __init__(self, parts: "Iterable[str | Span | StyledText]" = ()) -> None:
        if isinstance(parts, str | Span | StyledText) or not isinstance(parts, Iterable):
            raise EngineError(f"StyledText takes a list of strings and Spans, not {parts!r}")
        joined: list[str | Span] = []
        for part in parts:
            if isinstance(part, StyledText):
                joined += part.parts
            elif isinstance(part, str | Span):
                joined.append(part)
            else:
                raise EngineError(f"a part of a StyledText is a string or a Span, not {part!r}")
        object.__setattr__(self, "parts", tuple(joined))

    def __str__(self) -> str:
        return "".join(map(str, self.parts))

    def __translated__(self, translator: Translator | None) -> "StyledText":
        return StyledText([in_language(part, translator) for part in self.parts])

    def __add__(self, other: "str | Span | StyledText") -> "StyledText":
        return StyledText((self, other))

    def __radd__(self, other: str) -> "StyledText":
        return StyledText((other, self))


def spans_of(text: Span | StyledText) -> list[Span]:
    """Its parts, with each plain string as a Span that has no style."""
    if isinstance(text, Span):
        return [text]
    return [Span(part) if isinstance(part, str) else part for part in text.parts]


def in_language(text: str | Span | StyledText, translator: Translator | None) -> str | Span | StyledText:
    """The same with nothing of `tr` left in it, so that equal results look the same."""
    if not isinstance(text, str):
        return text.__translated__(translator)
    if not isinstance(text, Phrase):
        return text
    parts = text.source.parts(translator)
    if all(isinstance(part, str) for part in parts):
        return "".join(map(str, parts))
    return StyledText([part for part in parts if isinstance(part, str | Span | StyledText)])


def looked_up(text: str | Span | StyledText, translator: Translator) -> str | Span | StyledText:
    """Plain text, as from a scene file, with each part that a catalogue has as it stands translated."""
    if isinstance(text, Phrase):
        return text
    if isinstance(text, str):
        return translator.find(MessageKey("", text)) or text
    if isinstance(text, Span):
        return replace(text, text=str(looked_up(text.text, translator))) if type(text.text) is str else text
    return StyledText([looked_up(part, translator) for part in text.parts])


def shown_text(text: object) -> str | Span | StyledText:
    """What to lay out for any object. What `tr` made is in the player's language, with its values' styles."""
    whole = text if isinstance(text, Span | StyledText) else str(text)
    return whole if type(whole) is str else in_language(whole, current_translator())
