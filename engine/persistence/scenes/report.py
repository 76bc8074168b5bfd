"""Collecting everything that is wrong with a scene, so that one load names it all."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from engine.errors import EngineError
from engine.persistence.scenes.scene_file import SceneFile
from engine.persistence.scenes.toml import KeyPath

MAX_REPORTED = 100


class FieldMistake(NamedTuple):
    """What is wrong with a field, and the keys that lead to it from the table that was being read."""

    keys: KeyPath
    message: str


class FieldMistakes(EngineError):
    """Everything that is wrong with the fields of one table."""

    def __init__(self, mistakes: list[FieldMistake]) -> None:
        super().__init__("; ".join(mistake.message for mistake in mistakes))
        self.mistakes = mistakes


class _LocatedMistake(NamedTuple):
    """One line of a report. These sort by file and then by line."""

    path: str
    line: int
    message: str


class MistakeReport:
    """The mistakes of one load. A `lenient` report ignores them, so the load gives whatever is sound."""

    def __init__(self, *, lenient: bool = False) -> None:
        self.current_entity = ""
        """The key of the entity that is being built, which may be far from the file that has the mistake."""
        self.ignored: dict[KeyPath, str] = {}
        """The message of each mistake that was ignored, by its keys."""
        self._mistakes: set[_LocatedMistake] = set()
        self._raised: EngineError | None = None
        self._is_lenient = lenient

    def add(self, file: SceneFile, keys: KeyPath, message: str) -> None:
        """Note a mistake in the value at these keys. Raises once there are too many."""
        if self._is_lenient:
            self.ignored[keys] = f"{file.path}: {_place(keys)}: {message}"
            return
        self._mistakes.add(_LocatedMistake(str(file.path), file.line_of(keys), f"{_place(keys)}: {message}"))
        if len(self._mistakes) >= MAX_REPORTED:
            self.raise_if_any()

    def add_error(self, file: SceneFile, keys: KeyPath, error: EngineError) -> None:
        """Note the mistakes of an error. One that this report has raised itself goes on up."""
        if error is self._raised:
            raise error
        if isinstance(error, FieldMistakes):
            for mistake in error.mistakes:
                self.add(file, keys + mistake.keys, mistake.message)
        else:
            self.add(file, keys, str(error))

    @contextmanager
    def catching(self, file: SceneFile, keys: KeyPath) -> Iterator[None]:
        """Note any error of the block as a mistake at these keys, and carry on."""
        try:
            yield
        except EngineError as error:
            self.add_error(file, keys, error)

    def abort(self, file: SceneFile, keys: KeyPath, message: str) -> None:
        """Raise now, even if the report is lenient, for a mistake past which nothing can be read."""
        self._is_lenient = False
        self.add(file, keys, message)
        self.raise_if_any()

    def raise_if_any(self) -> None:
        lines = [f"{path}:{line}: {message}" for path, line, message in sorted(self._mistakes)]
        if len(lines) >= MAX_REPORTED:
            lines.append(f"(stopped after {MAX_REPORTED} mistakes)")
        if lines:
            self._raised = EngineError("\n".join(lines))
            raise self._raised


def _place(keys: KeyPath) -> str:
    """How a message names the keys, such as "entity 'ship', Mesh.color"."""
    if len(keys) < 2 or keys[0].lower() != "entities":
        return _dotted(keys)
    _, entity, *inner_keys = keys
    if not inner_keys:
        return f"entity {entity!r}"
    return f"entity {entity!r}, {_dotted(inner_keys)}"


def _dotted(keys: Sequence[str]) -> str:
    return ".".join(keys).replace(".[", "[")
