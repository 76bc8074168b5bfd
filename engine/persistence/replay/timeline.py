"""Keeping the recorder, the player and the rewinder in step, through ticks and jumps in time."""

import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from engine.ecs.base_world import internals
from engine.ecs.files import PathLike, read_bytes
from engine.errors import EngineWarning, OnlineRefusal, require
from engine.persistence.replay.rewinder import Rewinder
from engine.persistence.replay.snapshot import Snapshot
from engine.persistence.replay.tick_runner import TickRunner
from engine.persistence.saves.archive import MAX_SAVE_BYTES
from engine.persistence.saves.transient import GameLoaded

if TYPE_CHECKING:
    from engine.persistence.replay.player import RecordingPlayer
    from engine.persistence.replay.recorder import Recorder
    from engine.persistence.replay.recording import Recording
    from engine.persistence.saves.save_format import LoadedSave


class DriverOfTicks(Protocol):
    """What the timeline asks of a TickDriver."""

    @property
    def may_jump(self) -> bool: ...

    def on_edit(self) -> None: ...

    def at_confirmed(self, action: Callable[[], object]) -> None: ...


class Timeline:
    """Every tick, restore, load and rewind of an App goes through here.

    What a system asks for takes effect when its tick ends. Online, a driver runs the ticks instead, and
    says which of them are to be recorded.
    """

    def __init__(self, runner: TickRunner) -> None:
        self.runner = runner
        self.rewinder = Rewinder(runner)
        self._internals = internals(runner.world)
        self._internals.on_edit = self.edited
        self.effects = self._internals.effects
        self._recorder: Recorder | None = None
        self._player: RecordingPlayer | None = None
        self.driver: DriverOfTicks | None = None

    @property
    def recorder(self) -> "Recorder | None":
        return self._recorder

    @property
    def is_recording(self) -> bool:
        return self._recorder is not None

    @property
    def is_replaying(self) -> bool:
        return self._player is not None

    def tick(self) -> None:
        self.runner.require_between_ticks("a system can't step its own app")
        self._catch_up_with_replay()
        self.rewinder.before_tick()
        if self._recorder:
            self._recorder.before_tick()
        if self._player:
            self._player.give_input()
        try:
            if self._player:
                with self.effects.replaying():
                    self.runner.tick()
            else:
                self.runner.tick()
        finally:  # a tick that fails is recorded too, so that its replay fails in the same way
            if self._recorder:
                self._recorder.write_input()
        self.rewinder.after_tick()
        self.runner.run_waiting()
        if self._recorder:
            self._recorder.after_tick()
        self._catch_up_with_replay()

    # Edits between ticks

    def edited(self, *, recorded: bool = True) -> None:
        """Note that the state has changed by some other way than a tick.

        Give `recorded=False` if a replay will make the same change by itself.
        """
        self.rewinder.was_edited = True
        if recorded and self.driver:
            self.driver.on_edit()
        elif recorded and self._recorder:
            self._recorder.needs_state = True

    @contextmanager
    def watching(self) -> Iterator[None]:
        """For code outside ticks that may or may not change the state, as a menu's does."""
        if self.driver:
            sums = self.runner.checksums()
            yield
            self.edited(recorded=self.runner.checksums() != sums)
            return
        recorder = self._recorder
        before = recorder.checksums() if recorder else None
        yield
        if recorder and recorder is self._recorder:
            self.edited(recorded=recorder.checksums() != before)
        else:
            self.edited(recorded=False)

    # Snapshots, saves and rewinding

    def restore(self, snapshot: Snapshot) -> None:
        if self.driver and not self._may_jump_online(self.driver, "restore a snapshot"):
            return
        is_repeated_by_replay = self._internals.in_tick and not self.driver
        self._jump(lambda: self.runner.restore(snapshot._state), recorded=not is_repeated_by_replay)

    def roll_back(self, snapshot: Snapshot) -> None:
        """Restore a snapshot for the driver, which is about to run the same ticks again."""
        self.runner.restore(snapshot._state)

    @property
    def is_guests_tick(self) -> bool:
        """Whether a tick is running on a guest of a match, which leaves its saves and loads to the host."""
        return self.driver is not None and self._internals.in_tick and not self.driver.may_jump

    def _may_jump_online(self, driver: DriverOfTicks, what: str) -> bool:
        """Every machine runs a tick that asks for a jump. Only the host makes it, in the tick's final run."""
        if self._internals.in_tick:
            return driver.may_jump and self.effects.may_last()
        if not driver.may_jump:
            raise OnlineRefusal(f"only the host can {what} while online; call app.net.leave() first")
        return True

    def save(self, path: PathLike, attachments: Callable[[], dict[str, bytes]] = dict) -> None:
        """`attachments` gives more members for the zip, when it is about to be written."""
        self.change_files(lambda: self.runner.save_game(path, attachments()))

    def change_files(self, action: Callable[[], object]) -> None:
        """Do something that writes or deletes a file, between ticks. A repeated tick changes no file.

        Online, it is done after the tick's final run, so that a save holds that tick's true state.
        A guest's ticks change none, or the host's game would replace the guest's own autosave.
        """
        if not self.is_guests_tick and self.effects.may_last():
            self.runner.run_between_ticks(action)

    def load(self, path: PathLike) -> None:
        """The file is read at once, so that its errors reach the caller. A load ends any replay."""
        if self.effects.is_repeating:  # a recording holds the state that its ticks loaded
            return
        if self.driver and not self._may_jump_online(self.driver, "load a game"):
            return
        save = self.runner.saves.read(read_bytes(path, MAX_SAVE_BYTES), path, Path(path))
        messages: list[str] = []

        def load() -> None:
            messages.extend(self.runner.load_and_follow(save))
            self.runner.world.emit(GameLoaded(save.version))

        def warn() -> None:
            for message in messages:
                warnings.warn(f"{path}: {message}", EngineWarning, stacklevel=1)

        self._player = None
        self._jump(load)
        self.runner.run_between_ticks(warn)

    def go_to(self, tick: int) -> None:
        """Rewind to the nearest remembered tick. Unless a tick asks for it, that ends any replay."""
        if self.driver:
            # A game's key for rewinding must not end the match, so a tick's request is passed over.
            if not self._internals.in_tick:
                raise OnlineRefusal("a match can't be rewound while online; call app.net.leave() first")
            return
        require(self.rewinder.history, "call app.keep_history() first, so that there is a past to go to")
        is_repeated_by_replay = self._internals.in_tick

        def rewind() -> None:
            has_rewound = self.rewinder.go_to(tick)
            if has_rewound and self._recorder and not is_repeated_by_replay:
                self._recorder.needs_state = True

        if not is_repeated_by_replay:
            self._player = None
        self.runner.run_between_ticks(rewind)

    def _jump(self, change: Callable[[], None], *, recorded: bool = True) -> None:
        """Replace the whole state. The history starts afresh from there."""

        def jump() -> None:
            change()
            self.rewinder.forget()
            self.edited(recorded=recorded)

        self.runner.run_between_ticks(jump)

    # Recordings

    def record(
        self,
        path: PathLike | None,
        options: Mapping[str, object],
        recorder_class: "type[Recorder] | None" = None,
    ) -> None:
        """Finish any recording, and unless `path` is None, start another."""
        self.runner.require_between_ticks(
            "a recording starts and ends between ticks; use a hotkey, not a system"
        )
        if self.driver:
            self.driver.at_confirmed(lambda: self._record(path, options, recorder_class))
        else:
            self._record(path, options, recorder_class)

    def _record(
        self, path: PathLike | None, options: Mapping[str, object], recorder_class: "type[Recorder] | None"
    ) -> None:
        self.stop_recording(checked=True)
        if path is not None:
            from engine.persistence.replay.recorder import Recorder

            recorder_class = recorder_class or Recorder
            self._recorder = recorder_class(self.runner, path, options)

    def stop_recording(self, *, checked: bool) -> None:
        """With `checked`, the recording ends with the checksums of the present state."""
        recorder = self._recorder
        self._recorder = None
        if recorder:
            recorder.close(checked=checked)

    def play(self, recording: "Recording") -> None:
        """From now on, ticks take their input from a recording, until it runs out."""
        from engine.persistence.replay.player import RecordingPlayer

        require(not self.driver, "a recording can't be replayed while online; call app.net.leave() first")

        def load(save: "LoadedSave") -> None:
            self._jump(lambda: self.runner.load(save))

        self._player = RecordingPlayer(self.runner, recording, load)
        self._catch_up_with_replay()

    def _catch_up_with_replay(self) -> None:
        if self._player is None:
            return
        try:
            self._player.catch_up()
        finally:
            if self._player and self._player.is_finished:
                self._player = None
