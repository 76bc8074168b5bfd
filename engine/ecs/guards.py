"""Guards against garbage collection pauses, Ctrl-C and fork."""

import gc
import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

from engine.errors import EngineError

_FEWEST_FROZEN_BY_A_PROGRAM = 1000
"""`gc.freeze` takes thousands of objects, even in a bare Python. Python 3.12 freezes a few hundred itself."""


@contextmanager
def collection_paused() -> Iterator[None]:
    """For building many objects that will all be kept, which the collector would walk again and again."""
    was_enabled = gc.isenabled()
    try:
        gc.disable()
        yield
    finally:
        if was_enabled:
            gc.enable()


@contextmanager
def importing() -> Iterator[None]:
    """For importing many modules. The collector takes what they make to be old, and never walks it as new."""
    with collection_paused():
        yield
        if gc.get_freeze_count() < _FEWEST_FROZEN_BY_A_PROGRAM:  # what a program has frozen must stay so
            gc.freeze()
            gc.unfreeze()  # which puts every object in the oldest generation


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Hold Ctrl-C back until the block ends, for work that can't be left half done."""
    handler = signal.getsignal(signal.SIGINT)
    if threading.current_thread() is not threading.main_thread() or not callable(handler):
        yield
        return
    held: list[tuple[int, FrameType | None]] = []
    try:
        signal.signal(signal.SIGINT, lambda number, frame: held.append((number, frame)))
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
        if held:
            handler(*held[0])


class ForkGuard:
    """For a library whose threads a forked child lacks, so that using it there would hang."""

    def __init__(self, what: str) -> None:
        self._library = what
        self._has_begun = False
        self._is_forked = False
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._note_fork)

    def _note_fork(self) -> None:
        self._is_forked = self._has_begun

    def check(self) -> None:
        """Call it before each use of the library."""
        self._has_begun = True
        if self._is_forked:
            raise EngineError(
                f"this process was forked after {self._library} began, and can't go on with it. "
                'Start workers with multiprocessing.get_context("spawn")'
            )
