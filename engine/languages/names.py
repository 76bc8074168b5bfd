"""What Babel's data says of a language. A build has that data only for its game's languages."""

from functools import cache

from babel import Locale, UnknownLocaleError
from babel.messages.plurals import get_plural

from engine.languages.codes import fallbacks


@cache
def locale_of(code: str) -> Locale | None:
    """That of the language or of its nearest fallback. None if it is unknown."""
    for candidate in fallbacks(code):
        try:
            return Locale.parse(candidate)
        except (UnknownLocaleError, ValueError, OSError):
            continue
    return None


@cache
def own_name(code: str) -> str:
    """Its name in that language, such as "Deutsch". An unknown one goes by its code."""
    locale = locale_of(code)
    name = locale and locale.get_display_name()
    return name[0].title() + name[1:] if name else code


def usual_plural_forms(code: str) -> str:
    """The Plural-Forms that `pybabel init` would write."""
    locale = locale_of(code)
    return get_plural(locale).plural_forms if locale else "nplurals=2; plural=(n != 1);"
