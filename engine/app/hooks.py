"""How a plugin takes part in the App's loop, for what systems can't do: menus and sound are made this way."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from engine.app.app import App
    from engine.platform.sound import SoundOutput


class AppHooks:
    """Calls that a plugin gets from the App. Override those that you need, and give it to `add_hooks`.

    They come between systems, so unlike a system, a hook may take a snapshot, or save or load at once.
    """

    def on_start(self, *, has_player: bool) -> None:
        """Play begins: a window has opened, or a command such as `ecliptic run` is about to step.

        There is no player if there is no window, or if the input comes from a script or a replay.
        The editor's Play says that there is none too, so as to go straight into the level.
        """

    def after_tick(self) -> None:
        """A tick has ended. It isn't called for the ticks that a rewind runs again."""

    def after_frame(self, seconds: float, *, for_picture: bool) -> None:
        """The frame systems have run, paused or not. `Input` and `Gizmos` act as they do in one of those.

        A frame `for_picture` is run only for a screenshot, so it should draw but take no input.
        """

    def mix_sound(self, output: "SoundOutput", seconds: float) -> None:
        """Bring an output's sound up to date, `seconds` after the last call for that output.

        It is called in each frame of a window, and for each sixtieth of a second of `App.listen`.
        """

    def volumes(self) -> dict[str, float] | None:
        """A sound plugin's own dict of volumes by group, which the player's settings then read and set."""
        return None


def add_hooks(app: "App", hooks: AppHooks) -> None:
    """Have the App call these hooks from now on. Those of several plugins come in the plugins' order."""
    app.runtime.hooks.append(hooks)


def player_changes(app: "App", can_wait: Callable[[], bool] = bool) -> AbstractContextManager[None]:
    """A `with` block for code that acts for the player between ticks, as a menu's button does.

    If it edits the world, a recording and the history keep that. If it changes the window, the quality, the
    volumes or the bindings, so do the player's settings. Their file is written when the block ends, unless
    `can_wait()` is true then, as it should be while a slider is being dragged.
    """
    return app.runtime.player_changes(can_wait)


def is_replaying(app: "App") -> bool:
    """Whether input is coming from a recording. Unlike `is_repeating`, it is true between ticks too."""
    return app.runtime.timeline.is_replaying
