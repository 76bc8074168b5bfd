"""The effects of ticks that a rollback may take back and run again. Only online play loads this."""

import math
import sys
from collections.abc import Callable, Hashable, Sequence
from copy import copy
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol, TextIO

from engine.maths import vec

SAME_EFFECT_TICKS = 6
"""A corrected tick's effect is taken for one that has happened, if that was at most so many ticks away."""
SAME_EFFECT_METRES = 4.0
"""And at most so far away."""


class _Attribute(Protocol):
    """One that was given to `Effects.protect`."""

    def read(self) -> object: ...

    def write(self, value: object) -> None: ...


@dataclass(slots=True)
class _PassingEffect:
    """Something that the player has seen or heard."""

    tick: int
    place: Sequence[float] | None

    def distance_to(self, place: Sequence[float] | None) -> float:
        if self.place is None or place is None:
            return 0.0 if self.place is place else math.inf
        return vec.length(vec.sub(vec.of(self.place), vec.of(place)))


@dataclass(slots=True)
class _TickEffects:
    """What the latest run of a tick has done, and what it wants done."""

    tick: int
    is_final: bool
    needs_final_run: bool = False
    passing: list[tuple[Hashable, _PassingEffect]] = field(default_factory=list)
    lasting: list[Callable[[], object]] = field(default_factory=list)
    attributes: dict[_Attribute, object] = field(default_factory=dict)
    """The new values of the protected attributes that it changed."""


class _HeldAttribute(NamedTuple):
    """A protected attribute while a tick runs."""

    attribute: _Attribute
    confirmed: object
    """Its value outside ticks."""
    expected: object
    """Its value when the tick began."""


class _LinesOnce:
    """Stands in for standard output in a tick, so that each line is printed once over all of its runs."""

    def __init__(self, stream: TextIO, is_new: Callable[[Hashable, None], bool]) -> None:
        self.stream = stream
        self._is_new = is_new
        self._unfinished = ""

    def write(self, text: str) -> int:
        *lines, self._unfinished = (self._unfinished + text).split("\n")
        for line in lines:
            self._pass_on(line + "\n")
        return len(text)

    def flush(self) -> None:
        self.finish_line()
        self.stream.flush()

    def finish_line(self) -> None:
        if self._unfinished:
            self._pass_on(self._unfinished)
            self._unfinished = ""

    def _pass_on(self, text: str) -> None:
        if self._is_new((_LinesOnce, text), None):
            self.stream.write(text)

    def __getattr__(self, name: str) -> object:
        return getattr(self.stream, name)


class Speculation:
    """Has each passing effect happen once over all runs of a tick, and keeps lasting ones waiting."""

    def __init__(self, protected: Sequence[_Attribute]) -> None:
        self._protected = protected
        self.left_by_ticks: dict[_Attribute, object] = {}
        """What confirmed ticks last gave each protected attribute, whatever the player has made of it."""
        self._runs: list[_TickEffects] = []
        """One for each unconfirmed tick, oldest first."""
        self._running: _TickEffects | None = None
        self._unclaimed: dict[Hashable, list[_PassingEffect]] = {}
        """Effects of runs that were taken back, which no later run has asked for yet."""
        self._held: list[_HeldAttribute] = []
        self._output: _LinesOnce | None = None
        self._confirmed = -1
        self._last_final = -1

    @property
    def unconfirmed_ticks(self) -> int:
        return len(self._runs)

    @property
    def running_tick(self) -> int:
        assert self._running
        return self._running.tick

    def begin_tick(self, tick: int, *, again: bool, is_final: bool) -> None:
        if not again and tick <= max(self._confirmed, self._last_final):  # the state has jumped back
            self._confirmed = min(self._confirmed, tick - 1)
            self._last_final = min(self._last_final, tick - 1)
        self._take_back(tick)
        run = _TickEffects(tick, is_final and tick > max(self._last_final, self._confirmed))
        if run.is_final:
            self._last_final = tick
        unconfirmed: dict[_Attribute, object] = {}
        for earlier in self._runs:
            unconfirmed |= earlier.attributes
        for attribute in self._protected:
            self.hold(attribute, unconfirmed)
        self._runs.append(run)
        self._running = run
        if sys.stdout:  # a windowed build has none
            self._output = _LinesOnce(sys.stdout, self.is_new)
            sys.stdout = self._output

    def hold(self, attribute: _Attribute, unconfirmed: dict[_Attribute, object] | None = None) -> None:
        """Keep what the tick does to an attribute from the outside. It does see what earlier ticks did."""
        confirmed = attribute.read()
        expected = unconfirmed.get(attribute, confirmed) if unconfirmed else confirmed
        self._held.append(_HeldAttribute(attribute, confirmed, expected))
        if isinstance(expected, dict):  # the tick gets a copy, so that it can't edit the original
            attribute.write(copy(expected))
        elif expected is not confirmed:
            attribute.write(expected)

    def end_tick(self) -> None:
        run = self._running
        assert run
        if self._output:
            self._output.finish_line()
            sys.stdout = self._output.stream
            self._output = None
        self._running = None
        for attribute, confirmed, expected in self._held:
            value = attribute.read()
            if value is not expected and value != expected and run.tick > self._confirmed:
                run.attributes[attribute] = value
            if value is not confirmed:
                attribute.write(confirmed)
        self._held = []

    def _take_back(self, tick: int) -> None:
        """Forget the runs of this tick and of those after it."""
        while self._runs and self._runs[-1].tick >= tick:
            for key, effect in self._runs.pop().passing:
                self._unclaimed.setdefault(key, []).append(effect)

    def lasting(self, action: Callable[[], object]) -> None:
        assert self._running
        if self._running.tick > self._confirmed:
            self._running.lasting.append(action)

    def is_final_run(self) -> bool:
        """Whether this is the one run of the tick that is known to be true. If not, one is asked for."""
        assert self._running
        self._running.needs_final_run = self._running.tick > max(self._last_final, self._confirmed)
        return self._running.is_final

    def is_new(self, key: Hashable, place: Sequence[float] | None) -> bool:
        """Note a passing effect of the running tick. Returns False if an earlier run has had it happen."""
        run = self._running
        if run is None:  # something has kept the tick's standard output
            return True
        if run.tick <= self._confirmed:
            return False
        unclaimed = self._unclaimed.get(key, [])
        alike = [
            effect
            for effect in unclaimed
            if abs(effect.tick - run.tick) <= SAME_EFFECT_TICKS
            and effect.distance_to(place) <= SAME_EFFECT_METRES
        ]
        if not alike:
            run.passing.append((key, _PassingEffect(run.tick, place)))
            return True
        # Taking the oldest leaves the later ones for the ticks that follow.
        effect = min(alike, key=lambda effect: (effect.tick, effect.distance_to(place)))
        unclaimed.remove(effect)
        run.passing.append((key, effect))
        return False

    def first_needing_final_run(self, up_to: float = math.inf) -> int | None:
        return next((run.tick for run in self._runs if run.needs_final_run and run.tick <= up_to), None)

    def drop(self, up_to: int) -> None:
        """Forget what the runs up to and including this tick have waiting."""
        self._runs = [run for run in self._runs if run.tick > up_to]

    def confirm(self, up_to: int) -> None:
        self._confirmed = max(self._confirmed, up_to)
        self._forget_unclaimed(before=up_to - SAME_EFFECT_TICKS)
        while self._runs and self._runs[0].tick <= up_to:
            run = self._runs.pop(0)
            self.left_by_ticks |= run.attributes
            for attribute, value in run.attributes.items():
                attribute.write(value)
            for action in run.lasting:
                action()

    def _forget_unclaimed(self, before: int) -> None:
        for key, effects in list(self._unclaimed.items()):
            effects[:] = [effect for effect in effects if effect.tick >= before]
            if not effects:
                del self._unclaimed[key]
