"""A log and a recording, kept all through a run and removed if it ends well."""

import faulthandler
import os
import platform
import sys
import time
import traceback
from collections.abc import Callable
from contextlib import ExitStack, redirect_stderr, redirect_stdout, suppress
from pathlib import Path
from typing import IO

from engine.ecs.folders import data_folder, without_folders
from engine.errors import EngineError
from engine.persistence.replay.recorder import StandbyRecorder
from engine.persistence.replay.timeline import Timeline

KEPT = 10


class Watch:
    def __init__(self, name: str, version: str, root: Path) -> None:
        self._root = root
        self._name, self._heading = name, f"{name} {version}, on {platform.system()} {platform.release()}"
        self._log = data_folder(name) / "crashes" / f"{time.strftime('%Y-%m-%d-%H%M%S')}-{os.getpid()}.log"
        self._recording = self._log.with_suffix(".rec")
        self._timeline: Timeline | None = None

    def record(self, timeline: Timeline) -> None:
        if not (timeline.is_recording or timeline.is_replaying):
            with suppress(EngineError):  # there is nowhere to write
                timeline.record(self._recording, {}, StandbyRecorder)
                self._timeline = timeline

    def over(self, play: Callable[[], object]) -> int:
        """Returns the exit status. A fault below Python is logged too, though it gets no message."""
        with ExitStack() as cleanup:
            log = self._open_log(cleanup)
            try:
                play()
            except KeyboardInterrupt:
                return 130
            except Exception as error:
                cleanup.pop_all()
                for file in {log, sys.stderr} - {None}:
                    print(self._without_paths(traceback.format_exc()), end="", file=file)
                self._tell(error, is_logged=log is not None)
                return 1
        return 0

    def _without_paths(self, text: str) -> str:
        """The log is sent to the game's makers, who need not learn the player's folders."""
        return without_folders(text, {self._root: self._name})

    def _open_log(self, cleanup: ExitStack) -> IO[str] | None:
        try:
            self._log.parent.mkdir(parents=True, exist_ok=True)
            log = self._log.open("w", 1, "utf-8", "backslashreplace")
        except OSError:
            return None
        for old in sorted(self._log.parent.glob("*.log"))[: -KEPT - 1]:
            for path in (old, old.with_suffix(".rec")):
                with suppress(OSError):
                    path.unlink()
        print(self._heading, file=log)
        cleanup.callback(self._forget, log)
        faulthandler.enable(log)
        cleanup.enter_context(redirect_stdout(sys.stdout or log))  # Windows gives a game no console
        cleanup.enter_context(redirect_stderr(sys.stderr or log))
        return log

    def _forget(self, log: IO[str]) -> None:
        faulthandler.disable()
        log.close()
        if self._timeline:
            self._timeline.stop_recording(checked=False)
        for path in (self._log, self._recording):
            path.unlink(missing_ok=True)

    def _tell(self, error: Exception, *, is_logged: bool) -> None:
        from engine.tools.launcher import notice

        kept = "A log and a recording that replays it are" if self._recording.exists() else "A log is"
        message = f"{self._name} has stopped: {traceback.format_exception_only(error)[-1].strip():.400}"
        message += f"\n\n{kept} in\n{self._log.parent}\nPlease send that to the game's makers." * is_logged
        print(message, file=sys.stderr)
        # The font that draws it on Linux may lack the letters of the player's own name.
        notice.show(self._name, without_folders(message, {}) if sys.platform == "linux" else message)
