"""The `{name}` placeholders in a message. `str.format` is never given one, since it reaches attributes."""

from functools import lru_cache
from string import Formatter
from typing import NamedTuple

from engine.errors import EngineError


class Placeholder(NamedTuple):
    """A place for a value, such as `{price:.2f}`."""

    name: str
    spec: str

    def __str__(self) -> str:
        return f"{{{self.name}:{self.spec}}}" if self.spec else f"{{{self.name}}}"


@lru_cache(maxsize=4096)
def pieces_of(message: str) -> tuple[str | Placeholder, ...]:
    """Its plain text and its placeholders, in order. It raises for anything but a name and a format."""
    try:
        parsed = list(Formatter().parse(message))
    except ValueError:
        raise EngineError("a brace has no partner; write {{ or }} for the brace itself") from None
    pieces: list[str | Placeholder] = []
    for text, name, spec, conversion in parsed:
        if text:
            pieces.append(text)
        if name is None:
            continue
        if not name.isidentifier() or conversion or "{" in (spec or ""):
            written = name + (f"!{conversion}" if conversion else "") + (f":{spec}" if spec else "")
            raise EngineError(
                f"{{{written:.40}}} is not a placeholder, which is a plain name such as {{count}}"
            )
        pieces.append(Placeholder(name, spec or ""))
    return tuple(pieces)


def placeholders_of(message: str) -> list[Placeholder]:
    return [piece for piece in pieces_of(message) if isinstance(piece, Placeholder)]
