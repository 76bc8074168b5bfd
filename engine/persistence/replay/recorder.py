"""Recording a run as it is played."""

import io
import sys
from collections.abc import Callable
from typing import Any

from engine.ecs.files import PathLike
from engine.errors import EngineError
from engine.persistence.replay.recording import CHECK_EVERY, RecordingWriter, header_of
from engine.persistence.replay.ticker import Ticker


class Recorder:
    check_every = CHECK_EVERY

    def __init__(self, ticker: Ticker, path: PathLike, options: dict[str, Any]) -> None:
        self._ticker = ticker
        self._file = RecordingWriter(path, header_of(path, ticker.inside.seed, ticker.rate, options))
        self.stale = ticker.world.tick > 0
        """Whether a replay could not reach the present state by itself, and so must be given it."""
        self.write_check()
        self._file.begin()

    def before_tick(self) -> None:
        self._write_state()
        self._file.bindings(self._ticker.feed.bindings)

    def note_input(self) -> None:
        frame = self._ticker.feed.frame
        if frame.messages:
            self._file.messages(self._ticker.saves.written_values(frame.messages))
        self._file.input(frame)

    def after_tick(self) -> None:
        if self._file.ticks % self.check_every == 0:
            self.write_check()

    def fingerprint(self) -> dict[str, str] | None:
        return self._ticker.checksums()

    def write_check(self) -> None:
        self._write_state()
        self._file.check(self._ticker.checksums())

    def close(self, *, checked: bool) -> None:
        """After a fault, the state is half of a tick's and gets no last check."""
        try:
            if checked and self._file.ticks % self.check_every:
                self.write_check()
        finally:
            self._file.close()

    def _write_state(self) -> None:
        if self.stale:
            buffer = io.BytesIO()
            self._ticker.saves.write(buffer, self._ticker.state_to_write())
            self._file.state(buffer.getvalue())
            self.stale = False


class StandbyRecorder(Recorder):
    """For a built game, in case it crashes. It checks seldom, and gives up where another would raise."""

    check_every = 10 * CHECK_EVERY
    _has_given_up = False

    def before_tick(self) -> None:
        self._attempt(super().before_tick)

    def note_input(self) -> None:
        self._attempt(super().note_input)

    def fingerprint(self) -> dict[str, str] | None:
        return self._attempt(super().fingerprint)  # type: ignore[no-any-return]

    def write_check(self) -> None:
        self._attempt(super().write_check)

    def _attempt(self, action: Callable[[], Any]) -> Any:
        try:
            return None if self._has_given_up else action()
        except EngineError as error:  # the disk is full, or the state holds what a save can't
            self._has_given_up = True
            print(f"The recording ends at tick {self._ticker.world.tick}: {error}", file=sys.stderr)
            return None
