"""The engine's side of `effects.py`: knowing whether a tick is a repeat, and holding back its effects."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import copy
from pathlib import Path
from typing import NamedTuple

from engine.ecs.files import PathLike, write_text


class _ProtectedAttribute(NamedTuple):
    """An attribute that a rewind must leave alone. Its owner is looked up, since a tick may replace it."""

    find_owner: Callable[[], object]
    name: str


class EffectGate:
    """Implements `Effects`. Replays and rewinds run their ticks inside `replaying` and `rewinding`."""

    def __init__(self) -> None:
        self.is_repeating = False
        """Whether the running tick has been run before, in a replay or a rewind."""
        self.is_rewinding = False
        self._unwritten: dict[Path, str] = {}
        self._protected: list[_ProtectedAttribute] = []

    def lasting(self, action: Callable[[], object]) -> None:
        if not self.is_repeating:
            action()

    def passing(self, action: Callable[[], object]) -> None:
        if not self.is_rewinding:
            action()

    def protect(self, owner: Callable[[], object], *attributes: str) -> None:
        self._protected += [_ProtectedAttribute(owner, name) for name in attributes]

    def write_text(self, path: PathLike, text: str) -> None:
        """Write a file. A repeated tick writes into memory, where later repeated ticks can read it back."""
        if self.is_repeating:
            self._unwritten[Path(os.path.abspath(path))] = text
        else:
            write_text(path, text)

    def unwritten(self) -> dict[Path, str]:
        """The texts that stand in for files in the running tick."""
        return self._unwritten if self.is_repeating else {}

    @contextmanager
    def replaying(self) -> Iterator[None]:
        """The ticks in the block have no lasting effects."""
        was_repeating = self.is_repeating
        self.is_repeating = True
        try:
            yield
        finally:
            self.is_repeating = was_repeating

    @contextmanager
    def rewinding(self) -> Iterator[None]:
        """The ticks in the block have no effects at all, and the protected attributes are put back."""
        originals = []
        for attribute in self._protected:
            owner = attribute.find_owner()
            value = getattr(owner, attribute.name)
            originals.append((attribute, value))
            if isinstance(value, dict):  # the ticks get a copy, so that they can't edit the original
                setattr(owner, attribute.name, copy(value))
        self.is_rewinding = True
        try:
            with self.replaying():
                yield
        finally:
            self.is_rewinding = False
            self._unwritten = {}
            for attribute, value in originals:
                setattr(attribute.find_owner(), attribute.name, value)
