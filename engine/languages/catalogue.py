"""The translations in one file that are fit to show, and what is wrong with the others."""

import gettext
import math
import re
from collections.abc import Callable
from pathlib import Path

from engine.errors import EngineError, require
from engine.languages.names import usual_plural_forms
from engine.languages.placeholders import placeholders_of
from engine.languages.po_file import MOST_FORMS, CatalogueFault, PoEntry, read_entries
from engine.languages.translator import MessageKey

_HEADER = MessageKey("", "")
_PLURAL_FORMS = re.compile(r"nplurals\s*=\s*([0-9]{1,3})\s*;\s*plural\s*=([^;]*);?")
_COUNTS_TRIED = (*range(200), 1000, 1_000_000)
_LONGEST_TRANSLATION = 20_000
_MOST_EXTRA_PLACEHOLDERS = 8
"""A value may be translated text itself, so repeats multiply."""


class Catalogue:
    """One .po file. Making one raises only if the file can't be read as text."""

    def __init__(self, path: Path, language: str) -> None:
        self.path = path
        self.language = language
        entries, self.faults = read_entries(path)
        self.entries: dict[MessageKey, PoEntry] = {}
        """Every entry, fit or not, but the header."""
        for entry in entries:
            first = self.entries.setdefault(entry.key, entry)
            if first is not entry:
                self._note(entry, f"it is a duplicate of the entry at line {first.line}")
        self.header = self.entries.pop(_HEADER, PoEntry(1, _HEADER, None, ("",), is_fuzzy=False))

        self._form_count = 0
        """It stays 0 if the header's rule is no good."""
        self._form_for: Callable[[int], int] = int
        self._read_plural_forms()
        self.translated = {key: entry for key, entry in self.entries.items() if self._is_fit(entry)}
        """The entries that are fit to show."""

    def header_field(self, name: str) -> str:
        for line in self.header.forms[0].split("\n"):
            field, _, value = line.partition(":")
            if field.strip().lower() == name.lower():
                return value.strip()
        return ""

    def find(self, key: MessageKey, count: float | None = None) -> str | None:
        """None if it has no translation. An entry with plural forms serves only a call with a count."""
        entry = self.translated.get(key)
        if entry is None or (entry.plural is None) != (count is None):
            return None
        if count is None:
            return entry.forms[0]
        # gettext's rules know only whole numbers. Most languages treat a fraction as they do 2.
        whole = abs(int(count)) if math.isfinite(count) and count == int(count) else 2
        try:
            return entry.forms[self._form_for(whole)] or None
        except (ArithmeticError, IndexError):
            return None

    def _read_plural_forms(self) -> None:
        rule = self.header_field("Plural-Forms")
        if not rule or "INTEGER" in rule:  # as in a template
            rule = usual_plural_forms(self.language)
        try:
            match = _PLURAL_FORMS.fullmatch(rule)
            if not match or not 1 <= int(match[1]) <= MOST_FORMS:
                raise ValueError(f"it needs an nplurals from 1 to {MOST_FORMS}, and a plural")
            # This takes only `n`, numbers and C's operators, and limits the length and the depth.
            form_for = gettext.c2py(match[2].strip())
            for count in _COUNTS_TRIED:
                if not 0 <= form_for(count) < int(match[1]):
                    raise ValueError(f"for {count}, it picks a form that nplurals={match[1]} doesn't have")
        except (ValueError, ArithmeticError, SyntaxError) as error:
            usual = usual_plural_forms(self.language)
            problem = f"the header's Plural-Forms is wrong: {error!s:.80}. The usual one is {usual!r}"
            self.faults.append(CatalogueFault(self.path, self.header.line, problem))
        else:
            self._form_count = int(match[1])
            self._form_for = form_for

    def _is_fit(self, entry: PoEntry) -> bool:
        if entry.is_fuzzy or not any(entry.forms) or (entry.plural is not None and not self._form_count):
            return False
        try:
            if entry.plural is not None and len(entry.forms) != self._form_count:
                raise EngineError(
                    f"it has {len(entry.forms)} plural forms, and nplurals is {self._form_count}"
                )
            for form in filter(None, entry.forms):
                _check_translation(entry, form)
        except EngineError as error:
            self._note(entry, str(error))
            return False
        return True

    def _note(self, entry: PoEntry, problem: str) -> None:
        self.faults.append(
            CatalogueFault(self.path, entry.line, f"{describe(entry.key)}: {problem}", entry.key)
        )


def describe(key: MessageKey) -> str:
    """A message as an error quotes it."""
    return repr(key.text[:60]) + (f" in the context {key.context[:40]!r}" if key.context else "")


def _check_translation(entry: PoEntry, translation: str) -> None:
    """Raise unless it has the source's placeholders. A plural form may spell the count out instead."""
    require(len(translation) <= _LONGEST_TRANSLATION, f"it is over {_LONGEST_TRANSLATION} characters long")
    try:
        in_singular = placeholders_of(entry.key.text)
        in_plural = in_singular if entry.plural is None else placeholders_of(entry.plural)
    except EngineError:
        if entry.plural is not None:  # It always takes a count.
            raise
        return  # Such a message takes no values, so its braces are only text.
    allowed = {*in_singular, *in_plural}
    names = {placeholder.name for placeholder in allowed}
    needed = {each.name for each in in_singular} & {each.name for each in in_plural}
    if entry.plural is not None:
        names.add("count")
        needed.discard("count")
    used = placeholders_of(translation)
    most = max(len(in_singular), len(in_plural)) + _MOST_EXTRA_PLACEHOLDERS
    require(len(used) <= most, f"the translation has {len(used)} placeholders, far more than the source")
    for placeholder in used:
        is_known = placeholder in allowed or (placeholder.name in names and not placeholder.spec)
        require(is_known, f"the translation has {placeholder!s:.40}, which the source doesn't")
    for name in sorted(needed - {placeholder.name for placeholder in used}):
        raise EngineError(f"the translation lacks {{{name}}}")
