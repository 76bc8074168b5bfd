"""The errors that a user can cause, and the help that goes with them."""

from collections.abc import Iterable


class EngineError(Exception):
    """A mistake in a call or in a file. The message names it and says what to do."""


class OnlineRefusal(EngineError):
    """A call that would split an online match. From a menu or a hotkey, it only shows as a notice."""


class EngineWarning(UserWarning):
    """Something is missing or past a limit, and the game goes on without it."""


def suggest(name: object, choices: Iterable[str], *, always: bool = False) -> str:
    """The end of a message about an unknown name: the nearest choice, or a short list of all."""
    import difflib

    folded = {choice.casefold(): choice for choice in choices}
    nearest = difflib.get_close_matches(str(name)[:80].casefold(), folded, 1, 0 if always else 0.6)
    if nearest:
        return f"; did you mean {folded[nearest[0]]!r}?"
    if 0 < len(folded) <= 16:
        return f"; choose from {', '.join(folded.values())}"
    return ""


def require(condition: object, message: str) -> None:
    """Raise EngineError with `message` unless `condition` holds."""
    if not condition:
        raise EngineError(message)


def require_choice(what: str, value: object, choices: Iterable[str]) -> None:
    """Raise EngineError unless `value` is one of `choices`."""
    choices = tuple(choices)
    if value not in choices:
        raise EngineError(f"{what} can't be {value!r}{suggest(value, choices)}")
