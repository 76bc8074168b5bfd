"""What translating a system gives, apart from its code."""

from typing import NamedTuple

from engine.compiler.deferred_effects import Site
from engine.compiler.inputs import Inputs


class Program(NamedTuple):
    inputs: Inputs
    key: str
    """A hash of its code's text."""
    sites: list[Site]
    note_width: int
    walks_parents: bool
    searched: list[type]
    """The classes that it searches by distance."""
