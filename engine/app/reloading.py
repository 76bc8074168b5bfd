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


class Reloader:
    """Reloads the assets, shaders, catalogues, code and scenes of a running game when their files change."""

    def __init__(self, runtime: Runtime, shaders: Library) -> None:
        self._runtime = runtime
        self._libraries = (LIBRARY, shaders)
        self._next_poll = 0.0
        self.errors: list[str] = []
        """What is wrong with the files as they now are."""
        self.notes: list[str] = []
        """What the latest edit would have changed, but stays as it is. They go after a few seconds."""
        self._notes_until = 0.0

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

    def notice(self) -> str:
        """The errors, cut to fit the window."""
        if not self.errors:
            return ""
        return "\n".join([*_fitted(self.errors), "The last good version is still running."])

    def remark(self) -> str:
        """The notes, cut to fit the window."""
        return "\n".join(_fitted(self.notes))

    def _take_notes(self) -> None:
        code = self._runtime.code
        notes = list(dict.fromkeys(code.take_notes())) if code else []
        if notes:
            print(*notes, sep="\n", file=sys.stderr)
            self.notes = notes
            self._notes_until = time.monotonic() + _NOTE_SECONDS
        elif time.monotonic() > self._notes_until:
            self.notes = []

    def _reload(self) -> list[str]:
        """Reload what has changed, and return the errors that still stand."""
        errors = []
        for library in self._libraries:
            errors += library.refresh()
        errors += self._runtime.language.reload()
        code = self._runtime.code
        if code:
            code.poll()
            if code.error:
                errors.append(code.error)
        has_changed, scene_errors = reload_scenes(self._runtime.app.world)
        if has_changed:
            self._runtime.timeline.edited()
        return errors + scene_errors


def _fitted(messages: list[str]) -> list[str]:
    lines = []
    for message in messages:
        for line in message.splitlines():
            lines += textwrap.wrap(line, _NOTICE_COLUMNS)
    return lines[:_NOTICE_LINES]
