"""Editing a line of text."""

import string
import unicodedata
from typing import Any

_LETTERS = " " + string.ascii_uppercase + string.ascii_lowercase + string.digits + "-_.'!?"


def typeable(text: str) -> str:
    """Without control characters and line breaks. Other spaces, and the joiners that Persian needs, stay."""
    return "".join(each for each in text if unicodedata.category(each) not in ("Cc", "Cs", "Zl", "Zp"))


class Line:
    """The caret of the text field that has the focus."""

    def __init__(self) -> None:
        self.after = 0
        """How many characters follow it."""
        self.spelling = False
        """Whether a pad is choosing the character before it."""
        self.composing = ""
        """What an input method has so far. It shows at the caret, and is not yet part of the text."""

    def edited(self, text: str, verb: str, given: Any, limit: int) -> str:
        at = max(len(text) - self.after, 0)
        before, after = text[:at], text[at:]
        if verb == "type":
            before += typeable(given)[: max(limit - len(text), 0)]
        elif verb == "erase":
            before, after = (before[:-1], after) if given < 0 else (before, after[1:])
        elif verb == "step" and self.spelling:
            before = before[:-1] if given < 0 else before + "a" * (len(text) < limit)
        elif verb == "step":
            at = min(max(at + given, 0), len(text))
            before, after = text[:at], text[at:]
        elif verb == "turn":
            before = before[:-1] + _LETTERS[(_LETTERS.find(before[-1:] or " ") + given) % len(_LETTERS)]
        self.after = len(after)
        return before + after
