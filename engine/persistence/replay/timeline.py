"""Keeps the recorder, the player and the rewinder in step, through ticks and jumps in time."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from engine.ecs.files import PathLike, read_bytes
from engine.errors import require
from engine.persistence.replay.rewinder import Rewinder
from engine.persistence.replay.snapshot import WorldState
from engine.persistence.replay.ticker import Ticker
from engine.persistence.saves.archive import MAX_SAVE_BYTES
from engine.persistence.saves.transient import GameLoaded

if TYPE_CHECKING:
    from engine.persistence.replay.player import Player
    from engine.persistence.replay.recorder import Recorder
    from engine.persistence.replay.recording import Recording


class Timeline:
    def __init__(self, ticker: Ticker) -> None:
        self.ticker = ticker
        self.rewinder = Rewinder(ticker)
        self.effects = ticker.inside.effects
        self._recorder: Recorder | None = None
        self._player: Player | None = None
        ticker.inside.on_edit = self.edited

    def tick(self) -> None:
        self.ticker.require_rest("a system can't step its own app")
        self._play_on()
        self.rewinder.before_tick()
        if self._recorder:
            self._recorder.before_tick()
        if self._player:
            self._player.give_input()
        try:
            if self._player:
                with self.effects.replaying():
                    self.ticker.tick()
            else:
                self.ticker.tick()
        finally:  # a tick that fails is recorded too, so that its replay fails the same way
            if self._recorder:
                self._recorder.note_input()
        self.rewinder.after_tick()
        self.ticker.run_waiting()
        if self._recorder:
            self._recorder.after_tick()
        self._play_on()

    def edited(self, *, recorded: bool = True) -> None:
        """Note that the state changed by some other way than a tick."""
        self.rewinder.stale = True
        if recorded and self._recorder:
            self._recorder.stale = True

    @contextmanager
    def watching(self) -> Iterator[None]:
        """For code outside ticks that may or may not change the state, as a menu's does."""
        recorder = self._recorder
        before = recorder and recorder.fingerprint()
        yield
        self.edited(
            recorded=recorder is not None and recorder is self._recorder and before != recorder.fingerprint()
        )

    @property
    def is_recording(self) -> bool:
        return self._recorder is not None

    @property
    def is_replaying(self) -> bool:
        return self._player is not None

    def restore(self, saved: WorldState) -> None:
        # A replay repeats what a tick did by itself.
        self._jump(lambda: self.ticker.restore(saved), recorded=not self.ticker.inside.in_tick)

    def save(self, path: PathLike, extras: Callable[[], dict[str, bytes]] = dict) -> None:
        """`extras` gives more members for the zip."""
        self.write_at_rest(lambda: self.ticker.save_game(path, extras()))

    def write_at_rest(self, action: Callable[[], object]) -> None:
        """Change a file now, or from a system, when the tick ends. A repeated tick changes none."""
        self.effects.lasting(lambda: self.ticker.when_at_rest(action))

    def load(self, path: PathLike) -> None:
        def load() -> None:
            self.ticker.load(loaded)
            self.ticker.world.emit(GameLoaded(loaded.version))

        if not self.effects.is_repeating:  # a recording holds the state that its ticks loaded
            loaded = self.ticker.saves.read(read_bytes(path, MAX_SAVE_BYTES), path, Path(path))
            self._player = None
            self._jump(load)

    def go_to(self, tick: int) -> None:
        """Rewind to the nearest remembered tick."""
        recorded = not self.ticker.inside.in_tick

        def go() -> None:
            if self.rewinder.go_to(tick) and recorded and self._recorder:
                self._recorder.stale = True

        require(self.rewinder.history, "call app.keep_history() first, so that there is a past to go to")
        if recorded:
            self._player = None
        self.ticker.when_at_rest(go)

    def record(
        self, path: PathLike | None, options: dict[str, Any], kind: "type[Recorder] | None" = None
    ) -> None:
        self.ticker.require_rest("a recording starts and ends between ticks; use a hotkey, not a system")
        self.stop_recording(checked=True)
        if path is not None:
            from engine.persistence.replay.recorder import Recorder

            self._recorder = (kind or Recorder)(self.ticker, path, options)

    def stop_recording(self, *, checked: bool) -> None:
        recorder, self._recorder = self._recorder, None
        if recorder:
            recorder.close(checked=checked)

    def play(self, recording: "Recording") -> None:
        from engine.persistence.replay.player import Player

        self._player = Player(
            self.ticker, recording, lambda loaded: self._jump(lambda: self.ticker.load(loaded))
        )
        self._play_on()

    def _jump(self, change: Callable[[], None], *, recorded: bool = True) -> None:
        def jump() -> None:
            change()
            self.rewinder.forget()
            self.edited(recorded=recorded)

        self.ticker.when_at_rest(jump)

    def _play_on(self) -> None:
        try:
            if self._player:
                self._player.catch_up()
        finally:
            self._player = self._player or None
