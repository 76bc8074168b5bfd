"""The one line in which the inspector reports what went wrong, so that no mistake stops the game."""

from collections.abc import Iterator
from contextlib import contextmanager

from engine.errors import EngineError


class StatusMessage:
    """The text at the foot of the time panel."""

    def __init__(self) -> None:
        self.text = ""

    def show_error(self, error: Exception) -> None:
        self.text = str(error)

    @contextmanager
    def showing_errors(self) -> Iterator[None]:
        """Catch whatever a user's class is likely to raise when it refuses a value, and show it."""
        try:
            yield
        except (EngineError, ValueError, TypeError, AttributeError) as error:
            self.show_error(error)
