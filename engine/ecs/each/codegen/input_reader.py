"""Checking a compiled system's assumptions, and packing its inputs, before each run.

This is most of what a system with few entities costs. So the work is laid out in flat lists beforehand, and
an input that only a change of some pool can alter is not read again until one has changed.
"""

import struct
from collections.abc import Sequence
from operator import attrgetter, call

from engine.compiler.inputs import InputOrigin, Inputs, InputWord, identity
from engine.ecs.each.run import Run

_version_of = attrgetter("version")


class InputReader:
    """Reads the inputs of one translation. A list of `objects` has the Run, and then each origin's."""

    def __init__(self, inputs: Inputs) -> None:
        """The inputs must be closed."""
        origins = inputs.sources
        index_of = {origin: index for index, origin in enumerate([None, *origins])}
        self._steps = [(index_of[each.parent], each.step, each.look, each.seen) for each in origins]
        self._passed_on = [(each, index_of[each]) for each in origins if each.is_passed_on]

        fresh = [word for word in inputs.words if not word.depends_on]
        kept = [word for word in inputs.words if word.depends_on]
        self._fresh = _Words(fresh, index_of)
        self._kept = _Words(kept, index_of)
        self._versioned = list(dict.fromkeys(each for word in kept for each in word.depends_on))
        self._kept_versions: list[int] | None = None
        self._kept_bytes = b""
        self._kept_values: list[object] = []

    def fetch(self, run: Run, *, checked: bool) -> list[object] | None:
        """Fetch every origin's object. If `checked`, it returns None when the code no longer suits them."""
        objects: list[object] = [run]
        try:
            for parent, step, look, seen in self._steps:
                value = step(objects[parent])
                if checked and (value if look is identity else look(value)) != seen:
                    return None
                objects.append(value)
        except Exception:  # Compiling again meets the same error, and can say on which line.
            if not checked:
                raise
            return None
        for origin, index in self._passed_on:
            origin.latest = objects[index]
        return objects

    def pack(self, objects: list[object]) -> tuple[bytes, list[object]]:
        """The parameters as 64-bit words, and a list that keeps their arrays alive until the run ends."""
        for read, index in self._fresh.early:
            read(objects[index])
        if self._versioned and self._kept_versions != [*map(_version_of, self._versioned)]:
            self._read_kept_words(objects)
        packed, values = self._fresh.pack(objects)
        return packed + self._kept_bytes, values

    def _read_kept_words(self, objects: list[object]) -> None:
        self._kept_versions = None
        for read, index in self._kept.early:
            read(objects[index])
        versions = [*map(_version_of, self._versioned)]
        self._kept_bytes, self._kept_values = self._kept.pack(objects)
        self._kept_versions = versions


class _Words:
    """Some consecutive parameters, of which the pointers come first."""

    def __init__(self, words: Sequence[InputWord], index_of: dict[InputOrigin | None, int]) -> None:
        self.early = [(word.read, index_of[word.source]) for word in words if word.early]
        self._reads = [word.read for word in words]
        self._indices = [index_of[word.source] for word in words]
        self._pointer_count = sum(word.is_pointer for word in words)
        self._format = struct.Struct("".join("d" if word.reg.type == "double" else "q" for word in words))

    def pack(self, objects: list[object]) -> tuple[bytes, list[object]]:
        """See `InputReader.pack`. An array is passed as its id(), which is its address."""
        values = [*map(call, self._reads, map(objects.__getitem__, self._indices))]
        arrays = values[: self._pointer_count]
        numbers = values[self._pointer_count :]
        return self._format.pack(*map(id, arrays), *numbers), values
