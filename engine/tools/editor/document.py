"""A scene file being edited: its revisions, its text, and the draft that outlives a crash."""

import json
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeAlias

from engine.ecs.files import MAX_TEXT_BYTES, check_format, parse_toml, read_bytes, read_text, write_text
from engine.ecs.watching import Sources
from engine.errors import EngineError, require
from engine.persistence.migrations.scene_fields import upgrade_scene
from engine.persistence.scenes.rewrite import rewritten, with_entities_renamed
from engine.persistence.scenes.scene_file import FORMAT
from engine.persistence.scenes.toml import key_in, same_value
from engine.tools.editor.drafts import Draft

MOST_STEPS = 1000
Table: TypeAlias = dict[str, Any]
"""A TOML table, whose values may be of any of TOML's types."""


@dataclass(frozen=True, eq=False)
class Revision:
    """Nothing in one ever changes, so revisions share the tables that an edit leaves alone."""

    source: str
    """The text that it was edited from. Each save starts from that, so undoing gives back every byte."""
    data: Table
    former: dict[str, str] = field(default_factory=dict)
    """The name in `source` of each entity that has been renamed."""
    label: str = ""
    selection: tuple[str, ...] = ()

    @property
    def entities(self) -> dict[str, Table]:
        return self.data.get(key_in(self.data, "entities"), {})  # type: ignore[no-any-return]

    def with_entities(self, entities: dict[str, Table]) -> "Revision":
        return replace(self, data=self.data | {key_in(self.data, "entities"): entities})

    def text(self) -> str:
        text, names = self.source, {was: now for now, was in self.former.items()}
        if names:
            deleted = (self.former.keys() - names.keys()) & _revision_of(text, "").entities.keys()
            text = with_entities_renamed(text, names | {name: f"#deleted {name}" for name in deleted})
        return rewritten(text, _parsed(text, ""), self.data)


class Document:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._watched = Sources()
        self._watched.add(path)
        self._on_disk = self._read()
        self.now = self._saved = self._drafted = _revision_of(self._on_disk, path)
        self.past: list[Revision] = []
        self.future: list[Revision] = []
        self.in_conflict = False
        """Whether the file and the document have both changed since they last agreed."""
        self._draft = Draft(path)
        self._compared = self.now, self._saved, False

    @property
    def is_unsaved(self) -> bool:
        if self._compared[:2] != (self.now, self._saved):
            self._compared = self.now, self._saved, self.now.data != self._saved.data
        return self._compared[2]

    def has_saved(self, name: str) -> bool:
        """Whether the file has an entity of this name."""
        return name in self._saved.entities

    def commit(self, revision: Revision, *, amend: bool = False) -> None:
        """With `amend`, it is part of the last step."""
        if not amend:
            self.past = [*self.past[1 - MOST_STEPS :], self.now]
        self.now, self.future = revision, []

    def undo(self) -> None:
        if self.past:
            self.future.append(self.now)
            self.now = self.past.pop()

    def redo(self) -> None:
        if self.future:
            self.past.append(self.now)
            self.now = self.future.pop()

    def save(self, *, overwrite: bool = False) -> bool:
        """Returns False, and leaves the file alone, if it holds changes that the user has yet to hear of."""
        self.in_conflict = not overwrite and self._read() not in (self._on_disk, "")
        if self.in_conflict:
            return False
        text = self.now.text()
        kept = _revision_of(text, self.path)
        require(_alike(kept, self.now), f"{self.path} was left alone, since its new text would not read back")
        if overwrite or text != self._read():
            write_text(self.path, text)
        self._watched.expect(self.path, text.encode())
        self._on_disk = text
        self._saved = self.now
        self.discard_draft()
        return True

    def poll(self) -> None:
        """Follow the file, unless there are unsaved edits. A blank one is halfway through being saved."""
        if self._watched.changed() and (text := self._read()).strip() and text != self._on_disk:
            self.in_conflict = self.is_unsaved
            if not self.in_conflict:
                self.reload()

    def reload(self) -> None:
        """Take the file's version, as a step that can be undone."""
        text, self.in_conflict = self._read(), False
        theirs, own = _revision_of(text, self.path), self.now.entities
        shared = {
            name: own[name] if same_value(own.get(name), new) else new
            for name, new in theirs.entities.items()
        }
        self.commit(replace(theirs.with_entities(shared) if shared else theirs, label="Reload"))
        self._on_disk, self._saved = text, self.now

    def keep_draft(self) -> None:
        if self._drafted is not self.now and self.is_unsaved:
            self._drafted = self.now
            self._draft.write({"format": 1, "on disk": self._on_disk, "text": self.now.text()})
        elif self._drafted is not self.now:
            self.discard_draft()

    def discard_draft(self) -> None:
        self._draft.discard()
        self._drafted = self.now

    def close(self) -> None:
        """Leave any unsaved work for the next editor of this scene."""
        self.keep_draft()
        self._draft.release()

    def recover(self) -> bool:
        """Bring back what a crash left unsaved, as a step that can be undone."""
        if not self._draft.adopt():
            return False
        try:
            draft = json.loads(self._draft.path.read_bytes())
            recovered, was_on_disk = _revision_of(draft["text"], self._draft.path), draft["on disk"]
        except (ValueError, KeyError, TypeError, EngineError):
            aside = self._draft.path.replace(self._draft.path.with_suffix(".damaged"))
            raise EngineError(f"some unsaved work can't be read; it has been kept as {aside}") from None
        self.commit(replace(recovered, label="Recover"))
        self.in_conflict = self.is_unsaved and was_on_disk != self._on_disk
        return self.is_unsaved

    def _read(self) -> str:
        """With its own line ends and byte-order mark."""
        if not self.path.exists():
            return ""
        read_text(self.path)  # which explains what isn't UTF-8
        return read_bytes(self.path, MAX_TEXT_BYTES).decode()


def _alike(one: Revision, other: Revision) -> bool:
    """A table of no entities needs no line."""
    return same_value(one.with_entities(one.entities).data, other.with_entities(other.entities).data)


def _parsed(text: str, path: Path | str) -> Table:
    plain = text.removeprefix("\ufeff").replace("\r\n", "\n")
    return parse_toml(plain, path) if plain.strip() else {}


def _revision_of(text: str, path: Path | str) -> Revision:
    revision = Revision(text, _parsed(text, path) or {"format": FORMAT})
    check_format(revision.data.get(key_in(revision.data, "format"), FORMAT), FORMAT, path)
    tables = isinstance(revision.entities, dict) and all(
        isinstance(t, dict) for t in revision.entities.values()
    )
    require(tables, f"{path}: entities must be tables: write [entities.NAME]")
    upgrade_scene(revision.data, Path(path).parent)
    return revision
