"""Recording a run as it is played."""

import io
from typing import Any

from engine.core.files import PathLike
from engine.replay.recording import CHECK_EVERY, RecordingWriter
from engine.replay.ticker import Ticker


class Recorder:
    def __init__(self, ticker: Ticker, path: PathLike, options: dict[str, Any]) -> None:
        self._ticker = ticker
        self._file = RecordingWriter(
            path, {"seed": ticker.inside.seed, "rate": ticker.rate, "options": options}
        )
        self.stale = ticker.world.tick > 0
        """Whether a replay could not reach the present state by itself, and so must be given it."""

    def before_tick(self) -> None:
        self._write_state()
        self._file.bindings(self._ticker.feed.bound)

    def note_input(self) -> None:
        frame = self._ticker.feed.frame
        if frame.messages:
            self._file.messages(self._ticker.saves.written_values(frame.messages))
        self._file.input(frame)

    def after_tick(self) -> None:
        if self._file.ticks % CHECK_EVERY == 0:
            self.write_check()

    def write_check(self) -> None:
        self._write_state()
        self._file.check(self._ticker.checksums())

    def close(self, *, checked: bool) -> None:
        """After a fault, the state is half of a tick's and gets no last check."""
        try:
            if checked and self._file.ticks % CHECK_EVERY:
                self.write_check()
        finally:
            self._file.close()

    def _write_state(self) -> None:
        if self.stale:
            buffer = io.BytesIO()
            self._ticker.saves.write(buffer, self._ticker.state_to_write())
            self._file.state(buffer.getvalue())
            self.stale = False
