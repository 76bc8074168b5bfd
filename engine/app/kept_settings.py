"""Keeping the engine's own settings between runs: the window, quality, language, volumes and input."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from engine.app.plain_values import plain_value
from engine.app.settings_file import VALIDATORS, Changes
from engine.app.settings_store import SettingsStore
from engine.ecs.base_world import internals
from engine.ecs.devices.bindings import bindings_document, parse_bindings
from engine.languages.codes import closest, standard_code

if TYPE_CHECKING:
    from engine.app.app import App

_WINDOW_SETTINGS = ("full_screen", "vsync", "size", "frame_cap")
_FULL_VOLUME = 1.0


class KeptSettings:
    """Puts the stored settings into force, and stores those that the player changes."""

    def __init__(self, app: "App", store: SettingsStore) -> None:
        self.store = store
        self._app = app
        self._input = internals(app.world).input
        self._has_applied = False
        self._applied_volumes: dict[str, float] | None = None
        """The dict that was last given the stored volumes. A scene may put another in its place."""

    def apply(self, overridden: tuple[str, ...]) -> None:
        """Call it in each frame. After the first, it only sets the volumes, when a scene brings its own."""
        if not self._has_applied:
            self._apply_all_but_volumes(overridden)
            if self.store.read()["volumes"]:
                # Were sound to wake later, the stored volumes would undo what the game had just set.
                internals(self._app.world).plugins.wake_for_names(["Audio"])
            self._has_applied = True
        volumes = self._volumes()
        if volumes is not None and volumes is not self._applied_volumes:
            self._applied_volumes = volumes
            volumes.update(self.store.read()["volumes"])

    @contextmanager
    def noting_changes(self, can_wait: Callable[[], bool]) -> Iterator[None]:
        """What changes in the block is the player's choice. It is written at once, unless it `can_wait`."""
        before = self._in_force()
        yield
        self.store.change(self._changes_since(before))
        if not can_wait():
            self.store.save()

    def _apply_all_but_volumes(self, overridden: tuple[str, ...]) -> None:
        app = self._app
        values = self.store.read()
        for name in VALIDATORS:
            if name not in values or name in overridden:
                continue
            if name == "quality":
                app.quality = values[name].lower()
            elif name == "language":
                self._apply_language(values[name])
            elif name in _WINDOW_SETTINGS:
                setattr(app.window, name, values[name])
            else:
                setattr(app.input, name, values[name])
        self._input.set_player_bindings(parse_bindings(values))

    def _apply_language(self, stored: str) -> None:
        """One that the game no longer has is passed over."""
        code = closest(standard_code(stored) or "", self._app.runtime.language.offered)
        if code:
            self._app.languages.current = code

    def _changes_since(self, before: Changes) -> Changes:
        """The differences that are fit to store. Volumes that a scene just brought are not the player's."""
        now = self._in_force()
        has_volumes_of_a_scene = self._volumes() is not self._applied_volumes
        changes: Changes = {}
        for keys in before | now:
            is_volume = keys[0] == "volumes"
            if is_volume and has_volumes_of_a_scene:
                continue
            value = now.get(keys)
            previous = before.get(keys, _FULL_VOLUME if is_volume else None)
            is_valid = keys[0] not in VALIDATORS or VALIDATORS[keys[0]](value)
            if value != previous and is_valid:
                changes[keys] = value
        return changes

    def _in_force(self) -> Changes:
        """The engine's settings as they are now, in the file's form."""
        app = self._app
        top_level = {name: getattr(app.window, name) for name in _WINDOW_SETTINGS}
        top_level["size"] = list(app.window.size)
        top_level["quality"] = app.quality
        top_level["sensitivity"] = app.input.sensitivity
        top_level["language"] = app.languages.current
        settings: Changes = {(name,): plain_value(value) for name, value in top_level.items()}
        for group, volume in (self._volumes() or {}).items():
            settings["volumes", group] = min(max(float(volume), 0.0), _FULL_VOLUME)
        for table, bindings in bindings_document(self._input.player_bindings).items():
            for name, controls in bindings.items():
                settings[table, name] = controls
        return settings

    def _volumes(self) -> dict[str, float] | None:
        """Those of the sound plugin, or None while there is none."""
        for hooks in self._app.runtime.hooks.items:
            volumes = hooks.volumes()
            if volumes is not None:
                return volumes
        return None
