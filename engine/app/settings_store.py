"""The values in a player's settings file, kept in step with it while the game runs."""

import warnings
from pathlib import Path

from engine.app.settings_file import Changes, apply_changes, empty_values, read_settings, write_settings
from engine.ecs.devices.tables import TomlTable
from engine.ecs.folders import Identity, config_folder
from engine.ecs.watching import Sources
from engine.errors import EngineError, EngineWarning
from engine.persistence.migrations.shared_folders import inherit

_FILE_NAME = "settings.toml"


class SettingsStore:
    """Reads the file again whenever it changes, since another copy of the game may be running.

    No fault in the file stops the game. Each gives one warning.
    """

    def __init__(self, identity: Identity) -> None:
        self.path = config_folder(identity.name) / _FILE_NAME
        self._default_path = self.path
        self._shared_path = config_folder(identity.shared) / _FILE_NAME if identity.shared else None
        """The file that the one at the default path starts as a copy of."""
        self._values = empty_values()
        self._watcher: Sources | None = None
        """None until the first read."""
        self._unsaved: Changes = {}
        self._is_write_due = False
        self._warnings_given: set[str] = set()

    def read(self) -> TomlTable:
        """The file's values as they are now, with the changes that are not in it yet."""
        if self._watcher is None:
            if self.path == self._default_path:
                inherit(self.path, self._shared_path)
            self._watcher = Sources()
            self._watcher.add(self.path)
            self._load()
        elif self._watcher.changed():
            self._load()
        return self._values

    def change(self, changes: Changes) -> None:
        """Change some values at once. The file gets them at the next `save`."""
        if changes:
            apply_changes(self.read(), changes)
            self._unsaved |= changes
            self._is_write_due = True

    def save(self) -> None:
        """Write the changes. What can't be written holds for this run, and is tried again with the next."""
        if not self._is_write_due:
            return
        self._is_write_due = False
        try:
            write_settings(Path(self.path), self._unsaved)
            self._unsaved = {}
        except (EngineError, OSError) as error:
            self._warn(f"the settings can't be kept: {error}")

    def _load(self) -> None:
        try:
            _, self._values, faults = read_settings(Path(self.path))
        except EngineError as error:
            faults = [str(error).removeprefix(f"{self.path}: ")]
        for fault in faults:
            self._warn(f"{self.path}: {fault}. The default settings are used for that")
        apply_changes(self._values, self._unsaved)

    def _warn(self, message: str) -> None:
        if message not in self._warnings_given:
            self._warnings_given.add(message)
            warnings.warn(message, EngineWarning, stacklevel=1)
