"""How the panels ask for things to be done."""

from collections.abc import Callable
from typing import TypeAlias

UserAction: TypeAlias = Callable[[], object]
"""Something that the user has asked for. If it raises an EngineError, the status bar shows that."""
Defer: TypeAlias = Callable[[UserAction], object]
"""Queues an action until all the panels have been drawn, so that none draws a scene that is half changed."""
