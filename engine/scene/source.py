"""One scene file, and the report of everything wrong with a load."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

from engine.core.files import parse_toml, read_text
from engine.errors import EngineError
from engine.scene.decode import Mistakes

Keys = tuple[str, ...]
MAX_REPORTED = 100
_KEY = r"""[\w-]+|"(?:[^"\\]|\\.)*"|'[^']*'"""
_STATEMENT = re.compile(rf"\s*(\[?)\s*((?:{_KEY})(?:\s*\.\s*(?:{_KEY}))*)\s*([\]=])")


class Source:
    """A parsed file that can say on which line a key stands."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.text = read_text(path)
        self.document: dict[str, Any] = parse_toml(self.text, path)

    def line_of(self, keys: Keys) -> int:
        while keys and keys not in self._lines:
            keys = keys[:-1]
        return self._lines.get(keys, 1)

    @cached_property
    def _lines(self) -> dict[Keys, int]:
        lines: dict[Keys, int] = {}
        table: Keys = ()
        for number, line in enumerate(self.text.split("\n"), 1):
            found = _STATEMENT.match(line)
            if found and bool(found[1]) == (found[3] == "]"):
                keys = tuple(key.strip("\"'") for key in re.findall(_KEY, found[2]))
                table, keys = (keys, keys) if found[1] else (table, table + keys)
                for length in range(1, len(keys)):
                    lines.setdefault(keys[:length], number)
                lines[keys] = number
        return lines


class Report:
    """Collects mistakes, so that one load names them all."""

    def __init__(self) -> None:
        self._found: dict[tuple[str, int, str], None] = {}
        self._raised: EngineError | None = None

    def add(self, source: Source, keys: Keys, message: str) -> None:
        where = ".".join(keys)
        if len(keys) > 1 and keys[0].lower() == "entities":
            where = f"entity {keys[1]!r}" + (f", {'.'.join(keys[2:])}" if keys[2:] else "")
        self._found[str(source.path), source.line_of(keys), f"{where}: {message}"] = None
        if len(self._found) >= MAX_REPORTED:
            self.raise_any()

    @contextmanager
    def at(self, source: Source, keys: Keys) -> Iterator[None]:
        """Note what goes wrong inside, and carry on."""
        try:
            yield
        except Mistakes as mistakes:
            for inner, message in mistakes.found:
                self.add(source, keys + inner, message)
        except EngineError as error:
            if error is self._raised:
                raise
            self.add(source, keys, str(error))

    def raise_any(self) -> None:
        lines = [f"{path}:{line}: {message}" for path, line, message in sorted(self._found)]
        if len(lines) >= MAX_REPORTED:
            lines.append(f"(stopped after {MAX_REPORTED} mistakes)")
        if lines:
            self._raised = EngineError("\n".join(lines))
            raise self._raised
