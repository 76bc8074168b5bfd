"""Each seat's input, turn by turn, and the guesses that stand in for what has yet to arrive."""

from collections.abc import Sequence
from typing import TypeAlias

from engine.plugin import SeatInput

TurnInputs: TypeAlias = tuple[SeatInput | None, ...]
"""The input of every seat in one turn. An empty seat has None."""


class InputStream:
    """One seat's final inputs, which are those of the host's copy."""

    def __init__(self, turn: int, before: SeatInput | None) -> None:
        """It begins at `turn`. `before` is the input of the turn before that."""
        self.expected: dict[int, SeatInput] = {}
        """A guest's own input, for the turns in which the host has yet to accept it."""
        self._first = turn - 1
        self._inputs = [before]
        self.guess = before.predicted() if before else None
        """What stands in for the input from `end` on."""

    @property
    def end(self) -> int:
        """The first turn whose input is not known."""
        return self._first + len(self._inputs)

    def at(self, turn: int) -> SeatInput | None:
        """A turn's input, or the best guess at it."""
        index = turn - self._first
        assert index >= 0
        if index < len(self._inputs):
            return self._inputs[index]
        return self.expected.get(turn, self.guess)

    def between(self, start: int, stop: int) -> list[SeatInput | None]:
        """The final inputs of some turns."""
        assert start >= self._first
        return self._inputs[start - self._first : stop - self._first]

    def append(self, given: SeatInput | None) -> bool:
        """Add the next turn's input. Returns whether it is news, which is to say other than the guess."""
        self.expected.pop(self.end, None)
        if is_same_input(given, self.guess):
            self._inputs.append(self.guess)  # the same object, so that later comparisons are quick
            return False
        self._inputs.append(given)
        self.guess = given.predicted() if given else None
        return True

    def forget_before(self, turn: int) -> None:
        count = min(turn - self._first, len(self._inputs) - 1)
        if count > 0:
            del self._inputs[:count]
            self._first += count


class SeatStreams:
    """The streams of all seats."""

    def __init__(self, turn: int, before: Sequence[SeatInput | None]) -> None:
        self.of = [InputStream(turn, given) for given in before]

    @property
    def known(self) -> int:
        """The first turn in which some seat's input is not known."""
        return min(stream.end for stream in self.of)

    def at(self, turn: int) -> TurnInputs:
        return tuple(stream.at(turn) for stream in self.of)

    def forget_before(self, turn: int) -> None:
        for stream in self.of:
            stream.forget_before(turn)


def is_same_input(one: SeatInput | None, other: SeatInput | None) -> bool:
    """Messages are of the game's own classes, which may not be fit to compare, so they count as different."""
    if one is other:
        return True
    if one is None or other is None or one.messages or other.messages:
        return False
    return one == other
