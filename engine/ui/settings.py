"""The player's settings, kept in a TOML file in their config folder."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import platformdirs

from engine.audio.sound import Audio
from engine.core.files import check_format, parse_toml, read_text, replacing
from engine.errors import EngineError, EngineWarning, require
from engine.input.bindings import bindings_document, parse_bindings
from engine.input.input import feed_of
from engine.input.tables import keyed
from engine.replay.slots import folder_name
from engine.ui.played import Played
from engine.visuals.quality import PRESETS


def _within(low: float, high: float, *types: type) -> Callable[[Any], bool]:
    return lambda value: type(value) in types and low <= value <= high


_FITS: dict[str, Callable[[Any], bool]] = {
    "full_screen": _within(0, 1, bool),
    "vsync": _within(0, 1, bool),
    "size": lambda size: type(size) is list and len(size) == 2 and all(map(_within(64, 16384, int), size)),
    "frame_cap": _within(1, 10_000, int),
    "quality": lambda name: str(name).lower() in ("auto", *PRESETS),
    "sensitivity": _within(0.01, 100, int, float),
}
_WINDOW = ("full_screen", "vsync", "size", "frame_cap")


class Settings:
    """`app.settings`: what the player has chosen. Index it by name for values of the game's own.

    Once `keep` is called, it also holds whatever a screen changes of the window, the quality, the volumes,
    the mouse's sensitivity and the bindings. Those take effect in the first frame, over what the game set.
    """

    path: Path
    """At first, `settings.toml` in the user's config folder for the App's title."""

    def __init__(self, app: Played, title: str) -> None:
        self.path = Path(platformdirs.user_config_dir(folder_name(title), appauthor=False), "settings.toml")
        self._app, self._kept, self._unsaved, self._is_damaged = app, False, False, False
        self._document: dict[str, Any] | None = None
        self._applied_to: Audio | None = None
        self._volumes: dict[str, float] | None = None

    def keep(self) -> None:
        """Have the engine's settings last between runs. `add_settings` calls it."""
        self._kept = True

    def get(self, name: str, default: Any = None) -> Any:
        """A value of the game's own. One that is missing, or not of the default's type, gives the default."""
        value = self._read()["game"].get(name, default)
        types = (int, float) if type(default) is float else (type(default),)
        return value if default is None or type(value) in types else default

    def __contains__(self, name: object) -> bool:
        return name in self._read()["game"]

    def __iter__(self) -> Iterator[str]:
        return iter([*self._read()["game"]])

    def __getitem__(self, name: str) -> Any:
        return self._read()["game"][name]

    def __setitem__(self, name: str, value: bool | float | str) -> None:
        require(
            isinstance(value, bool | int | float | str),
            f"a setting is a number, a bool or text, not {value!r}",
        )
        if self._read()["game"].get(name) != value:
            self._read()["game"][str(name)] = value
            self._write()

    def _read(self) -> dict[str, Any]:
        if self._document is None:
            try:
                given = parse_toml(read_text(self.path), self.path) if self.path.exists() else {}
                self._document = _checked(given, self.path)
            except EngineError as error:
                message = str(error).removeprefix(f"{self.path}: ")
                warnings.warn(f"{self.path}: {message}. The default settings are used", EngineWarning, 1)
                self._document, self._is_damaged = _checked({}, self.path), True
        return self._document

    def _write(self) -> None:
        import tomlkit

        self._unsaved = False
        try:
            if self._is_damaged:
                self.path.replace(self.path.with_suffix(".damaged.toml"))
                self._is_damaged = False
            with replacing(self.path) as file:
                file.write(tomlkit.dumps({k: v for k, v in self._read().items() if v != {}}).encode())
        except (EngineError, OSError) as error:
            warnings.warn(f"the settings can't be kept: {error}", EngineWarning, 1)

    def _present(self) -> dict[str, Any]:
        app = self._app
        own = {name: getattr(app.window, name) for name in _WINDOW} | {"size": [*app.window.size]}
        own |= {"quality": app.quality, "sensitivity": app.input.sensitivity}
        return own | {
            "volumes": dict(app.world.resource(Audio).volumes),
            "bound": dict(feed_of(app.input).bound),
        }


def _checked(given: dict[str, Any], path: Path) -> dict[str, Any]:
    document: dict[str, Any] = {"format": 1} | keyed(
        given, ("format", *_FITS, "volumes", "actions", "axes", "game"), "the file"
    )
    check_format(document["format"], 1, path)
    for name in document.keys() & _FITS.keys():
        require(_FITS[name](document[name]), f"{name} can't be {document[name]!r:.40}")
    for name in ("volumes", "game"):
        require(isinstance(document.setdefault(name, {}), dict), f"{name} must be a table: [{name}]")
    require(all(map(_within(0, 1, int, float), document["volumes"].values())), "volumes run from 0 to 1")
    parse_bindings(document)
    return document


def apply_settings(settings: Settings, spared: tuple[str, ...] = ()) -> None:
    """At each frame. The volumes are set again when a scene has brought its own."""
    app = settings._app
    if not settings._kept:
        return
    audio, document = app.world.resource(Audio), settings._read()
    if settings._applied_to is None:
        for name in document.keys() & _FITS.keys() - {*spared}:
            owner = app.window if name in _WINDOW else app if name == "quality" else app.input
            setattr(owner, name, document[name].lower() if name == "quality" else document[name])
        feed_of(app.input).choose(parse_bindings(document))
    if settings._applied_to is not audio or settings._volumes is not audio.volumes:
        settings._applied_to, settings._volumes = audio, audio.volumes
        audio.volumes.update(document["volumes"])


@contextmanager
def noting_changes(settings: Settings, can_wait: Callable[[], bool]) -> Iterator[None]:
    """What changes in the block is the player's choice. It is written at once, unless that `can_wait`."""
    if not settings._kept:
        yield
        return
    before = settings._present()
    yield
    now, document, feed = settings._present(), settings._read(), feed_of(settings._app.input)
    old = repr(document)
    document |= {name: now[name] for name in _FITS if now[name] != before[name] and _FITS[name](now[name])}
    volumes = {
        name: min(max(float(v), 0.0), 1.0)
        for name, v in now["volumes"].items()
        if v != before["volumes"].get(name, 1)
    }
    document["volumes"] |= volumes if settings._volumes is settings._app.world.resource(Audio).volumes else {}
    document |= bindings_document(feed.chosen)
    settings._unsaved |= repr(document) != old
    if not can_wait():
        save_settings(settings)


def save_settings(settings: Settings) -> None:
    if settings._unsaved:
        settings._write()
