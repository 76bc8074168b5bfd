"""Saved games as players see them: named slots in their own data folder."""

import builtins
import io
import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from engine.assets.paths import locate
from engine.assets.texture import Texture, decode_image
from engine.ecs.folders import UNSAFE_IN_NAMES, Identity, data_folder
from engine.ecs.reflect.aliases import FieldValue
from engine.errors import EngineError, require, suggest
from engine.languages.phrases import Phrase, phrase_from, plain_source
from engine.maths.vec import Array
from engine.persistence.migrations.shared_folders import inherit
from engine.persistence.save_document import Json
from engine.persistence.saves.archive import Archive, open_archive
from engine.persistence.saves.migration import Migration

if TYPE_CHECKING:
    from engine.persistence.replay.timeline import Timeline

Describe = TypeVar("Describe", bound=Callable[[Migration], object])

_SUFFIX = ".save"
_MAX_NAME_BYTES = 200

# A slot's zip has two more members than other saves, so that a menu can show it without loading it.
_ABOUT = "about.json"
_THUMBNAIL = "thumbnail.jpg"
_MAX_MEMBER_BYTES = 1 << 20
_ABOUT_OVERHEAD_BYTES = 200
_THUMBNAIL_SIZE = (256, 144)
_MAX_THUMBNAIL_SIDE = 1024
_JPEG_QUALITY = 85

_EARLIEST_TIMESTAMP = 1e6
"""Windows can't convert the first hours of 1970 to local time."""


@dataclass(frozen=True)
class SavedGame:
    """One slot, as `Saves.list` describes it."""

    name: str
    """The slot's name, for `Saves.load`."""
    time: datetime
    """When it was saved, in local time."""
    summary: FieldValue = None
    """What the game gave to `Saves.save`."""
    thumbnail: Texture | None = None
    """A small picture of the game, if one was saved."""
    version: int = 1
    """The version of the game that saved it."""
    problem: str = ""
    """If it isn't empty, it says why the file can't be read."""


class Saves:
    """The player's saved games: `app.saves`. A slot's name is a file's name, in any letter case."""

    def __init__(
        self, timeline: "Timeline", identity: Identity, take_picture: Callable[[tuple[int, int]], Array]
    ) -> None:
        self._identity = identity
        self._timeline = timeline
        self._context = timeline.runner.save_context
        self._take_picture = take_picture
        self._to_inherit: dict[Path, Path] = {}
        """Until the default folder is first used, the once shared folder that it starts as a copy of."""

    @cached_property
    def folder(self) -> Path:
        """Where the slots are: at first, `saves` in the user's data folder for the App's identity."""
        folder = data_folder(self._identity.name) / "saves"
        if self._identity.shared:
            self._to_inherit[folder] = data_folder(self._identity.shared) / "saves"
        return folder

    def save(self, name: str, summary: object = None, *, thumbnail: bool = True) -> None:
        """As `App.save_game`. `summary` is for a menu to show: text, numbers, and lists and dicts of them."""
        plain_summary = _as_json(summary)

        def attachments() -> dict[str, bytes]:
            about: dict[str, object] = {
                "time": datetime.now(UTC).isoformat(),
                "version": self._context.version,
                "summary": plain_summary,
            }
            if isinstance(summary, Phrase):  # so that the list of saves follows the language
                about["phrase"] = plain_source(summary)
            members = {_ABOUT: json.dumps(about).encode()}
            if thumbnail:
                with suppress(EngineError):  # a picture that can't be drawn must not cost the player the save
                    members[_THUMBNAIL] = _jpeg(self._take_picture(_THUMBNAIL_SIZE))
            return members

        self._timeline.save(self._path(name), attachments)

    def load(self, name: str) -> None:
        """As `App.load_game`."""
        path = self._path(name)
        if self._timeline.is_guests_tick:  # Only the host needs to have the slot.
            return
        if not path.exists() and not self._timeline.effects.is_repeating:
            names = [file.stem for file in self._files()]
            raise EngineError(f"no saved game is named {name!r}{suggest(name, names)}")
        self._timeline.load(path)

    def list(self) -> builtins.list[SavedGame]:
        """Every slot, the newest first. It loads none of them."""
        return sorted(map(_describe, self._files()), key=lambda slot: slot.time, reverse=True)

    def delete(self, name: str) -> None:
        """Remove a slot, if it is there."""
        path = self._path(name)

        def delete() -> None:
            try:
                path.unlink(missing_ok=True)
            except OSError as error:
                raise EngineError(f"{path}: can't delete it: {error.strerror}") from None

        self._timeline.change_files(delete)

    def migration(self, version: int) -> Callable[[Describe], Describe]:
        """Decorate a function that tells a Migration what changed in this version of the game.

        Any load runs those that are later than the save, in order.
        """
        latest = self._context.version
        require(
            type(version) is int and 1 < version <= latest,
            f"a migration is to a version from 2 up to the App's, {latest}, not {version!r:.40}",
        )

        def add(describe: Describe) -> Describe:
            self._context.migrations.append((version, describe))
            return describe

        return add

    def _path(self, name: str) -> Path:
        is_safe = (
            isinstance(name, str)
            and 0 < len(name.encode(errors="replace")) <= _MAX_NAME_BYTES
            and not UNSAFE_IN_NAMES.search(name)
        )
        require(
            is_safe,
            f"a slot's name must suit a file on any system, as 'Slot 1' does, and {name!r:.80} doesn't",
        )
        return locate(name + _SUFFIX, self._prepared_folder())

    def _prepared_folder(self) -> Path:
        folder = Path(self.folder)
        inherit(folder, self._to_inherit.pop(folder, None))
        return folder

    def _files(self) -> builtins.list[Path]:
        paths = self._prepared_folder().glob("*")
        return [path for path in paths if path.suffix.lower() == _SUFFIX and path.is_file()]


def _as_json(summary: object) -> Json:
    """A copy in plain values, which later edits can't reach. numpy's arrays and numbers are converted."""
    try:
        text = json.dumps(summary, default=lambda value: value.tolist())
    except (AttributeError, TypeError, ValueError):
        raise EngineError(f"a summary holds text, numbers, lists and dicts, not {summary!r:.80}") from None
    require(
        len(text) < _MAX_MEMBER_BYTES - _ABOUT_OVERHEAD_BYTES,
        f"a summary is at most {_MAX_MEMBER_BYTES >> 20} MiB",
    )
    plain: Json = json.loads(text)
    return plain


def _jpeg(pixels: Array) -> bytes:
    from PIL import Image

    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "JPEG", quality=_JPEG_QUALITY)
    return file.getvalue()


def _describe(path: Path) -> SavedGame:
    """A file that is damaged, or that `save_game` wrote, is dated by its last change."""
    timestamp = max(path.stat().st_mtime, _EARLIEST_TIMESTAMP)
    modified = datetime.fromtimestamp(timestamp).astimezone()
    try:
        with path.open("rb") as file, open_archive(file, path) as archive:
            if _ABOUT not in archive.names:
                return SavedGame(path.stem, modified)
            return _read_description(path.stem, archive)
    except (EngineError, OSError) as error:
        return SavedGame(path.stem, modified, problem=str(error))


def _read_description(name: str, archive: Archive) -> SavedGame:
    about = json.loads(archive.read(_ABOUT, _MAX_MEMBER_BYTES))
    thumbnail = None
    if _THUMBNAIL in archive.names:
        thumbnail = decode_image(archive.read(_THUMBNAIL, _MAX_MEMBER_BYTES), _THUMBNAIL, _MAX_THUMBNAIL_SIDE)
    time = datetime.fromisoformat(about["time"]).astimezone()
    summary = phrase_from(about["phrase"]) if "phrase" in about else about["summary"]
    return SavedGame(name, time, summary, thumbnail, int(about["version"]))
