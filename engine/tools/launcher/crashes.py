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

_CRASHES_KEPT = 10
_MOST_ERROR_LETTERS = 400
_INTERRUPTED_STATUS = 130


class CrashReporter:
    """Runs a game, and if it crashes, tells the player what to send to its makers."""

    def __init__(self, name: str, version: str, root: Path) -> None:
        self._root = root
        self._name = name
        self._heading = f"{name} {version}, on {platform.system()} {platform.release()}"
        stem = f"{time.strftime('%Y-%m-%d-%H%M%S')}-{os.getpid()}"
        self._log_path = data_folder(name) / "crashes" / f"{stem}.log"
        self._recording_path = self._log_path.with_suffix(".rec")
        self._timeline: Timeline | None = None

    def record(self, timeline: Timeline) -> None:
        """Record the run, unless it is being recorded or replayed already."""
        if timeline.is_recording or timeline.is_replaying:
            return
        with suppress(EngineError):  # There may be nowhere to write.
            timeline.record(self._recording_path, {}, StandbyRecorder)
            self._timeline = timeline

    def run(self, play: Callable[[], object]) -> int:
        """Returns the exit status. A fault below Python is logged too, though it gets no message."""
        with ExitStack() as cleanup:
            log = self._open_log(cleanup)
            try:
                play()
            except KeyboardInterrupt:
                return _INTERRUPTED_STATUS
            except Exception as error:
                cleanup.pop_all()  # This keeps the log and the recording.
                self._print_traceback(log)
                self._tell_player(error, is_logged=log is not None)
                return 1
        return 0

    def _open_log(self, cleanup: ExitStack) -> IO[str] | None:
        """Returns None if there is nowhere to write."""
        try:
            self._log_path.parent.mkdir(parents=True, exist_ok=True)
            log = self._log_path.open("w", buffering=1, encoding="utf-8", errors="backslashreplace")
        except OSError:
            return None
        self._delete_old_crashes()
        print(self._heading, file=log)
        cleanup.callback(self._delete_log_and_recording, log)
        faulthandler.enable(log)
        # Windows gives a game no console, and so no streams.
        cleanup.enter_context(redirect_stdout(sys.stdout or log))
        cleanup.enter_context(redirect_stderr(sys.stderr or log))
        return log

    def _delete_old_crashes(self) -> None:
        earlier_logs = sorted(set(self._log_path.parent.glob("*.log")) - {self._log_path})
        for old_log in earlier_logs[:-_CRASHES_KEPT]:
            for path in (old_log, old_log.with_suffix(".rec")):
                with suppress(OSError):
                    path.unlink()

    def _delete_log_and_recording(self, log: IO[str]) -> None:
        faulthandler.disable()
        log.close()
        if self._timeline:
            self._timeline.stop_recording(checked=False)
        self._log_path.unlink(missing_ok=True)
        self._recording_path.unlink(missing_ok=True)

    def _print_traceback(self, log: IO[str] | None) -> None:
        """The log is sent to the game's makers, who need not learn the player's folders."""
        text = without_folders(traceback.format_exc(), {self._root: self._name})
        for file in {log, sys.stderr} - {None}:
            print(text, end="", file=file)

    def _tell_player(self, error: Exception, *, is_logged: bool) -> None:
        from engine.tools.launcher import notice

        last_line = traceback.format_exception_only(error)[-1].strip()
        message = f"{self._name} has stopped: {last_line[:_MOST_ERROR_LETTERS]}"
        if is_logged:
            files = (
                "A log and a recording that replays it are" if self._recording_path.exists() else "A log is"
            )
            message += f"\n\n{files} in\n{self._log_path.parent}\nPlease send that to the game's makers."
        print(message, file=sys.stderr)
        if sys.platform == "linux":  # The font that draws it may lack the letters of the player's own name.
            message = without_folders(message, {})
        notice.show(self._name, message)
