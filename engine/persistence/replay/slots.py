"""Saved games as players see them: named slots in their own data folder."""

import builtins
import io
import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, TypeVar

from engine.assets.paths import locate
from engine.assets.texture import Texture, decode_image
from engine.ecs.folders import UNSAFE_IN_NAMES, Identity, data_folder
from engine.errors import EngineError, require, suggest
from engine.maths.vec import Array
from engine.persistence.migrations.shared_folders import inherit
from engine.persistence.replay.timeline import Timeline
from engine.persistence.saves.archive import opened
from engine.persistence.saves.migration import Migration

F = TypeVar("F", bound=Callable[[Migration], object])
THUMBNAIL = (256, 144)
_ABOUT, _PICTURE, _SUFFIX = "about.json", "thumbnail.jpg", ".save"
_SMALL = 1 << 20


@dataclass(frozen=True)
class SavedGame:
    """One slot. `time` is local. If `problem` isn't empty, it says why the file can't be read."""

    name: str
    time: datetime
    summary: Any = None
    thumbnail: Texture | None = None
    version: int = 1
    problem: str = ""


class Saves:
    """The player's saved games: `app.saves`. A slot's name is a file's name, in any letter case."""

    folder: Path
    """Where the slots are: at first, `saves` in the user's data folder for the App's identity."""

    def __init__(
        self, timeline: Timeline, identity: Identity, picture: Callable[[tuple[int, int]], Array]
    ) -> None:
        self._timeline, self._picture = timeline, picture
        self.folder = data_folder(identity.name) / "saves"
        self._shared = {self.folder: data_folder(identity.shared) / "saves"} if identity.shared else {}

    def save(self, name: str, summary: Any = None, *, thumbnail: bool = True) -> None:
        """As `App.save_game`. `summary` is for a menu to show: text, numbers, and lists and dicts of them."""
        try:
            text = json.dumps(summary, default=lambda value: value.tolist())
        except (AttributeError, TypeError, ValueError):
            raise EngineError(
                f"a summary holds text, numbers, lists and dicts, not {summary!r:.80}"
            ) from None
        require(len(text) < _SMALL - 200, f"a summary is at most {_SMALL >> 20} MiB")

        def extras() -> dict[str, bytes]:
            about = {"time": datetime.now(UTC).isoformat(), "version": self._timeline.ticker.saves.version}
            members = {_ABOUT: json.dumps(about | {"summary": json.loads(text)}).encode()}
            with suppress(EngineError):  # a picture that can't be drawn must not cost the player the save
                members |= {_PICTURE: _jpeg(self._picture(THUMBNAIL))} if thumbnail else {}
            return members

        self._timeline.save(self._path(name), extras)

    def load(self, name: str) -> None:
        """As `App.load_game`."""
        path = self._path(name)
        if not (path.exists() or self._timeline.effects.is_repeating):
            raise EngineError(
                f"no saved game is named {name!r}{suggest(name, [p.stem for p in self._files()])}"
            )
        self._timeline.load(path)

    def list(self) -> builtins.list[SavedGame]:
        """Every slot, the newest first. It loads none of them."""
        return sorted(map(_described, self._files()), key=lambda each: each.time, reverse=True)

    def delete(self, name: str) -> None:
        """Remove a slot, if it is there."""
        path = self._path(name)

        def delete() -> None:
            try:
                path.unlink(missing_ok=True)
            except OSError as error:
                raise EngineError(f"{path}: can't delete it: {error.strerror}") from None

        self._timeline.write_at_rest(delete)

    def migration(self, version: int) -> Callable[[F], F]:
        """Decorate a function that tells a Migration what changed in this version of the game.

        Any load runs those that are later than the save, in order.
        """
        saves = self._timeline.ticker.saves
        require(
            type(version) is int and 1 < version <= saves.version,
            f"a migration is to a version from 2 up to the App's, {saves.version}, not {version!r:.40}",
        )

        def add(describe: F) -> F:
            saves.migrations.append((version, describe))
            return describe

        return add

    def _path(self, name: str) -> Path:
        fits = (
            isinstance(name, str)
            and 0 < len(name.encode(errors="replace")) <= 200
            and not UNSAFE_IN_NAMES.search(name)
        )
        require(
            fits, f"a slot's name must suit a file on any system, as 'Slot 1' does, and {name!r:.80} doesn't"
        )
        return locate(name + _SUFFIX, self._opened_folder())

    def _opened_folder(self) -> Path:
        folder = Path(self.folder)
        inherit(folder, self._shared.pop(folder, None))
        return folder

    def _files(self) -> builtins.list[Path]:
        return [
            path
            for path in self._opened_folder().glob("*")
            if path.suffix.lower() == _SUFFIX and path.is_file()
        ]


def _jpeg(pixels: Array) -> bytes:
    from PIL import Image

    Image.fromarray(pixels).save(file := io.BytesIO(), "JPEG", quality=85)
    return file.getvalue()


def _described(path: Path) -> SavedGame:
    changed = datetime.fromtimestamp(
        max(path.stat().st_mtime, 1e6)
    ).astimezone()  # Windows refuses 1970's start
    try:
        with path.open("rb") as file, opened(file, path) as archive:
            if _ABOUT not in archive.names:
                return SavedGame(path.stem, changed)
            about = json.loads(archive.read(_ABOUT, _SMALL))
            picture = (
                decode_image(archive.read(_PICTURE, _SMALL), _PICTURE, 1024)
                if _PICTURE in archive.names
                else None
            )
            time = datetime.fromisoformat(about["time"]).astimezone()
            return SavedGame(path.stem, time, about["summary"], picture, int(about["version"]))
    except (EngineError, OSError) as error:
        return SavedGame(path.stem, changed, problem=str(error))
