"""Scene files as they are read, and the report of everything wrong with a load."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

from engine.ecs.files import check_format, parse_toml, read_text
from engine.ecs.watching import Sources
from engine.errors import EngineError
from engine.persistence.migrations.scene_fields import upgrade_scene
from engine.persistence.scenes.decode import Mistakes
from engine.persistence.scenes.toml import Keys

FORMAT = 1
MAX_REPORTED = 100


class Source:
    """A parsed file that can say on which line a key stands."""

    def __init__(self, path: Path, text: str, document: dict[str, Any]) -> None:
        self.path, self.folder, self.text, self.document = path, path.parent, text, document

    def section(self, name: str) -> tuple[str, Any]:
        """A top-level key as it was typed, and its value."""
        return next(((key, value) for key, value in self.document.items() if key.lower() == name), (name, {}))

    def as_written(self) -> dict[str, Any]:
        """The document that the text holds. In `document`, retired fields have been translated."""
        return parse_toml(self.text, self.path) if self.text else {}

    def line_of(self, keys: Keys) -> int:
        while keys and keys not in self._lines:
            keys = keys[:-1]
        return self._lines.get(keys, 1)

    @cached_property
    def _lines(self) -> dict[Keys, int]:
        from engine.persistence.scenes.rewrite import statements

        lines: dict[Keys, int] = {}
        number, counted = 1, 0
        for statement in statements(self.text):
            number, counted = number + self.text.count("\n", counted, statement.start), statement.start
            for length in range(1, len(statement.path)):
                lines.setdefault(statement.path[:length], number)
            lines[statement.path] = number
        return lines


class Files:
    """The files of one load, each read once. `texts` stands in for the disk."""

    def __init__(self, texts: Mapping[Path, str] | None = None, watched: Sources | None = None) -> None:
        self.opened: dict[Path, Source] = {}
        self.watched = watched or Sources()
        self._texts = texts or {}

    def open(self, path: Path) -> Source:
        if path not in self.opened:
            self.watched.add(path)
            text = self._texts[path] if path in self._texts else read_text(path)
            source = Source(path, text, parse_toml(text, path))
            version = source.section("format")[1]
            check_format(FORMAT if version == {} else version, FORMAT, path)
            upgrade_scene(source.document, source.folder)
            self.opened[path] = source
        return self.opened[path]


class Report:
    """Collects mistakes, so that one load names them all. A `lenient` one ignores them."""

    def __init__(self, *, lenient: bool = False) -> None:
        self._found: dict[tuple[str, int, str], None] = {}
        self._raised: EngineError | None = None
        self._lenient = lenient
        self.subject = ""
        """The entity that is being built, which may be far from the file that has the mistake."""

    def add(self, source: Source, keys: Keys, message: str) -> None:
        if self._lenient:
            return
        where = ".".join(keys)
        if len(keys) > 1 and keys[0].lower() == "entities":
            where = f"entity {keys[1]!r}" + (f", {'.'.join(keys[2:])}" if keys[2:] else "")
        self._found[str(source.path), source.line_of(keys), f"{where}: {message}"] = None
        if len(self._found) >= MAX_REPORTED:
            self.raise_any()

    def note(self, source: Source, keys: Keys, error: EngineError) -> None:
        if error is self._raised:
            raise error
        for inner, message in error.found if isinstance(error, Mistakes) else [((), str(error))]:
            self.add(source, keys + inner, message)

    @contextmanager
    def at(self, source: Source, keys: Keys) -> Iterator[None]:
        """Note what goes wrong inside, and carry on."""
        try:
            yield
        except EngineError as error:
            self.note(source, keys, error)

    def refuse(self, source: Source, keys: Keys, message: str) -> None:
        """For a mistake past which nothing can be read."""
        self._lenient = False
        self.add(source, keys, message)
        self.raise_any()

    def raise_any(self) -> None:
        lines = [f"{path}:{line}: {message}" for path, line, message in sorted(self._found)]
        if len(lines) >= MAX_REPORTED:
            lines.append(f"(stopped after {MAX_REPORTED} mistakes)")
        if lines:
            self._raised = EngineError("\n".join(lines))
            raise self._raised
