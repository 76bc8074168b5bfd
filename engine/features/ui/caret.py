"""Editing a line of text."""

import string
import unicodedata

from .actions import Action

_SPELLING_ALPHABET = " " + string.ascii_uppercase + string.ascii_lowercase + string.digits + "-_.'!?"
_UNTYPEABLE_CATEGORIES = ("Cc", "Cs", "Zl", "Zp")
"""Control characters, surrogates and line breaks. Other spaces, and the joiners that Persian needs, stay."""


def typeable(text: str) -> str:
    """Without the characters that can't be in a line of text."""
    return "".join(letter for letter in text if unicodedata.category(letter) not in _UNTYPEABLE_CATEGORIES)


def runs_leftward(text: str, by_default: bool) -> bool:
    """Whether a line is read from right to left. Its first letter decides."""
    classes = (kind for kind in map(unicodedata.bidirectional, text) if kind in ("L", "R", "AL"))
    first = next(classes, None)
    return first != "L" if first else by_default and not text


class Caret:
    """The caret of the text field that has the focus."""

    def __init__(self) -> None:
        self.letters_after = 0
        """How many characters follow it."""
        self.is_spelling = False
        """Whether a pad is choosing the character before it."""
        self.composing = ""
        """What an input method has so far. It shows at the caret, and is not yet part of the text."""

    def edit(self, text: str, action: Action, limit: int) -> str:
        """The text after an action, which may move the caret too. It grows no longer than `limit`."""
        place = max(len(text) - self.letters_after, 0)
        before = text[:place]
        after = text[place:]
        room = max(limit - len(text), 0)
        step = int(action.amount)
        match action.verb:
            case "type":
                before += typeable(action.text)[:room]
            case "erase" if step < 0:
                before = before[:-1]
            case "erase":
                after = after[1:]
            case "step" if not self.is_spelling:
                place = min(max(place + step, 0), len(text))
                before = text[:place]
                after = text[place:]
            case "step" if step < 0:
                before = before[:-1]
            case "step" if room:
                before += "a"
            case "spell":
                index = _SPELLING_ALPHABET.find(before[-1:] or " ") + step
                before = before[:-1] + _SPELLING_ALPHABET[index % len(_SPELLING_ALPHABET)]
        self.letters_after = len(after)
        return before + after
