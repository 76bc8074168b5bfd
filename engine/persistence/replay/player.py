"""Replaying a recording, and checking it on the way."""

import warnings
from collections.abc import Callable
from dataclasses import replace

from engine.compiler.runtime.build_id import build_id
from engine.ecs.base_world import internals
from engine.ecs.devices.frame import InputFrame
from engine.errors import EngineError, EngineWarning, require
from engine.persistence.migrations import shared_chance
from engine.persistence.replay.checksum import Checksums
from engine.persistence.replay.recording import (
    RecordedBindings,
    RecordedCheck,
    RecordedLine,
    RecordedMessages,
    RecordedState,
    Recording,
)
from engine.persistence.replay.tick_runner import TickRunner
from engine.persistence.saves.save_format import LoadedSave


class RecordingPlayer:
    """Feeds a recording's input to the ticks. It uses up the recording's lines as it goes."""

    def __init__(self, runner: TickRunner, recording: Recording, load: Callable[[LoadedSave], None]) -> None:
        """`load` makes the world jump to a state that the recording holds."""
        require(
            recording.seed == internals(runner.world).seed and recording.rate == runner.rate,
            f"{recording.path} was recorded with App(seed={recording.seed}, rate={recording.rate}); "
            "replay it with the same",
        )
        internals(runner.world).resources |= shared_chance.missing_resources(runner.world, recording.header)
        self._runner = runner
        self._path = recording.path
        self._lines = recording.lines
        self._load = load
        self._messages: tuple[object, ...] = ()
        """Those of the next tick."""
        self._check_count = 0
        self._is_checking = recording.engine == build_id()
        if not self._is_checking:
            warnings.warn(
                f"{self._path} was recorded by another build of Ecliptic, so its checksums can't be checked. "
                "All of its input plays.",
                EngineWarning,
                stacklevel=1,
            )

    @property
    def is_finished(self) -> bool:
        return not self._lines

    def give_input(self) -> None:
        """Hand the next tick its input. `catch_up` must have been called since the last tick."""
        frame = self._lines.popleft()
        assert isinstance(frame, InputFrame)
        self._runner.source.next_frame = replace(frame, messages=self._messages)
        self._messages = ()

    def catch_up(self) -> None:
        """Act on what the recording holds before its next tick. An error ends the replay."""
        try:
            while self._lines and not isinstance(self._lines[0], InputFrame):
                self._act_on(self._lines.popleft())
        except EngineError:
            self._lines.clear()
            raise

    def _act_on(self, line: RecordedLine) -> None:
        match line:
            case RecordedBindings(bindings):
                self._runner.source.bindings = bindings
                self._runner.source.game_bindings = dict(bindings)
            case RecordedMessages(data):
                self._messages = self._runner.saves.decode_messages(data, self._path)
            case RecordedState(save):
                self._load(self._runner.saves.read(save, self._path))
            case RecordedCheck(recorded) if self._is_checking:
                self._check(recorded)

    def _check(self, recorded: Checksums) -> None:
        present = self._runner.checksums()
        self._check_count += 1
        if present != recorded and self._runner.checksums(cosmetic=False) == recorded:
            return  # it is of an online match
        different = sorted(name for name in {*present, *recorded} if present.get(name) != recorded.get(name))
        if different:
            raise EngineError(
                f"{self._path}: the replay diverged at check {self._check_count} "
                f"(tick {self._runner.world.tick}), in {', '.join(different)}. Either the game has changed, "
                "or it depends on something outside its state and input"
            )
