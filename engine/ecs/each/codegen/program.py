"""What the engine needs to know about a translated system in order to run its machine code."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from engine.compiler.buffers import Words
from engine.compiler.deferred_effects import Site
from engine.compiler.inputs import InputOrigin, Inputs
from engine.ecs.each.sums import add_to_array, add_to_list
from engine.ecs.storage.column_table import ColumnTable


class SumDestination(NamedTuple):
    """A `sums.Destination` whose holder is found in each run: an input's object, or else a table."""

    add: Callable[..., None]
    source: InputOrigin | None
    table: ColumnTable | None
    key: object

    @property
    def part(self) -> object:
        """Two destinations with one holder are the same if this is. An array's key is only its name."""
        return self.add if self.add in (add_to_array, add_to_list) else self.key


def buffer_numbers(destinations: list[SumDestination], _run: object) -> Words:
    """The buffer that each destination's records go to in this run. Buffer 0 is that of the notes.

    Two paths, such as `teams[0].score` and `teams[index].score`, may lead to one number. They then share the
    buffer of the first, so that their sums stay in the order of asking.
    """
    firsts: dict[tuple[int, object], int] = {}
    numbers = []
    for number, destination in enumerate(destinations, 1):
        holder = destination.source.latest if destination.source else destination.table
        numbers.append(firsts.setdefault((id(holder), destination.part), number))
    return np.array(numbers, np.int64)


class SystemProgram(NamedTuple):
    """The result of translating a system, apart from the code itself."""

    inputs: Inputs
    """The numbers and arrays that the code is given on each run."""
    key: str
    """A hash of the code's text, under which `code_cache` keeps the machine code."""
    sites: list[Site]
    """The places in the code that leave notes for Python: commands, prints and exceptions."""
    note_width: int
    """The number of 64-bit words in a note."""
    reads_parents: bool
    """Whether the code may read the pose of an entity's parent."""
    searched_classes: list[type]
    """The components whose Others it searches by distance."""
    sums: list[SumDestination]
    """What it adds to. Each has a buffer of its own."""
