"""Runs ticks, with whatever recording, replaying and remembering is going on around them."""

import io
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

from engine.core.files import PathLike, read_bytes, replacing
from engine.core.schedule import Schedule
from engine.errors import EngineError, EngineWarning, require
from engine.input.input import Input
from engine.replay.checksum import checksums
from engine.replay.history import History
from engine.replay.recording import CHECK_EVERY, Recorder, Recording
from engine.replay.savefile import MAX_SAVE_BYTES, read_save, write_save
from engine.replay.snapshot import Snapshot, restore_snapshot, take_snapshot
from engine.transform.world import World


class Timeline:
    def __init__(self, world: World, schedule: Schedule, rate: int) -> None:
        self.home = Path.cwd()
        """The folder that saves count paths from: the last scene's, if one was loaded."""
        self.history: History | None = None
        self.recorder: Recorder | None = None
        self.replay: Recording | None = None
        self._world, self._schedule, self._rate = world, schedule, rate
        self._input = world.resource(Input)
        self._structure: tuple[int, int, int] | None = None
        self._later: list[Callable[[], object]] = []
        self._stale_history = self._stale_recording = self._ticking = False

    def settle(self) -> None:
        """Bring the world to the state that the next tick would begin with."""
        self._schedule.run_phase("settle", self._world, 0.0)

    def tick(self) -> None:
        world = self._world
        require(not world._store.in_system, "a system can't step its own app")
        self._play_entries()
        history = self._remember()
        if self.recorder:
            self._record_state()
            self.recorder.bindings(self._input._bound)
        if self.replay:
            self._input._next_frame = self.replay.entries.popleft()[1]
            self.replay.ticks_left -= 1
        bindings = dict(self._input._bound) if history else {}
        try:
            self._ticking = True
            self._schedule.run_tick(world, 1 / self._rate)
        finally:  # a tick that fails is recorded too, so that its replay fails the same way
            self._ticking = False
            if self.recorder:
                self.recorder.input(self._input._frame)
        if history:
            history.add_input(world.tick - 1, self._input._frame, bindings)
        self._structure = self._structure_now() if history else None
        self.run_waiting()
        if self.recorder and self.recorder.ticks % CHECK_EVERY == 0:
            self._record_check()
        self._play_entries()

    def soon(self, action: Callable[[], object]) -> None:
        """Do something that needs a world at rest: now, or when the running tick or frame has ended."""
        if not self._world._store.in_system:
            action()
        elif not self._world._repeating:
            self._later.append(action)

    def run_waiting(self) -> None:
        while self._later:
            self._later.pop(0)()

    def edited(self, *, recorded: bool = True) -> None:
        """Note that the state changed by some other way than a tick."""
        self._stale_history = True
        self._stale_recording |= recorded

    def snapshot(self) -> Snapshot:
        require(
            not self._world._store.in_system,
            "a snapshot is of the state between ticks; in a system, use save_game or rewind",
        )
        self.settle()
        return take_snapshot(self._world)

    def checksums(self) -> dict[str, str]:
        require(
            not self._world._store.in_system,
            "a checksum is of the state between ticks, so a system can't take one",
        )
        self.settle()
        return checksums(self._world)

    def restore(self, saved: Snapshot, *, from_outside: bool = False) -> None:
        require(isinstance(saved, Snapshot), f"restore takes what snapshot returned, not {saved!r}")
        recorded = from_outside or not self._ticking  # a replay repeats what a tick did by itself

        def restore() -> None:
            restore_snapshot(self._world, saved)
            self.history = self.history and History(self.history.budget, self.history.optional)
            self.edited(recorded=recorded)

        self.soon(restore)

    def save(self, path: PathLike) -> None:
        def save() -> None:
            saved = self.snapshot()
            with replacing(path) as file:
                write_save(file, saved, self._world, self.home)

        if not (self.replay and self._ticking):  # a replay must not overwrite the player's later saves
            self.soon(save)

    def load(self, path: PathLike) -> None:
        if not (self.replay and self._ticking):  # a recording holds the state that its ticks loaded
            saved = read_save(read_bytes(path, MAX_SAVE_BYTES), path, self._world, self.home)
            self.replay = None
            self.restore(saved, from_outside=True)

    def seek(self, tick: int) -> None:
        """Go to the nearest remembered tick, by restoring an earlier one and running on from there."""
        recorded = not self._ticking

        def seek() -> None:
            history, devices = self.history, self._input._devices
            if history is None or not history.ticks:
                return
            goal, held = min(max(tick, history.ticks.start), history.end), (devices.physical, devices.pointer)
            bindings = self._input._bound
            restore_snapshot(self._world, history.keyframe_for(goal))
            try:
                self._world._repeating = True
                while self._world.tick < goal:
                    self._input._next_frame, then = history.inputs[self._world.tick]
                    self._input._bound = dict(then)
                    self._schedule.run_tick(self._world, 1 / self._rate)
            finally:
                self._world._repeating, self._input._bound = False, bindings
            devices.physical, devices.pointer = held  # the player's hands don't rewind
            devices.resync()
            self._stale_recording |= recorded

        require(self.history, "call app.keep_history() first, so that there is a past to go to")
        if recorded:
            self.replay = None
        self.soon(seek)

    def record(self, path: PathLike | None, options: dict[str, Any]) -> None:
        require(
            not self._world._store.in_system,
            "a recording starts and ends between ticks; use a hotkey, not a system",
        )
        if self.recorder:
            try:
                if self.recorder.ticks % CHECK_EVERY:
                    self._record_check()
            finally:
                self.recorder.close()
                self.recorder = None
        if path is not None:
            self.recorder = Recorder(
                path, {"seed": self._world._seed, "rate": self._rate, "options": options}
            )
            self._stale_recording = self._world.tick > 0
            self._record_check()

    def abandon_recording(self) -> None:
        """After a fault, the state is half of a tick's and gets no last check."""
        if self.recorder:
            self.recorder.close()
            self.recorder = None

    def play(self, recording: Recording) -> None:
        wanted = f"App(seed={recording.seed}, rate={recording.rate})"
        same = (recording.seed, recording.rate) == (self._world._seed, self._rate)
        require(same, f"{recording.path} was recorded with {wanted}; replay it with the same")
        self.replay = recording
        self._play_entries()

    def _structure_now(self) -> tuple[int, int, int]:
        store = self._world._store
        store.sync()
        return store.last_id, len(store.records), sum(store.versions.values())

    def _remember(self) -> History | None:
        """Take a keyframe if one is due, or if entities or components have come or gone since the
        last tick.
        """
        history, stale, self._stale_history = self.history, self._stale_history, False
        if history:
            history.forget_after(self._world.tick)
            try:
                if (
                    stale
                    or history.wants_keyframe(self._world.tick)
                    or self._structure != self._structure_now()
                ):
                    history.add_keyframe(self.snapshot())
            except EngineError as error:
                if not history.optional:
                    raise
                warnings.warn(f"rewinding is off: {error}", EngineWarning, stacklevel=1)
                self.history = None
        return self.history

    def _record_state(self) -> None:
        if self._stale_recording and self.recorder:
            buffer = io.BytesIO()
            write_save(buffer, self.snapshot(), self._world, self.home)
            self.recorder.state(buffer.getvalue())
        self._stale_recording = False

    def _record_check(self) -> None:
        self._record_state()
        assert self.recorder
        self.recorder.check(self.checksums())

    def _play_entries(self) -> None:
        """Act on what the recording holds before its next tick."""
        replay = self.replay
        while replay and replay.entries and replay.entries[0][0] != "input":
            kind, value = replay.entries.popleft()
            if kind == "bindings":
                self._input._bound = value
            elif kind == "state":
                self.restore(read_save(value, replay.path, self._world, self.home), from_outside=True)
            else:
                self._compare(replay, value)
        if replay and not replay.entries:
            self.replay = None

    def _compare(self, replay: Recording, recorded: dict[str, str]) -> None:
        now = self.checksums()
        different = sorted(name for name in {*now, *recorded} if now.get(name) != recorded.get(name))
        if different:
            self.replay = None
            raise EngineError(
                f"{replay.path}: the replay diverged at check {replay.checks_passed + 1} "
                f"(tick {self._world.tick}), in {', '.join(different)}. Either the game has changed, "
                "or it depends on something outside its state and input"
            )
        replay.checks_passed += 1
