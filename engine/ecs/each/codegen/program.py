"""What the engine needs to know about a translated system in order to run its machine code."""

from collections.abc import Callable
from typing import NamedTuple

from engine.compiler.deferred_effects import Site
from engine.compiler.inputs import InputOrigin, Inputs
from engine.ecs.storage.column_table import ColumnTable


class SumDestination(NamedTuple):
    """A `sums.Destination` whose holder is found in each run: an input's object, or else a table."""

    add: Callable[..., None]
    source: InputOrigin | None
    table: ColumnTable | None
    key: object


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
