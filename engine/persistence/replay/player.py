"""Replaying a recording, and checking it on the way."""

import warnings
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from engine.compiler.runtime.build_id import build_id
from engine.errors import EngineError, EngineWarning, require
from engine.persistence.replay.recording import Recording
from engine.persistence.replay.ticker import Ticker
from engine.persistence.saves.savefile import Loaded


class Player:
    def __init__(self, ticker: Ticker, recording: Recording, restore: Callable[[Loaded], None]) -> None:
        wanted = f"App(seed={recording.seed}, rate={recording.rate})"
        same = (recording.seed, recording.rate) == (ticker.inside.seed, ticker.rate)
        require(same, f"{recording.path} was recorded with {wanted}; replay it with the same")
        self._ticker, self._path, self._entries, self._restore = (
            ticker,
            recording.path,
            recording.entries,
            restore,
        )
        self._messages: tuple[Any, ...] = ()
        self._checks = 0
        self._is_checking = recording.engine == build_id()
        if not self._is_checking:
            warnings.warn(
                f"{self._path} was recorded by another build of Ecliptic, so its checksums can't be checked. "
                "All of its input plays.",
                EngineWarning,
                stacklevel=1,
            )

    def __bool__(self) -> bool:
        """Whether it has more to play."""
        return bool(self._entries)

    def give_input(self) -> None:
        frame, messages, self._messages = self._entries.popleft()[1], self._messages, ()
        self._ticker.feed.next_frame = replace(frame, messages=messages)

    def catch_up(self) -> None:
        """Act on what the recording holds before its next tick."""
        while self._entries and self._entries[0][0] != "input":
            kind, value = self._entries.popleft()
            if kind == "bindings":
                self._ticker.feed.bindings = value
                self._ticker.feed.game_bindings = dict(value)
            elif kind == "messages":
                self._messages = self._ticker.saves.read_values(value, self._path)
            elif kind == "state":
                self._restore(self._ticker.saves.read(value, self._path))
            elif self._is_checking:
                self._compare(value)

    def _compare(self, recorded: dict[str, str]) -> None:
        now = self._ticker.checksums()
        self._checks += 1
        different = sorted(name for name in {*now, *recorded} if now.get(name) != recorded.get(name))
        if different:
            self._entries.clear()
            raise EngineError(
                f"{self._path}: the replay diverged at check {self._checks} "
                f"(tick {self._ticker.world.tick}), in {', '.join(different)}. Either the game has changed, "
                "or it depends on something outside its state and input"
            )
