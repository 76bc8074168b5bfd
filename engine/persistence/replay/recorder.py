"""Recording a run as it is played."""

import io
import sys
from collections.abc import Callable, Mapping
from functools import partial
from typing import TypeVar

from engine.ecs.base_world import internals
from engine.ecs.devices.frame import InputFrame
from engine.ecs.files import PathLike
from engine.errors import EngineError
from engine.persistence.replay.checksum import Checksums
from engine.persistence.replay.recording import RecordingWriter
from engine.persistence.replay.tick_runner import TickRunner

T = TypeVar("T")


class Recorder:
    """Records each tick's input, with checksums, and the state wherever the input can't explain it."""

    ticks_between_checks = 60

    def __init__(self, runner: TickRunner, path: PathLike, options: Mapping[str, object]) -> None:
        self.needs_state = runner.world.tick > 0
        """Whether a replay could not reach the present state by itself, and so must be given it."""
        self._runner = runner
        self._writer = RecordingWriter(path, internals(runner.world).seed, runner.rate, options)
        self.write_check()
        self._writer.begin()

    def before_tick(self) -> None:
        self._write_state_if_needed()
        self._writer.write_bindings(self._runner.source.bindings)

    def write_input(self) -> None:
        """Record the input of the tick that has just run, or failed."""
        self._write_frame(self._runner.source.frame)

    def write_confirmed(self, frame: InputFrame, checksums: Mapping[str, str] | None) -> None:
        """Record a tick of an online match, some time after it ran, with any checksums of its end."""
        self._write_frame(frame)
        if checksums:
            self._writer.write_check(dict(checksums))

    def _write_frame(self, frame: InputFrame) -> None:
        if frame.messages:
            self._writer.write_messages(self._runner.saves.encode_messages(frame.messages))
        self._writer.write_input(frame)

    def after_tick(self) -> None:
        if self._writer.ticks % self.ticks_between_checks == 0:
            self.write_check()

    def checksums(self) -> Checksums | None:
        """Those of the present state, or None if this recorder has given up."""
        return self._runner.checksums()

    def write_check(self) -> None:
        self._write_state_if_needed()
        self._writer.write_check(self._runner.checksums())

    def close(self, *, checked: bool) -> None:
        """Give `checked=False` after a fault. The state is then half of a tick's, and gets no last check."""
        try:
            if checked and self._writer.ticks % self.ticks_between_checks:
                self.write_check()
        finally:
            self._writer.close()

    def _write_state_if_needed(self) -> None:
        if self.needs_state:
            save = io.BytesIO()
            self._runner.saves.write(save, self._runner.state_to_write())
            self._writer.write_state(save.getvalue())
            self.needs_state = False


class StandbyRecorder(Recorder):
    """For a built game, in case it crashes. It checks seldom, and gives up where another would raise."""

    ticks_between_checks = 600
    _has_given_up = False

    def before_tick(self) -> None:
        self._attempt(super().before_tick)

    def write_input(self) -> None:
        self._attempt(super().write_input)

    def write_confirmed(self, frame: InputFrame, checksums: Mapping[str, str] | None) -> None:
        self._attempt(partial(super().write_confirmed, frame, checksums))

    def checksums(self) -> Checksums | None:
        return self._attempt(super().checksums)

    def write_check(self) -> None:
        self._attempt(super().write_check)

    def _attempt(self, action: Callable[[], T]) -> T | None:
        if self._has_given_up:
            return None
        try:
            return action()
        except EngineError as error:  # the disk is full, or the state holds what a save can't
            self._has_given_up = True
            print(f"The recording ends at tick {self._runner.world.tick}: {error}", file=sys.stderr)
            return None
