"""The player's settings as a game sees them.

The modules that do the work are imported inside the methods, so that a game with no settings loads none.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from engine.app.plain_values import plain_value
from engine.ecs.base_world import internals
from engine.ecs.folders import Identity
from engine.errors import require

if TYPE_CHECKING:
    from engine.app.runtime import Runtime

GameSetting: TypeAlias = Any
"""A bool, a number or text. Only the game knows which, for each of its names."""


class Settings:
    """`app.settings`: what the player has chosen. Index it by name for values of the game's own.

    Once `keep` is called, it also holds whatever a screen changes of the window, the quality, the volumes,
    the language, the mouse's sensitivity and the bindings. Those take effect in the first frame, over what
    the game set.
    """

    def __init__(self, runtime: "Runtime", identity: Identity) -> None:
        from engine.app.settings_store import SettingsStore

        self._runtime = runtime
        self._effects = internals(runtime.app.world).effects
        self._store = SettingsStore(identity)
        self._set_by_replay: dict[str, object] = {}
        self._unconfirmed: dict[str, object] = {}
        """What the ticks of online play have set, while they may yet be taken back."""
        self._effects.protect(lambda: self, "_unconfirmed")

    @property
    def path(self) -> Path:
        """The file. At first, it is `settings.toml` in the user's config folder for the App's identity."""
        return self._store.path

    @path.setter
    def path(self, path: Path) -> None:
        self._store.path = path

    def keep(self) -> None:
        """Have the engine's settings last between runs. `add_settings` calls it."""
        from engine.app.kept_settings import KeptSettings

        if self._runtime.kept_settings is None:
            self._runtime.kept_settings = KeptSettings(self._runtime.app, self._store)

    def get(self, name: str, default: GameSetting = None) -> GameSetting:
        """A value of the game's own. One that is missing, or not of the default's type, gives the default."""
        value = self._game_values().get(name, default)
        if default is None:
            return value
        wanted = type(plain_value(default))
        fits = type(value) is wanted or (wanted is float and type(value) is int)
        return value if fits else default

    def __contains__(self, name: object) -> bool:
        return name in self._game_values()

    def __iter__(self) -> Iterator[str]:
        return iter(list(self._game_values()))

    def __getitem__(self, name: str) -> GameSetting:
        return self._game_values()[name]

    def __setitem__(self, name: str, value: bool | float | str) -> None:
        plain = plain_value(value)
        _require_storable(name, plain)
        if self._effects.is_repeating and not self._effects.is_rewinding:
            self._set_by_replay[str(name)] = plain
        if self._effects.is_speculating:
            self._unconfirmed[str(name)] = plain
        self._effects.lasting(lambda: self._write(str(name), plain))

    def _game_values(self) -> dict[str, object]:
        """The ticks of a replay write no file, but they do see the values that they have set."""
        values: dict[str, object] = self._store.read()["game"]
        if self._effects.is_speculating:
            return values | self._unconfirmed
        return values | self._set_by_replay if self._effects.is_repeating else values

    def _write(self, name: str, value: object) -> None:
        self._unconfirmed = {}
        # Their reprs are compared, since 1, 1.0 and True are equal but are written differently.
        if repr(self._store.read()["game"].get(name)) != repr(value):
            self._store.change({("game", name): value})
            self._store.save()


def _require_storable(name: str, value: object) -> None:
    """Refuse what could not be read back from TOML."""
    require(type(value) in (bool, int, float, str), f"a setting is a number, a bool or text, not {value!r}")
    if isinstance(value, int):
        require(abs(value) < 1 << 63, "a setting's number must fit in 64 bits")
    text = f"{name}{value}"
    require(text.encode(errors="ignore").decode() == text, f"{text!r:.60} is not valid Unicode")
