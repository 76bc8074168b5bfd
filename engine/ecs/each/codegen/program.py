"""What the engine needs to know about a translated system in order to run its machine code."""

from typing import NamedTuple

from engine.compiler.deferred_effects import Site
from engine.compiler.inputs import Inputs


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
