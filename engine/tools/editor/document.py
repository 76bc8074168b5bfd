"""A scene file that is being edited: its undo history, saving it, and following changes to it on disk."""

import json
from dataclasses import dataclass, field, replace
from pathlib import Path

from engine.ecs.files import MAX_TEXT_BYTES, check_format, parse_toml, read_bytes, read_text, write_text
from engine.ecs.watching import Sources
from engine.errors import EngineError, require
from engine.persistence.migrations.scene_fields import upgrade_scene
from engine.persistence.scenes.rewrite import rewritten, with_entities_renamed
from engine.persistence.scenes.scene_file import FORMAT
from engine.persistence.scenes.toml import key_in, same_value
from engine.tools.editor.autosave import AutosaveFile
from engine.tools.editor.picture_files import PaintedFiles, PictureFiles, read_autosaved
from engine.tools.editor.tables import RawTable, RawValue

_MAX_UNDO_STEPS = 1000
_MAX_UNDO_BYTES = 512 << 20
"""The oldest steps go when the pictures that they have painted take more memory than this."""


@dataclass(frozen=True, eq=False)
class Revision:
    """The scene at one step of the undo history. It shares the tables that the step left alone."""

    source: str
    """The text that it was edited from. Each save starts from that, so undoing gives back every byte."""
    data: RawTable
    source_names: dict[str, str] = field(default_factory=dict)
    """For each entity that has been renamed, the name that it has in `source`."""
    label: str = ""
    """What the step did, such as "Move"."""
    selection: tuple[str, ...] = ()
    """The keys that were selected before and after the step, which undo and redo select again."""
    pictures: PaintedFiles = field(default_factory=dict)

    @property
    def entities(self) -> dict[str, RawTable]:
        entities: dict[str, RawTable] = self.data.get(key_in(self.data, "entities"), {})
        return entities

    def with_entities(self, entities: dict[str, RawTable]) -> "Revision":
        return replace(self, data=self.data | {key_in(self.data, "entities"): entities})

    def text(self) -> str:
        """The source, changed only where the data differs from it."""
        text = self._source_with_new_names() if self.source_names else self.source
        return rewritten(text, _parse(text, ""), self.data)

    def _source_with_new_names(self) -> str:
        """Renaming the tables first lets each keep its place and its comments."""
        new_names = {old: new for new, old in self.source_names.items()}
        # An entity may have taken the name of one that was deleted, whose table must get out of its way.
        source_entities = _read_revision(self.source, "").entities
        for name in (self.source_names.keys() - new_names.keys()) & source_entities.keys():
            new_names[name] = f"#deleted {name}"
        return with_entities_renamed(self.source, new_names)


class Document:
    """The revisions of one scene file, which need not exist yet."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._watcher = Sources()
        self._watcher.add(path)
        self._known_text = self._read_file()
        """What the file held when it was last loaded or saved."""
        self.current = _read_revision(self._known_text, path)
        self.undo_stack: list[Revision] = []
        self.redo_stack: list[Revision] = []
        self.in_conflict = False
        """Whether the file and the document have both changed since they last agreed."""
        self.conflicting_file = path
        """The scene's file, or the picture that the conflict is about."""
        self.pictures = PictureFiles()
        self._saved = self.current
        self._autosaved = self.current
        self._autosave_file = AutosaveFile(path)
        self._last_compared = (self.current, self._saved)
        self._is_unsaved = False

    @property
    def is_unsaved(self) -> bool:
        """It is asked in each frame, so the data is compared only when a revision has changed."""
        if self._last_compared != (self.current, self._saved):
            self._last_compared = (self.current, self._saved)
            self._is_unsaved = self.current.data != self._saved.data or bool(self._pictures_to_save())
        return self._is_unsaved

    def _pictures_to_save(self) -> dict[Path, bytes]:
        """A new one is left out if nothing can name it any more, as when its Terrain has been deleted."""
        unsaved = self.pictures.unsaved(self.current.pictures)
        if all(path.exists() for path in unsaved):
            return unsaved
        tables = self.current.entities.values()
        has_prefabs = any(key_in(table, "prefab") in table for table in tables)
        return {
            path: data
            for path, data in unsaved.items()
            if has_prefabs or path.exists() or _mentions(self.current.data, path.name)
        }

    def has_saved_entity(self, name: str) -> bool:
        return name in self._saved.entities

    def commit(self, revision: Revision, *, amend: bool = False) -> None:
        """Make a revision the current one. With `amend`, it becomes part of the last undo step."""
        if not amend:
            self.undo_stack.append(self.current)
            del self.undo_stack[:-_MAX_UNDO_STEPS]
        if revision.pictures is not self.current.pictures:
            del self.undo_stack[: _steps_over_budget(self.undo_stack)]
        self.current = revision
        self.redo_stack = []

    def undo(self) -> None:
        if self.undo_stack:
            self.redo_stack.append(self.current)
            self.current = self.undo_stack.pop()

    def redo(self) -> None:
        if self.redo_stack:
            self.undo_stack.append(self.current)
            self.current = self.redo_stack.pop()

    def save(self, *, overwrite: bool = False) -> bool:
        """Return False, and leave the file alone, if it holds changes that the user has yet to hear of."""
        pictures = self._pictures_to_save()
        conflicts = [path for path in self.pictures.changed_on_disk() if path in pictures]
        if self._read_file() not in (self._known_text, ""):
            conflicts.insert(0, self.path)
        self._set_conflicts([] if overwrite else conflicts)
        if self.in_conflict:
            return False
        text = self.current.text()
        reads_back = _have_same_data(_read_revision(text, self.path), self.current)
        require(reads_back, f"{self.path} was left alone, since its new text would not read back")
        for path, data in pictures.items():  # They go first, so that the scene never names a missing file.
            self.pictures.write(path, data)
        self.pictures.show(self.current.pictures)
        if overwrite or text != self._read_file():
            write_text(self.path, text)
        self._watcher.expect(self.path, text.encode())
        self._known_text = text
        self._saved = self.current
        self._last_compared = (self.current, self._saved)
        self._is_unsaved = False
        self.discard_autosave()
        return True

    def _set_conflicts(self, files: list[Path]) -> None:
        self.in_conflict = bool(files)
        self.conflicting_file = files[0] if files else self.path

    def poll(self) -> None:
        """If the file has changed, reload it, or where there are unsaved edits, set `in_conflict`."""
        if self.pictures.were_touched():
            self._follow_pictures()
        if not self._watcher.changed():
            return
        text = self._read_file()
        is_half_written = not text.strip()
        if is_half_written or text == self._known_text:
            return
        self._set_conflicts([self.path] if self.is_unsaved else [])
        if not self.in_conflict:
            self.reload()

    def _follow_pictures(self) -> None:
        """Take those that another program has written, unless there are unsaved strokes on them."""
        changed = self.pictures.changed_on_disk()
        unsaved = self._pictures_to_save()
        if conflicts := [path for path in changed if path in unsaved]:
            self._set_conflicts(conflicts)
        elif changed:
            pictures = {**self.current.pictures, **{path: self.pictures.reread(path) for path in changed}}
            self.commit(replace(self.current, label="Reload", pictures=pictures))

    def reload(self) -> None:
        """Take the file's version, as a step that can be undone."""
        text = self._read_file()
        self.in_conflict = False
        revision = _read_revision(text, self.path)
        # A table that is unchanged stays the same object, so that the preview leaves its entity alone.
        old_tables = self.current.entities
        tables = {}
        for name, table in revision.entities.items():
            tables[name] = old_tables[name] if same_value(old_tables.get(name), table) else table
        if tables:
            revision = revision.with_entities(tables)
        pictures = {
            path: self.pictures.reread(path) for path in self.pictures.contents(self.current.pictures)
        }
        self.commit(replace(revision, label="Reload", pictures=pictures))
        self._known_text = text
        self._saved = self.current

    def autosave(self) -> None:
        """Bring the autosave up to date, or remove it if nothing is unsaved."""
        if self._autosaved is self.current:
            return
        if self.is_unsaved:
            self._autosaved = self.current
            contents = {"format": 1, "on disk": self._known_text, "text": self.current.text()}
            self._autosave_file.write(
                {**contents, "pictures": self.pictures.to_autosave(self.current.pictures)}
            )
        else:
            self.discard_autosave()

    def discard_autosave(self) -> None:
        self._autosave_file.discard()
        self._autosaved = self.current

    def close(self) -> None:
        """Leave any unsaved work for the next editor of this scene."""
        self.pictures.hide()
        self.autosave()
        self._autosave_file.release()

    def recover(self) -> bool:
        """Bring back what a crash left unsaved, as an undo step. Return whether there was any."""
        if not self._autosave_file.adopt_abandoned():
            return False
        path = self._autosave_file.path
        try:
            contents = json.loads(path.read_bytes())
            recovered = _read_revision(contents["text"], path)
            file_text_then = contents["on disk"]
            pictures, conflicts = read_autosaved(contents.get("pictures", {}))
        except (ValueError, KeyError, TypeError, EngineError):
            damaged = path.replace(path.with_suffix(".damaged"))
            raise EngineError(f"some unsaved work can't be read; it has been kept as {damaged}") from None
        self.commit(replace(recovered, label="Recover", pictures=pictures))
        if file_text_then != self._known_text:
            conflicts.insert(0, self.path)
        self._set_conflicts(conflicts if self.is_unsaved else [])
        return self.is_unsaved

    def _read_file(self) -> str:
        """The file's text with its own line ends and byte-order mark, or "" if there is no file."""
        if not self.path.exists():
            return ""
        read_text(self.path)  # which explains what isn't UTF-8
        return read_bytes(self.path, MAX_TEXT_BYTES).decode()


def _steps_over_budget(steps: list[Revision]) -> int:
    """How many of the oldest must go for the pictures of the rest to fit in memory."""
    counted: set[int] = set()
    total = 0
    for index in reversed(range(len(steps) - 1)):
        for data in steps[index].pictures.values():
            if id(data) not in counted:
                counted.add(id(data))
                total += len(data)
        if total > _MAX_UNDO_BYTES:
            return index + 1
    return 0


def _mentions(value: RawValue, text: str) -> bool:
    if isinstance(value, dict):
        return any(_mentions(item, text) for item in value.values())
    if isinstance(value, list):
        return any(_mentions(item, text) for item in value)
    return isinstance(value, str) and text.casefold() in value.casefold()


def _have_same_data(one: Revision, other: Revision) -> bool:
    """An empty table of entities counts the same as none, since it needs no line."""
    return same_value(one.with_entities(one.entities).data, other.with_entities(other.entities).data)


def _parse(text: str, path: Path | str) -> RawTable:
    plain = text.removeprefix("\ufeff").replace("\r\n", "\n")
    return parse_toml(plain, path) if plain.strip() else {}


def _read_revision(text: str, path: Path | str) -> Revision:
    """Parse a scene's text, and bring its data up to the present format."""
    data = _parse(text, path) or {"format": FORMAT}
    check_format(data.get(key_in(data, "format"), FORMAT), FORMAT, path)
    revision = Revision(text, data)
    entities = revision.entities
    are_tables = isinstance(entities, dict) and all(isinstance(table, dict) for table in entities.values())
    require(are_tables, f"{path}: entities must be tables: write [entities.NAME]")
    upgrade_scene(data, Path(path).parent)
    return revision
