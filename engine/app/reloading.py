"""Hot reload: noticing saved files, and keeping what went wrong for the screen."""

import sys
import textwrap
import time

from engine.app.runtime import Runtime
from engine.assets.library import LIBRARY, Library
from engine.persistence.scenes.reload import reload_scenes

POLL_SECONDS = 0.25


class Reloader:
    def __init__(self, runtime: Runtime, shaders: Library) -> None:
        self._runtime, self._libraries = runtime, (LIBRARY, shaders)
        self._due = 0.0
        self.errors: list[str] = []

    def poll(self) -> None:
        if time.monotonic() < self._due:
            return
        self._due = time.monotonic() + POLL_SECONDS
        errors = [error for library in self._libraries for error in library.refresh()]
        if code := self._runtime.code:
            code.poll()
            errors += [code.error] * bool(code.error)
        changed, scene_errors = reload_scenes(self._runtime.app.world)
        if changed:
            self._runtime.timeline.edited()
        errors = list(dict.fromkeys(errors + scene_errors))
        for message in errors:
            if message not in self.errors:
                print(message, file=sys.stderr)
        self.errors = errors

    def notice(self) -> str:
        lines = [
            part for error in self.errors for line in error.splitlines() for part in textwrap.wrap(line, 125)
        ]
        return "\n".join([*lines[:14], "The last good version is still running."]) if lines else ""
