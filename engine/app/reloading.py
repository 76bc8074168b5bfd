"""Hot reload: noticing saved files, and keeping what went wrong for the screen."""

import sys
import textwrap
import time

from engine.app.runtime import Runtime
from engine.assets.library import LIBRARY, Library
from engine.persistence.scenes.reload import reload_scenes

POLL_SECONDS = 0.25
_NOTE_SECONDS = 8.0
_NOTICE_COLUMNS = 125
_NOTICE_LINES = 14
_HELD_BACK = "Edits to code and assets wait until the match ends."


class Reloader:
    """Reloads the assets, shaders, catalogues, code and scenes of a running game when their files change."""

    def __init__(self, runtime: Runtime, shaders: Library) -> None:
        self._runtime = runtime
        self._shaders = shaders
        self._next_poll = 0.0
        self.errors: list[str] = []
        """What is wrong with the files as they now are."""
        self.notes: list[str] = []
        """What the latest edit would have changed, but stays as it is. They go after a few seconds."""
        self._notes_until = 0.0
        self._has_held_back = False
        """Whether the user has been told that an edit waits for the end of this match."""

    def poll(self) -> None:
        """Call it in each frame. It looks at the files only every POLL_SECONDS, and prints each new error."""
        if time.monotonic() < self._next_poll:
            return
        self._next_poll = time.monotonic() + POLL_SECONDS
        errors = list(dict.fromkeys(self._reload()))
        for message in errors:
            if message not in self.errors:
                print(message, file=sys.stderr)
        self.errors = errors
        self._take_notes()

    def show_notes(self, notes: list[str]) -> None:
        """Print some notes, and keep them on the screen for a few seconds."""
        print(*notes, sep="\n", file=sys.stderr)
        self.notes = notes
        self._notes_until = time.monotonic() + _NOTE_SECONDS

    def notice(self) -> str:
        """The errors, cut to fit the window."""
        if not self.errors:
            return ""
        return "\n".join([*_fitted(self.errors), "The last good version is still running."])

    def remark(self) -> str:
        """The notes, cut to fit the window."""
        if time.monotonic() > self._notes_until:
            self.notes = []
        return "\n".join(_fitted(self.notes))

    def _take_notes(self) -> None:
        code = self._runtime.code
        notes = list(dict.fromkeys(code.take_notes())) if code else []
        if notes:
            self.show_notes(notes)

    def _reload(self) -> list[str]:
        """Reload what has changed, and return the errors that still stand."""
        errors = self._shaders.refresh() + self._runtime.language.reload()
        driver = self._runtime.driver
        if driver:
            # The other machines would keep the old code and shapes. The host's state reaches them, though.
            self._note_held_back()
            return errors + (self._reload_scenes() if driver.may_jump else [])
        self._has_held_back = False
        errors += LIBRARY.refresh()
        code = self._runtime.code
        if code:
            code.poll()
            if code.error:
                errors.append(code.error)
        return errors + self._reload_scenes()

    def _reload_scenes(self) -> list[str]:
        has_changed, errors = reload_scenes(self._runtime.app.world)
        if has_changed:
            self._runtime.timeline.edited()
        return errors

    def _note_held_back(self) -> None:
        if self._has_held_back:
            return
        code = self._runtime.code
        if (code and code.has_edits()) or LIBRARY.has_edits():
            self._has_held_back = True
            self.show_notes([_HELD_BACK])


def _fitted(messages: list[str]) -> list[str]:
    lines = []
    for message in messages:
        for line in message.splitlines():
            lines += textwrap.wrap(line, _NOTICE_COLUMNS)
    return lines[:_NOTICE_LINES]
