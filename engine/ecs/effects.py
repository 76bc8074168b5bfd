"""The one rule for what a tick may do outside its world when it is run again."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import copy
from pathlib import Path

from engine.ecs.files import PathLike, write_text


class Effects:
    """Everything that reaches outside the world goes through here.

    | the tick runs       | lasting: files, settings, quitting | passing: sounds, rumble, the window |
    | for the first time  | happen                             | happen                              |
    | in a replay         | are skipped                        | happen, since someone is watching   |
    | in a rewind         | are skipped                        | are skipped                         |
    """

    def __init__(self) -> None:
        self.is_repeating = False
        """Whether the running tick has been run before, in a replay or a rewind."""
        self.is_rewinding = False
        self._unwritten: dict[Path, str] = {}
        self._protected: list[tuple[Callable[[], object], tuple[str, ...]]] = []

    def lasting(self, action: Callable[[], object]) -> None:
        """Do something that outlasts the run, unless the tick is a repeat."""
        if not self.is_repeating:
            action()

    def write_text(self, path: PathLike, text: str) -> None:
        """A repeated tick writes into memory, where later repeated ticks can read it back."""
        if self.is_repeating:
            self._unwritten[Path(os.path.abspath(path))] = text
        else:
            write_text(path, text)

    def unwritten(self) -> dict[Path, str]:
        """The texts that stand in for files in the running tick."""
        return self._unwritten if self.is_repeating else {}

    def passing(self, action: Callable[[], object]) -> None:
        """Do something that the player sees or hears, unless they have seen this tick already."""
        if not self.is_rewinding:
            action()

    def protect(self, owner: Callable[[], object], *attributes: str) -> None:
        """Have a rewind leave these attributes of `owner()` as it found them."""
        self._protected.append((owner, attributes))

    @contextmanager
    def replaying(self) -> Iterator[None]:
        was_repeating = self.is_repeating
        self.is_repeating = True
        try:
            yield
        finally:
            self.is_repeating = was_repeating

    @contextmanager
    def rewinding(self) -> Iterator[None]:
        """The ticks in the block get copies of protected dicts, so they can't edit the originals."""
        originals = []
        for find_owner, attributes in self._protected:
            owner = find_owner()
            for name in attributes:
                value = getattr(owner, name)
                originals.append((find_owner, name, value))
                if isinstance(value, dict):
                    setattr(owner, name, copy(value))
        self.is_rewinding = True
        try:
            with self.replaying():
                yield
        finally:
            self.is_rewinding = False
            self._unwritten = {}
            for find_owner, name, value in originals:
                setattr(find_owner(), name, value)
