"""Text whose parts have their own colours, weights and pictures. No markup is ever read from a string."""

from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass

from engine.assets.material import Image
from engine.ecs.reflect.checks import check_fields
from engine.ecs.reflect.kinds import Color
from engine.ecs.reflect.shapes import immutable
from engine.errors import EngineError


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
        return self.text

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

    def __add__(self, other: "str | Span | StyledText") -> "StyledText":
        return StyledText((self, other))

    def __radd__(self, other: str) -> "StyledText":
        return StyledText((other, self))


def spans_of(text: Span | StyledText) -> list[Span]:
    """Its parts, with each plain string as a Span that has no style."""
    if isinstance(text, Span):
        return [text]
    return [Span(part) if isinstance(part, str) else part for part in text.parts]
