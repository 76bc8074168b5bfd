"""The player's settings, kept in a TOML file in their config folder."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from engine import App
from engine.ecs.base_world import internals
from engine.ecs.folders import Identity, config_folder
from engine.ecs.input.bindings import bindings_document, parse_bindings
from engine.ecs.input.input import source_of
from engine.ecs.watching import Sources
from engine.errors import EngineError, EngineWarning, require
from engine.features.audio.sound import Audio
from engine.features.ui.settings_file import (
    FITS,
    Changes,
    apply_changes,
    empty_values,
    read_settings,
    write_settings,
)
from engine.persistence.migrations.shared_folders import inherit

_FILE = "settings.toml"
_WINDOW = ("full_screen", "vsync", "size", "frame_cap")


class Settings:
    """`app.settings`: what the player has chosen. Index it by name for values of the game's own.

    Once `keep` is called, it also holds whatever a screen changes of the window, the quality, the volumes,
    the mouse's sensitivity and the bindings. Those take effect in the first frame, over what the game set.
    """

    path: Path
    """At first, `settings.toml` in the user's config folder for the App's identity."""

    def __init__(self, app: App, identity: Identity) -> None:
        self.path = config_folder(identity.name) / _FILE
        self._shared = {self.path: config_folder(identity.shared) / _FILE} if identity.shared else {}
        self._app = app
        self._kept = False
        self._values = empty_values()
        self._watched: Sources | None = None
        self._unsaved: Changes = {}
        self._replayed: dict[str, Any] = {}
        self._is_write_due = False
        self._warned: set[str] = set()
        self._applied_to: Audio | None = None
        self._volumes: dict[str, float] | None = None

    def keep(self) -> None:
        """Have the engine's settings last between runs. `add_settings` calls it."""
        self._kept = True

    def get(self, name: str, default: Any = None) -> Any:
        """A value of the game's own. One that is missing, or not of the default's type, gives the default."""
        value = self._own().get(name, default)
        kind = type(_plain(default))
        types = (int, float) if kind is float else (kind,)
        return value if default is None or type(value) in types else default

    def __contains__(self, name: object) -> bool:
        return name in self._own()

    def __iter__(self) -> Iterator[str]:
        return iter([*self._own()])

    def __getitem__(self, name: str) -> Any:
        return self._own()[name]

    def __setitem__(self, name: str, value: bool | float | str) -> None:
        value = _plain(value)
        require(
            type(value) in (bool, int, float, str), f"a setting is a number, a bool or text, not {value!r}"
        )
        require(type(value) is not int or abs(value) < 1 << 63, "a setting's number must fit in 64 bits")
        text = f"{name}{value}"
        require(text.encode(errors="ignore").decode() == text, f"{text!r:.60} is not valid Unicode")
        effects = internals(self._app.world).effects
        if effects.is_repeating and not effects.is_rewinding:
            self._replayed[str(name)] = value
        if repr(self._read()["game"].get(name)) != repr(value):
            effects.lasting(lambda: self._set(str(name), value))

    def _own(self) -> dict[str, Any]:
        """The game's values. The ticks of a replay also see those that they have set."""
        values: dict[str, Any] = self._read()["game"]
        return values | self._replayed if internals(self._app.world).effects.is_repeating else values

    def _set(self, name: str, value: Any) -> None:
        self._change({("game", name): value})
        save_settings(self)

    def _change(self, changes: Changes) -> None:
        apply_changes(self._read(), changes)
        self._unsaved |= changes
        self._is_write_due |= bool(changes)

    def _read(self) -> dict[str, Any]:
        """The file's values as they are now, with the changes that are not in it yet."""
        if self._watched is None:
            inherit(self.path, self._shared.get(self.path))
            self._watched = Sources()
            self._watched.add(self.path)
        elif not self._watched.changed():
            return self._values
        try:
            _, self._values, faults = read_settings(Path(self.path))
        except EngineError as error:
            faults = [str(error).removeprefix(f"{self.path}: ")]
        for fault in faults:
            self._warn(f"{self.path}: {fault}. The default settings are used for that")
        apply_changes(self._values, self._unsaved)
        return self._values

    def _warn(self, message: str) -> None:
        if message not in self._warned:
            self._warned.add(message)
            warnings.warn(message, EngineWarning, stacklevel=1)

    def _present(self) -> Changes:
        """The engine's settings that are in force, in the file's form."""
        app = self._app
        own = {name: getattr(app.window, name) for name in _WINDOW}
        own |= {"size": [*app.window.size], "quality": app.quality, "sensitivity": app.input.sensitivity}
        present: Changes = {(name,): _plain(value) for name, value in own.items()}
        for group, volume in app.world.resource(Audio).volumes.items():
            present["volumes", group] = min(max(float(volume), 0.0), 1.0)
        for table, bindings in bindings_document(source_of(app.input).chosen).items():
            present |= {(table, name): controls for name, controls in bindings.items()}
        return present


def _plain(value: Any) -> Any:
    """A numpy number, or a member of an IntEnum or a StrEnum, as the built-in type that it stands for."""
    if isinstance(value, np.generic | np.ndarray) and value.ndim == 0:
        return value.item()
    if isinstance(value, str):
        return "".join(value)
    for kind in (bool, int, float):
        if isinstance(value, kind):
            return kind(value)
    return value


def apply_settings(settings: Settings, overridden: tuple[str, ...] = ()) -> None:
    """At each frame. The volumes are set again when a scene has brought its own."""
    app = settings._app
    if not settings._kept:
        return
    audio = app.world.resource(Audio)
    if settings._applied_to is None:
        values = settings._read()
        for name in values.keys() & FITS.keys() - {*overridden}:
            if name == "quality":
                app.quality = values[name].lower()
            else:
                setattr(app.window if name in _WINDOW else app.input, name, values[name])
        source_of(app.input).choose(parse_bindings(values))
    if settings._applied_to is not audio or settings._volumes is not audio.volumes:
        settings._applied_to = audio
        settings._volumes = audio.volumes
        audio.volumes.update(settings._read()["volumes"])


@contextmanager
def noting_changes(settings: Settings, can_wait: Callable[[], bool]) -> Iterator[None]:
    """What changes in the block is the player's choice. It is written at once, unless that `can_wait`."""
    if not settings._kept:
        yield
        return
    before = settings._present()
    yield
    now = settings._present()
    has_new_volumes = settings._volumes is not settings._app.world.resource(Audio).volumes
    changes: Changes = {}
    for keys in before | now:
        was = before.get(keys, 1.0 if keys[0] == "volumes" else None)
        value = now.get(keys)
        is_fit = keys[0] not in FITS or FITS[keys[0]](value)
        is_the_scenes = keys[0] == "volumes" and has_new_volumes
        if value != was and is_fit and not is_the_scenes:
            changes[keys] = value
    if changes:
        settings._change(changes)
    if not can_wait():
        save_settings(settings)


def save_settings(settings: Settings) -> None:
    """What can't be written holds for this run, and is tried again with the next change."""
    if not settings._is_write_due:
        return
    settings._is_write_due = False
    try:
        write_settings(Path(settings.path), settings._unsaved)
        settings._unsaved = {}
    except (EngineError, OSError) as error:
        settings._warn(f"the settings can't be kept: {error}")
