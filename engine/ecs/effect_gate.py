"""The engine's side of `effects.py`: knowing whether a tick is a repeat, and holding back its effects."""

import os
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from engine.ecs.files import PathLike, write_text

if TYPE_CHECKING:
    from engine.ecs.speculation import Speculation


class ProtectedAttribute(NamedTuple):
    """An attribute that a rewind must leave alone. Its owner is looked up, since a tick may replace it."""

    find_owner: Callable[[], object]
    name: str

    def read(self) -> object:
        return getattr(self.find_owner(), self.name)

    def write(self, value: object) -> None:
        setattr(self.find_owner(), self.name, value)


class SpeculationHooks:
    """Subclass it to keep cosmetic state right through rollbacks, and give it to `Effects.add_hooks`."""

    def on_begin(self) -> None:
        """From now on, ticks may be taken back."""

    def before_tick(self, tick: int, *, again: bool) -> None:
        """Such a tick is about to run. If it runs `again`, the world has been put back as it was then."""

    def after_tick(self, tick: int) -> None:
        """It has run."""

    def on_end(self) -> None:
        """No more ticks will be taken back."""


class EffectGate:
    """Implements `Effects`. Replays and rewinds run their ticks inside `replaying` and `rewinding`."""

    def __init__(self) -> None:
        self.is_repeating = False
        """Whether the running tick has been run before, in a replay or a rewind."""
        self.is_rewinding = False
        self._unwritten: dict[Path, str] = {}
        self._protected: list[ProtectedAttribute] = []
        self.shared: dict[tuple[str, str], ProtectedAttribute] = {}
        """The protected attributes that go along with a host's state, by their owner's name and their own."""
        self._hooks: list[SpeculationHooks] = []
        self.speculation: Speculation | None = None
        """The effects of an online match's unconfirmed ticks."""
        self.is_speculating = False
        """Whether the running tick may be taken back."""
        self.is_rolling_back = False
        """Whether the running tick is one that was taken back."""

    def lasting(self, action: Callable[[], object]) -> None:
        if self.is_speculating and self.speculation:
            self.speculation.lasting(action)
        elif not self.is_repeating:
            action()

    def passing(
        self, action: Callable[[], object], key: Hashable = None, place: Sequence[float] | None = None
    ) -> None:
        if self.is_speculating and self.speculation:
            if key is None:
                key = getattr(action, "__code__", None)
            if self.speculation.is_new(key, place):
                action()
        elif not self.is_rewinding:
            action()

    def may_last(self) -> bool:
        """Whether the running code may change files, or anything else that lasts, this very moment."""
        if self.is_speculating and self.speculation:
            return self.speculation.is_final_run()
        return not self.is_repeating

    def protect(self, owner: Callable[[], object], *attributes: str, shared_as: str = "") -> None:
        for name in attributes:
            self._protected.append(ProtectedAttribute(owner, name))
            if shared_as:
                self.shared[shared_as, name] = self._protected[-1]
            if self.is_speculating and self.speculation:  # this very tick has woken its plugin
                self.speculation.hold(self._protected[-1])

    def add_hooks(self, hooks: SpeculationHooks) -> None:
        self._hooks.append(hooks)
        if self.speculation:
            hooks.on_begin()
            if self.is_speculating:  # this very tick has woken its plugin
                hooks.before_tick(self.speculation.running_tick, again=self.is_rolling_back)

    def write_text(self, path: PathLike, text: str) -> None:
        """Write a file. A repeated tick writes into memory, where later repeated ticks can read it back."""
        if self.may_last():
            write_text(path, text)
            self._unwritten.pop(Path(os.path.abspath(path)), None)
        else:
            self._unwritten[Path(os.path.abspath(path))] = text

    def unwritten(self) -> dict[Path, str]:
        """The texts that stand in for files in the running tick."""
        return self._unwritten if self.is_repeating or self.is_speculating else {}

    @contextmanager
    def replaying(self) -> Iterator[None]:
        """The ticks in the block have no lasting effects."""
        was_repeating = self.is_repeating
        self.is_repeating = True
        try:
            yield
        finally:
            self.is_repeating = was_repeating

    def begin_speculation(self) -> "Speculation":
        """Get ready for ticks that may be taken back, unless that is done."""
        if self.speculation is None:
            from engine.ecs.speculation import Speculation

            self.speculation = Speculation(self._protected)
            for hooks in self._hooks:
                hooks.on_begin()
        return self.speculation

    def end_speculation(self) -> None:
        """The lasting effects of ticks that were never confirmed are dropped."""
        if self.speculation:
            self.speculation = None
            self._unwritten = {}
            for hooks in self._hooks:
                hooks.on_end()

    @contextmanager
    def speculating(self, tick: int, *, again: bool, is_final: bool) -> Iterator[None]:
        """See `effects.speculating`."""
        speculation = self.begin_speculation()
        for hooks in self._hooks:
            hooks.before_tick(tick, again=again)
        speculation.begin_tick(tick, again=again, is_final=is_final)
        self.is_speculating = True
        self.is_rolling_back = again
        try:
            yield
        finally:
            self.is_speculating = False
            self.is_rolling_back = False
            speculation.end_tick()
            for hooks in self._hooks:
                hooks.after_tick(tick)

    def confirm(self, up_to: int) -> None:
        """See `effects.confirm_ticks`."""
        if speculation := self.speculation:
            speculation.confirm(up_to)
            if self._unwritten and speculation.first_needing_final_run() is None:
                self._unwritten = {}

    @contextmanager
    def rewinding(self) -> Iterator[None]:
        """The ticks in the block have no effects at all, and the protected attributes are put back."""
        originals = []
        for attribute in self._protected:
            value = attribute.read()
            originals.append((attribute, value))
            if isinstance(value, dict):  # the ticks get a copy, so that they can't edit the original
                attribute.write(copy(value))
        self.is_rewinding = True
        try:
            with self.replaying():
                yield
        finally:
            self.is_rewinding = False
            self._unwritten = {}
            for attribute, value in originals:
                attribute.write(value)
